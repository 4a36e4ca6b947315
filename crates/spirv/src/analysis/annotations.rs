//! The names and decorations of ids and of members, indexed in one pass.
//!
//! A decoration group is kept as a reference and followed at each look-up. Copying its decorations
//! to its targets could take quadratic memory.

use foldhash::HashMap;
use isaforge_core::sort;

use crate::literal::lossy_string;
use crate::parser::Decode;
use crate::types::{
    Decoration, Enumerated, Op, OpDecorate, OpDecorateId, OpDecorateString, OpMemberDecorate,
    OpMemberDecorateIdEXT, OpMemberDecorateString, OpMemberName, OpName,
};
use crate::{Id, Module};

/// An id, or a member of the struct with that id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    id: Id,
    member: Option<u32>,
}

impl Target {
    pub(crate) fn member(structure: Id, member: u32) -> Self {
        Self { id: structure, member: Some(member) }
    }
}

impl From<Id> for Target {
    fn from(id: Id) -> Self {
        Self { id, member: None }
    }
}

#[derive(Clone, Default)]
pub(super) struct Annotations(HashMap<Target, Entry>);

#[derive(Clone, Default)]
struct Entry {
    name: Option<String>,
    /// Sorted by their numbers, so that one is found by a binary search.
    decorations: Vec<Decoration>,
    groups: Vec<Id>,
}

impl Annotations {
    fn of(module: &Module) -> Self {
        let mut annotations = Self::default();
        for instruction in module.instructions() {
            match (instruction.opcode(), &instruction.words()[1..]) {
                (OpName::OPCODE, [id, name @ ..]) => annotations.name(Id(*id).into(), name),
                (OpMemberName::OPCODE, [id, member, name @ ..]) => {
                    annotations.name(Target::member(Id(*id), *member), name);
                }
                (
                    OpDecorate::OPCODE | OpDecorateId::OPCODE | OpDecorateString::OPCODE,
                    [id, decoration @ ..],
                ) => annotations.decorate(Id(*id).into(), decoration),
                (
                    OpMemberDecorate::OPCODE
                    | OpMemberDecorateIdEXT::OPCODE
                    | OpMemberDecorateString::OPCODE,
                    [id, member, decoration @ ..],
                ) => annotations.decorate(Target::member(Id(*id), *member), decoration),
                (_, [group, ..]) => {
                    for words in instruction.group_targets().into_iter().flatten() {
                        let target = Target { id: Id(words[0]), member: words.get(1).copied() };
                        annotations.0.entry(target).or_default().groups.push(Id(*group));
                    }
                }
                _ => {}
            }
        }
        for entry in annotations.0.values_mut() {
            sort::by_key(&mut entry.decorations, Enumerated::value);
            sort::ascending(&mut entry.groups);
            entry.groups.dedup();
        }
        annotations
    }

    fn name(&mut self, target: Target, words: &[u32]) {
        let name = lossy_string(words);
        if !name.is_empty() {
            self.0.entry(target).or_default().name = Some(name);
        }
    }

    fn decorate(&mut self, target: Target, words: &[u32]) {
        self.0.entry(target).or_default().decorations.extend(Decoration::from_words(words));
    }

    /// The target's own decorations, and then those of each of its groups.
    fn lists(&self, target: Target) -> impl Iterator<Item = &[Decoration]> {
        let own = self.0.get(&target);
        let groups = own.into_iter().flat_map(|entry| &entry.groups);
        let groups = groups.filter_map(|&group| self.0.get(&group.into()));
        own.into_iter().chain(groups).map(|entry| &entry.decorations[..])
    }
}

impl Module {
    fn annotations(&self) -> &Annotations {
        self.caches.indexes.annotations.get_or_init(|| Annotations::of(self))
    }

    /// The debug name of `id`, unless it has none or an empty one.
    ///
    /// The first look-up of a name or a decoration indexes the module, and later ones take constant
    /// time.
    pub fn name(&self, id: Id) -> Option<&str> {
        self.annotations().0.get(&id.into())?.name.as_deref()
    }

    /// The debug name of a member of the struct type `structure`.
    pub fn member_name(&self, structure: Id, member: u32) -> Option<&str> {
        self.annotations().0.get(&Target::member(structure, member))?.name.as_deref()
    }

    /// The decorations of `id`: its own in the order of their numbers, then those of its groups.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = &Decoration> {
        self.annotations().lists(id.into()).flatten()
    }

    /// The decorations of a member of the struct type `structure`, with those of its groups.
    pub fn member_decorations(
        &self,
        structure: Id,
        member: u32,
    ) -> impl Iterator<Item = &Decoration> {
        self.annotations().lists(Target::member(structure, member)).flatten()
    }

    /// The first decoration of `target` that is of the same variant as `like`.
    pub(crate) fn decoration(
        &self,
        target: impl Into<Target>,
        like: Decoration,
    ) -> Option<&Decoration> {
        let number = like.value();
        self.annotations().lists(target.into()).find_map(|list| {
            let first = list.get(list.partition_point(|other| other.value() < number))?;
            (first.value() == number).then_some(first)
        })
    }

    /// The parameter of a decoration that has one number, such as `Decoration::Binding`.
    pub(crate) fn decoration_number(
        &self,
        target: impl Into<Target>,
        variant: fn(u32) -> Decoration,
    ) -> Option<u32> {
        crate::unparser::Encode::to_words(self.decoration(target, variant(0))?).get(1).copied()
    }
}
