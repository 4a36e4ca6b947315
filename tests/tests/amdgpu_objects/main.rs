//! Whole AMDGPU files against llvm-mc, llc and ld.lld.

mod debug;
mod descriptors;
mod editor;
mod flow;
mod linker;

use std::collections::{BTreeMap, BTreeSet};

use isaforge_amdgpu::{Bundle, CodeObject, Instruction, Value};
use isaforge_tests::{output_of, workspace_path};
use object::read::elf::ElfFile64;
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget,
    SectionKind,
};

const TARGETS: [&str; 9] = [
    "gfx700",
    "gfx802",
    "gfx900",
    "gfx942",
    "gfx1030",
    "gfx1100",
    "gfx1201",
    "gfx1250",
    "gfx11-generic",
];

type Elf<'a> = ElfFile64<'a, LittleEndian>;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(workspace_path("tests/fixtures/amdgpu").join(name)).unwrap()
}

fn compile(name: &str, target: &str, options: &[&str]) -> String {
    let arguments = [&["-mcpu", target], options].concat();
    String::from_utf8(output_of("llc-22", &arguments, &fixture(name))).unwrap()
}

/// Compiler output, with far branches too, and a kernel written by hand.
fn sources() -> Vec<String> {
    let plain = TARGETS.map(|target| compile("program.ll", target, &[]));
    let far = ["gfx900", "gfx1250"]
        .map(|target| compile("program.ll", target, &["-amdgpu-s-branch-bits=4"]));
    let others = [
        compile("program.ll", "gfx1100", &["-O0", "-mattr=+wavefrontsize64"]),
        String::from_utf8(fixture("tuned.s")).unwrap(),
    ];
    [&plain[..], &far, &others].concat()
}

fn llvm_mc(text: &str) -> Vec<u8> {
    let id = text.split(".amdgcn_target \"").nth(1).unwrap().split('"').next().unwrap();
    let (triple, rest) = id.split_once("--").unwrap();
    let mut words = rest.split(':');
    let processor = words.next().unwrap();
    let mut features: Vec<_> = words
        .map(|word| format!("{1}{0}", &word[..word.len() - 1], &word[word.len() - 1..]))
        .collect();
    features.extend(text.contains("wavefront_size32 0").then(|| "+wavefrontsize64".into()));
    let features = format!("-mattr={}", features.join(","));
    output_of(
        "llvm-mc-22",
        &["-triple", triple, "-mcpu", processor, &features, "-filetype=obj"],
        text.as_bytes(),
    )
}

fn assemble(text: &str) -> Vec<u8> {
    CodeObject::parse(text).unwrap_or_else(|errors| panic!("{errors}\n{text}")).encode()
}

fn listing(file: &[u8]) -> String {
    CodeObject::decode(file).unwrap().to_string()
}

fn link(object: &[u8]) -> Vec<u8> {
    output_of("ld.lld-22", &["-shared", "/dev/stdin", "-o", "-"], object)
}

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
fn assert_same_facts(ours: &[u8], theirs: &[u8], text: &str) {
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

/// The section and the offset of `address`. Linkers order `.bss` as they like, so a place there is
/// named by its variable.
fn place(elf: &Elf<'_>, address: u64) -> Option<String> {
    let holds = |start: u64, size: u64| start != 0 && (start..start + size).contains(&address);
    let section = elf.sections().find(|section| holds(section.address(), section.size()))?;
    let variable = elf.symbols().find(|symbol| holds(symbol.address(), symbol.size()));
    Some(match variable.filter(|_| section.name() == Ok(".bss")) {
        Some(variable) => format!("{}+{}", variable.name().unwrap(), address - variable.address()),
        None => format!("{}+{}", section.name().unwrap(), address - section.address()),
    })
}

const INSERTED: &str = "s_nop 13";

/// What each branch, each address built in code and each kernel descriptor of a linked object
/// points at. A place in code is its function and the number of the instruction there, not counting
/// the inserted ones and padding.
fn destinations(file: &[u8]) -> Vec<String> {
    let (elf, object) = (Elf::parse(file).unwrap(), CodeObject::decode(file).unwrap());
    let mut places: BTreeMap<u64, String> = BTreeMap::new();
    let mut code: Vec<(u64, Instruction)> = Vec::new();
    for function in object.functions() {
        let mut count = 0;
        for (offset, instruction) in function.instructions().map(Result::unwrap) {
            places.insert(
                function.address() + offset as u64,
                format!("{} #{count}", function.name()),
            );
            if ![INSERTED, "s_nop 0"].contains(&&*instruction.to_string()) {
                code.push((function.address() + offset as u64, instruction));
                count += 1;
            }
        }
    }
    for (slot, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        if let RelocationTarget::Symbol(index) = relocation.target() {
            let symbol = elf.dynamic_symbol_table().unwrap().symbol_by_index(index).unwrap();
            places.insert(slot, format!("slot of {}", symbol.name().unwrap()));
        }
    }
    let name =
        |address: u64| places.get(&address).cloned().or_else(|| place(&elf, address)).unwrap();
    let literal = |instruction: &Instruction| {
        instruction.operands().find_map(|operand| {
            if let Value::Literal(bits) = operand.value { Some(bits) } else { None }
        })
    };
    let mut found = Vec::new();
    for (index, (address, instruction)) in code.iter().enumerate() {
        let mnemonic = instruction.descriptor().name().replace('_', "");
        let (end, mut literals) = (
            address + instruction.size() as u64,
            code[index..].iter().filter_map(|(_, next)| literal(next)),
        );
        if mnemonic.starts_with("sgetpc") || mnemonic.starts_with("saddpc") {
            found.push(name(end.wrapping_add_signed((literals.next().unwrap() as i32).into())));
        }
        found.extend(instruction.branch_target(*address).map(name));
    }
    for symbol in elf.symbols().filter(|symbol| symbol.name().unwrap().ends_with(".kd")) {
        let section = elf.section_by_index(symbol.section_index().unwrap()).unwrap();
        let field = section.data_range(symbol.address() + 16, 8).unwrap().unwrap();
        let entry = symbol.address().wrapping_add(u64::from_le_bytes(field.try_into().unwrap()));
        assert_eq!(entry % 256, 0);
        found.push(name(entry));
    }
    found.sort();
    found
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_address_survives_an_instruction_inserted_before_each() {
    for text in sources() {
        let first = link(&assemble(&text));
        let edit = |line: &str| match line
            .strip_prefix('\t')
            .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
        {
            true => format!("\t{INSERTED}\n{line}\n"),
            false => format!("{line}\n"),
        };
        let edited: String = listing(&first).lines().map(edit).collect();
        let (second, before) = (link(&assemble(&edited)), destinations(&first));
        assert!(before.len() >= 5 && second.len() > first.len());
        assert_eq!(before, destinations(&second), "{edited}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn clangs_bundles_are_read_plain_and_compressed() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let objects = ["gfx900", "gfx1100"].map(|target| {
        let file = link(&assemble(&compile("program.ll", target, &[])));
        std::fs::write(path(target), &file).unwrap();
        file
    });
    let targets = "--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx900,hipv4-amdgcn-amd-amdhsa--gfx1100";
    let common = [
        "--type=o",
        targets,
        "--input=/dev/null",
        "--input",
        &path("gfx900"),
        "--input",
        &path("gfx1100"),
        "--output",
        &path("all"),
    ];
    for options in [&["--bundle-align=4096"][..], &["--compress"]] {
        output_of("clang-offload-bundler-22", &[&common, options].concat(), b"");
        let file = std::fs::read(path("all")).unwrap();
        assert!(Bundle::decode(&file).unwrap().entries().map(|(_, bytes)| bytes).eq(&objects));
        assert!(Bundle::decode(&file[..file.len() - 1]).is_err());
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_highest_vgpr_is_the_compilers_count() {
    for target in TARGETS {
        let file = link(&assemble(&compile("program.ll", target, &[])));
        let object = CodeObject::decode(&file).unwrap();
        let kernel = object.kernels().find(|kernel| kernel.name() == "scale").unwrap();
        assert_eq!(Some(highest_vgpr::count(&kernel).unwrap()), kernel.vgpr_count(), "{target}");
        assert_eq!((kernel.lds_size(), kernel.arguments().nth(1).unwrap().offset), (256, 8));
    }
}

#[path = "../../../crates/amdgpu/examples/highest_vgpr.rs"]
#[allow(dead_code, reason = "the example's `main`")]
mod highest_vgpr;
