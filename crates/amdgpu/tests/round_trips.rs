//! Every form and arbitrary bytes, through text and back.

use std::hint::black_box;

use isaforge_amdgpu::{Instruction, Opcode, Target, Value, assemble_raw, disassemble_raw};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each form of the grammar once, on the first target that has it.
fn samples() -> Vec<Instruction> {
    let (mut all, mut lacking) = (Vec::new(), Vec::new());
    for &opcode in Opcode::ALL {
        let mut seen = Vec::new();
        for target in opcode.descriptor().targets() {
            let forms: Vec<_> = opcode.descriptor().forms(target).collect();
            if forms.iter().any(|form| !seen.contains(form)) {
                let drawn: Vec<_> = Instruction::samples_of(target, opcode, 7).collect();
                // A form that is only another spelling decodes as its usual one.
                let decoded = forms.iter().filter(|form| !form.is_parse_only()).count();
                if drawn.len() != decoded {
                    lacking.push(format!("{opcode} on {target}"));
                }
                all.extend(drawn);
                seen.extend(forms);
            }
        }
    }
    assert!(lacking.is_empty(), "a form has no sample: {lacking:?}");
    all
}

#[test]
fn every_form_survives_bytes_and_text() {
    for sample in samples() {
        let (target, text) = (sample.target(), sample.to_string());
        // Two forms of an opcode can share a word: an offset of 0 is also the register `null`.
        let decoded = Instruction::decode(target, &sample.encode());
        let decoded = decoded.map(|decoded| (decoded.opcode(), decoded.encode()));
        assert_eq!(decoded, Ok((sample.opcode(), sample.encode())), "{target:?}: {text}");
        let parsed = Instruction::parse(target, &text).map(|parsed| parsed.encode());
        assert_eq!(parsed.as_ref().ok(), Some(&sample.encode()), "{target:?}: {text}: {parsed:?}");
    }
}

#[test]
fn decoding_allocates_nothing() {
    let words: Vec<_> = samples().iter().map(|sample| (sample.target(), sample.encode())).collect();
    let heap = allocation_counter::measure(|| {
        for (target, word) in &words {
            let instruction = Instruction::decode(*target, word).unwrap();
            black_box(instruction.operands().count() + instruction.modifiers().count());
            assert!(Instruction::decode(*target, &word[..3]).is_err());
        }
    });
    assert_eq!(heap.count_total, 0);
}

#[test]
fn every_form_can_be_given_the_operands_of_another_sample() {
    let (mut tried, mut taken) = (0, 0);
    for sample in samples() {
        let mut others = Instruction::samples_of(sample.target(), sample.opcode(), 8);
        let Some(other) = others.find(|other| other.form() == sample.form()) else { continue };
        let mut wanted = other.operands();
        let changed = sample.map_operands(|operand| *operand = wanted.next().unwrap_or(*operand));
        tried += 1;
        // Modifiers may ask for other operands, but what is taken is taken as it is.
        let Ok(changed) = changed else { continue };
        taken += 1;
        for (got, wanted) in changed.operands().zip(other.operands()) {
            let is_alike = match (got.value, wanted.value) {
                (_, Value::Float(_)) => true,
                // As in LLVM, an image's address may be rounded up to 8 or 16 registers.
                (Value::Registers(got), Value::Registers(wanted))
                    if sample.opcode().to_string().starts_with("image_")
                        && matches!(wanted.count, 8 | 16)
                        && got.count > 4 =>
                {
                    (got.file, got.first) == (wanted.file, wanted.first)
                }
                (got, wanted) => got == wanted,
            };
            assert!(is_alike, "{:?}: {sample} with those of {other}: {changed}", sample.target());
        }
    }
    assert!(taken * 10 > tried * 7, "only {taken} of {tried}");
}

fn target() -> impl Strategy<Value = Target> {
    prop::sample::select(Target::all().collect::<Vec<_>>())
}

/// Few random words are instructions, so some pieces are instructions with a bit or none flipped.
fn code(target: Target) -> impl Strategy<Value = Vec<u8>> {
    let opcodes =
        Opcode::ALL.iter().filter(|opcode| opcode.descriptor().forms(target).next().is_some());
    let opcode = prop::sample::select(opcodes.copied().collect::<Vec<_>>());
    let near = (opcode, any::<u64>(), 0..160_usize).prop_map(move |(opcode, seed, bit)| {
        let samples: Vec<_> = Instruction::samples_of(target, opcode, seed).collect();
        let mut bytes = samples[seed as usize % samples.len()].encode().to_vec();
        bytes.get_mut(bit / 8).into_iter().for_each(|byte| *byte ^= 1 << (bit % 8));
        bytes
    });
    let pieces =
        prop::collection::vec(prop_oneof![near, any::<[u8; 4]>().prop_map(Vec::from)], 0..64);
    let tail = prop::collection::vec(any::<u8>(), 0..4);
    (pieces, tail).prop_map(|(pieces, tail)| [pieces.concat(), tail].concat())
}

fn listing(target: Target, code: &[u8]) -> String {
    let mut text = Vec::new();
    disassemble_raw(target, code, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_assemble_back((target, code) in target().prop_flat_map(|target| (Just(target), code(target)))) {
        let text = listing(target, &code);
        prop_assert_eq!(assemble_raw(target, &text).unwrap(), code, "{}", text);
    }

    #[test]
    fn a_damaged_line_is_refused_or_means_what_it_prints_as(
        (target, code) in target().prop_flat_map(|target| (Just(target), code(target))),
        place: prop::sample::Index,
        noise in "[-|\\[\\]():,.a-z0-9 é]{0,3}",
    ) {
        for line in listing(target, &code).lines() {
            let at = place.index(line.len());
            let damaged = [&line[..at], &noise, &line[at + 1..]].concat();
            if let Ok(parsed) = Instruction::parse(target, &damaged) {
                let again = Instruction::parse(target, &parsed.to_string()).map(|again| again.encode());
                prop_assert_eq!(again.ok(), Some(parsed.encode()), "{}", damaged);
            }
        }
    }
}

/// A listing copies the text of operands that it has met before, in whatever instruction.
#[test]
fn a_long_listing_shows_each_instruction_as_it_displays_alone() {
    for target in ["gfx600", "gfx803", "gfx950", "gfx1030", "gfx1100", "gfx1250"] {
        let target: Target = target.parse().unwrap();
        let mut code = Vec::new();
        for sample in (1..=2).flat_map(|seed| Instruction::samples(target, seed)) {
            // With a bit flipped, most of its phrases are known, but it may be no instruction.
            let mut changed = sample.encode().to_vec();
            changed[code.len() / 4 % sample.size()] ^= 1 << (code.len() / 12 % 8);
            code.extend([&sample.encode()[..], &changed, &sample.encode()].concat());
        }
        let text = listing(target, &code);
        let mut lines = text.lines().map(str::trim);
        for decoded in Instruction::decode_all(target, &code) {
            let line = lines.next().unwrap();
            match decoded {
                Ok((_, instruction)) => assert_eq!(line, instruction.to_string(), "{target}"),
                Err(error) => assert!(line.ends_with(error.message()), "{target}: {line}"),
            }
        }
        assert_eq!(lines.next(), None);
    }
}
