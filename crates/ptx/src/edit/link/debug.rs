//! Joins the debug information of modules.
//!
//! Line information is easy: files are numbered again, and the strings of `.debug_str` are reached
//! through labels. Full DWARF holds file numbers and section offsets as plain bytes, which cannot be
//! told from other bytes without decoding it. So at most one module may have it. That module, the
//! primary one, keeps its numbers, and its sections come first.

use foldhash::HashMap;

use super::resolve::Resolution;
use super::{LinkError, LinkPlace};
use crate::edit::statements::{defined_names, is_old_dwarf, named_by_sections, retain};
use crate::{Module, Name, Statement, StatementKind, Text};

const STRINGS: &str = ".debug_str";

/// Whether `statement` depends on file numbers or section offsets that linking cannot change.
fn is_dwarf(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Section(section) => {
            section.name != STRINGS
                && section.body.iter().any(|item| matches!(item.kind, StatementKind::Data(_)))
        }
        StatementKind::Loc(loc) => loc.inlined.as_ref().is_some_and(|inlined| {
            inlined.function_name.base().is_some_and(|name| name.starts_with('.'))
        }),
        _ => is_old_dwarf(statement),
    }
}

pub(super) fn module_with_dwarf(
    modules: &[Module],
    resolution: &Resolution,
) -> Result<Option<usize>, LinkError> {
    let mut places = modules.iter().enumerate().filter_map(|(module, each)| {
        let start = each.walk().find(|statement| is_dwarf(statement))?.span;
        let span = isaforge_core::Span::new(
            start.start(),
            start.end().min(start.start() + ".section".len()),
        );
        Some(LinkPlace { module, span })
    });
    let Some(first) = places.next() else { return Ok(None) };
    if let Some(second) = places.next() {
        let message = "two modules have DWARF, whose file numbers and offsets are plain bytes that \
                       cannot be numbered again; strip the debug information of all but one";
        return Err(LinkError::between(second, first, message.into()));
    }
    let primary = &modules[first.module];
    let described = named_by_sections(primary);
    for statement in &primary.statements {
        let Some(function) = statement.as_function().filter(|function| function.body.is_some())
        else {
            continue;
        };
        if resolution.has_lost(first.module, &function.name)
            && defined_names(statement).into_iter().any(|name| described.contains(name))
        {
            let message = format!(
                "another module replaces `{}`, which this one's DWARF describes; strip its debug information",
                function.name
            );
            return Err(LinkError::at(LinkPlace { span: statement.head_span(), ..first }, message));
        }
    }
    Ok(Some(first.module))
}

/// Takes the files and sections out of `modules`, and returns them joined.
pub(super) fn extract(modules: &mut [Module], primary: Option<usize>) -> Vec<Statement> {
    let mut joined = Joined::default();
    let others = (0..modules.len()).filter(|&index| Some(index) != primary);
    for index in primary.into_iter().chain(others) {
        joined.add(&mut modules[index], Some(index) == primary);
    }
    joined.files.into_iter().chain(joined.sections).collect()
}

#[derive(Default)]
struct Joined {
    files: Vec<Statement>,
    numbers: HashMap<Text, u32>,
    used_numbers: foldhash::HashSet<u32>,
    last_number: u32,
    sections: Vec<Statement>,
    section_indexes: HashMap<Name, usize>,
}

impl Joined {
    fn unused_number(&mut self) -> u32 {
        self.last_number += 1;
        while !self.used_numbers.insert(self.last_number) {
            self.last_number += 1;
        }
        self.last_number
    }

    fn add(&mut self, module: &mut Module, keeps_numbers: bool) {
        let mut new_numbers: HashMap<u32, u32> = HashMap::default();
        for statement in &module.statements {
            let StatementKind::File(file) = &statement.kind else { continue };
            let known = self.numbers.get(&file.path).copied().filter(|_| !keeps_numbers);
            let number = known.unwrap_or_else(|| {
                let mut file = file.clone();
                file.index = if keeps_numbers { file.index } else { self.unused_number() };
                let number = file.index;
                self.used_numbers.insert(number);
                self.numbers.insert(file.path.clone(), number);
                self.files.push(StatementKind::File(file).into());
                number
            });
            new_numbers.insert(file.index, number);
        }
        retain(&mut module.statements, &mut |statement| {
            // A number with no `.file` must not come to mean another module's.
            let mut renumber = |file: &mut u32| {
                *file = *new_numbers.entry(*file).or_insert_with(|| self.unused_number());
            };
            match &mut statement.kind {
                StatementKind::Loc(loc) => {
                    renumber(&mut loc.position.file);
                    loc.inlined.iter_mut().for_each(|inlined| renumber(&mut inlined.at.file));
                }
                StatementKind::LocIntermediate(position) => renumber(&mut position.file),
                StatementKind::IntermediateSources(sources) => {
                    sources.iter_mut().for_each(|source| renumber(&mut source.file));
                }
                StatementKind::File(_) => return false,
                StatementKind::Section(section) => {
                    self.add_section(&section.name, std::mem::take(&mut section.body));
                    return false;
                }
                _ => {}
            }
            true
        });
    }

    fn add_section(&mut self, name: &Name, mut body: Vec<Statement>) {
        let index = *self.section_indexes.entry(name.clone()).or_insert(self.sections.len());
        match self.sections.get_mut(index).map(|statement| &mut statement.kind) {
            Some(StatementKind::Section(section)) => section.body.append(&mut body),
            _ => self
                .sections
                .push(StatementKind::Section(crate::Section { name: name.clone(), body }).into()),
        }
    }
}
