//! Reading an input, and telling its instruction set.

use std::io::Read;
use std::path::Path;

use isaforge_core::{Diagnostic, SourceMap, Span};

use crate::failure::{Failure, Outcome};
use crate::report::Reporter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Isa {
    Ptx,
    Spirv,
    R600,
}

/// The file extensions that tell an instruction set.
const EXTENSIONS: &[(&str, Isa)] =
    &[("ptx", Isa::Ptx), ("spv", Isa::Spirv), ("spvasm", Isa::Spirv)];

impl Isa {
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

    /// The instruction set that the user `chose`, or else that of the file's name or content.
    pub(crate) fn isa(&self, chose: Option<Isa>) -> Outcome<Isa> {
        let extension = Path::new(&self.name).extension().unwrap_or_default();
        let row = EXTENSIONS.iter().find(|(own, _)| extension.eq_ignore_ascii_case(own));
        let is_spirv = isaforge_spirv::Module::is_binary(&self.bytes);
        let named = row.map(|&(_, isa)| isa).or(is_spirv.then_some(Isa::Spirv));
        let named = named.or_else(|| crate::r600::is_own(self).then_some(Isa::R600));
        chose.or(named).ok_or_else(|| {
            Failure::Usage(format!("cannot tell the instruction set of {}: pass --isa", self.name))
        })
    }
}
