//! Checking and printing an operand that is a register or a constant, and the constant bus.

use isaforge_core::bits::Bits;
use isaforge_core::bits::engine::{Checked, Engine};
use isaforge_core::bits::v1::{Entry, Kind, Operand};
use isaforge_core::text::Sink;

use super::constant::{LITERAL, LITERAL64, is_inline};
use super::{Symbols, Syntax};
use crate::Role;
use crate::tables::{feature, generation, option, part, table, traits};

/// The operand code of `v0`. Those below it are scalar registers and constants.
pub(crate) const VGPR: u64 = 256;
/// The bits of a value that are the operand code. The parts below lie above them.
pub(super) const CODE: u64 = 511;
/// In a short encoding, the bit of a VGPR's number that picks its upper half.
pub(super) const SHORT_HIGH: u64 = 128;
const VCC: u16 = 106;

pub(super) const ACC: u64 = 1 << part::ACC;
pub(super) const NEG: u64 = 1 << part::NEG;
pub(super) const ABS: u64 = 1 << part::ABS;
pub(super) const SEXT: u64 = 1 << part::SEXT;
pub(super) const SCALAR: u64 = 1 << part::SCALAR;
pub(super) const ON: u64 = 3 << part::ON;
pub(super) const HIGH: u64 = 1 << part::HIGH;
pub(super) const BANK: u64 = 1 << part::BANK;

/// The tables of scalar registers that have names, and how many registers each name may stand for.
pub(crate) const NAMED: [(u8, std::ops::RangeInclusive<u64>); 4] = [
    (table::SINGLE, 1..=1),
    (table::PAIR, 2..=2),
    (table::ANY_SIZE, 1..=32),
    (table::SINGLE_OR_PAIR, 1..=2),
];

/// What an operand's value stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Off,
    Vector {
        accumulates: bool,
        first: u64,
        count: u64,
        half: Option<bool>,
    },
    /// A run of numbered scalar registers, or one that has a name.
    Scalar {
        entry: &'static Entry,
        code: u64,
        count: u64,
    },
    Constant {
        code: u64,
    },
}

/// How many registers an operand has, which other fields may decide.
#[inline]
pub(crate) fn register_count(engine: Engine, kind: &Kind, value: u64) -> Checked<u64> {
    // The parts that change the count are the highest.
    if value >> part::D16 == 0 && kind.traits & traits::IMAGE == 0 {
        return Ok(kind.size.into());
    }
    let mut count = u64::from(kind.size);
    if kind.traits & traits::IMAGE != 0 {
        count = (value >> part::DMASK & 15).count_ones().max(1).into();
    }
    if value >> part::D16 & 1 != 0 {
        count = count.div_ceil(2);
    }
    let format = engine.entries(table::MATRIX_QUARTERS).nth((value >> part::MATRIX & 7) as usize);
    let quarters = format.ok_or("the matrix's format is reserved")?.value;
    let more = u64::from((value >> part::MORE & 15).count_ones());
    if more > 2 {
        return Err("`addr64` goes with neither `offen` nor `idxen`");
    }
    Ok(count * u64::from(quarters) / 4 + more)
}

/// The count that the text had, or if that is zero, the usual one as far as there are registers.
pub(crate) fn loose_count(typed: u8, first: u64, usual: u64) -> u64 {
    if typed == 0 { usual.min(VGPR - first) } else { typed.into() }
}

/// The number of the VGPR that `value` stands for, if it is a single whole one with no modifier. Most
/// operands are, and this is far quicker than [`Place::of`].
#[inline(always)]
pub(crate) fn plain_vgpr(operand: &Operand, value: u64) -> Option<u8> {
    const RARE: u64 = traits::HALF | traits::IMAGE | traits::LOOSE;
    let is_plain = value & !(VGPR - 1) == VGPR
        && operand.kind.size == 1
        && operand.kind.traits & (RARE | traits::VGPR) == traits::VGPR
        && operand.room & ON == 0;
    is_plain.then_some(value as u8)
}

impl Place {
    /// Reads `value`, and checks that the operand may be that.
    #[inline(always)]
    pub(crate) fn of(engine: Engine, operand: &Operand, value: u64) -> Checked<Self> {
        let kind = operand.kind;
        let code = value & if value & SCALAR == 0 { CODE } else { CODE - VGPR };
        let count = register_count(engine, kind, value)?;
        if count == 0 || value & ON != operand.room & ON {
            let is_clean = value & (ON | (CODE - VGPR)) == 0;
            return if is_clean {
                Ok(Self::Off)
            } else {
                Err("a register is given that is not used")
            };
        }
        if code >= VGPR {
            Self::vector(engine, kind, value, count)
        } else {
            Self::scalar_or_constant(engine, operand, value, code, count)
        }
    }

    #[inline(always)]
    fn vector(engine: Engine, kind: &Kind, value: u64, count: u64) -> Checked<Self> {
        let has = |wanted: u64| kind.traits & wanted != 0;
        let accumulates = value & (ACC | BANK) != 0 || !has(traits::VGPR);
        if !has(if accumulates { traits::AGPR } else { traits::VGPR }) {
            return Err("the operand cannot be a vector register");
        }
        let number = value & (CODE - VGPR);
        let (first, half) = match (has(traits::HALF), has(traits::SHORT)) {
            (false, _) => (number, None),
            (true, false) => (number, Some(value & HIGH != 0)),
            (true, true) => (number & !SHORT_HIGH, Some(number & SHORT_HIGH != 0)),
        };
        if count > 1 && !has(traits::LOOSE) {
            check_tuple(engine, first, count, has(traits::UNALIGNED))?;
        }
        Ok(Self::Vector { accumulates, first, count, half })
    }

    #[inline(always)]
    fn scalar_or_constant(
        engine: Engine,
        operand: &Operand,
        value: u64,
        code: u64,
        count: u64,
    ) -> Checked<Self> {
        let has = |wanted: u64| operand.kind.traits & wanted != 0;
        if value & operand.room & HIGH != 0 {
            return Err("only a vector register has halves");
        }
        if value & ACC != 0 {
            return Err("only a vector register can be an accumulation register");
        }
        if code == operand.kind.default && has(traits::OFF) {
            return Ok(Self::Off);
        }
        if code == operand.kind.default && has(traits::NOT_DEFAULT) {
            return Err("the operand has another encoding");
        }
        // Before gfx1250, the code of the long literal is that of `lds_direct`.
        let has_long_literals = engine.variant.generation >= generation::GFX125;
        if code == LITERAL || (code == LITERAL64 && has_long_literals) {
            if !has(traits::LITERAL) {
                return Err("the operand cannot be a literal");
            }
            return Ok(Self::Constant { code });
        }
        if is_inline(code) {
            if !has(traits::INLINE) {
                return Err("the operand cannot be a constant");
            }
            return Ok(Self::Constant { code });
        }
        if !has(if code == LITERAL64 { traits::LDS_DIRECT } else { traits::SGPR }) {
            return Err("the operand cannot be this scalar register");
        }
        Ok(Self::Scalar { entry: scalar_entry(engine, code, count)?, code, count })
    }
}

/// Checks the alignment and the end of a tuple of vector registers.
#[inline]
pub(super) fn check_tuple(engine: Engine, first: u64, count: u64, may_be_odd: bool) -> Checked {
    if first % 2 == 1
        && count > 1
        && engine.variant.features & feature::ALIGNED_VGPRS != 0
        && !may_be_odd
    {
        return Err("a tuple of vector registers starts at an even one on this target");
    }
    // From gfx1250 on, more registers follow those that a field can name.
    if first + count > VGPR && engine.variant.generation < generation::GFX125 {
        return Err("the tuple runs past the last vector register");
    }
    Ok(())
}

#[inline]
fn scalar_entry(engine: Engine, code: u64, count: u64) -> Checked<&'static Entry> {
    if let Some(file) = engine.entries(table::SCALAR_FILE).find(|file| file.covers(code)) {
        if code & (count.next_power_of_two().min(4) - 1) != 0 {
            return Err(
                "a pair of scalar registers starts at an even one, and more at a multiple of 4",
            );
        }
        if !file.covers(code + count - 1) {
            return Err("the tuple runs past the last scalar register");
        }
        return Ok(file);
    }
    for (table, sizes) in NAMED {
        if sizes.contains(&count)
            && let Some(entry) = engine.entries(table).find(|entry| entry.covers(code))
        {
            return Ok(entry);
        }
    }
    Err("the target has no such scalar register")
}

/// Prints the number of one register, or the range of several.
#[inline]
pub(super) fn write_range<S: Sink>(first: u64, count: u64, out: &mut S) {
    if count == 1 {
        return out.put_unsigned(first);
    }
    out.put_byte(b'[');
    out.put_unsigned(first);
    out.put_byte(b':');
    out.put_unsigned(first + count - 1);
    out.put_byte(b']');
}

impl<Y: Symbols> Syntax<Y> {
    #[inline(always)]
    pub(super) fn write_register<S: Sink>(
        &mut self,
        operand: &'static Operand,
        mut value: u64,
        bits: &Bits,
        out: &mut S,
    ) -> Checked {
        if self.is_half_of_dual() {
            value = self.note_dual(operand, value);
        }
        if let Some(number) = plain_vgpr(operand, value) {
            out.put_numbered("v", number.into());
            return Ok(());
        }
        self.write_any_register(operand, value, bits, out)
    }

    #[inline(never)]
    fn write_any_register<S: Sink>(
        &mut self,
        operand: &'static Operand,
        value: u64,
        bits: &Bits,
        out: &mut S,
    ) -> Checked {
        let place = Place::of(self.engine, operand, value)?;
        if value & (NEG | ABS | SEXT) == 0 {
            return self.write_place(operand, place, bits, out);
        }
        // `-1` would be another constant.
        let (open, close) = match (value & NEG != 0, value & ABS != 0) {
            (true, false) if matches!(place, Place::Constant { .. }) => ("neg(", ")"),
            (true, false) => ("-", ""),
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            (false, false) => ("sext(", ")"),
        };
        out.put(open);
        self.write_place(operand, place, bits, out)?;
        out.put(close);
        Ok(())
    }

    #[inline(always)]
    fn write_place<S: Sink>(
        &mut self,
        operand: &'static Operand,
        place: Place,
        bits: &Bits,
        out: &mut S,
    ) -> Checked {
        match place {
            Place::Off => out.put("off"),
            Place::Vector { accumulates, first, mut count, half } => {
                if operand.kind.traits & traits::LOOSE != 0 {
                    count = loose_count(self.typed.loose_count, first, count);
                }
                out.put_byte(if accumulates { b'a' } else { b'v' });
                write_range(first, count, out);
                // After gfx11, LLVM leaves halves to `op_sel`, which a short encoding lacks.
                let is_short = operand.kind.traits & traits::SHORT != 0;
                match half {
                    Some(true) if is_short || !self.since(generation::GFX12) => out.put(".h"),
                    Some(false) if !self.since(generation::GFX12) => out.put(".l"),
                    _ => {}
                }
            }
            Place::Scalar { entry, code, count } => {
                out.put(entry.name);
                if entry.count != 0 {
                    write_range(code - u64::from(entry.value), count, out);
                }
                if operand.role == Role::Read && self.has(option::VALU) {
                    self.use_bus(entry, code, count);
                }
            }
            Place::Constant { code } => return self.write_constant(operand.kind, code, bits, out),
        }
        Ok(())
    }

    #[inline]
    fn use_bus(&mut self, entry: &Entry, code: u64, count: u64) {
        let is_in = |table| self.engine.entry_for(table, code).is_some();
        let is_free = entry.count == 0
            && (is_in(table::OFF_BUS) || (self.has(option::FREE_M0) && is_in(table::M0)));
        if !is_free {
            self.take_bus(code as u16, count as u16);
        }
    }

    /// Counts a scalar source, unless it has been read already.
    #[inline]
    fn take_bus(&mut self, code: u16, count: u16) {
        let (written, key) = (&mut self.written, code | count << 9);
        if !written.bus.contains(&key) {
            written.bus[usize::from(written.bus_count & 1)] = key;
            written.bus_count += 1;
        }
    }

    /// A vector instruction gets its scalar sources and its literal over one narrow bus.
    #[inline]
    pub(super) fn check_bus(&mut self) -> Checked {
        if self.written.bus_count == 0 && !self.written.has_literal || !self.has(option::VALU) {
            return Ok(());
        }
        if self.has(option::READS_VCC) || self.has_hidden_mask() {
            self.take_bus(
                VCC,
                if self.target.wave_size() == crate::WaveSize::Wave32 { 1 } else { 2 },
            );
        }
        if self.has(option::READS_M0)
            && let Some(m0) = self.engine.entries(table::M0).next()
        {
            self.take_bus(m0.value as u16, 1);
        }
        match self.written.bus_count + u8::from(self.written.has_literal) {
            0 | 1 => Ok(()),
            _ if self.has(option::ONE_SCALAR) || !self.since(generation::GFX10) => Err(
                "too many scalar sources: the constant bus carries one register or literal here",
            ),
            2 => Ok(()),
            _ => Err("too many scalar sources: the constant bus carries two registers or literals"),
        }
    }
}
