//! What every AMDGPU form reads and writes, against LLVM's own tables.
//!
//! `llvm-mc -show-inst` gives the opcode and the registers of an assembled instruction, with a
//! result that is also read listed twice. `judges/amdgpu_instructions.cpp` tells which of those are
//! results, and what the opcode does besides. Where LLVM and AMD's manuals differ, the manuals count,
//! and `amdgpu_effects/differences.tsv` says so.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use isaforge_amdgpu::{FormInfo, Instruction, Opcode, Target, WaveSize};
use isaforge_codegen::survey::matches;
use isaforge_tests::{output_of, run_tool, workspace_path};

const DIFFERENCES: &str = include_str!("amdgpu_effects/differences.tsv");

/// Follows each line, since a line may be refused and shown too, or neither.
const MARKER: &str = "\t.byte\t0\n";

/// How many samples of a form are tried at most.
const MAX_TRIES: u32 = 24;

/// How many of them are compared, since effects may depend on modifiers.
const WANTED: u32 = 2;

/// How far the comparison of one form has come.
struct Progress {
    opcode: Opcode,
    form: FormInfo,
    tries: u32,
    compared: u32,
}

impl Progress {
    fn is_open(&self) -> bool {
        self.tries < MAX_TRIES && self.compared < WANTED
    }
}

/// A row of `differences.tsv`.
#[derive(Debug)]
struct Stated {
    /// Such as `lack reads m0`, parted by commas.
    differences: &'static str,
    /// Patterns of the target, the encoding and the text, parted by `|`.
    subjects: &'static str,
    is_used: bool,
}

impl Stated {
    fn parse(line: &'static str) -> Self {
        let [differences, subjects, ..] = Vec::from_iter(line.split('\t'))[..] else {
            panic!("{line}")
        };
        Self { differences, subjects, is_used: false }
    }

    fn covers(&self, difference: &str, subject: &str) -> bool {
        self.differences.split(", ").any(|known| known == difference)
            && self.subjects.split(" | ").any(|pattern| matches(pattern, subject))
    }
}

/// What LLVM knows of one of its opcodes.
struct Known {
    results: usize,
    reads: Vec<String>,
    writes: Vec<String>,
    flags: Vec<String>,
}

fn llvm_opcodes() -> HashMap<String, Known> {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("judge").display().to_string();
    let source = workspace_path("tests/judges/amdgpu_instructions.cpp").display().to_string();
    let flags =
        String::from_utf8(output_of("llvm-config-22", &["--cxxflags", "--ldflags", "--libs"], b""))
            .unwrap();
    output_of(
        "g++",
        &Vec::from_iter([&*source, "-o", &program].into_iter().chain(flags.split_whitespace())),
        b"",
    );
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect();
    let row = |line: &str| {
        let [name, results, reads, writes, flags] = Vec::from_iter(line.split('\t'))[..] else {
            panic!("{line}")
        };
        (
            name.to_owned(),
            Known {
                results: results.parse().unwrap(),
                reads: words(reads),
                writes: words(writes),
                flags: words(flags),
            },
        )
    };
    String::from_utf8(output_of(&program, &[], b"")).unwrap().lines().map(row).collect()
}

/// Our names for the registers in one of LLVM's, such as `VGPR0_VGPR1` or `VCC`.
fn registers(name: &str, is_mask_of_32: bool) -> Vec<String> {
    let name = ["_gfx9plus", "_gfx11plus", "_gfxpre11", "_vi", "_ci"]
        .iter()
        .fold(name.to_owned(), |name, suffix| name.replace(suffix, ""));
    let name = name.to_lowercase().replace("flat_scr", "flat_scratch");
    let pair = |name: &str, count| {
        ["lo", "hi"].iter().take(count).map(|half| format!("{name}_{half}")).collect()
    };
    match name.as_str() {
        "vcc" | "exec" => pair(&name, if is_mask_of_32 { 1 } else { 2 }),
        "src_vccz" | "src_execz" => {
            pair(&name[4..name.len() - 1], if is_mask_of_32 { 1 } else { 2 })
        }
        "flat_scratch" | "xnack_mask" | "tba" | "tma" => pair(&name, 2),
        "src_scc" => vec!["scc".to_owned()],
        "lds_direct" => vec!["m0".to_owned()],
        // LLVM's stand-ins for state that no instruction names.
        "mode" | "sgpr_null" | "sgpr_null64" | "asynccnt" | "tensorcnt" | "" | "0" => Vec::new(),
        _ if name.starts_with("src_") => Vec::new(),
        _ if ["vgpr", "sgpr", "agpr", "ttmp"].iter().any(|file| name.starts_with(file)) => {
            let numbered = name.split('_').filter(|part| !["lo16", "hi16"].contains(part));
            numbered.map(|part| part.replace("gpr", "")).collect()
        }
        _ => vec![name],
    }
}

/// Each difference between us and what llvm-mc `shown` for `sample`, such as `lack reads m0`.
/// Returns `None` if llvm-mc refused the sample.
fn differences(
    sample: &Instruction,
    shown: &str,
    opcodes: &HashMap<String, Known>,
) -> Option<BTreeSet<String>> {
    let (_, instruction) = shown.split_once("<MCInst #")?;
    let name = instruction.split([' ', '\n', '>']).nth(1)?;
    let (known, is_wave32) = (&opcodes[name], sample.target().wave_size() == WaveSize::Wave32);
    let (mut reads, mut writes) = (BTreeSet::new(), BTreeSet::new());
    for (index, operand) in shown.split("<MCOperand ").skip(1).enumerate() {
        let Some(register) = operand.strip_prefix("Reg:").and_then(|rest| rest.split('>').next())
        else {
            continue;
        };
        let named = registers(register, is_wave32 && register.starts_with("SRC_"));
        // LLVM has a register for each half, and we count the other half as kept.
        if index >= known.results || register.ends_with("LO16") || register.ends_with("HI16") {
            reads.extend(named.clone());
        }
        if index < known.results {
            writes.extend(named);
        }
    }
    reads.extend(known.reads.iter().flat_map(|name| registers(name, is_wave32)));
    writes.extend(known.writes.iter().flat_map(|name| registers(name, is_wave32)));

    // A numbered register is known by its operand, so that one line covers every sample.
    let label = |register: &String| {
        let has = |operand: &isaforge_amdgpu::Operand| match operand.value {
            isaforge_amdgpu::Value::Registers(run) => {
                run.each().any(|each| each.to_string() == *register)
            }
            _ => false,
        };
        let bare = register.trim_end_matches("_lo").trim_end_matches("_hi");
        sample.operands().find(has).map_or(bare.to_owned(), |operand| operand.name.to_owned())
    };
    let mut found = BTreeSet::new();
    for (verb, theirs, ours) in [
        ("reads", reads, Vec::from_iter(sample.reads())),
        ("writes", writes, Vec::from_iter(sample.writes())),
    ] {
        let ours: BTreeSet<_> =
            ours.iter().map(ToString::to_string).filter(|name| !name.starts_with("src_")).collect();
        found.extend(
            theirs.difference(&ours).map(|register| format!("lack {verb} {}", label(register))),
        );
        found.extend(
            ours.difference(&theirs).map(|register| format!("add {verb} {}", label(register))),
        );
    }
    let ours: Vec<_> = sample.flags().names().collect();
    // The flag for side effects is left out: LLVM's encoded opcodes have it even for `s_abs_i32`.
    let lacking = known.flags.iter().filter(|flag| !ours.contains(&flag.as_str()));
    found.extend(lacking.map(|flag| format!("lack flag {flag}")));
    let memory = ours
        .iter()
        .filter(|flag| flag.starts_with("may_") && !known.flags.iter().any(|known| known == *flag));
    found.extend(memory.map(|flag| format!("add flag {flag}")));
    Some(found)
}

/// Whether every register of a sample is numbered and distinct, so that each has one role.
fn is_clear(sample: &Instruction) -> bool {
    let mut seen = BTreeSet::new();
    sample.operands().all(|operand| match operand.value {
        isaforge_amdgpu::Value::Registers(run) => {
            run.each().all(|register| seen.insert(register)) || operand.name.starts_with("pair")
        }
        isaforge_amdgpu::Value::Special(name) => {
            ["vcc", "null"].contains(&operand.name) || name == "m0"
        }
        _ => true,
    })
}

/// What `llvm-mc -show-inst` prints for each of `samples`.
fn show(target: Target, samples: &[Instruction]) -> Vec<String> {
    let lanes = if target.wave_size() == WaveSize::Wave32 { 32 } else { 64 };
    let (cpu, wave_size) = (format!("-mcpu={target}"), format!("-mattr=+wavefrontsize{lanes}"));
    let input: String = samples.iter().map(|sample| format!("{sample}\n{MARKER}")).collect();
    let done = run_tool(
        "llvm-mc-22",
        &["-triple=amdgcn", "-show-inst", &cpu, &wave_size],
        input.as_bytes(),
    );
    let shown: Vec<_> = String::from_utf8(done.stdout)
        .unwrap()
        .split_terminator(MARKER)
        .map(str::to_owned)
        .collect();
    assert_eq!(shown.len(), samples.len(), "llvm-mc crashed on {target:?}");
    shown
}

/// Compares samples with LLVM, and keeps what the rows of `differences.tsv` do not explain.
struct Judge {
    opcodes: HashMap<String, Known>,
    stated: Vec<Stated>,
    /// An example of each difference, for each opcode that has it.
    unexplained: BTreeMap<(String, Opcode), String>,
}

impl Judge {
    /// Compares a new sample of each of the `open` forms, which are in the order of their opcodes.
    fn try_once(&mut self, target: Target, open: &mut [&mut Progress]) {
        let mut samples = Vec::new();
        for forms in open.chunk_by(|left, right| left.opcode == right.opcode) {
            let Progress { opcode, tries, .. } = *forms[0];
            let drawn = Instruction::samples_of(target, opcode, tries.into()).filter(is_clear);
            samples
                .extend(drawn.filter(|sample| forms.iter().any(|own| own.form == sample.form())));
        }
        for (sample, shown) in samples.iter().zip(show(target, &samples)) {
            let Some(found) = differences(sample, &shown, &self.opcodes) else { continue };
            let first = open.partition_point(|own| own.opcode < sample.opcode());
            open[first..].iter_mut().find(|own| own.form == sample.form()).unwrap().compared += 1;
            for difference in found {
                self.record(sample, difference);
            }
        }
        for form in open {
            form.tries += 1;
        }
    }

    fn record(&mut self, sample: &Instruction, difference: String) {
        let subject = format!("{} {} {sample}", sample.target(), sample.form().encoding());
        match self.stated.iter_mut().find(|row| row.covers(&difference, &subject)) {
            Some(row) => row.is_used = true,
            None => _ = self.unexplained.insert((difference, sample.opcode()), subject),
        }
    }
}

#[test]
#[ignore = "needs LLVM 22 with its headers, and g++"]
fn every_form_has_llvms_effects_or_a_stated_difference() {
    let rows = DIFFERENCES.lines().filter(|line| !line.starts_with('#'));
    let stated = rows.map(Stated::parse).collect();
    let mut judge = Judge { opcodes: llvm_opcodes(), stated, unexplained: BTreeMap::new() };
    let mut progress: BTreeMap<Opcode, Vec<Progress>> = BTreeMap::new();
    for target in Target::all().filter(|target| !["gfx940", "gfx941"].contains(&target.name())) {
        // A form is compared on the first target that has it.
        for &opcode in Opcode::ALL {
            let known = progress.entry(opcode).or_default();
            for form in opcode.descriptor().forms(target).filter(|form| !form.is_parse_only()) {
                if known.iter().all(|other| other.form != form) {
                    known.push(Progress { opcode, form, tries: 0, compared: 0 });
                }
            }
        }
        let mut open =
            Vec::from_iter(progress.values_mut().flatten().filter(|form| form.is_open()));
        while !open.is_empty() {
            judge.try_once(target, &mut open);
            open.retain(|form| form.is_open());
        }
    }
    let total = progress.values().flatten().count();
    let unjudged = progress.values().flatten().filter(|form| form.compared == 0).count();
    println!("{} of {total} forms compared", total - unjudged);
    for ((difference, _), example) in &judge.unexplained {
        println!("{difference}: {example}");
    }
    assert!(judge.unexplained.is_empty());
    assert!(unjudged * 50 < total, "LLVM takes no sample of too many forms");
    let stale = Vec::from_iter(judge.stated.iter().filter(|row| !row.is_used));
    assert!(stale.is_empty(), "stale differences: {stale:?}");
}
