//! ELF notes, and the kinds of them that AMD defines.

use object::read::elf::NoteIterator;
use object::{LittleEndian, elf};

use super::object::{CodeObject, Section};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct NoteKind {
    owner: &'static str,
    number: u32,
}

pub(crate) const METADATA: NoteKind = NoteKind { owner: "AMDGPU", number: 32 };
pub(crate) const ISA_NAME: NoteKind = NoteKind { owner: "AMD", number: 11 };
pub(crate) const PAL_REGISTERS: NoteKind = NoteKind { owner: "AMD", number: 12 };

/// Code object version 2 has the numbers of its processor, and its metadata as YAML.
pub(crate) const ISA_VERSION: NoteKind = NoteKind { owner: "AMD", number: 3 };
pub(crate) const YAML_METADATA: NoteKind = NoteKind { owner: "AMD", number: 10 };

pub(crate) struct Note<'a> {
    owner: &'a [u8],
    number: u32,
    pub(crate) content: &'a [u8],
}

impl Note<'_> {
    pub(crate) fn is(&self, kind: NoteKind) -> bool {
        self.owner == kind.owner.as_bytes() && self.number == kind.number
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let header = [self.owner.len() as u32 + 1, self.content.len() as u32, self.number];
        let mut bytes: Vec<u8> = header.into_iter().flat_map(u32::to_le_bytes).collect();
        for part in [&[self.owner, b"\0"].concat()[..], self.content] {
            bytes.extend_from_slice(part);
            bytes.resize(bytes.len().next_multiple_of(4), 0);
        }
        bytes
    }
}

/// The bytes of a note.
pub(crate) fn encode(kind: NoteKind, content: &[u8]) -> Vec<u8> {
    Note { owner: kind.owner.as_bytes(), number: kind.number, content }.encode()
}

impl Section<'_> {
    /// Its notes, up to the first that is damaged.
    pub(crate) fn notes(&self) -> impl Iterator<Item = Note<'_>> {
        let data: &[u8] = if self.kind == elf::SHT_NOTE { &self.data } else { &[] };
        let notes = NoteIterator::<elf::FileHeader64<LittleEndian>>::new(LittleEndian, 4, data);
        notes.into_iter().flatten().map_while(Result::ok).map(|note| Note {
            owner: note.name(),
            number: note.n_type(LittleEndian).0,
            content: note.desc(),
        })
    }
}

impl CodeObject<'_> {
    /// The contents of its notes of one kind.
    pub(crate) fn notes(&self, kind: NoteKind) -> impl Iterator<Item = &[u8]> {
        let all = self.sections.iter().flat_map(Section::notes);
        all.filter(move |note| note.is(kind)).map(|note| note.content)
    }
}
