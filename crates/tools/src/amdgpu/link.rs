//! `link` for AMDGPU: relocatable objects and assembly into a loadable code object.

use std::io::Write;

use isaforge_amdgpu::{Bundle, CodeObject, Errors, Linker};
use isaforge_core::{Diagnostic, Location, SourceMap};

use super::{target_id, text};
use crate::{Failure, Input, Job, Outcome};

pub(super) fn link(job: &Job<'_>, inputs: &[Input], out: &mut dyn Write) -> Outcome {
    // Every input is read before the first failure counts, so that no error hides another.
    let objects: Vec<Outcome<CodeObject<'_>>> =
        inputs.iter().map(|input| read(job, input)).collect();
    let objects = objects.into_iter().collect::<Outcome<Vec<_>>>()?;
    let mut linker = Linker::new();
    for (input, object) in inputs.iter().zip(&objects) {
        linker = linker.input(&input.name, object);
    }
    match linker.link() {
        Ok(file) => Ok(out.write_all(&file)?),
        Err(errors) => {
            job.show(&SourceMap::default(), errors.iter().map(|error| error.diagnostic()));
            Err(Failure::Reported)
        }
    }
}

fn read<'i>(job: &Job<'_>, input: &'i Input) -> Outcome<CodeObject<'i>> {
    let refuse = |message: String| job.fail(input, [&Diagnostic::error(Location::Whole, message)]);
    if Bundle::is_bundle(&input.bytes) {
        return Err(refuse("a bundle cannot be linked: `extract` its code objects first".into()));
    }
    if !CodeObject::is_object(&input.bytes) {
        return text::with_assembler(job, input, |assembler, text| assembler.parse(text));
    }
    let object = job.accept(input, CodeObject::decode(&input.bytes).map_err(Errors::from))?;
    match target_id(job)? {
        Some(device) if device.fit(object.id()).is_none() => {
            Err(refuse(format!("the object is for {}", object.id())))
        }
        _ => Ok(object),
    }
}
