//! Dataflow, and the editor that works on its positions.

use isaforge_ptx::types::{Instruction, Type};
use isaforge_ptx::{Editor, ErrorKind, Function, Module, Target};

#[path = "../examples/log_addresses.rs"]
#[allow(dead_code, reason = "the example's `main`")]
mod log_addresses;

fn module(text: &str) -> Module {
    isaforge_ptx::parse_lenient(&format!(".version 9.0 .target sm_90 .address_size 64 {text}"))
        .unwrap()
}

fn function(text: &str) -> Function {
    module(text).functions().next().unwrap().clone()
}

/// The registers that are live before each instruction.
fn live(text: &str) -> Vec<String> {
    let function = function(text);
    let flow = function.flow();
    let names = |site: isaforge_ptx::FlowSite<'_, '_>| {
        let mut names = Vec::from_iter(
            site.live_before().iter().map(|id| flow.register(id).name().to_string()),
        );
        names.sort();
        names.join(" ")
    };
    flow.sites().map(names).collect()
}

#[test]
fn a_guarded_or_partial_write_does_not_kill() {
    let body = "mov.u32 a, 0; @p mov.u32 a, 1; mov.u32 v.x, a; st.v2.u32 [g], v;";
    let text = format!(".entry k() {{ .reg .u32 a; .reg .pred p; .reg .v2 .u32 v; {body} }}");
    assert_eq!(live(&text), ["p v", "a p v", "a v", "v"]);
}

#[test]
fn an_inner_register_is_not_the_outer_one() {
    let text = ".entry k() { .reg .u32 t<2>; mov.u32 t1, 1; { .reg .u32 t1; mov.u32 t1, 2; } st.u32 [g], t1; }";
    assert_eq!(live(text), ["", "t1", "t1"]);
}

#[test]
fn results_and_the_carry_are_followed() {
    let text = ".func (.reg .u32 r) f(.reg .u32 a) { add.cc.u32 a, a, a; addc.u32 r, 0, 0; ret; }";
    assert_eq!(live(text), ["a", "CC.CF", "r"]);
    assert_eq!(live(".func (.reg .u32 r) f() { mov.u32 r, 0; membar.gl; }"), ["", "r"]);
}

#[test]
fn an_unknown_branch_reaches_its_label_and_says_so() {
    let function = function(".entry k() { leap.far L; ret; L: exit; }");
    let flow = function.flow();
    let graph = flow.graph();
    assert_eq!(graph.successors(graph.entry().unwrap()).len(), 2);
    assert!(!graph.is_exact() && !flow.liveness().is_exact());
}

#[test]
fn tables_that_would_make_too_many_edges_are_unknown_jumps() {
    let uses =
        |count| String::from_iter((0..count).map(|index| format!("L{index}: brx.idx r, T;")));
    let text = |count| {
        format!(".entry k() {{ .reg .u32 r; T: .branchtargets L<{count}>; {} }}", uses(count))
    };
    assert!(function(&text(100)).flow().graph().is_exact());
    let dense = function(&text(200));
    assert!(!dense.flow().graph().is_exact());
    assert_eq!(dense.blocks()[0].successors().count(), 200);
    let endless = module(".entry k() { L0: T: .branchtargets L<2000000>; }");
    assert_eq!(endless.check().unwrap_err().first().kind(), ErrorKind::Limit);
}

#[test]
fn a_site_knows_its_source_line() {
    let function = function(".entry k() { membar.gl; .loc 1 7 2 membar.gl; ret; }");
    let lines = Vec::from_iter(
        function.flow().sites().map(|site| site.source_position().map(|at| at.line)),
    );
    assert_eq!(lines, [None, Some(7), Some(7)]);
}

#[test]
fn parameters_lie_where_each_target_puts_them() {
    let kernel = function(
        ".entry k(.param .u32 a, .param .align 64 .b8 b[128], .param .texref t, .param .u64 c) {}",
    );
    let offsets = |target| Vec::from_iter(kernel.parameters_on(target).map(|each| each.offset));
    assert_eq!(offsets(Target::Sm80), [0, 32, 160, 160]);
    assert_eq!(offsets(Target::Sm90), [0, 48, 176, 176]);
    assert_eq!(offsets(Target::Sm100), [0, 64, 192, 192]);
}

fn edited(text: &str, edit: impl FnOnce(&mut Editor)) -> Result<String, String> {
    let mut function = function(text);
    let (before, mut editor) = (function.clone(), function.editor());
    edit(&mut editor);
    match editor.apply(&mut function) {
        Ok(()) => Ok(Vec::from_iter(function.to_string().split_whitespace()).join(" ")),
        Err(errors) => {
            assert_eq!(function, before);
            Err(errors.to_string())
        }
    }
}

#[test]
fn every_verb_puts_its_code_in_its_place() {
    let text = ".entry k() { .reg .pred p; L: membar.gl; { membar.sys; } @p exit; @p bra L; }";
    let result = edited(text, |editor| {
        let count = editor.fresh_register(Type::U32);
        editor.add_parameter(Type::U64, "out".parse().unwrap());
        editor.at_entry(format!("mov.u32 {count}, 0;"));
        editor.insert_before(1, "pmevent 1; pmevent 2;");
        editor.insert_after(1, "pmevent 3".parse::<Instruction>().unwrap());
        editor.remove(1);
        editor.replace(2, "membar.cta;");
        editor.before_exits("W: pmevent 4;");
    });
    let expected = ".entry k(.param .u64 out) { .reg .u32 %fresh0; .reg .pred p; mov.u32 %fresh0, 0; \
        L: pmevent 1; pmevent 2; pmevent 3; { membar.cta; } \
        @!p bra $L__fresh1; { W: pmevent 4; } $L__fresh1: @p exit; @p bra L; { W: pmevent 4; } }";
    assert_eq!(result.unwrap(), expected);
}

#[test]
fn a_fault_in_inserted_code_names_the_function_and_the_instruction() {
    let fault = |code: &str| {
        edited(".entry k() { .reg .f32 %f; ret; }", |editor| editor.insert_before(0, code))
            .unwrap_err()
    };
    assert!(
        fault("membar.gl;\n mov.f32 %f;")
            .starts_with("in `k`, the inserted `mov.f32 %f;`: `mov.f32` takes 2")
    );
    assert!(
        fault("mov.u32 %f, 1;")
            .starts_with("in `k`, the inserted `mov.u32 %f, 1;`: `%f` is a `.f32`")
    );
    assert!(fault("mov.f32 %f, %gone;").contains("`%gone` is not declared"));
    let missing = edited(".entry k() { ret; }", |editor| editor.remove(1));
    assert_eq!(missing.unwrap_err(), "in `k`: there is no position 1");
}

#[test]
fn a_pragma_stays_with_the_load_that_it_describes() {
    let text = ".entry k() { .reg .b32 r; .pragma \"nounroll\"; .pragma \"used_bytes_mask 3\"; ld.b32 r, [g]; }";
    let result = edited(text, |editor| editor.insert_before(0, "pmevent 1;")).unwrap();
    assert!(result.contains("\"nounroll\"; pmevent 1; .pragma \"used"), "{result}");
    let mut pruned = module(text);
    pruned.prune().unwrap();
    assert_eq!(pruned.instructions().count(), 1);
}

#[test]
fn an_editor_refuses_a_function_that_has_changed() {
    let editor = function(".entry k() { ret; }").editor();
    let errors = editor.apply(&mut function(".entry k() { ret; ret; }")).unwrap_err();
    assert_eq!(errors.first().kind(), ErrorKind::Edit);
}

#[test]
fn the_example_logs_global_and_generic_addresses() {
    let mut module = module(
        ".entry k() { .reg .b64 a; .reg .pred p; @!p ld.global.u64 a, [a+8]; st.u64 [a], a; st.shared.u64 [a], a; }",
    );
    log_addresses::instrument(&mut module).unwrap();
    let text = module.to_string();
    assert!(text.contains("mov.u64 %fresh1, a+8;\n\tmov.pred %fresh3, !p;"), "{text}");
    assert_eq!((text.matches("atom.add").count(), text.matches("isspacep").count()), (2, 1));
}
