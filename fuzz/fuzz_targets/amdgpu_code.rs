//! Any bytes, on any target, disassemble and assemble back to themselves.

#![no_main]

use isaforge_amdgpu::{Disassembler, Instruction, Target, assemble_raw, disassemble_raw};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [target, code @ ..] = bytes else { return };
    let Some(target) = Target::all().nth(usize::from(*target)) else { return };
    let (mut plain, mut labelled) = (Vec::new(), Vec::new());
    disassemble_raw(target, code, &mut plain).unwrap();
    Disassembler::new().write_raw(target, code, &mut labelled).unwrap();
    for listing in [plain, labelled].map(|bytes| String::from_utf8(bytes).unwrap()) {
        assert_eq!(assemble_raw(target, &listing).expect(&listing), code, "{target:?}\n{listing}");
    }
    for (_, instruction) in Instruction::decode_all(target, code).flatten() {
        let _ = (instruction.reads(), instruction.writes(), instruction.address_space());
    }
});
