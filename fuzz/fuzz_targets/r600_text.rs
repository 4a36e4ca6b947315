//! Whatever assembles prints as a listing that assembles to the same bytes.

#![no_main]

use isaforge_r600::Code;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(code) = Code::parse(None, text) else { return };
    let (listing, Ok(bytes)) = (code.to_string(), code.encode()) else { return };
    assert_eq!(
        Code::parse(None, &listing).expect(&listing).encode().expect(&listing),
        bytes,
        "{listing}"
    );
});
