//! Conditions and rules, such as `sat and !ftz => type=s32|u32 or rnd`.
//!
//! `and` binds tighter than `or` and there are no parentheses, so splitting the text is parsing it.

use isaforge_core::Diagnostic;

use super::common::Common;
use super::model::{Condition, Rule, Slot, Test};
use super::source::Source;

/// The names that the conditions of one form may use.
pub(super) struct Scope<'s, 'a> {
    pub(super) common: &'s Common<'a>,
    pub(super) slots: &'s [Slot],
    pub(super) optional_operands: Vec<&'a str>,
}

impl<'a> Scope<'_, 'a> {
    /// The one rule of `a => b`, or the two of `a <=> b`.
    pub(super) fn rules(&self, source: Source<'a>) -> Result<Vec<Rule>, Diagnostic> {
        if let Some((left, right)) = source.split_once("<=>") {
            return Ok(equivalence(self.condition(left)?, self.condition(right)?).into());
        }
        let (when, needs) = source
            .split_once("=>")
            .ok_or_else(|| source.error("a rule has the form `a => b` or `a <=> b`"))?;
        Ok(vec![Rule { when: self.condition(when)?, needs: self.condition(needs)? }])
    }

    pub(super) fn condition(&self, source: Source<'a>) -> Result<Condition, Diagnostic> {
        let mut alternatives = Condition::new();
        for alternative in source.split(" or ") {
            let tests = alternative.split(" and ").map(|test| self.test(test));
            alternatives.push(tests.collect::<Result<_, _>>()?);
        }
        Ok(alternatives)
    }

    /// Splits `text if condition`.
    pub(super) fn conditional(
        &self,
        source: Source<'a>,
    ) -> Result<(Source<'a>, Condition), Diagnostic> {
        match source.split_once(" if ") {
            Some((text, condition)) => Ok((text, self.condition(condition)?)),
            None => Ok((source, Condition::new())),
        }
    }

    /// The modifier of this form that offers a choice and is called `name`.
    pub(super) fn choice(&self, name: Source<'a>) -> Result<&Slot, Diagnostic> {
        let choices = || self.slots.iter().filter(|slot| slot.ty.is_some());
        choices()
            .find(|slot| slot.name == name.text)
            .ok_or_else(|| name.unknown("modifier", choices().map(|slot| slot.name.as_str())))
    }

    fn test(&self, source: Source<'a>) -> Result<Test, Diagnostic> {
        let negated = source.text.contains("!=");
        if let Some((name, values)) = source.split_once(if negated { "!=" } else { "=" }) {
            let slot = self.choice(name)?;
            let known: Vec<_> = slot.words.iter().map(String::as_str).collect();
            let words = self.common.enums.select(values.split("|"), &known)?;
            return Ok(Test { name: slot.name.clone(), words, negated });
        }
        let name = source.part(source.text.strip_prefix('!').unwrap_or(source.text));
        let optional =
            self.slots.iter().filter(|slot| slot.optional).map(|slot| slot.name.as_str());
        let known = optional.chain(self.optional_operands.iter().copied());
        if !known.clone().any(|known| known == name.text) {
            return Err(name.unknown("optional modifier or operand", known));
        }
        Ok(Test { negated: name.text != source.text, ..presence(name.text) })
    }
}

/// The test that the optional modifier or operand `name` is there.
pub(super) fn presence(name: &str) -> Test {
    Test { name: name.to_owned(), words: Vec::new(), negated: false }
}

/// The two rules that make each condition need the other.
pub(super) fn equivalence(left: Condition, right: Condition) -> [Rule; 2] {
    [Rule { when: left.clone(), needs: right.clone() }, Rule { when: right, needs: left }]
}
