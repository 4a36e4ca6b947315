//! A small module for every instruction and enumerant, made from the tables alone.

use isaforge_spirv::grammar::{
    self, Category, Descriptor, EnumerantInfo, InstructionSet, KindInfo, OperandInfo, Quantifier,
};
use isaforge_spirv::{Module, Version};

const INT: u32 = 1;
const SELECTOR: u32 = 2;
const IMPORT: u32 = 3;
const RESULT: u32 = 4;

/// The words of an instruction.
pub(crate) fn instruction(opcode: u32, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | opcode], operands].concat()
}

fn named(name: &str, operands: &[u32]) -> Vec<u32> {
    instruction(grammar::core().named(name).unwrap().opcode(), operands)
}

fn string(text: &str) -> Vec<u32> {
    let bytes = [text.as_bytes(), &[0; 4]].concat();
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// A module of `words`, after a 64-bit type, a value of it and an import.
pub(crate) fn module(import: &str, words: &[u32]) -> Module {
    let parts = [
        vec![0x0723_0203, Version::LATEST.0, 0, 1000, 0],
        named("OpExtInstImport", &[vec![IMPORT], string(import)].concat()),
        named("OpTypeInt", &[INT, 64, 1]),
        named("OpUndef", &[INT, SELECTOR]),
        words.to_vec(),
    ];
    Module::from_words(&parts.concat()).unwrap()
}

/// Writes operands. Each word differs from the others, so that a swap of two shows.
#[derive(Default)]
pub(crate) struct Operands {
    pub(crate) words: Vec<u32>,
    /// Whether optional operands are there, lists have two items, and masks have all bits.
    is_full: bool,
    /// What to use for one kind.
    choice: Option<(&'static KindInfo, &'static EnumerantInfo)>,
    has_choice: bool,
}

impl Operands {
    pub(crate) fn of_enumerant(enumerant: &EnumerantInfo, kind: &KindInfo) -> Vec<u32> {
        let mut operands = Self { is_full: true, ..Self::default() };
        operands.named(kind, enumerant.value());
        operands.words
    }

    fn list(&mut self, operands: &[OperandInfo]) {
        for operand in operands {
            let count = match operand.quantifier() {
                Quantifier::One => 1,
                Quantifier::Optional => usize::from(self.is_full),
                Quantifier::Repeated => 2 * usize::from(self.is_full),
            };
            (0..count).for_each(|_| self.one(operand.kind()));
        }
    }

    fn one(&mut self, kind: &'static KindInfo) {
        let fresh = 10 + self.words.len() as u32;
        match kind.category() {
            Category::ResultType => self.words.push(INT),
            Category::Result => self.words.push(RESULT),
            Category::Id if self.words.is_empty() => self.words.push(SELECTOR),
            Category::Float => self.words.push(1.5_f32.to_bits()),
            Category::String => self.words.extend(string("NonSemantic.\"\\\u{e9}")),
            Category::Number => self.words.extend([fresh, u32::MAX]),
            Category::Composite => self.list(kind.bases()),
            Category::ExtendedOpcode => {
                *self.words.last_mut().unwrap() = IMPORT;
                self.words.push(1000);
            }
            Category::EmbeddedOpcode => {
                let embedded = grammar::core().named("OpVectorShuffle").unwrap();
                self.words.push(embedded.opcode());
                self.list(&embedded.operands()[2..]);
            }
            Category::Value | Category::Mask => {
                let chosen = self.choice.filter(|(chosen, _)| std::ptr::eq(*chosen, kind));
                self.has_choice |= chosen.is_some();
                let values = kind.enumerants().iter().map(EnumerantInfo::value);
                let value = match (chosen, self.choice) {
                    (Some((_, enumerant)), _) => enumerant.value(),
                    (_, Some((wanted, _))) if let_through(kind, wanted).is_some() => {
                        let_through(kind, wanted).unwrap()
                    }
                    _ if self.is_full && kind.category() == Category::Mask => {
                        values.fold(0, |all, bit| all | bit)
                    }
                    _ => kind.enumerants()[0].value(),
                };
                self.named(kind, value);
            }
            _ => self.words.push(fresh),
        }
    }

    fn named(&mut self, kind: &KindInfo, value: u32) {
        self.words.push(value);
        if kind.category() == Category::Value {
            return self.list(kind.enumerant(value).unwrap().parameters());
        }
        for bit in (0..32).map(|bit| 1 << bit).filter(|bit| value & bit != 0) {
            self.list(kind.enumerant(bit).unwrap().parameters());
        }
    }
}

/// The value of `kind` that has a parameter of the kind `wanted`.
fn let_through(kind: &KindInfo, wanted: &KindInfo) -> Option<u32> {
    let takes = |row: &&EnumerantInfo| {
        row.parameters().iter().any(|next| std::ptr::eq(next.kind(), wanted))
    };
    kind.enumerants().iter().find(takes).map(EnumerantInfo::value)
}

/// A module that ends in the instruction that it is a sample of.
pub(crate) struct Sample {
    pub(crate) set: &'static InstructionSet,
    pub(crate) info: &'static Descriptor,
    pub(crate) enumerant: Option<(&'static KindInfo, &'static EnumerantInfo)>,
    pub(crate) module: Module,
}

pub(crate) fn sets() -> impl Iterator<Item = &'static InstructionSet> {
    [grammar::core()].into_iter().chain(grammar::extended_sets().iter().copied())
}

/// None if the instruction has no place for the chosen enumerant.
fn sample(
    set: &'static InstructionSet,
    info: &'static Descriptor,
    mut operands: Operands,
) -> Option<Sample> {
    let is_core = std::ptr::eq(set, grammar::core());
    if !is_core {
        operands.words.extend([INT, RESULT, IMPORT, info.opcode()]);
    }
    operands.list(info.operands());
    (operands.has_choice == operands.choice.is_some()).then(|| {
        let module = match is_core {
            true => module("NonSemantic.Other", &instruction(info.opcode(), &operands.words)),
            false => module(set.name(), &named("OpExtInst", &operands.words)),
        };
        Sample { set, info, enumerant: operands.choice, module }
    })
}

/// Each instruction with its fewest and its most operands, and each enumerant that an
/// instruction can hold. The others, such as scopes, are only ever the values of constants.
pub(crate) fn all() -> Vec<Sample> {
    let mut samples = Vec::new();
    for set in sets() {
        for (info, is_full) in
            set.instructions().iter().flat_map(|info| [(info, false), (info, true)])
        {
            samples.extend(sample(set, info, Operands { is_full, ..Operands::default() }));
        }
        for &kind in set.kinds() {
            let with = |info, enumerant| {
                sample(
                    set,
                    info,
                    Operands {
                        is_full: true,
                        choice: Some((kind, enumerant)),
                        ..Operands::default()
                    },
                )
            };
            let Some(first) = kind.enumerants().first() else { continue };
            let host = set.instructions().iter().find(|info| with(info, first).is_some());
            samples.extend(kind.enumerants().iter().filter_map(|enumerant| with(host?, enumerant)));
        }
    }
    samples
}
