//! Tables of names, and which of two names for one value prints.

use isaforge_core::Diagnostic;

use super::model::Entry;
use super::schema::{Choice, Named};
use super::source::{Item, Word, report_unknown};
use super::targets::Targets;
use crate::load::Report;

/// The entries of each table. Of two for one value, the earlier prints.
pub(super) fn resolve(targets: &Targets<'_>) -> Vec<Vec<Entry>> {
    let source = targets.source;
    for table in source.prints.names() {
        source.tables.find(table, source.report);
    }
    source.tables.items.iter().map(|(name, table)| entries(targets, name, table)).collect()
}

fn entries(targets: &Targets<'_>, name: &str, table: &Item<'_, Named<Choice<u32>>>) -> Vec<Entry> {
    let report = targets.source.report;
    let mut printed = Vec::new();
    if let Some(list) = targets.source.prints.items.get(name) {
        for name in list.value.iter().map(|name| list.word(name)) {
            if !table.value.contains_key(name.text) {
                let known = table.value.keys().map(|key| key.get_ref().as_str());
                report_unknown(report, "name", name, known);
            }
            printed.push(name.text);
        }
    }
    let rank = |key: &str| printed.iter().position(|&name| name == key).unwrap_or(printed.len());
    let mut declared: Vec<_> = table.value.iter().collect();
    declared.sort_by_key(|(key, _)| rank(key.get_ref()));

    let mut entries = Vec::new();
    let mut unranked = Vec::new();
    for (key, values) in declared {
        let key = table.word(key);
        let (name, numbers) = split_numbers(key, report);
        for (set, &value) in targets.cases(table.file, values) {
            if !printed.contains(&key.text) {
                unranked.push((entries.len(), key));
            }
            entries.push(Entry { name: name.to_owned(), numbers, value, set });
        }
    }
    if table.file.name.ends_with(".json") {
        warn_of_order(name, &entries, &unranked, report);
    }
    entries
}

/// Reads names such as `lr`, `x{0..31}` and `shift:2`.
fn split_numbers<'a>(key: Word<'a>, report: &Report) -> (&'a str, Option<(u16, u16)>) {
    if key.text.trim().is_empty() || key.text.contains(char::is_control) {
        report.error(key.span, "a name is one line of text");
    }
    let number = |text: &str| text.parse::<u16>().ok().filter(|&number| number < u16::MAX);
    if let Some((name, range)) = key.text.split_once('{') {
        let ends = range.strip_suffix('}').and_then(|range| range.split_once(".."));
        let ends = ends.and_then(|(first, last)| number(first).zip(number(last)));
        let ends = ends.filter(|(first, last)| first <= last);
        if ends.is_none() {
            report.error(key.span, "a run of names is written `x{0..31}`");
        }
        return (name, ends);
    }
    let split = key.text.rfind([':', '=']).map(|at| key.text.split_at(at + 1));
    match split.and_then(|(name, digits)| Some((name, number(digits)?))) {
        Some((name, number)) => (name, Some((number, number))),
        None => (key.text, None),
    }
}

/// JSON's keys have no order, and tools sort them. `unranked` are the entries that `[prints]` does
/// not list, which follow those that it does.
fn warn_of_order(table: &str, entries: &[Entry], unranked: &[(usize, Word<'_>)], report: &Report) {
    let ranked = &entries[..entries.len() - unranked.len()];
    for (position, &(index, key)) in unranked.iter().enumerate() {
        let entry = &entries[index];
        let is_rival = |&&(other, _): &&(usize, Word<'_>)| {
            let (other, both) = (&entries[other], entries[other].set & entry.set);
            let (own, theirs) = (entry.values(), other.values());
            let is_settled = |value| {
                ranked.iter().any(|first| both & !first.set == 0 && first.values().contains(&value))
            };
            both != 0 && !(own.start.max(theirs.start)..own.end.min(theirs.end)).all(is_settled)
        };
        if let Some((_, first)) = unranked[..position].iter().find(is_rival) {
            let message = format!(
                "only the order of the keys says that `{}` prints, and not `{}`",
                first.text, key.text
            );
            let help = format!("list the name that prints under `prints.{table}`");
            return report.add(Diagnostic::warning(key.span, message).with_help(help));
        }
    }
}
