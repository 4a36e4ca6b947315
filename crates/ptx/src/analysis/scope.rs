//! Name resolution through nested blocks and `%r<N>` ranges.

use foldhash::HashMap;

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

#[derive(Clone, Copy)]
struct Entry<'m> {
    definition: Definition<'m>,
    /// How many blocks enclose it.
    depth: usize,
    /// The statement that defines it.
    origin: &'m Statement,
}

/// A name, or the prefix of a range of names.
type Key<'m> = (&'m str, bool);

/// The names that a statement can see. [`Module::walk_with_scope`] provides it.
#[derive(Default)]
pub struct Scope<'m> {
    /// Each name's definitions, the innermost last.
    entries: HashMap<Key<'m>, Vec<Entry<'m>>>,
    /// For each open block, what it has defined.
    blocks: Vec<Vec<Key<'m>>>,
    function: Option<&'m Function>,
    /// Names that were defined twice in one block: the name, and its later and earlier statements.
    pub(super) clashes: Vec<(&'m str, &'m Statement, &'m Statement)>,
}

impl<'m> Scope<'m> {
    /// What `name`, without a selector, stands for here.
    pub fn resolve(&self, name: &str) -> Option<Definition<'m>> {
        let found = self.entry(name).map(|entry| entry.definition);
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

    fn entry(&self, name: &str) -> Option<Entry<'m>> {
        let entries: &HashMap<Key<'_>, _> = &self.entries;
        let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let ranged = name[prefix.len()..].parse::<u64>().ok().and_then(|index| {
            let holds = |entry: &&Entry<'m>| {
                matches!(entry.definition, Definition::Variable(_, range) if range.count > Some(index))
            };
            entries.get(&(prefix, true))?.iter().rfind(holds)
        });
        let exact = entries.get(&(name, false)).and_then(|entries| entries.last());
        ranged.into_iter().chain(exact).max_by_key(|entry| entry.depth).copied()
    }

    /// The names that are defined singly, if they are few enough to search for a near spelling.
    pub(super) fn near_names(&self) -> impl Iterator<Item = &'m str> {
        const MOST: usize = 256;
        let keys = self.blocks.iter().rev().flat_map(|block| block.iter().rev()).take(MOST);
        keys.filter(|(_, is_range)| !is_range).map(|(name, _)| *name)
    }

    fn define(&mut self, key: Key<'m>, definition: Definition<'m>, origin: &'m Statement) {
        let depth = self.blocks.len();
        let earlier = match key {
            (name, false) => self.entry(name),
            _ => self.entries.get(&key).and_then(|entries| entries.last().copied()),
        };
        if let Some(earlier) = earlier.filter(|earlier| earlier.depth == depth) {
            if !may_repeat(earlier.definition, definition) {
                self.clashes.push((key.0, origin, earlier.origin));
            }
            // Replacing the entry keeps the list as short as the nesting.
            if let Some(same) = self.entries.get_mut(&key).and_then(|entries| entries.last_mut())
                && same.depth == depth
            {
                if is_definition(definition) {
                    *same = Entry { definition, depth, origin };
                }
                return;
            }
        }
        self.entries.entry(key).or_default().push(Entry { definition, depth, origin });
        self.blocks.last_mut().expect("the module's block is open").push(key);
    }

    fn declare(&mut self, declaration: &'m Declaration, origin: &'m Statement) {
        for variable in &declaration.variables {
            let key = (variable.name.as_str(), variable.count.is_some());
            self.define(key, Definition::Variable(declaration, variable), origin);
        }
    }

    /// Opens a block. Its labels can be named before they stand.
    fn open(&mut self, statements: &'m [Statement]) {
        self.blocks.push(Vec::new());
        for statement in statements {
            if let StatementKind::Label(name)
            | StatementKind::BranchTargets(name, _)
            | StatementKind::CallTargets(name, _)
            | StatementKind::CallPrototype(name, _) = &statement.kind
            {
                self.define((name, false), Definition::Label(statement), statement);
            }
        }
    }

    fn close(&mut self) {
        for key in self.blocks.pop().unwrap_or_default() {
            self.entries.get_mut(&key).and_then(Vec::pop);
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
                    self.define((&function.name, false), Definition::Function(function), statement);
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
