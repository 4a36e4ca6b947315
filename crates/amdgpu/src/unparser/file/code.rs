//! The instructions of a listing.
//!
//! Between one mark or reference and the next, the cache of operand text lists many instructions at
//! once. The others are written one by one.

use std::io::{self, Write};

use isaforge_core::text::Sink;

use super::listing::Listing;
use super::names::Names;
use super::references::{LEAST_ZEROS, Reference};
use super::walk::Walk;
use crate::binary::Spot;
use crate::syntax::{OperandTextCache, Symbols, Syntax};
use crate::{DecodeError, Instruction, Target, Value, WaveSize};

/// Where comments start, after the tab.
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
        if self.write_literal(out) {
            return true;
        }
        let offset = self.start.offset.wrapping_add_signed(4 + 4 * i64::from(words));
        let is_labelled = self.names.labels[self.start.section].binary_search(&offset).is_ok();
        if is_labelled {
            self.names.write_label(Spot { offset, ..self.start }, out);
        }
        is_labelled
    }

    #[inline]
    fn write_literal<S: Sink>(&mut self, out: &mut S) -> bool {
        let Some(Reference { operand: Some(text), .. }) = self.reference else { return false };
        out.put(text);
        true
    }
}

/// Whether `instruction`, which starts at `start`, has one operand that is just the bytes of
/// `reference`, and assembles to them again.
fn shows(instruction: &Instruction, start: u64, reference: &Reference) -> bool {
    let mut numbers = instruction.fields(true).filter(|field| {
        matches!(instruction.value_of(field.operand), Value::Literal(_) | Value::Branch(_))
    });
    let (Some(field), None, Some(_)) = (numbers.next(), numbers.next(), &reference.operand) else {
        return false;
    };
    let Some(only) = instruction.operands_of(field).next() else { return false };
    let within = reference.offset - start;
    if let Value::Branch(_) = only.value {
        return within == 0 && reference.size == 2;
    }
    let is_tail = within == instruction.form().size() as u64
        && within + u64::from(reference.size) == instruction.size() as u64;
    is_tail && !only.neg && !only.abs
}

impl Listing<'_> {
    pub(super) fn use_target(&mut self, target: Target) -> io::Result<()> {
        if std::mem::replace(&mut self.target, target) == target {
            return Ok(());
        }
        let lanes = if target.wave_size() == WaveSize::Wave32 { 32 } else { 64 };
        writeln!(self.text, "\t.wave{lanes}")
    }

    /// Writes the instructions from here up to `end`.
    pub(super) fn code(&mut self, walk: &mut Walk<'_>, end: u64) -> io::Result<()> {
        let start = Spot { section: walk.index, offset: walk.at };
        let operands = Operands { names: self.names, start, reference: None, has_branched: false };
        let mut syntax = Syntax::new(self.target, operands);
        let code = walk.section.data.get(..end as usize).unwrap_or_default();
        while walk.at < code.len() as u64 {
            self.marks(walk, 1)?;
            let (zeros, event) = (walk.next_zeros(), walk.next_event().min(end));
            let is_plain = walk.replacement.is_none() && walk.comments.is_empty();
            let zero_count = zeros.end.min(event).saturating_sub(walk.at);
            if is_plain && zeros.start <= walk.at && zero_count >= LEAST_ZEROS {
                writeln!(self.text, "\t.zero\t{zero_count}")?;
                walk.at += zero_count;
                continue;
            }
            let stop = event.min(zeros.start);
            if is_plain && !self.shows_offsets && walk.at < stop {
                self.plain_run(walk, &mut syntax, stop);
                if walk.at == stop {
                    self.flush()?;
                    continue;
                }
            }
            self.instruction(walk, &mut syntax, &code[walk.at as usize..])?;
            self.flush()?;
        }
        Ok(())
    }

    /// Writes instructions that end by `stop`, for as long as the cache of operand text knows them.
    #[inline]
    fn plain_run(&mut self, walk: &mut Walk<'_>, syntax: &mut Syntax<Operands<'_, '_>>, stop: u64) {
        let cache = self.caches[self.target.wave_size() as usize].get_or_insert_with(|| {
            let code = self.object.sections.iter().filter(|section| section.is_code());
            OperandTextCache::new(code.map(|section| section.data.len()).sum())
        });
        let rest = &walk.section.data[walk.at as usize..];
        walk.at += cache.list(syntax, rest, (stop - walk.at) as usize, &mut self.text) as u64;
    }

    /// Writes the instruction that `rest` starts with.
    #[inline]
    fn instruction<'w>(
        &mut self,
        walk: &mut Walk<'w>,
        syntax: &mut Syntax<Operands<'_, 'w>>,
        rest: &[u8],
    ) -> io::Result<()> {
        syntax.symbols.start.offset = walk.at;
        // A reference that is this near is mostly the literal, so a plain line would be in vain.
        if walk.next_reference() > walk.at + 4 && walk.replacement.is_none() {
            let line = self.text.len();
            self.text.push(b'\t');
            let size = syntax.list(rest, &mut self.text);
            if walk.next_event() >= walk.at + size as u64 {
                return self.end_line(walk, line, &rest[..size]);
            }
            self.text.truncate(line);
        }
        self.eventful_instruction(walk, syntax, rest)
    }

    /// Writes an instruction that is replaced, or that may have marks or references within it.
    #[cold]
    fn eventful_instruction<'w>(
        &mut self,
        walk: &mut Walk<'w>,
        syntax: &mut Syntax<Operands<'_, 'w>>,
        rest: &[u8],
    ) -> io::Result<()> {
        let (decoded, replacement) = (Instruction::decode(self.target, rest), walk.replacement);
        let bytes = &rest[..decoded.as_ref().map_or_else(DecodeError::size, Instruction::size)];
        let end = walk.at + bytes.len() as u64;
        self.more_marks(walk, bytes.len() as u64)?;
        let references = walk.take_references(end);
        if let Some(replacement) = replacement {
            self.text.put(replacement);
            walk.at = end;
            return Ok(());
        }
        syntax.symbols.reference = self.shown_reference(walk, decoded.ok(), references)?;
        let line = self.text.len();
        self.text.push(b'\t');
        syntax.list(bytes, &mut self.text);
        syntax.symbols.reference = None;
        self.end_line(walk, line, bytes)
    }

    /// Ends the line that starts at `line` and shows `bytes`, and walks past those.
    #[inline]
    fn end_line(&mut self, walk: &mut Walk<'_>, line: usize, bytes: &[u8]) -> io::Result<()> {
        if self.shows_offsets || !walk.comments.is_empty() {
            self.comments(walk, line, bytes)?;
        }
        self.text.push(b'\n');
        walk.at += bytes.len() as u64;
        Ok(())
    }

    /// Returns the one of `references` that an operand shows, and writes a `.reloc` for the others.
    fn shown_reference<'w>(
        &mut self,
        walk: &Walk<'w>,
        instruction: Option<Instruction>,
        references: &'w [Reference],
    ) -> io::Result<Option<&'w Reference>> {
        let shown = instruction.and_then(|instruction| {
            references.iter().find(|reference| shows(&instruction, walk.at, reference))
        });
        let is_shown = |reference| shown.is_some_and(|shown| std::ptr::eq(shown, reference));
        self.relocations(walk, references.iter().filter(|&reference| !is_shown(reference)))?;
        Ok(shown)
    }

    #[cold]
    fn comments(&mut self, walk: &Walk<'_>, line: usize, bytes: &[u8]) -> io::Result<()> {
        self.text.resize(self.text.len().max(line + COMMENT_COLUMN), b' ');
        if self.shows_offsets {
            write!(self.text, " ; {:08x}:", walk.section.address.wrapping_add(walk.at))?;
            for word in bytes.chunks(4) {
                self.text.push(b' ');
                word.iter().rev().try_for_each(|byte| write!(self.text, "{byte:02x}"))?;
            }
        }
        walk.comments.iter().try_for_each(|comment| write!(self.text, " ; {comment}"))
    }
}
