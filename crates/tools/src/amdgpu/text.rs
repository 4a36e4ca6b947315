//! Running the AMDGPU assembler with a job's options.

use std::fmt::Write as _;
use std::io::Write;

use isaforge_amdgpu::{Assembler, Errors, Instruction, MAX_EXPANSION};

use crate::{Comments, Failure, Input, Job, Outcome};

const COMMENTS: Comments = Comments { line: &[";", "//", "#"], block: true };

/// Where `--show-encoding` starts its comments, as llvm-mc does.
const COMMENT_COLUMN: usize = 32;

pub(super) fn assemble(job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
    if job.options.show_encoding {
        // The good instructions are shown even if others are wrong.
        let mut instructions = Vec::new();
        let outcome = with_assembler(job, input, |assembler, text| {
            let outcome;
            (instructions, outcome) = assembler.instructions(text);
            outcome
        });
        out.write_all(with_encodings(&instructions).as_bytes())?;
        return outcome;
    }
    let bytes = with_assembler(job, input, |assembler, text| {
        if job.options.raw { assembler.assemble_raw(text) } else { assembler.assemble(text) }
    })?;
    Ok(out.write_all(&bytes)?)
}

/// Lets `work` run the assembler on `input`, and reports what that finds wrong.
pub(super) fn with_assembler<T>(
    job: &Job<'_>,
    input: &Input,
    work: impl FnOnce(&mut Assembler<'_>, &str) -> Result<T, Errors>,
) -> Outcome<T> {
    let mut assembler = Assembler::new()
        .legacy(job.options.legacy)
        .files(|name| job.read_included(input, name, MAX_EXPANSION));
    // A wave size that the processor lacks is a mistake of the call, and not of the file.
    super::target(job)?;
    if let Some(id) = super::target_id(job)? {
        assembler = assembler.target_id(id);
    }
    for definition in &job.options.defsym {
        assembler = assembler.define(&definition.name, definition.value);
    }
    if let Some(size) = super::wave_size(job) {
        assembler = assembler.wave_size(size);
    }
    let text = job.text_with_any_comments(input, COMMENTS)?;
    let result = work(&mut assembler, &text);
    let errors = result.as_ref().err().into_iter().flatten().map(|error| error.diagnostic());
    job.show(&assembler.sources(&input.name, &text), assembler.warnings().iter().chain(errors));
    result.map_err(|_| Failure::Reported)
}

fn with_encodings(instructions: &[Instruction]) -> String {
    let mut listing = String::new();
    for instruction in instructions {
        let encoded = instruction.encode();
        let bytes: Vec<String> = encoded.iter().map(|byte| format!("{byte:#04x}")).collect();
        let (width, bytes) = (COMMENT_COLUMN - 1, bytes.join(","));
        let _ = writeln!(listing, "\t{instruction:width$} ; encoding: [{bytes}]");
    }
    listing
}
