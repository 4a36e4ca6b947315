//! Putting a program together from its statements: sections, groups and labels.

use std::collections::HashMap;

use isaforge_asm::Place;
use isaforge_core::{Diagnostic, Location};

use crate::binary::layout::Layout;
use crate::syntax::SELECTS;
use crate::syntax::literals::Literals;
use crate::{
    Body, Clause, Context, Control, Error, ErrorKind, Group, Instruction, Link, Program, Slot,
    Subroutine, Target, Word,
};

/// Reading stops after so many errors: the text is then most likely no listing at all.
pub(super) const MOST_ERRORS: usize = 100;

/// An error at a statement that may have been read long ago, or within a macro.
pub(super) struct PlacedError {
    pub(super) place: Place,
    pub(super) error: Error,
}

impl PlacedError {
    fn new(kind: ErrorKind, place: Place, message: impl Into<String>) -> Self {
        Self { place, error: kind.at(Location::Whole, message) }
    }
}

type Added = Result<(), PlacedError>;

/// Where a word stands in the text, and the letter of the slot that the text claims for it.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pub(super) place: Place,
    pub(super) slot: Option<u8>,
}

/// A label where it is defined or used.
struct Label {
    name: String,
    place: Place,
}

/// The program that is being read.
pub(super) struct Draft {
    pub(super) program: Program,
    /// What the next instruction must be; nothing after data, which `program.tail` collects.
    pub(super) context: Option<Context>,
    labels: HashMap<String, Link>,
    /// Labels that wait for the statement that they name.
    waiting: Vec<Label>,
    /// The index of each control-flow instruction that has a label, and the label.
    references: Vec<(usize, Label)>,
    group: Option<OpenGroup>,
}

#[derive(Default)]
struct OpenGroup {
    brace: Option<Place>,
    words: Vec<Word>,
    written: Vec<Written>,
    literals: Literals,
    /// A line of it was refused, so what is left need not make sense.
    is_damaged: bool,
}

impl Draft {
    pub(super) fn new(target: Target) -> Self {
        Self {
            program: Program::new(target),
            context: Some(Context::Control),
            labels: HashMap::new(),
            waiting: Vec::new(),
            references: Vec::new(),
            group: None,
        }
    }

    /// Links each instruction to what its label names. After a refused line, a clause may only seem
    /// empty, so that is not reported if the text `has_errors`.
    pub(super) fn finish(mut self, has_errors: bool) -> (Program, Vec<PlacedError>) {
        let mut errors = Vec::from_iter(self.end_section().err());
        let layout = Layout::new(&self.program);
        let mut linked = Vec::new();
        for (index, Label { name, place }) in self.references {
            if errors.len() >= MOST_ERRORS {
                break;
            }
            let Some(&link) = self.labels.get(&name) else {
                let mut known: Vec<&str> = self.labels.keys().map(String::as_str).collect();
                known.sort_unstable();
                let message = format!("unknown label `{}`", isaforge_core::text::excerpt(&name));
                let unknown =
                    Diagnostic::error(Location::Whole, message).with_nearest(&name, known);
                errors.push(PlacedError { place, error: Error::new(ErrorKind::BadLink, unknown) });
                continue;
            };
            let control = Control { link: Some(link), ..self.program.control[index] };
            match layout.linked(&control) {
                Ok(word) => linked.push((index, Control { word, ..control })),
                Err(error) if error.kind == ErrorKind::BadClause && has_errors => {}
                Err(error) => errors.push(PlacedError::new(error.kind, place, error.reason)),
            }
        }
        for (index, control) in linked {
            self.program.control[index] = control;
        }
        (self.program, errors)
    }

    /// The literals that the open group has so far.
    pub(super) fn literals(&self) -> Literals {
        self.group.as_ref().map(|group| group.literals).unwrap_or_default()
    }

    pub(super) fn literals_mut(&mut self) -> Option<&mut Literals> {
        self.group.as_mut().map(|group| &mut group.literals)
    }

    /// Follows a refused line, so that one mistake does not leave a group open and cause others.
    pub(super) fn damage_group(&mut self, line_closes_it: bool) {
        self.group = self.group.take().filter(|group| group.brace.is_some() && !line_closes_it);
        if let Some(group) = &mut self.group {
            group.is_damaged = true;
        }
    }

    pub(super) fn label(&mut self, name: &str, place: Place) {
        self.waiting.push(Label { name: name.to_owned(), place });
    }

    /// Adds an instruction, with the `label` that it has for an address and its group's `literals`.
    pub(super) fn instruction(
        &mut self,
        instruction: Instruction,
        written: Written,
        label: Option<(&str, Place)>,
        literals: Option<Literals>,
    ) -> Added {
        if self.context != Some(instruction.context()) {
            let help = match instruction.context() {
                Context::Control => {
                    "`.control` starts more of them after a clause, and `.program` a new program"
                }
                Context::Alu => "`name: .alu` starts one",
                Context::Fetch => "`name: .fetch` starts one",
            };
            let message =
                format!("`{}` stands {}", instruction.opcode(), instruction.context().place());
            let diagnostic = Diagnostic::error(Location::Whole, message).with_help(help);
            let error = Error::new(ErrorKind::BadClause, diagnostic);
            return Err(PlacedError { place: written.place, error });
        }
        if let Some((name, place)) = label {
            let label = Label { name: name.to_owned(), place };
            self.references.push((self.program.control.len(), label));
        }
        self.add(instruction.into(), written, literals)
    }

    pub(super) fn long(&mut self, bytes: &[u8], written: Written) -> Added {
        let Some(context) = self.context else { return self.data(bytes) };
        if bytes.len() != context.size() {
            let message =
                format!("{}, `.long` takes {} words", context.place(), context.size() / 4);
            return Err(PlacedError::new(ErrorKind::Syntax, written.place, message));
        }
        self.add(Word::unknown(bytes), written, None)
    }

    fn add(&mut self, word: Word, written: Written, literals: Option<Literals>) -> Added {
        if self.context == Some(Context::Control) {
            self.program.control.push(Control::new(word, None));
            if let Some(subroutine) = self.program.subroutines.last_mut() {
                subroutine.length += 1;
            }
            return self.define(Link::Control(self.program.control.len() - 1));
        }
        self.refuse_labels()?;
        if let Some(Clause { body: Body::Fetch(words), .. }) = self.program.clauses.last_mut() {
            words.push(word);
            return Ok(());
        }
        let group = self.group.get_or_insert_default();
        group.words.push(word);
        group.written.push(written);
        group.literals = literals.unwrap_or(group.literals);
        // An instruction outside braces is a group of its own.
        if group.brace.is_none() { self.close_group(written.place) } else { Ok(()) }
    }

    fn define(&mut self, link: Link) -> Added {
        for Label { name, place } in std::mem::take(&mut self.waiting) {
            if self.labels.contains_key(&name) {
                let message = format!("the label `{name}` is defined twice");
                return Err(PlacedError::new(ErrorKind::BadLink, place, message));
            }
            self.labels.insert(name, link);
        }
        Ok(())
    }

    fn refuse_labels(&mut self) -> Added {
        let message = "a label stands before a control-flow instruction, `.alu` or `.fetch`";
        match self.waiting.drain(..).next() {
            Some(label) => Err(PlacedError::new(ErrorKind::BadLink, label.place, message)),
            None => Ok(()),
        }
    }

    /// Comes before data, and at the end of the program.
    fn end_section(&mut self) -> Added {
        self.refuse_open_group()?;
        match self.context.take() {
            Some(Context::Control) => self.define(Link::Control(self.program.control.len())),
            _ => self.refuse_labels(),
        }
    }

    fn refuse_open_group(&mut self) -> Added {
        match self.group.take().and_then(|group| group.brace) {
            Some(brace) => {
                Err(PlacedError::new(ErrorKind::BadGroup, brace, "the group has no `}`"))
            }
            None => Ok(()),
        }
    }

    pub(super) fn data(&mut self, bytes: &[u8]) -> Added {
        self.program.tail.extend(bytes);
        self.end_section()
    }

    pub(super) fn start_subroutine(&mut self) -> Added {
        self.context = Some(Context::Control);
        let gap = std::mem::take(&mut self.program.tail);
        let subroutine = Subroutine { gap, ..Subroutine::new(self.program.clauses.len(), 0) };
        self.program.subroutines.push(subroutine);
        self.refuse_open_group()
    }

    pub(super) fn start_clause(&mut self, body: Body, place: Place) -> Added {
        let closed = self.refuse_open_group();
        let follows_control =
            self.context == Some(Context::Control) || self.program.clauses.is_empty();
        self.context = Some(body.context());
        self.program.clauses.push(Clause { gap: std::mem::take(&mut self.program.tail), body });
        // Of several labels here, the last names the clause and the others the end of the control flow.
        let Some(own) = self.waiting.pop() else {
            return Err(PlacedError::new(
                ErrorKind::BadLink,
                place,
                "a clause has a label before it",
            ));
        };
        let others = if follows_control {
            self.define(Link::Control(self.program.control.len()))
        } else {
            self.refuse_labels()
        };
        self.waiting.push(own);
        self.define(Link::Clause(self.program.clauses.len() - 1)).and(others).and(closed)
    }

    pub(super) fn open_brace(&mut self, brace: Place) -> Added {
        if self.context != Some(Context::Alu) {
            let message = "a group stands in an ALU clause, after `.alu`";
            return Err(PlacedError::new(ErrorKind::BadClause, brace, message));
        }
        let closed = self.refuse_open_group();
        self.group = Some(OpenGroup { brace: Some(brace), ..OpenGroup::default() });
        closed
    }

    pub(super) fn close_brace(&mut self, brace: Place) -> Added {
        match self.group.as_ref().and_then(|group| group.brace) {
            Some(opening) => self.close_group(opening),
            None => Err(PlacedError::new(ErrorKind::BadGroup, brace, "no group is open")),
        }
    }

    fn close_group(&mut self, place: Place) -> Added {
        let Some(open) = self.group.take().filter(|open| !open.is_damaged) else { return Ok(()) };
        let group = open.finish(self.program.target, place)?;
        if let Some(Clause { body: Body::Alu(groups), .. }) = self.program.clauses.last_mut() {
            groups.push(group);
        }
        Ok(())
    }
}

impl OpenGroup {
    /// Checks the group as a whole. `place` is that of its brace.
    fn finish(self, target: Target, place: Place) -> Result<Group, PlacedError> {
        let refuse = |place, message: &str| PlacedError::new(ErrorKind::BadGroup, place, message);
        // A `.long` may be an instruction after all, whose slots and literals the decoder will know.
        let words =
            self.words.iter().map(|word| Word::decode(target, Context::Alu, &word.encode()));
        let mut group = Group::new(words, self.literals.values.map(Option::unwrap_or_default));
        for (index, slot) in group.slots(target).enumerate() {
            let checked = self.check_word(index, &group.words[index], slot, target);
            checked.map_err(|message| refuse(self.written[index].place, &message))?;
        }
        if self.literals.values[group.literal_count(target)..].iter().any(Option::is_some) {
            return Err(refuse(place, "a literal that no instruction reads would be lost"));
        }
        let last = group.words.last_mut().ok_or_else(|| refuse(place, "the group is empty"))?;
        *last = last.with_last(true);
        Ok(group)
    }

    /// Checks the word at `index`, as it is decoded, which runs in `slot`.
    fn check_word(
        &self,
        index: usize,
        word: &Word,
        slot: Option<Slot>,
        target: Target,
    ) -> Result<(), String> {
        let is_last = index + 1 == self.words.len();
        let was_long = self.words[index].instruction().is_none();
        if word.is_last() && !is_last {
            return Err("the instruction is marked as last, but its group goes on".into());
        }
        if was_long && is_last && !word.is_last() {
            return Err("the last `.long` of a group has bit 31 of its first word set".into());
        }
        match (slot.map(Slot::letter), self.written[index].slot.map(char::from)) {
            // A listing marks so an instruction that has no slot.
            (_, Some('?')) => {}
            (None, _) => return Err("the slots that the instruction may take are in use".into()),
            (Some(slot), Some(claimed)) if slot != claimed => {
                return Err(format!("the instruction runs in slot {slot}, not {claimed}"));
            }
            (Some(_), _) => {}
        }
        for (channel, value) in self.literals.values.iter().enumerate() {
            if value.is_none() && word.literals_read(target) >> channel & 1 != 0 {
                let channel = char::from(SELECTS[channel]);
                return Err(format!("`L.{channel}` has no value: add `.literal {channel}, 0`"));
            }
        }
        Ok(())
    }
}
