//! What we say about single instructions.

use isaforge_amdgpu::{Constant, DataType, Dpp, Instruction, Opcode, Target};

fn joined(items: impl Iterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.map(|item| item.to_string())).join(" ")
}

fn parse(target: Target, text: &str) -> Instruction {
    Instruction::parse(target, text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn effects_are_those_of_the_table() {
    for row in include_str!("effects.tsv").lines().filter(|line| !line.starts_with('#')) {
        let [target, text, ..] = Vec::from_iter(row.split('\t'))[..] else { panic!("{row}") };
        let instruction = parse(target.parse().unwrap(), text);
        let (reads, writes) = (joined(instruction.reads()), joined(instruction.writes()));
        assert_eq!(
            [target, text, &reads, &writes, &joined(instruction.flags().names())].join("\t"),
            row
        );
    }
}

#[test]
fn every_opcode_has_a_summary() {
    let is_unfinished = |opcode: &&Opcode| {
        let summary = opcode.descriptor().summary();
        let mut prose = summary.split('`').step_by(2);
        summary.is_empty() || prose.any(|text| text.contains('<'))
    };
    assert_eq!(joined(Opcode::ALL.iter().filter(is_unfinished)), "");
    let summary = "In each lane, on 32-bit floats: `a * b + c`, rounded once.";
    assert_eq!(Opcode::VFmaF32.descriptor().summary(), summary);
}

#[test]
fn operands_have_types_and_immediates_have_fields() {
    let source = |text| parse(Target::GFX1150, text).operands().nth(1).unwrap();
    let cases = [
        ("v_add_f32 v0, 1.5, v1", DataType::F32, 32, Constant::Float(1.5)),
        ("s_add_f32 s0, 1.5, s1", DataType::F32, 32, Constant::Float(1.5)),
        ("v_add_f16 v0.l, 1.5, v1.l", DataType::F16, 16, Constant::Float(1.5)),
        ("v_and_b32 v0, 0x3fc00000, v1", DataType::Bits, 32, Constant::Integer(0x3fc0_0000)),
    ];
    for (text, data_type, width, constant) in cases {
        let operand = source(text);
        assert_eq!(
            (operand.data_type(), operand.width(), operand.constant()),
            (data_type, width, Some(constant)),
            "{text}"
        );
    }
    let field = parse(Target::GFX900, "s_getreg_b32 s0, hwreg(HW_REG_MODE, 4, 2)")
        .hardware_register()
        .unwrap();
    assert_eq!((field.name, field.offset, field.width), (Some("HW_REG_MODE"), 4, 2));
    let delay = parse(
        Target::GFX1100,
        "s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(SALU_CYCLE_1)",
    )
    .delay()
    .unwrap();
    assert_eq!((delay.first, delay.skip, delay.second), (2, 1, 9));
    let dpp = |control| parse(Target::GFX1030, &format!("v_mov_b32 v0, v1 {control}")).dpp();
    assert_eq!(dpp("quad_perm:[3,2,1,0]"), Some(Dpp::Quad([3, 2, 1, 0])));
    assert_eq!(dpp("row_shl:3"), Some(Dpp::Named { name: "row_shl", amount: Some(3) }));
    assert_eq!(dpp("dpp8:[7,6,5,4,3,2,1,0]"), Some(Dpp::Octet([7, 6, 5, 4, 3, 2, 1, 0])));
    assert_eq!(dpp(""), None);
}

#[test]
fn an_instruction_is_built_from_its_own_operands_and_modifiers() {
    for text in [
        "s_waitcnt vmcnt(1)",
        "v_add_co_u32_e32 v0, vcc, 0x1234, v1",
        "v_fma_f32 v0, -v1, |s2|, 1.0 clamp",
        "v_mov_b32_dpp v0, v1 row_shl:1 row_mask:0x3 bank_mask:0xf",
        "buffer_load_dwordx2 v[0:1], v2, s[4:7], s1 offen offset:16",
        "global_atomic_add v0, v1, v2, s[0:1] glc",
    ] {
        let parsed = parse(Target::GFX900, text);
        let operands: Vec<_> = parsed.operands().collect();
        let modifiers: Vec<_> =
            parsed.modifiers().map(|modifier| (modifier.name, modifier.value)).collect();
        assert_eq!(
            Instruction::build(Target::GFX900, parsed.opcode(), &operands, &modifiers),
            Ok(parsed)
        );
    }
    let error = Instruction::build(Target::GFX900, Opcode::SMovB32, &[], &[]).unwrap_err();
    assert_eq!(error.message(), "no form of `s_mov_b32` has 0 operands and takes []");
}

/// Builds `instruction` again from what it tells of itself.
fn rebuild(instruction: &Instruction) -> Result<Instruction, isaforge_amdgpu::Error> {
    let (target, opcode) = (instruction.target(), instruction.opcode());
    let operands = Vec::from_iter(instruction.operands());
    let modifiers = Vec::from_iter(instruction.modifiers().map(|each| (each.name, each.value)));
    match instruction.second_opcode() {
        Some(second) => Instruction::build_dual(target, [opcode, second], &operands, &modifiers),
        None => Instruction::build(target, opcode, &operands, &modifiers),
    }
}

#[test]
fn every_form_is_built_from_its_own_operands() {
    let targets =
        [Target::GFX600, Target::GFX942, Target::GFX1030, Target::GFX1100, Target::GFX1250];
    let values = |of: &Instruction| {
        Vec::from_iter(of.operands().map(|each| (each.value, each.neg, each.abs, each.sext)))
    };
    let mut failures = Vec::new();
    for sample in targets.into_iter().flat_map(|target| Instruction::samples(target, 3)) {
        // An earlier form may take the same operands, or take a sign into its constant.
        let unsuffixed =
            || Instruction::parse(sample.target(), &sample.to_string().replacen("_e64", "", 1));
        let is_valid = |built: Instruction| {
            Instruction::parse(built.target(), &built.to_string()) == Ok(built)
        };
        match rebuild(&sample) {
            Ok(built) if built == sample || Ok(built) == unsuffixed() => {}
            Ok(built) if values(&built) == values(&sample) && is_valid(built) => {}
            other => failures.push(format!("{} `{sample}`: {other:?}", sample.target())),
        }
    }
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn a_constructor_names_the_operand_that_it_refuses() {
    use isaforge_amdgpu::{Operand, RegisterFile, Registers, Value};
    let v = |first| Operand::from(Registers::new(RegisterFile::Vector, first, 1));
    let add = |sources: [Operand; 2]| {
        let operands = [v(0), sources[0], sources[1]];
        let error =
            Instruction::build(Target::GFX900, Opcode::VAddF32, &operands, &[]).unwrap_err();
        error.message().to_owned()
    };
    let pair = Registers::new(RegisterFile::Vector, 2, 2).into();
    let refused = "cannot encode operand 2 of `v_add_f32`: ";
    assert_eq!(add([v(1), pair]), format!("{refused}expected 1 register, found `v[2:3]`"));
    assert_eq!(add([v(1), v(256)]), format!("{refused}the target has no such register"));
    assert!(add([Value::Float(f64::NAN).into(), v(1)]).ends_with("does not fit in the operand"));

    let dual = |opcodes, numbers: [u16; 4]| {
        let built = Instruction::build_dual(Target::GFX1100, opcodes, &numbers.map(v), &[]);
        built.unwrap_err().message().to_owned()
    };
    let moves = [Opcode::VDualMovB32; 2];
    assert!(dual(moves, [0, 1, 2, 3]).ends_with("is even, and the other odd"));
    assert!(dual(moves, [0, 4, 1, 8]).ends_with("from different banks"));
    assert!(dual([Opcode::VMovB32; 2], [0, 1, 3, 2]).starts_with("no form of"));
}
