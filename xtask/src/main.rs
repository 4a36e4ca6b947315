//! `cargo xtask`: the workspace's own commands. It builds even when the generated code does not.

mod bench;
mod import;
mod lexer;
mod regenerate;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

/// Development commands of the isaforge workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Writes each crate's src/generated from its folder under grammars.
    Regenerate(regenerate::Regenerate),
    /// Refreshes a grammar's facts from upstream.
    #[command(subcommand)]
    Import(import::Import),
    /// Times isaforge beside its peers.
    Bench(bench::Bench),
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // The generator's errors come with their own headings.
            let heading = if error.is::<isaforge_codegen::Error>() { "" } else { "error: " };
            eprintln!("{heading}{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(task: Task) -> anyhow::Result<()> {
    // From the workspace's root, messages show short paths.
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    match task {
        Task::Regenerate(task) => {
            std::env::set_current_dir(root)?;
            task.run()
        }
        Task::Import(task) => task.run(&root),
        Task::Bench(task) => task.run(&root),
    }
}
