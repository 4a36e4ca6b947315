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

#[path = "../../crates/ptx/examples/log_addresses.rs"]
#[allow(dead_code, reason = "the example's `main`")]
mod log_addresses;
#[path = "../../crates/ptx/tests/common/verdicts.rs"]
#[allow(dead_code, reason = "the verdict of `check` is for that crate's own test")]
mod verdicts;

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
        if message.starts_with("info") {
            return None;
        }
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
    let rounds: usize = std::env::var("ISAFORGE_SAMPLES").map_or(0, |count| count.parse().unwrap());
    let mut random = isaforge_core::bits::engine::random(1);
    // Most optional parts are left out, or no sample would show what a value needs by itself.
    let mut pick = |bound: usize| {
        if bound == 2 && random().is_multiple_of(2) { 0 } else { random() as usize % bound }
    };
    let of_form = |form: &'static Descriptor| {
        let count =
            1 + rounds * form.modifiers().map(|modifier| modifier.values.len()).sum::<usize>();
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
    let known: Vec<_> = known.map(|(text, parsed)| (text, parsed.availability(), parsed)).collect();
    let before =
        |version: Version| versions[..versions.binary_search(&version).unwrap()].last().copied();
    let (mut wrong, mut verdicts) = (BTreeMap::new(), 0);
    for target in Target::all() {
        let mut batches: BTreeMap<(Version, &str), BTreeMap<&str, bool>> = BTreeMap::new();
        for (text, availability, instruction) in &known {
            let has_sampler = format!("{instruction:?}").contains("sampler: Some");
            let has_handle = instruction.descriptor().operands().any(|operand| {
                ["texref", "surfref"].iter().any(|ty| operand.description.contains(ty))
            });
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
            // The samples hold each texture and surface in a register, which came later than they did.
            let is_too_old_for_sample = |version: &Version| {
                let least = if has_sampler { (4, 3, Target::Sm30) } else { (3, 1, Target::Sm20) };
                let (major, minor, first_target) = least;
                has_handle
                    && (*version < Version::new(major, minor)
                        || (target as u8) < first_target as u8)
            };
            let edges = edges.map(|edge| edge.filter(|version| !is_too_old_for_sample(version)));
            for version in
                edges.into_iter().flatten().filter(|edge| *edge >= target.since() && !is_lax(edge))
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
        let mut logging = module.clone();
        count_accesses::instrument(&mut module).unwrap();
        log_addresses::instrument(&mut logging).unwrap();
        assert!(cubin(&module.to_string()).len() > plain.len());
        assert!(cubin(&logging.to_string()).len() > plain.len());
    }
}

#[test]
#[ignore = "needs ptxas"]
fn the_recorded_verdicts_are_ptxass() {
    let mut wrong = Vec::new();
    for verdict in verdicts::all() {
        let architecture =
            if verdict.line.contains("sm_90a") { "-arch=sm_90a" } else { "-arch=sm_90" };
        let accepts = |mode: &str| {
            let arguments = [architecture, mode, "-O0", "/dev/stdin", "-o", "/dev/null"];
            run_tool("ptxas", &arguments, verdict.module.as_bytes()).status.success()
        };
        if (accepts("-c") || accepts("-w")) != verdict.ptxas_accepts {
            wrong.push(verdict.line);
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The offsets in the `KPARAM_INFO` records of kernel `k`, in the order of the parameters.
fn offsets_in_cubin(text: &str, target: Target) -> Vec<u64> {
    use object::{Object, ObjectSection};
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.cubin");
    output_of(
        "ptxas",
        &[&architecture(target), "/dev/stdin", "-o", path.to_str().unwrap()],
        text.as_bytes(),
    );
    let file = std::fs::read(path).unwrap();
    let elf = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&*file).unwrap();
    let records = elf.section_by_name(".nv.info.k").unwrap().data().unwrap();
    let mut offsets = BTreeMap::new();
    for window in records.windows(12) {
        if let &[4, 0x17 | 0x45, 12, 0, 0, 0, 0, 0, index, 0, low, high] = window {
            offsets.insert(index, u16::from_le_bytes([low, high]).into());
        }
    }
    offsets.into_values().collect()
}

#[test]
#[ignore = "needs ptxas"]
fn parameters_lie_where_ptxas_puts_them_on_every_target() {
    for target in Target::all().filter(|&target| target as u8 >= Target::Sm75 as u8) {
        for (align, length) in [(32, 3), (64, 128), (128, 24), (64, 5000)] {
            let text = format!(
                ".version 9.5 .target {target} .address_size 64 .entry k(.param .u8 a, \
                 .param .align {align} .b8 b[{length}], .param .u64 c) {{ ret; }}"
            );
            let module: Module = text.parse().unwrap();
            let ours =
                module.kernels().next().unwrap().parameters_on(target).map(|each| each.offset);
            assert_eq!(Vec::from_iter(ours), offsets_in_cubin(&text, target), "{text}");
        }
    }
}

/// Words that ptxas lets pass on the families that start so, though the manual gives them no meaning
/// there.
const STRAY_WORDS: [(&str, &[&str]); 6] = [
    ("cp.async.bulk", &["inc", "dec"]),
    ("cp.async.bulk.tensor", &["cta", "cluster", "gpu", "sys"]),
    ("cp.reduce.async.bulk.tensor", &["cta", "cluster", "gpu", "sys"]),
    ("mbarrier.check_layout", &["cta", "cluster"]),
    ("multimem.cp.async.bulk", &["inc", "dec"]),
    ("tcgen05", &["b2"]),
];

/// Sending only what the grammar has cannot show what it lacks. So each form is also tried with each
/// word that another family of the same first word has.
#[test]
#[ignore = "needs ptxas"]
fn no_family_lacks_a_modifier_of_its_neighbours() {
    let first_word = |form: &Descriptor| form.opcode().split('.').next().unwrap();
    let words_of = |form: &Descriptor| {
        let spelling = form.syntax().split(' ').next().unwrap().split(['.', '{', '}']);
        let named = Vec::from_iter(form.modifiers().map(|modifier| modifier.name));
        let fixed = spelling.filter(move |word| !word.is_empty() && !named.contains(word));
        Vec::from_iter(fixed.chain(form.modifiers().flat_map(|modifier| modifier.values)))
    };
    let mut lines = BTreeSet::new();
    for form in Descriptor::all() {
        let (mut own, mut others) = (BTreeSet::new(), BTreeSet::new());
        for other in Descriptor::all().filter(|other| first_word(other) == first_word(form)) {
            if other.opcode() == form.opcode() { &mut own } else { &mut others }
                .extend(words_of(other));
        }
        let sample = sample::covering(form)
            .into_iter()
            .next()
            .unwrap_or_else(|| sample::random(form, &mut |_| 0));
        let (spelling, operands) = sample.split_at(sample.find([' ', ';']).unwrap());
        for (_, words) in STRAY_WORDS.iter().filter(|(start, _)| form.opcode().starts_with(start)) {
            own.extend(*words);
        }
        for word in others.difference(&own) {
            let extra = if *word == "L2::cache_hint" { ", %rd9;" } else { ";" };
            lines.insert(format!("{spelling}.{word}{}", operands.replace(';', extra)));
        }
    }
    let lines = Vec::from_iter(
        lines.iter().map(String::as_str).filter(|line| line.parse::<Instruction>().is_err()),
    );
    assert!(lines.len() > 1000);
    let newest = Version::all().next_back().unwrap();
    let refused = refusals(Target::Sm107a, newest, "", &lines);
    let taken = Vec::from_iter(lines.into_iter().filter(|line| !refused.contains_key(line)));
    assert!(taken.is_empty(), "{}", taken.join("\n"));
}
