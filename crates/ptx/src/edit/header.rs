//! Changing a module's `.target` and `.version`, if all that it uses is still there afterwards.

use isaforge_core::Location;

use super::statements::{refuse_unknown, retain};
use crate::form::Requirement;
use crate::generated::tables::SEPARATE_COMPILATION;
use crate::{Error, ErrorKind, Errors, Module, Name, Statement, StatementKind, Target, Version};

impl Module {
    /// Makes `target` the module's target. The version rises if the target or an instruction on it
    /// needs that.
    ///
    /// # Errors
    /// With each statement that stands in the way. The module is then unchanged.
    pub fn retarget(&mut self, target: Target) -> Result<(), Errors> {
        refuse_unknown(self, "retarget")?;
        let lowest = self.needs().version(target).unwrap_or(target.since());
        self.set_header(self.version().map_or(lowest, |own| own.max(lowest)), target)
    }

    /// Gives the module the lowest version that has all it uses on its target, and returns it.
    ///
    /// # Errors
    /// With each statement that no one version has on the target. The module is then unchanged.
    pub fn lower_version(&mut self) -> Result<Version, Errors> {
        refuse_unknown(self, "find the lowest version of")?;
        let no_target = || ErrorKind::Edit.at(Location::Whole, "the module has no known `.target`");
        let target = self.target().ok_or_else(no_target)?;
        let own = self.version().unwrap_or(target.since());
        let mut version = self.needs().version(target).unwrap_or(own);
        // A module with externs is valid in older versions, but could no longer be linked there.
        if !self.externs().is_empty() {
            let linkable = Requirement::combine(SEPARATE_COMPILATION.requirements).since(target);
            version = version.max(linkable.map_or(own, |linkable| linkable.min(own)));
        }
        self.set_header(version, target)?;
        Ok(version)
    }

    fn set_header(&mut self, version: Version, target: Target) -> Result<(), Errors> {
        let mut changed = self.clone();
        retain(&mut changed.statements, &mut |statement: &mut Statement| {
            match &mut statement.kind {
                StatementKind::Version(own) => *own = version,
                StatementKind::Target(words) => {
                    let is_architecture =
                        |word: &Name| word.starts_with("sm_") || word.starts_with("compute_");
                    words.retain(|word| !is_architecture(word));
                    words.insert(0, Name::lexed(target.name()));
                }
                _ => {}
            }
            true
        });
        Errors::check(unavailable(&changed))?;
        *self = changed;
        Ok(())
    }
}

/// The faults that come from the header. Any other is not the edit's doing.
pub(super) fn unavailable(module: &Module) -> Vec<Error> {
    let faults = module.check().err().into_iter().flatten();
    faults.filter(|error| error.kind() == ErrorKind::Unavailable).collect()
}
