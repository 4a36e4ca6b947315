//! Between the generated structs and the engine: building one, and taking one apart.
//!
//! A form's `build` function takes its fields from a [`Parsed`], and its [`Fields`] hands them to a
//! [`Sink`]. Both go in the order of the syntax, so the engine needs to know no field by name.

use isaforge_core::Span;

use super::{Choice, Descriptor, Link};
use crate::{Address, Expression, Operand};

/// An enum of the words that may stand in one place of an instruction.
pub trait Modifier: Copy + 'static {
    /// Every value.
    const ALL: &[Self];

    /// The word of each of [`Modifier::ALL`].
    #[doc(hidden)]
    const WORDS: &[&str];

    /// The word, without its dot.
    fn as_str(self) -> &'static str;

    /// The value that is spelled `word`, without a dot.
    fn from_word(word: &str) -> Option<Self> {
        Self::WORDS.iter().position(|known| *known == word).map(|index| Self::ALL[index])
    }
}

/// An operand of any shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperandRef<'a> {
    /// A register, a constant or a vector.
    Value(&'a Operand),
    /// A memory operand.
    Address(&'a Address),
    /// The arguments or results of a call.
    List(&'a [Operand]),
}

/// An operand of any shape, to edit.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperandMut<'a> {
    /// A register, a constant or a vector.
    Value(&'a mut Operand),
    /// A memory operand.
    Address(&'a mut Address),
    /// The arguments or results of a call.
    List(&'a mut Vec<Operand>),
}

macro_rules! borrow_as {
    ($($variant:ident($ty:ty)),*) => {$(
        impl<'a> From<&'a $ty> for OperandRef<'a> {
            fn from(operand: &'a $ty) -> Self {
                Self::$variant(operand)
            }
        }

        impl<'a> From<&'a mut $ty> for OperandMut<'a> {
            fn from(operand: &'a mut $ty) -> Self {
                Self::$variant(operand)
            }
        }
    )*};
}

borrow_as!(Value(Operand), Address(Address), List(Vec<Operand>));

/// What each generated struct offers.
pub trait Fields {
    fn descriptor(&self) -> &'static Descriptor;

    fn unparse_to<'a>(&'a self, sink: &mut dyn Sink<'a>);

    /// One item for each operand of the descriptor.
    fn operands_mut(&mut self) -> Vec<Option<OperandMut<'_>>>;
}

/// Takes in an instruction: a word for each slot (`""` for none), and an item for each operand.
pub trait Sink<'a> {
    fn instruction(
        &mut self,
        form: &'static Descriptor,
        words: &[&'static str],
        operands: &[Option<OperandRef<'a>>],
    );
}

#[inline]
pub fn flag(set: bool, word: &'static str) -> &'static str {
    if set { word } else { "" }
}

#[inline]
pub fn word(modifier: impl OptionalModifier) -> &'static str {
    modifier.word()
}

pub trait OptionalModifier {
    fn word(self) -> &'static str;
}

impl<M: Modifier> OptionalModifier for M {
    #[inline]
    fn word(self) -> &'static str {
        self.as_str()
    }
}

impl<M: Modifier> OptionalModifier for Option<M> {
    #[inline]
    fn word(self) -> &'static str {
        self.map_or("", M::as_str)
    }
}

/// An instruction, taken apart.
pub(crate) struct Parts<'a> {
    pub(crate) choice: Choice,
    /// The operands that are given.
    pub(crate) operands: Vec<OperandRef<'a>>,
}

impl<'a> Parts<'a> {
    pub(crate) fn of(fields: &'a dyn Fields) -> Self {
        let mut parts = None;
        fields.unparse_to(&mut parts);
        parts.expect("every form calls its sink")
    }
}

impl<'a> Sink<'a> for Option<Parts<'a>> {
    fn instruction(
        &mut self,
        form: &'static Descriptor,
        words: &[&'static str],
        operands: &[Option<OperandRef<'a>>],
    ) {
        let choice = Choice { form, words: words.to_vec(), given: Some(given_set(operands)) };
        *self = Some(Parts { choice, operands: operands.iter().flatten().copied().collect() });
    }
}

/// The [`Parsed::variants`] of `form` with a word for each slot.
pub(super) fn variants(form: &Descriptor, words: &[&str]) -> Vec<u16> {
    let mut variants = Vec::with_capacity(words.len());
    for (slot, word) in form.slots.iter().zip(words).filter(|(slot, _)| !slot.name.is_empty()) {
        let position = || slot.variants.iter().position(|own| own == word).unwrap_or(0);
        variants.push(if word.is_empty() { ABSENT } else { position() as u16 });
    }
    variants
}

/// The [`Parsed::optional`] of `form`, where `given` has a bit for each of its operands.
pub(super) fn optional_set(form: &Descriptor, given: u32) -> u32 {
    let optional = form.operands.iter().enumerate().filter(|(_, operand)| operand.optional);
    optional.rfold(0, |set, (index, _)| set << 1 | given >> index & 1)
}

/// One bit for each operand that is given, the first one lowest.
#[inline]
pub(super) fn given_set(operands: &[Option<OperandRef<'_>>]) -> u32 {
    operands.iter().rev().fold(0, |set, operand| set << 1 | u32::from(operand.is_some()))
}

/// An operand as it was read, before its form is known.
pub(crate) struct Piece {
    pub(crate) item: Item,
    pub(crate) link: Link,
    pub(crate) span: Span,
}

impl From<Item> for Piece {
    /// A piece that stood in no text. `build` looks at nothing but its item.
    fn from(item: Item) -> Self {
        Self { item, link: Link::Comma, span: Span::default() }
    }
}

/// An operand of any shape, owned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    Value(Operand),
    Address(Address),
    List(Vec<Operand>),
}

impl Item {
    #[inline]
    pub(crate) fn as_ref(&self) -> OperandRef<'_> {
        match self {
            Self::Value(operand) => operand.into(),
            Self::Address(address) => address.into(),
            Self::List(list) => list.into(),
        }
    }

    pub(crate) fn as_mut(&mut self) -> OperandMut<'_> {
        match self {
            Self::Value(operand) => operand.into(),
            Self::Address(address) => address.into(),
            Self::List(list) => list.into(),
        }
    }
}

impl From<OperandRef<'_>> for Item {
    fn from(operand: OperandRef<'_>) -> Self {
        match operand {
            OperandRef::Value(operand) => Self::Value(operand.clone()),
            OperandRef::Address(address) => Self::Address(address.clone()),
            OperandRef::List(list) => Self::List(list.to_vec()),
        }
    }
}

/// Hands a generated `build` function its fields, in the order of the syntax. A plan has
/// checked that they are there and have the right shapes.
pub struct Parsed<'a> {
    /// For each slot that has a field: its variant, or 0 for a flag that is set, or `ABSENT`.
    pub(crate) variants: std::slice::Iter<'a, u16>,
    /// One bit for each optional operand, the next one lowest.
    pub(crate) optional: u32,
    pub(crate) pieces: std::vec::Drain<'a, Piece>,
}

/// The variant of a modifier that is left out.
const ABSENT: u16 = u16::MAX;

impl Parsed<'_> {
    fn variant(&mut self) -> usize {
        self.variants.next().copied().unwrap_or(ABSENT).into()
    }

    pub fn flag(&mut self) -> bool {
        self.variant() == 0
    }

    pub fn modifier<M: Modifier>(&mut self) -> M {
        M::ALL[self.variant()]
    }

    pub fn optional_modifier<M: Modifier>(&mut self) -> Option<M> {
        M::ALL.get(self.variant()).copied()
    }

    pub fn optional<T>(&mut self, take: fn(&mut Self) -> T) -> Option<T> {
        let given = self.optional & 1 == 1;
        self.optional >>= 1;
        given.then(|| take(self))
    }

    fn item(&mut self) -> Item {
        self.pieces.next().expect("the plan counted the operands").item
    }

    #[inline(never)]
    pub fn operand(&mut self) -> Operand {
        let Item::Value(operand) = self.item() else { unreachable!("the plan saw a value") };
        operand
    }

    #[inline(never)]
    pub fn address(&mut self) -> Address {
        match self.item() {
            Item::Address(address) => address,
            Item::Value(Operand::Expression(expression)) => {
                let Expression::Element(array, index) = *expression else {
                    unreachable!("the plan saw an element")
                };
                Address { offset: Some(index), indexed: true, ..Address::new(array) }
            }
            _ => unreachable!("the plan saw an address"),
        }
    }

    pub fn list(&mut self) -> Vec<Operand> {
        let Item::List(list) = self.item() else { unreachable!("the plan saw a list") };
        list
    }
}
