//! A user's instruction set, from a grammar that is read at run time.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use isaforge_asm::program::{Assembler, disassemble};
use isaforge_codegen::Messages;
use isaforge_core::bits::{AnyInstruction, Architecture, Flow, Processor};
use isaforge_core::{Diagnostic, Location, SourceMap};
use serde_json::Value;

use crate::{
    Comments, Dot, Effects, Failure, Flag, Input, Isa, Job, Message, MessageFormat, Options,
    Outcome, Sink, bits,
};

/// Loads the grammar in `folder`, for [`Job::for_isa`](crate::Job::for_isa). Its errors and warnings
/// go to `sink`.
///
/// # Errors
/// If the grammar cannot be read or is wrong, or lacks the target that the options name.
pub fn load_grammar(folder: &Path, options: &Options, sink: &dyn Sink) -> Outcome<Box<dyn Isa>> {
    let format = options.message_format;
    let loaded =
        isaforge_codegen::load(folder).map_err(|error| report_grammar(&error, format, sink))?;
    show(&loaded.warnings, format, sink);
    if options.deny_warnings && !loaded.warnings.diagnostics().is_empty() {
        return Err(Failure::Reported);
    }
    let architecture = loaded.architecture;
    let processor = match &options.target {
        Some(name) => architecture.processor(name).map_err(Failure::usage)?,
        None => architecture.default_processor(),
    };
    Ok(Box::new(Grammar { architecture, processor }))
}

/// Writes the code for the grammar in `folder` to `output`, or with `check` only fails if that would
/// change anything. This is the command `gen`.
///
/// # Errors
/// If the grammar cannot be read or is wrong, or the code cannot be written or is out of date.
pub fn generate(
    folder: &Path,
    output: &Path,
    check: bool,
    format: MessageFormat,
    sink: &dyn Sink,
) -> Outcome {
    let report = |error| report_grammar(&error, format, sink);
    let code = isaforge_codegen::generate(folder).map_err(report)?;
    show(code.warnings(), format, sink);
    if !check {
        return code.write(output).map(drop).map_err(report);
    }
    let stale = code.stale(output).map_err(report)?;
    for path in &stale {
        show_error(format!("{} is out of date", path.display()), format, sink);
    }
    if stale.is_empty() { Ok(()) } else { Err(Failure::Reported) }
}

fn show(messages: &Messages, format: MessageFormat, sink: &dyn Sink) {
    let all = messages.diagnostics().iter();
    sink.show(&mut all.map(|diagnostic| Message::new(messages.sources(), diagnostic, format)));
}

fn show_error(message: String, format: MessageFormat, sink: &dyn Sink) {
    let error = Diagnostic::error(Location::Whole, message);
    sink.show(&mut std::iter::once(Message::new(&SourceMap::default(), &error, format)));
}

fn report_grammar(
    error: &isaforge_codegen::Error,
    format: MessageFormat,
    sink: &dyn Sink,
) -> Failure {
    match error.messages() {
        Some(messages) => show(messages, format, sink),
        None => {
            show_error(error.to_string().trim_start_matches("error: ").to_owned(), format, sink)
        }
    }
    Failure::Reported
}

struct Grammar {
    architecture: Architecture,
    processor: Processor,
}

impl Grammar {
    fn program(&self, job: &Job<'_>, input: &Input) -> Outcome<Vec<u8>> {
        let comments = Comments { line: self.processor.engine().isa.dialect.comments, block: true };
        let text = job.text_with_any_comments(input, comments)?;
        let mut assembler = Assembler::new(self.processor)
            .files(|name| job.read_included(input, name, isaforge_asm::MAX_EXPANSION));
        for symbol in &job.options.defsym {
            assembler = assembler.define(&symbol.name, symbol.value);
        }
        let mut output = assembler.run(&text);
        let mut sources = SourceMap::of(&input.name, &*text);
        for file in &output.included {
            sources.add(&file.name, &*file.text);
        }
        let errors = output.result.as_ref().err().into_iter().flatten();
        job.show(&sources, output.warnings.iter().chain(errors.map(|error| error.diagnostic())));
        output.result.map_err(|_| Failure::Reported)?;
        Ok(output.sections.swap_remove(0).bytes)
    }

    fn lines(&self, code: &[u8], Range { mut start, end }: Range<usize>) -> Vec<String> {
        let mut lines = Vec::new();
        while start < end {
            let (text, size) = match AnyInstruction::decode(self.processor, &code[start..]) {
                Ok(instruction) => (instruction.to_string(), instruction.size()),
                Err(error) => (format!("({})", error.message()), error.size()),
            };
            lines.push(format!("{start:#x}: {text}"));
            start += size;
        }
        lines
    }
}

impl Isa for Grammar {
    fn name(&self) -> &str {
        "grammar"
    }

    fn title(&self) -> &str {
        "a grammar that is read at run time"
    }

    fn takes_any_file(&self) -> bool {
        true
    }

    fn has_target(&self, name: &str) -> Outcome<bool> {
        Ok(self.architecture.processor(name).is_ok())
    }

    fn flags(&self) -> &[Flag] {
        &[Flag::Raw, Flag::Include, Flag::Defsym]
    }

    fn check(&self, job: &Job<'_>, input: &Input) -> Outcome {
        self.program(job, input).map(drop)
    }

    fn assemble(&self, job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        Ok(out.write_all(&self.program(job, input)?)?)
    }

    fn disassemble(&self, _: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        Ok(disassemble(self.processor, &input.bytes, out)?)
    }

    /// Nothing tells bare code from text, so `--raw` must.
    fn graph(&self, job: &Job<'_>, input: &Input, dot: &mut Dot) -> Outcome {
        let code = if job.options.raw { input.bytes.clone() } else { self.program(job, input)? };
        dot.function(&input.name, Flow::new(self.processor, &code).graph(), |range| {
            self.lines(&code, range)
        });
        Ok(())
    }

    fn names(&self) -> Vec<&str> {
        bits::mnemonics(self.architecture)
    }

    fn entries(&self, _: &Job<'_>, name: &str) -> Outcome<Vec<Value>> {
        bits::reference(self.architecture, name, Some(self.processor.name()), |_| String::new())
    }

    fn effects(&self, _: &Job<'_>, text: &str) -> Result<Effects, Diagnostic> {
        let instruction = AnyInstruction::parse(self.processor, text)
            .map_err(|error| error.diagnostic().clone())?;
        let (reads, writes) = (instruction.reads(), instruction.writes());
        Ok(Effects::new(instruction, reads, writes, instruction.flags()).on(self.processor.name()))
    }
}
