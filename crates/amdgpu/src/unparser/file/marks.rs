//! What a listing writes between bytes: symbols, labels, `.loc`, `.reloc` and inserted text.

use std::io::{self, Write};

use isaforge_core::text::Sink;
use object::elf;

use super::insertion::Slot;
use super::listing::Listing;
use super::references::Reference;
use super::walk::{Mark, MarkKind, Walk};
use crate::binary::Spot;
use crate::binary::lines::Row;

impl Listing<'_> {
    /// Writes the marks that lie within the next `size` bytes.
    pub(super) fn marks(&mut self, walk: &mut Walk<'_>, size: u64) -> io::Result<()> {
        walk.replacement = None;
        walk.comments.clear();
        self.more_marks(walk, size)
    }

    /// Like [`Listing::marks`], but keeps what earlier marks have said of the next instruction.
    pub(super) fn more_marks(&mut self, walk: &mut Walk<'_>, size: u64) -> io::Result<()> {
        while walk.next_mark() < walk.at.saturating_add(size) {
            self.next_mark(walk)?;
        }
        Ok(())
    }

    pub(super) fn next_mark(&mut self, walk: &mut Walk<'_>) -> io::Result<()> {
        let Some(Mark { offset, kind }) = walk.marks.pop() else { return Ok(()) };
        let names = self.names;
        match kind {
            MarkKind::End(symbol) => {
                let name = names.of(symbol).unwrap_or_default();
                writeln!(self.text, "\t.size\t{name}, {}-{name}", walk.way_to(offset))?;
            }
            MarkKind::Start(index) => {
                let name = names.of(index).unwrap_or_default();
                let mut symbol = self.object.symbols[index].clone();
                if names.protected_by_block.contains(&index) {
                    symbol.visibility = elf::STV_DEFAULT;
                }
                self.attributes(name, &symbol)?;
                if symbol.size > walk.end - offset {
                    writeln!(self.text, "\t.size\t{name}, {}", symbol.size)?;
                }
                self.label(walk, offset, |text| text.put(name))?;
            }
            MarkKind::Label => {
                let spot = Spot { section: walk.index, offset };
                self.label(walk, offset, |text| names.write_label(spot, text))?;
            }
            MarkKind::Row(row) => self.row(row)?,
            MarkKind::Inserted(insertion) => match insertion.slot {
                // What only looked like an instruction lies within another.
                Slot::Comment if offset != walk.at => {}
                Slot::Comment => walk.comments.push(&insertion.text),
                Slot::Instead => walk.replacement = Some(&insertion.text),
                Slot::After | Slot::Entry | Slot::Before => self.text.put(&insertion.text),
            },
        }
        self.flush()
    }

    fn label(
        &mut self,
        walk: &Walk<'_>,
        offset: u64,
        write_name: impl FnOnce(&mut Vec<u8>),
    ) -> io::Result<()> {
        if offset != walk.at {
            self.text.put("\t.set\t");
            write_name(&mut self.text);
            return writeln!(self.text, ", {}", walk.way_to(offset));
        }
        write_name(&mut self.text);
        self.text.put(":\n");
        Ok(())
    }

    fn row(&mut self, row: &Row) -> io::Result<()> {
        write!(self.text, "\t.loc\t{} {} {}", row.file, row.line, row.column)?;
        let flags = [
            (row.starts_block, " basic_block"),
            (row.ends_prologue, " prologue_end"),
            (row.starts_epilogue, " epilogue_begin"),
        ];
        for (_, word) in flags.into_iter().filter(|&(is_set, _)| is_set) {
            self.text.put(word);
        }
        if std::mem::replace(&mut self.is_statement, row.is_statement) != row.is_statement {
            write!(self.text, " is_stmt {}", u8::from(row.is_statement))?;
        }
        for (word, number) in [("isa", row.isa), ("discriminator", row.discriminator)] {
            if number != 0 {
                write!(self.text, " {word} {number}")?;
            }
        }
        writeln!(self.text)
    }

    /// Writes a `.reloc` for each of `references`, which no operand or datum stands for.
    pub(super) fn relocations<'r>(
        &mut self,
        walk: &Walk<'_>,
        references: impl IntoIterator<Item = &'r Reference>,
    ) -> io::Result<()> {
        for reference in references {
            if let Some(rest) = &reference.directive {
                writeln!(self.text, "\t.reloc\t{}, {rest}", walk.way_to(reference.offset))?;
            }
        }
        Ok(())
    }
}
