//! Helpers for the end-to-end tests and the comparisons with the vendors' tools.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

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
