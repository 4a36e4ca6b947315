//! What a module tells of itself, and how it is edited.

use isaforge_ptx::types::{Instruction, StateSpace};
use isaforge_ptx::{CARRY_FLAG, Module, Name, Role, Statement, Target, Version, VisitMut};

#[path = "../examples/count_accesses.rs"]
#[allow(dead_code, reason = "the example's `main`")]
mod count_accesses;
#[path = "../examples/vector_add.rs"]
#[allow(dead_code, reason = "the example's `main`")]
mod vector_add;

fn tour() -> Module {
    include_str!("cases/module.ptx").parse().unwrap()
}

fn kernel(body: &str) -> Module {
    format!(".version 9.0 .target sm_90a .entry k() {{\n{body}\n}}").parse().unwrap()
}

#[test]
fn parameters_are_aligned_one_after_another() {
    let module = tour();
    let layout: Vec<_> = module
        .kernels()
        .next()
        .unwrap()
        .parameters()
        .map(|each| (each.offset, each.size, each.align))
        .collect();
    assert_eq!(layout, [(0, 1, 1), (16, 20, 16), (40, 8, 8)]);
}

#[test]
fn reads_and_writes_include_the_guard_and_the_carry() {
    let statement: Statement = "@!p addc.cc.u32 a, b, %tid.x;".parse().unwrap();
    let guarded = statement.as_instruction().unwrap();
    assert_eq!(Vec::from_iter(guarded.reads()), ["p", "b", "%tid", CARRY_FLAG]);
    assert_eq!(Vec::from_iter(guarded.writes()), ["a", CARRY_FLAG]);
}

#[test]
fn accesses_tell_their_space() {
    let accesses = |text: &str| {
        Vec::from_iter(
            text.parse::<Instruction>()
                .unwrap()
                .accesses()
                .map(|access| (access.role, access.space, access.is_generic)),
        )
    };
    assert_eq!(accesses("atom.add.u32 a, [b], 1;"), [(Role::ReadWrite, None, true)]);
    assert_eq!(
        accesses("tcgen05.ld.sync.aligned.32x32b.x1.b32 {a}, [b];"),
        [(Role::Read, None, false)]
    );
    let copy = [
        (Role::Write, Some(StateSpace::Shared), false),
        (Role::Read, Some(StateSpace::Global), false),
    ];
    assert_eq!(accesses("cp.async.ca.shared.global [a], [b], 4;"), copy);
}

#[test]
fn blocks_follow_branches_and_tables() {
    let module = tour();
    let blocks = module.kernels().next().unwrap().blocks();
    let label = |index: usize| blocks[index].label().map_or("-", Name::as_str);
    let edges = |name: &str| {
        let block = (0..blocks.len()).find(|&index| label(index) == name).unwrap();
        std::collections::BTreeSet::from_iter(blocks[block].successors().map(label))
    };
    assert!(edges("-").contains("done") && edges("-").len() == 2);
    assert_eq!((edges("again"), edges("done")), (["again", "done"].into(), [].into()));
}

#[test]
fn needs_name_the_instruction_that_decides() {
    let module = kernel("tanh.approx.f32 a, a; wgmma.fence.sync.aligned;");
    let needs = module.needs();
    assert_eq!(Vec::from_iter(needs.targets()), [Target::Sm90a]);
    assert_eq!(needs.version(Target::Sm90a), Some(Version::new(8, 0)));
    assert!(needs.deciding(Target::Sm100a).unwrap().name.starts_with("wgmma.fence"));
}

#[test]
fn a_visitor_reaches_every_name() {
    struct Rename;
    impl VisitMut for Rename {
        fn visit_name(&mut self, name: &mut Name) {
            if *name == "%rd" {
                *name = "%pointer".parse().unwrap();
            }
        }
    }
    let mut module = tour();
    Rename.visit_module(&mut module);
    assert_eq!(module.to_string(), tour().to_string().replace("%rd", "%pointer"));
}

#[test]
fn the_counter_is_added_above_comments_and_under_guards() {
    let mut module = kernel(
        ".reg .b64 a; .reg .pred p;\n// load\n@p ld.global.u64 a, [a]; // on\nst.u64 [a], a; st.shared.u64 [a], a;",
    );
    count_accesses::instrument(&mut module).unwrap();
    module.check().unwrap();
    let expected = "
	@p red.global.add.u64 [global_accesses], 1;
	// load
	@p ld.global.u64 a, [a]; // on
	mov.pred %fresh0, 0;
	isspacep.global %fresh0, a;
	@%fresh0 red.global.add.u64 [global_accesses], 1;
	st.u64 [a], a;
	st.shared.u64 [a], a;
}
";
    assert!(module.to_string().ends_with(expected), "{module}");
}

#[test]
fn a_built_kernel_reads_back() {
    let module = vector_add::vector_add().unwrap();
    assert_eq!(module.to_string().parse::<Module>().unwrap(), module);
}

#[test]
fn a_module_with_externs_is_not_lowered_past_linking() {
    let lowest = |rest: &str| {
        let mut module: Module = format!(".version 8.0 .target sm_20 {rest}").parse().unwrap();
        module.lower_version().unwrap()
    };
    assert_eq!(lowest(".func f() { ret; }"), Version::new(2, 0));
    assert_eq!(lowest(".extern .func f();"), Version::new(3, 1));
}
