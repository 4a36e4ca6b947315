//! Text that is read in place of a statement: macros, repetitions and included files.

use std::fmt::Write as _;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Reason};

use super::place::{Halt, Mistake, Origin, Step, mistake};
use super::statement::Directive;
use super::{MAX_EXPANSION, MAX_NESTING, Session, lexical, start_of};
use crate::ErrorKind;

/// What an expansion and each of its arguments count as beyond their text, so that empty ones are
/// bounded too.
const OVERHEAD: usize = 16;

#[derive(Default)]
pub(super) struct Expansion {
    depth: usize,
    spent: u64,
    /// How many macros have been called, which `\@` stands for.
    calls: u64,
    /// How many of the open conditions belong to the texts around the one at hand.
    pub(super) outer_conditions: usize,
}

#[derive(Default)]
pub(super) struct Macro {
    parameters: Vec<Parameter>,
    by_name: HashMap<Box<str>, usize>,
    body: String,
    /// Where the body starts.
    file: u32,
    line: u32,
    /// How often it has been expanded, which `\+` stands for.
    uses: std::cell::Cell<u64>,
}

#[derive(Default)]
struct Parameter {
    name: Box<str>,
    default: String,
    is_required: bool,
    takes_rest: bool,
}

impl Macro {
    fn add(&mut self, parameter: Parameter) -> Option<()> {
        let earlier = self.by_name.insert(parameter.name.clone(), self.parameters.len());
        self.parameters.push(parameter);
        earlier.is_none().then_some(())
    }

    /// The body with `arguments` in it. It is cut short once it is longer than any limit.
    fn expand(&self, arguments: &[&str], calls: u64) -> String {
        let (mut text, mut rest) = (String::with_capacity(self.body.len()), &*self.body);
        let uses = self.uses.replace(self.uses.get() + 1);
        while let Some((before, after)) =
            rest.split_once('\\').filter(|_| text.len() as u64 <= MAX_EXPANSION)
        {
            text += before;
            let name =
                &after[..after.bytes().take_while(|&byte| lexical::is_name_byte(byte)).count()];
            let (_, length) = match (after.as_bytes(), self.by_name.get(name)) {
                ([b'@', ..], _) => (write!(text, "{calls}"), 1),
                ([b'+', ..], _) => (write!(text, "{uses}"), 1),
                ([b'(', b')', ..], _) => (Ok(()), 2),
                (_, Some(&index)) => (text.write_str(arguments[index]), name.len()),
                _ => (text.write_str("\\"), 0),
            };
            rest = &after[length..];
        }
        text + rest
    }
}

/// Reads one argument. Outside brackets it ends at a comma, or at a blank that no operator touches.
fn argument(cursor: &mut Cursor<'_>) -> String {
    let is_operator = |byte: u8| b"+-~/*%=|^&!<>".contains(&byte);
    let (mut text, mut depth) = (String::new(), 0_usize);
    while !(lexical::at_end(cursor) || depth == 0 && cursor.peek() == b',') {
        let (start, first) = (cursor.position(), cursor.peek());
        let rest = cursor.text().get(start..).unwrap_or_default();
        let length = match first {
            b'"' => lexical::string_length(rest.as_bytes())
                .unwrap_or_else(|| lexical::line_length(rest.as_bytes())),
            _ => rest.chars().next().map_or(1, char::len_utf8),
        };
        let token = rest.get(..length).unwrap_or_default();
        text += token.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(token);
        depth = (depth + usize::from(b"([".contains(&first)))
            .saturating_sub(b")]".contains(&first).into());
        cursor.advance(length);
        match cursor.position() > start + length {
            true if depth > 0 => text.push(' '),
            true if !is_operator(first) && !is_operator(cursor.peek()) => break,
            _ => {}
        }
    }
    text
}

impl Session<'_, '_> {
    fn spend(&mut self, bytes: u64, span: Span) -> Step {
        self.expansion.spent = self.expansion.spent.saturating_add(bytes);
        if self.expansion.spent <= MAX_EXPANSION {
            return Ok(());
        }
        let message = format!(
            "macros, repetitions and included files make more than {} MiB of text",
            MAX_EXPANSION >> 20
        );
        Err(mistake(ErrorKind::Limit, span, message))
    }

    /// Lets `read` read text from `origin` in place of the statement at `span`.
    fn nested(
        &mut self,
        span: Span,
        origin: Origin,
        read: impl FnOnce(&mut Self) -> Result<(), Halt>,
    ) -> Step {
        if self.expansion.depth == MAX_NESTING {
            let message =
                format!("macros, repetitions and included files nest more than {MAX_NESTING} deep");
            return Err(mistake(ErrorKind::Limit, span, message));
        }
        let (outer, call) = ((self.origin, self.line), self.files.add_call(self.place(span)));
        self.origin = Origin { call: Some(call), ..origin };
        self.expansion.depth += 1;
        let outcome = read(self);
        self.expansion.depth -= 1;
        (self.origin, self.line) = outer;
        outcome.or_else(|halt| if halt == Halt::All { Err(halt.into()) } else { Ok(()) })
    }

    pub(super) fn leave_expansion(&mut self, directive: Directive<'_>) -> Step {
        Err(if self.expansion.depth == 0 {
            directive.wrong("`.exitm` stands in no macro")
        } else {
            Halt::Expansion.into()
        })
    }

    /// Steps over a block up to its end. Gives the body's bytes and its first line.
    fn block(
        &mut self,
        directive: Directive<'_>,
        [openers, closers]: [&[&str]; 2],
        cursor: &mut Cursor<'_>,
    ) -> Step<(Range<usize>, u32)> {
        lexical::rest_of_statement(cursor, false);
        let (start, line, mut depth) = (cursor.position(), self.line, 1_usize);
        let end = self.skip_until(cursor, |word| {
            let is_among =
                |names: &[&str]| usize::from(names.iter().any(|it| it.eq_ignore_ascii_case(word)));
            depth = depth + is_among(openers) - is_among(closers);
            depth == 0
        });
        let Some(end) = end else {
            self.line = line;
            return Err(directive.wrong(format!("`{}` has no `{}`", directive.name, closers[0])));
        };
        self.next_statement(cursor)?;
        cursor.advance(lexical::peek_name(cursor).len());
        Ok((start..end, line))
    }

    pub(super) fn define_macro(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        let header = self.macro_header(cursor);
        let header = self.attempt(header, cursor.text())?;
        let (body, line) = self.block(directive, [&[".macro"], &[".endm", ".endmacro"]], cursor)?;
        if let Some((name, header)) = header {
            let (body, file) = (cursor.text()[body].to_owned(), self.origin.file);
            self.forget_lines();
            self.macros.insert(name.into(), Rc::new(Macro { body, file, line, ..header }));
        }
        Ok(())
    }

    fn macro_header<'t>(&self, cursor: &mut Cursor<'t>) -> Step<(&'t str, Macro)> {
        let (start, name) = (cursor.position(), lexical::word(cursor)?);
        if self.macros.contains_key(name) {
            return Err(cursor
                .fault_since(start, Reason::Plain("the macro is already defined"))
                .into());
        }
        let mut header = Macro::default();
        while (cursor.eat(b','), !lexical::at_end(cursor)).1 {
            let start = cursor.position();
            let mut parameter =
                Parameter { name: lexical::word(cursor)?.into(), ..Parameter::default() };
            if cursor.eat(b':') {
                parameter.takes_rest = cursor.eat_text("vararg");
                parameter.is_required =
                    !parameter.takes_rest && cursor.expect("req").map(|()| true)?;
            }
            if cursor.eat(b'=') {
                parameter.default = argument(cursor);
            }
            header.add(parameter).ok_or_else(|| {
                cursor.fault_since(start, Reason::Plain("the parameter comes twice"))
            })?;
        }
        Ok((name, header))
    }

    pub(super) fn purge_macro(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        let name = lexical::word(cursor)?;
        self.macros
            .remove(name)
            .map(drop)
            .ok_or_else(|| directive.wrong(format!("no macro is named `{name}`")))
    }

    pub(super) fn call_macro(
        &mut self,
        called: &Macro,
        span: Span,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        self.spend((OVERHEAD * (1 + called.parameters.len()) + called.body.len()) as u64, span)?;
        let (mut given, mut next) = (vec![String::new(); called.parameters.len()], 0);
        while !lexical::at_end(cursor) {
            let (start, name, mut ahead) = (cursor.position(), lexical::peek_name(cursor), *cursor);
            ahead.advance(name.len());
            if !name.is_empty() && ahead.eat(b'=') && ahead.peek() != b'=' {
                let unknown = cursor.fault(Reason::Unknown("parameter"));
                (next, *cursor) = (*called.by_name.get(name).ok_or(unknown)?, ahead);
            }
            let takes_rest = called.parameters.get(next).is_none_or(|it| it.takes_rest);
            let text = if takes_rest {
                lexical::rest_of_statement(cursor, false).to_owned()
            } else {
                argument(cursor)
            };
            let too_many = || {
                mistake(
                    ErrorKind::Directive,
                    cursor.since(start),
                    format!("the macro takes {} arguments", called.parameters.len()),
                )
            };
            *given.get_mut(next).ok_or_else(too_many)? = text;
            next += 1;
            cursor.eat(b',');
        }
        let mut arguments = Vec::with_capacity(given.len());
        for (text, parameter) in given.iter().zip(&called.parameters) {
            if text.is_empty() && parameter.is_required {
                return Err(mistake(
                    ErrorKind::Directive,
                    span,
                    format!("the macro needs a value for `{}`", parameter.name),
                ));
            }
            arguments.push(if text.is_empty() { &*parameter.default } else { text });
        }
        let text = called.expand(&arguments, self.expansion.calls);
        self.expansion.calls += 1;
        self.spend(text.len().saturating_sub(called.body.len()) as u64, span)?;
        self.nested(span, Origin { file: called.file, is_verbatim: false, call: None }, |this| {
            this.line = called.line;
            this.read(Cursor::new(&text, 0))
        })
    }

    pub(super) fn repeat(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let header = self.repeat_header(directive, cursor);
        let header = self.attempt(header, cursor.text())?;
        let (body, line) =
            self.block(directive, [&[".rept", ".rep", ".irp", ".irpc"], &[".endr"]], cursor)?;
        let Some((mut template, values, count)) = header else { return Ok(()) };
        let (text, span, last_line) =
            (cursor.text(), directive.span, std::mem::replace(&mut self.line, line));
        self.spend(count.saturating_mul((body.len() + OVERHEAD) as u64), span)?;
        let is_verbatim = !text[body.clone()].contains('\\');
        template.body = if is_verbatim { String::new() } else { text[body.clone()].to_owned() };
        let origin = Origin { is_verbatim: self.origin.is_verbatim && is_verbatim, ..self.origin };
        self.nested(span, origin, |this| {
            // The same fault would come again in each round.
            let faults = this.errors.len();
            for round in (0..count).map(|round| round as usize) {
                this.line = line;
                if this.errors.len() > faults {
                    break;
                } else if is_verbatim {
                    this.read(Cursor::new(&text[..body.end], body.start))?;
                } else {
                    let expanded = template.expand(
                        &[values.get(round).map_or("", String::as_str)],
                        this.expansion.calls,
                    );
                    let spent = this.spend(expanded.len().saturating_sub(body.len()) as u64, span);
                    this.attempt(spent, text)?;
                    this.read(Cursor::new(&expanded, 0))?;
                }
            }
            Ok(())
        })?;
        self.line = last_line;
        Ok(())
    }

    /// The parameter of a repetition if it has one, its values, and the number of rounds.
    fn repeat_header(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Step<(Macro, Vec<String>, u64)> {
        let (mut template, mut values) = (Macro::default(), Vec::new());
        if directive.name.starts_with(".rep") {
            let count = self.bounded(0, i64::MAX, cursor)?;
            lexical::expect_end(cursor)?;
            return Ok((template, values, count as u64));
        }
        template.add(Parameter { name: lexical::word(cursor)?.into(), ..Parameter::default() });
        while (cursor.eat(b','), !lexical::at_end(cursor)).1 {
            values.push(argument(cursor));
        }
        if directive.name == ".irpc" {
            values = values.concat().chars().map(String::from).collect();
        }
        let count = values.len() as u64;
        Ok((template, values, count))
    }

    pub(super) fn load(&mut self, name: &str, directive: Directive<'_>) -> Step<Vec<u8>> {
        let failure = |cause: String| {
            directive.wrong(format!("cannot read `{}`: {cause}", name.escape_debug()))
        };
        let read = self
            .options
            .loader
            .as_mut()
            .ok_or_else(|| failure("the assembler was given no files".into()))?;
        let bytes = read(name).map_err(|error| failure(error.to_string()))?;
        self.spend(bytes.len() as u64, directive.span).map(|()| bytes)
    }

    pub(super) fn include(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let name = lexical::name(cursor)?.into_owned();
        let earlier = self.files.by_name.get(&name).copied();
        let file = earlier.map_or_else(|| self.add_file(name, directive), Ok::<_, Mistake>)?;
        let text = self.options.included[file as usize - 1].1.clone();
        self.spend((OVERHEAD + earlier.map_or(0, |_| text.len())) as u64, directive.span)?;
        self.nested(directive.span, Origin { file, ..Origin::MAIN }, |this| {
            this.line = 0;
            this.read(start_of(&text))
        })
    }

    fn add_file(&mut self, name: String, directive: Directive<'_>) -> Step<u32> {
        let text = String::from_utf8(self.load(&name, directive)?);
        let text = text.map_err(|error| {
            directive.wrong(format!("`{}` is not UTF-8 text: {error}", name.escape_debug()))
        })?;
        let file = self.files.add(&text);
        self.files.by_name.insert(name.clone(), file);
        self.options.included.push((name, text.into()));
        Ok(file)
    }
}
