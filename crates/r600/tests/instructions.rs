//! Single instructions: their text, their bytes and the facts about them.

use isaforge_core::bits::ErrorKind as Fault;
use isaforge_r600::{Context, ErrorKind, Format, Instruction, Opcode, Slots, Target};

fn parse(target: Target, text: &str) -> Instruction {
    Instruction::parse(target, text).unwrap()
}

fn number(instruction: Instruction) -> u64 {
    u64::from_le_bytes(instruction.encode()[..].try_into().unwrap())
}

#[test]
fn every_row_survives_text_and_bytes_on_every_target_that_has_it() {
    for target in Target::all() {
        let forms = Opcode::ALL.iter().flat_map(|opcode| opcode.descriptor().forms(target));
        assert_eq!(Instruction::samples(target, 0).count(), forms.count(), "{target}");
        for sample in (0..4).flat_map(|seed| Instruction::samples(target, seed)) {
            assert_eq!(parse(target, &sample.to_string()), sample);
            assert_eq!(Instruction::decode(target, sample.context(), &sample.encode()), Ok(sample));
            assert_eq!(sample.with_format(sample.format()), Some(sample));
        }
    }
}

#[test]
fn one_opcode_has_an_encoding_for_each_generation() {
    let cases = [
        ("CF_ELSE @4", Opcode::Else, 0x8680_0000, 0x8340_0000),
        ("CF_JUMP @4", Opcode::Jump, 0x8500_0000, 0x8280_0000),
        ("CF_PUSH @4", Opcode::Push, 0x8580_0000, 0x82c0_0000),
        ("CF_TC @4[2]", Opcode::Tex, 0x8080_0400, 0x8040_0400),
        ("CF_VC @4[2]", Opcode::Vtx, 0x8100_0400, 0x8080_0400),
        ("POP @4 POP:1", Opcode::Pop, 0x8700_0001, 0x8380_0001),
    ];
    for (text, opcode, r600, evergreen) in cases {
        for (target, high) in [(Target::R600, r600), (Target::CYPRESS, evergreen)] {
            let instruction = parse(target, text);
            assert_eq!((instruction.opcode(), number(instruction)), (opcode, high << 32 | 4));
        }
    }
}

#[test]
fn what_llvm_misprints_has_its_own_name() {
    let greater = parse(Target::CYPRESS, "PRED_SETGT_INT __.x, R0.x, R0.x");
    assert_eq!(number(greater) >> 39, 0x43);
}

#[test]
fn descriptors_tell_operands_sizes_targets_and_slots() {
    let form = Opcode::Muladd.descriptor().forms(Target::R600).next().unwrap();
    let written = form.operands().filter(|operand| operand.role().writes());
    assert_eq!((form.operands().count(), written.count(), form.size()), (4, 1, 8));
    assert!(Opcode::CfEnd.descriptor().targets().eq([Target::CAYMAN]));
    assert!(Opcode::Vfetch.descriptor().flags().may_load());
    assert!(parse(Target::R600, "NOP END_OF_PROGRAM").flags().ends_program());

    let slots = |opcode: Opcode| {
        [Target::R600, Target::CYPRESS, Target::CAYMAN].map(|target| opcode.slots(target))
    };
    assert_eq!(slots(Opcode::LshlInt), [Slots::Trans, Slots::Any, Slots::Vector].map(Some));
    assert_eq!(slots(Opcode::Sin), [Slots::Trans, Slots::Trans, Slots::Ganged].map(Some));
    assert_eq!(slots(Opcode::Fma), [None, Some(Slots::Vector), Some(Slots::Vector)]);
    assert_eq!(slots(Opcode::Jump), [None; 3]);
}

#[test]
fn reads_and_writes_include_what_no_operand_names() {
    let cases = [
        ("MULADD R1.x, R2.y, KC0[1].z, PV.w", "R2.y PV.w", "R1.x"),
        ("MOV R[4+AR].x, PS PRED_SEL_ONE", "AR PS predicate", "R[4+].x"),
        ("MOV __.x, R1.x SRC1:R9.x", "R1.x", ""),
        ("MOVA_INT __.x, R1.y", "R1.y", "AR"),
        ("LDS_READ_RET R1.x", "R1.x", "LDS_OQ_A"),
        ("SAMPLE R1.x_z_, R2.yy01 RID:1 SID:0 RID_INDEX:CF_IDX0", "R2.y CF_IDX0", "R1.x R1.z"),
        ("EXPORT PARAM 0, R3.xy0_ BURST:2", "R3.x R3.y R4.x R4.y", ""),
        ("MEM_RING WRITE 0, R1.x___ INDEX:R2", "R1.x", ""),
        ("MEM_RING WRITE_IND 0, R1.x___ INDEX:R2", "R1.x R2.x R2.y R2.z R2.w", ""),
    ];
    for (text, reads, writes) in cases {
        let instruction = parse(Target::CYPRESS, text);
        let shown = [instruction.reads().collect::<Vec<_>>(), instruction.writes().collect()]
            .map(|all| Vec::from_iter(all.iter().map(ToString::to_string)).join(" "));
        assert_eq!(shown, [reads, writes], "{text}");
    }
}

#[test]
fn a_field_changes_only_to_what_fits() {
    let add = parse(Target::RV770, "ADD R1.x, R2.y, 0.5");
    let Format::Op2(mut fields) = add.format() else { panic!("{:?}", add.format()) };
    fields.dst_gpr = 90;
    assert_eq!(add.with_format(Format::Op2(fields)).unwrap().to_string(), "ADD R90.x, R2.y, 0.5");
    fields.dst_gpr = 128;
    assert_eq!(add.with_format(Format::Op2(fields)), None);
}

#[test]
fn faults_tell_their_causes_apart() {
    let text = |text| Instruction::parse(Target::R600, text).unwrap_err().kind();
    assert_eq!(text("ADDD R0.x, R0.x, R0.x"), ErrorKind::UnknownOpcode);
    assert_eq!(text("FMA R0.x, R0.x, R0.x, R0.x"), ErrorKind::WrongTarget);
    assert_eq!(text("MOV R128.x, R0.x"), ErrorKind::BadOperand);
    // Three sources leave no bit for an absolute value.
    assert_eq!(text("MULADD R0.x, |R0.x|, R0.x, R0.x"), ErrorKind::BadOperand);

    let bytes =
        |word: &[u8]| Instruction::decode(Target::CYPRESS, Context::Control, word).unwrap_err();
    assert_eq!(bytes(&[0; 7]).kind(), Fault::Truncated);
    assert_eq!(bytes(&(0x3f_u64 << 54).to_le_bytes()).kind(), Fault::UnknownOpcode);
    assert_eq!(bytes(&(1_u64 << 31).to_le_bytes()).kind(), Fault::StrayBits);
}
