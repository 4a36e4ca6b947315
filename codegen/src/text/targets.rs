//! The versions and targets of a grammar, and the requirements that name them.

use isaforge_core::Diagnostic;

use super::model::{LateTargets, Requirement, Target, Targets, Tier, Version};
use super::schema::{self, Files, Requires};
use super::source::{Definition, Source, common_list, common_table};
use crate::load::{File, Report};

const MAX_TARGETS: usize = 128;

pub(super) struct Platforms {
    /// Oldest first.
    pub(super) versions: Vec<Version>,
    pub(super) targets: Vec<Target>,
}

impl Platforms {
    pub(super) fn resolve(files: &Files<'_>, report: &Report) -> Self {
        let mut platforms = Self { versions: Vec::new(), targets: Vec::new() };
        for version in common_list(files, |common| &common.versions) {
            platforms.versions.extend(report.take(parse_version(version)));
        }
        platforms.versions.sort();
        for definition in common_table(files, |common| &common.targets, report).values() {
            let target = report.take(platforms.target(definition));
            platforms.targets.extend(target);
        }
        platforms
    }

    fn target(&self, definition: &Definition<'_, schema::Target>) -> Result<Target, Diagnostic> {
        let Definition { file, name, value: written } = *definition;
        if self.targets.len() >= MAX_TARGETS {
            return Err(name.error(format!("a grammar has at most {MAX_TARGETS} targets")));
        }
        let own = parse_target_name(name)?;
        let current = match &written.renamed {
            Some(renamed) => parse_target_name(Source::new(file, renamed))?,
            None => own,
        };
        Ok(Target {
            name: name.text.to_owned(),
            generation: current.generation,
            tier: own.tier,
            since: self.version(Source::new(file, &written.ptx))?,
            parameter_start: written.parameter_start,
            moves_large_parameters: written.moves_large_parameters,
            shared_bytes: written.shared_bytes,
        })
    }

    pub(super) fn requirement(
        &self,
        file: &File,
        requires: &Requires,
    ) -> Result<Requirement, Diagnostic> {
        let mut requirement = Requirement::default();
        if let Some(version) = &requires.ptx {
            requirement.version = self.version(Source::new(file, version))?;
        }
        for targets in &requires.targets {
            requirement.targets.push(self.target_set(Source::new(file, targets))?);
        }
        for (targets, since) in &requires.later {
            requirement.later.push(LateTargets {
                targets: self.target_set(Source::new(file, targets))?,
                since: self.version(Source::new(file, since))?,
            });
        }
        Ok(requirement)
    }

    /// Where something exists and, if it was taken away, where it is gone.
    pub(super) fn lifetime(
        &self,
        file: &File,
        requires: &Requires,
        removed: Option<&Requires>,
    ) -> Result<Vec<Requirement>, Diagnostic> {
        let mut requirements = vec![self.requirement(file, requires)?];
        if let Some(removed) = removed {
            requirements.push(Requirement { removed: true, ..self.requirement(file, removed)? });
        }
        Ok(requirements)
    }

    fn version(&self, source: Source<'_>) -> Result<Version, Diagnostic> {
        let version = parse_version(source)?;
        if !self.versions.contains(&version) {
            return Err(source.unknown("version", []).with_help("add it to `versions`"));
        }
        Ok(version)
    }

    /// Reads `sm_90a` or `sm_80+`.
    fn target_set(&self, source: Source<'_>) -> Result<Targets, Diagnostic> {
        let name = source.part(source.text.strip_suffix('+').unwrap_or(source.text));
        if !self.targets.iter().any(|target| target.name == name.text) {
            let known = self.targets.iter().map(|target| target.name.as_str());
            return Err(name.unknown("target", known));
        }
        Ok(Targets { name: name.text.to_owned(), onwards: name.text != source.text })
    }
}

fn parse_version(source: Source<'_>) -> Result<Version, Diagnostic> {
    if let Some((major, minor)) = source.text.split_once('.')
        && let (Ok(major), Ok(minor)) = (major.parse(), minor.parse())
    {
        return Ok(Version { major, minor });
    }
    Err(source.error("a version has the form `8.6`"))
}

#[derive(Clone, Copy)]
struct TargetName {
    generation: u16,
    tier: Tier,
}

fn parse_target_name(source: Source<'_>) -> Result<TargetName, Diagnostic> {
    let suffixes = [("a", Tier::Architecture), ("f", Tier::Family), ("", Tier::Portable)];
    for (suffix, tier) in suffixes {
        // Printing the number again rules out `sm_090` and `sm_+90`.
        if let Some(digits) =
            source.text.strip_prefix("sm_").and_then(|rest| rest.strip_suffix(suffix))
            && let Ok(generation) = digits.parse::<u16>()
            && generation.to_string() == digits
        {
            return Ok(TargetName { generation, tier });
        }
    }
    Err(source.error("a target has the form `sm_90`, `sm_90a` or `sm_100f`"))
}
