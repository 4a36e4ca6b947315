//! The lowest version that a module needs, and the targets that it runs on.

use isaforge_core::sort;

use super::features::{Feature, Features};
use crate::form::Readings;
use crate::{Availability, Module, Target, Version};

/// What a module needs, whatever its `.version` and `.target` say.
#[derive(Clone, Debug)]
pub struct Needs {
    features: Vec<Feature>,
}

impl Module {
    /// Gathers the instructions, directives and special registers that the module uses.
    pub fn needs(&self) -> Needs {
        let mut features = Features::default();
        let mut readings = Readings::default();
        self.walk_with_scope(|statement, scope| match statement.as_instruction() {
            Some(guarded) => {
                let (reading, operands) = readings.read(&guarded.instruction);
                features.instruction(statement.span, reading, operands, scope);
            }
            None => features.directive(statement, scope),
        });
        sort::by(&mut features.list, |one, other| {
            (one.span, &one.name).cmp(&(other.span, &other.name))
        });
        Needs { features: features.list }
    }
}

impl Needs {
    /// Each distinct feature, in the order of its first use.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// The targets that have every feature, all in one version.
    pub fn targets(&self) -> impl Iterator<Item = Target> + '_ {
        Target::all().filter(|&target| self.version(target).is_some())
    }

    /// The lowest version that has every feature on `target`, if one does.
    pub fn version(&self, target: Target) -> Option<Version> {
        let version = self.floor(target);
        let has_all =
            self.features.iter().all(|feature| feature.availability.contains(version, target));
        has_all.then_some(version)
    }

    /// The first feature that rules `target` out, or else the first that decides
    /// [`Needs::version`]. None if the target itself decides the version.
    pub fn deciding(&self, target: Target) -> Option<&Feature> {
        let version = self.floor(target);
        let first_that = |test: &dyn Fn(&Availability) -> bool| {
            self.features.iter().find(|feature| test(&feature.availability))
        };
        if let Some(lacking) = first_that(&|availability| availability.since(target).is_none()) {
            return Some(lacking);
        }
        if let Some(removed) = first_that(&|availability| !availability.contains(version, target)) {
            return Some(removed);
        }
        if version == target.since() {
            return None;
        }
        first_that(&|availability| availability.since(target) == Some(version))
    }

    /// The first version by which `target` has got each feature that it ever gets.
    fn floor(&self, target: Target) -> Version {
        let firsts = self.features.iter().filter_map(|feature| feature.availability.since(target));
        firsts.fold(target.since(), Version::max)
    }
}
