//! Edits in a batch. Positions stay valid until the batch is applied, in one linear pass.

use foldhash::{HashMap, HashSet};
use isaforge_core::Location;

use super::draft::Draft;
use super::outline::{Rank, fixed_section};
use super::passes::{cannot_renumber, copy_unless_dead};
use super::{Insertable, Position};
use crate::analysis::Literal;
use crate::binary::{opcode_label, opcode_of};
use crate::types::{OpUnreachable, Output};
use crate::{Error, ErrorKind, Id, Instruction, Module, Section};

/// Collects changes to a module, and makes the changed module of them.
///
/// It only borrows the module, so you can walk and query that while you edit, and every look-up
/// sees it as it was. Instructions that are inserted at one place keep the order of the calls. A
/// mistake is remembered, and [`Editor::apply`] returns the first.
///
/// ```
/// use isaforge_spirv::types::*;
/// let module = isaforge_spirv::parse(
///     "%f = OpFunction %void None %type %entry = OpLabel
///      OpStore %pointer %value
///      OpReturn OpFunctionEnd",
/// )?;
/// let mut editor = module.editor();
/// let float = editor.add(OpTypeFloat::new(32));
/// for instruction in module.instructions() {
///     if let Some(store) = instruction.to::<OpStore>() {
///         let root = editor.insert_before(instruction, glsl::Sqrt::new(float, store.object));
///         editor.replace(instruction, OpStore::new(store.pointer, root));
///     }
/// }
/// let edited = editor.apply()?;
/// let root = edited.all::<glsl::Sqrt>().next().unwrap();
/// assert_eq!(edited.all::<OpStore>().next().unwrap().object, root.result);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Editor<'m> {
    module: &'m Module,
    draft: Draft,
    /// Whether each instruction is removed or replaced.
    is_gone: Vec<bool>,
    /// The arguments of each call of `replace_uses`.
    replaced_uses: Vec<(Id, Id)>,
}

impl Module {
    /// Starts a batch of edits.
    pub fn editor(&self) -> Editor<'_> {
        let is_gone = vec![false; self.instructions().len()];
        Editor { module: self, draft: Draft::of(self), is_gone, replaced_uses: Vec::new() }
    }
}

/// Places `words` next to the instruction of `module` at `index`, on the side that `rank` tells.
pub(super) fn insert(
    draft: &mut Draft,
    module: &Module,
    words: Vec<u32>,
    index: usize,
    rank: Rank,
) -> Result<Id, Error> {
    let anchor = instruction_at(module, index)?;
    let gap = index + usize::from(rank == Rank::AfterPrevious);
    let Some(slot) = draft.outline.slot(module, &words, gap, rank) else {
        let message = format!(
            "{} belongs to the section {:?}, and cannot stand beside this {}",
            opcode_label(opcode_of(words[0])),
            fixed_section(&words).unwrap_or(Section::Functions),
            opcode_label(anchor.opcode()),
        );
        return Err(ErrorKind::Structure.at(Location::Offset(anchor.offset()), message));
    };
    let (stored, result) = draft.store(words)?;
    draft.place(stored, slot);
    Ok(result)
}

fn instruction_at(module: &Module, index: usize) -> Result<Instruction<'_>, Error> {
    let missing =
        || ErrorKind::Structure.at(Location::Whole, format!("there is no instruction {index}"));
    module.instruction(index).ok_or_else(missing)
}

impl<'m> Editor<'m> {
    /// An id that nothing uses yet.
    pub fn fresh_id(&mut self) -> Id {
        self.draft.fresh_id()
    }

    /// Adds an instruction that stands outside functions to the end of its section, and returns its
    /// result. If the module has an equal type, constant, import, capability, extension or string,
    /// that is used. Structs and arrays are always added, since decorations tell equal ones apart.
    pub fn add<T: Insertable>(&mut self, op: T) -> T::Output {
        self.draft.add(op)
    }

    /// Finds or adds a constant, as [`Builder::constant`](super::Builder::constant) does.
    pub fn constant(&mut self, type_id: Id, value: impl Into<Literal>) -> Id {
        self.draft.constant(type_id, value.into())
    }

    /// Inserts `op` before an instruction, and returns its result.
    ///
    /// Where SPIR-V fixes the order, `op` takes the nearest place that is allowed: after a block's
    /// phis and variables, and before the merge instruction of a branch. A local variable goes to
    /// the start of the function. An extended instruction's set is imported if it is not yet.
    pub fn insert_before<T: Insertable>(
        &mut self,
        position: impl Into<Position>,
        op: T,
    ) -> T::Output {
        self.insert(position.into().0, Rank::BeforeNext, Id::NONE, op)
    }

    /// Inserts `op` after an instruction, in the way of [`Editor::insert_before`].
    pub fn insert_after<T: Insertable>(
        &mut self,
        position: impl Into<Position>,
        op: T,
    ) -> T::Output {
        self.insert(position.into().0, Rank::AfterPrevious, Id::NONE, op)
    }

    /// Puts `op` in place of an instruction. If it names no result, it takes that of the old one.
    pub fn replace<T: Insertable>(&mut self, position: impl Into<Position>, op: T) -> T::Output {
        let Position(index) = position.into();
        let old = self.module.instruction(index);
        if let Some(old) = old.filter(|_| self.is_gone[index]) {
            let message =
                format!("this {} is replaced or removed already", opcode_label(old.opcode()));
            self.draft.fail(ErrorKind::Structure.at(Location::Offset(old.offset()), message));
        }
        self.remove(index);
        self.insert(
            index,
            Rank::InPlaceOfNext,
            old.and_then(|old| old.result()).unwrap_or_default(),
            op,
        )
    }

    /// Removes an instruction, with the names and decorations of its result.
    pub fn remove(&mut self, position: impl Into<Position>) {
        match instruction_at(self.module, position.into().0) {
            Ok(old) => {
                self.is_gone[old.index()] = true;
                self.draft.forget(old);
            }
            Err(error) => self.draft.fail(error),
        }
    }

    /// Inserts `op` where `function` starts to run, which is after its variables.
    pub fn at_entry<T: Insertable>(&mut self, function: Id, op: T) -> T::Output {
        match self.entry_of(function) {
            Some(gap) => self.insert_after(gap - 1, op),
            None => Output::from_result(Id::NONE),
        }
    }

    /// Inserts `op` before each of [`Editor::exits`], with a fresh result each time.
    pub fn before_exits<T: Insertable + Clone>(&mut self, function: Id, op: T) {
        if self.entry_of(function).is_some() {
            for exit in self.exits(function) {
                self.insert_before(exit, op.clone());
            }
        }
    }

    /// The instructions that return from `function` or end the invocation. `OpUnreachable` is none.
    pub fn exits(&self, function: Id) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
        let blocks =
            self.module.function(function).into_iter().flat_map(|function| function.blocks());
        let last_blocks = blocks.filter(|block| block.successors().next().is_none());
        last_blocks
            .filter_map(|block| block.terminator())
            .filter(|last| !last.is::<OpUnreachable>())
    }

    /// Makes the module's instructions use `new` where they use `old`. Names and decorations stay
    /// with `old`, and so do the instructions of this batch, so `new` may be computed from `old`.
    pub fn replace_uses(&mut self, old: Id, new: Id) {
        self.replaced_uses.push((old, new));
    }

    /// The module with all the changes.
    ///
    /// # Errors
    /// If a new instruction is outside its section, its function or any block, has a literal that is
    /// not as wide as its type, or has no encoding (see [`Module::insert`]). Also if an instruction
    /// that the grammar does not know may use an id that [`Editor::replace_uses`] replaces.
    pub fn apply(self) -> Result<Module, Error> {
        // From the last call, so that an id which is replaced in its turn is followed.
        let mut replacements = HashMap::default();
        for &(old, new) in self.replaced_uses.iter().rev() {
            replacements.insert(old, replacements.get(&new).copied().unwrap_or(new));
        }
        let gone = self.module.instructions().filter(|old| self.is_gone[old.index()]);
        let mut dead: HashSet<Id> = gone.filter_map(|old| old.result()).collect();
        if !dead.is_empty() {
            self.draft.results().for_each(|result| _ = dead.remove(&result));
        }
        self.draft.merge(self.module, |old, words| {
            let start = words.len();
            if self.is_gone[old.index()] || !copy_unless_dead(old, |id| dead.contains(&id), words) {
                return Ok(());
            }
            if replacements.is_empty() || old.group_targets().is_some() {
                return Ok(());
            }
            let own_word = match old.described() {
                Some(_) => 1,
                None => old.descriptor().map_or(0, |info| info.result_word.into()),
            };
            let unknown = old.visit_ids(|position, id| {
                if let Some(new) = replacements.get(&id).filter(|_| position != own_word) {
                    words[start + position] = new.0;
                }
            });
            if unknown.iter().any(|&word| replacements.contains_key(&Id(word))) {
                return Err(cannot_renumber(old.words(), Location::Offset(old.offset())));
            }
            Ok(())
        })
    }

    fn insert<T: Insertable>(&mut self, index: usize, rank: Rank, result: Id, op: T) -> T::Output {
        let words = self.draft.encode(op, result);
        let result =
            words.and_then(|words| insert(&mut self.draft, self.module, words, index, rank));
        Output::from_result(self.draft.or_remember(result))
    }

    /// The gap after the variables of `function`. If it has none, an error is remembered.
    fn entry_of(&mut self, function: Id) -> Option<usize> {
        let first =
            self.module.definition(function).filter(Instruction::is::<crate::types::OpFunction>);
        let entry = first.and_then(|first| self.draft.outline.entry_of(first.index()));
        if entry.is_none() {
            let message = format!("{function} is no function with a body");
            self.draft.fail(ErrorKind::BadId.at(Location::Whole, message));
        }
        entry
    }
}
