//! Users commit generated code, so what each release wrote must compile and run for good.
//!
//! The files under `frozen` are never written again.

/// Wren, as the first release generated it.
pub mod wren {
    include!("frozen/wren/mod.rs");
}

use wren::types::{Format, Instruction, Opcode, Target};

#[test]
fn the_first_releases_code_still_runs() {
    let load = wren::parser::parse(Target::WREN1, "load r1, -2048(r2)").unwrap();
    assert_eq!(load.encode()[..], [0x80, 0x48, 0, 0x01]);
    assert_eq!(wren::parser::decode(Target::WREN1, &load.encode()), Ok(load));
    assert!(matches!(load.format(), Format::Long(long) if long.imm == 0x800));
    assert!(load.flags().may_load());
    assert_eq!(Opcode::Add.descriptor().summary(), "Adds `s` to `d`.");
    for sample in Target::all().flat_map(|target| Instruction::samples(target, 0)) {
        assert_eq!(Instruction::parse(sample.target(), &sample.to_string()), Ok(sample));
    }
}
