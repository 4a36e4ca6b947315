//! The table of symbols, and the evaluation of the expressions that depend on them.
//!
//! An operation is computed as soon as it is read. If an operand has no value yet, the operation
//! becomes a node that waits on that operand, and is tried again when the operand gets its value.
//! A node is thus tried at most once for each operand, and the work is linear in whichever order
//! the symbols are defined. The nodes that still wait after the last statement form circles.

use std::fmt;

use foldhash::HashMap;
use isaforge_core::bits::expression;
use isaforge_core::interner::Interner;

use crate::section::Address;
use crate::value::{NodeId, Obstacle, SymbolId, Term, TermKind, Value, ValueError};

/// How many nodes an error message follows to name the symbol that is missing. Without a bound,
/// many errors at the end of one long chain would take quadratic time.
const MAX_TRACE: usize = 64;

const NO_RELOCATION: Obstacle =
    Obstacle::Invalid("no relocation can express this sum of addresses");

/// A suffix of a symbol that asks for a kind of relocation, such as `@rel32@lo`.
#[derive(Clone, Copy, Debug)]
pub struct Specifier {
    /// How it is written. It starts with `@`.
    pub text: &'static str,
    /// The machine's number for it, which comes back as [`Value::specifier`].
    pub kind: u32,
    /// What it makes of a symbol that is a plain number, if it needs no linker then.
    pub of_number: Option<fn(i64) -> i64>,
}

type Compute = Box<dyn Fn(&[i64]) -> Option<i64>>;

pub(crate) struct Function {
    pub(crate) name: &'static str,
    pub(crate) arity: Option<usize>,
    compute: Compute,
}

#[derive(Clone, Copy, Default)]
enum Definition {
    #[default]
    Undefined,
    Label(Address),
    /// What was read before any assignment sees `first`. `.equiv` makes a variable final.
    Variable {
        first: Term,
        current: Term,
        is_final: bool,
    },
    /// A number that the machine keeps.
    Predefined(i64),
    /// A symbol whose address a linker picks.
    External,
}

#[derive(Default)]
struct Symbol {
    /// The number of its name, which `.` and a numbered label lack.
    name: Option<u32>,
    definition: Definition,
    first_waiter: Option<NodeId>,
}

/// What `1b` and `1f` stand for.
#[derive(Default)]
struct NumberedLabel {
    last: Option<SymbolId>,
    next: Option<SymbolId>,
}

pub(crate) enum Operation {
    Binary {
        operator: &'static str,
        left: Term,
        right: Term,
    },
    Call {
        function: usize,
        arguments: Box<[Term]>,
    },
    Specified {
        symbol: SymbolId,
        term: Term,
        specifier: usize,
    },
    /// The value that an assignment gives a variable.
    Assigned {
        variable: SymbolId,
        term: Term,
    },
}

enum State {
    Waiting { operation: Operation, on: Obstacle },
    Done(Result<Value, Obstacle>),
}

/// The nodes that wait on one symbol or node form a list, which `next_waiter` links.
struct Node {
    state: State,
    first_waiter: Option<NodeId>,
    next_waiter: Option<NodeId>,
}

/// The labels and variables of a run, and the functions that its expressions may call.
#[derive(Default)]
pub struct Symbols {
    all: Vec<Symbol>,
    names: Interner,
    /// The symbol of each of `names`.
    by_name: Vec<SymbolId>,
    numbered: HashMap<u64, NumberedLabel>,
    nodes: Vec<Node>,
    pub(crate) functions: Vec<Function>,
    pub(crate) specifiers: Vec<Specifier>,
    labels_are_numbers: bool,
    /// Whether the text has ended, so that a symbol that is not defined never will be.
    is_closed: bool,
}

impl fmt::Debug for Symbols {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.ids().map(|symbol| self.name(symbol))).finish()
    }
}

/// Naming and defining.
impl Symbols {
    pub(crate) fn new(labels_are_numbers: bool) -> Self {
        Self { labels_are_numbers, ..Self::default() }
    }

    /// How many symbols and nodes there are.
    #[inline]
    pub(crate) fn record_count(&self) -> usize {
        self.all.len() + self.nodes.len()
    }

    /// Returns every symbol that has been named, in the order of first mention.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = SymbolId> + Clone + use<> {
        (0..self.all.len() as u32).map(SymbolId)
    }

    /// Returns a symbol's name. That of `.` and of a numbered label such as `1:` is empty.
    pub fn name(&self, symbol: SymbolId) -> &str {
        let Some(number) = self.all[symbol.index()].name else { return "" };
        str::from_utf8(self.names.name(number as usize)).expect("only strings are interned")
    }

    /// Returns the symbol with this name, if the name has been mentioned.
    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.names.find(name.as_bytes()).map(|number| self.by_name[number])
    }

    /// Returns the symbol with this name, which is added as an undefined one if it is new.
    pub fn intern(&mut self, name: &str) -> SymbolId {
        let (number, is_new) = self.names.insert(name.as_bytes());
        if is_new {
            let symbol = self.add(Symbol { name: Some(number as u32), ..Symbol::default() });
            self.by_name.push(symbol);
        }
        self.by_name[number]
    }

    fn add(&mut self, symbol: Symbol) -> SymbolId {
        self.all.push(symbol);
        SymbolId(self.all.len() as u32 - 1)
    }

    /// A label without a name, for `.`.
    pub(crate) fn anonymous_label(&mut self, address: Address) -> SymbolId {
        self.add(Symbol { definition: Definition::Label(address), ..Symbol::default() })
    }

    /// What `1b` stands for, if there has been such a label.
    pub(crate) fn last_numbered(&self, number: u64) -> Option<SymbolId> {
        self.numbered.get(&number)?.last
    }

    /// What `1f` stands for.
    pub(crate) fn next_numbered(&mut self, number: u64) -> SymbolId {
        if let Some(next) = self.numbered.get(&number).and_then(|label| label.next) {
            return next;
        }
        let next = self.add(Symbol::default());
        self.numbered.entry(number).or_default().next = Some(next);
        next
    }

    /// The symbol that `1:` defines here. From now on `1b` stands for it.
    pub(crate) fn pass_numbered(&mut self, number: u64) -> SymbolId {
        let symbol = self.next_numbered(number);
        self.numbered.insert(number, NumberedLabel { last: Some(symbol), next: None });
        symbol
    }

    /// Returns whether a statement or the machine has defined `symbol`, in whatever way.
    pub fn is_defined(&self, symbol: SymbolId) -> bool {
        !matches!(self.all[symbol.index()].definition, Definition::Undefined)
    }

    /// Returns whether `symbol` is one of [`Symbols::predefine`].
    pub fn is_predefined(&self, symbol: SymbolId) -> bool {
        matches!(self.all[symbol.index()].definition, Definition::Predefined(_))
    }

    /// Returns the address of `symbol`, if it is a label.
    #[inline]
    pub fn address(&self, symbol: SymbolId) -> Option<Address> {
        match self.all[symbol.index()].definition {
            Definition::Label(address) => Some(address),
            _ => None,
        }
    }

    /// Makes `symbol` a label at `address`. Returns `false` if it is already defined.
    pub fn define_label(&mut self, symbol: SymbolId, address: Address) -> bool {
        self.define(symbol, Definition::Label(address))
    }

    /// Defines `symbol` as one whose address a linker picks, as `.comm` does. Returns `false` if it
    /// is already defined.
    pub fn define_external(&mut self, symbol: SymbolId) -> bool {
        self.define(symbol, Definition::External)
    }

    /// Defines a variable of the machine's own. The text may assign it other constants. If the name
    /// is already defined, it stays as it is.
    pub fn predefine(&mut self, name: &str, value: i64) -> SymbolId {
        let symbol = self.intern(name);
        self.define(symbol, Definition::Predefined(value));
        symbol
    }

    /// Returns the value of a [predefined](Symbols::predefine) variable, for the machine to change.
    #[inline]
    pub fn predefined_mut(&mut self, symbol: SymbolId) -> Option<&mut i64> {
        match &mut self.all[symbol.index()].definition {
            Definition::Predefined(value) => Some(value),
            _ => None,
        }
    }

    /// Defines a variable before the text is read, as the option `--defsym` of other assemblers
    /// does. Returns `false` if the name is that of a label.
    pub fn set(&mut self, name: &str, value: i64) -> bool {
        let symbol = self.intern(name);
        self.assign(symbol, value.into(), false)
    }

    /// Lets expressions call `name`. `compute` returns `None` for arguments that it refuses.
    ///
    /// With an `arity` of `None` the function takes one or more arguments, and `compute` is called
    /// with two at a time: the result so far, and the next.
    pub fn define_function(
        &mut self,
        name: &'static str,
        arity: Option<usize>,
        compute: impl Fn(&[i64]) -> Option<i64> + 'static,
    ) {
        self.functions.push(Function { name, arity, compute: Box::new(compute) });
    }

    /// Lets `specifier` follow a symbol. If one is the start of another, define the longer first.
    pub fn define_specifier(&mut self, specifier: Specifier) {
        self.specifiers.push(specifier);
    }

    fn define(&mut self, symbol: SymbolId, definition: Definition) -> bool {
        if self.is_defined(symbol) {
            return false;
        }
        let entry = &mut self.all[symbol.index()];
        entry.definition = definition;
        if let Some(waiter) = entry.first_waiter.take() {
            self.wake(waiter);
        }
        true
    }

    /// Gives a variable a value from here on. Returns `false` if the symbol cannot take one.
    pub(crate) fn assign(&mut self, variable: SymbolId, term: Term, is_final: bool) -> bool {
        let term = match term.0 {
            TermKind::Constant(_) => term,
            _ => self.build(Operation::Assigned { variable, term }),
        };
        match &mut self.all[variable.index()].definition {
            Definition::Variable { current, is_final: false, .. } if !is_final => {
                *current = term;
                true
            }
            _ => {
                self.define(variable, Definition::Variable { first: term, current: term, is_final })
            }
        }
    }

    /// Ends the text: from now on an undefined symbol is an address that some other object has.
    pub(crate) fn close(&mut self) {
        self.is_closed = true;
        for index in 0..self.all.len() {
            if let Some(waiter) = self.all[index].first_waiter.take() {
                self.wake(waiter);
            }
        }
    }
}

/// Evaluating.
impl Symbols {
    /// Returns the expression that the name of `symbol` stands for at this point of the text.
    #[inline]
    pub fn term(&self, symbol: SymbolId) -> Term {
        match self.all[symbol.index()].definition {
            Definition::Variable { current, .. } => current,
            Definition::Predefined(value) => value.into(),
            _ => Term(TermKind::Symbol(symbol)),
        }
    }

    /// Returns the value of `term`.
    ///
    /// # Errors
    /// If it depends on a symbol that may yet be defined or on itself, or an operation in it fails.
    #[inline]
    pub fn value(&self, term: Term) -> Result<Value, ValueError> {
        self.look_up(term).map_err(ValueError)
    }

    /// Returns the value of `term` as a plain number.
    ///
    /// # Errors
    /// As for [`Symbols::value`], and if an address is left in the value.
    #[inline]
    pub fn number(&self, term: Term) -> Result<i64, ValueError> {
        let value = self.value(term)?;
        self.require_number(value, "expected a constant, not an address").map_err(ValueError)
    }

    /// Returns the message for `error`.
    pub fn explain(&self, error: ValueError) -> String {
        let mut obstacle = error.0;
        for _ in 0..MAX_TRACE {
            obstacle = match obstacle {
                Obstacle::Invalid(reason) => return reason.into(),
                Obstacle::Undefined(symbol) => return self.undefined_message(symbol),
                Obstacle::Symbol(symbol) => {
                    let undefined = self.undefined_message(symbol);
                    return format!("{undefined} before this line, which needs its value");
                }
                Obstacle::Node(node) => match self.nodes[node.index()].state {
                    State::Waiting { on, .. } if !self.is_closed => on,
                    _ => return "the value depends on itself".into(),
                },
            };
        }
        "the value is not known at this line, which needs it".into()
    }

    /// Returns the message that says that `symbol` is not defined.
    pub fn undefined_message(&self, symbol: SymbolId) -> String {
        match self.name(symbol) {
            "" => "the numbered label is not defined".into(),
            name => format!("`{}` is not defined", isaforge_core::text::excerpt(name)),
        }
    }

    #[inline]
    fn look_up(&self, term: Term) -> Result<Value, Obstacle> {
        match term.0 {
            TermKind::Constant(constant) => Ok(Value::of(constant)),
            TermKind::Symbol(symbol) => self.first_value(symbol),
            TermKind::Node(node) => match self.nodes[node.index()].state {
                State::Waiting { .. } => Err(Obstacle::Node(node)),
                State::Done(result) => result,
            },
        }
    }

    fn first_value(&self, symbol: SymbolId) -> Result<Value, Obstacle> {
        match self.all[symbol.index()].definition {
            Definition::Undefined if !self.is_closed => Err(Obstacle::Symbol(symbol)),
            Definition::Variable { first, .. } => self.look_up(first),
            Definition::Predefined(value) => Ok(Value::of(value)),
            Definition::Label(address) if self.labels_are_numbers => {
                Ok(Value { depends_on_layout: true, labels: 1, ..Value::of(address.offset as i64) })
            }
            _ => Ok(Value { plus: Some(symbol), ..Value::default() }),
        }
    }

    #[inline]
    fn require_number(&self, value: Value, if_address: &'static str) -> Result<i64, Obstacle> {
        match value.plus.or(value.minus) {
            None => Ok(value.constant),
            Some(symbol) if self.is_defined(symbol) => Err(Obstacle::Invalid(if_address)),
            Some(symbol) => Err(Obstacle::Undefined(symbol)),
        }
    }

    /// The term for `operation`: a constant if it already comes to one, and otherwise a new node.
    pub(crate) fn build(&mut self, operation: Operation) -> Term {
        let node = NodeId(self.nodes.len() as u32);
        let (state, obstacle) = match self.compute(&operation) {
            Ok(value) if value.number().is_some() && !value.depends_on_layout => {
                return value.constant.into();
            }
            Err(on @ (Obstacle::Symbol(_) | Obstacle::Node(_))) => {
                (State::Waiting { operation, on }, Some(on))
            }
            result => (State::Done(result), None),
        };
        self.nodes.push(Node { state, first_waiter: None, next_waiter: None });
        if let Some(obstacle) = obstacle {
            self.enlist(node, obstacle);
        }
        Term(TermKind::Node(node))
    }

    /// Adds `node` to those that wait on `obstacle`.
    fn enlist(&mut self, node: NodeId, obstacle: Obstacle) {
        let list = match obstacle {
            Obstacle::Symbol(symbol) => &mut self.all[symbol.index()].first_waiter,
            Obstacle::Node(other) => &mut self.nodes[other.index()].first_waiter,
            Obstacle::Undefined(_) | Obstacle::Invalid(_) => return,
        };
        self.nodes[node.index()].next_waiter = list.replace(node);
    }

    /// Tries a list of waiters again, and then those that waited on them. Chains may be as long as
    /// the text, so this must not recurse.
    fn wake(&mut self, first: NodeId) {
        let mut woken = vec![first];
        while let Some(node) = woken.pop() {
            woken.extend(self.nodes[node.index()].next_waiter.take());
            let State::Waiting { operation, .. } = &self.nodes[node.index()].state else {
                continue;
            };
            let result = self.compute(operation);
            let entry = &mut self.nodes[node.index()];
            match (result, &mut entry.state) {
                (
                    Err(next @ (Obstacle::Symbol(_) | Obstacle::Node(_))),
                    State::Waiting { on, .. },
                ) => {
                    *on = next;
                    self.enlist(node, next);
                }
                _ => {
                    entry.state = State::Done(result);
                    woken.extend(entry.first_waiter.take());
                }
            }
        }
    }

    fn compute(&self, operation: &Operation) -> Result<Value, Obstacle> {
        let number = |value| {
            self.require_number(value, "an address can only be added to and subtracted from")
        };
        match *operation {
            Operation::Binary { operator, left, right } => {
                let (left, right) = (self.look_up(left)?, self.look_up(right)?);
                match operator {
                    "+" => return self.sum(left, right),
                    "-" => return self.sum(left, negated(right)?),
                    _ => {}
                }
                let constant = expression::apply(operator, number(left)?, number(right)?)
                    .ok_or(Obstacle::Invalid("division by zero"))?;
                let depends_on_layout = left.depends_on_layout || right.depends_on_layout;
                let labels = i32::from(left.is_address() || right.is_address());
                Ok(Value { depends_on_layout, labels, ..Value::of(constant) })
            }
            Operation::Call { function, ref arguments } => {
                let numbers = arguments.iter().map(|&argument| number(self.look_up(argument)?));
                let numbers = numbers.collect::<Result<Vec<_>, _>>()?;
                (self.functions[function].compute)(&numbers)
                    .map(Value::of)
                    .ok_or(Obstacle::Invalid("the function has no value for these arguments"))
            }
            Operation::Specified { symbol, term, specifier } => {
                let Specifier { kind, of_number, .. } = self.specifiers[specifier];
                let value = self.look_up(term)?;
                Ok(match (value.number(), of_number) {
                    // Whoever writes a specifier expects the room of a relocation, not the shortest
                    // encoding of the number that it happens to be.
                    (Some(whole), Some(part)) => {
                        Value { depends_on_layout: true, ..Value::of(part(whole)) }
                    }
                    (Some(_), None) => {
                        Value { plus: Some(symbol), specifier: Some(kind), ..Value::default() }
                    }
                    (None, _) => Value { specifier: Some(kind), ..value },
                })
            }
            Operation::Assigned { variable, term } => {
                let value = self.look_up(term)?;
                let is_address =
                    value.plus.is_some() && value.minus.is_none() && value.specifier.is_none();
                Ok(Value { alias: if is_address { Some(variable) } else { value.alias }, ..value })
            }
        }
    }

    /// Adds two values. A label that is added cancels one of the same section that is subtracted.
    fn sum(&self, mut left: Value, mut right: Value) -> Result<Value, Obstacle> {
        self.cancel(&mut left, &mut right);
        self.cancel(&mut right, &mut left);
        if left.plus.is_some() && right.plus.is_some()
            || left.minus.is_some() && right.minus.is_some()
        {
            return Err(NO_RELOCATION);
        }
        Ok(Value {
            constant: left.constant.wrapping_add(right.constant),
            plus: left.plus.or(right.plus),
            minus: left.minus.or(right.minus),
            alias: left.alias.or(right.alias),
            specifier: left.specifier.or(right.specifier),
            depends_on_layout: left.depends_on_layout || right.depends_on_layout,
            labels: left.labels.wrapping_add(right.labels),
        })
    }

    /// Replaces the label that `adding` adds and the one that `subtracting` subtracts by their
    /// distance, if that is known.
    fn cancel(&self, adding: &mut Value, subtracting: &mut Value) {
        let address = |symbol: Option<SymbolId>| self.address(symbol?);
        if let (Some(to), Some(from)) = (address(adding.plus), address(subtracting.minus))
            && to.section == from.section
            && adding.specifier.is_none()
        {
            let distance = to.offset.wrapping_sub(from.offset);
            adding.constant = adding.constant.wrapping_add_unsigned(distance);
            adding.depends_on_layout = true;
            adding.plus = None;
            adding.alias = None;
            subtracting.minus = None;
        }
    }
}

fn negated(value: Value) -> Result<Value, Obstacle> {
    if value.specifier.is_some() {
        return Err(NO_RELOCATION);
    }
    let constant = value.constant.wrapping_neg();
    let labels = value.labels.wrapping_neg();
    Ok(Value { constant, labels, plus: value.minus, minus: value.plus, alias: None, ..value })
}
