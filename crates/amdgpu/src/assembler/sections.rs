//! The sections, and the directives that pick the one to write to.

use ::object::elf::{self, SectionFlags, SectionType};
use foldhash::HashMap;
use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Reason};

use super::place::{Step, mistake};
use super::statement::Directive;
use super::{Session, lexical};
use crate::ErrorKind;
use crate::object::{Group, MAX_SECTIONS, SECTION_FLAGS, SECTION_TYPES, Section, Spot};

/// The type and the flags of a section whose name is one of these, or one of these, a dot and more.
const CUSTOMARY: [(&str, SectionType, &str); 7] = [
    (".text", elf::SHT_PROGBITS, "ax"),
    (".rodata", elf::SHT_PROGBITS, "a"),
    (".data", elf::SHT_PROGBITS, "aw"),
    (".bss", elf::SHT_NOBITS, "aw"),
    (".note", elf::SHT_NOTE, ""),
    (".init_array", elf::SHT_INIT_ARRAY, "aw"),
    (".fini_array", elf::SHT_FINI_ARRAY, "aw"),
];

pub(super) struct Sections {
    /// The first is `.text`. The signatures of their groups are the assembler's symbols.
    pub(super) all: Vec<Section<'static>>,
    /// Sections of one name are told apart by their group and their `unique` number.
    by_key: HashMap<(String, Option<Group>, Option<i64>), usize>,
    current: usize,
    previous: Option<usize>,
    pushed: Vec<(usize, Option<usize>)>,
    /// How many bytes fillers have added.
    pub(super) filled: u64,
}

fn flags(letters: &str) -> Option<SectionFlags> {
    let bit = |letter| SECTION_FLAGS.iter().find(|it| it.0 == letter).map(|it| it.1.0);
    letters.chars().try_fold(0, |all, letter| Some(all | bit(letter)?)).map(SectionFlags)
}

/// A section as its name alone describes it.
pub(super) fn customary(name: &str) -> Section<'static> {
    let fits = |start: &str| {
        name.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let (kind, letters) =
        CUSTOMARY.iter().find(|it| fits(it.0)).map_or((elf::SHT_PROGBITS, ""), |it| (it.1, it.2));
    let flags = flags(letters).unwrap_or_default();
    Section {
        name: name.to_owned().into(),
        kind,
        flags,
        align: 1,
        data: Vec::new().into(),
        ..Section::default()
    }
}

impl Sections {
    pub(super) fn new() -> Self {
        let text = Section { align: 4, ..customary(".text") };
        let by_key = [((text.name.to_string(), None, None), 0)].into_iter().collect();
        Self { all: vec![text], by_key, current: 0, previous: None, pushed: Vec::new(), filled: 0 }
    }

    #[inline]
    pub(super) fn here(&self) -> Spot {
        Spot { section: self.current, offset: self.all[self.current].size() }
    }

    pub(super) fn current(&mut self) -> &mut Section<'static> {
        &mut self.all[self.current]
    }

    /// Fails if the section at hand can hold only zeros.
    pub(super) fn require_bytes(&self, span: Span) -> Step {
        let section = &self.all[self.current];
        if section.kind != elf::SHT_NOBITS {
            return Ok(());
        }
        Err(mistake(
            ErrorKind::Directive,
            span,
            format!("`{}` can hold only zeros", section.name.escape_debug()),
        ))
    }

    #[inline]
    pub(super) fn emit(&mut self, bytes: &[u8], span: Span) -> Step {
        if self.current().kind != elf::SHT_NOBITS {
            self.current().data.to_mut().extend_from_slice(bytes);
        } else if bytes.iter().all(|&byte| byte == 0) {
            self.current().reserved += bytes.len() as u64;
        } else {
            self.require_bytes(span)?;
        }
        Ok(())
    }

    /// The index of the section that `wanted` names, which is added if it is new.
    fn find(&mut self, wanted: Section<'static>, unique: Option<i64>, span: Span) -> Step<usize> {
        let index = *self
            .by_key
            .entry((wanted.name.to_string(), wanted.group, unique))
            .or_insert(self.all.len());
        if index == MAX_SECTIONS {
            return Err(mistake(
                ErrorKind::Limit,
                span,
                format!("an object has at most {MAX_SECTIONS} sections"),
            ));
        }
        self.all.extend((index == self.all.len()).then_some(wanted));
        Ok(index)
    }

    fn enter(&mut self, index: usize) {
        self.previous = Some(std::mem::replace(&mut self.current, index));
    }
}

impl Session<'_, '_> {
    /// Lets `write` add to another section than the one at hand.
    pub(super) fn within<T>(
        &mut self,
        section: Section<'static>,
        span: Span,
        write: impl FnOnce(&mut Self) -> Step<T>,
    ) -> Step<T> {
        let index = self.sections.find(section, None, span)?;
        let outer = std::mem::replace(&mut self.sections.current, index);
        let written = write(self);
        self.sections.current = outer;
        written
    }

    pub(super) fn named_section(&mut self, directive: Directive<'_>) -> Step {
        let index = self.sections.find(customary(directive.name), None, directive.span)?;
        self.sections.enter(index);
        Ok(())
    }

    pub(super) fn earlier_section(&mut self, directive: Directive<'_>) -> Step {
        let sections = &mut self.sections;
        let earlier = match directive.name {
            ".popsection" => sections.pushed.pop(),
            _ => sections.previous.map(|previous| (previous, Some(sections.current))),
        };
        (sections.current, sections.previous) =
            earlier.ok_or_else(|| directive.wrong("there is no section to go back to"))?;
        Ok(())
    }

    /// `NAME[, "FLAGS"[, @TYPE[, ENTRY_SIZE][, GROUP[, comdat]][, unique, NUMBER]]]`
    pub(super) fn section(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let name = if cursor.peek() == b'"' {
            lexical::name(cursor)?
        } else {
            lexical::rest_of_statement(cursor, true).into()
        };
        if name.is_empty() || name.contains('\0') {
            return Err(directive.wrong("expected the section's name"));
        }
        let (mut wanted, is_described) = (customary(&name), cursor.eat(b','));
        if is_described {
            self.section_attributes(&mut wanted, cursor)?;
        }
        let unique = cursor.eat_text(", unique,").then(|| self.constant(cursor)).transpose()?;
        let attributes = |it: &Section<'_>| (it.kind, it.flags, it.entry_size);
        let (described, index) =
            (attributes(&wanted), self.sections.find(wanted, unique, directive.span)?);
        if is_described && described != attributes(&self.sections.all[index]) {
            return Err(directive.wrong("the section already has other flags or another type"));
        }
        if directive.name == ".pushsection" {
            self.sections.pushed.push((self.sections.current, self.sections.previous));
        }
        self.sections.enter(index);
        Ok(())
    }

    fn section_attributes(
        &mut self,
        section: &mut Section<'static>,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        // The way of Sun's assembler, which older releases of LLVM wrote.
        if cursor.peek() == b'#' {
            while let Some(word) =
                ["#alloc", "#write", "#execinstr"].iter().position(|it| cursor.eat_text(it))
            {
                section.flags.0 |= [elf::SHF_ALLOC, elf::SHF_WRITE, elf::SHF_EXECINSTR][word].0;
                cursor.eat(b',');
            }
            return Ok(());
        }
        let (start, letters) = (cursor.position(), lexical::name(cursor)?);
        let unknown = cursor.fault_since(start, Reason::Expected("flags among \"aewxMSGTR\""));
        section.flags.0 |= flags(&letters).ok_or(unknown)?.0;
        if cursor.eat_text(", @") || cursor.eat_text(", %") {
            let named = SECTION_TYPES.iter().find(|it| cursor.eat_text(it.0));
            section.kind = match named {
                Some(found) => found.1,
                None if cursor.peek().is_ascii_digit() => {
                    SectionType(self.bounded(0, u32::MAX.into(), cursor)? as u32)
                }
                None => return Err(cursor.fault(Reason::Unknown("type of section")).into()),
            };
        }
        if section.has(elf::SHF_MERGE) {
            cursor.expect(",")?;
            section.entry_size = self.bounded(0, i64::MAX, cursor)? as u64;
        }
        if section.has(elf::SHF_GROUP) {
            cursor.expect(",")?;
            let signature = self.syntax.symbols.intern(&lexical::name(cursor)?);
            section.group = Some(Group { signature, is_comdat: cursor.eat_text(", comdat") });
        }
        Ok(())
    }
}
