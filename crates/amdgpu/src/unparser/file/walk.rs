//! The way through one section, with the symbols, labels and references that lie along it.

use std::ops::Range;

use super::insertion::{Insertion, Slot};
use super::names::{Names, Placed};
use super::references::{Found, Reference};
use crate::CodeObject;
use crate::binary::lines::Row;
use crate::binary::{Section, Spot};

/// Something that the listing writes between bytes.
#[derive(Clone, Copy)]
pub(super) enum MarkKind<'w> {
    /// The end of the symbol with this index.
    End(usize),
    Start(usize),
    Row(&'w Row),
    Label,
    Inserted(&'w Insertion),
}

#[derive(Clone, Copy)]
pub(super) struct Mark<'w> {
    pub(super) offset: u64,
    pub(super) kind: MarkKind<'w>,
}

impl Mark<'_> {
    /// Marks of one offset are written in this order.
    fn rank(self) -> u8 {
        match self.kind {
            MarkKind::Inserted(Insertion { slot: Slot::After, .. }) => 0,
            MarkKind::End(_) => 1,
            MarkKind::Start(_) => 2,
            MarkKind::Row(_) => 3,
            MarkKind::Inserted(Insertion { slot: Slot::Entry, .. }) => 4,
            MarkKind::Label => 5,
            MarkKind::Inserted(Insertion { slot: Slot::Before, .. }) => 6,
            MarkKind::Inserted(_) => 7,
        }
    }

    /// Whether it belongs to the bytes before its offset.
    pub(super) fn closes(self) -> bool {
        self.rank() <= 1
    }
}

#[derive(Clone)]
pub(super) struct Walk<'w> {
    pub(super) section: &'w Section<'w>,
    pub(super) index: usize,
    pub(super) at: u64,
    pub(super) end: u64,
    /// What the gap that was just skipped pads to.
    pub(super) alignment: u64,
    /// The symbols that are yet to come.
    pub(super) symbols: &'w [Placed],
    /// The last is the next.
    pub(super) marks: Vec<Mark<'w>>,
    pub(super) references: &'w [Reference],
    zeros: &'w [Range<u64>],
    /// What the marks so far have said of the next instruction.
    pub(super) replacement: Option<&'w str>,
    pub(super) comments: Vec<&'w str>,
}

/// Those of the sorted `items` whose key lies in `range`.
fn within<T, K: Ord>(items: &[T], range: Range<K>, key: impl Fn(&T) -> K) -> &[T] {
    let rest = &items[items.partition_point(|item| key(item) < range.start)..];
    &rest[..rest.partition_point(|item| key(item) < range.end)]
}

impl<'w> Walk<'w> {
    /// Prepares the way from `start` to the offset `end`.
    pub(super) fn new(
        object: &'w CodeObject<'w>,
        names: &'w Names<'w>,
        start: Spot,
        end: u64,
        found: &'w Found,
        rows: &'w [Row],
        insertions: &'w [Insertion],
    ) -> Self {
        let section = &object.sections[start.section];
        // What starts at the end belongs to the next function, unless the section ends there too.
        let bound = end.saturating_add(u64::from(end == section.size() || end == 0));
        let (offsets, spots) = (start.offset..bound, start..Spot { offset: bound, ..start });
        let symbols = within(&names.placed, spots.clone(), |placed| placed.spot);

        let mut marks = Vec::new();
        for &offset in within(&names.labels[start.section], offsets.clone(), |&offset| offset) {
            marks.push(Mark { offset, kind: MarkKind::Label });
        }
        for &Placed { spot, symbol } in
            symbols.iter().filter(|placed| !names.blocks.contains_key(&placed.symbol))
        {
            marks.push(Mark { offset: spot.offset, kind: MarkKind::Start(symbol) });
            let own_end = spot.offset.saturating_add(object.symbols[symbol].size);
            if own_end > spot.offset && own_end <= end {
                marks.push(Mark { offset: own_end, kind: MarkKind::End(symbol) });
            }
        }
        for row in within(rows, start.offset..end, |row| row.spot.offset) {
            marks.push(Mark { offset: row.spot.offset, kind: MarkKind::Row(row) });
        }
        for insertion in within(insertions, spots, |insertion| insertion.spot) {
            marks.push(Mark { offset: insertion.spot.offset, kind: MarkKind::Inserted(insertion) });
        }
        marks.sort_by_key(|mark| (mark.offset, mark.rank()));
        marks.reverse();
        Self {
            section,
            index: start.section,
            at: start.offset,
            end,
            alignment: 1,
            symbols,
            marks,
            references: within(&found.references, offsets.clone(), |reference| reference.offset),
            zeros: within(&found.zeros, offsets, |run| run.start),
            replacement: None,
            comments: Vec::new(),
        }
    }

    /// Moves on to `end`, and returns a walk with the marks and references that were passed.
    pub(super) fn split_to(&mut self, end: u64) -> Self {
        let marks = self.marks.split_off(self.marks.partition_point(|mark| mark.offset >= end));
        let references = self.take_references(end);
        // Each walk would otherwise pass all the zeros before its own again.
        self.next_zeros();
        let passed = Self { marks, references, comments: Vec::new(), ..*self };
        self.at = end;
        passed
    }

    /// The offset of the next mark or reference.
    #[inline]
    pub(super) fn next_event(&self) -> u64 {
        self.next_reference().min(self.next_mark())
    }

    pub(super) fn next_reference(&self) -> u64 {
        self.references.first().map_or(u64::MAX, |reference| reference.offset)
    }

    pub(super) fn next_mark(&self) -> u64 {
        self.marks.last().map_or(u64::MAX, |mark| mark.offset)
    }

    /// The run of zero words that the walk is in, or else the next.
    pub(super) fn next_zeros(&mut self) -> Range<u64> {
        while let [passed, rest @ ..] = self.zeros
            && passed.end <= self.at
        {
            self.zeros = rest;
        }
        self.zeros.first().cloned().unwrap_or(u64::MAX..u64::MAX)
    }

    /// Takes the symbols that start here.
    pub(super) fn take_symbols(&mut self) -> &'w [Placed] {
        let count = self.symbols.iter().take_while(|placed| placed.spot.offset <= self.at).count();
        self.symbols.split_off(..count).unwrap_or_default()
    }

    /// Takes the references that start before `end`.
    pub(super) fn take_references(&mut self, end: u64) -> &'w [Reference] {
        let count = self.references.iter().take_while(|reference| reference.offset < end).count();
        self.references.split_off(..count).unwrap_or_default()
    }

    /// Whether no mark lies after `range` starts and before it ends, and no reference within it.
    pub(super) fn is_bare(&self, range: Range<u64>) -> bool {
        let later_marks =
            &self.marks[..self.marks.partition_point(|mark| mark.offset > range.start)];
        later_marks.last().is_none_or(|mark| mark.offset >= range.end)
            && within(self.references, range, |reference| reference.offset).is_empty()
    }

    /// `.` or `.+4`: the way from here to `offset`.
    pub(super) fn way_to(&self, offset: u64) -> String {
        if offset == self.at { ".".into() } else { format!(".+{}", offset - self.at) }
    }
}
