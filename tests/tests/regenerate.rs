//! Changed grammars, compiled and run in a copy of the workspace.

use std::fs;

use isaforge_tests::{cargo, copy, workspace_path};

/// A file under `grammars`, a text in it, and what is put after that text.
const ADDITIONS: [[&str; 3]; 4] = [
    ["ptx/prmt.toml", r#""rc16""#, r#", "rc32""#],
    [
        "amdgpu/opcodes/scalar.toml",
        "[opcodes]",
        "\nzz_new_b32 = { is = \"sop1(b32, b32)\", op = { gfx9 = 200 } }",
    ],
    ["r600/alu.toml", "[opcodes]", "\nZZ_NEW = { is = \"op2\", op = { cayman = 0x7f } }"],
    [
        "spirv/spirv.core.grammar.json",
        r#""instructions": ["#,
        r#"{"opname":"OpBrandNewACME","opcode":60000,"operands":[{"kind":"IdResultType"},{"kind":"IdResult"},
        {"kind":"LiteralInteger","name":"Lane Count"},{"kind":"FunctionControl","quantifier":"?"}]},"#,
    ],
];

const PROGRAM: &str = r#"
#![deny(unused)]
pub mod set { include!("set/mod.rs"); }
pub mod bits { include!("bits/mod.rs"); }
use isaforge_spirv::{Builder, Id, Version, parse, types::OpBrandNewACME};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    use isaforge_ptx::types::{Instruction::Prmt, PrmtMode};
    let prmt = "prmt.rc32.b32 a, b, c, d;".parse()?;
    println!("{prmt} {}", matches!(&prmt, Prmt(it) if it.mode == Some(PrmtMode::Rc32)));

    use isaforge_amdgpu as amd;
    let bytes = amd::Instruction::parse(amd::Target::GFX900, "zz_new_b32 s1,2")?.encode();
    println!("{} {:02x?}", amd::Instruction::decode(amd::Target::GFX900, &bytes)?, &bytes[..]);

    use isaforge_r600 as r600;
    let bytes = r600::Instruction::parse(r600::Target::CAYMAN, "ZZ_NEW R1.x,R2.y,R3.z")?.encode();
    println!("{}", r600::Instruction::decode(r600::Target::CAYMAN, r600::Context::Alu, &bytes)?);

    let module = parse("%a = OpBrandNewACME %t 7 Inline|Pure")?;
    let typed: OpBrandNewACME = module.all().next().unwrap();
    println!("{} {}", module.instruction(0).unwrap(), typed.lane_count);

    let mut builder = Builder::new(Version::LATEST);
    builder.add(set::parser2::Set::new(Id(9), 0.5));
    println!("{}", builder.finish()?.instruction(1).unwrap());
    println!("{}", bits::parser::decode(bits::types::Target::SELF, &[0x45, 0])?);
    Ok(())
}
"#;

const EXPECTED: &str = r#"prmt.b32.rc32 a, b, c, d; true
zz_new_b32 s1, 2 [82, c8, 81, be]
ZZ_NEW R1.x, R2.y, R3.z
%2 = OpBrandNewACME %1 7 Inline|Pure 7
%2 = OpExtInst %9 %1 SET 0.5
self {"}, \, 5
"#;

#[test]
#[ignore = "compiles every crate again"]
fn new_rows_and_awkward_names_need_no_rust() {
    let folder = tempfile::tempdir().unwrap();
    let at = |path: &str| folder.path().join(path);
    for path in [
        ".cargo",
        "Cargo.toml",
        "Cargo.lock",
        "codegen",
        "crates",
        "examples",
        "grammars",
        "tests",
        "xtask",
    ] {
        copy(&workspace_path(path), &at(path));
    }
    for [file, anchor, addition] in ADDITIONS {
        let (path, isa) = (at("grammars").join(file), file.split('/').next().unwrap());
        fs::write(
            &path,
            fs::read_to_string(&path).unwrap().replacen(anchor, &[anchor, addition].concat(), 1),
        )
        .unwrap();
        fs::remove_dir_all(at(&format!("crates/{isa}/src/generated"))).unwrap();
    }
    cargo(folder.path(), &["xtask", "regenerate"]);
    for (grammar, module) in [("awkward_set", "set"), ("awkward_bits", "bits")] {
        let code = isaforge_codegen::generate(at("codegen/tests").join(grammar)).unwrap();
        code.write(at("tests/examples").join(module)).unwrap();
    }
    fs::write(at("tests/examples/show.rs"), PROGRAM).unwrap();
    assert_eq!(
        cargo(folder.path(), &["run", "--package", "isaforge-tests", "--example", "show"]),
        EXPECTED
    );
}
