//! Which writes each read may see, and which reads may see each write.
//!
//! Listing the pairs takes quadratic memory for a register that is written often. So the function
//! is put in SSA form, after Cytron and others: each write makes a *value*, a *merge* stands where
//! paths with different values meet, and each read sees exactly one value. A question then follows
//! the merges and partial writes from there.

use foldhash::HashSet;

use super::accesses::by_instruction;
use super::frontiers::Frontiers;
use super::lists::Lists;
use super::{Access, Accesses, BlockId, Dominators, Graph, Liveness, RegisterId};

/// Where a value that an instruction reads may come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Definition {
    /// The register held it when the function was entered.
    Entry,
    /// The instruction at this position wrote it, or a part of it.
    At(usize),
    /// The function has an unknown instruction or jump, so it may come from anywhere.
    Unknown,
}

/// Where a value that an instruction writes may be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Use {
    /// By the instruction at this position.
    At(usize),
    /// By the caller, as [`Accesses::read_at_exit`] said.
    Exit,
    /// The function has an unknown instruction or jump, so it may be read anywhere.
    Unknown,
}

/// The chains between the definitions and the uses of a function's registers.
///
/// Code that the entry cannot reach defines and uses nothing.
#[derive(Clone, Debug)]
pub struct Definitions {
    /// What made each value; `None` for a merge.
    origins: Vec<Option<Definition>>,
    /// The values that flow into each merge or partial write.
    sources: Lists<ValueId>,
    /// The merges and partial writes that each value flows into.
    sinks: Lists<ValueId>,
    /// Where each value is read directly.
    readers: Lists<Use>,
    /// This and `writes` are sorted, so that an access is found by a binary search.
    reads: Vec<Binding>,
    writes: Vec<Binding>,
    is_exact: bool,
}

type ValueId = usize;

/// What every register holds at the entry.
const ENTRY_VALUE: ValueId = 0;

/// The value that an instruction reads from a register, or writes to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Binding {
    position: usize,
    register: RegisterId,
    value: ValueId,
}

impl Definitions {
    /// Computes the chains. The other arguments are those of the same function.
    pub fn new(
        graph: &Graph,
        accesses: &Accesses,
        dominators: &Dominators,
        liveness: &Liveness,
    ) -> Self {
        let mut renamer = Renamer {
            origins: vec![Some(Definition::Entry)],
            current: vec![ENTRY_VALUE; accesses.register_count()],
            ..Renamer::default()
        };
        // An unknown jump would need a merge for every register in every block, to say no more than
        // `Unknown` does. So there, values are followed only within a block.
        if graph.is_exact() {
            let merges = renamer.place_merges(graph, accesses, dominators, liveness);
            renamer.rename_function(graph, accesses, dominators, &merges);
        } else {
            renamer.origins[ENTRY_VALUE] = Some(Definition::Unknown);
            for &block in dominators.preorder() {
                renamer.rename_block(graph, accesses, block);
                renamer.undo_to(0);
            }
        }

        let Renamer { origins, flows, mut reads, mut writes, exit_values, .. } = renamer;
        reads.sort();
        writes.sort();
        let readers = reads.iter().map(|read| (read.value, Use::At(read.position)));
        let readers = readers.chain(exit_values.iter().map(|&value| (value, Use::Exit)));
        Self {
            sources: Lists::new(origins.len(), flows.iter().map(|flow| (flow.to, flow.from))),
            sinks: Lists::new(origins.len(), flows.iter().map(|flow| (flow.from, flow.to))),
            readers: Lists::new(origins.len(), readers),
            origins,
            reads,
            writes,
            is_exact: liveness.is_exact(),
        }
    }

    /// The definitions that the instruction at `position` may see in `register`, in ascending order.
    /// There are none if it does not read that register.
    pub fn reaching(&self, position: usize, register: RegisterId) -> Vec<Definition> {
        let Some(value) = find_value(&self.reads, position, register) else { return Vec::new() };
        let values = closure(&self.sources, value).into_iter();
        let mut definitions: Vec<_> = values.filter_map(|value| self.origins[value]).collect();
        if !self.is_exact {
            definitions.push(Definition::Unknown);
        }
        definitions.sort_unstable();
        definitions.dedup();
        definitions
    }

    /// The uses that may see what the instruction at `position` writes to `register`, in ascending
    /// order. There are none if it does not write that register.
    pub fn uses(&self, position: usize, register: RegisterId) -> Vec<Use> {
        let Some(value) = find_value(&self.writes, position, register) else { return Vec::new() };
        let values = closure(&self.sinks, value).into_iter();
        let mut uses: Vec<_> = values.flat_map(|value| &self.readers[value]).copied().collect();
        if !self.is_exact {
            uses.push(Use::Unknown);
        }
        uses.sort_unstable();
        uses.dedup();
        uses
    }
}

fn find_value(bindings: &[Binding], position: usize, register: RegisterId) -> Option<ValueId> {
    let key = |binding: &Binding| (binding.position, binding.register);
    let first = bindings.partition_point(|binding| key(binding) < (position, register));
    let binding = bindings.get(first).filter(|binding| key(binding) == (position, register))?;
    Some(binding.value)
}

/// `start`, and every value that `edges` lead to from it.
fn closure(edges: &Lists<ValueId>, start: ValueId) -> Vec<ValueId> {
    let mut values = vec![start];
    let mut seen = HashSet::default();
    let mut next = 0;
    while let Some(&value) = values.get(next) {
        values.extend(edges[value].iter().filter(|&&other| other != start && seen.insert(other)));
        next += 1;
    }
    values
}

/// One value may live on in another, which is a merge or a partial write.
#[derive(Clone, Copy)]
struct Flow {
    from: ValueId,
    to: ValueId,
}

/// A register with a value in it.
#[derive(Clone, Copy)]
struct Held {
    register: RegisterId,
    value: ValueId,
}

/// Gives every access its value.
#[derive(Default)]
struct Renamer {
    origins: Vec<Option<Definition>>,
    flows: Vec<Flow>,
    reads: Vec<Binding>,
    writes: Vec<Binding>,
    exit_values: Vec<ValueId>,
    /// The value that each register holds now.
    current: Vec<ValueId>,
    /// What registers held before, to restore when the walk leaves a subtree of dominators.
    undo_log: Vec<Held>,
}

impl Renamer {
    fn new_value(&mut self, origin: Option<Definition>) -> ValueId {
        self.origins.push(origin);
        self.origins.len() - 1
    }

    fn assign(&mut self, register: RegisterId, value: ValueId) {
        let previous = std::mem::replace(&mut self.current[register.index()], value);
        self.undo_log.push(Held { register, value: previous });
    }

    fn undo_to(&mut self, length: usize) {
        for held in self.undo_log.drain(length..).rev() {
            self.current[held.register.index()] = held.value;
        }
    }

    /// The merges of each block: a register gets one where it is live, in the frontier of any
    /// block that writes or merges it.
    fn place_merges(
        &mut self,
        graph: &Graph,
        accesses: &Accesses,
        dominators: &Dominators,
        liveness: &Liveness,
    ) -> Lists<Held> {
        let mut writes = Vec::new();
        for &block in dominators.preorder() {
            let entries = accesses.within(graph.range(block)).iter();
            let written = entries.filter(|entry| entry.access() != Access::Read);
            writes.extend(written.map(|entry| (entry.register.index(), block)));
        }
        let writers = Lists::new(accesses.register_count(), writes.iter().copied());
        let mut frontiers = None;
        let mut latest_merge = vec![None; graph.block_count()];
        let mut merges = Vec::new();
        let mut pending: Vec<BlockId> = Vec::new();
        for register in (0..accesses.register_count()).map(RegisterId::new) {
            pending.clear();
            pending.extend(&writers[register.index()]);
            pending.dedup();
            // If one block alone writes a register, and no path from the entry gets round it to a
            // read, it dominates the reads. Most registers of compiled code are of this kind.
            if pending.len() == 1 && !liveness.live_in(BlockId::new(0)).contains(register) {
                continue;
            }
            let frontiers = frontiers.get_or_insert_with(|| Frontiers::new(graph, dominators));
            while let Some(block) = pending.pop() {
                for meeting in frontiers.take(block) {
                    let has_merge = latest_merge[meeting.index()] == Some(register);
                    if !has_merge && liveness.live_in(meeting).contains(register) {
                        latest_merge[meeting.index()] = Some(register);
                        let value = self.new_value(None);
                        merges.push((meeting.index(), Held { register, value }));
                        pending.push(meeting);
                    }
                }
            }
            frontiers.put_back();
        }
        Lists::new(graph.block_count(), merges.iter().copied())
    }

    fn rename_function(
        &mut self,
        graph: &Graph,
        accesses: &Accesses,
        dominators: &Dominators,
        merges: &Lists<Held>,
    ) {
        let Some(entry) = graph.entry() else { return };
        self.flow_into(&merges[entry.index()]);
        // The length of the undo log at the end of each block.
        let mut log_lengths = vec![0; graph.block_count()];
        for &block in dominators.preorder() {
            self.undo_to(
                dominators.immediate(block).map_or(0, |parent| log_lengths[parent.index()]),
            );
            for merge in &merges[block.index()] {
                self.assign(merge.register, merge.value);
            }
            self.rename_block(graph, accesses, block);
            for successor in graph.successors(block) {
                self.flow_into(&merges[successor.index()]);
            }
            log_lengths[block.index()] = self.undo_log.len();
        }
    }

    fn flow_into(&mut self, merges: &[Held]) {
        for merge in merges {
            self.flows.push(Flow { from: self.current[merge.register.index()], to: merge.value });
        }
    }

    fn rename_block(&mut self, graph: &Graph, accesses: &Accesses, block: BlockId) {
        for instruction in by_instruction(accesses.within(graph.range(block))) {
            let position = instruction[0].position();
            for entry in instruction.iter().filter(|entry| entry.access() == Access::Read) {
                let value = self.current[entry.register.index()];
                self.reads.push(Binding { position, register: entry.register, value });
            }
            let first_own_value = self.origins.len();
            for access in [Access::Write, Access::PartialWrite] {
                for entry in instruction.iter().filter(|entry| entry.access() == access) {
                    let previous = self.current[entry.register.index()];
                    // An instruction that writes a register twice still makes one value.
                    if previous >= first_own_value {
                        continue;
                    }
                    let value = self.new_value(Some(Definition::At(position)));
                    if access == Access::PartialWrite {
                        self.flows.push(Flow { from: previous, to: value });
                    }
                    self.assign(entry.register, value);
                    self.writes.push(Binding { position, register: entry.register, value });
                }
            }
        }
        if graph.is_exit(block) {
            let values =
                accesses.exit_reads().iter().map(|register| self.current[register.index()]);
            self.exit_values.extend(values);
        }
    }
}
