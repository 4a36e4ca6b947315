//! What follows from an instruction's form and modifiers, worked out once for each combination.
//!
//! A module has few combinations and many instructions. Every analysis that walks a module goes
//! through [`Readings`], and so allocates nothing for an instruction whose combination it has met.

use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::fields::given_set;
use super::{Choice, Descriptor, Effect, OperandRef, Plan, Sink};
use crate::Flags;
use crate::types::Instruction;

/// One combination of a form, its modifiers and the operands that are given.
pub(crate) struct Reading {
    /// Its hash in the table, which then grows without working it out again.
    hash: u64,
    /// Counts the readings from 0, for a caller that keeps facts of its own beside them.
    pub(crate) number: usize,
    pub(crate) plan: Plan,
    /// The flags that do not depend on a guard or on an operand's value.
    pub(crate) flags: Flags,
    pub(crate) reads_carry: bool,
    pub(crate) writes_carry: bool,
    pub(crate) returns: bool,
}

/// The combinations met so far, and the operands of the latest instruction.
#[derive(Default)]
pub(crate) struct Readings<'a> {
    table: HashTable<Rc<Reading>>,
    state: RandomState,
    latest: Option<Rc<Reading>>,
    operands: Vec<OperandRef<'a>>,
}

impl<'a> Readings<'a> {
    /// The reading of `instruction`, and one operand for each of its plan's.
    #[inline]
    pub(crate) fn read(&mut self, instruction: &'a Instruction) -> (&Reading, &[OperandRef<'a>]) {
        instruction.fields().unparse_to(self);
        (self.latest.as_ref().expect("every form calls its sink"), &self.operands)
    }
}

impl<'a> Sink<'a> for Readings<'a> {
    fn instruction(
        &mut self,
        form: &'static Descriptor,
        words: &[&'static str],
        operands: &[Option<OperandRef<'a>>],
    ) {
        self.operands.clear();
        self.operands.extend(operands.iter().flatten());
        // The words are static, so their addresses tell them apart without being read. One word at
        // two addresses only costs a second entry.
        let given = Some(given_set(operands));
        let mix = |sum: usize, word: &&str| sum.rotate_left(7) ^ word.as_ptr().addr() ^ word.len();
        let hash = self.state.hash_one((form, given, words.iter().fold(0, mix)));
        let is_same = |reading: &Rc<Reading>| {
            let known = &reading.plan.choice;
            let mut pairs = known.words.iter().zip(words);
            known.form == form
                && known.given == given
                && pairs.all(|(own, other)| std::ptr::eq(*own, *other))
        };
        let number = self.table.len();
        let entry = self.table.entry(hash, is_same, |reading| reading.hash).or_insert_with(|| {
            Rc::new(Reading::new(hash, number, Choice { form, words: words.to_vec(), given }))
        });
        self.latest = Some(Rc::clone(entry.get()));
    }
}

impl Reading {
    #[cold]
    fn new(hash: u64, number: usize, choice: Choice) -> Self {
        Self {
            hash,
            number,
            flags: choice.flags(),
            reads_carry: choice.has_effect(Effect::ReadsCarry),
            writes_carry: choice.has_effect(Effect::WritesCarry),
            returns: choice.has_effect(Effect::Returns),
            plan: Plan::new(choice),
        }
    }
}
