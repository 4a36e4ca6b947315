//! An ELF file is linked, alone and with itself, or refused. What is linked can be read again. Its
//! line table, its flow and the editor get the same file.

#![no_main]

use isaforge_amdgpu::{CodeObject, Disassembler, Editor, Linker};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(object) = CodeObject::decode(bytes) else { return };
    let disassembler = Disassembler::new().live(true).source_lines(|_| None);
    disassembler.write(&object, std::io::sink()).unwrap();
    let once = Linker::new().allow_undefined(true).input("first", &object);
    for linker in [once.clone(), once.input("second", &object)] {
        if let Ok(file) = linker.link() {
            assert!(CodeObject::decode(&file).unwrap().is_linked());
        }
    }
    let mut editor = Editor::new(&object);
    for function in object.functions().take(4) {
        editor.at_entry(&function, "s_nop 0");
        editor.before_exits(&function, "s_nop 0");
    }
    let _ = editor.apply();
});
