//! From bytes to a program: finding where the control-flow instructions end, and the clauses.

use isaforge_core::Location;

use crate::program::UNIT;
use crate::{
    Body, Clause, Context, Control, Error, ErrorKind, Group, Link, Program, Target, Value, Word,
};

/// A clause as a control-flow instruction describes it. Offsets count from the program's start.
#[derive(Clone, Copy)]
struct Claim {
    start: usize,
    end: usize,
    context: Context,
    /// The index of that instruction.
    by: usize,
}

struct Decoder<'a> {
    target: Target,
    bytes: &'a [u8],
    /// The offset of `bytes` in the input, for errors.
    base: usize,
}

/// The program at the start of `bytes`, with no tail, and where it ends.
pub(crate) fn program(
    target: Target,
    bytes: &[u8],
    base: usize,
) -> Result<(Program, usize), Error> {
    let decoder = Decoder { target, bytes, base };
    let (control, mut claims) = decoder.control()?;
    let mut program = Program { control, ..Program::new(target) };
    let (mut end, mut previous) = (program.control.len() * UNIT, None::<Claim>);
    claims.sort_by_key(|claim| claim.start);
    for claim in claims {
        let extent = |it: Claim| (it.start, it.end, it.context);
        match previous {
            // Two instructions may run one clause.
            Some(same) if extent(same) == extent(claim) => {}
            Some(other) if claim.start < other.end => {
                let cause = format!("overlaps the one at {}", decoder.range(other));
                return Err(decoder.refuse(ErrorKind::Overlap, claim, &cause));
            }
            _ => {
                // Encoding brings back the zeros that only align the clause.
                let gap = &bytes[end..claim.start];
                let only_aligns = gap.len() < claim.context.size() && is_zero(gap);
                let gap = if only_aligns { Vec::new() } else { gap.to_vec() };
                program.clauses.push(Clause { gap, body: decoder.body(claim)? });
            }
        }
        program.control[claim.by].link = Some(Link::Clause(program.clauses.len() - 1));
        (end, previous) = (claim.end, Some(claim));
    }
    Ok((program, end))
}

pub(crate) fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

fn address_of(word: &Word) -> Option<Value> {
    word.instruction()?.operand("addr")
}

impl Decoder<'_> {
    /// Nothing marks the end of the control-flow instructions. They reach to the first clause, or
    /// to the end of the program once no branch leads past it.
    fn control(&self) -> Result<(Vec<Control>, Vec<Claim>), Error> {
        let (mut control, mut claims) = (Vec::<Control>::new(), Vec::<Claim>::new());
        let (mut limit, mut reached, mut has_ended) = (self.bytes.len(), 0, false);
        while control.len() * UNIT < limit {
            let (index, offset) = (control.len(), control.len() * UNIT);
            let may_stop = has_ended && index >= reached;
            let Some(bytes) = self.bytes.get(offset..offset + UNIT) else {
                if may_stop {
                    break;
                }
                let message = "the code ends within a control-flow instruction";
                return Err(ErrorKind::Truncated.at(self.at(offset), message));
            };
            let word = Word::decode(self.target, Context::Control, bytes);
            let ends = word.instruction().is_some_and(|it| it.flags().ends_program());
            let claim = self.claim(index, &word);
            // LLVM ends a program twice, and dead code may stand before the first clause.
            let is_dead_code = !claims.is_empty()
                && word.instruction().is_some()
                && !is_zero(bytes)
                && claim.is_ok();
            if may_stop && !ends && !is_dead_code {
                break;
            }
            if let Some(claim) = claim? {
                limit = limit.min(claim.start);
                claims.push(claim);
            } else if let Some(Value::Address(address)) = address_of(&word) {
                reached = reached.max((address as usize).saturating_add(1));
            }
            has_ended = ends || may_stop;
            control.push(Control::new(word, None));
        }
        // A subroutine has no end but its last instruction, so zeros after that are padding.
        let last = control.iter().rposition(|it| !it.word.bits().is_zero());
        control.truncate(last.map_or(0, |last| last + 1).max(reached));
        let count = control.len();
        for control in &mut control {
            if let Some(Value::Address(address)) = address_of(&control.word) {
                control.link =
                    ((address as usize) < count).then_some(Link::Control(address as usize));
            }
        }
        Ok((control, claims))
    }

    /// The clause that the instruction at `index` runs, if it runs one.
    fn claim(&self, index: usize, word: &Word) -> Result<Option<Claim>, Error> {
        let Some(Value::Clause { context, address, count }) = address_of(word) else {
            return Ok(None);
        };
        let start = (address as usize).saturating_mul(UNIT);
        let end = start.saturating_add(count as usize * context.size());
        let claim = Claim { start, end, context, by: index };
        if end > self.bytes.len() {
            let end = self.base + self.bytes.len();
            let cause = format!("lies outside the program, which ends at {end:#x}");
            Err(self.refuse(ErrorKind::ClauseOutside, claim, &cause))
        } else if start <= index * UNIT {
            Err(self.refuse(ErrorKind::Overlap, claim, "overlaps the control-flow instructions"))
        } else if !start.is_multiple_of(context.size()) {
            let cause = "holds fetches, but is not at a multiple of 16 bytes in its program";
            Err(self.refuse(ErrorKind::Misaligned, claim, cause))
        } else {
            Ok(Some(claim))
        }
    }

    fn body(&self, Claim { start, end, context, .. }: Claim) -> Result<Body, Error> {
        let mut chunks = self.bytes[start..end].chunks_exact(context.size());
        let decode = |bytes| Word::decode(self.target, context, bytes);
        if context == Context::Fetch {
            return Ok(Body::Fetch(chunks.map(decode).collect()));
        }
        let mut groups = Vec::new();
        while chunks.len() != 0 {
            let place = self.at(end - chunks.len() * UNIT);
            let cut = |missing| {
                let end = self.base + end;
                let message =
                    format!("the ALU group is cut: its clause ends at {end:#x}, {missing}");
                ErrorKind::CutGroup.at(place, message)
            };
            let mut group = Group::default();
            while !group.words.last().is_some_and(Word::is_last) {
                let bytes =
                    chunks.next().ok_or_else(|| cut("and no instruction is marked as last"))?;
                group.words.push(decode(bytes));
            }
            let count = group.literal_count(self.target);
            for pair in group.literals[..count].chunks_exact_mut(2) {
                let bytes = chunks.next().ok_or_else(|| cut("before the group's literals"))?;
                for (literal, bytes) in pair.iter_mut().zip(bytes.as_chunks().0) {
                    *literal = u32::from_le_bytes(*bytes);
                }
            }
            groups.push(group);
        }
        Ok(Body::Alu(groups))
    }

    fn at(&self, offset: usize) -> Location {
        Location::Offset(self.base + offset)
    }

    fn range(&self, claim: Claim) -> String {
        let [start, end] = [claim.start, claim.end].map(|it| it.saturating_add(self.base));
        format!("{start:#x}..{end:#x}")
    }

    /// An error at the instruction that makes the claim.
    fn refuse(&self, kind: ErrorKind, claim: Claim, cause: &str) -> Error {
        kind.at(self.at(claim.by * UNIT), format!("the clause at {} {cause}", self.range(claim)))
    }
}
