//! Name resolution through nested blocks and `%r<N>` ranges.
//!
//! The definitions of the open blocks lie on one stack, and each name points at its innermost one,
//! so a look-up costs the same at any depth. A range is one entry under its prefix, however many
//! registers it declares.

use foldhash::HashMap;
use isaforge_core::Span;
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

/// Where a name is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    Module,
    /// In the list before a function's name.
    Result,
    /// In the list after a function's name.
    Parameter,
    Body,
}

/// A declared name, resolved.
#[derive(Clone, Copy)]
pub(crate) struct Binding<'m> {
    pub(crate) definition: Definition<'m>,
    pub(crate) home: Home,
    /// Counts the definitions of a walk from 0, for a caller that keeps facts beside them.
    pub(crate) serial: u32,
    /// The number within its range, or 0.
    pub(crate) index: u64,
}

/// A name that one block defines twice, which [`may_repeat`] does not allow.
pub(super) struct Clash {
    pub(super) name: String,
    pub(super) earlier: Span,
    pub(super) later: Span,
}

struct Entry<'m> {
    definition: Definition<'m>,
    home: Home,
    /// The statement that defines it.
    origin: Span,
    /// A name, or the prefix of a range of names.
    name: &'m str,
    /// The number of `name` in [`Scope::names`].
    number: u32,
    /// The number of its prefix, if it is a single name that ends with digits.
    prefix: Option<u32>,
    serial: u32,
    /// The entry that this one hides.
    hidden: Option<u32>,
}

/// What is known under one of [`Scope::names`].
#[derive(Clone, Copy, Default)]
struct Innermost {
    single: Option<u32>,
    range: Option<u32>,
    /// How many names of the open blocks are defined singly, with this prefix and a number. With
    /// none, a member of the range needs no second look-up.
    numbered_singles: u32,
}

impl Innermost {
    fn of(&mut self, definition: Definition<'_>) -> &mut Option<u32> {
        if range_count(definition).is_some() { &mut self.range } else { &mut self.single }
    }
}

fn range_count(definition: Definition<'_>) -> Option<u64> {
    match definition {
        Definition::Variable(_, variable) => variable.count,
        _ => None,
    }
}

/// Splits `%r12` into `%r` and 12.
#[inline]
pub(crate) fn split_number(name: &str) -> Option<(&str, u64)> {
    /// Any 19 digits fit in 64 bits, and no range is longer.
    const MOST_DIGITS: usize = 19;
    let (mut number, mut scale, mut digits) = (0, 1_u64, 0);
    for byte in name.bytes().rev().take_while(u8::is_ascii_digit) {
        if digits == MOST_DIGITS {
            return None;
        }
        number += u64::from(byte - b'0') * scale;
        (scale, digits) = (scale.wrapping_mul(10), digits + 1);
    }
    (digits > 0).then(|| (&name[..name.len() - digits], number))
}

/// Numbers names. Nearly all that are looked up are prefixes such as `%rd`, which fit in one integer
/// and so are compared in one step.
#[derive(Default)]
struct NameNumbers {
    short: HashMap<u64, u32>,
    long: Interner,
    /// The number of each of `long`.
    of_long: Vec<u32>,
}

impl NameNumbers {
    #[inline]
    fn packed(name: &str) -> Option<u64> {
        (name.len() <= 8)
            .then(|| name.bytes().fold(0, |packed, byte| packed << 8 | u64::from(byte)))
    }

    fn len(&self) -> usize {
        self.short.len() + self.of_long.len()
    }

    #[inline]
    fn find(&self, name: &str) -> Option<usize> {
        let number = match Self::packed(name) {
            Some(packed) => *self.short.get(&packed)?,
            None => self.of_long[self.long.find(name.as_bytes())?],
        };
        Some(number as usize)
    }

    fn insert(&mut self, name: &str) -> usize {
        let next = self.len() as u32;
        if let Some(packed) = Self::packed(name) {
            return *self.short.entry(packed).or_insert(next) as usize;
        }
        let (index, is_new) = self.long.insert(name.as_bytes());
        self.of_long.extend(is_new.then_some(next));
        self.of_long[index] as usize
    }
}

/// The names that a statement can see. [`Module::walk_with_scope`] provides it.
#[derive(Default)]
pub struct Scope<'m> {
    /// The definitions of the open blocks, from the outermost on.
    entries: Vec<Entry<'m>>,
    /// Where each open block starts in `entries`.
    blocks: Vec<usize>,
    names: NameNumbers,
    /// One item for each of `names`.
    innermost: Vec<Innermost>,
    /// The lowest-numbered single variable of each prefix in each open block, by the block's depth,
    /// for a later range to clash with.
    lowest_singles: Vec<HashMap<&'m str, (u64, Span)>>,
    definition_count: u32,
    revision: u64,
    function: Option<&'m Function>,
    pub(super) clashes: Vec<Clash>,
}

impl<'m> Scope<'m> {
    /// What `name`, without a selector, stands for here.
    pub fn resolve(&self, name: &str) -> Option<Definition<'m>> {
        match self.binding(name) {
            Some(binding) => Some(binding.definition),
            None => SpecialRegister::named(name).map(|_| Definition::Special),
        }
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

    /// Like [`Scope::resolve`], without the special registers.
    #[inline(always)]
    pub(crate) fn binding(&self, name: &str) -> Option<Binding<'m>> {
        let bind = |at: u32, index| {
            let Entry { definition, home, serial, .. } = self.entries[at as usize];
            Binding { definition, home, serial, index }
        };
        let single = || self.innermost(name)?.single;
        if let Some((prefix, index)) = split_number(name)
            && let Some(known) = self.innermost(prefix)
            && let Some(range) = self.range_with(known, index)
            && (known.numbered_singles == 0 || single() < Some(range))
        {
            return Some(bind(range, index));
        }
        single().map(|at| bind(at, 0))
    }

    /// The range that every name of `prefix` and a number below its count stands for, and that count.
    /// None if there is no such range, or if some of these names are defined singly.
    pub(super) fn range(&self, prefix: &str) -> Option<(Binding<'m>, u64)> {
        let known = self.innermost(prefix).filter(|known| known.numbered_singles == 0)?;
        let Entry { definition, home, serial, .. } = self.entries[known.range? as usize];
        Some((Binding { definition, home, serial, index: 0 }, range_count(definition)?))
    }

    /// Changes whenever a name may come to stand for something else.
    pub(super) fn revision(&self) -> u64 {
        self.revision
    }

    /// The [`Binding::serial`] of the next definition.
    pub(super) fn next_serial(&self) -> u32 {
        self.definition_count
    }

    #[inline]
    fn innermost(&self, name: &str) -> Option<Innermost> {
        self.names.find(name).map(|number| self.innermost[number])
    }

    /// The innermost of the ranges of one prefix that reaches `index`.
    #[inline]
    fn range_with(&self, known: Innermost, index: u64) -> Option<u32> {
        let mut at = known.range?;
        while range_count(self.entries[at as usize].definition) <= Some(index) {
            at = self.entries[at as usize].hidden?;
        }
        Some(at)
    }

    /// The latest names that are defined singly: few enough to search for a near spelling.
    pub(super) fn near_names(&self) -> impl Iterator<Item = &'m str> {
        const MOST: usize = 256;
        let latest = self.entries.iter().rev().take(MOST);
        latest.filter(|entry| range_count(entry.definition).is_none()).map(|entry| entry.name)
    }

    fn number(&mut self, name: &str) -> usize {
        let number = self.names.insert(name);
        self.innermost.resize(self.names.len(), Innermost::default());
        number
    }

    fn is_in_open_block(&self, entry: u32) -> bool {
        self.blocks.last().is_some_and(|&start| entry as usize >= start)
    }

    fn define(&mut self, name: &'m str, definition: Definition<'m>, home: Home, origin: Span) {
        let prefix = self.compare_with_ranges(name, definition, origin);
        let (number, serial) = (self.number(name), self.definition_count);
        self.definition_count += 1;
        self.revision += 1;
        let hidden = *self.innermost[number].of(definition);
        let Some(same) = hidden.filter(|&entry| self.is_in_open_block(entry)) else {
            *self.innermost[number].of(definition) = Some(self.entries.len() as u32);
            if let Some(prefix) = prefix {
                self.innermost[prefix as usize].numbered_singles += 1;
            }
            let number = number as u32;
            return self.entries.push(Entry {
                definition,
                home,
                origin,
                name,
                number,
                prefix,
                serial,
                hidden,
            });
        };
        let same = &mut self.entries[same as usize];
        if !may_repeat(same.definition, definition) {
            self.clashes.push(Clash { name: name.to_owned(), earlier: same.origin, later: origin });
        }
        // Replacing the entry keeps each chain of hidden ones as short as the nesting.
        if is_definition(definition) {
            *same = Entry { definition, home, origin, serial, ..*same };
        }
    }

    /// Finds the clash of `%r3` with `%r<5>`, whichever comes first. Returns [`Entry::prefix`].
    fn compare_with_ranges(
        &mut self,
        name: &'m str,
        definition: Definition<'m>,
        later: Span,
    ) -> Option<u32> {
        let depth = self.blocks.len() - 1;
        if let Some(count) = range_count(definition) {
            if let Some(&(index, earlier)) = self.lowest_singles[depth].get(name)
                && index < count
            {
                self.clashes.push(Clash { name: format!("{name}{index}"), earlier, later });
            }
            return None;
        }
        let (prefix, index) = split_number(name)?;
        let number = self.number(prefix);
        // ptxas lets a label have the name of a register of a range.
        if matches!(definition, Definition::Label(_)) {
            return Some(number as u32);
        }
        let lowest = self.lowest_singles[depth].entry(prefix).or_insert((index, later));
        *lowest = (*lowest).min((index, later));
        let range = self.range_with(self.innermost[number], index);
        if let Some(range) = range.filter(|&entry| self.is_in_open_block(entry)) {
            let earlier = self.entries[range as usize].origin;
            self.clashes.push(Clash { name: name.to_owned(), earlier, later });
        }
        Some(number as u32)
    }

    fn declare(&mut self, declaration: &'m Declaration, home: Home, origin: Span) {
        for variable in &declaration.variables {
            self.define(&variable.name, Definition::Variable(declaration, variable), home, origin);
        }
    }

    /// Opens a block. Its labels can be named before they stand.
    fn open(&mut self, statements: &'m [Statement]) {
        self.blocks.push(self.entries.len());
        self.lowest_singles.push(HashMap::default());
        for statement in statements {
            if let StatementKind::Label(name) = &statement.kind {
                self.define(name, Definition::Label(statement), Home::Body, statement.span);
            }
        }
    }

    fn open_function(&mut self, function: &'m Function, origin: Span) {
        self.open(function.body.as_deref().unwrap_or_default());
        self.function = Some(function);
        for declaration in function.signature.outputs() {
            self.declare(declaration, Home::Result, origin);
        }
        for declaration in function.signature.inputs() {
            self.declare(declaration, Home::Parameter, origin);
        }
    }

    fn close(&mut self) {
        self.lowest_singles.pop();
        self.revision += 1;
        for entry in self.entries.drain(self.blocks.pop().unwrap_or_default()..) {
            *self.innermost[entry.number as usize].of(entry.definition) = entry.hidden;
            if let Some(prefix) = entry.prefix {
                self.innermost[prefix as usize].numbered_singles -= 1;
            }
        }
        if self.blocks.len() == 1 {
            self.function = None;
        }
    }

    /// Calls `visit` with each statement of `module`, outside the sections.
    pub(crate) fn walk_module(
        &mut self,
        module: &'m Module,
        visit: impl FnMut(&'m Statement, &Self),
    ) {
        self.open(&module.statements);
        self.walk(&module.statements, visit);
    }

    /// Calls `visit` with each statement of `function`, which sees no name of its module.
    pub(crate) fn walk_function(function: &'m Function, visit: impl FnMut(&'m Statement, &Self)) {
        Self::of_function(function).walk(function.body.as_deref().unwrap_or_default(), visit);
    }

    /// The names at the start of the body of `function`, without those of its module.
    pub(super) fn of_function(function: &'m Function) -> Self {
        let mut scope = Self::default();
        scope.open(&[]);
        scope.open_function(function, Span::default());
        scope
    }

    /// Walks through `top`, whose block is open, and closes it.
    pub(super) fn walk(
        &mut self,
        top: &'m [Statement],
        mut visit: impl FnMut(&'m Statement, &Self),
    ) {
        let mut open = vec![top.iter()];
        while let Some(statements) = open.last_mut() {
            let Some(statement) = statements.next() else {
                open.pop();
                self.close();
                continue;
            };
            let home = if self.blocks.len() == 1 { Home::Module } else { Home::Body };
            match &statement.kind {
                StatementKind::Declaration(declaration) => {
                    self.declare(declaration, home, statement.span);
                }
                // A function that is declared within another is still one of the module.
                StatementKind::Function(function) => {
                    let definition = Definition::Function(function);
                    self.define(&function.name, definition, Home::Module, statement.head_span());
                }
                StatementKind::BranchTargets(name, _)
                | StatementKind::CallTargets(name, _)
                | StatementKind::CallPrototype(name, _) => {
                    self.define(name, Definition::Label(statement), home, statement.span);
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
                    self.open_function(function, statement.head_span());
                    open.push(statement.children().iter());
                }
                _ => {}
            }
        }
    }
}

pub(crate) fn is_definition(definition: Definition<'_>) -> bool {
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
        Scope::default().walk_module(self, visit);
    }
}
