//! Helpers for the end-to-end tests and the comparisons with the vendors' tools.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Runs the examples in the documentation.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/command.md")]
#[doc = include_str!("../../docs/ptx.md")]
#[doc = include_str!("../../docs/spirv.md")]
#[doc = include_str!("../../docs/amdgpu.md")]
#[doc = include_str!("../../docs/amdgpu-files.md")]
#[doc = include_str!("../../docs/amdgpu-checks.md")]
#[doc = include_str!("../../docs/assembler.md")]
#[doc = include_str!("../../docs/dataflow.md")]
#[doc = include_str!("../../codegen/README.md")]
#[doc = include_str!("../../crates/ptx/README.md")]
#[doc = include_str!("../../crates/spirv/README.md")]
#[doc = include_str!("../../crates/amdgpu/README.md")]
#[doc = include_str!("../../crates/r600/README.md")]
struct Pages;

/// The absolute form of a path within the workspace.
pub fn workspace_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Runs a vendor's tool from `PATH`, with `input` as its standard input.
///
/// # Panics
/// If the tool is missing: a comparison that cannot run must not pass.
pub fn run_tool(tool: &str, args: &[&str], input: &[u8]) -> Output {
    let mut stdin = tempfile::tempfile().expect("a temporary file");
    stdin.write_all(input).and_then(|()| stdin.rewind()).expect("room for the input");
    Command::new(tool).args(args).stdin(stdin).output().unwrap_or_else(|error| {
        panic!("cannot run {tool}: {error}; `tests/compare` installs it and runs this test")
    })
}

/// What a vendor's tool writes to standard output.
///
/// # Panics
/// If the tool is missing or fails.
pub fn output_of(tool: &str, args: &[&str], input: &[u8]) -> Vec<u8> {
    let done = run_tool(tool, args, input);
    assert!(done.status.success(), "{tool} {args:?}: {}", String::from_utf8_lossy(&done.stderr));
    done.stdout
}

/// Copies a file, or a folder with all but its builds.
///
/// # Panics
/// If that fails.
pub fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::create_dir_all(to.parent().unwrap_or(to))
            .and_then(|()| fs::copy(from, to))
            .expect("a copy");
        return;
    }
    let names = from.read_dir().expect("a folder").map(|entry| entry.expect("a name").file_name());
    names.filter(|name| name != "target").for_each(|name| copy(&from.join(&name), &to.join(&name)));
}

/// What Cargo writes to standard output when it runs in `folder`.
///
/// # Panics
/// If it fails.
pub fn cargo(folder: &Path, args: &[&str]) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    // One folder for all, so that the dependencies are built once.
    cargo.args(args).current_dir(folder).env("CARGO_TARGET_DIR", workspace_path("target/copies"));
    let done = cargo.output().expect("Cargo");
    assert!(done.status.success(), "cargo {args:?}: {}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8_lossy(&done.stdout).into_owned()
}
