//! Every command gets the same input, of any kind. A command that refuses it has said why, and one
//! that reports an error fails. What `asm`, `edit` and `link` write goes to `info` in turn.

#![no_main]

use std::io::sink;

use isaforge_core::Severity;
use isaforge_tools::{Collector, Failure, Input, Job, Options, Outcome, Source, write_sheet};

/// An input that expands to more than this only slows the search down.
const MAX_OUTPUT: usize = 1 << 16;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let plain = Options::default();
    run(&plain, |job| job.check(source(bytes)));
    run(&plain, |job| describe(job, bytes));
    run(&plain, |job| job.graph(source(bytes)).map(|dot| drop(dot.to_string())));
    if let Some(line) = str::from_utf8(bytes).ok().and_then(|text| text.lines().last()) {
        run(&plain, |job| job.explain(line).map(drop));
    }

    let mut annotated = Options::default();
    annotated.live = true;
    annotated.offsets = true;
    run(&annotated, |job| job.disassemble(source(bytes), &mut sink()));

    let mut passes = Options::default();
    passes.strip = true;
    passes.prune = true;
    produce(&passes, |job, out| job.edit(source(bytes), out));
    produce(&plain, |job, out| job.assemble(source(bytes), out));
    produce(&plain, |job, out| job.link(vec![source(bytes)], out));
});

fn source(bytes: &[u8]) -> Source<'static> {
    Source::Memory(Input::new("input", bytes))
}

fn describe(job: &Job<'_>, bytes: &[u8]) -> Outcome {
    Ok(write_sheet(&job.info(source(bytes))?, &mut sink())?)
}

/// Runs a command, and returns whether it succeeded.
fn run(options: &Options, command: impl FnOnce(&Job<'_>) -> Outcome) -> bool {
    let messages = Collector::default();
    let job = Job::new(options, &messages).unwrap();
    let outcome = command(&job).and_then(|()| job.finish());
    let messages = messages.take();
    let has_error = messages.iter().any(|message| message.diagnostic.severity == Severity::Error);
    match &outcome {
        Ok(()) => assert!(!has_error, "success with an error: {messages:?}"),
        Err(Failure::Reported) => assert!(has_error, "failure with no error: {messages:?}"),
        Err(_) => {}
    }
    outcome.is_ok()
}

/// Runs a command that writes a file, and gives that file to `info`.
fn produce(options: &Options, command: impl FnOnce(&Job<'_>, &mut Vec<u8>) -> Outcome) {
    let mut file = Vec::new();
    if run(options, |job| command(job, &mut file)) && file.len() < MAX_OUTPUT {
        run(&Options::default(), |job| describe(job, &file));
    }
}
