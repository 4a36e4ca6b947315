//! Where each part of a program stands, and the addresses that follow from that.

use std::ops::Range;

use crate::operand::clause_context;
use crate::tables::{hook, part};
use crate::{Context, Control, ErrorKind, Link, Program, Word};

/// Addresses count in units of this many bytes.
pub(crate) const UNIT: usize = 8;

/// A run of bytes in a program.
pub(crate) struct Part<'a> {
    /// The data before it.
    pub(crate) gap: &'a [u8],
    pub(crate) start: usize,
    pub(crate) content: Content,
}

pub(crate) enum Content {
    /// Indices into [`Program::control`].
    Control(Range<usize>),
    /// An index into [`Program::clauses`].
    Clause(usize),
}

pub(crate) struct Layout<'a> {
    program: &'a Program,
    /// In the order of their addresses. The first is the main control flow.
    pub(crate) parts: Vec<Part<'a>>,
    /// The offset of each control-flow instruction, and then the end of the last.
    pub(crate) control: Vec<usize>,
    /// The bytes of each clause.
    pub(crate) clauses: Vec<Range<usize>>,
}

/// Why a link cannot be written into its instruction.
pub(crate) struct LinkError {
    pub(crate) kind: ErrorKind,
    pub(crate) reason: String,
}

impl LinkError {
    fn new(kind: ErrorKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into() }
    }
}

impl<'a> Layout<'a> {
    /// Subroutines that claim more instructions than there are get fewer. Encoding refuses those.
    pub(crate) fn new(program: &'a Program) -> Self {
        let mut layout =
            Self { program, parts: Vec::new(), control: Vec::new(), clauses: Vec::new() };
        let main_length = program.control.len().saturating_sub(program.subroutine_length());
        let mut end = layout.add_control(&[], 0, main_length);
        let mut control_end = end;
        let mut subroutines = program.subroutines.iter().peekable();
        for index in 0..=program.clauses.len() {
            let clause = program.clauses.get(index);
            while let Some(subroutine) =
                subroutines.next_if(|next| next.clauses_before <= index || clause.is_none())
            {
                end = layout.add_control(&subroutine.gap, end, subroutine.length);
                control_end = end;
            }
            let Some(clause) = clause else { break };
            let start = (end + clause.gap.len()).next_multiple_of(clause.body.context().size());
            end = start + clause.body.size(program.target);
            layout.parts.push(Part { gap: &clause.gap, start, content: Content::Clause(index) });
            layout.clauses.push(start..end);
        }
        layout.control.push(control_end);
        layout
    }

    /// Adds the next `length` control-flow instructions after the offset `end`, and returns their end.
    fn add_control(&mut self, gap: &'a [u8], end: usize, length: usize) -> usize {
        let (first, start) = (self.control.len(), (end + gap.len()).next_multiple_of(UNIT));
        let length = length.min(self.program.control.len() - first);
        self.control.extend((start..).step_by(UNIT).take(length));
        self.parts.push(Part { gap, start, content: Content::Control(first..first + length) });
        start + length * UNIT
    }

    /// The index of the control-flow instruction at an address, which counts in units.
    pub(crate) fn control_at(&self, address: u32) -> Option<usize> {
        let starts = &self.control[..self.control.len() - 1];
        starts.binary_search(&(address as usize).saturating_mul(UNIT)).ok()
    }

    /// The word of `control`, with the address and the count that its link stands for.
    pub(crate) fn linked(&self, control: &Control) -> Result<Word, LinkError> {
        let Some(link) = control.link else { return Ok(control.word) };
        let bad_link = |reason| Err(LinkError::new(ErrorKind::BadLink, reason));
        let instruction = control.word.instruction().copied();
        let operand = instruction.and_then(|instruction| instruction.hooked(hook::ADDRESS));
        let (Some(mut instruction), Some(operand)) = (instruction, operand) else {
            return bad_link("it takes no address");
        };
        let context_of = |index: usize| Some(self.program.clauses.get(index)?.body.context());
        let (offset, count_field) = match (link, clause_context(operand.kind)) {
            (Link::Control(index), None) if index < self.control.len() => (self.control[index], 0),
            (Link::Clause(index), Some(context)) if context_of(index) == Some(context) => {
                let size = self.clauses[index].len();
                let (count, most) = (size / context.size(), (operand.room >> part::COUNT) + 1);
                if count == 0 {
                    return Err(LinkError::new(ErrorKind::BadClause, "the clause is empty"));
                } else if count as u64 > most {
                    let (most, target) = (most as usize * context.size(), self.program.target);
                    let reason = format!("the clause has {size} bytes, and on {target} {most} fit");
                    return Err(LinkError::new(ErrorKind::TooLarge, reason));
                }
                (self.clauses[index].start, count as u64 - 1)
            }
            (_, None) => return bad_link("a branch leads to a control-flow instruction"),
            (_, Some(Context::Alu)) => return bad_link("the instruction runs an ALU clause"),
            (_, Some(_)) => return bad_link("the instruction runs a fetch clause"),
        };
        let address = (offset / UNIT) as u64;
        if address > u64::from(operand.room as u32) {
            let reason = format!("the address {address} does not fit");
            return Err(LinkError::new(ErrorKind::TooLarge, reason));
        }
        operand.write(&mut instruction.raw.bits, address | count_field << part::COUNT);
        Ok(instruction.into())
    }
}
