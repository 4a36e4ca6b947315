//! The objects that are linked, what they must agree on, and the errors that name them.

use isaforge_core::{Diagnostic, Location, SourceMap};

use crate::{CodeObject, Error, ErrorKind, Errors, TargetId};

#[derive(Clone, Copy, Debug)]
pub(super) struct Input<'a> {
    pub(super) name: &'a str,
    pub(super) object: &'a CodeObject<'a>,
}

pub(super) fn error(kind: ErrorKind, message: String) -> Error {
    Error::new(kind, Diagnostic::error(Location::Whole, message))
}

/// Fails with `errors`, if there are any.
pub(super) fn check(errors: Vec<Error>) -> Result<(), Errors> {
    Errors::check_sources(&SourceMap::default(), errors)
}

/// The target and the code object version of the result.
pub(super) fn common_target(inputs: &[Input<'_>]) -> Result<(TargetId, u8), Errors> {
    let Some(first) = inputs.first() else {
        return Err(error(ErrorKind::BadObject, "there is nothing to link".into()).into());
    };
    // A setting that one input leaves open takes the value that another needs.
    let (mut id, mut strictest) = (first.object.id, first);
    let mut errors = Vec::new();
    for input in inputs {
        let (name, object) = (input.name, input.object);
        if object.is_linked {
            errors.push(error(ErrorKind::BadObject, format!("{name} is linked already")));
        }
        match id.merge(object.id).filter(|_| id.system == object.id.system) {
            Some(merged) if merged != id => (id, strictest) = (merged, input),
            Some(_) => {}
            None => {
                let other = strictest.object.id;
                let message =
                    format!("{name} is for {}, but {} is for {other}", object.id, strictest.name);
                errors.push(error(ErrorKind::WrongTarget, message));
            }
        }
        if let (Some(own), Some(other)) = (object.version(), first.object.version())
            && own != other
        {
            let message =
                format!("{name} has code object version {own}, but {} has {other}", first.name);
            errors.push(error(ErrorKind::WrongTarget, message));
        }
    }
    check(errors)?;
    Ok((id, first.object.version))
}
