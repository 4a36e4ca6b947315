//! Putting a program together from its statements: sections, groups and labels.

use std::collections::HashMap;

use isaforge_core::bits::InstructionSet;
use isaforge_core::bits::cursor::{Cursor, Fault, Reason};
use isaforge_core::{Diagnostic, Span};

use super::assembler::MOST_ERRORS;
use super::literals::Literals;
use super::{Operands, SELECTS};
use crate::types::Isa;
use crate::{
    Body, Clause, Context, Control, Error, ErrorKind, Group, Instruction, Link, Program, Slot,
    Target, Word,
};

/// The program that is being read.
pub(super) struct Draft<'a> {
    pub(super) program: Program,
    /// What the next instruction must be; nothing after data, which `program.tail` collects.
    pub(super) context: Option<Context>,
    labels: HashMap<&'a str, (Link, Span)>,
    /// Labels that wait for the statement that they name.
    pub(super) waiting: Vec<(&'a str, Span)>,
    /// The index of each control-flow instruction that has a label, and the label.
    references: Vec<(usize, Span)>,
    pub(super) group: Option<OpenGroup>,
}

#[derive(Default)]
pub(super) struct OpenGroup {
    pub(super) brace: Option<Span>,
    words: Vec<Word>,
    /// For each word, its text and the letter of the slot that the text claims.
    written: Vec<(Span, Option<u8>)>,
    pub(super) literals: Literals,
    /// A line of it was refused, so what is left need not make sense.
    pub(super) is_damaged: bool,
}

impl Draft<'_> {
    pub(super) fn new(target: Target) -> Self {
        let (labels, waiting, references, group) = Default::default();
        let (program, context) = (Program::new(target), Some(Context::Control));
        Self { program, context, labels, waiting, references, group }
    }

    /// Links each instruction to what its label names.
    pub(super) fn finish(mut self, text: &str, errors: &mut Vec<Error>) -> Program {
        // After a refused line, a clause may only seem empty.
        let is_whole = errors.is_empty();
        errors.extend(self.end_section().err());
        let places = self.program.places();
        for &(index, span) in &self.references {
            let label = &text[span.range()];
            let Some(&(link, _)) = self.labels.get(label) else {
                let unknown = Fault { span, reason: Reason::Unknown("label") }.diagnostic(text);
                let mut known: Vec<_> = self.labels.keys().copied().collect();
                known.sort_unstable();
                errors.push(Error::new(ErrorKind::BadLink, unknown.with_nearest(label, known)));
                if errors.len() >= MOST_ERRORS {
                    break;
                }
                continue;
            };
            let control = Control { link: Some(link), ..self.program.control[index] };
            match self.program.linked(&control, &places) {
                Ok(word) => self.program.control[index] = Control { word, ..control },
                Err((ErrorKind::BadClause, _)) if !is_whole => {}
                Err((kind, reason)) => errors.push(kind.at(span, reason)),
            }
        }
        self.program
    }

    pub(super) fn instruction(
        &mut self,
        cursor: &mut Cursor<'_>,
        slot: Option<u8>,
    ) -> Result<(), Error> {
        let (target, start) = (self.program.target, cursor.position());
        let (engine, mut operands) = (Isa::engine(target), Operands::new(target));
        let mut literals = self.group.as_ref().map(|group| group.literals).unwrap_or_default();
        (operands.in_program, operands.literals) = (true, Some(literals));
        let raw = engine
            .parse(None, cursor, &mut operands)
            .map_err(|no| engine.error(no, cursor.text()))?;
        let (instruction, span) = (Instruction { raw, target }, cursor.since(start));
        if self.context != Some(instruction.context()) {
            let (name, place) = (instruction.opcode(), instruction.context().place());
            let help = match instruction.context() {
                Context::Control => "those come before every clause; `.program` starts new ones",
                Context::Alu => "`name: .alu` starts one",
                Context::Fetch => "`name: .fetch` starts one",
            };
            let diagnostic = Diagnostic::error(span, format!("`{name}` stands {place}"));
            return Err(Error::new(ErrorKind::BadClause, diagnostic.with_help(help)));
        }
        self.references.extend(operands.reference.map(|it| (self.program.control.len(), it)));
        literals = operands.literals.unwrap_or(literals);
        self.add(instruction.into(), span, slot, Some(literals))
    }

    pub(super) fn long(&mut self, bytes: &[u8], span: Span, slot: Option<u8>) -> Result<(), Error> {
        let Some(context) = self.context else { return self.data(bytes) };
        if bytes.len() != context.size() {
            let (place, count) = (context.place(), context.size() / 4);
            return Err(ErrorKind::Syntax.at(span, format!("{place}, `.long` takes {count} words")));
        }
        self.add(Word::unknown(bytes), span, slot, None)
    }

    fn add(
        &mut self,
        word: Word,
        span: Span,
        slot: Option<u8>,
        literals: Option<Literals>,
    ) -> Result<(), Error> {
        if self.context == Some(Context::Control) {
            self.program.control.push(Control::new(word, None));
            return self.define(Link::Control(self.program.control.len() - 1));
        }
        self.refuse_labels()?;
        if let Some(Clause { body: Body::Fetch(words), .. }) = self.program.clauses.last_mut() {
            words.push(word);
            return Ok(());
        }
        let group = self.group.get_or_insert_default();
        group.words.push(word);
        group.written.push((span, slot));
        group.literals = literals.unwrap_or(group.literals);
        // An instruction outside braces is a group of its own.
        if group.brace.is_none() { self.close_group(span) } else { Ok(()) }
    }

    fn define(&mut self, link: Link) -> Result<(), Error> {
        for (label, span) in std::mem::take(&mut self.waiting) {
            if let Some((_, first)) = self.labels.insert(label, (link, span)) {
                let twice =
                    Diagnostic::error(span, format!("the label `{label}` is defined twice"));
                return Err(Error::new(
                    ErrorKind::BadLink,
                    twice.with_related(first, "first here"),
                ));
            }
        }
        Ok(())
    }

    fn refuse_labels(&mut self) -> Result<(), Error> {
        let message = "a label stands before a control-flow instruction, `.alu` or `.fetch`";
        let first = self.waiting.drain(..).next();
        first.map_or(Ok(()), |(_, span)| Err(ErrorKind::BadLink.at(span, message)))
    }

    /// Comes before data, and at the end of the program.
    fn end_section(&mut self) -> Result<(), Error> {
        self.refuse_open_group()?;
        match self.context.take() {
            Some(Context::Control) => self.define(Link::Control(self.program.control.len())),
            _ => self.refuse_labels(),
        }
    }

    fn refuse_open_group(&mut self) -> Result<(), Error> {
        let brace = self.group.take().and_then(|group| group.brace);
        brace.map_or(Ok(()), |brace| Err(ErrorKind::BadGroup.at(brace, "the group has no `}`")))
    }

    pub(super) fn data(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.program.tail.extend(bytes);
        self.end_section()
    }

    pub(super) fn start_clause(&mut self, body: Body, span: Span) -> Result<(), Error> {
        let closed = self.refuse_open_group();
        self.context = Some(body.context());
        self.program.clauses.push(Clause { gap: std::mem::take(&mut self.program.tail), body });
        // Of several labels here, the last names the clause and the others the end of the control flow.
        let Some(own) = self.waiting.pop() else {
            return Err(ErrorKind::BadLink.at(span, "a clause has a label before it"));
        };
        let others = match self.program.clauses.len() {
            1 => self.define(Link::Control(self.program.control.len())),
            _ => self.refuse_labels(),
        };
        self.waiting.push(own);
        self.define(Link::Clause(self.program.clauses.len() - 1)).and(others).and(closed)
    }

    pub(super) fn open_brace(&mut self, brace: Span) -> Result<(), Error> {
        if self.context != Some(Context::Alu) {
            return Err(
                ErrorKind::BadClause.at(brace, "a group stands in an ALU clause, after `.alu`")
            );
        }
        let closed = self.refuse_open_group();
        self.group = Some(OpenGroup { brace: Some(brace), ..OpenGroup::default() });
        closed
    }

    pub(super) fn close_brace(&mut self, brace: Span) -> Result<(), Error> {
        let opening = self.group.as_ref().and_then(|group| group.brace);
        let opening = opening.ok_or_else(|| ErrorKind::BadGroup.at(brace, "no group is open"))?;
        self.close_group(opening.to(brace))
    }

    fn close_group(&mut self, span: Span) -> Result<(), Error> {
        let Some(open) = self.group.take().filter(|open| !open.is_damaged) else { return Ok(()) };
        let group = open.finish(self.program.target, span)?;
        if let Some(Clause { body: Body::Alu(groups), .. }) = self.program.clauses.last_mut() {
            groups.push(group);
        }
        Ok(())
    }
}

impl OpenGroup {
    fn finish(self, target: Target, span: Span) -> Result<Group, Error> {
        let refuse = |span: Span, message: &str| Err(ErrorKind::BadGroup.at(span, message));
        let mut group =
            Group { words: self.words, literals: self.literals.0.map(Option::unwrap_or_default) };
        // A `.long` may be an instruction after all, whose slots and literals the decoder will know.
        let is_long: Vec<_> = group.words.iter().map(|it| it.instruction().is_none()).collect();
        for word in &mut group.words {
            *word = Word::decode(target, Context::Alu, &word.encode());
        }
        let placed = group.words.iter().zip(group.slots(target)).zip(self.written).zip(is_long);
        for (index, (((word, slot), (span, claimed)), is_long)) in placed.enumerate() {
            let is_last = index + 1 == group.words.len();
            if word.is_last() && !is_last {
                return refuse(span, "the instruction is marked as last, but its group goes on");
            } else if is_long && is_last && !word.is_last() {
                return refuse(
                    span,
                    "the last `.long` of a group has bit 31 of its first word set",
                );
            }
            match (slot.map(Slot::letter), claimed.map(char::from)) {
                (_, Some('?')) | (Some(_), None) => {}
                (Some(slot), Some(claimed)) if slot == claimed => {}
                (Some(slot), Some(claimed)) => {
                    return refuse(
                        span,
                        &format!("the instruction runs in slot {slot}, not {claimed}"),
                    );
                }
                (None, _) => {
                    return refuse(span, "the slots that the instruction may take are in use");
                }
            }
            let lacks = |&at: &usize| {
                word.literals_read(target) >> at & 1 != 0 && self.literals.0[at].is_none()
            };
            if let Some(channel) = (0..4).find(lacks).map(|channel| char::from(SELECTS[channel])) {
                return refuse(
                    span,
                    &format!("`L.{channel}` has no value: add `.literal {channel}, 0`"),
                );
            }
        }
        if self.literals.0[group.literal_count(target)..].iter().any(Option::is_some) {
            return refuse(span, "a literal that no instruction reads would be lost");
        }
        let Some(last) = group.words.last_mut() else { return refuse(span, "the group is empty") };
        *last = last.with_last(true);
        Ok(group)
    }
}
