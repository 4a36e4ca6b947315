//! Reading an input, and telling its instruction set.

use std::io::Read;
use std::path::Path;

use isaforge_core::{Diagnostic, Location, SourceMap, Span};

use crate::failure::{Failure, Outcome};
use crate::kind::Kind;
use crate::report::Reporter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Isa {
    Ptx,
    Spirv,
    Amdgpu,
    R600,
}

/// The file extensions that tell an instruction set.
const EXTENSIONS: &[(&str, Isa)] = &[
    ("ptx", Isa::Ptx),
    ("spv", Isa::Spirv),
    ("spvasm", Isa::Spirv),
    ("s", Isa::Amdgpu),
    ("hsaco", Isa::Amdgpu),
];

impl Isa {
    /// The instruction set that the value of `--target` belongs to.
    pub(crate) fn of_target(name: Option<&str>) -> Outcome<Option<Self>> {
        let Some(name) = name else { return Ok(None) };
        let (isa, parsed) = if crate::r600::target(Some(name)).is_some() {
            (Self::R600, Ok(()))
        } else if name.starts_with("sm_") {
            (Self::Ptx, name.parse::<isaforge_ptx::Target>().map(drop).map_err(|it| it.to_string()))
        } else {
            let processor = crate::amdgpu::processor(name).parse::<isaforge_amdgpu::Target>();
            (Self::Amdgpu, processor.map(drop).map_err(|it| it.to_string()))
        };
        parsed.map(|()| Some(isa)).map_err(Failure::Usage)
    }

    /// The extensions of `isa`, or of every instruction set.
    pub(crate) fn extensions(isa: Option<Self>) -> Vec<&'static str> {
        let rows = EXTENSIONS.iter().filter(|(_, own)| isa.is_none_or(|isa| isa == *own));
        rows.map(|&(extension, _)| extension).collect()
    }
}

/// A whole file, or all of standard input.
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

impl Input {
    pub(crate) fn read(path: &Path) -> Outcome<Self> {
        let (name, bytes) = if is_standard_stream(path) {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), std::io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), std::fs::read(path))
        };
        match bytes {
            Ok(bytes) => Ok(Self { name, bytes }),
            Err(error) => Err(Failure::Io(name, error)),
        }
    }

    /// The input as text; a byte that is not UTF-8 is reported.
    pub(crate) fn text(&self, reporter: &Reporter) -> Outcome<&str> {
        std::str::from_utf8(&self.bytes).map_err(|error| {
            let at = error.valid_up_to();
            let message = format!("byte {:#04x} is not UTF-8 text", self.bytes[at]);
            let diagnostic = Diagnostic::error(Span::new(at, at + 3), message);
            reporter.fail(self, [&diagnostic.with_help("save the file as UTF-8")])
        })
    }

    /// The input, for its diagnostics to point into.
    pub(crate) fn sources(&self) -> SourceMap<'_> {
        SourceMap::of(&self.name, String::from_utf8_lossy(&self.bytes))
    }

    /// The instruction set that the user `chose`, or else that of the file's content or name.
    /// `command` reads the kinds in `reads`, and a file of another kind is reported.
    pub(crate) fn isa(
        &self,
        chose: Option<Isa>,
        command: &str,
        reads: &[Kind],
        reporter: &Reporter,
    ) -> Outcome<Isa> {
        let kind = Kind::of(&self.bytes);
        let told = match kind {
            Some(own @ (Kind::Text(isa) | Kind::Binary(isa))) if reads.contains(&own) => Some(isa),
            Some(other) => return Err(self.refuse(other, command, reads, reporter)),
            None => None,
        };
        let extension = Path::new(&self.name).extension().unwrap_or_default();
        let named = EXTENSIONS.iter().find(|(own, _)| extension.eq_ignore_ascii_case(own));
        chose.or(told).or(named.map(|row| row.1)).ok_or_else(|| {
            Failure::Usage(format!("cannot tell the instruction set of {}: pass --isa", self.name))
        })
    }

    fn refuse(&self, kind: Kind, command: &str, reads: &[Kind], reporter: &Reporter) -> Failure {
        let mut names: Vec<&str> = reads.iter().map(|kind| kind.describe()).collect();
        let last = names.pop().unwrap_or_default();
        let others = if names.is_empty() { String::new() } else { names.join(", ") + " or " };
        let message = format!("the file is {}", kind.describe());
        let diagnostic = Diagnostic::error(Location::Whole, message);
        reporter.fail(self, [&diagnostic.with_help(format!("`{command}` reads {others}{last}"))])
    }
}
