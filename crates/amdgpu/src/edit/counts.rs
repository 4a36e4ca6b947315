//! Raises the counts of registers in descriptors and metadata to what the edited code uses.
//!
//! A kernel needs room for its own registers and for those of its callees. Which functions it calls
//! is not known, so one that has a call gets room for every function that may now need more.

use foldhash::{HashMap, HashSet};
use object::elf;
use rmpv::Value;

use super::editor::Edit;
use super::subject::{Extent, refusal};
use crate::analysis::Allocation;
use crate::binary::descriptor::{self, Descriptor, SettingError};
use crate::binary::entries::Described;
use crate::binary::{Section, Spot, metadata, note};
use crate::unparser::Slot;
use crate::{CodeObject, Error, Flow, Function, Instruction, RegisterFile};

/// One more than the highest register of each file.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) vgprs: u64,
    pub(super) agprs: u64,
    pub(super) sgprs: u64,
}

impl Counts {
    pub(super) fn named_in(flow: &Flow) -> Self {
        let used = |file| flow.used(file) as u64;
        Self {
            vgprs: used(RegisterFile::Vector),
            agprs: used(RegisterFile::Accumulation),
            sgprs: used(RegisterFile::Scalar),
        }
    }

    pub(super) fn max(self, other: Self) -> Self {
        Self {
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            sgprs: self.sgprs.max(other.sgprs),
        }
    }

    pub(super) fn of_file(self, file: RegisterFile) -> u64 {
        match file {
            RegisterFile::Vector => self.vgprs,
            RegisterFile::Accumulation => self.agprs,
            RegisterFile::Scalar => self.sgprs,
            // They all belong to the trap handler.
            RegisterFile::Trap => u64::MAX,
        }
    }
}

/// The edited functions by their names, which is how they are found again in the new object.
pub(super) struct Edited<'a> {
    /// How many of its old calls each still has. If it has more calls now, an edit has added one.
    kept_calls: HashMap<&'a str, usize>,
}

impl<'a> Edited<'a> {
    pub(super) fn new(edits: &[Edit<'a>]) -> Self {
        let mut kept_calls = HashMap::default();
        for Edit { subject, position, slot, .. } in edits {
            let function = subject.function;
            let kept = kept_calls.entry(function.name()).or_insert_with(|| call_count(&function));
            if *slot == Slot::Instead && subject.instruction(*position).is_some_and(is_call) {
                *kept = kept.saturating_sub(1);
            }
        }
        Self { kept_calls }
    }

    /// Returns `None` for a function that was not edited.
    fn kept_calls(&self, function: &Function<'_>) -> Option<usize> {
        // A listing tells local functions of one name apart by a dot and a number.
        let name = function.name();
        let numbered = name.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok());
        let plain = numbered.map_or(name, |(plain, _)| plain);
        self.kept_calls.get(name).or(self.kept_calls.get(plain)).copied()
    }
}

fn is_call(instruction: Instruction) -> bool {
    instruction.flags().call()
}

fn call_count(function: &Function<'_>) -> usize {
    function.instructions().flatten().filter(|&(_, instruction)| is_call(instruction)).count()
}

/// The code of some functions, as extents that are in order and do not overlap.
#[derive(Default)]
struct Coverage {
    extents: Vec<Extent>,
}

impl Coverage {
    /// Functions must be added in the order of their addresses.
    fn add(&mut self, function: &Function<'_>) {
        let own = Extent::of(function);
        match self.extents.last_mut() {
            Some(last) if own.start < last.end => last.end = last.end.max(own.end),
            _ => self.extents.push(own),
        }
    }

    fn overlaps(&self, function: &Function<'_>) -> bool {
        let own = Extent::of(function);
        let next = self.extents.partition_point(|extent| extent.end <= own.start);
        self.extents.get(next).is_some_and(|extent| extent.start < own.end)
    }
}

/// The most registers that any of `functions` names, or `None` if there is no function.
fn most_named<'f>(functions: impl Iterator<Item = &'f Function<'f>>) -> Option<Counts> {
    functions.map(|function| Counts::named_in(&function.flow())).reduce(Counts::max)
}

/// A kernel's new descriptor.
struct Raised {
    spot: Spot,
    descriptor: Descriptor,
}

/// Raises the counts of the kernels of `object` whose code was `edited`, and of those that may call
/// such code.
pub(super) fn raise(object: &mut CodeObject<'_>, edited: &Edited<'_>) -> Result<(), Error> {
    let functions: Vec<Function<'_>> = object.functions().collect();
    // An edit also changes each function that shares the code under another name.
    let (mut changed, mut has_new_call) = (Coverage::default(), Coverage::default());
    for function in &functions {
        let Some(kept_calls) = edited.kept_calls(function) else { continue };
        changed.add(function);
        if call_count(function) > kept_calls {
            has_new_call.add(function);
        }
    }
    let kernels = functions.iter().filter(|function| function.is_kernel());
    let kernel_starts: HashSet<Spot> = kernels.map(Function::spot).collect();
    let callees = functions.iter().filter(|function| !kernel_starts.contains(&function.spot()));
    let of_changed_callees = most_named(callees.clone().filter(|callee| changed.overlaps(callee)));
    // A new call may lead to any function, also to one that no edit has touched.
    let callee_has_new_call = callees.clone().any(|callee| has_new_call.overlaps(callee));
    let of_all_callees = if has_new_call.extents.is_empty() { None } else { most_named(callees) };

    let mut raised = Vec::new();
    let mut stated: HashMap<String, Counts> = HashMap::default();
    for kernel in &functions {
        let Some(Described { spot, mut descriptor, .. }) = kernel.described else { continue };
        let may_call_any = callee_has_new_call || has_new_call.overlaps(kernel);
        let of_callees = if may_call_any { of_all_callees } else { of_changed_callees };
        let called = of_callees.filter(|_| kernel.flow().has_calls());
        let own = changed.overlaps(kernel).then(|| Counts::named_in(&kernel.flow()));
        let Some(used) = own.into_iter().chain(called).reduce(Counts::max) else { continue };
        let name = kernel.name();
        let counts = raise_descriptor(&mut descriptor, used).map_err(|error| {
            let cause = error.message;
            refusal(format!("`{name}` has no room for the registers of the edit: {cause}"))
        })?;
        raised.push(Raised { spot, descriptor });
        stated.insert(format!("{name}{}", descriptor::SUFFIX), counts);
    }
    for Raised { spot, descriptor } in raised {
        let data = object.sections[spot.section].data.to_mut();
        data[spot.offset as usize..][..descriptor::SIZE].copy_from_slice(&descriptor.bytes);
    }
    for section in object.sections.iter_mut().filter(|section| section.kind == elf::SHT_NOTE) {
        raise_metadata(section, &stated);
    }
    Ok(())
}

/// Makes room for `used`, and returns the counts as the metadata states them.
fn raise_descriptor(descriptor: &mut Descriptor, used: Counts) -> Result<Counts, SettingError> {
    let had = Allocation::of(descriptor);
    let mut stated = Counts { vgprs: used.vgprs.max(used.agprs), ..used };
    let mut allocated = had.vgprs.max(stated.vgprs);
    if descriptor.get(descriptor::ACCUM_OFFSET).is_some() {
        // The accumulation registers follow the others in one file, and move up with them. A
        // callee may use all that the kernel had.
        let offset = had.vgprs.max(used.vgprs).next_multiple_of(4);
        descriptor.set(descriptor::ACCUM_OFFSET, offset)?;
        allocated = offset + had.agprs.max(used.agprs);
        stated.vgprs = if used.agprs == 0 { used.vgprs } else { offset + used.agprs };
    }
    descriptor.set(descriptor::VGPRS, allocated)?;
    // Inserted code may use `vcc` and its like, which lie above the numbered SGPRs.
    stated.sgprs += descriptor.most_reserved_sgprs();
    descriptor.set(descriptor::SGPRS, had.sgprs.unwrap_or(0).max(stated.sgprs))?;
    Ok(stated)
}

/// `counts` are by the symbol of the descriptor.
fn raise_metadata(section: &mut Section<'_>, counts: &HashMap<String, Counts>) {
    let mut bytes = Vec::new();
    for found in section.notes() {
        let Some(mut root) = found.metadata() else {
            bytes.extend(found.encode());
            continue;
        };
        for kernel in metadata::items_mut(&mut root, metadata::KERNELS) {
            let Some(used) = kernel[".symbol"].as_str().and_then(|symbol| counts.get(symbol))
            else {
                continue;
            };
            raise_number(kernel, ".vgpr_count", used.vgprs);
            raise_number(kernel, ".agpr_count", used.agprs);
            raise_number(kernel, ".sgpr_count", used.sgprs);
        }
        bytes.extend(note::encode(note::METADATA, &metadata::encode(&root)));
    }
    section.data = bytes.into();
}

fn raise_number(kernel: &mut Value, key: &str, least: u64) {
    if let Some(value) = metadata::get_mut(kernel, key) {
        *value = Value::from(least.max(value.as_u64().unwrap_or(0)));
    }
}
