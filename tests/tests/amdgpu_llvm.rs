//! AMDGPU instructions against llvm-mc. `ISAFORGE_SEED` picks other samples.

use std::collections::{BTreeMap, BTreeSet};

use isaforge_amdgpu::{Instruction, Opcode, Target, WaveSize};
use isaforge_tests::run_tool;

const LLVM_MC: &str = "llvm-mc-22";

/// Follows each line, since a line may be refused and shown too, or neither.
const MARKER: &str = "\t.byte\t0\n";

/// The text and the bytes that llvm-mc shows for each line, or its complaint.
fn assemble(target: Target, lines: &[String]) -> Vec<Result<(String, Vec<u8>), String>> {
    let lanes = if target.wave_size() == WaveSize::Wave32 { 32 } else { 64 };
    let options = [format!("-mcpu={target}"), format!("-mattr=+wavefrontsize{lanes}")];
    let input: String = lines.iter().flat_map(|line| [line, "\n", MARKER]).collect();
    let arguments = ["-triple=amdgcn", "-show-encoding", &options[0], &options[1]];
    let done = run_tool(LLVM_MC, &arguments, input.as_bytes());
    let (shown, complaints) = (String::from_utf8(done.stdout).unwrap(), done.stderr);
    let complaint = |line: &str| {
        let (place, message) = line.strip_prefix("<stdin>:")?.split_once(" error: ")?;
        Some((place.split(':').next()?.parse::<usize>().ok()? / 2, message.to_owned()))
    };
    let mut complaints: BTreeMap<_, _> =
        String::from_utf8_lossy(&complaints).lines().filter_map(complaint).collect();
    let read = |(index, chunk): (usize, &str)| {
        complaints.remove(&index).map_or(Ok(()), Err)?;
        let (text, bytes) = chunk.split_once("; encoding: [").ok_or("no encoding")?;
        let bytes = bytes.trim().trim_end_matches(']').split(',');
        let bytes = bytes.map(|byte| u8::from_str_radix(byte.trim_start_matches("0x"), 16));
        let bytes = bytes.collect::<Result<_, _>>().map_err(|_| "a fixup")?;
        Ok((text.trim().to_owned(), bytes))
    };
    let results: Vec<_> = shown.split_terminator(MARKER).enumerate().map(read).collect();
    assert_eq!(results.len(), lines.len(), "llvm-mc crashed on {target:?}");
    results
}

#[test]
#[ignore = "needs llvm-mc"]
fn a_sample_of_every_form_has_llvms_bytes_and_text() {
    let seed = std::env::var("ISAFORGE_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut count, mut differences) = (0, Vec::new());
    for (target, seed) in Target::all().zip(seed << 8..) {
        let all = Opcode::ALL.iter().flat_map(|&it| Instruction::samples(target, it, seed));
        let samples: Vec<_> = all.collect();
        let lines: Vec<_> = samples.iter().map(Instruction::to_string).collect();
        count += lines.len();
        for ((sample, ours), theirs) in samples.iter().zip(&lines).zip(assemble(target, &lines)) {
            let difference = match theirs {
                Err(complaint) => complaint,
                Ok((_, bytes)) if bytes != *sample.encode() => {
                    format!("bytes {bytes:02x?}, not {:?}", sample.encode())
                }
                Ok((text, _)) if text != *ours => format!("text {text}"),
                Ok(_) => continue,
            };
            differences.push(format!("{target:?}\t{ours}\t{difference}"));
        }
    }
    println!("{} of {count} samples differ", differences.len());
    assert!(count > 200_000 && differences.is_empty(), "\n{}", differences.join("\n"));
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
    assert!(Target::all().all(|target| names.contains(target.name())));
}
