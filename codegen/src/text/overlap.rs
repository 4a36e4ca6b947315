//! Finds two forms that match one text, and forms that match none.
//!
//! For each pair of forms that could meet, a search goes through the first form's choices of words,
//! and asks whether the second takes those words and a like list of operands. Rules cut the search
//! short as soon as the words so far break one.

use isaforge_core::Diagnostic;

use super::model::{Case, Condition, Form, Isa, Link, Operand, Role, Rule, Shape, Test, Trait};
use crate::load::Report;

/// How many choices one search may try. The largest in PTX takes a few thousand.
const BUDGET: usize = 1_000_000;

pub(super) fn check(isa: &Isa, report: &Report) {
    let forms: Vec<&Form> = isa.forms().collect();
    for (index, &form) in forms.iter().enumerate() {
        // A form meets itself exactly if it has an instruction at all.
        if shared_text(isa, form, form, report).is_none() {
            report.error(form.span, format!("no instruction keeps the rules of `{}`", form.name));
            continue;
        }
        for &other in &forms[..index] {
            if may_meet(form, other)
                && may_meet(other, form)
                && let Some(text) = shared_text(isa, form, other, report)
            {
                let message = format!("`{text}` matches both `{}` and `{}`", other.name, form.name);
                let error = Diagnostic::error(form.span, message);
                report.add(error.with_related(other.span, "the other form"));
                break;
            }
        }
    }
}

/// Whether `other` has the same first word, and takes some word of each slot that `form` requires.
fn may_meet(form: &Form, other: &Form) -> bool {
    let is_shared = |word: &String| takes(other, word);
    form.slots[0].words == other.slots[0].words
        && form.slots.iter().all(|slot| slot.optional || slot.words.iter().any(is_shared))
}

fn takes(form: &Form, word: &str) -> bool {
    form.slots.iter().any(|slot| slot.takes(word))
}

/// The name and modifiers of an instruction that both forms match, if there is one.
fn shared_text(isa: &Isa, form: &Form, other: &Form, report: &Report) -> Option<String> {
    let mut search = Search { isa, form, other, budget: BUDGET };
    let mut choice = Choice { form, words: Vec::new(), given: None };
    let is_found = search.extend(&mut choice);
    if search.budget == 0 {
        let message =
            format!("`{}` is too much like `{}` to tell them apart", form.name, other.name);
        report.add(Diagnostic::error(form.span, message).with_help("make them one form"));
    }
    choice.words.retain(|word| !word.is_empty());
    is_found.then(|| choice.words.join("."))
}

/// A form with some of its parts decided.
struct Choice<'a> {
    form: &'a Form,
    /// The words of the first slots; `""` for a slot that is left out.
    words: Vec<&'a str>,
    /// One bit for each operand that is given, once that is decided.
    given: Option<u32>,
}

impl Choice<'_> {
    /// `None` while the answer depends on what is not decided yet.
    fn passes(&self, test: &Test) -> Option<bool> {
        let mut slots = self.form.slots.iter();
        let is_met = match slots.position(|slot| slot.has_field() && slot.name == test.name) {
            Some(slot) => {
                let word = *self.words.get(slot)?;
                if test.words.is_empty() {
                    !word.is_empty()
                } else {
                    test.words.iter().any(|wanted| wanted == word)
                }
            }
            None => {
                let mut operands = self.form.operands.iter();
                let operand = operands.position(|operand| operand.name == test.name)?;
                self.given? & (1 << operand) != 0
            }
        };
        Some(is_met != test.negated)
    }

    /// Whether `condition` holds, with `if_unknown` for each test that cannot be answered yet.
    fn holds(&self, condition: &Condition, if_unknown: bool) -> bool {
        let passes = |test| self.passes(test).unwrap_or(if_unknown);
        condition.is_empty() || condition.iter().any(|tests| tests.iter().all(passes))
    }

    fn may_keep_rules(&self) -> bool {
        let is_broken =
            |rule: &Rule| self.holds(&rule.when, false) && !self.holds(&rule.needs, true);
        !self.form.rules.iter().any(is_broken)
    }

    fn mnemonic_length(&self) -> usize {
        self.words[..self.form.mnemonic].iter().filter(|word| !word.is_empty()).count()
    }

    /// Each list of operands that the rules allow with these words.
    fn operand_lists(&mut self) -> Vec<Vec<Look>> {
        let mut lists = Vec::new();
        for given in operand_sets(self.form) {
            self.given = Some(given);
            if !self.may_keep_rules() {
                continue;
            }
            let mut list = Vec::new();
            for (index, operand) in self.form.operands.iter().enumerate() {
                if given & (1 << index) != 0 {
                    let case = operand.cases.iter().find(|case| self.holds(&case.when, false));
                    list.push(Look::of(operand, case.expect("the last case has no condition")));
                }
            }
            lists.push(list);
        }
        self.given = None;
        lists
    }
}

/// Each way to give or leave out the optional operands, as one bit for each operand.
fn operand_sets(form: &Form) -> Vec<u32> {
    let mut sets = vec![0];
    for (index, operand) in form.operands.iter().enumerate() {
        let without = if operand.optional { sets.clone() } else { Vec::new() };
        for set in &mut sets {
            *set |= 1 << index;
        }
        sets.extend(without);
    }
    sets
}

/// What the text of an operand may look like.
struct Look {
    link: Link,
    /// A set of the constants below.
    kinds: u8,
}

impl Look {
    const NAME: u8 = 1;
    const CONSTANT: u8 = 1 << 1;
    const VECTOR: u8 = 1 << 2;
    const SINK: u8 = 1 << 3;
    const ADDRESS: u8 = 1 << 4;
    const LIST: u8 = 1 << 5;

    fn of(operand: &Operand, case: &Case) -> Self {
        let has = |wanted: Trait| case.traits.contains(&wanted);
        let is_never_constant =
            operand.role != Role::Read || has(Trait::Register) || has(Trait::Label);
        let vector = if case.lengths.is_empty() { 0 } else { Self::VECTOR };
        let kinds = match operand.shape {
            Shape::Address => Self::ADDRESS,
            Shape::List => Self::LIST,
            Shape::Value if has(Trait::OnlySink) => Self::SINK,
            Shape::Value if has(Trait::Braced) => Self::VECTOR,
            Shape::Value if has(Trait::Constant) => Self::CONSTANT,
            Shape::Value if has(Trait::Sink) => Self::NAME | Self::SINK | vector,
            Shape::Value if is_never_constant => Self::NAME | vector,
            Shape::Value => Self::NAME | Self::CONSTANT | vector,
        };
        Self { link: operand.link, kinds }
    }

    fn meets(&self, other: &Self) -> bool {
        self.link == other.link && self.kinds & other.kinds != 0
    }
}

fn lists_meet(ours: &[Look], theirs: &[Look]) -> bool {
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(our, their)| our.meets(their))
}

/// Looks for a text of `form` that `other` matches too.
struct Search<'a> {
    isa: &'a Isa,
    form: &'a Form,
    other: &'a Form,
    budget: usize,
}

impl<'a> Search<'a> {
    /// Decides the remaining slots of `choice`, and returns whether that gave a shared text.
    fn extend(&mut self, choice: &mut Choice<'a>) -> bool {
        if self.budget == 0 || !choice.may_keep_rules() {
            return false;
        }
        self.budget -= 1;
        let Some(slot) = self.form.slots.get(choice.words.len()) else {
            return self.other_matches(choice);
        };
        let other = self.other;
        let shared = slot.words.iter().map(String::as_str).filter(|word| takes(other, word));
        for word in slot.optional.then_some("").into_iter().chain(shared) {
            choice.words.push(word);
            if self.extend(choice) {
                return true;
            }
            choice.words.pop();
        }
        false
    }

    fn other_matches(&self, ours: &mut Choice<'a>) -> bool {
        let Some(mut theirs) = self.bind_to_other(&ours.words) else { return false };
        // The longer mnemonic wins, so only equal ones compete.
        if ours.mnemonic_length() != theirs.mnemonic_length() {
            return false;
        }
        let their_lists = theirs.operand_lists();
        let is_shared = |list: &Vec<Look>| their_lists.iter().any(|other| lists_meet(list, other));
        ours.operand_lists().iter().any(is_shared)
    }

    /// Gives each word to a slot of the other form, as the parser does.
    fn bind_to_other(&self, words: &[&'a str]) -> Option<Choice<'a>> {
        let slots = &self.other.slots;
        let mut bound = vec![""; slots.len()];
        for &word in words.iter().filter(|word| !word.is_empty()) {
            // A word of an ordered enum goes after the earlier words of that enum.
            let class = self.ordered_class(word);
            let is_of_class =
                |earlier: &&str| class.is_some() && self.ordered_class(earlier) == class;
            let first = bound.iter().rposition(is_of_class).map_or(0, |last| last + 1);
            let slot =
                (first..slots.len()).find(|&at| bound[at].is_empty() && slots[at].takes(word))?;
            bound[slot] = word;
        }
        let is_complete =
            slots.iter().zip(&bound).all(|(slot, word)| slot.optional || !word.is_empty());
        is_complete.then_some(Choice { form: self.other, words: bound, given: None })
    }

    /// The index of the ordered enum that has `word`.
    fn ordered_class(&self, word: &str) -> Option<usize> {
        self.isa.enums.iter().position(|shared| {
            self.isa.ordered.contains(&shared.name) && shared.words().any(|known| known == word)
        })
    }
}
