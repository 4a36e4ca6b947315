//! Data that users stored must go on loading.
#![cfg(feature = "serde")]

use isaforge_amdgpu::{Instruction, Target, WaveSize};

#[test]
fn serde_stores_the_target_and_the_text() {
    let stored = r#"{"target":"gfx1100:wave64","text":"v_cmp_lt_f32_e32 vcc, 0x3fc00000, v7"}"#;
    let target = Target::GFX1100.with_wave_size(WaveSize::Wave64).unwrap();
    let compare = Instruction::parse(target, "v_cmp_lt_f32 vcc, 1.5, v7").unwrap();
    assert_eq!(serde_json::to_string(&compare).unwrap(), stored);
    assert_eq!(serde_json::from_str::<Instruction>(stored).unwrap(), compare);
    assert!(serde_json::from_str::<Instruction>(&stored.replace("wave64", "wave16")).is_err());
}
