//! `dis` for AMDGPU: code objects, bare code, and instructions that are spelled in hexadecimal.

use std::io::Write;

use isaforge_amdgpu::{CodeObject, Disassembler, Target};
use isaforge_core::{Diagnostic, Span};

use super::objects::{require_one_target, wanted_functions, with_decoded};
use crate::{Failure, Input, Job, Outcome, map_in_order};

/// One core lists less code than this in a few hundredths of a second, so threads would only cost.
const LEAST_PARALLEL_SIZE: usize = 4 << 20;

const MAX_SOURCE_SIZE: u64 = 16 << 20;

pub(super) fn disassemble(job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
    if !job.options.raw && !job.options.hex {
        return with_decoded(job, input, |objects| list_objects(job, input, objects, out));
    }
    let target = super::target(job)?.ok_or_else(|| Failure::usage("bare code needs --target"))?;
    if job.options.live || job.options.lines || job.options.kernel.is_some() {
        return Err(Failure::usage(
            "--kernel, --lines and --live need a code object, not bare code",
        ));
    }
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
    require_one_target(job, input, objects)?;
    let mut disassembler = Disassembler::new().offsets(job.options.offsets).live(job.options.live);
    if job.options.lines {
        disassembler = disassembler.source_lines(read_source);
    }
    if job.options.kernel.is_some() {
        for (object, functions) in objects.iter().zip(wanted_functions(job, input, objects)?) {
            if !functions.is_empty() {
                disassembler.write_functions(object, &functions, &mut *out)?;
            }
        }
        return Ok(());
    }
    if let [object] = objects {
        let size: usize = object.functions().map(|function| function.code().len()).sum();
        let is_slow = job.options.live || job.options.offsets || size >= LEAST_PARALLEL_SIZE;
        return Ok(disassembler.parallel(is_slow).write(object, out)?);
    }
    let list = |object: &CodeObject<'_>| {
        let mut listing = Vec::new();
        disassembler.write(object, &mut listing).map(|()| listing)
    };
    let (count, mut number) = (objects.len(), 0);
    map_in_order(objects, list, |_, listing| {
        number += 1;
        writeln!(out, "; Code object {number} of {count}. Each assembles on its own.")?;
        Ok(out.write_all(&listing?)?)
    })
}

/// Reads a file that a line table names, if it is a regular one of a source's size.
fn read_source(path: &str) -> Option<String> {
    let facts = std::fs::metadata(path).ok()?;
    if !facts.is_file() || !(1..=MAX_SOURCE_SIZE).contains(&facts.len()) {
        return None;
    }
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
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
