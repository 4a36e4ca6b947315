//! Instructions made from the grammar, for tests to send through the parser and through ptxas.

use super::plan::Expected;
use super::{Choice, Descriptor, Link, Plan, Role, Shape, Trait, TypeClass};

/// Declares every name that a sample uses, inside a kernel `k` of a module that has [`FUNCTION`].
pub const DECLARATIONS: &str = ".reg .pred %p<256>; .reg .b8 %b<256>; .reg .b16 %h<256>; \
    .reg .b32 %r<256>; .reg .b64 %rd<256>; .reg .b128 %q<256>; .reg .f32 %f<256>; \
    .reg .f64 %fd<256>; .param .align 16 .b8 argument[32]; \
    label: table: .branchtargets label; targets: .calltargets callee;";

/// The function that a sample calls.
pub const FUNCTION: &str = ".func callee { ret; }";

/// Instructions of `form` that together have each value of each modifier, and each optional
/// modifier and operand both present and absent, as far as the rules allow.
pub fn covering(form: &'static Descriptor) -> Vec<String> {
    let mut goals = Vec::new();
    for (index, slot) in form.slots.iter().enumerate() {
        let words = slot.optional.then_some("").into_iter().chain(slot.words());
        goals.extend(words.map(|word| Goal::Word { slot: index, word }));
    }
    for (index, _) in form.operands.iter().enumerate().filter(|(_, operand)| operand.optional) {
        goals.extend([false, true].map(|is_given| Goal::Operand { index, is_given }));
    }
    let mut choices: Vec<Choice> = Vec::new();
    for goal in goals {
        if !choices.iter().any(|choice| goal.is_met(choice)) {
            let start = Choice { form, words: Vec::new(), given: None };
            choices.extend(complete(start, Some(goal), &mut |_| 0));
        }
    }
    choices.into_iter().map(text).collect()
}

/// An instruction of `form`. `pick` chooses a number below the one that it is given.
pub fn random(form: &'static Descriptor, pick: &mut dyn FnMut(usize) -> usize) -> String {
    let start = Choice { form, words: Vec::new(), given: None };
    text(
        complete(start, None, pick)
            .expect("the generator checks that each form has an instruction"),
    )
}

/// Like [`random`], but blind to the rules, so that it may be no instruction.
pub fn unruly(form: &'static Descriptor, pick: &mut dyn FnMut(usize) -> usize) -> String {
    let words = form.slots.iter().map(|slot| options(slot, pick).next().unwrap_or_default());
    let choice = Choice { form, words: words.collect(), given: None };
    let mut sets: Vec<_> = choice.with_each_operand_set().collect();
    let start = pick(sets.len());
    sets.rotate_left(start);
    // Mostly the operands that suit the words best, so that the words are what is wrong.
    let fewest_faults = sets.iter().min_by_key(|set| set.broken_rules().count() * pick(8).min(1));
    text(fewest_faults.unwrap_or(&choice).clone())
}

/// Something that at least one sample of a form should have.
#[derive(Clone, Copy)]
enum Goal {
    /// An empty word leaves the slot out.
    Word {
        slot: usize,
        word: &'static str,
    },
    Operand {
        index: usize,
        is_given: bool,
    },
}

impl Goal {
    /// Whether `choice` has it, or still may.
    fn is_met(self, choice: &Choice) -> bool {
        match self {
            Self::Word { slot, word } => choice.words.get(slot).is_none_or(|own| *own == word),
            Self::Operand { index, is_given } => {
                choice.given.is_none_or(|set| (set >> index & 1 == 1) == is_given)
            }
        }
    }
}

/// The slot's words from a picked one on. An optional slot starts with none half of the time.
fn options(
    slot: &super::Slot,
    pick: &mut dyn FnMut(usize) -> usize,
) -> impl Iterator<Item = &'static str> + use<> {
    let mut words: Vec<_> = slot.words().collect();
    let start = pick(words.len());
    words.rotate_left(start);
    if slot.optional {
        words.insert(pick(2) * words.len(), "");
    }
    words.into_iter()
}

/// Fills the open slots of `choice` by backtracking, so that it keeps its rules and meets `goal`.
fn complete(
    choice: Choice,
    goal: Option<Goal>,
    pick: &mut dyn FnMut(usize) -> usize,
) -> Option<Choice> {
    let is_sound =
        |choice: &Choice| goal.is_none_or(|goal| goal.is_met(choice)) && choice.keeps_rules();
    if !is_sound(&choice) {
        return None;
    }
    let Some(slot) = choice.form.slots.get(choice.words.len()) else {
        let mut sets: Vec<_> = choice.with_each_operand_set().filter(is_sound).collect();
        let last = sets.len().checked_sub(1)?;
        return Some(sets.swap_remove(last - pick(last + 1)));
    };
    options(slot, pick).find_map(|word| {
        let words = [&choice.words[..], &[word]].concat();
        complete(Choice { words, ..choice }, goal, pick)
    })
}

/// The instruction of `choice`, with a new register or a fitting constant for each operand.
fn text(choice: Choice) -> String {
    let mut line = choice.spelling(usize::MAX);
    let plan = Plan::new(choice);
    let mut registers = 0..;
    for (index, expected) in plan.operands.iter().enumerate() {
        let link = expected.spec.link;
        line += if index == 0 {
            " "
        } else if link == Link::Pipe {
            "|"
        } else {
            ", "
        };
        line += if link == Link::Open { "[" } else { "" };
        line += &operand(expected, &mut registers);
        let goes_on =
            plan.operands.get(index + 1).is_some_and(|next| next.spec.link == Link::Inner);
        line += if matches!(link, Link::Open | Link::Inner) && !goes_on { "]" } else { "" };
    }
    line + ";"
}

fn operand(expected: &Expected, registers: &mut dyn Iterator<Item = usize>) -> String {
    let Expected { spec, case, ty, .. } = expected;
    let length = expected.lengths.last().copied().unwrap_or(1);
    let bits = ty.map_or(64, |ty| ty.bits) / if case.has(Trait::Parts) { length as u16 } else { 1 };
    let prefix = match (ty.map(|ty| (ty.class, ty.word)), bits) {
        (Some((TypeClass::Predicate, _)), _) => "p",
        (Some((_, "f32")), _) => "f",
        (Some((_, "f64")), _) => "fd",
        (_, 0..=8) => "b",
        (_, 16) => "h",
        (_, 32) => "r",
        (_, 64) => "rd",
        _ => "q",
    };
    let mut scalar = || match case.ranges.first() {
        Some(range) => range.low.to_string(),
        None if case.has(Trait::Constant) && prefix.starts_with('f') => "0.5".to_owned(),
        None if case.has(Trait::Constant) => "1".to_owned(),
        None => format!("%{prefix}{}", registers.next().unwrap_or(0) % 256),
    };
    match spec.shape {
        Shape::Address if expected.type_word == Some("param::func") => "[argument]".to_owned(),
        Shape::Address => format!("[%{prefix}0]"),
        Shape::List => "()".to_owned(),
        Shape::Value if case.has(Trait::OnlySink) => "_".to_owned(),
        Shape::Value if spec.role == Role::Named => spec.name.to_owned(),
        Shape::Value if length > 1 || case.has(Trait::Braced) => {
            format!("{{{}}}", (0..length).map(|_| scalar()).collect::<Vec<_>>().join(", "))
        }
        Shape::Value => scalar(),
    }
}
