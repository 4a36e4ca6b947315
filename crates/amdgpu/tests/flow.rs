//! What the flow of a function assumes of each kind of instruction.
#![cfg(feature = "elf")]

use isaforge_amdgpu::{Assembler, CodeObject, Flow, Lanes, RegisterFile, Target};

const DESCRIPTOR: &str = ".rodata\n.amdhsa_kernel f\n.amdhsa_next_free_vgpr 64\n.amdhsa_next_free_sgpr 64\n.end_amdhsa_kernel";

/// Assembles the function `f`, whose instructions are parted by `|`.
fn function(target: Target, code: &str, rest: &str) -> CodeObject<'static> {
    let text = format!(".type f,@function\nf:\n{}\n{rest}", code.replace('|', "\n"));
    Assembler::new().target(target).parse(&text).unwrap()
}

fn flow(target: Target, code: &str) -> Flow {
    function(target, code, "").functions().next().unwrap().flow()
}

fn kernel_flow(code: &str, lanes: Lanes) -> Flow {
    function(Target::GFX900, code, DESCRIPTOR).functions().next().unwrap().flow_of(lanes)
}

/// The numbered registers that are live at the entry, or `any`.
fn live_in(flow: &Flow) -> String {
    let liveness = flow.liveness();
    if !liveness.is_exact() {
        return "any".into();
    }
    let live = liveness.live_in(flow.graph().entry().unwrap()).iter();
    let names =
        live.map(|id| flow.register(id).to_string()).filter(|name| !name.starts_with("exec"));
    Vec::from_iter(names).join(" ")
}

/// Each block's successors, with `?` for a jump to anywhere.
fn edges(flow: &Flow) -> String {
    let graph = flow.graph();
    let of_block = |block| {
        let known = graph.successors(block).iter().map(|next| next.index().to_string());
        let unknown = graph.has_unknown_successors(block).then(|| "?".to_owned());
        format!("[{}]", Vec::from_iter(known.chain(unknown)).join(" "))
    };
    graph.blocks().map(of_block).collect()
}

#[test]
fn a_whole_write_kills_and_a_partial_one_does_not() {
    let cases = [
        ("v_mov_b32 v1, s3", "s3"),
        ("v_writelane_b32 v1, s3, 0", "s3 v1"),
        ("v_mov_b32 v1, v2 row_shl:1", "v1 v2"),
        ("s_cbranch_scc0 1f | v_mov_b32 v1, 0 | 1:", "v1 scc"),
    ];
    for (code, expected) in cases {
        assert_eq!(
            live_in(&flow(Target::GFX900, &format!("{code} | v_cmp_eq_u32 vcc, 0, v1 | s_endpgm"))),
            expected
        );
    }
}

#[test]
fn a_write_under_a_changed_exec_kills_only_for_one_thread() {
    let code =
        "v_mov_b32 v1, 0 | s_mov_b64 exec, 1 | v_mov_b32 v2, 0 | v_add_u32 v0, v1, v2 | s_endpgm";
    assert_eq!(live_in(&kernel_flow(code, Lanes::Active)), "");
    assert_eq!(live_in(&kernel_flow(code, Lanes::All)), "v2");
}

#[test]
fn what_cannot_be_known_may_touch_any_register() {
    let cases = [
        (Target::GFX1030, "v_movrels_b32 v0, v1", "any"),
        (Target::GFX900, "s_movreld_b32 s0, s1", "any"),
        (
            Target::GFX900,
            "s_set_gpr_idx_on s0, 1 | s_nop 0 | s_cbranch_scc0 1f | 1: v_mov_b32 v0, v1",
            "any",
        ),
        (
            Target::GFX900,
            "s_set_gpr_idx_on s0, 1 | s_set_gpr_idx_off | v_mov_b32 v0, v1",
            "s0 v1 m0",
        ),
        (Target::GFX900, "s_setreg_b32 hwreg(HW_REG_MODE), s0 | v_mov_b32 v0, v1", "any"),
        (Target::GFX900, "s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0 | v_mov_b32 v0, v1", "s0 v1"),
        (Target::GFX900, ".long 0xbfff0000", "any"),
        (Target::GFX900, "s_setpc_b64 s[4:5]", "any"),
        (Target::GFX900, "s_swappc_b64 s[6:7], s[4:5]", "any"),
    ];
    for (target, code, expected) in cases {
        assert_eq!(live_in(&flow(target, &format!("{code} | s_endpgm"))), expected, "{code}");
    }
}

#[test]
fn banks_are_followed_through_blocks() {
    let cases = [
        ("s_set_vgpr_msb 0x09 | v_add_f32 v0, v1, v2", "v257 v514"),
        (
            "s_set_vgpr_msb 0x40 | v_mov_b32 v1, 0 | s_set_vgpr_msb 0x4001 | v_add_f32 v0, v1, v1",
            "v1",
        ),
        ("s_set_vgpr_msb 0x34 | v_fmamk_f32 v0, v1, 0x1234, v2", "v1 v770"),
        ("s_set_vgpr_msb 0x09 | global_store_b32 v[2:3], v4, off", "v258 v259 v516"),
        ("s_set_vgpr_msb 1 | s_cbranch_scc0 1f | s_nop 0 | 1: v_mov_b32 v0, v1", "v257 scc"),
        ("s_cbranch_scc0 1f | s_set_vgpr_msb 1 | 1: v_mov_b32 v0, v1", "any"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 12, 8), 4 | v_mov_b32 v0, v1", "v257"),
    ];
    for (code, expected) in cases {
        assert_eq!(
            live_in(&flow(Target::GFX1250, &format!("{code} | s_endpgm"))),
            expected,
            "{code}"
        );
    }
}

#[test]
fn a_call_reads_the_arguments_that_are_set_and_may_write_what_is_not_preserved() {
    let code = "v_mov_b32 v1, 1 | v_mov_b32 v40, 2 | s_swappc_b64 s[30:31], s[0:1] | v_add3_u32 v0, v5, v40, v41 | s_endpgm";
    let flow = kernel_flow(code, Lanes::Active);
    // `v5` can only be a result, and no callee may write `v41`.
    assert_eq!(live_in(&flow), "s0 s1 v0 v41");
    assert_eq!(
        flow.peak(&flow.liveness(), RegisterFile::Vector).map(|peak| (peak.count, peak.position)),
        Some((4, 2))
    );
}

#[test]
fn a_return_reads_results_and_preserved_registers() {
    let code = "v_mov_b32 v32, v40 | s_cbranch_scc0 1f | v_mov_b32 v0, 0 | v_mov_b32 v33, 0 | 1: s_setpc_b64 s[30:31]";
    assert_eq!(live_in(&flow(Target::GFX900, code)), "s30 s31 v0 v40 scc");
}

#[test]
fn far_branches_are_edges() {
    let add = "s_add_u32 s4, s4, s6 | s_addc_u32 s5, s5, 0 | s_setpc_b64 s[4:5]";
    let subtract =
        "s_abs_i32 s6, s6 | s_sub_u32 s4, s4, s6 | s_subb_u32 s5, s5, 0 | s_setpc_b64 s[4:5]";
    let llvm = "1: s_add_u32 s4, s4, (far-1b)&0xffffffff | 2: s_addc_u32 s5, s5, (far-1b)>>32";
    let cases = [
        (format!("s_add_i32 s6, far, 4 | {add}"), "[2][][]"),
        (format!("s_add_i32 s6, f, 4 | {subtract}"), "[0][][]"),
        (
            format!(
                "s_add_i32 s6, far, 4 | s_cmp_ge_i32 s6, 0 | s_cbranch_scc1 1f | {subtract} | 1: {add}"
            ),
            "[1 2][4][4][][]",
        ),
        (format!("{llvm} | s_setpc_b64 s[4:5]"), "[2][][]"),
        (format!("{llvm} | s_mov_b32 s4, 0 | s_setpc_b64 s[4:5]"), "[?][][]"),
        (format!("{llvm} | s_setpc_b64 s[4:5] | s_branch 2b"), "[1][?][1][][]"),
    ];
    for (code, expected) in cases {
        let flow = flow(
            Target::GFX900,
            &format!("s_getpc_b64 s[4:5] | {code} | s_endpgm | far: s_endpgm"),
        );
        assert_eq!(edges(&flow), expected, "{code}");
    }
}

#[test]
fn a_branch_that_is_left_to_the_linker_is_an_edge() {
    assert_eq!(
        edges(&flow(
            Target::GFX900,
            "s_branch shared | s_nop 0 | .globl shared | shared: s_endpgm"
        )),
        "[2][2][]"
    );
}
