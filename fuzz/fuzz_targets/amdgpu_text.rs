//! Whatever assembles makes a sound ELF file, whose listing assembles to the same code.

#![no_main]

use isaforge_amdgpu::{Assembler, CodeObject, Target};

/// Larger objects only slow the search down.
const MAX_SIZE: usize = 1 << 16;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut assembler = Assembler::new().files(|_| Ok(text.into()));
    if !text.contains(".amdgcn_target") {
        assembler =
            assembler.target([Target::GFX600, Target::GFX90A, Target::GFX1250][text.len() % 3]);
    }
    let Ok(object) = assembler.parse(text) else { return };
    let file = object.encode();
    if file.len() < MAX_SIZE {
        let listing = CodeObject::decode(&file).unwrap().to_string();
        assert_eq!(
            CodeObject::parse(&listing).expect(&listing).section(".text"),
            object.section(".text"),
            "{listing}"
        );
    }
});
