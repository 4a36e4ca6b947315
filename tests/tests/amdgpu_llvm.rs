//! AMDGPU instructions against llvm-mc. `ISAFORGE_SEED` picks other samples.

use std::collections::{BTreeMap, BTreeSet};

use isaforge_amdgpu::{ErrorKind, Instruction, Opcode, Target, WaveSize};
use isaforge_codegen::survey::matches;
use isaforge_tests::run_tool;

const LLVM_MC: &str = "llvm-mc-22";

/// Follows each line, since a line may be refused and shown too, or neither.
const MARKER: &str = "\t.byte\t0\n";

/// An instruction as llvm-mc prints and encodes it.
#[derive(Debug)]
struct Shown {
    text: String,
    bytes: Vec<u8>,
}

/// What llvm-mc shows for each line, or its complaint.
fn assemble(target: Target, lines: &[String]) -> Vec<Result<Shown, String>> {
    let lanes = if target.wave_size() == WaveSize::Wave32 { 32 } else { 64 };
    let (cpu, wave_size) = (format!("-mcpu={target}"), format!("-mattr=+wavefrontsize{lanes}"));
    let input: String = lines.iter().flat_map(|line| [line, "\n", MARKER]).collect();
    let arguments = ["-triple=amdgcn", "-show-encoding", &cpu, &wave_size];
    let done = run_tool(LLVM_MC, &arguments, input.as_bytes());
    let (shown, complaints) = (String::from_utf8(done.stdout).unwrap(), done.stderr);
    let complaint = |line: &str| {
        let (place, message) = line.strip_prefix("<stdin>:")?.split_once(" error: ")?;
        Some((place.split(':').next()?.parse::<usize>().ok()? / 2, message.to_owned()))
    };
    let mut complaints: BTreeMap<_, _> =
        String::from_utf8_lossy(&complaints).lines().filter_map(complaint).collect();
    let read = |(index, chunk): (usize, &str)| {
        if let Some(complaint) = complaints.remove(&index) {
            return Err(complaint);
        }
        let (text, bytes) = chunk.split_once("; encoding: [").ok_or("no encoding")?;
        let bytes = bytes.trim().trim_end_matches(']').split(',');
        let bytes = bytes.map(|byte| u8::from_str_radix(byte.trim_start_matches("0x"), 16));
        let bytes = bytes.collect::<Result<_, _>>().map_err(|_| "a fixup")?;
        Ok(Shown { text: text.trim().to_owned(), bytes })
    };
    let results: Vec<_> = shown.split_terminator(MARKER).enumerate().map(read).collect();
    assert_eq!(results.len(), lines.len(), "llvm-mc crashed on {target:?}");
    results
}

/// LLVM has rules beyond what the bits can hold, such as which `dmask` an atomic takes, so a form may
/// need several random samples until it takes one.
const ROUNDS: u64 = 12;

/// How llvm-mc departs from a sample.
#[derive(Clone, Copy, PartialEq)]
enum Departure {
    /// It gives the same bytes, and prints them otherwise.
    Text,
    /// It takes the text, but leaves some of the bits zero.
    LostBits,
    /// It gives other bytes, or takes no sample of the form. This allows the lesser departures too.
    Other,
}

fn departure(sample: &Instruction, theirs: &Shown) -> Option<Departure> {
    let (text, bytes) = (sample.to_string(), sample.encode());
    if theirs.bytes == *bytes {
        // LLVM prints `v_nop_e64` as `v_nop`, which assembles to other bytes.
        let is_same_text =
            theirs.text == text || theirs.text == text.replacen(sample.form().suffix(), "", 1);
        return (!is_same_text).then_some(Departure::Text);
    }
    let sets_no_other_bit = theirs.bytes.len() == bytes.len()
        && theirs.bytes.iter().zip(bytes.iter()).all(|(theirs, ours)| theirs & !ours == 0);
    Some(if sets_no_other_bit { Departure::LostBits } else { Departure::Other })
}

/// The departures that docs/amdgpu.md lists, by patterns of the target, a blank and our text.
const DOCUMENTED: [(Departure, &[&str]); 3] = [
    (
        Departure::Text,
        &[
            "* s_waitcnt 0x*",
            "* s_delay_alu 0x*",
            "* s_sendmsg*",
            "* s_version *",
            "* ds_swizzle_b32 *",
            "* tensor_stop *",
            "*th:TH_ATOMIC_CASCADE_*",
            "* v_s_*v*",
        ],
    ),
    (
        Departure::LostBits,
        &[
            "gfx10* buffer_atomic_* dlc*",
            "gfx90a *_atomic_* scc*",
            "* v_cmp*op_sel:[*1]*",
            "* v_fmac_f16_e64*op_sel:*",
            "gfx9* v_pk_fmac_f16_*",
            "* v_dot4_f32_*_dpp *neg_*",
            "* v_wmma_f32_16x16x4_f32 *neg_hi*",
            "gfx12* s_atc_probe*",
        ],
    ),
    (
        Departure::Other,
        &[
            "gfx1251 v_cvt_pk_f32_fp8_dpp *",
            "gfx1251 v_cvt_pk_f32_bf8_dpp *",
            "gfx9* v_pk_fmac_f16_sdwa *",
            "gfx950 v_cvt_scalef32_sr_pk_fp4_f32 *",
            "* s_barrier_init src_*",
            "* s_get_barrier_state *src_*",
        ],
    ),
];

fn is_documented(sample: &Instruction, departure: Departure) -> bool {
    let line = format!("{} {sample}", sample.target());
    let mut patterns = DOCUMENTED
        .iter()
        .filter(|&&(sort, _)| sort == departure || sort == Departure::Other)
        .flat_map(|(_, patterns)| *patterns);
    patterns.any(|pattern| matches(pattern, &line))
}

/// Processors that LLVM 22 has dropped. They have the instructions of gfx942.
const DROPPED: [&str; 2] = ["gfx940", "gfx941"];

/// A line for each sample that llvm-mc takes but gives other bytes or other text, and for each form
/// of `target` of which it takes no sample.
fn disagreements(target: Target, seed: u64, forms: &mut usize) -> Vec<String> {
    let draw = |opcode, seed| Instruction::samples_of(target, opcode, seed);
    let mut open: Vec<Instruction> =
        Opcode::ALL.iter().flat_map(|&opcode| draw(opcode, seed)).collect();
    *forms += open.len();
    let (mut wrong, mut complaints) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let mut samples = Vec::new();
        for (index, first) in open.iter().enumerate() {
            let seeds = (0..round * round).map(|each| seed ^ (round << 16 | each << 24));
            let others = seeds
                .flat_map(|seed| draw(first.opcode(), seed))
                .filter(|other| other.form() == first.form());
            samples.extend(others.chain([*first]).map(|sample| (index, sample)));
        }
        let lines: Vec<_> = samples.iter().map(|(_, sample)| sample.to_string()).collect();
        // The last refusal of each form, until LLVM takes some sample of it.
        let mut refusals: Vec<_> = open.iter().map(|_| Some(String::new())).collect();
        for ((index, sample), theirs) in samples.iter().zip(assemble(target, &lines)) {
            let line = format!("{target:?}\t{sample}\t{theirs:02x?}");
            let Ok(theirs) = theirs else {
                refusals[*index] = refusals[*index].take().map(|_| line);
                continue;
            };
            refusals[*index] = None;
            if departure(sample, &theirs).is_some_and(|found| !is_documented(sample, found)) {
                wrong.push(line);
            }
        }
        (open, complaints) = open
            .into_iter()
            .zip(refusals)
            .filter_map(|(first, refusal)| Some((first, refusal?)))
            .unzip();
        if open.is_empty() {
            break;
        }
    }
    let refused =
        open.iter().zip(complaints).filter(|(sample, _)| !is_documented(sample, Departure::Other));
    wrong.extend(refused.map(|(_, complaint)| complaint));
    wrong
}

#[test]
#[ignore = "needs llvm-mc"]
fn a_sample_of_every_form_has_llvms_bytes_and_text() {
    let seed = std::env::var("ISAFORGE_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut forms = 0;
    let targets = Target::all().filter(|target| !DROPPED.contains(&target.name())).zip(seed << 8..);
    let wrong: Vec<_> =
        targets.flat_map(|(target, seed)| disagreements(target, seed, &mut forms)).collect();
    println!("{} of {forms} forms differ", wrong.len());
    assert!(forms > 150_000 && wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs llvm-mc"]
fn a_name_from_another_generation_is_taken_wherever_llvm_takes_it() {
    let descriptors = || Opcode::ALL.iter().map(|opcode| opcode.descriptor());
    let aliases = descriptors()
        .flat_map(|opcode| opcode.targets().flat_map(move |target| opcode.aliases(target)));
    let names: BTreeSet<_> = descriptors().map(|opcode| opcode.name()).chain(aliases).collect();
    for target in ["gfx600", "gfx803", "gfx950", "gfx1030", "gfx1150", "gfx1201", "gfx1250"] {
        let target: Target = target.parse().unwrap();
        let is_foreign = |name: &&&str| {
            Instruction::parse(target, name)
                .is_err_and(|error| error.kind() == ErrorKind::WrongTarget)
        };
        let foreign: Vec<_> =
            names.iter().filter(is_foreign).map(|name| name.to_string()).collect();
        assert!(foreign.len() > 100);
        for (name, theirs) in foreign.iter().zip(assemble(target, &foreign)) {
            let is_known =
                theirs.map_or_else(|complaint| complaint.contains("too few operands"), |_| true);
            assert!(!is_known, "{target:?} lacks {name}");
        }
    }
}

#[test]
#[ignore = "needs llvm-mc"]
fn the_processors_are_llvms() {
    let help = run_tool(LLVM_MC, &["-triple=amdgcn", "-mcpu=help"], b"").stderr;
    let help = String::from_utf8(help).unwrap();
    let lines = help.lines().filter(|line| line.contains("- Select the "));
    // These two stand for no processor.
    let names = lines.filter_map(|line| line.split_whitespace().next());
    let names: BTreeSet<_> =
        names.filter(|name| !["generic", "generic-hsa"].contains(name)).collect();
    for name in &names {
        let target: Target = name.parse().unwrap();
        let cpu = format!("-mcpu={name}");
        let object = run_tool(LLVM_MC, &["-triple=amdgcn", &cpu, "-filetype=obj"], b"").stdout;
        // The low byte of `e_flags`.
        assert_eq!(target.value("elf_mach"), Some(object[48].into()), "{name}");
    }
    assert!(
        Target::all()
            .all(|target| names.contains(target.name()) != DROPPED.contains(&target.name()))
    );
}
