//! A whole listing: its header, its comments, and the order of its lines.

use std::fmt;
use std::io::{self, Write};

use foldhash::HashMap;
use isaforge_core::text::CHUNK;

use super::line::{Fidelity, GREY, INDENT, Printer, RESET};
use super::names::Names;
use super::{nesting, plain};
use crate::grammar::{self, Descriptor};
use crate::parser::{KEEP_IDS, LOSSLESS_FORMAT};
use crate::types::{OpDecorate, OpFunction, OpFunctionEnd, OpLabel, OpName};
use crate::{ByteOrder, Instruction, Module, Value, Version};

/// Comments start no further left than this, and line up with the one above as far as the other.
const COMMENT_COLUMN: usize = 50;
const MAX_COMMENT_COLUMN: usize = 256;

/// Prints a module as `spirv-dis` does. Each option is named after that tool's flag.
///
/// ```
/// use isaforge_spirv::Disassembler;
/// let module = isaforge_spirv::parse("%t = OpTypeFloat 32")?;
/// let plain = Disassembler::new().header(false).indent(false);
/// assert_eq!(plain.to_text(&module), "%float = OpTypeFloat 32\n");
/// # Ok::<(), isaforge_spirv::Errors>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Disassembler {
    raw_id: bool,
    no_header: bool,
    no_indent: bool,
    offsets: bool,
    comment: bool,
    live: bool,
    nested_indent: bool,
    reorder_blocks: bool,
    color: bool,
    lossless: bool,
}

impl Disassembler {
    /// With a header, an indent and friendly names.
    pub fn new() -> Self {
        Self::default()
    }

    /// Shows ids as numbers.
    #[must_use]
    pub fn raw_id(self, raw_id: bool) -> Self {
        Self { raw_id, ..self }
    }

    /// Shows the header as comments.
    #[must_use]
    pub fn header(self, header: bool) -> Self {
        Self { no_header: !header, ..self }
    }

    /// Lines the opcodes up.
    #[must_use]
    pub fn indent(self, indent: bool) -> Self {
        Self { no_indent: !indent, ..self }
    }

    /// Shows each instruction's byte offset.
    #[must_use]
    pub fn offsets(self, offsets: bool) -> Self {
        Self { offsets, ..self }
    }

    /// Adds headings, and shows each id's decorations where it is defined.
    #[must_use]
    pub fn comment(self, comment: bool) -> Self {
        Self { comment, ..self }
    }

    /// Shows how many values are live before each instruction of a block, as
    /// [`Flow`](crate::analysis::Flow) counts them. `spirv-dis` has no such flag.
    #[must_use]
    pub fn live(self, live: bool) -> Self {
        Self { live, ..self }
    }

    /// Indents blocks by their depth in structured control flow.
    #[must_use]
    pub fn nested_indent(self, nested_indent: bool) -> Self {
        Self { nested_indent, ..self }
    }

    /// Shows blocks in the order of structured control flow.
    #[must_use]
    pub fn reorder_blocks(self, reorder_blocks: bool) -> Self {
        Self { reorder_blocks, ..self }
    }

    /// Uses ANSI colours.
    #[must_use]
    pub fn color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    /// Makes a listing that assembles to the very same bytes. It always has its header, shows ids
    /// as numbers, and keeps the order of blocks.
    #[must_use]
    pub fn lossless(self, lossless: bool) -> Self {
        Self { lossless, ..self }
    }

    /// Streams the listing to `output` in large pieces. As from `spirv-dis`, the bytes of a string
    /// come as they are, UTF-8 or not, unless the listing is lossless.
    ///
    /// # Errors
    /// If `output` fails.
    pub fn write(&self, module: &Module, mut output: impl Write) -> io::Result<()> {
        self.stream(module, Fidelity::Reference, &mut output)
    }

    /// The listing. A string that is not UTF-8 shows as raw words.
    pub fn to_text(&self, module: &Module) -> String {
        let mut text = Vec::new();
        self.stream(module, Fidelity::Unicode, &mut text).expect("a vector takes all bytes");
        String::from_utf8(text).expect("only UTF-8 is printed")
    }

    fn stream(
        mut self,
        module: &Module,
        mut fidelity: Fidelity,
        output: &mut dyn Write,
    ) -> io::Result<()> {
        if self.lossless {
            self = self.raw_id(true).header(true).reorder_blocks(false);
            fidelity = Fidelity::Exact;
        }
        let printer = Printer {
            text: Vec::new(),
            names: if self.raw_id { Names::default() } else { Names::friendly(module) },
            indent: if self.no_indent { 0 } else { INDENT },
            color: self.color,
            fidelity,
            ids_end: 0,
        };
        let listing = Listing {
            options: self,
            module,
            printer,
            output,
            headings: Vec::new(),
            decorations: HashMap::default(),
            live_counts: if self.live { live_counts(module) } else { Vec::new() },
            comment_column: 0,
        };
        listing.write()
    }

    /// Whether lines may get comments for other reasons than raw words.
    fn adds_comments(&self) -> bool {
        self.comment || self.offsets || self.live
    }
}

/// For each instruction of a block, how many values are live before it.
fn live_counts(module: &Module) -> Vec<Option<u32>> {
    let mut counts = vec![None; module.instructions().len()];
    for function in module.functions() {
        function.flow().visit_live_counts(|index, count| counts[index] = Some(count as u32));
    }
    counts
}

struct Listing<'a> {
    options: Disassembler,
    module: &'a Module,
    printer: Printer,
    output: &'a mut dyn Write,
    /// Those that have been shown.
    headings: Vec<&'static str>,
    /// The text of each id's decorations so far.
    decorations: HashMap<u32, Vec<u8>>,
    /// By the index of the instruction; empty unless they were asked for.
    live_counts: Vec<Option<u32>>,
    /// Of the line above; zero if it had no comment.
    comment_column: usize,
}

impl Listing<'_> {
    fn write(mut self) -> io::Result<()> {
        if !self.options.no_header {
            self.header()?;
        }
        let holds_blocks_back = self.options.nested_indent || self.options.reorder_blocks;
        if !(holds_blocks_back || self.options.adds_comments() || self.options.color) {
            return self.write_plain();
        }
        // The indexes of the labels of the function whose blocks are held back.
        let mut labels = Vec::new();
        for instruction in self.module.instructions() {
            let info = instruction.descriptor();
            if let Some(info) = info.filter(|_| self.options.comment) {
                self.headings(instruction, info);
            }
            if holds_blocks_back && instruction.is::<OpLabel>() {
                labels.push(instruction.index());
            } else if !labels.is_empty() && instruction.is::<OpFunctionEnd>() {
                self.blocks(std::mem::take(&mut labels), instruction.index())?;
            }
            if labels.is_empty() {
                self.line(instruction, info, 0)?;
            }
        }
        if !labels.is_empty() {
            self.blocks(labels, self.module.instructions().len())?;
        }
        self.output.write_all(&self.printer.text)
    }

    /// A listing with no option that adds to its lines or moves them.
    fn write_plain(mut self) -> io::Result<()> {
        let mut chunk = vec![0; CHUNK + plain::WINDOW];
        let (forms, mut length) = (plain::Form::table(), 0);
        self.output.write_all(&std::mem::take(&mut self.printer.text))?;
        for instruction in self.module.instructions() {
            let (form, printer) = (forms.get(instruction.opcode() as usize), &self.printer);
            let window =
                chunk[length..].first_chunk_mut().expect("a full chunk is written at once");
            let printed = match form {
                Some(Some(form)) => {
                    plain::print(instruction, form, &printer.names, printer.indent, window)
                }
                _ => None,
            };
            match printed {
                Some(line_length) => length += line_length,
                None => {
                    self.print_line(instruction, instruction.descriptor(), 0);
                    let line = &mut self.printer.text;
                    if let Some(room) = chunk.get_mut(length..length + line.len()) {
                        room.copy_from_slice(line);
                        length += line.len();
                    } else {
                        self.output.write_all(&chunk[..std::mem::take(&mut length)])?;
                        self.output.write_all(line)?;
                    }
                    line.clear();
                }
            }
            if length >= CHUNK {
                self.output.write_all(&chunk[..std::mem::take(&mut length)])?;
            }
        }
        self.output.write_all(&chunk[..length])
    }

    fn header(&mut self) -> io::Result<()> {
        let (header, text) = (self.module.header(), &mut self.printer.text);
        let (version, bound, schema) = (header.version, header.bound, header.schema);
        let (tool, tool_version) = ((header.generator >> 16) as u16, header.generator & 0xffff);
        let tool =
            grammar::generator_name(tool).map_or_else(|| format!("Unknown({tool})"), str::to_owned);
        writeln!(text, "; SPIR-V")?;
        if !self.options.lossless {
            writeln!(text, "; Version: {version}\n; Generator: {tool}; {tool_version}")?;
            return writeln!(text, "; Bound: {bound}\n; Schema: {schema}");
        }
        let order = if header.byte_order == ByteOrder::Big { "big" } else { "little" };
        writeln!(text, "; Lossless: {LOSSLESS_FORMAT}\n; Byte order: {order}")?;
        if version == Version::new(version.major(), version.minor()) {
            writeln!(text, "; Version: {version}")?;
        } else {
            writeln!(text, "; Version: {:#010x}", version.0)?;
        }
        writeln!(text, "; Generator: {:#010x} ({tool}; {tool_version})", header.generator)?;
        let mut operands =
            self.module.instructions().flat_map(|instruction| instruction.operands());
        let is_exceeded = operands.any(
            |operand| matches!(operand.value, Value::Id(id) | Value::Result(id) if id.0 >= bound),
        );
        writeln!(
            text,
            "; Bound: {bound}{}\n; Schema: {schema}",
            if is_exceeded { " (exact)" } else { "" }
        )
    }

    fn headings(&mut self, instruction: Instruction<'_>, info: &Descriptor) {
        let printer = &mut self.printer;
        let mut open = |blank_lines: &[u8], heading: &str| {
            printer.text.extend(blank_lines);
            printer.spaces(printer.indent);
            printer.text.extend(b"; ".iter().chain(heading.as_bytes()));
        };
        if instruction.is::<OpFunction>() {
            open(if self.options.nested_indent { b"\n\n" } else { b"\n" }, "Function ");
            printer.names.push("", instruction.result().unwrap_or_default().0, &mut printer.text);
            printer.text.push(b'\n');
        } else if let Some(heading) =
            info.heading.filter(|heading| !self.headings.contains(heading))
        {
            self.headings.push(heading);
            open(b"\n", heading);
            printer.text.push(b'\n');
        }
    }

    /// The blocks that start at the indexes `labels`; the last of them stops before `end`.
    fn blocks(&mut self, mut labels: Vec<usize>, end: usize) -> io::Result<()> {
        labels.push(end);
        let blocks: Vec<_> =
            labels.windows(2).map(|pair| self.module.slice(pair[0]..pair[1])).collect();
        let nesting::Nesting { levels, mut order } = nesting::analyse(&blocks);
        if !self.options.reorder_blocks {
            order.sort_unstable();
        }
        for block in order {
            let step = if self.options.nested_indent { 2 } else { 0 };
            if self.options.nested_indent {
                self.printer.text.push(b'\n');
            }
            for instruction in blocks[block].clone() {
                let level = levels[block] + usize::from(!instruction.is::<OpLabel>());
                self.line(instruction, instruction.descriptor(), level * step)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn print_line(
        &mut self,
        instruction: Instruction<'_>,
        info: Option<&'static Descriptor>,
        nesting: usize,
    ) {
        let start = self.printer.text.len();
        let raw = self.printer.instruction(instruction, info, nesting);
        if self.options.adds_comments() || !raw.is_empty() {
            self.comments(instruction, start, raw);
        }
        self.printer.text.push(b'\n');
    }

    fn line(
        &mut self,
        instruction: Instruction<'_>,
        info: Option<&'static Descriptor>,
        nesting: usize,
    ) -> io::Result<()> {
        self.print_line(instruction, info, nesting);
        if self.printer.text.len() >= CHUNK {
            self.output.write_all(&self.printer.text)?;
            self.printer.text.clear();
        }
        Ok(())
    }

    /// Ends the line that begins at `start`, and shows the words `raw` as numbers, with its comments.
    fn comments(&mut self, instruction: Instruction<'_>, start: usize, raw: &[u32]) {
        let mut parts = Vec::new();
        if self.options.offsets {
            let (grey, reset) = if self.options.color { (GREY, RESET) } else { Default::default() };
            parts
                .push([grey, format!("{:#010x}", instruction.offset()).as_bytes(), reset].concat());
        }
        if self.options.comment {
            self.describe(instruction, &mut parts);
        }
        if let Some(Some(count)) = self.live_counts.get(instruction.index()) {
            parts.push(format!("live: {count}").into_bytes());
        }
        let printer = &mut self.printer;
        let mut kept = Vec::new();
        for &id in raw
            .iter()
            .filter(|&id| !self.options.lossless && (1..self.module.header().bound).contains(id))
        {
            printer.names.push(" %", id, &mut kept);
            _ = write!(kept, "={id}");
        }

        let mut comment = Vec::new();
        if !parts.is_empty() {
            comment = [b"; ", &parts.join(b", ".as_slice())[..]].concat();
        }
        if !kept.is_empty() {
            // A comment that the assembler reads starts with its mark.
            let before = if comment.is_empty() { &b""[..] } else { b" " };
            comment = [KEEP_IDS.as_bytes(), &kept, before, &comment].concat();
        }
        if comment.is_empty() {
            self.comment_column = 0;
            return;
        }
        let length = visible_length(&printer.text[start..]);
        let column = (length + 2).max(self.comment_column).max(COMMENT_COLUMN).next_multiple_of(4);
        self.comment_column = column.min(MAX_COMMENT_COLUMN);
        printer.spaces(column - length);
        printer.text.extend(comment);
    }

    /// Remembers a decoration, and adds to `parts` what `--comment` says of `instruction`.
    fn describe(&mut self, instruction: Instruction<'_>, parts: &mut Vec<Vec<u8>>) {
        match (instruction.words().get(1), instruction.result()) {
            (Some(&target), _) if instruction.is::<OpDecorate>() => {
                let Some(text) = self.printer.text.get(self.printer.ids_end + 1..) else {
                    return;
                };
                let all = self.decorations.entry(target).or_default();
                all.extend(if all.is_empty() { &b""[..] } else { b", " });
                // A line end within a string would end the comment, and the rest would be code.
                all.extend(text.iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }));
            }
            (Some(target), _) if instruction.is::<OpName>() => {
                parts.push(format!("id %{target}").into_bytes())
            }
            (_, Some(result)) => parts.extend(self.decorations.remove(&result.0)),
            _ => {}
        }
    }
}

/// The bytes of `line` outside its colour codes.
fn visible_length(line: &[u8]) -> usize {
    let mut in_code = false;
    let is_visible = |byte: &&u8| {
        let is_code = in_code || **byte == 0x1b;
        in_code = is_code && **byte != b'm';
        !is_code
    };
    line.iter().filter(is_visible).count()
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Disassembler::new().to_text(self))
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::default();
        printer.instruction(*self, self.descriptor(), 0);
        f.pad(&String::from_utf8_lossy(&printer.text))
    }
}
