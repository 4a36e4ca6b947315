//! `info`: each instruction set has a module here that describes a file as a [`crate::sheet`].

mod amdgpu;
mod ptx;
mod r600;
mod spirv;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::failure::Outcome;
use crate::input::{Input, Isa};
use crate::kind::Kind;
use crate::report::Reporter;
use crate::sheet::Format;

/// Shows a file's kernels or entry points, their resources, and what the file requires
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge info --json shader.spv")]
pub(crate) struct Info {
    file: PathBuf,
    /// The instruction set, where the file's name and content do not tell it
    #[arg(long)]
    isa: Option<Isa>,
    /// The processor, where the file does not name it or is an offload bundle
    #[arg(long)]
    target: Option<String>,
    #[command(flatten)]
    amdgpu: crate::amdgpu::TextOptions,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    reporter: Reporter,
}

impl Info {
    pub(crate) fn run(self) -> Outcome {
        let target = self.target.as_deref();
        let (chose, input) = (self.isa.or(Isa::of_target(target)?), Input::read(&self.file)?);
        let sheet = match input.isa(chose, "info", &Kind::all(), &self.reporter)? {
            Isa::Amdgpu => self
                .amdgpu
                .with_objects(&input, target, &self.reporter, |all| Ok(amdgpu::describe(all)))?,
            Isa::Ptx => ptx::describe(&input, &self.reporter)?,
            Isa::R600 => r600::describe(&input, target, &self.reporter)?,
            Isa::Spirv => spirv::describe(&input, &self.reporter)?,
        };
        self.format.print(&sheet)
    }
}

/// How often each of a file's `opcodes` occurs, the commonest first: the field `instruction_mix`.
fn instruction_mix<Name: AsRef<str> + Ord>(opcodes: impl IntoIterator<Item = Name>) -> Value {
    let mut counts = BTreeMap::<Name, u64>::new();
    opcodes.into_iter().for_each(|name| *counts.entry(name).or_default() += 1);
    let total: u64 = counts.values().sum();
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let row = |(name, count): &(Name, u64)| {
        let percent = (*count as f64 * 1000.0 / total as f64).round() / 10.0;
        json!({ "opcode": name.as_ref(), "count": count, "percent": percent })
    };
    counts.iter().map(row).collect()
}
