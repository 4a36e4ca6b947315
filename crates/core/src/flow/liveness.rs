//! Which registers hold a value that may yet be read.

use std::ops::Range;

use super::accesses::Entry;
use super::lists::Lists;
use super::solver::Solver;
use super::{Access, Accesses, Analysis, BitSet, BlockId, Direction, Graph, RegisterId, Solution};

type Registers = BitSet<RegisterId>;

/// The registers that are live at each point of a function: those that some path reads before it
/// replaces them whole. Before an unknown instruction or jump, every register is live.
///
/// Only the sets at the ends of blocks are kept. The methods that look within a block take the
/// graph and the accesses that this was computed from.
#[derive(Clone, Debug)]
pub struct Liveness {
    solution: Solution<Registers>,
    /// Every register, or none if nothing in the function is unknown.
    everything: Registers,
    is_exact: bool,
}

/// Where a function needs the most registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Peak {
    /// The largest measure of a set of live registers.
    pub count: usize,
    /// The first instruction before which it is reached, among those that start a block or touch a
    /// register. If it is reached only as the function exits, this is the end of that block.
    pub position: usize,
}

impl Liveness {
    /// Computes what is live at both ends of every block.
    pub fn new(graph: &Graph, accesses: &Accesses) -> Self {
        let is_exact = graph.is_exact() && accesses.unknown().is_empty();
        let assumed_live = if is_exact { 0 } else { accesses.register_count() };
        let everything: Registers = (0..assumed_live).map(RegisterId::new).collect();
        let problem = Problem::new(graph, accesses, &everything);
        let mut solver = Solver::new(graph, &problem);
        // After one round, a loop's header has all that the loop reads. Settling the outermost loop
        // first hands that to every loop within at once, where rounds would take one for each level.
        for node in solver.visit_all().into_iter().rev() {
            solver.queue_stale_dependents(node);
            solver.settle();
        }
        Self { solution: solver.finish(), everything, is_exact }
    }

    /// Whether every instruction and jump is known. If not, the sets may hold dead registers.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// What is live before the first instruction of `block`.
    pub fn live_in(&self, block: BlockId) -> &BitSet<RegisterId> {
        self.solution.at_start(block)
    }

    /// What is live after the last instruction of `block`.
    pub fn live_out(&self, graph: &Graph, block: BlockId) -> &BitSet<RegisterId> {
        if graph.has_unknown_successors(block) {
            return &self.everything;
        }
        self.solution.at_end(block)
    }

    /// A cursor at the end of `block`, to ask what is live at each of its instructions in turn.
    pub fn cursor<'a>(
        &'a self,
        graph: &Graph,
        accesses: &'a Accesses,
        block: BlockId,
    ) -> LiveCursor<'a> {
        LiveCursor {
            live: self.live_out(graph, block).clone(),
            everything: &self.everything,
            entries: accesses.within(graph.range(block)),
            unknown: accesses.unknown_within(graph.range(block)),
        }
    }

    /// Where `measure` of the live registers is largest, unless the function is empty.
    ///
    /// The measure is [`BitSet::len`] for all registers, or [`BitSet::count_in`] for one class.
    pub fn peak(
        &self,
        graph: &Graph,
        accesses: &Accesses,
        measure: impl Fn(&BitSet<RegisterId>) -> usize,
    ) -> Option<Peak> {
        let mut peak: Option<Peak> = None;
        let mut consider = |live: &Registers, position| {
            let count = measure(live);
            if peak.is_none_or(|peak| count >= peak.count) {
                peak = Some(Peak { count, position });
            }
        };
        for block in graph.blocks().rev() {
            let mut cursor = self.cursor(graph, accesses, block);
            if graph.is_exit(block) {
                consider(&cursor.live, graph.range(block).end);
            }
            while let Some(position) = cursor.previous_position() {
                consider(cursor.move_before(position), position);
            }
            consider(&cursor.live, graph.range(block).start);
        }
        peak
    }
}

/// Walks one block from its end to its start, and knows what is live where it stands.
#[derive(Clone, Debug)]
pub struct LiveCursor<'a> {
    live: Registers,
    everything: &'a Registers,
    /// The accesses and the unknown instructions that lie before the cursor.
    entries: &'a [Entry],
    unknown: &'a [usize],
}

impl LiveCursor<'_> {
    /// Moves back to just before the instruction at `position`, and returns what is live there.
    /// What is live after an instruction is what is live before the next position. The cursor never
    /// moves forward, nor out of its block.
    pub fn move_before(&mut self, position: usize) -> &BitSet<RegisterId> {
        while let Some(previous) = self.previous_position().filter(|&previous| previous >= position)
        {
            let own = self.entries.iter().rev().take_while(|entry| entry.position() == previous);
            let (earlier, own) = self.entries.split_at(self.entries.len() - own.count());
            self.entries = earlier;
            if let Some(earlier) = self.unknown.strip_suffix(&[previous]) {
                self.unknown = earlier;
                self.live.clone_from(self.everything);
                continue;
            }
            for entry in own.iter().filter(|entry| entry.access() == Access::Write) {
                self.live.remove(entry.register);
            }
            for entry in own.iter().filter(|entry| entry.access() == Access::Read) {
                self.live.insert(entry.register);
            }
        }
        &self.live
    }

    /// The nearest instruction before the cursor that touches a register.
    fn previous_position(&self) -> Option<usize> {
        self.entries.last().map(|entry| entry.position()).max(self.unknown.last().copied())
    }
}

/// Each block reduced to its net effect, so that a value that stays within one never enters a set.
struct Problem<'a> {
    first_accesses: Lists<FirstAccess>,
    /// Whether each block has an unknown instruction or ends with an unknown jump.
    is_unknown: Vec<bool>,
    everything: &'a Registers,
    exit_reads: &'a [RegisterId],
}

impl<'a> Problem<'a> {
    fn new(graph: &Graph, accesses: &'a Accesses, everything: &'a Registers) -> Self {
        let mut is_unknown = Vec::with_capacity(graph.block_count());
        let mut finder = FirstAccesses::new(accesses);
        for block in graph.blocks() {
            let range = graph.range(block);
            // All is live at an unknown instruction, so what follows it has no effect.
            let first_unknown = accesses.unknown_within(range.clone()).first().copied();
            is_unknown.push(first_unknown.is_some() || graph.has_unknown_successors(block));
            finder.add_block(block, range.start..first_unknown.unwrap_or(range.end));
        }
        let mut found = finder.found;
        if everything.is_empty() {
            let reads = found.iter().filter(|first| first.is_read).map(|first| &first.register);
            let mut crosses_blocks = vec![false; accesses.register_count()];
            for register in reads.chain(accesses.exit_reads()) {
                crosses_blocks[register.index()] = true;
            }
            found.retain(|first| crosses_blocks[first.register.index()]);
        }
        let by_block = found.iter().map(|&first| (first.block.index(), first));
        Self {
            first_accesses: Lists::new(graph.block_count(), by_block),
            is_unknown,
            everything,
            exit_reads: accesses.exit_reads(),
        }
    }
}

/// The first thing that a block does with a register: it reads it, or else replaces it.
#[derive(Clone, Copy)]
struct FirstAccess {
    block: BlockId,
    register: RegisterId,
    is_read: bool,
}

/// Finds the first accesses of each block in turn, in one pass over all accesses.
struct FirstAccesses<'a> {
    /// The accesses that lie after the last block that was added.
    rest: &'a [Entry],
    found: Vec<FirstAccess>,
    /// For each register, its latest first access.
    latest: Vec<Latest>,
}

#[derive(Clone, Copy, Default)]
struct Latest {
    /// The position after the instruction that makes it, or 0 if there is none.
    end: usize,
    /// Its index in [`FirstAccesses::found`].
    index: usize,
}

impl<'a> FirstAccesses<'a> {
    fn new(accesses: &'a Accesses) -> Self {
        let latest = vec![Latest::default(); accesses.register_count()];
        Self { rest: accesses.entries(), found: Vec::new(), latest }
    }

    fn add_block(&mut self, block: BlockId, positions: Range<usize>) {
        while let [entry, rest @ ..] = self.rest
            && entry.position() < positions.end
        {
            self.rest = rest;
            if entry.position() < positions.start || entry.access() == Access::PartialWrite {
                continue;
            }
            let (register, is_read) = (entry.register, entry.access() == Access::Read);
            let latest = &mut self.latest[register.index()];
            if latest.end <= positions.start {
                *latest = Latest { end: entry.position() + 1, index: self.found.len() };
                self.found.push(FirstAccess { block, register, is_read });
            } else if latest.end == entry.position() + 1 {
                // An instruction reads before it writes, in whichever order it lists the two.
                self.found[latest.index].is_read |= is_read;
            }
        }
    }
}

impl Analysis for Problem<'_> {
    type Fact = Registers;
    const DIRECTION: Direction = Direction::Backward;

    fn bottom(&self) -> Registers {
        Registers::new()
    }

    fn boundary(&self) -> Registers {
        self.exit_reads.iter().copied().collect()
    }

    fn join(&self, live: &mut Registers, other: &Registers) {
        live.union_with(other);
    }

    fn transfer(&self, block: BlockId, live: &mut Registers) {
        if self.is_unknown[block.index()] {
            live.clone_from(self.everything);
        }
        for first in &self.first_accesses[block.index()] {
            if first.is_read {
                live.insert(first.register);
            } else {
                live.remove(first.register);
            }
        }
    }
}
