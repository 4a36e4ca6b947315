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

/// Who has been given a register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    /// The kernel whose code starts here.
    Kernel(Spot),
    /// The functions that are no kernels, which any kernel may call.
    Callees,
}

impl Owner {
    fn of(subject: &Subject<'_>) -> Self {
        let function = &subject.function;
        if function.is_kernel() { Self::Kernel(function.spot()) } else { Self::Callees }
    }
}

#[derive(Default)]
pub(super) struct Allocator {
    reserved: HashSet<(Owner, Register)>,
    /// The free ones that have been handed out, at whichever site.
    lent: HashSet<(Owner, Register)>,
    /// Every register in those two, whoever owns it.
    given: HashSet<Register>,
    /// The free ones again, by their site, which gets each only once.
    at_sites: HashSet<(Spot, Register)>,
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
    if count == 0 {
        return None;
    }
    let last = file_size(target, file).min(MAX_NAMED).checked_sub(count)?;
    let firsts = (0..=last).step_by(alignment(target, file, count).into());
    firsts.map(|first| Registers::new(file, first, count)).find(|run| {
        (run.first..).zip(run.each()).all(|(number, register)| is_usable(number, register))
    })
}

/// Whether `owner` or the callees, which may run within any kernel, have `register` in `set`.
fn is_held(set: &HashSet<(Owner, Register)>, owner: Owner, register: Register) -> bool {
    set.contains(&(owner, register)) || set.contains(&(Owner::Callees, register))
}

/// Whether the instruction at `position` does not touch `register`, and no later one needs it.
fn is_dead(subject: &Subject<'_>, position: usize, register: Register) -> bool {
    let Some(id) = subject.flow.register_id(register) else { return false };
    let live = subject.live(position);
    let is_touched = subject.flow.accesses().at(position).any(|(touched, _)| touched == id);
    !is_touched
        && !live.before.contains(id)
        && !live.after.contains(id)
        && !subject.loaded().contains(id)
}

impl Allocator {
    /// Finds registers that nothing touches while the function runs.
    ///
    /// From the number `unused` on, only the function's own instructions may touch a register.
    pub(super) fn reserve(
        &mut self,
        subject: &Subject<'_>,
        unused: u16,
        file: RegisterFile,
        count: u16,
    ) -> Option<Registers> {
        let owner = Owner::of(subject);
        let is_taken = |register| match owner {
            Owner::Kernel(_) => {
                is_held(&self.reserved, owner, register) || is_held(&self.lent, owner, register)
            }
            Owner::Callees => self.given.contains(&register),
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
        let (owner, spot) = (Owner::of(subject), subject.spot(position));
        let is_available = |number, register| {
            let is_unused = number >= unused && !subject.flow.names(register);
            match owner {
                Owner::Kernel(_) => {
                    (is_unused || is_dead(subject, position, register))
                        && !is_held(&self.reserved, owner, register)
                }
                // What is dead in a callee may still hold a value of its caller.
                Owner::Callees => {
                    is_unused
                        && (!self.given.contains(&register) || is_held(&self.lent, owner, register))
                }
            }
        };
        let found = lowest(subject.function.target(), file, count, |number, register| {
            is_available(number, register) && !self.at_sites.contains(&(spot, register))
        })?;
        self.lent.extend(found.each().map(|register| (owner, register)));
        self.at_sites.extend(found.each().map(|register| (spot, register)));
        self.given.extend(found.each());
        Some(found)
    }
}
