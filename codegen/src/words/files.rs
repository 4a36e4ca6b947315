//! Finds the JSON files that `isa.toml` lists, and puts their sets together into a [`Model`].

use std::collections::{HashMap, HashSet};

use isaforge_core::Diagnostic;

use super::manifest::{self, Manifest, Name};
use super::model::{Extended, Model, Version};
use super::naming::{self, Namespace};
use super::resolve::Resolver;
use super::{facts, schema};
use crate::load::{File, Grammar, Report};

/// The model of `grammar`. It is sound only if nothing was added to `report`.
pub(super) fn model(grammar: &Grammar, report: &mut Report) -> Option<Model> {
    let manifest: Manifest = grammar.manifest.read(report)?;
    let (file, document) = match &manifest.core {
        Some(name) => {
            let file = find_file(grammar, name, report)?;
            (file, schema::read(file, report)?)
        }
        None => (&grammar.manifest, schema::core_kinds()),
    };
    let (mut resolver, core_set) = Resolver::with_core(&manifest, file, &document, report);

    // These are the names of the generated modules beside those of the sets.
    let mut modules = Namespace::without(["core", "mod", "tables", "types", "parser", "unparser"]);
    let mut sets = Vec::new();
    check_entries(grammar, &manifest, resolver.report);
    for entry in &manifest.sets {
        let Some(file) = find_file(grammar, &entry.file, resolver.report) else { continue };
        let Some(document) = schema::read(file, resolver.report) else { continue };
        let module = entry.module.as_ref().unwrap_or(&entry.import);
        let set = resolver.extended(file, &document);
        sets.push(Extended {
            set: facts::with_flags(grammar, set, &entry.flags, resolver.report),
            module: modules.claim(&naming::field(module.get_ref())),
            import: entry.import.get_ref().clone(),
            prefix: entry.prefix.as_ref().map(|prefix| prefix.get_ref().clone()),
            numbered: entry.numbered,
            debug: entry.debug,
        });
    }

    let version = Version {
        major: document.major_version.unwrap_or(1),
        minor: document.minor_version.unwrap_or(0),
    };
    let core = facts::apply(grammar, &manifest, core_set, version, report);
    let core = core.filter(|_| manifest.core.is_some());
    Some(Model { name: grammar.name.clone(), core, sets, serde: manifest.serde })
}

pub(super) fn find_file<'a>(
    grammar: &'a Grammar,
    name: &Name,
    report: &mut Report,
) -> Option<&'a File> {
    let found = grammar.files.iter().find(|file| file.name == *name.get_ref());
    if found.is_none() {
        let message = format!("the grammar's folder has no file `{}`", name.get_ref());
        let names = grammar.files.iter().map(|file| &*file.name);
        let diagnostic = Diagnostic::error(grammar.manifest.span(name.span()), message);
        report.add(diagnostic.with_nearest(name.get_ref(), names));
    }
    found
}

/// Each JSON file has one entry, and each entry an import name of its own.
fn check_entries(grammar: &Grammar, manifest: &Manifest, report: &mut Report) {
    let span = |name: &Name| grammar.manifest.span(name.span());
    let mut imports = HashMap::new();
    for manifest::Set { import, prefix, .. } in &manifest.sets {
        if let Some(first) = imports.insert(import.get_ref(), import) {
            let diagnostic = Diagnostic::error(span(import), "two sets have this import name");
            report.add(diagnostic.with_related(span(first), "the other is here"));
        }
        if let Some(prefix) =
            prefix.as_ref().filter(|prefix| !import.get_ref().starts_with(prefix.get_ref()))
        {
            report.error(span(prefix), "the import name does not start with this prefix");
        }
    }
    let listed = manifest.sets.iter().map(|set| &set.file).chain(&manifest.core);
    let listed: HashSet<_> = listed.map(|name| name.get_ref()).collect();
    for file in grammar.files.iter().filter(|file| file.name.ends_with(".json")) {
        if !listed.contains(&file.name) {
            let entry = format!("{{ file = {:?}, import = \"...\" }}", file.name);
            let diagnostic = Diagnostic::error(file.span(0..0), "isa.toml does not list this file");
            report.add(diagnostic.with_help(format!("add `{entry}` to its `sets`")));
        }
    }
    if listed.is_empty() {
        report.error(grammar.manifest.span(0..0), "the grammar has neither a `core` nor `sets`");
    }
}
