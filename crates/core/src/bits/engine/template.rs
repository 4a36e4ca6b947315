//! Parsing a line whose syntax is a template, such as `@!P0 FFMA.FTZ R1, -R2, R3 ;` or `r1 += 5`.
//!
//! The mnemonic may stand anywhere in such a line, or nowhere. So the forms to try are those of
//! each word that is a mnemonic, and those that have none. A template is matched from left to
//! right. Where it has a choice, because a group is optional or an operand could take what follows
//! it, the matcher tries one way and backtracks to the other.

use super::mnemonic::dotted_word;
use super::parse::{Mismatch, Progress, no_form_fits, unknown_instruction};
use super::{Engine, Hooks, ParseError, Raw};
use crate::Span;
use crate::bits::cursor::{Cursor, Parsed, Reason, SyntaxError};
use crate::bits::v1::{Element, Layout};
use crate::sort;
use crate::text::Discard;

/// How many words of a line may be its mnemonic.
const MAX_WORDS: usize = 16;

/// How many elements are tried for one form. It bounds the backtracking of an ambiguous grammar,
/// and is far more than any other takes.
const MAX_STEPS: u32 = 4096;

/// How far an operand is searched for the text that follows it.
const MAX_OPERAND_LENGTH: usize = 512;

/// A form to try, and where its mnemonic stands.
#[derive(Clone, Copy)]
struct Candidate {
    form: u16,
    mnemonic: Span,
}

/// The forms that a line may have, in the grammar's order.
struct Candidates {
    forms: Vec<Candidate>,
    first_mnemonic: Option<Span>,
}

impl Engine {
    /// [`Engine::parse`] for a grammar in which some forms have templates.
    #[inline(never)]
    pub(super) fn parse_any_line<H: Hooks>(
        &self,
        context: Option<u8>,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Result<Raw, ParseError> {
        let start = cursor.position();
        let Candidates { forms, first_mnemonic } = self.candidates_for(cursor);
        let (mut nearest, mut nearest_mnemonic) = (None, first_mnemonic.unwrap_or_default());
        for Candidate { form, mnemonic } in forms {
            if !self.begin_form(form, context, hooks) {
                continue;
            }
            let mut ahead = *cursor;
            let parsed = if self.layout(form).is(Layout::TEMPLATE) {
                Matcher::new(*self, form, start, hooks).run(&mut ahead)
            } else {
                ahead.advance(mnemonic.range().len());
                self.parse_list_form(form, start, &mut ahead, hooks)
            };
            match parsed {
                Ok(raw) => {
                    *cursor = ahead;
                    return Ok(raw);
                }
                // A form that fails at the very start says nothing about what was meant.
                Err(mismatch) if mnemonic.range().is_empty() && is_blind(&mismatch, start) => {}
                Err(mismatch) => {
                    if mismatch.keep_if_nearer(&mut nearest) {
                        nearest_mnemonic = mnemonic;
                    }
                }
            }
        }
        if nearest.is_none() && first_mnemonic.is_none() {
            return Err(self.unknown_line(cursor));
        }
        Err(no_form_fits(nearest, nearest_mnemonic))
    }

    fn candidates_for(&self, cursor: &Cursor<'_>) -> Candidates {
        let unnamed = self.extras.unnamed_forms.iter().filter(|&&form| self.has_form(form));
        let mut candidates: Vec<_> =
            unnamed.map(|&form| Candidate { form, mnemonic: Span::default() }).collect();
        let mut first_mnemonic = None;
        for word in self.words(*cursor) {
            let (start, text) = (word.position(), dotted_word(word.rest()));
            for (found, length) in self.mnemonics_in(text) {
                let mnemonic = Span::new(start, start + length);
                let leads_list = start == cursor.position() && length == text.len();
                let forms = self.forms_of(found.opcode).filter(|&form| {
                    let layout = self.layout(form);
                    let is_named = if layout.is(Layout::TEMPLATE) {
                        self.extras.unnamed_forms.binary_search(&form).is_err()
                    } else {
                        leads_list
                    };
                    is_named && self.is_asked_for(form, found)
                });
                let count = candidates.len();
                candidates.extend(forms.map(|form| Candidate { form, mnemonic }));
                let is_elsewhere = self.forms_of(found.opcode).next().is_none();
                if candidates.len() > count || is_elsewhere {
                    first_mnemonic.get_or_insert(mnemonic);
                }
            }
        }
        sort::by_key(&mut candidates, |candidate| candidate.form);
        Candidates { forms: candidates, first_mnemonic }
    }

    /// A cursor at each of the first words of a line.
    fn words<'a>(&self, mut cursor: Cursor<'a>) -> impl Iterator<Item = Cursor<'a>> + use<'a> {
        let comments = self.isa.dialect.comments;
        let next_word = move || {
            while !cursor.at_end(comments) {
                let (here, length) = (cursor, dotted_word(cursor.rest()).len());
                cursor.advance(length.max(1));
                if length != 0 {
                    return Some(here);
                }
            }
            None
        };
        std::iter::from_fn(next_word).take(MAX_WORDS)
    }

    /// The error for a line with no mnemonic. It blames the first word that stands alone, and not
    /// a guard such as `@P0`.
    fn unknown_line(&self, cursor: &Cursor<'_>) -> ParseError {
        let text = cursor.text().as_bytes();
        let stands_alone = |word: &Cursor<'_>| {
            word.position() == cursor.position() || text[word.position() - 1].is_ascii_whitespace()
        };
        unknown_instruction(&self.words(*cursor).find(stands_alone).unwrap_or(*cursor))
    }
}

/// Whether a form recognised nothing at the start of the line. A register with a wrong number is
/// something: the cursor moved over it.
fn is_blind(mismatch: &Mismatch, start: usize) -> bool {
    mismatch.error.span.start() == start && !matches!(mismatch.error.reason, Reason::Range(..))
}

/// What is left of a template: some elements, and then what follows their group.
#[derive(Clone, Copy)]
struct Rest<'r> {
    elements: &'static [Element],
    outer: Option<&'r Rest<'r>>,
}

/// How far a match has come. Backtracking is going on from an earlier copy.
#[derive(Clone, Copy)]
struct State<'a> {
    cursor: Cursor<'a>,
    progress: Progress,
}

/// The instruction that a line spells.
struct Match<'a> {
    raw: Raw,
    /// Where its text ends.
    end: Cursor<'a>,
}

/// Matches one line against the template of one form.
struct Matcher<'h, H> {
    engine: Engine,
    form: u16,
    layout: &'static Layout,
    start: usize,
    hooks: &'h mut H,
    steps: u32,
    nearest: Option<Mismatch>,
}

impl<'h, H: Hooks> Matcher<'h, H> {
    fn new(engine: Engine, form: u16, start: usize, hooks: &'h mut H) -> Self {
        Self { engine, form, layout: engine.layout(form), start, hooks, steps: 0, nearest: None }
    }

    fn run(mut self, cursor: &mut Cursor<'_>) -> Result<Raw, Mismatch> {
        let state =
            State { cursor: *cursor, progress: Progress::new(self.engine.blank(self.form)) };
        let rest = Rest { elements: self.layout.details.template, outer: None };
        if let Some(Match { raw, end }) = self.match_rest(rest, state) {
            *cursor = end;
            return Ok(raw);
        }
        let too_long = cursor.fault(Reason::Plain("the line can be read in too many ways"));
        Err(self.nearest.unwrap_or(Mismatch::within(too_long)))
    }

    /// The value of `result`. Its error is kept, in case no other way does better.
    fn attempt<T>(&mut self, result: Parsed<T>) -> Option<T> {
        result.map_err(|error| Mismatch::within(error).keep_if_nearer(&mut self.nearest)).ok()
    }

    /// The instruction, if `rest` matches from `state` on.
    fn match_rest<'a>(&mut self, rest: Rest<'_>, mut state: State<'a>) -> Option<Match<'a>> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return None;
        }
        let Some((element, elements)) = rest.elements.split_first() else {
            return match rest.outer {
                Some(outer) => self.match_rest(*outer, state),
                None => self.finish(state),
            };
        };
        let after = Rest { elements, ..rest };
        match *element {
            Element::Text(text) => self.attempt(self.text(text, true, &mut state.cursor))?,
            Element::Prefix(text) => self.attempt(self.text(text, false, &mut state.cursor))?,
            Element::Mnemonic => self.attempt(self.mnemonic(&mut state.cursor))?,
            Element::Operand { place, until } => {
                return self.match_operand(place.into(), until, after, state);
            }
            Element::Group(inner) => {
                let with_group = Rest { elements: inner, outer: Some(&after) };
                let nearest_before = self.nearest;
                if let Some(found) = self.match_rest(with_group, state) {
                    return Some(found);
                }
                // A group that is simply not there is no error to tell of.
                if self
                    .nearest
                    .is_some_and(|nearest| nearest.error.span.start() == state.cursor.position())
                {
                    self.nearest = nearest_before;
                }
                state = self.leave_out(inner, state)?;
            }
            Element::Modifiers => return self.match_modifiers(after, state),
        }
        self.match_rest(after, state)
    }

    fn text(&self, text: &'static str, ends_word: bool, cursor: &mut Cursor<'_>) -> Parsed<()> {
        let has_free_commas = self.engine.isa.dialect.optional_commas;
        if has_free_commas && text == " " {
            cursor.eat(b',');
        }
        let without_comma = text.strip_prefix(',').filter(|_| has_free_commas);
        let is_there = self.engine.eat(text, ends_word, cursor)
            || without_comma.is_some_and(|rest| self.engine.eat(rest, ends_word, cursor));
        if is_there { Ok(()) } else { Err(cursor.fault(Reason::Missing(text))) }
    }

    fn mnemonic(&self, cursor: &mut Cursor<'_>) -> Parsed<()> {
        let (engine, form) = (self.engine, self.form);
        let own = engine.mnemonics_in(dotted_word(cursor.rest())).find(|&(found, _)| {
            found.opcode == engine.opcode_of(form) && engine.is_asked_for(form, found)
        });
        let (_, length) = own.ok_or_else(|| cursor.fault(Reason::Expected("the mnemonic")))?;
        cursor.advance(length);
        Ok(())
    }

    /// Reads the operand up to each byte of `until` in turn, and then as far as it will go.
    fn match_operand<'a>(
        &mut self,
        place: usize,
        until: &str,
        after: Rest<'_>,
        state: State<'a>,
    ) -> Option<Match<'a>> {
        let (start, text) = (state.cursor.position(), state.cursor.text());
        let line = state.cursor.rest().iter().take(MAX_OPERAND_LENGTH).take_while(|&&c| c != b'\n');
        let is_stop = |byte: &u8| until.bytes().any(|stop| stop.eq_ignore_ascii_case(byte));
        let searched = if until.is_empty() { 0 } else { MAX_OPERAND_LENGTH };
        let cuts = line.take(searched).enumerate().skip(1).filter(|(_, byte)| is_stop(byte));
        let ends = cuts.map(|(length, _)| start + length).chain([text.len()]);
        for end in ends {
            let Some(mut cursor) = state.cursor.cut_at(end) else { continue };
            let (operand, mut progress) =
                (self.engine.operand_at(self.layout, place), state.progress);
            let value = self.engine.parse_keyword_and_value(operand, &mut cursor, self.hooks);
            let span = cursor.since(start);
            let stored =
                value.and_then(|value| progress.store(self.layout, place, operand, value, span));
            if self.attempt(stored).is_none() {
                continue;
            }
            let cursor = Cursor::new(text, cursor.position());
            if let Some(found) = self.match_rest(after, State { cursor, progress }) {
                return Some(found);
            }
        }
        None
    }

    /// Gives the operands of a group that the text lacks their defaults. That matters where another
    /// group has the same bits, as the two bars of `|x|` do.
    fn leave_out<'a>(&mut self, group: &[Element], mut state: State<'a>) -> Option<State<'a>> {
        for element in group {
            match *element {
                Element::Operand { place, .. } => {
                    let operand = self.engine.operand_at(self.layout, place.into());
                    let default = operand.kind.default & operand.room | operand.base;
                    let missing = state.cursor.fault(Reason::Missing(operand.kind.keyword));
                    let stored = state.progress.store(
                        self.layout,
                        place.into(),
                        operand,
                        default,
                        missing.span,
                    );
                    self.attempt(stored.map_err(|_| missing))?;
                }
                Element::Group(inner) => state = self.leave_out(inner, state)?,
                _ => {}
            }
        }
        Some(state)
    }

    /// Reads modifiers until what follows them matches.
    fn match_modifiers<'a>(&mut self, after: Rest<'_>, mut state: State<'a>) -> Option<Match<'a>> {
        let (engine, layout) = (self.engine, self.layout);
        loop {
            let State { cursor, progress } = &mut state;
            let mut ahead = *cursor;
            if engine.at_end(cursor, self.hooks) {
                break;
            }
            let read = engine.parse_modifier(layout, progress, &mut ahead, self.hooks);
            if self.attempt(read).is_none() {
                break;
            }
            *cursor = ahead;
        }
        self.attempt(engine.check_required_modifiers(layout, &state.progress, &state.cursor))?;
        self.match_rest(after, state)
    }

    /// Checks that the line ends, and that its bits are valid.
    fn finish<'a>(&mut self, state: State<'a>) -> Option<Match<'a>> {
        let State { mut cursor, progress: Progress { mut bits, .. } } = state;
        if !self.engine.at_end(&cursor, self.hooks) {
            return self.attempt(Err(cursor.fault(Reason::Expected("the end of the instruction"))));
        }
        for twin in self.layout.details.twins {
            bits.set(twin.copy, bits.get(twin.original));
        }
        let size = self.hooks.finish_parse(&mut bits, &mut cursor).and_then(|()| {
            let written = self.engine.write(self.form, &bits, self.hooks, &mut Discard);
            written.map_err(|error| SyntaxError {
                span: cursor.since(self.start),
                reason: Reason::Plain(error.reason),
            })
        });
        match size {
            Ok(size) => Some(Match { raw: Raw { bits, form: self.form, size }, end: cursor }),
            Err(error) => {
                Mismatch::after_reading(cursor.position(), error).keep_if_nearer(&mut self.nearest);
                None
            }
        }
    }
}
