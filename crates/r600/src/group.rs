//! ALU groups: the instructions that issue together, their slots and their literals.

use std::sync::LazyLock;

use isaforge_core::bits::v1::Piece;
use isaforge_core::bits::{Bits, InstructionSet};

use crate::operand::SOURCE_CHANNEL;
use crate::tables::{ISA, feature, option};
use crate::types::Isa;
use crate::{Context, Opcode, Select, Source, Target, Word};

/// A field that every ALU encoding of every target has at the same bits, so that a word which is
/// no instruction has it there too.
fn common_field(name: &str) -> &'static [Piece] {
    let encodings = ISA.encodings.iter().filter(|encoding| encoding.context == Context::Alu as u8);
    let field = encodings.flat_map(|encoding| encoding.fields).find(|field| field.name == name);
    let (_, pieces) = field.expect("the ALU encodings have this field").places[0];
    pieces
}

static LAST: LazyLock<&[Piece]> = LazyLock::new(|| common_field("last"));
static CHANNEL: LazyLock<&[Piece]> = LazyLock::new(|| common_field("dst_chan"));

/// One of the units that run an ALU group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Slot {
    /// The unit that writes channel x.
    X,
    /// The unit that writes channel y.
    Y,
    /// The unit that writes channel z.
    Z,
    /// The unit that writes channel w.
    W,
    /// The transcendental unit, which writes any channel. Cayman has none.
    T,
}

impl Slot {
    pub(crate) const ALL: [Self; 5] = [Self::X, Self::Y, Self::Z, Self::W, Self::T];

    /// Its letter in a listing.
    pub fn letter(self) -> char {
        b"xyzwt"[self as usize].into()
    }
}

/// The slots that an opcode may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Slots {
    /// Any of the five.
    Any,
    /// One of x, y, z and w.
    Vector,
    /// Only t.
    Trans,
    /// Several of x, y, z and w together: the instruction is repeated in each.
    Ganged,
}

impl Slots {
    /// Whether `slot` is one of them.
    pub fn contains(self, slot: Slot) -> bool {
        self == Self::Any || (self == Self::Trans) == (slot == Slot::T)
    }
}

impl Opcode {
    /// Where in a program it stands on `target`; nothing if the target lacks it.
    pub fn context(self, target: Target) -> Option<Context> {
        let engine = Isa::engine(target);
        engine.forms_of(self as u16).next().map(|form| Context::of_form(engine, form))
    }

    /// The slots that it may take on `target`; nothing unless it is an ALU instruction there.
    pub fn slots(self, target: Target) -> Option<Slots> {
        let engine = Isa::engine(target);
        let is_alu = |&form: &u16| Context::of_form(engine, form) == Context::Alu;
        let options = engine.layout(engine.forms_of(self as u16).find(is_alu)?).options;
        let (has, has_t) = (|option| options & option != 0, has_slot_t(target));
        Some(if has(option::TRANS) && has_t {
            Slots::Trans
        } else if has(option::TRANS | option::GANGED) {
            // Cayman has no slot t, and repeats a transcendental instruction in the others.
            Slots::Ganged
        } else if has(option::VECTOR) || !has_t {
            Slots::Vector
        } else {
            Slots::Any
        })
    }
}

fn has_slot_t(target: Target) -> bool {
    Isa::engine(target).variant.features & feature::SLOT_T != 0
}

/// The ALU instructions that issue together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Group {
    /// The instructions. Encoding sets `LAST` on the last of them, and clears it on the others.
    pub words: Vec<Word>,
    /// The values of `L.x` to `L.w`. The first [`Group::literal_count`] are encoded.
    pub literals: [u32; 4],
}

impl Group {
    /// A group of these instructions.
    pub fn new(words: impl IntoIterator<Item: Into<Word>>, literals: [u32; 4]) -> Self {
        Self { words: words.into_iter().map(Into::into).collect(), literals }
    }

    /// The slot of each word, or none where the slots that it may take are in use.
    ///
    /// An instruction goes to the unit of its result's channel. If that is taken, or cannot run it,
    /// it goes to t.
    pub fn slots(&self, target: Target) -> impl Iterator<Item = Option<Slot>> {
        let mut taken = [false; 5];
        let widest = if has_slot_t(target) { Slots::Any } else { Slots::Vector };
        self.words.iter().map(move |word| {
            let allowed =
                word.instruction().and_then(|instruction| instruction.opcode().slots(target));
            let choices = [Slot::ALL[word.bits().get(&CHANNEL) as usize], Slot::T];
            let is_free =
                |&slot: &Slot| allowed.unwrap_or(widest).contains(slot) && !taken[slot as usize];
            let slot = choices.into_iter().find(is_free)?;
            taken[slot as usize] = true;
            Some(slot)
        })
    }

    /// How many literals follow the instructions: 0, 2 or 4, to reach the last that one reads.
    pub fn literal_count(&self, target: Target) -> usize {
        let read = self.words.iter().fold(0, |all, word| all | word.literals_read(target));
        (u8::BITS - read.leading_zeros()).next_multiple_of(2) as usize
    }

    /// Its size in bytes, with its literals.
    pub fn size(&self, target: Target) -> usize {
        self.words.len() * Context::Alu.size() + self.literal_count(target) * 4
    }

    pub(crate) fn encode(&self, target: Target, out: &mut Vec<u8>) {
        for (index, word) in self.words.iter().enumerate() {
            out.extend(&*word.with_last(index + 1 == self.words.len()).encode());
        }
        let literals = &self.literals[..self.literal_count(target)];
        out.extend(literals.iter().flat_map(|literal| literal.to_le_bytes()));
    }
}

impl Word {
    pub(crate) fn is_last(&self) -> bool {
        self.bits().get(&LAST) != 0
    }

    pub(crate) fn with_last(mut self, last: bool) -> Self {
        let mut bits = self.bits();
        bits.set(&LAST, last.into());
        match &mut self {
            Self::Instruction(instruction) => instruction.raw.bits = bits,
            Self::Unknown(bytes) => *bytes = bits.encode(bytes.len()),
        }
        self
    }

    /// One bit for each of the group's literals that this ALU word needs.
    pub(crate) fn literals_read(&self, target: Target) -> u8 {
        let add = |all: u8, source: Source| match source.select {
            Select::Literal => all | 1 << source.channel as u8,
            // The first two literals hold the offsets and strides of a direct read.
            Select::Special(name) if name.starts_with("LDS_DIRECT") => all | 0b11,
            _ => all,
        };
        match self {
            Self::Instruction(instruction) => instruction.sources().fold(0, add),
            Self::Unknown(bytes) => likely_sources(target, Bits::load(bytes)).fold(0, add),
        }
    }
}

/// The two sources that every ALU encoding has room for.
fn likely_sources(target: Target, bits: Bits) -> impl Iterator<Item = Source> {
    [["src0_sel", "src0_chan"], ["src1_sel", "src1_chan"]].into_iter().map(move |names| {
        let [select, channel] = names.map(|name| bits.get(common_field(name)));
        Source::new(Isa::engine(target), select | channel << SOURCE_CHANNEL)
    })
}
