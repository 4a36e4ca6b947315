//! From text to bits: each form of the mnemonic is tried in turn.

use super::cursor::{Cursor, Fault, Parsed, Reason, is_word_byte};
use super::engine::{Engine, Hooks, Raw};
use super::tables::{Entry, Layout, Number, Operand, Shape};
use super::{Bits, ErrorKind};
use crate::number::parse_digits;
use crate::text::Discard;
use crate::{Diagnostic, Error, Span};

/// Why no form took a text.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Refusal {
    pub kind: ErrorKind,
    pub fault: Fault,
}

/// A form's fault, and how near the form came: the fault of the nearest is the one to show.
type Miss = (usize, Fault);

/// Nearer than any place in a text.
const WHOLLY_READ: usize = usize::MAX / 2;

const LONGEST_MNEMONIC: usize = 64;

impl Engine {
    /// Parses one instruction, and leaves the cursor at the end of its line or at a comment.
    /// Only forms of the given context are tried, if there is one.
    #[inline]
    pub fn parse<H: Hooks>(
        &self,
        context: Option<u8>,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Result<Raw, Refusal> {
        let (start, rest) = (cursor.position(), cursor.rest());
        let length = rest.iter().position(|&byte| !is_word_byte(byte) && byte != b'.');
        let name = &rest[..length.unwrap_or(rest.len())];
        let span = Span::new(start, start + name.len());
        let refusal = |kind, reason| Refusal { kind, fault: Fault { span, reason } };
        let Some((opcode, suffix)) = self.find_opcode(name) else {
            let unknown = refusal(ErrorKind::UnknownOpcode, Reason::Unknown("instruction"));
            let fault = cursor.fault(Reason::Expected("an instruction"));
            return Err(if name.is_empty() { Refusal { fault, ..unknown } } else { unknown });
        };
        cursor.advance(name.len());
        let mut nearest: Option<Miss> = None;
        for index in self.forms_of(opcode) {
            let (_, layout, pattern) = self.form(index);
            let encoding = || &self.isa.encodings[usize::from(pattern.encoding)];
            if (suffix != 0 && layout.suffix != suffix)
                || context.is_some_and(|context| encoding().context != context)
                || !hooks.begin_parse(layout, pattern)
            {
                continue;
            }
            let mut ahead = *cursor;
            match self.parse_form(index, start, &mut ahead, hooks) {
                Ok(raw) => {
                    *cursor = ahead;
                    return Ok(raw);
                }
                Err(miss) if nearest.is_none_or(|best| miss.0 > best.0) => nearest = Some(miss),
                Err(_) => {}
            }
        }
        Err(match nearest {
            Some((_, fault)) => Refusal { kind: ErrorKind::BadOperand, fault },
            None => refusal(ErrorKind::WrongTarget, Reason::Plain("the target lacks this form")),
        })
    }

    /// The message for a refusal, where `text` is what the cursor read.
    #[cold]
    pub fn error<K: From<ErrorKind>>(&self, refusal: Refusal, text: &str) -> Error<K> {
        let Refusal { kind, fault } = refusal;
        let name = text.get(fault.span.range()).unwrap_or_default();
        let opcodes = (0..).zip(self.isa.opcodes);
        let diagnostic = match kind {
            ErrorKind::UnknownOpcode => {
                let known = opcodes.filter(|(index, _)| self.forms_of(*index).next().is_some());
                fault.diagnostic(text).with_nearest(name, known.map(|(_, opcode)| opcode.name))
            }
            ErrorKind::WrongTarget => {
                let target = self.variant.name;
                Diagnostic::error(fault.span, format!("`{name}` is not an instruction of {target}"))
            }
            _ => fault.diagnostic(text),
        };
        Error::new(kind.into(), diagnostic)
    }

    /// Parses a text that is one instruction, perhaps with blank lines and comments around it.
    pub fn parse_alone<H: Hooks, K: From<ErrorKind>>(
        &self,
        context: Option<u8>,
        text: &str,
        hooks: &mut H,
    ) -> Result<Raw, Error<K>> {
        let skip_empty_lines = |cursor: &mut Cursor<'_>| {
            while !cursor.rest().is_empty() && cursor.at_end(self.isa.dialect.comments) {
                let line = cursor.rest().split_inclusive(|&byte| byte == b'\n').next();
                cursor.advance(line.unwrap_or_default().len());
            }
        };
        let mut cursor = Cursor::new(text, crate::text::start(text));
        skip_empty_lines(&mut cursor);
        let raw = self.parse(context, &mut cursor, hooks).map_err(|no| self.error(no, text))?;
        skip_empty_lines(&mut cursor);
        if cursor.rest().is_empty() {
            return Ok(raw);
        }
        let fault = cursor.fault(Reason::Expected("one instruction only"));
        Err(self.error(Refusal { kind: ErrorKind::BadOperand, fault }, text))
    }

    /// The opcode that a mnemonic stands for on this target, and the index of its suffix.
    #[inline]
    pub fn find_opcode(&self, name: &[u8]) -> Option<(u16, u8)> {
        self.find_exact(name).or_else(|| {
            let mut buffer = [0; LONGEST_MNEMONIC];
            let folded = buffer.get_mut(..name.len()).filter(|_| self.isa.dialect.ignore_case)?;
            folded.copy_from_slice(name);
            folded.make_ascii_lowercase();
            self.find_exact(folded).or_else(|| {
                folded.make_ascii_uppercase();
                self.find_exact(folded)
            })
        })
    }

    #[inline]
    fn find_exact(&self, name: &[u8]) -> Option<(u16, u8)> {
        // The empty suffix is the first, so it is tried last.
        self.isa.suffixes.iter().enumerate().rev().find_map(|(index, suffix)| {
            let suffix = suffix.as_bytes();
            let (stem, tail) = name.split_at(name.len().checked_sub(suffix.len())?);
            tail.iter().rev().eq(suffix.iter().rev()).then_some(())?;
            Some((self.find_stem(stem)?, index as u8))
        })
    }

    #[inline]
    fn find_stem(&self, stem: &[u8]) -> Option<u16> {
        let (opcodes, aliases) = (self.isa.opcodes, self.isa.aliases);
        let index = self.isa.find_mnemonic(stem)?;
        let own = (index < opcodes.len()).then_some(index as u16);
        if own.is_some_and(|opcode| self.forms_of(opcode).next().is_some()) {
            return own;
        }
        let first = aliases.partition_point(|alias| alias.0.as_bytes() < stem);
        let mut named = aliases[first..].iter().take_while(|alias| alias.0.as_bytes() == stem);
        match named.find(|alias| alias.2 & self.class != 0) {
            Some(alias) => Some(alias.1),
            // An opcode that this target lacks makes the right message.
            None => own.or(Some(u16::MAX)),
        }
    }

    #[inline]
    fn at_end<H: Hooks>(&self, cursor: &Cursor<'_>, hooks: &H) -> bool {
        cursor.at_end(self.isa.dialect.comments) || hooks.ends(cursor)
    }

    fn parse_form<H: Hooks>(
        &self,
        index: u16,
        start: usize,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Result<Raw, Miss> {
        let (form, layout, pattern) = self.form(index);
        let mut state =
            Progress { bits: Self::blank(form, pattern), given: 0, held: Bits::default() };
        let first = *cursor;
        let read = self.parse_operands(layout, &mut state, cursor, hooks, &mut |_, _| ());
        read.map_err(|fault| (fault.span.start() + fault.span.end(), fault))?;
        let mut bits = state.bits;
        hooks.finish_parse(&mut bits, cursor).map_err(|f| (WHOLLY_READ + f.span.start(), f))?;
        match self.write(index, &bits, hooks, &mut Discard) {
            Ok(size) => Ok(Raw { bits, form: index, size }),
            Err((place, reason)) => {
                // Spans are wanted so rarely that the operands are read again to find them.
                let mut fault = cursor.fault_since(start, Reason::Plain(reason));
                let mut note =
                    |at, span| fault.span = if Some(at) == place { span } else { fault.span };
                let mut state = Progress { given: 0, held: Bits::default(), ..state };
                hooks.begin_parse(layout, pattern);
                let _ = self.parse_operands(layout, &mut state, &mut { first }, hooks, &mut note);
                Err((WHOLLY_READ + place.map_or(cursor.position(), |_| fault.span.start()), fault))
            }
        }
    }

    #[inline]
    fn parse_operands<H: Hooks>(
        &self,
        layout: &'static Layout,
        state: &mut Progress,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
        note: &mut impl FnMut(usize, Span),
    ) -> Parsed<()> {
        let positional = usize::from(layout.positional);
        let optional_commas = self.isa.dialect.optional_commas;
        for (place, operand) in self.operands(layout).take(positional).enumerate() {
            let (before, mut ahead) = (operand.before, *cursor);
            let mut read = || {
                match before.as_bytes() {
                    b" " if optional_commas && place != 0 => _ = ahead.eat(b','),
                    b" " => {}
                    b", " if ahead.eat(b',') || optional_commas || state.given == 0 => {}
                    _ => ahead.expect(before)?,
                }
                let start = ahead.position();
                if !operand.kind.keyword.is_empty() {
                    ahead.expect(operand.kind.keyword)?;
                } else if operand.room != 0 && ahead.at_end(self.isa.dialect.comments) {
                    return Err(ahead.fault(Reason::Plain("too few operands")));
                }
                let value = self.parse_value(operand, &mut ahead, hooks)?;
                let span = Span::new(start, ahead.position());
                state.store(layout, place, operand, value, span).map(|()| span)
            };
            match read() {
                Ok(span) => {
                    note(place, span);
                    *cursor = ahead;
                }
                Err(_) if operand.kind.optional && self.may_skip(operand, cursor, hooks) => {}
                Err(fault) => return Err(fault),
            }
        }
        while !self.at_end(cursor, hooks) {
            if optional_commas {
                cursor.eat(b',');
            }
            let start = cursor.position();
            let (place, operand, value) = self.parse_modifier(layout, cursor, hooks)?;
            let span = Span::new(start, cursor.position());
            if state.given >> place & 1 != 0 {
                return Err(Fault { span, reason: Reason::Plain("the modifier is given twice") });
            }
            state.store(layout, place, operand, value, span)?;
            note(place, span);
        }
        if layout.marks & Layout::LOUD != 0 {
            let mut modifiers = self.operands(layout).enumerate().skip(positional);
            let missing = modifiers.find(|(at, m)| !m.kind.optional && state.given >> at & 1 == 0);
            if let Some((_, Operand { kind, name, .. })) = missing {
                let wanted = if kind.keyword.is_empty() { name } else { &kind.keyword };
                return Err(cursor.fault(Reason::Missing(wanted)));
            }
        }
        Ok(())
    }

    /// Whether an optional operand that does not parse is left out, and not mistyped.
    fn may_skip<H: Hooks>(&self, operand: &Operand, cursor: &Cursor<'_>, hooks: &H) -> bool {
        operand.room == 0 || self.at_end(cursor, hooks) || cursor.peek().is_ascii_alphabetic()
    }

    fn parse_modifier<H: Hooks>(
        &self,
        layout: &'static Layout,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<(usize, &'static Operand, u64)> {
        let modifiers = || self.operands(layout).enumerate().skip(layout.positional.into());
        for (place, operand) in modifiers().filter(|(_, operand)| !operand.kind.keyword.is_empty())
        {
            if cursor.eat_text(operand.kind.keyword) {
                return Ok((place, operand, self.parse_value(operand, cursor, hooks)?));
            }
        }
        let (start, word) = (cursor.position(), cursor.peek_word());
        let negated = word.strip_prefix(self.isa.dialect.negation.as_bytes());
        for (place, operand) in modifiers() {
            let kind = operand.kind;
            if kind.keyword.is_empty() {
                match self.parse_value(operand, cursor, hooks) {
                    Err(_) if cursor.position() == start => {}
                    read => return read.map(|value| (place, operand, value)),
                }
            } else if kind.shape == Shape::Flag && negated == Some(kind.keyword.as_bytes()) {
                cursor.advance(word.len());
                return Ok((place, operand, 0));
            }
        }
        Err(cursor.fault(Reason::Plain("the instruction takes no such operand or modifier here")))
    }

    #[inline]
    fn parse_value<H: Hooks>(
        &self,
        operand: &'static Operand,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<u64> {
        let (kind, start) = (operand.kind, cursor.position());
        match &kind.shape {
            Shape::Hook(_) => hooks.parse(operand, cursor),
            Shape::Flag => Ok(operand.room),
            Shape::Number(number) => {
                let value = hooks.integer(Some(number), cursor)?;
                number.encode(value).map_err(|reason| cursor.fault_since(start, reason))
            }
            &Shape::Names { numbers } => match self.parse_name(kind.table, cursor, hooks)? {
                Some(value) => Ok(value),
                None if numbers => Self::parse_bounded(operand.room, cursor, hooks),
                None => Err(cursor.fault(Reason::Expected(kind.name))),
            },
            &Shape::List { bits, count, partial } => {
                Self::parse_list(bits, count, partial, cursor, hooks)
            }
        }
    }

    /// Reads an integer from 0 to `max`.
    #[inline]
    pub fn parse_bounded<H: Hooks>(
        max: u64,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<u64> {
        let start = cursor.position();
        let value = hooks.integer(None, cursor)? as u64;
        let fault = || cursor.fault_since(start, Reason::Range(0, max as i64));
        (value <= max).then_some(value).ok_or_else(fault)
    }

    /// Reads `[a,b,c]` into fields of `bits` each, from the lowest up.
    pub fn parse_list<H: Hooks>(
        bits: u8,
        count: u8,
        partial: bool,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<u64> {
        let (start, mut value, mut length) = (cursor.position(), 0, 0_u32);
        cursor.expect("[")?;
        while length == 0 || cursor.eat(b',') {
            let item = Self::parse_bounded((1 << bits) - 1, cursor, hooks)?;
            value |= item.checked_shl(length.saturating_mul(bits.into())).unwrap_or(u64::MAX);
            length += 1;
        }
        cursor.expect("]")?;
        // A longer list is harmless as long as its further items are zero.
        let fits = value.checked_shr((count * bits).into()).unwrap_or(0) == 0;
        if length == count.into() || (partial && fits) {
            return Ok(value);
        }
        Err(cursor.fault_since(start, Reason::Count(count.into(), "item")))
    }

    /// Reads a name of a table. If none stands here, the cursor stays.
    pub fn parse_name<H: Hooks>(
        &self,
        table: u8,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<Option<u64>> {
        let (start, rest) = (cursor.position(), cursor.rest());
        let mut out_of_range = None;
        let next = cursor.peek();
        let may_match =
            |entry: &&Entry| entry.name.bytes().next().is_none_or(|first| first == next);
        for entry in self.entries(table).filter(may_match) {
            let mut ahead = *cursor;
            let number = if entry.count == 0 {
                if !ahead.eat_text(entry.name) {
                    continue;
                }
                0
            } else if entry.name.ends_with([':', '=']) {
                if !ahead.eat_text(entry.name) {
                    continue;
                }
                hooks.integer(None, &mut ahead).inspect_err(|_| *cursor = ahead)? as u64
            } else {
                let Some(after) = rest.strip_prefix(entry.name.as_bytes()) else { continue };
                let length = after.iter().take_while(|&&byte| is_word_byte(byte)).count();
                let Ok(number) = parse_digits(&after[..length], 10) else { continue };
                ahead.advance(entry.name.len() + length);
                number
            };
            let step = number.wrapping_sub(entry.first.into());
            if step < entry.count.max(1).into() {
                *cursor = ahead;
                return Ok(Some(u64::from(entry.value) + step));
            }
            out_of_range = Some(ahead);
        }
        out_of_range.map_or(Ok(None), |ahead| {
            *cursor = ahead;
            Err(cursor.fault_since(start, Reason::Plain("the number is not one that it takes")))
        })
    }
}

/// What has been read of one form.
#[derive(Clone, Copy)]
struct Progress {
    bits: Bits,
    /// One bit for each operand that the text has.
    given: u32,
    /// The bits that those operands own, if the form has operands that share bits.
    held: Bits,
}

impl Progress {
    #[inline]
    fn store(
        &mut self,
        layout: &Layout,
        place: usize,
        operand: &Operand,
        value: u64,
        span: Span,
    ) -> Parsed<()> {
        let refuse = |reason| Err(Fault { span, reason: Reason::Plain(reason) });
        if value & !operand.room != operand.base {
            return refuse("this form has no bits to encode the operand");
        }
        if layout.marks & Layout::SHARED != 0 {
            let mut after = self.bits;
            operand.write(&mut after, value);
            if !((after ^ self.bits) & self.held).is_zero() {
                return refuse("the operand disagrees with an earlier one that has the same bits");
            }
            operand.write(&mut self.held, u64::MAX);
        }
        operand.write(&mut self.bits, value);
        self.given |= 1 << place;
        Ok(())
    }
}

impl Number {
    /// The field value for `number`.
    #[inline]
    pub fn encode(&self, number: i64) -> Result<u64, Reason> {
        let mask = u64::MAX >> (64 - self.width);
        let (min, max) = match self.wraps {
            true => (-1 << (self.width - 1), mask.min(i64::MAX as u64) as i64),
            false => (self.min, self.max),
        };
        if number < min || number > max {
            return Err(Reason::Range(min, max));
        }
        let (scaled, scale) = (number.wrapping_sub(self.bias.into()), i64::from(self.scale));
        match scale {
            1 => Ok(scaled as u64 & mask),
            _ if scaled % scale == 0 => Ok((scaled / scale) as u64 & mask),
            _ => Err(Reason::MultipleOf(self.scale)),
        }
    }
}
