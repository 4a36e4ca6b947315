//! Assembling a text piece by piece, so that it is never in memory as a whole. The page faults for
//! a large text take about a quarter of the time of assembling it.
//!
//! Each piece ends before a line that looks as if it starts an instruction. If it does not, as within
//! a string, the piece has an error. The caller then assembles the whole text, as it must for any
//! other error, since messages show lines and columns.

use std::io::Read;

use isaforge_core::Location;
use isaforge_core::text::CHUNK;

use super::assembler::{Assembler, Pass};
use super::header::Preamble;
use super::ids::Ids;
use super::lexer::{self, Kind};
use crate::Module;

impl Assembler {
    /// A faster [`Assembler::parse`] for a file of `length` bytes that is likely to be sound.
    ///
    /// None leaves the text to `parse`. That is the answer for a text with a fault, for a failure
    /// of `reader`, and where ids are to keep their numbers, which takes two passes.
    pub fn try_read(&self, reader: impl Read, length: u64) -> Option<Module> {
        let length = u32::try_from(length).ok().filter(|&length| length > 0)?;
        let mut reader = reader.take(length.into());
        let mut buffer = Vec::with_capacity(2 * CHUNK);
        let mut parked = Pass::new(self, length as usize, Ids::new(length as usize));
        let mut header = None;
        loop {
            // Reading as much again as is left over keeps one long instruction linear.
            let wanted = CHUNK.max(buffer.len());
            let is_last =
                reader.by_ref().take(wanted as u64).read_to_end(&mut buffer).ok()? < wanted;
            let end = if is_last { Some(buffer.len()) } else { start_of_last_instruction(&buffer) };
            let Some(end) = end else { continue };
            let piece = &buffer[..end];
            if header.is_none() {
                let preamble = Preamble::read(piece, &mut parked.errors);
                if preamble.is_lossless || self.preserve_numeric_ids {
                    return None;
                }
                header = Some(preamble.header);
                parked.has_crlf = lexer::has_crlf(piece);
            }
            let mut pass = parked.with_text(self, piece);
            pass.run();
            if !pass.errors.is_empty() || pass.lexer.has_met_kept_ids {
                return None;
            }
            parked = pass.with_text(self, b"");
            buffer.drain(..end);
            if is_last {
                break;
            }
        }
        let mut header = header?;
        header.version = self.version.unwrap_or(header.version);
        header.bound = header.bound.max(parked.ids.bound());
        let mut module = Module::frame(header, parked.words, &|_| Location::Whole).ok()?;
        self.sets.iter().for_each(|set| module.register(set));
        Some(module)
    }
}

/// The start of the last whole line that begins an instruction, unless that is the first line.
fn start_of_last_instruction(text: &[u8]) -> Option<usize> {
    let line_before = |end: usize| text[..end].iter().rposition(|&byte| byte == b'\n');
    let mut end = line_before(text.len())?;
    loop {
        let start = line_before(end)? + 1;
        let line = text[start..end].trim_ascii_start();
        // A line that starts with a byte-order mark is no instruction, though a text may start so.
        let is_plain = line.first().is_some_and(u8::is_ascii);
        let mut tokens = lexer::scan(line);
        let is_start = match tokens.next() {
            Some(first) if first.is_id() => tokens.next().is_some_and(|second| second.text == b"="),
            first => first.is_some_and(|first| first.kind == Kind::Opcode),
        };
        if is_plain && is_start {
            return Some(start);
        }
        end = start - 1;
    }
}
