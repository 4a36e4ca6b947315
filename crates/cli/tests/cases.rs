//! Runs the files under `tests/cases/`. Each states its own commands, and has what they must print
//! beside it, in a file of the same name with `.out` appended.
//!
//! A command is a comment line, which starts with `//`, `;` or `#`:
//!
//! ```text
//! ; RUN: asm % -o - | dis --offsets -
//! ; FAIL: check --target gfx600 --message-format short %
//! ```
//!
//! - `RUN` must exit with 0. The last step of a `FAIL` must exit with 1 or 2.
//! - A step is the arguments of `isaforge`, quoted as in a shell. `%` is the case's own file, and
//!   `|` gives one step's output to the next.
//! - Four steps are built in: `echo TEXT`, `cat FILE`, `grep TEXT` for the lines that hold a text,
//!   and `unhex FILE` for the bytes that a file spells in hexadecimal between its comments.
//! - A case runs in a fresh folder, which holds a copy of it and of each file in the `inputs/`
//!   folder beside it. A later command sees the files that an earlier one wrote.
//!
//! `cargo test -p isaforge --test cases -- amdgpu/` runs the cases whose path holds that text.
//! With `BLESS=1`, the `.out` files are written instead of compared.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

const COMMENT_SIGNS: [&str; 3] = ["//", ";", "#"];

/// The name of the folders whose files are not cases, but are read by the cases beside them.
const INPUTS: &str = "inputs";

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let walk = WalkDir::new(&root).sort_by_file_name().into_iter();
    let mut trials = Vec::new();
    for entry in walk.filter_entry(|entry| entry.file_name() != INPUTS) {
        let path = entry.expect("the cases are readable").into_path();
        let name = path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        if path.extension().is_some_and(|extension| extension == "out") {
            if !path.with_extension("").exists() {
                trials.push(Trial::test(name, || Err("this output has no case".into())));
            }
        } else if path.is_file() {
            trials.push(Trial::test(name, move || run_case(&path)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn run_case(case: &Path) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let case_name = case.file_name().unwrap().to_str().unwrap();
    fs::copy(case, folder.path().join(case_name))?;
    let inputs = case.with_file_name(INPUTS);
    if inputs.is_dir() {
        for input in fs::read_dir(inputs)? {
            let input = input?;
            fs::copy(input.path(), folder.path().join(input.file_name()))?;
        }
    }

    let text = String::from_utf8_lossy(&fs::read(case)?).into_owned();
    let mut transcripts = Vec::new();
    for pipeline in text.lines().filter_map(Pipeline::parse) {
        transcripts.push(pipeline.run(folder.path(), case_name)?);
    }
    if transcripts.is_empty() {
        return Err("the case has no `RUN:` or `FAIL:` line".into());
    }
    compare(&case.with_file_name(format!("{case_name}.out")), &transcripts.join("\n"))
}

fn compare(expected_path: &Path, actual: &str) -> Result<(), Failed> {
    if std::env::var_os("BLESS").is_some() {
        return Ok(fs::write(expected_path, actual)?);
    }
    let expected = fs::read_to_string(expected_path).unwrap_or_default();
    if expected == actual {
        return Ok(());
    }
    let mut report = String::new();
    let palette = snapbox::report::Palette::plain();
    snapbox::report::write_diff(
        &mut report,
        &expected.into(),
        &actual.into(),
        None,
        None,
        palette,
    )?;
    Err(format!("{report}\nIf the new output is right, run again with BLESS=1.").into())
}

/// A `RUN:` or `FAIL:` line.
struct Pipeline<'a> {
    text: &'a str,
    must_fail: bool,
}

/// What one step of a pipeline did.
#[derive(Default)]
struct StepOutput {
    exit_code: i32,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl<'a> Pipeline<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim_start_matches('\u{feff}');
        let comment = COMMENT_SIGNS.iter().find_map(|sign| line.strip_prefix(sign))?;
        match comment.trim().split_once(": ")? {
            ("RUN", text) => Some(Self { text, must_fail: false }),
            ("FAIL", text) => Some(Self { text, must_fail: true }),
            _ => None,
        }
    }

    /// Returns the command, its output, the messages of all its steps and its exit code.
    fn run(&self, folder: &Path, case_name: &str) -> Result<String, Failed> {
        let mut words = shlex::split(self.text).ok_or("a quote is not closed")?;
        for word in words.iter_mut().filter(|word| *word == "%") {
            *word = case_name.to_owned();
        }
        let (mut last, mut messages) = (StepOutput::default(), String::new());
        for step in words.split(|word| word == "|") {
            if last.exit_code != 0 {
                return Err(format!("`{}` failed before its end:\n{messages}", self.text).into());
            }
            last = run_step(step, folder, last.stdout)?;
            messages += &String::from_utf8_lossy(&last.stderr);
        }
        let allowed: &[i32] = if self.must_fail { &[1, 2] } else { &[0] };
        if !allowed.contains(&last.exit_code) {
            return Err(
                format!("`{}` exits with {}:\n{messages}", self.text, last.exit_code).into()
            );
        }

        let mut transcript = format!("$ {}\n{}", self.text, readable(last.stdout));
        if !messages.is_empty() {
            write!(transcript, "--- stderr\n{messages}")?;
        }
        if self.must_fail {
            writeln!(transcript, "--- exit code {}", last.exit_code)?;
        }
        Ok(transcript)
    }
}

fn run_step(step: &[String], folder: &Path, stdin: Vec<u8>) -> Result<StepOutput, Failed> {
    let stdout = match step {
        [name, words @ ..] if name == "echo" => (words.join(" ") + "\n").into_bytes(),
        [name, file] if name == "cat" => fs::read(folder.join(file))?,
        [name, file] if name == "unhex" => unhex(&fs::read_to_string(folder.join(file))?)?,
        [name, wanted] if name == "grep" => {
            let text = String::from_utf8(stdin)?;
            let lines = text.split_inclusive('\n').filter(|line| line.contains(wanted));
            lines.collect::<String>().into_bytes()
        }
        arguments => {
            let command = snapbox::cmd::Command::new(env!("CARGO_BIN_EXE_isaforge"));
            let command = command.args(arguments).current_dir(folder).env("NO_COLOR", "1");
            let done = command.stdin(stdin).output()?;
            let exit_code = done.status.code().ok_or("a signal ended the command")?;
            return Ok(StepOutput { exit_code, stdout: done.stdout, stderr: done.stderr });
        }
    };
    Ok(StepOutput { stdout, ..StepOutput::default() })
}

fn unhex(text: &str) -> Result<Vec<u8>, Failed> {
    let mut bytes = Vec::new();
    for line in text.lines() {
        let code = line.split(['/', ';', '#']).next().unwrap_or_default();
        for pair in code.split_whitespace().flat_map(|word| word.as_bytes().chunks(2)) {
            bytes.push(u8::from_str_radix(std::str::from_utf8(pair)?, 16)?);
        }
    }
    Ok(bytes)
}

/// Text as it is, and a binary in hexadecimal, sixteen bytes to a line.
fn readable(output: Vec<u8>) -> String {
    match std::str::from_utf8(&output) {
        Ok(text) if !text.contains('\0') && (text.is_empty() || text.ends_with('\n')) => {
            text.into()
        }
        _ => {
            let line = |bytes: &[u8]| {
                let pairs: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                pairs.join(" ") + "\n"
            };
            output.chunks(16).map(line).collect()
        }
    }
}
