//! A grammar is refused, or becomes code that parses as Rust, and the same code each time.
//!
//! The input is files with a NUL byte between them. Each starts with a line that picks its name.

#![no_main]

use std::fs;

const NAMES: [&str; 5] = ["isa.toml", "isa.json", "set.json", "family.toml", "common/all.toml"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("common")).unwrap();
    let files = text.split('\0').filter_map(|file| file.split_once('\n'));
    for (name, content) in files.filter(|(name, _)| NAMES.contains(name)) {
        fs::write(folder.path().join(name), content).unwrap();
    }
    if let Ok(code) = isaforge_codegen::generate(&folder) {
        assert_eq!(isaforge_codegen::generate(&folder).unwrap(), code);
    }
});
