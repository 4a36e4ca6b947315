//! Resolves the families, and checks the names that must be unique among them.

use super::common::Common;
use super::form::Context;
use super::model::{Family, Isa};
use super::modifiers;
use super::naming::{Namespace, is_word, snake_name};
use super::notation::{self, Syntax};
use super::schema::{self, Files, Loaded};
use super::source::{Definitions, Source, definitions};
use crate::load::Report;

pub(super) fn isa(name: &str, files: &Files<'_>, report: &Report) -> Isa {
    let common = Common::resolve(files, report);
    let mut isa = common.tables(files, report);
    let mut types = Namespace::of_types();
    for name in &common.enums.names {
        types.claim(name.text, name.span(), report);
    }
    // An error in what is shared would show again in every family that uses it.
    if report.is_clean() {
        let mut modules = Namespace::of_modules();
        for loaded in &files.families {
            let family = family(&common, loaded, &mut types, report);
            modules.claim(&family.module, loaded.file.span(0..0), report);
            isa.families.push(family);
        }
    }
    if report.is_clean() && !files.extends_ptx {
        for word in common.availability.iter().map(|entry| entry.word) {
            if !isa.forms().flat_map(|form| &form.slots).any(|slot| slot.takes(word.text)) {
                report.add(word.unknown("modifier", []));
            }
        }
    }
    Isa {
        name: name.to_owned(),
        extends_ptx: files.extends_ptx,
        versions: common.platforms.versions,
        targets: common.platforms.targets,
        enums: common.enums.enums,
        data_types: common.data_types,
        ..isa
    }
}

fn family<'a>(
    common: &Common<'a>,
    loaded: &'a Loaded<'a, schema::Family>,
    types: &mut Namespace,
    report: &Report,
) -> Family {
    let (file, written) = (loaded.file, &loaded.content);
    let base_name = file.name.rsplit('/').next().unwrap_or_default();
    let name = base_name.rsplit_once('.').map_or(base_name, |(stem, _)| stem);
    if !name.split('.').all(is_word) {
        let message = "a family's file is named as its instruction: `cp.async.toml`";
        report.error(file.span(0..0), message);
    }
    if written.forms.is_empty() {
        report.error(file.span(0..0), "a family needs at least one `[[form]]`");
    }

    let mut enums = Vec::new();
    let family_modifiers = definitions(file, &written.modifiers);
    let family_operands = definitions(file, &written.operands);
    let shared = &common.enums;
    let outer =
        modifiers::resolve(shared, &family_modifiers, &common.modifiers, Some(&mut enums), report);
    let mut forms = Vec::new();
    let mut lines = Vec::new();
    for form in &written.forms {
        let form_name = Source::new(file, &form.name);
        types.claim(form_name.text, form_name.span(), report);
        let Some(syntax) = report.take(notation::parse(Source::new(file, &form.syntax))) else {
            continue;
        };
        let form_modifiers = definitions(file, &form.modifiers);
        let context = Context {
            common,
            file,
            family: name,
            summary: &written.summary,
            modifiers: &modifiers::resolve(
                shared,
                &form_modifiers,
                &outer,
                Some(&mut enums),
                report,
            ),
            operands: &family_operands,
        };
        forms.extend(context.form(form, &syntax, report));
        let form_operands = definitions(file, &form.operands);
        report_unused(&form_modifiers, &form_operands, std::slice::from_ref(&syntax), report);
        lines.push(syntax);
    }
    // A line that could not be read may be the one that uses a definition.
    if lines.len() == written.forms.len() {
        report_unused(&family_modifiers, &family_operands, &lines, report);
    }
    for own in &mut enums {
        types.claim(own.name.text, own.name.span(), report);
        own.definition.summary = format!("A modifier of `{name}`.");
    }
    Family {
        name: name.to_owned(),
        file: file.name.clone(),
        module: snake_name(name),
        summary: written.summary.clone(),
        enums: enums.into_iter().map(|own| own.definition).collect(),
        forms,
    }
}

/// Reports the definitions that none of `lines` uses. Without this, a misspelt name in a syntax
/// line would pass for a fixed word or a plain operand.
fn report_unused(
    modifiers: &Definitions<'_, schema::Modifier>,
    operands: &Definitions<'_, schema::Operand>,
    lines: &[Syntax<'_>],
    report: &Report,
) {
    let check = |what: &str, defined: Source<'_>, used: &[&str]| {
        if !used.contains(&defined.text) {
            let message = format!("no syntax line uses the {what} `{}`", defined.text);
            report.add(defined.error(message).with_nearest(defined.text, used.iter().copied()));
        }
    };
    let words = lines.iter().flat_map(|line| &line.words);
    let used_words: Vec<_> = words.map(|word| word.name.text).collect();
    for modifier in modifiers.values() {
        check("modifier", modifier.name, &used_words);
    }
    let written = lines.iter().flat_map(|line| &line.operands);
    let used_operands: Vec<_> = written.map(|operand| operand.name.text).collect();
    for operand in operands.values() {
        check("operand", operand.name, &used_operands);
    }
}
