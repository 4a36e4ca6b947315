//! A checked grammar, with every name resolved and spelled for Rust.

use std::rc::Rc;

use super::manifest::{FloatEncoding, Group, LiteralNeed, Section, Upstream};
pub(super) use super::schema::Quantifier;

/// A version of SPIR-V.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version {
    pub(super) major: u8,
    pub(super) minor: u8,
}

impl Version {
    pub(super) const FIRST: Self = Self { major: 1, minor: 0 };

    /// Reads a text such as `1.3`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (major, minor) = text.split_once('.')?;
        Some(Self { major: major.parse().ok()?, minor: minor.parse().ok()? })
    }
}

pub(super) struct Model {
    /// The grammar's folder, which generated files cite.
    pub(super) name: String,
    /// None if the grammar only adds sets to `isaforge-spirv`.
    pub(super) core: Option<Core>,
    pub(super) sets: Vec<Extended>,
    /// Whether the types derive serde's traits under a feature `serde`.
    pub(super) serde: bool,
}

pub(super) struct Core {
    pub(super) set: Set,
    pub(super) version: Version,
    pub(super) upstream: Upstream,
    /// By the value of their `FPEncoding`.
    pub(super) float_encodings: Vec<(u32, FloatEncoding)>,
    pub(super) environments: Vec<(String, Version)>,
    pub(super) extension_versions: Vec<(String, Version)>,
}

pub(super) struct Extended {
    pub(super) set: Set,
    pub(super) module: String,
    pub(super) import: String,
    /// What the import names of all its versions start with.
    pub(super) prefix: Option<String>,
    /// Whether a listing shows its instructions by number.
    pub(super) numbered: bool,
    /// Whether all its instructions are debug information.
    pub(super) debug: bool,
}

pub(super) struct Set {
    pub(super) file: String,
    pub(super) revision: u32,
    pub(super) kinds: Vec<Kind>,
    pub(super) instructions: Vec<Row>,
}

pub(super) struct Kind {
    pub(super) head: Rc<KindHead>,
    pub(super) enumerants: Vec<Row>,
}

/// What a user of an operand kind needs to know of it.
pub(super) struct KindHead {
    pub(super) name: String,
    pub(super) type_name: String,
    pub(super) table_name: String,
    pub(super) in_core: bool,
    pub(super) category: Category,
    pub(super) bases: Vec<Rc<KindHead>>,
}

/// The variants of the crate's `Category`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Category {
    ResultType,
    Result,
    Id,
    Integer,
    Float,
    String,
    Number,
    ExtendedOpcode,
    EmbeddedOpcode,
    Value,
    Mask,
    Composite,
}

/// An instruction or an enumerant.
#[derive(Default)]
pub(super) struct Row {
    pub(super) name: String,
    /// Of its struct, variant, constant or field.
    pub(super) rust_name: String,
    pub(super) aliases: Vec<Alias>,
    pub(super) value: u32,
    pub(super) operands: Vec<Operand>,
    pub(super) class: String,
    pub(super) capabilities: Vec<String>,
    pub(super) extensions: Vec<String>,
    /// None if no version of the core has it.
    pub(super) version: Option<Version>,
    pub(super) last_version: Option<Version>,
    /// Whether a module may name it without its capability.
    pub(super) declarable: bool,
    pub(super) section: Option<Section>,
    /// The bits of the crate's `Flags`.
    pub(super) flags: u16,
    pub(super) groups: Vec<Group>,
    pub(super) heading: Option<String>,
    pub(super) friendly_names: Vec<FriendlyName>,
    /// The extensions that stand in for its capability.
    pub(super) waivers: Vec<String>,
    pub(super) literal_needs: Vec<(Pattern, LiteralNeed)>,
}

/// Another name of a row, which is usually that of the extension that first had it.
pub(super) struct Alias {
    pub(super) name: String,
    pub(super) rust_name: String,
}

pub(super) struct Operand {
    /// Its name in the specification, which may be empty.
    pub(super) name: String,
    /// The name of its field in Rust.
    pub(super) field: String,
    pub(super) kind: Rc<KindHead>,
    pub(super) quantifier: Quantifier,
}

/// The first operand words of an instruction. `None` matches any word.
pub(super) type Pattern = Vec<Option<u32>>;

pub(super) struct FriendlyName {
    pub(super) pattern: Pattern,
    pub(super) template: String,
}

impl Kind {
    pub(super) fn has_parameters(&self) -> bool {
        self.enumerants.iter().any(|enumerant| !enumerant.operands.is_empty())
    }

    /// The enumerants of a mask that are one bit each, lowest first.
    pub(super) fn bits(&self) -> Vec<&Row> {
        let mut bits: Vec<_> =
            self.enumerants.iter().filter(|bit| bit.value.is_power_of_two()).collect();
        bits.sort_by_key(|bit| bit.value);
        bits
    }
}

impl Row {
    pub(super) fn is_named(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    /// Its name, and then its aliases.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.name).chain(self.aliases.iter().map(|alias| &*alias.name))
    }
}

impl Extended {
    /// Whether its instructions take any number of ids after their own operands.
    pub(super) fn is_non_semantic(&self) -> bool {
        self.import.starts_with("NonSemantic.")
    }
}
