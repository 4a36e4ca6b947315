//! Making an instruction from typed operands, with no text.
//!
//! Each value is packed into its field, and the instruction is then decoded again. It is accepted
//! only if every operand reads back as it was given, so no rule of a field is repeated here.

use isaforge_core::Location;
use isaforge_core::bits::InstructionSet;
use isaforge_core::bits::engine::Engine;
use isaforge_core::bits::v1::{Operand, Shape};

use crate::operand::{
    ABSOLUTE, CACHE_BANK, CACHE_LINE, CHANNELS, LINE, NEGATE, RELATIVE, SELECT, SOURCE_CHANNEL,
    SOURCE_RELATIVE, WRITE,
};
use crate::tables::{part, traits};
use crate::types::Isa;
use crate::{
    CacheLock, Channel, Component, Context, Destination, Error, ErrorKind, Instruction, Opcode,
    Register, Select, Source, Target, Value,
};

impl Instruction {
    /// Makes an instruction from the values that [`Instruction::operand`] would give, each after its
    /// name. A modifier that is left out has its default.
    ///
    /// ```
    /// use isaforge_r600::{Channel, Destination, Instruction, Opcode, Select, Source, Target, Value};
    ///
    /// let operands = [
    ///     ("dst", Destination::gpr(2, Channel::X).into()),
    ///     ("src0", Source::gpr(1, Channel::Y).negated().into()),
    ///     ("src1", Source::of(Select::Inline("0.5"), Channel::X).into()),
    ///     ("clamp", Value::Flag(true)),
    /// ];
    /// let add = Instruction::build(Target::CAYMAN, Opcode::Add, &operands)?;
    /// assert_eq!(add.to_string(), "ADD R2.x, -R1.y, 0.5 CLAMP");
    /// # Ok::<(), isaforge_r600::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the target lacks the opcode, or an operand is unknown, missing or does not fit.
    pub fn build(target: Target, opcode: Opcode, values: &[(&str, Value)]) -> Result<Self, Error> {
        let mut first_reason = None;
        for form in Isa::engine(target).forms_of(opcode as u16) {
            match build_form(target, form, values) {
                Ok(instruction) if instruction.opcode() == opcode => return Ok(instruction),
                Ok(other) => {
                    first_reason = first_reason.or(Some(format!("would read as `{other}`")))
                }
                Err(reason) => first_reason = first_reason.or(Some(reason)),
            }
        }
        Err(match first_reason {
            Some(reason) => {
                ErrorKind::BadOperand.at(Location::Whole, format!("`{opcode}` {reason}"))
            }
            None => ErrorKind::WrongTarget
                .at(Location::Whole, format!("`{opcode}` is not an instruction of {target}")),
        })
    }
}

/// The error is the rest of a sentence that starts with the mnemonic.
fn build_form(target: Target, form: u16, values: &[(&str, Value)]) -> Result<Instruction, String> {
    let engine = Isa::engine(target);
    let (layout, mut bits) = (engine.layout(form), engine.blank(form));
    let unfit = |name: &str, value: Value| format!("cannot have {value:?} as `{name}`");
    for operand in engine.operands(layout) {
        let name = operand.name;
        match values.iter().find(|(given, _)| *given == name) {
            Some(&(_, value)) => {
                let field = pack(engine, operand, value).ok_or_else(|| unfit(name, value))?;
                operand.write(&mut bits, field & operand.room);
            }
            None if operand.kind.optional => {}
            None => return Err(format!("needs the operand `{name}`")),
        }
    }
    let context = Context::of_form(engine, form);
    let built = Instruction::decode(target, context, &bits.encode(context.size()));
    let built = built.map_err(|error| format!("cannot be encoded: {error}"))?;
    for &(name, value) in values {
        match built.operand(name) {
            Some(found) if found == value => {}
            Some(_) => return Err(unfit(name, value)),
            None => return Err(format!("has no operand `{name}`")),
        }
    }
    Ok(built)
}

fn pack(engine: Engine, operand: &Operand, value: Value) -> Option<u64> {
    let flag = |is_set: bool, at: u32| u64::from(is_set) << at;
    Some(match value {
        Value::Source(source) => {
            let select =
                (0..=SELECT).find(|&code| Source::new(engine, code).select == source.select)?;
            select
                | (source.channel as u64) << SOURCE_CHANNEL
                | flag(source.relative, SOURCE_RELATIVE)
                | flag(source.negate, NEGATE)
                | flag(source.absolute, ABSOLUTE)
        }
        Value::Destination(Destination { gpr, channel, relative, write }) => {
            u64::from(gpr)
                | (channel as u64) << CHANNELS
                | flag(relative, RELATIVE)
                | flag(write, WRITE)
        }
        Value::Register(Register { gpr, relative, swizzle }) => {
            let mut field = u64::from(gpr) | flag(relative, RELATIVE);
            for (place, component) in (0..operand.kind.size.into()).zip(swizzle) {
                field |= match operand.kind.traits & traits::WRITE_MASK {
                    0 => component.select() << (CHANNELS + 3 * place),
                    _ => flag(component != Component::Masked, CHANNELS + place),
                };
            }
            field
        }
        Value::CacheLock(CacheLock { bank, first, count, relative }) => {
            let mode = u64::from(count / LINE) + u64::from(relative);
            mode | u64::from(bank) << CACHE_BANK | u64::from(first / LINE) << CACHE_LINE
        }
        Value::Address(address) => address.into(),
        Value::Clause { address, count, .. } => {
            u64::from(address) | u64::from(count.checked_sub(1)?) << part::COUNT
        }
        Value::Name(name) => {
            let Shape::Names { .. } = operand.kind.shape else { return None };
            engine.entries(operand.kind.table).find(|entry| entry.name == name)?.value.into()
        }
        Value::Number(number) => match operand.kind.shape {
            Shape::Number(shape) => shape.encode(number).ok()?,
            _ => number.cast_unsigned(),
        },
        Value::Flag(true) => operand.room,
        Value::Flag(false) => 0,
    })
}

impl Component {
    /// Its three bits in a swizzle.
    fn select(self) -> u64 {
        match self {
            Self::Channel(channel) => channel as u64,
            Self::Zero => 4,
            Self::One => 5,
            Self::Reserved => 6,
            Self::Masked => 7,
        }
    }
}

impl Source {
    /// Creates a plain read of one channel of `select`.
    pub fn of(select: Select, channel: Channel) -> Self {
        Self { select, channel, relative: false, absolute: false, negate: false }
    }

    /// Creates a plain read of one channel of a register.
    pub fn gpr(number: u8, channel: Channel) -> Self {
        Self::of(Select::Gpr(number), channel)
    }

    /// Inverts the sign.
    #[must_use]
    pub fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }
}

impl Destination {
    /// Creates a write to one channel of a register.
    pub fn gpr(number: u8, channel: Channel) -> Self {
        Self { gpr: number, channel, relative: false, write: true }
    }
}

impl Register {
    /// Creates a register with a swizzle. Places that the operand lacks must be masked.
    pub fn swizzled(gpr: u8, swizzle: [Component; 4]) -> Self {
        Self { gpr, relative: false, swizzle }
    }

    /// Creates a register with all four channels in their order.
    pub fn whole(gpr: u8) -> Self {
        Self::swizzled(gpr, Channel::ALL.map(Component::Channel))
    }
}

impl CacheLock {
    /// Creates a lock on `count` constants of the buffer `bank`, from the index `first` on.
    pub fn of(bank: u8, first: u16, count: u16) -> Self {
        Self { bank, first, count, relative: false }
    }
}

macro_rules! into_value {
    ($($operand:ident),*) => {$(
        impl From<$operand> for Value {
            fn from(operand: $operand) -> Self {
                Self::$operand(operand)
            }
        }
    )*};
}

into_value!(Source, Destination, Register, CacheLock);
