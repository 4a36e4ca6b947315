//! What the families of a grammar share: the files under `common/`.
//!
//! The definitions that a family may name are kept in [`Common`]. The tables that only the
//! generated code needs, such as the special registers, go straight into the model.

use isaforge_core::Diagnostic;

use super::enums::{DATA_TYPE, SharedEnums};
use super::model::{DataType, Directive, Feature, Isa, Limit, Requirement, SpecialRegister};
use super::modifiers::{self, Modifiers};
use super::naming::{checked_snake_name, checked_word};
use super::schema::{self, Files};
use super::source::{Definition, Definitions, Source, common_list, common_table, definitions};
use super::targets::Platforms;
use crate::load::Report;

pub(super) struct Common<'a> {
    pub(super) platforms: Platforms,
    pub(super) enums: SharedEnums<'a>,
    pub(super) data_types: Vec<DataType>,
    pub(super) modifiers: Modifiers<'a>,
    pub(super) operands: Definitions<'a, schema::Operand>,
    pub(super) selectors: Definitions<'a, schema::Text>,
    pub(super) availability: Vec<WordRequirement<'a>>,
}

/// What a word requires wherever it is a choice.
pub(super) struct WordRequirement<'a> {
    pub(super) word: Source<'a>,
    pub(super) requirement: Requirement,
}

impl<'a> Common<'a> {
    pub(super) fn resolve(files: &'a Files<'a>, report: &Report) -> Self {
        let platforms = Platforms::resolve(files, report);
        let enums = SharedEnums::resolve(files, report);
        let modifiers = common_table(files, |common| &common.modifiers, report);
        let modifiers = modifiers::resolve(&enums, &modifiers, &Modifiers::new(), None, report);
        let mut availability = Vec::new();
        for entry in common_table(files, |common| &common.availability, report).values() {
            if let Some(requirement) = report.take(platforms.requirement(entry.file, entry.value)) {
                availability.push(WordRequirement { word: entry.name, requirement });
            }
        }
        Self {
            data_types: data_types(files, &enums, report),
            operands: common_table(files, |common| &common.operands, report),
            selectors: common_table(files, |common| &common.selectors, report),
            platforms,
            enums,
            modifiers,
            availability,
        }
    }

    pub(super) fn is_data_type(&self, word: &str) -> bool {
        self.data_types.iter().any(|ty| ty.word == word)
    }

    /// A model that has the tables which no family names, and nothing else yet.
    pub(super) fn tables(&self, files: &'a Files<'a>, report: &Report) -> Isa {
        let mut isa = Isa::default();
        for name in common_list(files, |common| &common.ordered) {
            isa.ordered.extend(report.take(self.enums.find(name)).map(|found| found.name.clone()));
        }
        for word in common_list(files, |common| &common.repeatable) {
            isa.repeatable.extend(report.take(checked_word(word)));
        }
        for word in common_list(files, |common| &common.ignored) {
            isa.ignored.extend(report.take(checked_word(word)));
        }
        for entry in common_table(files, |common| &common.special_registers, report).values() {
            let registers = report.take(self.special_registers(entry));
            isa.special_registers.extend(registers.unwrap_or_default());
        }
        let directives = common_table(files, |common| &common.directives, report);
        for entry in directives.values() {
            isa.directives.extend(report.take(self.directive(entry, &directives)));
        }
        let options = common_table(files, |common| &common.target_options, report);
        for entry in options.values() {
            isa.target_options.extend(report.take(self.directive(entry, &options)));
        }
        let pragmas = common_table(files, |common| &common.pragmas, report);
        for entry in pragmas.values() {
            isa.pragmas.extend(report.take(self.directive(entry, &pragmas)));
        }
        for entry in common_table(files, |common| &common.features, report).values() {
            isa.features.extend(report.take(self.feature(entry)));
        }
        for entry in common_table(files, |common| &common.limits, report).values() {
            let name = report.take(checked_snake_name("limit", entry.name));
            isa.limits.extend(name.map(|name| Limit { name, bytes: *entry.value }));
        }
        isa
    }

    /// One register, or as many as the `{}` in its name stands for.
    fn special_registers(
        &self,
        definition: &Definition<'a, schema::SpecialRegister>,
    ) -> Result<Vec<SpecialRegister>, Diagnostic> {
        let Definition { file, name, value: written } = *definition;
        let ty = self.enums.value_of(DATA_TYPE, Source::new(file, &written.ty))?;
        let requires = self.platforms.requirement(file, &written.requires)?;
        let numbered = |number: u8| SpecialRegister {
            name: name.text.replace("{}", &number.to_string()),
            ty: ty.clone(),
            vector: written.vector,
            narrowest: written.narrowest,
            volatile: written.volatile,
            requires: requires.clone(),
        };
        Ok((0..written.count.unwrap_or(1)).map(numbered).collect())
    }

    /// `table` holds the directive and those that it may name.
    fn directive(
        &self,
        definition: &Definition<'a, schema::Directive>,
        table: &Definitions<'a, schema::Directive>,
    ) -> Result<Directive, Diagnostic> {
        let Definition { file, name, value: written } = *definition;
        let known_name = |text| {
            let other = Source::new(file, text);
            if !table.contains_key(other.text) {
                return Err(other.unknown("directive", table.keys().copied()));
            }
            Ok(other.text.to_owned())
        };
        let removed = written.removed.as_ref();
        Ok(Directive {
            name: name.text.to_owned(),
            arguments: written.arguments,
            positive: written.positive,
            describes_next: written.describes_next,
            only_on: written.only_on,
            excludes: written.excludes.iter().map(known_name).collect::<Result<_, _>>()?,
            needs: written.needs.iter().map(known_name).collect::<Result<_, _>>()?,
            requirements: self.platforms.lifetime(file, &written.requires, removed)?,
        })
    }

    fn feature(&self, definition: &Definition<'a, schema::Feature>) -> Result<Feature, Diagnostic> {
        let Definition { file, name, value: written } = *definition;
        let removed = written.removed.as_ref();
        Ok(Feature {
            name: checked_snake_name("feature", name)?,
            summary: written.summary.clone(),
            requirements: self.platforms.lifetime(file, &written.requires, removed)?,
        })
    }
}

fn data_types(files: &Files<'_>, enums: &SharedEnums<'_>, report: &Report) -> Vec<DataType> {
    let mut data_types = Vec::new();
    for common in &files.common {
        for (&class, table) in &common.content.data_types {
            for entry in definitions(common.file, table).values() {
                if let Some(word) = report.take(enums.value_of(DATA_TYPE, entry.name)) {
                    data_types.push(DataType { word, class, bits: *entry.value });
                }
            }
        }
    }
    data_types
}
