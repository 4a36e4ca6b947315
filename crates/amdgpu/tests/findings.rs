//! Missing waits, hazards and the other findings, each where it holds and where it just does not.
#![cfg(feature = "elf")]

use std::collections::BTreeSet;

use isaforge_amdgpu::{Assembler, CodeObject, Editor, Finding, FindingKind, Opcode, Target};

fn assemble(target: &str, text: &str) -> CodeObject<'static> {
    let parsed = Assembler::new().target(target.parse().unwrap()).parse(text);
    parsed.unwrap_or_else(|errors| panic!("{text}\n{errors}"))
}

/// The findings of bare code whose lines `/` parts.
fn findings(target: &str, code: &str) -> Vec<Finding> {
    assemble(target, &code.replace(" / ", "\n")).loose_code().next().unwrap().findings()
}

fn remedy(finding: &Finding) -> String {
    finding.remedy.iter().map(ToString::to_string).collect::<Vec<_>>().join(" / ")
}

#[test]
fn each_hazard_holds_one_wait_state_short_and_no_further() {
    let mut met = BTreeSet::new();
    for row in include_str!("hazards.tsv").lines().filter(|line| !line.starts_with('#')) {
        let [target, needed, first, second] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let at = |distance: usize| {
            findings(target, &format!("{first} / {}{second}", "v_nop / ".repeat(distance)))
        };
        let needed: usize = needed.parse().unwrap();
        assert_eq!(at(needed), [], "{row}");
        if needed == 0 {
            continue;
        }
        let [found] = &at(needed - 1)[..] else { panic!("{row}: {:?}", at(needed - 1)) };
        assert_eq!((found.kind, found.cause), (FindingKind::Hazard, Some(0)), "{row}");
        assert_eq!(
            findings(target, &format!("{first} / {} / {second}", remedy(&at(0)[0]))),
            [],
            "{row}"
        );
        met.insert(found.message.split(": ").next().unwrap().to_owned());
    }

    let forms = Target::all().flat_map(|target| {
        Opcode::ALL.iter().flat_map(move |opcode| opcode.descriptor().forms(target))
    });
    let all: BTreeSet<&str> =
        forms.flat_map(|form| form.hazards()).map(|(summary, _)| summary).collect();
    let without_case: Vec<_> = all.iter().filter(|&&summary| !met.contains(summary)).collect();
    assert!(all.len() > 40 && without_case.is_empty(), "{without_case:#?}");
}

#[test]
fn wait_states_are_counted_on_every_path() {
    let dpp = "v_mov_b32_dpp v5, v1 row_shr:1";
    let remedies = |code: String| findings("gfx900", &code).iter().map(remedy).collect::<Vec<_>>();
    assert_eq!(
        remedies(format!("v_mov_b32 v1, 0 / s_cbranch_scc0 l / s_nop 7 / l: {dpp}")),
        ["s_nop 0"]
    );
    assert_eq!(remedies(format!("l: {dpp} / v_mov_b32 v1, 0 / s_branch l")), ["s_nop 0"]);
    // The remedy of the first serves the second too.
    assert_eq!(remedies(format!("v_mov_b32 v1, 0 / {dpp} / {dpp}")), ["s_nop 1"]);
    // The load depends on the scalar ALU's result alone.
    assert!(
        remedies(
            "v_readfirstlane_b32 s4, v1 / s_add_u32 s4, s4, 1 / global_load_dword v2, v3, s[4:5]"
                .into()
        )
        .is_empty()
    );

    let wmma =
        |result, factor| format!("v_wmma_f32_16x16x16_f16 {result}, {factor}, v[16:23], {result}");
    let code = format!("{} / s_nop 7 / {}", wmma("v[0:7]", "v[8:15]"), wmma("v[24:31]", "v[0:7]"));
    assert_eq!(remedy(&findings("gfx1100", &code)[0]), "v_nop");
}

#[test]
fn the_weakest_wait_is_asked_for_and_serves() {
    for row in include_str!("waits.tsv").lines().filter(|line| !line.starts_with('#')) {
        let [target, code, weakest, too_weak] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let with = |wait: &str| findings(target, &code.replace('@', &format!("{wait} / ")));
        let [found] = &with("")[..] else { panic!("{code}: {:?}", with("")) };
        assert_eq!(
            (found.kind, remedy(found).as_str()),
            (FindingKind::MissingWait, weakest),
            "{code}"
        );
        assert_eq!(with(weakest), [], "{code}");
        assert_eq!(with(too_weak).len(), 1, "{code}");
    }
}

#[test]
fn some_code_needs_no_wait() {
    let full_counter =
        format!("ds_read_b32 v1, v0 / {}v_mov_b32 v2, v1", "ds_write_b32 v0, v3 / ".repeat(15));
    for (target, code) in [
        ("gfx900", full_counter.as_str()),
        ("gfx900", "global_load_dword v1, v[8:9], off / global_load_dword v1, v[8:9], off"),
        ("gfx900", "global_load_short_d16 v1, v[8:9], off / ds_read_u16_d16_hi v1, v0"),
        ("gfx900", "ds_read_b32 v1, v0 / s_swappc_b64 s[30:31], s[4:5] / v_mov_b32 v2, v1"),
        ("gfx900", "ds_read_b32 v1, v0 / .long 0xffffffff / v_mov_b32 v2, v1"),
        ("gfx1100", "lds_param_load v1, attr0.x / v_interp_p10_f32 v2, v1, v0, v1 wait_exp:0"),
        (
            "gfx1200",
            "global_load_b32 v1, v[8:9], off / ds_load_b32 v2, v0 / ds_load_b32 v3, v0 / s_wait_loadcnt_dscnt 1 / v_add_f32 v0, v1, v2",
        ),
    ] {
        assert_eq!(findings(target, code), [], "{code}");
    }
}

fn kernel(code: &str) -> CodeObject<'static> {
    let descriptor = ".amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 8";
    let code = code.replace(" / ", "\n");
    assemble(
        "gfx90a",
        &format!(
            ".type k,@function\nk: {code}\n.rodata\n.p2align 6\n.amdhsa_kernel k\n{descriptor}\n.end_amdhsa_kernel"
        ),
    )
}

fn codes(object: &CodeObject<'_>) -> Vec<&'static str> {
    let kernel = object.kernels().next().unwrap();
    kernel
        .findings()
        .iter()
        .chain(&kernel.metadata_findings())
        .map(|finding| finding.kind.code())
        .collect()
}

#[test]
fn a_kernel_keeps_within_its_registers_and_its_code() {
    for (code, expected) in [
        ("v_mov_b32 v7, s9 / v_accvgpr_write_b32 a7, 0 / s_endpgm / s_nop 0", None),
        ("v_mov_b32 v8, 0 / v_mov_b32 v9, 0 / s_endpgm", Some("register-budget")),
        ("v_accvgpr_write_b32 a8, 0 / s_endpgm", Some("register-budget")),
        ("s_mov_b32 s16, 0 / s_endpgm", Some("register-budget")),
        ("s_cbranch_scc0 l / s_endpgm / l: v_mov_b32 v0, 0", Some("runs-off-end")),
        ("s_cbranch_scc0 k", Some("runs-off-end")),
        ("s_branch k", None),
        ("s_trap 2", None),
    ] {
        assert_eq!(codes(&kernel(code)), Vec::from_iter(expected), "{code}");
    }
}

#[test]
fn the_metadata_states_no_more_registers_than_the_descriptor() {
    let stating = |vgprs: u32| {
        let numbers = [
            "kernarg_segment_size: 0",
            "group_segment_fixed_size: 0",
            "private_segment_fixed_size: 0",
            "kernarg_segment_align: 4",
            "wavefront_size: 64",
            "sgpr_count: 16",
            "max_flat_workgroup_size: 64",
        ];
        let entry =
            format!("{{.name: k, .symbol: k.kd, .vgpr_count: {vgprs}, .{}}}", numbers.join(", ."));
        kernel(&format!(
            "s_endpgm\n.amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: [{entry}]\n.end_amdgpu_metadata"
        ))
    };
    assert!(codes(&stating(16)).is_empty());
    assert_eq!(codes(&stating(17)), ["register-budget"]);
}

#[test]
fn operands_keep_the_rules_beyond_their_bits() {
    for (target, code, good, bad) in [
        ("gfx900", "image_gather4 v[0:3], v[4:5], s[0:7], s[8:11] dmask:@", "4", "3"),
        ("gfx900", "image_atomic_add v0, v4, s[0:7] dmask:@ unorm", "1", "2"),
        ("gfx908", "v_mfma_f32_32x32x2f32 a[0:15], v0, v1, a[@]", "16:31", "2:17"),
    ] {
        assert_eq!(findings(target, &code.replace('@', good)), []);
        assert_eq!(findings(target, &code.replace('@', bad))[0].kind, FindingKind::OperandRule);
    }
}

#[test]
fn the_editor_mends_all_that_has_a_remedy() {
    let object = kernel(
        "l: v_mov_b32_dpp v2, v1 row_shr:1 / v_readfirstlane_b32 s4, v2 / global_load_dword v1, v0, s[4:5] / s_cbranch_scc0 l / s_endpgm",
    );
    assert_eq!(codes(&object), ["missing-wait", "hazard"]);
    let file = Editor::new(&object).apply_with_waits().unwrap();
    let mended = CodeObject::decode(&file).unwrap();
    assert!(codes(&mended).is_empty());
    assert_eq!(mended.functions().next().unwrap().instructions().count(), 7);
}
