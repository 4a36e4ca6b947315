//! Reading the statements of a listing.
//!
//! R600 has braces and slots that no other assembly has, and its labels name instructions and
//! clauses instead of bytes. So this machine takes the first look at each line, and hands it back
//! to the assembler only where a macro, an assignment or one of the assembler's directives stands.

use isaforge_asm::{Assembly, Directive, Machine, Place, StatementError, lexical};
use isaforge_core::bits::InstructionSet;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::number::parse_digits;
use isaforge_core::{Diagnostic, Span};

use super::draft::{Draft, MOST_ERRORS, PlacedError, Written};
use crate::syntax::literals::{self, Evaluate, integer};
use crate::syntax::{Operands, parse_channel};
use crate::tables::ISA;
use crate::types::Isa;
use crate::{Body, Code, Context, Error, ErrorKind, Instruction, Program, Target};

type Run<'a> = Assembly<'a, ErrorKind>;

/// The most bytes that the `.zero` directives of one text make together.
const MOST_ZEROS: i64 = 64 << 20;

const DIRECTIVES: [&str; 11] = [
    ".target", ".padding", ".program", ".alu", ".fetch", ".control", ".long", ".literal", ".zero",
    ".data", ".byte",
];

/// The assembler's directives that need to know an address, which only encoding decides.
const POSITIONAL: [&str; 4] = [".align", ".balign", ".p2align", ".org"];

/// Whether the first statement is a `.target` of ours.
pub(crate) fn names_target(text: &str) -> bool {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(|line| Cursor::new(line, 0));
    lines.find(|line| !line.at_end(ISA.dialect.comments)).is_some_and(|mut first| {
        first.eat_text(".target") && take_word(&mut first).text.parse::<Target>().is_ok()
    })
}

pub(super) fn no_target(span: Span) -> Error {
    let diagnostic = Diagnostic::error(span, "the listing names no target");
    Error::new(
        ErrorKind::WrongTarget,
        diagnostic.with_help("start it with a line such as `.target cayman`"),
    )
}

pub(super) struct Statements {
    target: Option<Target>,
    one_program: bool,
    padding: u32,
    /// How many bytes `.zero` has made so far.
    zeros: i64,
    programs: Vec<Program>,
    draft: Option<Draft>,
    error_count: usize,
    /// The assembler's last directive, and how many bytes its section had before that.
    last_directive: Option<(Place, usize)>,
}

/// Why a line was not read.
enum LineError {
    Here(Error),
    Elsewhere(PlacedError),
}

impl From<Error> for LineError {
    fn from(error: Error) -> Self {
        Self::Here(error)
    }
}

impl From<PlacedError> for LineError {
    fn from(error: PlacedError) -> Self {
        Self::Elsewhere(error)
    }
}

impl Machine for Statements {
    type ErrorKind = ErrorKind;

    fn line(&mut self, run: &mut Run<'_>, cursor: &mut Cursor<'_>) -> Outcome<bool> {
        let first = *cursor;
        let outcome = self.take_data(run).and_then(|()| self.statements(run, cursor));
        let error = match outcome {
            Ok(is_whole) => return Ok(is_whole),
            Err(LineError::Elsewhere(error)) => error,
            Err(LineError::Here(error)) => {
                PlacedError { place: run.place(error.span().unwrap_or_default()), error }
            }
        };
        run.report_error(error.place, error.error);
        self.error_count += 1;
        if self.error_count >= MOST_ERRORS || self.target.is_none() {
            run.abandon();
        }
        if let Some(draft) = &mut self.draft {
            let mut code = first.rest().iter().take_while(|byte| !b"\n;".contains(byte));
            draft.damage_group(code.any(|&byte| byte == b'}'));
        }
        Ok(true)
    }

    /// [`Machine::line`] reads every instruction, so what comes here is none.
    fn instruction(&mut self, _: &mut Run<'_>, cursor: &mut Cursor<'_>) -> Outcome<()> {
        Err(cursor.fault(Reason::Expected("an instruction")).into())
    }

    fn label(&mut self, _: &mut Run<'_>, _: &str, span: Span) -> Outcome<()> {
        Err(bad_label(span).into())
    }

    fn directive(
        &mut self,
        run: &mut Run<'_>,
        directive: Directive<'_>,
        _: &mut Cursor<'_>,
    ) -> Outcome<bool> {
        if POSITIONAL.iter().any(|name| directive.name.starts_with(name)) {
            return Err(
                directive.error("clauses and programs align themselves; `.zero` makes room")
            );
        }
        self.last_directive = Some((run.place(directive.span), run.section_mut().bytes.len()));
        Ok(false)
    }

    fn directive_names(&self) -> Vec<&'static str> {
        DIRECTIVES.to_vec()
    }
}

type Outcome<T> = Result<T, StatementError<ErrorKind>>;

impl Statements {
    pub(super) fn new(target: Option<Target>, one_program: bool) -> Self {
        Self {
            target,
            one_program,
            padding: 0,
            zeros: 0,
            programs: Vec::new(),
            draft: None,
            error_count: 0,
            last_directive: None,
        }
    }

    /// Ends the text, and returns its code unless it never named a target.
    pub(super) fn finish(mut self, run: &mut Run<'_>) -> Option<Code> {
        if !run.is_abandoned() {
            if let Err(LineError::Elsewhere(error)) = self.take_data(run) {
                run.report_error(error.place, error.error);
            }
            self.finish_program(run);
            // The data has been copied by now, so a value that comes late would be lost.
            let copied = run.section_mut().bytes.clone();
            let references = run.resolve();
            if !references.is_empty() || run.section_mut().bytes != copied {
                run.fail(ErrorKind::Syntax, "a symbol in data must be defined before it is used");
            }
        }
        Some(Code { target: self.target?, padding: self.padding, programs: self.programs })
    }

    /// Adds the bytes that a directive of the assembler's, such as `.float`, has just written.
    fn take_data(&mut self, run: &mut Run<'_>) -> Result<(), LineError> {
        let Some((place, before)) = self.last_directive.take() else { return Ok(()) };
        let bytes = &run.section_mut().bytes[before..];
        if !bytes.is_empty() {
            self.draft(Span::default())
                .map_err(|error| PlacedError { place, error })?
                .data(bytes)?;
        }
        Ok(())
    }

    /// Reads a line, and returns `false` where the rest is the assembler's.
    fn statements(
        &mut self,
        run: &mut Run<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<bool, LineError> {
        let (mut slot, mut may_go_on) = (None, true);
        while !run.dialect().at_end(cursor) {
            let (start, mut ahead) = (cursor.position(), *cursor);
            let here = Span::new(start, start + 1);
            let Token { text: word, span } = if ahead.eat(b'?') {
                Token { text: "?", span: here }
            } else {
                take_word(&mut ahead)
            };
            if slot.is_none() && cursor.eat(b'}') {
                self.draft(here)?.close_brace(run.place(here))?;
                may_go_on = true;
            } else if !may_go_on {
                return Err(expected(cursor, "the end of the line").into());
            } else if slot.is_none() && cursor.eat(b'{') {
                self.draft(here)?.open_brace(run.place(here))?;
            } else if slot.is_none() && !word.is_empty() && ahead.eat(b':') {
                *cursor = ahead;
                let draft = self.draft(span)?;
                let is_in_alu = draft.context == Some(Context::Alu);
                match word.as_bytes() {
                    &[letter] if is_in_alu && b"xyzwt?".contains(&letter) => slot = Some(letter),
                    [b'0'..=b'9' | b'?', ..] => return Err(bad_label(span).into()),
                    _ => draft.label(word, run.place(span)),
                }
            } else if slot.is_none() && is_the_assemblers(run, cursor) {
                return Ok(false);
            } else if cursor.peek() == b'.' {
                self.own_directive(run, cursor, slot.take())?;
                may_go_on = false;
            } else {
                self.own_instruction(run, cursor, slot.take())?;
                may_go_on = false;
            }
        }
        if slot.is_some() {
            return Err(expected(cursor, "an instruction").into());
        }
        Ok(true)
    }

    fn own_instruction(
        &mut self,
        run: &mut Run<'_>,
        cursor: &mut Cursor<'_>,
        slot: Option<u8>,
    ) -> Result<(), LineError> {
        let start = cursor.position();
        let draft = self.draft(cursor.next_span())?;
        let (target, literals) = (draft.program.target, draft.literals());
        let engine = Isa::engine(target);
        let mut evaluate = |cursor: &mut Cursor<'_>| constant(run, cursor);
        let mut operands = Operands::in_program(target, literals, &mut evaluate);
        let parsed = engine.parse(None, cursor, &mut operands);
        let raw = parsed.map_err(|error| engine.error::<ErrorKind>(error, cursor.text()))?;
        let (reference, literals) = (operands.reference, operands.literals);
        let written = Written { place: run.place(cursor.since(start)), slot };
        let label = reference.map(|span| (&cursor.text()[span.range()], run.place(span)));
        Ok(draft.instruction(Instruction { raw, target }, written, label, literals)?)
    }

    fn own_directive(
        &mut self,
        run: &mut Run<'_>,
        cursor: &mut Cursor<'_>,
        slot: Option<u8>,
    ) -> Result<(), LineError> {
        let (start, text) = (cursor.position(), cursor.text());
        let syntax = |fault: isaforge_core::bits::cursor::SyntaxError| {
            Error::new(ErrorKind::Syntax, fault.diagnostic(text))
        };
        cursor.advance(1);
        let Token { text: directive, span } = take_word(cursor);
        let span = Span::new(start, span.end());
        let place = run.place(span);
        let evaluate: Evaluate<'_> = &mut |cursor| constant(run, cursor);
        match directive {
            "long" => {
                let bytes = numbers(cursor, 4, evaluate).map_err(syntax)?;
                let written = Written { place: run.place(cursor.since(start)), slot };
                self.draft(span)?.long(&bytes, written)?;
            }
            _ if slot.is_some() => {
                return Err(ErrorKind::Syntax.at(span, "an instruction follows a slot").into());
            }
            "target" => self.set_target(cursor)?,
            "padding" => self.padding = literals::parse(cursor, evaluate).map_err(syntax)?,
            "program" => {
                self.finish_program(run);
                if self.one_program && !self.programs.is_empty() {
                    return Err(ErrorKind::Syntax.at(span, "expected one program only").into());
                }
                let name = name(cursor).map_err(syntax)?;
                self.draft(span)?.program.name = name;
            }
            "alu" => self.draft(span)?.start_clause(Body::Alu(Vec::new()), place)?,
            "fetch" => self.draft(span)?.start_clause(Body::Fetch(Vec::new()), place)?,
            "control" => self.draft(span)?.start_subroutine()?,
            "literal" => {
                let outside =
                    || ErrorKind::BadGroup.at(span, "`.literal` stands between `{` and `}`");
                let group_literals = self.draft(span)?.literals_mut().ok_or_else(outside)?;
                let channel = parse_channel(cursor).map_err(syntax)?;
                cursor.expect(",").map_err(syntax)?;
                let value = literals::parse(cursor, evaluate).map_err(syntax)?;
                let placed = group_literals.place(value, Some(channel));
                placed.map_err(|reason| syntax(cursor.fault_since(start, reason)))?;
            }
            "zero" => {
                let count = integer(cursor, 0, i64::MAX, evaluate).map_err(syntax)?;
                self.zeros = self.zeros.saturating_add(count);
                if self.zeros > MOST_ZEROS {
                    let message = format!("`.zero` makes at most {} MiB in all", MOST_ZEROS >> 20);
                    return Err(ErrorKind::TooLarge.at(cursor.since(start), message).into());
                }
                self.draft(span)?.data(&vec![0; count as usize])?;
            }
            // Only `.data` and `.byte` are left.
            _ => {
                let bytes = numbers(cursor, if directive == "data" { 4 } else { 1 }, evaluate);
                self.draft(span)?.data(&bytes.map_err(syntax)?)?;
            }
        }
        Ok(())
    }

    fn set_target(&mut self, cursor: &mut Cursor<'_>) -> Result<(), Error> {
        let Token { text: name, span } = take_word(cursor);
        let named = name.parse::<Target>();
        let named = named.map_err(|error| ErrorKind::WrongTarget.at(span, error.to_string()))?;
        let target = *self.target.get_or_insert(named);
        if Isa::engine(target).class != Isa::engine(named).class {
            let message =
                format!("the listing is for {named}, whose instructions are not {target}'s");
            return Err(ErrorKind::WrongTarget.at(span, message));
        }
        Ok(())
    }

    /// The current program. The first needs no `.program`.
    fn draft(&mut self, span: Span) -> Result<&mut Draft, Error> {
        let target = self.target.ok_or_else(|| no_target(span))?;
        Ok(self.draft.get_or_insert_with(|| Draft::new(target)))
    }

    fn finish_program(&mut self, run: &mut Run<'_>) {
        let Some(draft) = self.draft.take() else { return };
        let (program, errors) = draft.finish(run.has_errors());
        self.error_count += errors.len();
        errors.into_iter().for_each(|error| run.report_error(error.place, error.error));
        if self.error_count >= MOST_ERRORS {
            run.abandon();
        }
        self.programs.push(program);
    }
}

/// Whether a macro, an assignment, a `#` comment or a directive of the assembler's comes next.
fn is_the_assemblers(run: &Run<'_>, cursor: &Cursor<'_>) -> bool {
    let (name, mut after) = (lexical::peek_name(cursor), *cursor);
    after.advance(name.len());
    if name.starts_with('.') {
        return !DIRECTIVES.contains(&name);
    }
    cursor.peek() == b'#' || (!name.is_empty() && after.peek() == b'=') || run.is_macro(cursor)
}

/// Reads an expression whose symbols are defined by now.
fn constant(run: &mut Run<'_>, cursor: &mut Cursor<'_>) -> Parsed<i64> {
    let start = cursor.position();
    let term = run.expression(cursor, false)?;
    let value = run.symbols().value(term).ok().filter(|value| !value.depends_on_layout);
    let reason = Reason::Plain("the value is not known here: define its symbols before it");
    value.and_then(|value| value.number()).ok_or_else(|| cursor.fault_since(start, reason))
}

fn expected(cursor: &Cursor<'_>, what: &'static str) -> Error {
    Error::new(ErrorKind::Syntax, cursor.fault(Reason::Expected(what)).diagnostic(cursor.text()))
}

fn bad_label(span: Span) -> Error {
    ErrorKind::Syntax.at(span, "a label starts with a letter or `_`")
}

struct Token<'a> {
    text: &'a str,
    span: Span,
}

/// Reads the letters, digits and `_` that come next.
fn take_word<'a>(cursor: &mut Cursor<'a>) -> Token<'a> {
    let span = Span::new(cursor.position(), cursor.position() + cursor.peek_word().len());
    cursor.advance(span.range().len());
    Token { text: &cursor.text()[span.range()], span }
}

/// Reads integers of `size` bytes each, with commas between them.
fn numbers(cursor: &mut Cursor<'_>, size: usize, evaluate: Evaluate<'_>) -> Parsed<Vec<u8>> {
    let (mut bytes, bits) = (Vec::new(), 8 * size);
    while bytes.is_empty() || cursor.eat(b',') {
        let number = integer(cursor, -1 << (bits - 1), (1 << bits) - 1, evaluate)?;
        bytes.extend(&number.to_le_bytes()[..size]);
    }
    Ok(bytes)
}

/// Reads a word, or text in quotes in which `\xNN` is a byte.
fn name(cursor: &mut Cursor<'_>) -> Parsed<String> {
    let Some(mut rest) = cursor.rest().strip_prefix(b"\"") else {
        return Ok(take_word(cursor).text.to_owned());
    };
    let (mut bytes, fault) = (Vec::new(), |why| cursor.fault(Reason::Plain(why)));
    loop {
        let (byte, length) = match rest {
            [b'"', ..] => break,
            [] | [b'\n', ..] => return Err(fault("the name has no closing quote")),
            [b'\\', after @ ..] => {
                let digits = after.strip_prefix(b"x").and_then(|after| after.get(..2));
                let byte = digits.and_then(|digits| parse_digits(digits, 16).ok());
                (byte.ok_or_else(|| fault("in a name, `\\` starts `\\xNN`"))? as u8, 4)
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    let name = String::from_utf8(bytes).map_err(|_| fault("the name is not UTF-8"))?;
    cursor.advance(cursor.rest().len() - rest.len() + 1);
    Ok(name)
}
