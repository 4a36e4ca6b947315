//! Writes the waits and the idle instructions that findings ask for, choosing them by their tags.

use std::cell::OnceCell;

use super::waits::Counter;
use crate::tables::tag;
use crate::{Instruction, Target};

/// The most wait states that one `s_nop` gives on every generation.
const LONGEST_NOP: u8 = 8;

pub(super) struct Remedies {
    target: Target,
    /// The forms that wait or idle. They are searched for late, since most functions need none.
    forms: OnceCell<Vec<Delaying>>,
}

struct Delaying {
    tags: u128,
    mnemonic: &'static str,
}

impl Remedies {
    pub(super) fn new(target: Target) -> Self {
        Self { target, forms: OnceCell::new() }
    }

    /// The mnemonic of the form that has just these tags.
    fn mnemonic(&self, tags: u128) -> Option<&'static str> {
        let forms = self.forms.get_or_init(|| {
            let engine = self.target.engine();
            let all = engine.all_forms().map(|form| Delaying {
                tags: engine.effects(form, engine.blank(form)).tags(),
                mnemonic: engine.opcode(engine.opcode_of(form)).name,
            });
            all.filter(|form| form.tags & (tag::WAITS | tag::IDLES) != 0).collect()
        });
        forms.iter().find(|form| form.tags == tags).map(|form| form.mnemonic)
    }

    fn parse(&self, lines: impl Iterator<Item = String>) -> Vec<Instruction> {
        lines.filter_map(|line| Instruction::parse(self.target, &line).ok()).collect()
    }

    /// Waits until each counter has fallen to its count.
    pub(super) fn wait(&self, needed: &[(Counter, u32)]) -> Vec<Instruction> {
        let waits = tag::SCALAR_ALU | tag::WAITS;
        // Up to gfx11 one instruction names all counters. Later each counter has its own.
        if let Some(for_any) = self.mnemonic(waits) {
            let counts =
                needed.iter().map(|(counter, count)| format!(" {}({count})", counter.name));
            return self.parse([format!("{for_any}{}", counts.collect::<String>())].into_iter());
        }
        self.parse(needed.iter().filter_map(|(counter, count)| {
            Some(format!("{} {count}", self.mnemonic(waits | counter.tag)?))
        }))
    }

    /// Lets `count` wait states pass, by instructions that have the tags `counted`. With no tags,
    /// any instruction counts.
    pub(super) fn idle(&self, counted: u128, count: u8) -> Vec<Instruction> {
        if counted != 0 {
            let Some(nop) = self.mnemonic(counted | tag::IDLES) else { return Vec::new() };
            return self.parse((0..count).map(|_| nop.to_owned()));
        }
        let Some(nop) = self.mnemonic(tag::SCALAR_ALU | tag::IDLES) else { return Vec::new() };
        let lengths =
            (0..count).step_by(LONGEST_NOP.into()).map(|done| LONGEST_NOP.min(count - done));
        // The operand is one less than the number of wait states.
        self.parse(lengths.map(|length| format!("{nop} {}", length - 1)))
    }
}
