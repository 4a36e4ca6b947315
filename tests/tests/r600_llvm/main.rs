//! R600 against `llc`: what we decode from its objects is what its listings say, line by line.

mod machine_ir;
mod spelling;

use std::collections::BTreeSet;

use isaforge_r600::{Code, Opcode, Target};
use isaforge_tests::{run_tool, workspace_path};

fn llc(target: Target, flags: &[&str], source: &str) -> Vec<u8> {
    let processor = format!("-mcpu={target}");
    let args = [&["-mtriple=r600", &processor, "-o", "-"], flags].concat();
    let done = run_tool("llc-22", &args, source.as_bytes());
    assert!(done.status.success(), "{target}: {}", String::from_utf8_lossy(&done.stderr));
    done.stdout
}

/// Compiles `source` to a listing and to an object, compares them, and gives the decoded code.
fn compare(target: Target, flags: &[&str], source: &str) -> Code {
    let listing = String::from_utf8(llc(target, flags, source)).unwrap();
    let object = llc(target, &[flags, &["-filetype=obj"]].concat(), source);
    let code = Code::decode_object(None, &object).unwrap();
    assert_eq!(code.target, target);

    let theirs = spelling::lines_of_listing(&listing);
    let ours: Vec<_> = code.programs.iter().flat_map(spelling::lines_of_program).collect();
    let wrong: Vec<_> = theirs.iter().zip(&ours).filter(|(theirs, ours)| theirs != ours).collect();
    assert!(wrong.is_empty(), "{target}, LLVM's line and ours: {wrong:#?}");
    assert_eq!(theirs.len(), ours.len(), "{target}");

    let text = run_tool("llvm-objcopy-22", &["-O", "binary", "-j", ".text", "-", "-"], &object);
    let again = Code::parse(None, &code.to_string()).unwrap().encode().unwrap();
    assert!(again == text.stdout, "{target}: the listing does not assemble to `.text`");
    code
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(workspace_path(&format!("tests/fixtures/r600/{name}.ll"))).unwrap()
}

#[test]
#[ignore = "needs llc-22"]
fn instructions_agree_with_the_listings_and_the_docs_name_them() {
    let mut confirmed = BTreeSet::new();
    for target in Target::all() {
        let has_kernels = Opcode::MemRat.context(target).is_some();
        let names = ["arithmetic", "flow", "textures"].into_iter();
        let names = names.chain(has_kernels.then_some("kernels"));
        let compiled = names.map(|name| compare(target, &[], &fixture(name)));
        let given = compare(target, machine_ir::FLAGS, &machine_ir::for_target(target));
        for code in compiled.chain([given]) {
            let instructions = code.kernels().flat_map(|kernel| kernel.instructions());
            confirmed.extend(instructions.map(|placed| placed.descriptor().name()));
        }
    }
    assert!(confirmed.iter().copied().eq(include_str!("confirmed.txt").lines()), "{confirmed:?}");
    let count = format!("{} of the {} opcodes", confirmed.len(), Opcode::ALL.len());
    let docs = std::fs::read_to_string(workspace_path("docs/r600.md")).unwrap();
    assert!(docs.contains(&count), "docs/r600.md should say {count}");
}
