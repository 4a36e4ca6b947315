//! The modifiers and operands of any form by their names, for code that cannot name its struct, such
//! as the bindings of another language.

use isaforge_core::Location;

use crate::form::{Fields, Item, Shape, Sink};
use crate::types::Instruction;
use crate::{Descriptor, Error, ErrorKind, Operand, OperandMut, OperandRef, Unparse};

/// An instruction that is being put together or changed, field by field, as text. The names are
/// those of [`Descriptor::modifiers`] and [`Descriptor::operands`].
///
/// ```
/// use isaforge_ptx::{NamedFields, types::Instruction};
///
/// let prmt: Instruction = "prmt.b32 %r0, %r1, %r2, %r3".parse()?;
/// let mut fields = NamedFields::of(&prmt);
/// assert_eq!((fields.get("mode"), fields.get("c").as_deref()), (None, Some("%r3")));
/// fields.set("mode", Some("rc16"))?;
/// fields.set("c", Some("0x10"))?;
/// assert_eq!(fields.build()?.to_string(), "prmt.b32.rc16 %r0, %r1, %r2, 0x10;");
/// # Ok::<(), isaforge_ptx::Error>(())
/// ```
pub struct NamedFields {
    form: &'static Descriptor,
    /// A word for each slot, which is empty if it is left out.
    words: Vec<&'static str>,
    operands: Vec<Option<Item>>,
}

impl std::fmt::Debug for NamedFields {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("NamedFields").field("form", &self.form).finish_non_exhaustive()
    }
}

impl<'a> Sink<'a> for NamedFields {
    fn instruction(
        &mut self,
        _: &'static Descriptor,
        words: &[&'static str],
        operands: &[Option<OperandRef<'a>>],
    ) {
        let own = |operand| match operand {
            OperandRef::Value(value) => Item::Value(value.clone()),
            OperandRef::Address(address) => Item::Address(address.clone()),
            OperandRef::List(list) => Item::List(list.to_vec()),
        };
        self.words = words.to_vec();
        self.operands = operands.iter().map(|operand| operand.map(own)).collect();
    }
}

/// Lets the printer see the fields as it sees the struct of a form.
struct Printed<'f>(&'f NamedFields);

impl Fields for Printed<'_> {
    fn descriptor(&self) -> &'static Descriptor {
        self.0.form
    }

    fn unparse_to<'a>(&'a self, sink: &mut dyn Sink<'a>) {
        let Self(fields) = self;
        let operands = fields.operands.iter().map(|item| item.as_ref().map(Item::as_ref));
        sink.instruction(fields.form, &fields.words, &operands.collect::<Vec<_>>());
    }

    fn operands_mut(&mut self) -> Vec<Option<OperandMut<'_>>> {
        Vec::new()
    }
}

impl NamedFields {
    /// Starts an instruction of `form` with no field set.
    pub fn new(form: &'static Descriptor) -> Self {
        let words =
            form.slots.iter().map(|slot| if slot.name.is_empty() { slot.words } else { "" });
        Self {
            form,
            words: words.collect(),
            operands: form.operands.iter().map(|_| None).collect(),
        }
    }

    /// Takes an instruction apart.
    pub fn of(instruction: &Instruction) -> Self {
        let mut fields = Self::new(instruction.descriptor());
        instruction.fields().unparse_to(&mut fields);
        fields
    }

    /// A modifier's word without its dot, or an operand's text. It is `None` if the field is left
    /// out or the form has none of this name. The items of a list come without their parentheses.
    pub fn get(&self, name: &str) -> Option<String> {
        if let Some(index) = self.slot_index(name) {
            return Some(self.words[index].to_owned()).filter(|word| !word.is_empty());
        }
        let index = self.form.operands.iter().position(|spec| spec.name == name)?;
        Some(match self.operands[index].as_ref()? {
            Item::Value(value) => value.to_string(),
            Item::Address(address) => address.to_string(),
            Item::List(list) => Vec::from_iter(list.iter().map(Operand::to_string)).join(", "),
        })
    }

    /// Sets a field to text such as [`NamedFields::get`] returns, or leaves it out.
    ///
    /// # Errors
    /// If the form has no such field, or the text is none of the modifier's words or no operand.
    pub fn set(&mut self, name: &str, text: Option<&str>) -> Result<(), Error> {
        if let Some(index) = self.slot_index(name) {
            let slot = &self.form.slots[index];
            let wanted = text.map(|word| word.trim_start_matches('.'));
            let found = wanted.map_or(Some(""), |word| slot.words().find(|own| *own == word));
            self.words[index] = found.ok_or_else(|| {
                let (words, found) = (slot.words.replace('|', "`, `"), wanted.unwrap_or_default());
                self.error(
                    ErrorKind::Modifiers,
                    format!("takes `{words}` as `{name}`, found `{found}`"),
                )
            })?;
            return Ok(());
        }
        let Some(index) = self.form.operands.iter().position(|spec| spec.name == name) else {
            return Err(self.error(ErrorKind::Operands, format!("has no field `{name}`")));
        };
        self.operands[index] = match text.map(str::trim) {
            None => None,
            Some(text) if text.starts_with('[') => Some(Item::Address(text.parse()?)),
            Some(text) if self.form.operands[index].shape != Shape::List => {
                Some(Item::Value(text.parse()?))
            }
            Some("") => Some(Item::List(Vec::new())),
            Some(text) => {
                Some(Item::List(format!("{{{text}}}").parse::<Operand>()?.elements().to_vec()))
            }
        };
        Ok(())
    }

    /// Makes the instruction, under the same constraints as the parser.
    ///
    /// # Errors
    /// If a required field is missing, or the fields do not go together.
    pub fn build(&self) -> Result<Instruction, Error> {
        let slots = self.form.slots.iter().zip(&self.words);
        let slots = slots.filter(|(slot, word)| !slot.optional && word.is_empty());
        let specs = self.form.operands.iter().zip(&self.operands);
        let specs = specs.filter(|(spec, item)| !spec.optional && item.is_none());
        let mut missing = slots.map(|(slot, _)| slot.name).chain(specs.map(|(spec, _)| spec.name));
        if let Some(name) = missing.next() {
            return Err(self.error(ErrorKind::Operands, format!("needs `{name}`")));
        }
        let text = Printed(self).unparse();
        let built: Instruction = text.parse().map_err(|error: Error| {
            let mut diagnostic = error.diagnostic().clone();
            diagnostic.location = Location::Whole;
            diagnostic.message = format!("in `{text}`: {}", error.message());
            Error::new(error.kind(), diagnostic)
        })?;
        let read = Self::of(&built);
        let is_given = |fields: &Self| Vec::from_iter(fields.operands.iter().map(Option::is_some));
        if read.form != self.form || read.words != self.words || is_given(&read) != is_given(self) {
            let reason = format!("would be read with other fields, as `{built}`");
            return Err(self.error(ErrorKind::Operands, reason));
        }
        Ok(built)
    }

    fn slot_index(&self, name: &str) -> Option<usize> {
        self.form.slots.iter().position(|slot| slot.name == name && !name.is_empty())
    }

    fn error(&self, kind: ErrorKind, reason: String) -> Error {
        kind.at(Location::Whole, format!("`{}` {reason}", self.form.syntax))
    }
}

impl crate::Statement {
    /// Whether it counts among the positions of a [`Flow`](crate::Flow) and an
    /// [`Editor`](crate::Editor), as labels and instructions do.
    pub fn has_position(&self) -> bool {
        crate::analysis::outline::has_position(self)
    }
}
