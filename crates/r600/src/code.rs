//! Several programs, one after another.

use crate::binary::{decode, elf};
use crate::parser::{self, Parser};
use crate::{Error, Errors, Program, Target};

/// The hardware takes a program's address in units of this many bytes.
pub(crate) const ALIGNMENT: usize = 256;

/// The programs of an object or a listing. It displays as its listing.
///
/// Each program starts at a multiple of 256 bytes, and its addresses count from there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Code {
    /// The GPU that runs them.
    pub target: Target,
    /// The word that fills the room between two programs.
    pub padding: u32,
    /// The programs.
    pub programs: Vec<Program>,
}

impl Code {
    /// Code with no program.
    pub fn new(target: Target) -> Self {
        Self { target, padding: 0, programs: Vec::new() }
    }

    /// Reads bare code. Where one word fills the room from a program's end to the next multiple of
    /// 256 bytes, and more follows, another program starts.
    ///
    /// # Errors
    /// As for [`Program::decode`].
    pub fn decode(target: Target, bytes: &[u8]) -> Result<Self, Error> {
        let mut code = Self::new(target);
        code.add_unnamed(bytes, 0)?;
        code.drop_padding();
        Ok(code)
    }

    /// Whether `bytes` start as the objects for these GPUs do: ELF32, for the machine `EM_AMDGPU`.
    pub fn is_object(bytes: &[u8]) -> bool {
        elf::header(bytes).is_ok()
    }

    /// Whether the first statement of `text` is a `.target` that names one of these GPUs.
    pub fn is_listing(text: &str) -> bool {
        parser::names_target(text)
    }

    /// Reads the functions of an ELF object, for `target` or else the one that the object names.
    ///
    /// # Errors
    /// If the object is damaged or for another machine, and as for [`Program::decode`].
    /// Offsets count from the start of the file.
    pub fn decode_object(target: Option<Target>, bytes: &[u8]) -> Result<Self, Error> {
        elf::read(target, bytes)
    }

    /// Reads a listing, for `target` or else the one that its `.target` names.
    ///
    /// # Errors
    /// With every mistake in the text. A `.target` of another generation than `target` is one.
    pub fn parse(target: Option<Target>, text: &str) -> Result<Self, Errors> {
        Parser::new().target(target).parse(text)
    }

    /// The programs that have instructions: an object's kernels and shaders.
    pub fn kernels(&self) -> impl Iterator<Item = &Program> {
        self.programs.iter().filter(|program| !program.control.is_empty())
    }

    /// Its bytes: those of an object's `.text`.
    ///
    /// # Errors
    /// As for [`Program::encode`].
    pub fn encode(&self) -> Result<Vec<u8>, Error> {
        let (mut out, padding) = (Vec::new(), self.padding.to_le_bytes());
        for program in &self.programs {
            let room = out.len()..out.len().next_multiple_of(ALIGNMENT);
            out.extend(room.map(|offset| padding[offset % 4]));
            out.extend(program.encode()?);
        }
        Ok(out)
    }

    /// Adds the programs of code with no symbols, which stands at `base` in the input.
    pub(crate) fn add_unnamed(&mut self, bytes: &[u8], base: usize) -> Result<(), Error> {
        let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let mut start = 0;
        while start < bytes.len() {
            let rest = &bytes[start..];
            let (mut program, end) = decode::program(self.target, rest, base + start)?;
            let next = end.next_multiple_of(ALIGNMENT);
            let is_padding = |room: &[u8]| room.chunks(4).all(|word| word == &room[..4]);
            let has_next = start + next < used && end != 0 && is_padding(&rest[end..next]);
            let size = if has_next { next } else { rest.len() };
            program.tail = rest[end..size].to_vec();
            self.programs.push(program);
            start += size;
        }
        Ok(())
    }

    /// Takes the padding off the tails of programs that each reach to the start of the next.
    pub(crate) fn drop_padding(&mut self) {
        let Some((_, followed)) = self.programs.split_last_mut() else { return };
        let padding = followed.iter().find_map(|program| program.tail.last_chunk().copied());
        let padding: [u8; 4] = padding.unwrap_or_default();
        for Program { tail, .. } in followed {
            let words = tail.rchunks(4).take(ALIGNMENT / 4 - 1);
            let count = words.take_while(|word| *word == padding).count();
            tail.truncate(tail.len() - count * 4);
        }
        self.padding = u32::from_le_bytes(padding);
    }
}
