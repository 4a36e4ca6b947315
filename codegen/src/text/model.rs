//! A checked text grammar as plain data, with every name resolved. The emitters read nothing else.

pub(super) use isaforge_core::Role;
use isaforge_core::Span;

pub(super) use super::schema::{FunctionKind, TypeClass};

#[derive(Default)]
pub(super) struct Isa {
    /// The grammar's folder.
    pub(super) name: String,
    /// Whether it adds families to PTX, and is not PTX itself.
    pub(super) extends_ptx: bool,
    pub(super) versions: Vec<Version>,
    pub(super) targets: Vec<Target>,
    /// The enums that families share.
    pub(super) enums: Vec<Enum>,
    /// The enums within which the order of two modifiers has a meaning.
    pub(super) ordered: Vec<String>,
    /// The modifiers that an instruction may have twice.
    pub(super) repeatable: Vec<String>,
    /// The modifiers that have no effect outside the families that know them.
    pub(super) ignored: Vec<String>,
    pub(super) data_types: Vec<DataType>,
    pub(super) special_registers: Vec<SpecialRegister>,
    pub(super) directives: Vec<Directive>,
    pub(super) target_options: Vec<Directive>,
    pub(super) pragmas: Vec<Directive>,
    pub(super) features: Vec<Feature>,
    pub(super) limits: Vec<Limit>,
    pub(super) families: Vec<Family>,
}

impl Isa {
    pub(super) fn forms(&self) -> impl Iterator<Item = &Form> {
        self.families.iter().flat_map(|family| &family.forms)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version {
    pub(super) major: u8,
    pub(super) minor: u8,
}

pub(super) struct Target {
    pub(super) name: String,
    /// The number of the target whose features it has.
    pub(super) generation: u16,
    pub(super) tier: Tier,
    pub(super) since: Version,
    pub(super) parameter_start: u32,
    pub(super) moves_large_parameters: bool,
    pub(super) shared_bytes: Option<u32>,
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
    pub(super) volatile: bool,
    pub(super) requires: Requirement,
}

pub(super) struct Directive {
    pub(super) name: String,
    /// The least and most arguments, if the directive follows a function's parameters.
    pub(super) arguments: Option<[u8; 2]>,
    pub(super) positive: bool,
    pub(super) describes_next: bool,
    pub(super) only_on: Option<FunctionKind>,
    pub(super) excludes: Vec<String>,
    pub(super) needs: Vec<String>,
    pub(super) requirements: Vec<Requirement>,
}

/// Something that needs a version or a target, and is no single word.
pub(super) struct Feature {
    pub(super) name: String,
    pub(super) summary: String,
    pub(super) requirements: Vec<Requirement>,
}

pub(super) struct Limit {
    pub(super) name: String,
    pub(super) bytes: u32,
}

/// The forms of one grammar file, such as all those of `cvt`.
pub(super) struct Family {
    /// The file's name without its folder and extension.
    pub(super) name: String,
    pub(super) file: String,
    pub(super) module: String,
    pub(super) summary: String,
    pub(super) enums: Vec<Enum>,
    pub(super) forms: Vec<Form>,
}

/// One syntax line, which becomes one struct.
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
    pub(super) effects: Vec<ConditionalEffect>,
    pub(super) requirements: Vec<Requirement>,
}

/// One place for a word in a form's name: a fixed word, a flag or a choice.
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
    /// Whether the form's struct stores it. A fixed word needs no field.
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

/// One description of an operand.
#[derive(Clone, Default)]
pub(super) struct Case {
    pub(super) when: Condition,
    /// The data type of a value, or the state space of an address.
    pub(super) ty: Option<TypeRef>,
    /// The lengths that a vector may have; none for a scalar.
    pub(super) lengths: Vec<Formula>,
    pub(super) traits: Vec<Trait>,
    /// A constant must lie in one of these, if there are any.
    pub(super) ranges: Vec<ValueRange>,
    pub(super) selectors: Option<String>,
    /// The state space that a variable must be in, if the operand names one.
    pub(super) variable_space: Option<TypeRef>,
}

/// The values from `low` to `high`, both included, in steps of `step`.
#[derive(Clone, Copy)]
pub(super) struct ValueRange {
    pub(super) low: i64,
    pub(super) high: i64,
    pub(super) step: i64,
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
    Packed,
    BranchTable,
    Function,
    Prototype,
    Sized,
}

/// The length of a vector, as steps that are applied from left to right, starting from 1.
pub(super) type Formula = Vec<Step>;

#[derive(Clone)]
pub(super) struct Step {
    pub(super) operator: Operator,
    pub(super) factor: Factor,
}

#[derive(Clone, Copy)]
pub(super) enum Operator {
    Times,
    Over,
    Minus,
}

#[derive(Clone)]
pub(super) enum Factor {
    Number(u32),
    /// A number that a modifier's word holds, such as the 8 of `m16n8k4` for `shape.n`.
    InWord {
        /// As the grammar writes it: `shape.n`.
        text: String,
        slot: String,
        /// The number in each of the slot's words.
        numbers: Vec<u32>,
    },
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
    Returns,
}

pub(super) struct ConditionalEffect {
    pub(super) effect: Effect,
    pub(super) when: Condition,
}

#[derive(Clone, Default)]
pub(super) struct Requirement {
    pub(super) when: Condition,
    pub(super) version: Version,
    /// None for every target.
    pub(super) targets: Vec<Targets>,
    pub(super) later: Vec<LateTargets>,
    /// Whether the feature is gone, and not present, from `version` on `targets`.
    pub(super) removed: bool,
}

/// A target, or with `onwards` that target and the later ones that have its features.
#[derive(Clone)]
pub(super) struct Targets {
    pub(super) name: String,
    pub(super) onwards: bool,
}

/// Targets that got a feature after the others.
#[derive(Clone)]
pub(super) struct LateTargets {
    pub(super) targets: Targets,
    pub(super) since: Version,
}
