//! Changed grammars, compiled and run in a copy of the SPIR-V crate.

use std::fs;
use std::path::Path;
use std::process::Command;

use isaforge_tests::workspace_path;

const MANIFEST: &str = r#"
[workspace]
members = ["crates/*"]
"#;

const PROGRAM: &str = r#"
pub mod awkward { include!("awkward/mod.rs"); }
use isaforge_spirv::{Builder, Id, Version, parse, types::OpBrandNewACME};

fn main() {
    let module = parse("%a = OpBrandNewACME %t 7 Inline|Pure").unwrap();
    let typed: OpBrandNewACME = module.all().next().unwrap();
    println!("{} {}", module.instruction(0).unwrap(), typed.lane_count);

    let mut builder = Builder::new(Version::LATEST);
    builder.add(awkward::parser2::Set::new(Id(9), 0.5));
    println!("{}", builder.finish().unwrap().instruction(1).unwrap());
}
"#;

const NEW_ROW: &str = r#""instructions": [
    {"opname":"OpBrandNewACME","opcode":60000,"operands":[{"kind":"IdResultType"},{"kind":"IdResult"},
        {"kind":"LiteralInteger","name":"Lane Count"},{"kind":"FunctionControl","quantifier":"?"}]},"#;

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::create_dir_all(to.parent().unwrap()).and_then(|()| fs::copy(from, to)).unwrap();
        return;
    }
    for name in from.read_dir().unwrap().map(|entry| entry.unwrap().file_name()) {
        copy(&from.join(&name), &to.join(&name));
    }
}

#[test]
#[ignore = "compiles the SPIR-V crate again"]
fn a_new_instruction_and_awkward_names_need_no_rust() {
    let folder = tempfile::tempdir().unwrap();
    let at = |path| folder.path().join(path);
    for path in [
        "Cargo.lock",
        "crates/core",
        "crates/spirv/Cargo.toml",
        "crates/spirv/src",
        "grammars/spirv",
    ] {
        copy(&workspace_path(path), &at(path));
    }
    let manifest = fs::read_to_string(workspace_path("Cargo.toml")).unwrap();
    let shared = &manifest[manifest.find("[workspace.package]").unwrap()..];
    fs::write(at("Cargo.toml"), [MANIFEST, shared].concat()).unwrap();

    let core = at("grammars/spirv/spirv.core.grammar.json");
    fs::write(&core, fs::read_to_string(&core).unwrap().replace(r#""instructions": ["#, NEW_ROW))
        .unwrap();
    let generate = |from, to| isaforge_codegen::generate(from).unwrap().write(at(to)).unwrap();
    generate(at("grammars/spirv"), "crates/spirv/src/generated");
    generate(workspace_path("codegen/tests/awkward_set"), "crates/spirv/examples/awkward");
    fs::write(at("crates/spirv/examples/show.rs"), PROGRAM).unwrap();

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--offline", "--quiet", "--example", "show"]).current_dir(&folder);
    let done = cargo.env("CARGO_TARGET_DIR", at("target")).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    let expected = "%2 = OpBrandNewACME %1 7 Inline|Pure 7\n%2 = OpExtInst %9 %1 SET 0.5\n";
    assert_eq!(String::from_utf8_lossy(&done.stdout), expected);
}
