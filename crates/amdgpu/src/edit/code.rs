//! The code that an editor inserts.

use crate::Instruction;

/// Instructions to insert. It converts from text, from an [`Instruction`], and from several.
///
/// Text may have several lines, with macros and labels. Use numbered labels such as `1:`, so that
/// the same text can go to many places. It may name any symbol of the object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    /// Whole lines.
    pub(super) text: String,
}

impl From<String> for Code {
    fn from(mut text: String) -> Self {
        text.push('\n');
        Self { text }
    }
}

impl From<&str> for Code {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Code {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<Instruction> for Code {
    fn from(instruction: Instruction) -> Self {
        [instruction].into()
    }
}

impl From<&[Instruction]> for Code {
    fn from(instructions: &[Instruction]) -> Self {
        instructions.iter().copied().collect()
    }
}

impl<const N: usize> From<[Instruction; N]> for Code {
    fn from(instructions: [Instruction; N]) -> Self {
        instructions.into_iter().collect()
    }
}

impl From<Vec<Instruction>> for Code {
    fn from(instructions: Vec<Instruction>) -> Self {
        instructions.into_iter().collect()
    }
}

impl FromIterator<Instruction> for Code {
    fn from_iter<I: IntoIterator<Item = Instruction>>(instructions: I) -> Self {
        Self {
            text: instructions.into_iter().map(|instruction| format!("{instruction}\n")).collect(),
        }
    }
}
