//! The file `isa.toml` as it is written: which JSON files a grammar has, and the facts that Khronos's
//! schema leaves out. `docs/grammar-words.md` describes each key.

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
    #[serde(default)]
    pub(super) extension_versions: IndexMap<Name, Vec<String>>,
    #[serde(default)]
    pub(super) waivers: IndexMap<String, Vec<Name>>,
    #[serde(default)]
    pub(super) literal_needs: IndexMap<Name, LiteralNeed>,
}

/// What a module declares to use an instruction whose literals fit a pattern.
#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct LiteralNeed {
    /// The subject of the message that says what is missing.
    pub(super) what: String,
    /// One of these is needed, if there are any.
    #[serde(default)]
    pub(super) capabilities: Vec<Name>,
    /// The extensions that stand in for the capability.
    #[serde(default)]
    pub(super) waivers: Vec<String>,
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
    pub(super) debug: bool,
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

/// The variants of the crate's `Group`.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(super) enum Group {
    Terminator,
    Shared,
    Embeddable,
    Type,
    Specializable,
    Debug,
    Describing,
    Continuation,
    Merge,
    Floating,
    Forward,
    Versioned,
    Pure,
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
