//! Line tables and call frames against those of llvm-mc, as llvm-dwarfdump shows them.

use isaforge_amdgpu::{CodeObject, Editor};
use isaforge_tests::output_of;

use super::linker::{our_link, their_link};
use super::{assemble, fixture, listing, llvm_mc};

/// A fixture, compiled with a line for each of its instructions, in a version of DWARF.
fn with_lines(name: &str, target: &str, version: &str) -> String {
    let module = output_of("opt-22", &["-passes=debugify"], &fixture(name));
    let arguments = ["-mcpu", target, "-dwarf-version", version];
    String::from_utf8(output_of("llc-22", &arguments, &module)).unwrap()
}

fn dump(file: &[u8], section: &str) -> String {
    String::from_utf8(output_of("llvm-dwarfdump-22", &[section, "-"], file)).unwrap()
}

/// The rows of the line table, and the names of its files.
fn rows(file: &[u8]) -> Vec<String> {
    let is_wanted = |line: &&str| {
        line.starts_with("0x") || line.contains(" name: ") || line.contains("md5_checksum")
    };
    dump(file, "--debug-line").lines().filter(is_wanted).map(str::to_owned).collect()
}

/// The range and the rules of each function, without the offsets of the entries and their padding.
fn frames(file: &[u8]) -> Vec<String> {
    let dumped = dump(file, "--debug-frame");
    let ranges_and_rows =
        dumped.lines().filter(|line| line.contains(" pc=") || line.contains(": CFA="));
    ranges_and_rows.map(|line| line.rsplit(" pc=").next().unwrap().to_owned()).collect()
}

fn texts() -> [String; 3] {
    let by_hand = String::from_utf8(fixture("lines.s")).unwrap();
    [with_lines("program.ll", "gfx900", "4"), with_lines("program.ll", "gfx1100", "5"), by_hand]
}

#[test]
#[ignore = "needs LLVM 22"]
fn line_tables_and_frames_are_llvms_also_through_a_listing() {
    for text in texts() {
        let (ours, theirs) = (assemble(&text), llvm_mc(&text));
        assert!(rows(&theirs).len() > 8 && !frames(&theirs).is_empty());
        assert_eq!(rows(&ours), rows(&theirs));
        assert_eq!(frames(&ours), frames(&theirs));
        assert_eq!(dump(&ours, "--debug-info"), dump(&theirs, "--debug-info"));
        let again = assemble(&listing(&theirs));
        assert_eq!(rows(&again), rows(&theirs));
        assert_eq!(dump(&again, "--debug-info"), dump(&theirs, "--debug-info"));
    }
}

/// Each instruction of a linked object with the line that LLVM finds for its address.
fn lines_of_instructions(file: &[u8]) -> Vec<String> {
    let parse = |row: &String| {
        let mut columns = row.strip_prefix("0x")?.split_whitespace();
        let address = u64::from_str_radix(columns.next()?, 16).unwrap();
        (!row.contains("end_sequence")).then(|| (address, columns.next().unwrap().to_owned()))
    };
    let lines: std::collections::BTreeMap<u64, String> =
        rows(file).iter().filter_map(parse).collect();
    let mut found = Vec::new();
    for function in CodeObject::decode(file).unwrap().functions() {
        for (offset, instruction) in function.instructions().map(Result::unwrap) {
            let line =
                lines.range(function.address()..=function.address() + offset as u64).next_back();
            let mnemonic = instruction.descriptor().name();
            if !["s_sleep", "s_clause", "s_delay_alu"].contains(&mnemonic) {
                found.push(format!("{mnemonic} {:?}", line.map(|(_, line)| line)));
            }
        }
    }
    found
}

#[test]
#[ignore = "needs LLVM 22"]
fn lines_stay_with_their_instructions_through_a_link_and_an_edit() {
    let files =
        ["program.ll", "library.ll"].map(|name| assemble(&with_lines(name, "gfx1100", "5")));
    let (ours, theirs) = (our_link(&files), their_link(&files));
    let expected = lines_of_instructions(&theirs);
    assert!(expected.iter().filter(|line| line.contains("Some")).count() > 50);
    assert_eq!(lines_of_instructions(&ours), expected);

    let object = CodeObject::decode(&theirs).unwrap();
    let mut editor = Editor::new(&object);
    for function in object.functions() {
        for site in editor.sites(&function) {
            editor.insert_before(&site, "s_sleep 1");
        }
    }
    assert_eq!(lines_of_instructions(&editor.apply().unwrap()), expected);
}
