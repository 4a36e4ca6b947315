//! Tries samples of every form, to find text that parses to other bytes or not at all.
//!
//! Whether a syntax is ambiguous cannot be decided from its parts in general, so this is a test. A
//! listing does not rely on it: it parses each line again whose form is not proven to be safe.

use std::collections::HashSet;

use isaforge_core::Diagnostic;
use isaforge_core::bits::engine::{Engine, NoHooks, Raw, random};
use isaforge_core::bits::{Architecture, Encoded, ErrorKind};
use isaforge_core::text::Discard;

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
            let mut samples =
                (0..count).map_while(|_| engine.sample(form, &mut NoHooks, &mut random));
            if let Some(message) = samples.find_map(|sample| failure(engine, sample)) {
                let span = source.opcodes.items[usize::from(engine.opcode_of(form))].span;
                let help = "make the texts differ; until then, a listing keeps such a word as data";
                source.report.add(Diagnostic::warning(span, message).with_help(help));
                warned.insert(layout);
            }
        }
    }
}

/// What goes wrong on the way from a sample's bytes to its text and back.
fn failure(engine: Engine, sample: Raw) -> Option<String> {
    let (bytes, context) = (encode(sample), engine.context_of(sample.form));
    // The bytes may decode as another form, whose text is the one that a user sees.
    let decoded = engine.decode(context, &bytes, &mut NoHooks, &mut Discard).ok()?;
    let (bytes, text) = (encode(decoded), engine.text(&decoded, &mut NoHooks));
    match engine.parse_alone::<_, ErrorKind>(Some(context), &text, &mut NoHooks) {
        Ok(parsed) if encode(parsed) == bytes => None,
        Ok(parsed) => Some(format!(
            "the bytes {} print as `{text}`, which assembles to {}",
            hex(bytes),
            hex(encode(parsed))
        )),
        Err(error) => Some(format!(
            "the bytes {} print as `{text}`, which does not parse: {}",
            hex(bytes),
            error.message()
        )),
    }
}

fn encode(raw: Raw) -> Encoded {
    raw.bits.encode(raw.size.into())
}

fn hex(bytes: Encoded) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
