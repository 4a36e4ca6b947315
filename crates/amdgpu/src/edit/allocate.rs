//! Hands out registers to inserted code.
//!
//! A register is either *reserved*, so that nothing else in its function touches it, or *free at a
//! site*, so that code there may use it for a moment. A function that is no kernel may be called
//! from any kernel, and LLVM lets a caller keep values in whatever its callee does not write. So
//! such a function gets only registers that no function of the object uses.

use foldhash::HashSet;

use super::subject::Subject;
use crate::analysis::file_size;
use crate::binary::Spot;
use crate::tables::feature;
use crate::{Register, RegisterFile, Registers, Target};

/// An operand's own bits name only the first bank of VGPRs.
const MAX_NAMED: u16 = 256;

/// Who has been given a register: a kernel by the start of its code, or else every function.
type Owner = Option<Spot>;

#[derive(Default)]
pub(super) struct Allocator {
    reserved: HashSet<(Owner, Register)>,
    /// The free ones that have been handed out, at whichever site.
    lent: HashSet<(Owner, Register)>,
    /// Every register in those two, whoever owns it.
    given: HashSet<Register>,
    at_sites: HashSet<(Spot, Register)>,
}

fn owner(subject: &Subject<'_>) -> Owner {
    subject.function.is_kernel().then(|| subject.function.spot())
}

/// What the number of the first of `count` registers must be a multiple of.
fn alignment(target: Target, file: RegisterFile, count: u16) -> u16 {
    match (file, count) {
        (_, 1) => 1,
        (RegisterFile::Scalar, 2) => 2,
        (RegisterFile::Scalar, _) => 4,
        _ if target.has_feature(feature::ALIGNED_VGPRS) => 2,
        _ => 1,
    }
}

/// The lowest `count` registers in a row that all pass `is_usable`.
fn lowest(
    target: Target,
    file: RegisterFile,
    count: u16,
    is_usable: impl Fn(u16, Register) -> bool,
) -> Option<Registers> {
    let last = file_size(target, file).min(MAX_NAMED).checked_sub(count)?;
    let mut runs = (0..=last)
        .step_by(alignment(target, file, count).into())
        .map(|first| Registers::new(file, first, count));
    runs.find(|run| {
        count != 0
            && (run.first..).zip(run.each()).all(|(number, register)| is_usable(number, register))
    })
}

impl Allocator {
    fn is_reserved(&self, owner: Owner, register: Register) -> bool {
        self.reserved.contains(&(owner, register)) || self.reserved.contains(&(None, register))
    }

    /// From the number `unused` on, only the function's own instructions may touch a register.
    pub(super) fn reserve(
        &mut self,
        subject: &Subject<'_>,
        unused: u16,
        file: RegisterFile,
        count: u16,
    ) -> Option<Registers> {
        let owner = owner(subject);
        let is_taken = |register| match owner {
            Some(_) => {
                self.is_reserved(owner, register)
                    || [owner, None].iter().any(|&user| self.lent.contains(&(user, register)))
            }
            None => self.given.contains(&register),
        };
        let found = lowest(subject.function.target(), file, count, |number, register| {
            number >= unused && !subject.flow.names(register) && !is_taken(register)
        })?;
        self.reserved.extend(found.each().map(|register| (owner, register)));
        self.given.extend(found.each());
        Some(found)
    }

    /// Finds registers that the instruction at `position` does not touch, and that are dead on both
    /// sides of it.
    pub(super) fn lend(
        &mut self,
        subject: &Subject<'_>,
        position: usize,
        unused: u16,
        file: RegisterFile,
        count: u16,
    ) -> Option<Registers> {
        let (owner, spot, flow) = (owner(subject), subject.spot(position), &subject.flow);
        let is_dead = |register| {
            let (Some(id), Some(_)) = (flow.register_id(register), owner) else { return false };
            let live = subject.live(position);
            let is_touched = flow.accesses().at(position).any(|(touched, _)| touched == id);
            !live.before.contains(id)
                && !live.after.contains(id)
                && !is_touched
                && !subject.loaded().contains(id)
        };
        let is_kept = |register| match owner {
            Some(_) => self.is_reserved(owner, register),
            None => self.given.contains(&register) && !self.lent.contains(&(None, register)),
        };
        let found = lowest(subject.function.target(), file, count, |number, register| {
            (number >= unused && !flow.names(register) || is_dead(register))
                && !is_kept(register)
                && !self.at_sites.contains(&(spot, register))
        })?;
        self.lent.extend(found.each().map(|register| (owner, register)));
        self.at_sites.extend(found.each().map(|register| (spot, register)));
        self.given.extend(found.each());
        Some(found)
    }
}
