//! Analyses and passes on modules with a few wrong words: none panics, and none breaks a sound module.

mod exercise;

use isaforge_spirv::{Module, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const FIXTURES: [&str; 6] = [
    include_str!("fixtures/shader.spvasm"),
    include_str!("fixtures/vertex.spvasm"),
    include_str!("fixtures/fragment.spvasm"),
    include_str!("fixtures/debug.spvasm"),
    include_str!("fixtures/link-user.spvasm"),
    include_str!("fixtures/link-library.spvasm"),
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_wrong_operand_or_opcode_is_survived(
        fixture in 0..FIXTURES.len(),
        changes in prop::collection::vec((any::<prop::sample::Index>(), 0..6_usize, 0..80_u32), 0..4),
    ) {
        let original = parse(FIXTURES[fixture]).unwrap();
        let mut words = original.to_words();
        for (instruction, position, value) in changes {
            let instruction = original.instruction(instruction.index(original.instructions().len())).unwrap();
            let position = position % instruction.words().len();
            let word = &mut words[instruction.offset() / 4 + position];
            *word = if position == 0 { *word & 0xffff_0000 | value } else { value };
        }
        exercise::analyses_and_passes(&Module::from_words(&words).unwrap());
    }
}
