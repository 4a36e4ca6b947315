//! `dis` for AMDGPU: code objects, bare code, and instructions that are spelled in hexadecimal.

use std::collections::BTreeSet;
use std::io::Write;

use isaforge_amdgpu::{CodeObject, Disassembler, Target};
use isaforge_core::{Diagnostic, Span};

use super::objects::{fail_with_targets, with_decoded};
use crate::{Failure, Input, Job, Outcome};

pub(super) fn disassemble(job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
    if !job.options.raw && !job.options.hex {
        return with_decoded(job, input, |objects| list_objects(job, input, objects, out));
    }
    let target = super::target(job)?.ok_or_else(|| Failure::usage("bare code needs --target"))?;
    if job.options.hex {
        list_hex(job, input, target, out)
    } else if job.options.offsets {
        Ok(Disassembler::new().offsets(true).write_raw(target, &input.bytes, out)?)
    } else {
        Ok(isaforge_amdgpu::disassemble_raw(target, &input.bytes, out)?)
    }
}

/// Each file that a host's library was linked from brings a code object for each processor.
fn list_objects(
    job: &Job<'_>,
    input: &Input,
    objects: &[CodeObject<'_>],
    out: &mut dyn Write,
) -> Outcome {
    let ids: BTreeSet<String> = objects.iter().map(CodeObject::target_id).collect();
    if ids.len() > 1 {
        let message = "the bundle has code for several targets".into();
        return Err(fail_with_targets(job, input, message, ids.into_iter().collect()));
    }
    let count = objects.len();
    for (object, number) in objects.iter().zip(1..) {
        if count > 1 {
            writeln!(out, "; Code object {number} of {count}. Each assembles on its own.")?;
        }
        Disassembler::new().offsets(job.options.offsets).write(object, &mut *out)?;
    }
    Ok(())
}

fn list_hex(job: &Job<'_>, input: &Input, target: Target, out: &mut dyn Write) -> Outcome {
    let text = job.text(input)?;
    let (mut listing, mut errors) = (String::new(), Vec::new());
    for line in text.trim_start_matches('\u{feff}').lines() {
        match read_hex(line) {
            Ok(bytes) => listing += &(isaforge_amdgpu::disassemble_one(target, &bytes) + "\n"),
            Err(word) => {
                let start = word.as_ptr().addr() - text.as_ptr().addr();
                let message = "expected bytes, of two hexadecimal digits each";
                errors.push(Diagnostic::error(Span::new(start, start + word.len()), message));
            }
        }
    }
    if !errors.is_empty() {
        return Err(job.fail(input, &errors));
    }
    Ok(out.write_all(listing.as_bytes())?)
}

/// Reads `bf810000`, `00 00 81 bf` or `[0x00,0x00,0x81,0xbf]`, or gives the word that is wrong.
fn read_hex(line: &str) -> Result<Vec<u8>, &str> {
    let mut bytes = Vec::new();
    for word in line.split([' ', '\t', '\r', ',', '[', ']']) {
        let digits = word.strip_prefix("0x").filter(|digits| digits.len() == 2).unwrap_or(word);
        for pair in digits.as_bytes().chunks(2) {
            match isaforge_core::number::parse_digits(pair, 16) {
                Ok(byte) if pair.len() == 2 => bytes.push(byte as u8),
                _ => return Err(word),
            }
        }
    }
    Ok(bytes)
}
