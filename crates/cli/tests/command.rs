//! What all commands share, and `fmt`, `check`, `info`, `explain` and `gen`.

use std::fs;
use std::path::Path;

use snapbox::cmd::Command;

const PTX: &str = ".version 8.0\n.target sm_80\n.entry k(.param .u32 n) { .reg .b32 r; redux.sync.add.s32 r,r,-1; }";
const AMDGPU: &str = include_str!("../../amdgpu/tests/files/listing.s");

struct Run {
    code: i32,
    stdout: Vec<u8>,
    stderr: String,
}

fn run(folder: &Path, args: &str, input: impl AsRef<[u8]>) -> Run {
    let command =
        Command::new(env!("CARGO_BIN_EXE_isaforge")).args(args.split(' ')).current_dir(folder);
    let done = command.stdin(input.as_ref()).output().unwrap();
    let stderr = String::from_utf8(done.stderr).unwrap().trim_end().to_owned();
    Run { code: done.status.code().unwrap(), stdout: done.stdout, stderr }
}

fn output(args: &str, input: impl AsRef<[u8]>) -> Vec<u8> {
    let Run { code, stdout, stderr } = run(Path::new("."), args, input);
    assert_eq!(code, 0, "{args}: {stderr}");
    stdout
}

/// Runs a command that should fail, with its messages on one line each.
fn refusal(args: &str, input: impl AsRef<[u8]>) -> Run {
    run(Path::new("."), &format!("{args} --message-format short"), input)
}

#[test]
fn folders_are_searched_and_reported_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let run = |args| run(folder.path(), args, "");
    for number in 10..30 {
        fs::write(folder.path().join(format!("{number}.ptx")), PTX).unwrap();
    }
    let Run { code, stderr, .. } = run("check --target sm_75 --message-format short .");
    assert!(code == 1 && stderr.lines().count() == 20 && stderr.lines().is_sorted(), "{stderr}");
    assert_eq!(
        [run("fmt --check .").code, run("fmt --write .").code, run("fmt --check .").code],
        [1, 0, 0]
    );
    assert_eq!(fs::read(folder.path().join("29.ptx")).unwrap(), output("fmt -", PTX));
}

#[test]
fn a_failure_leaves_the_old_output_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.ptx");
    fs::write(&path, "old").unwrap();
    assert_eq!(
        run(folder.path(), "asm --target gfx900 - -o k.ptx", "s_nop 0\ns_branch far").code,
        1
    );
    assert_eq!(run(folder.path(), "fmt --write k.ptx", "").code, 1);
    assert_eq!(
        (fs::read(path).unwrap(), folder.path().read_dir().unwrap().count()),
        (b"old".to_vec(), 1)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let Run { code, stderr: message, .. } = refusal("asm - -o /dev/full", AMDGPU);
    assert!(code == 1 && message.contains("No space left"), "{message}");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let done = std::process::Command::new(env!("CARGO_BIN_EXE_isaforge"))
        .args(["explain", "prmt"])
        .stdout(writer)
        .output()
        .unwrap();
    assert!(done.status.success() && done.stderr.is_empty());
}

#[test]
fn a_wrong_kind_of_file_is_named() {
    let elf =
        |machine: u8| [&b"\x7fELF\x02\x01\x01"[..], &[0; 11], &[machine, 0], &[0; 44]].concat();
    let cases: [(_, &[u8], _); 7] = [
        (
            "dis",
            &elf(190),
            "a cubin, which holds NVIDIA's machine code (`dis` reads a SPIR-V module, an AMDGPU code object or an R600 object)",
        ),
        ("info", &elf(62), "an x86-64 object (`info` reads PTX, "),
        ("check", b"BC\xc0\xde\x35", "LLVM bitcode"),
        ("asm --isa spirv", b"// shader\n#version 450\n", "GLSL source"),
        ("asm --target gfx900", b"; a\rs_endpgm\r", "text whose lines end in CR alone"),
        ("fmt", b"", "empty (`fmt` reads PTX)"),
        ("dis", PTX.as_bytes(), "PTX"),
    ];
    for (command, input, kind) in cases {
        let Run { code, stderr: message, .. } = refusal(&format!("{command} -"), input);
        assert!(
            code == 1 && message.starts_with(&format!("<stdin>: error: the file is {kind}")),
            "{message}"
        );
    }
    assert_eq!(refusal("asm --target gfx999 -", "s_endpgm").code, 2);
}

#[test]
fn amdgpu_goes_from_text_to_an_object_and_back() {
    let object = output("asm - -o -", AMDGPU);
    assert_eq!(output("dis --offsets -", &object), AMDGPU.replace("\r\n", "\n").as_bytes());
    assert_eq!(
        refusal("dis --target gfx900 -", &object).stderr,
        "<stdin>: error: the file has no code object for gfx900 (pass --target with one of gfx1100)"
    );
    assert_eq!(output("dis --target gfx600 --hex -", "00 00 81 bf"), b"s_endpgm\n");
    let Run { code, stdout: shown, stderr: _ } =
        run(Path::new("."), "asm --target gfx900 --show-encoding -", "a: bad\ns_branch a");
    assert_eq!(
        (code, &shown[..]),
        (1, &b"\ts_branch 65535                  ; encoding: [0xff,0xff,0x82,0xbf]\n"[..])
    );
}

#[test]
fn included_files_are_searched_for() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("lib"))
        .and_then(|()| fs::write(folder.path().join("lib/a.inc"), ".byte 7"))
        .unwrap();
    let run = |flags: &str| {
        run(folder.path(), &format!("asm --target gfx900 --raw -o - {flags}"), ".include \"a.inc\"")
    };
    assert_eq!((run("-").code, run("-I lib -").stdout), (1, vec![7]));
}

#[test]
fn info_prints_json() {
    let json: serde_json::Value = serde_json::from_slice(&output("info --json -", AMDGPU)).unwrap();
    assert_eq!(json["code_objects"][0]["kernels"][0]["lds_bytes"], 128);
}

#[test]
fn gen_writes_and_checks() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("isa.toml"),
        include_str!("../../../examples/rv32i/grammar/isa.toml"),
    )
    .unwrap();
    let codes =
        ["gen . -o out --check", "gen . -o out", "gen . -o out --check", "gen missing -o out"]
            .map(|args| run(folder.path(), args, "").code);
    assert_eq!(codes, [1, 0, 0, 1]);
}

#[test]
fn each_command_has_an_example_and_a_completion() {
    let script = String::from_utf8(output("completions bash", "")).unwrap();
    for name in
        ["fmt", "check", "dis", "asm", "info", "explain", "graph", "extract", "edit", "link", "gen"]
    {
        let help = String::from_utf8(output(&format!("{name} --help"), "")).unwrap();
        assert!(
            help.contains(&format!("\n  isaforge {name} "))
                && script.contains(&format!("isaforge,{name})")),
            "{help}"
        );
    }
}
