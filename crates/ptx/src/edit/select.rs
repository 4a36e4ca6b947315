//! Passes that drop whole parts of a module: its debug information, or all that some kernels do not
//! reach.

use foldhash::HashSet;
use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Location};

use super::statements::{defined_names, is_old_dwarf, named_by_sections, retain, retain_top_level};
use crate::analysis::check::DEBUG_OPTION;
use crate::analysis::symbols::{SymbolId, Symbols};
use crate::{Error, ErrorKind, Module, Name, Statement, StatementKind};

impl Module {
    /// Removes the debug information: `.file`, `.loc`, the sections, and `debug` from `.target`.
    pub fn strip(&mut self) {
        retain(&mut self.statements, &mut |statement| match &mut statement.kind {
            StatementKind::Target(words) => {
                words.retain(|word| word != DEBUG_OPTION);
                !words.is_empty()
            }
            StatementKind::File(_)
            | StatementKind::Loc(_)
            | StatementKind::LocIntermediate(_)
            | StatementKind::Section(_)
            | StatementKind::IntermediateSources(_) => false,
            _ => !is_old_dwarf(statement),
        });
    }

    /// Removes every function and variable but those called `names` and all that they reach. A kernel
    /// is reached if its address is taken, as it is for a launch from the device.
    ///
    /// # Errors
    /// If a name is not the module's, or if a debug section describes something that would go.
    /// [`Module::strip`] mends the latter. The module is then unchanged.
    pub fn keep<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Result<(), Error> {
        let symbols = Symbols::of(self);
        let mut roots = Vec::new();
        for name in names {
            roots.push(symbols.find(name).ok_or_else(|| {
                let message = format!("the module has no `{}`", excerpt(name));
                let known = symbols.list.iter().map(|symbol| symbol.name.as_str());
                ErrorKind::Name
                    .of(Diagnostic::error(Location::Whole, message).with_nearest(name, known))
            })?);
        }
        let kept = reached_names(&symbols, roots);
        let described = named_by_sections(self);
        for statement in self.statements.iter().filter(|statement| !is_all_kept(statement, &kept)) {
            let mut names = defined_names(statement).into_iter();
            if let Some(name) = names.find(|name| described.contains(name) && !kept.contains(name))
            {
                let message = format!("a debug section names `{name}`, which would be removed");
                let diagnostic = Diagnostic::error(statement.head_span(), message);
                return Err(
                    ErrorKind::Edit.of(diagnostic.with_help("strip the debug information too"))
                );
            }
        }
        retain_symbols(self, &kept);
        Ok(())
    }
}

pub(super) fn reached_names(symbols: &Symbols<'_>, roots: Vec<SymbolId>) -> HashSet<Name> {
    symbols.reached(roots, |_| true).into_iter().map(|id| symbols.list[id].name.clone()).collect()
}

fn is_all_kept(statement: &Statement, kept: &HashSet<Name>) -> bool {
    match &statement.kind {
        StatementKind::Function(function) => kept.contains(&function.name),
        StatementKind::Alias(alias, _) => kept.contains(alias),
        StatementKind::Declaration(declaration) => {
            declaration.variables.iter().all(|variable| kept.contains(&variable.name))
        }
        _ => true,
    }
}

/// Removes the module's functions and variables that are not among `kept`.
pub(super) fn retain_symbols(module: &mut Module, kept: &HashSet<Name>) {
    retain_top_level(module, |statement| match &mut statement.kind {
        StatementKind::Declaration(declaration) => {
            declaration.variables.retain(|variable| kept.contains(&variable.name));
            !declaration.variables.is_empty()
        }
        _ => is_all_kept(statement, kept),
    });
}
