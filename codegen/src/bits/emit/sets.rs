//! Sets of targets in words, in the notation of a grammar's conditions.

use std::collections::{HashMap, HashSet};

use super::rust::{constant, words_of};
use crate::bits::targets::{Set, Targets};

/// Knows the simple conditions from which any set is put together.
pub(super) struct Describer {
    all: Set,
    /// The plainest first.
    terms: Vec<(Set, String)>,
}

impl Describer {
    pub(super) fn new(targets: &Targets<'_>) -> Self {
        let generations = &targets.generations;
        let mut ranges = vec![(targets.all(), String::new())];
        for (first, name) in generations.iter().enumerate() {
            let mut set = 0;
            for (last, last_name) in generations.iter().enumerate().skip(first) {
                set |= targets.tags[last_name];
                ranges.push((
                    set,
                    match last {
                        _ if last == first => (*name).to_owned(),
                        _ if last + 1 == generations.len() => format!("{name}+"),
                        _ => format!("{name}..{last_name}"),
                    },
                ));
            }
        }
        // A narrower range says more where a tag makes two of them the same.
        ranges[1..].sort_by_key(|(set, _)| set.count_ones());
        let is_target = |name: &str| targets.source.targets.items.contains_key(name);
        let tags = targets.tags.iter().skip(generations.len());
        let mut terms = ranges[1..].to_vec();
        terms.extend(tags.clone().map(|(name, set)| (*set, (*name).to_owned())));
        for (range, range_name) in &ranges {
            let and = if range_name.is_empty() { "" } else { " & " };
            for (name, set) in tags.clone().filter(|(name, _)| !is_target(name)) {
                terms.push((range & set, format!("{range_name}{and}{name}")));
                terms.push((range & !set, format!("{range_name}{and}!{name}")));
            }
        }
        for (index, variant) in targets.variants.iter().enumerate() {
            terms.push((1 << index, format!("{} & {}", variant.name, variant.mode)));
        }
        let mut seen = HashSet::new();
        terms.retain(|(set, _)| *set != 0 && seen.insert(*set));
        Self { all: targets.all(), terms }
    }

    /// A condition that holds on exactly `set`, such as `gfx8..gfx9 & !cdna | gfx10`.
    pub(super) fn describe(&self, set: Set) -> String {
        match set & self.all {
            0 => return "no target".to_owned(),
            all if all == self.all => return "every target".to_owned(),
            _ => {}
        }
        let (mut left, mut chosen) = (set & self.all, Vec::new());
        while left != 0 {
            let within = self.terms.iter().filter(|(term, _)| term & !set == 0);
            let best = within.rev().max_by_key(|(term, _)| (term & left).count_ones());
            let (term, text) = best.expect("each variant has a term of its own");
            chosen.push((term.trailing_zeros(), text.as_str()));
            left &= !term;
        }
        chosen.sort_unstable();
        Vec::from_iter(chosen.into_iter().map(|(_, text)| text)).join(" | ")
    }

    /// A distinct name of a constant for each set.
    pub(super) fn names(&self, sets: Vec<Set>) -> HashMap<Set, String> {
        let mut taken = HashSet::new();
        let name_of = |set: Set| {
            let mut text = self.describe(set);
            for (sign, word) in [("..", " to "), ("+", " on "), ("|", " or "), ("!", " not ")] {
                text = text.replace(sign, word);
            }
            let mut name = constant(&words_of(&text)).to_string();
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            (set, name)
        };
        sets.into_iter().map(name_of).collect()
    }
}
