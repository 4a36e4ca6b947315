//! The symbols, and expressions as they are read.

use std::borrow::Cow;

use ::object::elf;
use foldhash::HashMap;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::expression::{self, Algebra};
use isaforge_core::interner::Interner;
use isaforge_core::number::parse_digits;

use super::evaluate::{self, Node, Operation};
use super::lexical;
use super::place::Place;
use crate::object::{Spot, TargetId};
use crate::syntax::{self, Evaluated};
use crate::tables::table;

pub(super) type Id = usize;

/// The symbols that count the scalar and the vector registers which the text has named so far.
const NEXT_FREE: [&str; 2] = [".amdgcn.next_free_sgpr", ".amdgcn.next_free_vgpr"];
const GENERATION: [&str; 3] = [
    ".amdgcn.gfx_generation_number",
    ".amdgcn.gfx_generation_minor",
    ".amdgcn.gfx_generation_stepping",
];

/// An expression. Its constant parts are folded as it is read.
#[derive(Clone, Copy, Debug)]
pub(super) enum Term {
    Constant(i64),
    Symbol(Id),
    Node(usize),
}

impl From<i64> for Term {
    fn from(value: i64) -> Self {
        Self::Constant(value)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Definition {
    #[default]
    None,
    Label(Spot),
    /// A constant or a node.
    Variable(Term),
    Common {
        index: elf::SymbolSection,
        align: u64,
    },
}

#[derive(Debug, Default)]
pub(super) struct Symbol {
    /// The number of its name, which `.` and a numbered label lack.
    name: Option<u32>,
    pub(super) definition: Definition,
    pub(super) binding: Option<elf::SymbolBind>,
    pub(super) kind: elf::SymbolType,
    pub(super) visibility: elf::SymbolVisibility,
    /// Whether a directive has named it, so that it may be another object's.
    pub(super) is_declared: bool,
    /// Whether a term holds its id, so that a new value needs a new symbol.
    is_used: bool,
    /// Whether its name is that of a section, or has gone to the symbol of a later `.set`.
    pub(super) is_unlisted: bool,
}

impl Symbol {
    pub(super) fn is_local(&self) -> bool {
        let by_default = matches!(self.definition, Definition::Label(_) | Definition::Variable(_));
        self.binding.map_or(by_default, |binding| binding == elf::STB_LOCAL)
    }
}

#[derive(Debug, Default)]
pub(super) struct Symbols {
    pub(super) all: Vec<Symbol>,
    names: Interner,
    /// The symbol that each of `names` stands for now.
    by_name: Vec<Id>,
    /// For each label such as `1:`, what `1b` and `1f` stand for.
    numbered: HashMap<u64, [Option<Id>; 2]>,
    pub(super) nodes: Vec<Node>,
    /// What `.size` gave, and where each `.set` that is no constant stands.
    pub(super) sizes: Vec<(Id, Term, Place)>,
    pub(super) assignments: Vec<(Id, Place)>,
    /// What `.file` named.
    pub(super) source_files: Vec<String>,
    /// The value of `.`.
    pub(super) here: Spot,
    pub(super) id: Option<TargetId>,
    next_free: [u64; 2],
    /// The unresolved operands of the instruction at hand.
    pub(super) operands: Vec<Term>,
    was_asked: bool,
    /// Whether the text has ended, so that a symbol that is not defined never will be.
    pub(super) is_complete: bool,
}

impl Symbols {
    fn add(&mut self, symbol: Symbol) -> Id {
        self.all.push(symbol);
        self.all.len() - 1
    }

    pub(super) fn name(&self, id: Id) -> Cow<'_, str> {
        String::from_utf8_lossy(self.all[id].name.map_or(&[], |it| self.names.name(it as usize)))
    }

    pub(super) fn is_temporary(&self, id: Id) -> bool {
        let name = self.all[id].name.map(|it| self.names.name(it as usize));
        matches!(name, None | Some([] | [b'.', b'L', ..]))
    }

    fn find(&self, name: &str) -> Option<Id> {
        self.names.find(name.as_bytes()).map(|number| self.by_name[number])
    }

    pub(super) fn intern(&mut self, name: &str) -> Id {
        let (number, is_new) = self.names.insert(name.as_bytes());
        if is_new {
            let id = self.add(Symbol { name: Some(number as u32), ..Symbol::default() });
            self.by_name.push(id);
        }
        self.by_name[number]
    }

    pub(super) fn declare(&mut self, name: &str) -> &mut Symbol {
        let id = self.intern(name);
        self.all[id].is_declared = true;
        &mut self.all[id]
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        let definition = self.find(name).map(|id| self.all[id].definition);
        !matches!(definition, None | Some(Definition::None)) || self.built_in(name).is_some()
    }

    fn built_in(&self, name: &str) -> Option<i64> {
        let index = |names: &[&str]| names.iter().position(|known| *known == name);
        let next_free = index(&NEXT_FREE).map(|at| self.next_free[at] as i64);
        next_free.or_else(|| Some(self.id?.numbers()[index(&GENERATION)?]))
    }

    /// Nothing if the name is taken.
    pub(super) fn define(&mut self, name: &str, definition: Definition) -> Option<Id> {
        let id = match parse_digits(name.as_bytes(), 10) {
            Ok(number) => {
                let id = self.numbered_label(number, true)?;
                self.numbered.insert(number, [Some(id), None]);
                id
            }
            Err(_) => self.intern(name),
        };
        let symbol = &mut self.all[id];
        matches!(symbol.definition, Definition::None).then(|| symbol.definition = definition)?;
        Some(id)
    }

    /// Gives a variable a value from here on. Nothing if the name is that of a label.
    pub(super) fn assign(&mut self, name: &str, term: Term, place: Place) -> Option<()> {
        let counter = NEXT_FREE.iter().position(|known| *known == name);
        if let (Some(at), Term::Constant(value)) = (counter, term) {
            self.next_free[at] = value as u64;
            return Some(());
        }
        // A chain of aliases goes through nodes, which is where a circle is noticed.
        let term = if let Term::Symbol(_) = term {
            self.node(Operation::Binary("+", term, 0.into()))
        } else {
            term
        };
        let mut id = self.intern(name);
        let old = &mut self.all[id];
        match old.definition {
            Definition::Label(_) | Definition::Common { .. } => return None,
            Definition::Variable(_) if old.is_used => {
                old.is_unlisted = true;
                let new = Symbol { is_used: false, is_unlisted: false, ..*old };
                let number = new.name? as usize;
                id = self.add(new);
                self.by_name[number] = id;
            }
            _ => {}
        }
        self.all[id].definition = Definition::Variable(term);
        self.assignments.extend(matches!(term, Term::Node(_)).then_some((id, place)));
        Some(())
    }

    /// Lets a section's name stand for its start, unless a symbol has that name.
    pub(super) fn name_section(&mut self, name: &str, section: usize) {
        let symbol = self.find(name).map(|id| &mut self.all[id]);
        if let Some(symbol) = symbol.filter(|it| matches!(it.definition, Definition::None)) {
            (symbol.definition, symbol.is_unlisted) =
                (Definition::Label(Spot { section, offset: 0 }), true);
        }
    }

    fn numbered_label(&mut self, number: u64, is_forward: bool) -> Option<Id> {
        let slot = &mut self.numbered.entry(number).or_default()[usize::from(is_forward)];
        if is_forward && slot.is_none() {
            *slot = Some(self.all.len());
            self.all.push(Symbol::default());
        }
        *slot
    }

    pub(super) fn node(&mut self, operation: Operation) -> Term {
        self.nodes.push(Node::new(operation));
        Term::Node(self.nodes.len() - 1)
    }

    pub(super) fn use_name(&mut self, name: &str) -> Id {
        let id = self.intern(name);
        self.all[id].is_used = true;
        id
    }

    pub(super) fn read(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Term> {
        expression::read(self, cursor, false, 0)
    }

    /// Reads what follows a symbol's name.
    fn reference(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Parsed<Term> {
        if cursor.peek() == b'@' {
            let mut specifiers = crate::tables::ISA.tables[usize::from(table::SPECIFIERS)].iter();
            let found = specifiers.find(|it| cursor.eat_text(it.name));
            let wanted = Reason::Expected("a relocation such as `@rel32@lo`");
            let kind = found.ok_or_else(|| cursor.fault(wanted))?.value;
            let id = self.use_name(name);
            return Ok(self.node(Operation::Specified(id, kind)));
        }
        let id = self.intern(name);
        Ok(match self.all[id].definition {
            Definition::Variable(constant @ Term::Constant(_)) => constant,
            _ => {
                self.all[id].is_used = true;
                Term::Symbol(id)
            }
        })
    }

    fn call(
        &mut self,
        function: &'static str,
        arity: usize,
        cursor: &mut Cursor<'_>,
        depth: u32,
    ) -> Parsed<Term> {
        let (start, mut arguments) = (cursor.position(), Vec::new());
        while cursor.eat(if arguments.is_empty() { b'(' } else { b',' }) {
            arguments.push(expression::read(self, cursor, false, depth + 1)?);
        }
        cursor.expect(")")?;
        if arity != 0 && arguments.len() != arity {
            return Err(cursor.fault_since(start, Reason::Count(arity as u32, "argument")));
        }
        let mut apply = |arguments: &[Term]| self.node(Operation::Call(function, arguments.into()));
        Ok(match arity {
            0 => arguments[1..].iter().fold(arguments[0], |all, &next| apply(&[all, next])),
            _ => apply(&arguments),
        })
    }
}

impl Algebra for Symbols {
    type Value = Term;

    fn leaf(&mut self, cursor: &mut Cursor<'_>, depth: u32) -> Parsed<Option<Term>> {
        let (start, word) = (cursor.position(), lexical::peek_name(cursor));
        let term = match cursor.peek() {
            b'\'' => {
                let read = lexical::character(&cursor.rest()[1..]);
                let read = read
                    .filter(|it| cursor.peek_at(1) != b'\n' && cursor.peek_at(it.1 + 1) == b'\'');
                let (byte, size) =
                    read.ok_or_else(|| cursor.fault(Reason::Expected("one character in quotes")))?;
                cursor.advance(size + 2);
                Term::Constant(byte.into())
            }
            b'"' => self.reference(&lexical::name(cursor)?, cursor)?,
            b'0'..=b'9' => {
                let digits = word.strip_suffix(['b', 'f']).unwrap_or_default();
                let Ok(number) = parse_digits(digits.as_bytes(), 10) else { return Ok(None) };
                cursor.advance(word.len());
                let missing =
                    cursor.fault_since(start, Reason::Plain("no such label comes before"));
                Term::Symbol(self.numbered_label(number, word.ends_with('f')).ok_or(missing)?)
            }
            _ if word.is_empty() => {
                return Err(cursor.fault(Reason::Expected("a number or a symbol")));
            }
            _ => {
                cursor.advance(word.len());
                let function =
                    evaluate::FUNCTIONS.iter().find(|it| cursor.peek() == b'(' && it.0 == word);
                match (function, self.built_in(word)) {
                    (Some(&(name, arity)), _) => self.call(name, arity, cursor, depth)?,
                    (_, Some(value)) => value.into(),
                    _ if word == "." => Term::Symbol(self.add(Symbol {
                        definition: Definition::Label(self.here),
                        ..Symbol::default()
                    })),
                    _ => self.reference(word, cursor)?,
                }
            }
        };
        Ok(Some(term))
    }

    fn apply(&mut self, operator: &'static str, left: Term, right: Term) -> Option<Term> {
        match (left, right) {
            (Term::Constant(left), Term::Constant(right)) => {
                expression::apply(operator, left, right).map(Term::Constant)
            }
            _ => Some(self.node(Operation::Binary(operator, left, right))),
        }
    }
}

impl syntax::Symbols for Symbols {
    fn evaluate(&mut self, cursor: &mut Cursor<'_>, stop_at_bar: bool) -> Parsed<Evaluated> {
        self.was_asked = true;
        let term = expression::read(self, cursor, stop_at_bar, 0)?;
        // A distance between labels is never an inline constant, so an edit cannot change the size.
        if let Some(known) =
            self.value(term).ok().filter(|it| !it.is_distance).and_then(|it| it.number())
        {
            return Ok(Evaluated::Known(known));
        }
        self.operands.push(term);
        Ok(Evaluated::Unresolved { token: self.operands.len() as u32 - 1 })
    }

    #[inline]
    fn was_asked(&mut self) -> bool {
        std::mem::take(&mut self.was_asked)
    }

    #[inline]
    fn note_registers(&mut self, is_vector: bool, end: u64) {
        let count = &mut self.next_free[usize::from(is_vector)];
        *count = end.max(*count);
    }
}
