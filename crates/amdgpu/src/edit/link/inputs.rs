//! The objects that are linked, what they must agree on, and the errors that name them.

use isaforge_core::{Diagnostic, Location};

use crate::{CodeObject, Error, ErrorKind, Errors, TargetId};

#[derive(Clone, Copy, Debug)]
pub(super) struct Input<'a> {
    pub(super) name: &'a str,
    pub(super) object: &'a CodeObject<'a>,
}

pub(super) fn error(kind: ErrorKind, message: String) -> Error {
    Error::new(kind, Diagnostic::error(Location::Whole, message))
}

/// What the linked object is for.
#[derive(Clone, Copy)]
pub(super) struct Platform {
    pub(super) id: TargetId,
    /// The version of the code object format.
    pub(super) version: u8,
}

/// The platform that suits all inputs. It fails if they contradict each other.
pub(super) fn common_platform(inputs: &[Input<'_>]) -> Result<Platform, Errors> {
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
    Errors::check(errors)?;
    Ok(Platform { id, version: first.object.version })
}
