//! Says why a text has no form.
//!
//! The text is held to every form of its mnemonic, and the message is about the form that it misses by
//! the least. Only a faulty instruction comes here, so speed matters little.

use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Span, sort};

use super::binding::{self, Binding, Word};
use super::plan::{Expected, Mismatch};
use super::{Choice, Condition, Descriptor, Link, Piece, Plan, Rule, Shape, Spelling, Trait};
use crate::error::one_of;
use crate::{Error, ErrorKind};

/// Why no form has the modifiers of `spelling`, which stands at `span`.
pub(crate) fn explain_spelling(spelling: &str, added: &[&'static Descriptor], span: Span) -> Error {
    let Some(words) = binding::words(spelling) else {
        return ErrorKind::Modifiers.at(span, "the instruction has too many modifiers");
    };
    let mut bindings = binding::candidates(&words, added);
    bindings.iter_mut().for_each(|binding| binding.bind(&words, true));
    let distance = |binding: &&Binding| {
        (binding.unbound.len(), binding.missing().count(), binding.choice.broken_rules().count())
    };
    let Some(nearest) = bindings.iter().min_by_key(distance) else {
        return unknown_instruction(&words, span);
    };
    let choice = &nearest.choice;
    let diagnostic = if let Some(&index) = nearest.unbound.first() {
        let start: usize = words[..index].iter().map(|word| word.text.len() + 1).sum();
        // Spaces between the words would put them elsewhere.
        let place = if span.range().len() == spelling.len() {
            Span::new(span.start() + start - 1, span.start() + start + words[index].text.len())
        } else {
            span
        };
        stray_word(&bindings, choice, words[index].text, place)
    } else if let Some(slot) = nearest.missing().next() {
        let wanted = dotted(choice.form.slots[slot].words);
        Diagnostic::error(span, format!("`{spelling}` needs {wanted}"))
    } else {
        // Some rules break only once every set of operands has been tried.
        let whole = choice.with_each_operand_set().next().filter(|_| choice.keeps_rules());
        let choice = whole.as_ref().unwrap_or(choice);
        let rule = choice.broken_rules().next().map(|rule| broken(choice, rule));
        Diagnostic::error(span, rule.unwrap_or_else(|| format!("`{spelling}` has no form")))
    };
    ErrorKind::Modifiers.of(with_syntax(diagnostic, choice.form))
}

fn unknown_instruction(words: &[Word<'_>], span: Span) -> Error {
    let first = words[0].text;
    let siblings = Descriptor::starting_with(first);
    let diagnostic = if siblings.is_empty() {
        let names = Descriptor::all().map(|form| form.slots[0].words);
        let message = format!("unknown instruction `{}`", excerpt(first));
        Diagnostic::error(span, message).with_nearest(first, names)
    } else {
        // The first word that no mnemonic has in its place is the one to mend.
        let fits = |form: &Descriptor, count: usize| {
            form.mnemonic > count
                && form
                    .slots
                    .iter()
                    .zip(&words[..count])
                    .all(|(slot, word)| slot.take(word.text).is_some())
        };
        let known = (1..=words.len()).rfind(|&count| siblings.iter().any(|form| fits(form, count)));
        let known = known.unwrap_or(1);
        let forms = siblings.iter().filter(|form| fits(form, known));
        let mut next: Vec<_> = forms.flat_map(|form| form.slots[known].words()).collect();
        sort::ascending(&mut next);
        next.dedup();
        let name =
            |count| words.iter().take(count).map(|word| word.text).collect::<Vec<_>>().join(".");
        Diagnostic::error(span, format!("unknown instruction `{}`", excerpt(name(known + 1))))
            .with_help(format!("`{}` goes on with {}", name(known), dotted(&next.join("|"))))
            .with_nearest(words.get(known).map_or("", |word| word.text), next)
    };
    ErrorKind::UnknownInstruction.of(diagnostic)
}

/// Says why `word`, at `place`, has no slot in `choice`, which is the nearest of `bindings`.
fn stray_word(bindings: &[Binding], choice: &Choice, word: &str, place: Span) -> Diagnostic {
    let (form, mnemonic) = (choice.form, choice.mnemonic());
    let forms = || bindings.iter().map(|binding| binding.choice.form);
    let slots = form.slots.iter().zip(&choice.words).skip(form.mnemonic);
    let rival =
        slots.filter(|(slot, _)| slot.take(word).is_some()).map(|(_, own)| *own).next_back();
    let message = match rival {
        Some("") => format!("`.{word}` is out of order"),
        Some(rival) if rival == word => format!("`.{word}` is there once too often"),
        Some(rival) => format!("`.{word}` does not go with `.{rival}`"),
        None if forms().any(|form| form.takes(word)) => {
            format!("`.{word}` does not go with `{}`", choice.spelling(usize::MAX))
        }
        None => {
            let message = format!("`{mnemonic}` has no modifier `.{}`", excerpt(word));
            let slots = forms().flat_map(|form| &form.slots[form.mnemonic..]);
            return Diagnostic::error(place, message)
                .with_nearest(word, slots.flat_map(|slot| slot.words()));
        }
    };
    Diagnostic::error(place, message)
}

/// Why `pieces` fit no plan of `spelling`. The instruction stands at `span`.
pub(crate) fn explain_operands(spelling: &Spelling, pieces: &[Piece], span: Span) -> Error {
    let faults = |plan: &Plan| {
        let pairs = plan.operands.iter().zip(pieces);
        pairs.filter(|(expected, piece)| expected.check_piece(piece).is_err()).count()
    };
    let nearest = (spelling.plans.iter())
        .min_by_key(|plan| (plan.operands.len().abs_diff(pieces.len()), faults(plan)))
        .expect("the spelling has a plan");
    let choice = &nearest.choice;
    let mut forbidden = choice.with_each_operand_set().filter(|choice| !choice.keeps_rules());
    let diagnostic = if nearest.operands.len() == pieces.len() {
        let mut pairs = nearest.operands.iter().zip(pieces);
        let fault = pairs.find_map(|(expected, piece)| {
            Some(Diagnostic::error(
                piece.span,
                describe_mismatch(expected, expected.check_piece(piece).err()?),
            ))
        });
        fault.expect("the plan does not fit")
    } else if let Some(choice) = forbidden.find(|choice| Plan::new(choice.clone()).fits(pieces)) {
        let rule = choice.broken_rules().next().expect("the set is forbidden");
        Diagnostic::error(span, broken(&choice, rule))
    } else {
        let mut counts: Vec<_> = spelling.plans.iter().map(|plan| plan.operands.len()).collect();
        sort::ascending(&mut counts);
        counts.dedup();
        let noun = if counts == [1] { "operand" } else { "operands" };
        let (name, counts) =
            (choice.spelling(usize::MAX), one_of(counts.iter().map(usize::to_string)));
        Diagnostic::error(span, format!("`{name}` takes {counts} {noun}, not {}", pieces.len()))
    };
    ErrorKind::Operands.of(with_syntax(diagnostic, choice.form))
}

fn describe_mismatch(expected: &Expected, why: Mismatch) -> String {
    let Expected { spec, case, lengths, .. } = expected;
    let vector = || format!("a vector of length {}", one_of(lengths.iter().map(usize::to_string)));
    let demand = match why {
        Mismatch::Link => match spec.link {
            Link::Comma => "must follow a comma, outside any group".to_owned(),
            Link::Pipe => "must follow a `|`".to_owned(),
            Link::Open => "must start a group in brackets".to_owned(),
            Link::Inner => "must be inside the brackets".to_owned(),
        },
        Mismatch::Length => format!("must be {}", vector()),
        Mismatch::Range => format!("must be {}", case.describe_ranges()),
        Mismatch::Selector if case.selectors.is_empty() => "takes no such selector".to_owned(),
        Mismatch::Selector => format!("takes the selector {}", dotted(case.selectors)),
        Mismatch::Negation => "cannot be negated so".to_owned(),
        Mismatch::Unified => "cannot be `.unified`".to_owned(),
        Mismatch::Kind => {
            let scalar = match spec.shape {
                Shape::Address => "an address in brackets",
                Shape::List => "a list in parentheses",
                Shape::Value if case.has(Trait::OnlySink) => "`_`",
                Shape::Value if case.has(Trait::Constant) => "a constant",
                Shape::Value if case.has(Trait::Label) || case.has(Trait::BranchTable) => "a label",
                Shape::Value if spec.role == super::Role::Named => "a name",
                Shape::Value if expected.takes_constant() => "a register or a constant",
                Shape::Value => "a register",
            };
            match case.has(Trait::Braced)
                || lengths.iter().all(|&length| length > 1) && !lengths.is_empty()
            {
                true => format!("must be {}, each element {scalar}", vector()),
                false => format!("must be {scalar}"),
            }
        }
    };
    format!("operand `{}` {demand}", spec.name)
}

fn with_syntax(diagnostic: Diagnostic, form: &Descriptor) -> Diagnostic {
    match diagnostic.help {
        Some(_) => diagnostic,
        None => diagnostic.with_help(format!("the nearest form is `{}`", form.syntax)),
    }
}

/// Turns `a|b` into "`.a` or `.b`".
fn dotted(words: &str) -> String {
    one_of(words.split('|').map(|word| format!("`.{word}`")))
}

/// Says how `choice` breaks `rule`, as in "`.sat` needs `.s32`".
fn broken(choice: &Choice, rule: &Rule) -> String {
    format!("{} needs {}", found(choice, rule.when), wanted(choice.form, rule.needs))
}

/// What in `choice` makes `condition` hold.
fn found(choice: &Choice, condition: Condition) -> String {
    match condition {
        Condition::Any(options) => match options.iter().find(|&&option| choice.holds(option)) {
            Some(&option) => found(choice, option),
            None => String::new(),
        },
        Condition::All(parts) => {
            parts.iter().map(|&part| found(choice, part)).collect::<Vec<_>>().join(" with ")
        }
        Condition::Present { name, .. } | Condition::Is { name, .. } => match choice.word(name) {
            Some("") => wanted(choice.form, Condition::Present { name, wanted: false }),
            Some(word) => format!("`.{word}`"),
            None => wanted(choice.form, condition),
        },
    }
}

/// `condition` in words.
pub(super) fn wanted(form: &Descriptor, condition: Condition) -> String {
    let joined = |parts: &[Condition], glue| {
        parts.iter().map(|&part| wanted(form, part)).collect::<Vec<_>>().join(glue)
    };
    let no = |positive: bool| if positive { "" } else { "no " };
    match condition {
        Condition::Any(options) => joined(options, ", or "),
        Condition::All(parts) => joined(parts, " and "),
        Condition::Is { name, words, wanted: positive } => {
            // Where two slots share words, the words alone do not say which is meant.
            let takers = form
                .slots
                .iter()
                .filter(|slot| words.split('|').any(|word| slot.take(word).is_some()));
            let role = if takers.count() > 1 { format!(" as its {name}") } else { String::new() };
            format!("{}{}{role}", no(positive), dotted(words))
        }
        Condition::Present { name, wanted: positive } => {
            match form.slots.iter().find(|slot| slot.name == name) {
                Some(slot) => format!("{}{}", no(positive), dotted(slot.words)),
                None => format!("{}operand `{name}`", no(positive)),
            }
        }
    }
}
