//! Changing an instruction. New operands go through the parser, so every rule of the assembler
//! holds for them.

use std::ops::Range;

use isaforge_core::bits::engine::Engine;
use isaforge_core::bits::v1::{self, Shape};
use isaforge_core::text::Sink;
use isaforge_core::{Diagnostic, Location};

use crate::instruction::operand::modifier_name;
use crate::syntax::{NoSymbols, Syntax, modifier_value};
use crate::{Error, ErrorKind, Instruction, Operand, Value};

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
            modifier_value(field, value).ok_or_else(|| refuse("the value does not fit"))?,
        );
        let mut changed = Self::decode(self.target(), &bits.encode(self.size()))
            .map_err(|error| refuse(error.message()))?;
        changed.addresses = self.addresses;
        let values = |of: &Self| of.operands().map(|operand| operand.value);
        let is_alike = changed.size() == self.size() && values(&changed).eq(values(self));
        is_alike.then_some(changed).ok_or_else(|| refuse("that needs other operands"))
    }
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
