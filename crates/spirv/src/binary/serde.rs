//! A module is serialized as its lossless listing if people read the format, or else as its binary.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Module;
use crate::Disassembler;

impl Serialize for Module {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return self.encode().serialize(serializer);
        }
        // The reader does not know the user's own sets by name.
        let plain = Self { sets: Vec::new(), caches: Default::default(), ..self.clone() };
        Disassembler::new().lossless(true).indent(false).to_text(&plain).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Module {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            crate::parse(&String::deserialize(deserializer)?).map_err(D::Error::custom)
        } else {
            Self::decode(&Vec::deserialize(deserializer)?).map_err(D::Error::custom)
        }
    }
}
