//! Reading a listing, line by line.

use isaforge_core::bits::InstructionSet;
use isaforge_core::bits::cursor::{Cursor, Fault, Parsed, Reason};
use isaforge_core::number::parse_digits;
use isaforge_core::{Diagnostic, Span};

use super::draft::Draft;
use super::literals::{self, integer};
use super::operands::parse_channel;
use crate::tables::ISA;
use crate::types::Isa;
use crate::{Body, Code, Context, Error, ErrorKind, Errors, Program, Target};

/// Reading stops after so many errors: the text is then most likely no listing at all.
pub(super) const MOST_ERRORS: usize = 100;

/// The most bytes that the `.zero` directives of one text make together.
const MOST_ZEROS: i64 = 64 << 20;

const DIRECTIVES: [&str; 10] = [
    ".target", ".padding", ".program", ".alu", ".fetch", ".long", ".literal", ".zero", ".data",
    ".byte",
];

/// Reads a text of at most `most_programs` programs.
pub(crate) fn parse(
    target: Option<Target>,
    text: &str,
    most_programs: usize,
) -> Result<Code, Errors> {
    let mut assembler = Assembler {
        text,
        target,
        most_programs,
        padding: 0,
        zeros: 0,
        programs: Vec::new(),
        draft: None,
        errors: Vec::new(),
    };
    let mut start = isaforge_core::text::start(text);
    for line in text[start..].split_inclusive('\n') {
        if let Err(error) = assembler.line(&mut Cursor::new(text, start)) {
            assembler.errors.push(error);
            if assembler.errors.len() >= MOST_ERRORS || assembler.target.is_none() {
                assembler.draft = None;
                break;
            }
        }
        start += line.len();
    }
    assembler.finish_program();
    let Assembler { target, padding, programs, errors, .. } = assembler;
    Errors::check_text(text, errors)?;
    let target = target.ok_or_else(|| no_target(Span::default()))?;
    Ok(Code { target, padding, programs })
}

/// Whether the first statement is a `.target` of ours.
pub(crate) fn names_target(text: &str) -> bool {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(|line| Cursor::new(line, 0));
    lines.find(|line| !at_end(line)).is_some_and(|mut first| {
        first.eat_text(".target") && take_word(&mut first).0.parse::<Target>().is_ok()
    })
}

fn no_target(span: Span) -> Error {
    let diagnostic = Diagnostic::error(span, "the listing names no target");
    Error::new(
        ErrorKind::WrongTarget,
        diagnostic.with_help("start it with a line such as `.target cayman`"),
    )
}

struct Assembler<'a> {
    text: &'a str,
    target: Option<Target>,
    most_programs: usize,
    padding: u32,
    zeros: i64,
    programs: Vec<Program>,
    draft: Option<Draft<'a>>,
    errors: Vec<Error>,
}

fn at_end(cursor: &Cursor<'_>) -> bool {
    cursor.at_end(ISA.dialect.comments)
}

/// Reads the letters, digits and `_` that come next.
fn take_word<'a>(cursor: &mut Cursor<'a>) -> (&'a str, Span) {
    let span = Span::new(cursor.position(), cursor.position() + cursor.peek_word().len());
    cursor.advance(span.range().len());
    (&cursor.text()[span.range()], span)
}

/// Reads integers of `size` bytes each, with commas between them.
fn numbers(cursor: &mut Cursor<'_>, size: usize) -> Parsed<Vec<u8>> {
    let (mut bytes, bits) = (Vec::new(), 8 * size);
    while bytes.is_empty() || cursor.eat(b',') {
        bytes.extend(&integer(cursor, -1 << (bits - 1), (1 << bits) - 1)?.to_le_bytes()[..size]);
    }
    Ok(bytes)
}

/// Reads a word, or text in quotes in which `\xNN` is a byte.
fn name(cursor: &mut Cursor<'_>) -> Parsed<String> {
    let Some(mut rest) = cursor.rest().strip_prefix(b"\"") else {
        return Ok(take_word(cursor).0.to_owned());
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

fn syntax(text: &str) -> impl Fn(Fault) -> Error {
    |fault| Error::new(ErrorKind::Syntax, fault.diagnostic(text))
}

impl<'a> Assembler<'a> {
    fn line(&mut self, cursor: &mut Cursor<'a>) -> Result<(), Error> {
        let first = *cursor;
        let read = self.statements(cursor);
        if let (Err(_), Some(draft)) = (&read, &mut self.draft) {
            // One mistake should not leave a group open, to cause others.
            let mut code = first.rest().iter().take_while(|byte| !b"\n;".contains(byte));
            let closes = code.any(|&byte| byte == b'}');
            draft.group = draft.group.take().filter(|group| group.brace.is_some() && !closes);
            draft.group.iter_mut().for_each(|group| group.is_damaged = true);
        }
        read
    }

    fn statements(&mut self, cursor: &mut Cursor<'a>) -> Result<(), Error> {
        let (mut slot, mut may_go_on) = (None, true);
        while !at_end(cursor) {
            let (start, mut ahead) = (cursor.position(), *cursor);
            let here = Span::new(start, start + 1);
            let (word, span) = if ahead.eat(b'?') { ("?", here) } else { take_word(&mut ahead) };
            if slot.is_none() && cursor.eat(b'}') {
                self.draft(here)?.close_brace(here)?;
                may_go_on = true;
            } else if !may_go_on {
                return Err(syntax(self.text)(
                    cursor.fault(Reason::Expected("the end of the line")),
                ));
            } else if slot.is_none() && cursor.eat(b'{') {
                self.draft(here)?.open_brace(here)?;
            } else if slot.is_none() && !word.is_empty() && ahead.eat(b':') {
                *cursor = ahead;
                let draft = self.draft(span)?;
                match word.as_bytes() {
                    &[letter]
                        if draft.context == Some(Context::Alu) && b"xyzwt?".contains(&letter) =>
                    {
                        slot = Some(letter);
                    }
                    [b'0'..=b'9' | b'?', ..] => {
                        return Err(
                            ErrorKind::Syntax.at(span, "a label starts with a letter or `_`")
                        );
                    }
                    _ => draft.waiting.push((word, span)),
                }
            } else {
                self.statement(cursor, slot.take())?;
                may_go_on = false;
            }
        }
        let missing = |_| Err(syntax(self.text)(cursor.fault(Reason::Expected("an instruction"))));
        slot.map_or(Ok(()), missing)
    }

    fn statement(&mut self, cursor: &mut Cursor<'a>, slot: Option<u8>) -> Result<(), Error> {
        let (start, syntax) = (cursor.position(), syntax(self.text));
        if !cursor.eat(b'.') {
            return self.draft(cursor.fault(Reason::Plain("")).span)?.instruction(cursor, slot);
        }
        let (directive, span) = take_word(cursor);
        let span = Span::new(start, span.end());
        match directive {
            "long" => {
                let bytes = numbers(cursor, 4).map_err(syntax)?;
                self.draft(span)?.long(&bytes, cursor.since(start), slot)
            }
            _ if slot.is_some() => Err(ErrorKind::Syntax.at(span, "an instruction follows a slot")),
            "target" => self.set_target(take_word(cursor)),
            "padding" => literals::parse(cursor).map(|word| self.padding = word).map_err(syntax),
            "program" => {
                self.finish_program();
                if self.programs.len() >= self.most_programs {
                    return Err(ErrorKind::Syntax.at(span, "expected one program only"));
                }
                let name = name(cursor).map_err(syntax)?;
                self.draft(span).map(|draft| draft.program.name = name)
            }
            "alu" => self.draft(span)?.start_clause(Body::Alu(Vec::new()), span),
            "fetch" => self.draft(span)?.start_clause(Body::Fetch(Vec::new()), span),
            "literal" => {
                let group = self.draft(span)?.group.as_mut();
                let outside =
                    || ErrorKind::BadGroup.at(span, "`.literal` stands between `{` and `}`");
                let literals = &mut group.ok_or_else(outside)?.literals;
                let mut read = || {
                    let channel = parse_channel(cursor)?;
                    let value = cursor.expect(",").and_then(|()| literals::parse(cursor))?;
                    literals.place(value, Some(channel)).map_err(|it| cursor.fault_since(start, it))
                };
                read().map(drop).map_err(syntax)
            }
            "zero" => {
                let count = integer(cursor, 0, i64::MAX).map_err(syntax)?;
                self.zeros = self.zeros.saturating_add(count);
                if self.zeros > MOST_ZEROS {
                    let message = format!("`.zero` makes at most {} MiB in all", MOST_ZEROS >> 20);
                    return Err(ErrorKind::TooLarge.at(cursor.since(start), message));
                }
                self.draft(span)?.data(&vec![0; count as usize])
            }
            "data" | "byte" => {
                let bytes = numbers(cursor, if directive == "data" { 4 } else { 1 });
                self.draft(span)?.data(&bytes.map_err(syntax)?)
            }
            _ => {
                let unknown = Fault { span, reason: Reason::Unknown("directive") };
                let diagnostic = unknown
                    .diagnostic(self.text)
                    .with_nearest(&format!(".{directive}"), DIRECTIVES);
                Err(Error::new(ErrorKind::Syntax, diagnostic))
            }
        }
    }

    fn set_target(&mut self, (name, span): (&str, Span)) -> Result<(), Error> {
        let named =
            name.parse::<Target>().map_err(|it| ErrorKind::WrongTarget.at(span, it.to_string()))?;
        let target = *self.target.get_or_insert(named);
        if Isa::engine(target).class != Isa::engine(named).class {
            let message =
                format!("the listing is for {named}, whose instructions are not {target}'s");
            return Err(ErrorKind::WrongTarget.at(span, message));
        }
        Ok(())
    }

    /// The current program. The first needs no `.program`.
    fn draft(&mut self, span: Span) -> Result<&mut Draft<'a>, Error> {
        let target = self.target.ok_or_else(|| no_target(span))?;
        Ok(self.draft.get_or_insert_with(|| Draft::new(target)))
    }

    fn finish_program(&mut self) {
        let draft = self.draft.take();
        self.programs.extend(draft.map(|draft| draft.finish(self.text, &mut self.errors)));
    }
}
