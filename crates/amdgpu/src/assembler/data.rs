//! The directives that write data, and those that pad.

use ::object::elf;
use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Reason};

use super::finish::{Fixup, LEB_SIZE, Use, leb128};
use super::place::{Step, mistake};
use super::sections::customary;
use super::statement::Directive;
use super::symbols::Term;
use super::{MAX_FILL, Session, lexical};
use crate::ErrorKind;
use crate::object::{Section, Spot};
use crate::tables::table;

/// The size of the largest section that has no bytes in the file.
const MAX_RESERVED: u64 = 1 << 60;

/// The least and the greatest number that `size` bytes hold, with either sign.
pub(super) fn range_of(size: u8) -> (i64, i64) {
    match size {
        1..8 => (-1 << (8 * size - 1), (1 << (8 * size)) - 1),
        _ => (i64::MIN, i64::MAX),
    }
}

impl Session<'_, '_> {
    /// Lets `item` read each of a list that may be empty.
    pub(super) fn each(
        &mut self,
        cursor: &mut Cursor<'_>,
        mut item: impl FnMut(&mut Self, &mut Cursor<'_>) -> Step,
    ) -> Step {
        let mut is_due = !lexical::at_end(cursor);
        while is_due {
            self.syntax.symbols.here = self.sections.here();
            item(self, cursor)?;
            is_due = cursor.eat(b',');
        }
        Ok(())
    }

    /// Leaves `size` bytes for a value that is known only at the end.
    fn defer(&mut self, term: Term, kind: Use, size: usize, span: Span) -> Step {
        self.sections.require_bytes(span)?;
        self.fixups.push(Fixup { spot: self.sections.here(), kind, term, place: self.place(span) });
        self.sections.emit(&[0; 16][..size], span)
    }

    pub(super) fn integers(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let size = match directive.name {
            ".byte" => 1,
            ".short" | ".hword" | ".2byte" => 2,
            ".quad" | ".8byte" => 8,
            _ => 4,
        };
        let (min, max) = range_of(size);
        self.each(cursor, |this, cursor| match this.term(cursor)? {
            (Term::Constant(value), span) if (min..=max).contains(&value) => {
                this.sections.emit(&value.to_le_bytes()[..size.into()], span)
            }
            (Term::Constant(_), span) => {
                Err(cursor.fault_since(span.start(), Reason::Range(min, max)).into())
            }
            (term, span) => this.defer(term, Use::Data(size), size.into(), span),
        })
    }

    pub(super) fn leb128(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let is_signed = directive.name == ".sleb128";
        self.each(cursor, |this, cursor| {
            let (term, span) = this.term(cursor)?;
            match this.symbols().value(term).ok().and_then(|value| value.number()) {
                Some(value) => this.sections.emit(&leb128(value, is_signed, 1), span),
                None => this.defer(term, Use::Leb128 { is_signed }, LEB_SIZE, span),
            }
        })
    }

    pub(super) fn strings(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        self.each(cursor, |this, cursor| {
            let mut bytes = lexical::string(cursor)?;
            bytes.extend((directive.name != ".ascii").then_some(0));
            this.sections.emit(&bytes, directive.span)
        })
    }

    pub(super) fn floats(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        self.each(cursor, |this, cursor| {
            let (start, text) = (cursor.position(), lexical::rest_of_statement(cursor, true));
            let bytes = match directive.name {
                ".double" => text.parse().map(|it: f64| it.to_le_bytes().to_vec()),
                _ => text.parse().map(|it: f32| it.to_le_bytes().to_vec()),
            };
            let wrong =
                cursor.fault_since(start, Reason::Expected("a decimal number, `inf` or `nan`"));
            this.sections.emit(&bytes.map_err(|_| wrong)?, directive.span)
        })
    }

    pub(super) fn include_bytes(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        let bytes = self.load(&lexical::name(cursor)?, directive)?;
        let all = bytes.len() as i64;
        let skipped =
            self.option(cursor, |this, cursor| this.bounded(0, all, cursor))?.unwrap_or(0);
        let count = self.option(cursor, |this, cursor| this.bounded(0, all - skipped, cursor))?;
        self.sections.emit(
            &bytes[skipped as usize..count.map_or(all, |it| skipped + it) as usize],
            directive.span,
        )
    }

    pub(super) fn ident(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let (text, flags) =
            (lexical::string(cursor)?, elf::SectionFlags(elf::SHF_MERGE.0 | elf::SHF_STRINGS.0));
        self.within(
            Section { flags, entry_size: 1, ..customary(".comment") },
            directive.span,
            |this| {
                let lead = &b"\0"[..usize::from(this.sections.here().offset == 0)];
                this.sections.emit(&[lead, &text, b"\0"].concat(), directive.span)
            },
        )
    }

    /// `.reloc OFFSET, TYPE[, VALUE]`
    pub(super) fn explicit_relocation(&mut self, cursor: &mut Cursor<'_>) -> Step {
        let (offset, span) = self.term(cursor)?;
        let (value, mut spot) = (self.symbols().value(offset).ok(), self.sections.here());
        let base = value.and_then(|it| {
            it.plus.map_or(Some(0), |id| {
                Some(self.symbols().spot(id).filter(|it| it.section == spot.section)?.offset)
            })
        });
        let wrong = || {
            mistake(
                ErrorKind::Symbol,
                span,
                "expected a place in this section that is known by now",
            )
        };
        let (value, base) = value.filter(|it| it.minus.is_none()).zip(base).ok_or_else(wrong)?;
        spot.offset = base.wrapping_add_signed(value.constant);
        cursor.expect(",")?;
        let named = self.syntax.target().look_up(table::RELOCATIONS, lexical::peek_name(cursor));
        let kind = match named {
            Some(kind) => lexical::word(cursor).map(|_| kind)?,
            None if cursor.peek().is_ascii_digit() => {
                self.bounded(0, u32::MAX.into(), cursor)? as u32
            }
            None => return Err(cursor.fault(Reason::Unknown("type of relocation")).into()),
        };
        let term = self.option(cursor, Self::term)?.map_or(0.into(), |it| it.0);
        self.fixups.push(Fixup {
            spot,
            kind: Use::Relocation(kind),
            term,
            place: self.place(span),
        });
        Ok(())
    }

    /// Reads a further argument, which may be left out or empty.
    fn option<T>(
        &mut self,
        cursor: &mut Cursor<'_>,
        read: impl FnOnce(&mut Self, &mut Cursor<'_>) -> Step<T>,
    ) -> Step<Option<T>> {
        let is_given = cursor.eat(b',') && cursor.peek() != b',' && !lexical::at_end(cursor);
        is_given.then(|| read(self, cursor)).transpose()
    }

    /// Reads a further argument that fits in `size` bytes.
    fn pattern(&mut self, size: u8, cursor: &mut Cursor<'_>) -> Step<Option<Vec<u8>>> {
        let (min, max) = range_of(size);
        let value = self.option(cursor, |this, cursor| this.bounded(min, max, cursor))?;
        Ok(value.map(|value| value.to_le_bytes()[..size.into()].to_vec()))
    }

    /// Writes `pattern` `count` times.
    fn fill(&mut self, pattern: &[u8], count: u64, span: Span) -> Step {
        let (size, section) = (count.saturating_mul(pattern.len() as u64), self.sections.current());
        if section.kind == elf::SHT_NOBITS && pattern.iter().all(|&byte| byte == 0) {
            let reserved = section.reserved.checked_add(size).filter(|&it| it <= MAX_RESERVED);
            section.reserved = reserved.ok_or_else(|| {
                mistake(ErrorKind::Limit, span, "the section is larger than any memory")
            })?;
            return Ok(());
        }
        self.sections.filled = self.sections.filled.saturating_add(size);
        if self.sections.filled > MAX_FILL {
            return Err(mistake(
                ErrorKind::Limit,
                span,
                format!("fills and alignments make more than {} MiB", MAX_FILL >> 20),
            ));
        }
        self.sections.require_bytes(span)?;
        self.sections.current().data.to_mut().extend(pattern.iter().cycle().take(size as usize));
        Ok(())
    }

    pub(super) fn filler(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let start = if directive.name == ".org" { self.sections.here().offset as i64 } else { 0 };
        let count = self.bounded(start, i64::MAX, cursor)? - start;
        let size = if directive.name == ".fill" {
            self.option(cursor, |this, cursor| this.bounded(0, 8, cursor))?
        } else {
            None
        };
        // The value of `.fill` has at most four bytes, and zeros follow it.
        let size = size.unwrap_or(1) as u8;
        let mut pattern = self.pattern(size.min(4), cursor)?.unwrap_or_default();
        pattern.resize(size.into(), 0);
        self.fill(&pattern, count as u64, directive.span)
    }

    /// Reads an alignment in bytes.
    pub(super) fn alignment(&mut self, cursor: &mut Cursor<'_>) -> Step<u64> {
        let (start, align) = (cursor.position(), self.bounded(0, 1 << 31, cursor)?.max(1) as u64);
        let wrong =
            || mistake(ErrorKind::Directive, cursor.since(start), "an alignment is a power of two");
        align.is_power_of_two().then_some(align).ok_or_else(wrong)
    }

    pub(super) fn align(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let align = if directive.name.starts_with(".p2") {
            1 << self.bounded(0, 31, cursor)?
        } else {
            self.alignment(cursor)?
        };
        let size = [('w', 2), ('l', 4)]
            .into_iter()
            .find(|it| directive.name.ends_with(it.0))
            .map_or(1, |it| it.1);
        let pattern = self.pattern(size, cursor)?;
        let most = self.option(cursor, |this, cursor| this.bounded(1, i64::MAX, cursor))?;
        self.pad(align, pattern, most.map_or(u64::MAX, |it| it as u64), directive.span)
    }

    /// Pads to a multiple of `align` unless that takes more than `most` bytes: with `pattern`, or
    /// else with what does nothing in code and with zeros in data.
    pub(super) fn pad(
        &mut self,
        align: u64,
        pattern: Option<Vec<u8>>,
        most: u64,
        span: Span,
    ) -> Step {
        let idle = self.syntax.target().look_up(table::PADDING, "between").unwrap_or_default();
        let section = self.sections.current();
        section.align = section.align.max(align);
        let gap =
            Some(section.size().wrapping_neg() % align).filter(|&gap| gap <= most).unwrap_or(0);
        let pattern = match pattern {
            Some(pattern) if gap.is_multiple_of(pattern.len() as u64) => pattern,
            Some(_) => {
                return Err(mistake(
                    ErrorKind::Directive,
                    span,
                    format!("the value cannot fill {gap} bytes"),
                ));
            }
            None if section.is_code() => idle.to_le_bytes().to_vec(),
            None => vec![0],
        };
        self.fill(&[0], gap % pattern.len() as u64, span)?;
        self.fill(&pattern, gap / pattern.len() as u64, span)
    }

    /// Makes room for a variable in `.bss`.
    pub(super) fn reserve(&mut self, size: u64, align: u64, span: Span) -> Step<Spot> {
        self.within(customary(".bss"), span, |this| {
            this.pad(align, None, u64::MAX, span)?;
            let spot = this.sections.here();
            this.fill(&[0], size, span).map(|()| spot)
        })
    }
}
