//! Merging the rows of all targets, and writing them as TOML.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Context, Result};
use isaforge_codegen::survey::Survey;

use super::hints::File;
use super::probe::Row;

/// A set of indices into the survey's targets.
pub(super) type Set = u128;

/// A row, with its opcode number on each of the targets that it holds for.
struct Merged {
    row: Row,
    ops: Vec<(Set, Option<u64>)>,
}

impl Merged {
    /// Takes in the row of some further targets, if it says the same. Tells whether it did.
    fn absorb(&mut self, set: Set, row: &Row) -> bool {
        let known = &mut self.row;
        let disagrees =
            row.options.iter().any(|&(name, has)| known.options.contains(&(name, !has)));
        let is_taken = self.ops.iter().any(|(taken, _)| taken & set != 0);
        if disagrees
            || is_taken
            || (known.signature, &known.arguments) != (row.signature, &row.arguments)
        {
            return false;
        }
        known.options.extend(
            row.options.iter().filter(|option| !known.options.contains(option)).collect::<Vec<_>>(),
        );
        add(&mut self.ops, set, row.op);
        true
    }
}

/// Adds `set` to the case that has `value`, which is made if there is none.
pub(super) fn add<T: PartialEq>(cases: &mut Vec<(Set, T)>, set: Set, value: T) {
    match cases.iter_mut().find(|(_, known)| *known == value) {
        Some((known, _)) => *known |= set,
        None => cases.push((set, value)),
    }
}

pub(super) struct Writer {
    header: String,
    all: Set,
    /// The alternatives that a condition is made of, the simplest first.
    terms: Vec<(String, Set)>,
}

impl Writer {
    pub(super) fn new(survey: &Survey, version: &str) -> Self {
        let (generations, mut terms) = (&survey.generations, Vec::new());
        for (first, (from, _)) in generations.iter().enumerate() {
            for (last, (to, _)) in generations.iter().enumerate().skip(first) {
                let name = if last + 1 == generations.len() {
                    format!("{from}+")
                } else if first == last {
                    from.clone()
                } else {
                    format!("{from}..{to}")
                };
                terms.push((name, generations[first..=last].iter().map(|(_, set)| set).sum()));
            }
        }
        let is_target = |name: &str| survey.targets.iter().any(|(target, _)| target == name);
        let (targets, mut features): (Vec<_>, Vec<_>) =
            survey.tags.iter().cloned().partition(|(name, _)| is_target(name));
        // These say how a chip is built, so an opcode that follows one does so by chance.
        features
            .retain(|(name, _)| !["xnack", "sramecc", "aligned_vgprs"].contains(&name.as_str()));
        terms.extend(features.iter().filter(|(name, _)| !name.starts_with("wave")).cloned());
        // A term may be narrowed by two features.
        for _ in 0..2 {
            for (name, set) in terms.clone() {
                for (feature, having) in &features {
                    for (sign, narrowed) in [("", set & having), ("!", set & !having)] {
                        if narrowed != 0 && terms.iter().all(|(_, known)| *known != narrowed) {
                            terms.push((format!("{name} & {sign}{feature}"), narrowed));
                        }
                    }
                }
            }
        }
        for (name, set) in targets {
            terms.push((name.clone(), set));
            let modes = features.iter().filter(|(name, _)| name.starts_with("wave"));
            terms.extend(modes.map(|(mode, having)| (format!("{name} & {mode}"), set & having)));
        }
        let header = format!("`cargo xtask import amdgpu` wrote this from llvm-mc {version}.");
        Self { header, all: generations.iter().map(|(_, set)| set).sum(), terms }
    }

    /// A short condition for exactly `set`, as a key of TOML. The term that covers most is taken first.
    fn condition(&self, set: Set) -> String {
        let (mut left, mut chosen) = (set, Vec::new());
        while left != 0 {
            let fitting = self.terms.iter().rev().filter(|(_, term)| term & !set == 0);
            let best = fitting.max_by_key(|(_, term)| (term & left).count_ones());
            let (name, covered) = best.expect("every target is a term");
            chosen.push((covered.trailing_zeros(), name.as_str()));
            left &= !covered;
        }
        chosen.sort_unstable();
        let text = chosen.iter().map(|&(_, name)| name).collect::<Vec<_>>().join(" | ");
        if text.contains(['+', '.', ' ']) { format!("{text:?}") } else { text }
    }

    /// A plain value if all targets have the same, and otherwise a table from conditions to values.
    fn choice(&self, cases: &[(Set, String)]) -> String {
        match cases {
            [(set, only)] if *set == self.all => only.clone(),
            _ => {
                let cases =
                    cases.iter().map(|(set, value)| format!("{} = {value}", self.condition(*set)));
                format!("{{ {} }}", cases.collect::<Vec<_>>().join(", "))
            }
        }
    }

    fn row(&self, Merged { row, ops }: &Merged) -> String {
        let mut is = row.signature.to_owned();
        if !row.arguments.is_empty() {
            is += &format!("({})", row.arguments.join(", "));
        }
        let mut options: Vec<_> =
            row.options.iter().filter(|&&(_, holds)| holds).map(|&(name, _)| name).collect();
        options.sort_unstable();
        is.extend(options.into_iter().flat_map(|option| [" ", option]));
        match ops.iter().map(|&(set, op)| Some((set, op?.to_string()))).collect::<Option<Vec<_>>>()
        {
            Some(ops) => format!("{{ is = {is:?}, op = {} }}", self.choice(&ops)),
            None => {
                let (set, _) = ops[0];
                format!("{{ is = {is:?}, when = {:?} }}", self.condition(set).trim_matches('"'))
            }
        }
    }

    /// Each file's name and text.
    pub(super) fn opcodes<'f>(
        &self,
        found: &BTreeMap<String, Vec<(Set, Row)>>,
        known: &'f [File],
    ) -> Result<BTreeMap<&'f str, String>> {
        let mut files = BTreeMap::new();
        for (name, rows) in found {
            let mut merged: Vec<Merged> = Vec::new();
            for (set, row) in rows {
                // The parser tries rows in order, so a row joins none before one of its own target.
                let first = merged
                    .iter()
                    .rposition(|row| row.ops.iter().any(|(targets, _)| targets & set != 0));
                if !merged[first.map_or(0, |at| at + 1)..]
                    .iter_mut()
                    .any(|known| known.absorb(*set, row))
                {
                    merged.push(Merged { row: row.clone(), ops: vec![(*set, row.op)] });
                }
            }
            let file = known.iter().find(|file| file.takes.has(name));
            let File { name: file, about, .. } =
                file.with_context(|| format!("no file takes {name}"))?;
            let head = || format!("# {about}. {}\nformat = 1\n\n[opcodes]\n", self.header);
            let text: &mut String = files.entry(file.as_str()).or_insert_with(head);
            let _ = match merged.as_slice() {
                [only] => writeln!(text, "{name} = {}", self.row(only)),
                _ => {
                    let rows: String =
                        merged.iter().map(|row| format!("  {},\n", self.row(row))).collect();
                    writeln!(text, "{name} = [\n{rows}]")
                }
            };
        }
        Ok(files)
    }

    pub(super) fn aliases(&self, found: &BTreeMap<String, Vec<(Set, String)>>) -> String {
        let rows = found.iter().map(|(name, cases)| {
            let cases: Vec<_> =
                cases.iter().map(|(set, meant)| (*set, format!("{meant:?}"))).collect();
            format!("{name} = {}\n", self.choice(&cases))
        });
        format!(
            "# Other names. {}\nformat = 1\n\n[aliases]\n{}",
            self.header,
            rows.collect::<String>()
        )
    }
}
