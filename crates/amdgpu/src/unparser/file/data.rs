//! The data of a listing: bytes, kernel descriptors and notes.

use std::io::{self, Write};

use isaforge_core::text::Sink;
use object::elf;

use super::listing::Listing;
use super::names::KernelBlock;
use super::references::Reference;
use super::text::string;
use super::walk::Walk;
use crate::binary::note::{self, Note};
use crate::binary::{Spot, descriptor, yaml};
use crate::unparser::bare::write_data;

/// How many bytes stand on a line, and how many zeros make a line of their own.
const ROW: usize = 16;

/// The fewest characters that are listed as a string. Fewer may well be numbers.
const LEAST_TEXT: usize = 4;

impl Listing<'_> {
    /// Writes the data from here up to `end`.
    pub(super) fn data(&mut self, walk: &mut Walk<'_>, end: u64) -> io::Result<()> {
        while walk.at < end {
            self.marks(walk, 1)?;
            let references = walk.take_references(walk.at + 1);
            let room = walk.next_event().min(end) - walk.at;
            if let [Reference { size, datum: Some(text), .. }, others @ ..] = references
                && u64::from(*size) <= room
            {
                self.relocations(walk, others)?;
                writeln!(self.text, "\t{}\t{text}", if *size == 8 { ".quad" } else { ".long" })?;
                walk.at += u64::from(*size);
            } else {
                self.relocations(walk, references)?;
                match walk.section.data.get(walk.at as usize..(walk.at + room) as usize) {
                    Some(bytes) => self.bytes(bytes, walk.section.has(elf::SHF_STRINGS))?,
                    None => writeln!(self.text, "\t.zero\t{room}")?,
                }
                walk.at += room;
            }
            self.flush()?;
        }
        Ok(())
    }

    fn bytes(&mut self, mut bytes: &[u8], has_strings: bool) -> io::Result<()> {
        // Numbers may look like text, so only a whole run of bytes counts as a string.
        let is_text = |byte: &u8| byte.is_ascii_graphic() || b" \n\t".contains(byte);
        let is_string =
            matches!(bytes, [text @ .., 0] if text.len() >= LEAST_TEXT && text.iter().all(is_text));
        while !bytes.is_empty() {
            let size = if has_strings || is_string {
                self.string_line(bytes)?
            } else {
                self.number_line(bytes)?
            };
            bytes = &bytes[size..];
            self.text.put("\n");
            self.flush()?;
        }
        Ok(())
    }

    /// Writes the string that `bytes` start with, and returns its size.
    fn string_line(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(end) = memchr::memchr(0, bytes) else {
            write!(self.text, "\t.ascii\t{}", string(bytes))?;
            return Ok(bytes.len());
        };
        write!(self.text, "\t.asciz\t{}", string(&bytes[..end]))?;
        Ok(end + 1)
    }

    /// Writes some of `bytes` as numbers, and returns how many.
    fn number_line(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        if zeros >= ROW || zeros == bytes.len() {
            // The words after the zeros stay aligned.
            let size = if zeros == bytes.len() { zeros } else { zeros & !3 };
            write!(self.text, "\t.zero\t{size}")?;
            return Ok(size);
        }
        let line = &bytes[..bytes.len().min(ROW)];
        self.text.put("\t");
        write_data(line, &mut self.text);
        Ok(line.len())
    }

    /// Writes the descriptor that starts here, whose symbol has the index `own`.
    pub(super) fn kernel(
        &mut self,
        walk: &mut Walk<'_>,
        own: usize,
        block: &KernelBlock,
    ) -> io::Result<()> {
        let (entry, end) = (walk.at + descriptor::ENTRY as u64, walk.at + descriptor::SIZE as u64);
        let references = walk.take_references(end);
        self.relocations(walk, references.iter().filter(|reference| reference.offset != entry))?;
        writeln!(self.text, "\t.amdhsa_kernel {}", self.names.of(block.code).unwrap_or_default())?;
        for (name, value) in &block.settings {
            writeln!(self.text, "\t\t.amdhsa_{name} {value}")?;
        }
        writeln!(self.text, "\t.end_amdhsa_kernel")?;
        // The block takes its attributes from the kernel, which may be listed after it.
        let (symbol, code) = (&self.object.symbols[own], &self.object.symbols[block.code]);
        let here = Spot { section: walk.index, offset: walk.at };
        if code.spot() > Some(here) || symbol.visibility != code.visibility {
            self.attributes(self.names.of(own).unwrap_or_default(), symbol)?;
        }
        walk.at = end;
        Ok(())
    }

    /// Writes a section as the directives that make its notes, and returns whether they make
    /// exactly it. If not, nothing is written.
    pub(super) fn notes(&mut self, index: usize) -> io::Result<bool> {
        let section = &self.object.sections[index];
        let has_marks = !self.names.labels[index].is_empty()
            || self.names.placed.binary_search_by_key(&index, |placed| placed.spot.section).is_ok();
        let is_usual = section.name == ".note"
            && section.has(elf::SHF_ALLOC) == self.object.id.is_hsa()
            && section.relocations.is_empty();
        if has_marks || !is_usual {
            return Ok(false);
        }
        let (mut text, mut bytes) = (String::new(), Vec::new());
        for note in section.notes() {
            let Some(directive) = self.note_directive(&note) else { return Ok(false) };
            text.extend(["\n\t", &directive, "\n"]);
            bytes.extend(note.encode());
        }
        let is_exact = !bytes.is_empty() && bytes == *section.data;
        if is_exact {
            self.text.put(&text);
        }
        Ok(is_exact)
    }

    fn note_directive(&self, note: &Note<'_>) -> Option<String> {
        let id = self.object.id;
        if note.is(note::METADATA) {
            let name = if id.is_hsa() { "amdgpu_metadata" } else { "amdgpu_pal_metadata" };
            return Some(format!(".{name}\n{}\t.end_{name}", yaml::print(note.content)?));
        }
        let is_own_name = note.is(note::ISA_NAME) && note.content == id.to_string().as_bytes();
        is_own_name.then(|| format!(".amd_amdgpu_isa {}", string(note.content)))
    }
}
