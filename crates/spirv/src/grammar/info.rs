//! The rows of the grammar's tables: sets, instructions, operand kinds and enumerants.

use std::borrow::Cow;
use std::fmt;

use super::construct::Index;
use crate::generated::tables::core::PAIR_ID_REF_ID_REF;
use crate::types::{Capability, Enumerated};
use crate::{Flags, Section, Version, parser::Decode};

/// The core's instructions, or those of an extended set.
pub struct InstructionSet {
    pub(super) name: &'static str,
    pub(super) prefix: Option<&'static str>,
    pub(super) revision: u32,
    /// Whether a listing shows its instructions by number.
    pub(crate) numbered: bool,
    /// Whether all its instructions are debug information.
    pub(crate) is_debug: bool,
    pub(super) instructions: &'static [Descriptor],
    pub(super) kinds: &'static [&'static KindInfo],
    pub(super) index: Index,
}

impl InstructionSet {
    /// The name by which a module imports the set; `SPIR-V` for the core.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The revision of the set's grammar.
    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// Whether an `OpExtInstImport` of `import` means this set, in one of its versions.
    pub fn matches(&self, import: &str) -> bool {
        self.prefix.map_or(import == self.name, |prefix| import.starts_with(prefix))
    }

    /// Every instruction, in the grammar's order.
    pub fn instructions(&self) -> &'static [Descriptor] {
        self.instructions
    }

    /// The instruction with this opcode.
    #[inline]
    pub fn instruction(&self, opcode: u32) -> Option<&'static Descriptor> {
        self.index.by_number.find(opcode, self.instructions, |info| info.opcode)
    }

    /// The instruction with this name or alias.
    #[inline]
    pub fn named(&self, name: impl AsRef<[u8]>) -> Option<&'static Descriptor> {
        self.index.find(name.as_ref(), self.instructions, |info| info.name)
    }

    /// Each alias, with the instruction that it names.
    pub fn aliases(&self) -> impl Iterator<Item = (&'static str, &'static Descriptor)> + use<> {
        self.index.aliases(self.instructions)
    }

    /// The operand kinds that the set defines.
    pub fn kinds(&self) -> &'static [&'static KindInfo] {
        self.kinds
    }
}

impl fmt::Debug for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// The first operand words of an instruction. `None` matches any word.
pub(crate) type Pattern = &'static [Option<u32>];

/// Whether an instruction's `operands` start as `pattern` asks.
#[inline]
pub(crate) fn fits(pattern: &[Option<u32>], operands: &[u32]) -> bool {
    pattern.len() <= operands.len()
        && pattern
            .iter()
            .zip(operands)
            .all(|(wanted, word)| wanted.is_none_or(|wanted| wanted == *word))
}

/// A pattern, and the template of the name that it gives.
pub(crate) type FriendlyName = (Pattern, &'static str);

/// What an instruction needs because of a literal, as a type of 64 bits needs `Int64`.
#[derive(Debug)]
pub struct LiteralNeed {
    pub(crate) pattern: Pattern,
    /// The subject of a message, such as "a 64-bit integer".
    pub(crate) what: &'static str,
    pub(crate) requirements: Requirements,
}

/// A list under `groups` in the grammar's overlay.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Group {
    /// It ends a block.
    Terminator,
    /// Two with equal operands mean the same.
    Shared,
    /// `OpSpecConstantOp` takes it.
    Embeddable,
    /// Its result is a type.
    Type,
    /// It is a specialization constant.
    Specializable,
    /// It is debug information.
    Debug,
    /// It says something of its first operand, and goes when that goes.
    Describing,
    /// It holds further operands of the instruction before it.
    Continuation,
    /// It stands directly before a branch, and names where control meets again.
    Merge,
    /// It may stand among the declarations or in a block.
    Floating,
    /// It may use any id before that is defined.
    Forward,
    /// It needs its version or extension even where its capability is declared.
    Versioned,
    /// It only computes its result.
    Pure,
}

/// What may follow the leading ids of an instruction. The common shapes are read without a look at
/// the operand table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tail {
    /// Any number of ids.
    Ids,
    /// Any number of integers.
    Integers,
    /// One number of the result's type.
    Number,
    /// Nothing, or other operands that may all be left out.
    Optional,
    /// At least one other operand.
    Required,
}

/// What the grammar says of an instruction.
#[derive(Debug)]
pub struct Descriptor {
    pub(super) name: &'static str,
    pub(super) opcode: u32,
    pub(super) class: &'static str,
    pub(super) operands: &'static [OperandInfo],
    pub(super) requirements: Requirements,
    pub(super) section: Option<Section>,
    pub(super) flags: Flags,
    /// A bit for each [`Group`].
    pub(super) groups: u16,
    /// The word that holds the result: 1, or 2 after a result type, or 0 if there is none.
    pub(crate) result_word: u8,
    /// How many of its first operands are single ids, the result among them.
    pub(crate) leading_ids: u8,
    pub(crate) tail: Tail,
    pub(crate) literal_needs: &'static [LiteralNeed],
    pub(crate) heading: Option<&'static str>,
    pub(crate) friendly_names: &'static [FriendlyName],
    /// How many words all the patterns of `friendly_names` start with.
    pub(crate) shared_pattern: u8,
}

impl Descriptor {
    /// The name, which starts with `Op` in the core.
    #[inline]
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The opcode, or the number within an extended set.
    #[inline]
    pub fn opcode(&self) -> u32 {
        self.opcode
    }

    /// The specification's chapter, such as `Memory`; empty in an extended set.
    pub fn class(&self) -> &'static str {
        self.class
    }

    /// The operands. An extended instruction's are those after its number.
    #[inline]
    pub fn operands(&self) -> &'static [OperandInfo] {
        self.operands
    }

    /// What a module declares to use the instruction.
    pub fn requirements(&self) -> &Requirements {
        &self.requirements
    }

    /// The one section in which the instruction may stand, if there is only one.
    pub fn section(&self) -> Option<Section> {
        self.section
    }

    /// What the instruction may do to memory and to the flow of control.
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// Whether the instruction ends a block.
    pub fn is_terminator(&self) -> bool {
        self.is_in(Group::Terminator)
    }

    #[inline]
    pub(crate) fn is_in(&self, group: Group) -> bool {
        self.groups >> group as u16 & 1 != 0
    }

    /// The result among the instruction's `words`.
    #[inline]
    pub(crate) fn result_in(&self, words: &[u32]) -> Option<u32> {
        words.get(usize::from(self.result_word)).copied().filter(|_| self.result_word != 0)
    }

    #[inline]
    pub(crate) fn has_result_type(&self) -> bool {
        self.result_word == 2
    }

    /// The operands that follow its opcode in an `OpSpecConstantOp`.
    pub(crate) fn embedded_operands(&self) -> &'static [OperandInfo] {
        &self.operands[usize::from(self.result_word)..]
    }
}

/// An operand of an instruction, or a parameter of an enumerant.
#[derive(Clone, Copy, Debug)]
pub struct OperandInfo {
    pub(super) name: &'static str,
    pub(super) kind: &'static KindInfo,
    pub(super) quantifier: Quantifier,
    /// That of `kind`, one load nearer.
    pub(crate) category: Category,
}

impl OperandInfo {
    /// The operand's name in the specification; empty if its kind says it all.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What the operand is.
    #[inline]
    pub fn kind(&self) -> &'static KindInfo {
        self.kind
    }

    /// How often it occurs.
    #[inline]
    pub fn quantifier(&self) -> Quantifier {
        self.quantifier
    }

    /// SPIRV-Tools reads pairs of ids as a plain list, so in text the last may lack its second.
    pub(crate) fn is_second_of_two_ids(&self) -> bool {
        PAIR_ID_REF_ID_REF.bases.last().is_some_and(|second| std::ptr::eq(second, self))
    }

    /// The role, or else the kind, for a message.
    pub(crate) fn label(&self) -> &'static str {
        let role = self.name.split(',').next().filter(|role| !role.is_empty());
        role.unwrap_or(self.kind.name)
    }
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// Once.
    One,
    /// Once or not at all.
    Optional,
    /// Any number of times.
    Repeated,
}

/// How an operand is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Category {
    /// The id of the result's type.
    ResultType,
    /// The id that the instruction defines.
    Result,
    /// An id that the instruction uses.
    Id,
    /// An unsigned integer of one word.
    Integer,
    /// A float of one word.
    Float,
    /// UTF-8 that ends in a zero byte.
    String,
    /// A number whose type is that of the instruction's first operand.
    Number,
    /// The number of an instruction in an extended set, whose operands follow.
    ExtendedOpcode,
    /// The opcode of a core instruction, whose operands after the result follow.
    EmbeddedOpcode,
    /// One enumerant, whose parameters follow.
    Value,
    /// An enumerant for each bit; their parameters follow, from the lowest bit.
    Mask,
    /// A pair of other kinds.
    Composite,
}

/// What the grammar says of an operand kind.
pub struct KindInfo {
    pub(super) name: &'static str,
    pub(super) category: Category,
    pub(super) enumerants: &'static [EnumerantInfo],
    pub(super) bases: &'static [OperandInfo],
    pub(super) index: Index,
}

impl KindInfo {
    /// The name, such as `IdRef` or `StorageClass`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// How the kind is encoded.
    pub fn category(&self) -> Category {
        self.category
    }

    /// The parts of a composite.
    pub fn bases(&self) -> &'static [OperandInfo] {
        self.bases
    }

    /// Every enumerant, in the grammar's order.
    pub fn enumerants(&self) -> &'static [EnumerantInfo] {
        self.enumerants
    }

    /// The enumerant with this value.
    #[inline]
    pub fn enumerant(&self, value: u32) -> Option<&'static EnumerantInfo> {
        self.index.by_number.find(value, self.enumerants, |info| info.value)
    }

    /// The enumerant with this name or alias.
    #[inline]
    pub fn named(&self, name: impl AsRef<[u8]>) -> Option<&'static EnumerantInfo> {
        self.index.find(name.as_ref(), self.enumerants, |info| info.name)
    }

    /// Each alias, with the enumerant that it names.
    pub fn aliases(&self) -> impl Iterator<Item = (&'static str, &'static EnumerantInfo)> + use<> {
        self.index.aliases(self.enumerants)
    }

    /// `value` by its name, or a mask by its names with `|` between. What has no name is a number.
    pub fn spell(&self, value: u32) -> Cow<'static, str> {
        let one = |value| {
            self.enumerant(value)
                .map_or_else(|| value.to_string().into(), |info| Cow::from(info.name))
        };
        if self.category == Category::Mask && value.count_ones() > 1 {
            return bits(value).map(one).collect::<Vec<_>>().join("|").into();
        }
        one(value)
    }

    /// The enumerant of each bit of `mask`, from the lowest.
    #[inline]
    pub(crate) fn bits(&self, mask: u32) -> impl Iterator<Item = Option<&'static EnumerantInfo>> {
        bits(mask).map(|bit| self.enumerant(bit))
    }
}

#[inline]
fn bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = mask & mask.wrapping_neg();
        mask ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}

impl fmt::Debug for KindInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// What the grammar says of a named value or bit.
#[derive(Debug)]
pub struct EnumerantInfo {
    pub(super) name: &'static str,
    pub(super) value: u32,
    pub(super) parameters: &'static [OperandInfo],
    pub(super) requirements: Requirements,
    /// Whether a module may name it without its capability.
    pub(crate) is_declarable: bool,
}

impl EnumerantInfo {
    /// The name.
    #[inline]
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The number, or the bits in a mask.
    #[inline]
    pub fn value(&self) -> u32 {
        self.value
    }

    /// The operands that follow it.
    #[inline]
    pub fn parameters(&self) -> &'static [OperandInfo] {
        self.parameters
    }

    /// What a module declares to use it. A capability's `capabilities` are those that it implies.
    pub fn requirements(&self) -> &Requirements {
        &self.requirements
    }
}

/// What a module declares to use an instruction or an enumerant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Requirements {
    pub(crate) capabilities: &'static [&'static str],
    pub(super) extensions: &'static [&'static str],
    /// The extensions that stand in for the capability.
    pub(crate) waivers: &'static [&'static str],
    pub(super) version: Option<Version>,
    pub(super) last_version: Option<Version>,
}

impl Requirements {
    /// The module needs one of these, if there are any.
    pub fn capabilities(&self) -> impl Iterator<Item = Capability> + use<> {
        let known = self.capabilities.iter().filter_map(|name| Capability::KIND.named(name));
        known.filter_map(|info| Capability::from_words(&[info.value]))
    }

    /// The module needs one of these, unless it has [`Requirements::version`].
    pub fn extensions(&self) -> &'static [&'static str] {
        self.extensions
    }

    /// The first version whose core has it, if any has.
    pub fn version(&self) -> Option<Version> {
        self.version
    }

    /// The last version that has it, if a later one dropped it.
    pub fn last_version(&self) -> Option<Version> {
        self.last_version
    }
}
