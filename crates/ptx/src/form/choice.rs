//! A form with its words chosen, and what follows from them.
//!
//! A choice may be only partly made, as it is while a spelling is bound or a sample is searched for. A
//! condition is then neither true nor false, so that a rule rules a choice out as early as it can.

use super::descriptor::{TypeRef, find_word};
use super::{
    Case, Condition, DataType, Descriptor, Effect, Factor, OperandSpec, Operator, Requirement,
    Rule, Shape, Step,
};
use crate::{Availability, Flags};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Choice {
    pub(crate) form: &'static Descriptor,
    /// A word for each slot that is decided, `""` for none.
    pub(crate) words: Vec<&'static str>,
    /// One bit for each operand that is given, once that is decided.
    pub(crate) given: Option<u32>,
}

impl Choice {
    fn slot(&self, name: &str) -> Option<usize> {
        self.form.slots.iter().position(|slot| slot.name == name)
    }

    /// The word in the slot `name`, if that is a slot and is decided.
    pub(crate) fn word(&self, name: &str) -> Option<&'static str> {
        self.words.get(self.slot(name)?).copied()
    }

    /// `None` while the answer depends on what is not decided.
    pub(crate) fn evaluate(&self, condition: Condition) -> Option<bool> {
        // One false part decides `All`, and one true part `Any`, however many others are open.
        let (conditions, decisive) = match condition {
            Condition::Present { name, wanted } => return Some(self.is_present(name)? == wanted),
            Condition::Is { name, words, wanted } => {
                return Some(find_word(words, self.word(name)?).is_some() == wanted);
            }
            Condition::All(conditions) => (conditions, false),
            Condition::Any(conditions) => (conditions, true),
        };
        let mut result = Some(!decisive);
        for &condition in conditions {
            match self.evaluate(condition) {
                Some(value) if value == decisive => return Some(decisive),
                Some(_) => {}
                None => result = None,
            }
        }
        result
    }

    fn is_present(&self, name: &str) -> Option<bool> {
        if let Some(slot) = self.slot(name) {
            return Some(!self.words.get(slot)?.is_empty());
        }
        let operand = self.form.operands.iter().position(|operand| operand.name == name)?;
        Some(self.given? >> operand & 1 == 1)
    }

    pub(crate) fn holds(&self, condition: Condition) -> bool {
        self.evaluate(condition) == Some(true)
    }

    /// The rules that what is decided so far breaks.
    pub(crate) fn broken_rules(&self) -> impl Iterator<Item = &'static Rule> {
        let broken =
            |rule: &&Rule| self.holds(rule.when) && self.evaluate(rule.needs) == Some(false);
        self.form.rules.iter().filter(broken)
    }

    pub(crate) fn keeps_rules(&self) -> bool {
        self.broken_rules().next().is_none()
    }

    /// This choice with each set of operands, whether or not the rules allow it. Where a text fits
    /// two sets, the one with the earlier operands comes first.
    pub(crate) fn with_each_operand_set(&self) -> impl Iterator<Item = Self> {
        let mut sets = vec![0_u32];
        for (index, operand) in self.form.operands.iter().enumerate().rev() {
            let without = if operand.optional { sets.clone() } else { Vec::new() };
            sets.iter_mut().for_each(|set| *set |= 1 << index);
            sets.extend(without);
        }
        sets.into_iter().map(|set| Self { given: Some(set), ..self.clone() })
    }

    /// The operands that are given.
    pub(crate) fn operands(&self) -> impl Iterator<Item = &'static OperandSpec> + use<> {
        let given = self.given.unwrap_or(0);
        let operands = self.form.operands.iter().enumerate();
        operands.filter(move |(index, _)| given >> index & 1 == 1).map(|(_, operand)| operand)
    }

    /// The description of `operand` that applies to this choice.
    pub(crate) fn case(&self, operand: &'static OperandSpec) -> &'static Case {
        let found = operand.cases.iter().find(|case| self.holds(case.when));
        found.expect("an operand's last case has no condition")
    }

    /// The word of the operand's data type or state space.
    pub(crate) fn type_word(&self, case: &Case) -> Option<&'static str> {
        self.word_of(case.ty)
    }

    pub(crate) fn word_of(&self, reference: TypeRef) -> Option<&'static str> {
        match reference {
            TypeRef::Any => None,
            TypeRef::Fixed(word) => Some(word),
            TypeRef::Of(slot) => self.word(slot).filter(|word| !word.is_empty()),
            TypeRef::Double(slot) => Some(DataType::named(self.word(slot)?)?.doubled()?.word),
        }
    }

    /// The lengths that a vector may have. A modifier that is left out counts as 1.
    pub(crate) fn lengths(&self, case: &Case) -> Vec<usize> {
        let apply = |total: usize, step: &Step| {
            let value = self.factor(step.factor).unwrap_or(1) as usize;
            match step.operator {
                Operator::Times => total.saturating_mul(value),
                Operator::Over => total.div_ceil(value.max(1)),
                Operator::Minus => total.saturating_sub(value),
            }
        };
        case.lengths.iter().map(|steps| steps.iter().fold(1, apply)).collect()
    }

    fn factor(&self, factor: Factor) -> Option<u32> {
        match factor {
            Factor::Number(value) => Some(value),
            Factor::InWord { slot, numbers, .. } => {
                let chosen = self.word(slot)?;
                let index =
                    self.form.slots[self.slot(slot)?].words().position(|word| word == chosen);
                numbers.get(index?).copied()
            }
        }
    }

    pub(crate) fn has_effect(&self, wanted: Effect) -> bool {
        self.form.effects.iter().any(|&(effect, when)| effect == wanted && self.holds(when))
    }

    /// The flags that do not depend on a guard or on an operand's value.
    pub(crate) fn flags(&self) -> Flags {
        let mut flags = Flags::NONE;
        for &(effect, _) in self.form.effects.iter().filter(|&&(_, when)| self.holds(when)) {
            flags = flags | effect.flags();
        }
        for address in self.operands().filter(|spec| spec.shape == Shape::Address) {
            if address.role.reads() {
                flags = flags | Flags::MAY_LOAD;
            }
            if address.role.writes() {
                flags = flags | Flags::MAY_STORE;
            }
        }
        flags
    }

    pub(crate) fn availability(&self) -> Availability {
        Requirement::combine(self.form.requirements.iter().filter(|each| self.holds(each.when)))
    }

    /// The words up to slot `end`, with dots between them.
    pub(crate) fn spelling(&self, end: usize) -> String {
        let words = self.words.iter().take(end).copied().filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join(".")
    }

    pub(crate) fn mnemonic(&self) -> String {
        self.spelling(self.form.mnemonic)
    }
}
