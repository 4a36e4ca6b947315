//! The data of a listing: bytes, kernel descriptors and notes.

use std::fmt::Write as _;
use std::io::{self, Write};

use ::object::elf;
use isaforge_core::text::Sink;

use super::Listing;
use super::marks::Walk;
use super::names::Block;
use crate::listing::write_data;
use crate::object::{descriptor, metadata};

/// How many bytes stand on a line, and how many zeros or characters make a line of their own.
const ROW: usize = 16;
const LEAST_TEXT: usize = 4;

/// `bytes` in double quotes.
pub(super) fn string(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        let _ = match byte {
            b'"' | b'\\' | b'\n' | b'\t' => write!(text, "{}", byte.escape_ascii()),
            b' '..=b'~' => write!(text, "{}", char::from(byte)),
            _ => write!(text, "\\{byte:03o}"),
        };
    }
    text + "\""
}

impl Listing<'_> {
    /// Writes the data from here up to `end`.
    pub(super) fn data(&mut self, walk: &mut Walk<'_>, end: u64) -> io::Result<()> {
        while walk.at < end {
            self.marks(walk, 1)?;
            let references = walk.take_references(walk.at + 1);
            let room = walk.next_event().min(end) - walk.at;
            let datum = references
                .first()
                .filter(|it| u64::from(it.size) <= room)
                .and_then(|it| Some((it.size, it.datum.as_ref()?)));
            self.relocations(walk, &references[usize::from(datum.is_some())..])?;
            walk.at +=
                match (datum, walk.section.data.get(walk.at as usize..(walk.at + room) as usize)) {
                    (Some((size, text)), _) => writeln!(
                        self.text,
                        "\t{}\t{text}",
                        if size == 8 { ".quad" } else { ".long" }
                    )
                    .map(|()| size.into())?,
                    (_, None) => writeln!(self.text, "\t.zero\t{room}").map(|()| room)?,
                    (_, Some(bytes)) => {
                        self.bytes(bytes, walk.section.has(elf::SHF_STRINGS)).map(|()| room)?
                    }
                };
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
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
            let line;
            if has_strings || is_string {
                (line, bytes) = bytes.split_at(
                    bytes.iter().position(|&byte| byte == 0).map_or(bytes.len(), |at| at + 1),
                );
                let (directive, text) =
                    line.strip_suffix(b"\0").map_or((".ascii", line), |text| (".asciz", text));
                write!(self.text, "\t{directive}\t{}", string(text))?;
            } else if zeros >= ROW || zeros == bytes.len() {
                (line, bytes) =
                    bytes.split_at(if zeros == bytes.len() { zeros } else { zeros & !3 });
                write!(self.text, "\t.zero\t{}", line.len())?;
            } else {
                (line, bytes) = bytes.split_at(bytes.len().min(ROW));
                self.text.put("\t");
                write_data(line, &mut self.text);
            }
            self.text.put("\n");
            self.flush()?;
        }
        Ok(())
    }

    /// Writes the descriptor that starts here, whose symbol is `own`.
    pub(super) fn kernel(
        &mut self,
        walk: &mut Walk<'_>,
        own: usize,
        block: &Block,
    ) -> io::Result<()> {
        let (end, symbols) = (walk.at + descriptor::SIZE as u64, &self.object.symbols);
        let others = walk
            .take_references(end)
            .iter()
            .filter(|it| it.offset != walk.at + descriptor::ENTRY as u64);
        self.relocations(walk, others)?;
        writeln!(
            self.text,
            "\t.amdhsa_kernel {}",
            self.names.of(block.kernel).unwrap_or_default()
        )?;
        block
            .settings
            .iter()
            .try_for_each(|(name, value)| writeln!(self.text, "\t\t.amdhsa_{name} {value}"))?;
        writeln!(self.text, "\t.end_amdhsa_kernel")?;
        // The block takes these from the kernel, which may be listed after it.
        if symbols[block.kernel]
            .spot()
            .is_some_and(|it| (it.section, it.offset) > (walk.index, walk.at))
            || symbols[own].visibility != symbols[block.kernel].visibility
        {
            self.attributes(self.names.of(own).unwrap_or_default(), &symbols[own])?;
        }
        walk.at = end;
        Ok(())
    }

    /// Writes a section as the directives that make its notes, if they make exactly it.
    pub(super) fn notes(&mut self, index: usize) -> io::Result<bool> {
        let (section, is_hsa) = (&self.object.sections[index], self.object.id.is_hsa());
        let (mut text, mut bytes) = (String::new(), Vec::new());
        for (kind, content) in section.notes() {
            let name = if is_hsa { "amdgpu_metadata" } else { "amdgpu_pal_metadata" };
            let directive = match kind {
                Some(metadata::METADATA) => {
                    metadata::print(content).map(|yaml| format!(".{name}\n{yaml}\t.end_{name}"))
                }
                _ => (content == self.object.id.to_string().as_bytes())
                    .then(|| format!(".amd_amdgpu_isa {}", string(content))),
            };
            let Some((kind, directive)) = kind.zip(directive) else { return Ok(false) };
            text.extend(["\n\t", &directive, "\n"]);
            bytes.extend(metadata::note(kind, content));
        }
        let has_marks = !self.names.labels[index].is_empty()
            || self.names.placed.binary_search_by_key(&index, |it| it.0.section).is_ok();
        let is_usual = section.name == ".note"
            && section.has(elf::SHF_ALLOC) == is_hsa
            && section.relocations.is_empty();
        let is_exact = is_usual && !has_marks && !bytes.is_empty() && bytes == *section.data;
        self.text.put(if is_exact { &text } else { "" });
        Ok(is_exact)
    }
}
