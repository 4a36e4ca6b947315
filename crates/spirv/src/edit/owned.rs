//! Instructions on their way into a module: typed ones, and copies of any other.

use std::borrow::Cow;

use crate::binary::SET_WORD;
use crate::grammar::InstructionSet;
use crate::types::{Op, Output};
use crate::unparser::Writer;
use crate::{Error, Id, Instruction};

/// What an [`Editor`](super::Editor) or a [`Builder`](super::Builder) takes: the struct of an
/// instruction, or an [`OwnedInstruction`].
pub trait Insertable {
    /// What adding it returns: its result, or `()` for a struct that has none.
    type Output: Output;

    #[doc(hidden)]
    fn into_owned(self) -> Result<OwnedInstruction, Error>;
}

impl<T: Op> Insertable for T {
    type Output = T::Output;

    fn into_owned(self) -> Result<OwnedInstruction, Error> {
        Ok(OwnedInstruction {
            words: Writer::instruction(&self)?,
            id_positions: Some(Vec::new()),
            import_name: T::SET.map(|set| set.name().into()),
            set: T::SET,
        })
    }
}

impl Insertable for OwnedInstruction {
    /// It is [`Id::NONE`] if the instruction has no result.
    type Output = Id;

    fn into_owned(self) -> Result<Self, Error> {
        Ok(self)
    }
}

/// A copy of any instruction, which can be added to its own module or to another.
///
/// It gets a fresh result where it is added. An extended instruction uses that module's import of
/// its set, which is added if there is none.
///
/// ```
/// use isaforge_spirv::{Builder, Version, types::OpTypeInt};
/// let source = isaforge_spirv::parse("%t = OpTypeInt 32 0 %v = OpTypeVector %t 4")?;
/// let mut builder = Builder::new(Version::LATEST);
/// let byte = builder.add(OpTypeInt::new(8, 0));
/// builder.add(source.instruction(1).unwrap().copy().map_ids(|_| byte)?);
/// assert!(builder.finish()?.to_string().ends_with("%v4uchar = OpTypeVector %uchar 4\n"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct OwnedInstruction {
    /// Its result and its import are 0 until it is added.
    pub(super) words: Vec<u32>,
    /// The words that hold the ids that it reads. None if the grammar cannot explain it.
    id_positions: Option<Vec<usize>>,
    pub(super) import_name: Option<Cow<'static, str>>,
    pub(super) set: Option<&'static InstructionSet>,
}

impl Instruction<'_> {
    /// A copy that no longer borrows the module. One with an unknown opcode keeps every word, since
    /// nothing tells which of them is a result.
    pub fn copy(&self) -> OwnedInstruction {
        let mut words = self.words().to_vec();
        let result_word = self.descriptor().map(|info| usize::from(info.result_word));
        let import = self.import();
        let mut id_positions = Vec::new();
        let unknown = self.visit_ids(|position, _| {
            if Some(position) == result_word || (import.is_some() && position == SET_WORD) {
                words[position] = 0;
            } else {
                id_positions.push(position);
            }
        });
        OwnedInstruction {
            words,
            id_positions: unknown.is_empty().then_some(id_positions),
            import_name: import.map(|import| import.name.clone().into()),
            set: import.and_then(|import| import.set),
        }
    }
}

impl OwnedInstruction {
    /// Replaces each id that it reads, its result type among them, by what `map` makes of it.
    ///
    /// # Errors
    /// If the grammar cannot explain all its words, any of which may be an id.
    pub fn map_ids(mut self, mut map: impl FnMut(Id) -> Id) -> Result<Self, Error> {
        let Some(positions) = &self.id_positions else {
            return Err(super::passes::cannot_renumber(
                &self.words,
                isaforge_core::Location::Whole,
            ));
        };
        for &position in positions {
            self.words[position] = map(Id(self.words[position])).0;
        }
        Ok(self)
    }
}
