//! Prints the tables of docs/performance.md. `cargo xtask bench` runs it with `isaforge`, `peer` and
//! the vendors' tools on the path.

mod growth;
mod inputs;
mod measure;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use measure::{Cost, best, command, once};

/// The work, its input, our command, the peer's name and the peer's command. `@` is the input.
const RACES: &[[&str; 5]] = &[
    ["PTX `fmt`", "big.ptx", "isaforge fmt @", "ptx-syntax", "peer ptx-syntax @"],
    ["PTX `check`", "big.ptx", "isaforge check @", "our `fmt`", "isaforge fmt @"],
    ["PTX parse, graph and liveness", "big.ptx", "peer ptx-flow @", "3 parses", "peer ptx-parse @"],
    [
        "`extract`, nvJPEG",
        "libnvjpeg.so",
        "isaforge extract @ -o extracted",
        "cuobjdump",
        "cuobjdump -xptx all -xelf all @",
    ],
    ["SPIR-V `dis`", "big.spv", "isaforge dis @", "spirv-dis", "spirv-dis @"],
    [
        "SPIR-V `dis --raw-id`",
        "big.spv",
        "isaforge dis --raw-id @",
        "spirv-dis",
        "spirv-dis --raw-id @",
    ],
    ["SPIR-V `asm`", "big.spvasm", "isaforge asm @ -o -", "spirv-as", "spirv-as @ -o -"],
    [
        "SPIR-V `edit --strip --prune --compact`",
        "library.spv",
        "isaforge edit @ --strip --prune --compact -o -",
        "spirv-opt",
        "spirv-opt --skip-validation --strip-debug --eliminate-dead-functions --eliminate-dead-variables \
         --eliminate-dead-const --compact-ids @ -o -",
    ],
    [
        "SPIR-V `link` of two",
        "library.spv",
        "isaforge link @ other.spv -o -",
        "spirv-link",
        "spirv-link --create-library @ other.spv -o -",
    ],
    [
        "SPIR-V editor, 100,000 inserts",
        "big.spv",
        "peer insert-100000 @",
        "a million inserts",
        "peer insert-1000000 @",
    ],
    [
        "SPIR-V decode, graph and liveness",
        "big.spv",
        "peer spirv-flow @",
        "3 decodings with visits",
        "peer spirv-decode @",
    ],
    ["SPIR-V decode and visit, 10 times", "big.spv", "peer isaforge @", "rspirv", "peer rspirv @"],
    ["SPIR-V decode and visit, 10 times", "big.spv", "peer isaforge @", "spirt", "peer spirt @"],
    [
        "AMDGPU `asm`, gfx900",
        "gfx900.s",
        "isaforge asm @ -o -",
        "llvm-mc",
        "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj @ -o gfx900.o",
    ],
    [
        "AMDGPU `asm`, gfx1100",
        "gfx1100.s",
        "isaforge asm @ -o -",
        "llvm-mc",
        "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj @ -o gfx1100.o",
    ],
    ["AMDGPU `dis`, gfx900", "gfx900.o", "isaforge dis @", "llvm-objdump", "llvm-objdump-22 -d @"],
    [
        "AMDGPU `dis`, gfx1100",
        "gfx1100.o",
        "isaforge dis @",
        "llvm-objdump",
        "llvm-objdump-22 -d @",
    ],
    ["AMDGPU `link`", "gfx900.o", "isaforge link @ -o -", "ld.lld", "ld.lld-22 -shared @ -o -"],
    ["AMDGPU `info`", "gfx900.o", "isaforge info @", "ld.lld", "ld.lld-22 -shared @ -o -"],
    [
        "AMDGPU decode, graph and liveness",
        "gfx900.o",
        "peer amdgpu-flow @",
        "3 decodings",
        "peer amdgpu-decode @",
    ],
    [
        "the same, for one function of a million instructions",
        "one.o",
        "peer amdgpu-flow @",
        "3 decodings",
        "peer amdgpu-decode @",
    ],
    [
        "AMDGPU `check`, gfx900",
        "gfx900.o",
        "isaforge check @",
        "llvm-objdump",
        "llvm-objdump-22 -d @",
    ],
    [
        "`--grammar` `asm`, RV32I",
        "rv32i.s",
        "isaforge asm --grammar rv32i @ -o -",
        "llvm-mc",
        "llvm-mc-22 -triple=riscv32 -filetype=obj @ -o rv32i.o",
    ],
    [
        "`--grammar` `dis`, RV32I",
        "rv32i.bin",
        "isaforge dis --grammar rv32i @",
        "llvm-objdump",
        "llvm-objdump-22 -d rv32i.o",
    ],
];

const BUILDS: [[&str; 2]; 2] = [["isaforge-ptx", "ptx-syntax"], ["isaforge-spirv", "rspirv"]];

fn main() -> Result<()> {
    let has = |flag: &str| std::env::args().any(|argument| argument == flag);
    if has("--write-inputs") {
        return inputs::write();
    }
    // A child's peak memory starts at its parent's, so this process never holds an input.
    once(Command::new(std::env::current_exe()?).arg("--write-inputs"))?;
    println!("| work | input | isaforge | peer | faster |\n|---|--:|--:|---|--:|");
    for &[work, input, ours, peer, theirs] in RACES {
        let costs = best([&ours.replace('@', input), &theirs.replace('@', input)])?;
        print_row(
            work,
            &format!("{:.1} MB", Path::new(input).metadata()?.len() as f64 / 1e6),
            peer,
            costs,
        );
    }
    for [ours, peer] in BUILDS.into_iter().filter(|_| has("--builds")) {
        for profile in ["dev", "release"] {
            let costs = [build(ours, profile)?, build(peer, profile)?];
            print_row(&format!("clean {profile} build of `{ours}`"), "", peer, costs);
        }
    }
    growth::print()?;
    ensure!(Command::new("heap").status()?.success(), "the heap was not measured");
    std::fs::write("tiny.ptx", ".version 9.0\n.target sm_90\n.entry k() { ret; }\n")?;
    let [tiny, nothing] = best(["isaforge fmt tiny.ptx", "true"])?;
    println!(
        "\nA tiny file takes {:.1} ms, and `true` takes {:.1} ms.",
        tiny.seconds * 1e3,
        nothing.seconds * 1e3
    );
    std::fs::write("tiny.s", "add a0, a1, a2\n")?;
    let [loaded, _] = best(["isaforge asm --grammar rv32i tiny.s -o -", "true"])?;
    println!("With `--grammar` on RV32I, it takes {:.1} ms.", loaded.seconds * 1e3);
    Ok(())
}

fn print_row(work: &str, input: &str, peer: &str, [ours, theirs]: [Cost; 2]) {
    let show = |cost: Cost| match cost.seconds {
        ..10.0 => format!("{:.0} ms, {:.0} MB", cost.seconds * 1e3, cost.megabytes),
        _ => format!("{:.0} s, {:.0} MB", cost.seconds, cost.megabytes),
    };
    println!(
        "| {work} | {input} | {} | {peer}: {} | {:.1}× |",
        show(ours),
        show(theirs),
        theirs.seconds / ours.seconds
    );
}

/// Builds a library with its dependencies from nothing.
fn build(package: &str, profile: &str) -> Result<Cost> {
    let (mut cargo, target) = (command("cargo build --quiet --package"), tempfile::tempdir()?);
    cargo.args([package, "--profile", profile]).current_dir(env!("CARGO_MANIFEST_DIR"));
    // Cargo builds a registry's crates without the incremental cache, but not those of a path.
    once(cargo.env("CARGO_TARGET_DIR", target.path()).env("CARGO_INCREMENTAL", "0"))
}
