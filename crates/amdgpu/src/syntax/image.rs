//! The address of an image instruction: a tuple, or a list of registers that need not be neighbours.
//!
//! How many registers it has follows from the opcode, `dim` and `a16`. The operand's own field names
//! the first few items of a list. On gfx10 and gfx11 the others follow the instruction, a byte each.

use isaforge_core::Span;
use isaforge_core::bits::Bits;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason, SyntaxError};
use isaforge_core::bits::engine::{Checked, Engine};
use isaforge_core::bits::v1::Operand;
use isaforge_core::text::Sink;

use super::register::{VGPR, check_tuple, write_range};
use super::source::Register;
use super::{Symbols, Syntax, set_tail};
use crate::tables::{generation, part, table, traits};

/// The most registers that a list can name.
const LONGEST: usize = 13;
/// How many gfx11 can name; the last is a tuple of all that is left.
const LONGEST_GFX11: usize = 5;
/// Where the further address registers start in an instruction, in bytes.
const TAIL: usize = 8;

/// The first VGPR of a tuple, and how many it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Group {
    pub(crate) first: u8,
    pub(crate) count: u8,
}

/// The items of one address.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Groups {
    items: [Group; LONGEST],
    length: usize,
}

impl Groups {
    /// Tuples of these sizes, which start nowhere yet.
    fn of_sizes(sizes: impl Iterator<Item = u8>) -> Self {
        let mut groups = Self::default();
        for (group, count) in groups.items.iter_mut().zip(sizes) {
            group.count = count;
            groups.length += 1;
        }
        groups
    }

    /// Adds the item at `span`, which must be whole VGPRs.
    pub(super) fn push_register(&mut self, register: Option<Register>, span: Span) -> Parsed<()> {
        let Some(Register { code: code @ VGPR.., count, accumulates: false, half: None }) =
            register
        else {
            return Err(SyntaxError { span, reason: Reason::Expected("a vector register") });
        };
        let Some(free) = self.items.get_mut(self.length) else {
            return Err(SyntaxError {
                span,
                reason: Reason::Plain("the list has too many registers"),
            });
        };
        *free = Group { first: code as u8, count: count as u8 };
        self.length += 1;
        Ok(())
    }

    fn iter(&self) -> impl DoubleEndedIterator<Item = Group> + ExactSizeIterator {
        self.items[..self.length].iter().copied()
    }

    fn sizes(&self) -> impl Iterator<Item = u8> {
        self.iter().map(|group| group.count)
    }

    fn register_count(&self) -> u32 {
        self.sizes().map(u32::from).sum()
    }
}

/// An address as it was given, to be checked once the modifiers are known.
#[derive(Clone, Copy, Debug)]
pub(super) struct GivenAddress {
    operand: &'static Operand,
    span: Span,
    groups: Groups,
}

/// How many registers the operand's own field can name.
fn slots(operand: &Operand) -> usize {
    (operand.room & ((1 << part::NSA) - 1)).count_ones() as usize / 8
}

fn has_tail(operand: &Operand) -> bool {
    operand.room >> part::NSA != 0
}

fn is_16_bit(value: u64) -> bool {
    value >> part::A16 & 1 != 0
}

/// How many registers an address has that is not a ray's.
fn word_count(engine: Engine, operand: &Operand, value: u64) -> u8 {
    let has = |wanted: u64| operand.kind.traits & wanted != 0;
    let dimension = (value >> part::DIM & 7) as usize;
    let count_if = |wanted, table| match engine.entries(table).nth(dimension) {
        Some(entry) if has(wanted) => entry.value as u8,
        _ => 0,
    };
    let mut place = count_if(traits::COORDINATES, table::COORDINATES) + u8::from(has(traits::LOD));
    if is_16_bit(value) {
        place = place.div_ceil(2);
    }
    let mut gradients = count_if(traits::GRADIENTS, table::GRADIENTS);
    if has(traits::G16) {
        // Each of the two directions of 16-bit gradients starts a register.
        gradients = (gradients / 2).next_multiple_of(2);
    }
    operand.kind.size + gradients + place
}

/// The sizes of the tuples that the address has.
fn sizes(engine: Engine, operand: &Operand, value: u64) -> Checked<Groups> {
    let has_tuples = engine.variant.generation >= generation::GFX11;
    let most = match (has_tail(operand), has_tuples) {
        (false, _) => slots(operand),
        (true, false) => LONGEST,
        (true, true) => LONGEST_GFX11,
    };
    let words = if operand.kind.traits & traits::RAY != 0 {
        let parts = engine.entries(operand.kind.table).map(|part| part.value as u8);
        // With 16 bits, the ray's direction and its inverse share their registers.
        let parts = parts.clone().take(parts.count() - usize::from(is_16_bit(value)));
        if has_tuples && most > 1 {
            return Ok(Groups::of_sizes(parts));
        }
        parts.sum()
    } else {
        word_count(engine, operand, value)
    };
    if usize::from(words) > most && most > 1 && !has_tuples {
        return Err("the address has more registers than a list can name");
    }
    let singles = usize::from(words).min(most) - 1;
    // There are no tuples of 13 to 15 registers.
    let last = match words - singles as u8 {
        13.. => 16,
        rest => rest,
    };
    Ok(Groups::of_sizes(std::iter::repeat_n(1, singles).chain([last])))
}

impl Group {
    /// The tuples of an address, and the size in bytes of the words that follow for them.
    pub(crate) fn all(
        engine: Engine,
        operand: &Operand,
        bits: &Bits,
    ) -> Checked<(impl ExactSizeIterator<Item = Self> + use<>, u8)> {
        let value = operand.read(bits);
        let mut groups = sizes(engine, operand, value)?;
        let tail = (value >> part::NSA & 3) as usize * 4;
        if has_tail(operand)
            && (groups.length < 2 || tail != (groups.length - 1).next_multiple_of(4))
        {
            return Err("`nsa` does not fit the number of address registers");
        }
        let (own, all) = (value.to_le_bytes(), bits.encode(TAIL + tail));
        let mut numbers = own[..slots(operand)].iter().chain(&all[TAIL..]).copied();
        for (group, first) in groups.items[..groups.length].iter_mut().zip(&mut numbers) {
            group.first = first;
            check_tuple(engine, first.into(), group.count.into(), false)?;
        }
        if numbers.any(|unused| unused != 0) {
            return Err("an address register is given that is not used");
        }
        Ok((groups.items.into_iter().take(groups.length), tail as u8))
    }
}

impl<Y: Symbols> Syntax<Y> {
    pub(super) fn write_addresses<S: Sink>(
        &mut self,
        operand: &Operand,
        bits: &Bits,
        out: &mut S,
    ) -> Checked {
        let (groups, tail) = Group::all(self.engine, operand, bits)?;
        let is_list = groups.len() > 1;
        out.put(if is_list { "[" } else { "" });
        for (index, Group { first, count }) in groups.enumerate() {
            out.put(if index == 0 { "v" } else { ", v" });
            write_range(first.into(), count.into(), out);
        }
        out.put(if is_list { "]" } else { "" });
        self.written.tail = tail;
        Ok(())
    }

    pub(super) fn parse_addresses(
        &mut self,
        operand: &'static Operand,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        let (start, mut groups) = (cursor.position(), Groups::default());
        let is_list = cursor.eat(b'[');
        loop {
            let span = cursor.next_span();
            groups.push_register(self.register(cursor)?, span)?;
            if !is_list || !cursor.eat(b',') {
                break;
            }
        }
        if is_list {
            cursor.expect("]")?;
        }
        self.addresses_value(operand, groups, Span::new(start, cursor.position()))
    }

    /// The operand's value for these items. Those that it has no room for are kept for the end.
    pub(super) fn addresses_value(
        &mut self,
        operand: &'static Operand,
        groups: Groups,
        span: Span,
    ) -> Parsed<u64> {
        if (groups.length > slots(operand)) != has_tail(operand) {
            let reason = Reason::Plain("this form cannot encode such a list");
            return Err(SyntaxError { span, reason });
        }
        self.typed.addresses = Some(GivenAddress { operand, span, groups });
        let own = groups.iter().take(slots(operand));
        let numbers = own.rev().fold(0, |numbers, group| numbers << 8 | u64::from(group.first));
        let words = if has_tail(operand) { (groups.length as u64 - 1).div_ceil(4) } else { 0 };
        Ok(numbers | words << part::NSA)
    }

    /// Checks the address against the modifiers, and appends the registers that follow.
    pub(super) fn finish_addresses(&self, address: &GivenAddress, bits: &mut Bits) -> Parsed<()> {
        let &GivenAddress { operand, span, ref groups } = address;
        let refuse = |reason| SyntaxError { span, reason };
        let wanted = sizes(self.engine, operand, operand.read(bits))
            .map_err(|why| refuse(Reason::Plain(why)))?;
        // Assemblers once had no tuples of 5 to 7 registers.
        let is_padded = groups.sizes().eq([8])
            && wanted.length == 1
            && (5..8).contains(&wanted.register_count());
        if !is_padded && !groups.sizes().eq(wanted.sizes()) {
            return Err(refuse(if groups.register_count() == wanted.register_count() {
                Reason::Count(wanted.length as u32, "item")
            } else {
                Reason::Count(wanted.register_count(), "address register")
            }));
        }
        for (at, group) in (TAIL as u8..).zip(groups.iter().skip(slots(operand))) {
            set_tail(bits, at, group.first.into());
        }
        Ok(())
    }
}
