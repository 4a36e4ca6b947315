//! The editor's methods that hand out registers, and the search for those that are in use already.
//!
//! The operands of a function do not show all that it uses: the hardware sets some registers as a
//! kernel starts, an index may reach any that the kernel has, and a callee has its own.

use super::allocate::Allocator;
use super::counts::Counts;
use super::editor::Editor;
use super::site::Site;
use super::subject::{Subject, refusal};
use crate::analysis::Allocation;
use crate::{CodeObject, Error, Flow, Function, RegisterFile, Registers};

/// What an editor knows of the registers of its object.
#[derive(Default)]
pub(super) struct Supply {
    allocator: Allocator,
    /// The most that any function uses. It takes the flow of all of them, so it is found late.
    used_by_any: Option<Counts>,
}

/// Registers for inserted code. Whichever registers it names, the counts are raised to hold them.
impl<'a> Editor<'a> {
    /// Returns `count` registers in a row that nothing else in `function` or its callees touches,
    /// so that they keep a value from one edit to another.
    ///
    /// # Errors
    /// If the file has no such registers left.
    pub fn reserve(
        &mut self,
        function: &Function<'a>,
        file: RegisterFile,
        count: u16,
    ) -> Result<Registers, Error> {
        let subject = self.subjects.of(function);
        let unused = self.first_unused(&subject, file);
        self.supply.allocator.reserve(&subject, unused, file, count).ok_or_else(|| {
            let (name, file) = (function.name(), file_name(file));
            refusal(format!("`{name}` has no {count} unused {file} registers"))
        })
    }

    /// Returns `count` registers in a row that code before or after `site` may overwrite. Each call
    /// for one site returns others. They are dead ones if there are any, and otherwise unused ones.
    ///
    /// # Errors
    /// If the file has no such registers left.
    pub fn free(
        &mut self,
        site: &Site<'a>,
        file: RegisterFile,
        count: u16,
    ) -> Result<Registers, Error> {
        let Site { subject, position, .. } = site;
        let unused = self.first_unused(subject, file);
        self.supply.allocator.lend(subject, *position, unused, file, count).ok_or_else(|| {
            let (file, place) = (file_name(file), subject.describe(*position));
            refusal(format!("no {count} {file} registers are free at {place}"))
        })
    }

    /// The lowest number from which nothing but the operands of `subject` touches a register of
    /// `file` while it runs.
    fn first_unused(&mut self, subject: &Subject<'_>, file: RegisterFile) -> u16 {
        let used = if subject.function.is_kernel() && !subject.flow.has_calls() {
            used_unnamed(&subject.function, &subject.flow)
        } else {
            *self.supply.used_by_any.get_or_insert_with(|| used_by_any(self.object))
        };
        u16::try_from(used.of_file(file)).unwrap_or(u16::MAX)
    }
}

fn file_name(file: RegisterFile) -> String {
    format!("{file:?}").to_lowercase()
}

fn used_by_any(object: &CodeObject<'_>) -> Counts {
    let mut functions: Vec<_> = object.functions().collect();
    functions
        .dedup_by_key(|function| (function.spot(), function.code().len(), function.is_kernel()));
    let mut most = Counts::default();
    for function in functions {
        let flow = function.flow();
        most = most.max(Counts::named_in(&flow)).max(used_unnamed(&function, &flow));
    }
    most
}

/// How many registers may be in use in `function` without being named there.
fn used_unnamed(function: &Function<'_>, flow: &Flow) -> Counts {
    let Some(descriptor) = function.kernel_descriptor() else { return Counts::default() };
    let set_at_entry = Counts {
        vgprs: descriptor.entry_vgprs().into(),
        agprs: 0,
        sgprs: descriptor.entry_sgprs().into(),
    };
    if flow.accesses().unknown().is_empty() && !flow.has_calls() {
        return set_at_entry;
    }
    // An index may reach any register that the kernel has, and a callee of another object too.
    let Allocation { vgprs, agprs, sgprs } = Allocation::of(&descriptor);
    let sgprs = sgprs.unwrap_or(0).saturating_sub(descriptor.most_reserved_sgprs());
    set_at_entry.max(Counts { vgprs, agprs, sgprs }).max(Counts::named_in(flow))
}
