//! Where an instruction holds ids, and which instructions use an id.

use crate::grammar::{Group, Tail};
use crate::types::{OpGroupDecorate, OpGroupMemberDecorate};
use crate::{Id, Instruction, Module, Operands, Value};

/// The instruction at `index` reads `id`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Use {
    id: Id,
    index: u32,
}

impl<'m> Instruction<'m> {
    /// Calls `visit` with the position of each word that is an id, the result among them. Returns
    /// the words at the end that the grammar cannot explain, any of which may be an id too.
    #[inline]
    pub(crate) fn visit_ids(&self, mut visit: impl FnMut(usize, Id)) -> &'m [u32] {
        let words = self.words();
        let Some(info) = self.descriptor() else { return &words[1..] };
        // Most instructions have only ids, which need no look at the operand table.
        let leading_end = match info.tail {
            Tail::Ids => words.len(),
            _ => words.len().min(1 + usize::from(info.leading_ids)),
        };
        for (position, &word) in words[..leading_end].iter().enumerate().skip(1) {
            visit(position, Id(word));
        }
        if leading_end < words.len() && !matches!(info.tail, Tail::Integers | Tail::Number) {
            for operand in Operands::after_leading_ids(*self, info) {
                match operand.value {
                    Value::Id(id) | Value::Result(id) => visit(operand.position, id),
                    Value::Unknown => return operand.words,
                    _ => {}
                }
            }
        }
        &[]
    }

    /// Calls `visit` with each id that it reads, and with each unexplained word as if it were one.
    #[inline]
    pub(crate) fn visit_possible_reads(&self, mut visit: impl FnMut(Id)) {
        let result_word = self.descriptor().map_or(0, |info| usize::from(info.result_word));
        let unknown = self.visit_ids(|position, id| {
            if position != result_word {
                visit(id);
            }
        });
        unknown.iter().for_each(|&word| visit(Id(word)));
    }

    /// Whether the grammar lists its opcode in `group`.
    #[inline]
    pub(crate) fn is_in(&self, group: Group) -> bool {
        self.descriptor().is_some_and(|info| info.is_in(group))
    }

    /// The id that it names, decorates or announces.
    #[inline]
    pub(crate) fn described(&self) -> Option<Id> {
        self.id_at(1).filter(|_| self.is_in(Group::Describing))
    }

    /// Its word at `position`, for a caller who knows that to be an id.
    #[inline]
    pub(crate) fn id_at(&self, position: usize) -> Option<Id> {
        self.words().get(position).copied().map(Id)
    }

    /// The words of each target, if it applies a decoration group: an id, and maybe a member.
    #[inline]
    pub(crate) fn group_targets(&self) -> Option<std::slice::Chunks<'m, u32>> {
        let length = match self {
            _ if self.is::<OpGroupDecorate>() => 1,
            _ if self.is::<OpGroupMemberDecorate>() => 2,
            _ => return None,
        };
        Some(self.words().get(2..)?.chunks(length))
    }

    /// Whether it belongs to one of the extended sets of debug information.
    #[inline]
    pub(crate) fn is_debug_info(&self) -> bool {
        self.import().and_then(|import| import.set).is_some_and(|set| set.is_debug)
    }

    /// Whether it is an extended instruction that does not change what the module computes.
    #[inline]
    pub(crate) fn is_non_semantic(&self) -> bool {
        self.import().is_some_and(|import| {
            import.is_non_semantic || import.set.is_some_and(|set| set.is_debug)
        })
    }
}

impl Module {
    /// Every instruction that reads `id`, in order. The first call after an edit indexes the module.
    pub fn uses(&self, id: Id) -> impl Iterator<Item = Instruction<'_>> {
        let uses = self.caches.indexes.uses.get_or_init(|| {
            let mut uses = Vec::new();
            for instruction in self.instructions() {
                let index = instruction.index() as u32;
                uses.extend(instruction.reads().map(|id| Use { id, index }));
            }
            uses.sort_unstable();
            uses.dedup();
            uses
        });
        let from_first = uses[uses.partition_point(|other| other.id < id)..].iter();
        let own = from_first.take_while(move |found| found.id == id);
        own.filter_map(|found| self.instruction(found.index as usize))
    }
}
