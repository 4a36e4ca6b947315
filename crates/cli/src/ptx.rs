//! The PTX side of the commands that serve every ISA.

use isaforge_ptx::Target;

use crate::failure::Outcome;
use crate::input::Input;
use crate::report::Reporter;

pub(crate) fn check(input: &Input, target: Option<Target>, reporter: &Reporter) -> Outcome {
    let module = reporter.accept(input, isaforge_ptx::check(input.text(reporter)?, target))?;
    let warnings: Vec<_> = module.warnings().collect();
    reporter.show(&input.sources(), &warnings);
    Ok(())
}
