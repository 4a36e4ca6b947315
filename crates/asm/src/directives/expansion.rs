//! The statements that stand for other text: calls of macros, repetitions and included files.
//!
//! Each of them returns an [`Input`], which the reader takes up before the next statement.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Reason};

use crate::assembly::Assembly;
use crate::error::{ErrorKind, Result, StatementError};
use crate::lexical;
use crate::limits::EXPANSION_OVERHEAD;
use crate::machine::Directive;
use crate::macros::{Macro, Parameter, Parameters, bracketed_argument, plain_argument};
use crate::source::Origin;

/// What a repetition has a round for.
#[derive(Clone, Copy)]
pub(crate) enum Repeat {
    /// `.rept COUNT`
    Count,
    /// `.irp NAME, VALUE...`
    Values,
    /// `.irpc NAME, TEXT`
    Characters,
}

/// A range of text to read.
#[derive(Clone)]
pub(crate) struct Stretch<'a> {
    pub(crate) origin: Origin<'a>,
    pub(crate) range: Range<usize>,
}

impl<'a> Stretch<'a> {
    /// All of a text, without its byte order mark.
    pub(crate) fn whole(origin: Origin<'a>) -> Self {
        let range = isaforge_core::text::start(&*origin.text)..origin.text.len();
        Self { origin, range }
    }
}

/// The text that a statement stands for.
pub(crate) enum Input<'a> {
    /// The same text, `rounds` times. It is read where it lies, and errors point right at it.
    Verbatim { stretch: Stretch<'a>, rounds: u64 },
    /// A body that is expanded anew for each round, with that round's value if it has any.
    Template { body: Macro, values: Values, rounds: Range<u64> },
}

/// The values of a repetition's rounds. One string holds them all, since they may be millions.
#[derive(Default)]
pub(crate) struct Values {
    text: String,
    /// Where each ends. If there is none, each character is a value.
    ends: Vec<u32>,
    start: usize,
}

impl Values {
    fn take(&mut self, round: u64) -> &str {
        let character = || self.text[self.start..].chars().next().map_or(0, char::len_utf8);
        let end = self.ends.get(round as usize).map(|&end| end as usize);
        let end = end.unwrap_or_else(|| self.start + character());
        &self.text[std::mem::replace(&mut self.start, end)..end]
    }
}

impl<'a> Input<'a> {
    pub(crate) fn once(origin: Origin<'a>) -> Self {
        Self::Verbatim { stretch: Stretch::whole(origin), rounds: 1 }
    }
}

/// The directives that open and close one kind of block, which may nest.
struct Brackets {
    openers: &'static [&'static str],
    closers: &'static [&'static str],
}

const MACRO: Brackets = Brackets { openers: &[".macro"], closers: &[".endm", ".endmacro"] };
const REPETITION: Brackets =
    Brackets { openers: &[".rept", ".rep", ".irp", ".irpc"], closers: &[".endr"] };

struct RepeatHeader {
    parameters: Parameters,
    values: Values,
    rounds: u64,
}

impl<'a, K: Copy + PartialEq + From<ErrorKind>> Assembly<'a, K> {
    /// The text of the next round of `input`, which the statement at `span` stands for.
    pub(crate) fn next_round(
        &mut self,
        input: &mut Input<'a>,
        span: Span,
    ) -> Result<Option<Stretch<'a>>, K> {
        match input {
            Input::Verbatim { rounds: 0, .. } => Ok(None),
            Input::Verbatim { stretch, rounds } => {
                *rounds -= 1;
                Ok(Some(stretch.clone()))
            }
            Input::Template { body, values, rounds } => {
                let Some(round) = rounds.next() else { return Ok(None) };
                Ok(Some(Stretch::whole(self.expand(body, &[values.take(round)], span)?)))
            }
        }
    }

    /// Expands a body whose own length has already been counted against the limit.
    fn expand(&mut self, body: &Macro, arguments: &[&str], span: Span) -> Result<Origin<'a>, K> {
        let text = body.expand(arguments, self.macro_mode);
        self.spend_expansion(text.len().saturating_sub(body.body.len()) as u64, span)?;
        Ok(Origin::of_expansion(text, body.place))
    }

    /// Steps over a block and the directive that closes it, and returns the range of its body.
    fn block(
        &mut self,
        brackets: &Brackets,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<Range<usize>, K> {
        self.dialect.rest_of_statement(cursor);
        let start = cursor.position();
        let mut depth = 1_usize;
        let is_closed = self.dialect.skip_to_directive(cursor, |word| {
            let is_among =
                |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
            depth += usize::from(is_among(brackets.openers));
            depth -= usize::from(is_among(brackets.closers));
            depth == 0
        });
        if !is_closed {
            let message = format!("`{}` has no `{}`", directive.name, brackets.closers[0]);
            return Err(directive.error(message));
        }
        let end = cursor.position();
        cursor.advance(lexical::peek_name(cursor).len());
        Ok(start..end)
    }

    fn template(&mut self, parameters: Parameters, body: Range<usize>) -> Macro {
        let place = self.origin.place(body.clone().into());
        Macro::new(parameters, self.origin.text[body].to_owned(), place)
    }

    /// Reads a macro's header and its body, and returns its name.
    pub(crate) fn define_macro<'t>(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'t>,
    ) -> Result<&'t str, K> {
        // The body is skipped even after a wrong header, or each of its lines would be an error.
        let header = self.macro_header(cursor);
        let body = self.block(&MACRO, directive, cursor);
        let (name, parameters) = header?;
        // Macros can define macros, so each one counts as a record, and so does each parameter.
        self.spent.places += 4 + parameters.in_order.len();
        let definition = self.template(parameters, body?);
        self.macros.insert(name.into(), Rc::new(definition));
        Ok(name)
    }

    fn macro_header<'t>(&self, cursor: &mut Cursor<'t>) -> Result<(&'t str, Parameters), K> {
        let start = cursor.position();
        let name = lexical::word(cursor)?;
        if self.macros.contains_key(name) {
            let reason = Reason::Plain("the macro is already defined");
            return Err(cursor.fault_since(start, reason).into());
        }
        let mut parameters = Parameters::default();
        while self.has_argument(cursor) {
            let start = cursor.position();
            let mut parameter =
                Parameter { name: lexical::word(cursor)?.into(), ..Parameter::default() };
            if cursor.eat(b':') {
                if cursor.eat_text("vararg") {
                    parameter.takes_rest = true;
                } else {
                    cursor.expect("req")?;
                    parameter.is_required = true;
                }
            }
            if cursor.eat(b'=') {
                parameter.default = plain_argument(&self.dialect, cursor);
            }
            if !parameters.add(parameter) {
                let reason = Reason::Plain("the parameter comes twice");
                return Err(cursor.fault_since(start, reason).into());
            }
        }
        Ok((name, parameters))
    }

    /// Steps over the comma that may come next, and returns whether more follows.
    fn has_argument(&self, cursor: &mut Cursor<'_>) -> bool {
        cursor.eat(b',');
        !self.dialect.at_end(cursor)
    }

    pub(crate) fn purge_macro(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<(), K> {
        let name = lexical::word(cursor)?;
        match self.macros.remove(name) {
            Some(_) => Ok(()),
            None => Err(directive.error(format!("no macro is named `{name}`"))),
        }
    }

    /// Reads one argument. After `.altmacro`, `%expression` stands for its value.
    fn argument(&mut self, cursor: &mut Cursor<'_>) -> Result<String, K> {
        if self.macro_mode.is_alternate {
            if cursor.eat(b'%') {
                return Ok(self.constant(cursor)?.to_string());
            }
            if cursor.peek() == b'<' {
                let unclosed = cursor.fault(Reason::Plain("the `<` has no `>` on its line"));
                return bracketed_argument(cursor).ok_or(unclosed.into());
            }
        }
        Ok(plain_argument(&self.dialect, cursor))
    }

    /// Reads the arguments of a call, and returns the text given for each parameter.
    fn arguments(
        &mut self,
        parameters: &Parameters,
        cursor: &mut Cursor<'_>,
    ) -> Result<Vec<String>, K> {
        let mut given = vec![String::new(); parameters.in_order.len()];
        let mut index = 0;
        while !self.dialect.at_end(cursor) {
            let start = cursor.position();
            let name = lexical::peek_name(cursor);
            let mut ahead = *cursor;
            ahead.advance(name.len());
            if !name.is_empty() && ahead.eat(b'=') && ahead.peek() != b'=' {
                let unknown = cursor.fault(Reason::Unknown("parameter"));
                index = parameters.index_of(name).ok_or(unknown)?;
                *cursor = ahead;
            }
            let Some(parameter) = parameters.in_order.get(index) else {
                self.dialect.rest_of_statement(cursor);
                let message = format!("the macro takes {} arguments", given.len());
                return Err(StatementError::new(
                    ErrorKind::Directive,
                    cursor.since(start),
                    message,
                ));
            };
            given[index] = if parameter.takes_rest {
                self.dialect.rest_of_statement(cursor).to_owned()
            } else {
                self.argument(cursor)?
            };
            index += 1;
            cursor.eat(b',');
        }
        Ok(given)
    }

    pub(crate) fn call_macro(
        &mut self,
        called: &Macro,
        span: Span,
        cursor: &mut Cursor<'_>,
    ) -> Result<Input<'a>, K> {
        let parameters = &called.parameters.in_order;
        let size = EXPANSION_OVERHEAD * (1 + parameters.len()) + called.body.len();
        self.spend_expansion(size as u64, span)?;
        let given = self.arguments(&called.parameters, cursor)?;
        let mut arguments = Vec::with_capacity(given.len());
        for (text, parameter) in given.iter().zip(parameters) {
            if text.is_empty() && parameter.is_required {
                let message = format!("the macro needs a value for `{}`", parameter.name);
                return Err(StatementError::new(ErrorKind::Directive, span, message));
            }
            arguments.push(if text.is_empty() { &*parameter.default } else { text });
        }
        let origin = self.expand(called, &arguments, span)?;
        self.macro_mode.calls += 1;
        Ok(Input::once(origin))
    }

    pub(crate) fn repeat(
        &mut self,
        repeat: Repeat,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<Input<'a>, K> {
        let header = self.repeat_header(repeat, cursor);
        let body = self.block(&REPETITION, directive, cursor);
        let RepeatHeader { parameters, values, rounds } = header?;
        let body = body?;
        let size = rounds.saturating_mul((body.len() + EXPANSION_OVERHEAD) as u64);
        self.spend_expansion(size, directive.span)?;
        if parameters.in_order.is_empty() && !self.origin.text[body.clone()].contains('\\') {
            // Each round starts to count lines from here, not from the start of the text.
            self.origin.place(body.clone().into());
            let stretch = Stretch { origin: self.origin.clone(), range: body };
            return Ok(Input::Verbatim { stretch, rounds });
        }
        Ok(Input::Template { body: self.template(parameters, body), values, rounds: 0..rounds })
    }

    fn repeat_header(
        &mut self,
        repeat: Repeat,
        cursor: &mut Cursor<'_>,
    ) -> Result<RepeatHeader, K> {
        let mut parameters = Parameters::default();
        let mut values = Values::default();
        if let Repeat::Count = repeat {
            let rounds = self.bounded(cursor, 0, i64::MAX)? as u64;
            self.dialect.expect_end(cursor)?;
            return Ok(RepeatHeader { parameters, values, rounds });
        }
        parameters.add(Parameter { name: lexical::word(cursor)?.into(), ..Parameter::default() });
        while self.has_argument(cursor) {
            values.text += &self.argument(cursor)?;
            if let Repeat::Values = repeat {
                values.ends.push(values.text.len() as u32);
            }
        }
        let rounds = match repeat {
            Repeat::Values => values.ends.len(),
            _ => values.text.chars().count(),
        };
        Ok(RepeatHeader { parameters, values, rounds: rounds as u64 })
    }

    /// `known` holds the files that have been read, so that each is loaded and stored only once.
    pub(crate) fn include(
        &mut self,
        known: &mut HashMap<String, Origin<'a>>,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<Input<'a>, K> {
        let name = lexical::name(cursor)?.into_owned();
        if let Some(origin) = known.get(&name) {
            self.spend_expansion((EXPANSION_OVERHEAD + origin.text.len()) as u64, directive.span)?;
            return Ok(Input::once(origin.clone()));
        }
        // A byte that is not UTF-8 does no harm in a comment, and is refused anywhere else.
        let text = String::from_utf8_lossy(&self.load(&name, directive)?).into_owned();
        let origin = self.add_file(name.clone(), text);
        known.insert(name, origin.clone());
        Ok(Input::once(origin))
    }
}
