//! What each instruction of a function does with registers.

use std::ops::Range;

use super::RegisterId;

/// What an instruction does with one register. It does all its reading before it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// It uses the value, or may.
    Read,
    /// It always replaces the whole value.
    Write,
    /// It may leave some or all of the old value: the write has a guard, or covers only a part of
    /// the register or of its lanes. What was live after it stays live before it.
    PartialWrite,
}

/// The register accesses of one function, in the order of their positions.
#[derive(Clone, Debug)]
pub struct Accesses {
    register_count: usize,
    entries: Vec<Entry>,
    unknown: Vec<usize>,
    read_at_exit: Vec<RegisterId>,
}

/// One access. A long function has millions, and the time to fetch their memory counts, so the
/// position and the kind of access share a word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) register: RegisterId,
    position_and_access: u32,
}

impl Entry {
    const ACCESS_BITS: u32 = 2;

    #[inline]
    fn new(position: usize, register: RegisterId, access: Access) -> Self {
        assert!(position < 1 << (u32::BITS - Self::ACCESS_BITS), "a position has 30 bits");
        Self {
            register,
            position_and_access: (position as u32) << Self::ACCESS_BITS | access as u32,
        }
    }

    #[inline]
    pub(super) fn position(self) -> usize {
        (self.position_and_access >> Self::ACCESS_BITS) as usize
    }

    #[inline]
    pub(super) fn access(self) -> Access {
        const READ: u32 = Access::Read as u32;
        const WRITE: u32 = Access::Write as u32;
        match self.position_and_access % (1 << Self::ACCESS_BITS) {
            READ => Access::Read,
            WRITE => Access::Write,
            _ => Access::PartialWrite,
        }
    }
}

impl Accesses {
    /// Creates an empty list for registers that are numbered `0..register_count`. The count grows
    /// if a higher register is named.
    pub fn new(register_count: usize) -> Self {
        Self { register_count, entries: Vec::new(), unknown: Vec::new(), read_at_exit: Vec::new() }
    }

    /// Makes room for `count` more accesses.
    pub fn reserve(&mut self, count: usize) {
        self.entries.reserve(count);
    }

    /// Records an access by the instruction at `position`. One instruction's accesses may come in
    /// any order. A call has those that its convention gives it.
    ///
    /// # Panics
    /// If an access with a higher position was recorded before, or `position` is 2³⁰ or more.
    #[inline]
    pub fn push(&mut self, position: usize, register: RegisterId, access: Access) {
        let is_in_order = self.entries.last().is_none_or(|last| last.position() <= position);
        assert!(is_in_order, "accesses come in the order of their positions");
        self.register_count = self.register_count.max(register.index() + 1);
        self.entries.push(Entry::new(position, register, access));
    }

    /// Records that the instruction at `position` may read and may write any register, as an
    /// unknown instruction or one with an indexed register may.
    ///
    /// # Panics
    /// If a higher position was recorded as unknown before.
    pub fn push_unknown(&mut self, position: usize) {
        let last = self.unknown.last().copied();
        assert!(last <= Some(position), "instructions come in the order of their positions");
        if last != Some(position) {
            self.unknown.push(position);
        }
    }

    /// Records that whoever called the function reads `register` after any of its exits.
    pub fn read_at_exit(&mut self, register: RegisterId) {
        self.register_count = self.register_count.max(register.index() + 1);
        self.read_at_exit.push(register);
    }

    /// One more than the highest register's index.
    pub fn register_count(&self) -> usize {
        self.register_count
    }

    /// The accesses of the instruction at `position`.
    pub fn at(&self, position: usize) -> impl Iterator<Item = (RegisterId, Access)> {
        let entries = self.within(position..position + 1).iter();
        entries.map(|entry| (entry.register, entry.access()))
    }

    /// The positions of the instructions that may touch any register, in ascending order.
    pub fn unknown(&self) -> &[usize] {
        &self.unknown
    }

    pub(super) fn exit_reads(&self) -> &[RegisterId] {
        &self.read_at_exit
    }

    pub(super) fn within(&self, positions: Range<usize>) -> &[Entry] {
        let first = self.entries.partition_point(|entry| entry.position() < positions.start);
        let rest = &self.entries[first..];
        // Every caller goes on to read them all, so counting them costs no more than a search.
        &rest[..rest.iter().take_while(|entry| entry.position() < positions.end).count()]
    }

    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(super) fn unknown_within(&self, positions: Range<usize>) -> &[usize] {
        let index_of = |bound| self.unknown.partition_point(|&position| position < bound);
        &self.unknown[index_of(positions.start)..index_of(positions.end)]
    }
}

/// Splits `entries` into those of each instruction.
pub(super) fn by_instruction(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| a.position() == b.position())
}
