//! AMD's own directives: the target, kernel descriptors and metadata.

use std::collections::BTreeMap;

use ::object::elf;
use isaforge_core::bits::cursor::Cursor;
use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Span};

use super::evaluate::Operation;
use super::finish::{Fixup, Use};
use super::place::{Halt, Mistake, Place, Step, mistake};
use super::sections::customary;
use super::statement::Directive;
use super::symbols::{Definition, Term};
use super::{Session, lexical};
use crate::object::descriptor::{self, Descriptor, Settings};
use crate::object::metadata::{self, NoteKind};
use crate::object::{Section, Spot, TargetId, relocation};
use crate::{Error, ErrorKind, WaveSize};

pub(super) const NO_TARGET: &str =
    "the target is not known: start with `.amdgcn_target`, or name one";

/// What the runtime needs to know of each kernel.
const REQUIRED_KEYS: [&str; 10] = [
    ".name",
    ".symbol",
    ".kernarg_segment_size",
    ".kernarg_segment_align",
    ".group_segment_fixed_size",
    ".private_segment_fixed_size",
    ".wavefront_size",
    ".sgpr_count",
    ".vgpr_count",
    ".max_flat_workgroup_size",
];

#[derive(Default)]
pub(super) struct State {
    pub(super) version: Option<u8>,
    has_target_directive: bool,
    open: Option<Kernel>,
    kernels: Vec<(Spot, Kernel)>,
}

/// An `.amdhsa_kernel` block. Its values may depend on later symbols.
struct Kernel {
    name: String,
    id: TargetId,
    place: Place,
    settings: BTreeMap<&'static str, (Term, Place)>,
}

/// Whether the text has kernels, and all of them say that they run with waves of 64.
fn says_wave64(text: &str) -> bool {
    const NAME: &str = ".amdhsa_wavefront_size32";
    let mut values = memchr::memmem::find_iter(text.as_bytes(), NAME)
        .map(|at| Cursor::new(text, at + NAME.len()).peek_word())
        .peekable();
    values.peek().is_some() && values.all(|value| value == b"0")
}

/// A line of YAML without an assembler's comment.
fn without_comment(line: &str) -> &str {
    let (mut quote, mut before) = (None, ' ');
    for (at, c) in line.char_indices() {
        match quote {
            None if before.is_whitespace() && (c == ';' || line[at..].starts_with("//")) => {
                return &line[..at];
            }
            None if "'\"".contains(c) => quote = Some(c),
            Some(open) if c == open && before != '\\' => quote = None,
            _ => {}
        }
        before = c;
    }
    line
}

impl Session<'_, '_> {
    #[inline]
    pub(super) fn require_target(&mut self, span: Span) -> Step<TargetId> {
        self.id.ok_or_else(|| {
            self.gave_up = true;
            mistake(ErrorKind::WrongTarget, span, NO_TARGET)
        })
    }

    /// Starts to read code for `id`, with the wave size that the options or the text call for.
    pub(super) fn set_id(&mut self, mut id: TargetId) -> Result<(), String> {
        if let Some(earlier) = self.id {
            id.target = earlier.target;
        } else if let Some(size) = self.options.wave_size {
            id.target = id
                .target
                .with_wave_size(size)
                .ok_or_else(|| format!("{} lacks this wave size", id.target))?;
        } else if id.target.wave_size() == WaveSize::Wave32 && says_wave64(self.text) {
            id.target = id.target.with_wave_size(WaveSize::Wave64).unwrap_or(id.target);
        }
        self.use_id(id);
        Ok(())
    }

    fn use_id(&mut self, id: TargetId) {
        self.forget_lines();
        self.syntax.set_target(id.target);
        (self.id, self.syntax.symbols.id) = (Some(id), Some(id));
    }

    pub(super) fn target(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let (start, text) = (cursor.position(), lexical::name(cursor)?);
        let wrong = |message: String| mistake(ErrorKind::WrongTarget, cursor.since(start), message);
        let id: TargetId = text.parse().map_err(wrong).inspect_err(|_| self.gave_up = true)?;
        let differs = |earlier: &TargetId| match self.amd.has_target_directive {
            true => earlier.to_string() != id.to_string(),
            false => earlier.target.name() != id.target.name(),
        };
        if let Some(earlier) = self.id.filter(differs) {
            self.gave_up = true;
            return Err(wrong(format!("the target is already {earlier}")));
        }
        self.amd.has_target_directive = true;
        self.set_id(id).map_err(wrong)?;
        match directive.name {
            ".amd_amdgpu_isa" => self.note(metadata::ISA_NAME, text.as_bytes(), directive.span),
            _ => Ok(()),
        }
    }

    pub(super) fn wave(&mut self, directive: Directive<'_>) -> Step {
        let mut id = self.require_target(directive.span)?;
        let size = if directive.name == ".wave32" { WaveSize::Wave32 } else { WaveSize::Wave64 };
        id.target = id
            .target
            .with_wave_size(size)
            .ok_or_else(|| directive.wrong(format!("{} lacks this wave size", id.target)))?;
        self.use_id(id);
        Ok(())
    }

    pub(super) fn version(&mut self, cursor: &mut Cursor<'_>) -> Step {
        self.amd.version = Some(self.bounded(4, 6, cursor)? as u8);
        Ok(())
    }

    pub(super) fn open_kernel(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        let (id, place) = (self.require_target(directive.span)?, self.place(directive.span));
        let name = lexical::name(cursor)?.into_owned();
        self.refuse_open_kernel();
        self.amd.open = Some(Kernel { name, id, place, settings: BTreeMap::new() });
        Ok(())
    }

    fn refuse_open_kernel(&mut self) {
        if let Some(kernel) = self.amd.open.take() {
            self.fail_at(
                kernel.place,
                ErrorKind::Directive,
                "`.amdhsa_kernel` has no `.end_amdhsa_kernel`",
            );
        }
    }

    pub(super) fn kernel_setting(
        &mut self,
        field: &str,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        let target = self.require_target(directive.span)?.target;
        let Some(field) = descriptor::directives(target).find(|known| *known == field) else {
            let known: Vec<String> =
                descriptor::directives(target).map(|it| format!(".amdhsa_{it}")).collect();
            let unknown = Diagnostic::error(
                directive.span,
                format!("{target} has no directive `{}`", excerpt(directive.name)),
            );
            let unknown = unknown.with_nearest(directive.name, known.iter().map(String::as_str));
            return Err(Mistake::Error(Error::new(ErrorKind::Directive, unknown)));
        };
        let (term, span) = self.term(cursor)?;
        let place = self.place(span);
        let kernel = self
            .amd
            .open
            .as_mut()
            .ok_or_else(|| directive.wrong("the directive stands in no `.amdhsa_kernel`"))?;
        kernel
            .settings
            .insert(field, (term, place))
            .map_or(Ok(()), |_| Err(directive.wrong("the directive comes twice")))
    }

    pub(super) fn close_kernel(&mut self, directive: Directive<'_>) -> Step {
        let kernel = self
            .amd
            .open
            .take()
            .ok_or_else(|| directive.wrong("`.end_amdhsa_kernel` closes nothing"))?;
        let (spot, place, span) = (self.sections.here(), kernel.place, directive.span);
        self.sections.require_bytes(span)?;
        let own = self.define(
            &(kernel.name.clone() + descriptor::SUFFIX),
            Definition::Label(spot),
            span,
        )?;
        let symbols = &mut self.syntax.symbols;
        let code = symbols.use_name(&kernel.name);
        let (binding, visibility) = (symbols.all[code].binding, symbols.all[code].visibility);
        let symbol = &mut symbols.all[own];
        (symbol.binding, symbol.visibility, symbol.kind) = (binding, visibility, elf::STT_OBJECT);
        // The linker fills in the distance to the code, so no other module may replace that.
        if visibility == elf::STV_DEFAULT {
            symbols.all[code].visibility = elf::STV_PROTECTED;
        }
        symbols.sizes.push((own, (descriptor::SIZE as i64).into(), place));
        let entry = symbols.node(Operation::Specified(code, relocation::REL64));
        let term = symbols.node(Operation::Binary("-", entry, Term::Symbol(own)));
        let field = Spot { offset: spot.offset + descriptor::ENTRY as u64, ..spot };
        self.fixups.push(Fixup { spot: field, kind: Use::Data(8), term, place });
        self.amd.kernels.push((spot, kernel));
        self.sections.emit(&[0; descriptor::SIZE], span)
    }

    pub(super) fn write_descriptors(&mut self) {
        self.refuse_open_kernel();
        for (spot, kernel) in std::mem::take(&mut self.amd.kernels) {
            let mut value = |(&name, &(term, _)): (&&'static str, &(Term, Place))| {
                self.symbols()
                    .number(term)
                    .map(|value| (name, value as u64))
                    .map_err(|message| (name, message))
            };
            let settings = kernel.settings.iter().map(&mut value).collect::<Result<Settings, _>>();
            match settings.and_then(|settings| Descriptor::build(kernel.id, &settings)) {
                Ok(built) => self.patch(spot, &built.bytes),
                Err((name, message)) => {
                    self.fail_at(
                        kernel.settings.get(name).map_or(kernel.place, |it| it.1),
                        ErrorKind::Directive,
                        message,
                    );
                }
            }
        }
    }

    fn note(&mut self, kind: NoteKind, content: &[u8], span: Span) -> Step {
        let flags =
            if self.require_target(span)?.is_hsa() { elf::SHF_ALLOC } else { elf::SectionFlags(0) };
        self.within(Section { flags, ..customary(".note") }, span, |this| {
            this.pad(4, None, u64::MAX, span)?;
            this.sections.emit(&metadata::note(kind, content), span)
        })
    }

    pub(super) fn metadata(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        lexical::expect_end(cursor)?;
        let (closer, text) = (format!(".end_{}", &directive.name[1..]), cursor.text());
        let start = cursor.position() + lexical::line_length(cursor.rest());
        let (mut lines, mut yaml) = (Vec::new(), String::new());
        let span_of = |line: &str| {
            let at = line.as_ptr().addr() - text.as_ptr().addr();
            Span::new(at, at + line.len())
        };
        let end = text[start..].lines().find(|line| {
            let is_end = without_comment(line).trim() == closer;
            if !is_end {
                lines.push(span_of(line));
                yaml.extend([without_comment(line), "\n"]);
            }
            is_end
        });
        let Some(end) = end.map(span_of) else {
            self.gave_up = true;
            return Err(directive.wrong(format!("`{}` has no `{closer}`", directive.name)));
        };
        let (first_line, parsed) = (self.line, metadata::parse(&yaml));
        let written = match parsed {
            Ok(root) => {
                self.warn_of_missing_keys(&root, directive.span);
                self.note(metadata::METADATA, &metadata::encode(&root), directive.span)
            }
            Err((line, message)) => {
                self.line += (line.min(lines.len()) as u32).saturating_sub(1);
                Err(mistake(
                    ErrorKind::Directive,
                    lines.get(line.saturating_sub(1)).copied().unwrap_or(end),
                    message,
                ))
            }
        };
        let halt: Result<_, Halt> = self.attempt(written, text);
        (*cursor, self.line) = (Cursor::new(text, end.end()), first_line + lines.len() as u32);
        Ok(halt.map(drop)?)
    }

    fn warn_of_missing_keys(&mut self, root: &rmpv::Value, span: Span) {
        for kernel in root["amdhsa.kernels"].as_array().into_iter().flatten() {
            if let Some(key) = REQUIRED_KEYS.iter().find(|key| kernel[**key].is_nil()) {
                let name = kernel[".name"].as_str().unwrap_or_default().escape_debug();
                self.warn(
                    span,
                    format!("the kernel `{name}` has no `{key}`, which the runtime needs"),
                );
            }
        }
    }

    /// PAL's older metadata: a list of registers and their values.
    pub(super) fn pal_registers(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        let mut registers: BTreeMap<u32, u32> = BTreeMap::new();
        self.each(cursor, |this, cursor| {
            let register = this.bounded(0, u32::MAX.into(), cursor)? as u32;
            cursor.expect(",")?;
            *registers.entry(register).or_default() |=
                this.bounded(0, u32::MAX.into(), cursor)? as u32;
            Ok(())
        })?;
        let words = registers.into_iter().flat_map(<[u32; 2]>::from);
        self.note(
            metadata::PAL_REGISTERS,
            &words.flat_map(u32::to_le_bytes).collect::<Vec<_>>(),
            directive.span,
        )
    }
}
