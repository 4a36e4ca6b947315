//! Descriptions of operands, such as `written type[vec] wider` or `const 0..=15 if sat`.
//!
//! A description starts from what the syntax line implies, and each of its words changes one
//! property. An operand may have several descriptions, which become its cases.

use isaforge_core::Diagnostic;

use super::condition::{self, Scope};
use super::enums::STATE_SPACE;
use super::model::{
    Case, Factor, Formula, Operand, Operator, Role, Rule, Shape, Step, Trait, TypeRef, ValueRange,
};
use super::notation;
use super::schema::{self, StringOr};
use super::source::{Definition, Definitions, Source};

const ROLES: [(&str, Role); 4] = [
    ("read", Role::Read),
    ("written", Role::Write),
    ("updated", Role::ReadWrite),
    ("named", Role::Named),
];

const TRAITS: [(&str, Trait); 15] = [
    ("const", Trait::Constant),
    ("reg", Trait::Register),
    ("label", Trait::Label),
    ("sink", Trait::Sink),
    ("only_sink", Trait::OnlySink),
    ("special", Trait::Special),
    ("symbol", Trait::Symbol),
    ("wider", Trait::Wider),
    ("or_pred", Trait::OrPredicate),
    ("parts", Trait::Parts),
    ("packed", Trait::Packed),
    ("branch_table", Trait::BranchTable),
    ("function", Trait::Function),
    ("prototype", Trait::Prototype),
    ("sized", Trait::Sized),
];

const OPERATORS: [char; 3] = ['*', '/', '-'];

/// The type of an operand that takes any.
const ANY: &str = "any";

/// Resolves one operand of a syntax line, and adds the rules of its `with` clauses to `rules`.
/// `tables` hold the descriptions: the form's, the family's and the common ones.
pub(super) fn resolve<'a>(
    scope: &Scope<'_, 'a>,
    written: &notation::Operand<'a>,
    tables: [&Definitions<'a, schema::Operand>; 3],
    rules: &mut Vec<Rule>,
) -> Result<Operand, Diagnostic> {
    let definitions = tables.into_iter().filter_map(|table| table.get(written.name.text));
    let descriptions: Vec<Vec<Source<'a>>> = definitions.map(description_lines).collect();
    // The innermost definition decides all else, but one that names no role keeps an outer one's.
    let first_words = descriptions.iter().flatten().filter_map(|line| line.text.split(' ').next());
    let role = first_words.filter_map(|word| lookup(&ROLES, word)).next().unwrap_or(Role::Read);

    let base = base_case(scope, written)?;
    let mut cases: Vec<Case> = Vec::new();
    for mut line in descriptions.into_iter().next().unwrap_or_default() {
        if cases.last().is_some_and(|case| case.when.is_empty()) {
            return Err(line.error("the description before this one has no `if`, and hides it"));
        }
        if let Some((before, partner)) = line.split_once(" with ") {
            line = before;
            if written.optional {
                let is_given = vec![vec![condition::presence(written.name.text)]];
                rules.extend(condition::equivalence(is_given, scope.condition(partner)?));
            }
        }
        let (words, when) = scope.conditional(line)?;
        let mut case = Case { when, ..base.clone() };
        for word in words.text.split_whitespace() {
            apply_word(scope, written.shape, words.part(word), &mut case)?;
        }
        cases.push(case);
    }
    if cases.last().is_none_or(|case| !case.when.is_empty()) {
        cases.push(base);
    }
    let notation::Operand { name, link, shape, optional, .. } = *written;
    Ok(Operand { name: name.text.to_owned(), link, shape, optional, role, cases })
}

fn lookup<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == word).map(|&(_, value)| value)
}

fn description_lines<'a>(definition: &Definition<'a, schema::Operand>) -> Vec<Source<'a>> {
    let Definition { file, value, .. } = *definition;
    match value.get_ref() {
        StringOr::String(line) => vec![Source::within(file, value, line)],
        StringOr::Other(lines) => lines.iter().map(|line| Source::new(file, line)).collect(),
    }
}

/// What the syntax line alone says: the operand has the form's first type or state space.
fn base_case<'a>(
    scope: &Scope<'_, 'a>,
    written: &notation::Operand<'a>,
) -> Result<Case, Diagnostic> {
    let mut case = Case::default();
    let mut modifiers = scope.slots[1..].iter();
    if written.shape != Shape::List
        && let Some(slot) = modifiers.find(|slot| are_types(scope, written.shape, &slot.words))
    {
        case.ty = Some(if slot.has_field() {
            TypeRef::Of(slot.name.clone())
        } else {
            TypeRef::Fixed(slot.words[0].clone())
        });
    }
    if written.negatable {
        case.traits.push(Trait::Negatable);
    }
    match written.suffix {
        None => {}
        Some(suffix) if written.shape == Shape::Address && suffix.text == "unified" => {
            case.traits.push(Trait::Unified);
        }
        Some(suffix) => {
            let known = &scope.common.selectors;
            let Some(selectors) = known.get(suffix.text) else {
                return Err(suffix.unknown("selector", known.keys().copied()));
            };
            case.selectors = Some(selectors.value.get_ref().clone());
        }
    }
    Ok(case)
}

/// Whether `word` is a state space, for an address, or else a data type.
fn is_type(scope: &Scope<'_, '_>, shape: Shape, word: &str) -> bool {
    match shape {
        Shape::Address => scope.common.enums.words_of(STATE_SPACE).any(|space| space == word),
        Shape::Value | Shape::List => scope.common.is_data_type(word),
    }
}

fn are_types(scope: &Scope<'_, '_>, shape: Shape, words: &[String]) -> bool {
    words.iter().all(|word| is_type(scope, shape, word))
}

/// What stands between `open` and `close`, if `source` starts and ends with them.
fn enclosed<'a>(source: Source<'a>, open: &str, close: char) -> Option<Source<'a>> {
    Some(source.part(source.text.strip_prefix(open)?.strip_suffix(close)?))
}

/// Applies one word of a description to `case`.
fn apply_word<'a>(
    scope: &Scope<'_, 'a>,
    shape: Shape,
    word: Source<'a>,
    case: &mut Case,
) -> Result<(), Diagnostic> {
    if let Some(found) = lookup(&TRAITS, word.text) {
        case.traits.push(found);
    } else if word.text.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
        case.ranges = word.split("|").map(value_range).collect::<Result<_, _>>()?;
    } else if let Some(space) = enclosed(word, "in(", ')') {
        case.variable_space = type_ref(scope, Shape::Address, space)?;
    } else if lookup(&ROLES, word.text).is_none() {
        apply_type(scope, shape, word, case)?;
    }
    Ok(())
}

/// Applies `u32`, `type[vec]` or `f16x2{2|4}` to `case`.
fn apply_type<'a>(
    scope: &Scope<'_, 'a>,
    shape: Shape,
    word: Source<'a>,
    case: &mut Case,
) -> Result<(), Diagnostic> {
    let (ty, suffix) = word.text.split_at(word.text.find(['[', '{']).unwrap_or(word.text.len()));
    case.ty = type_ref(scope, shape, word.part(ty))?;
    if suffix.is_empty() {
        return Ok(());
    }
    let suffix = word.part(suffix);
    let Some(lengths) = enclosed(suffix, "[", ']').or(enclosed(suffix, "{", '}')) else {
        return Err(suffix.error("a length is closed, and has no spaces"));
    };
    case.lengths = lengths.split("|").map(|text| formula(scope, text)).collect::<Result<_, _>>()?;
    if suffix.text.starts_with('{') {
        case.traits.push(Trait::Braced);
    }
    Ok(())
}

/// Reads a type, a modifier that holds one, or `double(modifier)`. `any` gives `None`.
fn type_ref<'a>(
    scope: &Scope<'_, 'a>,
    shape: Shape,
    source: Source<'a>,
) -> Result<Option<TypeRef>, Diagnostic> {
    let doubled = enclosed(source, "double(", ')');
    let name = doubled.unwrap_or(source);
    let typed_slots =
        scope.slots.iter().filter(|slot| slot.has_field() && are_types(scope, shape, &slot.words));
    let slot_names: Vec<&str> = typed_slots.map(|slot| slot.name.as_str()).collect();
    let text = name.text.to_owned();
    if slot_names.contains(&name.text) {
        Ok(Some(if doubled.is_some() { TypeRef::Double(text) } else { TypeRef::Of(text) }))
    } else if is_type(scope, shape, source.text) || scope.common.is_data_type(source.text) {
        // An address has a data type where it is in no state space, as in tensor memory.
        Ok(Some(TypeRef::Fixed(text)))
    } else if source.text == ANY {
        Ok(None)
    } else {
        let keywords = ROLES.map(|(word, _)| word).into_iter().chain(TRAITS.map(|(word, _)| word));
        let what =
            if shape == Shape::Address { "state space or keyword" } else { "type or keyword" };
        Err(name.unknown(what, keywords.chain(slot_names)))
    }
}

/// Reads `4`, `0..=15`, or `24..=256/8` for steps of 8.
fn value_range(source: Source<'_>) -> Result<ValueRange, Diagnostic> {
    let (bounds, step) = source.text.split_once('/').unwrap_or((source.text, "1"));
    let (low, high) = bounds.split_once("..=").unwrap_or((bounds, bounds));
    match (low.parse(), high.parse(), step.parse()) {
        (Ok(low), Ok(high), Ok(step @ 1..)) if low <= high => Ok(ValueRange { low, high, step }),
        _ => Err(source.error("a range has the form `4`, `0..=15` or `24..=256/8`")),
    }
}

/// Reads `shape.m*shape.k/64`, `dim-1` or `vec`.
fn formula<'a>(scope: &Scope<'_, 'a>, source: Source<'a>) -> Result<Formula, Diagnostic> {
    let written = source.text.matches(OPERATORS).map(|sign| match sign {
        "*" => Operator::Times,
        "/" => Operator::Over,
        _ => Operator::Minus,
    });
    let operators = std::iter::once(Operator::Times).chain(written);
    let mut steps = Formula::new();
    for (operator, text) in operators.zip(source.text.split(OPERATORS)) {
        steps.push(Step { operator, factor: factor(scope, source.part(text))? });
    }
    Ok(steps)
}

fn factor<'a>(scope: &Scope<'_, 'a>, source: Source<'a>) -> Result<Factor, Diagnostic> {
    if let Ok(number @ 1..) = source.text.parse::<u16>() {
        return Ok(Factor::Number(number.into()));
    }
    let (name, marker) = source.text.split_once('.').unwrap_or((source.text, ""));
    let slot = scope.choice(source.part(name))?;
    let mut numbers = Vec::new();
    for word in &slot.words {
        match number_in(word, marker) {
            Some(number) => numbers.push(number),
            None => return Err(source.error(format!("`.{word}` holds no such number"))),
        }
    }
    Ok(Factor::InWord { text: source.text.to_owned(), slot: slot.name.clone(), numbers })
}

/// The number that follows `marker` in `word`: 8 for `n` in `m16n8k4`. The empty marker finds the
/// first number, and `last` the last.
fn number_in(word: &str, marker: &str) -> Option<u32> {
    let is_separator = |character: char| !character.is_ascii_digit();
    let mut numbers = word.split(is_separator).filter(|digits| !digits.is_empty());
    let digits = match marker {
        "" => numbers.next(),
        "last" => numbers.next_back(),
        _ => word.split(marker).nth(1)?.split(is_separator).next(),
    };
    digits?.parse().ok()
}
