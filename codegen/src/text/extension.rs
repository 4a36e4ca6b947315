//! Grammars that add families to PTX, and the refusal of those that are neither that nor PTX itself.
//!
//! A grammar with `extends = "ptx"` is read as if it had PTX's `common/` folder, of which this crate
//! carries a copy.

use isaforge_core::Diagnostic;

use super::model::Isa;
use super::schema::{self, COMMON};
use crate::load::{Grammar, Report};

macro_rules! common_files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../ptx-common/", $name)))),*]
    };
}

/// The name and the text of each file in `grammars/ptx/common`.
const PTX_COMMON: &[(&str, &str)] = &common_files![
    "directives.toml",
    "enums.toml",
    "features.toml",
    "modifiers.toml",
    "operands.toml",
    "special_registers.toml",
    "targets.toml"
];

/// The families whose structs the hand-written code of `isaforge-ptx` names.
const REQUIRED_FAMILIES: [&str; 1] = ["bra"];

/// Gives `grammar` the common files of PTX, if it extends PTX.
pub(super) fn add_base(grammar: &mut Grammar, report: &Report) {
    // The manifest's mistakes are reported when the files are loaded.
    if !schema::extends_ptx(grammar, &Report::default()) {
        return;
    }
    if let Some(own) = grammar.files.iter().find(|file| file.name.starts_with(COMMON)) {
        let message = "a grammar that extends PTX has PTX's `common/` folder, and none of its own";
        let help = "define the modifiers and operands in the family that uses them";
        report.add(Diagnostic::error(own.span(0..0), message).with_help(help));
        return;
    }
    for (name, text) in PTX_COMMON {
        grammar.add_file(format!("{COMMON}{name}"), text.replace("\r\n", "\n"));
    }
}

/// The code of a whole text grammar compiles only as a part of `isaforge-ptx`. So one that cannot be
/// that crate's is refused here, where the reason can still be told.
pub(super) fn check_purpose(isa: &Isa, grammar: &Grammar, report: &Report) {
    let has_family = |name: &&str| isa.families.iter().any(|family| family.name == *name);
    if !isa.extends_ptx && !REQUIRED_FAMILIES.iter().all(has_family) {
        let message = "a `text` grammar is either all of PTX or an extension of it";
        let help = "to add instructions to PTX, write `extends = \"ptx\"` here; for another \
                    instruction set, write a grammar of the kind `bits`";
        report.add(Diagnostic::error(grammar.manifest.span(0..0), message).with_help(help));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_common_file_of_ptx_is_carried() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("ptx-common");
        let carried = Vec::from_iter(super::PTX_COMMON.iter().map(|(name, _)| *name));
        assert_eq!(crate::load::files_below(&folder).unwrap(), carried);
    }
}
