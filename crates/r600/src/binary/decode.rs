//! From bytes to a program: finding where the control-flow instructions end, and the clauses.
//!
//! The main control flow and its clauses must be sound. A subroutine is then sought at each address
//! that a call or a branch names elsewhere. Such an address may be junk in dead code, so what does
//! not decode there is no error and stays data.

use std::collections::{BTreeMap, BTreeSet};

use isaforge_core::{Location, sort};

use super::layout::{Layout, UNIT};
use crate::{
    Body, Clause, Context, Control, Error, ErrorKind, Group, Link, Program, Subroutine, Target,
    Value, Word,
};

const OVERLAPS_CONTROL: &str = "overlaps the control-flow instructions";

/// A clause as a control-flow instruction describes it. Offsets count from the program's start.
#[derive(Clone, Copy)]
struct Claim {
    start: usize,
    end: usize,
    context: Context,
    /// The address of that instruction, in units.
    by: usize,
}

/// Bytes that have been decoded.
enum Piece {
    Control(Vec<Word>),
    Clause(Claim, Body),
}

/// The pieces by their offsets. No two overlap.
#[derive(Default)]
struct Pieces {
    by_start: BTreeMap<usize, Piece>,
}

impl Piece {
    fn size(&self) -> usize {
        match self {
            Self::Control(words) => words.len() * UNIT,
            Self::Clause(claim, _) => claim.end - claim.start,
        }
    }
}

impl Pieces {
    /// The last piece that has any of the bytes from `start` up to `end`.
    fn overlapping(&self, start: usize, end: usize) -> Option<&Piece> {
        let (&own_start, piece) = self.by_start.range(..end).next_back()?;
        (own_start + piece.size() > start).then_some(piece)
    }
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
    let (main, mut claims) = decoder.main_control()?;
    let mut wanted: BTreeSet<usize> = main.iter().filter_map(branch_address).collect();
    let mut pieces = Pieces::default();
    pieces.by_start.insert(0, Piece::Control(main));
    sort::by_key(&mut claims, |claim| claim.start);
    for claim in claims {
        decoder.add_clause(claim, &mut pieces)?;
    }
    while let Some(address) = wanted.pop_first() {
        let start = address.saturating_mul(UNIT);
        if start >= bytes.len() || pieces.overlapping(start, start + UNIT).is_some() {
            continue;
        }
        // Stopping at the first failure keeps the search linear.
        let Some(targets) = decoder.add_subroutine(start, &mut pieces) else { break };
        wanted.extend(targets);
    }
    Ok(decoder.assemble(pieces))
}

pub(crate) fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

fn address_of(word: &Word) -> Option<Value> {
    word.instruction()?.operand("addr")
}

/// The address, in units, that a word branches to or calls.
fn branch_address(word: &Word) -> Option<usize> {
    match address_of(word)? {
        Value::Address(address) => Some(address as usize),
        _ => None,
    }
}

impl Decoder<'_> {
    /// Nothing marks the end of the control-flow instructions. They reach to the first clause, or
    /// to the end of the program once no branch leads to what follows it.
    fn main_control(&self) -> Result<(Vec<Word>, Vec<Claim>), Error> {
        let (mut words, mut claims) = (Vec::<Word>::new(), Vec::<Claim>::new());
        let (mut limit, mut targets, mut has_ended) = (self.bytes.len(), BTreeSet::new(), false);
        while words.len() * UNIT < limit {
            let (index, offset) = (words.len(), words.len() * UNIT);
            let may_stop = has_ended && !targets.contains(&index);
            let Some(bytes) = self.bytes.get(offset..offset + UNIT) else {
                if may_stop {
                    break;
                }
                let message = "the code ends within a control-flow instruction";
                return Err(ErrorKind::Truncated.at(self.at(offset), message));
            };
            let word = Word::decode(self.target, Context::Control, bytes);
            let ends = word.instruction().is_some_and(|found| found.flags().ends_program());
            let claim = self.claim(index, &word);
            // LLVM ends a program twice, and dead code may stand before the first clause.
            let is_dead_code = !claims.is_empty()
                && word.instruction().is_some()
                && !is_zero(bytes)
                && claim.is_ok();
            let leads_to_target = is_zero(bytes)
                && targets.range(index..).next().is_some_and(|&next: &usize| next < limit / UNIT);
            if may_stop && !ends && !is_dead_code && !leads_to_target {
                break;
            }
            if let Some(claim) = claim? {
                limit = limit.min(claim.start);
                claims.push(claim);
            }
            targets.extend(branch_address(&word));
            has_ended = ends || may_stop;
            words.push(word);
        }
        // A subroutine has no end but its last instruction, so zeros after that are padding.
        let last = words.iter().rposition(|word| !word.bits().is_zero());
        let last_target = targets.range(..words.len()).next_back().copied();
        words.truncate(last.max(last_target).map_or(0, |last| last + 1));
        Ok((words, claims))
    }

    /// Adds the clause of `claim`, and returns whether it is new: two instructions may run one.
    fn add_clause(&self, claim: Claim, pieces: &mut Pieces) -> Result<bool, Error> {
        let extent = |claim: &Claim| (claim.start, claim.end, claim.context);
        let cause = match pieces.overlapping(claim.start, claim.end) {
            None => {
                pieces.by_start.insert(claim.start, Piece::Clause(claim, self.body(claim)?));
                return Ok(true);
            }
            Some(Piece::Clause(same, _)) if extent(same) == extent(&claim) => return Ok(false),
            Some(Piece::Clause(other, _)) => format!("overlaps the one at {}", self.range(*other)),
            Some(Piece::Control(_)) => OVERLAPS_CONTROL.to_owned(),
        };
        Err(self.refuse(ErrorKind::Overlap, claim, &cause))
    }

    /// Adds the instructions from `start` to the first that does not go on, with their clauses, and
    /// returns the addresses that they branch to. It adds nothing unless all of that is sound.
    fn add_subroutine(&self, start: usize, pieces: &mut Pieces) -> Option<Vec<usize>> {
        let mut words = Vec::new();
        for offset in (start..).step_by(UNIT) {
            match pieces.overlapping(offset, offset + UNIT) {
                Some(Piece::Control(_)) => break,
                Some(Piece::Clause(..)) => return None,
                None => {}
            }
            let word =
                Word::decode(self.target, Context::Control, self.bytes.get(offset..offset + UNIT)?);
            let flags = word.instruction()?.flags();
            words.push(word);
            if flags.ends_program() || (flags.branch() && !flags.conditional()) {
                break;
            }
        }
        let targets = words.iter().filter_map(branch_address).collect();
        let claims = (start / UNIT..).zip(&words).map(|(by, word)| self.extent(by, word));
        let claims = claims.collect::<Result<Vec<_>, _>>().ok()?;

        pieces.by_start.insert(start, Piece::Control(words));
        let mut added = vec![start];
        for claim in claims.into_iter().flatten() {
            let Ok(is_new) = self.add_clause(claim, pieces) else {
                for start in added {
                    pieces.by_start.remove(&start);
                }
                return None;
            };
            added.extend(is_new.then_some(claim.start));
        }
        Some(targets)
    }

    /// Puts the pieces in order and links the instructions. Also returns where the last piece ends.
    fn assemble(&self, pieces: Pieces) -> (Program, usize) {
        let (mut program, mut end) = (Program::new(self.target), 0);
        let mut follows_control = true;
        for (start, piece) in pieces.by_start {
            let gap = &self.bytes[end..start];
            end = start + piece.size();
            match piece {
                Piece::Control(words) => {
                    if !follows_control || !gap.is_empty() {
                        let subroutine = Subroutine::new(program.clauses.len(), 0);
                        program.subroutines.push(Subroutine { gap: gap.to_vec(), ..subroutine });
                    }
                    if let Some(subroutine) = program.subroutines.last_mut() {
                        subroutine.length += words.len();
                    }
                    program.control.extend(words.into_iter().map(|word| Control::new(word, None)));
                    follows_control = true;
                }
                Piece::Clause(claim, body) => {
                    // Encoding brings back the zeros that only align the clause.
                    let only_aligns = gap.len() < claim.context.size() && is_zero(gap);
                    let gap = if only_aligns { Vec::new() } else { gap.to_vec() };
                    program.clauses.push(Clause { gap, body });
                    follows_control = false;
                }
            }
        }
        let layout = Layout::new(&program);
        let link = |control: &Control| match address_of(&control.word)? {
            Value::Address(address) => layout.control_at(address).map(Link::Control),
            Value::Clause { address, .. } => {
                let start = address as usize * UNIT;
                layout
                    .clauses
                    .binary_search_by_key(&start, |clause| clause.start)
                    .ok()
                    .map(Link::Clause)
            }
            _ => None,
        };
        let links: Vec<Option<Link>> = program.control.iter().map(link).collect();
        for (control, link) in program.control.iter_mut().zip(links) {
            control.link = link;
        }
        (program, end)
    }

    /// Like [`Decoder::extent`], for the main control flow, which comes before all its clauses.
    fn claim(&self, index: usize, word: &Word) -> Result<Option<Claim>, Error> {
        match self.extent(index, word)? {
            Some(claim) if claim.start <= index * UNIT => {
                Err(self.refuse(ErrorKind::Overlap, claim, OVERLAPS_CONTROL))
            }
            claim => Ok(claim),
        }
    }

    /// The clause that the instruction at `index` runs, if it runs one.
    fn extent(&self, index: usize, word: &Word) -> Result<Option<Claim>, Error> {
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
        let [start, end] = [claim.start, claim.end].map(|offset| offset.saturating_add(self.base));
        format!("{start:#x}..{end:#x}")
    }

    /// An error at the instruction that makes the claim.
    fn refuse(&self, kind: ErrorKind, claim: Claim, cause: &str) -> Error {
        kind.at(self.at(claim.by * UNIT), format!("the clause at {} {cause}", self.range(claim)))
    }
}
