//! A code object as a listing that assembles back, also after an edit.
//!
//! `references` first finds what each section's bytes point at, and `names` gives those places
//! their symbols and labels. `code` and `data` then write each section from its start to its end.

mod code;
mod data;
mod marks;
mod names;
mod references;

use std::fmt;
use std::io::{self, Write};

use ::object::elf;
use foldhash::HashMap;
use isaforge_core::text::CHUNK;

use crate::object::{Home, SECTION_FLAGS, SECTION_TYPES, SHN_AMDGPU_LDS, Section, Symbol, VERSION};
use crate::syntax::Phrasebook;
use crate::{CodeObject, Target};
use names::{Names, quoted};

/// The sections of a linked object that the next link makes anew.
const MADE_BY_LINKER: [&str; 4] = [".got", ".got.plt", ".relro_padding", ".comment"];

/// Writes listings of code objects.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disassembler {
    offsets: bool,
}

impl Disassembler {
    /// The plain listing, which a [`CodeObject`] also displays as.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds each instruction's address and bytes as a comment.
    #[must_use]
    pub fn offsets(mut self, offsets: bool) -> Self {
        self.offsets = offsets;
        self
    }

    /// Streams the listing to `out` in large pieces.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, object: &CodeObject<'_>, mut out: impl Write) -> io::Result<()> {
        self.stream(object, &mut out)
    }

    fn stream(self, object: &CodeObject<'_>, out: &mut dyn Write) -> io::Result<()> {
        let mut names = Names::new(object);
        let references = references::find(object, &mut names);
        names.finish();
        let target = object.target().name().parse().unwrap_or(object.target());
        let text = Vec::with_capacity(2 * CHUNK);
        let books = [None, None];
        let mut listing =
            Listing { options: self, object, names: &names, target, books, text, out };
        listing.header()?;
        let mut namesakes: HashMap<_, usize> = HashMap::default();
        // Code comes first and the metadata last, as in a compiler's output.
        let mut sections: Vec<_> = object.sections.iter().enumerate().collect();
        sections.sort_by_key(|(_, section)| (!section.is_code(), section.kind == elf::SHT_NOTE));
        for (index, section) in sections {
            if is_listed(object, section) {
                let count = namesakes.entry((&section.name, section.group)).or_default();
                listing.section(index, *count, &references[index])?;
                *count += 1;
            } else if !MADE_BY_LINKER.contains(&&*section.name) {
                writeln!(
                    listing.text,
                    "\n; {} is left out: a new link would outdate it.",
                    quoted(&section.name)
                )?;
            }
        }
        listing.out.write_all(&listing.text)
    }

    /// Streams a listing of bare `code` to `out`, with labels for the targets of its branches.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_raw(&self, target: Target, code: &[u8], out: impl Write) -> io::Result<()> {
        let flags = elf::SectionFlags(elf::SHF_ALLOC.0 | elf::SHF_EXECINSTR.0);
        let text = Section {
            name: ".text".into(),
            kind: elf::SHT_PROGBITS,
            flags,
            data: code.into(),
            ..Section::default()
        };
        let (sections, symbols) = (vec![text], Vec::new());
        self.write(
            &CodeObject {
                id: target.into(),
                version: VERSION,
                is_linked: false,
                sections,
                symbols,
                file: None,
            },
            out,
        )
    }
}

impl fmt::Display for CodeObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        Disassembler::new().write(self, &mut text).map_err(|_| fmt::Error)?;
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

/// A linked object's debug sections hold addresses that no relocation marks any more.
fn is_listed(object: &CodeObject<'_>, section: &Section<'_>) -> bool {
    let is_debug = !section.has(elf::SHF_ALLOC) && section.name.starts_with(".debug_");
    !object.is_linked || !(is_debug || MADE_BY_LINKER.contains(&&*section.name))
}

struct Listing<'l> {
    options: Disassembler,
    object: &'l CodeObject<'l>,
    names: &'l Names<'l>,
    /// What the assembler will read the next instruction for.
    target: Target,
    /// One for each wave size that has been met.
    books: [Option<Phrasebook>; 2],
    text: Vec<u8>,
    out: &'l mut dyn Write,
}

impl Listing<'_> {
    #[inline]
    fn flush(&mut self) -> io::Result<()> {
        if self.text.len() >= CHUNK {
            self.out.write_all(&self.text)?;
            self.text.clear();
        }
        Ok(())
    }

    /// The target, and the symbols that lie in no section.
    fn header(&mut self) -> io::Result<()> {
        let object = self.object;
        writeln!(self.text, "\t.amdgcn_target \"{}\"", object.id)?;
        if object.id.is_hsa() {
            writeln!(self.text, "\t.amdhsa_code_object_version {}", object.version.clamp(4, 6))?;
        }
        for (index, symbol) in object.symbols.iter().enumerate() {
            if symbol.kind == elf::STT_FILE {
                writeln!(self.text, "\t.file\t{}", data::string(symbol.name.as_bytes()))?;
            }
            let Some(name) = self.names.of(index).filter(|_| symbol.spot().is_none()) else {
                continue;
            };
            self.attributes(name, symbol)?;
            match symbol.home {
                Home::Absolute(value) => writeln!(self.text, "\t.set\t{name}, {}", value as i64)?,
                Home::Common { index: SHN_AMDGPU_LDS, align } => {
                    writeln!(self.text, "\t.amdgpu_lds\t{name}, {}, {align}", symbol.size)?;
                }
                Home::Common { align, .. } => {
                    writeln!(
                        self.text,
                        "\t.comm\t{name}, {}, {}",
                        symbol.size,
                        align.max(1).ilog2()
                    )?;
                }
                _ => {}
            }
            self.flush()?;
        }
        Ok(())
    }

    fn attributes(&mut self, name: &str, symbol: &Symbol<'_>) -> io::Result<()> {
        let binding = match symbol.binding {
            elf::STB_LOCAL => None,
            elf::STB_WEAK => Some(".weak"),
            _ => Some(".globl"),
        };
        let visibility = match symbol.visibility {
            elf::STV_HIDDEN => Some(".hidden"),
            elf::STV_PROTECTED => Some(".protected"),
            elf::STV_INTERNAL => Some(".internal"),
            _ => None,
        };
        binding
            .iter()
            .chain(&visibility)
            .try_for_each(|directive| writeln!(self.text, "\t{directive}\t{name}"))?;
        match symbol.kind {
            elf::STT_FUNC => writeln!(self.text, "\t.type\t{name},@function"),
            elf::STT_OBJECT => writeln!(self.text, "\t.type\t{name},@object"),
            _ => Ok(()),
        }
    }

    /// `namesakes` is how many sections before it have its name and its group.
    fn section(
        &mut self,
        index: usize,
        namesakes: usize,
        references: &[references::Reference],
    ) -> io::Result<()> {
        let section = &self.object.sections[index];
        if namesakes == 0 && self.notes(index)? {
            return Ok(());
        }
        let group = section.group.map(|it| {
            (
                self.names.of(it.signature).map_or_else(|| quoted(&section.name), Into::into),
                it.is_comdat,
            )
        });
        let is_shown =
            |flag| if flag == elf::SHF_GROUP { group.is_some() } else { section.has(flag) };
        let letters: String =
            SECTION_FLAGS.iter().filter(|it| is_shown(it.1)).map(|it| it.0).collect();
        write!(self.text, "\n\t.section\t{},\"{letters}\",", quoted(&section.name))?;
        match SECTION_TYPES.iter().find(|it| it.1 == section.kind) {
            Some((word, _)) => write!(self.text, "@{word}")?,
            None => write!(self.text, "@{:#x}", section.kind.0)?,
        }
        if section.has(elf::SHF_MERGE) {
            write!(self.text, ",{}", section.entry_size)?;
        }
        if let Some((signature, is_comdat)) = group {
            write!(self.text, ",{signature}{}", if is_comdat { ",comdat" } else { "" })?;
        }
        if namesakes != 0 {
            write!(self.text, ",unique,{namesakes}")?;
        }
        writeln!(self.text)?;
        if section.align > 1 {
            writeln!(self.text, "\t.p2align\t{}", section.align.ilog2())?;
        }
        self.contents(marks::Walk::new(self.object, self.names, index, references))
    }
}
