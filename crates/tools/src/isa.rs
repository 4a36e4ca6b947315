//! The one trait behind every command. Each instruction set implements it in a folder of its own.

use std::io::Write;
use std::path::Path;

use isaforge_core::{Diagnostic, Flags};
use serde_json::Value;

use crate::{Dot, Failure, Flag, Input, Job, Options, Outcome, Representation};
use crate::{amdgpu, ptx, r600, spirv};

/// The instruction sets that need no grammar at run time. If several have an instruction of
/// one name, `explain` shows that of the first.
pub static BUILT_IN: &[&dyn Isa] = &[&ptx::Ptx, &spirv::Spirv, &amdgpu::Amdgpu, &r600::R600];

/// The built-in instruction set that has this [`Isa::name`].
pub fn isa_named(name: &str) -> Option<&'static dyn Isa> {
    BUILT_IN.iter().copied().find(|isa| isa.name() == name)
}

/// What the commands ask of an instruction set.
///
/// A command's method finds its settings in [`Job::options`] and reports through the job. It must
/// not write to `out` before it knows that the input is good, because a pipe cannot take bytes
/// back. `out` has no buffer of its own. A method that is left out refuses the call.
pub trait Isa: Sync {
    /// Its name for `--isa` and in JSON, such as `spirv`.
    fn name(&self) -> &str;

    /// Its name in a sentence, such as `SPIR-V`.
    fn title(&self) -> &str;

    /// What a file of it is called after "the file is", or `None` if there are no such files.
    fn file_description(&self, _representation: Representation) -> Option<&'static str> {
        None
    }

    /// The extensions of its files, without the dot. Folders are searched for these.
    fn extensions(&self) -> &[&'static str] {
        &[]
    }

    /// Whether `bytes` start as one of its binaries does.
    fn is_binary(&self, _bytes: &[u8]) -> bool {
        false
    }

    /// Whether `line` marks a text as one of its own, as `.amdgcn_target` does. It is asked about
    /// the first lines of a file, without their indentation.
    fn is_telling_line(&self, _line: &str) -> bool {
        false
    }

    /// Whether a text that starts with `head` is one of its own. This is asked only if no single
    /// line has told.
    fn is_text(&self, _head: &str) -> bool {
        false
    }

    /// Whether a file is taken as its own whatever it looks like, as bare code must be.
    fn takes_any_file(&self) -> bool {
        false
    }

    /// Whether `name` is one of its targets. It fails if the name has the style of its targets
    /// but is none of them.
    fn has_target(&self, name: &str) -> Outcome<bool>;

    /// The flags that it honours. Any other gets a warning, or an error from `edit`.
    fn flags(&self) -> &[Flag];

    /// `fmt`: the text, formatted, with LF line ends and no byte-order mark.
    fn format(&self, _job: &Job<'_>, _input: &Input) -> Outcome<String> {
        Err(no_such_command(self.title(), "fmt"))
    }

    /// `check`: reports every error and warning.
    fn check(&self, _job: &Job<'_>, _input: &Input) -> Outcome {
        Err(no_such_command(self.title(), "check"))
    }

    /// `info`: a JSON object that describes the input.
    fn info(&self, _job: &Job<'_>, _input: &Input) -> Outcome<Value> {
        Err(no_such_command(self.title(), "info"))
    }

    /// `dis`: writes a listing of a binary.
    fn disassemble(&self, _job: &Job<'_>, _input: &Input, _out: &mut dyn Write) -> Outcome {
        Err(no_such_command(self.title(), "dis"))
    }

    /// A faster `dis` that reads a regular file by itself. It returns `None` for a file that is
    /// damaged or not its own, which then goes to [`Isa::disassemble`].
    fn disassemble_file(
        &self,
        _job: &Job<'_>,
        _path: &Path,
        _out: &mut dyn Write,
    ) -> Option<Outcome> {
        None
    }

    /// `asm`: writes the binary of a text.
    fn assemble(&self, _job: &Job<'_>, _input: &Input, _out: &mut dyn Write) -> Outcome {
        Err(no_such_command(self.title(), "asm"))
    }

    /// A faster `asm` that reads a regular file by itself. It returns `None` for a file that has
    /// an error or is not its own, which then goes to [`Isa::assemble`].
    fn assemble_file(&self, _job: &Job<'_>, _path: &Path) -> Option<Assembled> {
        None
    }

    /// Where the command line puts the result of `asm` if the user does not say.
    fn default_output(&self, _options: &Options) -> &'static str {
        "out.bin"
    }

    /// `graph`: adds each wanted function to `dot`.
    fn graph(&self, _job: &Job<'_>, _input: &Input, _dot: &mut Dot) -> Outcome {
        Err(no_such_command(self.title(), "graph"))
    }

    /// `edit`: runs the passes that the options ask for, and writes the result.
    fn edit(&self, _job: &Job<'_>, _input: &Input, _out: &mut dyn Write) -> Outcome {
        Err(no_such_command(self.title(), "edit"))
    }

    /// `link`: writes one module that is made of `inputs`, of which there is at least one.
    fn link(&self, _job: &Job<'_>, _inputs: &[Input], _out: &mut dyn Write) -> Outcome {
        Err(no_such_command(self.title(), "link"))
    }

    /// `explain`: every name that [`Isa::entries`] knows.
    fn names(&self) -> Vec<&str> {
        Vec::new()
    }

    /// `explain`: a JSON object for each thing that has this name, and none if it is unknown.
    fn entries(&self, _job: &Job<'_>, _name: &str) -> Outcome<Vec<Value>> {
        Ok(Vec::new())
    }

    /// `explain`: what a whole instruction does, or a diagnostic that points into `text`.
    fn effects(&self, _job: &Job<'_>, _text: &str) -> Result<Effects, Diagnostic> {
        let message = format!("{} cannot explain a whole instruction", self.title());
        Err(Diagnostic::error(isaforge_core::Location::Whole, message))
    }
}

/// Writes the binary that [`Isa::assemble_file`] has made.
pub type Assembled = Box<dyn FnOnce(&mut dyn Write) -> Outcome>;

fn no_such_command(title: &str, command: &str) -> Failure {
    Failure::Usage(format!("{title} has no `{command}` command"))
}

/// What one instruction reads, writes and does besides.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Effects {
    /// The instruction as its instruction set prints it.
    pub instruction: String,
    /// The target that it was read for, if that matters.
    pub target: Option<String>,
    /// The registers that it reads. A tuple is listed as its single registers.
    pub reads: Vec<String>,
    /// The registers that it writes, listed in the same way.
    pub writes: Vec<String>,
    /// What it does apart from computing what it writes.
    pub flags: Flags,
}

impl Effects {
    /// Creates the effects of `instruction`. A register that is given twice is listed once.
    pub fn new<R: ToString>(
        instruction: impl ToString,
        reads: impl IntoIterator<Item = R>,
        writes: impl IntoIterator<Item = R>,
        flags: Flags,
    ) -> Self {
        let instruction = instruction.to_string();
        Self { instruction, target: None, reads: unique(reads), writes: unique(writes), flags }
    }

    /// Says which target the instruction was read for.
    #[must_use]
    pub fn on(mut self, target: impl ToString) -> Self {
        self.target = Some(target.to_string());
        self
    }
}

fn unique(registers: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let names = registers.into_iter().map(|register| register.to_string());
    names.filter(|name| seen.insert(name.clone())).collect()
}
