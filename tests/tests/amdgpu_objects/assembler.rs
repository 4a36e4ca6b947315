//! The assembler and the listing against llvm-mc.

use std::collections::BTreeSet;

use isaforge_amdgpu::CodeObject;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind};

use super::{Elf, assemble, compile, fixture, link, listing, llvm_mc, sources};

/// The header, the sections, the symbols and the relocations, in a form that hides their order.
fn facts(file: &[u8]) -> BTreeSet<String> {
    let elf = Elf::parse(file).unwrap();
    let section_name = |index| elf.section_by_index(index).unwrap().name().unwrap();
    let describe = |symbol: object::read::elf::ElfSymbol64<'_, '_, LittleEndian>| {
        let (name, section) = (symbol.name().unwrap(), symbol.section_index().map(section_name));
        format!("{name} {section:?} {:#x} {} {:?}", symbol.address(), symbol.size(), symbol.flags())
    };
    let mut facts: BTreeSet<String> = elf.symbols().map(describe).collect();
    // LLVM lists a counter of registers once the text has assigned it.
    facts.retain(|fact| !fact.starts_with(".amdgcn."));
    facts.insert(format!("{:?}", elf.flags()));
    for section in elf.sections().filter(|section| {
        section.kind() != SectionKind::Metadata && section.name() != Ok(".llvm_addrsig")
    }) {
        let (name, data) = (section.name().unwrap(), section.data().unwrap());
        facts.insert(format!(
            "{name} {:?} {} {} {data:02x?}",
            section.flags(),
            section.align(),
            section.size()
        ));
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else {
                panic!("{relocation:?}")
            };
            let symbol = describe(elf.symbol_by_index(index).unwrap());
            facts.insert(format!(
                "{name}+{offset:#x} {:?} {symbol} {:+}",
                relocation.flags(),
                relocation.addend()
            ));
        }
    }
    facts
}

#[track_caller]
pub(super) fn assert_same_facts(ours: &[u8], theirs: &[u8], text: &str) {
    let (ours, theirs) = (facts(ours), facts(theirs));
    let (only_ours, only_theirs) =
        (Vec::from_iter(ours.difference(&theirs)), Vec::from_iter(theirs.difference(&ours)));
    assert!(
        ours == theirs,
        "{}\nours: {only_ours:#?}\ntheirs: {only_theirs:#?}",
        text.lines().find(|line| line.contains("gfx")).unwrap()
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn objects_have_llvms_sections_symbols_and_relocations() {
    let shaders = ["gfx900", "gfx1100"].map(|target| compile("shader.ll", target, &[]));
    // Outside HSA, addends stand in the bytes.
    let shaders =
        [&shaders[..], &[compile("library.ll", "gfx900", &["-mtriple=amdgcn--amdpal"])]].concat();
    let corners = String::from_utf8(fixture("corners.s")).unwrap();
    for text in sources().iter().chain(&shaders).chain([&corners]) {
        let theirs = llvm_mc(text);
        assert_same_facts(&assemble(text), &theirs, text);
        assert_same_facts(&assemble(&listing(&theirs)), &theirs, text);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_linked_object_comes_back_through_its_listing() {
    for text in sources() {
        let first = link(&assemble(&text));
        let second = link(&assemble(&listing(&first)));
        let [first, second] = [&first, &second].map(|file| CodeObject::decode(file).unwrap());
        for name in [".text", ".rodata", ".note", ".data"] {
            assert!(
                first.section(name).is_some() && first.section(name) == second.section(name),
                "{name} of\n{first}"
            );
        }
    }
}
