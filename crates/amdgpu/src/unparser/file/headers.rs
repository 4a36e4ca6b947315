//! The directives that describe something, and write no bytes: the target, sections and symbols.

use std::io::{self, Write};

use object::elf;

use super::listing::Listing;
use super::text::{quoted, string};
use crate::binary::{
    Home, SECTION_FLAGS, SECTION_TYPES, SHN_AMDGPU_LDS, STT_AMDGPU_HSA_KERNEL, Section, Spot,
    Symbol,
};

impl Listing<'_> {
    /// The target, and the files that `.loc` names.
    pub(super) fn target_header(&mut self) -> io::Result<()> {
        let object = self.object;
        writeln!(self.text, "\t.amdgcn_target \"{}\"", object.id)?;
        if object.id.is_hsa() {
            // Like LLVM, the assembler writes no other versions.
            let version = object.version.clamp(4, 6);
            write!(self.text, "\t.amdhsa_code_object_version {version}")?;
            if version != object.version {
                write!(self.text, " ; the object has {}, which cannot be written", object.version)?;
            }
            writeln!(self.text)?;
        }
        let Some(table) = self.lines else { return Ok(()) };
        for (number, file) in (table.first_number..).zip(&table.files) {
            write!(self.text, "\t.file\t{number} {} {}", string(&file.folder), string(&file.name))?;
            if let Some(digest) = file.md5 {
                write!(self.text, " md5 {:#034x}", u128::from_be_bytes(digest))?;
            }
            if let Some(source) = &file.text {
                write!(self.text, " source {}", string(source))?;
            }
            writeln!(self.text)?;
        }
        Ok(())
    }

    /// The symbols that get no label, since they lie within no section.
    pub(super) fn sectionless_symbols(&mut self) -> io::Result<()> {
        for (index, symbol) in self.object.symbols.iter().enumerate() {
            if symbol.kind == elf::STT_FILE {
                writeln!(self.text, "\t.file\t{}", string(symbol.name.as_bytes()))?;
            }
            let Some(name) = self.names.of(index) else { continue };
            if symbol.spot().is_some_and(|spot| self.object.contains(spot)) {
                continue;
            }
            self.attributes(name, symbol)?;
            let size = symbol.size;
            match symbol.home {
                Home::Absolute(value) => writeln!(self.text, "\t.set\t{name}, {}", value as i64)?,
                Home::Common { index: SHN_AMDGPU_LDS, align } => {
                    writeln!(self.text, "\t.amdgpu_lds\t{name}, {size}, {align}")?;
                }
                Home::Common { align, .. } => {
                    writeln!(self.text, "\t.comm\t{name}, {size}, {}", align.max(1).ilog2())?;
                }
                Home::In(spot) => {
                    let mut start = String::new();
                    self.names.write_label(Spot { offset: 0, ..spot }, &mut start);
                    writeln!(self.text, "\t.set\t{name}, {start}{:+}", spot.offset as i64)?;
                    writeln!(self.text, "\t.size\t{name}, {size}")?;
                }
                Home::Undefined => {}
            }
            self.flush()?;
        }
        Ok(())
    }

    /// The directives that give a symbol its binding, visibility and type.
    pub(super) fn attributes(&mut self, name: &str, symbol: &Symbol<'_>) -> io::Result<()> {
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
        for directive in binding.into_iter().chain(visibility) {
            writeln!(self.text, "\t{directive}\t{name}")?;
        }
        match symbol.kind {
            elf::STT_FUNC => writeln!(self.text, "\t.type\t{name},@function"),
            elf::STT_OBJECT => writeln!(self.text, "\t.type\t{name},@object"),
            STT_AMDGPU_HSA_KERNEL => writeln!(self.text, "\t.amdgpu_hsa_kernel\t{name}"),
            _ => Ok(()),
        }
    }

    /// `namesakes` is how many sections before it have its name and its group.
    pub(super) fn section_header(
        &mut self,
        section: &Section<'_>,
        namesakes: usize,
    ) -> io::Result<()> {
        let mut letters = String::new();
        for (letter, flag) in SECTION_FLAGS {
            let is_set =
                if flag == elf::SHF_GROUP { section.group.is_some() } else { section.has(flag) };
            if is_set {
                letters.push(letter);
            }
        }
        write!(self.text, "\n\t.section\t{},\"{letters}\",", quoted(&section.name))?;
        match SECTION_TYPES.into_iter().find(|&(_, kind)| kind == section.kind) {
            Some((word, _)) => write!(self.text, "@{word}")?,
            None => write!(self.text, "@{:#x}", section.kind.0)?,
        }
        if section.has(elf::SHF_MERGE) {
            write!(self.text, ",{}", section.entry_size)?;
        }
        if let Some(group) = section.group {
            // A signature without a name is the symbol of the section itself.
            let signature =
                self.names.of(group.signature).map_or_else(|| quoted(&section.name), Into::into);
            write!(self.text, ",{signature}{}", if group.is_comdat { ",comdat" } else { "" })?;
        }
        if namesakes != 0 {
            write!(self.text, ",unique,{namesakes}")?;
        }
        writeln!(self.text)?;
        if section.align > 1 {
            writeln!(self.text, "\t.p2align\t{}", section.align.ilog2())?;
        }
        Ok(())
    }
}
