//! Descriptions of operands, such as `written type[vec] wider` or `const 0..=15 if sat`.

use isaforge_core::Diagnostic;

use super::common::{Definitions, STATE_SPACE};
use super::condition::{self, Scope};
use super::model::{Case, Factor, Formula, Operand, Role, Rule, Shape, Trait, TypeRef};
use super::notation;
use super::schema::{self, Source, StringOr};

const ROLES: [(&str, Role); 4] = [
    ("read", Role::Read),
    ("written", Role::Write),
    ("updated", Role::ReadWrite),
    ("named", Role::Named),
];

const TRAITS: [(&str, Trait); 10] = [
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
];

/// The type of an operand that takes any.
const ANY: &str = "any";

/// Resolves one operand of a syntax line. `tables` hold the descriptions, the form's own first.
pub(super) fn resolve<'a>(
    scope: &Scope<'_, 'a>,
    written: &notation::Operand<'a>,
    tables: [&Definitions<'a, schema::Operand>; 3],
    rules: &mut Vec<Rule>,
) -> Result<Operand, Diagnostic> {
    let descriptions = tables.map(|table| table.get(written.name.text).map(|found| lines(found)));
    let descriptions: Vec<_> = descriptions.into_iter().flatten().collect();
    // An inner description that names no role keeps the role of an outer one.
    let words = descriptions.iter().flatten().filter_map(|line| line.text.split(' ').next());
    let role = words.filter_map(|word| lookup(&ROLES, word)).next().unwrap_or(Role::Read);

    let base = base_case(scope, written)?;
    let mut cases = Vec::new();
    for &line in descriptions.first().into_iter().flatten() {
        if cases.last().is_some_and(|case: &Case| case.when.is_empty()) {
            return Err(line.error("the description before this one has no `if`, and hides it"));
        }
        let (line, with) = line.split_once(" with ").map_or((line, None), |(a, b)| (a, Some(b)));
        if let Some(with) = with.filter(|_| written.optional) {
            let given = vec![vec![condition::presence(written.name.text)]];
            rules.extend(condition::equivalence(given, scope.condition(with)?));
        }
        let (line, when) = scope.conditional(line)?;
        let mut case = Case { when, ..base.clone() };
        for word in line.text.split_whitespace() {
            describe(scope, written.shape, line.part(word), &mut case)?;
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

fn lines<'a>(
    &(file, _, operand): &(&'a crate::load::File, Source<'a>, &'a schema::Operand),
) -> Vec<Source<'a>> {
    match operand.get_ref() {
        StringOr::String(line) => vec![Source::within(file, operand, line)],
        StringOr::Other(lines) => lines.iter().map(|line| Source::new(file, line)).collect(),
    }
}

/// What the syntax line alone says: the operand has the form's first type or state space.
fn base_case<'a>(
    scope: &Scope<'_, 'a>,
    written: &notation::Operand<'a>,
) -> Result<Case, Diagnostic> {
    let fits = |word: &String| is_type(scope, written.shape, word);
    let slot = scope.slots[1..].iter().find(|slot| slot.words.iter().all(fits));
    let ty = slot.filter(|_| written.shape != Shape::List).map(|slot| match slot.has_field() {
        true => TypeRef::Of(slot.name.clone()),
        false => TypeRef::Fixed(slot.words[0].clone()),
    });
    let mut case = Case { ty, ..Case::default() };
    case.traits.extend(written.negatable.then_some(Trait::Negatable));
    match written.suffix {
        None => {}
        Some(suffix) if written.shape == Shape::Address && suffix.text == "unified" => {
            case.traits.push(Trait::Unified);
        }
        Some(suffix) => {
            let known = &scope.common.selectors;
            let unknown = || suffix.unknown("selector", known.keys().copied());
            let (_, _, pattern) = known.get(suffix.text).ok_or_else(unknown)?;
            case.selectors = Some(pattern.get_ref().clone());
        }
    }
    Ok(case)
}

/// Whether `word` is a state space, for an address, or else a data type.
fn is_type(scope: &Scope<'_, '_>, shape: Shape, word: &str) -> bool {
    match shape {
        Shape::Address => scope.common.words_of(STATE_SPACE).any(|space| space == word),
        Shape::Value | Shape::List => scope.common.is_data_type(word),
    }
}

/// Applies one word of a description to `case`.
fn describe<'a>(
    scope: &Scope<'_, 'a>,
    shape: Shape,
    word: Source<'a>,
    case: &mut Case,
) -> Result<(), Diagnostic> {
    if let Some(found) = lookup(&TRAITS, word.text) {
        case.traits.push(found);
    } else if word.text.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        case.ranges = word.split("|").map(range).collect::<Result<_, _>>()?;
    } else if lookup(&ROLES, word.text).is_none() {
        let (ty, lengths) =
            word.text.split_at(word.text.find(['[', '{']).unwrap_or(word.text.len()));
        case.ty = type_ref(scope, shape, word.part(ty))?;
        let inside = |open, close| lengths.strip_prefix(open)?.strip_suffix(close);
        if let Some(inside) = inside('[', ']').or(inside('{', '}')) {
            let formulas = word.part(inside).split("|").map(|text| formula(scope, text));
            case.lengths = formulas.collect::<Result<_, _>>()?;
            case.traits.extend(lengths.starts_with('{').then_some(Trait::Braced));
        } else if !lengths.is_empty() {
            return Err(word.part(lengths).error("a length is closed, and has no spaces"));
        }
    }
    Ok(())
}

fn type_ref<'a>(
    scope: &Scope<'_, 'a>,
    shape: Shape,
    source: Source<'a>,
) -> Result<Option<TypeRef>, Diagnostic> {
    let doubled = source.text.strip_prefix("double(").and_then(|rest| rest.strip_suffix(')'));
    let name = source.part(doubled.unwrap_or(source.text));
    let typed = |words: &[String]| words.iter().all(|word| is_type(scope, shape, word));
    let slots = scope.slots.iter().filter(|slot| slot.has_field() && typed(&slot.words));
    let text = name.text.to_owned();
    if slots.clone().any(|slot| slot.name == name.text) {
        Ok(Some(if doubled.is_some() { TypeRef::Double(text) } else { TypeRef::Of(text) }))
    } else if is_type(scope, shape, source.text) || scope.common.is_data_type(source.text) {
        Ok(Some(TypeRef::Fixed(text)))
    } else if source.text == ANY {
        Ok(None)
    } else {
        let keywords = ROLES.iter().map(|role| role.0).chain(TRAITS.iter().map(|found| found.0));
        let what =
            if shape == Shape::Address { "state space or keyword" } else { "type or keyword" };
        Err(name.unknown(what, keywords.chain(slots.map(|slot| slot.name.as_str()))))
    }
}

/// `4`, `0..=15`, or `24..=256/8` for steps of 8.
fn range(source: Source<'_>) -> Result<(i64, i64, i64), Diagnostic> {
    let (bounds, step) = source.text.split_once('/').unwrap_or((source.text, "1"));
    let (low, high) = bounds.split_once("..=").unwrap_or((bounds, bounds));
    match (low.parse(), high.parse(), step.parse()) {
        (Ok(low), Ok(high), Ok(step @ 1..)) if low <= high => Ok((low, high, step)),
        _ => Err(source.error("a range has the form `4`, `0..=15` or `24..=256/8`")),
    }
}

/// `shape.m*shape.k/64`, `dim-1` or `vec`.
fn formula<'a>(scope: &Scope<'_, 'a>, source: Source<'a>) -> Result<Formula, Diagnostic> {
    const OPERATORS: [char; 3] = ['*', '/', '-'];
    let factor = |text: &'a str| {
        if let Ok(number @ 1..) = text.parse::<u16>() {
            return Ok(Factor::Number(number.into()));
        }
        let (name, marker) = text.split_once('.').unwrap_or((text, ""));
        let slot = scope.choice(source.part(name))?;
        match slot.words.iter().find(|word| isaforge_core::names::number_in(word, marker).is_none())
        {
            Some(word) => Err(source.part(text).error(format!("`.{word}` holds no such number"))),
            None => Ok(Factor::In(slot.name.clone(), marker.to_owned())),
        }
    };
    let operators =
        std::iter::once('*').chain(source.text.chars().filter(|c| OPERATORS.contains(c)));
    operators.zip(source.text.split(OPERATORS)).map(|(op, text)| Ok((op, factor(text)?))).collect()
}
