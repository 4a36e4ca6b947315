//! The PTX side of the commands that serve every ISA.

use isaforge_ptx::Target;

use crate::failure::{Failure, Outcome};
use crate::input::Input;
use crate::report::Reporter;

pub(crate) fn check(input: &Input, target: Option<&str>, reporter: &Reporter) -> Outcome {
    let target = target.map(str::parse::<Target>).transpose();
    let target = target.map_err(|error| Failure::Usage(error.to_string()))?;
    let module = reporter.accept(input, isaforge_ptx::check(input.text(reporter)?, target))?;
    let warnings: Vec<_> = module.warnings().collect();
    reporter.show(&input.sources(), &warnings);
    Ok(())
}
