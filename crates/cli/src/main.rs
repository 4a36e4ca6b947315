//! The `isaforge` program. The library of this package is its whole command line.

use std::process::ExitCode;

// A run touches most of its memory only once, so page faults were up to a quarter of its time.
// mimalloc asks the system for huge pages.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(isaforge::run(std::env::args_os()))
}
