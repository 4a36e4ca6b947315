//! What declares names: variables, registers, parameters and functions.

use isaforge_core::Span;

use super::{Comment, Name, Operand, Statement, Text};
use crate::edit::FreshNumber;
use crate::types::{StateSpace, Type, VectorSize};

/// How a function or a variable links with other modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Linkage {
    /// `.extern`
    Extern,
    /// `.visible`
    Visible,
    /// `.weak`
    Weak,
    /// `.common`
    Common,
}

impl Linkage {
    pub(crate) const ALL: [Self; 4] = [Self::Extern, Self::Visible, Self::Weak, Self::Common];

    pub(crate) fn directive(self) -> &'static str {
        match self {
            Self::Extern => ".extern",
            Self::Visible => ".visible",
            Self::Weak => ".weak",
            Self::Common => ".common",
        }
    }
}

/// Registers or variables of one type: `.global .align 4 .u32 a, b[2] = {1, 2};`
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Declaration {
    /// `.visible` and the like.
    pub linkage: Option<Linkage>,
    /// Where the variables live.
    pub space: StateSpace,
    /// The alignments and attributes, in their order.
    pub qualifiers: Vec<Qualifier>,
    /// `.v2` or `.v4`.
    pub vector: Option<VectorSize>,
    /// The type of an element.
    pub ty: Type,
    /// What a kernel's parameter points to.
    pub pointer: Option<Pointer>,
    /// What is declared.
    pub variables: Vec<Variable>,
    /// How many of the qualifiers stand before the state space.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) leading_qualifiers: usize,
}

impl Declaration {
    /// Creates the declaration of one scalar `variable`, with no linkage or alignment.
    pub fn new(space: StateSpace, ty: Type, variable: impl Into<Variable>) -> Self {
        Self {
            linkage: None,
            space,
            qualifiers: Vec::new(),
            vector: None,
            ty,
            pointer: None,
            variables: vec![variable.into()],
            leading_qualifiers: 0,
        }
    }

    /// How many elements a vector has; 1 for a scalar.
    pub fn vector_length(&self) -> usize {
        self.vector.map_or(1, VectorSize::length)
    }

    /// The alignment that `.align` asks for.
    pub fn align(&self) -> Option<u64> {
        self.qualifiers.iter().rev().find_map(|qualifier| match qualifier {
            Qualifier::Align(bytes) => Some(*bytes),
            Qualifier::Attributes(_) => None,
        })
    }
}

/// What may stand beside the state space of a [`Declaration`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Qualifier {
    /// `.align 8`
    Align(u64),
    /// `.attribute(...)`
    Attributes(Vec<Attribute>),
}

/// An item of `.attribute(...)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Attribute {
    /// `.managed`
    Managed,
    /// `.unified(high, low)`
    Unified(u64, u64),
}

/// What follows a parameter's type: `.ptr .global .align 16`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Pointer {
    /// The state space of what is pointed to; generic if there is none.
    pub space: Option<StateSpace>,
    /// The alignment of what is pointed to.
    pub align: Option<u64>,
    /// Whether `.align` stands without `.ptr`.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) implicit: bool,
}

/// One name of a [`Declaration`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Variable {
    /// The name, or the prefix of the names if there is a `count`.
    pub name: Name,
    /// The `N` of `%r<N>`, which declares `%r0` to `%r(N-1)`.
    pub count: Option<u64>,
    /// The sizes of an array, outermost first; `None` is `[]`.
    pub dimensions: Vec<Option<u64>>,
    /// What follows the `=`.
    pub initializer: Option<Operand>,
}

impl From<Name> for Variable {
    fn from(name: Name) -> Self {
        Self { name, count: None, dimensions: Vec::new(), initializer: None }
    }
}

/// Whether a [`Function`] is a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum FunctionKind {
    /// `.entry`
    Kernel,
    /// `.func`
    Device,
}

/// A kernel or a device function, defined or only declared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Function {
    /// `.visible` and the like.
    pub linkage: Option<Linkage>,
    /// `.entry` or `.func`.
    pub kind: FunctionKind,
    /// The items of `.attribute(...)`.
    pub attributes: Vec<Attribute>,
    /// The name.
    pub name: Name,
    /// The parameters, and the directives after them.
    pub signature: Signature,
    /// The statements, unless it is only declared.
    pub body: Option<Vec<Statement>>,
    /// Whether a declaration lacks its `;`, as ptxas allows.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) unterminated: bool,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) fresh: FreshNumber,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) head: HeadEnd,
}

/// Where a function's name ends in the text that it was read from.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub(crate) struct HeadEnd {
    pub(crate) offset: usize,
}

impl HeadEnd {
    /// The part of `whole` up to the name, or all of it for a function that was built.
    pub(crate) fn span_or(self, whole: Span) -> Span {
        if whole.range().contains(&self.offset) {
            Span::new(whole.start(), self.offset)
        } else {
            whole
        }
    }
}

impl PartialEq for HeadEnd {
    /// Like a span, it is no part of the function.
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Function {
    /// Creates a `.visible` function with no parameters and an empty body.
    pub fn new(kind: FunctionKind, name: Name) -> Self {
        Self {
            linkage: Some(Linkage::Visible),
            kind,
            attributes: Vec::new(),
            name,
            signature: Signature {
                parameters: Some(Parameters::default()),
                ..Signature::default()
            },
            body: Some(Vec::new()),
            unterminated: false,
            fresh: FreshNumber::default(),
            head: HeadEnd::default(),
        }
    }
}

/// What a [`Function`] or a call prototype takes and returns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Signature {
    /// The list before the name, if there is one.
    pub returns: Option<Parameters>,
    /// The list after the name, if there is one.
    pub parameters: Option<Parameters>,
    /// `.maxntid`, `.noreturn` and the like.
    pub directives: Vec<FunctionDirective>,
}

impl Signature {
    /// The declarations of the results.
    pub(crate) fn outputs(&self) -> impl ExactSizeIterator<Item = &Declaration> {
        declarations_of(self.returns.as_ref())
    }

    /// The declarations of the parameters.
    pub(crate) fn inputs(
        &self,
    ) -> impl ExactSizeIterator<Item = &Declaration> + DoubleEndedIterator {
        declarations_of(self.parameters.as_ref())
    }

    pub(crate) fn has_directive(&self, name: &str) -> bool {
        self.directives.iter().any(|directive| directive.name == name)
    }

    /// The results, and then the parameters.
    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.outputs().chain(self.inputs())
    }
}

fn declarations_of(
    list: Option<&Parameters>,
) -> impl ExactSizeIterator<Item = &Declaration> + DoubleEndedIterator {
    list.map_or(&[][..], |list| &list.items).iter().map(|item| &item.declaration)
}

/// A list of parameters in parentheses.
///
/// Equality ignores how it was laid out.
#[derive(Clone, Debug, Default, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Parameters {
    /// The parameters.
    pub items: Vec<Parameter>,
    /// The comments after the last one.
    pub comments: Vec<Comment>,
    /// Whether it was written on one line, and so prints on one.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) is_one_line: bool,
}

impl PartialEq for Parameters {
    fn eq(&self, other: &Self) -> bool {
        (&self.items, &self.comments) == (&other.items, &other.comments)
    }
}

/// One item of [`Parameters`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Parameter {
    /// The comments between the parameter before and this one.
    pub comments: Vec<Comment>,
    /// The parameter, as a declaration of one variable. In a prototype its name may be `_`.
    pub declaration: Declaration,
}

impl From<Declaration> for Parameter {
    fn from(declaration: Declaration) -> Self {
        Self { comments: Vec::new(), declaration }
    }
}

/// A directive between a function's parameters and its body: `.maxntid 256, 1, 1`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct FunctionDirective {
    /// The name, without its dot.
    pub name: Name,
    /// What follows the name.
    pub arguments: Vec<Argument>,
}

impl FunctionDirective {
    /// Creates the directive `.name`, where `name` has no dot.
    pub fn new(name: Name, arguments: impl IntoIterator<Item = Argument>) -> Self {
        Self { name, arguments: arguments.into_iter().collect() }
    }
}

/// An argument of a [`FunctionDirective`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Argument {
    /// A number.
    Integer(u64),
    /// A string.
    Text(Text),
}
