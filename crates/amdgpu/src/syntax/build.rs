//! From typed operands to an instruction, with no text between.
//!
//! This is the parser with its reading left out. Each form is tried in the parser's order, each
//! operand goes through the function that the parser calls once it has read it, and the bits are
//! checked by writing them. So no rule is stated here.

use isaforge_core::Span;
use isaforge_core::bits::Bits;
use isaforge_core::bits::cursor::{Parsed, Reason, SyntaxError};
use isaforge_core::bits::engine::{FormBuilder, Hooks, Raw};
use isaforge_core::bits::v1::{self, Shape};
use isaforge_core::text::Discard;

use super::constant::{Number, Spelled};
use super::image::Groups;
use super::register::{ABS, NEG, SEXT};
use super::source::{NO_SUCH_REGISTER, Register, describe, takes_constants};
use super::{NoSymbols, Syntax, Written};
use crate::instruction::operand::modifier_name;
use crate::tables::{hook, option};
use crate::types::context;
use crate::{Instruction, Operand, RegisterFile, Value};

/// What an instruction is built from. For a dual instruction, those of both halves.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'p> {
    pub(crate) opcode: u16,
    pub(crate) second_opcode: Option<u16>,
    pub(crate) operands: &'p [Operand],
    pub(crate) modifiers: &'p [(&'p str, i64)],
}

/// Why no instruction is made of some [`Parts`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum BuildError {
    /// No form has as many operands, and modifiers of those names.
    NoForm,
    /// The form that came nearest refuses the operand with this index, or else the whole.
    Refused { operand: Option<usize>, reason: Reason },
}

impl BuildError {
    /// Of two forms' errors, the one that got further, or else the earlier.
    fn or_nearer(self, other: Self) -> Self {
        let progress = |error| match error {
            Self::NoForm => 0,
            Self::Refused { operand: Some(index), .. } => index + 1,
            Self::Refused { operand: None, .. } => usize::MAX,
        };
        if progress(other) > progress(self) { other } else { self }
    }
}

impl From<Reason> for BuildError {
    fn from(reason: Reason) -> Self {
        Self::Refused { operand: None, reason }
    }
}

/// With no text, a span counts operands.
impl From<SyntaxError> for BuildError {
    fn from(error: SyntaxError) -> Self {
        Self::Refused { operand: Some(error.span.start()), reason: error.reason }
    }
}

impl Syntax<NoSymbols> {
    /// The instruction in the first form that takes `parts`.
    pub(crate) fn build(&mut self, parts: Parts<'_>) -> Result<Instruction, BuildError> {
        let raw = self.build_any_form(context::CODE, parts, 0)?;
        Ok(self.parsed(raw))
    }

    /// Takes the operands from the index `first` on.
    fn build_any_form(
        &mut self,
        context: u8,
        parts: Parts<'_>,
        first: usize,
    ) -> Result<Raw, BuildError> {
        let (engine, mut nearest) = (self.engine, BuildError::NoForm);
        for form in engine.forms_of(parts.opcode) {
            if engine.context_of(form) != context
                || !self.begin_parse(engine.layout(form), engine.pattern(form))
                || self.has(option::FIRST_HALF) != parts.second_opcode.is_some()
            {
                continue;
            }
            match self.build_form(form, parts, first) {
                Ok(raw) => return Ok(raw),
                Err(error) => nearest = nearest.or_nearer(error),
            }
        }
        Err(nearest)
    }

    fn build_form(&mut self, form: u16, parts: Parts<'_>, first: usize) -> Result<Raw, BuildError> {
        let mut builder = FormBuilder::new(self.engine, form);
        let further_modifiers = self.set_modifiers(form, parts.modifiers, &mut builder)?;
        if parts.second_opcode.is_none() && !further_modifiers.is_empty() {
            return Err(BuildError::NoForm);
        }
        let end = self.set_operands(form, parts, first, &mut builder)?;
        let mut bits = builder.finish()?;
        self.finish_operands(&mut bits)?;
        if let Some(opcode) = parts.second_opcode {
            let second =
                Parts { opcode, second_opcode: None, modifiers: &further_modifiers, ..parts };
            self.written = Written::default();
            bits = bits | self.build_any_form(self.second_context(), second, end)?.bits;
        }
        self.append_literal(&mut bits);
        self.check_built(form, bits, first)
    }

    /// Has the engine check the bits, and blames the operand that it blames.
    fn check_built(&mut self, form: u16, bits: Bits, first: usize) -> Result<Raw, BuildError> {
        let (engine, layout) = (self.engine, self.engine.layout(form));
        let size = engine.write(form, &bits, self, &mut Discard).map_err(|error| {
            let place = error.place.filter(|&place| place < layout.positional.into());
            let named_before = |place| {
                engine.operands(layout).take(place).filter(|field| !field.name.is_empty()).count()
            };
            let operand = place.map(|place| first + named_before(place));
            BuildError::Refused { operand, reason: Reason::Plain(error.reason) }
        })?;
        Ok(Raw { bits, form, size })
    }

    /// Puts in the modifiers that the form has, and returns the others.
    fn set_modifiers<'p>(
        &self,
        form: u16,
        modifiers: &[(&'p str, i64)],
        builder: &mut FormBuilder,
    ) -> Result<Vec<(&'p str, i64)>, BuildError> {
        let (layout, mut others) = (self.engine.layout(form), Vec::new());
        for &(name, number) in modifiers {
            let mut fields =
                self.engine.operands(layout).enumerate().skip(layout.positional.into());
            let Some((place, field)) = fields.find(|(_, field)| modifier_name(field) == name)
            else {
                others.push((name, number));
                continue;
            };
            let value = modifier_value(field, number);
            let value = value.ok_or(Reason::Plain("the value of a modifier does not fit"))?;
            // A text leaves such a modifier out, and so an operand may set the same bits.
            if field.kind.always || !field.is_default(value) {
                builder.set(place, value | field.base)?;
            }
        }
        Ok(others)
    }

    /// Puts in the operands from the index `first` on, and returns the index after the last.
    fn set_operands(
        &mut self,
        form: u16,
        parts: Parts<'_>,
        first: usize,
        builder: &mut FormBuilder,
    ) -> Result<usize, BuildError> {
        let (engine, layout) = (self.engine, self.engine.layout(form));
        let in_order = engine.operands(layout).take(layout.positional.into()).enumerate();
        let fields = in_order.filter(|(_, field)| !field.name.is_empty());
        let is_list = |field: &v1::Operand| field.kind.shape == Shape::Hook(hook::ADDRESSES);
        // Spare operands are the second half's, or else further items of a list of addresses.
        let spare = parts.operands.len().checked_sub(first + fields.clone().count());
        let spare = spare.ok_or(BuildError::NoForm)?;
        let takes_spare =
            parts.second_opcode.is_some() || fields.clone().any(|(_, field)| is_list(field));
        if spare != 0 && !takes_spare {
            return Err(BuildError::NoForm);
        }
        let mut index = first;
        for (place, field) in fields {
            let span = Span::new(index, index + if is_list(field) { 1 + spare } else { 1 });
            let value = if is_list(field) {
                self.build_addresses(field, &parts.operands[span.range()], span)?
            } else {
                self.build_operand(field, &parts.operands[index], span)?
            };
            builder.set(place, value).map_err(|reason| SyntaxError { span, reason })?;
            index = span.end();
        }
        Ok(index)
    }

    fn build_operand(
        &mut self,
        field: &'static v1::Operand,
        operand: &Operand,
        span: Span,
    ) -> Parsed<u64> {
        let refuse = |reason| SyntaxError { span, reason };
        if field.kind.shape == Shape::Hook(hook::REGISTER) {
            return self.build_source(field, operand, span);
        }
        if signs_of(operand) != 0 {
            return Err(refuse(Reason::Plain("the operand takes no such sign or modifier")));
        }
        if field.kind.shape == Shape::Hook(hook::LITERAL) {
            let constant = spelled(operand.value).ok_or(refuse(Reason::Expected("a constant")))?;
            return self.fixed_literal_value(field.kind, constant, span);
        }
        let number = match operand.value {
            Value::Integer(number) => number,
            Value::Branch(bytes) if bytes % 4 == 0 => (bytes / 4).into(),
            Value::Branch(_) => return Err(refuse(Reason::Plain("a branch spans whole words"))),
            _ => return Err(refuse(Reason::Expected("an integer"))),
        };
        match field.kind.shape {
            Shape::Number(shape) => shape.encode(number).map_err(refuse),
            _ => Ok(number as u64),
        }
    }

    fn build_source(
        &mut self,
        field: &'static v1::Operand,
        operand: &Operand,
        span: Span,
    ) -> Parsed<u64> {
        let signs = signs_of(operand);
        if let Some(constant) = spelled(operand.value) {
            if !takes_constants(field) {
                return Err(SyntaxError { span, reason: Reason::Expected(describe(field)) });
            }
            return self.constant_value(field, constant, signs, span);
        }
        let value = match operand.value {
            Value::Off if signs == 0 => self.off(field, span)?,
            value => self.register_value(field, self.typed_register(value, span)?, span)?,
        };
        Self::with_signs(field, value, signs, span)
    }

    fn build_addresses(
        &mut self,
        field: &'static v1::Operand,
        operands: &[Operand],
        span: Span,
    ) -> Parsed<u64> {
        let mut groups = Groups::default();
        for (index, operand) in span.range().zip(operands) {
            let span = Span::new(index, index + 1);
            let register = self.typed_register(operand.value, span).ok();
            groups.push_register(register.filter(|_| signs_of(operand) == 0), span)?;
        }
        self.addresses_value(field, groups, span)
    }

    fn typed_register(&self, value: Value, span: Span) -> Parsed<Register> {
        let found = match value {
            Value::Special(name) => self.named_register(name.as_bytes()),
            Value::Registers(registers) => {
                let (first, count) = (u64::from(registers.first), u64::from(registers.count));
                let file = self.register_file(registers.file.prefix().as_bytes());
                let register = file.and_then(|file| file.registers(first, count));
                let has_halves =
                    matches!(registers.file, RegisterFile::Vector | RegisterFile::Accumulation);
                let register = register.filter(|_| has_halves || registers.upper_half.is_none());
                Ok(register.map(|register| Register { half: registers.upper_half, ..register }))
            }
            _ => Err(Reason::Expected("a register")),
        };
        let register = found.and_then(|found| found.ok_or(NO_SUCH_REGISTER));
        register.map_err(|reason| SyntaxError { span, reason })
    }
}

/// The bits of a modifier whose number is `number`, if that fits.
pub(crate) fn modifier_value(field: &v1::Operand, number: i64) -> Option<u64> {
    match field.kind.shape {
        Shape::Number(shape) => shape.encode(number).ok(),
        _ => Some(number as u64).filter(|value| value & !field.room == 0),
    }
}

fn signs_of(operand: &Operand) -> u64 {
    u64::from(operand.neg) * NEG + u64::from(operand.abs) * ABS + u64::from(operand.sext) * SEXT
}

/// The constant that `value` is, if it is one.
fn spelled(value: Value) -> Option<Spelled> {
    let (number, literal_size) = match value {
        Value::Integer(integer) => (Number::Integer(integer), None),
        Value::Float(float) => (Number::Float(float), None),
        Value::Literal(bits) => {
            (Number::Integer(bits as i64), Some(if bits >> 32 == 0 { 4 } else { 8 }))
        }
        _ => return None,
    };
    Some(Spelled { number, literal_size })
}
