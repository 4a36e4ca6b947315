//! A section as runs from one symbol to the next. The symbols tell which bytes are code, which are
//! data, and which only pad, so that an edit can move them.

use std::io::{self, Write};

use isaforge_core::text::Sink;
use object::elf;

use super::listing::Listing;
use super::names::Placed;
use super::walk::Walk;
use crate::Target;
use crate::binary::{STT_AMDGPU_HSA_KERNEL, descriptor, legacy, padding};

/// The least alignment of a kernel's code and of its descriptor.
const KERNEL_ALIGNMENT: u64 = 256;
const DESCRIPTOR_ALIGNMENT: u64 = 64;

fn holds_code(walk: &Walk<'_>) -> bool {
    walk.section.is_code() && walk.section.kind != elf::SHT_NOBITS
}

impl<'l> Listing<'l> {
    pub(super) fn contents(&mut self, mut walk: Walk<'l>) -> io::Result<()> {
        let walk = &mut walk;
        // Up to where the symbols so far say that there is data, and that there is anything at all.
        // After a symbol without a size, the latter is not known.
        let mut data_end = 0;
        let mut used_end: Option<u64> = None;
        while walk.at < walk.end {
            let starting = walk.take_symbols();
            for placed in starting {
                let symbol = &self.object.symbols[placed.symbol];
                let own_end = walk.at.saturating_add(symbol.size);
                data_end = data_end.max(match symbol.kind {
                    elf::STT_OBJECT => own_end,
                    STT_AMDGPU_HSA_KERNEL => walk.at + legacy::HEADER_SIZE,
                    _ => 0,
                });
                used_end = (symbol.size != 0).then(|| own_end.max(used_end.unwrap_or(0)));
            }
            self.align(walk, starting)?;
            if walk.section.is_code() {
                self.use_target(self.target_of(walk, starting))?;
            }
            let names = self.names;
            if let Some((&symbol, block)) =
                starting.iter().find_map(|placed| names.blocks.get_key_value(&placed.symbol))
            {
                self.marks(walk, descriptor::SIZE as u64)?;
                self.kernel(walk, symbol, block)?;
            }
            let next = walk.symbols.first().map_or(walk.end, |placed| placed.spot.offset);
            let used_end = used_end.unwrap_or(u64::MAX);
            let padding = self.padding(walk, used_end, next);
            let end = next - padding;
            self.data(walk, if holds_code(walk) { data_end.min(end) } else { end })?;
            self.code_or_defer(walk, end.min(used_end))?;
            self.trailer(walk, end)?;
            self.code_or_defer(walk, end)?;
            if padding != 0 {
                self.marks(walk, 1)?;
                walk.at += padding;
                walk.alignment = 2 << padding.ilog2();
            }
        }
        self.align(walk, &[])?;
        self.marks(walk, 1)?;
        let rest = walk.take_references(u64::MAX);
        self.relocations(walk, rest)
    }

    /// The target of the code that starts here, with the symbols `starting`.
    fn target_of(&self, walk: &Walk<'_>, starting: &[Placed]) -> Target {
        let stated =
            starting.iter().rev().find_map(|placed| self.names.targets.get(&placed.symbol));
        let is_function =
            |placed: &Placed| self.object.symbols[placed.symbol].kind == elf::STT_FUNC;
        match stated {
            Some(&target) => target,
            None if walk.at == 0 || starting.iter().any(is_function) => self.object.target(),
            None => self.target,
        }
    }

    /// The size of the gap from `start` to the symbol at `end`, if an alignment would write it.
    fn padding(&self, walk: &Walk<'_>, start: u64, end: u64) -> u64 {
        let size = end.saturating_sub(start);
        if size == 0 || start < walk.at || walk.symbols.is_empty() {
            return 0;
        }
        let idle = if holds_code(walk) { padding::between_functions(self.target) } else { 0 };
        let bytes = walk.section.data.get(start as usize..end as usize).unwrap_or_default();
        let (odd, words) = bytes.as_rchunks::<4>();
        let is_idle = odd.iter().all(|&byte| byte == 0)
            && words.iter().all(|&word| word == idle.to_le_bytes());
        let align = 2_u64.checked_pow(size.ilog2() + 1).unwrap_or(u64::MAX);
        let is_aligned = end.is_multiple_of(align) && align <= walk.section.align;
        if is_idle && is_aligned && walk.is_bare(start..end) { size } else { 0 }
    }

    /// Keeps the symbols that start here aligned, whatever an edit puts before them.
    fn align(&mut self, walk: &mut Walk<'_>, starting: &[Placed]) -> io::Result<()> {
        while walk.alignment == 1
            && walk.marks.last().is_some_and(|mark| mark.offset == walk.at && mark.closes())
        {
            self.next_mark(walk)?;
        }
        let mut align = std::mem::replace(&mut walk.alignment, 1);
        for Placed { symbol, .. } in starting {
            let wanted = match (self.names.targets.get(symbol), self.names.blocks.get(symbol)) {
                (Some(_), _) => KERNEL_ALIGNMENT,
                (_, Some(_)) => DESCRIPTOR_ALIGNMENT,
                _ => continue,
            };
            if walk.at != 0 && walk.at.is_multiple_of(wanted) && wanted <= walk.section.align {
                align = align.max(wanted);
            }
        }
        if !starting.is_empty() && walk.at != 0 {
            self.text.put("\n");
        }
        if align != 1 {
            writeln!(self.text, "\t.p2align\t{}", align.ilog2())?;
        }
        Ok(())
    }

    /// Writes the padding that follows the last function, up to `end`, as one line.
    fn trailer(&mut self, walk: &mut Walk<'_>, end: u64) -> io::Result<()> {
        let bytes = walk.section.data.get(walk.at as usize..end as usize).unwrap_or_default();
        let fills = |word: &u32| bytes.chunks(4).all(|chunk| chunk == word.to_le_bytes());
        if bytes.len() > 4
            && walk.is_bare(walk.at..end)
            && let Some(word) = padding::words(self.target).find(fills)
        {
            self.marks(walk, 1)?;
            writeln!(self.text, "\t.fill\t{}, 4, {word:#x}", bytes.len() / 4)?;
            walk.at = end;
        }
        Ok(())
    }
}
