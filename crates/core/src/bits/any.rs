//! An instruction of any grammar that has no hooks.

use std::fmt;

use super::engine::{NoHooks, Raw};
use super::v1::{Layout, Shape};
use super::{
    DecodeError, Encoded, ErrorKind, FormInfo, OpcodeInfo, OperandInfo, Processor, Register,
};
use crate::sort;
use crate::text::Discard;
use crate::{Diagnostic, Error, Flags, Location, Role};

/// One valid instruction of a [`Processor`]. It displays as its assembly text.
///
/// It offers what an [`Instruction`](super::Instruction) does, with values in place of generated
/// types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct AnyInstruction {
    pub(super) raw: Raw,
    pub(super) processor: Processor,
}

impl AnyInstruction {
    /// Reads the text of one instruction.
    ///
    /// # Errors
    /// If the processor has no such instruction, or an operand does not fit.
    pub fn parse(processor: Processor, text: &str) -> Result<Self, Error<ErrorKind>> {
        let raw = processor.engine().parse_alone(None, text, &mut NoHooks)?;
        Ok(Self { raw, processor })
    }

    /// Reads the instruction at the start of `bytes`, in the grammar's first context.
    ///
    /// # Errors
    /// If the bytes are cut short, are no instruction, or have bits that its text would lose.
    pub fn decode(processor: Processor, bytes: &[u8]) -> Result<Self, DecodeError> {
        let raw = processor.engine().decode(0, bytes, &mut NoHooks, &mut Discard)?;
        Ok(Self { raw, processor })
    }

    /// Makes an instruction from the numbers that [`AnyInstruction::operands`] would give, each
    /// after its operand's name. The first form of `opcode` that takes them all is used.
    ///
    /// # Errors
    /// If no form has these operands, a required one is missing, or a value does not fit.
    pub fn build(
        processor: Processor,
        opcode: OpcodeInfo,
        values: &[(&str, i64)],
    ) -> Result<Self, Error<ErrorKind>> {
        Self::build_among(processor, opcode, processor.engine().forms_of(opcode.index), values)
    }

    pub(super) fn build_among(
        processor: Processor,
        opcode: OpcodeInfo,
        forms: impl Iterator<Item = u16>,
        values: &[(&str, i64)],
    ) -> Result<Self, Error<ErrorKind>> {
        let mut first_error = None;
        for form in forms {
            match Self::build_form(processor, form, values) {
                Ok(raw) => return Ok(Self { raw, processor }),
                Err(message) => _ = first_error.get_or_insert(message),
            }
        }
        let (name, target) = (opcode.name(), processor.name());
        let (kind, message) = match first_error {
            Some(message) => (ErrorKind::BadOperand, format!("`{name}` {message}")),
            None => (ErrorKind::WrongTarget, format!("`{name}` is not an instruction of {target}")),
        };
        Err(Error::new(kind, Diagnostic::error(Location::Whole, message)))
    }

    /// The error is the rest of a sentence that starts with the mnemonic.
    fn build_form(processor: Processor, form: u16, values: &[(&str, i64)]) -> Result<Raw, String> {
        let engine = processor.engine();
        let (layout, mut bits) = (engine.layout(form), engine.blank(form));
        for (name, _) in values {
            if !engine.operands(layout).any(|operand| operand.name == *name) {
                return Err(format!("has no operand `{name}`"));
            }
        }
        let wrong_value = |operand, value| {
            let info = OperandInfo(operand);
            let taken = FormInfo::new(engine, form).describe(info).unwrap_or_default();
            format!("takes {taken} as `{}`, found {value}", info.name())
        };
        for operand in engine.operands(layout) {
            let Some(&(_, value)) = values.iter().find(|(name, _)| *name == operand.name) else {
                if operand.kind.optional || operand.room == 0 || operand.kind.shape == Shape::Flag {
                    // A flag that is required has only one value.
                    if !operand.kind.optional {
                        operand.write(&mut bits, operand.room);
                    }
                    continue;
                }
                return Err(format!("needs the operand `{}`", operand.name));
            };
            let field = match operand.kind.shape {
                Shape::Number(number) => number.encode(value).ok(),
                Shape::Flag if value == 1 => Some(operand.room),
                _ => Some(value as u64),
            };
            match field.filter(|field| field & !operand.room == operand.base) {
                Some(field) => operand.write(&mut bits, field),
                None => return Err(wrong_value(operand, value)),
            }
        }
        for twin in layout.details.twins {
            bits.set(twin.copy, bits.get(twin.original));
        }
        let size = engine.write(form, &bits, &mut NoHooks, &mut Discard).map_err(|error| {
            match error.place.and_then(|place| engine.operands(layout).nth(place)) {
                Some(operand) => wrong_value(operand, OperandInfo(operand).value(&bits)),
                None => format!("cannot be encoded: {}", error.reason),
            }
        })?;
        let built = Self { raw: Raw { bits, form, size }, processor };
        if layout.is(Layout::SHARED) {
            for (info, value) in built.operands() {
                if values.iter().any(|&(name, given)| name == info.name() && given != value) {
                    return Err(format!("has `{}` in the bits of another operand", info.name()));
                }
            }
        }
        Ok(built.raw)
    }

    /// Its bytes.
    pub fn encode(&self) -> Encoded {
        self.raw.bits.encode(self.size())
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.raw.size.into()
    }

    /// The processor that it was read for.
    pub fn processor(&self) -> Processor {
        self.processor
    }

    /// The facts about its opcode.
    pub fn opcode(&self) -> OpcodeInfo {
        let index = self.processor.engine().opcode_of(self.raw.form);
        self.processor.architecture().opcode_at(index)
    }

    /// Which of its opcode's forms it has.
    pub fn form(&self) -> FormInfo {
        FormInfo::new(self.processor.engine(), self.raw.form)
    }

    /// Its operands and then its modifiers, each with its number: the one that the text shows, or
    /// else the value of its field.
    pub fn operands(&self) -> impl Iterator<Item = (OperandInfo, i64)> + use<> {
        let (form, bits) = (self.form(), self.raw.bits);
        form.operands().chain(form.modifiers()).map(move |info| (info, info.value(&bits)))
    }

    /// What it may do to memory and to the flow of control.
    pub fn flags(&self) -> Flags {
        self.processor.engine().effects(self.raw.form, self.raw.bits).flags()
    }

    /// The registers that it may read, implicit ones included, in order and each once.
    pub fn reads(&self) -> impl Iterator<Item = Register> + use<> {
        self.accessed(Role::reads)
    }

    /// The registers that it may write, implicit ones included, in order and each once.
    pub fn writes(&self) -> impl Iterator<Item = Register> + use<> {
        self.accessed(Role::writes)
    }

    fn accessed(&self, is_wanted: fn(Role) -> bool) -> std::vec::IntoIter<Register> {
        let (engine, Raw { bits, form, .. }) = (self.processor.engine(), self.raw);
        let effects = engine.effects(form, bits);
        let mut registers = Vec::new();
        for (place, operand) in engine.operands(engine.layout(form)).enumerate() {
            if !is_wanted(effects.role(place)) {
                continue;
            }
            let first = operand.read(&bits);
            for value in (0..operand.notation.registers).map(|step| first + u64::from(step)) {
                let table = operand.notation.names.unwrap_or(operand.kind.table);
                let Some(entry) = engine.entry_for(table, value) else { continue };
                registers.push(match entry.number_of(value) {
                    Some(number) => Register::numbered(entry.name, number),
                    None => Register::named(entry.name),
                });
            }
        }
        effects.each_implicit(|name, role| {
            registers.extend(is_wanted(role).then(|| Register::named(name)));
        });
        sort::ascending(&mut registers);
        registers.dedup();
        registers.into_iter()
    }

    /// The address that its first `relative` operand leads to, if it stands at `address`.
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        self.processor.engine().targets(self.raw, address).next()
    }
}

impl fmt::Display for AnyInstruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.processor.engine().text(&self.raw, &mut NoHooks))
    }
}

impl fmt::Debug for AnyInstruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Instruction({self})")
    }
}
