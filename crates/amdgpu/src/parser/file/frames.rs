//! The `.cfi_` directives: how to find the caller's frame at each instruction, for `.debug_frame`.
//!
//! A register is named by its DWARF number, as LLVM writes it for this target.

use isaforge_asm::{Cursor, Directive, Place};

use super::references::Pending;
use super::sections::Sections;
use super::statement::{Assembly, FirstWarning, Result};
use crate::ErrorKind;
use crate::binary::frames::{Frame, PlacedRule, Rule};

pub(super) const PREFIX: &str = ".cfi_";

/// The function between `.cfi_startproc` and `.cfi_endproc`.
struct Open {
    frame: Frame,
    place: Place,
    /// The offset of the frame's address, which some directives count from.
    offset: i32,
    remembered_offsets: Vec<i32>,
    /// Whether every directive so far was understood. Wrong rules would be worse than none.
    is_whole: bool,
}

#[derive(Default)]
pub(super) struct Frames {
    open: Option<Open>,
    closed: Vec<Frame>,
    warning: FirstWarning,
}

impl Frames {
    pub(super) fn directive(
        &mut self,
        assembly: &mut Assembly<'_>,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let name = &directive.name[PREFIX.len()..];
        let (here, place) = (assembly.here(), assembly.place(directive.span));
        if !cfg!(feature = "dwarf") {
            self.warning.give(
                assembly,
                directive,
                "call frame information needs the feature `dwarf`",
            );
        }
        if name == "sections" {
            // Frames always go to `.debug_frame`.
            assembly.dialect().rest_of_statement(cursor);
            return Ok(());
        }
        if name == "startproc" {
            assembly.dialect().rest_of_statement(cursor);
            let frame = Frame { start: here, size: 0, rules: Vec::new() };
            let open =
                Open { frame, place, offset: 0, remembered_offsets: Vec::new(), is_whole: true };
            return match self.open.replace(open) {
                Some(_) => Err(directive.error("the frame before has no `.cfi_endproc`")),
                None => Ok(()),
            };
        }
        let Some(open) = &mut self.open else {
            return Err(directive.error("the directive stands in no `.cfi_startproc`"));
        };
        let distance = u32::try_from(here.offset.wrapping_sub(open.frame.start.offset));
        let (Ok(distance), true) = (distance, here.section == open.frame.start.section) else {
            return Err(directive.error("the frame started in another section"));
        };
        if name == "endproc" {
            open.frame.size = distance;
            if let Some(Open { frame, is_whole: true, .. }) = self.open.take() {
                self.closed.push(frame);
            }
        } else if let Some(rule) = open.read_rule(name, assembly, cursor)? {
            open.frame.rules.push(PlacedRule { offset: distance, rule });
        } else {
            open.is_whole = false;
            assembly.dialect().rest_of_statement(cursor);
            let message =
                format!("a function with `{}` gets no entry in `.debug_frame`", directive.name);
            self.warning.give(assembly, directive, &message);
        }
        Ok(())
    }

    /// Writes the table, once the text has ended.
    #[cfg_attr(not(feature = "dwarf"), allow(unused_variables, clippy::ptr_arg))]
    pub(super) fn write(
        &mut self,
        assembly: &mut Assembly<'_>,
        sections: &mut Sections,
        relocations: &mut Vec<Pending>,
    ) {
        if let Some(open) = self.open.take() {
            assembly.report(open.place, ErrorKind::Directive, "the frame has no `.cfi_endproc`");
        }
        #[cfg(feature = "dwarf")]
        if !self.closed.is_empty() {
            let written = crate::binary::dwarf::write_frames(&self.closed);
            super::debug::add_section(assembly, sections, ".debug_frame", written, relocations);
        }
    }
}

impl Open {
    /// Reads the arguments of `.cfi_NAME`, unless that is no rule that we know.
    fn read_rule(
        &mut self,
        name: &str,
        assembly: &mut Assembly<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<Option<Rule>> {
        let mut arguments = Arguments { assembly, cursor };
        Ok(Some(match name {
            "def_cfa" => {
                let register = arguments.register()?;
                self.offset = arguments.offset()?;
                Rule::Frame { register, offset: self.offset }
            }
            "def_cfa_register" => Rule::FrameRegister(arguments.register()?),
            "def_cfa_offset" | "adjust_cfa_offset" => {
                let base = if name == "def_cfa_offset" { 0 } else { self.offset };
                self.offset = base.saturating_add(arguments.offset()?);
                Rule::FrameOffset(self.offset)
            }
            "offset" | "rel_offset" => {
                let base = if name == "offset" { 0 } else { self.offset };
                let register = arguments.register()?;
                Rule::SavedAt { register, offset: arguments.offset()?.saturating_sub(base) }
            }
            "register" => {
                Rule::SavedIn { register: arguments.register()?, other: arguments.register()? }
            }
            "restore" => Rule::Restore(arguments.register()?),
            "undefined" => Rule::Undefined(arguments.register()?),
            "same_value" => Rule::SameValue(arguments.register()?),
            "remember_state" => {
                self.remembered_offsets.push(self.offset);
                Rule::RememberState
            }
            "restore_state" => {
                self.offset = self.remembered_offsets.pop().unwrap_or(self.offset);
                Rule::RestoreState
            }
            _ => return Ok(None),
        }))
    }
}

struct Arguments<'r, 'a, 't> {
    assembly: &'r mut Assembly<'a>,
    cursor: &'r mut Cursor<'t>,
}

impl Arguments<'_, '_, '_> {
    fn register(&mut self) -> Result<u16> {
        self.cursor.eat(b',');
        Ok(self.assembly.bounded(self.cursor, 0, u16::MAX.into())? as u16)
    }

    fn offset(&mut self) -> Result<i32> {
        self.cursor.eat(b',');
        Ok(self.assembly.bounded(self.cursor, i32::MIN.into(), i32::MAX.into())? as i32)
    }
}
