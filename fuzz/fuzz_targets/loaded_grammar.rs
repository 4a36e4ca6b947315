//! A grammar that is read at run time is refused, or lists any bytes as text that assembles to them.
//!
//! The input is an `isa.toml`, a program and some code, with a NUL byte between them.

#![no_main]

use isaforge_asm::program::{Assembler, disassemble};
use isaforge_core::bits::Flow;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(3, |&byte| byte == 0);
    let [grammar, program, code] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("isa.toml"), grammar).unwrap();
    let Ok(loaded) = isaforge_codegen::load(&folder) else { return };
    let processor = loaded.architecture.default_processor();
    Assembler::new(processor).run(&String::from_utf8_lossy(program));
    Flow::new(processor, code).liveness();

    let mut listing = Vec::new();
    disassemble(processor, code, &mut listing).unwrap();
    let listing = String::from_utf8(listing).unwrap();
    let again = Assembler::new(processor).run(&listing);
    again.result.expect(&listing);
    assert_eq!(again.sections[0].bytes, code, "{listing}");
});
