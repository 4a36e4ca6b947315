//! Whole AMDGPU files against llvm-mc, llc and ld.lld. This file runs those tools, and each module
//! compares one part of the crate with them.

mod addresses;
mod assembler;
mod debug;
mod descriptors;
mod editor;
mod flow;
mod linker;
mod reader;

use isaforge_amdgpu::CodeObject;
use isaforge_tests::{output_of, workspace_path};
use object::LittleEndian;
use object::read::elf::ElfFile64;

const TARGETS: [&str; 9] = [
    "gfx700",
    "gfx802",
    "gfx900",
    "gfx942",
    "gfx1030",
    "gfx1100",
    "gfx1201",
    "gfx1250",
    "gfx11-generic",
];

type Elf<'a> = ElfFile64<'a, LittleEndian>;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(workspace_path("tests/fixtures/amdgpu").join(name)).unwrap()
}

fn compile(name: &str, target: &str, options: &[&str]) -> String {
    let arguments = [&["-mcpu", target], options].concat();
    String::from_utf8(output_of("llc-22", &arguments, &fixture(name))).unwrap()
}

/// Compiler output, with far branches too, and a kernel written by hand.
fn sources() -> Vec<String> {
    let plain = TARGETS.map(|target| compile("program.ll", target, &[]));
    let far = ["gfx900", "gfx1250"]
        .map(|target| compile("program.ll", target, &["-amdgpu-s-branch-bits=4"]));
    let others = [
        compile("program.ll", "gfx1100", &["-O0", "-mattr=+wavefrontsize64"]),
        String::from_utf8(fixture("tuned.s")).unwrap(),
    ];
    [&plain[..], &far, &others].concat()
}

fn llvm_mc(text: &str) -> Vec<u8> {
    let id = text.split(".amdgcn_target \"").nth(1).unwrap().split('"').next().unwrap();
    let (triple, rest) = id.split_once("--").unwrap();
    let mut words = rest.split(':');
    let processor = words.next().unwrap();
    // A target's name has `xnack-`, and llvm-mc wants `-xnack`.
    let mut features = Vec::new();
    for setting in words {
        let (name, sign) = setting.split_at(setting.len() - 1);
        features.push(format!("{sign}{name}"));
    }
    if text.contains("wavefront_size32 0") {
        features.push("+wavefrontsize64".into());
    }
    let features = format!("-mattr={}", features.join(","));
    output_of(
        "llvm-mc-22",
        &["-triple", triple, "-mcpu", processor, &features, "-filetype=obj"],
        text.as_bytes(),
    )
}

fn assemble(text: &str) -> Vec<u8> {
    CodeObject::parse(text).unwrap_or_else(|errors| panic!("{errors}\n{text}")).encode()
}

fn listing(file: &[u8]) -> String {
    CodeObject::decode(file).unwrap().to_string()
}

fn link(object: &[u8]) -> Vec<u8> {
    output_of("ld.lld-22", &["-shared", "/dev/stdin", "-o", "-"], object)
}

/// Whether a line of a listing, or of llc's output, is an instruction.
fn is_instruction(line: &str) -> bool {
    line.strip_prefix('\t').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
}
