//! Every form of the grammar, through text and back.

use isaforge_ptx::types::{Add, Instruction, Prmt, PrmtMode, Type};
use isaforge_ptx::{Descriptor, Name, Operand, Unparse, sample};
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
            assert!(
                instruction.availability().targets().next().is_some(),
                "no target has {instruction}"
            );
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

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn what_is_read_prints_as_itself(form: prop::sample::Index, picks in prop::collection::vec(any::<u16>(), 64)) {
        let forms: Vec<_> = Descriptor::all().collect();
        let mut picks = picks.iter().cycle();
        let text = sample::unruly(forms[form.index(forms.len())], &mut |count| usize::from(*picks.next().unwrap()) % count);
        if let Ok(instruction) = text.parse::<Instruction>() {
            prop_assert_eq!(instruction.to_string().parse::<Instruction>().unwrap(), instruction);
        }
    }

    #[test]
    fn a_float_keeps_its_bits(single: u32, double: u64) {
        for operand in [Operand::from(f32::from_bits(single)), Operand::from(f64::from_bits(double))] {
            prop_assert_eq!(operand.to_string().parse::<Operand>().unwrap(), operand);
        }
    }
}
