//! From text to bits. Each form of the mnemonic is tried in turn, and the first that takes the
//! whole line wins. If none does, the error is that of the form that came nearest.

use super::mnemonic::dotted_word;
use super::{Engine, Hooks, Mnemonic, ParseError, Raw, WriteError};
use crate::bits::cursor::{Cursor, Parsed, Reason, SyntaxError};
use crate::bits::v1::{Layout, Operand, Shape};
use crate::bits::{Bits, ErrorKind};
use crate::text::Discard;
use crate::{Error, Span};

/// Why one form does not take a text.
#[derive(Clone, Copy)]
pub(super) struct Mismatch {
    /// Greater for a form that came nearer to taking it.
    pub(super) nearness: usize,
    pub(super) error: SyntaxError,
}

impl Mismatch {
    /// A form that stopped within the text is the nearer, the further it got.
    pub(super) fn within(error: SyntaxError) -> Self {
        Self { nearness: error.span.start() + error.span.end(), error }
    }

    /// A form that read the whole text, and then found it wrong at `position`, beats all of those.
    pub(super) fn after_reading(position: usize, error: SyntaxError) -> Self {
        Self { nearness: usize::MAX / 2 + position, error }
    }

    /// Puts it into `nearest`, unless that came as near. Tells whether it did.
    #[inline]
    pub(super) fn keep_if_nearer(self, nearest: &mut Option<Self>) -> bool {
        let is_nearer = nearest.is_none_or(|other| self.nearness > other.nearness);
        if is_nearer {
            *nearest = Some(self);
        }
        is_nearer
    }
}

impl Engine {
    /// Parses a text that is one instruction, perhaps with blank lines and comments around it.
    pub fn parse_alone<H: Hooks, K: From<ErrorKind>>(
        &self,
        context: Option<u8>,
        text: &str,
        hooks: &mut H,
    ) -> Result<Raw, Error<K>> {
        let mut cursor = Cursor::new(text, crate::text::start(text));
        self.skip_empty_lines(&mut cursor);
        let raw =
            self.parse(context, &mut cursor, hooks).map_err(|error| self.error(error, text))?;
        self.skip_empty_lines(&mut cursor);
        if cursor.rest().is_empty() {
            return Ok(raw);
        }
        let fault = cursor.fault(Reason::Expected("one instruction only"));
        let error = ParseError { kind: ErrorKind::BadOperand, fault, mnemonic: Span::default() };
        Err(self.error(error, text))
    }

    fn skip_empty_lines(&self, cursor: &mut Cursor<'_>) {
        while !cursor.rest().is_empty() && cursor.at_end(self.isa.dialect.comments) {
            let with_line_feed = cursor.rest_of_line().len() + 1;
            cursor.advance(with_line_feed.min(cursor.rest().len()));
        }
    }

    /// Parses one instruction, and leaves the cursor at the end of its line or at a comment.
    /// Only forms of the given context are tried, if there is one.
    #[inline]
    pub fn parse<H: Hooks>(
        &self,
        context: Option<u8>,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Result<Raw, ParseError> {
        if self.extras.has_templates {
            return self.parse_any_line(context, cursor, hooks);
        }
        let (start, name) = (cursor.position(), dotted_word(cursor.rest()));
        let Some(mnemonic) = self.find_mnemonic(name) else {
            return Err(unknown_instruction(cursor));
        };
        let span = Span::new(start, start + name.len());
        cursor.advance(name.len());
        let mut nearest = None;
        for form in self.forms_of(mnemonic.opcode) {
            if !self.is_asked_for(form, mnemonic) || !self.begin_form(form, context, hooks) {
                continue;
            }
            let mut ahead = *cursor;
            match self.parse_list_form(form, start, &mut ahead, hooks) {
                Ok(raw) => {
                    *cursor = ahead;
                    return Ok(raw);
                }
                Err(mismatch) => _ = mismatch.keep_if_nearer(&mut nearest),
            }
        }
        Err(no_form_fits(nearest, span))
    }

    /// A typed suffix asks for the forms that have it.
    #[inline]
    pub(super) fn is_asked_for(&self, form: u16, mnemonic: Mnemonic) -> bool {
        mnemonic.suffix == 0 || self.layout(form).suffix == mnemonic.suffix
    }

    /// Whether a form is to be tried here.
    #[inline]
    pub(super) fn begin_form<H: Hooks>(
        &self,
        form: u16,
        context: Option<u8>,
        hooks: &mut H,
    ) -> bool {
        context.is_none_or(|context| self.context_of(form) == context)
            && hooks.begin_parse(self.layout(form), self.pattern(form))
    }

    /// Reads what follows the mnemonic of a form that has no template. `start` is the mnemonic's.
    pub(super) fn parse_list_form<H: Hooks>(
        &self,
        form: u16,
        start: usize,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Result<Raw, Mismatch> {
        let (layout, after_mnemonic) = (self.layout(form), *cursor);
        let mut progress = Progress::new(self.blank(form));
        self.parse_operands(layout, &mut progress, cursor, hooks, &mut |_, _| ())
            .map_err(Mismatch::within)?;
        let mut bits = progress.bits;
        hooks
            .finish_parse(&mut bits, cursor)
            .map_err(|error| Mismatch::after_reading(error.span.start(), error))?;
        let WriteError { place, reason } = match self.write(form, &bits, hooks, &mut Discard) {
            Ok(size) => return Ok(Raw { bits, form, size }),
            Err(error) => error,
        };
        // Spans are wanted so rarely that the operands are read again to find the one to blame.
        let mut error = cursor.fault_since(start, Reason::Plain(reason));
        let mut note = |at, span| {
            if Some(at) == place {
                error.span = span;
            }
        };
        hooks.begin_parse(layout, self.pattern(form));
        let (mut progress, mut again) = (Progress::new(progress.bits), after_mnemonic);
        let _ = self.parse_operands(layout, &mut progress, &mut again, hooks, &mut note);
        let position = if place.is_some() { error.span.start() } else { cursor.position() };
        Err(Mismatch::after_reading(position, error))
    }

    /// Reads the operands and then the modifiers. `note` sees the place and the span of each.
    #[inline]
    fn parse_operands<H: Hooks>(
        &self,
        layout: &'static Layout,
        progress: &mut Progress,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
        note: &mut impl FnMut(usize, Span),
    ) -> Parsed<()> {
        for (place, operand) in self.operands(layout).take(layout.positional.into()).enumerate() {
            let mut ahead = *cursor;
            match self.parse_operand(layout, place, operand, progress, &mut ahead, hooks) {
                Ok(span) => {
                    note(place, span);
                    *cursor = ahead;
                }
                Err(_)
                    if operand.kind.optional && self.may_skip(layout, operand, cursor, hooks) => {}
                Err(error) => return Err(error),
            }
        }
        while !self.at_end(cursor, hooks) {
            let (place, span) = self.parse_modifier(layout, progress, cursor, hooks)?;
            note(place, span);
        }
        self.check_required_modifiers(layout, progress, cursor)
    }

    /// Reads an operand that stands in order, with its punctuation, and gives its span.
    #[inline(always)]
    fn parse_operand<H: Hooks>(
        &self,
        layout: &Layout,
        place: usize,
        operand: &'static Operand,
        progress: &mut Progress,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<Span> {
        let optional_commas = self.isa.dialect.optional_commas;
        match operand.before.as_bytes() {
            b" " if optional_commas && place != 0 => _ = cursor.eat(b','),
            b" " => {}
            // No comma is needed if all operands so far were left out.
            b", " if cursor.eat(b',') || optional_commas || progress.given == 0 => {}
            _ => cursor.expect(operand.before)?,
        }
        let start = cursor.position();
        let value = self.parse_keyword_and_value(operand, cursor, hooks)?;
        let span = Span::new(start, cursor.position());
        progress.store(layout, place, operand, value, span)?;
        Ok(span)
    }

    #[inline]
    pub(super) fn at_end<H: Hooks>(&self, cursor: &Cursor<'_>, hooks: &H) -> bool {
        cursor.at_end(self.isa.dialect.comments) || hooks.ends(cursor)
    }

    /// Whether an optional operand that does not parse is left out, and not mistyped.
    fn may_skip<H: Hooks>(
        &self,
        layout: &'static Layout,
        operand: &Operand,
        cursor: &Cursor<'_>,
        hooks: &H,
    ) -> bool {
        // A letter starts a modifier.
        if operand.room == 0 || self.at_end(cursor, hooks) || cursor.peek().is_ascii_alphabetic() {
            return true;
        }
        // So may a comma, where commas are free.
        let mut ahead = *cursor;
        let mut modifiers = self.operands(layout).skip(layout.positional.into());
        self.isa.dialect.optional_commas
            && ahead.eat(b',')
            && modifiers.any(|modifier| {
                !modifier.kind.keyword.is_empty() && self.eat_keyword(modifier, &mut ahead)
            })
    }

    /// Reads one of a form's modifiers, and gives its place and its span.
    pub(super) fn parse_modifier<H: Hooks>(
        &self,
        layout: &'static Layout,
        progress: &mut Progress,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<(usize, Span)> {
        if self.isa.dialect.optional_commas {
            cursor.eat(b',');
        }
        let start = cursor.position();
        let (place, value) = self.find_modifier(layout, cursor, hooks)?;
        let span = Span::new(start, cursor.position());
        if progress.has(place) {
            return Err(SyntaxError { span, reason: Reason::Plain("the modifier is given twice") });
        }
        progress.store(layout, place, self.operand_at(layout, place), value, span)?;
        Ok((place, span))
    }

    /// The place and the value of the modifier that stands here.
    fn find_modifier<H: Hooks>(
        &self,
        layout: &'static Layout,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<(usize, u64)> {
        let modifiers = || self.operands(layout).enumerate().skip(layout.positional.into());
        for (place, operand) in modifiers() {
            if !operand.kind.keyword.is_empty() && self.eat_keyword(operand, cursor) {
                return Ok((place, self.parse_value(operand, cursor, hooks)?));
            }
        }
        let (start, word) = (cursor.position(), cursor.peek_word());
        let negated = word.strip_prefix(self.isa.dialect.negation.as_bytes());
        for (place, operand) in modifiers() {
            let kind = operand.kind;
            if kind.keyword.is_empty() {
                match self.parse_value(operand, cursor, hooks) {
                    Err(_) if cursor.position() == start => {}
                    read => return read.map(|value| (place, value)),
                }
            } else if !operand.notation.synonym.is_empty()
                && self.eat(operand.notation.synonym, true, cursor)
            {
                return Ok((place, self.parse_value(operand, cursor, hooks)?));
            } else if kind.shape == Shape::Flag && negated == Some(kind.keyword.as_bytes()) {
                cursor.advance(word.len());
                return Ok((place, 0));
            }
        }
        Err(cursor.fault(Reason::Plain("the instruction takes no such operand or modifier here")))
    }

    #[inline]
    pub(super) fn check_required_modifiers(
        &self,
        layout: &'static Layout,
        progress: &Progress,
        cursor: &Cursor<'_>,
    ) -> Parsed<()> {
        match self.missing_modifier(layout, progress) {
            Some(name) => Err(cursor.fault(Reason::Missing(name))),
            None => Ok(()),
        }
    }

    /// The keyword or the name of a required modifier that has not been given.
    #[inline]
    pub(super) fn missing_modifier(
        &self,
        layout: &'static Layout,
        progress: &Progress,
    ) -> Option<&'static str> {
        // A required modifier is always printed, so only a loud layout has one.
        if !layout.is(Layout::LOUD) {
            return None;
        }
        let mut modifiers = self.operands(layout).enumerate().skip(layout.positional.into());
        let (_, missing) =
            modifiers.find(|&(place, modifier)| !modifier.kind.optional && !progress.has(place))?;
        Some(if missing.kind.keyword.is_empty() { missing.name } else { missing.kind.keyword })
    }
}

#[cold]
pub(super) fn unknown_instruction(cursor: &Cursor<'_>) -> ParseError {
    let start = cursor.position();
    let mnemonic = Span::new(start, start + dotted_word(cursor.rest()).len());
    let fault = if mnemonic.range().is_empty() {
        cursor.fault(Reason::Expected("an instruction"))
    } else {
        SyntaxError { span: mnemonic, reason: Reason::Unknown("instruction") }
    };
    ParseError { kind: ErrorKind::UnknownOpcode, fault, mnemonic }
}

/// The error for a known mnemonic, of which the target may have had no form to try.
pub(super) fn no_form_fits(nearest: Option<Mismatch>, mnemonic: Span) -> ParseError {
    let Some(nearest) = nearest else {
        let reason = Reason::Plain("the target lacks this form");
        let fault = SyntaxError { span: mnemonic, reason };
        return ParseError { kind: ErrorKind::WrongTarget, fault, mnemonic };
    };
    ParseError { kind: ErrorKind::BadOperand, fault: nearest.error, mnemonic }
}

/// What has been read of one form.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub(super) bits: Bits,
    /// One bit for each operand that the text has.
    given: u32,
    /// The bits that those operands own, if the form has operands that share bits.
    held: Bits,
}

impl Progress {
    #[inline]
    pub(super) fn new(bits: Bits) -> Self {
        Self { bits, given: 0, held: Bits::default() }
    }

    #[inline]
    pub(super) fn has(&self, place: usize) -> bool {
        self.given >> place & 1 != 0
    }

    /// Puts the value of the operand at `place` into the bits.
    #[inline]
    pub(super) fn store(
        &mut self,
        layout: &Layout,
        place: usize,
        operand: &Operand,
        value: u64,
        span: Span,
    ) -> Parsed<()> {
        let refuse = |reason| Err(SyntaxError { span, reason: Reason::Plain(reason) });
        if value & !operand.room != operand.base {
            return refuse("this form has no bits to encode the operand");
        }
        if layout.is(Layout::SHARED) {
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
