//! Writes the stubs of the instruction classes, or with `--check` fails if one is out of date.
//! `cargo xtask regenerate` runs this after it has generated the Rust that they come from.

use std::path::Path;
use std::process::ExitCode;
use std::{fs, io};

use isaforge_python::{catalog, stubs};

fn main() -> io::Result<ExitCode> {
    let only_check = std::env::args().any(|argument| argument == "--check");
    let mut code = ExitCode::SUCCESS;
    for isa in catalog::ISAS {
        let path = Path::new("crates/python/python/isaforge").join(isa).join("instructions.pyi");
        let stub = stubs::stub(isa);
        if fs::read_to_string(&path).is_ok_and(|old| old.lines().eq(stub.lines())) {
            continue;
        }
        if only_check {
            eprintln!("out of date: {}", path.display());
            code = ExitCode::FAILURE;
        } else {
            fs::write(path, stub)?;
        }
    }
    Ok(code)
}
