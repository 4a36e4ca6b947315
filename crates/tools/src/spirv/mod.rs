//! The commands for SPIR-V. The flags of `dis` and `asm` are those of Khronos's tools.

mod edit;
mod effects;
mod explain;
mod graph;
mod info;
mod reflection;

use std::fs::File;
use std::io::Write;
use std::path::Path;

use isaforge_core::Diagnostic;
use isaforge_spirv::types::{Decoration, LinkageType, OpDecorate, OpEntryPoint};
use isaforge_spirv::{Assembler, Disassembler, Id, Module, Version, grammar};
use serde_json::Value;

use crate::{
    Assembled, Dot, Effects, Failure, Flag, Input, Isa, Job, Options, Outcome, Representation,
};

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
            Flag::Live,
            Flag::TargetEnv,
            Flag::PreserveNumericIds,
            Flag::RawId,
            Flag::Lossless,
            Flag::NoHeader,
            Flag::NoIndent,
            Flag::Comment,
            Flag::NestedIndent,
            Flag::ReorderBlocks,
            Flag::Kernel,
            Flag::Keep,
            Flag::Strip,
            Flag::Prune,
            Flag::Specialize,
            Flag::Freeze,
            Flag::Rebind,
            Flag::Compact,
            Flag::CreateLibrary,
        ]
    }

    fn check(&self, job: &Job<'_>, input: &Input) -> Outcome {
        if is_binary(input) {
            let module = decode(job, input)?;
            job.accept(
                input,
                version(job)?.map_or_else(|| module.check(), |latest| module.check_for(latest)),
            )
        } else {
            job.accept(input, Assembler::new().version(version(job)?).check(&input.bytes))
        }
    }

    fn info(&self, job: &Job<'_>, input: &Input) -> Outcome<Value> {
        info::describe(job, input)
    }

    fn disassemble(&self, job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        list(job, &only_kernel(job, input, decode(job, input)?)?, out)
    }

    /// Holding only the words, and not the bytes too, saves a third of the page faults of `dis`.
    fn disassemble_file(&self, job: &Job<'_>, path: &Path, out: &mut dyn Write) -> Option<Outcome> {
        if !path.is_file() || job.options.kernel.is_some() {
            return None;
        }
        let module = Module::from_file(path).ok()?;
        Some(list(job, &module, out))
    }

    fn assemble(&self, job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        if job.options.raw {
            return Err(Failure::usage("SPIR-V has no bare code: leave --raw out"));
        }
        Ok(out.write_all(&job.accept(input, assembler(job)?.assemble(&input.bytes))?)?)
    }

    fn assemble_file(&self, job: &Job<'_>, path: &Path) -> Option<Assembled> {
        if job.options.raw || path.extension()? != "spvasm" || !path.is_file() {
            return None;
        }
        let file = File::open(path).ok()?;
        let module = assembler(job).ok()?.try_read(&file, file.metadata().ok()?.len())?;
        Some(Box::new(move |out| Ok(module.write(out)?)))
    }

    fn default_output(&self, _options: &Options) -> &'static str {
        "out.spv"
    }

    fn graph(&self, job: &Job<'_>, input: &Input, dot: &mut Dot) -> Outcome {
        graph::draw(job, input, dot)
    }

    fn edit(&self, job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        edit::edit(job, input, out)
    }

    fn link(&self, job: &Job<'_>, inputs: &[Input], out: &mut dyn Write) -> Outcome {
        edit::link(job, inputs, out)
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

fn assembler(job: &Job<'_>) -> Outcome<Assembler> {
    Ok(Assembler::new()
        .version(version(job)?)
        .preserve_numeric_ids(job.options.preserve_numeric_ids))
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
        .live(options.live)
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
    accept(job, input, Module::decode(&input.bytes))
}

/// Returns the value of `result`, or reports its one error.
fn accept<T>(job: &Job<'_>, input: &Input, result: Result<T, isaforge_spirv::Error>) -> Outcome<T> {
    job.accept(input, result.map_err(Into::into))
}

/// The part of `module` that the entry point of `--kernel` uses, or all of it without that option.
fn only_kernel(job: &Job<'_>, input: &Input, mut module: Module) -> Outcome<Module> {
    if let Some(name) = &job.options.kernel {
        edit::keep(job, input, &mut module, std::slice::from_ref(name))?;
    }
    Ok(module)
}

/// A name by which the host or another module asks for a function or a variable.
struct Symbol {
    name: String,
    id: Id,
}

/// The entry points, and then the exports.
fn symbols(module: &Module) -> Vec<Symbol> {
    let entries = module.all().map(|op: OpEntryPoint| Symbol { name: op.name, id: op.entry_point });
    let exports = module.all().filter_map(|op: OpDecorate| match op.decoration {
        Decoration::LinkageAttributes(name, linkage) if linkage != LinkageType::Import => {
            Some(Symbol { name, id: op.target })
        }
        _ => None,
    });
    entries.chain(exports).collect()
}
