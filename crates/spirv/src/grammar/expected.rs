//! The state of reading an instruction's operands, where an enumerant may bring parameters.

use super::{KindInfo, OperandInfo, Quantifier};

/// The operands that may still come in an instruction. Words and text are both read by it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expected {
    current: &'static [OperandInfo],
    /// What follows `current`, the nearest last. None is empty, and most instructions have none.
    outer: Vec<&'static [OperandInfo]>,
}

impl Expected {
    #[inline]
    pub(crate) fn new(operands: &'static [OperandInfo]) -> Self {
        Self { current: operands, outer: Vec::new() }
    }

    /// The next operand; a repeated one stays next.
    #[inline]
    pub(crate) fn take(&mut self) -> Option<&'static OperandInfo> {
        if self.current.is_empty() {
            self.current = self.outer.pop()?;
        }
        let (next, rest) = self.current.split_first()?;
        if next.quantifier() != Quantifier::Repeated {
            self.current = rest;
        }
        Some(next)
    }

    /// The operand that is missing if the instruction ends here.
    #[inline]
    pub(crate) fn required(&self) -> Option<&'static OperandInfo> {
        let next = self.current.first().or_else(|| self.outer.last()?.first());
        next.filter(|operand| operand.quantifier() == Quantifier::One)
    }

    /// Expects `operands` before all else.
    #[inline]
    pub(crate) fn push(&mut self, operands: &'static [OperandInfo]) {
        if operands.is_empty() {
            return;
        }
        if !self.current.is_empty() {
            self.outer.push(self.current);
        }
        self.current = operands;
    }

    /// Expects the parameters of the bits of `mask`. False if `kind` lacks one of the bits.
    #[inline]
    pub(crate) fn push_mask(&mut self, kind: &KindInfo, mut mask: u32) -> bool {
        while let Some(highest) = mask.checked_ilog2() {
            let Some(bit) = kind.enumerant(1 << highest) else { return false };
            self.push(bit.parameters());
            mask ^= 1 << highest;
        }
        true
    }

    /// Expects the `operands` of an extended instruction in place of `OpExtInst`'s list of ids,
    /// or before that list if the set is non-semantic.
    #[inline]
    pub(crate) fn push_extended(
        &mut self,
        operands: &'static [OperandInfo],
        is_non_semantic: bool,
    ) {
        if !is_non_semantic {
            self.current = &[];
        }
        self.push(operands);
    }
}
