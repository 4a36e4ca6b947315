//! Views, edits, the builder and the examples.

#[path = "../examples/compute_shader.rs"]
#[expect(dead_code, unreachable_pub, reason = "it is a program of its own")]
mod compute_shader;
#[path = "../examples/strip_and_rebind.rs"]
#[expect(dead_code, unreachable_pub, reason = "it is a program of its own")]
mod strip_and_rebind;

use isaforge_spirv::parser::Decode;
use isaforge_spirv::types::*;
use isaforge_spirv::unparser::Encode;
use isaforge_spirv::{
    Block, Builder, ErrorKind, Instruction, Module, Role, Section, Version, Visit, VisitMut,
    grammar, parse,
};

fn shader() -> Module {
    parse(include_str!("fixtures/shader.spvasm")).unwrap()
}

fn names<'m>(instructions: impl Iterator<Item = Instruction<'m>>) -> String {
    instructions.map(|next| next.descriptor().unwrap().name()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_damaged_binary_gets_its_offset_and_cause() {
    let bytes = parse("OpCapability Shader\nOpMemoryModel Logical GLSL450").unwrap().encode();
    let fault = |bytes: &[u8]| {
        Module::decode(bytes).map_err(|error| (error.kind(), error.offset())).unwrap_err()
    };
    assert_eq!(fault(b""), (ErrorKind::NotSpirv, Some(0)));
    assert_eq!(fault(&bytes[..19]), (ErrorKind::Truncated, Some(19)));
    assert_eq!(fault(&bytes[..30]), (ErrorKind::Truncated, Some(28)));
    assert_eq!(fault(&bytes[..36]), (ErrorKind::Truncated, Some(28)));
    assert_eq!(fault(&[&bytes[..], &[0; 4]].concat()), (ErrorKind::BadWordCount, Some(40)));
}

#[test]
fn a_stream_and_a_file_read_as_their_bytes_decode() {
    let bytes = parse(&"OpStore %a %b ".repeat(20_000)).unwrap().encode();
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("stream.spv");
    for length in [0, 20, 65_556, 65_557, 65_564, bytes.len()] {
        let read = Module::read(&bytes[..length]).map_err(|error| error.downcast().unwrap());
        assert_eq!(read, Module::decode(&bytes[..length]), "{length}");
        std::fs::write(&path, &bytes[..length]).unwrap();
        assert_eq!(read, Module::from_file(&path).map_err(|error| error.downcast().unwrap()));
    }
}

#[test]
fn sections_functions_and_blocks() {
    let module = shader();
    assert_eq!(names(module.section(Section::Sources)), "OpString OpString OpSource");
    assert_eq!(module.section(Section::AddressingMode).indexes(), 7..7);
    assert!(names(module.section(Section::Declarations)).ends_with("OpVariable OpExtInst"));

    let main = module.function(module.entry_points()[0].function).unwrap();
    assert_eq!(main.instructions().indexes(), module.section(Section::Functions).indexes());
    let blocks: Vec<_> = module.functions().flat_map(|function| function.blocks()).collect();
    let index = |id| blocks.iter().position(|block| block.id() == id).unwrap();
    let successors: Vec<Vec<_>> =
        blocks.iter().map(|block| block.successors().map(index).collect()).collect();
    assert_eq!(successors, [&[1][..], &[3, 2], &[], &[5, 4, 4], &[5], &[6], &[1]]);
}

#[test]
fn definitions_and_uses() {
    let module = shader();
    let least = module.all::<glsl::FMin>().next().unwrap();
    assert_eq!(
        module.definition(least.y).unwrap().to::<OpConstant>().unwrap().value,
        (-0.5_f32).into()
    );
    assert_eq!(names(module.uses(least.result)), "OpExtInst OpStore");
    let cases = module.all::<OpSwitch>().next().unwrap().target;
    assert_eq!(
        cases.iter().map(|(case, _)| case.bits().unwrap()).collect::<Vec<_>>(),
        [u64::MAX, 1 << 32]
    );
    assert!(module.all::<OpSpecConstantOp>().next().unwrap().opcode.to::<OpIAdd>().is_some());
}

#[test]
fn entry_points_bindings_and_needs() {
    let module = shader();
    let [main] = &module.entry_points()[..] else { panic!("there is one entry point") };
    assert_eq!(
        (&*main.name, main.workgroup_size, main.interface.len()),
        ("main", Some([32, 1, 1]), 1)
    );
    let bindings: Vec<_> =
        module.bindings().into_iter().map(|found| (found.set, found.name.unwrap())).collect();
    assert_eq!(bindings, [(Some(0), "data".to_owned()), (Some(2), "data".to_owned())]);
    assert_eq!(
        (module.needs().version, module.needs().capabilities),
        (Version::new(1, 3), vec![Capability::Shader, Capability::Int64])
    );

    let needs = parse("%a = OpSubgroupBallotKHR %b %c").unwrap().needs();
    assert_eq!(
        (needs.capabilities, needs.extensions),
        (vec![Capability::SubgroupBallotKHR], vec!["SPV_KHR_shader_ballot"])
    );
}

#[test]
fn a_masks_parameters_follow_in_bit_order() {
    let operands =
        ImageOperands::default().with_const_offset(Id(9)).with_grad(Id(7), Id(8)).with_bias(Id(6));
    assert_eq!(operands.to_words(), [0b1101, 6, 7, 8, 9]);
    assert_eq!(operands.to_string(), "Bias|Grad|ConstOffset");
    // Bit 15 has no name, so the parameter of bit 16 cannot be told from its own.
    let unlisted = ImageOperands::from_words(&[0x1_8001, 6, 7, 8]).unwrap();
    assert_eq!(
        (unlisted.bias, unlisted.offsets, &*unlisted.unlisted.parameters),
        (Some(Id(6)), None, &[7, 8][..])
    );
    assert_eq!(unlisted.to_words(), [0x1_8001, 6, 7, 8]);
}

#[test]
fn edits_keep_offsets_and_definitions_right() {
    let mut module = parse("OpCapability Shader\n%f = OpTypeFloat 32\n%x = OpUndef %f").unwrap();
    let (float, x) = (Id(1), Id(2));
    let sine = module.insert(3, glsl::Sin::new(float, x)).unwrap();
    assert_eq!(module.replace(3, OpConstant::new(float, 2.5_f32)).unwrap(), x);
    module.remove(0);
    module.map_ids(|id| if id == x { Id(20) } else { id });
    let lines: Vec<_> =
        module.instructions().map(|next| format!("{} {next}", next.offset())).collect();
    let expected = [
        "20 %4 = OpExtInstImport \"GLSL.std.450\"",
        "44 %1 = OpTypeFloat 32",
        "56 %20 = OpConstant %1 2.5",
        "72 %3 = OpExtInst %1 %4 Sin %20",
    ];
    assert_eq!(lines, expected);
    assert_eq!((module.definition(sine).unwrap().index(), module.header().bound), (3, 21));
    assert_eq!(Module::decode(&module.encode()).unwrap(), module);
}

#[test]
fn an_instruction_with_no_encoding_changes_nothing() {
    let mut module = shader();
    let mut refuse = |op: OpSource| module.insert(0, op).unwrap_err().kind();
    let source = OpSource::new(SourceLanguage::GLSL, 450);
    assert_eq!(refuse(source.clone().with_source("no file before it")), ErrorKind::BadOperand);
    assert_eq!(refuse(source.clone().with_file(Id(1)).with_source("a\0b")), ErrorKind::BadOperand);
    assert_eq!(
        refuse(source.with_file(Id(1)).with_source("a".repeat(1 << 18))),
        ErrorKind::TooLarge
    );
    assert_eq!(module, shader());
}

#[test]
fn the_builder_shares_and_sorts() {
    let mut builder = Builder::new(Version::LATEST);
    let void = builder.add(OpTypeVoid::new());
    assert_ne!(builder.add(OpTypeStruct::new()), builder.add(OpTypeStruct::new()));
    builder.add(OpFunction::new(void, FunctionControl::INLINE | FunctionControl::PURE, void));
    let label = builder.fresh_id();
    builder.define(label, OpLabel::new());
    builder.add(OpVariable::new(void, StorageClass::Private));
    builder.add(OpVariable::new(void, StorageClass::Function));
    assert_eq!(builder.add(OpTypeVoid::new()), void);
    assert_eq!(builder.clone().finish().unwrap_err().kind(), ErrorKind::Syntax);
    builder.add(OpFunctionEnd::new());
    builder.add(OpFunction::new(void, FunctionControl::NONE, void));
    builder.add(OpFunctionEnd::new());
    builder.add(OpName::new(label, "entry"));
    let expected = "OpName OpTypeVoid OpTypeStruct OpTypeStruct OpVariable OpFunction OpFunctionEnd OpFunction OpLabel OpVariable OpFunctionEnd";
    assert_eq!(names(builder.finish().unwrap().instructions()), expected);
}

#[test]
fn a_builder_goes_on_from_a_module() {
    let module = shader();
    let mut builder = Builder::from(&module);
    assert_eq!(
        builder.add(OpTypeFloat::new(32)),
        module.all::<OpTypeFloat>().next().unwrap().result
    );
    assert_eq!(builder.finish().unwrap(), module);
}

#[test]
fn the_examples_make_modules_that_pass_the_check() {
    let built = compute_shader::build().unwrap();
    built.check().unwrap();
    assert_eq!(built.entry_points()[0].workgroup_size, Some([64, 1, 1]));

    let mut module = shader();
    strip_and_rebind::strip(&mut module);
    strip_and_rebind::rebind(&mut module, 5).unwrap();
    module.check().unwrap();
    let debug = module.instructions().filter(|next| next.descriptor().unwrap().class() == "Debug");
    assert_eq!(names(debug), "OpString");
    assert_eq!(module.all::<OpExtInstImport>().count(), 2);
    let slots: Vec<_> = module.bindings().iter().map(|found| (found.set, found.binding)).collect();
    assert_eq!(slots, [(Some(5), 0), (Some(5), 1)]);
}

#[test]
fn flags_come_from_the_set_or_else_assume_the_worst() {
    let text = r#"%gl = OpExtInstImport "GLSL.std.450"
        %notes = OpExtInstImport "NonSemantic.Notes"
        %other = OpExtInstImport "Other"
        %a = OpLoad %t %p
        %b = OpAtomicIAdd %t %p %s %s %a
        %c = OpExtInst %t %gl Sin %a
        %d = OpExtInst %t %gl Modf %a %p
        %e = OpExtInst %t %notes 1
        %f = OpExtInst %t %other !1
        OpUnknown(9998, 1)
        OpBranchConditional %a %b %c
        OpKill"#;
    let module = parse(text).unwrap();
    let flags = |next: Instruction<'_>| next.flags().names().collect::<Vec<_>>().join(" ");
    let unknown = "may_load may_store side_effects";
    let expected = [
        "may_load",
        "may_load may_store",
        "",
        "may_store",
        "",
        unknown,
        unknown,
        "branch conditional",
        "ends_program",
    ];
    assert_eq!(module.instructions().skip(3).map(flags).collect::<Vec<_>>(), expected);

    let terminators = grammar::core().instructions().iter().filter(|row| row.is_terminator());
    assert!(terminators.map(|row| row.flags()).all(|flags| flags.branch() || flags.ends_program()));
}

#[test]
fn a_visitor_meets_every_instruction_once_and_in_order() {
    #[derive(Default)]
    struct Tour {
        blocks: usize,
        indexes: Vec<usize>,
    }
    impl Visit for Tour {
        fn visit_block(&mut self, block: &Block<'_>) {
            self.blocks += 1;
            self.walk_block(block);
        }
        fn visit_instruction(&mut self, instruction: Instruction<'_>) {
            self.indexes.push(instruction.index());
        }
    }
    let unended = "%f = OpFunction %t None %t %a = OpLabel %g = OpFunction %t None %t OpNop";
    for (module, blocks) in [(shader(), 7), (parse(unended).unwrap(), 1)] {
        let mut tour = Tour::default();
        tour.visit_module(&module);
        assert_eq!(
            (tour.blocks, tour.indexes),
            (blocks, module.instructions().indexes().collect())
        );
    }
}

#[test]
fn a_mutable_visitor_changes_ids_and_integers_in_place() {
    struct Shift;
    impl VisitMut for Shift {
        fn visit_instruction(&mut self, instruction: Instruction<'_>) -> bool {
            !instruction.is::<OpName>()
        }
        fn visit_id(&mut self, role: Role, id: &mut Id) {
            id.0 += if role.writes() { 20 } else { 10 };
        }
        fn visit_integer(&mut self, info: &'static grammar::OperandInfo, value: &mut u32) {
            *value += u32::from(info.name() == "Width");
        }
    }
    let mut module = parse("OpName %t \"t\" %t = OpTypeInt 7 0 %u = OpUndef %t").unwrap();
    Shift.visit_module(&mut module);
    let lines: Vec<_> = module.instructions().map(|next| next.to_string()).collect();
    assert_eq!(lines, ["OpName %1 \"t\"", "%21 = OpTypeInt 8 0", "%22 = OpUndef %11"]);
    assert_eq!(module.header().bound, 23);
    assert!(module.instructions().flat_map(|next| next.writes()).eq([Id(21), Id(22)]));
}

#[test]
fn an_update_that_changes_nothing_keeps_an_id_of_zero() {
    let words = [0x0723_0203_u32, 0x1_0000, 0, 1, 0, 2 << 16 | 19, 0];
    let bytes = words.map(u32::to_le_bytes).concat();
    let mut module = Module::decode(&bytes).unwrap();
    let mut seen = 0;
    module.update(|_: &mut OpTypeVoid| seen += 1).unwrap();
    assert_eq!((seen, module.encode()), (1, bytes));
}
