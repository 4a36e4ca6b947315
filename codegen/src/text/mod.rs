//! The text kind of grammar: instructions that exist only as text, in a manual's notation.
//!
//! `docs/grammar-text.md` is the reference. The emitted code calls the frame of `isaforge-ptx`.

mod common;
mod condition;
mod emit;
mod form;
mod model;
mod modifiers;
mod notation;
mod operand;
mod overlap;
mod resolve;
mod schema;

#[cfg(feature = "schema")]
pub(crate) use schema::{Common, Family};

use crate::Output;
use crate::load::{Grammar, Report};

pub(crate) fn generate(grammar: &Grammar, report: &mut Report) -> Option<Output> {
    let files = schema::Files::load(grammar, report)?;
    let isa = resolve::isa(&grammar.name, &files, report);
    // A form with a mistake would make the comparison of forms report more that are none.
    if report.is_clean() {
        overlap::check(&isa, report);
    }
    report.is_clean().then(|| emit::all(&isa))
}
