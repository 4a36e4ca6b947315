//! What the grammar says about a form, as static data.
//!
//! A [`Descriptor`] has a [`Slot`] for each word of the name and an [`OperandSpec`] for each operand.
//! Rules, effects and requirements depend on these through a [`Condition`]. A list of words is one
//! string with `|` between them, so that the generated tables read like the grammar.

use std::fmt;

use super::{Parsed, Role};
use crate::generated::parser::{FORMS, INDEX};
use crate::target::Targets;
use crate::types::Instruction;
use crate::{Availability, Flags, Version};

/// What the grammar says about one form of an instruction.
pub struct Descriptor {
    #[doc(hidden)]
    pub name: &'static str,
    #[doc(hidden)]
    pub opcode: &'static str,
    #[doc(hidden)]
    pub summary: &'static str,
    #[doc(hidden)]
    pub syntax: &'static str,
    /// The words between the dots, the instruction's own name first.
    #[doc(hidden)]
    pub slots: &'static [Slot],
    /// How many of the slots make the mnemonic, and so keep their place.
    #[doc(hidden)]
    pub mnemonic: usize,
    #[doc(hidden)]
    pub operands: &'static [OperandSpec],
    #[doc(hidden)]
    pub rules: &'static [Rule],
    #[doc(hidden)]
    pub effects: &'static [(Effect, Condition)],
    #[doc(hidden)]
    pub requirements: &'static [Requirement],
    #[doc(hidden)]
    pub build: fn(&mut Parsed<'_>) -> Instruction,
}

/// The forms that start with one word.
pub(crate) struct FormGroup {
    pub(crate) first_word: &'static str,
    pub(crate) forms: &'static [&'static Descriptor],
}

impl Descriptor {
    /// Every form.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        FORMS.iter().flat_map(|group| group.forms.iter().copied())
    }

    /// The forms whose first word is `word`.
    pub(crate) fn starting_with(word: &str) -> &'static [&'static Self] {
        match INDEX.find(word.as_bytes(), |at| FORMS[at].first_word) {
            Some(at) => FORMS[at].forms,
            None => &[],
        }
    }

    /// The name of the form's struct, such as `Prmt`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The instruction that it is a form of, such as `cp.async.bulk`.
    pub fn opcode(&self) -> &'static str {
        self.opcode
    }

    /// What it does, in one line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Its syntax, such as `prmt.b32{.mode} d, a, b, c`.
    pub fn syntax(&self) -> &'static str {
        self.syntax
    }

    /// Where the form exists. Some of its modifiers may need more.
    pub fn availability(&self) -> Availability {
        Requirement::combine(self.unconditional_requirements())
    }

    pub(super) fn unconditional_requirements(&self) -> impl Iterator<Item = &'static Requirement> {
        self.requirements.iter().filter(|requirement| requirement.when.is_always())
    }
}

impl PartialEq for Descriptor {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Descriptor {}

impl std::hash::Hash for Descriptor {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl fmt::Debug for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Descriptor").field(&self.syntax).finish()
    }
}

/// One place for a word.
pub struct Slot {
    /// What conditions call it; empty for a fixed word.
    pub(crate) name: &'static str,
    pub(crate) words: &'static str,
    /// The words of the field's enum; none for a fixed word or a flag.
    pub(crate) variants: &'static [&'static str],
    pub(crate) optional: bool,
}

impl Slot {
    pub(crate) fn words(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.words.split('|')
    }

    /// `word`, with a static lifetime, if the slot takes it.
    pub(crate) fn take(&self, word: &str) -> Option<&'static str> {
        find_word(self.words, word)
    }
}

/// `word` as a part of `list`, if it is one of its words.
pub(crate) fn find_word(list: &'static str, word: &str) -> Option<&'static str> {
    let mut start = 0;
    list.as_bytes().split(|&byte| byte == b'|').find_map(|own| {
        let range = start..start + own.len();
        start = range.end + 1;
        (own == word.as_bytes()).then(|| &list[range])
    })
}

/// One operand of a form's syntax.
pub struct OperandSpec {
    pub(crate) name: &'static str,
    pub(crate) role: Role,
    pub(crate) shape: Shape,
    pub(crate) link: Link,
    pub(crate) optional: bool,
    /// The first case whose condition holds describes the operand.
    pub(crate) cases: &'static [Case],
}

/// Whether an operand is written bare, in brackets or in parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Value,
    Address,
    List,
}

/// How an operand follows the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Comma,
    Pipe,
    /// It starts a group in brackets.
    Open,
    /// It continues a group in brackets.
    Inner,
}

/// What an operand must be while a condition holds.
#[derive(Clone, Copy)]
pub struct Case {
    pub(crate) when: Condition,
    /// The data type of a value, or the state space of an address.
    pub(crate) ty: TypeRef,
    /// The lengths that a vector may have, each as steps that are applied to 1 from left to right.
    pub(crate) lengths: &'static [&'static [Step]],
    /// A bit for each [`Trait`].
    pub(crate) traits: u32,
    /// A constant must lie in one of these, if there are any.
    pub(crate) ranges: &'static [ValueRange],
    /// The state space that a variable must be in, if the operand names one.
    pub(crate) variable_space: TypeRef,
    /// Patterns such as `b[0-3]`.
    pub(crate) selectors: &'static str,
}

impl Case {
    #[inline]
    pub(crate) fn has(&self, wanted: Trait) -> bool {
        self.traits & 1 << wanted as u32 != 0
    }
}

/// Where the word of a type or a state space comes from.
#[derive(Clone, Copy)]
pub(crate) enum TypeRef {
    Any,
    Fixed(&'static str),
    /// The word in the slot of this name.
    Of(&'static str),
    /// The type that is twice as wide as that in the slot of this name.
    Double(&'static str),
}

/// One step in computing the length of a vector.
#[derive(Clone, Copy)]
pub struct Step {
    pub(crate) operator: Operator,
    pub(crate) factor: Factor,
}

#[derive(Clone, Copy)]
pub(crate) enum Operator {
    Times,
    Over,
    Minus,
}

#[derive(Clone, Copy)]
pub(crate) enum Factor {
    Number(u32),
    /// A number that a modifier's word holds, such as the 8 of `m16n8k4` for `shape.n`.
    InWord {
        /// As the grammar writes it: `shape.n`.
        text: &'static str,
        slot: &'static str,
        /// The number in each of the slot's words.
        numbers: &'static [u32],
    },
}

/// The values from `low` to `high`, both included, in steps of `step`.
#[derive(Clone, Copy)]
pub struct ValueRange {
    pub(crate) low: i64,
    pub(crate) high: i64,
    pub(crate) step: i64,
}

impl ValueRange {
    pub const fn new(low: i64, high: i64, step: i64) -> Self {
        Self { low, high, step }
    }

    pub(crate) fn contains(self, value: i64) -> bool {
        (self.low..=self.high).contains(&value)
            && value.abs_diff(self.low).is_multiple_of(self.step.unsigned_abs())
    }
}

/// What an operand may or must be, beyond its type. `docs/grammar-text.md` defines each.
#[derive(Clone, Copy)]
pub enum Trait {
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

/// A test of an instruction's modifiers, and of which operands it has.
#[derive(Clone, Copy)]
pub enum Condition {
    /// Whether the optional slot or operand `name` is there must equal `wanted`.
    Present {
        name: &'static str,
        wanted: bool,
    },
    /// Whether the slot `name` has one of `words` must equal `wanted`.
    Is {
        name: &'static str,
        words: &'static str,
        wanted: bool,
    },
    All(&'static [Condition]),
    Any(&'static [Condition]),
}

impl Condition {
    pub const ALWAYS: Self = Self::All(&[]);

    pub(crate) fn is_always(self) -> bool {
        matches!(self, Self::All([]))
    }
}

/// An instruction that meets `when` must also meet `needs`.
pub struct Rule {
    pub(crate) when: Condition,
    pub(crate) needs: Condition,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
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

impl Effect {
    pub(crate) fn flags(self) -> Flags {
        match self {
            Self::MayLoad => Flags::MAY_LOAD,
            Self::MayStore => Flags::MAY_STORE,
            Self::Branch => Flags::BRANCH,
            Self::Call => Flags::CALL,
            Self::EndsProgram => Flags::ENDS_PROGRAM,
            Self::SideEffects => Flags::SIDE_EFFECTS,
            Self::ReadsCarry | Self::WritesCarry | Self::Returns => Flags::NONE,
        }
    }
}

/// From which version on, and on which targets, an instruction that meets `when` exists.
#[derive(Clone, Copy)]
pub struct Requirement {
    pub(crate) when: Condition,
    pub(crate) version: Version,
    /// None for every target.
    pub(crate) targets: &'static [Targets],
    /// Targets that got the feature after `version`.
    pub(crate) later: &'static [(Targets, Version)],
    /// Whether the feature is gone, and not present, from `version` on `targets`.
    pub(crate) removed: bool,
}

impl Requirement {
    /// Where `all` the requirements are met.
    pub(crate) fn combine<'a>(all: impl IntoIterator<Item = &'a Self>) -> Availability {
        let mut availability = Availability::everywhere();
        for requirement in all {
            let Self { version, targets, later, .. } = requirement;
            let from = |target| {
                let listed = targets.is_empty() || targets.iter().any(|set| set.contains(target));
                let late = later.iter().find(|(set, _)| set.contains(target));
                listed.then(|| late.map_or(*version, |&(_, since)| since))
            };
            if requirement.removed { availability.end(from) } else { availability.start(from) }
        }
        availability
    }
}
