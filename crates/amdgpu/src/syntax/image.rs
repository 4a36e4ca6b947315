//! The address of an image instruction: a tuple, or a list of registers that need not be neighbours.

use isaforge_core::Span;
use isaforge_core::bits::Bits;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason, SyntaxError};
use isaforge_core::bits::engine::{Checked, Engine};
use isaforge_core::bits::v1::Operand;
use isaforge_core::text::Sink;

use super::register::{VGPR, check_tuple, write_range};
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

#[derive(Clone, Copy, Debug, Default)]
struct Groups {
    items: [Group; LONGEST],
    length: usize,
}

impl Groups {
    fn push(&mut self, first: u8, count: u8) -> Option<()> {
        *self.items.get_mut(self.length)? = Group { first, count };
        self.length += 1;
        Some(())
    }

    fn as_slice(&self) -> &[Group] {
        &self.items[..self.length]
    }
}

/// An address as the text gives it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Typed {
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

/// How many registers an address has that is not a ray's.
fn word_count(engine: Engine, operand: &Operand, value: u64) -> u8 {
    let has = |wanted: u64| operand.kind.traits & wanted != 0;
    let of_dim = |table| {
        engine
            .entries(table)
            .nth((value >> part::DIM & 7) as usize)
            .map_or(0, |entry| entry.value as u8)
    };
    let place = u8::from(has(traits::COORDINATES)) * of_dim(table::COORDINATES)
        + u8::from(has(traits::LOD));
    let gradients = u8::from(has(traits::GRADIENTS)) * of_dim(table::GRADIENTS);
    // Each of the two directions of 16-bit gradients starts a register.
    let gradients = if has(traits::G16) { (gradients / 2).next_multiple_of(2) } else { gradients };
    operand.kind.size
        + gradients
        + if value >> part::A16 & 1 == 0 { place } else { place.div_ceil(2) }
}

/// The sizes of the tuples that the address has.
fn sizes(engine: Engine, operand: &Operand, value: u64) -> Checked<Groups> {
    let (mut groups, is_ray) = (Groups::default(), operand.kind.traits & traits::RAY != 0);
    let parts = engine.entries(operand.kind.table).map(|part| part.value as u8);
    let parts = parts.clone().take(parts.count() - (value >> part::A16 & 1) as usize);
    let words = if is_ray { parts.clone().sum() } else { word_count(engine, operand, value) };
    let has_tuples = engine.variant.generation >= generation::GFX11;
    let most = match has_tail(operand) {
        true if has_tuples => LONGEST_GFX11,
        true => LONGEST,
        false => slots(operand),
    };
    if is_ray && has_tuples && most > 1 {
        parts.for_each(|count| _ = groups.push(0, count));
    } else if usize::from(words) > most && most > 1 && !has_tuples {
        return Err("the address has more registers than a list can name");
    } else {
        let singles = usize::from(words).min(most) as u8 - 1;
        (0..singles).for_each(|_| _ = groups.push(0, 1));
        // There are no tuples of 13 to 15 registers.
        groups.push(0, if words - singles > 12 { 16 } else { words - singles });
    }
    Ok(groups)
}

impl Group {
    /// The tuples of an address, and the size in bytes of the words that follow for them.
    pub(crate) fn all(
        engine: Engine,
        operand: &Operand,
        bits: &Bits,
    ) -> Checked<(impl Iterator<Item = Self> + use<>, u8)> {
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
        _: u64,
        bits: &Bits,
        out: &mut S,
    ) -> Checked {
        let (groups, tail) = Group::all(self.engine, operand, bits)?;
        let (mut groups, mut before) = (groups.peekable(), "");
        while let Some(Group { first, count }) = groups.next() {
            out.put(if before.is_empty() && groups.peek().is_some() { "[" } else { before });
            out.put_byte(b'v');
            write_range(first.into(), count.into(), out);
            out.put(if !before.is_empty() && groups.peek().is_none() { "]" } else { "" });
            before = ", ";
        }
        self.written.tail = tail;
        Ok(())
    }

    pub(super) fn parse_addresses(
        &mut self,
        operand: &'static Operand,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        let (start, is_list, mut groups) = (cursor.position(), cursor.eat(b'['), Groups::default());
        while groups.length == 0 || (is_list && cursor.eat(b',')) {
            let wrong = cursor.fault(Reason::Expected("a vector register"));
            let register = self
                .register(cursor)?
                .filter(|place| place.code >= VGPR && !place.accumulates && place.half.is_none());
            let register = register.ok_or(wrong)?;
            let too_long =
                SyntaxError { reason: Reason::Plain("the list has too many registers"), ..wrong };
            groups.push(register.code as u8, register.count as u8).ok_or(too_long)?;
        }
        if is_list {
            cursor.expect("]")?;
        }
        let span = Span::new(start, cursor.position());
        if (groups.length > slots(operand)) != has_tail(operand) {
            return Err(SyntaxError {
                span,
                reason: Reason::Plain("this form cannot encode such a list"),
            });
        }
        self.typed.addresses = Some(Typed { operand, span, groups });
        let own = groups.as_slice().iter().take(slots(operand));
        let words = if has_tail(operand) { (groups.length as u64 - 1).div_ceil(4) } else { 0 };
        Ok(own.rev().fold(0, |value, group| value << 8 | u64::from(group.first))
            | words << part::NSA)
    }

    /// Checks the address against the modifiers, and appends the registers that follow.
    pub(super) fn finish_addresses(&mut self, bits: &mut Bits) -> Parsed<()> {
        let Some(Typed { operand, span, groups }) = self.typed.addresses else { return Ok(()) };
        let refuse = |reason| SyntaxError { span, reason };
        let wanted = sizes(self.engine, operand, operand.read(bits))
            .map_err(|why| refuse(Reason::Plain(why)))?;
        let total =
            |groups: &Groups| groups.as_slice().iter().map(|group| u32::from(group.count)).sum();
        // Assemblers once had no tuples of 5 to 7 registers.
        let is_padded = groups.length == 1
            && wanted.length == 1
            && total(&groups) == 8
            && (5..8).contains(&total(&wanted));
        if !is_padded
            && !groups
                .as_slice()
                .iter()
                .map(|group| group.count)
                .eq(wanted.as_slice().iter().map(|group| group.count))
        {
            return Err(refuse(match total(&groups) == total(&wanted) {
                true => Reason::Count(wanted.length as u32, "item"),
                false => Reason::Count(total(&wanted), "address register"),
            }));
        }
        for (at, group) in (TAIL as u8..).zip(groups.as_slice().iter().skip(slots(operand))) {
            set_tail(bits, at, group.first.into());
        }
        Ok(())
    }
}
