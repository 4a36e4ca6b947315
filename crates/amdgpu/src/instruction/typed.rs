//! What an operand's bits mean: its type and width, and the fields of the immediates that have some.

use half::{bf16, f16};
use isaforge_core::bits::v1::{self, Kind, Shape};

use crate::syntax::{BitField, extract_field, quad_lanes};
use crate::tables::{hook, table, traits};
use crate::{Instruction, Operand, Value};

/// How an instruction reads the bits of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataType {
    /// Integers, addresses and masks, and whatever else the grammar gives no floating-point type:
    /// results of 32 bits and more, matrices, and the data of memory instructions.
    Bits,
    /// A 16-bit float.
    F16,
    /// A bfloat16 value.
    Bf16,
    /// A 32-bit float.
    F32,
    /// A 64-bit float.
    F64,
    /// Two 16-bit floats in a register.
    PackedF16,
    /// Two bfloat16 values in a register.
    PackedBf16,
}

impl DataType {
    pub(crate) fn of(kind: &Kind) -> Self {
        let has = |wanted: u64| kind.traits & wanted != 0;
        if !has(traits::FLOAT) {
            return if has(traits::SINGLE) { Self::F32 } else { Self::Bits };
        }
        match (has(traits::PAIRED), has(traits::BRAIN)) {
            _ if has(traits::WIDE) => Self::F64,
            (true, true) => Self::PackedBf16,
            (true, false) => Self::PackedF16,
            (false, true) => Self::Bf16,
            (false, false) => Self::F16,
        }
    }
}

/// How many bits the operand in `field` has.
pub(crate) fn width(field: &v1::Operand, value: Value) -> u16 {
    match (field.kind.shape, value) {
        (_, Value::Off) => 0,
        _ if field.kind.traits & (traits::NARROW | traits::HALF) != 0 => 16,
        (_, Value::Registers(registers)) => registers.count * 32,
        (Shape::Hook(hook::REGISTER | hook::LITERAL), _) => u16::from(field.kind.size.max(1)) * 32,
        _ => field.room.count_ones() as u16,
    }
}

/// The number that a constant operand stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant {
    /// An integer, or the bits of a literal of [`DataType::Bits`].
    Integer(i64),
    /// A floating-point number. Of a packed pair, it is the lower.
    Float(f64),
}

impl Operand {
    /// How the instruction reads it.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// How many bits it has: 16 for half a register, and 64 for a pair.
    pub fn width(&self) -> u32 {
        self.width.into()
    }

    /// The number that it stands for before `neg` and `abs`, if it is a constant.
    ///
    /// ```
    /// # use isaforge_amdgpu::{Constant, Instruction, Target, Value};
    /// let add = Instruction::parse(Target::GFX1100, "v_add_f64 v[0:1], 1.5, v[2:3]")?;
    /// let source = add.operands().nth(1).unwrap();
    /// assert_eq!(source.value, Value::Literal(0x3ff80000));
    /// assert_eq!((source.constant(), source.width()), (Some(Constant::Float(1.5)), 64));
    /// # Ok::<(), isaforge_amdgpu::Error>(())
    /// ```
    pub fn constant(&self) -> Option<Constant> {
        let bits = match self.value {
            Value::Integer(number) => return Some(Constant::Integer(number)),
            Value::Float(number) => return Some(Constant::Float(number)),
            Value::Literal(bits) => bits,
            _ => return None,
        };
        Some(Constant::Float(match self.data_type {
            DataType::Bits => return Some(Constant::Integer(bits as i64)),
            DataType::F16 | DataType::PackedF16 => f16::from_bits(bits as u16).into(),
            DataType::Bf16 | DataType::PackedBf16 => bf16::from_bits(bits as u16).into(),
            DataType::F32 => f32::from_bits(bits as u32).into(),
            // A literal of 32 bits is the upper half of a double.
            DataType::F64 if bits >> 32 == 0 => f64::from_bits(bits << 32),
            DataType::F64 => f64::from_bits(bits),
        }))
    }
}

/// A wait until a counter has fallen to some value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Wait {
    /// The counter's name, such as `vmcnt`, `loadcnt` or `depctr_va_vdst`.
    pub counter: &'static str,
    /// How many operations may still be outstanding afterwards.
    pub count: u32,
}

/// The bit field of a hardware register that `hwreg(...)` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct HardwareRegister {
    /// The register's number.
    pub id: u8,
    /// Its name on the target, such as `HW_REG_MODE`.
    pub name: Option<&'static str>,
    /// The field's lowest bit.
    pub offset: u8,
    /// How many bits the field has.
    pub width: u8,
}

/// What `s_delay_alu` says. A dependency is the number of a name such as `VALU_DEP_1`, and 0 for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Delay {
    /// What the next instruction waits for.
    pub first: u8,
    /// How many instructions after the next the one stands that `second` is for.
    pub skip: u8,
    /// What that instruction waits for.
    pub second: u8,
}

/// Which lane each lane reads its first source from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dpp {
    /// `quad_perm:[a,b,c,d]`: the lane within each group of four.
    Quad([u8; 4]),
    /// `dpp8:[...]`: the lane within each group of eight.
    Octet([u8; 8]),
    /// A pattern that has a name, such as `row_shl:3` or `row_mirror`.
    Named {
        /// The name, without a colon.
        name: &'static str,
        /// The number after the colon, if it has one.
        amount: Option<u8>,
    },
}

impl Instruction {
    /// The field and the value of its operand that goes through `hook`.
    fn hooked(&self, hook: u8) -> Option<(&'static v1::Operand, u64)> {
        let mut all = self.engine().operands(self.engine().layout(self.form));
        let field = all.find(|field| field.kind.shape == Shape::Hook(hook))?;
        Some((field, field.read(&self.bits)))
    }

    /// The counters that `s_waitcnt` or `s_waitcnt_depctr` waits for. One at its highest value asks
    /// for nothing, and is left out.
    ///
    /// ```
    /// # use isaforge_amdgpu::{Instruction, Target};
    /// let wait = Instruction::parse(Target::GFX900, "s_waitcnt vmcnt(3) lgkmcnt(1)")?;
    /// assert!(wait.waits().map(|wait| (wait.counter, wait.count)).eq([("vmcnt", 3), ("lgkmcnt", 1)]));
    /// # Ok::<(), isaforge_amdgpu::Error>(())
    /// ```
    pub fn waits(&self) -> impl Iterator<Item = Wait> + use<> {
        let engine = self.engine();
        self.hooked(hook::COUNTERS).into_iter().flat_map(move |(field, value)| {
            let waited = engine
                .entries(field.kind.table)
                .filter(move |counter| !value & u64::from(counter.value) != 0);
            waited.map(move |counter| Wait {
                counter: counter.name,
                count: extract_field(value, counter) as u32,
            })
        })
    }

    /// The field that `s_getreg_b32` reads, or that `s_setreg_b32` writes.
    pub fn hardware_register(&self) -> Option<HardwareRegister> {
        let (field, value) = self.hooked(hook::HWREG)?;
        let BitField { id, offset, size } = BitField::decode(self.engine(), value);
        let name = self.engine().entry_for(field.kind.table, id).map(|entry| entry.name);
        Some(HardwareRegister { id: id as u8, name, offset: offset as u8, width: size as u8 })
    }

    /// The fields of `s_delay_alu`.
    pub fn delay(&self) -> Option<Delay> {
        let (_, value) = self.hooked(hook::DELAY)?;
        let mut fields =
            self.engine().entries(table::DELAY).map(|field| extract_field(value, field) as u8);
        Some(Delay { first: fields.next()?, skip: fields.next()?, second: fields.next()? })
    }

    /// Its DPP control, if it has a DPP word.
    pub fn dpp(&self) -> Option<Dpp> {
        let (engine, pattern) = (self.engine(), self.engine().pattern(self.form));
        let Some(control) = engine.field(pattern, "dpp_ctrl", &self.bits) else {
            let lanes = engine.field(pattern, "dpp8", &self.bits)?;
            return Some(Dpp::Octet(std::array::from_fn(|lane| (lanes >> (3 * lane) & 7) as u8)));
        };
        Some(match engine.entry_for(table::DPP, control) {
            Some(entry) => Dpp::Named {
                name: entry.name.trim_end_matches(':'),
                amount: entry.number_of(control).map(|amount| amount as u8),
            },
            None => Dpp::Quad(quad_lanes(control).map(|lane| lane as u8)),
        })
    }
}
