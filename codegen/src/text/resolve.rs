//! Resolves the families, and checks the names that must be unique among them.

use std::collections::HashMap;

use heck::ToShoutySnakeCase;
use isaforge_core::Span;

use super::common::{Common, Definitions, definitions};
use super::emit::{RESERVED_MODULES, RESERVED_TYPES};
use super::form::Context;
use super::model::{Family, Isa};
use super::modifiers::{self, OwnEnums, snake_name};
use super::notation::{self, Syntax};
use super::schema::{self, Files, Source};
use crate::load::{File, Report};

pub(super) fn isa(name: &str, files: &Files<'_>, report: &mut Report) -> Isa {
    let common = Common::resolve(files, report);
    let mut types = Names::reserving("type", RESERVED_TYPES);
    let mut modules = Names::reserving("module", RESERVED_MODULES);
    for name in &common.enum_names {
        types.claim(name.text, name.span(), report);
    }
    let mut families = Vec::new();
    // A mistake in what is shared would show again in every family that uses it.
    let common_is_sound = report.is_clean();
    for (file, written) in files.families.iter().filter(|_| common_is_sound) {
        let family = family(&common, file, written, &mut types, report);
        modules.claim(&family.module, file.span(0..0), report);
        families.push(family);
    }
    let isa = Isa { name: name.to_owned(), families, ..common.isa };
    for (word, _) in common.availability.iter().filter(|_| report.is_clean()).collect::<Vec<_>>() {
        let mut slots = isa.forms().flat_map(|(_, form)| &form.slots);
        if !slots.any(|slot| slot.takes(word.text)) {
            report.add(word.unknown("modifier", []));
        }
    }
    isa
}

fn family<'a>(
    common: &Common<'a>,
    file: &'a File,
    family: &'a schema::Family,
    types: &mut Names,
    report: &mut Report,
) -> Family {
    let base_name = file.name.rsplit('/').next().unwrap_or_default();
    let name = base_name.rsplit_once('.').map_or(base_name, |(stem, _)| stem);
    if !name.split('.').all(notation::is_word) {
        report
            .error(file.span(0..0), "a family's file is named as its instruction: `cp.async.toml`");
    }
    if family.forms.is_empty() {
        report.error(file.span(0..0), "a family needs at least one `[[form]]`");
    }

    let mut enums = OwnEnums::new();
    let own_modifiers = definitions(file, &family.modifiers);
    let operands = definitions(file, &family.operands);
    let outer =
        modifiers::resolve(common, &own_modifiers, &common.modifiers, Some(&mut enums), report);
    let mut forms = Vec::new();
    let mut lines = Vec::new();
    for form in &family.forms {
        let form_name = Source::new(file, &form.name);
        types.claim(form_name.text, form_name.span(), report);
        let Some(syntax) = report.take(notation::parse(Source::new(file, &form.syntax))) else {
            continue;
        };
        let own = definitions(file, &form.modifiers);
        let modifiers = &modifiers::resolve(common, &own, &outer, Some(&mut enums), report);
        let (summary, operands) = (family.summary.as_str(), &operands);
        let context = Context { common, file, family: name, summary, modifiers, operands };
        forms.extend(context.form(form, &syntax, report));
        report_unused(&own, &definitions(file, &form.operands), &[&syntax], report);
        lines.push(syntax);
    }
    if lines.len() == family.forms.len() {
        report_unused(&own_modifiers, &operands, &lines.iter().collect::<Vec<_>>(), report);
    }
    for (source, own) in &mut enums {
        types.claim(source.text, source.span(), report);
        own.summary = format!("A modifier of `{name}`.");
    }
    Family {
        name: name.to_owned(),
        file: file.name.clone(),
        module: snake_name(name),
        summary: family.summary.clone(),
        enums: enums.into_iter().map(|(_, own)| own).collect(),
        forms,
    }
}

/// A misspelt name in a syntax line would else pass for a fixed word or a plain operand.
fn report_unused(
    modifiers: &Definitions<'_, schema::Modifier>,
    operands: &Definitions<'_, schema::Operand>,
    lines: &[&Syntax<'_>],
    report: &mut Report,
) {
    let check = |what: &str, defined: Source<'_>, used: Vec<&str>| {
        if !used.contains(&defined.text) {
            let message = format!("no syntax line uses the {what} `{}`", defined.text);
            report.add(defined.error(message).with_nearest(defined.text, used));
        }
    };
    for &(_, name, _) in modifiers.values() {
        let words = lines.iter().flat_map(|line| &line.words);
        check("modifier", name, words.map(|word| word.name.text).collect());
    }
    for &(_, name, _) in operands.values() {
        let operands = lines.iter().flat_map(|line| &line.operands);
        check("operand", name, operands.map(|operand| operand.name.text).collect());
    }
}

/// The names of one Rust namespace. Names that differ only in case count as one, since each
/// form also names a constant.
struct Names {
    what: &'static str,
    /// A reserved name has no place.
    taken: HashMap<String, Option<Span>>,
}

impl Names {
    fn reserving(what: &'static str, reserved: &[&str]) -> Self {
        let taken = reserved.iter().map(|name| (name.to_shouty_snake_case(), None)).collect();
        Self { what, taken }
    }

    fn claim(&mut self, name: &str, span: Span, report: &mut Report) {
        let error = |why| {
            isaforge_core::Diagnostic::error(
                span,
                format!("the {} name `{name}` is {why}", self.what),
            )
        };
        match self.taken.get(&name.to_shouty_snake_case()) {
            Some(Some(first)) => report.add(error("taken").with_related(*first, "taken here")),
            Some(None) => report.add(error("reserved")),
            None => drop(self.taken.insert(name.to_shouty_snake_case(), Some(span))),
        }
    }
}
