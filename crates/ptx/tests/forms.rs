//! Every form of the grammar, through text and back.

use isaforge_ptx::types::{Add, Instruction, Prmt, PrmtMode, Type};
use isaforge_ptx::unparser::ToTokens;
use isaforge_ptx::{Descriptor, ErrorKind, Name, Operand, Unparse, sample};
use proptest::prelude::*;

#[test]
fn every_modifier_of_every_form_round_trips() {
    for form in Descriptor::all() {
        for text in sample::covering(form).into_iter().chain([sample::random(form, &mut |_| 0)]) {
            let instruction: Instruction =
                text.parse().unwrap_or_else(|error| panic!("{text}: {error}"));
            assert_eq!(
                (instruction.descriptor().name(), instruction.to_string()),
                (form.name(), text)
            );
            instruction.validate().unwrap();
            let tokens: String =
                instruction.to_tokens().into_iter().map(|token| token.text).collect();
            assert_eq!(tokens, instruction.to_string().replace(' ', ""));
            assert!(
                instruction.availability().targets().next().is_some(),
                "no target has {instruction}"
            );
        }
    }
}

/// `Clone` and `PartialEq` go through a form's parts, and `Debug` is derived from its fields.
#[test]
fn a_clone_has_the_same_fields_and_equals_no_other_sample() {
    for form in Descriptor::all() {
        let samples = sample::covering(form).into_iter().map(|text| text.parse().unwrap());
        let samples: Vec<Instruction> = samples.collect();
        for (index, instruction) in samples.iter().enumerate() {
            let clone = instruction.clone();
            assert_eq!(format!("{clone:?}"), format!("{instruction:?}"));
            assert_eq!(samples.iter().position(|other| *other == clone), Some(index), "{clone}");
        }
    }
}

#[test]
fn a_form_unparses_to_tokens_and_an_edit_is_validated() {
    let name: Name = "%r".parse().unwrap();
    let prmt = Prmt::new(&name, &name, 1, -2).with_mode(PrmtMode::Ecl);
    let tokens: Vec<String> = prmt.unparse_tokens().into_iter().map(|token| token.text).collect();
    assert_eq!(tokens.concat(), "prmt.b32.ecl%r,%r,1,-2;");
    assert!(Instruction::from(Add::new(Type::S32, &name, &name, 1).with_sat()).validate().is_ok());
    assert!(Instruction::from(Add::new(Type::U64, &name, &name, 1).with_sat()).validate().is_err());
}

#[test]
fn a_form_is_read_printed_and_converted() {
    let prmt: Prmt = "prmt.b32.f4e d, a, b, (1 + 2) * -3".parse().unwrap();
    assert_eq!(prmt.to_string(), "prmt.b32.f4e d, a, b, (1 + 2) * -3;");
    let tokens = Vec::from_iter(prmt.to_tokens().into_iter().map(|token| token.text));
    assert_eq!(tokens.join(" "), "prmt .b32 .f4e d , a , b , ( 1 + 2 ) * - 3 ;");
    assert_eq!(Prmt::try_from(Instruction::from(prmt.clone())), Ok(prmt));
    let error = "add.s32 d, a, b;".parse::<Prmt>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Form);
    assert_eq!(error.message(), "`add.s32 d, a, b;` has the form `Add`, not `Prmt`");
}

/// The samples ignore the grammar's rules, so the parser must take some and refuse others.
#[test]
fn what_is_read_prints_as_itself() {
    let mut state = 1_u64;
    let mut pick = |count: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % count
    };
    let (mut read, mut refused) = (0, 0);
    for form in Descriptor::all().flat_map(|form| [form; 6]) {
        match sample::unruly(form, &mut pick).parse::<Instruction>() {
            Ok(instruction) => {
                assert_eq!(instruction.to_string().parse(), Ok(instruction));
                read += 1;
            }
            Err(_) => refused += 1,
        }
    }
    assert!(read > 1000 && refused > 200, "{read} were read, and {refused} refused");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn a_float_keeps_its_bits(single: u32, double: u64) {
        for operand in [Operand::from(f32::from_bits(single)), Operand::from(f64::from_bits(double))] {
            prop_assert_eq!(operand.to_string().parse::<Operand>().unwrap(), operand);
        }
    }
}

/// `format` copies plain instructions without building them, and must not differ for that.
#[test]
fn formatting_an_instruction_gives_what_parsing_and_printing_do() {
    let changes = [
        ("", ""),
        ("%r0", "7"),
        ("%r1", "-12"),
        ("%r1", "010"),
        ("%r1", "99999999999999999999"),
        ("%r1", "1U"),
        ("%r1", "_"),
        ("%r0", "WARP_SZ"),
        ("%r0", "%r0.x"),
        ("%f1", "0f3F800000"),
        ("%f1", "0f3f800000"),
        ("%f1", "0f3F8000001"),
        ("%f1", "1.50"),
        ("0]", "0+-8]"),
        ("0]", "0 + 8]"),
        ("%r1", "[%r1]"),
        ("%r1", "{ %r1 ,a}"),
        (", ", "\n,"),
        (", ", " "),
        (";", ", ;"),
        (";", " /* in */ ; // after"),
        (" ", ""),
    ];
    let mut formatted = 0;
    for sample in Descriptor::all().flat_map(|form| sample::covering(form).into_iter().take(3)) {
        for (from, to) in changes.into_iter().filter(|(from, _)| sample.contains(from)) {
            let line = sample.replacen(from, to, 1);
            let text =
                format!(".version 9.0 .entry k() {{ {line} {{ ret; @!p\t{line} L: exit; }} }}");
            let printed = isaforge_ptx::parse(&text).map(|module| module.to_string());
            formatted += usize::from(printed.is_ok());
            assert_eq!(isaforge_ptx::format(&text), printed, "{line}");
        }
    }
    assert!(formatted > 2000);
}
