//! Adds a section that `gimli` has written to the object, with its relocations.

use isaforge_core::Span;

use super::references::{Anchor, Pending};
use super::sections::{Sections, customary};
use super::statement::Assembly;
use crate::ErrorKind;
use crate::binary::dwarf::Written;

/// Appends a table to the section `name`, once the text has ended. If that fails, the run fails.
pub(super) fn add_section(
    assembly: &mut Assembly<'_>,
    sections: &mut Sections,
    name: &str,
    written: Result<Written, String>,
    relocations: &mut Vec<Pending>,
) {
    let Written { bytes, align, pointers } = match written {
        Ok(written) => written,
        Err(cause) => {
            return assembly.fail(ErrorKind::Directive, format!("cannot write `{name}`: {cause}"));
        }
    };
    // No statement is at fault for these bytes.
    let span = Span::default();
    let appended = sections.within(assembly, customary(name), span, |assembly| {
        assembly.align(align, span)?;
        let start = assembly.reserve(bytes.len(), span)?;
        assembly.patch(start, &bytes);
        Ok(start)
    });
    let Ok(start) = appended else {
        return assembly.fail(ErrorKind::Directive, format!("the object has no room for `{name}`"));
    };
    for pointer in pointers {
        let target = pointer.code.unwrap_or(start).after(pointer.addend as u64);
        relocations.push(Pending {
            spot: start.after(pointer.offset),
            kind: pointer.kind,
            anchor: Anchor::Section(target.section),
            addend: target.offset as i64,
        });
    }
}
