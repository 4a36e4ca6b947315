//! The `serde` feature: what is stored of an instruction is its text, which outlives any table.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Context, Instruction, Opcode, Target, Word};

macro_rules! by_name {
    ($($named:ty),*) => {$(
        impl Serialize for $named {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $named {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
            }
        }
    )*};
}

by_name!(Opcode, Target);

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredInstruction {
    target: Target,
    text: String,
}

impl From<Instruction> for StoredInstruction {
    fn from(instruction: Instruction) -> Self {
        Self { target: instruction.target, text: instruction.to_string() }
    }
}

impl TryFrom<StoredInstruction> for Instruction {
    type Error = crate::Error;

    fn try_from(stored: StoredInstruction) -> Result<Self, crate::Error> {
        Self::parse(stored.target, &stored.text)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum StoredWord {
    Instruction(Instruction),
    Unknown(Vec<u8>),
}

impl From<Word> for StoredWord {
    fn from(word: Word) -> Self {
        match word {
            Word::Instruction(instruction) => Self::Instruction(instruction),
            Word::Unknown(bytes) => Self::Unknown(bytes.to_vec()),
        }
    }
}

impl TryFrom<StoredWord> for Word {
    type Error = &'static str;

    fn try_from(stored: StoredWord) -> Result<Self, &'static str> {
        let sizes = [Context::Alu, Context::Fetch].map(Context::size);
        match stored {
            StoredWord::Instruction(instruction) => Ok(instruction.into()),
            StoredWord::Unknown(bytes) if sizes.contains(&bytes.len()) => Ok(Self::unknown(&bytes)),
            StoredWord::Unknown(_) => Err("a word has 8 or 16 bytes"),
        }
    }
}
