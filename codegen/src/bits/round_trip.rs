//! Tries samples of every form, to find text that parses to other bytes or not at all.
//!
//! Whether a syntax is ambiguous cannot be decided from its parts in general, so this is a test. A
//! listing does not rely on it: it parses each line again whose form is not proven to be safe.

use std::collections::HashSet;

use isaforge_core::Diagnostic;
use isaforge_core::bits::engine::{Misreading, random};
use isaforge_core::bits::{Architecture, Encoded};

use super::source::Source;

/// How many samples each layout gets. The further forms of a layout differ only in their opcode.
const FIRST_SAMPLES: usize = 64;
const FURTHER_SAMPLES: usize = 4;

pub(super) fn check(source: &Source<'_>, architecture: Architecture) {
    let (mut classes, mut warned) = (HashSet::new(), HashSet::new());
    for engine in architecture.processors().map(|processor| processor.engine()) {
        if !classes.insert(engine.class) {
            continue;
        }
        let (mut layouts, mut random) = (HashSet::new(), random(0));
        for form in engine.all_forms() {
            let layout = engine.isa.forms[usize::from(form)].layout;
            if warned.contains(&layout) {
                continue;
            }
            let count = if layouts.insert(layout) { FIRST_SAMPLES } else { FURTHER_SAMPLES };
            if let Some(message) = engine.find_misreading(form, count, &mut random).map(describe) {
                let span = source.opcodes.items[usize::from(engine.opcode_of(form))].span;
                let help = "make the texts differ; until then, a listing keeps such a word as data";
                source.report.add(Diagnostic::warning(span, message).with_help(help));
                warned.insert(layout);
            }
        }
    }
}

fn describe(Misreading { bytes, text, parsed }: Misreading) -> String {
    let outcome = match parsed {
        Ok(parsed) => format!("assembles to {}", hex(parsed)),
        Err(error) => format!("does not parse: {}", error.message()),
    };
    format!("the bytes {} print as `{text}`, which {outcome}", hex(bytes))
}

fn hex(bytes: Encoded) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
