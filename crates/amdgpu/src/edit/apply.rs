//! Makes the edited object.
//!
//! The editor writes the object's listing with the edits in it, and has the assembler and the linker
//! make the result. So all that a listing keeps right, such as branches and addresses, stays right.
//! An edit is refused where a listing could not keep the meaning of the code.

use std::collections::{BTreeMap, BTreeSet};

use isaforge_core::Location;
use memchr::memmem;

use super::counts::{self, Edited};
use super::editor::{Edit, Editor};
use super::hints;
use super::link::Linker;
use super::subject::{Extent, Subject, refusal};
use crate::binary::Spot;
use crate::tables::option;
use crate::unparser::{EditedListing, Insertion, Slot, edited_listing};
use crate::{Assembler, Error, Errors};

/// The comment around inserted code in the listing, by which an error finds its edit. The number of
/// the edit follows it before the code, and nothing does after the code.
const MARKER: &str = "; isaforge: edit ";

/// The listing ends with this warning. Without it, inserted code has cut the object short.
const LAST_LINE: &str = "isaforge: the end of the listing";

fn marked(number: usize, code: &str) -> String {
    format!("{MARKER}{number}\n{code}{MARKER}\n")
}

/// What the edits do to one function.
struct Changes<'e, 'a> {
    subject: &'e Subject<'a>,
    /// The positions before which the code changes.
    gaps: BTreeSet<usize>,
}

/// Applying the edits.
impl Editor<'_> {
    /// Makes all the edits, and returns a loadable ELF file.
    ///
    /// # Errors
    /// If inserted code does not assemble, a branch no longer reaches its target, or a kernel has
    /// no room for the registers. Also if the meaning of the code could not be kept: it reads its
    /// own address for a use that cannot be followed, or an edited function has an unknown
    /// instruction. Each message names the function and the instruction.
    pub fn apply(mut self) -> Result<Vec<u8>, Errors> {
        let insertions = self.insertions();
        let EditedListing { mut text, unfollowed } = edited_listing(self.object, insertions);
        self.refuse_unfollowed(&unfollowed);
        Errors::check(std::mem::take(&mut self.errors))?;
        for (number, code) in (self.edits.len()..).zip(&self.appended) {
            text += &marked(number, &code.text);
        }
        text += &format!(".warning \"{LAST_LINE}\"\n");
        let mut assembler = Assembler::new();
        let parsed = assembler.parse(&text);
        let mut object = parsed.map_err(|errors| self.blame_edits(&errors, &text))?;
        if !assembler.warnings().iter().any(|warning| warning.message.contains(LAST_LINE)) {
            return Err(refusal("inserted code ends the assembly, as `.end` does".into()).into());
        }
        counts::raise(&mut object, &Edited::new(&self.edits))?;
        // What the object left to the loader before, it may leave to it again.
        Linker::new().input("the edited object", &object).allow_undefined(true).link()
    }

    /// The text of each edit, and the removal of the hints that they outdate.
    fn insertions(&mut self) -> Vec<Insertion> {
        let mut insertions = Vec::new();
        let mut changed: BTreeMap<Extent, Changes<'_, '_>> = BTreeMap::new();
        let mut replaced = BTreeSet::new();
        for (number, edit) in self.edits.iter().enumerate() {
            let Edit { subject, position, slot, .. } = edit;
            let changes = changed
                .entry(Extent::of(&subject.function))
                .or_insert_with(|| Changes { subject, gaps: BTreeSet::new() });
            changes.gaps.insert(edit.gap());

            let spot = subject.spot(edit.gap());
            let is_replaced_again = *slot == Slot::Instead && !replaced.insert(spot);
            match if is_replaced_again { Err("it is replaced twice") } else { edit.text() } {
                Ok(text) => {
                    insertions.push(Insertion { spot, slot: *slot, text: marked(number, &text) });
                }
                Err(cause) => {
                    let place = subject.describe(*position);
                    self.errors.push(refusal(format!("cannot edit {place}: {cause}")));
                }
            }
        }
        for Changes { subject, gaps } in changed.into_values() {
            if let Some(position) = first_reachable_unknown(subject) {
                let place = subject.describe(position);
                let message = format!("cannot move code past {place}, which may be a branch");
                self.errors.push(refusal(message));
            }
            for position in hints::stale(subject, &gaps) {
                let spot = subject.spot(position);
                if replaced.insert(spot) {
                    insertions.push(Insertion { spot, slot: Slot::Instead, text: String::new() });
                }
            }
        }
        insertions
    }

    /// Refuses each instruction that reads its own address for a use that the listing could not
    /// follow. Any edit moves every later address, so this holds for all functions.
    fn refuse_unfollowed(&mut self, unfollowed: &[Spot]) {
        if unfollowed.is_empty() {
            return;
        }
        for function in self.object.functions() {
            let Extent { start, end } = Extent::of(&function);
            let later = &unfollowed[unfollowed.partition_point(|&spot| spot < start)..];
            for spot in later.iter().take_while(|&&spot| spot < end) {
                let subject = self.subjects.of(&function);
                // A literal may look like such an instruction, and then has no position.
                let offset = (spot.offset - start.offset) as usize;
                if let Some(position) = subject.flow.position_at(offset) {
                    let place = subject.describe(position);
                    let message = format!("cannot move code: where {place} leads is not known");
                    self.errors.push(refusal(message));
                }
            }
        }
    }

    /// Says of each error in the listing `text` which edit it is in, since the user never sees that
    /// text.
    fn blame_edits(&self, errors: &Errors, text: &str) -> Errors {
        let markers: Vec<usize> = memmem::find_iter(text.as_bytes(), MARKER).collect();
        let mut blamed = Vec::new();
        for error in errors.iter() {
            // The last related span is the statement that expanded a macro.
            let call = error.diagnostic().related.last().map(|&(span, _)| span);
            let at = call.or(error.span()).map_or(0, |span| span.start()).min(text.len());
            let last_marker = markers[..markers.partition_point(|&start| start < at)].last();
            let place = self.describe_edit(last_marker.map_or("", |&start| line_at(text, start)));

            let mut diagnostic = error.diagnostic().clone();
            let line = line_at(text, at);
            diagnostic.message = format!("in {place}: `{line}`: {}", diagnostic.message);
            diagnostic.location = Location::Whole;
            diagnostic.related.clear();
            blamed.push(Error::new(error.kind(), diagnostic));
        }
        Errors::check(blamed).expect_err("there was at least one error")
    }

    /// Names the code that follows the line of a `marker`.
    fn describe_edit(&self, marker: &str) -> String {
        let number =
            marker.rsplit_once(MARKER).and_then(|(_, number)| number.parse::<usize>().ok());
        let Some(number) = number else { return "the edited object".to_owned() };
        match self.edits.get(number) {
            Some(edit) => format!("the code for {}", edit.subject.describe(edit.position)),
            None => "the appended text".to_owned(),
        }
    }
}

/// The line of `text` that has the byte `at`, without its indentation.
fn line_at(text: &str, at: usize) -> &str {
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    text[start..].lines().next().unwrap_or_default().trim()
}

impl Edit<'_> {
    /// The position of the first old instruction that does not come before the new code.
    fn gap(&self) -> usize {
        self.position + usize::from(self.slot == Slot::After)
    }

    /// The code, with what makes its registers mean what they say, or why it cannot stand here.
    fn text(&self) -> Result<String, &'static str> {
        let (subject, text) = (&self.subject, &self.code.text);
        if subject.function.object.legacy_header(subject.function.symbol).is_some() {
            return Err("its kernel has the header of code object version 2");
        }
        if self.gap() < subject.entry_position() {
            return Err("it lies in the prologue for preloaded arguments, whose size is fixed");
        }
        let mode = match (self.slot, subject.modes.get(self.position)) {
            (Slot::Before, Some(modes)) => modes.before,
            (Slot::After, Some(modes)) => modes.after,
            // A replacement is read as the instruction was, and a function starts in the plain mode.
            _ => return Ok(text.clone()),
        };
        if mode.may_index {
            return Err("`m0` is added to the numbers of the VGPRs there");
        }
        match mode.banks {
            None => Err("the banks of the VGPRs there depend on the path"),
            Some(0) => Ok(text.clone()),
            Some(banks) => {
                let switch = subject.function.target().mnemonic_with(option::SETS_BANKS);
                Ok(in_first_banks(text, banks, switch.ok_or("the target cannot switch banks")?))
            }
        }
    }
}

/// Switches from `banks` to the first banks of VGPRs for `text`, and then back. `switch` is the
/// mnemonic that does so.
fn in_first_banks(text: &str, banks: u8, switch: &str) -> String {
    // The upper byte of the operand repeats the banks before.
    let leaving = u16::from(banks) << 8;
    format!("{switch} {leaving:#x}\n{text}{switch} {banks:#x}\n")
}

/// The position of an unknown instruction to which known edges lead from the entry.
fn first_reachable_unknown(subject: &Subject<'_>) -> Option<usize> {
    let graph = subject.flow.graph();
    let mut is_reached = vec![false; graph.block_count()];
    let mut waiting = Vec::from_iter(graph.entry());
    while let Some(block) = waiting.pop() {
        if std::mem::replace(&mut is_reached[block.index()], true) {
            continue;
        }
        let unknown = graph.range(block).find(|&position| subject.instruction(position).is_none());
        if unknown.is_some() {
            return unknown;
        }
        waiting.extend(graph.successors(block));
    }
    None
}
