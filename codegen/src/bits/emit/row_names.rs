//! Names for the rows that forms are made of, such as `SOP1_B32_B32_GFX12`.
//!
//! A name starts with what the row is. If an earlier row has that name, it goes on with a fact in
//! which the two differ, and so on until it is free. So a name depends only on earlier rows, and a
//! row at the end of a grammar renames nothing.

use std::collections::HashMap;

use heck::ToShoutySnakeCase;
use isaforge_core::bits::Role;
use isaforge_core::bits::v1::{Layout as Marks, Shape};

use super::Emitter;
use super::rust::{constant, words_of};
use crate::bits::model::{Effects, Kind, Layout, Operand, Pattern, Rule};
use crate::bits::source::Section;
use crate::bits::targets::Set;

/// How many facts one step adds to a name at most.
const MAX_FACTS: usize = 2;

/// The name of each row, at its index in the model's pools.
pub(super) struct RowNames {
    pub(super) kinds: Vec<String>,
    pub(super) operands: Vec<String>,
    pub(super) patterns: Vec<String>,
    pub(super) rules: Vec<String>,
    pub(super) layouts: Vec<String>,
    pub(super) effects: Vec<String>,
}

/// What a row may be called by.
struct Description {
    stem: String,
    /// Lists of facts, the most telling first. All rows of a table have as many lists.
    facts: Vec<Vec<String>>,
}

impl Description {
    /// What tells it from `other`, if anything in its facts does.
    fn difference(&self, other: &Self) -> Option<String> {
        let lacking = |facts: &[String], others: &[String]| {
            let own = facts.iter().filter(|fact| !others.contains(fact));
            Vec::from_iter(own.take(MAX_FACTS).map(String::as_str)).join(" ")
        };
        for (own, theirs) in self.facts.iter().zip(&other.facts) {
            let (gained, lost) = (lacking(own, theirs), lacking(theirs, own));
            if !gained.is_empty() {
                return Some(gained);
            }
            if !lost.is_empty() {
                return Some(format!("no {lost}"));
            }
        }
        None
    }
}

/// A distinct name of a constant for each description. `reserved` is that of their table.
fn distinct_names(reserved: &str, all: impl Iterator<Item = Description>) -> Vec<String> {
    let all = Vec::from_iter(all);
    let spell = |text: &str| constant(&words_of(text)).to_string();
    let (mut holders, mut names) = (HashMap::<String, &Description>::new(), Vec::new());
    // The last number that each name was given, so that many equal rows take linear time.
    let mut numbers = HashMap::<String, usize>::new();
    for description in &all {
        let mut name = spell(&description.stem);
        while let Some(fact) = holders.get(&name).and_then(|holder| description.difference(holder))
        {
            name = format!("{name}_{}", words_of(&fact).to_shouty_snake_case());
        }
        let (base, number) = (name.clone(), numbers.entry(name.clone()).or_insert(1));
        while name == reserved || holders.contains_key(&name) {
            *number += 1;
            name = format!("{base}_{number}");
        }
        holders.insert(name.clone(), description);
        names.push(name);
    }
    names
}

/// The names of the bits that are set in `bits`.
pub(super) fn names_in<'s>(
    section: &Section<'s, String>,
    bits: u128,
) -> impl Iterator<Item = &'s str> {
    let all = section.items.keys().take(u128::BITS as usize).enumerate();
    all.filter(move |(index, _)| bits >> index & 1 != 0).map(|(_, name)| *name)
}

fn facts(all: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    all.into_iter().map(|fact| fact.to_string()).filter(|fact| !fact.is_empty()).collect()
}

fn verb(role: Role) -> &'static str {
    match role {
        Role::Read => "reads",
        Role::Write => "writes",
        Role::ReadWrite => "modifies",
        _ => "names",
    }
}

/// The targets of the first form that uses each row. A row that no form uses has none.
struct FirstUses {
    kinds: Vec<Set>,
    operands: Vec<Set>,
    layouts: Vec<Set>,
    patterns: Vec<Set>,
    /// The index of the first layout of each pattern.
    pattern_layouts: HashMap<usize, usize>,
}

impl Emitter<'_, '_> {
    pub(super) fn row_names(&self) -> RowNames {
        let (pools, first) = (&self.model.pools, self.first_uses());
        let kinds = pools.kinds.iter().zip(&first.kinds);
        let operands = pools.operands.iter().zip(&first.operands);
        let layouts = pools.layouts.iter().zip(&first.layouts);
        let patterns = pools.patterns.iter().enumerate().map(|(index, pattern)| {
            let layout = first.pattern_layouts.get(&index).map(|&layout| &pools.layouts[layout]);
            self.describe_pattern(pattern, layout, first.patterns[index])
        });
        RowNames {
            kinds: distinct_names("", kinds.map(|(kind, &set)| self.describe_kind(kind, set))),
            operands: distinct_names(
                "OPERANDS",
                operands.map(|(operand, &set)| self.describe_operand(operand, set)),
            ),
            patterns: distinct_names("PATTERNS", patterns),
            rules: distinct_names("", pools.rules.iter().map(|rule| self.describe_rule(rule))),
            layouts: distinct_names(
                "LAYOUTS",
                layouts.map(|(layout, &set)| self.describe_layout(layout, set)),
            ),
            effects: distinct_names(
                "EFFECTS",
                pools.effects.iter().map(|effects| self.describe_effects(effects)),
            ),
        }
    }

    fn first_uses(&self) -> FirstUses {
        let pools = &self.model.pools;
        let mut first = FirstUses {
            kinds: vec![0; pools.kinds.len()],
            operands: vec![0; pools.operands.len()],
            layouts: vec![0; pools.layouts.len()],
            patterns: vec![0; pools.patterns.len()],
            pattern_layouts: HashMap::new(),
        };
        // From the last form back, so that the first has the last word.
        for form in self.model.forms.iter().rev() {
            let layout = self.model.layout(form);
            first.layouts[form.layout] = form.set;
            first.patterns[layout.pattern] = form.set;
            first.pattern_layouts.insert(layout.pattern, form.layout);
            for &operand in &layout.operands {
                first.operands[operand] = form.set;
                first.kinds[pools.operands[operand].kind] = form.set;
            }
        }
        first
    }

    /// The generation of the first variant of `set`; empty if the grammar has no generations.
    fn generation(&self, set: Set) -> &str {
        let first = self.targets.variants.get(set.trailing_zeros() as usize);
        let generation = first.and_then(|first| self.targets.generations.get(first.generation));
        generation.copied().unwrap_or_default()
    }

    /// Where a row starts to hold: its generation, then its mode, and then its target.
    fn origin(&self, set: Set) -> [Vec<String>; 3] {
        let first = self.targets.variants.get(set.trailing_zeros() as usize);
        [
            facts([self.generation(set)]),
            facts(first.map(|first| &first.mode)),
            facts(first.map(|first| &first.name)),
        ]
    }

    fn describe_kind(&self, kind: &Kind, set: Set) -> Description {
        let width = match kind.shape {
            Shape::Number(number) => Some(format!("{} bits", number.width)),
            _ => None,
        };
        let traits = names_in(&self.targets.source.traits, kind.traits.into());
        let presence = [(kind.optional, "optional"), (kind.always, "always")];
        let mut all = vec![
            facts(width),
            facts([format!("x{}", kind.size)]),
            facts(traits),
            facts(presence.into_iter().filter(|&(holds, _)| holds).map(|(_, word)| word)),
            facts([&kind.keyword]),
            facts([format!("default {}", kind.default)]),
        ];
        all.extend(self.origin(set));
        let name = if kind.name.is_empty() { "text" } else { &kind.name };
        Description { stem: name.to_owned(), facts: all }
    }

    fn describe_operand(&self, operand: &Operand, set: Set) -> Description {
        let kind = &self.model.pools.kinds[operand.kind];
        let parts = self.targets.source.parts.items.iter().filter(|(_, part)| {
            let mut pieces = operand.owned.iter().chain(&operand.watched);
            pieces.any(|piece| piece.shift == part.value.at)
        });
        let mut stem = match &*operand.name {
            "" => format!("text {}", kind.keyword),
            name => name.to_owned(),
        };
        for part in kind.name.split('.').filter(|&part| part != operand.name) {
            stem = format!("{stem} {part}");
        }
        // Were the role only a fact, it would be left out of whichever name came first.
        if operand.role != Role::Read {
            stem = format!("{stem} {:?}", operand.role);
        }
        let mut all = vec![
            facts(operand.owned.first().map(|piece| format!("at{}", piece.at))),
            facts(parts.map(|(name, _)| name)),
            facts(operand.before.contains(',').then_some("comma")),
        ];
        all.extend(self.origin(set));
        Description { stem, facts: all }
    }

    fn describe_pattern(
        &self,
        pattern: &Pattern,
        layout: Option<&Layout>,
        set: Set,
    ) -> Description {
        let operands = layout.map(|layout| &layout.operands[..]).unwrap_or_default();
        let operands = operands.iter().map(|&operand| &self.model.pools.operands[operand]);
        let fields = operands.clone().map(|operand| &operand.name);
        let pieces = operands.flat_map(|operand| &operand.owned);
        let set_bits = (0..u32::from(pattern.size) * 8).filter(|&bit| pattern.value.has(bit));
        let [_, mode, target] = self.origin(set);
        Description {
            stem: format!(
                "{} {}",
                self.model.encodings[pattern.encoding].name,
                self.generation(set)
            ),
            facts: vec![
                facts(fields),
                facts(pieces.map(|piece| format!("at{}", piece.at))),
                facts(set_bits.map(|bit| format!("bit{bit}"))),
                mode,
                target,
            ],
        }
    }

    fn describe_rule(&self, rule: &Rule) -> Description {
        let tests = rule.tests.iter().map(|test| {
            let bit = test.pieces.first().map_or(0, |piece| piece.at);
            match (test.is_equal, test.value) {
                (false, 0) => format!("bit{bit}"),
                (true, 0) => format!("not bit{bit}"),
                (true, value) => format!("bit{bit} is {value}"),
                (false, value) => format!("bit{bit} is not {value}"),
            }
        });
        let condition = Vec::from_iter(tests).join(" and ");
        let effects = self.effects_of_rule(rule).join(" ");
        let word = if condition.is_empty() { "always" } else { "if" };
        Description { stem: format!("{word} {condition} {effects}"), facts: Vec::new() }
    }

    fn effects_of_rule(&self, rule: &Rule) -> Vec<String> {
        let source = self.targets.source;
        let mut all = facts(rule.flags.names());
        all.extend(facts(names_in(&source.options, rule.options)));
        all.extend(facts(names_in(&source.tags, rule.tags)));
        all.extend(rule.implicit.iter().map(|(name, role)| format!("{} {name}", verb(*role))));
        all.extend(
            rule.roles.iter().map(|&(place, role)| format!("{} operand{place}", verb(role))),
        );
        all
    }

    fn describe_layout(&self, layout: &Layout, set: Set) -> Description {
        let pools = &self.model.pools;
        let operands = Vec::from_iter(layout.operands.iter().map(|&index| &pools.operands[index]));
        let kind_parts = |operand: &&Operand| pools.kinds[operand.kind].name.split('.');
        // Of `source.first.f32.e64`, the row's own argument says the most.
        let arguments = operands[..layout.positional].iter().filter_map(|operand| {
            let has_size = |part: &&str| part.ends_with(|last: char| last.is_ascii_digit());
            kind_parts(operand).find(has_size).or(kind_parts(operand).next())
        });
        let encoding = &self.model.encodings[pools.patterns[layout.pattern].encoding].name;
        let stem = [encoding.as_str()].into_iter().chain(arguments).chain([self.generation(set)]);
        let rules = layout.rules.iter().map(|&rule| &pools.rules[rule]);
        let [_, mode, target] = self.origin(set);
        Description {
            stem: Vec::from_iter(stem).join(" "),
            facts: vec![
                facts((layout.marks & Marks::PARSE_ONLY != 0).then_some("parse only")),
                facts(names_in(&self.targets.source.options, layout.options)),
                facts(operands.iter().flat_map(kind_parts)),
                facts(operands.iter().map(|operand| &operand.name)),
                facts(rules.flat_map(|rule| self.effects_of_rule(rule))),
                facts(
                    operands
                        .iter()
                        .map(|operand| format!("{} {}", verb(operand.role), operand.name)),
                ),
                mode,
                target,
            ],
        }
    }

    fn describe_effects(&self, effects: &Effects) -> Description {
        let mut words = facts(effects.flags.names());
        let implicit = effects.implicit.iter();
        words.extend(implicit.clone().map(|used| format!("{} {}", verb(used.role), used.name)));
        words.dedup();
        let sets = implicit.map(|used| format!("on {}", self.set_names[&used.set]));
        let stem = if words.is_empty() { "pure".to_owned() } else { words.join(" ") };
        Description { stem, facts: vec![facts(sets)] }
    }
}
