//! Instructions and modifiers that LLVM can encode, but that no source makes it select.

use isaforge_r600::{Opcode, Target};

/// Only the listing or the object is left to make.
pub(crate) const FLAGS: &[&str] = &["-x", "mir", "-start-after=r600cf"];

/// Each instruction is a function of its own.
pub(crate) fn for_target(target: Target) -> String {
    let is_evergreen = Opcode::MemRat.context(target).is_some();
    let (alu_tag, tag) = if is_evergreen { ("eg", "EG") } else { ("r600", "R600") };
    let each = |names: &str, evergreen_names: &str, line: &dyn Fn(usize, String) -> String| {
        let names = names.split_whitespace();
        let names = names.chain(evergreen_names.split_whitespace().filter(|_| is_evergreen));
        let names = names.map(|name| name.replace('*', alu_tag).replace('#', tag));
        names.enumerate().map(|(index, name)| line(index, name)).collect::<Vec<_>>()
    };
    let alu = |line: String| {
        format!("CF_ALU 2, 1, 3, 2, 2, 4, 9, 0, 1\nCF_END_{tag}\nALU_CLAUSE 2\n{line}")
    };
    let fetch = |line| format!("CF_TC_{tag} 2, 0\nCF_END_{tag}\nFETCH_CLAUSE 2\n{line}");
    // The index of an instruction varies its modifiers.
    let bit = |index: usize, at: usize| index >> at & 1;
    // Before R700, LLVM puts the output modifier where R700 has it. It never selects one.
    let is_r6xx = target.value("elf_machine") < Target::RV710.value("elf_machine");
    let omod = |index: usize| if is_r6xx { 0 } else { index % 4 };
    let ending = |index: usize| {
        let predicate = ["off", "zero", "one"][index % 3];
        format!("1, $pred_sel_{predicate}, 0, {}", index % 6)
    };
    let bodies = [
        each(ONE_SOURCE, EVERGREEN_ONE_SOURCE, &|at, name| {
            let (omod, clamp, negate, absolute) = (omod(at), bit(at, 0), bit(at, 1), bit(at, 2));
            let source = format!("$t77_z, {negate}, 0, {absolute}, -1");
            alu(format!("$t100_y = {name} 1, {omod}, 0, {clamp}, {source}, {}", ending(at)))
        }),
        each(TWO_SOURCES, EVERGREEN_TWO_SOURCES, &|at, name| {
            let (omod, negate, absolute) = (omod(at), bit(at, 0), bit(at, 1));
            let sources = format!("$t1_w, 0, 0, 0, -1, $t127_y, {negate}, 0, {absolute}, -1");
            alu(format!("$t9_w = {name} 0, 0, 1, {omod}, 0, 0, {sources}, {}", ending(at)))
        }),
        each(THREE_SOURCES, "", &|at, name| {
            let [first, second, third] = [0, 1, 2].map(|place| usize::from(at % 3 == place));
            let sources =
                format!("$t1_x, {first}, 0, -1, $t2_y, {second}, 0, -1, $t99_w, {third}, 0, -1");
            alu(format!("$t9_z = {name} 0, {}, {sources}, {}", bit(at, 0), ending(at)))
        }),
        each("", "LDS_BYTE_READ_RET LDS_SHORT_READ_RET", &|_, name| {
            alu(format!("$oqap = {name} $t3_y, 0, -1, 1, $pred_sel_off, 0"))
        }),
        each(TEXTURES, "", &|_, name| {
            let operands = "$t8_xyzw, 3, 4, 5, 0, 0, 0, 0, 1, 7, 3, 2, 150, 17, 1, 0, 1, 1";
            fetch(format!("$t70_xyzw = TEX_{name} {operands}"))
        }),
        each("CF_ELSE_# CF_JUMP_# POP_#", "CF_PUSH_EG", &|_, name| {
            format!("{name} 1, 3\nCF_END_{tag}")
        }),
        each("CF_CONTINUE_#", "", &|_, name| format!("{name} 1\nCF_END_{tag}")),
        each("CF_ALU_ELSE_AFTER", "", &|_, name| {
            let line = "$t0_x = MOV 1, 0, 0, 0, $t1_x, 0, 0, 0, -1, 1, $pred_sel_off, 0, 0";
            alu(line.to_owned()).replace("CF_ALU", &name)
        }),
    ];
    let function = |(index, body): (usize, &String)| {
        let end = if target == Target::CAYMAN { "CF_END_CM" } else { "CF_END_EG" };
        let body = body.replace("CF_END_EG", end).replace('\n', "\n    ");
        format!("---\nname: f{index}\nfailsVerification: true\nbody: |\n  bb.0:\n    {body}\n...\n")
    };
    bodies.iter().flatten().enumerate().map(function).collect()
}

// LLVM's names. `*` and `#` stand for its two sorts of suffix for a generation.
const ONE_SOURCE: &str = "MOV FRACT LOG_CLAMPED_* RECIP_CLAMPED_* RECIPSQRT_CLAMPED_* \
    RECIP_IEEE_* EXP_IEEE_* INT_TO_FLT_*";
const EVERGREEN_ONE_SOURCE: &str = "BCNT_INT";
const TWO_SOURCES: &str = "MUL MAX MIN SETE SGT SGE SNE SETGE_UINT PRED_SETE PRED_SETGT \
    PRED_SETGE PRED_SETNE PRED_SETGE_INT MULLO_UINT_* MULHI_INT_* MULHI_UINT_*";
const EVERGREEN_TWO_SOURCES: &str = "BFM_INT_eg MUL_UINT24_eg MULHI_UINT24_eg";
const THREE_SOURCES: &str = "MULADD_* MUL_LIT_* CNDE_* CNDGT_* CNDGE_* CNDGT_INT CNDGE_INT";
const TEXTURES: &str = "LD GET_TEXTURE_RESINFO GET_GRADIENTS_H GET_GRADIENTS_V SET_GRADIENTS_H \
    SET_GRADIENTS_V SAMPLE_L SAMPLE_LB SAMPLE_G SAMPLE_C_L SAMPLE_C_LB SAMPLE_C_G";
