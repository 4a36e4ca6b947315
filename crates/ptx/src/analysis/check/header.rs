//! The three directives that open a module: `.version`, then `.target`, then `.address_size`.

use isaforge_core::{Location, Span};

use crate::error::moved;
use crate::generated::tables::TARGET_OPTIONS;
use crate::{Error, ErrorKind, Module, Name, StatementKind, Target, Version};

/// The faults in the order of the header's directives, and in its version.
pub(super) fn faults(module: &Module) -> Vec<Error> {
    let mut errors = Vec::new();
    let mut fail = |span, message: &str| errors.push(ErrorKind::Syntax.at(span, message));
    let mut before = None;
    let mut version = None;
    let mut has_target = false;
    for statement in module.statements.iter().filter(|statement| !statement.is_comment()) {
        let span = Location::from(statement.span);
        match (&statement.kind, before) {
            (StatementKind::Version(own), None) => version = Some((*own, span)),
            (StatementKind::Version(_), _) => fail(span, "the module has another `.version`"),
            (StatementKind::Target(names), Some(&StatementKind::Version(_))) => {
                has_target = true;
                if names.first().is_some_and(|first| is_option(first)) {
                    fail(span, "`.target` starts with an architecture, such as `sm_90`");
                }
            }
            (StatementKind::AddressSize(_), Some(StatementKind::Target(_))) => {}
            (StatementKind::AddressSize(_), _) if has_target => {
                fail(span, "`.address_size` stands once, right after `.target`");
            }
            _ => {}
        }
        before = Some(&statement.kind);
    }
    if !has_target {
        let place = version.map_or(Location::Whole, |(_, span)| span);
        fail(place, "the module has no `.target` after its `.version`");
    }
    if let Some((version, span)) = version.filter(|&(version, _)| !may_exist(version)) {
        errors.push(ErrorKind::Unavailable.at(span, format!("there is no PTX {version}")));
    }
    errors
}

/// A version that follows soon after the grammar's last has at least all that the grammar has.
fn may_exist(version: Version) -> bool {
    let newest = Version::all().next_back().expect("the grammar has versions");
    let is_near = version > newest && version.major <= newest.major + 1 && version.minor < 10;
    is_near || Version::all().any(|known| known == version)
}

fn is_option(word: &str) -> bool {
    TARGET_OPTIONS.iter().any(|option| option.name == word)
}

/// The last architecture among the words of a `.target`.
pub(super) fn target(
    words: &[Name],
    version: Option<Version>,
    span: Span,
) -> Result<Option<Target>, Error> {
    let has = |name: &str| words.iter().any(|word| word == name);
    for option in TARGET_OPTIONS.iter().filter(|option| has(option.name)) {
        if let Some(other) = option.excludes.iter().find(|other| has(other)) {
            let message = format!("`{}` does not go with `{other}`", option.name);
            return Err(ErrorKind::Declaration.at(span, message));
        }
    }
    let mut last = None;
    for word in words.iter().filter(|word| !is_option(word)) {
        let target: Target = word.parse().map_err(|error| moved(&error, span))?;
        if let Some(version) = version.filter(|&version| version < target.since()) {
            let message =
                format!("{target} needs PTX {}, but the module is {version}", target.since());
            return Err(ErrorKind::Unavailable.at(span, message));
        }
        last = Some(target);
    }
    Ok(last)
}
