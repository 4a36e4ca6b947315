//! The `serde` feature. What is stored of an instruction is its text, which outlives any table.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Instruction, Opcode, Role, Target};

impl Serialize for Opcode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Opcode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

/// As `gfx1100:wave32`.
impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{self}:{}", self.mode()))
    }
}

/// The wave size may be left out.
impl<'de> Deserialize<'de> for Target {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let Some((name, mode)) = text.split_once(':') else {
            return text.parse().map_err(D::Error::custom);
        };
        let target: Self = name.parse().map_err(D::Error::custom)?;
        let wrong = || D::Error::custom(format_args!("{target} has no mode {mode:?}"));
        target.with_mode(mode).ok_or_else(wrong)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Instruction")]
struct Stored {
    target: Target,
    text: String,
}

/// As its `target` and its `text`.
impl Serialize for Instruction {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored { target: self.target(), text: self.to_string() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Instruction {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { target, text } = Stored::deserialize(deserializer)?;
        Self::parse_legacy(target, &text).map_err(D::Error::custom)
    }
}

pub(crate) fn role<S: Serializer>(role: &Role, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(role.name())
}
