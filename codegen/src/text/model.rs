//! A checked text grammar, with every name resolved.

pub(super) use isaforge_core::Role;
use isaforge_core::Span;

pub(super) use super::schema::TypeClass;

#[derive(Default)]
pub(super) struct Isa {
    /// The grammar's folder.
    pub(super) name: String,
    pub(super) versions: Vec<Version>,
    pub(super) targets: Vec<Target>,
    /// The enums that families share.
    pub(super) enums: Vec<Enum>,
    pub(super) ordered: Vec<String>,
    pub(super) repeatable: Vec<String>,
    pub(super) ignored: Vec<String>,
    pub(super) data_types: Vec<DataType>,
    pub(super) special_registers: Vec<SpecialRegister>,
    pub(super) directives: Vec<Directive>,
    pub(super) families: Vec<Family>,
}

impl Isa {
    pub(super) fn forms(&self) -> impl Iterator<Item = (&Family, &Form)> {
        self.families.iter().flat_map(|family| family.forms.iter().map(move |form| (family, form)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version(pub(super) u8, pub(super) u8);

pub(super) struct Target {
    pub(super) name: String,
    /// The number of the target whose features it has.
    pub(super) generation: u16,
    pub(super) tier: Tier,
    pub(super) since: Version,
}

/// How portable a target is: its suffix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tier {
    Portable,
    Family,
    Architecture,
}

#[derive(Clone)]
pub(super) struct Enum {
    pub(super) name: String,
    pub(super) summary: String,
    pub(super) values: Vec<Value>,
}

impl Enum {
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.values.iter().map(|value| value.word.as_str())
    }
}

#[derive(Clone)]
pub(super) struct Value {
    pub(super) word: String,
    pub(super) variant: String,
}

pub(super) struct DataType {
    pub(super) word: String,
    pub(super) class: TypeClass,
    pub(super) bits: u16,
}

pub(super) struct SpecialRegister {
    pub(super) name: String,
    pub(super) ty: String,
    pub(super) vector: bool,
    pub(super) narrowest: Option<u16>,
    pub(super) requires: Requirement,
}

pub(super) struct Directive {
    pub(super) name: String,
    pub(super) arguments: Option<[u8; 2]>,
    pub(super) requires: Requirement,
}

pub(super) struct Family {
    /// The file's name without its folder and extension.
    pub(super) name: String,
    pub(super) file: String,
    pub(super) module: String,
    pub(super) summary: String,
    pub(super) enums: Vec<Enum>,
    pub(super) forms: Vec<Form>,
}

pub(super) struct Form {
    pub(super) name: String,
    pub(super) summary: String,
    pub(super) syntax: String,
    pub(super) span: Span,
    /// The words between the dots, the instruction's own name first.
    pub(super) slots: Vec<Slot>,
    /// How many of the slots make the mnemonic, and so keep their place.
    pub(super) mnemonic: usize,
    pub(super) operands: Vec<Operand>,
    pub(super) rules: Vec<Rule>,
    pub(super) effects: Vec<(Effect, Condition)>,
    pub(super) requirements: Vec<Requirement>,
}

pub(super) struct Slot {
    /// What conditions call it.
    pub(super) name: String,
    pub(super) words: Vec<String>,
    pub(super) optional: bool,
    /// The enum of a slot that offers a choice.
    pub(super) ty: Option<String>,
    /// The variant that `new` fills in; empty for a flag that it sets.
    pub(super) default: Option<String>,
}

impl Slot {
    pub(super) fn has_field(&self) -> bool {
        self.optional || self.ty.is_some()
    }

    pub(super) fn takes(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }
}

pub(super) struct Operand {
    pub(super) name: String,
    pub(super) link: Link,
    pub(super) shape: Shape,
    pub(super) optional: bool,
    pub(super) role: Role,
    /// The first case whose condition holds describes the operand. The last has none.
    pub(super) cases: Vec<Case>,
}

/// How an operand follows the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    Comma,
    Pipe,
    /// It starts a group in brackets.
    Open,
    /// It continues a group in brackets.
    Inner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Value,
    Address,
    List,
}

#[derive(Clone, Default)]
pub(super) struct Case {
    pub(super) when: Condition,
    /// The data type of a value, or the state space of an address.
    pub(super) ty: Option<TypeRef>,
    /// The lengths that a vector may have; none for a scalar.
    pub(super) lengths: Vec<Formula>,
    pub(super) traits: Vec<Trait>,
    /// The inclusive ranges, with their steps, that a constant lies in.
    pub(super) ranges: Vec<(i64, i64, i64)>,
    pub(super) selectors: Option<String>,
}

#[derive(Clone)]
pub(super) enum TypeRef {
    Fixed(String),
    /// The value of a modifier.
    Of(String),
    /// Twice as wide as the value of a modifier.
    Double(String),
}

/// What an operand may or must be, beyond its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trait {
    Constant,
    Register,
    Label,
    Sink,
    OnlySink,
    Special,
    Symbol,
    Wider,
    OrPredicate,
    Parts,
    Braced,
    Negatable,
    Unified,
}

/// Steps that are applied from left to right, starting from 1.
pub(super) type Formula = Vec<(char, Factor)>;

#[derive(Clone)]
pub(super) enum Factor {
    Number(u32),
    /// The number in a modifier's word that follows the given text.
    In(String, String),
}

/// Holds if all the tests of any one alternative do, or if there is no alternative.
pub(super) type Condition = Vec<Vec<Test>>;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Test {
    /// A slot or an optional operand.
    pub(super) name: String,
    /// The words that the slot must have one of; none to test that it is present.
    pub(super) words: Vec<String>,
    pub(super) negated: bool,
}

pub(super) struct Rule {
    pub(super) when: Condition,
    pub(super) needs: Condition,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Effect {
    MayLoad,
    MayStore,
    Branch,
    Call,
    EndsProgram,
    SideEffects,
    ReadsCarry,
    WritesCarry,
}

#[derive(Clone, Default)]
pub(super) struct Requirement {
    pub(super) when: Condition,
    pub(super) version: Version,
    /// None for every target.
    pub(super) targets: Vec<Targets>,
    pub(super) later: Vec<(Targets, Version)>,
    /// Whether the feature is gone, and not present, from `version` on `targets`.
    pub(super) removed: bool,
}

/// A target, or with `onwards` that target and the later ones that have its features.
#[derive(Clone)]
pub(super) struct Targets {
    pub(super) name: String,
    pub(super) onwards: bool,
}
