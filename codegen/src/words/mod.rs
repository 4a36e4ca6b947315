//! Instructions that are sequences of words: SPIR-V, and the extended sets of its vendors.

mod emit;
mod facts;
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
    let model = resolve::model(grammar, report)?;
    report.is_clean().then(|| emit::files(&model))
}
