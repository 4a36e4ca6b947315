//! The instructions of a listing.

use std::io::{self, Write};

use isaforge_core::text::Sink;

use super::Listing;
use super::marks::Walk;
use super::names::Names;
use super::references::Reference;
use crate::object::Spot;
use crate::syntax::{Phrasebook, Symbols, Syntax};
use crate::tables::table;
use crate::{Instruction, Target, Value, WaveSize};

/// Where the comments of `--offsets` start, after the tab.
const COMMENT_COLUMN: usize = 60;

/// What the instruction at hand shows in place of numbers.
struct Operands<'o, 'r> {
    names: &'o Names<'o>,
    start: Spot,
    reference: Option<&'r Reference>,
    has_branched: bool,
}

impl Symbols for Operands<'_, '_> {
    #[inline]
    fn was_asked(&mut self) -> bool {
        std::mem::take(&mut self.has_branched)
    }

    fn write_branch<S: Sink>(&mut self, words: i16, out: &mut S) -> bool {
        self.has_branched = true;
        let offset = self.start.offset.wrapping_add_signed(4 + 4 * i64::from(words));
        let is_labelled = self.names.labels[self.start.section].binary_search(&offset).is_ok();
        self.write_literal(out)
            || is_labelled && {
                self.names.write_label(Spot { offset, ..self.start }, out);
                true
            }
    }

    #[inline]
    fn write_literal<S: Sink>(&mut self, out: &mut S) -> bool {
        self.reference.and_then(|it| it.operand.as_deref()).map(|text| out.put(text)).is_some()
    }
}

/// Whether `instruction`, which starts at `start`, has one operand that is just the bytes of
/// `reference`, and assembles to them again.
fn shows(instruction: &Instruction, start: u64, reference: &Reference) -> bool {
    let (within, form) = (reference.offset - start, instruction.form().size() as u64);
    let mut numbers = instruction
        .operands()
        .filter(|it| matches!(it.value, Value::Literal(_) | Value::Branch(_)));
    let is_there = match (numbers.next(), numbers.next()) {
        (Some(only), None) if matches!(only.value, Value::Branch(_)) => {
            (within, reference.size) == (0, 2)
        }
        (Some(only), None) => {
            !only.neg
                && !only.abs
                && within == form
                && form + u64::from(reference.size) == instruction.size() as u64
        }
        _ => false,
    };
    is_there && reference.operand.is_some()
}

impl Listing<'_> {
    pub(super) fn use_target(&mut self, target: Target) -> io::Result<()> {
        if std::mem::replace(&mut self.target, target) == target {
            return Ok(());
        }
        writeln!(
            self.text,
            "\t.wave{}",
            if target.wave_size() == WaveSize::Wave32 { 32 } else { 64 }
        )
    }

    /// Writes the instructions from here up to `end`.
    pub(super) fn code(&mut self, walk: &mut Walk<'_>, end: u64) -> io::Result<()> {
        let start = Spot { section: walk.index, offset: walk.at };
        let mut syntax = Syntax::new(
            self.target,
            Operands { names: self.names, start, reference: None, has_branched: false },
        );
        let code = walk.section.data.get(..end as usize).unwrap_or_default();
        let (mut event, book) = (walk.next_event(), self.target.wave_size() as usize);
        while walk.at < code.len() as u64 {
            if event <= walk.at {
                self.marks(walk, 1)?;
                event = walk.next_event();
            }
            if !self.options.offsets && walk.at < event {
                let (all, room) =
                    (&walk.section.data[walk.at as usize..], event.min(end) - walk.at);
                let book = self.books[book].get_or_insert_with(|| {
                    let code = self.object.sections.iter().filter(|it| it.is_code());
                    Phrasebook::new(code.map(|it| it.data.len()).sum())
                });
                walk.at += book.list(&mut syntax, all, room as usize, &mut self.text) as u64;
                if walk.at == event.min(end) {
                    self.flush()?;
                    continue;
                }
            }
            let rest = &code[walk.at as usize..];
            let mut line = self.text.len();
            syntax.symbols.start.offset = walk.at;
            self.text.push(b'\t');
            let size = syntax.list(rest, &mut self.text);
            if event < walk.at + size as u64 {
                self.text.truncate(line);
                line = self.eventful_instruction(walk, &mut syntax, &rest[..size])?;
            }
            if self.options.offsets {
                self.offsets(line, walk.section.address.wrapping_add(walk.at), &rest[..size])?;
            }
            self.text.push(b'\n');
            walk.at += size as u64;
            self.flush()?;
        }
        Ok(())
    }

    /// Writes an instruction that has marks or references within it, and gives where its line starts.
    #[cold]
    fn eventful_instruction<'w>(
        &mut self,
        walk: &mut Walk<'w>,
        syntax: &mut Syntax<Operands<'_, 'w>>,
        bytes: &[u8],
    ) -> io::Result<usize> {
        self.marks(walk, bytes.len() as u64)?;
        let references = walk.take_references(walk.at + bytes.len() as u64);
        let decoded = Instruction::decode(self.target, bytes).ok();
        let shown =
            references.iter().position(|it| decoded.is_some_and(|own| shows(&own, walk.at, it)));
        self.relocations(
            walk,
            references.iter().enumerate().filter(|it| Some(it.0) != shown).map(|it| it.1),
        )?;
        let line = self.text.len();
        syntax.symbols.reference = shown.map(|index| &references[index]);
        self.text.push(b'\t');
        syntax.list(bytes, &mut self.text);
        syntax.symbols.reference = None;
        Ok(line)
    }

    #[cold]
    fn offsets(&mut self, line: usize, address: u64, bytes: &[u8]) -> io::Result<()> {
        self.text.resize(self.text.len().max(line + COMMENT_COLUMN), b' ');
        write!(self.text, " ; {address:08x}:")?;
        for word in bytes.chunks(4) {
            self.text.push(b' ');
            word.iter().rev().try_for_each(|byte| write!(self.text, "{byte:02x}"))?;
        }
        Ok(())
    }

    /// Writes the padding that follows the last function, up to `end`, as one line.
    pub(super) fn trailer(&mut self, walk: &mut Walk<'_>, end: u64) -> io::Result<()> {
        let Some(bytes) =
            walk.section.data.get(walk.at as usize..end as usize).filter(|it| it.len() > 4)
        else {
            return Ok(());
        };
        self.marks(walk, 1)?;
        let mut words = self.target.engine().entries(table::PADDING).map(|entry| entry.value);
        if let (Some(word), true) = (
            words.find(|word| bytes.chunks(4).all(|it| it == word.to_le_bytes())),
            walk.next_event() >= end,
        ) {
            writeln!(self.text, "\t.fill\t{}, 4, {word:#x}", bytes.len() / 4)?;
            walk.at = end;
        }
        Ok(())
    }
}
