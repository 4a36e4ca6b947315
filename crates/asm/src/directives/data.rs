//! The directives that write data, and those that pad.

use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};

use crate::assembly::{Assembly, DataFormat, LATE_LEB128_SIZE, LateData};
use crate::error::{ErrorKind, Result};
use crate::lexical;
use crate::machine::Directive;
use crate::section::{leb128, range_of};
use crate::value::{Term, TermKind};

#[derive(Clone, Copy)]
pub(crate) enum Data {
    Integers {
        size: u8,
    },
    /// Integers of 16 bytes.
    WideIntegers,
    Leb128 {
        is_signed: bool,
    },
    Floats {
        size: u8,
    },
    Strings {
        is_terminated: bool,
    },
    /// `.incbin "NAME"[, SKIP[, COUNT]]`
    File,
    /// `.space COUNT[, BYTE]`
    Space,
    /// `.org OFFSET[, BYTE]`
    Org,
    /// `.fill COUNT[, SIZE[, VALUE]]`
    Fill,
    /// `.balign ALIGNMENT[, VALUE[, LARGEST_GAP]]`
    Align {
        is_exponent: bool,
        pattern_size: u8,
    },
}

impl<K: Copy + PartialEq + From<ErrorKind>> Assembly<'_, K> {
    pub(crate) fn data(
        &mut self,
        data: Data,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<(), K> {
        let span = directive.span;
        match data {
            Data::Integers { size } => self.list(cursor, |this, cursor| this.integer(size, cursor)),
            Data::WideIntegers => self.list(cursor, |this, cursor| {
                let bytes = this.dialect.encode(wide_integer(cursor)?, 16);
                this.emit_data(&bytes, span)
            }),
            Data::Leb128 { is_signed } => {
                self.list(cursor, |this, cursor| this.leb128(is_signed, cursor))
            }
            Data::Floats { size } => self.list(cursor, |this, cursor| this.float(size, cursor)),
            Data::Strings { is_terminated } => self.list(cursor, |this, cursor| {
                let mut bytes = lexical::string(cursor)?;
                if is_terminated {
                    bytes.push(0);
                }
                // llvm-mc joins adjacent strings in `.ascii` alone.
                while !is_terminated && cursor.peek() == b'"' {
                    bytes.extend(lexical::string(cursor)?);
                }
                this.emit(&bytes, span)
            }),
            Data::File => self.include_bytes(directive, cursor),
            Data::Space | Data::Org => {
                let count = match data {
                    Data::Org => self.distance_ahead(cursor)?,
                    _ => self.bounded(cursor, 0, i64::MAX)?,
                };
                let byte = self.pattern(1, cursor)?.unwrap_or(vec![0]);
                self.fill(&byte, count as u64, span)
            }
            Data::Fill => {
                let count = self.bounded(cursor, 0, i64::MAX)?;
                let size = self.optional(cursor, 0, 8)?.unwrap_or(1) as u8;
                // The value has at most four bytes, and zeros follow it in either byte order.
                let mut pattern = self.pattern(size.min(4), cursor)?.unwrap_or_default();
                pattern.resize(size.into(), 0);
                self.fill(&pattern, count as u64, span)
            }
            Data::Align { is_exponent, pattern_size } => {
                self.align_directive(is_exponent, pattern_size, directive, cursor)
            }
        }
    }

    /// Reads a place in this section, as an offset or from a label, and returns how far ahead it is.
    fn distance_ahead(&mut self, cursor: &mut Cursor<'_>) -> Result<i64, K> {
        let (start, here) = (cursor.position(), self.here());
        let mut ahead = *cursor;
        let term = self.expression(&mut ahead, false)?;
        let value = self.symbols.value(term).ok().filter(|value| value.minus.is_none());
        let label = value.and_then(|value| self.symbols.address(value.plus?));
        let (Some(value), Some(label)) =
            (value, label.filter(|label| label.section == here.section))
        else {
            return Ok(self.bounded(cursor, here.offset as i64, i64::MAX)? - here.offset as i64);
        };
        *cursor = ahead;
        let distance = (label.offset.wrapping_sub(here.offset) as i64).wrapping_add(value.constant);
        if distance < 0 {
            return Err(cursor.fault_since(start, Reason::Plain("`.org` cannot move back")).into());
        }
        Ok(distance)
    }

    /// Emits an item that may be many times as long as its text, as `.quad 0` is.
    fn emit_data(&mut self, bytes: &[u8], span: Span) -> Result<(), K> {
        if self.origin.call.is_some() {
            self.spend_fill(bytes.len() as u64, span)?;
        }
        self.emit(bytes, span)
    }

    /// Leaves `size` bytes for a value that is known only at the end.
    fn defer(&mut self, term: Term, format: DataFormat, size: usize, span: Span) -> Result<(), K> {
        let address = self.reserve(size, span)?;
        let place = self.place(span);
        self.late_data.push(LateData { address, format, term, place });
        Ok(())
    }

    fn integer(&mut self, size: u8, cursor: &mut Cursor<'_>) -> Result<(), K> {
        let start = cursor.position();
        let term = self.expression(cursor, false)?;
        let span = cursor.since(start);
        let TermKind::Constant(value) = term.0 else {
            return self.defer(term, DataFormat::Integer { size }, size.into(), span);
        };
        let (min, max) = range_of(size);
        if !(min..=max).contains(&value) {
            return Err(cursor.fault_since(start, Reason::Range(min, max)).into());
        }
        self.emit_data(&self.dialect.encode(value as u128, size)[..size.into()], span)
    }

    fn leb128(&mut self, is_signed: bool, cursor: &mut Cursor<'_>) -> Result<(), K> {
        let start = cursor.position();
        let term = self.expression(cursor, false)?;
        let span = cursor.since(start);
        match self.symbols.number(term) {
            Ok(value) => self.emit_data(&leb128(value, is_signed, 1), span),
            Err(_) => self.defer(term, DataFormat::Leb128 { is_signed }, LATE_LEB128_SIZE, span),
        }
    }

    fn float(&mut self, size: u8, cursor: &mut Cursor<'_>) -> Result<(), K> {
        let start = cursor.position();
        let text = self.dialect.text_to_comma(cursor);
        let bits = match size {
            4 => text.parse().map(|value: f32| value.to_bits().into()),
            _ => text.parse().map(|value: f64| value.to_bits().into()),
        };
        let expected = Reason::Expected("a decimal number, `inf` or `nan`");
        let bits = bits.map_err(|_| cursor.fault_since(start, expected))?;
        self.emit_data(&self.dialect.encode(bits, size)[..size.into()], cursor.since(start))
    }

    fn include_bytes(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<(), K> {
        let bytes = self.load(&lexical::name(cursor)?, directive)?;
        let skipped = self.optional(cursor, 0, bytes.len() as i64)?.unwrap_or(0);
        let rest = &bytes[skipped as usize..];
        let count = self.optional(cursor, 0, rest.len() as i64)?;
        self.emit(&rest[..count.map_or(rest.len(), |count| count as usize)], directive.span)
    }

    /// The bytes of the file that `directive` names.
    pub(crate) fn load(&mut self, name: &str, directive: Directive<'_>) -> Result<Vec<u8>, K> {
        let loaded = match &mut self.loader {
            Some(read) => read(name).map_err(|error| error.to_string()),
            None => Err("the assembler was given no files".into()),
        };
        let bytes = loaded.map_err(|cause| {
            directive.error(format!("cannot read `{}`: {cause}", name.escape_debug()))
        })?;
        // Opening a file takes as long as reading about this much text, however short the file is.
        const LEAST_COST: usize = 1024;
        self.spend_expansion(bytes.len().max(LEAST_COST) as u64, directive.span)?;
        Ok(bytes)
    }

    fn align_directive(
        &mut self,
        is_exponent: bool,
        pattern_size: u8,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<(), K> {
        let align =
            if is_exponent { 1 << self.bounded(cursor, 0, 31)? } else { self.alignment(cursor)? };
        let pattern = self.pattern(pattern_size, cursor)?;
        let largest_gap = self.optional(cursor, 1, i64::MAX)?;
        let section = self.section_mut();
        section.align = section.align.max(align);
        let gap = section.size().wrapping_neg() % align;
        if largest_gap.is_some_and(|largest| gap > largest as u64) {
            return Ok(());
        }
        let Some(pattern) = pattern else { return self.align(align, directive.span) };
        if !gap.is_multiple_of(pattern_size.into()) {
            return Err(directive.error(format!("the value cannot fill {gap} bytes")));
        }
        self.fill(&pattern, gap / u64::from(pattern_size), directive.span)
    }

    /// Reads a further constant from `min` to `max`, which may be left out or empty.
    fn optional(&mut self, cursor: &mut Cursor<'_>, min: i64, max: i64) -> Result<Option<i64>, K> {
        if !cursor.eat(b',') || cursor.peek() == b',' || self.dialect.at_end(cursor) {
            return Ok(None);
        }
        self.bounded(cursor, min, max).map(Some)
    }

    /// Reads a further constant that fits in `size` bytes, and returns those.
    fn pattern(&mut self, size: u8, cursor: &mut Cursor<'_>) -> Result<Option<Vec<u8>>, K> {
        let (min, max) = range_of(size);
        let value = self.optional(cursor, min, max)?;
        Ok(value.map(|value| self.dialect.encode(value as u128, size)[..size.into()].to_vec()))
    }
}

/// Reads a number of up to 128 bits. Expressions have only 64, so this must be a bare number.
fn wide_integer(cursor: &mut Cursor<'_>) -> Parsed<u128> {
    let word = lexical::peek_name(cursor);
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    let value = u128::from_str_radix(digits, radix)
        .map_err(|_| cursor.fault(Reason::Expected("a number of at most 128 bits")))?;
    cursor.advance(word.len());
    Ok(value)
}
