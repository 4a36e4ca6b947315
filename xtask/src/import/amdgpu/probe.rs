//! What the probes of every family share: the row that they fill in, and questions about operands.

use std::collections::BTreeMap;

use isaforge_codegen::survey::{Frame, Survey};

use super::hints::{Kinds, Mnemonics};
use super::llvm::{Assembled, Llvm};
use super::seeds::Seed;

/// An opcode on one target.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub(super) signature: &'static str,
    pub(super) arguments: Vec<String>,
    /// An option is left out where the target could not have it, so that rows merge across those.
    pub(super) options: Vec<(&'static str, bool)>,
    pub(super) op: Option<u64>,
}

impl Row {
    pub(super) fn new(
        signature: &'static str,
        seed: &Seed,
        arguments: impl IntoIterator<Item = String>,
    ) -> Self {
        let mut arguments: Vec<_> = arguments.into_iter().collect();
        arguments.truncate(
            arguments.iter().rposition(|argument| argument != NONE).map_or(0, |last| last + 1),
        );
        Self { signature, arguments, options: Vec::new(), op: Some(seed.op) }
    }

    pub(super) fn option(mut self, name: &'static str, has: bool) -> Self {
        self.options.push((name, has));
        self
    }

    /// An option that only matters on some targets.
    pub(super) fn option_if(
        self,
        matters: bool,
        name: &'static str,
        has: impl FnOnce() -> bool,
    ) -> Self {
        if matters { self.option(name, has()) } else { self }
    }
}

/// An argument that is not given.
pub(super) const NONE: &str = "-";

pub(super) fn none() -> String {
    NONE.to_owned()
}

/// Asks about the opcodes of one target.
pub(super) struct Probe<'a> {
    pub(super) llvm: &'a Llvm<'a>,
    pub(super) survey: &'a Survey,
    pub(super) target: usize,
    /// Which operands of a mnemonic are halves of registers, on a target that prints them so.
    pub(super) halves: &'a BTreeMap<String, Vec<bool>>,
    pub(super) named: &'a Mnemonics,
    pub(super) kinds: &'a Kinds,
}

impl Probe<'_> {
    /// Whether the target has a feature or a mode.
    pub(super) fn has(&self, tag: &str) -> bool {
        self.survey.tags.iter().any(|(name, set)| name == tag && set >> self.target & 1 != 0)
    }

    /// Whether the target is of this generation or a later one.
    pub(super) fn since(&self, generation: &str) -> bool {
        let mut later = self.survey.generations.iter().skip_while(|(name, _)| name != generation);
        later.any(|(_, set)| set >> self.target & 1 != 0)
    }

    pub(super) fn frame(&self, encoding: &str) -> &Frame {
        self.survey.frame(encoding, self.target).expect("a seed has its encoding")
    }

    pub(super) fn has_field(&self, encoding: &str, field: &str) -> bool {
        self.survey.frame(encoding, self.target).is_some_and(|frame| frame.width(field) > 0)
    }

    pub(super) fn ask(&self, seed: &Seed) -> Option<&Assembled> {
        self.llvm.ask(&seed.line())
    }

    /// What the assembler prints for the seed with a modifier, before its own or after them.
    pub(super) fn with(&self, seed: &Seed, modifier: &str) -> Option<&str> {
        self.answers_with(seed, modifier).next().map(|line| line.text.as_str())
    }

    /// LLVM wants modifiers in a fixed order, so one is tried both after the seed's and before them.
    fn answers_with(&self, seed: &Seed, modifier: &str) -> impl Iterator<Item = &Assembled> {
        let orders =
            [format!("{} {modifier}", seed.modifiers), format!(" {modifier}{}", seed.modifiers)];
        orders.map(|modifiers| self.ask(&Seed { modifiers, ..seed.clone() })).into_iter().flatten()
    }

    /// Whether the modifier is taken and has an effect.
    pub(super) fn takes(&self, seed: &Seed, modifier: &str) -> bool {
        let plain = self.ask(seed).map(|line| line.bits);
        self.answers_with(seed, modifier).any(|changed| Some(changed.bits) != plain)
    }

    /// Whether the operand may be what the seed has there, but for limits on the whole instruction.
    fn allows(&self, seed: &Seed) -> bool {
        match self.llvm.answer(&seed.line()) {
            Ok(_) => true,
            Err(message) => message.contains("constant bus") || message.contains("unique literal"),
        }
    }

    /// The index of the operand that lies in each of `fields`. Each operand is moved to register 32 in
    /// turn, to see which field follows.
    pub(super) fn by_field<const N: usize>(
        &self,
        seed: &Seed,
        encoding: &str,
        fields: [&str; N],
    ) -> [Option<usize>; N] {
        let frame = self.frame(encoding);
        let moved = |index: usize| {
            self.ask(&seed.with_register(index, seed.operands[index].chars().next()?, 32))
        };
        let lines: Vec<_> = (0..seed.operands.len()).map(moved).collect();
        fields.map(|field| {
            lines.iter().position(|line| line.is_some_and(|line| frame.get(line.bits, field) == 32))
        })
    }

    /// The kind of a tuple of VGPRs.
    pub(super) fn tuple(&self, seed: &Seed, index: Option<usize>) -> String {
        let Some(index) = index else { return none() };
        let size = seed.size(index);
        let is_free = size > 1
            && self.has("aligned_vgprs")
            && self.ask(&seed.with_register(index, 'v', 33)).is_some();
        format!("x{size}{}", if is_free { ".unaligned" } else { "" })
    }

    /// An operand's type, told by the integer that the assembler turns into the constant 1.0.
    pub(super) fn number(&self, seed: &Seed, index: usize) -> Option<&'static str> {
        let prints = |typed: &str, printed: &str| {
            let line = self.ask(&seed.with_operand(index, typed));
            line.is_some_and(|line| line.text.split([' ', ',']).any(|word| word == printed))
        };
        let [half, brain, single, double, high, constant] =
            ["0x3c00", "0x3f80", "0x3f800000", "0x3ff0000000000000", "0x3ff00000", "1.0"]
                .map(|line| prints(line, "1.0"));
        let is_narrow = prints("0xffff", "-1");
        let types = [
            (half && is_narrow, "f16"),
            (half, "v2f16"),
            (brain && is_narrow, "bf16"),
            (brain, "v2bf16"),
            (single, "b32"),
            (double && high, "f64"),
            (double, "b64"),
            (constant, "i16"),
        ];
        types.into_iter().find(|&(fits, _)| fits).map(|(_, name)| name)
    }

    /// What a source may be, as the kinds that narrow the signature's; often nothing.
    pub(super) fn classes(
        &self,
        seed: &Seed,
        index: usize,
        is_vector: bool,
        has_literals: bool,
    ) -> &'static str {
        let file = |file, first| self.allows(&seed.with_register(index, file, first));
        let (vector, scalar) = (is_vector && file('v', 64), file('s', 0));
        let [inline, literal] =
            ["1", "0x1234"].map(|text| self.allows(&seed.with_operand(index, text)));
        match (vector || !is_vector, scalar, inline, literal || !has_literals) {
            (true, true, true, true) => "",
            (true, false, true, _) if is_vector => ".no_sgpr",
            (true, _, true, _) => ".no_literal",
            (true, true, false, _) => ".no_const",
            (true, false, false, _) => ".vgpr",
            (false, true, true, true) => ".scalar",
            (false, true, true, false) => ".scalar.no_literal",
            (false, true, false, _) => ".sgpr",
            (false, false, true, _) => ".no_sgpr.agpr",
            (false, false, false, _) => ".vgpr.agpr",
        }
    }
}

/// A type with the size that the operand has.
pub(super) fn sized(kind: Option<&str>, size: usize) -> String {
    match (kind, size) {
        (None, 1) => "b32".to_owned(),
        (None, 2) => "b64".to_owned(),
        (None | Some("b32"), 2..) => format!("x{size}"),
        (Some(kind), 2) if kind.ends_with("64") => kind.to_owned(),
        (Some(kind), 2..) => format!("{kind}.x{size}"),
        (kind, _) => kind.unwrap_or_default().to_owned(),
    }
}
