//! New instructions that wait to be merged into a module. The editor and the builder both keep one.
//!
//! Each instruction is stored with its [`Slot`], and [`Draft::merge`] sorts them in among the old
//! ones in one pass. The first error is remembered, and `merge` returns it, so that code which adds
//! many instructions needs no `?` on each.

use foldhash::HashMap;
use isaforge_core::Location;
use isaforge_core::text::excerpt;

use super::outline::{Outline, Slot, fixed_section};
use super::{Insertable, OwnedInstruction};
use crate::analysis::{Literal, Scalar};
use crate::binary::{Import, SET_WORD, opcode_label, opcode_of, register, word_count_of};
use crate::grammar::{self, Category, Group, InstructionSet};
use crate::types::*;
use crate::{Error, ErrorKind, Header, Instruction, Module, NumberType, Section, Value, Version};

#[derive(Clone, Debug, Default)]
pub(super) struct Draft {
    pub(super) header: Header,
    pub(super) outline: Outline,
    sets: Vec<&'static InstructionSet>,
    /// The new instructions, in the order in which they came.
    words: Vec<u32>,
    placed: Vec<(Slot, Stored)>,
    /// The result of each shared instruction, by its words with no result.
    shared: HashMap<Vec<u32>, Id>,
    imports: Vec<(Id, String)>,
    /// The scalar types, where `None` is the Boolean one.
    scalar_types: HashMap<Id, Option<NumberType>>,
    error: Option<Error>,
}

/// Where a new instruction starts in [`Draft::words`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Stored(usize);

/// What a shared instruction is found by. None if equal ones do not mean the same.
fn sharing_key(words: &[u32]) -> Option<Vec<u32>> {
    let info = grammar::core()
        .instruction(opcode_of(words[0]))
        .filter(|info| info.is_in(Group::Shared))?;
    let mut key = words.to_vec();
    if info.result_in(words).is_some() {
        key[usize::from(info.result_word)] = 0;
    }
    Some(key)
}

fn result_of(words: &[u32]) -> Id {
    let info = grammar::core_instruction(opcode_of(words[0]));
    Id(info.and_then(|info| info.result_in(words)).unwrap_or(0))
}

impl Draft {
    pub(super) fn of(module: &Module) -> Self {
        let mut draft = Self {
            header: *module.header(),
            outline: Outline::of(module),
            sets: module.own_sets().to_vec(),
            ..Self::default()
        };
        for instruction in module.globals() {
            let result = instruction.result().unwrap_or_default();
            draft.note(instruction.words(), result);
            // A decoration makes it more than its operands say.
            if let Some(key) = sharing_key(instruction.words())
                && module.decorations(result).next().is_none()
            {
                draft.shared.entry(key).or_insert(result);
            }
        }
        draft
    }

    /// Learns of an import or a scalar type.
    fn note(&mut self, words: &[u32], result: Id) {
        if let Some((_, import)) = Import::read(words, 0, &[]) {
            self.imports.push((result, import.name));
        } else if let Some(number) = NumberType::declared_by(words) {
            self.scalar_types.insert(result, Some(number));
        } else if opcode_of(words[0]) == OpTypeBool::OPCODE {
            self.scalar_types.insert(result, None);
        }
    }

    /// Stops offering an old instruction to later calls of [`Draft::add`].
    pub(super) fn forget(&mut self, old: Instruction<'_>) {
        let result = old.result().unwrap_or_default();
        if let Some(key) =
            sharing_key(old.words()).filter(|key| self.shared.get(key) == Some(&result))
        {
            self.shared.remove(&key);
        }
        if old.is::<OpExtInstImport>() {
            self.imports.retain(|(id, _)| *id != result);
        }
    }

    pub(super) fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    /// The value, or else its default, in which case the error is remembered.
    pub(super) fn or_remember<T: Default>(&mut self, result: Result<T, Error>) -> T {
        result.unwrap_or_else(|error| {
            self.fail(error);
            T::default()
        })
    }

    pub(super) fn fresh_id(&mut self) -> Id {
        let id = self.header.fresh_id();
        self.or_remember(id)
    }

    /// The words of `op` with its import filled in. They have `result`, unless `op` names its own.
    pub(super) fn encode(&mut self, op: impl Insertable, result: Id) -> Result<Vec<u32>, Error> {
        let OwnedInstruction { mut words, import_name, set, .. } = op.into_owned()?;
        if let Some(set) = set {
            register(&mut self.sets, set);
        }
        if let Some(name) = import_name.filter(|_| words[SET_WORD] == 0) {
            // A typed instruction takes any version of its set, and a copy takes the one that it had.
            let is_typed = matches!(name, std::borrow::Cow::Borrowed(_));
            let is_it = |other: &str| {
                other == name || (is_typed && set.is_some_and(|set| set.matches(other)))
            };
            let known = self.imports.iter().find(|(_, other)| is_it(other)).map(|(id, _)| *id);
            words[SET_WORD] = known.unwrap_or_else(|| self.add(OpExtInstImport::new(name))).0;
        }
        if let Some(slot @ 0) = super::in_place::result_mut(&mut words) {
            *slot = result.0;
        }
        Ok(words)
    }

    /// Keeps `words`, and gives them a result if they ask for one.
    pub(super) fn store(&mut self, mut words: Vec<u32>) -> Result<(Stored, Id), Error> {
        let result = self.header.assign_result(&mut words)?;
        self.note(&words, result);
        if let Some((_, import)) = Import::read(&words, 0, &self.sets) {
            self.add_extension_for(&import);
        }
        let stored = Stored(self.words.len());
        self.words.extend(words);
        Ok((stored, result))
    }

    fn add_extension_for(&mut self, import: &Import) {
        if import.is_non_semantic && self.header.version < Version::new(1, 6) {
            self.add(OpExtension::new(crate::analysis::NON_SEMANTIC_EXTENSION));
        }
        // Where a set comes with an extension, each of its instructions says so.
        let first = import.set.and_then(|set| set.instructions().first());
        if let Some(&extension) = first.and_then(|info| info.requirements().extensions().first()) {
            self.add(OpExtension::new(extension));
        }
    }

    pub(super) fn place(&mut self, stored: Stored, slot: Slot) {
        self.placed.push((slot, stored));
    }

    /// Adds `op` at the end of its section, unless an equal shared instruction is there already.
    pub(super) fn add<T: Insertable>(&mut self, op: T) -> T::Output {
        let result = self.encode(op, Id::NONE).and_then(|words| self.add_words(words));
        Output::from_result(self.or_remember(result))
    }

    pub(super) fn add_words(&mut self, words: Vec<u32>) -> Result<Id, Error> {
        let key = sharing_key(&words).filter(|_| result_of(&words) == Id::NONE);
        if let Some(&id) = key.as_ref().and_then(|key| self.shared.get(key)) {
            return Ok(id);
        }
        let slot = self.outline.end_of(fixed_section(&words).unwrap_or(Section::Declarations));
        let (stored, result) = self.store(words)?;
        self.place(stored, slot);
        self.shared.extend(key.map(|key| (key, result)));
        Ok(result)
    }

    pub(super) fn constant(&mut self, type_id: Id, value: Literal) -> Id {
        let why = match self.scalar_types.get(&type_id) {
            Some(None) => match value.to_bool() {
                Some(true) => return self.add(OpConstantTrue::new(type_id)),
                Some(false) => return self.add(OpConstantFalse::new(type_id)),
                None => "bool".to_owned(),
            },
            Some(&Some(number)) => match Scalar::convert(value, number) {
                Some(scalar) => return self.add(OpConstant::new(type_id, scalar.to_number())),
                None => number.to_string(),
            },
            None => format!("{type_id}, which is no Boolean, integer or float type"),
        };
        self.fail(
            ErrorKind::BadOperand
                .at(Location::Whole, format!("{value} is no value of the type {why}")),
        );
        Id::NONE
    }

    /// The results of the new instructions.
    pub(super) fn results(&self) -> impl Iterator<Item = Id> {
        self.placed.iter().map(|&(_, stored)| result_of(self.stored(stored)))
    }

    fn stored(&self, Stored(start): Stored) -> &[u32] {
        &self.words[start..][..word_count_of(self.words[start])]
    }

    /// The module with the new instructions. `copy` appends what is to become of an old one.
    pub(super) fn merge(
        mut self,
        old: &Module,
        mut copy: impl FnMut(Instruction<'_>, &mut Vec<u32>) -> Result<(), Error>,
    ) -> Result<Module, Error> {
        if let Some(error) = self.error {
            return Err(error);
        }
        self.placed.sort_by_key(|&(slot, _)| slot);
        let mut words = Vec::with_capacity(old.words.len() + self.words.len());
        let mut new_starts = Vec::with_capacity(self.placed.len());
        let mut old_instructions = old.instructions();
        for &(slot, stored) in &self.placed {
            let count = slot.gap - old_instructions.indexes().start;
            old_instructions.by_ref().take(count).try_for_each(|next| copy(next, &mut words))?;
            new_starts.push(words.len());
            words.extend(self.stored(stored));
        }
        old_instructions.try_for_each(|next| copy(next, &mut words))?;
        let mut module = Module::frame(self.header, words, &|_| Location::Whole)?;
        self.sets.into_iter().for_each(|set| module.register(set));
        verify(&module, &new_starts)?;
        Ok(module)
    }
}

/// Refuses a new instruction that is out of place, or whose literal does not fit its type.
/// `new_starts` are the first words of the new ones. The old ones are not judged.
fn verify(module: &Module, new_starts: &[usize]) -> Result<(), Error> {
    let mut new_starts = new_starts.iter().peekable();
    let (mut function, mut is_in_block, mut is_in_graph) = (None, false, false);
    for (instruction, &start) in module.instructions().zip(&module.starts) {
        if new_starts.next_if_eq(&&(start as usize)).is_some() {
            let fault = match function {
                None if is_in_graph => None,
                None => instruction.needs_function().then_some("stands outside any function"),
                Some(_) => misplaced_in_function(instruction, is_in_block),
            };
            let fault = fault.map(|why| (ErrorKind::Structure, why.to_owned()));
            if let Some((kind, why)) =
                fault.or_else(|| Some((ErrorKind::BadOperand, bad_literal(instruction)?)))
            {
                let within = function.map_or(String::new(), |id: Id| match module.name(id) {
                    Some(name) => format!(" in the function `{}`", excerpt(name)),
                    None => format!(" in the function {id}"),
                });
                let name = opcode_label(instruction.opcode());
                return Err(kind.at(Location::Whole, format!("the new {name}{within} {why}")));
            }
        }
        match instruction.opcode() {
            OpFunction::OPCODE => (function, is_in_block) = (instruction.result(), false),
            OpFunctionEnd::OPCODE => function = None,
            OpLabel::OPCODE => is_in_block = true,
            OpGraphARM::OPCODE => is_in_graph = true,
            OpGraphEndARM::OPCODE => is_in_graph = false,
            _ => is_in_block &= !instruction.is_in(Group::Terminator),
        }
    }
    Ok(())
}

fn misplaced_in_function(instruction: Instruction<'_>, is_in_block: bool) -> Option<&'static str> {
    match instruction.opcode() {
        OpFunction::OPCODE => Some("would be nested: end that function first"),
        OpFunctionParameter::OPCODE => is_in_block.then_some("stands within a block"),
        OpLabel::OPCODE | OpFunctionEnd::OPCODE | OpLine::OPCODE | OpNoLine::OPCODE => None,
        _ if !instruction.may_be_in_function() => Some("belongs to another section"),
        _ if is_in_block || instruction.is_debug_info() => None,
        _ => Some("stands outside any block: an OpLabel must come first"),
    }
}

fn bad_literal(instruction: Instruction<'_>) -> Option<String> {
    if !matches!(
        instruction.opcode(),
        OpConstant::OPCODE | OpSpecConstant::OPCODE | OpSwitch::OPCODE
    ) {
        return None;
    }
    let number = instruction.literal_type()?;
    let mut operands = instruction.operands();
    let is_wrong = operands.any(|operand| match operand.value {
        Value::Number(number) => !number.is_canonical(operand.words),
        value => matches!(value, Value::Unknown),
    });
    let is_cut = operands
        .missing()
        .is_some_and(|info| matches!(info.category, Category::Number | Category::Id));
    (is_wrong || is_cut).then(|| format!("has a literal that is not as wide as its type {number}"))
}
