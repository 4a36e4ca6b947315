//! How the line of an instruction is put together: its mnemonic, and four runs of operands.

use foldhash::HashMap;
use isaforge_core::bits::Bits;
use isaforge_core::bits::engine::{Engine, Hooks};
use isaforge_core::bits::v1::Layout;

use super::AskedOptions;
use super::texts::{Key, Literal, Tally};
use crate::syntax::{Symbols, Syntax, Written, tail};
use crate::tables::option;

/// The first three operands, and then all that follows.
const RUNS: usize = 4;

/// The bytes from the start of an instruction on, however long it is.
pub(super) type Window = [u8; Bits::CAPACITY];

/// Numbers each run of operands from 1, with the options that it is written under.
pub(super) type RunNumbers = HashMap<(&'static [u16], u128), u64>;

/// A place in a [`Window`] from which eight bytes can be read with no check.
#[derive(Clone, Copy, Default)]
#[repr(u8)]
pub(super) enum Offset {
    #[default]
    Zero = 0,
    Four = 4,
    Eight = 8,
    Twelve = 12,
}

impl Offset {
    const ALL: [Self; 4] = [Self::Zero, Self::Four, Self::Eight, Self::Twelve];

    #[inline(always)]
    pub(super) fn read(self, bytes: &Window) -> u64 {
        bytes[self as usize..].first_chunk().copied().map_or(0, u64::from_le_bytes)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// A tab and the mnemonic.
    pub(super) head: [u8; 32],
    pub(super) tally: Tally,
    pub(super) runs: [Run; RUNS],
    form: u16,
    pub(super) size: Offset,
    /// How many sources the constant bus carries even if all differ.
    pub(super) bus_room: u8,
}

/// Operands that make one text. The default has none.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    /// Their bits, once the 64 from byte `offset` on are rotated.
    mask: u64,
    /// The run's number, in its place within a key.
    number: u64,
    offset: Offset,
    rotation: u8,
}

fn operands_of(layout: &Layout, run: usize) -> &'static [u16] {
    let rest = layout.operands.get(run..).unwrap_or_default();
    if run + 1 == RUNS { rest } else { &rest[..rest.len().min(1)] }
}

impl Plan {
    #[inline(always)]
    pub(super) fn literal(&self, bytes: &Window) -> Literal {
        Literal { value: self.size.read(bytes) as u32, is_used: false }
    }
}

impl Run {
    /// Returns `None` if the bits of `operands` lie too far apart for a key, or keys have run out.
    fn new(engine: Engine, operands: &[u16], number: u64) -> Option<Self> {
        if number >= Key::RUNS {
            return None;
        }
        let mut own = Bits::default();
        for &index in operands {
            own.set(engine.isa.operands[usize::from(index)].pieces, !0);
        }
        let has_all = |at: &Offset| tail(&own, *at as u8).count_ones() == own.count();
        let offset = Offset::ALL.into_iter().find(has_all)?;
        let mask = |rotation: u8| tail(&own, offset as u8).rotate_right(rotation.into());
        let rotation = (0..64).find(|&rotation| mask(rotation) >> Key::BITS == 0)?;
        Some(Self { mask: mask(rotation), number: number << Key::BITS, offset, rotation })
    }

    #[inline(always)]
    pub(super) fn key(&self, bytes: &Window) -> Key {
        Key(self.offset.read(bytes).rotate_right(self.rotation.into()) & self.mask | self.number)
    }
}

impl<Y: Symbols> Syntax<Y> {
    /// Returns the plan of a form, unless it is left to the engine. Of its options, only `options`
    /// set its runs apart from those of other forms.
    pub(super) fn plan(
        &mut self,
        form: u16,
        options: u128,
        numbers: &mut RunNumbers,
    ) -> Option<Plan> {
        let (engine, mut name, mut head) = (self.engine, vec![b'\t'], [0; 32]);
        let (layout, pattern) = (engine.layout(form), engine.pattern(form));
        engine.write_mnemonic(form, &mut name);
        head.get_mut(..name.len())?.copy_from_slice(&name);
        let mut runs = [Run::default(); RUNS];
        for (place, run) in runs.iter_mut().enumerate() {
            if let operands @ [_, ..] = operands_of(layout, place) {
                let next = numbers.len() as u64 + 1;
                let number = numbers.entry((operands, layout.options & options)).or_insert(next);
                *run = Run::new(engine, operands, *number)?;
            }
        }
        self.begin_write(layout, pattern);
        // The operands of a dual instruction depend on each other.
        if self.has(option::FIRST_HALF) {
            return None;
        }
        let size = Offset::ALL.into_iter().find(|&end| end as u8 == pattern.size)?;
        // The rule for the constant bus is asked, so that it is not stated twice.
        let bus_room = (0..=Layout::CAPACITY as u8).rfind(|&bus_count| {
            self.written = Written { bus_count, ..Written::default() };
            self.check_bus().is_ok()
        })?;
        let tally = Tally::new(name.len(), 0, false);
        Some(Plan { head, tally, runs, form, size, bus_room })
    }

    /// Writes the text of one run, if it is valid and needs at most four bytes after the form.
    pub(super) fn run_text(
        &mut self,
        plan: &Plan,
        run: usize,
        bytes: &Window,
        text: &mut Vec<u8>,
    ) -> Option<Tally> {
        let (engine, bits) = (self.engine, Bits::load(bytes));
        let (layout, pattern) = (engine.layout(plan.form), engine.pattern(plan.form));
        self.typed.loose_count = 0;
        self.begin_write(layout, pattern);
        self.asked_options = AskedOptions::default();
        for &index in operands_of(layout, run) {
            let operand = &engine.isa.operands[usize::from(index)];
            engine.write_operand(operand, &bits, self, text).ok()?;
        }
        let Written { tail, has_literal, bus_count, .. } = self.written;
        let tally = Tally::new(text.len(), bus_count + u8::from(has_literal), has_literal);
        (tail == 4 * u8::from(has_literal)).then_some(tally)
    }
}
