//! The files of a text grammar, as they are written. The doc comments here also describe the keys
//! in the JSON Schema.

use std::fmt;
use std::marker::PhantomData;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IgnoredAny, IntoDeserializer};

use crate::load::{File, Grammar, Report};
use crate::spanned::Spanned;

pub(super) type Text = Spanned<String>;
pub(super) type Table<T> = IndexMap<Text, T>;

/// Files in this folder hold what families share. Every other file is a family.
pub(super) const COMMON: &str = "common/";

pub(super) struct Files<'a> {
    pub(super) extends_ptx: bool,
    pub(super) common: Vec<Loaded<'a, Common>>,
    pub(super) families: Vec<Loaded<'a, Family>>,
}

/// A file with what it says.
pub(super) struct Loaded<'a, T> {
    pub(super) file: &'a File,
    pub(super) content: T,
}

impl<'a> Files<'a> {
    pub(super) fn load(grammar: &'a Grammar, report: &Report) -> Option<Self> {
        let extends_ptx = extends_ptx(grammar, report);
        let mut files = Self { extends_ptx, common: Vec::new(), families: Vec::new() };
        for file in &grammar.files {
            if file.name.starts_with(COMMON) {
                files.common.extend(file.read(report).map(|content| Loaded { file, content }));
            } else {
                files.families.extend(file.read(report).map(|content| Loaded { file, content }));
            }
        }
        if report.is_clean() && files.families.is_empty() {
            report.error(grammar.manifest.span(0..0), "the grammar has no instruction family");
        }
        report.is_clean().then_some(files)
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(rename = "kind")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    _kind: IgnoredAny,
    /// The instruction set that the grammar adds families to.
    extends: Option<Base>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Base {
    Ptx,
}

pub(super) fn extends_ptx(grammar: &Grammar, report: &Report) -> bool {
    grammar.manifest.read(report).is_some_and(|manifest: Manifest| manifest.extends.is_some())
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Common {
    pub(super) versions: Vec<Text>,
    pub(super) targets: Table<Target>,
    pub(super) enums: Table<Enum>,
    /// Enums among whose values the order has a meaning.
    pub(super) ordered: Vec<Text>,
    pub(super) repeatable: Vec<Text>,
    pub(super) ignored: Vec<Text>,
    pub(super) sets: Table<Text>,
    pub(super) modifiers: Table<Modifier>,
    pub(super) operands: Table<Operand>,
    pub(super) selectors: Table<Text>,
    /// What a modifier needs wherever it stands.
    pub(super) availability: Table<Requires>,
    pub(super) data_types: IndexMap<TypeClass, Table<u16>>,
    pub(super) special_registers: Table<SpecialRegister>,
    pub(super) directives: Table<Directive>,
    /// What `.target` may say besides the architecture.
    pub(super) target_options: Table<Directive>,
    /// The first words of the strings of `.pragma`.
    pub(super) pragmas: Table<Directive>,
    /// What needs a version or a target, and is no single word. The crate finds each by its key.
    pub(super) features: Table<Feature>,
    /// Sizes in bytes that hold on every target. The crate finds each by its key.
    pub(super) limits: Table<u32>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Target {
    pub(super) ptx: Text,
    /// The target that this one became, and whose features it has.
    pub(super) renamed: Option<Text>,
    /// Where a kernel's parameters start in their constant bank, if they are aligned within it.
    #[serde(default)]
    pub(super) parameter_start: u32,
    /// Whether large parameters lie elsewhere, and are aligned from their own start.
    #[serde(default)]
    pub(super) moves_large_parameters: bool,
    /// The most bytes of static shared memory in a kernel, if that is above the common limit.
    pub(super) shared_bytes: Option<u32>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Enum {
    pub(super) summary: String,
    pub(super) values: Vec<Text>,
    /// Left out of the variants' names.
    #[serde(default)]
    pub(super) prefix: String,
    #[serde(default)]
    pub(super) names: Table<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum TypeClass {
    Bits,
    Integer,
    Float,
    Encoded,
    Predicate,
    Opaque,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct SpecialRegister {
    #[serde(rename = "type")]
    pub(super) ty: Text,
    #[serde(default)]
    pub(super) vector: bool,
    /// The fewest bits that old code reads it with.
    pub(super) narrowest: Option<u16>,
    /// How many numbered registers `{}` in the name stands for.
    pub(super) count: Option<u8>,
    /// Whether two reads by one thread may differ.
    #[serde(default)]
    pub(super) volatile: bool,
    #[serde(default)]
    pub(super) requires: Requires,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Directive {
    /// The least and most arguments, if the directive follows a function's parameters.
    pub(super) arguments: Option<[u8; 2]>,
    /// Whether its arguments are numbers above zero.
    #[serde(default)]
    pub(super) positive: bool,
    /// Whether it is about the instruction after it, so that an edit must not part them.
    #[serde(default)]
    pub(super) describes_next: bool,
    /// The one kind of function that takes it.
    pub(super) only_on: Option<FunctionKind>,
    /// The directives that cannot stand beside it.
    #[serde(default)]
    pub(super) excludes: Vec<Text>,
    /// The directives that must stand beside it.
    #[serde(default)]
    pub(super) needs: Vec<Text>,
    #[serde(default)]
    pub(super) requires: Requires,
    pub(super) removed: Option<Requires>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) enum FunctionKind {
    #[serde(rename = "entry")]
    Kernel,
    #[serde(rename = "func")]
    Device,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Feature {
    /// What messages call it.
    pub(super) summary: String,
    #[serde(default)]
    pub(super) requires: Requires,
    pub(super) removed: Option<Requires>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Family {
    pub(super) summary: String,
    #[serde(default)]
    pub(super) modifiers: Table<Modifier>,
    #[serde(default)]
    pub(super) operands: Table<Operand>,
    #[serde(rename = "form")]
    pub(super) forms: Vec<Form>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Form {
    pub(super) name: Text,
    pub(super) summary: Option<String>,
    pub(super) syntax: Text,
    pub(super) mnemonic: Option<Text>,
    /// The words that `new` fills in, so that a fixed word can become a choice and break no caller.
    #[serde(default)]
    pub(super) defaults: Vec<Text>,
    #[serde(default)]
    pub(super) modifiers: Table<Modifier>,
    #[serde(default)]
    pub(super) operands: Table<Operand>,
    #[serde(default)]
    pub(super) rules: Vec<Text>,
    #[serde(default)]
    pub(super) effects: Vec<Text>,
    #[serde(default)]
    pub(super) requires: Requires,
    #[serde(default)]
    pub(super) requires_if: Table<Requires>,
    pub(super) removed: Option<Requires>,
    #[serde(default)]
    pub(super) removed_if: Table<Requires>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct Requires {
    pub(super) ptx: Option<Text>,
    pub(super) targets: Vec<Text>,
    /// Targets that got the feature after `ptx`, each with its version.
    pub(super) later: Table<Text>,
}

/// Some values of an outer modifier with the same name, or a definition.
pub(super) type Modifier = Spanned<StringOr<ModifierDefinition>>;

/// One description, or several with conditions.
pub(super) type Operand = Spanned<StringOr<Vec<Text>>>;

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct ModifierDefinition {
    #[serde(rename = "type")]
    pub(super) ty: Text,
    pub(super) values: Option<Vec<Text>>,
}

/// `serde(untagged)` would lose the spans inside `T`.
pub(super) enum StringOr<T> {
    String(String),
    Other(T),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for StringOr<T> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StringOrVisitor(PhantomData))
    }
}

#[cfg(feature = "schema")]
crate::json_schema::like!(StringOr<T> => String, T);

struct StringOrVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for StringOrVisitor<T> {
    type Value = StringOr<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, an array or a table")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        String::deserialize(text.into_deserializer()).map(StringOr::String)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, seq: A) -> Result<Self::Value, A::Error> {
        T::deserialize(SeqAccessDeserializer::new(seq)).map(StringOr::Other)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(StringOr::Other)
    }
}
