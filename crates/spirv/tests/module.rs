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
use isaforge_spirv::{Builder, ErrorKind, Instruction, Module, Section, Version, parse};

fn shader() -> Module {
    parse(include_str!("fixtures/shader.spvasm")).unwrap()
}

fn names<'m>(instructions: impl Iterator<Item = Instruction<'m>>) -> String {
    instructions.map(|next| next.info().unwrap().name()).collect::<Vec<_>>().join(" ")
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
fn a_stream_reads_as_its_bytes_decode() {
    let bytes = parse(&"OpStore %a %b ".repeat(20_000)).unwrap().encode();
    for length in [0, 20, 65_556, 65_557, 65_564, bytes.len()] {
        let read = Module::read(&bytes[..length]).map_err(|error| error.downcast().unwrap());
        assert_eq!(read, Module::decode(&bytes[..length]), "{length}");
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
        (Version::new(1, 3), vec![Capability::Shader])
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
    let debug = module.instructions().filter(|next| next.info().unwrap().class() == "Debug");
    assert_eq!(names(debug), "OpString");
    assert_eq!(module.all::<OpExtInstImport>().count(), 2);
    let slots: Vec<_> = module.bindings().iter().map(|found| (found.set, found.binding)).collect();
    assert_eq!(slots, [(Some(5), 0), (Some(5), 1)]);
}
