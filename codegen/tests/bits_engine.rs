//! The code generated for Wren, a made-up instruction set, run through the engine.

/// Included as a build script's output would be.
pub mod wren {
    include!("wren/generated/mod.rs");
}

use isaforge_core::bits::{ErrorKind, Role};
use wren::types::{Format, Instruction, Opcode, Target, context};

#[test]
fn text_and_bytes_agree_with_the_grammar() {
    let wide = [[0xc0, 0x10, 0, 0, 0, 0, 0x43, 0x21], [0, 0, 0, 0, 0, 0, 0xab, 0xcd]].concat();
    let cases: [(_, _, &[u8]); 10] = [
        (Target::WREN1, "halt", &[0, 0]),
        (Target::WREN1, "halt 18", &[0, 0x12]),
        (Target::WREN1, "add r1, sp sat round:up", &[0x0e, 0x1f]),
        (Target::WREN1, "mov r1, r2", &[0x18, 0x12]),
        (Target::WREN2, "mov r1, r9", &[0x38, 0x19]),
        (Target::WREN1, "and.l r0, r1, 0x801", &[0xa8, 0x04, 0, 0x03]),
        (Target::WREN1, "load r1, -2048(r2)", &[0x80, 0x48, 0, 0x01]),
        (Target::WREN2, "jump -4", &[0x88, 0x03, 0xff, 0xfd]),
        (Target::WREN2, "jump_zero r3, 6", &[0x8c, 0x0c, 0, 0x06]),
        (Target::WREN2, "shuffle r1, 0xabcd lanes:[1,2,3,4]", &wide),
    ];
    for (target, text, bytes) in cases {
        assert_eq!(Instruction::parse(target, text).unwrap().encode()[..], *bytes, "{text}");
        assert_eq!(Instruction::decode(target, bytes).unwrap().to_string(), text);
    }
}

#[test]
fn other_spellings_print_as_the_first() {
    let cases = [
        ("jz r3,2*3 # on", "jump_zero r3, 6"),
        ("add r1, r2, -1", "add.l r1, r2, -1"),
        ("\u{feff}\r\n\tadd r15 , r1 round : down  sat\r\n", "add sp, r1 sat round:down"),
        ("load r1, (1 << 2) ( sp )", "load r1, 4(sp)"),
    ];
    for (typed, printed) in cases {
        assert_eq!(wren::parser::parse(Target::WREN2, typed).unwrap().to_string(), printed);
    }
}

#[test]
fn bad_text_is_refused_with_the_reason() {
    let cases = [
        ("lod r1, 0(r2)", "unknown instruction `lod` (did you mean `load`?)"),
        ("shuffle r1, 0", "`shuffle` is not an instruction of wren1"),
        ("load r1, 2048(r2)", "`2048` is out of range: -2048 to 2047 fit"),
        ("load r1, 0(r2", "expected `)`"),
        ("jump 3", "`3` is not a multiple of 2"),
        ("mov r1", "expected `,`"),
        ("mov r1, x", "`mov` takes `sp` or `r0` to `r7`, found `x`"),
        ("mov r1, r9", "`mov` takes `sp` or `r0` to `r7`, found `r9`"),
        ("add r1, r2 sat sat", "the modifier is given twice"),
        ("halt\nhalt", "expected one instruction only, found `halt`"),
    ];
    for (text, message) in cases {
        assert_eq!(Instruction::parse(Target::WREN1, text).unwrap_err().to_string(), message);
    }
}

#[test]
fn decode_errors_tell_their_causes_apart() {
    let kind = |bytes| Instruction::decode(Target::WREN1, bytes).unwrap_err().kind();
    assert_eq!(kind(&[0x80, 0x48, 0]), ErrorKind::Truncated);
    assert_eq!(kind(&[0x78, 0]), ErrorKind::UnknownOpcode);
    assert_eq!(kind(&[0x18, 0x19]), ErrorKind::BadOperand);
    assert_eq!(kind(&[0x1c, 0x12]), ErrorKind::StrayBits);
}

#[test]
fn a_context_gives_bits_their_meaning() {
    let read = |context| Instruction::decode_in(Target::WREN1, context, &[0, 5]).unwrap();
    assert_eq!(read(context::CODE).to_string(), "halt 5");
    assert_eq!(read(context::FILTER).to_string(), "tap 5");
}

#[test]
fn every_form_survives_text_and_bytes() {
    for target in Target::all() {
        let forms = Opcode::ALL.iter().flat_map(|opcode| opcode.descriptor().forms(target));
        assert_eq!(Instruction::samples(target, 0).count(), forms.count());
        for sample in (0..50).flat_map(|seed| Instruction::samples(target, seed)) {
            let context =
                if sample.opcode() == Opcode::Tap { context::FILTER } else { context::CODE };
            assert_eq!(Instruction::parse(target, &sample.to_string()), Ok(sample));
            assert_eq!(Instruction::decode_in(target, context, &sample.encode()), Ok(sample));
            assert_eq!(sample.format().encode(target), Some(sample.encode()));
        }
    }
}

#[test]
fn descriptors_and_formats_carry_the_facts() {
    let target: Target = "chick".parse().unwrap();
    let load = Instruction::parse(target, "load r1, -8(r2)").unwrap();
    let operands: Vec<_> =
        load.operands().map(|(operand, value)| (operand.name(), operand.role(), value)).collect();
    assert_eq!(operands, [("d", Role::Write, 1), ("imm", Role::Read, -8), ("s", Role::Read, 2)]);
    assert!(matches!(load.format(), Format::Long(long) if long.imm == 0xff8));
    assert!(load.descriptor().flags().may_load() && !load.descriptor().flags().branch());
    assert!(Opcode::Add.descriptor().implicit(target).eq([("carry", Role::Write)]));
    assert!(Opcode::Shuffle.descriptor().targets().eq([Target::WREN2]));
    assert_eq!("jump_zero".parse(), Ok(Opcode::JumpZero));
}
