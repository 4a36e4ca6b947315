//! The commands for PTX.

mod explain;
mod info;

use isaforge_core::Diagnostic;
use isaforge_ptx::Target;
use serde_json::Value;

use crate::{Comments, Effects, Failure, Flag, Input, Isa, Job, Outcome, Representation};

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
        &[Flag::Lenient]
    }

    fn format(&self, job: &Job<'_>, input: &Input) -> Outcome<String> {
        let format =
            if job.options.lenient { isaforge_ptx::format_lenient } else { isaforge_ptx::format };
        job.accept(input, format(job.text(input)?))
    }

    fn check(&self, job: &Job<'_>, input: &Input) -> Outcome {
        let target = job.target().map(str::parse::<Target>).transpose().map_err(Failure::usage)?;
        let text = job.text_with_any_comments(input, COMMENTS)?;
        let module = job.accept(input, isaforge_ptx::check(&text, target))?;
        let warnings: Vec<_> = module.warnings().collect();
        job.show(&input.sources(), &warnings);
        Ok(())
    }

    fn info(&self, job: &Job<'_>, input: &Input) -> Outcome<Value> {
        info::describe(job, input)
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
