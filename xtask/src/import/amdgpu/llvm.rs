//! `llvm-mc` as a black box.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};
use isaforge_core::bits::Bits;

/// A line that the assembler took.
#[derive(Clone, Debug)]
pub(super) struct Assembled {
    /// As the assembler prints it.
    pub(super) text: String,
    pub(super) bits: Bits,
    pub(super) size: usize,
}

/// The instruction, or the assembler's message.
type Answer = std::result::Result<Assembled, String>;

/// Answers questions about one target.
///
/// A process for each question would take hours. So a question that is new is only noted, and
/// counts as refused; [`Llvm::settle`] runs its job again until the job asks nothing new.
pub(super) struct Llvm<'a> {
    program: &'a Path,
    arguments: Vec<String>,
    answers: HashMap<String, Answer>,
    pending: RefCell<BTreeSet<String>>,
}

/// Follows every line, because a line may both be refused and be printed.
const MARKER: &str = "\t.byte\t0\n";

pub(super) fn version(program: &Path) -> Result<String> {
    let output = Command::new(program).arg("--version").output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let mut words = text.split_whitespace().skip_while(|&word| word != "version");
    Ok(words.nth(1).context("llvm-mc does not tell its version")?.to_owned())
}

impl<'a> Llvm<'a> {
    pub(super) fn new(program: &'a Path, target: &str, mode: &str) -> Self {
        let lanes = mode.trim_start_matches("wave");
        let arguments = [
            "-triple=amdgcn".to_owned(),
            format!("-mcpu={target}"),
            format!("-mattr=+wavefrontsize{lanes}"),
            "-show-encoding".to_owned(),
        ];
        Self {
            program,
            arguments: arguments.into(),
            answers: HashMap::new(),
            pending: RefCell::default(),
        }
    }

    fn run(&self, more: &[&str], input: String) -> Result<Output> {
        let mut command = Command::new(self.program);
        command.args(&self.arguments).args(more);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // llvm-mc reads all its input before it writes.
        child.stdin.take().context("no pipe")?.write_all(input.as_bytes())?;
        Ok(child.wait_with_output()?)
    }

    /// The distinct texts of those words that are instructions, in their order.
    pub(super) fn disassemble(&self, words: &[(Bits, usize)]) -> Result<Vec<String>> {
        // Two `s_nop` follow each word, for an instruction that takes a literal.
        let line = |&(bits, size): &(Bits, usize)| {
            let hex: String = bits.encode(size).iter().map(|byte| format!("{byte:02x}")).collect();
            format!("[{hex}341280bf341280bf]\n")
        };
        let output = self.run(&["--disassemble", "--hex"], words.iter().map(line).collect())?;
        if output.status.code().is_none() {
            // LLVM crashes on some words. Halving the list finds them, and they are left out.
            let (first, second) = words.split_at(words.len() / 2);
            return if first.is_empty() {
                Ok(Vec::new())
            } else {
                Ok([self.disassemble(first)?, self.disassemble(second)?].concat())
            };
        }
        let (listing, mut seen) = (String::from_utf8_lossy(&output.stdout), BTreeSet::new());
        let texts = listing.lines().filter_map(|line| Some(line[..line.find(';')?].trim()));
        Ok(texts
            .filter(|text| !text.contains("/*") && seen.insert(*text))
            .map(str::to_owned)
            .collect())
    }

    /// An answer for each line. If LLVM crashes or loses count, each half is asked about alone.
    fn assemble(&self, lines: &[String]) -> Result<Vec<Answer>> {
        let output =
            self.run(&[], lines.iter().map(|line| format!("{line}\n{MARKER}")).collect())?;
        let listing = String::from_utf8_lossy(&output.stdout);
        let mut answers: Vec<_> = listing.split_terminator(MARKER).map(read_answer).collect();
        if output.status.code().is_none() || answers.len() != lines.len() {
            ensure!(
                output.status.code().is_none() || !answers.is_empty(),
                "llvm-mc fails on {:?}",
                self.arguments
            );
            let (first, second) = lines.split_at(lines.len() / 2);
            return if first.is_empty() {
                Ok(vec![Err("llvm-mc crashes".to_owned())])
            } else {
                Ok([self.assemble(first)?, self.assemble(second)?].concat())
            };
        }
        for line in String::from_utf8_lossy(&output.stderr).lines() {
            let Some((place, message)) = line.split_once(": error: ") else { continue };
            let number = place.split(':').nth(1).and_then(|number| number.parse::<usize>().ok());
            // Each question takes two lines of the input, with its marker.
            if let Some(answer) = number.and_then(|number| answers.get_mut((number - 1) / 2)) {
                *answer = Err(message.to_owned());
            }
        }
        Ok(answers)
    }

    /// The instruction or the message for a line; an empty message until it is settled.
    pub(super) fn answer(&self, line: &str) -> std::result::Result<&Assembled, &str> {
        let Some(answer) = self.answers.get(line) else {
            self.pending.borrow_mut().insert(line.to_owned());
            return Err("");
        };
        answer.as_ref().map_err(String::as_str)
    }

    /// The instruction for a line, if the assembler takes it.
    pub(super) fn ask(&self, line: &str) -> Option<&Assembled> {
        self.answer(line).ok()
    }

    /// Runs `job` until all that it asks has been answered, and returns its last result.
    pub(super) fn settle<T>(&mut self, job: impl Fn(&Self) -> T) -> Result<T> {
        loop {
            let result = job(self);
            let lines: Vec<_> = self.pending.take().into_iter().collect();
            if lines.is_empty() {
                return Ok(result);
            }
            let answers = self.assemble(&lines)?;
            self.answers.extend(lines.into_iter().zip(answers));
        }
    }
}

fn read_answer(chunk: &str) -> Answer {
    let (text, rest) = chunk.split_once("; encoding: [").ok_or("nothing is printed")?;
    let items = rest.split(']').next().unwrap_or_default().split(',');
    // A byte that a fixup fills is printed as a letter.
    let byte =
        |item: &str| item.strip_prefix("0x").and_then(|digits| u8::from_str_radix(digits, 16).ok());
    let bytes: Vec<_> = items.map(|item| byte(item).unwrap_or_default()).collect();
    Ok(Assembled { text: text.trim().to_owned(), bits: Bits::load(&bytes), size: bytes.len() })
}
