//! The commands, as methods of [`Job`]. Each finds the instruction set of its input and calls it.

mod explain;

use std::io::Write;

use serde_json::Value;

use crate::kind::Reads;
use crate::spirv::Spirv;
use crate::{BUILT_IN, Dot, Failure, Input, Isa, Job, Kind, Outcome, Representation, Source};

/// A language with no binary form is a source language, which people format.
const FORMATTED: Reads = Reads {
    command: "fmt",
    accepts: |isa, _| isa.file_description(Representation::Binary).is_none(),
};

const ASSEMBLY: Reads = Reads {
    command: "asm",
    accepts: |isa, representation| {
        representation == Representation::Text
            && isa.file_description(Representation::Binary).is_some()
    },
};

const BINARIES: Reads =
    Reads { command: "dis", accepts: |_, representation| representation == Representation::Binary };

impl<'a> Job<'a> {
    /// Reports every error and warning in a file.
    pub fn check(&self, source: Source<'_>) -> Outcome {
        let input = source.read()?;
        self.detect(&input, Reads::anything("check"), None)?.check(self, &input)
    }

    /// Describes a file as a JSON object: its kernels, their resources, and what it requires.
    pub fn info(&self, source: Source<'_>) -> Outcome<Value> {
        let input = source.read()?;
        self.detect(&input, Reads::anything("info"), None)?.info(self, &input)
    }

    /// Writes a file's text, formatted.
    pub fn format(&self, source: Source<'_>, out: &mut dyn Write) -> Outcome {
        Ok(out.write_all(self.formatted(&source.read()?)?.as_bytes())?)
    }

    /// Returns a text formatted, with LF line ends and no byte-order mark.
    pub fn formatted(&self, input: &Input) -> Outcome<String> {
        self.detect(input, FORMATTED, Some(&crate::ptx::Ptx))?.format(self, input)
    }

    /// Writes a listing of a binary.
    pub fn disassemble(&self, source: Source<'_>, out: &mut dyn Write) -> Outcome {
        if let (Source::File(path), None) = (&source, self.chosen) {
            for &isa in BUILT_IN {
                if let Some(outcome) = isa.disassemble_file(self, path, out) {
                    self.employ(isa);
                    return outcome;
                }
            }
        }
        let input = source.read()?;
        let isa = match self.chosen {
            Some(isa) if self.options.raw || self.options.hex => self.employ(isa),
            // What has no magic number at all gets the message of a damaged SPIR-V module.
            _ => self.detect(&input, BINARIES, Some(&Spirv))?,
        };
        isa.disassemble(self, &input, out)
    }

    /// The instruction set whose assembler reads `input`.
    pub fn assembler_of(&self, input: &Input) -> Outcome<&'a dyn Isa> {
        match self.chosen {
            // Bare code may be none at all.
            Some(isa) if self.options.raw && input.bytes.is_empty() => Ok(self.employ(isa)),
            _ => self.detect(input, ASSEMBLY, self.implied_by_flags()),
        }
    }

    /// Writes the binary of a text.
    pub fn assemble(&self, source: Source<'_>, out: &mut dyn Write) -> Outcome {
        let input = source.read()?;
        self.assembler_of(&input)?.assemble(self, &input, out)
    }

    /// Draws the control-flow graph of each function, or of the one that `--kernel` names.
    pub fn graph(&self, source: Source<'_>) -> Outcome<Dot> {
        let (input, mut dot) = (source.read()?, Dot::default());
        self.detect(&input, Reads::anything("graph"), None)?.graph(self, &input, &mut dot)?;
        Ok(dot)
    }

    /// Runs the passes that the options ask for, and writes the result.
    pub fn edit(&self, source: Source<'_>, out: &mut dyn Write) -> Outcome {
        let input = source.read()?;
        let isa = self.detect(&input, Reads::anything("edit"), None)?;
        // A pass that is skipped would leave a file that is not what the user asked for.
        if let Some(flag) = self.options.given().find(|flag| !isa.flags().contains(flag)) {
            let (flag, title) = (flag.name(), isa.title());
            return Err(Failure::Usage(format!("`{flag}` does not apply to {title}")));
        }
        isa.edit(self, &input, out)
    }

    /// Writes one module that is made of all `sources`, which must be of one instruction set.
    pub fn link(&self, sources: Vec<Source<'_>>, out: &mut dyn Write) -> Outcome {
        let inputs = sources.into_iter().map(Source::read).collect::<Outcome<Vec<_>>>()?;
        let [first, others @ ..] = &inputs[..] else {
            return Err(Failure::usage("`link` needs at least one file"));
        };
        let isa = self.detect(first, Reads::anything("link"), None)?;
        for input in others {
            let own = self.detect(input, Reads::anything("link"), Some(isa))?;
            if own.name() != isa.name() {
                let what = Kind::of(&input.bytes).map_or(own.title(), |kind| kind.describe());
                return Err(Failure::Usage(format!(
                    "{} is {what}, which cannot be linked with the {} of {}",
                    input.name,
                    isa.title(),
                    first.name
                )));
            }
        }
        isa.link(self, &inputs, out)
    }

    /// The only instruction set that has all the flags which the user gave.
    fn implied_by_flags(&self) -> Option<&'a dyn Isa> {
        let has_all = |isa: &&dyn Isa| self.options.given().all(|flag| isa.flags().contains(&flag));
        let mut fitting = BUILT_IN.iter().copied().filter(has_all);
        fitting.next().filter(|_| fitting.next().is_none())
    }
}
