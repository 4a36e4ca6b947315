//! The files of a `bits` grammar, as they are written. `docs/grammar-bits.md` describes each key.

use std::fmt;
use std::marker::PhantomData;

use indexmap::IndexMap;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::spanned::Spanned;

pub(super) type Text = Spanned<String>;
pub(super) type Named<T> = IndexMap<Text, T>;

/// One file. Any file may hold any of the tables; the settings belong in `isa.toml`.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Document {
    pub(super) kind: Option<Text>,
    pub(super) isa: Option<Spanned<Settings>>,
    pub(super) features: Named<String>,
    pub(super) targets: Named<Target>,
    pub(super) options: Named<String>,
    pub(super) hooks: Named<String>,
    pub(super) traits: Named<String>,
    pub(super) parts: Named<Part>,
    pub(super) tables: Named<Named<Choice<u32>>>,
    /// Tables whose names have the values from zero up, in their order.
    pub(super) lists: Named<Vec<Text>>,
    /// Rows with several values each. Every column is the table `RECORD_COLUMN`.
    pub(super) records: Named<Named<Named<Choice<u32>>>>,
    /// For a table, the names that print in place of others with the same value.
    pub(super) prints: Named<Vec<Text>>,
    pub(super) kinds: Named<Kind>,
    pub(super) operands: Named<Named<Alternative>>,
    pub(super) encodings: Named<Encoding>,
    pub(super) signatures: Named<Signature>,
    pub(super) opcodes: Named<OneOrMany<Row>>,
    /// Rows that take the place of those under `opcodes`.
    pub(super) overrides: Named<OneOrMany<Row>>,
    pub(super) aliases: Named<Choice<String>>,
    pub(super) effects: Vec<Effect>,
    pub(super) lengths: Vec<Spanned<Length>>,
    pub(super) tags: Named<String>,
    pub(super) hazards: Vec<Spanned<Hazard>>,
    pub(super) macros: Named<Macro>,
    pub(super) phrases: Named<Named<String>>,
    pub(super) summaries: Named<String>,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(super) struct Settings {
    pub(super) summary: String,
    pub(super) byte_order: ByteOrder,
    pub(super) generations: Vec<Text>,
    pub(super) contexts: Vec<Text>,
    pub(super) comments: Vec<String>,
    pub(super) optional_commas: bool,
    pub(super) ignore_case: bool,
    pub(super) negation: String,
    /// Bits that no field covers are reserved, and no mistake.
    pub(super) gaps: bool,
    pub(super) any_case: bool,
    /// In bits.
    pub(super) word_size: Option<Spanned<u8>>,
    /// Whether each instruction gets a struct.
    pub(super) structs: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(super) enum ByteOrder {
    #[default]
    Little,
    Big,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(super) struct Target {
    /// An earlier target, whose generation, features, modes and values this one starts from.
    pub(super) like: Option<Text>,
    pub(super) generation: Option<Text>,
    pub(super) features: Vec<Text>,
    pub(super) modes: Option<Vec<Text>>,
    pub(super) aliases: Vec<Text>,
    pub(super) values: IndexMap<String, i64>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Part {
    pub(super) at: u8,
    #[serde(default)]
    pub(super) watched: bool,
    #[serde(default)]
    pub(super) summary: String,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(super) struct Kind {
    pub(super) is: Option<Text>,
    pub(super) hook: Choice<String>,
    pub(super) table: Choice<String>,
    pub(super) flag: Choice<String>,
    pub(super) keyword: Choice<String>,
    pub(super) item_bits: Choice<u8>,
    pub(super) partial: Choice<bool>,
    pub(super) numbers: Choice<bool>,
    pub(super) signed: Choice<bool>,
    pub(super) wraps: Choice<bool>,
    pub(super) relative: Choice<bool>,
    pub(super) scale: Choice<u32>,
    pub(super) bias: Choice<i32>,
    pub(super) min: Choice<i64>,
    pub(super) max: Choice<i64>,
    pub(super) hex_from: Choice<u64>,
    pub(super) default: Choice<u64>,
    pub(super) value: Choice<u64>,
    pub(super) shift: Choice<u8>,
    pub(super) optional: Choice<bool>,
    pub(super) always: Choice<bool>,
    pub(super) shares: Choice<bool>,
    pub(super) size: Choice<u8>,
    pub(super) float: Choice<String>,
    pub(super) sign: Choice<String>,
    pub(super) from: Choice<String>,
    pub(super) unit: Choice<u32>,
    pub(super) register: Choice<bool>,
    pub(super) names: Choice<String>,
    pub(super) count: Choice<u8>,
    pub(super) range: Choice<String>,
    pub(super) synonym: Choice<String>,
    pub(super) traits: Vec<Text>,
    pub(super) parts: Vec<Text>,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(super) struct Encoding {
    pub(super) summary: String,
    pub(super) when: Option<Text>,
    pub(super) context: Option<Text>,
    pub(super) extends: Vec<Text>,
    /// In bits. An encoding with no size, even by `extends`, is only there to be extended.
    pub(super) size: Choice<u8>,
    pub(super) fixed: Named<Choice<u64>>,
    pub(super) fields: Named<Choice<Place>>,
    pub(super) views: Named<Choice<Place>>,
    pub(super) defaults: Named<Choice<u64>>,
    pub(super) open: Vec<Text>,
    pub(super) modifiers: Vec<Text>,
    pub(super) ignored: Vec<Text>,
    pub(super) prefix: Option<Text>,
    pub(super) postfix: Option<Text>,
}

/// One shape that an operand of `[operands]` may have. A `*` stands for the operand's name.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Alternative {
    pub(super) syntax: Text,
    pub(super) when: Option<Text>,
    #[serde(default)]
    pub(super) fixed: Named<Choice<u64>>,
    #[serde(default)]
    pub(super) op_offset: Choice<u64>,
    /// Fields that follow the instruction, and their sizes in bits.
    #[serde(default)]
    pub(super) append: Named<u8>,
}

/// An instruction with these `fixed` bits has this `size` in bits, whether or not it is known.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Length {
    pub(super) size: u8,
    pub(super) encoding: Option<Text>,
    #[serde(default)]
    pub(super) fixed: Named<Choice<u64>>,
    pub(super) when: Option<Text>,
}

/// Two instructions that need some wait states between them.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Hazard {
    pub(super) summary: String,
    pub(super) when: Option<Text>,
    pub(super) first: Text,
    pub(super) second: Text,
    #[serde(default)]
    pub(super) through: Vec<String>,
    #[serde(default)]
    pub(super) wait: Choice<u8>,
    /// The wait for each tag that the first instruction may have.
    #[serde(default)]
    pub(super) wait_by: Named<Choice<u8>>,
    pub(super) same_opcode: Option<bool>,
    pub(super) same_registers: Option<bool>,
    /// Only instructions with these tags count as wait states.
    #[serde(default)]
    pub(super) counted: Vec<Text>,
}

/// A pseudo-instruction, which the assembler expands to its `lines`.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Macro {
    #[serde(default)]
    pub(super) params: Vec<Text>,
    pub(super) lines: Vec<Text>,
}

/// A bit's number, or a list of bits and ranges with the most significant first.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "a bit's number, or bits such as \"31, 11:8\"")]
pub(super) enum Place {
    Bit(u32),
    List(String),
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Signature {
    #[serde(default)]
    pub(super) params: Vec<Text>,
    pub(super) forms: Vec<Spanned<Form>>,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(super) struct Form {
    /// Stands for all the forms of another signature.
    pub(super) include: Option<Text>,
    pub(super) encoding: Option<Text>,
    pub(super) when: Option<Text>,
    pub(super) with: Vec<Text>,
    pub(super) op_offset: Choice<u64>,
    pub(super) suffix: String,
    /// Where the printer leaves the suffix out.
    pub(super) bare: Option<Text>,
    pub(super) syntax: Option<Text>,
    pub(super) modifiers: Vec<Text>,
    pub(super) fixed: Named<Choice<u64>>,
    pub(super) defaults: Named<Choice<u64>>,
    pub(super) parse_only: bool,
    /// The whole text, in place of `syntax`.
    pub(super) line: Option<Text>,
    /// Fields that have no operand, and the fields that they repeat.
    pub(super) same: Named<Text>,
    pub(super) ignored: Vec<Text>,
    /// What tells its typed struct from those of the opcode's other forms.
    pub(super) name: Option<Text>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Row {
    pub(super) is: Text,
    pub(super) op: Option<Spanned<Choice<u64>>>,
    pub(super) when: Option<Text>,
    #[serde(default)]
    pub(super) fixed: Named<Choice<u64>>,
    pub(super) summary: Option<String>,
    /// The text that stands for the mnemonic.
    pub(super) spelling: Option<Text>,
}

/// Facts for every opcode whose name matches.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Effect {
    pub(super) opcodes: Vec<Text>,
    pub(super) when: Option<Text>,
    pub(super) summary: Option<String>,
    #[serde(default)]
    pub(super) flags: Vec<Text>,
    #[serde(default)]
    pub(super) reads: Vec<String>,
    #[serde(default)]
    pub(super) writes: Vec<String>,
    #[serde(default)]
    pub(super) modifies: Vec<String>,
    #[serde(default)]
    pub(super) with: Vec<Text>,
    /// Tests of the instruction's bits, joined by `&`.
    #[serde(rename = "if")]
    pub(super) tests: Option<Text>,
    /// Patterns of the names of encodings.
    #[serde(default)]
    pub(super) encodings: Vec<Text>,
    /// A condition on the options and the arguments of a form.
    pub(super) having: Option<Text>,
    #[serde(default)]
    pub(super) roles: Named<Text>,
    #[serde(default)]
    pub(super) tags: Vec<Text>,
}

/// A value, or a table from conditions to values, of which the first that holds counts.
#[derive(Debug)]
pub(super) struct Choice<T>(Vec<(Option<Text>, T)>);

impl<T> Choice<T> {
    /// Each value, after its condition if it has one.
    pub(super) fn cases(&self) -> impl Iterator<Item = &(Option<Text>, T)> {
        self.0.iter()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T> From<T> for Choice<T> {
    fn from(value: T) -> Self {
        Self(vec![(None, value)])
    }
}

impl<T> Default for Choice<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

// `untagged` would lose the spans of the conditions.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Choice<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ChoiceVisitor(PhantomData))
    }
}

struct ChoiceVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> ChoiceVisitor<T> {
    fn plain<E: de::Error>(value: impl IntoDeserializer<'de, E>) -> Result<Choice<T>, E> {
        T::deserialize(value.into_deserializer()).map(Choice::from)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for ChoiceVisitor<T> {
    type Value = Choice<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value, or a table from conditions to values")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Choice<T>, E> {
        Self::plain(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Choice<T>, E> {
        Self::plain(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Choice<T>, E> {
        Self::plain(value)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Choice<T>, E> {
        Self::plain(value)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Choice<T>, A::Error> {
        let cases = Named::<T>::deserialize(MapAccessDeserializer::new(map))?;
        Ok(Choice(cases.into_iter().map(|(when, value)| (Some(when), value)).collect()))
    }
}

/// A table, or an array of them.
#[derive(Debug)]
pub(super) struct OneOrMany<T>(pub(super) Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMany<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table, or an array of tables")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(|one| Self(vec![one]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<Self, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(seq)).map(Self)
    }
}

#[cfg(feature = "schema")]
crate::json_schema::like!(Choice<T> => T, Named<T>);
#[cfg(feature = "schema")]
crate::json_schema::like!(OneOrMany<T> => T, Vec<T>);
