//! Statements, and the lines and blank lines that they stand on.

use isaforge_core::text::{CHUNK, Sink as _};

use super::Printer;
use crate::{
    Comment, Data, IntermediateSource, Loc, Modifier, Module, SourceFile, SourcePosition,
    Statement, StatementKind, Text,
};

/// Deeper blocks are not indented further, so that the output stays linear in the input.
pub(crate) const MAX_INDENT: usize = 16;

/// How many values of a section stand on one line.
const DATA_PER_LINE: usize = 24;

/// What the last line holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Line {
    None,
    /// Code, so that a comment can follow it.
    Code,
    Comment,
}

/// Statements of one group stand together, with a blank line before the next group.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Header,
    Declarations,
    Files,
    Code,
    /// A function or a section, which is a group by itself.
    Alone,
}

fn group(kind: &StatementKind) -> Option<Group> {
    use StatementKind as Kind;
    Some(match kind {
        Kind::Comment(_) => return None,
        Kind::Version(_) | Kind::Target(_) | Kind::AddressSize(_) => Group::Header,
        Kind::Declaration(_) => Group::Declarations,
        Kind::File(_) => Group::Files,
        Kind::Function(_) | Kind::Section(_) | Kind::IntermediateSources(_) => Group::Alone,
        _ => Group::Code,
    })
}

impl Printer<'_> {
    pub(super) fn module(&mut self, module: &Module) {
        self.part_of_module(&module.statements);
        self.text.push('\n');
    }

    /// The part before it, if there is one, ended with a function.
    pub(super) fn part_of_module(&mut self, statements: &[Statement]) {
        let before = (self.line != Line::None).then_some(Group::Alone);
        self.statements(statements, before, |before, next| before != next || next == Group::Alone);
    }

    /// `{`, the statements on lines of their own, and `}`.
    pub(super) fn braced(&mut self, statements: &[Statement]) {
        self.text.push('{');
        self.line = Line::Code;
        self.depth += 1;
        // Only the registers at the top of a function are set apart.
        let mut is_top = self.depth == 1;
        let parts = |before, next| {
            let parts = is_top && before == Group::Declarations && next != before;
            is_top &= !parts;
            parts
        };
        self.statements(statements, None, parts);
        self.depth -= 1;
        self.new_line(self.depth);
        self.text.push('}');
    }

    /// `parts` says whether a blank line lies between two groups.
    fn statements(
        &mut self,
        statements: &[Statement],
        mut before: Option<Group>,
        mut parts: impl FnMut(Group, Group) -> bool,
    ) {
        for (index, statement) in statements.iter().enumerate() {
            if let StatementKind::Comment(comment) = &statement.kind
                && self.ends_line_with(comment)
            {
                continue;
            }
            // The blank line goes above the comments that introduce the next statement.
            if let Some(before) = before {
                let next = statements[index..].iter().find_map(|next| group(&next.kind));
                if parts(before, next.unwrap_or(before)) {
                    self.text.push('\n');
                }
            }
            before = group(&statement.kind);
            let is_label = matches!(statement.kind, StatementKind::Label(_));
            self.new_line(self.depth.saturating_sub(usize::from(is_label)));
            self.statement(&statement.kind);
        }
    }

    #[inline]
    pub(super) fn new_line(&mut self, indent: usize) {
        self.flush_from(CHUNK);
        if self.line != Line::None {
            self.text.push('\n');
        }
        (0..indent.min(MAX_INDENT)).for_each(|_| self.text.push('\t'));
        self.line = Line::Code;
    }

    /// Puts a trailing comment at the end of the last line, if that has room for it.
    pub(super) fn ends_line_with(&mut self, comment: &Comment) -> bool {
        let fits = comment.is_trailing() && self.line == Line::Code;
        if fits {
            self.text.push(' ');
            self.comment(comment);
        }
        fits
    }

    pub(super) fn comment(&mut self, comment: &Comment) {
        self.push(comment.as_str());
        self.line = Line::Comment;
    }

    #[inline]
    pub(super) fn statement(&mut self, kind: &StatementKind) {
        match kind {
            StatementKind::Instruction(guarded) => self.guarded(guarded),
            StatementKind::Label(name) => self.text.extend([name, ":"]),
            StatementKind::Block(body) => self.braced(body),
            StatementKind::Comment(comment) => self.comment(comment),
            StatementKind::Loc(loc) => self.loc(loc),
            directive => self.directive(directive),
        }
    }

    #[inline(never)]
    fn directive(&mut self, kind: &StatementKind) {
        match kind {
            StatementKind::Declaration(declaration) => self.declaration(declaration),
            StatementKind::Function(function) => self.function(function),
            StatementKind::Version(version) => self.push(&format!(".version {version}")),
            StatementKind::Target(names) => {
                self.push(".target ");
                self.separated(names, |printer, name| printer.push(name));
            }
            StatementKind::AddressSize(bits) => self.numbered(".address_size ", *bits),
            StatementKind::Alias(alias, function) => {
                self.text.extend([".alias ", alias, ", ", function, ";"]);
            }
            StatementKind::Pragma(strings) => {
                self.push(".pragma ");
                self.separated(strings, Self::string);
                self.text.push(';');
            }
            StatementKind::BranchTargets(name, targets) => {
                self.text.extend([name, ": .branchtargets "]);
                self.separated(targets, |printer, target| {
                    printer.counted(&target.label, target.count)
                });
                self.text.push(';');
            }
            StatementKind::CallTargets(name, functions) => {
                self.text.extend([name, ": .calltargets "]);
                self.separated(functions, |printer, function| printer.push(function));
                self.text.push(';');
            }
            StatementKind::CallPrototype(name, signature) => self.prototype(name, signature),
            StatementKind::File(file) => self.file(file),
            StatementKind::LocIntermediate(position) => {
                self.position(".loc_intermediate ", *position)
            }
            StatementKind::Section(section) => {
                self.text.extend([".section ", &section.name]);
                self.new_line(self.depth);
                self.braced(&section.body);
            }
            StatementKind::Data(data) => self.data(data),
            StatementKind::IntermediateSources(blocks) => self.intermediate_sources(blocks),
            StatementKind::Verbatim(text) => {
                self.push(text);
                // An `@@DWARF` line would take in a comment after it.
                self.line = if text.starts_with("@@") { Line::Comment } else { Line::Code };
            }
            StatementKind::Instruction(_)
            | StatementKind::Label(_)
            | StatementKind::Block(_)
            | StatementKind::Comment(_)
            | StatementKind::Loc(_) => self.statement(kind),
        }
    }

    pub(super) fn numbered(&mut self, before: &str, number: impl Into<u64>) {
        self.push(before);
        self.text.put_unsigned(number.into());
    }

    pub(super) fn string(&mut self, text: &Text) {
        self.text.extend(["\"", text, "\""]);
    }

    fn file(&mut self, file: &SourceFile) {
        self.numbered(".file ", file.index);
        self.text.push(' ');
        self.string(&file.path);
        // A size needs a timestamp before it, and 0 is the one that says nothing.
        if file.timestamp.is_some() || file.size.is_some() {
            self.numbered(", ", file.timestamp.unwrap_or(0));
        }
        if let Some(size) = file.size {
            self.numbered(", ", size);
        }
    }

    fn position(&mut self, before: &str, position: SourcePosition) {
        self.numbered(before, position.file);
        self.numbered(" ", position.line);
        self.numbered(" ", position.column);
    }

    fn loc(&mut self, loc: &Loc) {
        self.position(".loc ", loc.position);
        if let Some(inlined) = &loc.inlined {
            self.push(", function_name ");
            self.operand(&inlined.function_name);
            self.position(", inlined_at ", inlined.at);
        }
    }

    fn data(&mut self, data: &Data) {
        // Only rows of bytes are joined again when they are read.
        let is_bytes = data.ty == crate::types::Type::B8 && data.values.len() > DATA_PER_LINE;
        let per_line = if is_bytes { DATA_PER_LINE } else { usize::MAX };
        for (index, row) in data.values.chunks(per_line).enumerate() {
            if index > 0 {
                self.new_line(self.depth);
            }
            self.text.extend([".", data.ty.as_str(), " "]);
            self.separated(row, Self::operand);
        }
    }

    fn intermediate_sources(&mut self, blocks: &[IntermediateSource]) {
        self.push(".nv_intermediate_source_section\n{");
        for block in blocks {
            self.push("\n\t.code_block\n\t{\n\t\t.ir_name: ");
            self.string(&block.ir_name);
            self.numbered("\n\t\t.sourceFileName: ", block.file);
            self.text.extend(["\n\t\t.source_begin", block.source(), ".source_end\n\t}"]);
        }
        self.push("\n}");
    }
}
