//! Bare code that decodes comes back byte for byte through its listing, and so does an object's.

#![no_main]

use isaforge_r600::{Code, Target};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let through_text = |code: &Code| {
        code.kernels().for_each(|kernel| drop((kernel.blocks(), kernel.gpr_count())));
        let listing = code.to_string();
        Code::parse(None, &listing).expect(&listing).encode().expect(&listing)
    };
    if let Ok(code) = Code::decode_object(None, bytes) {
        assert_eq!(through_text(&code), code.encode().unwrap());
    }
    let [target, bare @ ..] = bytes else { return };
    if let Some(Ok(code)) =
        Target::all().nth(usize::from(*target)).map(|target| Code::decode(target, bare))
    {
        assert_eq!(through_text(&code), bare);
    }
});
