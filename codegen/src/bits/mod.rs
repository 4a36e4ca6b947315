//! The kind `bits`: instructions that are bit fields. `docs/grammar-bits.md` is its reference.
//!
//! `schema` and `source` load the files. `targets`, `encodings`, `kinds` and `signatures` check
//! and resolve their parts, `resolve` puts the `model` together, `conflicts` checks it, and `emit`
//! writes it as tables for the engine in `isaforge_core::bits`.

mod conflicts;
mod emit;
mod encodings;
mod kinds;
mod model;
mod resolve;
mod schema;
mod signatures;
mod source;
pub mod survey;
mod targets;
mod tree;

#[cfg(feature = "schema")]
pub(crate) use schema::Document;

use crate::Output;
use crate::load::{Grammar, Report};

pub(crate) fn generate(grammar: &Grammar, report: &mut Report) -> Option<Output> {
    with_targets(grammar, report, |targets| {
        resolve::resolve(targets).map(|model| emit::emit(&grammar.name, targets, &model))
    })
}

fn with_targets<T>(
    grammar: &Grammar,
    report: &mut Report,
    work: impl FnOnce(&targets::Targets<'_>) -> Option<T>,
) -> Option<T> {
    let documents = source::read(grammar, report)?;
    let source = source::Source::new(&documents);
    let result = targets::Targets::new(&source).and_then(|targets| work(&targets));
    source.mistakes.hand_over(report);
    result
}
