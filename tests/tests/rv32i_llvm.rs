//! The example RV32I grammar against llvm-mc.

use std::collections::BTreeSet;

use isaforge_tests::output_of;
use rv32i::types::{Instruction, Target};

/// The text and the bytes of each instruction that llvm-mc shows.
fn llvm_mc(mode: &str, input: String) -> Vec<(String, String)> {
    let arguments = ["-triple=riscv32", "-M", "no-aliases", "-show-encoding", mode];
    let shown = String::from_utf8(output_of("llvm-mc-22", &arguments, input.as_bytes())).unwrap();
    let lines = shown.lines().filter_map(|line| line.split_once("# encoding: "));
    lines.map(|(text, bytes)| (text.trim().replace('\t', " "), bytes.to_owned())).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_instruction_agrees_in_both_directions() {
    let samples: Vec<_> =
        (0..100).flat_map(|seed| Instruction::samples(Target::RV32I, seed)).collect();
    assert_eq!(BTreeSet::from_iter(samples.iter().map(Instruction::opcode)).len(), 41);
    let bytes = |sample: &Instruction| {
        format!(
            "[{}]",
            Vec::from_iter(sample.encode().iter().map(|byte| format!("{byte:#04x}"))).join(",")
        )
    };
    let ours: Vec<_> = samples.iter().map(|sample| (sample.to_string(), bytes(sample))).collect();
    assert_eq!(
        llvm_mc("-assemble", ours.iter().map(|(text, _)| text.clone() + "\n").collect()),
        ours
    );
    assert_eq!(
        llvm_mc("-disassemble", ours.iter().map(|(_, bytes)| bytes.clone() + "\n").collect()),
        ours
    );
    for (sample, (text, _)) in samples.iter().zip(&ours) {
        assert_eq!(Instruction::parse(Target::RV32I, text).as_ref(), Ok(sample));
        assert_eq!(Instruction::decode(Target::RV32I, &sample.encode()).as_ref(), Ok(sample));
    }
}
