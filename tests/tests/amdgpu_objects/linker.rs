//! The linker against `ld.lld -shared`.

use std::collections::BTreeSet;

use isaforge_amdgpu::{CodeObject, Instruction, Linker, Value};
use isaforge_tests::{output_of, run_tool};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol, ObjectSymbolTable, RelocationTarget, elf};

use super::addresses::{self, destinations};
use super::{Elf, TARGETS, assemble, compile, sources};

pub(super) fn our_link(files: &[Vec<u8>]) -> Vec<u8> {
    let objects: Vec<_> = files.iter().map(|file| CodeObject::decode(file).unwrap()).collect();
    let linker = objects.iter().fold(Linker::new(), |linker, object| linker.input("input", object));
    linker.allow_undefined(true).link().unwrap()
}

pub(super) fn their_link(files: &[Vec<u8>]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let mut arguments = vec!["-shared".to_owned(), "-o".into(), "-".into()];
    for (number, file) in files.iter().enumerate() {
        let path = folder.path().join(format!("{number}.o"));
        std::fs::write(&path, file).unwrap();
        arguments.push(path.to_str().unwrap().into());
    }
    output_of("ld.lld-22", &Vec::from_iter(arguments.iter().map(String::as_str)), b"")
}

/// What a loader sees, with each address as a section and an offset.
fn loaded(file: &[u8]) -> BTreeSet<String> {
    let elf = Elf::parse(file).unwrap();
    let place = |address: u64| addresses::place(&elf, address);
    let mut facts = BTreeSet::from([format!("{:?} {:?}", elf.flags(), elf.kind())]);
    for symbol in elf.dynamic_symbols() {
        let (name, size) = (symbol.name().unwrap(), symbol.size());
        facts.insert(format!("{name} {:?} {size} {:?}", place(symbol.address()), symbol.flags()));
    }
    for (address, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        let target = match relocation.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = elf.dynamic_symbol_table().unwrap().symbol_by_index(index).unwrap();
                format!("{}{:+}", symbol.name().unwrap(), relocation.addend())
            }
            _ => place(relocation.addend() as u64).unwrap(),
        };
        facts.insert(format!("{:?} {:?} {target}", place(address), relocation.flags()));
    }
    for segment in elf.elf_program_headers() {
        facts.insert(format!(
            "{:?} {:?}",
            segment.p_type(LittleEndian),
            segment.p_flags(LittleEndian)
        ));
    }
    let object = CodeObject::decode(file).unwrap();
    for kernel in object.kernels() {
        let arguments = Vec::from_iter(kernel.arguments());
        facts.insert(format!(
            "{} {:?} {:?} {arguments:?}",
            kernel.name(),
            kernel.allocation(),
            kernel.vgpr_count()
        ));
    }
    for function in object.functions() {
        // A literal may be an address, which `destinations` judges.
        let has_literal = |instruction: &Instruction| {
            instruction.operands().any(|operand| matches!(operand.value, Value::Literal(_)))
        };
        let code = function.instructions().map(|decoded| match decoded.unwrap() {
            (_, instruction) if has_literal(&instruction) => instruction.opcode().to_string(),
            (_, instruction) => instruction.to_string(),
        });
        facts.insert(format!("{} {:?}", function.name(), Vec::from_iter(code)));
    }
    facts.insert(format!("{:?} {:?}", object.section(".data"), destinations(file)));
    facts
}

/// Looks every defined symbol up in both hash tables, and has LLVM check the file's structure.
fn assert_sound(file: &[u8]) {
    let header = elf::FileHeader64::<LittleEndian>::parse(file).unwrap();
    let sections = header.sections(LittleEndian, file).unwrap();
    let symbols = sections.symbols(LittleEndian, file, elf::SHT_DYNSYM).unwrap();
    let (hash, _) = sections.hash(LittleEndian, file).unwrap().unwrap();
    let (gnu_hash, _) = sections.gnu_hash(LittleEndian, file).unwrap().unwrap();
    let versions = Default::default();
    for symbol in
        Elf::parse(file).unwrap().dynamic_symbols().filter(|symbol| !symbol.is_undefined())
    {
        let name = symbol.name_bytes().unwrap();
        assert!(
            hash.find(LittleEndian, name, elf::hash(name), None, &symbols, &versions).is_some()
        );
        assert!(
            gnu_hash
                .find(LittleEndian, name, elf::gnu_hash(name), None, &symbols, &versions)
                .is_some()
        );
    }
    for segment in header.program_headers(LittleEndian, file).unwrap() {
        let distance = segment.p_vaddr(LittleEndian) - segment.p_offset(LittleEndian);
        assert_eq!(distance % segment.p_align(LittleEndian).max(1), 0);
    }
    let read = run_tool("llvm-readelf-22", &["--all", "-"], file);
    assert_eq!(String::from_utf8_lossy(&read.stderr), "");
}

fn assert_links_as_lld(files: &[Vec<u8>]) {
    let ours = our_link(files);
    assert_sound(&ours);
    let (ours, theirs) = (loaded(&ours), loaded(&their_link(files)));
    let differences = Vec::from_iter(ours.symmetric_difference(&theirs));
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn one_object_links_as_with_lld() {
    for text in sources() {
        assert_links_as_lld(&[assemble(&text)]);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn two_objects_link_as_with_lld() {
    for target in TARGETS {
        let [program, library] =
            ["program.ll", "library.ll"].map(|name| assemble(&compile(name, target, &[])));
        assert_links_as_lld(&[program.clone(), library.clone()]);
        assert_links_as_lld(&[library, program]);
    }
}
