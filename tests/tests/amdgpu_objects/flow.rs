//! Liveness, banks and occupancy against what the compiler says of its own output.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use isaforge_amdgpu::{CodeObject, Kernel, Register, RegisterFile};
use isaforge_tests::output_of;

use super::{TARGETS, compile, fixture, is_instruction, link};

/// The registers that are live into `kernel`, although the hardware does not set them.
fn live_but_unset(kernel: &Kernel<'_>) -> Vec<Register> {
    let field = |name: &str| kernel.descriptor_field(name).unwrap_or(0) as u16;
    let system = [
        "workgroup_id_x",
        "workgroup_id_y",
        "workgroup_id_z",
        "workgroup_info",
        "private_segment_wavefront_offset",
    ];
    let sgprs = field("user_sgpr_count")
        + system.map(|name| field(&format!("system_sgpr_{name}"))).iter().sum::<u16>();
    // LLVM adds the offset of the wave to the scratch address even where it does not ask for it.
    let sgprs = sgprs
        + u16::from(
            field("user_sgpr_flat_scratch_init")
                > field("system_sgpr_private_segment_wavefront_offset"),
        );
    // Every `s_sendmsg` reads `m0`, which LLVM leaves undefined for a message that ignores it.
    let sends =
        kernel.instructions().flatten().any(|(_, sent)| sent.descriptor().name() == "s_sendmsg");
    let is_set = |register: &Register| match *register {
        Register::Scalar(number) => number < sgprs,
        Register::Vector(number) => number <= field("system_vgpr_workitem_id"),
        Register::Trap(_) => true,
        Register::Special("m0") => sends,
        Register::Special(name) => {
            ["exec", "flat_scratch", "src_"].iter().any(|start| name.starts_with(start))
        }
        _ => false,
    };
    let (flow, liveness) = (kernel.flow(), kernel.flow().liveness());
    assert!(liveness.is_exact(), "{kernel:?}");
    let live = liveness.live_in(flow.graph().entry().unwrap()).iter();
    live.map(|id| flow.register(id)).filter(|register| !is_set(register)).collect()
}

fn assert_within_the_compilers_counts(kernel: &Kernel<'_>) {
    assert_eq!(live_but_unset(kernel), [], "{kernel:?}");
    let flow = kernel.flow();
    let peak = |file| flow.peak(&flow.liveness(), file).unwrap().count as u64;
    assert!((1..=kernel.vgpr_count().unwrap()).contains(&peak(RegisterFile::Vector)));
    assert!((1..=kernel.sgpr_count().unwrap()).contains(&peak(RegisterFile::Scalar)));
}

#[test]
#[ignore = "needs LLVM 22"]
fn only_what_the_hardware_sets_is_live_into_a_kernel() {
    for target in TARGETS {
        for options in [&[][..], &["-amdgpu-s-branch-bits=4"]] {
            // With branches that short, llc never ends for this target.
            if target == "gfx1201" && !options.is_empty() {
                continue;
            }
            let file = super::assemble(&compile("program.ll", target, options));
            for file in [link(&file), file] {
                let object = CodeObject::decode(&file).unwrap();
                // A far branch sets its pair on one path only, and a later call may read it for an argument.
                let judged =
                    object.kernels().filter(|kernel| options.is_empty() || kernel.name() != "sum");
                assert_ne!(judged.inspect(assert_within_the_compilers_counts).count(), 0);
                assert!(object.functions().all(|function| function.flow().graph().is_exact()));
            }
        }
    }
}

/// A kernel that holds `count` values at once, and uses `lds` words of the local data share.
fn crowded_kernel(target: &str, count: usize, lds: usize) -> String {
    let mut module = format!(
        "target triple = \"amdgcn-amd-amdhsa\"\n@tile = addrspace(3) global [{lds} x float] poison\n\
         define amdgpu_kernel void @crowded(ptr addrspace(1) %data) \"amdgpu-flat-work-group-size\"=\"128,128\" {{\n"
    );
    for number in 0..count {
        writeln!(module, "%in{number} = load volatile float, ptr addrspace(1) %data").unwrap();
    }
    for number in 0..count {
        let [factor, addend] = [7, 13].map(|step| format!("%in{}", (number * step + 1) % count));
        let factor = if number % 3 == 0 { "1.25" } else { &factor };
        writeln!(module, "%out{number} = call float @llvm.fma.f32(float %in{number}, float {factor}, float {addend})").unwrap();
        let place = if number % 2 == 0 { "addrspace(1) %data" } else { "addrspace(3) @tile" };
        writeln!(module, "store volatile float %out{number}, ptr {place}").unwrap();
    }
    module += "ret void\n}\n";
    String::from_utf8(output_of("llc-22", &["-mcpu", target], module.as_bytes())).unwrap()
}

/// The VGPRs of a line. LLVM follows one in a later bank with its true name, in a comment.
fn vgprs_of(line: &str) -> BTreeSet<u16> {
    let mut operands: Vec<&str> = Vec::new();
    for word in line.split(';').next().unwrap().split([' ', ',', '\t']) {
        if word.starts_with("/*") {
            operands.pop();
        }
        operands.extend(
            word.trim_matches(['/', '*'])
                .strip_prefix('v')
                .filter(|rest| !rest.starts_with(['_', 'c'])),
        );
    }
    let numbers = |operand: &str| {
        let ends: Vec<u16> =
            operand.trim_matches(['[', ']']).split(':').map(|end| end.parse().unwrap()).collect();
        ends[0]..=ends[ends.len() - 1]
    };
    operands.into_iter().flat_map(numbers).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn banks_give_the_registers_that_the_compiler_means() {
    let text = crowded_kernel("gfx1250", 700, 4);
    let object = CodeObject::parse(&text).unwrap();
    let kernel = object.kernels().next().unwrap();
    assert_within_the_compilers_counts(&kernel);
    let flow = kernel.flow();
    assert!(flow.used(RegisterFile::Vector) > 600);
    let lines = text.lines().filter(|line| is_instruction(line));
    assert_eq!(lines.clone().count(), flow.steps().len());
    for (position, line) in lines.enumerate() {
        let touched = flow.accesses().at(position).filter_map(|(id, _)| match flow.register(id) {
            Register::Vector(number) => Some(number),
            _ => None,
        });
        assert_eq!(BTreeSet::from_iter(touched), vgprs_of(line), "{line}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn occupancy_is_the_compilers() {
    let others = ["gfx908", "gfx950", "gfx1010", "gfx1102", "gfx1151"];
    for target in TARGETS.into_iter().chain(others) {
        for (count, lds) in [(8, 4), (45, 4), (90, 4), (170, 4), (8, 2000), (8, 8000)] {
            let text = crowded_kernel(target, count, lds);
            let stated = text.lines().find_map(|line| line.strip_prefix("; Occupancy: ")).unwrap();
            let file = super::llvm_mc(&text);
            let object = CodeObject::decode(&file).unwrap();
            assert_eq!(
                CodeObject::parse(&text).unwrap().section(".rodata"),
                object.section(".rodata")
            );
            let ours = object.kernels().next().unwrap().occupancy();
            assert_eq!(ours.to_string(), stated, "{target}, {count} values, {lds} words");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn mesas_kernels_are_read_behind_their_headers() {
    for target in ["gfx803", "gfx1030"] {
        let arguments = ["-mtriple=amdgcn-mesa-mesa3d", "-mcpu", target];
        let text =
            String::from_utf8(output_of("llc-22", &arguments, &fixture("program.ll"))).unwrap();
        let file = output_of(
            "llc-22",
            &[&arguments[..], &["-filetype=obj"]].concat(),
            &fixture("program.ll"),
        );
        let object = CodeObject::decode(&file).unwrap();
        let counts: Vec<_> = text
            .lines()
            .filter_map(|line| line.trim().strip_prefix("workitem_vgpr_count = ")?.parse().ok())
            .collect();
        assert_eq!(
            Vec::from_iter(object.kernels().filter_map(|kernel| kernel.vgpr_count())),
            counts
        );
        let scale = object.kernels().find(|kernel| kernel.name() == "scale").unwrap();
        assert_eq!(scale.lds_size(), 256);
        assert!(scale.instructions().all(|decoded| decoded.is_ok()));
        let again = CodeObject::parse(&object.to_string()).unwrap();
        assert_eq!((again.section(".text"), again.kernels().count()), (object.section(".text"), 2));
    }
}
