//! The walk through one section, with the symbols, labels and references that lie along it.

use std::io::{self, Write};

use ::object::elf;
use isaforge_core::text::Sink;

use super::Listing;
use super::names::Names;
use super::references::Reference;
use crate::CodeObject;
use crate::object::{Section, Spot, descriptor};
use crate::tables::table;

/// The least alignment of a kernel's code and of its descriptor.
const KERNEL_ALIGNMENT: u64 = 256;
const DESCRIPTOR_ALIGNMENT: u64 = 64;

/// Marks of one offset are written in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    End(usize),
    Start(usize),
    Label,
}

pub(super) struct Walk<'w> {
    pub(super) section: &'w Section<'w>,
    pub(super) index: usize,
    pub(super) at: u64,
    /// What the gap that was just skipped pads to.
    alignment: u64,
    /// The symbols of the section that are yet to come.
    symbols: &'w [(Spot, usize)],
    /// The last is the next.
    marks: Vec<(u64, Mark)>,
    pub(super) references: &'w [Reference],
}

impl<'w> Walk<'w> {
    pub(super) fn new(
        object: &'w CodeObject<'w>,
        names: &'w Names<'w>,
        index: usize,
        references: &'w [Reference],
    ) -> Self {
        let (section, placed) = (&object.sections[index], &names.placed);
        let symbols = &placed[placed.partition_point(|it| it.0.section < index)
            ..placed.partition_point(|it| it.0.section <= index)];
        let mut marks: Vec<_> =
            names.labels[index].iter().map(|&offset| (offset, Mark::Label)).collect();
        for &(Spot { offset, .. }, symbol) in
            symbols.iter().filter(|it| !names.blocks.contains_key(&it.1))
        {
            let end = offset
                .checked_add(object.symbols[symbol].size)
                .filter(|&end| end > offset && end <= section.size());
            marks.push((offset, Mark::Start(symbol)));
            marks.extend(end.map(|end| (end, Mark::End(symbol))));
        }
        marks.sort_unstable_by(|a, b| b.cmp(a));
        Self { section, index, at: 0, alignment: 1, symbols, marks, references }
    }

    /// The offset of the next mark or reference.
    #[inline]
    pub(super) fn next_event(&self) -> u64 {
        let reference = self.references.first().map_or(u64::MAX, |it| it.offset);
        self.marks.last().map_or(reference, |mark| mark.0.min(reference))
    }

    /// The offset of the next mark.
    pub(super) fn next_mark(&self) -> u64 {
        self.marks.last().map_or(u64::MAX, |mark| mark.0)
    }

    /// Takes the references that start before `end`.
    pub(super) fn take_references(&mut self, end: u64) -> &'w [Reference] {
        let taken;
        (taken, self.references) = self
            .references
            .split_at(self.references.iter().take_while(|it| it.offset < end).count());
        taken
    }

    /// `.` or `.+4`: the way from here to `offset`.
    fn way_to(&self, offset: u64) -> String {
        if offset == self.at { ".".into() } else { format!(".+{}", offset - self.at) }
    }
}

impl Listing<'_> {
    /// Writes the section as runs from one symbol to the next.
    pub(super) fn contents(&mut self, mut walk: Walk<'_>) -> io::Result<()> {
        let (object, names, size) = (self.object, self.names, walk.section.size());
        // Up to where the symbols so far say that there is data, and that there is anything.
        let (mut data_end, mut used_end) = (0, u64::MAX);
        while walk.at < size {
            let starting;
            (starting, walk.symbols) = walk
                .symbols
                .split_at(walk.symbols.iter().take_while(|it| it.0.offset <= walk.at).count());
            let (mut end, mut target) = (walk.symbols.first().map_or(size, |it| it.0.offset), None);
            for &(_, index) in starting {
                let symbol = &object.symbols[index];
                let own_end = walk.at.saturating_add(symbol.size);
                data_end = data_end.max(if symbol.kind == elf::STT_OBJECT { own_end } else { 0 });
                used_end = if symbol.size == 0 {
                    u64::MAX
                } else {
                    own_end.max(used_end.wrapping_add(1).saturating_sub(1))
                };
                target = names
                    .kernels
                    .get(&index)
                    .copied()
                    .or(target)
                    .or((symbol.kind == elf::STT_FUNC).then(|| object.target()));
            }
            self.align(&mut walk, starting)?;
            if walk.section.is_code() {
                self.use_target(target.unwrap_or(if walk.at == 0 {
                    object.target()
                } else {
                    self.target
                }))?;
            }
            if let Some(block) =
                starting.iter().find_map(|it| names.blocks.get(&it.1).map(|block| (it.1, block)))
            {
                self.marks(&mut walk, descriptor::SIZE as u64)?;
                self.kernel(&mut walk, block.0, block.1)?;
            }
            let padding = self.padding(&walk, used_end, end);
            end -= padding;
            let data_end = if self.is_code(&walk) { data_end.min(end) } else { end };
            self.data(&mut walk, data_end)?;
            self.code(&mut walk, end.min(used_end))?;
            self.trailer(&mut walk, end)?;
            self.code(&mut walk, end)?;
            if padding != 0 {
                self.marks(&mut walk, 1)?;
                walk.at += padding;
                walk.alignment = 2 << padding.ilog2();
            }
        }
        self.align(&mut walk, &[])?;
        self.marks(&mut walk, 1)?;
        let rest = walk.take_references(u64::MAX);
        self.relocations(&walk, rest)
    }

    fn is_code(&self, walk: &Walk<'_>) -> bool {
        walk.section.is_code() && walk.section.kind != elf::SHT_NOBITS
    }

    /// The size of the gap from `start` to the symbol at `end`, if an alignment would write it.
    fn padding(&self, walk: &Walk<'_>, start: u64, end: u64) -> u64 {
        let size = end.saturating_sub(start);
        if size == 0 || start < walk.at || walk.symbols.is_empty() {
            return 0;
        }
        let idle = self
            .target
            .look_up(table::PADDING, "between")
            .filter(|_| self.is_code(walk))
            .unwrap_or_default();
        let bytes = walk.section.data.get(start as usize..end as usize).unwrap_or_default();
        let is_idle = bytes.rchunks(4).all(|word| {
            *word == idle.to_le_bytes()[..word.len()]
                || word.len() < 4 && word.iter().all(|&it| it == 0)
        });
        let align = 2_u64.checked_pow(size.ilog2() + 1).unwrap_or(u64::MAX);
        let mark =
            walk.marks[..walk.marks.partition_point(|it| it.0 > start)].last().map(|it| it.0);
        let reference = walk
            .references
            .get(walk.references.partition_point(|it| it.offset < start))
            .map(|it| it.offset);
        let is_bare = mark.into_iter().chain(reference).all(|offset| offset >= end);
        if is_idle && is_bare && end.is_multiple_of(align) && align <= walk.section.align {
            size
        } else {
            0
        }
    }

    /// Keeps the symbols that start here aligned, whatever an edit puts before them.
    fn align(&mut self, walk: &mut Walk<'_>, starting: &[(Spot, usize)]) -> io::Result<()> {
        while let Some(&(offset, Mark::End(_))) =
            walk.marks.last().filter(|it| it.0 == walk.at && walk.alignment == 1)
        {
            self.mark(walk, offset)?;
        }
        let wanted = starting.iter().filter_map(|it| {
            let kernel = self.names.kernels.contains_key(&it.1).then_some(KERNEL_ALIGNMENT);
            kernel.or(self.names.blocks.contains_key(&it.1).then_some(DESCRIPTOR_ALIGNMENT))
        });
        if !starting.is_empty() && walk.at != 0 {
            self.text.put("\n");
        }
        let holds =
            |it: &u64| walk.at != 0 && walk.at.is_multiple_of(*it) && *it <= walk.section.align;
        match wanted.filter(holds).fold(walk.alignment, u64::max) {
            1 => {}
            align => writeln!(self.text, "\t.p2align\t{}", align.ilog2())?,
        }
        walk.alignment = 1;
        Ok(())
    }

    /// Writes the marks that lie within the next `size` bytes.
    pub(super) fn marks(&mut self, walk: &mut Walk<'_>, size: u64) -> io::Result<()> {
        while walk.next_mark() < walk.at.saturating_add(size) {
            self.mark(walk, walk.next_mark())?;
        }
        Ok(())
    }

    /// Writes the next mark, which lies at `offset`.
    fn mark(&mut self, walk: &mut Walk<'_>, offset: u64) -> io::Result<()> {
        let Some((_, mark)) = walk.marks.pop() else { return Ok(()) };
        let (names, mut label) = (self.names, String::new());
        let name = match mark {
            Mark::Label => {
                names.write_label(Spot { section: walk.index, offset }, &mut label);
                &label
            }
            Mark::Start(index) | Mark::End(index) => names.of(index).unwrap_or_default(),
        };
        match mark {
            Mark::End(_) => {
                return writeln!(self.text, "\t.size\t{name}, {}-{name}", walk.way_to(offset));
            }
            Mark::Start(index) => {
                let mut symbol = self.object.symbols[index].clone();
                if names.protected_by_block.contains(&index) {
                    symbol.visibility = elf::STV_DEFAULT;
                }
                self.attributes(name, &symbol)?;
                if symbol.size > walk.section.size() - offset {
                    writeln!(self.text, "\t.size\t{name}, {}", symbol.size)?;
                }
            }
            Mark::Label => {}
        }
        if offset == walk.at {
            self.text.put(name);
            self.text.put(":\n");
        } else {
            writeln!(self.text, "\t.set\t{name}, {}", walk.way_to(offset))?;
        }
        self.flush()
    }

    /// Writes a `.reloc` for each of `references` that no operand or datum stands for.
    pub(super) fn relocations<'r>(
        &mut self,
        walk: &Walk<'_>,
        references: impl IntoIterator<Item = &'r Reference>,
    ) -> io::Result<()> {
        for Reference { offset, directive, .. } in references {
            directive.iter().try_for_each(|rest| {
                writeln!(self.text, "\t.reloc\t{}, {rest}", walk.way_to(*offset))
            })?;
        }
        Ok(())
    }
}
