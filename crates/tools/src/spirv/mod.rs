//! The commands for SPIR-V. The flags of `dis` and `asm` are those of Khronos's tools.

mod effects;
mod explain;
mod info;

use std::fs::File;
use std::io::Write;
use std::path::Path;

use isaforge_core::Diagnostic;
use isaforge_spirv::{Assembler, Disassembler, Module, Version, grammar};
use serde_json::Value;

use crate::{Effects, Failure, Flag, Input, Isa, Job, Options, Outcome, Representation};

pub(crate) struct Spirv;

impl Isa for Spirv {
    fn name(&self) -> &str {
        "spirv"
    }

    fn title(&self) -> &str {
        "SPIR-V"
    }

    fn file_description(&self, representation: Representation) -> Option<&'static str> {
        Some(match representation {
            Representation::Text => "SPIR-V assembly",
            Representation::Binary => "a SPIR-V module",
        })
    }

    fn extensions(&self) -> &[&'static str] {
        &["spv", "spvasm"]
    }

    fn is_binary(&self, bytes: &[u8]) -> bool {
        Module::is_binary(bytes)
    }

    fn is_telling_line(&self, line: &str) -> bool {
        line.starts_with("; SPIR-V") || line.starts_with("OpCapability")
    }

    fn has_target(&self, name: &str) -> Outcome<bool> {
        Ok(environments().any(|known| known == name))
    }

    fn flags(&self) -> &[Flag] {
        &[
            Flag::Offsets,
            Flag::TargetEnv,
            Flag::PreserveNumericIds,
            Flag::RawId,
            Flag::Lossless,
            Flag::NoHeader,
            Flag::NoIndent,
            Flag::Comment,
            Flag::NestedIndent,
            Flag::ReorderBlocks,
        ]
    }

    fn check(&self, job: &Job<'_>, input: &Input) -> Outcome {
        if is_binary(input) {
            job.accept(input, decode(job, input)?.check())
        } else {
            job.accept(input, Assembler::new().version(version(job)?).check(&input.bytes))
        }
    }

    fn info(&self, job: &Job<'_>, input: &Input) -> Outcome<Value> {
        info::describe(job, input)
    }

    fn disassemble(&self, job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        list(job, &decode(job, input)?, out)
    }

    /// Holding only the words, and not the bytes too, saves a third of the page faults of `dis`.
    fn disassemble_file(&self, job: &Job<'_>, path: &Path, out: &mut dyn Write) -> Option<Outcome> {
        if !path.is_file() {
            return None;
        }
        let module = File::open(path).and_then(Module::read).ok()?;
        Some(list(job, &module, out))
    }

    fn assemble(&self, job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        if job.options.raw {
            return Err(Failure::usage("SPIR-V has no bare code: leave --raw out"));
        }
        let assembler = Assembler::new()
            .version(version(job)?)
            .preserve_numeric_ids(job.options.preserve_numeric_ids);
        Ok(out.write_all(&job.accept(input, assembler.assemble(&input.bytes))?)?)
    }

    fn default_output(&self, _options: &Options) -> &'static str {
        "out.spv"
    }

    fn names(&self) -> Vec<&str> {
        explain::names()
    }

    fn entries(&self, _job: &Job<'_>, name: &str) -> Outcome<Vec<Value>> {
        Ok(explain::entries(name))
    }

    fn effects(&self, _job: &Job<'_>, text: &str) -> Result<Effects, Diagnostic> {
        effects::of(text)
    }
}

/// The names of SPIR-V's environments, such as `vulkan1.2`.
pub fn environments() -> impl Iterator<Item = &'static str> {
    grammar::environments().iter().map(|&(name, _)| name)
}

/// The environment that `--target-env` or `--target` names.
fn environment<'a>(job: &Job<'a>) -> Option<&'a str> {
    job.options.target_env.as_deref().or(job.target())
}

/// The version of SPIR-V in the chosen environment.
fn version(job: &Job<'_>) -> Outcome<Option<Version>> {
    let Some(chosen) = environment(job) else { return Ok(None) };
    match grammar::environments().iter().find(|(name, _)| *name == chosen) {
        Some(&(_, version)) => Ok(Some(version)),
        None => Err(Failure::Usage(format!("`{chosen}` is no environment of SPIR-V"))),
    }
}

fn list(job: &Job<'_>, module: &Module, out: &mut dyn Write) -> Outcome {
    let options = job.options;
    let disassembler = Disassembler::new()
        .raw_id(options.raw_id)
        .lossless(options.lossless)
        .header(!options.no_header)
        .indent(!options.no_indent)
        .offsets(options.offsets)
        .comment(options.comment)
        .nested_indent(options.nested_indent)
        .reorder_blocks(options.reorder_blocks)
        .color(options.color);
    Ok(disassembler.write(module, out)?)
}

/// The module in a binary or a text.
fn load(job: &Job<'_>, input: &Input) -> Outcome<Module> {
    if is_binary(input) {
        return decode(job, input);
    }
    job.accept(input, Assembler::new().preserve_numeric_ids(true).parse(&input.bytes))
}

/// A binary whose magic number is damaged should not get an error for each of its bytes.
fn is_binary(input: &Input) -> bool {
    Module::is_binary(&input.bytes) || input.name.ends_with(".spv")
}

fn decode(job: &Job<'_>, input: &Input) -> Outcome<Module> {
    job.accept(input, Module::decode(&input.bytes).map_err(Into::into))
}
