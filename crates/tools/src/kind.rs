//! Telling what a file is from its first bytes, and so which instruction set works on it.
//!
//! The user's choice counts first, then the content, and last the extension. Some files that no
//! instruction set reads are recognised too, so that the error can say what they are.

use std::path::Path;

use isaforge_core::{Diagnostic, Location};

use crate::{BUILT_IN, Failure, Input, Isa, Job, Outcome};

/// How much of a text is searched for a sign of its language.
const HEAD: usize = 4096;

/// Whether code is written for people or for machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Representation {
    /// Assembly text.
    Text,
    /// A module or an object file.
    Binary,
}

/// What a file's content says that it is.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Kind {
    /// Code of a built-in instruction set.
    Code(&'static dyn Isa, Representation),
    /// Something that no instruction set reads, as it is called after "the file is".
    Foreign(&'static str),
}

const MAGIC_NUMBERS: &[(&[u8], &str)] = &[
    (b"BC\xc0\xde", "LLVM bitcode"),
    (b"\xde\xc0\x17\x0b", "LLVM bitcode"),
    (b"\x50\xed\x55\xba", "a CUDA fat binary"),
    (b"DXBC", "a DirectX shader"),
    (b"MZ\x90", "a Windows program"),
    (b"!<arch>\n", "an archive of object files"),
    (b"\xff\xfe", "text in UTF-16, not UTF-8"),
    (b"\xfe\xff", "text in UTF-16, not UTF-8"),
];

/// The start of a line that marks a language which isaforge does not read, and that language.
const FOREIGN_LINES: &[(&str, &str)] = &[("#version", "GLSL source"), ("; ModuleID", "LLVM IR")];

impl Kind {
    /// What `bytes` are, or `None` if they do not tell.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if bytes.is_empty() {
            return Some(Self::Foreign("empty"));
        }
        // R600 and AMDGPU share a machine number, and R600, which comes later, looks closer.
        if let Some(&isa) = BUILT_IN.iter().rfind(|isa| isa.is_binary(bytes)) {
            return Some(Self::Code(isa, Representation::Binary));
        }
        if bytes.starts_with(b"\x7fELF") {
            return Some(Self::Foreign(describe_elf(bytes)));
        }
        if let Some((_, what)) = MAGIC_NUMBERS.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            return Some(Self::Foreign(what));
        }
        Self::of_text(&String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD)]))
    }

    fn of_text(head: &str) -> Option<Self> {
        // Such a file would be one line, and its first comment would hide the rest.
        if head.trim_end().contains('\r') && !head.contains(['\n', '\0']) {
            return Some(Self::Foreign("text whose lines end in CR alone, not in LF or CRLF"));
        }
        for line in head.trim_start_matches('\u{feff}').lines().map(str::trim_start) {
            if let Some(&isa) = BUILT_IN.iter().find(|isa| isa.is_telling_line(line)) {
                return Some(Self::Code(isa, Representation::Text));
            }
            if let Some((_, what)) = FOREIGN_LINES.iter().find(|(sign, _)| line.starts_with(sign)) {
                return Some(Self::Foreign(what));
            }
        }
        let isa = BUILT_IN.iter().find(|isa| isa.is_text(head))?;
        Some(Self::Code(*isa, Representation::Text))
    }

    /// What it is called after "the file is".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Code(isa, representation) => {
                isa.file_description(representation).unwrap_or(isa.title())
            }
            Self::Foreign(what) => what,
        }
    }
}

fn describe_elf(bytes: &[u8]) -> &'static str {
    const E_MACHINE: std::ops::Range<usize> = 18..20;
    match bytes.get(E_MACHINE) {
        Some([3, 0]) => "an x86 object",
        Some([62, 0]) => "an x86-64 object",
        Some([183, 0]) => "an AArch64 object",
        Some([190, 0]) => "a cubin, which holds NVIDIA's machine code",
        _ => "an ELF file that is cut, or for no AMD GPU",
    }
}

/// The kinds of file that a command reads. Any other is refused with a list of these.
#[derive(Clone, Copy)]
pub(crate) struct Reads {
    pub(crate) command: &'static str,
    pub(crate) accepts: fn(&dyn Isa, Representation) -> bool,
}

impl Reads {
    pub(crate) const fn anything(command: &'static str) -> Self {
        Self { command, accepts: |_, _| true }
    }

    fn refusal(self, kind: Kind) -> Diagnostic {
        let mut names = Vec::new();
        for representation in [Representation::Text, Representation::Binary] {
            let accepted = BUILT_IN.iter().filter(|isa| (self.accepts)(**isa, representation));
            names.extend(accepted.filter_map(|isa| isa.file_description(representation)));
        }
        let last = names.pop().unwrap_or_default();
        let others = if names.is_empty() { String::new() } else { names.join(", ") + " or " };
        Diagnostic::error(Location::Whole, format!("the file is {}", kind.describe()))
            .with_help(format!("`{}` reads {others}{last}", self.command))
    }
}

impl<'a> Job<'a> {
    /// The instruction set that the user chose, or else that of the input's content or name.
    pub fn isa_of(&self, input: &Input) -> Outcome<&'a dyn Isa> {
        self.detect(input, Reads::anything("isaforge"), None)
    }

    /// Like [`Job::isa_of`], but reports a kind that the command does not read. `fallback` is for
    /// an input whose content tells nothing.
    pub(crate) fn detect(
        &self,
        input: &Input,
        reads: Reads,
        fallback: Option<&'a dyn Isa>,
    ) -> Outcome<&'a dyn Isa> {
        if let Some(isa) = self.chosen.filter(|isa| isa.takes_any_file()) {
            return Ok(self.employ(isa));
        }
        let told = match Kind::of(&input.bytes) {
            Some(Kind::Code(isa, form)) if (reads.accepts)(isa, form) => Some(isa),
            Some(other) => return Err(self.fail(input, [&reads.refusal(other)])),
            None => None,
        };
        match self.chosen.or(told).or(fallback).or_else(|| isa_of_name(&input.name)) {
            Some(isa) => Ok(self.employ(isa)),
            None => Err(Failure::Usage(format!(
                "cannot tell the instruction set of {}: pass --isa",
                input.name
            ))),
        }
    }

    /// The extensions of the files that this job reads, for searching a folder.
    pub fn extensions(&self) -> Vec<&'static str> {
        let candidates = self.candidates();
        candidates.iter().flat_map(|isa| isa.extensions()).copied().collect()
    }

    /// The chosen instruction set, or all of them.
    pub(crate) fn candidates(&self) -> Vec<&'a dyn Isa> {
        self.chosen.map_or_else(|| BUILT_IN.to_vec(), |isa| vec![isa])
    }
}

fn isa_of_name<'a>(name: &str) -> Option<&'a dyn Isa> {
    let extension = Path::new(name).extension()?;
    let is_own = |own: &&str| extension.eq_ignore_ascii_case(own);
    BUILT_IN.iter().copied().find(|isa| isa.extensions().iter().any(is_own))
}
