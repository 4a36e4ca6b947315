//! Making and changing an instruction. New operands go through the parser, so every rule of the assembler
//! holds for them.

use std::ops::Range;

use isaforge_core::bits::engine::{Engine, Hooks};
use isaforge_core::bits::v1::{self, Shape};
use isaforge_core::text::Sink;
use isaforge_core::{Diagnostic, Location};

use crate::instruction::operand::modifier_name;
use crate::syntax::{NoSymbols, Syntax};
use crate::tables::hook;
use crate::{Error, ErrorKind, Instruction, Opcode, Operand, Target, Value};

impl Instruction {
    /// The instruction after `change` has seen each of its operands. It keeps its encoding if that
    /// takes the new values, and otherwise gets one that does, so its size may change.
    ///
    /// ```
    /// # use isaforge_amdgpu::{Instruction, Target, Value};
    /// let add = Instruction::parse(Target::GFX900, "v_add_f32 v0, v1, v2")?;
    /// let sub = add.map_operands(|operand| operand.neg = operand.name == "src1")?;
    /// assert_eq!(sub.to_string(), "v_add_f32_e64 v0, v1, -v2");
    /// # Ok::<(), isaforge_amdgpu::Error>(())
    /// ```
    ///
    /// # Errors
    /// If no form of its opcode takes them. A new name or role counts for nothing.
    pub fn map_operands(&self, mut change: impl FnMut(&mut Operand)) -> Result<Self, Error> {
        let mut changed = Vec::new();
        for (place, field) in self.fields(true).enumerate() {
            let mut operands: Vec<_> = self.operands_of(field).collect();
            operands.iter_mut().for_each(&mut change);
            if !self.operands_of(field).eq(operands.iter().copied()) {
                changed.push((place, spell(self.engine(), field.operand, &operands)));
            }
        }
        if changed.is_empty() {
            return Ok(*self);
        }
        let mut printed = Marked::default();
        Syntax::new(self.target(), NoSymbols).print(self, &mut printed);
        let mut text = printed.text;
        for (place, spelling) in changed.iter().rev() {
            text.replace_range(printed.operands[*place].clone(), spelling);
        }
        let name = self.descriptor().name();
        let unsuffixed = [name, text.trim_start_matches(|c: char| !c.is_whitespace())].concat();
        Self::parse_legacy(self.target(), &text)
            .or_else(|_| Self::parse_legacy(self.target(), &unsuffixed))
            .map_err(|error| refusal(format!("cannot encode `{unsuffixed}`: {}", error.message())))
    }

    /// The instruction with another value for one of its [modifiers](Instruction::modifiers).
    ///
    /// # Errors
    /// If it takes no such modifier, or the value does not fit, or it would change an operand.
    pub fn with_modifier(&self, name: &str, value: i64) -> Result<Self, Error> {
        let refuse = |why| refusal(format!("cannot set `{name}` to {value} in `{self}`: {why}"));
        let field = self
            .fields(false)
            .map(|field| field.operand)
            .find(|field| modifier_name(field) == name);
        let field = field.ok_or_else(|| refuse("it has no such modifier"))?;
        let mut bits = self.bits;
        field.write(
            &mut bits,
            field_value(field, value).ok_or_else(|| refuse("the value does not fit"))?,
        );
        let mut changed = Self::decode(self.target(), &bits.encode(self.size()))
            .map_err(|error| refuse(error.message()))?;
        changed.addresses = self.addresses;
        let values = |of: &Self| of.operands().map(|operand| operand.value);
        let is_alike = changed.size() == self.size() && values(&changed).eq(values(self));
        is_alike.then_some(changed).ok_or_else(|| refuse("that needs other operands"))
    }

    /// Makes an instruction from its operands, in the order of its text, and from the modifiers that
    /// are not at their defaults. It gets the first encoding that takes them.
    ///
    /// ```
    /// # use isaforge_amdgpu::{Instruction, Opcode, RegisterFile, Registers, Target, Value};
    /// let v = |first, count| Registers::new(RegisterFile::Vector, first, count).into();
    /// let add = Instruction::build(Target::GFX900, Opcode::VAddF32, &[v(0, 1), Value::Float(0.5).into(), v(2, 1)], &[])?;
    /// assert_eq!(add.to_string(), "v_add_f32_e32 v0, 0.5, v2");
    /// let load = Instruction::build(Target::GFX900, Opcode::GlobalLoadDword, &[v(0, 1), v(2, 2)], &[("offset", -8), ("glc", 1)])?;
    /// assert_eq!(load.to_string(), "global_load_dword v0, v[2:3], off offset:-8 glc");
    /// # Ok::<(), isaforge_amdgpu::Error>(())
    /// ```
    ///
    /// The operands and the modifiers are those that [`Instruction::operands`] and
    /// [`Instruction::modifiers`] would give. A dual instruction has two opcodes, so it must be parsed.
    ///
    /// # Errors
    /// If the target lacks the opcode, or no form of it takes these operands and modifiers.
    pub fn build(
        target: Target,
        opcode: Opcode,
        operands: &[Operand],
        modifiers: &[(&str, i64)],
    ) -> Result<Self, Error> {
        let mut first_error = None;
        for form in target.engine().forms_of(opcode as u16) {
            let Some(text) = spell_form(target, form, operands, modifiers) else { continue };
            match Self::parse(target, &text) {
                Ok(instruction) => return Ok(instruction),
                Err(error) => {
                    _ = first_error
                        .get_or_insert(format!("cannot encode `{text}`: {}", error.message()))
                }
            }
        }
        if target.engine().forms_of(opcode as u16).next().is_none() {
            let message = format!("`{opcode}` is not an instruction of {target}");
            return Err(Error::new(
                ErrorKind::WrongTarget,
                Diagnostic::error(Location::Whole, message),
            ));
        }
        let mismatch = || {
            format!("no form of `{opcode}` has {} operands and takes {modifiers:?}", operands.len())
        };
        Err(refusal(first_error.unwrap_or_else(mismatch)))
    }
}

/// The bits of a modifier whose number is `value`, if that fits.
fn field_value(field: &v1::Operand, value: i64) -> Option<u64> {
    match field.kind.shape {
        Shape::Number(number) => number.encode(value).ok(),
        _ => Some(value as u64).filter(|raw| raw & !field.room == 0),
    }
}

/// The text of a form with these operands and modifiers, if it has as many and takes those.
fn spell_form(
    target: Target,
    form: u16,
    mut operands: &[Operand],
    modifiers: &[(&str, i64)],
) -> Option<String> {
    let engine = target.engine();
    let layout = engine.layout(form);
    let (in_order, by_name) = (
        engine.operands(layout).take(layout.positional.into()),
        engine.operands(layout).skip(layout.positional.into()),
    );
    let mut text = String::new();
    engine.write_mnemonic(form, &mut text);
    let named = in_order.clone().filter(|field| !field.name.is_empty()).count();
    let extra = operands.len().checked_sub(named)?;
    for field in in_order {
        if field.name.is_empty() {
            text.extend([field.before, field.kind.keyword]);
            continue;
        }
        let count = if field.kind.shape == Shape::Hook(hook::ADDRESSES) { extra + 1 } else { 1 };
        text += &spell(engine, field, operands.split_off(..count)?);
    }
    let (mut bits, mut syntax) = (engine.blank(form), Syntax::new(target, NoSymbols));
    for &(name, value) in modifiers {
        let field = by_name.clone().find(|field| modifier_name(field) == name)?;
        field.write(&mut bits, field_value(field, value)?);
    }
    syntax.begin_write(layout, engine.pattern(form));
    for field in
        by_name.filter(|field| modifiers.iter().any(|(name, _)| *name == modifier_name(field)))
    {
        engine.write_operand(field, &bits, &mut syntax, &mut text).ok()?;
    }
    operands.is_empty().then_some(text)
}

/// The text of a field with these operands, after its punctuation.
fn spell(engine: Engine, field: &v1::Operand, operands: &[Operand]) -> String {
    let mut name = String::new();
    let text = match (field.kind.shape, operands) {
        (Shape::Names { .. }, &[Operand { value: Value::Integer(number), .. }])
            if engine.write_name(field.kind.table, number as u64, &mut name) =>
        {
            name
        }
        (_, [only]) => only.to_string(),
        _ => format!("[{}]", Vec::from_iter(operands.iter().map(Operand::to_string)).join(",")),
    };
    [field.before, field.kind.keyword, &text].concat()
}

/// The text that was parsed is not the caller's, so the error has no place in it.
fn refusal(message: String) -> Error {
    Error::new(ErrorKind::BadOperand, Diagnostic::error(Location::Whole, message))
}

/// An instruction's text, and where each of its operands stands in it.
#[derive(Default)]
struct Marked {
    text: String,
    operands: Vec<Range<usize>>,
}

impl Sink for Marked {
    fn put(&mut self, text: &str) {
        self.text.put(text);
    }

    fn put_word(&mut self, word: u64, length: usize) {
        self.text.put_word(word, length);
    }

    fn mark(&self) -> usize {
        self.text.len()
    }

    fn rewind(&mut self, mark: usize) {
        self.text.truncate(mark);
        self.operands.retain(|operand| operand.end <= mark);
    }

    fn end_operand(&mut self, mark: usize) {
        self.operands.push(mark..self.text.len());
    }
}
