//! grammars/amdgpu-import.toml: what the assembler's answers do not tell.

use std::path::Path;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use isaforge_codegen::survey::matches;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Hints {
    pub(super) donors: Vec<String>,
    pub(super) true16: String,
    stand_ins: IndexMap<String, String>,
    pub(super) files: Vec<File>,
    pub(super) mnemonics: Mnemonics,
    pub(super) kinds: Kinds,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub(super) name: String,
    pub(super) about: String,
    pub(super) takes: Patterns,
}

#[derive(Deserialize)]
pub(super) struct Patterns(Vec<String>);

/// Operand kinds, each with the mnemonics that have it.
#[derive(Deserialize)]
pub(super) struct Choice(IndexMap<String, Patterns>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Mnemonics {
    pub(super) scalar: Patterns,
    pub(super) vector: Patterns,
    pub(super) reads_sopk_register: Patterns,
    pub(super) version: Patterns,
    pub(super) prefetch: Patterns,
    pub(super) compare: Patterns,
    pub(super) selects_by_lanes: Patterns,
    pub(super) half_float_source: Patterns,
    pub(super) no_result: Patterns,
    pub(super) mfma: Patterns,
    pub(super) matrix_formats: Patterns,
    pub(super) bitop3: Patterns,
    pub(super) load: Patterns,
    pub(super) store: Patterns,
    pub(super) atomic: Patterns,
    pub(super) typed_buffer: Patterns,
    pub(super) tensor: Patterns,
    pub(super) ray: Patterns,
    pub(super) gather: Patterns,
    pub(super) gather_since_gfx11: Patterns,
    pub(super) offset: Patterns,
    pub(super) bias: Patterns,
    pub(super) depth_compare: Patterns,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Kinds {
    pub(super) ray: Choice,
    pub(super) gradients: Choice,
    pub(super) level: Choice,
    pub(super) dual_source: Choice,
    pub(super) half_result: Choice,
}

impl Hints {
    /// The processor that LLVM is asked about for `target`.
    pub(super) fn processor<'a>(&'a self, target: &'a str) -> &'a str {
        self.stand_ins.get(target).map_or(target, String::as_str)
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<Self> { Ok(toml::from_str(&std::fs::read_to_string(path)?)?) };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

impl Patterns {
    pub(super) fn has(&self, mnemonic: &str) -> bool {
        self.0.iter().any(|pattern| matches(pattern, mnemonic))
    }
}

impl Choice {
    /// Empty if none fits.
    pub(super) fn of(&self, mnemonic: &str) -> &str {
        self.0.iter().find(|(_, patterns)| patterns.has(mnemonic)).map_or("", |(kind, _)| kind)
    }
}
