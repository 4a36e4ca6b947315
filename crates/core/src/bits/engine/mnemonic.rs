//! From a typed name to its opcode, through suffixes, aliases and the other case.

use super::Engine;
use crate::bits::cursor::is_word_byte;

/// The generator refuses a longer mnemonic.
const LONGEST_MNEMONIC: usize = 64;

/// What a mnemonic stands for on one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mnemonic {
    /// [`Mnemonic::ELSEWHERE`] for an alias that only other targets have.
    pub opcode: u16,
    /// The index of the suffix that was typed; zero for none.
    pub suffix: u8,
}

impl Mnemonic {
    /// An opcode that has no form anywhere.
    pub const ELSEWHERE: u16 = u16::MAX;
}

/// The letters, digits, `_` and `.` that `text` starts with.
#[inline]
pub(super) fn dotted_word(text: &[u8]) -> &[u8] {
    let length = text.iter().position(|&byte| !is_word_byte(byte) && byte != b'.');
    &text[..length.unwrap_or(text.len())]
}

impl Engine {
    /// What a mnemonic stands for on this target.
    #[inline]
    pub fn find_mnemonic(&self, name: &[u8]) -> Option<Mnemonic> {
        self.find_as_typed(name).or_else(|| self.find_in_other_case(name))
    }

    /// Each mnemonic that `word` starts with, up to a dot or its end, with its length. The longest
    /// comes first, since the rest of `FFMA.FTZ` may be a modifier or a part of the name.
    pub(super) fn mnemonics_in(self, word: &[u8]) -> impl Iterator<Item = (Mnemonic, usize)> {
        let ends = (1..=word.len().min(2 * LONGEST_MNEMONIC)).rev();
        ends.filter(|&end| word.get(end).is_none_or(|&next| next == b'.'))
            .filter_map(move |end| Some((self.find_mnemonic(&word[..end])?, end)))
    }

    fn find_in_other_case(&self, name: &[u8]) -> Option<Mnemonic> {
        if !self.isa.dialect.ignore_case {
            return None;
        }
        let mut buffer = [0; LONGEST_MNEMONIC];
        let folded = buffer.get_mut(..name.len())?;
        folded.copy_from_slice(name);
        folded.make_ascii_lowercase();
        self.find_as_typed(folded).or_else(|| {
            folded.make_ascii_uppercase();
            self.find_as_typed(folded)
        })
    }

    #[inline]
    fn find_as_typed(&self, name: &[u8]) -> Option<Mnemonic> {
        // The empty suffix is the first, so it is tried last.
        for (index, suffix) in self.isa.suffixes.iter().enumerate().rev() {
            let Some(length) = name.len().checked_sub(suffix.len()) else { continue };
            let (stem, tail) = name.split_at(length);
            // Suffixes differ at their ends, and are too short to pay for a call of `memcmp`.
            if tail.iter().rev().eq(suffix.as_bytes().iter().rev())
                && let Some(opcode) = self.find_stem(stem)
            {
                return Some(Mnemonic { opcode, suffix: index as u8 });
            }
        }
        None
    }

    #[inline]
    fn find_stem(&self, stem: &[u8]) -> Option<u16> {
        let (opcodes, aliases) = (self.isa.opcodes, self.isa.aliases);
        let index = self.isa.find_mnemonic(stem)?;
        let own = (index < opcodes.len()).then_some(index as u16);
        if own.is_some_and(|opcode| self.forms_of(opcode).next().is_some()) {
            return own;
        }
        let first = aliases.partition_point(|alias| alias.name().as_bytes() < stem);
        let mut named = aliases[first..].iter().take_while(|alias| alias.name().as_bytes() == stem);
        match named.find(|alias| alias.classes() & self.class != 0) {
            Some(alias) => Some(alias.opcode()),
            // An opcode that this target lacks makes the right message.
            None => Some(own.unwrap_or(Mnemonic::ELSEWHERE)),
        }
    }
}
