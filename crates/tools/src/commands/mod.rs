//! The commands, as methods of [`Job`]. Each finds the instruction set of its input and calls it.

mod containers;
mod explain;

use std::io::Write;

use isaforge_core::{Diagnostic, Location};
use serde_json::{Map, Value, json};

use crate::container::{Content, Opened};
use crate::kind::Reads;
use crate::spirv::Spirv;
use crate::{
    Assembled, BUILT_IN, Dot, Failure, Input, Isa, Job, Kind, Outcome, Representation, Source,
};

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

/// A binary that [`Job::assemble_file`] has made, and that is not yet written.
#[non_exhaustive]
pub struct AssembledFile<'a> {
    /// The instruction set of the file.
    pub isa: &'a dyn Isa,
    /// Writes the binary to a stream.
    pub write: Assembled,
}

impl<'a> Job<'a> {
    /// Reports every error and warning in a file.
    pub fn check(&self, source: Source<'_>) -> Outcome {
        let check = |job: &Job<'_>, isa: &dyn Isa, input| isa.check(job, &input);
        self.for_each_input(self.open(source)?, Reads::anything("check"), check, Ok)
    }

    /// Describes a file as a JSON object: its kernels, their resources, and what it requires.
    ///
    /// A container gives a list of `modules`. If some are bad, the others are described and
    /// [`Job::finish`] fails.
    pub fn info(&self, source: Source<'_>) -> Outcome<Value> {
        let opened = self.open(source)?;
        // AMDGPU describes all the bundles of a library in one object.
        let is_one_input = match &opened {
            Opened::Plain(_) => true,
            Opened::Container(container) => {
                container.pieces.iter().all(|piece| matches!(piece.content, Content::Bundles(_)))
            }
        };
        let describe = |job: &Job<'_>, isa: &dyn Isa, input: Input| match isa.info(job, &input)? {
            Value::Object(fields) if !is_one_input => {
                let name = ("name".to_owned(), json!(input.name));
                Ok(Value::Object(Map::from_iter([name].into_iter().chain(fields))))
            }
            sheet => Ok(sheet),
        };
        let mut sheets = Vec::new();
        let outcome = self.for_each_input(opened, Reads::anything("info"), describe, |sheet| {
            sheets.push(sheet);
            Ok(())
        });
        self.accept_partial(outcome, !sheets.is_empty())?;
        Ok(if is_one_input { sheets.swap_remove(0) } else { json!({ "modules": sheets }) })
    }

    /// Writes a file's text, formatted. Each module of a container follows a comment with its name.
    pub fn format(&self, source: Source<'_>, out: &mut dyn Write) -> Outcome {
        let container = match self.open(source)? {
            Opened::Plain(input) => return Ok(out.write_all(self.formatted(&input)?.as_bytes())?),
            container => container,
        };
        let format = |job: &Job<'_>, isa: &dyn Isa, input: Input| {
            Ok(format!("// {}\n{}", input.name.escape_debug(), isa.format(job, &input)?))
        };
        self.for_each_input(
            container,
            FORMATTED,
            format,
            |text| Ok(out.write_all(text.as_bytes())?),
        )
    }

    /// Returns a text formatted, with LF line ends and no byte-order mark.
    pub fn formatted(&self, input: &Input) -> Outcome<String> {
        if matches!(Kind::of(&input.bytes), Some(Kind::Foreign(_)))
            && Source::Memory(input.clone()).is_container()
        {
            let message = "the file is a container, which cannot be checked or replaced as text";
            let diagnostic = Diagnostic::error(Location::Whole, message);
            return Err(self.fail(input, [&diagnostic.with_help("`extract` its modules first")]));
        }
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
        if let Some(isa) = self.chosen.filter(|_| self.options.raw || self.options.hex) {
            return self.employ(isa).disassemble(self, &source.read()?, out);
        }
        let inputs = match self.open(source)? {
            Opened::Plain(input) => {
                // What has no magic number at all gets the message of a damaged SPIR-V module.
                return self.detect(&input, BINARIES, Some(&Spirv))?.disassemble(self, &input, out);
            }
            // One piece is one input, whose listing can be streamed.
            Opened::Container(container) if container.pieces.len() == 1 => {
                self.collect_inputs(Opened::Container(container), BINARIES)?
            }
            container => {
                let list = |job: &Job<'_>, isa: &dyn Isa, input: Input| {
                    let mut listing = format!("; {}\n", input.name.escape_debug()).into_bytes();
                    isa.disassemble(job, &input, &mut listing).map(|()| listing)
                };
                return self.for_each_input(container, BINARIES, list, |listing| {
                    Ok(out.write_all(&listing)?)
                });
            }
        };
        inputs.iter().try_for_each(|input| self.isa_of(input)?.disassemble(self, input, out))
    }

    /// The instruction set whose assembler reads `input`.
    pub fn assembler_of(&self, input: &Input) -> Outcome<&'a dyn Isa> {
        match self.chosen {
            // Bare code may be none at all.
            Some(isa) if self.options.raw && input.bytes.is_empty() => Ok(self.employ(isa)),
            _ => self.detect(input, ASSEMBLY, self.implied_by_flags()),
        }
    }

    /// Assembles a file without reading all of its text into memory. It returns `None` if the
    /// instruction set cannot do that or the file has an error, which [`Job::assemble`] then reports.
    pub fn assemble_file(&self, source: &Source<'_>) -> Option<AssembledFile<'a>> {
        let Source::File(path) = source else { return None };
        for isa in self.candidates() {
            if let Some(write) = isa.assemble_file(self, path) {
                return Some(AssembledFile { isa: self.employ(isa), write });
            }
        }
        None
    }

    /// Writes the binary of a text.
    pub fn assemble(&self, source: Source<'_>, out: &mut dyn Write) -> Outcome {
        if let Some(AssembledFile { write, .. }) = self.assemble_file(&source) {
            return write(out);
        }
        let input = source.read()?;
        self.assembler_of(&input)?.assemble(self, &input, out)
    }

    /// Draws the control-flow graph of each function, or of the one that `--kernel` names.
    pub fn graph(&self, source: Source<'_>) -> Outcome<Dot> {
        let draw = |job: &Job<'_>, isa: &dyn Isa, input: Input| {
            let mut dot = Dot::default();
            isa.graph(job, &input, &mut dot).map(|()| dot)
        };
        let mut dot = Dot::default();
        self.for_each_input(self.open(source)?, Reads::anything("graph"), draw, |drawn| {
            dot.append(drawn);
            Ok(())
        })?;
        Ok(dot)
    }

    /// Runs the passes that the options ask for, and writes the result. Of a container, the
    /// options must pick one module, and the result is that module alone.
    pub fn edit(&self, source: Source<'_>, out: &mut dyn Write) -> Outcome {
        let inputs = self.collect_inputs(self.open(source)?, Reads::anything("edit"))?;
        let [input] = &inputs[..] else {
            return Err(Failure::Usage(format!(
                "the file has {} modules: pick one with --target, or `extract` them",
                inputs.len()
            )));
        };
        let isa = self.detect(input, Reads::anything("edit"), None)?;
        // A pass that is skipped would leave a file that is not what the user asked for.
        if let Some(flag) = self.options.given().find(|flag| !isa.flags().contains(flag)) {
            let (flag, title) = (flag.name(), isa.title());
            return Err(Failure::Usage(format!("`{flag}` does not apply to {title}")));
        }
        isa.edit(self, input, out)
    }

    /// Writes one module that is made of all `sources`, which must be of one instruction set.
    pub fn link(&self, sources: Vec<Source<'_>>, out: &mut dyn Write) -> Outcome {
        let mut inputs = Vec::new();
        for source in sources {
            inputs.extend(self.collect_inputs(self.open(source)?, Reads::anything("link"))?);
        }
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

    /// Opens a container, unless every file is bare code to this job.
    fn open(&self, source: Source<'_>) -> Outcome<Opened> {
        match self.chosen {
            Some(isa) if isa.takes_any_file() => source.read().map(Opened::Plain),
            _ => source.open(),
        }
    }

    /// A plain file, or all the members of a container that a command reads.
    fn collect_inputs(&self, opened: Opened, reads: Reads) -> Outcome<Vec<Input>> {
        if let Opened::Plain(input) = opened {
            return Ok(vec![input]);
        }
        let mut inputs = Vec::new();
        self.for_each_input(
            opened,
            reads,
            |_, _, input| Ok(input),
            |input| {
                inputs.push(input);
                Ok(())
            },
        )?;
        Ok(inputs)
    }

    /// The only instruction set that has all the flags which the user gave.
    fn implied_by_flags(&self) -> Option<&'a dyn Isa> {
        let has_all = |isa: &&dyn Isa| self.options.given().all(|flag| isa.flags().contains(&flag));
        let fitting: Vec<&dyn Isa> = BUILT_IN.iter().copied().filter(has_all).collect();
        match fitting[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}
