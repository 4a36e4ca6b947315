//! The kind `bits`: instructions that are bit fields. `docs/grammar-bits.md` is its reference.
//!
//! Each step uses only those before it:
//!
//! 1. `schema` and `source` load the files.
//! 2. `targets`, `encodings`, `kinds`, `names`, `lengths`, `hazards`, `macros` and `summaries`
//!    resolve one sort of declaration each.
//! 3. `syntax` reads a form's text, and `signatures` lists the forms that a row calls for. `forms`
//!    lays each out in bits, with `template` for its text and `effects` for its rules.
//! 4. `resolve` puts the `model` together, and `conflicts` checks it.
//! 5. `runtime` turns the model into the engine's tables, on which `round_trip` tries every form.
//!    `emit` writes the same tables as Rust.
//!
//! A step that finds a mistake adds it to the `Report` and returns `None`. Its caller goes on with
//! the next declaration, so that one run shows every mistake.

mod conflicts;
mod effects;
mod emit;
mod encodings;
mod forms;
mod glob;
mod hazards;
mod kinds;
mod lengths;
mod macros;
mod model;
mod names;
mod resolve;
mod round_trip;
mod runtime;
mod schema;
mod signatures;
mod source;
mod summaries;
pub mod survey;
mod syntax;
mod targets;
mod template;
mod tree;

use isaforge_core::bits::Architecture;
#[cfg(feature = "schema")]
pub(crate) use schema::Document;

use crate::Output;
use crate::load::{Grammar, Report};

pub(crate) fn generate(grammar: &Grammar, report: &Report) -> Option<Output> {
    targets::with_targets(grammar, report, |targets| {
        let model = resolve::resolve(targets)?;
        let architecture = runtime::build(targets, &model);
        // Only its frame can run a grammar that has hooks.
        if targets.source.hooks.items.is_empty() {
            round_trip::check(targets.source, architecture);
        }
        Some(emit::emit(&grammar.name, targets, &model, architecture))
    })
}

pub(crate) fn load(grammar: &Grammar, report: &Report) -> Option<Architecture> {
    targets::with_targets(grammar, report, |targets| {
        if let Some(hook) = targets.source.hooks.names().next() {
            return report.fail(hook.span, "a grammar with `[hooks]` needs its hand-written code");
        }
        let architecture = runtime::build(targets, &resolve::resolve(targets)?);
        round_trip::check(targets.source, architecture);
        Some(architecture)
    })
}
