//! The commands for PTX.

mod edit;
mod explain;
mod info;

use std::io::Write;

use isaforge_core::{Diagnostic, SourceMap};
use isaforge_ptx::{CheckOptions, Module, ParseOptions, Target};
use serde_json::Value;

use crate::{Comments, Dot, Effects, Failure, Flag, Input, Isa, Job, Outcome, Representation};

const COMMENTS: Comments = Comments { line: &["//"], block: true };

pub(crate) struct Ptx;

impl Isa for Ptx {
    fn name(&self) -> &str {
        "ptx"
    }

    fn title(&self) -> &str {
        "PTX"
    }

    fn file_description(&self, representation: Representation) -> Option<&'static str> {
        (representation == Representation::Text).then_some("PTX")
    }

    fn extensions(&self) -> &[&'static str] {
        &["ptx"]
    }

    fn is_telling_line(&self, line: &str) -> bool {
        line.starts_with(".version")
    }

    fn has_target(&self, name: &str) -> Outcome<bool> {
        if !name.starts_with("sm_") {
            return Ok(false);
        }
        name.parse::<Target>().map(|_| true).map_err(Failure::usage)
    }

    fn flags(&self) -> &[Flag] {
        use Flag::{Extern, Keep, Kernel, Lenient, LowestVersion, Prune, Retarget, Strip};
        &[Lenient, Extern, Kernel, Keep, Strip, Prune, Retarget, LowestVersion]
    }

    fn format(&self, job: &Job<'_>, input: &Input) -> Outcome<String> {
        job.accept(input, parse_options(job).format(job.text(input)?))
    }

    fn check(&self, job: &Job<'_>, input: &Input) -> Outcome {
        let mut options = check_options(job);
        if let Some(target) = chosen_target(job)? {
            options = options.target(target);
        }
        let text = job.text_with_any_comments(input, COMMENTS)?;
        let warnings = job.accept(input, options.check_and_warn(&text))?;
        job.show(&SourceMap::of(&input.name, &*text), &warnings);
        Ok(())
    }

    fn info(&self, job: &Job<'_>, input: &Input) -> Outcome<Value> {
        info::describe(job, input)
    }

    fn graph(&self, job: &Job<'_>, input: &Input, dot: &mut Dot) -> Outcome {
        let module = parse(job, input)?;
        let defined = module.functions().filter(|function| function.body.is_some());
        for function in job.select(input, defined, |function| &function.name)? {
            let flow = function.flow();
            dot.function(&function.name, flow.graph(), |positions| &flow.statements()[positions]);
        }
        Ok(())
    }

    fn edit(&self, job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        edit::edit(job, input, out)
    }

    fn link(&self, job: &Job<'_>, inputs: &[Input], out: &mut dyn Write) -> Outcome {
        edit::link(job, inputs, out)
    }

    fn names(&self) -> Vec<&str> {
        explain::names()
    }

    fn entries(&self, _job: &Job<'_>, name: &str) -> Outcome<Vec<Value>> {
        Ok(explain::entries(name))
    }

    fn effects(&self, _job: &Job<'_>, text: &str) -> Result<Effects, Diagnostic> {
        explain::effects(text)
    }
}

fn chosen_target(job: &Job<'_>) -> Outcome<Option<Target>> {
    job.target().map(str::parse).transpose().map_err(Failure::usage)
}

fn parse_options(job: &Job<'_>) -> ParseOptions {
    ParseOptions::default().lenient(job.options.lenient)
}

fn check_options(job: &Job<'_>) -> CheckOptions {
    let options = CheckOptions::default().parse_options(parse_options(job));
    job.options.externs.iter().fold(options, CheckOptions::allow_extern)
}

/// Reads a module for a command that prints none of its comments.
fn parse(job: &Job<'_>, input: &Input) -> Outcome<Module> {
    let text = job.text_with_any_comments(input, COMMENTS)?;
    job.accept(input, parse_options(job).parse(&text))
}
