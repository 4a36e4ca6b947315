//! The tables that describe operands: where their bits are, and how those read as text.

use super::isa::Classes;
use crate::Role;
use crate::bits::Bits;
pub use crate::bits::word::{Piece, Word, piece};

/// A name for a value, or with a `count`, a name followed by a number for each of a run of values.
#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    pub value: u32,
    /// The number that stands for `value`.
    pub first: u16,
    pub count: u16,
    pub classes: Classes,
}

pub const fn entry(name: &'static str, value: u32, classes: Classes) -> Entry {
    Entry { name, value, first: 0, count: 0, classes }
}

pub const fn run(name: &'static str, first: u16, last: u16, value: u32, classes: Classes) -> Entry {
    Entry { name, value, first, count: last - first + 1, classes }
}

impl Entry {
    #[inline]
    pub fn covers(&self, value: u64) -> bool {
        value.wrapping_sub(self.value.into()) < self.count.max(1).into()
    }

    /// The number that follows the name for a `value` that it covers; none if it is no run.
    #[inline]
    pub fn number_of(&self, value: u64) -> Option<u64> {
        (self.count != 0).then(|| value - u64::from(self.value) + u64::from(self.first))
    }

    /// The value that the name and `number` stand for, if the run has that number.
    #[inline]
    pub fn value_of(&self, number: u64) -> Option<u64> {
        let step = number.wrapping_sub(self.first.into());
        (step < self.count.into()).then(|| u64::from(self.value) + step)
    }
}

/// How an operand's value reads as text.
#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    pub shape: Shape,
    /// The text before the value.
    pub keyword: &'static str,
    pub default: u64,
    /// The parser takes the default if the operand is left out.
    pub optional: bool,
    /// The printer shows even the default.
    pub always: bool,
    /// For hooks, a count whose meaning is the hook's.
    pub size: u8,
    /// An index into the tables of names.
    pub table: u8,
    /// For hooks, the grammar's traits.
    pub traits: u64,
}

impl Kind {
    pub const PLAIN: Self = Self {
        name: "",
        shape: Shape::Flag,
        keyword: "",
        default: 0,
        optional: false,
        always: false,
        size: 0,
        table: 0,
        traits: 0,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Number(Number),
    /// A name from the kind's table; with `numbers`, a value that has no name is a number.
    Names {
        numbers: bool,
    },
    /// The keyword alone, if the value is not zero.
    Flag,
    /// `[a,b,c]`, from the lowest bits up. If `partial`, trailing items may be left out.
    List {
        bits: u8,
        count: u8,
        partial: bool,
    },
    Hook(u8),
    /// The bits of a floating-point number.
    Float(Float),
    /// Neighbouring registers of the kind's table, as [`Notation::range`] spells them.
    Range,
}

/// A format of floating-point numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    F16,
    Bf16,
    F32,
    F64,
}

/// The text shows `field * scale + bias`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub width: u8,
    pub signed: bool,
    /// The parser takes the same bits with either sign.
    pub wraps: bool,
    /// It is a distance to another instruction.
    pub relative: bool,
    pub scale: u32,
    pub bias: i32,
    pub min: i64,
    pub max: i64,
    /// The least magnitude that prints in hexadecimal.
    pub hex_from: u64,
}

impl Number {
    /// The number that the field value `raw` stands for.
    #[inline]
    pub fn decode(&self, raw: u64) -> i64 {
        let spare = if self.signed { 64 - self.width } else { 0 };
        let field = ((raw << spare) as i64) >> spare;
        field.wrapping_mul(self.scale.into()).wrapping_add(self.bias.into())
    }
}

/// What a relative number counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    /// The first byte of its instruction.
    Start,
    /// The byte after its instruction.
    End,
    /// The start of the program, so that it is an address.
    Origin,
}

/// The facts about an operand's kind that [`Kind`], which cannot grow, has no field for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Notation {
    /// What stands before a number that is not negative: nothing, or a `+` and perhaps a blank.
    pub sign: &'static str,
    pub anchor: Anchor,
    /// How many bytes a relative number of 1 spans.
    pub unit: u32,
    /// How many registers of the kind's table it stands for; zero if those are not registers.
    pub registers: u8,
    /// The text of a [`Shape::Range`].
    pub range: &'static [RangePart],
    /// The table that names its registers in effects, if its own names only parts of them.
    pub names: Option<u8>,
    /// Another keyword that the parser takes for a modifier; empty for none.
    pub synonym: &'static str,
    /// Whether it only keeps bits that the hardware does not look at.
    pub is_ignored: bool,
}

/// A part of the text of a range of registers.
#[derive(Clone, Copy, Debug)]
pub enum RangePart {
    Text(&'static str),
    /// The number of the first register.
    First,
    /// The number of the last register.
    Last,
}

impl Notation {
    pub const PLAIN: Self = Self {
        sign: "",
        anchor: Anchor::Start,
        unit: 1,
        registers: 0,
        range: &[],
        names: None,
        synonym: "",
        is_ignored: false,
    };

    pub const fn with_sign(self, sign: &'static str) -> Self {
        Self { sign, ..self }
    }

    pub const fn with_distance(self, anchor: Anchor, unit: u32) -> Self {
        Self { anchor, unit, ..self }
    }

    pub const fn with_registers(self, registers: u8) -> Self {
        Self { registers, ..self }
    }

    pub const fn with_range(self, range: &'static [RangePart]) -> Self {
        Self { range, ..self }
    }

    pub const fn with_names(self, names: Option<u8>) -> Self {
        Self { names, ..self }
    }

    pub const fn with_synonym(self, synonym: &'static str) -> Self {
        Self { synonym, ..self }
    }

    pub const fn with_ignored(self) -> Self {
        Self { is_ignored: true, ..self }
    }

    /// The address that a relative number counts from, in an instruction of `size` bytes that
    /// stands at `address`.
    pub fn base(&self, address: u64, size: usize) -> u64 {
        match self.anchor {
            Anchor::Start => address,
            Anchor::End => address.wrapping_add(size as u64),
            Anchor::Origin => 0,
        }
    }

    /// The address that the relative number `distance` leads to from such an instruction.
    pub fn target(&self, distance: i64, address: u64, size: usize) -> u64 {
        self.base(address, size).wrapping_add_signed(distance.wrapping_mul(self.unit.into()))
    }
}

/// An operand or a modifier: some bits of an instruction, read as a kind.
#[derive(Debug)]
pub struct Operand {
    /// Empty for text that only looks like an operand, such as a closing bracket.
    pub name: &'static str,
    /// The punctuation that leads up to it.
    pub before: &'static str,
    pub role: Role,
    pub kind: &'static Kind,
    pub notation: &'static Notation,
    /// The pieces that it owns, and then those that it only watches.
    pub pieces: &'static [Piece],
    pub owned: u8,
    /// The bits of the value that the owned pieces hold.
    pub room: u64,
    /// The other bits of the value.
    pub base: u64,
}

/// The last `watched` of `pieces` belong to other operands.
pub const fn operand(
    name: &'static str,
    before: &'static str,
    role: Role,
    kind: &'static Kind,
    base: u64,
    watched: u8,
    pieces: &'static [Piece],
) -> Operand {
    let owned = pieces.len() - watched as usize;
    let (mut room, mut index) = (0, 0);
    while index < owned {
        room |= (pieces[index].mask as u64) << pieces[index].shift;
        index += 1;
    }
    let (notation, owned, base) = (&Notation::PLAIN, owned as u8, base & !room);
    Operand { name, before, role, kind, notation, pieces, owned, room, base }
}

impl Operand {
    pub const fn with_notation(self, notation: &'static Notation) -> Self {
        Self { notation, ..self }
    }

    #[inline]
    pub fn read(&self, bits: &Bits) -> u64 {
        match self.pieces {
            [only] => self.base | bits.piece(*only),
            pieces => self.base | bits.get(pieces),
        }
    }

    #[inline]
    pub fn write(&self, bits: &mut Bits, value: u64) {
        bits.set(&self.pieces[..self.owned.into()], value);
    }

    /// Whether `value` is the one that it has when the text leaves it out.
    #[inline]
    pub fn is_default(&self, value: u64) -> bool {
        (value ^ self.kind.default) & self.room == 0
    }
}
