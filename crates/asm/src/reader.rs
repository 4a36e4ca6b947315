//! The loop that reads statements.
//!
//! A statement may stand for other text, which is read before the next one. The texts that wait to
//! be taken up again lie on a stack of their own, so deep nesting takes none of the thread's.

use std::borrow::Cow;

use foldhash::HashMap;
use isaforge_core::bits::cursor::Cursor;
use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Error, Span};

use crate::assembly::{Assembly, Guesses, Operand, OperandId, Output, defined_twice};
use crate::directives::conditions::{Condition, Test};
use crate::directives::data::Data;
use crate::directives::expansion::{Input, Stretch};
use crate::directives::{self, BUILTINS, Builtin};
use crate::error::{ErrorKind, Result, StatementError};
use crate::lexical;
use crate::limits::MAX_NESTING;
use crate::machine::{Directive, Machine};
use crate::section::Address;
use crate::source::Origin;
use crate::value::TermKind;

impl<'a, K: Copy + PartialEq + From<ErrorKind>> Assembly<'a, K> {
    /// Assembles the text to bytes that need no linker. It reads the text, fills in the data that
    /// depends on later symbols, and has `machine` read again each instruction with such an
    /// [operand](Assembly::operand).
    pub fn run<M: Machine<ErrorKind = K>>(mut self, machine: &mut M) -> Output<K> {
        let unfinished = Reader::new(&mut self, machine).read_all();
        for reference in self.resolve() {
            let message = "only a linker can fill in this address";
            self.report(reference.place, ErrorKind::Symbol.into(), message);
        }
        self.is_revisiting = true;
        let mut guesses = Guesses::default();
        let mut is_resized = false;
        for instruction in unfinished {
            for operand in &instruction.operands {
                if let Ok(value) = self.symbols.value(operand.term) {
                    let id = OperandId { instruction: instruction.number, start: operand.start };
                    guesses.values.insert(id, value);
                }
            }
            if self.is_abandoned() {
                continue;
            }
            let (span, size) = (instruction.span, instruction.size);
            match self.revisit(instruction, machine) {
                Ok(needed) if needed == size => {}
                Ok(needed) => {
                    is_resized = true;
                    let message = format!(
                        "the instruction took {size} bytes before its operands were known, but \
                         needs {needed}: define them earlier"
                    );
                    self.report_here(StatementError::new(ErrorKind::Symbol, span, message));
                }
                Err(error) => self.report_here(error),
            }
        }
        Output { retry: is_resized.then_some(guesses), ..self.finish() }
    }

    /// Reads every statement of the text, for a machine that fills in its own instructions: such a
    /// machine keeps their [expressions](Assembly::expression), and does not call
    /// [`Assembly::operand`]. [`Assembly::resolve`] is the next step.
    pub fn read<M: Machine<ErrorKind = K>>(&mut self, machine: &mut M) {
        Reader::new(self, machine).read_all();
    }

    /// Has `machine` read an instruction again, and returns the size that it needs now. If that is
    /// the size that it has, its bytes are replaced.
    fn revisit<M: Machine<ErrorKind = K>>(
        &mut self,
        instruction: Unfinished<'a>,
        machine: &mut M,
    ) -> Result<u64, K> {
        let Unfinished { origin, span, operands, address, size, .. } = instruction;
        let text = origin.text.clone();
        self.origin = origin;
        self.operands = operands;
        for operand in &self.operands {
            if let Err(error) = self.symbols.number(operand.term) {
                let span = Cursor::new(&text, operand.end).since(operand.start);
                return Err(StatementError::new(
                    ErrorKind::Symbol,
                    span,
                    self.symbols.explain(error),
                ));
            }
        }

        // The section is made to end where the instruction starts, so that `here` is right.
        self.switch_to(address.section);
        let section = self.section_mut();
        let stored = std::mem::take(&mut section.bytes);
        let unstored = std::mem::replace(&mut section.unstored, address.offset);
        let outcome = machine.instruction(self, &mut Cursor::new(&text, span.start()));
        let section = self.section_mut();
        let bytes = std::mem::replace(&mut section.bytes, stored);
        section.unstored = unstored;

        outcome?;
        if bytes.len() as u64 == size {
            self.patch(address, &bytes);
        }
        Ok(bytes.len() as u64)
    }
}

/// An instruction with an operand whose value was not known when it was emitted.
struct Unfinished<'a> {
    number: usize,
    origin: Origin<'a>,
    span: Span,
    operands: Vec<Operand>,
    address: Address,
    size: u64,
}

/// What to read after a statement.
enum Next<'a> {
    /// The statement after it.
    Statement,
    /// The statement at the cursor, which has skipped a branch.
    AtCursor,
    /// The text that the statement at this span stands for.
    Enter(Box<Input<'a>>, Span),
    /// The text around the innermost expansion.
    Leave,
    Nothing,
}

/// A statement that stands for other text, while that text is being read.
struct Call<'a> {
    input: Input<'a>,
    span: Span,
    /// The rest of the text that the statement is in, and the conditions that are open there.
    rest: Stretch<'a>,
    conditions: Vec<Condition>,
    /// The index of the statement's place among the calls.
    index: u32,
    errors_before: usize,
    places_before: usize,
}

struct Reader<'r, 'a, M: Machine> {
    assembly: &'r mut Assembly<'a, M::ErrorKind>,
    machine: &'r mut M,
    calls: Vec<Call<'a>>,
    /// Those of the text at hand. A condition ends in the text in which it starts.
    conditions: Vec<Condition>,
    files: HashMap<String, Origin<'a>>,
    unfinished: Vec<Unfinished<'a>>,
}

impl<'r, 'a, M: Machine> Reader<'r, 'a, M> {
    fn new(assembly: &'r mut Assembly<'a, M::ErrorKind>, machine: &'r mut M) -> Self {
        Self {
            assembly,
            machine,
            calls: Vec::new(),
            conditions: Vec::new(),
            files: HashMap::default(),
            unfinished: Vec::new(),
        }
    }

    fn read_all(mut self) -> Vec<Unfinished<'a>> {
        let main = self.assembly.origin.clone();
        for prelude in std::mem::take(&mut self.assembly.preludes) {
            self.read_file(prelude);
        }
        self.read_file(main);
        self.unfinished
    }

    fn read_file(&mut self, origin: Origin<'a>) {
        let mut next = Some(Stretch::whole(origin));
        while let Some(Stretch { origin, range }) = next {
            let text = origin.text.clone();
            self.assembly.origin = origin;
            let mut cursor = Cursor::new(&text[..range.end], range.start);
            next = match self.statements(&mut cursor) {
                Next::Nothing => None,
                Next::Enter(input, span) => self.enter(*input, span, cursor.position()..range.end),
                Next::Leave => self.leave(),
                Next::Statement | Next::AtCursor => {
                    if let Some(open) = self.conditions.first() {
                        let message = "the condition has no `.endif`";
                        self.assembly.report(open.place, ErrorKind::Directive.into(), message);
                    }
                    self.next_round()
                }
            };
        }
    }

    /// Reads statements until the text ends, or one of them leads to another text.
    fn statements(&mut self, cursor: &mut Cursor<'_>) -> Next<'a> {
        let dialect = self.assembly.dialect;
        while !self.assembly.is_abandoned() {
            if cursor.rest().is_empty() {
                return Next::Statement;
            }
            let start = cursor.position();
            let outcome = match self.machine.line(self.assembly, cursor) {
                // Most lines of a long text end here.
                Ok(true) if cursor.rest().first() == Some(&b'\n') => {
                    if let Err(error) = self.assembly.check_records(start) {
                        self.assembly.report_here(error);
                    }
                    cursor.advance(1);
                    continue;
                }
                Ok(true) => Ok(Next::Statement),
                Ok(false) => self.statement(cursor),
                Err(error) => Err(error),
            };
            let next = match self.assembly.check_records(start).and(outcome) {
                Ok(Next::AtCursor) => continue,
                Ok(next) => next,
                Err(error) => {
                    self.assembly.report_here(error);
                    // An error may be at a `#`, which starts a comment only at the start of a line.
                    dialect.rest_of_statement(cursor);
                    Next::Statement
                }
            };
            if let Err(unclosed) = dialect.next_statement(cursor) {
                self.assembly.report_here(unclosed.into());
            }
            if !matches!(next, Next::Statement) {
                return next;
            }
        }
        Next::Nothing
    }

    /// Starts on `input`, and returns its first text. `rest` is what is left of the text at hand.
    fn enter(
        &mut self,
        input: Input<'a>,
        span: Span,
        rest: std::ops::Range<usize>,
    ) -> Option<Stretch<'a>> {
        let assembly = &mut *self.assembly;
        if self.calls.len() == MAX_NESTING {
            let message =
                format!("macros, repetitions and included files nest more than {MAX_NESTING} deep");
            assembly.report_here(StatementError::new(ErrorKind::Limit, span, message));
            return None;
        }
        assembly.sources.calls.push(assembly.origin.place(span));
        self.calls.push(Call {
            input,
            span,
            rest: Stretch { origin: assembly.origin.clone(), range: rest },
            conditions: std::mem::take(&mut self.conditions),
            index: assembly.sources.calls.len() as u32 - 1,
            errors_before: assembly.errors.len(),
            places_before: assembly.spent.places,
        });
        self.next_round()
    }

    /// The next text of the innermost call, or else the text around it.
    fn next_round(&mut self) -> Option<Stretch<'a>> {
        self.conditions.clear();
        let call = self.calls.last_mut()?;
        // The same error would come again in each round.
        if self.assembly.errors.len() > call.errors_before {
            return self.leave();
        }
        match self.assembly.next_round(&mut call.input, call.span) {
            Ok(Some(mut stretch)) => {
                stretch.origin.call = Some(call.index);
                Some(stretch)
            }
            Ok(None) => self.leave(),
            Err(error) => {
                self.assembly.origin = call.rest.origin.clone();
                self.assembly.report_here(error);
                None
            }
        }
    }

    /// Ends the innermost call, and returns the rest of the text around it.
    fn leave(&mut self) -> Option<Stretch<'a>> {
        let call = self.calls.pop()?;
        self.conditions = call.conditions;
        // The call is only needed later if a place within it was kept.
        if self.assembly.spent.places == call.places_before {
            self.assembly.sources.calls.truncate(call.index as usize);
        }
        Some(call.rest)
    }

    /// Reads the labels at the cursor and the statement after them.
    #[inline(never)]
    fn statement(&mut self, cursor: &mut Cursor<'_>) -> Result<Next<'a>, M::ErrorKind> {
        loop {
            let start = cursor.position();
            let word = lexical::peek_name(cursor);
            let mut after = *cursor;
            after.advance(word.len());
            let mut name = Cow::Borrowed(word);
            if word.is_empty() {
                if self.assembly.dialect.at_end(cursor) || cursor.peek() == b'#' {
                    return Ok(Next::Statement);
                }
                if cursor.peek() == b'"' {
                    name = lexical::name(&mut after)?;
                }
            }
            let span = Span::new(start, start + name.len());
            if !name.is_empty() && after.eat(b':') {
                *cursor = after;
                self.machine.label(self.assembly, &name, span)?;
            } else if !name.is_empty() && after.eat(b'=') && !self.machine.is_register(&name) {
                *cursor = after;
                self.assign(&name, span, false, cursor)?;
                self.assembly.dialect.expect_end(cursor)?;
                return Ok(Next::Statement);
            } else if let Some(called) = self.assembly.macros.get(word).cloned() {
                *cursor = after;
                let input = self.assembly.call_macro(&called, span, cursor)?;
                return Ok(Next::Enter(input.into(), span));
            } else if word.starts_with('.') {
                *cursor = after;
                return self.directive(word, span, cursor);
            } else {
                self.instruction(cursor)?;
                return Ok(Next::Statement);
            }
        }
    }

    #[inline]
    fn instruction(&mut self, cursor: &mut Cursor<'_>) -> Result<(), M::ErrorKind> {
        let assembly = &mut *self.assembly;
        let (start, address) = (cursor.position(), assembly.here());
        assembly.operands.clear();
        assembly.instruction_count += 1;
        self.machine.instruction(assembly, cursor)?;
        assembly.dialect.expect_end(cursor)?;
        if assembly.operands.iter().any(|operand| assembly.symbols.number(operand.term).is_err()) {
            let span = cursor.since(start);
            // Taking a place keeps the calls around the instruction, and counts it as a record.
            assembly.place(span);
            self.unfinished.push(Unfinished {
                number: assembly.instruction_count,
                origin: assembly.origin.clone(),
                span,
                operands: assembly.operands.clone(),
                address,
                size: assembly.sections()[address.section].size() - address.offset,
            });
        }
        Ok(())
    }

    fn directive(
        &mut self,
        written: &str,
        span: Span,
        cursor: &mut Cursor<'_>,
    ) -> Result<Next<'a>, M::ErrorKind> {
        let name = if written.bytes().any(|byte| byte.is_ascii_uppercase()) {
            Cow::Owned(written.to_ascii_lowercase())
        } else {
            Cow::Borrowed(written)
        };
        let directive = Directive { name: &name, span };
        let next = if self.machine.directive(self.assembly, directive, cursor)? {
            Next::Statement
        } else if let Some(builtin) = directives::find(&name) {
            self.builtin(builtin, directive, cursor)?
        } else if let Some(size) = self.assembly.dialect.size_of(&name) {
            self.builtin(Builtin::Data(Data::Integers { size }), directive, cursor)?
        } else {
            return Err(self.unknown_directive(written, span));
        };
        if matches!(next, Next::Statement | Next::Enter(..)) {
            self.assembly.dialect.expect_end(cursor)?;
        }
        Ok(next)
    }

    #[cold]
    fn unknown_directive(&self, name: &str, span: Span) -> StatementError<M::ErrorKind> {
        let mut known = self.machine.directive_names();
        known.extend(BUILTINS.iter().map(|&(name, _)| name));
        known.extend(self.assembly.dialect.word_size.map(|_| ".word"));
        let unknown = Diagnostic::error(span, format!("unknown directive `{}`", excerpt(name)));
        Error::new(ErrorKind::Directive.into(), unknown.with_nearest(name, known)).into()
    }

    fn builtin(
        &mut self,
        builtin: Builtin,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<Next<'a>, M::ErrorKind> {
        let assembly = &mut *self.assembly;
        match builtin {
            Builtin::Set { is_final } => {
                let start = cursor.position();
                let name = lexical::name(cursor)?;
                let span = cursor.since(start);
                cursor.expect(",")?;
                self.assign(&name, span, is_final, cursor)?;
            }
            Builtin::Data(data) => assembly.data(data, directive, cursor)?,
            Builtin::If { test, wanted } => {
                let place = assembly.origin.place(directive.span);
                self.conditions.push(Condition { place, is_decided: false, has_else: false });
                return Ok(self.branch(Some(test), wanted, cursor));
            }
            Builtin::ElseIf | Builtin::Else => {
                let is_else = matches!(builtin, Builtin::Else);
                let open = self.open_condition(directive)?;
                if std::mem::replace(&mut open.has_else, is_else) {
                    return Err(
                        directive.error(format!("`{}` comes after `.else`", directive.name))
                    );
                }
                if open.is_decided {
                    return Ok(self.skip_branch(cursor));
                }
                return Ok(self.branch((!is_else).then_some(Test::NonZero), true, cursor));
            }
            Builtin::EndIf => {
                self.open_condition(directive)?;
                self.conditions.pop();
            }
            Builtin::Macro => self.machine.note_macro(assembly.define_macro(directive, cursor)?),
            Builtin::PurgeMacro => assembly.purge_macro(directive, cursor)?,
            Builtin::AlternateMacros(is_on) => assembly.macro_mode.is_alternate = is_on,
            Builtin::ExitMacro if self.calls.is_empty() => {
                return Err(directive.error("`.exitm` stands in no macro"));
            }
            Builtin::ExitMacro => return Ok(Next::Leave),
            Builtin::Repeat(repeat) => {
                let input = assembly.repeat(repeat, directive, cursor)?;
                return Ok(Next::Enter(input.into(), directive.span));
            }
            Builtin::Include => {
                let input = assembly.include(&mut self.files, directive, cursor)?;
                return Ok(Next::Enter(input.into(), directive.span));
            }
            Builtin::Closer => {
                return Err(directive.error(format!("`{}` closes nothing", directive.name)));
            }
            Builtin::Error => return Err(directive.error(self.message(directive, cursor)?)),
            Builtin::Warning => {
                let message = self.message(directive, cursor)?;
                self.assembly.warn(directive.span, message);
            }
            Builtin::End => return Ok(Next::Nothing),
        }
        Ok(Next::Statement)
    }

    /// Reads the text of `.error` or `.warning`, as one line.
    fn message(
        &self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<String, M::ErrorKind> {
        if self.assembly.dialect.at_end(cursor) {
            return Ok(directive.name.into());
        }
        Ok(String::from_utf8_lossy(&lexical::string(cursor)?).replace(char::is_control, " "))
    }

    /// Reads an expression, and gives the variable `name` its value from here on.
    fn assign(
        &mut self,
        name: &str,
        span: Span,
        is_final: bool,
        cursor: &mut Cursor<'_>,
    ) -> Result<(), M::ErrorKind> {
        let assembly = &mut *self.assembly;
        if name == "." {
            return Err(StatementError::new(ErrorKind::Directive, span, "use `.org` to move `.`"));
        }
        let variable = assembly.symbols.intern(name);
        if assembly.symbols.is_predefined(variable) && !is_final {
            // The machine goes on to read and change it, so its value cannot wait.
            let value = assembly.constant(cursor)?;
            if let Some(kept) = assembly.symbols.predefined_mut(variable) {
                *kept = value;
            }
            return Ok(());
        }
        let term = assembly.expression(cursor, false)?;
        if !assembly.symbols.assign(variable, term, is_final) {
            return Err(defined_twice(name, span));
        }
        let term = assembly.symbols.term(variable);
        if !matches!(term.0, TermKind::Constant(_)) && assembly.symbols.value(term).is_err() {
            let place = assembly.place(span);
            assembly.late_assignments.push((term, place));
        }
        Ok(())
    }

    fn open_condition(&mut self, directive: Directive<'_>) -> Result<&mut Condition, M::ErrorKind> {
        let missing = || directive.error(format!("`{}` has no `.if`", directive.name));
        self.conditions.last_mut().ok_or_else(missing)
    }

    /// Reads the test of a branch, which `.else` lacks, and skips the branch unless the test gives
    /// `wanted`. After a test that is wrong, every branch is skipped.
    fn branch(&mut self, test: Option<Test>, wanted: bool, cursor: &mut Cursor<'_>) -> Next<'a> {
        let outcome = test.map_or(Ok(true), |test| self.assembly.test(test, cursor));
        let (is_taken, is_decided) = match outcome {
            Ok(outcome) => (outcome == wanted, outcome == wanted),
            Err(error) => {
                self.assembly.report_here(error);
                (false, true)
            }
        };
        if let Some(open) = self.conditions.last_mut() {
            open.is_decided = is_decided;
        }
        if is_taken { Next::Statement } else { self.skip_branch(cursor) }
    }

    /// Goes to the directive that starts the next branch or ends the condition.
    fn skip_branch(&mut self, cursor: &mut Cursor<'_>) -> Next<'a> {
        let mut depth = 0_usize;
        self.assembly.dialect.skip_to_directive(cursor, |name| match directives::find(name) {
            Some(Builtin::ElseIf | Builtin::Else | Builtin::EndIf) if depth == 0 => true,
            Some(Builtin::EndIf) => {
                depth -= 1;
                false
            }
            Some(Builtin::If { .. }) => {
                depth += 1;
                false
            }
            _ => false,
        });
        Next::AtCursor
    }
}
