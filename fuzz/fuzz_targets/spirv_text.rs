//! Whatever assembles has a listing that assembles to the same module.

#![no_main]

use isaforge_spirv::{Assembler, Disassembler};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let assembler = Assembler::new().preserve_numeric_ids(text.len() % 2 == 0);
    let checked = assembler.check(text);
    let Ok(module) = assembler.parse(text) else { return assert!(checked.is_err()) };
    assert_eq!(assembler.assemble(text), Ok(module.encode()));
    assert!(assembler.try_read(text, text.len() as u64).is_none_or(|read| read == module));

    let listing = Disassembler::new().lossless(true).to_text(&module);
    assert_eq!(isaforge_spirv::parse(&listing).as_ref(), Ok(&module), "{listing}");
    if checked.is_ok() {
        let listing = module.to_string();
        assert_eq!(Assembler::new().check(&listing), Ok(()), "{listing}");
    }
});
