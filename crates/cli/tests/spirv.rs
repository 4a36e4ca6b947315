//! `dis`, `asm` and `check` on SPIR-V.

use snapbox::cmd::Command;

const TEXT: &str = "; Version: 1.0\nOpCapability Shader\nOpName %9 \"unit\"\n%9 = OpTypeVoid\n";

fn isaforge(args: &str) -> Command {
    Command::new(env!("CARGO_BIN_EXE_isaforge")).args(args.split(' '))
}

fn assembled(flags: &str) -> Vec<u8> {
    isaforge(&format!("asm {flags} -o -"))
        .stdin(TEXT)
        .assert()
        .success()
        .get_output()
        .stdout
        .clone()
}

#[test]
fn the_flags_reach_the_assembler_and_the_disassembler() {
    let binary = assembled("--preserve-numeric-ids --target-env vulkan1.2");
    let listing = |flags: &str| {
        let done = isaforge(&format!("dis {flags}")).stdin(binary.clone()).assert().success();
        String::from_utf8(done.get_output().stdout.clone()).unwrap()
    };
    assert!(listing("-").contains("; Version: 1.5\n"));
    assert_eq!(
        listing("--no-header --no-indent --raw-id"),
        "OpCapability Shader\nOpName %9 \"unit\"\n%9 = OpTypeVoid\n"
    );
    assert!(listing("--offsets").ends_with("; 0x0000002c\n"));
    assert!(listing("--comment").contains("; id %9\n"));
    assert!(listing("--no-color --color").contains("\x1b[33m%unit"));
    assert!(!listing("--color --no-color").contains('\x1b'));
    assert!(listing("--lossless").contains("; Lossless: 1\n"));
}

#[test]
fn a_file_is_told_by_its_name_or_content_and_survives_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    let run = |args| isaforge(args).current_dir(&folder).assert();
    std::fs::write(folder.path().join("good.spvasm"), TEXT).unwrap();
    std::fs::write(folder.path().join("bad.spvasm"), "OpNop\nOpCapability Shadr").unwrap();
    run("asm good.spvasm -o module").success();
    run("asm bad.spvasm -o module --message-format short")
        .code(1)
        .stderr_eq("bad.spvasm:2:14: error: unknown Capability `Shadr` (did you mean `Shader`?)\n");
    assert_eq!(std::fs::read(folder.path().join("module")).unwrap(), assembled("--isa spirv"));
    let whole = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n";
    std::fs::write(folder.path().join("good.spvasm"), whole).unwrap();
    run("asm good.spvasm -o module").success();
    run("check module good.spvasm").success();
    run("asm good.spvasm --target-env vulkan9").code(2);
}

#[test]
fn a_cut_binary_gets_its_offset_and_no_listing() {
    isaforge("dis --message-format short")
        .stdin(&assembled("--isa spirv")[..36])
        .assert()
        .code(1)
        .stdout_eq("")
        .stderr_eq("<stdin>: byte 0x1c: error: OpName has 4 words, but the module ends after 2\n");
}

#[test]
fn info_shows_entry_points_and_bindings() {
    let shader = "OpCapability Shader
        OpEntryPoint GLCompute %1 \"main\" %2
        OpExecutionMode %1 LocalSize 8 4 1
        OpName %2 \"data\"
        OpDecorate %2 DescriptorSet 1
        OpDecorate %2 Binding 3
        %2 = OpVariable %3 StorageBuffer";
    let done = isaforge("info --isa spirv --json -").stdin(shader).assert().success();
    let sheet: serde_json::Value = serde_json::from_slice(&done.get_output().stdout).unwrap();
    assert_eq!(sheet["entry_points"][0]["workgroup_size"], serde_json::json!([8, 4, 1]));
    // Before 1.4, an interface holds only inputs and outputs.
    assert_eq!(sheet["requires"]["version"], "1.4");
    isaforge("info --isa spirv -").stdin(shader).assert().success().stdout_eq(
        "...
bindings:
  set  binding  storage class  id  name  count  type  access
    1        3  StorageBuffer   2  data      1  %0    read_write

instruction mix:
  opcode           count  percent
  OpDecorate           2     28.6
...
",
    );
}

#[test]
fn explain_finds_a_name_in_every_set_or_offers_the_nearest() {
    isaforge("explain OpLoad").assert().success().stdout_eq(
        "...\n  syntax  <result> = OpLoad <result type> <Pointer> [<MemoryAccess>]\n...\n",
    );
    isaforge("explain fma --isa spirv")
        .assert()
        .success()
        .stdout_eq("...\n  set     GLSL.std.450\n...\n  set     OpenCL.std\n...\n");
    isaforge("explain OpDecorat")
        .assert()
        .code(1)
        .stderr_eq("...\n[..]the nearest names are `OpDecorate`, [..]\n...\n");
}
