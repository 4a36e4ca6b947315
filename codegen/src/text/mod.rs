//! The text kind of grammar: instructions that exist only as text, in a manual's notation.
//!
//! The files are read as they are written (`schema`), their names are resolved (`resolve`) into
//! plain data (`model`), the forms are compared with each other (`overlap`), and `emit` writes
//! Rust. `docs/grammar-text.md` is the reference. The code of PTX's own grammar is a part of
//! `isaforge-ptx`, and that of a grammar which adds to PTX (`extension`) goes into a user's crate.

mod common;
mod condition;
mod emit;
mod enums;
mod extension;
mod form;
mod model;
mod modifiers;
mod naming;
mod notation;
mod operand;
mod overlap;
mod resolve;
mod schema;
mod source;
mod targets;

#[cfg(feature = "schema")]
pub(crate) use schema::{Common, Family};

use crate::Output;
use crate::load::{Grammar, Report};

pub(crate) fn generate(grammar: &mut Grammar, report: &Report) -> Option<Output> {
    extension::add_base(grammar, report);
    let files = schema::Files::load(grammar, report)?;
    let isa = resolve::isa(&grammar.name, &files, report);
    // After an error in a form, comparing the forms would report false overlaps.
    if report.is_clean() {
        overlap::check(&isa, report);
    }
    if report.is_clean() {
        extension::check_purpose(&isa, grammar, report);
    }
    report.is_clean().then(|| emit::all(&isa))
}
