//! The state of a listing that is being written.

use std::io::{self, Write};

use isaforge_core::text::CHUNK;

use super::deferred::DeferredRun;
use super::names::Names;
use crate::binary::lines::LineTable;
use crate::syntax::OperandTextCache;
use crate::{CodeObject, Target};

/// The text of operands, for each wave size that has been met.
pub(super) type Caches = [Option<OperandTextCache>; 2];

pub(super) struct Listing<'l> {
    pub(super) object: &'l CodeObject<'l>,
    pub(super) names: &'l Names<'l>,
    pub(super) lines: Option<&'l LineTable>,
    pub(super) shows_offsets: bool,
    /// What the assembler will read the next instruction for.
    pub(super) target: Target,
    /// What the assembler will take for `is_stmt` if the next `.loc` does not say.
    pub(super) is_statement: bool,
    pub(super) caches: Caches,
    /// The code that is set aside, if it is to be listed on every core.
    pub(super) deferred: Option<Vec<DeferredRun<'l>>>,
    /// What has not yet gone to `out`.
    pub(super) text: Vec<u8>,
    pub(super) out: &'l mut dyn Write,
}

impl<'l> Listing<'l> {
    pub(super) fn new(
        object: &'l CodeObject<'l>,
        names: &'l Names<'l>,
        lines: Option<&'l LineTable>,
        out: &'l mut dyn Write,
    ) -> Self {
        Self {
            object,
            names,
            lines,
            shows_offsets: false,
            // The assembler starts with the processor's own wave size.
            target: object.target().name().parse().unwrap_or(object.target()),
            is_statement: true,
            caches: Caches::default(),
            deferred: None,
            text: Vec::with_capacity(2 * CHUNK),
            out,
        }
    }

    /// Passes the text on, once there is enough of it.
    #[inline]
    pub(super) fn flush(&mut self) -> io::Result<()> {
        if self.text.len() >= CHUNK {
            self.write_deferred()?;
            self.out.write_all(&self.text)?;
            self.text.clear();
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.write_deferred()?;
        self.out.write_all(&self.text)
    }
}
