//! What ELF knows of each section beyond its bytes, and the directives that pick one to write to.

use foldhash::HashMap;
use isaforge_asm::{Cursor, Directive, lexical};
use isaforge_core::Span;
use isaforge_core::bits::cursor::Reason;
use object::elf::{self, SectionFlags, SectionType};

use super::statement::{Assembly, Result, error, read_u32};
use crate::binary::{
    Group, MAX_SECTIONS, SECTION_FLAGS, SECTION_TYPES, Section, Spot, is_in_family, padding,
};
use crate::{ErrorKind, Target};

/// The type and the flags that a section has by its name alone.
struct Custom {
    family: &'static str,
    kind: SectionType,
    letters: &'static str,
}

const CUSTOMARY: [Custom; 7] = [
    Custom { family: ".text", kind: elf::SHT_PROGBITS, letters: "ax" },
    Custom { family: ".rodata", kind: elf::SHT_PROGBITS, letters: "a" },
    Custom { family: ".data", kind: elf::SHT_PROGBITS, letters: "aw" },
    Custom { family: ".bss", kind: elf::SHT_NOBITS, letters: "aw" },
    Custom { family: ".note", kind: elf::SHT_NOTE, letters: "" },
    Custom { family: ".init_array", kind: elf::SHT_INIT_ARRAY, letters: "aw" },
    Custom { family: ".fini_array", kind: elf::SHT_FINI_ARRAY, letters: "aw" },
];

/// The flags in the syntax of Sun's assembler, which older releases of LLVM wrote.
const SUN_FLAGS: [(&str, SectionFlags); 3] =
    [("#alloc", elf::SHF_ALLOC), ("#write", elf::SHF_WRITE), ("#execinstr", elf::SHF_EXECINSTR)];

fn parse_flags(letters: &str) -> Option<SectionFlags> {
    let mut flags = SectionFlags(0);
    for letter in letters.chars() {
        let &(_, flag) = SECTION_FLAGS.iter().find(|&&(known, _)| known == letter)?;
        flags |= flag;
    }
    Some(flags)
}

/// A section as its name alone describes it.
pub(super) fn customary(name: &str) -> Section<'static> {
    let mut section = Section::new(name.to_owned(), elf::SHT_PROGBITS, SectionFlags(0));
    for Custom { family, kind, letters } in CUSTOMARY {
        if is_in_family(name, family) {
            section.kind = kind;
            section.flags = parse_flags(letters).unwrap_or_default();
        }
    }
    section
}

/// Sections of one name are told apart by their group and their `unique` number.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    name: String,
    group: Option<Group>,
    unique: Option<i64>,
}

/// What `.pushsection` saves.
struct Saved {
    current: usize,
    previous: Option<usize>,
}

pub(super) struct Sections {
    /// They have the indices of the assembly's sections, which hold the bytes until the end. The
    /// signature of a group is the index of one of the assembly's symbols.
    all: Vec<Section<'static>>,
    by_key: HashMap<Key, usize>,
    previous: Option<usize>,
    pushed: Vec<Saved>,
}

/// Every processor pads code with the same word, so a section needs no target yet.
fn code_padding() -> Vec<u8> {
    padding::between_functions(Target::GFX900).to_le_bytes().to_vec()
}

impl Sections {
    pub(super) fn new(assembly: &mut Assembly<'_>) -> Self {
        let text = assembly.section_mut();
        text.align = 4;
        text.padding = code_padding();
        let key = Key { name: text.name.clone(), group: None, unique: None };
        let all = vec![customary(&key.name)];
        Self { all, by_key: [(key, 0)].into_iter().collect(), previous: None, pushed: Vec::new() }
    }

    pub(super) fn all_mut(&mut self) -> &mut [Section<'static>] {
        &mut self.all
    }

    /// Joins each section with its `contents`.
    pub(super) fn finish(mut self, contents: Vec<isaforge_asm::Section>) -> Vec<Section<'static>> {
        for (section, content) in self.all.iter_mut().zip(contents) {
            section.align = content.align;
            section.reserved = content.size() - content.bytes.len() as u64;
            section.data = content.bytes.into();
        }
        self.all
    }

    /// Returns the index of the section that `wanted` names, which is added if it is new.
    fn find(
        &mut self,
        assembly: &mut Assembly<'_>,
        wanted: Section<'static>,
        unique: Option<i64>,
        span: Span,
    ) -> Result<usize> {
        let key = Key { name: wanted.name.to_string(), group: wanted.group, unique };
        if let Some(&index) = self.by_key.get(&key) {
            return Ok(index);
        }
        if self.all.len() == MAX_SECTIONS {
            let message = format!("an object has at most {MAX_SECTIONS} sections");
            return Err(error(ErrorKind::Limit, span, message));
        }
        let mut content = isaforge_asm::Section::new(&*wanted.name);
        content.only_zeros = wanted.kind == elf::SHT_NOBITS;
        if wanted.is_code() && !content.only_zeros {
            content.padding = code_padding();
        }
        self.by_key.insert(key, self.all.len());
        self.all.push(wanted);
        Ok(assembly.add_section(content))
    }

    /// Lets `write` add to another section than the one at hand.
    pub(super) fn within<'a, T>(
        &mut self,
        assembly: &mut Assembly<'a>,
        section: Section<'static>,
        span: Span,
        write: impl FnOnce(&mut Assembly<'a>) -> Result<T>,
    ) -> Result<T> {
        let index = self.find(assembly, section, None, span)?;
        let outer = assembly.switch_to(index);
        let written = write(assembly);
        assembly.switch_to(outer);
        written
    }

    /// Makes room for a variable in `.bss`.
    pub(super) fn reserve(
        &mut self,
        assembly: &mut Assembly<'_>,
        size: u64,
        align: u64,
        span: Span,
    ) -> Result<Spot> {
        self.within(assembly, customary(".bss"), span, |assembly| {
            assembly.align(align, span)?;
            let spot = assembly.here();
            assembly.fill(&[0], size, span)?;
            Ok(spot)
        })
    }

    /// `.ident "TEXT"`, which adds a string to `.comment`.
    pub(super) fn ident(
        &mut self,
        assembly: &mut Assembly<'_>,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let text = lexical::string(cursor)?;
        let flags = elf::SHF_MERGE | elf::SHF_STRINGS;
        let comment = Section { flags, entry_size: 1, ..customary(".comment") };
        self.within(assembly, comment, directive.span, |assembly| {
            // A table of strings starts with the empty one.
            let lead: &[u8] = if assembly.here().offset == 0 { b"\0" } else { b"" };
            assembly.emit(&[lead, &text, b"\0"].concat(), directive.span)
        })
    }

    /// `.text`, `.data` and the like.
    pub(super) fn named(
        &mut self,
        assembly: &mut Assembly<'_>,
        directive: Directive<'_>,
    ) -> Result {
        let index = self.find(assembly, customary(directive.name), None, directive.span)?;
        self.previous = Some(assembly.switch_to(index));
        Ok(())
    }

    /// `.popsection` and `.previous`.
    pub(super) fn go_back(
        &mut self,
        assembly: &mut Assembly<'_>,
        directive: Directive<'_>,
    ) -> Result {
        let here = Some(assembly.here().section);
        let saved = match directive.name {
            ".popsection" => self.pushed.pop(),
            _ => self.previous.map(|previous| Saved { current: previous, previous: here }),
        };
        let saved = saved.ok_or_else(|| directive.error("there is no section to go back to"))?;
        assembly.switch_to(saved.current);
        self.previous = saved.previous;
        Ok(())
    }

    /// `NAME[, "FLAGS"[, @TYPE[, ENTRY_SIZE][, GROUP[, comdat]][, unique, NUMBER]]]`
    pub(super) fn described(
        &mut self,
        assembly: &mut Assembly<'_>,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let name = match cursor.peek() {
            b'"' => lexical::name(cursor)?,
            _ => assembly.dialect().text_to_comma(cursor).into(),
        };
        if name.is_empty() || name.contains('\0') {
            return Err(directive.error("expected the section's name"));
        }
        let mut wanted = customary(&name);
        let is_described = cursor.eat(b',');
        if is_described {
            read_attributes(assembly, &mut wanted, cursor)?;
        }
        let unique =
            if cursor.eat_text(", unique,") { Some(assembly.constant(cursor)?) } else { None };
        let attributes = |section: &Section<'_>| (section.kind, section.flags, section.entry_size);
        let described = attributes(&wanted);
        let index = self.find(assembly, wanted, unique, directive.span)?;
        if is_described && described != attributes(&self.all[index]) {
            return Err(directive.error("the section already has other flags or another type"));
        }
        let current = assembly.switch_to(index);
        if directive.name == ".pushsection" {
            // A repetition may push without bound, and taking a place counts against the limit.
            assembly.place(directive.span);
            self.pushed.push(Saved { current, previous: self.previous });
        }
        self.previous = Some(current);
        Ok(())
    }
}

fn read_attributes(
    assembly: &mut Assembly<'_>,
    section: &mut Section<'static>,
    cursor: &mut Cursor<'_>,
) -> Result {
    if cursor.peek() == b'#' {
        while let Some((_, flag)) = SUN_FLAGS.into_iter().find(|(word, _)| cursor.eat_text(word)) {
            section.flags |= flag;
            cursor.eat(b',');
        }
        return Ok(());
    }
    let start = cursor.position();
    let letters = lexical::name(cursor)?;
    let unknown = cursor.fault_since(start, Reason::Expected("flags among \"aewxMSGTR\""));
    section.flags |= parse_flags(&letters).ok_or(unknown)?;
    if cursor.eat_text(", @") || cursor.eat_text(", %") {
        section.kind = match SECTION_TYPES.into_iter().find(|(word, _)| cursor.eat_text(word)) {
            Some((_, kind)) => kind,
            None if cursor.peek().is_ascii_digit() => SectionType(read_u32(assembly, cursor)?),
            None => return Err(cursor.fault(Reason::Unknown("type of section")).into()),
        };
    }
    if section.has(elf::SHF_MERGE) {
        cursor.expect(",")?;
        section.entry_size = assembly.bounded(cursor, 0, i64::MAX)? as u64;
    }
    if section.has(elf::SHF_GROUP) {
        cursor.expect(",")?;
        let signature = assembly.symbols_mut().intern(&lexical::name(cursor)?).index();
        section.group = Some(Group { signature, is_comdat: cursor.eat_text(", comdat") });
    }
    Ok(())
}
