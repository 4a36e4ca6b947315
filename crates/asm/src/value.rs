//! Expressions, and the values that they come to.

/// A symbol of one run of the assembler. A name keeps its id however often it is assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub(crate) u32);

impl SymbolId {
    /// Returns its number, for a table beside the symbols. They are numbered from 0 without gaps.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A part of an expression that is more than a constant or a symbol.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeId(pub(crate) u32);

impl NodeId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// An expression that has been read, and whose value may depend on later symbols.
///
/// It means what it meant where it was read, even if a variable in it is assigned again.
/// [`Symbols::value`](crate::Symbols::value) evaluates it.
#[derive(Clone, Copy, Debug)]
pub struct Term(pub(crate) TermKind);

#[derive(Clone, Copy, Debug)]
pub(crate) enum TermKind {
    Constant(i64),
    /// The first definition that the symbol gets.
    Symbol(SymbolId),
    Node(NodeId),
}

impl From<i64> for Term {
    #[inline]
    fn from(constant: i64) -> Self {
        Self(TermKind::Constant(constant))
    }
}

/// The value of an expression: `plus - minus + constant`.
///
/// Only in a [relocatable](crate::Dialect::relocatable) dialect can a defined label stay in it.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Value {
    /// The part that is a plain number.
    pub constant: i64,
    /// The label or undefined symbol whose address is added.
    pub plus: Option<SymbolId>,
    /// The label or undefined symbol whose address is subtracted.
    pub minus: Option<SymbolId>,
    /// The variable that the expression named in place of `plus`, as `b` after `.set b, a + 4`. A
    /// linker may replace such an alias without replacing what it stands for.
    pub alias: Option<SymbolId>,
    /// The [`Specifier::kind`](crate::Specifier::kind) that followed `plus`.
    pub specifier: Option<u32>,
    /// Whether the place of a label went into `constant`, so that an edit of the text may change it.
    pub depends_on_layout: bool,
    /// Where labels are numbers: how many were added to `constant`, less those subtracted.
    pub(crate) labels: i32,
}

impl Value {
    #[inline]
    pub(crate) fn of(constant: i64) -> Self {
        Self { constant, ..Self::default() }
    }

    /// Returns whether it is a place in the program, as `start + 4` is and `end - start` is not.
    #[inline]
    pub fn is_address(&self) -> bool {
        self.labels != 0 || self.plus.is_some()
    }

    /// Returns the value as a plain number, unless an address is left in it.
    #[inline]
    pub fn number(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.constant)
    }
}

/// Why an expression has no value. [`Symbols::explain`](crate::Symbols::explain) puts it in words.
#[derive(Clone, Copy, Debug)]
pub struct ValueError(pub(crate) Obstacle);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Obstacle {
    /// The symbol may yet be defined.
    Symbol(SymbolId),
    /// The node has no value yet.
    Node(NodeId),
    /// The symbol has been named where a number is needed, and the text has ended without it.
    Undefined(SymbolId),
    Invalid(&'static str),
}
