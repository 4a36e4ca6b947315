//! Instructions of a user's own grammar, which extends PTX.
//!
//! Their structs are generated in the user's crate, so [`Instruction`] cannot have a variant for each.
//! It holds them taken apart instead, which is all that the printer and the analyses need.

use super::{Choice, Descriptor, Fields, Item, OperandMut, OperandRef, Parsed, Piece, Plan, Sink};
use crate::types::Instruction;
use crate::{Error, ParseOptions};

/// An instruction of a form that a user's grammar adds to PTX. Convert the [`Instruction`] that holds
/// it to the form's own struct with `try_from`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrivateForm {
    form: &'static Descriptor,
    words: Vec<&'static str>,
    operands: Vec<Option<Item>>,
}

impl Fields for PrivateForm {
    fn descriptor(&self) -> &'static Descriptor {
        self.form
    }

    fn unparse_to<'a>(&'a self, sink: &mut dyn Sink<'a>) {
        let operands: Vec<_> =
            self.operands.iter().map(|item| item.as_ref().map(Item::as_ref)).collect();
        sink.instruction(self.form, &self.words, &operands);
    }

    fn operands_mut(&mut self) -> Vec<Option<OperandMut<'_>>> {
        self.operands.iter_mut().map(|item| item.as_mut().map(Item::as_mut)).collect()
    }
}

impl<'a> Sink<'a> for PrivateForm {
    fn instruction(
        &mut self,
        _: &'static Descriptor,
        words: &[&'static str],
        operands: &[Option<OperandRef<'a>>],
    ) {
        self.words = words.to_vec();
        self.operands = operands.iter().map(|operand| operand.map(Item::from)).collect();
    }
}

/// The `From` of a private form's struct.
pub fn into_instruction(form: &dyn Fields) -> Instruction {
    let mut private =
        PrivateForm { form: form.descriptor(), words: Vec::new(), operands: Vec::new() };
    form.unparse_to(&mut private);
    Instruction::Private(Box::new(private))
}

/// The `TryFrom` of the struct that `form` describes and `build` makes.
pub fn from_instruction<T>(
    instruction: Instruction,
    form: &'static Descriptor,
    build: fn(&mut Parsed<'_>) -> T,
) -> Result<T, Error> {
    let choice: Choice = instruction.parts().choice;
    match instruction {
        Instruction::Private(private) if private.form == form => {
            let mut pieces = private.operands.into_iter().flatten().map(Piece::from).collect();
            Ok(Plan::new(choice).build_with(&mut pieces, build))
        }
        other => Err(other.into_wrong_form(form.name)),
    }
}

/// Reads one instruction, of PTX or of `forms`.
pub fn parse(text: &str, forms: &[&'static Descriptor]) -> Result<Instruction, Error> {
    ParseOptions::default().with_forms(forms).parse_instruction(text)
}
