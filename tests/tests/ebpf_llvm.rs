//! The example eBPF grammar against llvm-mc.

use std::collections::BTreeSet;

use ebpf::types::{Instruction, Opcode, Target};
use isaforge_asm::program::{assemble, disassemble};
use isaforge_tests::output_of;
use object::{Object, ObjectSection};

const FLAGS: [&str; 3] = ["-triple=bpfel", "-mcpu=v4", "-mattr=+alu32"];

fn llvm_assemble(text: &str) -> Vec<u8> {
    let arguments = [&FLAGS[..], &["-filetype=obj"]].concat();
    let file = output_of("llvm-mc-22", &arguments, text.as_bytes());
    let file = object::read::elf::ElfFile64::<object::Endianness>::parse(&file[..]).unwrap();
    file.section_by_name(".text").unwrap().data().unwrap().to_vec()
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_opcode_agrees_in_both_directions() {
    let samples: Vec<_> =
        (0..40).flat_map(|seed| Instruction::samples(Target::BPFEL, seed)).collect();
    assert_eq!(
        BTreeSet::from_iter(samples.iter().map(Instruction::opcode)).len(),
        Opcode::ALL.len()
    );
    let code: Vec<u8> = samples.iter().flat_map(|sample| sample.encode().to_vec()).collect();

    let hex = String::from_iter(code.iter().map(|byte| format!("{byte:#04x} ")));
    let theirs = output_of("llvm-mc-22", &[&FLAGS[..], &["-disassemble"]].concat(), hex.as_bytes());
    let theirs = String::from_utf8(theirs).unwrap().replace(" \t", " ").replace('\t', " ");
    let theirs: Vec<_> = theirs.lines().map(str::trim).filter(|line| *line != ".text").collect();
    for (sample, text) in samples.iter().zip(&theirs) {
        assert_eq!(sample.to_string(), *text);
        assert_eq!(Instruction::parse(Target::BPFEL, text).as_ref(), Ok(sample));
    }
    assert_eq!(theirs.len(), samples.len());

    // llvm-mc prints all 32 bits of a `gotol`, but reads only 16.
    let is_readable = |sample: &&Instruction| {
        sample.opcode() != Opcode::Gotol
            || sample.operand("imm").is_some_and(|distance| i16::try_from(distance).is_ok())
    };
    let readable: Vec<_> = samples.iter().filter(is_readable).collect();
    let mut assembled =
        &llvm_assemble(&String::from_iter(readable.iter().map(|sample| format!("{sample}\n"))))[..];
    for sample in readable {
        assert_eq!(assembled.split_off(..sample.size()).unwrap(), &sample.encode()[..], "{sample}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_program_with_labels_agrees() {
    let source = "
        .equ LIMIT, 10
        r0 = 0
        r2 = 0x123456789 ll
    again:
        if r1 s> LIMIT goto done   # forward
        w3 = *(u32 *)(r10 - 8)
        r0 += r3
    step: r1 += 1
        if w1 != w2 goto again
        goto step
    done:
        exit
    ";
    let code = llvm_assemble(source);
    assert_eq!(assemble(Target::BPFEL, source).unwrap(), code);
    let mut listing = Vec::new();
    disassemble(Target::BPFEL, &code, &mut listing).unwrap();
    let listing = String::from_utf8(listing).unwrap();
    assert!(listing.contains("if w1 != w2 goto .L18\n"), "{listing}");
    assert_eq!(llvm_assemble(&listing), code);
}
