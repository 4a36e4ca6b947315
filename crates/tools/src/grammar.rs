//! A user's instruction set, from a grammar that is read at run time.

use std::path::Path;

use crate::{Failure, Isa, Options, Outcome, Sink};

/// Loads the grammar in `folder`, for [`Job::for_isa`](crate::Job::for_isa).
pub fn load_grammar(folder: &Path, _options: &Options, _sink: &dyn Sink) -> Outcome<Box<dyn Isa>> {
    Err(Failure::Usage(format!("this build cannot load {} at run time", folder.display())))
}
