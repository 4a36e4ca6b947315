//! Operands, the expressions that they may hold, and addresses.

use super::{Float, Integer, Name};
use crate::types::Type;

pub(crate) struct NamedConstant {
    pub(crate) name: &'static str,
    pub(crate) value: i64,
}

/// The one predefined constant.
pub(crate) const WARP_SIZE: NamedConstant = NamedConstant { name: "WARP_SZ", value: 32 };

/// An operand that is no address, or an initializer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Operand {
    /// A register, variable, label or function.
    Name(Name),
    /// An integer.
    Integer(Integer),
    /// A floating-point number.
    Float(Float),
    /// `_`, which discards a result.
    Sink,
    /// `{a, b}`
    Vector(Box<[Operand]>),
    /// Anything made of other operands.
    Expression(Box<Expression>),
}

impl Operand {
    /// The name, if the operand is nothing else.
    pub fn as_name(&self) -> Option<&Name> {
        match self {
            Self::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The elements of a vector; any other operand is its own only element.
    pub fn elements(&self) -> &[Self] {
        match self {
            Self::Vector(elements) => elements,
            scalar => std::slice::from_ref(scalar),
        }
    }

    pub(crate) fn as_expression(&self) -> Option<&Expression> {
        match self {
            Self::Expression(expression) => Some(expression),
            _ => None,
        }
    }

    /// The register or symbol at the heart of `a`, `!a`, `-a`, `a+4` or `a[1]`.
    pub(crate) fn base(&self) -> Option<&Name> {
        match self {
            Self::Name(name) => Some(name).filter(|name| *name != WARP_SIZE.name),
            Self::Expression(expression) => match &**expression {
                Expression::Unary(_, inner) | Expression::Offset(inner, _) => inner.base(),
                Expression::Element(name, _) => Some(name),
                _ => None,
            },
            _ => None,
        }
    }
}

impl From<Name> for Operand {
    fn from(name: Name) -> Self {
        Self::Name(name)
    }
}

impl From<&Name> for Operand {
    fn from(name: &Name) -> Self {
        Self::Name(name.clone())
    }
}

impl From<Integer> for Operand {
    fn from(integer: Integer) -> Self {
        Self::Integer(integer)
    }
}

impl From<Float> for Operand {
    fn from(float: Float) -> Self {
        Self::Float(float)
    }
}

impl From<Expression> for Operand {
    fn from(expression: Expression) -> Self {
        Self::Expression(Box::new(expression))
    }
}

impl<T: Into<Operand>> FromIterator<T> for Operand {
    /// A vector of the items.
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Vector(items.into_iter().map(Into::into).collect())
    }
}

/// An operand that is made of others.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Expression {
    /// An operator before a constant; or `!` before a predicate, or `-` before a video operand.
    Unary(UnaryOperator, Operand),
    /// An operator between two constants, or `-` between two labels of a section.
    Binary(Operand, BinaryOperator, Operand),
    /// `condition ? then : otherwise`
    Conditional(Operand, Operand, Operand),
    /// `(.s64)a` or `(.u64)a`
    Cast(Type, Operand),
    /// `(a)`
    Parenthesized(Operand),
    /// `name+constant`, or `generic(name)+constant`
    Offset(Operand, Operand),
    /// `array[index]`
    Element(Name, Operand),
    /// `generic(name)`, in an initializer
    Generic(Name),
    /// `0xFF00(a)`, one byte of an address or a number, in an initializer
    Mask(Integer, Operand),
    /// `member = value`, in the initializer of a texture, sampler or surface
    Member(Name, Operand),
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum UnaryOperator {
    /// `+`
    Plus,
    /// `-`
    Negate,
    /// `!`
    Not,
    /// `~`
    Complement,
}

impl UnaryOperator {
    pub(crate) const ALL: [Self; 4] = [Self::Plus, Self::Negate, Self::Not, Self::Complement];

    pub(crate) fn mark(self) -> u8 {
        b"+-!~"[self as usize]
    }
}

macro_rules! binary_operators {
    ($($variant:ident $text:literal $precedence:literal,)*) => {
        /// An operator with two operands. Precedence is as in C.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[non_exhaustive]
        pub enum BinaryOperator {
            $(#[doc = concat!("`", $text, "`")] $variant,)*
        }

        impl BinaryOperator {
            pub(crate) fn from_text(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub(crate) fn text(self) -> &'static str {
                [$($text),*][self as usize]
            }

            /// Higher binds tighter; `?:` has 0.
            pub(crate) fn precedence(self) -> u8 {
                [$($precedence),*][self as usize]
            }
        }
    };
}

binary_operators! {
    Multiply "*" 10,
    Divide "/" 10,
    Remainder "%" 10,
    Add "+" 9,
    Subtract "-" 9,
    ShiftLeft "<<" 8,
    ShiftRight ">>" 8,
    Less "<" 7,
    LessOrEqual "<=" 7,
    Greater ">" 7,
    GreaterOrEqual ">=" 7,
    Equal "==" 6,
    NotEqual "!=" 6,
    BitAnd "&" 5,
    BitXor "^" 4,
    BitOr "|" 3,
    And "&&" 2,
    Or "||" 1,
}

/// A memory operand: `[base+offset]`, `[base]`, `[offset]` or `array[index]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Address {
    /// A register or a variable.
    pub base: Option<Name>,
    /// A constant, in bytes; or the index of an element, if `indexed` is set.
    pub offset: Option<Operand>,
    /// Whether it is written `array[index]`.
    pub indexed: bool,
    /// Whether `.unified` follows it.
    pub unified: bool,
}

impl Address {
    /// Creates the address `[base]`.
    pub fn new(base: Name) -> Self {
        Self { base: Some(base), ..Self::default() }
    }

    /// Creates the address `[base+offset]`, where `offset` is in bytes.
    pub fn with_offset(base: Name, offset: i64) -> Self {
        Self { offset: Some(offset.into()), ..Self::new(base) }
    }

    /// The address as the source of a `mov`: `base+offset`, `base`, `offset` or `array[index]`. For a
    /// variable, that is its address within its own state space.
    pub fn to_operand(&self) -> Operand {
        match (self.base.clone(), self.offset.clone()) {
            (Some(array), Some(index)) if self.indexed => Expression::Element(array, index).into(),
            (Some(base), Some(offset)) => Expression::Offset(base.into(), offset).into(),
            (Some(base), None) => base.into(),
            (None, offset) => offset.unwrap_or(0.into()),
        }
    }
}

impl From<Name> for Address {
    fn from(base: Name) -> Self {
        Self::new(base)
    }
}

impl From<&Name> for Address {
    fn from(base: &Name) -> Self {
        Self::new(base.clone())
    }
}
