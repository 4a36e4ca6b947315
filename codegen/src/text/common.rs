//! What the families of a grammar share: the files under `common/`.

use indexmap::IndexMap;
use isaforge_core::Diagnostic;

use super::model::{
    self, DataType, Directive, Enum, Isa, Requirement, SpecialRegister, Target, Targets, Tier,
    Version,
};
use super::modifiers::{self, Modifiers};
use super::schema::{self, Files, Requires, Source, Table};
use crate::load::{File, Report};

/// The enums that the hand-written frame names.
const DATA_TYPE: &str = "Type";
pub(super) const STATE_SPACE: &str = "StateSpace";

/// Definitions by name, each with its file and its key.
pub(super) type Definitions<'a, T> = IndexMap<&'a str, (&'a File, Source<'a>, &'a T)>;

pub(super) struct Common<'a> {
    /// The model so far: all but the families.
    pub(super) isa: Isa,
    pub(super) modifiers: Modifiers<'a>,
    pub(super) operands: Definitions<'a, schema::Operand>,
    pub(super) selectors: Definitions<'a, schema::Text>,
    pub(super) availability: Vec<(Source<'a>, Requirement)>,
    pub(super) enum_names: Vec<Source<'a>>,
    sets: Definitions<'a, schema::Text>,
}

pub(super) fn definitions<'a, T>(file: &'a File, table: &'a Table<T>) -> Definitions<'a, T> {
    let entry = |(key, value)| (Source::new(file, key), value);
    table.iter().map(entry).map(|(key, value)| (key.text, (file, key, value))).collect()
}

/// One table of all the common files.
fn merged<'a, T>(
    files: &'a Files<'a>,
    table: fn(&'a schema::Common) -> &'a Table<T>,
    report: &mut Report,
) -> Definitions<'a, T> {
    let mut all = Definitions::new();
    for (file, common) in &files.common {
        for (name, definition) in definitions(file, table(common)) {
            if let Some((_, first, _)) = all.insert(name, definition) {
                let twice = definition.1.error(format!("`{name}` is defined twice"));
                report.add(twice.with_related(first.span(), "first defined here"));
            }
        }
    }
    all
}

/// One list of all the common files.
fn listed<'a>(
    files: &'a Files<'a>,
    list: fn(&'a schema::Common) -> &'a Vec<schema::Text>,
) -> impl Iterator<Item = Source<'a>> {
    let of_file = move |(file, common): &'a (&File, schema::Common)| {
        list(common).iter().map(|text| Source::new(file, text))
    };
    files.common.iter().flat_map(of_file)
}

impl<'a> Common<'a> {
    pub(super) fn resolve(files: &'a Files<'a>, report: &mut Report) -> Self {
        let mut common = Self {
            isa: Isa::default(),
            modifiers: Modifiers::new(),
            operands: merged(files, |common| &common.operands, report),
            selectors: merged(files, |common| &common.selectors, report),
            availability: Vec::new(),
            enum_names: Vec::new(),
            sets: merged(files, |common| &common.sets, report),
        };
        common.read_targets(files, report);
        common.read_words(files, report);
        common.read_names(files, report);
        common
    }

    fn read_targets(&mut self, files: &'a Files<'a>, report: &mut Report) {
        let versions = listed(files, |common| &common.versions).map(parse_version);
        self.isa.versions = versions.filter_map(|version| report.take(version)).collect();
        self.isa.versions.sort();
        let targets = merged(files, |common| &common.targets, report);
        for (index, &(file, name, target)) in targets.values().enumerate() {
            let renamed = target.renamed.as_ref().map(|text| Source::new(file, text));
            let resolve = || {
                if index >= u128::BITS as usize {
                    return Err(name.error(format!("a grammar has at most {} targets", u128::BITS)));
                }
                let (_, tier) = parse_target(name)?;
                let (generation, _) = parse_target(renamed.unwrap_or(name))?;
                let since = self.version(Source::new(file, &target.ptx))?;
                Ok(Target { name: name.text.to_owned(), generation, tier, since })
            };
            let target = report.take(resolve());
            self.isa.targets.extend(target);
        }
    }

    fn read_words(&mut self, files: &'a Files<'a>, report: &mut Report) {
        for &(file, name, definition) in merged(files, |common| &common.enums, report).values() {
            self.isa.enums.extend(report.take(modifiers::shared_enum(file, name, definition)));
            self.enum_names.push(name);
        }
        for name in listed(files, |common| &common.ordered) {
            let ordered = report.take(self.shared_enum(name).map(|found| found.name.clone()));
            self.isa.ordered.extend(ordered);
        }
        let words = |list| {
            listed(files, list).filter_map(|word| report.take(modifiers::word(word))).collect()
        };
        self.isa.repeatable = words(|common| &common.repeatable);
        self.isa.ignored = words(|common| &common.ignored);
        let shared = merged(files, |common| &common.modifiers, report);
        self.modifiers = modifiers::resolve(self, &shared, &Modifiers::new(), None, report);
        for &(file, word, requires) in merged(files, |c| &c.availability, report).values() {
            let requirement = report.take(self.requirement(file, requires));
            self.availability.extend(requirement.map(|requirement| (word, requirement)));
        }
        for (file, common) in &files.common {
            for (&class, types) in &common.data_types {
                for (_, word, &bits) in definitions(file, types).into_values() {
                    let word = report.take(self.value_of(DATA_TYPE, word));
                    self.isa.data_types.extend(word.map(|word| DataType { word, class, bits }));
                }
            }
        }
    }

    fn read_names(&mut self, files: &'a Files<'a>, report: &mut Report) {
        for &(file, name, register) in merged(files, |c| &c.special_registers, report).values() {
            let ty = report.take(self.value_of(DATA_TYPE, Source::new(file, &register.ty)));
            let requires = report.take(self.requirement(file, &register.requires));
            let (Some(ty), Some(requires)) = (ty, requires) else { continue };
            for number in 0..register.count.unwrap_or(1) {
                self.isa.special_registers.push(SpecialRegister {
                    name: name.text.replace("{}", &number.to_string()),
                    ty: ty.clone(),
                    vector: register.vector,
                    narrowest: register.narrowest,
                    requires: requires.clone(),
                });
            }
        }
        for &(file, name, directive) in merged(files, |c| &c.directives, report).values() {
            let Some(requires) = report.take(self.requirement(file, &directive.requires)) else {
                continue;
            };
            let (name, arguments) = (name.text.to_owned(), directive.arguments);
            self.isa.directives.push(Directive { name, arguments, requires });
        }
    }

    pub(super) fn shared_enum(&self, name: Source<'_>) -> Result<&Enum, Diagnostic> {
        let enums = self.isa.enums.iter();
        (enums.clone().find(|found| found.name == name.text))
            .ok_or_else(|| name.unknown("enum", enums.map(|known| known.name.as_str())))
    }

    pub(super) fn words_of(&self, ty: &str) -> impl Iterator<Item = &str> {
        self.isa.enums.iter().filter(move |found| found.name == ty).flat_map(Enum::words)
    }

    fn value_of(&self, ty: &str, word: Source<'_>) -> Result<String, Diagnostic> {
        let found = self.words_of(ty).find(|known| *known == word.text);
        found.map(str::to_owned).ok_or_else(|| word.unknown(ty, self.words_of(ty)))
    }

    pub(super) fn is_data_type(&self, word: &str) -> bool {
        self.isa.data_types.iter().any(|ty| ty.word == word)
    }

    /// The words of `known` that `items` name: as they are, by `$set`, or by `*suffix`.
    pub(super) fn select(
        &self,
        items: impl IntoIterator<Item = Source<'a>>,
        known: &[&str],
    ) -> Result<Vec<String>, Diagnostic> {
        let mut words: Vec<String> = Vec::new();
        for item in items {
            let matching: Vec<&str> = if let Some(name) = item.text.strip_prefix('$') {
                let (_, _, set) = (self.sets.get(name))
                    .ok_or_else(|| item.part(name).unknown("set", self.sets.keys().copied()))?;
                set.get_ref().split('|').map(str::trim).filter(|w| known.contains(w)).collect()
            } else if let Some(suffix) = item.text.strip_prefix('*') {
                known.iter().copied().filter(|word| word.ends_with(suffix)).collect()
            } else {
                known.iter().copied().filter(|word| *word == item.text).collect()
            };
            if matching.is_empty() {
                let message = format!("`{}` is not among this modifier's values", item.text);
                return Err(item.error(message).with_nearest(item.text, known.iter().copied()));
            }
            for word in matching {
                if !words.iter().any(|seen| seen == word) {
                    words.push(word.to_owned());
                }
            }
        }
        Ok(words)
    }

    pub(super) fn requirement(
        &self,
        file: &File,
        requires: &Requires,
    ) -> Result<Requirement, Diagnostic> {
        let version = |text| self.version(Source::new(file, text));
        let targets = |text| self.targets(Source::new(file, text));
        let later = requires.later.iter().map(|(on, since)| Ok((targets(on)?, version(since)?)));
        Ok(Requirement {
            version: requires.ptx.as_ref().map(version).transpose()?.unwrap_or_default(),
            targets: requires.targets.iter().map(targets).collect::<Result<_, _>>()?,
            later: later.collect::<Result<_, _>>()?,
            ..Requirement::default()
        })
    }

    fn version(&self, source: Source<'_>) -> Result<Version, Diagnostic> {
        let version = parse_version(source)?;
        if !self.isa.versions.contains(&version) {
            return Err(source.unknown("version", []).with_help("add it to `versions`"));
        }
        Ok(version)
    }

    fn targets(&self, source: Source<'_>) -> Result<Targets, Diagnostic> {
        let name = source.part(source.text.strip_suffix('+').unwrap_or(source.text));
        let known = self.isa.targets.iter().map(|target: &model::Target| target.name.as_str());
        if !known.clone().any(|known| known == name.text) {
            return Err(name.unknown("target", known));
        }
        Ok(Targets { name: name.text.to_owned(), onwards: name.text != source.text })
    }
}

fn parse_version(source: Source<'_>) -> Result<Version, Diagnostic> {
    (source.text.split_once('.'))
        .and_then(|(major, minor)| Some(Version(major.parse().ok()?, minor.parse().ok()?)))
        .ok_or_else(|| source.error("a version has the form `8.6`"))
}

fn parse_target(source: Source<'_>) -> Result<(u16, Tier), Diagnostic> {
    let suffixes = [("a", Tier::Architecture), ("f", Tier::Family), ("", Tier::Portable)];
    let parse = |(suffix, tier)| {
        let digits = source.text.strip_prefix("sm_")?.strip_suffix(suffix)?;
        Some((digits.parse().ok().filter(|number: &u16| number.to_string() == digits)?, tier))
    };
    (suffixes.into_iter().find_map(parse))
        .ok_or_else(|| source.error("a target has the form `sm_90`, `sm_90a` or `sm_100f`"))
}
