//! A module as a flat buffer of words, with an index of its instructions.

mod header;
mod instruction;
mod layout;
mod operands;
pub(crate) mod reader;
#[cfg(feature = "serde")]
mod serde;
pub(crate) mod writer;

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use foldhash::HashMap;
use isaforge_core::Location;
use isaforge_core::text::excerpt;

pub(crate) use header::HEADER_WORDS;
pub use header::{ByteOrder, Header, Version};
pub(crate) use instruction::SET_WORD;
pub use instruction::{Instruction, Instructions};
pub use layout::{Block, Function, Section};

pub use operands::{Operand, Operands, Value};

use crate::grammar::{self, InstructionSet};
use crate::id_map::IdMap;
use crate::literal::lossy_string;
use crate::types::{Op, OpExtInstImport, OpFunction};
use crate::{Error, ErrorKind, Id};

/// The most words of one instruction.
pub(crate) const MAX_WORD_COUNT: usize = u16::MAX as usize;

/// The most words of a module, which positions of 32 bits reach.
pub(crate) const MAX_WORDS: u64 = u32::MAX as u64;

/// How many bytes are read at a time: whole words, and few enough to stay in the cache.
const CHUNK: usize = 1 << 16;

/// A SPIR-V module. It keeps every word that it was read from, known or not.
///
/// `Display` gives the text of `spirv-dis`.
#[derive(Clone, Default)]
pub struct Module {
    pub(crate) header: Header,
    /// The instructions, in the host's byte order. Edits append to it, and leave gaps.
    pub(crate) words: Vec<u32>,
    /// Where each instruction starts in `words`, in the module's order.
    pub(crate) starts: Vec<u32>,
    /// How many of `words` belong to no instruction.
    pub(crate) garbage: usize,
    /// Whether `words` has gaps or is out of order.
    pub(crate) is_scattered: bool,
    /// The user's own extended sets.
    sets: Vec<&'static InstructionSet>,
    pub(crate) caches: Caches,
}

/// Each is built when it is first needed, and dropped by an edit that could change it.
#[derive(Clone, Default)]
pub(crate) struct Caches {
    /// One more than the index of the first instruction that defines each id.
    definitions: OnceLock<IdMap<u32>>,
    /// The same for what stands before the first function, which is all that most searches want.
    globals: OnceLock<IdMap<u32>>,
    imports: OnceLock<HashMap<u32, Import>>,
    /// Those in their own section, which in a valid module are all, and take no search of the rest.
    leading_imports: OnceLock<HashMap<u32, Import>>,
    /// `starts` as it would be with no gaps.
    pub(crate) packed_starts: OnceLock<Vec<u32>>,
    pub(crate) indexes: crate::analysis::Indexes,
}

/// An `OpExtInstImport`.
#[derive(Clone, Debug)]
pub(crate) struct Import {
    pub(crate) name: String,
    pub(crate) set: Option<&'static InstructionSet>,
    pub(crate) is_non_semantic: bool,
    pub(crate) index: usize,
}

impl Import {
    /// The import that `words` are, if they are one, with its id.
    #[inline]
    pub(crate) fn read(
        words: &[u32],
        index: usize,
        own_sets: &[&'static InstructionSet],
    ) -> Option<(u32, Self)> {
        let [head, id, name @ ..] = words else { return None };
        (opcode_of(*head) == OpExtInstImport::OPCODE).then(|| {
            let name = lossy_string(name);
            let (set, is_non_semantic) =
                (grammar::find_set(own_sets, &name), grammar::is_non_semantic(&name));
            (*id, Self { name, set, is_non_semantic, index })
        })
    }

    pub(crate) fn label(&self) -> String {
        excerpt(self.name.as_bytes())
    }
}

#[inline]
pub(crate) fn opcode_of(first_word: u32) -> u32 {
    first_word & 0xffff
}

#[inline]
pub(crate) fn word_count_of(first_word: u32) -> usize {
    (first_word >> 16) as usize
}

#[inline]
pub(crate) fn first_word(opcode: u32, word_count: usize) -> u32 {
    (word_count as u32) << 16 | opcode
}

/// The offset in a binary of a word of its instructions.
pub(crate) fn byte_offset(word: usize) -> usize {
    (HEADER_WORDS + word) * 4
}

impl Module {
    /// Reads a binary in either byte order. Only its framing is checked: see [`Module::check`].
    ///
    /// # Errors
    /// If the bytes are not SPIR-V, are cut short, or cannot be split into instructions.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let header = Header::decode(bytes)?;
        let mut words = Vec::new();
        header.byte_order.decode(&bytes[byte_offset(0)..], &mut words);
        Self::frame_binary(header, words, bytes.len())
    }

    /// Like [`Module::decode`], but the bytes are never in memory beside the words.
    ///
    /// # Errors
    /// If `reader` fails, or with [`io::ErrorKind::InvalidData`] around the [`Error`] of `decode`.
    pub fn read(mut reader: impl Read) -> io::Result<Self> {
        Self::read_into(Vec::new(), &mut reader)
    }

    /// Like [`Module::read`], but the words get their memory at once, since a file tells its size.
    ///
    /// # Errors
    /// As for [`Module::read`], or if the file cannot be opened.
    pub fn from_file(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let mut words = Vec::new();
        let count = file.metadata()?.len().saturating_sub(byte_offset(0) as u64) / 4;
        words.try_reserve_exact(count.min(MAX_WORDS) as usize)?;
        Self::read_into(words, &mut file)
    }

    fn read_into(mut words: Vec<u32>, reader: &mut dyn Read) -> io::Result<Self> {
        let invalid = |error: Error| io::Error::new(io::ErrorKind::InvalidData, error);
        let mut chunk = vec![0; CHUNK];
        let mut length = fill(reader, &mut chunk[..byte_offset(0)])?;
        let header = Header::decode(&chunk[..length]).map_err(invalid)?;
        loop {
            let count = fill(reader, &mut chunk)?;
            header.byte_order.decode(&chunk[..count], &mut words);
            length += count;
            if count < CHUNK {
                words.shrink_to_fit();
                return Self::frame_binary(header, words, length).map_err(invalid);
            }
        }
    }

    /// Frames the `words` of a binary of `length` bytes.
    fn frame_binary(header: Header, words: Vec<u32>, length: usize) -> Result<Self, Error> {
        let module = Self::frame(header, words, &|word| Location::Offset(byte_offset(word)))?;
        match length % 4 {
            0 => Ok(module),
            rest => {
                let message = format!("the module ends after {rest} of a word's 4 bytes");
                Err(ErrorKind::Truncated.at(Location::Offset(length - rest), message))
            }
        }
    }

    /// Reads a binary that is held as words, as Vulkan takes it.
    ///
    /// # Errors
    /// As for [`Module::decode`].
    pub fn from_words(words: &[u32]) -> Result<Self, Error> {
        Self::decode(&ByteOrder::Little.encode(&[words]))
    }

    /// Whether `bytes` start with SPIR-V's magic number, in either byte order.
    pub fn is_binary(bytes: &[u8]) -> bool {
        ByteOrder::of(bytes).is_some()
    }

    /// Splits `words` into instructions. `place` tells where a word came from.
    pub(crate) fn frame(
        header: Header,
        words: Vec<u32>,
        place: &dyn Fn(usize) -> Location,
    ) -> Result<Self, Error> {
        if words.len() as u64 > MAX_WORDS {
            return Err(ErrorKind::TooLarge.at(Location::Whole, "a module holds less than 16 GiB"));
        }
        // Instructions have about four words each.
        let mut starts = Vec::with_capacity(words.len() / 3);
        let mut at = 0;
        while let Some(&first) = words.get(at) {
            let count = word_count_of(first);
            if count == 0 || count > words.len() - at {
                return Err(framing_error(first, words.len() - at, place(at)));
            }
            starts.push(at as u32);
            at += count;
        }
        starts.shrink_to_fit();
        Ok(Self { header, words, starts, ..Self::default() })
    }

    /// The binary, in the header's byte order.
    pub fn encode(&self) -> Vec<u8> {
        let header = self.header.to_words();
        if self.is_scattered {
            self.header.byte_order.encode(&[&self.to_words()])
        } else {
            self.header.byte_order.encode(&[&header, &self.words])
        }
    }

    /// Like [`Module::encode`], but the bytes are never in memory beside the words.
    ///
    /// # Errors
    /// If `output` fails.
    pub fn write(&self, mut output: impl Write) -> io::Result<()> {
        if self.is_scattered {
            return output.write_all(&self.encode());
        }
        let header = self.header.to_words();
        let mut pieces = [&header[..]].into_iter().chain(self.words.chunks(CHUNK / 4));
        pieces.try_for_each(|piece| output.write_all(&self.header.byte_order.encode(&[piece])))
    }

    /// The binary as words in the host's byte order, as Vulkan takes it.
    pub fn to_words(&self) -> Vec<u32> {
        let mut words = Vec::with_capacity(HEADER_WORDS + self.words.len() - self.garbage);
        words.extend(self.header.to_words());
        self.instructions().for_each(|instruction| words.extend(instruction.words()));
        words
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The header, to change.
    pub fn header_mut(&mut self) -> &mut Header {
        &mut self.header
    }

    /// Lets listings, checks and [`Instruction::operands`] know an extended set of your own.
    pub fn register(&mut self, set: &'static InstructionSet) {
        if register(&mut self.sets, set) {
            self.caches.imports.take();
            self.caches.leading_imports.take();
        }
    }

    pub(crate) fn own_sets(&self) -> &[&'static InstructionSet] {
        &self.sets
    }

    /// Every instruction, in order.
    #[inline]
    pub fn instructions(&self) -> Instructions<'_> {
        self.slice(0..self.starts.len())
    }

    #[inline]
    pub(crate) fn slice(&self, indexes: Range<usize>) -> Instructions<'_> {
        Instructions::new(self, indexes)
    }

    /// The instruction at `index`.
    pub fn instruction(&self, index: usize) -> Option<Instruction<'_>> {
        self.instructions().nth(index)
    }

    /// Every instruction that reads as a `T`: see [`Instruction::to`].
    pub fn all<T: Op>(&self) -> impl Iterator<Item = T> {
        self.instructions().filter_map(|instruction| instruction.to())
    }

    /// The instruction whose result is `id`. An index is built when it is first needed.
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        let Caches { definitions, globals, .. } = &self.caches;
        let index_all = || self.index_results(self.starts.len());
        let index_globals = || self.index_results(self.globals().len());
        let mut found =
            definitions.get().unwrap_or_else(|| globals.get_or_init(index_globals)).get(id.0);
        if found == 0 {
            found = definitions.get_or_init(index_all).get(id.0);
        }
        self.instruction(found.checked_sub(1)? as usize)
    }

    /// The instructions before the first function.
    pub(crate) fn globals(&self) -> Instructions<'_> {
        let first = self.with_opcode(OpFunction::OPCODE).next();
        self.slice(0..first.map_or(self.starts.len(), |function| function.index()))
    }

    fn index_results(&self, end: usize) -> IdMap<u32> {
        let mut definitions = self.id_map();
        // From the end, so that the first of two definitions holds.
        for (index, &start) in self.starts[..end].iter().enumerate().rev() {
            let first = self.words[start as usize];
            let info = grammar::core_instruction(opcode_of(first));
            let word = info.map_or(0, |info| usize::from(info.result_word));
            if (1..word_count_of(first)).contains(&word) {
                *definitions.slot(self.words[start as usize + word]) = index as u32 + 1;
            }
        }
        definitions
    }

    pub(crate) fn with_opcode(
        &self,
        opcode: u32,
    ) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        let has_it =
            move |&(_, &start): &(usize, &u32)| opcode_of(self.words[start as usize]) == opcode;
        self.starts
            .iter()
            .enumerate()
            .filter(has_it)
            .filter_map(|(index, _)| self.instruction(index))
    }

    /// A map that is dense for the ids that a module of this size may have.
    pub(crate) fn id_map<T: Copy + Default>(&self) -> IdMap<T> {
        IdMap::new(self.words.len().min(self.header.bound as usize))
    }

    pub(crate) fn imports(&self) -> &HashMap<u32, Import> {
        self.caches.imports.get_or_init(|| self.read_imports(self.instructions()))
    }

    /// The imports among `instructions`. Of two with one id, the first holds.
    fn read_imports(&self, instructions: Instructions<'_>) -> HashMap<u32, Import> {
        let read = |next: Instruction<'_>| Import::read(next.words(), next.index(), &self.sets);
        instructions.rev().filter_map(read).collect()
    }

    #[inline]
    fn import_before(&self, id: u32, index: usize) -> Option<&Import> {
        let leading = self.caches.leading_imports.get_or_init(|| {
            let is_leading = |(section, _): &(Section, _)| *section <= Section::Imports;
            self.read_imports(self.slice(0..self.placed().take_while(is_leading).count()))
        });
        let import = leading.get(&id).or_else(|| self.imports().get(&id))?;
        (import.index < index).then_some(import)
    }

    fn offset_of(&self, index: usize) -> usize {
        let pack = || {
            let start = |end: &mut u32, next: Instruction<'_>| {
                Some(std::mem::replace(end, *end + next.words().len() as u32))
            };
            self.instructions().scan(0, start).collect()
        };
        let starts = if self.is_scattered {
            self.caches.packed_starts.get_or_init(pack)
        } else {
            &self.starts
        };
        byte_offset(starts[index] as usize)
    }
}

/// Reads until `buffer` is full or the input ends, and returns the count. `read_to_end` would start
/// each buffer with small reads.
fn fill(reader: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut length = 0;
    while length < buffer.len() {
        match reader.read(&mut buffer[length..]) {
            Ok(0) => break,
            Ok(count) => length += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(length)
}

/// Adds `set` to the user's own `sets`. False if it is known already.
pub(crate) fn register(
    sets: &mut Vec<&'static InstructionSet>,
    set: &'static InstructionSet,
) -> bool {
    let is_new =
        !sets.iter().chain(grammar::extended_sets()).any(|known| std::ptr::eq(*known, set));
    if is_new {
        sets.push(set);
    }
    is_new
}

/// The name of an opcode, for a message.
pub(crate) fn opcode_label(opcode: u32) -> String {
    grammar::core_instruction(opcode)
        .map_or_else(|| format!("opcode {opcode}"), |info| info.name().to_owned())
}

#[cold]
fn framing_error(first: u32, left: usize, location: Location) -> Error {
    let name = opcode_label(opcode_of(first));
    match word_count_of(first) {
        0 => ErrorKind::BadWordCount.at(location, format!("{name} has a word count of 0")),
        count => ErrorKind::Truncated
            .at(location, format!("{name} has {count} words, but the module ends after {left}")),
    }
}

/// Modules are equal if they encode to the same bytes.
impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        fn words(instruction: Instruction<'_>) -> &[u32] {
            instruction.words()
        }
        self.header == other.header
            && self.instructions().map(words).eq(other.instructions().map(words))
    }
}

impl Eq for Module {}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Module")
            .field("header", &self.header)
            .field("instructions", &self.instructions())
            .finish()
    }
}
