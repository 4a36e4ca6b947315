//! `cargo xtask regenerate`: writes or checks every generated file of the workspace.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use isaforge_codegen::Output;

#[derive(clap::Args)]
pub(crate) struct Regenerate {
    /// Folders under grammars; all of them by default
    isas: Vec<PathBuf>,
    /// Write nothing, and fail if a generated file is out of date
    #[arg(long)]
    check: bool,
}

impl Regenerate {
    pub(crate) fn run(self) -> Result<()> {
        let isas = if self.isas.is_empty() { all_isas()? } else { self.isas };
        // Every grammar is generated before anything is written, so a mistake changes nothing.
        let outputs: Vec<Output> = std::thread::scope(|scope| {
            let generate = |isa: &PathBuf| {
                let folder = Path::new("grammars").join(isa);
                scope.spawn(|| isaforge_codegen::generate(folder))
            };
            let jobs: Vec<_> = isas.iter().map(generate).collect();
            let joined = jobs.into_iter().map(|job| job.join().expect("the generator panicked"));
            joined.collect::<Result<_, _>>()
        })?;

        for warnings in outputs.iter().map(Output::warnings) {
            ensure!(
                warnings.diagnostics().is_empty(),
                "the project's own grammars have no warnings:\n{warnings}"
            );
        }

        let folders = isas.iter().map(|isa| Path::new("crates").join(isa).join("src/generated"));
        let schemas = (PathBuf::from("schemas"), isaforge_codegen::schemas());
        let mut changed = crate::lexer::regenerate(self.check)?;
        for (folder, output) in folders.zip(outputs).chain([schemas]) {
            let paths = if self.check { output.stale(&folder)? } else { output.write(&folder)? };
            for path in paths.iter().filter(|_| self.check) {
                eprintln!("out of date: {}", path.display());
            }
            eprintln!(
                "{}: {} of {} files changed",
                folder.display(),
                paths.len(),
                output.files().count()
            );
            changed += paths.len();
        }
        ensure!(
            !self.check || changed == 0,
            "generated code is stale: run `cargo xtask regenerate`"
        );
        python_stubs(self.check)
    }
}

/// The stubs come from the descriptors of the code that has just been generated, which this program
/// must not depend on. So another one writes them.
fn python_stubs(check: bool) -> Result<()> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["run", "--quiet", "--package", "isaforge-python", "--example", "stubs", "--"]);
    let status = cargo.args(check.then_some("--check")).status()?;
    ensure!(
        status.success(),
        "the Python stubs are stale or were not written: run `cargo xtask regenerate`"
    );
    Ok(())
}

fn all_isas() -> Result<Vec<PathBuf>> {
    let mut isas = Vec::new();
    for entry in std::fs::read_dir("grammars")? {
        let entry = entry?;
        if entry.path().is_dir() {
            isas.push(entry.file_name().into());
        }
    }
    isas.sort();
    Ok(isas)
}
