//! Whole programs: clauses, groups, labels, and what is refused.

use isaforge_core::SourceMap;
use isaforge_r600::{
    Body, Channel, Code, Context, Destination, ErrorKind, Format, Group, Instruction, Opcode,
    Program, Slot, Source, Storage, Target, Visit, VisitMut,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn listing() -> String {
    include_str!("fixtures/shader.s").replace("\r\n", "\n")
}

fn shader() -> Program {
    Code::parse(None, &listing()).unwrap().programs.remove(0)
}

#[test]
fn a_listing_comes_back_from_its_bytes() {
    let code = Code::parse(None, &listing()).unwrap();
    assert_eq!(code.to_string(), listing());
    let bytes = code.encode().unwrap();
    assert_eq!(bytes.len(), 256 + 16);
    // Bare code has no names.
    let unnamed = listing().replace(" shade", "").replace(" \"second one\"", "");
    assert_eq!(Code::decode(Target::CYPRESS, &bytes).unwrap().to_string(), unnamed);
}

#[test]
fn a_listing_may_be_saved_and_typed_in_other_ways() {
    let clean = listing();
    let variants = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace("    ", "\t").trim_end().to_owned(),
        clean.replace('\n', "  ; note\n\n// more\n"),
        clean.replace("MULADD_IEEE", "muladd_ieee").replace("(0.25).x", "(0x3e800000)"),
        clean.replace("x: ", "").replace("t: ", "").replace("L6", "next"),
    ];
    for variant in variants {
        assert_eq!(Code::parse(None, &variant).unwrap().to_string(), clean, "{variant}");
    }
}

#[test]
fn instructions_know_their_offsets_slots_and_literals() {
    let shader = shader();
    let alu = shader.instructions().filter(|placed| placed.context() == Context::Alu);
    let literals =
        |placed: &isaforge_r600::Placed| placed.sources().find_map(|source| placed.literal(source));
    let found: Vec<_> =
        alu.map(|placed| (placed.offset(), placed.slot().unwrap(), literals(&placed))).collect();
    let quarter = Some(0.25_f32.to_bits());
    let expected = [
        (96, Slot::X, quarter),
        (104, Slot::Y, Some(100)),
        (112, Slot::T, None),
        (128, Slot::X, None),
    ];
    assert_eq!(found, expected);
    assert_eq!(shader.gpr_count(), 6);
}

#[test]
fn blocks_follow_the_branches() {
    let blocks = shader().blocks();
    let found: Vec<_> =
        blocks.iter().map(|block| (block.control(), Vec::from_iter(block.successors()))).collect();
    let expected: [(_, &[usize]); 6] = [
        (0..2, &[1, 5]),
        (2..4, &[2, 4]),
        (4..5, &[3, 4]),
        (5..6, &[4]),
        (6..7, &[5, 1]),
        (7..8, &[]),
    ];
    assert_eq!(found, expected.map(|(control, next)| (control, next.to_vec())));
}

#[test]
fn visitors_reach_every_instruction_and_encoding_follows_an_edit() {
    struct Count(usize);
    impl Visit for Count {
        fn visit_instruction(&mut self, _: &Instruction) {
            self.0 += 1;
        }
    }
    struct NextSampler;
    impl VisitMut for NextSampler {
        fn visit_instruction(&mut self, instruction: &mut Instruction) {
            if let Format::Texture(mut fetch) = instruction.format() {
                fetch.sampler_id += 1;
                *instruction = instruction.with_format(Format::Texture(fetch)).unwrap();
            }
        }
    }
    let (mut shader, mut count) = (shader(), Count(0));
    NextSampler.visit_program(&mut shader);
    let Body::Alu(groups) = &mut shader.clauses[1].body else { panic!("the clause of `alu0`") };
    let added = Instruction::parse(Target::CYPRESS, "MOV R9.w, L.x").unwrap();
    groups.insert(0, Group::new([added], [7, 0, 0, 0]));

    let again = Program::decode(Target::CYPRESS, &shader.encode().unwrap()).unwrap();
    count.visit_program(&again);
    assert_eq!(count.0, 15);
    let text = again.to_string();
    assert!(text.contains("RID:18 SID:3\n") && text.contains("{ w: MOV R9.w, (7).x }"), "{text}");
}

#[test]
fn a_bad_clause_gets_its_offset_and_its_cause() {
    let cases = [
        (
            "NOP\nALU @9[1]",
            ErrorKind::ClauseOutside,
            "byte 0x8: the clause at 0x48..0x50 lies outside the program, which ends at 0x30",
        ),
        (
            "NOP\nALU @0[1]",
            ErrorKind::Overlap,
            "byte 0x8: the clause at 0x0..0x8 overlaps the control-flow instructions",
        ),
        (
            "ALU @2[2]\nALU @3[1]",
            ErrorKind::Overlap,
            "byte 0x8: the clause at 0x18..0x20 overlaps the one at 0x10..0x20",
        ),
        (
            "NOP\nTEX @3[1]",
            ErrorKind::Misaligned,
            "byte 0x8: the clause at 0x18..0x28 holds fetches, but is not at a multiple of 16 bytes in its program",
        ),
        (
            "NOP\nALU @2[1]",
            ErrorKind::CutGroup,
            "byte 0x10: the ALU group is cut: its clause ends at 0x18, and no instruction is marked as last",
        ),
        (
            "NOP\nALU @2[3]",
            ErrorKind::CutGroup,
            "byte 0x20: the ALU group is cut: its clause ends at 0x28, before the group's literals",
        ),
    ];
    for (control, kind, message) in cases {
        let clause = ["MOV R0.x, R1.x", "MOV R0.y, R1.x LAST", "MOV R0.x, L.x LAST", "NOP"];
        let words =
            control.lines().chain(clause).map(|line| Instruction::parse(Target::CAYMAN, line));
        let bytes: Vec<u8> = words.flat_map(|word| word.unwrap().encode().to_vec()).collect();
        let error = Program::decode(Target::CAYMAN, &bytes).unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str()), (kind, message));
    }
}

#[test]
fn each_mistake_in_a_listing_gets_its_place_and_its_reason() {
    let too_long = "MOV R0.x, R0.x\n".repeat(129) + "{ x: PRED";
    let edits = [
        (".target cypress", ""),
        (".target cypress", ".target cypres"),
        (".program shade", ".progam shade"),
        ("JUMP L6", "JUMP L66"),
        ("JUMP L6", "JUMP alu0"),
        ("TEX fetch0", "TEX alu0"),
        ("L7:", "L7: L6:"),
        ("LOOP_BREAK L6", "MOV R0.x, R0.x"),
        ("CB1:16-31", "CB1:8-23"),
        ("R0.xy00", "R0.xy"),
        ("(100).y", "(100).x"),
        ("(100).y", "100"),
        ("(100).y", "L.y"),
        ("t: RECIP", "z: RECIP"),
        ("R5.x SCL_122", "R5.x\n SIN R0.w, R0.x"),
        ("MASK }", "MASK"),
        ("{ x: PRED", &too_long),
        (", 0x0fc00000", ""),
        ("NOP END_OF_PROGRAM", ".zero 1 << 40"),
    ];
    let mut shown = String::new();
    for (right, wrong) in edits {
        let text = listing().replace(right, wrong);
        for error in &Code::parse(None, &text).unwrap_err() {
            shown += &(SourceMap::of("shader.s", &text).render_short(error.diagnostic()) + "\n");
        }
    }
    snapbox::assert_data_eq!(shown, snapbox::file!["fixtures/mistakes.txt"].raw());
}

/// Laid out as the shaders of xf86-video-ati are: the subroutine and its clause come last.
const WITH_SUBROUTINE: &str = "
        CALL scale
        ALU copy
        EXPORT_DONE PIXEL 0, R3.xyzw END_OF_PROGRAM
    copy: .alu
        MOV R3.x, R7.y
        .zero 16
    scale: .control
        ALU half
        ALU copy
        RETURN
    half: .alu
        MOV R7.y, 0.5";

#[test]
fn a_call_follows_its_subroutine_through_an_edit() {
    let mut program = Program::parse(Target::RV770, WITH_SUBROUTINE).unwrap();
    assert_eq!(program.control[0].word.instruction().unwrap().to_string(), "CALL @6");
    assert_eq!(Program::decode(Target::RV770, &program.encode().unwrap()).unwrap(), program);

    let Body::Alu(groups) = &mut program.clauses[0].body else { panic!("the clause `copy`") };
    groups.push(groups[0].clone());
    let again = Program::decode(Target::RV770, &program.encode().unwrap()).unwrap();
    let lines = again.instructions().map(|placed| format!("{} {}", placed.offset() / 8, *placed));
    let lines: Vec<String> = lines.collect();
    assert_eq!([&lines[0], &lines[5], &lines[7]], ["0 CALL @7", "7 ALU @10[1]", "9 RETURN"]);
}

#[test]
fn a_call_to_junk_leaves_it_as_data() {
    let text = "CALL @4\nALU a\nNOP END_OF_PROGRAM\na: .alu\nMOV R0.x, R1.x\n.data 99, 0xa0000000";
    let bytes = Program::parse(Target::RV770, text).unwrap().encode().unwrap();
    assert!(Program::decode(Target::RV770, &bytes).unwrap().subroutines.is_empty());
    assert!(is_lossless(Target::RV770, &bytes));
}

/// The registers that are live as the program starts, unless the answer is not exact.
fn inputs(text: &str) -> Option<String> {
    let flow = Program::parse(Target::CYPRESS, text).unwrap().flow();
    let liveness = flow.liveness();
    let live = liveness.live_in(flow.graph().entry().unwrap()).iter().map(|id| flow.register(id));
    let mut live: Vec<_> = live.filter(|storage| matches!(storage, Storage::Gpr { .. })).collect();
    live.sort();
    liveness.is_exact().then(|| Vec::from_iter(live.iter().map(Storage::to_string)).join(" "))
}

#[test]
fn only_a_whole_write_ends_a_life() {
    let export = "EXPORT_DONE PIXEL 0, R1.xy__ END_OF_PROGRAM";
    let of_clause = |clause: &str| inputs(&format!("ALU a\n{export}\na: .alu\n{clause}"));
    assert_eq!(of_clause("MOV R1.x, R2.z").unwrap(), "R1.y R2.z");
    assert_eq!(of_clause("MOV R1.x, R2.z PRED_SEL_ONE").unwrap(), "R1.x R1.y R2.z");
    // A group reads before it writes, so this swap needs both values.
    assert_eq!(of_clause("{ MOV R1.x, R1.y\nMOV R1.y, R1.x }").unwrap(), "R1.x R1.y");
    assert_eq!(of_clause("MOV R1.x, R1.y\nMOV R1.y, R1.x").unwrap(), "R1.y");
    assert_eq!(of_clause("MOV R[1+AR].x, 0.5"), None);

    let clauses =
        "test: .alu\nPRED_SETE __.x, R0.x, 0.5 UPDATE_EXEC_MASK\nset: .alu\nMOV R1.x, 0.5";
    for branch in ["", "JUMP end"] {
        let text =
            format!("ALU_PUSH_BEFORE test\n{branch}\nALU_POP_AFTER set\nend: {export}\n{clauses}");
        assert_eq!(inputs(&text).unwrap(), "R0.x R1.x R1.y", "{branch}");
    }
}

#[test]
fn every_form_is_built_again_from_its_operands() {
    for target in [Target::R600, Target::RV770, Target::CYPRESS, Target::CAYMAN] {
        for sample in Instruction::samples(target, 16) {
            let operands: Vec<_> =
                sample.operands().map(|(info, value)| (info.name(), value)).collect();
            assert_eq!(Instruction::build(target, sample.opcode(), &operands), Ok(sample));
        }
    }
}

#[test]
fn building_refuses_what_does_not_fit() {
    let (result, source) =
        (Destination::gpr(0, Channel::X).into(), Source::gpr(1, Channel::Y).into());
    let cases: [(_, &[_], _); 5] = [
        (Opcode::Mov, &[("dst", result)], "`MOV` needs the operand `src0`"),
        (
            Opcode::Mov,
            &[("dst", result), ("src0", source), ("src9", source)],
            "has no operand `src9`",
        ),
        (
            Opcode::Mov,
            &[("dst", Destination::gpr(128, Channel::X).into()), ("src0", source)],
            "as `dst`",
        ),
        (Opcode::Mov, &[("dst", result), ("src0", result)], "as `src0`"),
        (Opcode::AluValidPixelMode, &[], "is not an instruction of cypress"),
    ];
    for (opcode, operands, reason) in cases {
        let error = Instruction::build(Target::CYPRESS, opcode, operands).unwrap_err();
        assert!(error.message().ends_with(reason), "{error}");
    }
}

#[cfg(feature = "serde")]
#[test]
fn serde_stores_instructions_as_their_text() {
    let code = Code::parse(None, &listing()).unwrap();
    let json = serde_json::to_string(&code).unwrap();
    assert!(json.contains(r#"{"target":"cypress","text":"LOOP_END @2"}"#), "{json}");
    assert_eq!(serde_json::from_str::<Code>(&json).unwrap(), code);
    assert!(serde_json::from_str::<Code>(&json.replace("LOOP_END", "LOOP_ENDS")).is_err());
}

/// Whether the bytes decode. If they do, neither they nor their listing may lose a bit.
fn is_lossless(target: Target, bytes: &[u8]) -> bool {
    let Ok(code) = Code::decode(target, bytes) else { return false };
    assert_eq!(code.encode().unwrap(), bytes);
    let text = code.to_string();
    let parsed = Code::parse(None, &text).unwrap_or_else(|errors| panic!("{errors}\n{text}"));
    assert_eq!(parsed.encode().unwrap(), bytes, "{text}");
    true
}

fn generations() -> impl Strategy<Value = Target> {
    prop::sample::select(vec![Target::R600, Target::RV770, Target::CYPRESS, Target::CAYMAN])
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(600),
        failure_persistence: None,
        cases: 1000,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bits_in_a_clause_survive_the_listing(
        target in generations(),
        fetches in prop::collection::vec(any::<u8>(), 32),
        mut group in prop::collection::vec(any::<u64>(), 1..8),
    ) {
        // Zeros are instructions too, so those that the group does not take as literals join the next.
        group.iter_mut().for_each(|word| *word &= !(1 << 31));
        *group.last_mut().unwrap() |= 1 << 31;
        group.extend([0, 0, 1 << 31]);
        let control = format!("TEX @2[2]\nALU @6[{}]", group.len());
        let words = control.lines().map(|line| Instruction::parse(target, line).unwrap());
        let mut bytes: Vec<u8> = words.flat_map(|word| word.encode().to_vec()).collect();
        bytes.extend(fetches.into_iter().chain(group.iter().flat_map(|word| word.to_le_bytes())));
        prop_assert!(is_lossless(target, &bytes));
    }

    #[test]
    fn a_damaged_subroutine_is_refused_or_kept_whole(
        flips in prop::collection::vec(0..80 * 8_usize, 0..4),
    ) {
        let mut bytes = Program::parse(Target::RV770, WITH_SUBROUTINE).unwrap().encode().unwrap();
        flips.iter().for_each(|bit| bytes[bit / 8] ^= 1 << (bit % 8));
        prop_assert!(is_lossless(Target::RV770, &bytes) || flips.iter().any(|&bit| bit < 32 * 8));
    }

    #[test]
    fn damaged_code_is_refused_or_kept_whole(
        target in generations(),
        flips in prop::collection::vec(0..272 * 8_usize, 0..6),
        length in prop_oneof![Just(272), 0..272_usize],
    ) {
        let mut bytes = Code::parse(None, &listing()).unwrap().encode().unwrap();
        flips.iter().for_each(|bit| bytes[bit / 8] ^= 1 << (bit % 8));
        let is_whole = flips.is_empty() && length == 272 && target == Target::CYPRESS;
        prop_assert!(is_lossless(target, &bytes[..length]) || !is_whole);
    }
}
