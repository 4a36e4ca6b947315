//! An ELF file or a bundle is refused or listed. A listing that assembles keeps the size of the code.

#![no_main]

use isaforge_amdgpu::{Bundle, CodeObject};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Bundle::decode(bytes).map(|bundle| bundle.entries().count());
    let Ok(object) = CodeObject::decode(bytes) else { return };
    object.kernels().for_each(|kernel| drop((kernel.blocks(), kernel.arguments().count())));
    let listing = object.to_string();
    let Ok(again) = CodeObject::parse(&listing) else { return };
    // A linked object's addresses become relocations, and a second `.text` may come first.
    if let (Some(code), 1) = (object.section(".text"), listing.matches(".section\t.text,").count())
    {
        let new = again.section(".text").unwrap();
        // A 32-bit distance that is added to a 64-bit address comes back as 64 bits.
        let may_grow = listing.contains("@rel64") && new.len() > code.len();
        assert!(
            new == code
                || object.is_linked() && (new.len() == code.len() || may_grow)
                || listing.contains("G\","),
            "{listing}"
        );
    }
});
