//! Reading statements: labels, instructions, and the directives about symbols.

use ::object::elf;
use foldhash::HashMap;
use isaforge_core::bits::cursor::{Cursor, Reason};
use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Span};

use super::finish::{Fixup, Use};
use super::place::{Halt, Mistake, Step, mistake};
use super::symbols::{Definition, Symbols, Term};
use super::{Product, Session, conditions, lexical};
use crate::object::SHN_AMDGPU_LDS;
use crate::syntax::Symbols as _;
use crate::{Error, ErrorKind, Instruction};

/// With more, the table of lines would leave the processor's caches.
const MAX_KNOWN_LINES: usize = 50_000;

/// A directive's name, and where that stands.
#[derive(Clone, Copy)]
pub(super) struct Directive<'t> {
    pub(super) name: &'t str,
    pub(super) span: Span,
}

impl Directive<'_> {
    pub(super) fn wrong(self, message: impl Into<String>) -> Mistake {
        mistake(ErrorKind::Directive, self.span, message)
    }
}

type Handler = fn(&mut Session<'_, '_>, Directive<'_>, &mut Cursor<'_>) -> Step;

/// Each group of directives, and what carries it out.
const DIRECTIVES: &[(&[&str], Handler)] = &[
    (&[".set", ".equ", ".equiv"], |s, d, c| s.set(d, c)),
    (
        &[".byte", ".short", ".hword", ".2byte", ".long", ".int", ".4byte", ".quad", ".8byte"],
        |s, d, c| s.integers(d, c),
    ),
    (&[".loc", ".loc_label"], |s, d, c| s.drop_debug_information(d, c)),
    (&[".text", ".data", ".rodata", ".bss"], |s, d, _| s.named_section(d)),
    (&[".section", ".pushsection"], |s, d, c| s.section(d, c)),
    (&[".popsection", ".previous"], |s, d, _| s.earlier_section(d)),
    (conditions::OPENERS, |s, d, c| s.open_condition(d, c)),
    (&[".elseif", ".else", ".endif"], |s, d, c| s.continue_condition(d, c)),
    (
        &[".globl", ".global", ".weak", ".local", ".extern", ".hidden", ".protected", ".internal"],
        |s, d, c| s.attribute(d, c),
    ),
    (&[".type"], |s, _, c| s.symbol_type(c)),
    (&[".size"], |s, _, c| s.size(c)),
    (&[".comm", ".lcomm", ".amdgpu_lds"], |s, d, c| s.common(d, c)),
    (
        &[".p2align", ".p2alignw", ".p2alignl", ".align", ".balign", ".balignw", ".balignl"],
        |s, d, c| s.align(d, c),
    ),
    (&[".zero", ".space", ".skip", ".org", ".fill"], |s, d, c| s.filler(d, c)),
    (&[".ascii", ".asciz", ".string"], |s, d, c| s.strings(d, c)),
    (&[".float", ".single", ".double"], |s, d, c| s.floats(d, c)),
    (&[".uleb128", ".sleb128"], |s, d, c| s.leb128(d, c)),
    (&[".reloc"], |s, _, c| s.explicit_relocation(c)),
    (&[".incbin"], |s, d, c| s.include_bytes(d, c)),
    (&[".ident"], |s, d, c| s.ident(d, c)),
    (&[".file"], |s, d, c| s.file(d, c)),
    (&[".macro"], |s, d, c| s.define_macro(d, c)),
    (&[".purgem"], |s, d, c| s.purge_macro(d, c)),
    (&[".rept", ".rep", ".irp", ".irpc"], |s, d, c| s.repeat(d, c)),
    (&[".include"], |s, d, c| s.include(d, c)),
    (&[".exitm"], |s, d, _| s.leave_expansion(d)),
    (&[".error", ".err", ".warning", ".print"], |s, d, c| s.message(d, c)),
    (&[".end"], |_, _, _| Err(Halt::All.into())),
    (&[".amdgcn_target", ".amd_amdgpu_isa"], |s, d, c| s.target(d, c)),
    (&[".wave32", ".wave64"], |s, d, _| s.wave(d)),
    (&[".amdhsa_code_object_version"], |s, _, c| s.version(c)),
    (&[".amdhsa_kernel"], |s, d, c| s.open_kernel(d, c)),
    (&[".end_amdhsa_kernel"], |s, d, _| s.close_kernel(d)),
    (&[".amdgpu_metadata", ".amdgpu_pal_metadata"], |s, d, c| s.metadata(d, c)),
    (&[".amd_amdgpu_pal_metadata"], |s, d, c| s.pal_registers(d, c)),
    // These only let a linker fold more, so an object without them is as good.
    (&[".addrsig", ".addrsig_sym"], |_, _, c| Ok(_ = lexical::rest_of_statement(c, false))),
    (
        &[".endm", ".endmacro", ".endr", ".end_amdgpu_metadata", ".end_amdgpu_pal_metadata"],
        |_, d, _| Err(d.wrong(format!("`{}` closes nothing", d.name))),
    ),
];

impl Session<'_, '_> {
    /// Carries out the statements from `cursor` to the end of its text.
    pub(super) fn read(&mut self, mut cursor: Cursor<'_>) -> Result<(), Halt> {
        let floor = std::mem::replace(&mut self.expansion.outer_conditions, self.conditions.len());
        let mut read_all = || {
            while !cursor.rest().is_empty() {
                if let Err(mistake) = self.statement(&mut cursor) {
                    self.attempt::<()>(Err(mistake), cursor.text())?;
                }
                self.next_statement(&mut cursor)?;
            }
            Ok(())
        };
        let outcome = read_all();
        self.drop_open_conditions(outcome.is_ok());
        self.expansion.outer_conditions = floor;
        outcome
    }

    #[inline]
    pub(super) fn next_statement(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Halt> {
        match lexical::next_statement(cursor) {
            Ok(lines) => self.line += lines,
            Err(fault) => _ = self.attempt::<()>(Err(fault.into()), cursor.text())?,
        }
        Ok(())
    }

    #[inline]
    pub(super) fn symbols(&mut self) -> &mut Symbols {
        &mut self.syntax.symbols
    }

    #[inline]
    fn statement(&mut self, cursor: &mut Cursor<'_>) -> Step {
        let line = short_line(cursor);
        if let Some(&instruction) = line.and_then(|line| self.known_lines.get(line)) {
            let span =
                Span::new(cursor.position(), cursor.position() + line.map_or(0, <[u8]>::len));
            cursor.advance(span.range().len());
            return self.emit_instruction(instruction, span);
        }
        self.syntax.symbols.here = self.sections.here();
        loop {
            let (start, word, mut after) = (cursor.position(), lexical::peek_name(cursor), *cursor);
            let name = match cursor.peek() {
                b'"' => lexical::name(&mut after)?,
                _ if word.is_empty() && (lexical::at_end(cursor) || cursor.peek() == b'#') => {
                    return Ok(());
                }
                _ => {
                    after.advance(word.len());
                    word.into()
                }
            };
            let span = Span::new(start, start + name.len());
            if !name.is_empty() && after.eat(b':') {
                *cursor = after;
                self.define(&name, Definition::Label(self.sections.here()), span)?;
            } else if !name.is_empty() && after.eat(b'=') {
                *cursor = after;
                self.assign(&name, span, cursor)?;
                return Ok(lexical::expect_end(cursor)?);
            } else if let Some(called) = self.macros.get(word).cloned() {
                *cursor = after;
                return self.call_macro(&called, span, cursor);
            } else if word.starts_with('.') {
                *cursor = after;
                self.directive(Directive { name: word, span }, cursor)?;
                return Ok(lexical::expect_end(cursor)?);
            } else {
                return self.instruction(span, cursor);
            }
        }
    }

    #[inline]
    fn instruction(&mut self, span: Span, cursor: &mut Cursor<'_>) -> Step {
        self.require_target(span)?;
        self.symbols().operands.clear();
        let instruction = self.syntax.parse(cursor).map_err(Mistake::Error)?;
        let start = self.sections.here();
        self.emit_instruction(instruction, span)?;
        let is_whole_line = cursor.peek() == b'\n' && std::ptr::eq(cursor.text(), self.text);
        if !self.symbols().was_asked() && is_whole_line {
            if self.known_lines.len() == MAX_KNOWN_LINES {
                self.known_lines.clear();
            }
            self.known_lines
                .insert(&self.text.as_bytes()[span.start()..cursor.position()], instruction);
        }
        if let Some(operand) = self.syntax.fixup() {
            let mut spot = start;
            spot.offset += u64::from(operand.offset);
            let term = self.symbols().operands[operand.token as usize];
            let kind = if operand.size == 2 { Use::Branch } else { Use::Literal(operand.size) };
            let place = self
                .place(Cursor::new(cursor.text(), operand.span.end()).since(operand.span.start()));
            self.fixups.push(Fixup { spot, kind, term, place });
        }
        Ok(())
    }

    #[inline]
    fn emit_instruction(&mut self, instruction: Instruction, span: Span) -> Step {
        if self.product == Product::Instructions {
            self.traced.push((self.sections.here(), instruction));
        }
        self.sections.emit(&instruction.encode(), span)
    }

    /// Comes with whatever may change the meaning of an instruction's text.
    pub(super) fn forget_lines(&mut self) {
        self.known_lines = HashMap::default();
    }

    fn directive(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let name = directive.name;
        if let Some((_, handler)) =
            DIRECTIVES.iter().find(|group| group.0.iter().any(|it| it.eq_ignore_ascii_case(name)))
        {
            if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
                return handler(
                    self,
                    Directive { name: &name.to_ascii_lowercase(), ..directive },
                    cursor,
                );
            }
            return handler(self, directive, cursor);
        }
        if let Some(field) = name.strip_prefix(".amdhsa_") {
            return self.kernel_setting(field, directive, cursor);
        }
        if name.starts_with(".cfi_") {
            return self.drop_debug_information(directive, cursor);
        }
        let known = DIRECTIVES.iter().flat_map(|group| group.0).copied();
        let unknown =
            Diagnostic::error(directive.span, format!("unknown directive `{}`", excerpt(name)));
        Err(Mistake::Error(Error::new(ErrorKind::Directive, unknown.with_nearest(name, known))))
    }

    /// Reads an expression, and gives its span too.
    pub(super) fn term(&mut self, cursor: &mut Cursor<'_>) -> Step<(Term, Span)> {
        let start = cursor.position();
        Ok((self.symbols().read(cursor)?, cursor.since(start)))
    }

    /// Reads an expression whose value is known by now.
    pub(super) fn constant(&mut self, cursor: &mut Cursor<'_>) -> Step<i64> {
        let (term, span) = self.term(cursor)?;
        self.symbols().number(term).map_err(|message| mistake(ErrorKind::Symbol, span, message))
    }

    /// Reads a constant from `min` to `max`.
    pub(super) fn bounded(&mut self, min: i64, max: i64, cursor: &mut Cursor<'_>) -> Step<i64> {
        let (start, value) = (cursor.position(), self.constant(cursor)?);
        let fault = cursor.fault_since(start, Reason::Range(min, max));
        if (min..=max).contains(&value) { Ok(value) } else { Err(fault.into()) }
    }

    pub(super) fn define(&mut self, name: &str, definition: Definition, span: Span) -> Step<usize> {
        self.symbols().define(name, definition).ok_or_else(|| defined_twice(name, span))
    }

    fn assign(&mut self, name: &str, span: Span, cursor: &mut Cursor<'_>) -> Step {
        if name == "." {
            return Err(mistake(ErrorKind::Directive, span, "use `.org` to move `.`"));
        }
        if name.starts_with(".amdgcn.") {
            self.forget_lines();
        }
        let (term, place) = (self.term(cursor)?.0, self.place(span));
        self.symbols().assign(name, term, place).ok_or_else(|| defined_twice(name, span))
    }

    fn set(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let (start, name) = (cursor.position(), lexical::name(cursor)?);
        let span = cursor.since(start);
        if directive.name == ".equiv" && self.symbols().is_defined(&name) {
            return Err(defined_twice(&name, span));
        }
        cursor.expect(",")?;
        self.assign(&name, span, cursor)
    }

    fn attribute(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        loop {
            let symbol = self.syntax.symbols.declare(&lexical::name(cursor)?);
            match directive.name {
                ".globl" | ".global" => symbol.binding = Some(elf::STB_GLOBAL),
                ".weak" => symbol.binding = Some(elf::STB_WEAK),
                ".local" => symbol.binding = Some(elf::STB_LOCAL),
                ".hidden" => symbol.visibility = elf::STV_HIDDEN,
                ".protected" => symbol.visibility = elf::STV_PROTECTED,
                ".internal" => symbol.visibility = elf::STV_INTERNAL,
                _ => {}
            }
            if !cursor.eat(b',') {
                return Ok(());
            }
        }
    }

    fn symbol_type(&mut self, cursor: &mut Cursor<'_>) -> Step {
        let name = lexical::name(cursor)?;
        cursor.eat(b',');
        let _ = cursor.eat(b'@') || cursor.eat(b'%');
        let unknown = cursor.fault(Reason::Expected("`@function`, `@object` or `@notype`"));
        self.symbols().declare(&name).kind = match &*lexical::name(cursor)? {
            "function" | "STT_FUNC" => elf::STT_FUNC,
            "object" | "STT_OBJECT" => elf::STT_OBJECT,
            "notype" | "STT_NOTYPE" => elf::STT_NOTYPE,
            _ => return Err(unknown.into()),
        };
        Ok(())
    }

    fn size(&mut self, cursor: &mut Cursor<'_>) -> Step {
        let id = self.syntax.symbols.intern(&lexical::name(cursor)?);
        cursor.expect(",")?;
        let (term, span) = self.term(cursor)?;
        let place = self.place(span);
        self.symbols().sizes.push((id, term, place));
        Ok(())
    }

    /// A variable that has only a size and an alignment.
    fn common(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let (name, is_lds) = (lexical::name(cursor)?, directive.name == ".amdgpu_lds");
        cursor.expect(",")?;
        let size = self.bounded(0, i64::MAX, cursor)?;
        let align = match (cursor.eat(b','), is_lds) {
            (true, true) => self.alignment(cursor)?,
            (true, false) => 1 << self.bounded(0, 31, cursor)?,
            (false, true) => 4,
            (false, false) => 1,
        };
        let symbol = self.symbols().declare(&name);
        symbol.kind = elf::STT_OBJECT;
        let definition = match symbol.binding {
            _ if is_lds => Definition::Common { index: SHN_AMDGPU_LDS, align },
            binding if directive.name == ".lcomm" || binding == Some(elf::STB_LOCAL) => {
                Definition::Label(self.reserve(size as u64, align, directive.span)?)
            }
            _ => Definition::Common { index: elf::SHN_COMMON, align },
        };
        let (id, place) =
            (self.define(&name, definition, directive.span)?, self.place(directive.span));
        self.symbols().sizes.push((id, size.into(), place));
        Ok(())
    }

    fn file(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        if cursor.peek() != b'"' {
            return self.drop_debug_information(directive, cursor);
        }
        let name = lexical::name(cursor)?;
        self.symbols().source_files.push(name.into_owned());
        Ok(())
    }

    fn drop_debug_information(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        lexical::rest_of_statement(cursor, false);
        self.warn_once(
            directive.span,
            match directive.name.starts_with(".cfi_") {
                true => "call frame information is dropped: the object gets no `.debug_frame`",
                false => "line information is dropped: the object gets no table in `.debug_line`",
            },
        );
        Ok(())
    }

    fn message(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let text =
            if lexical::at_end(cursor) { directive.name.into() } else { lexical::string(cursor)? };
        let text = String::from_utf8_lossy(&text).replace(char::is_control, " ");
        if directive.name.starts_with(".err") {
            return Err(directive.wrong(text));
        }
        self.warn(directive.span, text);
        Ok(())
    }
}

/// The rest of the line, unless it is longer than any instruction.
#[inline]
fn short_line<'t>(cursor: &Cursor<'t>) -> Option<&'t [u8]> {
    let rest = cursor.rest();
    memchr::memchr(b'\n', &rest[..rest.len().min(256)]).map(|end| &rest[..end])
}

fn defined_twice(name: &str, span: Span) -> Mistake {
    mistake(ErrorKind::Symbol, span, format!("`{}` is already defined", name.escape_debug()))
}
