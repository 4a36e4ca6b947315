//! Finds two forms that match one text, and forms that match none.

use isaforge_core::Diagnostic;

use super::model::{Case, Condition, Form, Isa, Link, Operand, Role, Shape, Test, Trait};
use crate::load::Report;

/// How many choices one search may try. The largest in PTX takes a few thousand.
const BUDGET: usize = 1_000_000;

pub(super) fn check(isa: &Isa, report: &mut Report) {
    let forms: Vec<_> = isa.forms().map(|(_, form)| form).collect();
    for (index, &form) in forms.iter().enumerate() {
        let mut search = |other| Search { isa, form, other, budget: BUDGET }.run(report);
        if search(form).is_none() {
            report.error(form.span, format!("no instruction keeps the rules of `{}`", form.name));
            continue;
        }
        let rivals =
            forms[..index].iter().filter(|other| may_meet(form, other) && may_meet(other, form));
        if let Some((other, text)) =
            rivals.into_iter().find_map(|other| Some((other, search(other)?)))
        {
            let message = format!("`{text}` matches both `{}` and `{}`", other.name, form.name);
            report.add(
                Diagnostic::error(form.span, message).with_related(other.span, "the other form"),
            );
        }
    }
}

/// Whether `other` has the same mnemonic's length, and takes a word of each required slot.
fn may_meet(form: &Form, other: &Form) -> bool {
    let shared = |word: &String| other.slots.iter().any(|slot| slot.takes(word));
    form.slots[0].words == other.slots[0].words
        && form.slots.iter().all(|slot| slot.optional || slot.words.iter().any(shared))
}

/// The words of a form's first slots (`""` for none), and which operands are given, once known.
struct Choice<'a> {
    form: &'a Form,
    words: Vec<&'a str>,
    given: Option<u32>,
}

impl Choice<'_> {
    /// `None` while the answer depends on what is not chosen yet.
    fn passes(&self, test: &Test) -> Option<bool> {
        let slot = self.form.slots.iter().position(|s| s.has_field() && s.name == test.name);
        let present = match slot {
            Some(slot) if test.words.is_empty() => !self.words.get(slot)?.is_empty(),
            Some(slot) => self.words.get(slot).map(|word| test.words.iter().any(|w| w == word))?,
            None => {
                self.given? >> self.form.operands.iter().position(|o| o.name == test.name)? & 1 == 1
            }
        };
        Some(present != test.negated)
    }

    /// Whether `condition` holds, with `unknown` for each test that cannot be answered yet.
    fn holds(&self, condition: &Condition, unknown: bool) -> bool {
        let all = |tests: &Vec<Test>| tests.iter().all(|test| self.passes(test).unwrap_or(unknown));
        condition.is_empty() || condition.iter().any(all)
    }

    fn may_keep_rules(&self) -> bool {
        self.form
            .rules
            .iter()
            .all(|rule| !self.holds(&rule.when, false) || self.holds(&rule.needs, true))
    }

    /// Each list of operands that the rules allow, as what its items may look like.
    fn signatures(&mut self) -> Vec<Vec<(Link, u8)>> {
        let operands = self.form.operands.iter().enumerate();
        let sets = operands.clone().fold(vec![0], |sets: Vec<u32>, (index, operand)| {
            let with = sets.iter().map(|set| set | 1 << index);
            with.chain(sets.iter().copied().filter(|_| operand.optional)).collect()
        });
        let mut signatures = Vec::new();
        for given in sets {
            self.given = Some(given);
            if self.may_keep_rules() {
                let present = operands.clone().filter(|(index, _)| given >> index & 1 == 1);
                let look = |operand: &Operand| {
                    let case = operand.cases.iter().find(|case| self.holds(&case.when, false));
                    (operand.link, case.map_or(0, |case| looks(operand, case)))
                };
                signatures.push(present.map(|(_, operand)| look(operand)).collect());
            }
        }
        self.given = None;
        signatures
    }
}

/// The kinds of text that an operand takes, one bit each.
fn looks(operand: &Operand, case: &Case) -> u8 {
    let [name, constant, vector, sink, address, list] = [1, 2, 4, 8, 16, 32];
    let has = |wanted: Trait| case.traits.contains(&wanted);
    let in_register = operand.role != Role::Read || has(Trait::Register) || has(Trait::Label);
    let braces = if case.lengths.is_empty() { 0 } else { vector };
    match operand.shape {
        Shape::Address => address,
        Shape::List => list,
        Shape::Value if has(Trait::OnlySink) => sink,
        Shape::Value if has(Trait::Braced) => vector,
        Shape::Value if has(Trait::Constant) => constant,
        Shape::Value if has(Trait::Sink) => name | sink | braces,
        Shape::Value if in_register => name | braces,
        Shape::Value => name | constant | braces,
    }
}

/// Looks for a text of `form` that `other` matches too.
struct Search<'a> {
    isa: &'a Isa,
    form: &'a Form,
    other: &'a Form,
    budget: usize,
}

impl<'a> Search<'a> {
    fn run(mut self, report: &mut Report) -> Option<String> {
        let mut choice = Choice { form: self.form, words: Vec::new(), given: None };
        let found = self.extend(&mut choice);
        if self.budget == 0 {
            let message = format!(
                "`{}` is too much like `{}` to tell them apart",
                self.form.name, self.other.name
            );
            report.add(Diagnostic::error(self.form.span, message).with_help("make them one form"));
        }
        choice.words.retain(|word| !word.is_empty());
        found.then(|| choice.words.join("."))
    }

    fn extend(&mut self, choice: &mut Choice<'a>) -> bool {
        if self.budget == 0 || !choice.may_keep_rules() {
            return false;
        }
        self.budget -= 1;
        let Some(slot) = self.form.slots.get(choice.words.len()) else {
            return self.other_matches(choice);
        };
        let other = self.other;
        let shared =
            slot.words.iter().filter(|word| other.slots.iter().any(|slot| slot.takes(word)));
        for word in slot.optional.then_some("").into_iter().chain(shared.map(String::as_str)) {
            choice.words.push(word);
            if self.extend(choice) {
                return true;
            }
            choice.words.pop();
        }
        false
    }

    fn other_matches(&self, choice: &mut Choice<'a>) -> bool {
        let Some(mut theirs) = self.bind(&choice.words) else { return false };
        // The longer mnemonic wins, so only equal ones compete.
        let length =
            |of: &Choice<'_>| of.words[..of.form.mnemonic].iter().filter(|w| !w.is_empty()).count();
        if length(choice) != length(&theirs) {
            return false;
        }
        let others = theirs.signatures();
        let meet = |a: &[(Link, u8)], b: &[(Link, u8)]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && a.1 & b.1 != 0)
        };
        choice.signatures().iter().any(|ours| others.iter().any(|theirs| meet(ours, theirs)))
    }

    /// Gives each word to a slot of `other`, as the parser does.
    fn bind(&self, words: &[&'a str]) -> Option<Choice<'a>> {
        let slots = &self.other.slots;
        let ordered = self.isa.enums.iter().filter(|found| self.isa.ordered.contains(&found.name));
        let mut bound = vec![""; slots.len()];
        for &word in words.iter().filter(|word| !word.is_empty()) {
            let class = ordered.clone().find(|class| class.words().any(|known| known == word));
            let in_class =
                |seen: &&str| class.is_some_and(|class| class.words().any(|w| w == *seen));
            let from = bound.iter().rposition(in_class).map_or(0, |last| last + 1);
            let slot =
                (from..slots.len()).find(|&at| bound[at].is_empty() && slots[at].takes(word))?;
            bound[slot] = word;
        }
        let complete =
            slots.iter().zip(&bound).all(|(slot, word)| slot.optional || !word.is_empty());
        complete.then_some(Choice { form: self.other, words: bound, given: None })
    }
}
