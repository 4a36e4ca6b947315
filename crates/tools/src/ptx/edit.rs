//! `edit` and `link` for PTX.

use std::io::Write;

use isaforge_core::{Diagnostic, Location, SourceMap, Span};
use isaforge_ptx::{Errors, LinkError, LinkPlace, Module, Target};

use crate::{Failure, Input, Job, Outcome};

/// The passes run in the order that lets each help the next: what `--strip` and `--keep` remove no
/// longer stands in the way of `--prune`, nor any of that in the way of a new header.
pub(super) fn edit(job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
    let options = job.options;
    let target = options.retarget.as_deref().map(str::parse::<Target>);
    let target = target.transpose().map_err(Failure::usage)?;
    let mut module = checked(job, input)?;
    if options.strip {
        module.strip();
    }
    if !options.keep.is_empty() {
        let mut names = Vec::new();
        for wanted in &options.keep {
            let defined = module.functions().filter(|function| function.body.is_some());
            let found = job.find_named(input, wanted, defined, |function| &function.name)?;
            names.extend(found.into_iter().map(|function| function.name.clone()));
        }
        job.accept(
            input,
            module.keep(names.iter().map(|name| name.as_str())).map_err(Errors::from),
        )?;
    }
    if options.prune {
        job.accept(input, module.prune().map_err(Errors::from))?;
    }
    if let Some(target) = target {
        job.accept(input, module.retarget(target))?;
    }
    if options.lowest_version {
        job.accept(input, module.lower_version())?;
    }
    Ok(module.write(out)?)
}

/// A pass can keep the meaning only of a module that has one, so faults are reported first.
fn checked(job: &Job<'_>, input: &Input) -> Outcome<Module> {
    let result = super::check_options(job).check_text(job.text(input)?);
    let is_header_mended = job.options.retarget.is_some() || job.options.lowest_version;
    let is_about_header = |errors: &Errors| {
        errors.iter().all(|error| error.kind() == isaforge_ptx::ErrorKind::Unavailable)
    };
    match result {
        Err(errors) if is_header_mended && is_about_header(&errors) => {
            job.accept(input, super::parse_options(job).parse(job.text(input)?))
        }
        result => job.accept(input, result),
    }
}

pub(super) fn link(job: &Job<'_>, inputs: &[Input], out: &mut dyn Write) -> Outcome {
    // Every input is checked, so that one bad file does not hide the faults of the next.
    let modules: Vec<_> = inputs.iter().map(|input| checked(job, input)).collect();
    match isaforge_ptx::link(modules.into_iter().collect::<Outcome<Vec<_>>>()?) {
        Ok(linked) => Ok(linked.write(out)?),
        Err(error) => Err(report(job, inputs, error)),
    }
}

fn report(job: &Job<'_>, inputs: &[Input], error: LinkError) -> Failure {
    let mut sources = SourceMap::default();
    let mut locate = |place: LinkPlace| {
        let input = &inputs[place.module];
        let start = sources.add(&input.name, input.lossy_text());
        Span::new(start + place.span.start(), start + place.span.end())
    };
    let location = error.place.map_or(Location::Whole, |place| locate(place).into());
    let mut diagnostic = Diagnostic::error(location, error.message);
    if let Some(other) = error.other {
        diagnostic = diagnostic.with_related(locate(other), "the other is here");
    }
    job.show(&sources, [&diagnostic]);
    Failure::Reported
}
