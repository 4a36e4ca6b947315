//! The TOML overlay: what Khronos's schema leaves out.

use crate::spanned::Spanned;
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

pub(super) type Name = Spanned<String>;

/// Picks instructions: a name, a prefix with `*` after it, or `@` and a class. `!` takes away.
pub(super) type Selection = Vec<Name>;

/// The instructions that have each of the crate's `Flags`, by its name.
pub(super) type FlagSelections = IndexMap<Name, Selection>;

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Manifest {
    #[serde(rename = "kind")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    _kind: IgnoredAny,
    pub(super) core: Option<Name>,
    pub(super) upstream: Option<Name>,
    #[serde(default)]
    pub(super) serde: bool,
    #[serde(default)]
    pub(super) sets: Vec<Set>,
    #[serde(default)]
    pub(super) field_names: IndexMap<String, String>,
    #[serde(default)]
    pub(super) declarable: Vec<Name>,
    #[serde(default)]
    pub(super) sections: IndexMap<Section, Selection>,
    #[serde(default)]
    pub(super) groups: IndexMap<Group, Selection>,
    #[serde(default)]
    pub(super) flags: FlagSelections,
    #[serde(default)]
    pub(super) headings: IndexMap<String, Selection>,
    #[serde(default)]
    pub(super) float_encodings: IndexMap<Name, FloatEncoding>,
    #[serde(default)]
    pub(super) environments: IndexMap<Name, Vec<String>>,
    #[serde(default)]
    pub(super) friendly_names: IndexMap<Name, Name>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Set {
    pub(super) file: Name,
    pub(super) import: Name,
    pub(super) module: Option<Name>,
    pub(super) prefix: Option<Name>,
    #[serde(default)]
    pub(super) numbered: bool,
    #[serde(default)]
    pub(super) flags: FlagSelections,
}

/// The variants of the crate's `Section`.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(super) enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    AddressingMode,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Annotations,
    Declarations,
    Functions,
    Graphs,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(super) enum Group {
    Terminator,
    Shared,
    Embeddable,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct FloatEncoding {
    pub(super) exponent: u8,
    pub(super) fraction: u8,
    #[serde(default)]
    pub(super) finite: bool,
}

/// The file that the importer writes beside the JSON.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Upstream {
    pub(super) source: String,
    pub(super) release: String,
    pub(super) licence: String,
    pub(super) generators: Vec<(u16, String)>,
}
