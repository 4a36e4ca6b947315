//! What can be asked of an instruction of any form.
//!
//! `Instruction` is generated, with a variant for each form. Everything here reaches a form's fields
//! through [`Fields`](crate::form::Fields), so none of it is repeated for each variant.

use isaforge_core::{Diagnostic, Location};

use crate::error::moved;
use crate::form::{Choice, Parts};
use crate::types::Instruction;
use crate::{
    Availability, Descriptor, Error, ErrorKind, OperandMut, OperandRef, ParseOptions, Role,
};

impl Instruction {
    pub(crate) fn parts(&self) -> Parts<'_> {
        Parts::of(self.fields())
    }

    /// What the grammar says about this instruction's form.
    pub fn descriptor(&self) -> &'static Descriptor {
        self.fields().descriptor()
    }

    /// The instruction's name without its modifiers, such as `ld` or `cp.async.bulk`.
    pub fn opcode(&self) -> &'static str {
        self.descriptor().opcode
    }

    /// The words after the opcode, without their dots.
    pub fn modifiers(&self) -> impl Iterator<Item = &'static str> + use<> {
        let Choice { form, words, .. } = self.parts().choice;
        let named =
            form.opcode.split('.').zip(&words).take_while(|(named, own)| named == *own).count();
        words.into_iter().skip(named).filter(|word| !word.is_empty())
    }

    /// The operands that are given, in the order of the text, each with its role.
    pub fn operands(&self) -> impl Iterator<Item = (Role, OperandRef<'_>)> {
        let Parts { choice, operands } = self.parts();
        choice.operands().map(|spec| spec.role).zip(operands)
    }

    /// Like [`Instruction::operands`], to edit them.
    pub fn operands_mut(&mut self) -> impl Iterator<Item = (Role, OperandMut<'_>)> {
        let roles = self.descriptor().operands.iter().map(|spec| spec.role);
        let operands = roles.zip(self.fields_mut().operands_mut());
        operands.filter_map(|(role, operand)| Some((role, operand?)))
    }

    /// The versions and targets that have this instruction with these modifiers.
    pub fn availability(&self) -> Availability {
        self.parts().choice.availability()
    }

    /// The error of `TryFrom` for the struct called `wanted`.
    #[cold]
    pub(crate) fn into_wrong_form(self, wanted: &str) -> Error {
        let found = self.descriptor().name;
        ErrorKind::Form
            .at(Location::Whole, format!("`{self}` has the form `{found}`, not `{wanted}`"))
    }

    /// Holds an instruction that was built or edited to the parser's constraints.
    ///
    /// # Errors
    /// If its text would be refused, or would be read as another instruction.
    pub fn validate(&self) -> Result<(), Error> {
        let text = self.to_string();
        let private = matches!(self, Self::Private(_)).then(|| self.descriptor());
        let read = ParseOptions::default().with_forms(private.as_slice()).parse_instruction(&text);
        let read = read.map_err(|error| moved(&error, Location::Whole))?;
        let (built, read) = (self.parts().choice, read.parts().choice);
        if built == read {
            return Ok(());
        }
        let message = format!("`{text}` would be read with other fields than it was built with");
        let help = format!("it is read as `{}`", read.form.syntax);
        Err(ErrorKind::Operands.of(Diagnostic::error(Location::Whole, message).with_help(help)))
    }
}
