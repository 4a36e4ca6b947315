//! Targets, and the conditions that make a fact hold on some of them.
//!
//! Each target in each of its modes is a *variant*, and a condition comes to a set of those. A
//! declaration is not resolved once for every variant: a [`View`] resolves it for one, and finds the
//! others for which the result would be the same.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use heck::ToShoutySnakeCase;
use indexmap::IndexMap;

use super::schema::Choice;
use super::source::{Item, Source, Word, check_names, report_unknown};
use crate::load::{File, Grammar, Report};

/// A set of variants.
pub(super) type Set = u128;

/// A target in one of its modes.
#[derive(Clone, Debug, Default)]
pub(super) struct Variant {
    pub(super) name: String,
    pub(super) aliases: Vec<String>,
    pub(super) mode: String,
    pub(super) generation: usize,
    pub(super) features: u64,
    pub(super) values: IndexMap<String, i64>,
}

/// One alternative of a condition: all of it must hold.
#[derive(Debug, Default)]
struct Term {
    set: Set,
    /// The options that the row must have, and those that it must lack.
    needs: u128,
    forbids: u128,
    /// Parameters, and whether each must be given.
    params: Vec<(String, bool)>,
}

#[derive(Debug)]
pub(super) struct Targets<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) variants: Vec<Variant>,
    pub(super) generations: Vec<&'a str>,
    /// What each target, generation, feature and mode stands for in a condition.
    pub(super) tags: IndexMap<&'a str, Set>,
    conditions: RefCell<HashMap<String, Rc<[Term]>>>,
}

impl<'a> Targets<'a> {
    pub(super) fn new(source: &'a Source<'a>) -> Option<Self> {
        let (report, settings) = (source.report, source.settings);
        let generations: Vec<_> =
            settings.value.generations.iter().map(|name| settings.word(name)).collect();
        let mut known = IndexMap::<&str, Processor>::new();
        for (&name, target) in &source.targets.items {
            let like = target.value.like.as_ref().map(|like| target.word(like));
            let base = like.and_then(|like| {
                let found = known.get(like.text).cloned();
                found.or_else(|| {
                    report_unknown(report, "earlier target", like, known.keys().copied());
                    None
                })
            });
            known.insert(
                name,
                describe(source, &generations, name, target, base.unwrap_or_default()),
            );
        }
        let mut variants = Vec::new();
        let mut modes = IndexMap::new();
        for Processor { variant, modes: own } in known.values() {
            variants.extend(own.is_empty().then(|| variant.clone()));
            variants.extend(
                own.iter().map(|mode| Variant { mode: mode.text.into(), ..variant.clone() }),
            );
            modes.extend(own.iter().map(|mode| (mode.text, *mode)));
        }
        if !(1..=Set::BITS as usize).contains(&variants.len()) {
            let message = "a grammar has 1 to 128 `[targets]`, counting each of their modes";
            return report.fail(settings.span, message);
        }
        let having = |has: &dyn Fn(&Variant) -> bool| -> Set {
            (0..).zip(&variants).filter(|(_, variant)| has(variant)).map(|(at, _)| 1 << at).sum()
        };
        let mut tags = IndexMap::new();
        let mut tag = |name: Word<'a>, set: Set| {
            let is_other = tags.insert(name.text, set).is_some_and(|other| other != set);
            if is_other || source.options.items.contains_key(name.text) {
                report.error(name.span, format!("`{}` has two meanings in a condition", name.text));
            }
        };
        for (at, &name) in generations.iter().enumerate() {
            tag(name, having(&|variant| variant.generation == at));
        }
        for (at, name) in source.features.names().take(64).enumerate() {
            tag(name, having(&|variant| variant.features >> at & 1 != 0));
        }
        modes.values().for_each(|&name| tag(name, having(&|variant| variant.mode == name.text)));
        source
            .targets
            .names()
            .for_each(|name| tag(name, having(&|variant| variant.name == name.text)));
        check_names(report, generations.iter().copied(), |name| name.to_shouty_snake_case());
        let generations = generations.iter().map(|name| name.text).collect();
        Some(Self { source, variants, generations, tags, conditions: RefCell::default() })
    }

    pub(super) fn all(&self) -> Set {
        Set::MAX >> (Set::BITS as usize - self.variants.len())
    }

    /// The name of some target in `set`, for a message.
    pub(super) fn example(&self, set: Set) -> &str {
        &self.variants[set.trailing_zeros() as usize].name
    }

    fn condition(&self, condition: Word<'_>) -> Rc<[Term]> {
        if let Some(known) = self.conditions.borrow().get(condition.text) {
            return known.clone();
        }
        let terms: Option<Rc<[Term]>> =
            condition.text.split('|').map(|term| self.term(condition.part(term))).collect();
        // A wrong condition is not kept, so that each of its uses is reported.
        let Some(terms) = terms else { return Rc::default() };
        self.conditions.borrow_mut().insert(condition.text.into(), terms.clone());
        terms
    }

    fn term(&self, text: Word<'_>) -> Option<Term> {
        let mut term = Term { set: self.all(), ..Term::default() };
        for atom in text.text.split('&').map(str::trim) {
            let (name, wanted) = atom.strip_prefix('!').map_or((atom, true), |name| (name, false));
            if let Some(param) = name.strip_prefix('$') {
                term.params.push((param.to_owned(), wanted));
            } else if let Some(option) = self.source.options.items.get_index_of(name) {
                let options = if wanted { &mut term.needs } else { &mut term.forbids };
                *options |= 1 << (option % 128);
            } else {
                let set = self.atom(text.part(name))?;
                term.set &= if wanted { set } else { !set };
            }
        }
        Some(term)
    }

    fn atom(&self, atom: Word<'_>) -> Option<Set> {
        let report = self.source.report;
        let generation = |name: &str| {
            let found = self.generations.iter().position(|&known| known == name);
            found.or_else(|| {
                report_unknown(
                    report,
                    "generation",
                    Word { text: name, ..atom },
                    self.generations.clone(),
                );
                None
            })
        };
        let range = if let Some(first) = atom.text.strip_suffix('+') {
            generation(first)?..self.generations.len()
        } else if let Some((first, last)) = atom.text.split_once("..") {
            generation(first)?..generation(last)? + 1
        } else {
            let known = self.tags.keys().chain(self.source.options.items.keys()).copied();
            return self.tags.get(atom.text).copied().or_else(|| {
                report_unknown(report, "target, generation, feature, mode or option", atom, known);
                None
            });
        };
        Some(range.map(|at| self.tags[self.generations[at]]).fold(0, |all, set| all | set))
    }

    /// The variants on which a condition holds, whatever the row.
    pub(super) fn set(&self, condition: Word<'_>) -> Set {
        let terms = self.condition(condition);
        if terms.iter().any(|term| term.needs | term.forbids != 0 || !term.params.is_empty()) {
            let message = "options and parameters can be tested only within a signature";
            self.source.report.error(condition.span, message);
        }
        terms.iter().fold(0, |all, term| all | term.set)
    }

    /// Each value of a choice, with the variants for which it is the one.
    pub(super) fn cases<'c, T>(&self, file: &File, choice: &'c Choice<T>) -> Vec<(Set, &'c T)> {
        let mut left = self.all();
        let cases = choice.cases().map(|(when, value)| {
            let set = left & when.as_ref().map_or(Set::MAX, |when| self.set(Word::new(file, when)));
            left &= !set;
            (set, value)
        });
        cases.filter(|(set, _)| *set != 0).collect()
    }

    /// A view from the first variant of `set`.
    pub(super) fn view(&self, set: Set) -> View<'_, 'a> {
        View { targets: self, variant: 1 << set.trailing_zeros(), same: Cell::new(self.all()) }
    }

    /// Calls `resolve` as few times as it takes to cover `set`.
    pub(super) fn cover<T>(
        &self,
        mut set: Set,
        mut resolve: impl FnMut(&View<'_, 'a>) -> T,
    ) -> Vec<(Set, T)> {
        let mut results = Vec::new();
        while set != 0 {
            let view = self.view(set);
            let result = resolve(&view);
            results.push((view.same.get() & set, result));
            set &= !view.same.get();
        }
        results
    }
}

/// A target with all its modes.
#[derive(Clone, Default)]
struct Processor<'a> {
    variant: Variant,
    modes: Vec<Word<'a>>,
}

/// Puts a target's declaration on top of the target that it is `like`.
fn describe<'a>(
    source: &Source<'a>,
    generations: &[Word<'a>],
    name: &str,
    target: &Item<'a, super::schema::Target>,
    Processor { mut variant, mut modes }: Processor<'a>,
) -> Processor<'a> {
    let report = source.report;
    variant.name = name.to_owned();
    variant.aliases = target.value.aliases.iter().map(|alias| alias.get_ref().clone()).collect();
    variant.values.extend(target.value.values.clone());
    if let Some(own) = target.value.generation.as_ref().map(|own| target.word(own)) {
        match generations.iter().position(|known| known.text == own.text) {
            Some(index) => variant.generation = index,
            None => report_unknown(
                report,
                "generation",
                own,
                generations.iter().map(|known| known.text),
            ),
        }
    } else if target.value.like.is_none() && !generations.is_empty() {
        report.error(target.span, "the target needs a `generation`");
    }
    for feature in target.value.features.iter().map(|feature| target.word(feature)) {
        let dropped = feature.text.strip_prefix('!');
        let found = source.features.find(feature.part(dropped.unwrap_or(feature.text)), report);
        let bit = found.map_or(0, |(index, _)| 1 << (index % 64));
        variant.features =
            if dropped.is_some() { variant.features & !bit } else { variant.features | bit };
    }
    if let Some(own) = &target.value.modes {
        modes = own.iter().map(|mode| target.word(mode)).collect();
    }
    Processor { variant, modes }
}

/// Resolves declarations for one variant, and keeps track of the variants that would have given
/// the same answer to every condition so far. The result then holds for all of those.
#[derive(Debug)]
pub(super) struct View<'t, 'a> {
    pub(super) targets: &'t Targets<'a>,
    variant: Set,
    same: Cell<Set>,
}

impl<'a> View<'_, 'a> {
    pub(super) fn source(&self) -> &'a Source<'a> {
        self.targets.source
    }

    /// Whether this variant is in `set`. Those that would answer otherwise stop being the same.
    pub(super) fn is_in(&self, set: Set) -> bool {
        let holds = set & self.variant != 0;
        self.same.set(self.same.get() & if holds { set } else { !set });
        holds
    }

    pub(super) fn holds(&self, condition: Word<'_>) -> bool {
        self.is_in(self.targets.set(condition))
    }

    /// Like [`View::holds`], for a row that has these options and gives these parameters.
    pub(super) fn holds_for(
        &self,
        condition: Word<'_>,
        options: u128,
        given: impl Fn(Word<'_>) -> bool,
    ) -> bool {
        let terms = self.targets.condition(condition);
        let applies = |term: &&Term| {
            let is_right =
                |(text, wanted): &(String, bool)| given(Word { text, ..condition }) == *wanted;
            options & (term.needs | term.forbids) == term.needs && term.params.iter().all(is_right)
        };
        self.is_in(terms.iter().filter(applies).fold(0, |all, term| all | term.set))
    }

    /// The value of a choice on this variant, if it has one.
    pub(super) fn choose<'c, T>(&self, file: &File, choice: &'c Choice<T>) -> Option<&'c T> {
        let mut cases = choice.cases();
        let found = cases
            .find(|(when, _)| when.as_ref().is_none_or(|when| self.holds(Word::new(file, when))));
        found.map(|(_, value)| value)
    }

    /// The result for this variant among those of [`Targets::cover`].
    pub(super) fn pick<'r, T>(&self, results: &'r [(Set, T)]) -> Option<&'r T> {
        let (set, result) = results.iter().find(|(set, _)| set & self.variant != 0)?;
        self.is_in(*set).then_some(result)
    }

    /// The variants that have agreed with this one so far.
    pub(super) fn same(&self) -> Set {
        self.same.get()
    }
}

/// Reads the files of a grammar and its targets, and gives those to `work`.
pub(super) fn with_targets<T>(
    grammar: &Grammar,
    report: &Report,
    work: impl FnOnce(&Targets<'_>) -> Option<T>,
) -> Option<T> {
    let documents = super::source::read(grammar, report)?;
    work(&Targets::new(&Source::new(&documents, report))?)
}
