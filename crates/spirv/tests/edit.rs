//! The editor, the builder, the passes and the linker.

#[path = "../examples/pipeline_layout.rs"]
#[expect(dead_code, unreachable_pub, reason = "it is a program of its own")]
mod pipeline_layout;
#[path = "../examples/trace_stores.rs"]
#[expect(dead_code, unreachable_pub, reason = "it is a program of its own")]
mod trace_stores;

use isaforge_spirv::analysis::Literal;
use isaforge_spirv::edit::{BindingSlot, Editor, Linker};
use isaforge_spirv::types::*;
use isaforge_spirv::{Builder, ErrorKind, Function, Instruction, Module, Version, parse};

const SHADER: &str = include_str!("fixtures/shader.spvasm");
const VERTEX: &str = include_str!("fixtures/vertex.spvasm");
const FRAGMENT: &str = include_str!("fixtures/fragment.spvasm");
const USER: &str = include_str!("fixtures/link-user.spvasm");
const LIBRARY: &str = include_str!("fixtures/link-library.spvasm");

fn first<T: Op>(module: &Module) -> Instruction<'_> {
    module.instructions().find(Instruction::is::<T>).unwrap()
}

fn function<'m>(module: &'m Module, name: &str) -> Function<'m> {
    let entry = module.entry_points().into_iter().find(|entry| entry.name == name).unwrap();
    module.function(entry.function).unwrap()
}

/// The opcodes of an entry point without `Op`, in a module that passes the check.
fn opcodes(module: &Module, name: &str) -> String {
    module.check().unwrap();
    let names =
        function(module, name).instructions().map(|next| &next.descriptor().unwrap().name()[2..]);
    Vec::from_iter(names).join(" ")
}

#[test]
fn an_instruction_takes_the_nearest_place_that_is_allowed() {
    let module = parse(FRAGMENT).unwrap();
    let shade = function(&module, "shade").id();
    let mut editor = module.editor();
    let uint = editor.add(OpTypeInt::new(32, 0));
    assert_eq!(Some(uint), first::<OpTypeInt>(&module).result());
    let (one, pointer) =
        (editor.constant(uint, 1), editor.add(OpTypePointer::new(StorageClass::Function, uint)));
    editor.at_entry(shade, OpNop::new());
    editor.insert_before(first::<OpBranchConditional>(&module), OpNot::new(uint, one));
    editor.insert_before(first::<OpPhi>(&module), OpIAdd::new(uint, one, one));
    editor.insert_after(first::<OpPhi>(&module), OpISub::new(uint, one, one));
    let variable = editor
        .insert_after(first::<OpPhi>(&module), OpVariable::new(pointer, StorageClass::Function));
    editor.before_exits(shade, OpLoad::new(uint, variable));
    editor.remove(first::<OpExtInst>(&module));
    let edited = editor.apply().unwrap();
    let expected = "Function Label Variable Nop AccessChain Load Not SelectionMerge BranchConditional \
        Label FunctionCall AccessChain Load Branch Label Phi IAdd ISub Store Load Return FunctionEnd";
    assert_eq!(opcodes(&edited, "shade"), expected);
    assert!(!edited.to_string().contains("unused"));
}

#[test]
fn positions_outlive_an_import() {
    let module = parse(VERTEX).unwrap();
    let (store, sum) = (first::<OpStore>(&module), first::<OpFAdd>(&module));
    let (float4, value) = (sum.result_type().unwrap(), sum.result().unwrap());
    let mut editor = module.editor();
    let root = editor.insert_before(store.index(), glsl::Sqrt::new(float4, value));
    let floor = editor.insert_before(store.index(), glsl::Floor::new(float4, root));
    editor.replace_uses(value, root);
    editor.replace_uses(root, floor);
    assert_eq!(
        editor.replace(
            sum,
            OpFSub::new(float4, sum.reads().nth(1).unwrap(), sum.reads().nth(2).unwrap())
        ),
        value
    );
    let edited = editor.apply().unwrap();
    assert!(
        opcodes(&edited, "main")
            .ends_with("FSub AccessChain ExtInst ExtInst Store Return FunctionEnd")
    );
    assert_eq!(Vec::from_iter(edited.uses(floor).map(|user| user.opcode())), [OpStore::OPCODE]);
    assert_eq!(Vec::from_iter(edited.uses(value).map(|user| user.result())), [Some(root)]);
}

#[test]
fn the_editor_refuses_what_is_out_of_place() {
    let module = parse(FRAGMENT).unwrap();
    let error = |edit: &dyn Fn(&mut Editor<'_>)| {
        let mut editor = module.editor();
        edit(&mut editor);
        editor.apply().unwrap_err().message().to_owned()
    };
    let (store, end) = (first::<OpStore>(&module), first::<OpReturn>(&module));
    assert_eq!(
        error(&|editor| _ = editor.insert_before(store, OpTypeBool::new())),
        "OpTypeBool belongs to the section Declarations, and cannot stand beside this OpStore"
    );
    assert_eq!(
        error(&|editor| editor.insert_after(end, OpNop::new())),
        "the new OpNop in the function `tally` stands outside any block: an OpLabel must come first"
    );
    assert_eq!(
        error(&|editor| editor.add(OpNop::new())),
        "the new OpNop stands outside any function"
    );
    assert_eq!(error(&|editor| editor.remove(9999)), "there is no instruction 9999");
    assert_eq!(
        error(&|editor| editor.at_entry(Id(1), OpNop::new())),
        "%1 is no function with a body"
    );
    let twice = |editor: &mut Editor<'_>| (0..2).for_each(|_| editor.replace(store, OpNop::new()));
    assert_eq!(error(&twice), "this OpStore is replaced or removed already");
}

#[test]
fn unknown_words_stop_what_would_change_ids() {
    let mut module = parse("%t = OpTypeBool %u = OpTypeVoid OpUnknown(9999, 2) %t").unwrap();
    let mut editor = module.editor();
    editor.replace_uses(Id(1), Id(2));
    assert_eq!(editor.apply().unwrap_err().kind(), ErrorKind::Refused);
    assert!(module.instruction(2).unwrap().copy().map_ids(|id| id).is_err());
    assert!(Linker::new().link([&module]).unwrap_err().message().contains("opcode 9999"));
    let expected = "byte 0x24: opcode 9999 has words that the grammar does not know, so its ids cannot be changed";
    assert_eq!(module.compact().unwrap_err().to_string(), expected);
    module.prune().unwrap();
    assert!(module.definition(Id(1)).is_some() && module.definition(Id(2)).is_none());

    let text = "OpUnknown(9999, 2) %label %f = OpFunction %t None %t %label = OpLabel OpReturn OpFunctionEnd";
    let mut module = parse(text).unwrap();
    module.prune().unwrap();
    assert_eq!(module, parse(text).unwrap());
}

#[test]
fn a_copy_brings_its_set_into_another_module() {
    let (source, target) = (parse(SHADER).unwrap(), parse(VERTEX).unwrap());
    let sum = first::<OpFAdd>(&target);
    let least = first::<glsl::FMin>(&source);
    let map = |id| {
        if Some(id) == least.result_type() { sum.result_type() } else { sum.result() }.unwrap()
    };
    let mut builder = Builder::from(&target);
    builder.move_before(first::<OpStore>(&target));
    let copy = builder.add(least.copy().map_ids(map).unwrap());
    builder.add(sum.copy());
    let built = builder.finish().unwrap();
    assert!(opcodes(&built, "main").ends_with("ExtInst FAdd Store Return FunctionEnd"));
    assert!(built.definition(copy).unwrap().is::<glsl::FMin>());
}

#[test]
fn the_builder_hoists_variables_and_refuses_misplaced_code() {
    let mut builder = Builder::new(Version::new(1, 0));
    let void = builder.add(OpTypeVoid::new());
    let message = |builder: &Builder, add: &dyn Fn(&mut Builder)| {
        let mut builder = builder.clone();
        add(&mut builder);
        builder.finish().unwrap_err().message().to_owned()
    };
    let start =
        |builder: &mut Builder| _ = builder.add(OpFunction::new(void, FunctionControl::NONE, void));
    assert_eq!(
        message(&builder, &|b| b.add(OpReturn::new())),
        "the new OpReturn stands outside any function"
    );
    start(&mut builder);
    assert!(message(&builder, &start).contains("cannot be nested"));
    builder.add(OpLabel::new());
    builder.add(amd_gcn_shader::TimeAMD::new(void));
    builder.add(debug_break::DebugBreak::new(void));
    builder.add(OpVariable::new(void, StorageClass::Function));
    builder.add(OpReturn::new());
    builder.add(OpFunctionEnd::new());
    let module = builder.finish().unwrap();
    assert_eq!(first::<OpVariable>(&module).index(), first::<OpLabel>(&module).index() + 1);
    let extensions = Vec::from_iter(module.all::<OpExtension>().map(|op| op.name));
    assert_eq!(extensions, ["SPV_AMD_gcn_shader", "SPV_KHR_non_semantic_info"]);
}

#[test]
fn a_constant_is_converted_to_its_type_or_refused() {
    let built = |declaration: &str, add: &dyn Fn(&mut Builder) -> Id| {
        let mut builder = Builder::from(&parse(&format!("%t = OpType{declaration}")).unwrap());
        let id = add(&mut builder);
        let module = builder.finish().map_err(|error| error.message().to_owned())?;
        Ok::<_, String>(module.definition(id).unwrap().words()[3..].to_vec())
    };
    let constant =
        |declaration, value: Literal| built(declaration, &|builder| builder.constant(Id(1), value));
    assert_eq!(constant("Float 32", 2.into()), Ok(vec![0x4000_0000]));
    assert_eq!(constant("Float 16", 0.3.into()), Ok(vec![0x34cd]));
    assert_eq!(constant("Float 64", (-1).into()), Ok(vec![0, 0xbff0_0000]));
    assert_eq!(constant("Int 16 1", (-2).into()), Ok(vec![0xffff_fffe]));
    assert_eq!(constant("Int 64 0", 7.0.into()), Ok(vec![7, 0]));
    assert_eq!(constant("Bool", true.into()), Ok(vec![]));
    assert_eq!(constant("Int 8 0", 256.into()), Err("256 is no value of the type u8".into()));
    for (declaration, value) in
        [("Int 32 0", -1.0), ("Int 32 1", 1.5), ("Float 16", 65520.0), ("Void", 0.0)]
    {
        assert!(constant(declaration, value.into()).is_err(), "{declaration}");
    }
    let expected = "the new OpConstant has a literal that is not as wide as its type u64";
    assert_eq!(built("Int 64 0", &|b| b.add(OpConstant::new(Id(1), 7))), Err(expected.into()));
    assert!(built("Float 32", &|b| b.add(OpConstant::new(Id(1), 1.0_f64))).is_err());
    assert!(built("Int 8 0", &|b| b.add(OpConstant::new(Id(1), 256))).is_err());
}

#[test]
fn many_inserts_with_look_ups_keep_their_order() {
    let module = parse(SHADER).unwrap();
    let (store, uint) = (first::<OpStore>(&module), first::<OpTypeInt>(&module).result().unwrap());
    let mut editor = module.editor();
    let mut last = editor.constant(uint, 0);
    for _ in 0..50_000 {
        assert!(module.definition(uint).is_some());
        last = editor.insert_before(store, OpNot::new(uint, last));
    }
    let edited = editor.apply().unwrap();
    edited.check().unwrap();
    assert_eq!(edited.definition(last).unwrap().index() + 1, first::<OpStore>(&edited).index());
}

#[test]
fn look_ups_follow_an_edit_in_place() {
    let mut module = parse(FRAGMENT).unwrap();
    let spare = module.bindings()[2].variable;
    assert_eq!(
        Vec::from_iter(module.decorations(spare)),
        [&Decoration::Binding(1), &Decoration::DescriptorSet(1)]
    );
    module.update(|op: &mut OpName| op.name.make_ascii_uppercase()).unwrap();
    assert_eq!(module.name(spare), Some("SPARE"));
}

#[test]
fn rebinding_moves_all_at_once_or_nothing() {
    let mut module = parse(SHADER).unwrap();
    let [low, high, free] = ["0:0", "2:0", "3:4"].map(|text| text.parse::<BindingSlot>().unwrap());
    let variables =
        |module: &Module| Vec::from_iter(module.bindings().iter().map(|found| found.variable));
    let before = variables(&module);
    module.rebind(&[(low, high), (high, low)]).unwrap();
    assert_eq!(variables(&module), [before[1], before[0]]);
    let unchanged = module.clone();
    for moves in [&[(low, high)][..], &[(free, low)], &[(low, free), (low, high)]] {
        assert_eq!(module.rebind(moves).unwrap_err().kind(), ErrorKind::Refused);
    }
    assert_eq!(module, unchanged);
}

#[test]
fn the_linker_shares_types_in_either_order() {
    let (user, library) = (parse(USER).unwrap(), parse(LIBRARY).unwrap());
    for modules in [[&user, &library], [&library, &user]] {
        let linked = Linker::new().link(modules).unwrap();
        linked.check().unwrap();
        assert_eq!((linked.all::<OpTypeStruct>().count(), linked.functions().count()), (1, 2));
        assert_eq!(linked.entry_points()[0].interface.len(), 2);
        assert!(!linked.to_string().contains("Linkage"));
    }
}

#[test]
fn the_linker_says_why_it_refuses() {
    let error = |texts: &[&str]| {
        let modules = Vec::from_iter(texts.iter().map(|text| parse(text).unwrap()));
        Linker::new().link(&modules).unwrap_err().message().to_owned()
    };
    assert_eq!(error(&[USER]), "module 1 imports `total`, which no module exports");
    assert_eq!(error(&[LIBRARY, LIBRARY]), "modules 1 and 2 both export `total`");
    assert_eq!(error(&[USER, USER]), "module 2 has a second Kernel entry point `main`");
    assert!(error(&[USER, SHADER]).starts_with("module 2 has `OpMemoryModel Logical GLSL450`"));
    let other_type = LIBRARY.replace("OpTypeStruct %uint %link", "OpTypeStruct %link %uint");
    assert_eq!(
        error(&[USER, &other_type]),
        "`visit` has one type in module 1 and another in module 2"
    );
    assert!(error(&[SHADER, &SHADER.replace("\"main\"", "\"other\"")]).contains("WorkgroupSize"));
    assert!(error(&[FRAGMENT, "; Version: 1.4\nOpCapability Shader"]).contains("uses BufferBlock"));
}

#[test]
fn a_task_shader_has_the_size_of_the_built_in() {
    let text =
        SHADER.replace("GLCompute", "TaskEXT").replace("OpExecutionMode %main LocalSize 1 1 1", "");
    let text = text.replace("%uint3 %width", "%uint3 %limit");
    let stage = parse(&text).unwrap().reflect().unwrap().stages.remove(0);
    assert_eq!(
        (stage.entry_point.workgroup_size, stage.workgroup_spec_ids),
        (Some([33, 1, 1]), vec![0])
    );
}

#[test]
fn a_phi_reads_each_value_only_on_its_own_edge() {
    let module = parse(FRAGMENT).unwrap();
    let flow = function(&module, "shade").flow();
    let (graph, liveness) = (flow.graph(), flow.liveness());
    assert!(graph.is_exact() && graph.blocks().all(|block| liveness.live_in(block).is_empty()));
    let (tinted, parent) = module.all::<OpPhi>().next().unwrap().incoming[0];
    let branch = graph.range(flow.block(parent).unwrap()).end - 1;
    let reads =
        Vec::from_iter(flow.accesses().at(branch).map(|(register, _)| flow.register(register)));
    assert_eq!(reads, [tinted]);

    let unknown =
        parse(&FRAGMENT.replace("OpBranch %joined", "OpUnknown(9999, 2) %joined")).unwrap();
    assert!(!function(&unknown, "shade").flow().graph().is_exact());
}

#[test]
fn the_layout_example_joins_two_stages() {
    let shaders = [VERTEX, FRAGMENT].map(|text| parse(text).unwrap());
    let expected = r#"set 0, binding 0: 1 uniform_buffer for {"Vertex"}
set 0, binding 1: 1 storage_buffer for {"Fragment"}
set 1, binding 0: 4 combined_image_sampler for {"Fragment"}
push constants: 8 bytes at 0 for {"Vertex"}
push constants: 16 bytes at 16 for {"Fragment"}
"#;
    assert_eq!(pipeline_layout::describe(&shaders).unwrap(), expected);
}

#[test]
fn the_trace_example_prints_before_each_store() {
    for text in [SHADER, FRAGMENT] {
        let traced = trace_stores::trace(&parse(text).unwrap()).unwrap();
        traced.check().unwrap();
        let stores = traced.instructions().filter(Instruction::is::<OpStore>);
        let before =
            Vec::from_iter(stores.map(|store| traced.instruction(store.index() - 1).unwrap()));
        assert!(
            !before.is_empty() && before.iter().all(Instruction::is::<debug_printf::DebugPrintf>)
        );
    }
}
