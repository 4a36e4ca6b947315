//! No file is lost or changed by surprise, and no error hides another.
#![cfg(unix)]

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

const ROUGH: &str = ".version 8.0\n.target sm_80\n/* a\nb */\n.entry k(){ret;}\n";

struct Folder(tempfile::TempDir);

impl Folder {
    /// A folder with a small SPIR-V text and its binary, and a PTX file with an error.
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("v.spvasm", "OpCapability Shader\n");
        folder.write("bad.ptx", ".version 8.0 oops\n");
        assert_eq!(folder.run("asm v.spvasm -o v.spv").code, 0);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_isaforge"));
        command.args(line.split(' ')).current_dir(self.0.path());
        command
    }

    fn run(&self, line: &str) -> Run {
        let done = self.command(line).output().unwrap();
        Run { code: done.status.code().unwrap(), messages: String::from_utf8(done.stderr).unwrap() }
    }
}

/// How a command ended, and what it wrote to standard error.
#[derive(Debug, PartialEq)]
struct Run {
    code: i32,
    messages: String,
}

const SILENT: Run = Run { code: 0, messages: String::new() };

#[test]
fn a_log_that_is_appended_to_keeps_its_start() {
    let folder = Folder::new();
    for name in ["/dev/stdout", "/dev/fd/1"] {
        folder.write("log", "old\n");
        let log = File::options().append(true).open(folder.path("log")).unwrap();
        let status = folder.command(&format!("dis v.spv -o {name}")).stdout(log).status().unwrap();
        let log = folder.read("log");
        assert!(status.success() && log.starts_with("old\n; SPIR-V"), "{name}: {log}");
    }
}

#[test]
fn a_dangling_link_gets_a_plain_file() {
    let folder = Folder::new();
    symlink("real", folder.path("link")).unwrap();
    assert_eq!(folder.run("asm v.spvasm -o link").code, 0);
    assert!(folder.path("link").is_symlink() && folder.read("real") == folder.read("v.spv"));
    assert_eq!(folder.path("real").metadata().unwrap().permissions().mode() & 0o111, 0);
}

#[test]
fn the_input_is_not_written_over_by_any_name() {
    let folder = Folder::new();
    symlink("v.spvasm", folder.path("soft")).unwrap();
    fs::hard_link(folder.path("v.spvasm"), folder.path("hard")).unwrap();
    for output in ["./v.spvasm", "soft", "hard"] {
        assert_eq!(folder.run(&format!("asm v.spvasm -o {output}")).code, 2, "{output}");
    }
    let source = File::open(folder.path("v.spvasm")).unwrap();
    let done = folder.command("asm - -o v.spvasm").stdin(source).output().unwrap();
    assert_eq!(done.status.code(), Some(2));
    assert_eq!(folder.read("v.spvasm"), "OpCapability Shader\n");
    for line in ["dis v.spv -o v.spv", "graph v.spv -o v.spv", "link v.spvasm v.spv -o v.spv"] {
        assert!(folder.run(line).messages.contains("would be lost"), "{line}");
    }
}

#[test]
fn formatting_keeps_line_ends_and_the_byte_order_mark() {
    let folder = Folder::new();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    folder.write("unix.ptx", ROUGH);
    folder.write("windows.ptx", windows(ROUGH));
    assert_eq!(folder.run("fmt --write unix.ptx windows.ptx").code, 0);
    let neat = folder.read("unix.ptx");
    assert!(neat != ROUGH && folder.read("windows.ptx") == windows(&neat));

    folder.write("unended.ptx", neat.trim_end());
    assert_eq!(
        [folder.run("fmt --check unended.ptx").code, folder.run("fmt --write unended.ptx").code],
        [0, 0]
    );
    assert_eq!(folder.read("unended.ptx"), neat.trim_end());
}

#[test]
fn no_file_hides_the_errors_of_another() {
    let folder = Folder::new();
    folder.write("notes.txt", "x");
    fs::create_dir_all(folder.path("empty")).and(fs::create_dir(folder.path("objects"))).unwrap();
    folder.write("objects/k.co", b"\x7fELF cut");
    let Run { code, messages } = folder.run("check notes.txt empty gone.ptx objects bad.ptx");
    assert_eq!(code, 2);
    for name in ["notes.txt", "empty", "gone.ptx", "k.co", "oops"] {
        assert!(messages.contains(name), "{name}: {messages}");
    }
}

#[test]
fn every_message_is_json_on_request() {
    let folder = Folder::new();
    let lines = [
        "info gone.ptx",
        "check --target gfx999 bad.ptx",
        "check --no-such-flag bad.ptx",
        "check bad.ptx v.spv --legacy",
        "explain nothing_at_all",
        "gen nowhere -o out",
    ];
    for line in lines {
        let Run { code, messages } = folder.run(&format!("{line} --message-format json"));
        assert!(code != 0 && !messages.is_empty(), "{line}");
        for message in messages.lines() {
            let message: serde_json::Value = serde_json::from_str(message).expect(line);
            assert!(message["message"].is_string() && message.get("code").is_some(), "{line}");
        }
    }
}

#[test]
fn a_flag_that_does_not_apply_is_a_warning() {
    let folder = Folder::new();
    let warning = "warning: `--legacy` does not apply to SPIR-V\n".to_owned();
    folder.write("k.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n");
    assert_eq!(
        folder.run("asm --legacy v.spvasm --message-format short"),
        Run { code: 0, messages: warning }
    );
    assert_eq!(folder.run("check --legacy --deny-warnings k.s"), SILENT);
    assert_eq!(folder.run("check --lenient k.s").code, 0);
    assert_eq!(folder.run("check --lenient --deny-warnings k.s").code, 1);
}

#[test]
fn latin_1_may_stand_in_a_comment_only() {
    let folder = Folder::new();
    let files: [(&str, &[u8]); 4] = [
        ("k.ptx", b".version 8.0\n.target sm_80\n// Andr\xe9\n.entry k() { ret; }\n"),
        ("k.s", b".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\ns_endpgm ; Andr\xe9\n"),
        ("k.r600", b".target cayman\nCF_END ; Andr\xe9\n"),
        ("k.spvasm", b"OpCapability Shader ; Andr\xe9\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n"),
    ];
    for (name, content) in files {
        folder.write(name, content);
        for command in ["check", "info"] {
            assert_eq!(folder.run(&format!("{command} {name}")), SILENT, "{name}");
        }
    }
    assert_eq!([folder.run("asm k.s").code, folder.run("fmt --write k.ptx").code], [0, 1]);
    folder.write("string.s", b".ascii \"; Andr\xe9\"\n");
    assert!(folder.run("asm --target gfx900 string.s").messages.contains("byte 0xe9 is not UTF-8"));
}
