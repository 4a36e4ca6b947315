//! PTX against ptxas. `ISAFORGE_SAMPLES` sets how many random samples each modifier adds.

use std::collections::{BTreeMap, BTreeSet};

use isaforge_ptx::types::Instruction;
use isaforge_ptx::{Descriptor, Module, Target, Version, sample};
use isaforge_tests::{output_of, run_tool};

#[path = "../../crates/ptx/examples/count_accesses.rs"]
#[allow(dead_code, reason = "the example's `main`")]
mod count_accesses;
#[path = "../../crates/ptx/examples/vector_add.rs"]
#[allow(dead_code, reason = "the example's `main`")]
mod vector_add;

const TOUR: &str = include_str!("../../crates/ptx/tests/cases/module.ptx");

/// Ends each batch, so that ptxas stops after it has checked the lines and compiles nothing.
const STOPPER: &str = "add.s32 %r0, %p0;";

/// ptxas makes code for sm_75 and later only, but checks a module against its own `.target`.
fn architecture(target: Target) -> String {
    let number: u32 = target.name()[3..].trim_end_matches(['a', 'f']).parse().unwrap();
    format!("-arch={}", if number < 75 { "sm_75" } else { target.name() }).replace("101", "110")
}

/// ptxas's complaint about each of `lines` that it refuses.
fn refusals<'a>(
    target: Target,
    version: Version,
    options: &str,
    lines: &[&'a str],
) -> BTreeMap<&'a str, String> {
    let (function, declarations) = (sample::FUNCTION, sample::DECLARATIONS);
    let text = format!(
        ".version {version}\n.target {target}{options}\n{function} .entry k {{ {declarations}\n{}\n{STOPPER}\n}}\n",
        lines.join("\n")
    );
    let done = run_tool(
        "ptxas",
        &["-w", &architecture(target), "/dev/stdin", "-o", "/dev/null"],
        text.as_bytes(),
    );
    let shown = String::from_utf8_lossy(&done.stderr);
    let complaint = |line: &str| {
        let (number, message) = line.strip_prefix("ptxas /dev/stdin, line ")?.split_once("; ")?;
        (!message.starts_with("info")).then_some(())?;
        Some((number.parse::<usize>().ok()?.checked_sub(4)?, message.to_owned()))
    };
    let mut complaints: BTreeMap<usize, String> = shown.lines().filter_map(complaint).collect();
    if complaints.remove(&lines.len()).is_none() && lines.len() > 1 {
        // A fatal error hides the lines after it.
        let halves = lines.chunks(lines.len().div_ceil(2));
        return halves.flat_map(|half| refusals(target, version, options, half)).collect();
    }
    assert!(!done.status.success(), "ptxas took the stopper");
    complaints.into_iter().map(|(index, message)| (lines[index], message)).collect()
}

fn samples() -> Vec<String> {
    let rounds: usize = std::env::var("ISAFORGE_SAMPLES").map_or(0, |it| it.parse().unwrap());
    let mut random = isaforge_core::bits::engine::random(1);
    // Most optional parts are left out, or no sample would show what a value needs by itself.
    let mut pick = |bound: usize| {
        if bound == 2 && random().is_multiple_of(2) { 0 } else { random() as usize % bound }
    };
    let of_form = |form: &'static Descriptor| {
        let count = 1 + rounds * form.modifiers().map(|it| it.values.len()).sum::<usize>();
        let drawn: Vec<_> = (0..count).map(|_| sample::random(form, &mut pick)).collect();
        BTreeSet::from_iter(sample::covering(form).into_iter().chain(drawn))
    };
    Descriptor::all().flat_map(of_form).collect()
}

/// On each target, ptxas takes a sample in the first and the last version that we give it, and
/// refuses it in the versions just outside them, or in the latest if we give it none.
#[test]
#[ignore = "needs ptxas"]
fn every_form_has_ptxass_versions_and_targets() {
    let (samples, versions) = (samples(), Vec::from_iter(Version::all()));
    let known = samples.iter().map(|text| (text, text.parse::<Instruction>().unwrap()));
    let known: Vec<_> = known.map(|(text, it)| (text, it.availability(), it)).collect();
    let before =
        |version: Version| versions[..versions.binary_search(&version).unwrap()].last().copied();
    let (mut wrong, mut verdicts) = (BTreeMap::new(), 0);
    for target in Target::all() {
        let mut batches: BTreeMap<(Version, &str), BTreeMap<&str, bool>> = BTreeMap::new();
        for (text, availability, instruction) in &known {
            let has_sampler = format!("{instruction:?}").contains("sampler: Some");
            let (since, removed) = (availability.since(target), availability.removed(target));
            let edges = [
                since,
                since.and_then(before),
                removed,
                removed.and_then(before),
                versions.last().copied(),
            ];
            // The manual dates this spelling from PTX 7.8, and ptxas lets `cp.async` have it earlier.
            let is_lax = |version: &Version| {
                instruction.opcode() == "cp.async"
                    && text.contains("::cta")
                    && *version < Version::new(7, 8)
            };
            for version in
                edges.into_iter().flatten().filter(|it| *it >= target.since() && !is_lax(it))
            {
                let options = if has_sampler { ", texmode_independent" } else { "" };
                batches
                    .entry((version, options))
                    .or_default()
                    .insert(text, availability.contains(version, target));
            }
        }
        for ((version, options), batch) in batches {
            let refused =
                refusals(target, version, options, &Vec::from_iter(batch.keys().copied()));
            verdicts += batch.len();
            for (text, _) in
                batch.into_iter().filter(|(text, has)| *has == refused.contains_key(text))
            {
                let verdict = refused.get(text).map_or("accepted", String::as_str);
                wrong.entry(text).or_insert(format!("{text:.110} {target} {version}: {verdict}"));
            }
        }
    }
    println!("{} samples, {verdicts} verdicts", samples.len());
    assert!(
        wrong.is_empty(),
        "{} differ:\n{}",
        wrong.len(),
        Vec::from_iter(wrong.into_values()).join("\n")
    );
}

fn cubin(text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.cubin");
    output_of(
        "ptxas",
        &["-arch=sm_90", "-O0", "-c", "/dev/stdin", "-o", path.to_str().unwrap()],
        text.as_bytes(),
    );
    std::fs::read(path).unwrap()
}

fn tour() -> String {
    TOUR.replace("sm_90,debug", "sm_90").replace(".loc 1 3 5\n", "")
}

#[test]
#[ignore = "needs ptxas"]
fn formatting_keeps_the_code() {
    let code = |text: &str| {
        use object::{Object, ObjectSection};
        let file = cubin(text);
        let elf = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&*file).unwrap();
        [".text.tour", ".nv.global.init"]
            .map(|name| elf.section_by_name(name).unwrap().data().unwrap().to_vec())
    };
    assert_eq!(code(&tour().parse::<Module>().unwrap().to_string()), code(&tour()));
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_takes_what_the_examples_make() {
    for mut module in [tour().parse().unwrap(), vector_add::vector_add().unwrap()] {
        let plain = cubin(&module.to_string());
        count_accesses::instrument(&mut module).unwrap();
        assert!(cubin(&module.to_string()).len() > plain.len());
    }
}
