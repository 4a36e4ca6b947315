//! Every field of a kernel descriptor, at several values and on every processor, against llvm-mc.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;

use isaforge_amdgpu::{CodeObject, Target};
use isaforge_tests::{run_tool, workspace_path};

use super::assembler::assert_same_facts;
use super::{assemble, llvm_mc};

const VALUES: [u64; 12] = [0, 1, 2, 3, 4, 7, 12, 15, 37, 63, 100, 256];

/// The one field that is ours alone, so that a listing can keep what older compilers set.
const NOT_IN_LLVM: &str = "granulated_wavefront_sgpr_count";

/// Where llvm-mc takes a value that the field cannot hold, and spills it into the next or drops it.
const UNCHECKED_BY_LLVM: [&str; 3] = ["named_barrier_count", "next_free_vgpr", "next_free_sgpr"];

/// The names of the fields, from the rows of the grammar.
fn fields() -> Vec<String> {
    let grammar = std::fs::read_to_string(workspace_path("grammars/amdgpu/objects.toml")).unwrap();
    let rows = grammar.lines().skip_while(|&line| line != "[records.descriptor]").skip(1);
    let rows = rows.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with('#'));
    let names = rows.map(|row| row.split(' ').next().unwrap().to_owned());
    names.filter(|name| name != NOT_IN_LLVM).collect()
}

fn header(processor: &str) -> String {
    format!(".amdgcn_target \"amdgcn-amd-amdhsa--{processor}\"\n")
}

/// A kernel with the required fields, and `field` set to `value`.
fn kernel(processor: &str, field: &str, value: u64) -> String {
    let mut settings = BTreeMap::from([("next_free_vgpr", 137), ("next_free_sgpr", 27)]);
    if ["gfx90a", "gfx942", "gfx950", "gfx9-4-generic"].contains(&processor) {
        settings.insert("accum_offset", 4);
    }
    settings.insert(field, value);
    let name = format!("{field}_{value}");
    let mut text = format!(".text\n{name}: s_endpgm\n.rodata\n.amdhsa_kernel {name}\n");
    for (field, value) in settings {
        writeln!(text, ".amdhsa_{field} {value}").unwrap();
    }
    text + ".end_amdhsa_kernel\n"
}

/// Which of `kernels` llvm-mc finds an error in.
fn refused_by_llvm(processor: &str, kernels: &[String]) -> BTreeSet<usize> {
    let arguments = ["-triple=amdgcn-amd-amdhsa", "-mcpu", processor, "-filetype=null"];
    let messages = run_tool("llvm-mc-22", &arguments, kernels.concat().as_bytes()).stderr;
    let owners: Vec<usize> = kernels
        .iter()
        .enumerate()
        .flat_map(|(index, text)| text.lines().map(move |_| index))
        .collect();
    let messages = String::from_utf8(messages).unwrap();
    let lines = messages
        .lines()
        .filter_map(|line| line.strip_prefix("<stdin>:")?.split(':').next()?.parse::<usize>().ok());
    lines.map(|line| owners[line - 1]).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_field_is_llvms_on_every_processor() {
    let fields = fields();
    assert!(fields.len() > 45);
    // LLVM has dropped these two.
    let is_in_llvm = |name: &&str| !["gfx940", "gfx941"].contains(name);
    let mut differences = BTreeSet::new();
    for processor in Target::all().map(Target::name).filter(is_in_llvm).collect::<BTreeSet<_>>() {
        let cases: Vec<(&str, u64)> =
            fields.iter().flat_map(|field| VALUES.map(|value| (&**field, value))).collect();
        let kernels: Vec<String> =
            cases.iter().map(|&(field, value)| kernel(processor, field, value)).collect();
        let refused = refused_by_llvm(processor, &kernels);
        let mut agreed = header(processor);
        for (index, ((field, value), text)) in cases.iter().zip(&kernels).enumerate() {
            let is_ours = CodeObject::parse(&(header(processor) + text)).is_ok();
            match (is_ours, !refused.contains(&index)) {
                // The wave size is given to llvm-mc as a feature, which the other tests do.
                (true, true) if *field == "wavefront_size32" && *value == 0 => {}
                (true, true) => agreed += text,
                (false, false) => {}
                (false, true) if UNCHECKED_BY_LLVM.contains(field) && *value > 7 => {}
                _ => {
                    _ = differences
                        .insert(format!("{field} {value} on {processor}: we take it: {is_ours}"))
                }
            }
        }
        assert!(agreed.matches(".end_amdhsa_kernel").count() > 80, "{processor}");
        let (ours, theirs) = (assemble(&agreed), llvm_mc(&agreed));
        let [own, other] = [&ours, &theirs].map(|file| CodeObject::decode(file).unwrap());
        let [own_bytes, other_bytes] =
            [&own, &other].map(|object| object.section(".rodata").unwrap().chunks(64));
        let before = differences.len();
        for (kernel, _) in
            own.kernels().zip(own_bytes.zip(other_bytes)).filter(|(_, (left, right))| left != right)
        {
            differences.insert(format!("{} on {processor}: other bytes", kernel.name()));
        }
        if differences.len() == before {
            assert_same_facts(&ours, &theirs, &agreed);
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}
