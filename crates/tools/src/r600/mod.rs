//! The commands for R600.

mod info;

use std::io::Write;

use isaforge_core::Diagnostic;
use isaforge_r600::parser::{MAX_EXPANSION, Parser};
use isaforge_r600::types::Isa as Tables;
use isaforge_r600::unparser::{self, Unparser};
use isaforge_r600::{Code, Errors, Instruction, Target, describe_hooked};
use serde_json::Value;

use crate::{
    Comments, Dot, Effects, Failure, Flag, Input, Isa, Job, Outcome, Representation, bits,
};

const COMMENTS: Comments = Comments { line: &[";", "//", "#"], block: true };

pub(crate) struct R600;

impl Isa for R600 {
    fn name(&self) -> &str {
        "r600"
    }

    fn title(&self) -> &str {
        "R600"
    }

    fn file_description(&self, representation: Representation) -> Option<&'static str> {
        Some(match representation {
            Representation::Text => "R600 assembly",
            Representation::Binary => "an R600 object",
        })
    }

    fn is_binary(&self, bytes: &[u8]) -> bool {
        Code::is_object(bytes)
    }

    fn is_text(&self, head: &str) -> bool {
        Code::is_listing(head)
    }

    fn has_target(&self, name: &str) -> Outcome<bool> {
        Ok(name.parse::<Target>().is_ok())
    }

    fn flags(&self) -> &[Flag] {
        &[Flag::Raw, Flag::Kernel, Flag::Include, Flag::Defsym]
    }

    fn check(&self, job: &Job<'_>, input: &Input) -> Outcome {
        load(job, input).map(drop)
    }

    fn info(&self, job: &Job<'_>, input: &Input) -> Outcome<Value> {
        info::describe(job, input)
    }

    fn disassemble(&self, job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        Ok(unparser::write(&selected(job, input, decode(job, input)?)?, out)?)
    }

    fn graph(&self, job: &Job<'_>, input: &Input, dot: &mut Dot) -> Outcome {
        for program in selected(job, input, load(job, input)?)?.kernels() {
            let (flow, unparser) = (program.flow(), Unparser::new(program));
            dot.function(&program.name, flow.graph(), |positions| {
                let texts = flow.steps()[positions].iter().map(|&step| unparser.step(step));
                texts.flat_map(|text| Vec::from_iter(text.lines().map(str::to_owned)))
            });
        }
        Ok(())
    }

    fn assemble(&self, job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        if !job.options.raw {
            return Err(Failure::usage("R600 code is written as bare bytes only: pass --raw"));
        }
        let bytes = job.accept(input, parse(job, input)?.encode().map_err(Errors::from))?;
        Ok(out.write_all(&bytes)?)
    }

    fn names(&self) -> Vec<&str> {
        bits::names::<Tables>()
    }

    fn entries(&self, job: &Job<'_>, name: &str) -> Outcome<Vec<Value>> {
        bits::entries::<Tables>(name, job.target(), describe_hooked)
    }

    fn effects(&self, job: &Job<'_>, text: &str) -> Result<Effects, Diagnostic> {
        let instruction = bits::parse_on_any::<Tables, _>(target(job), text, |target| {
            Instruction::parse(target, text).map_err(|error| error.diagnostic().clone())
        })?;
        let (reads, writes) = (instruction.reads(), instruction.writes());
        Ok(Effects::new(instruction, reads, writes, instruction.flags()).on(instruction.target()))
    }
}

/// The GPU that `--target` names, if it is one of these.
fn target(job: &Job<'_>) -> Option<Target> {
    job.target()?.parse().ok()
}

/// Reads an object or a listing.
fn load(job: &Job<'_>, input: &Input) -> Outcome<Code> {
    if Code::is_object(&input.bytes) { decode(job, input) } else { parse(job, input) }
}

/// Reads an object, or with `--raw` and a target, bare code.
fn decode(job: &Job<'_>, input: &Input) -> Outcome<Code> {
    let decoded = match target(job) {
        Some(target) if job.options.raw => Code::decode(target, &input.bytes),
        target => Code::decode_object(target, &input.bytes),
    };
    job.accept(input, decoded.map_err(Errors::from))
}

fn parse(job: &Job<'_>, input: &Input) -> Outcome<Code> {
    let mut parser = Parser::new()
        .target(target(job))
        .files(|name| job.read_included(input, name, MAX_EXPANSION));
    for symbol in &job.options.defsym {
        parser = parser.define(&symbol.name, symbol.value);
    }
    let text = job.text_with_any_comments(input, COMMENTS)?;
    let result = parser.parse(&text);
    let errors = result.as_ref().err().into_iter().flatten().map(|error| error.diagnostic());
    job.show(&parser.sources(&input.name, &text), parser.warnings().iter().chain(errors));
    result.map_err(|_| Failure::Reported)
}

/// `code` with only the programs that `--kernel` asks for.
fn selected(job: &Job<'_>, input: &Input, mut code: Code) -> Outcome<Code> {
    code.programs =
        job.select(input, std::mem::take(&mut code.programs), |program| &program.name)?;
    Ok(code)
}
