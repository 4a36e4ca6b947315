//! Instructions that are sequences of words: SPIR-V, and the extended sets of its vendors.
//!
//! A grammar is Khronos's JSON (`schema`) and an `isa.toml` (`manifest`) that adds what the JSON lacks.
//! `files` makes a `model` of them: `resolve` checks each JSON file, and `facts` adds the manifest's
//! facts. `emit` writes the model as Rust.

mod emit;
mod facts;
mod files;
mod manifest;
mod model;
mod naming;
mod resolve;
mod schema;

#[cfg(feature = "schema")]
pub(crate) use manifest::Manifest;

use crate::Output;
use crate::load::{Grammar, Report};

pub(crate) fn generate(grammar: &Grammar, report: &mut Report) -> Option<Output> {
    let model = files::model(grammar, report)?;
    report.is_clean().then(|| emit::files(&model))
}
