//! A grammar's targets and encodings, for a tool that writes the grammar's rows.

use std::collections::BTreeMap;
use std::path::Path;

use isaforge_core::bits::Bits;

use super::encodings::{Encoding, Places, deposit, extract};
pub use super::glob::matches;
use super::targets::{Targets, with_targets};
use crate::Error;
use crate::load::{Grammar, Report};

/// A set of targets is a bit for each index into `targets`.
#[derive(Debug)]
pub struct Survey {
    /// Each target once for every mode: its name, and that mode.
    pub targets: Vec<(String, String)>,
    /// Oldest first.
    pub generations: Vec<(String, u128)>,
    /// The other names that a condition may use: features, modes and targets.
    pub tags: Vec<(String, u128)>,
    /// The mnemonics of the present rows and aliases.
    pub mnemonics: Vec<String>,
    encodings: BTreeMap<String, Vec<(u128, Frame)>>,
}

/// An encoding on one target.
#[derive(Debug)]
pub struct Frame {
    /// In bytes.
    pub size: usize,
    key: Bits,
    /// The fixed bits, and the defaults of the others.
    pub blank: Bits,
    fields: BTreeMap<String, Places>,
}

impl Frame {
    /// Zero if the target lacks the field.
    pub fn width(&self, field: &str) -> usize {
        self.fields.get(field).map_or(0, Vec::len)
    }

    /// The value of a field; zero if the target lacks it.
    pub fn get(&self, bits: Bits, field: &str) -> u64 {
        extract(bits, self.fields.get(field).map_or(&[], Vec::as_slice))
    }

    /// `bits` with as much of `value` in a field as fits.
    pub fn set(&self, mut bits: Bits, field: &str, value: u64) -> Bits {
        deposit(&mut bits, self.fields.get(field).map_or(&[], Vec::as_slice), value);
        bits
    }

    /// Whether `bits` have this encoding's fixed bits.
    pub fn holds(&self, bits: Bits) -> bool {
        ((bits ^ self.blank) & self.key).is_zero()
    }
}

impl Survey {
    /// # Errors
    /// If the folder cannot be read, or with the mistakes in its targets and encodings.
    pub fn read(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let (grammar, report) = (Grammar::read(folder.as_ref())?, Report::default());
        let survey = with_targets(&grammar, &report, |targets| Some(Self::new(targets)));
        grammar.finish(survey, report).map(|(survey, _warnings)| survey)
    }

    fn new(targets: &Targets<'_>) -> Self {
        let frame = |encoding: Encoding<'_>| {
            let fields = encoding.fields.into_iter().chain(encoding.views).collect();
            Frame { size: encoding.size.into(), key: encoding.key, blank: encoding.value, fields }
        };
        let source = targets.source;
        let encodings = source.encodings.items.iter().map(|(&name, &item)| {
            let all =
                targets.cover(targets.all(), |view| Encoding::resolve(view, item)).into_iter();
            (
                name.to_owned(),
                all.filter_map(|(set, encoding)| Some((set, frame(encoding?)))).collect(),
            )
        });
        let mut tags: Vec<_> =
            targets.tags.iter().map(|(&name, &set)| (name.into(), set)).collect();
        let names = source.opcodes.names().chain(source.aliases.names());
        Self {
            targets: targets
                .variants
                .iter()
                .map(|variant| (variant.name.clone(), variant.mode.clone()))
                .collect(),
            generations: tags.drain(..targets.generations.len()).collect(),
            tags,
            mnemonics: names.map(|name| name.text.to_owned()).collect(),
            encodings: encodings.collect(),
        }
    }

    /// An encoding, if the target with this index has it.
    pub fn frame(&self, encoding: &str, target: usize) -> Option<&Frame> {
        let mut frames = self.encodings.get(encoding)?.iter();
        frames.find(|(set, _)| set >> target & 1 != 0).map(|(_, frame)| frame)
    }
}
