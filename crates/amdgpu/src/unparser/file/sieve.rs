//! Finds the words that may start an instruction which branches or reads its own address.
//!
//! Looking only at these is far faster than decoding all code twice, and a literal that looks like
//! one costs no more than a label that nothing uses.

use isaforge_core::bits::v1::{Layout, Operand, Shape};

use crate::Target;
use crate::tables::option;

pub(super) struct Sieve {
    /// For each of a word's three highest bytes and each value, a bit for each form that allows it.
    forms: [[u32; 256]; 3],
}

impl Sieve {
    pub(super) fn new(target: Target) -> Self {
        let engine = target.engine();
        let is_relative = |operand: &Operand| matches!(operand.kind.shape, Shape::Number(number) if number.relative);
        let is_wanted = |layout: &'static Layout| {
            layout.options & (option::GETS_PC | option::ADDS_TO_PC) != 0
                || engine.operands(layout).any(is_relative)
        };
        let mut forms = [[0; 256]; 3];
        let wanted = engine.all_forms().filter(|&form| is_wanted(engine.layout(form)));
        for (index, form) in wanted.enumerate() {
            let [key, blank] =
                [engine.pattern(form).key, engine.blank(form)].map(|bits| bits.encode(4));
            for (at, by_value) in (1..).zip(&mut forms) {
                for (value, set) in (0..=u8::MAX).zip(by_value) {
                    // Forms that share a bit only let more words through.
                    *set |= u32::from((value ^ blank[at]) & key[at] == 0) << (index % 32);
                }
            }
        }
        Self { forms }
    }

    /// The offsets of such words, and of those that are zero.
    pub(super) fn sift(&self, code: &[u8]) -> Vec<usize> {
        let [second, third, fourth] = &self.forms;
        let (words, _) = code.as_chunks::<4>();
        let mut offsets = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let forms = second[usize::from(word[1])]
                & third[usize::from(word[2])]
                & fourth[usize::from(word[3])];
            if forms != 0 || *word == [0; 4] {
                offsets.push(4 * index);
            }
        }
        offsets
    }
}
