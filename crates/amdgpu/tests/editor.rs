//! The editor: where code lands, which registers it gets, and what is refused.
#![cfg(feature = "elf")]

use isaforge_amdgpu::edit::Site;
use isaforge_amdgpu::{
    Assembler, CodeObject, Editor, Function, Instruction, Linker, Register, RegisterFile, Target,
};

/// Assembles the kernel `k`, whose instructions are parted by `|`. `rest` may add directives to its
/// descriptor.
fn kernel(target: Target, code: &str, rest: &str) -> CodeObject<'static> {
    let text = format!(
        ".globl k\n.type k,@function\nk:\n{}\n.size k, .-k\n.rodata\n.amdhsa_kernel k
         .amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n{rest}\n.end_amdhsa_kernel
         .amdgpu_metadata\namdhsa.kernels: [{{ .symbol: k.kd, .vgpr_count: 8, .sgpr_count: 14 }}]\n.end_amdgpu_metadata",
        code.replace('|', "\n")
    );
    Assembler::new().target(target).parse(&text).unwrap()
}

/// The instructions of the edited kernel, or the errors.
fn edited(
    object: &CodeObject<'_>,
    edit: impl for<'a> FnOnce(&mut Editor<'a>, &Function<'a>, &[Site<'a>]),
) -> String {
    let (function, mut editor) = (object.kernels().next().unwrap(), Editor::new(object));
    let sites = editor.sites(&function);
    edit(&mut editor, &function, &sites);
    let file = match editor.apply() {
        Ok(file) => file,
        Err(errors) => return errors.to_string(),
    };
    let object = CodeObject::decode(&file).unwrap();
    let code = object.kernels().next().unwrap().instructions();
    Vec::from_iter(
        code.map(|decoded| decoded.map(|(_, instruction)| instruction.to_string()).unwrap()),
    )
    .join(" | ")
}

#[test]
fn each_verb_has_its_place_among_the_labels() {
    let object = kernel(
        Target::GFX900,
        "1: s_nop 1 | 2: s_nop 2 | s_nop 3 | s_cbranch_scc0 1b | s_cbranch_scc1 2b | s_endpgm",
        "",
    );
    let code = edited(&object, |editor, function, sites| {
        editor.insert_before(&sites[0], "s_sleep 2");
        editor.at_entry(function, "s_sleep 1");
        editor.insert_after(&sites[0], Instruction::parse(Target::GFX900, "s_sleep 3").unwrap());
        editor.remove(&sites[1]);
        editor.replace(&sites[2], "1: s_sleep 4\ns_cbranch_vccz 1b");
        editor.before_exits(function, "s_sleep 5");
    });
    let expected = "s_sleep 1 | s_sleep 2 | s_nop 1 | s_sleep 3 | s_sleep 4 | s_cbranch_vccz 65534 | \
                    s_cbranch_scc0 65530 | s_cbranch_scc1 65532 | s_sleep 5 | s_endpgm";
    assert_eq!(code, expected);
}

#[test]
fn stale_hints_go_and_the_others_stay() {
    let load = "s_load_b32 s4, s[0:1], null";
    let delay = "s_delay_alu instid0(VALU_DEP_1)";
    let code = format!(
        "s_clause 0x1 | {load} | {load} | {delay} | v_not_b32_e32 v0, v0 | s_sendmsg sendmsg(MSG_DEALLOC_VGPRS) | s_endpgm"
    );
    let object = kernel(Target::GFX1100, &code, "");
    let before = |position: usize| {
        edited(&object, |editor, _, sites| editor.insert_before(&sites[position], "s_nop 7"))
    };
    let hints = |code: String| (code.contains("s_clause"), code.contains(delay));
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(before).map(hints),
        [(true, false), (false, false), (false, false), (true, false), (true, false), (true, true)]
    );
    let code = edited(&object, |editor, function, _| editor.before_exits(function, "s_nop 7"));
    assert!(code.ends_with("s_nop 7 | s_sendmsg sendmsg(MSG_DEALLOC_VGPRS) | s_endpgm"), "{code}");
}

#[test]
fn free_registers_are_dead_and_await_no_load() {
    let code = "v_mov_b32 v1, 0 | v_mov_b32 v2, v1 | global_load_dword v3, v0, s[0:1] | s_nop 0 | global_store_dword v0, v2, s[0:1] | s_endpgm";
    let object = kernel(Target::GFX900, code, "");
    let (function, mut editor) = (object.kernels().next().unwrap(), Editor::new(&object));
    let site = &editor.sites(&function)[3];
    assert!(site.live_before().any(|register| register == Register::Vector(2)));
    let reserved = editor.reserve(&function, RegisterFile::Vector, 2).unwrap();
    let free =
        [1, 1, 2].map(|count| editor.free(site, RegisterFile::Vector, count).unwrap().to_string());
    assert_eq!(
        (reserved.to_string(), free),
        ("v[4:5]".into(), ["v1", "v6", "v[7:8]"].map(String::from))
    );
    assert_eq!(editor.free(site, RegisterFile::Scalar, 4).unwrap().to_string(), "s[4:7]");
    let error = editor.reserve(&function, RegisterFile::Vector, 250).unwrap_err();
    assert_eq!(error.to_string(), "`k` has no 250 unused vector registers");
}

#[test]
fn counts_rise_to_hold_the_new_registers() {
    let object =
        kernel(Target::GFX90A, "v_accvgpr_write_b32 a3, v0 | s_endpgm", ".amdhsa_accum_offset 4");
    let mut editor = Editor::new(&object);
    editor.at_entry(&object.kernels().next().unwrap(), "v_mov_b32 v13, s40");
    let file = editor.apply().unwrap();
    let edited = CodeObject::decode(&file).unwrap();
    let kernel = edited.kernels().next().unwrap();
    let allocation = kernel.allocation();
    assert_eq!((allocation.vgprs, allocation.agprs, allocation.sgprs), (16, 8, Some(48)));
    assert_eq!((kernel.vgpr_count(), kernel.sgpr_count()), (Some(20), Some(47)));
}

#[test]
fn a_callee_gets_registers_that_no_caller_uses() {
    let code = "v_mov_b32 v6, 0 | s_call_b64 s[30:31], callee | s_endpgm | .pushsection .text.callee | .type callee,@function | callee: s_setpc_b64 s[30:31] | .popsection";
    let object = kernel(Target::GFX900, code, "");
    let mut editor = Editor::new(&object);
    let site = &editor.sites(&object.functions().last().unwrap())[0];
    let free = editor.free(site, RegisterFile::Vector, 1).unwrap();
    editor.insert_before(site, format!("v_mov_b32 {free}, 0"));
    let file = editor.apply().unwrap();
    assert_eq!(
        (free.first, CodeObject::decode(&file).unwrap().kernels().next().unwrap().vgpr_count()),
        (8, Some(9))
    );
}

#[test]
fn inserted_code_names_the_first_bank() {
    let object = kernel(Target::GFX1250, "s_set_vgpr_msb 0x41 | s_nop 0 | s_endpgm", "");
    let code =
        edited(&object, |editor, _, sites| editor.insert_before(&sites[1], "v_mov_b32 v1, v2"));
    assert_eq!(
        code,
        "s_set_vgpr_msb 0x41 | s_set_vgpr_msb 0x4100 | v_mov_b32_e32 v1, v2 | s_set_vgpr_msb 0x41 | s_nop 0 | s_endpgm"
    );
}

#[test]
fn what_cannot_keep_its_meaning_is_refused_by_name() {
    let cases = [
        (
            "s_nop 1 | s_endpgm",
            "s_nop 0 ; isaforge: allow hazard\nv_mov_b32 v0, vv1",
            "in the code for `s_nop 1` at `k`+0x0: `v_mov_b32 v0, vv1`: `vv1` is not defined",
        ),
        (
            "s_nop 1 | s_getpc_b64 s[0:1] | s_endpgm",
            "s_nop 0",
            "cannot move code: where `s_getpc_b64 s[0:1]` at `k`+0x4 leads is not known",
        ),
        (
            "s_nop 1 | .long 0xbfff0000 | s_endpgm",
            "s_nop 0",
            "cannot move code past the unknown instruction at `k`+0x4, which may be a branch",
        ),
        (
            "s_set_gpr_idx_on s0, gpr_idx(SRC0) | s_endpgm",
            "s_nop 0",
            "cannot edit `s_set_gpr_idx_on s0, gpr_idx(SRC0)` at `k`+0x0: `m0` is added to the numbers of the VGPRs there",
        ),
        (
            "s_cbranch_scc0 1f | 1: s_endpgm",
            ".fill 40000, 4, 0xbf800000",
            "in the edited object: `s_cbranch_scc0 .L4`: the branch's distance in words, 40000, is out of range: -32768 to 32767 fit",
        ),
    ];
    for (code, inserted, expected) in cases {
        let object = kernel(Target::GFX900, code, "");
        assert_eq!(
            edited(&object, |editor, _, sites| editor.insert_after(&sites[0], inserted)),
            expected
        );
    }
}

#[test]
fn the_editor_can_move_between_threads() {
    fn require<T: Send + Sync>() {}
    require::<(Editor<'_>, Site<'_>, isaforge_amdgpu::Flow)>();
}

/// The VGPRs that the descriptor of each kernel asks for after `edit`, which gets the functions.
fn vgprs_after(
    object: &CodeObject<'_>,
    edit: impl for<'a> FnOnce(&mut Editor<'a>, &[Function<'a>]),
) -> Vec<u64> {
    let mut editor = Editor::new(object);
    edit(&mut editor, &Vec::from_iter(object.functions()));
    let file = editor.apply().unwrap();
    CodeObject::decode(&file).unwrap().kernels().map(|kernel| kernel.allocation().vgprs).collect()
}

#[test]
fn an_edit_under_another_name_raises_the_counts_of_the_kernel() {
    // The first names all of the kernel, and the second its end.
    for code in ["other: s_nop 0 | s_endpgm", "s_nop 0 | other: s_endpgm"] {
        let object = kernel(Target::GFX900, &format!(".type other,@function | {code}"), "");
        let vgprs = vgprs_after(&object, |editor, functions| {
            let other = functions.iter().find(|function| function.name() == "other").unwrap();
            editor.before_exits(other, "v_mov_b32 v41, 0");
        });
        assert_eq!(vgprs, [44], "{code}");
    }
}

#[test]
fn a_new_call_makes_room_for_its_callee() {
    let callee = ".text\n.type probe,@function\nprobe: v_mov_b32 v41, 0\ns_setpc_b64 s[30:31]";
    let call = "s_call_b64 s[30:31], probe";
    let object = kernel(Target::GFX900, "s_endpgm", "");
    let appended = vgprs_after(&object, |editor, functions| {
        editor.at_entry(&functions[0], call);
        editor.append(callee);
    });
    assert_eq!(appended, [44]);

    let code = format!(
        "s_swappc_b64 s[30:31], s[0:1] | s_endpgm | .pushsection .text.p | {} | .popsection",
        &callee[6..]
    );
    let object = kernel(Target::GFX900, &code, "");
    for (inserted, expected) in [(call, 44), ("s_nop 0", 8)] {
        let vgprs = vgprs_after(&object, |editor, functions| {
            let sites = editor.sites(&functions[0]);
            editor.replace(&sites[0], inserted);
        });
        assert_eq!(vgprs, [expected]);
    }
}

#[test]
fn local_functions_of_one_name_each_raise_the_counts() {
    let helper = ".pushsection .text.h | .type helper,@function | helper: s_setpc_b64 s[30:31] | .popsection";
    let first =
        kernel(Target::GFX900, &format!("s_call_b64 s[30:31], helper | s_endpgm | {helper}"), "");
    let second = Assembler::new().target(Target::GFX900).parse(&helper.replace('|', "\n")).unwrap();
    let file = Linker::new().input("first", &first).input("second", &second).link().unwrap();
    let object = CodeObject::decode(&file).unwrap();
    for index in [1, 2] {
        let vgprs = vgprs_after(&object, |editor, functions| {
            editor.at_entry(&functions[index], "v_mov_b32 v41, 0");
        });
        assert_eq!(vgprs, [44]);
    }
}

#[test]
fn a_site_serves_any_editor_of_its_object() {
    let object = kernel(Target::GFX900, "s_endpgm", "");
    let sites = Editor::new(&object).sites(&object.functions().next().unwrap());
    let mut editor = Editor::new(&object);
    editor.insert_before(&sites[0], "s_nop 3");
    let file = editor.apply().unwrap();
    assert!(CodeObject::decode(&file).unwrap().to_string().contains("\ts_nop 3\n"));
}

#[test]
fn inserted_code_cannot_cut_the_object_short() {
    let text = ".type f,@function\nf: s_nop 0\ns_endpgm";
    let object = Assembler::new().target(Target::GFX900).parse(text).unwrap();
    let mut editor = Editor::new(&object);
    editor.at_entry(&object.functions().next().unwrap(), "s_nop 1\n.end");
    let errors = editor.apply().unwrap_err().to_string();
    assert!(errors.contains("`.end`"), "{errors}");
}
