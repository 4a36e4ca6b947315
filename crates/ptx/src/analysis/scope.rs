//! Name resolution through nested blocks and `%r<N>` ranges.

use isaforge_core::interner::Interner;

use crate::form::SpecialRegister;
use crate::types::StateSpace;
use crate::{Declaration, Function, Module, Statement, StatementKind, Variable};

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Definition<'m> {
    /// A register, a variable or a parameter. For one of `%r<N>`, the variable is the whole range.
    Variable(&'m Declaration, &'m Variable),
    /// A kernel or a device function.
    Function(&'m Function),
    /// A label, or the name of a table of targets or of a prototype.
    Label(&'m Statement),
    /// A special register, such as `%tid`.
    Special,
}

struct Entry<'m> {
    definition: Definition<'m>,
    /// The statement that defines it.
    origin: &'m Statement,
    /// A name, or the prefix of a range of names.
    name: &'m str,
    /// Its place in [`Scope::innermost`], and what stood there before.
    slot: u32,
    hidden: Option<u32>,
}

/// The names that a statement can see. [`Module::walk_with_scope`] provides it.
#[derive(Default)]
pub struct Scope<'m> {
    /// The definitions of the open blocks, from the outermost on.
    entries: Vec<Entry<'m>>,
    /// Where each open block starts in `entries`.
    blocks: Vec<usize>,
    names: Interner,
    /// For each of `names`, its last entry as a name, and then as the prefix of a range.
    innermost: Vec<Option<u32>>,
    function: Option<&'m Function>,
    /// Names that were defined twice in one block: the name, and its later and earlier statements.
    pub(super) clashes: Vec<(&'m str, &'m Statement, &'m Statement)>,
}

impl<'m> Scope<'m> {
    /// What `name`, without a selector, stands for here.
    pub fn resolve(&self, name: &str) -> Option<Definition<'m>> {
        let found = self.entry(name).map(|at| self.entries[at].definition);
        found.or_else(|| SpecialRegister::named(name).map(|_| Definition::Special))
    }

    /// Whether `name` is a register here, declared or special.
    pub fn is_register(&self, name: &str) -> bool {
        match self.resolve(name) {
            Some(Definition::Variable(declaration, _)) => declaration.space == StateSpace::Reg,
            other => other == Some(Definition::Special),
        }
    }

    /// The function that the statement is in.
    pub fn function(&self) -> Option<&'m Function> {
        self.function
    }

    fn entry(&self, name: &str) -> Option<usize> {
        self.ranged(name).max(self.last(name, false))
    }

    fn last(&self, name: &str, is_range: bool) -> Option<usize> {
        let slot = 2 * self.names.find(name.as_bytes())? + usize::from(is_range);
        self.innermost[slot].map(|at| at as usize)
    }

    fn ranged(&self, name: &str) -> Option<usize> {
        let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let index = name[prefix.len()..].parse::<u64>().ok()?;
        let hidden = |&at: &usize| self.entries[at].hidden.map(|at| at as usize);
        std::iter::successors(self.last(prefix, true), hidden).find(|&at| {
            matches!(self.entries[at].definition, Definition::Variable(_, range) if range.count > Some(index))
        })
    }

    /// The names that are defined singly, if they are few enough to search for a near spelling.
    pub(super) fn near_names(&self) -> impl Iterator<Item = &'m str> {
        const MOST: usize = 256;
        self.entries.iter().rev().take(MOST).filter(|it| it.slot % 2 == 0).map(|it| it.name)
    }

    fn define(&mut self, name: &'m str, definition: Definition<'m>, origin: &'m Statement) {
        let is_range = matches!(definition, Definition::Variable(_, it) if it.count.is_some());
        let slot = 2 * self.names.insert(name.as_bytes()).0 + usize::from(is_range);
        self.innermost.resize(2 * self.names.len(), None);
        let hidden = self.innermost[slot];
        let is_own = |at: &usize| Some(at) >= self.blocks.last();
        let same = hidden.map(|at| at as usize).filter(is_own);
        let earlier = same.or_else(|| self.ranged(name).filter(|at| !is_range && is_own(at)));
        if let Some(earlier) = earlier.map(|at| &self.entries[at])
            && !may_repeat(earlier.definition, definition)
        {
            self.clashes.push((name, origin, earlier.origin));
        }
        match same.map(|at| &mut self.entries[at]) {
            // Replacing the entry keeps each chain as short as the nesting.
            Some(same) if is_definition(definition) => {
                *same = Entry { definition, origin, ..*same }
            }
            Some(_) => {}
            None => {
                self.innermost[slot] = Some(self.entries.len() as u32);
                self.entries.push(Entry { definition, origin, name, slot: slot as u32, hidden });
            }
        }
    }

    fn declare(&mut self, declaration: &'m Declaration, origin: &'m Statement) {
        for variable in &declaration.variables {
            self.define(&variable.name, Definition::Variable(declaration, variable), origin);
        }
    }

    /// Opens a block. Its labels can be named before they stand.
    fn open(&mut self, statements: &'m [Statement]) {
        self.blocks.push(self.entries.len());
        for statement in statements {
            if let StatementKind::Label(name)
            | StatementKind::BranchTargets(name, _)
            | StatementKind::CallTargets(name, _)
            | StatementKind::CallPrototype(name, _) = &statement.kind
            {
                self.define(name, Definition::Label(statement), statement);
            }
        }
    }

    fn close(&mut self) {
        for entry in self.entries.drain(self.blocks.pop().unwrap_or_default()..) {
            self.innermost[entry.slot as usize] = entry.hidden;
        }
        if self.blocks.len() == 1 {
            self.function = None;
        }
    }

    /// Calls `visit` with each of `top` and each statement within them, outside the sections.
    pub(super) fn walk(
        &mut self,
        top: &'m [Statement],
        mut visit: impl FnMut(&'m Statement, &Self),
    ) {
        self.open(top);
        let mut open = vec![top.iter()];
        while let Some(statements) = open.last_mut() {
            let Some(statement) = statements.next() else {
                open.pop();
                self.close();
                continue;
            };
            match &statement.kind {
                StatementKind::Declaration(declaration) => self.declare(declaration, statement),
                StatementKind::Function(function) => {
                    self.define(&function.name, Definition::Function(function), statement);
                }
                _ => {}
            }
            visit(statement, self);
            match &statement.kind {
                StatementKind::Block(body) => {
                    self.open(body);
                    open.push(body.iter());
                }
                StatementKind::Function(function) if function.body.is_some() => {
                    self.open(statement.children());
                    self.function = Some(function);
                    for declaration in function.signature.declarations() {
                        self.declare(declaration, statement);
                    }
                    open.push(statement.children().iter());
                }
                _ => {}
            }
        }
    }
}

fn is_definition(definition: Definition<'_>) -> bool {
    match definition {
        Definition::Variable(declaration, _) => declaration.linkage != Some(crate::Linkage::Extern),
        Definition::Function(function) => function.body.is_some(),
        Definition::Label(_) | Definition::Special => true,
    }
}

/// A function or a variable may be declared often, and defined once.
fn may_repeat(earlier: Definition<'_>, later: Definition<'_>) -> bool {
    std::mem::discriminant(&earlier) == std::mem::discriminant(&later)
        && !(is_definition(earlier) && is_definition(later))
}

impl Module {
    /// Calls `visit` with each statement outside the sections, in the order of the text, and with
    /// the names that the statement can see.
    pub fn walk_with_scope<'m>(&'m self, visit: impl FnMut(&'m Statement, &Scope<'m>)) {
        Scope::default().walk(&self.statements, visit);
    }
}
