//! `cargo xtask bench`: builds the command and the package `bench`, and runs that beside the peers.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

#[derive(clap::Args)]
pub(crate) struct Bench {
    /// Also time clean builds of two crates and of their peers, which takes minutes
    #[arg(long)]
    builds: bool,
    /// Also build the Python package and time it
    #[arg(long)]
    python: bool,
}

impl Bench {
    pub(crate) fn run(self, root: &Path) -> Result<()> {
        let target = root.join("target");
        let cargo = |arguments: &[&str]| {
            let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
            run(command.args(["build", "--release"]).args(arguments).current_dir(root))
        };
        cargo(&["--package", "isaforge", "--target-dir", "target"])?;
        cargo(&["--manifest-path", "bench/Cargo.toml", "--target-dir", "target/bench"])?;

        let (programs, inputs) = (target.join("bench/release"), target.join("bench/inputs"));
        std::fs::create_dir_all(&inputs)?;
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = [target.join("release"), programs.clone()]
            .into_iter()
            .chain(std::env::split_paths(&path));
        let mut bench = Command::new(root.join("tests/with-tools"));
        bench.arg(programs.join("isaforge-bench")).args(self.builds.then_some("--builds"));
        let path = std::env::join_paths(folders)?;
        run(bench.current_dir(&inputs).env("PATH", &path))?;
        if self.python {
            let environment = target.join("bench/python");
            run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
            let python = || Command::new(environment.join("bin/python"));
            run(python().args(["-m", "pip", "install", "--quiet", "capstone"]).arg(root))?;
            run(python().arg(root.join("bench/python.py")).current_dir(inputs).env("PATH", path))?;
        }
        Ok(())
    }
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{} failed", command.get_program().display());
    Ok(())
}
