//! Checks the facts that `isa.toml` lays over the JSON, and adds them to the rows that they name.
//!
//! A fact that names no row is an error, so the overlay cannot go stale when Khronos renames something.

use std::collections::VecDeque;

use indexmap::IndexMap;
use isaforge_core::{Diagnostic, Flags};

use super::files::find_file;
use super::manifest::{FlagSelections, LiteralNeed, Manifest, Name, Selection};
use super::model::{Category, Core, FriendlyName, Pattern, Row, Set, Version};
use crate::load::{File, Grammar, Report};

/// Adds the facts of `manifest` to the core's `set`.
pub(super) fn apply(
    grammar: &Grammar,
    manifest: &Manifest,
    set: Set,
    version: Version,
    report: &mut Report,
) -> Option<Core> {
    let upstream = match &manifest.upstream {
        Some(name) => find_file(grammar, name, report)?.read(report)?,
        None => Default::default(),
    };
    let set = with_flags(grammar, set, &manifest.flags, report);
    let mut overlay = Overlay { file: &grammar.manifest, report, set };
    for (&section, selection) in &manifest.sections {
        overlay.select(selection, |row| row.section = Some(section));
    }
    for (&group, selection) in &manifest.groups {
        overlay.select(selection, |row| row.groups.push(group));
    }
    for (heading, selection) in &manifest.headings {
        overlay.select(selection, |row| row.heading = Some(heading.clone()));
    }
    for (pattern, template) in &manifest.friendly_names {
        overlay.friendly_name(pattern, template);
    }
    for name in &manifest.declarable {
        let (kind, enumerant) = name.get_ref().split_once('.').unwrap_or_default();
        if let Some(row) = overlay.enumerant(kind, enumerant, name) {
            row.declarable = true;
        }
    }

    let mut float_encodings = Vec::new();
    for (name, &format) in &manifest.float_encodings {
        if !(2..=8).contains(&format.exponent) || format.fraction > 23 {
            overlay.error(name, "a float has 2 to 8 bits of exponent, and at most 23 of fraction");
        }
        let row = overlay.enumerant("FPEncoding", name.get_ref(), name);
        float_encodings.extend(row.map(|row| (row.value, format)));
    }
    for (extension, names) in &manifest.waivers {
        for name in names {
            if let Some(row) = overlay.row(name) {
                row.waivers.push(extension.clone());
            }
        }
    }
    for (pattern, need) in &manifest.literal_needs {
        overlay.literal_need(pattern, need);
    }
    let environments = overlay.by_version(&manifest.environments);
    let extension_versions = overlay.by_version(&manifest.extension_versions);
    let set = overlay.set;
    Some(Core { set, version, upstream, float_encodings, environments, extension_versions })
}

/// Gives the instructions of `set` their `flags`, which extended sets have too.
pub(super) fn with_flags(
    grammar: &Grammar,
    set: Set,
    flags: &FlagSelections,
    report: &mut Report,
) -> Set {
    let mut overlay = Overlay { file: &grammar.manifest, report, set };
    for (name, selection) in flags {
        let (span, name) = (overlay.file.span(name.span()), name.get_ref());
        match Flags::NAMES.iter().position(|known| known == name) {
            Some(bit) => overlay.select(selection, |row| row.flags |= 1 << bit),
            None => {
                let diagnostic = Diagnostic::error(span, format!("unknown flag `{name}`"));
                overlay.report.add(diagnostic.with_nearest(name, Flags::NAMES.iter().copied()));
            }
        }
    }
    overlay.set
}

struct Overlay<'a> {
    file: &'a File,
    report: &'a mut Report,
    set: Set,
}

impl Overlay<'_> {
    fn error(&mut self, at: &Name, message: impl Into<String>) {
        self.report.error(self.file.span(at.span()), message);
    }

    fn no_instruction(&mut self, at: &Name, name: &str) {
        let diagnostic = Diagnostic::error(
            self.file.span(at.span()),
            format!("`{name}` matches no instruction"),
        );
        self.report
            .add(diagnostic.with_nearest(name, self.set.instructions.iter().flat_map(Row::names)));
    }

    /// Calls `change` with each chosen instruction. A selector is a name, `@class` or `Prefix*`, and
    /// one that starts with `!` takes out what earlier ones chose.
    fn select(&mut self, selection: &Selection, mut change: impl FnMut(&mut Row)) {
        let mut chosen = vec![false; self.set.instructions.len()];
        for selector in selection {
            let text = selector.get_ref().trim_start_matches('!');
            let matches = |row: &Row| match (text.strip_prefix('@'), text.strip_suffix('*')) {
                (Some(class), _) => row.class == class,
                (_, Some(prefix)) => row.name.starts_with(prefix),
                _ => row.is_named(text),
            };
            let mut has_match = false;
            for (row, is_chosen) in self.set.instructions.iter().zip(&mut chosen) {
                if matches(row) {
                    *is_chosen = !selector.get_ref().starts_with('!');
                    has_match = true;
                }
            }
            if !has_match {
                self.no_instruction(selector, text);
            }
        }
        let rows = self.set.instructions.iter_mut().zip(chosen);
        rows.filter(|&(_, chosen)| chosen).for_each(|(row, _)| change(row));
    }

    fn enumerant(&mut self, kind: &str, name: &str, at: &Name) -> Option<&mut Row> {
        let kinds = self.set.kinds.iter_mut().filter(|candidate| candidate.head.name == kind);
        let found = kinds.flat_map(|kind| &mut kind.enumerants).find(|row| row.is_named(name));
        if found.is_none() {
            self.report
                .error(self.file.span(at.span()), format!("`{kind}` has no enumerant `{name}`"));
        }
        found
    }

    /// The instruction `name`, or the enumerant that it spells as `Kind.Name`.
    fn row(&mut self, name: &Name) -> Option<&mut Row> {
        if let Some((kind, enumerant)) = name.get_ref().split_once('.') {
            return self.enumerant(kind, enumerant, name);
        }
        let index = self.instruction(name.get_ref(), name)?;
        Some(&mut self.set.instructions[index])
    }

    /// The index of the instruction `name`.
    fn instruction(&mut self, name: &str, at: &Name) -> Option<usize> {
        let index = self.set.instructions.iter().position(|row| row.is_named(name));
        if index.is_none() {
            self.no_instruction(at, name);
        }
        index
    }

    /// Turns lists of names under their versions into each name with its version.
    fn by_version(&mut self, lists: &IndexMap<Name, Vec<String>>) -> Vec<(String, Version)> {
        let mut pairs = Vec::new();
        for (text, names) in lists {
            match Version::parse(text.get_ref()) {
                Some(version) => pairs.extend(names.iter().map(|name| (name.clone(), version))),
                None => self.error(text, "expected a version such as `1.3`"),
            }
        }
        pairs
    }

    /// The index of the instruction that a pattern starts with.
    fn instruction_of(&mut self, pattern: &Name) -> Option<usize> {
        self.instruction(pattern.get_ref().split_whitespace().next().unwrap_or_default(), pattern)
    }

    /// The words that `pattern` asks of the instruction at `index`.
    fn pattern(&mut self, index: usize, pattern: &Name) -> Option<Pattern> {
        let kinds = |row: &Row| {
            row.operands.iter().map(|operand| operand.kind.clone()).collect::<VecDeque<_>>()
        };
        let mut expected = kinds(&self.set.instructions[index]);
        let mut words = pattern.get_ref().split_whitespace();
        let name = words.next().unwrap_or_default();
        let mut values = Vec::new();
        for word in words {
            let Some(kind) = expected.pop_front() else {
                self.error(pattern, format!("`{name}` has no operand for `{word}`"));
                return None;
            };
            values.push(match (word, word.parse()) {
                ("_", _) => None,
                (_, Ok(number)) if kind.category != Category::Value => Some(number),
                _ => {
                    let row = self.enumerant(&kind.name, word, pattern)?;
                    expected = kinds(row).into_iter().chain(expected).collect();
                    Some(row.value)
                }
            });
        }
        Some(values)
    }

    fn friendly_name(&mut self, pattern: &Name, template: &Name) {
        let Some(index) = self.instruction_of(pattern) else { return };
        let operand_count = self.set.instructions[index].operands.len();
        let is_operand = |after: &str| match after.as_bytes() {
            [digit @ b'0'..=b'9', b'}', ..] => usize::from(digit - b'0') < operand_count,
            _ => false,
        };
        if !template.get_ref().split('{').skip(1).all(is_operand) {
            self.error(template, "`{` starts the number of an operand, as in `{0}`");
        }
        if let Some(pattern) = self.pattern(index, pattern) {
            let rule = FriendlyName { pattern, template: template.get_ref().clone() };
            self.set.instructions[index].friendly_names.push(rule);
        }
    }

    fn literal_need(&mut self, pattern: &Name, need: &LiteralNeed) {
        for capability in &need.capabilities {
            self.enumerant("Capability", capability.get_ref(), capability);
        }
        let Some(index) = self.instruction_of(pattern) else { return };
        if let Some(pattern) = self.pattern(index, pattern) {
            self.set.instructions[index].literal_needs.push((pattern, need.clone()));
        }
    }
}
