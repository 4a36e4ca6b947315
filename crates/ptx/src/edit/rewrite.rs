//! Adding to a module at once: statements, parameters, and names that nothing else has. The editor
//! builds on these.

use super::statements::{is_trailing, start_of_preamble};
use crate::types::{StateSpace, Type};
use crate::visit::Visit;
use crate::{Declaration, Function, Guarded, Module, Name, Statement, StatementKind, Variable};

const REGISTER_PREFIX: &str = "%fresh";
const LABEL_PREFIX: &str = "$L__fresh";

/// The number of a function's next fresh name, once its names have been looked through.
#[derive(Clone, Debug, Default, Eq)]
pub(crate) struct FreshNumber {
    /// Wider than any number in a name that is looked at, so it cannot overflow.
    next: Option<u128>,
}

impl PartialEq for FreshNumber {
    /// It is a cache, and no part of the function.
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Finds the first number that no fresh name has.
#[derive(Default)]
struct FirstUnused {
    number: u128,
}

impl Visit for FirstUnused {
    fn visit_name(&mut self, name: &Name) {
        let digits =
            [REGISTER_PREFIX, LABEL_PREFIX].map(|prefix| name.symbol().strip_prefix(prefix));
        let number = digits.into_iter().flatten().find_map(|digits| digits.parse::<u64>().ok());
        self.number = self.number.max(number.map_or(0, |number| u128::from(number) + 1));
    }

    fn visit_variable(&mut self, variable: &Variable) {
        if [REGISTER_PREFIX, LABEL_PREFIX].contains(&variable.name.as_str()) {
            self.number = self.number.max(variable.count.unwrap_or(0).into());
        }
        self.walk_variable(variable);
    }
}

impl Module {
    /// Appends a statement, such as a function.
    pub fn push(&mut self, statement: impl Into<Statement>) {
        self.statements.push(statement.into());
    }

    /// Puts `declaration` right after the header, where every function sees it.
    pub fn declare(&mut self, declaration: Declaration) {
        let start = self
            .statements
            .iter()
            .take_while(|statement| statement.is_header() || statement.is_comment());
        let header = start
            .enumerate()
            .filter(|(_, statement)| statement.is_header() || is_trailing(statement))
            .last();
        self.statements.insert(header.map_or(0, |(last, _)| last + 1), declaration.into());
    }
}

impl Function {
    /// Appends a statement to the body. A function that is only declared gets a body.
    pub fn push(&mut self, statement: impl Into<Statement>) {
        self.body.get_or_insert_default().push(statement.into());
    }

    /// Appends `.param .ty name` to the parameters, and returns the name.
    pub fn add_parameter(&mut self, ty: Type, name: Name) -> Name {
        let declaration = Declaration::new(StateSpace::Param, ty, name.clone());
        self.signature.parameters.get_or_insert_default().items.push(declaration.into());
        name
    }

    /// Declares a register at the top of the body, with a name that the function does not use.
    pub fn fresh_register(&mut self, ty: Type) -> Name {
        let name = self.fresh_name(REGISTER_PREFIX);
        self.declare_register(ty, name.clone());
        name
    }

    /// A label that the function does not use. [`Statement::label`] places it.
    pub fn fresh_label(&mut self) -> Name {
        self.fresh_name(LABEL_PREFIX)
    }

    /// Calls `edit` at each instruction, at any depth, in the order of the text. What it inserts
    /// is not visited. The whole pass takes linear time.
    pub fn rewrite(&mut self, mut edit: impl FnMut(&mut Site<'_>)) {
        let mut pass = FreshNames { next: *self.next_number(), registers: Vec::new() };
        if let Some(body) = &mut self.body {
            pass.rewrite(body, &mut edit);
        }
        pass.declare_in(self);
    }

    fn next_number(&mut self) -> &mut u128 {
        let mut unused = FirstUnused::default();
        if self.fresh.next.is_none() {
            unused.visit_function(self);
        }
        self.fresh.next.get_or_insert(unused.number)
    }

    fn fresh_name(&mut self, prefix: &str) -> Name {
        numbered(prefix, self.next_number())
    }

    /// The fresh registers of one type share a declaration, so that the body need not move.
    fn declare_register(&mut self, ty: Type, name: Name) {
        let body = self.body.get_or_insert_default();
        let mut at = body.iter().take_while(|statement| is_trailing(statement)).count();
        while let Some(StatementKind::Declaration(declaration)) =
            body.get_mut(at).map(|statement| &mut statement.kind)
            && declaration
                .variables
                .first()
                .is_some_and(|first| first.name.starts_with(REGISTER_PREFIX))
        {
            if (declaration.space, declaration.vector, declaration.ty)
                == (StateSpace::Reg, None, ty)
            {
                return declaration.variables.push(name.into());
            }
            at += 1;
        }
        body.insert(at, Declaration::new(StateSpace::Reg, ty, name).into());
    }
}

/// The name of `prefix` and the number `next`, which then moves on.
fn numbered(prefix: &str, next: &mut u128) -> Name {
    *next += 1;
    Name::lexed(&format!("{prefix}{}", *next - 1))
}

/// An instruction, as [`Function::rewrite`] offers it. The comments above it and at the end of its
/// line stay with it, whatever is inserted.
pub struct Site<'a> {
    /// The instruction with its guard, to read or to change.
    pub guarded: &'a mut Guarded,
    before: Vec<Statement>,
    after: Vec<Statement>,
    is_removed: bool,
    fresh: &'a mut FreshNames,
}

impl Site<'_> {
    /// Adds a statement before the instruction, after those added so far.
    pub fn insert_before(&mut self, statement: impl Into<Statement>) {
        self.before.push(statement.into());
    }

    /// Adds a statement after the instruction, after those added so far.
    pub fn insert_after(&mut self, statement: impl Into<Statement>) {
        self.after.push(statement.into());
    }

    /// Removes the instruction. Its comments stay.
    pub fn remove(&mut self) {
        self.is_removed = true;
    }

    /// As [`Function::fresh_register`].
    pub fn fresh_register(&mut self, ty: Type) -> Name {
        self.fresh.register(ty)
    }

    /// As [`Function::fresh_label`].
    pub fn fresh_label(&mut self) -> Name {
        self.fresh.label()
    }
}

/// Hands out names while a function is borrowed, and declares them afterwards.
#[derive(Debug, Default)]
pub(super) struct FreshNames {
    next: u128,
    registers: Vec<(Type, Name)>,
}

impl FreshNames {
    pub(super) fn of(function: &Function) -> Self {
        let mut unused = FirstUnused { number: function.fresh.next.unwrap_or(0) };
        unused.visit_function(function);
        Self { next: unused.number, registers: Vec::new() }
    }

    pub(super) fn register(&mut self, ty: Type) -> Name {
        let name = numbered(REGISTER_PREFIX, &mut self.next);
        self.registers.push((ty, name.clone()));
        name
    }

    pub(super) fn label(&mut self) -> Name {
        numbered(LABEL_PREFIX, &mut self.next)
    }

    pub(super) fn has_registers(&self) -> bool {
        !self.registers.is_empty()
    }

    pub(super) fn declare_in(self, function: &mut Function) {
        function.fresh.next = Some(self.next);
        self.registers.into_iter().for_each(|(ty, name)| function.declare_register(ty, name));
    }

    fn rewrite(&mut self, body: &mut Vec<Statement>, edit: &mut dyn FnMut(&mut Site<'_>)) {
        let mut rest = std::mem::take(body).into_iter().peekable();
        body.reserve(rest.len());
        while let Some(mut statement) = rest.next() {
            let guarded = match &mut statement.kind {
                StatementKind::Instruction(guarded) => guarded,
                other => {
                    if let StatementKind::Block(inner) = other {
                        self.rewrite(inner, edit);
                    }
                    body.push(statement);
                    continue;
                }
            };
            let (before, after) = (Vec::new(), Vec::new());
            let mut site = Site { guarded, before, after, is_removed: false, fresh: self };
            edit(&mut site);
            let Site { before, after, is_removed, .. } = site;
            if !before.is_empty() {
                let at = start_of_preamble(body);
                body.splice(at..at, before);
            }
            body.extend((!is_removed).then_some(statement));
            body.extend(std::iter::from_fn(|| rest.next_if(is_trailing)).chain(after));
        }
    }
}
