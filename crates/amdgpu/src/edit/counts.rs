//! Raises the counts of registers in descriptors and metadata to what the edited code uses.

use foldhash::{HashMap, HashSet};
use object::elf;
use rmpv::Value;

use super::subject::refusal;
use crate::analysis::Allocation;
use crate::binary::descriptor::{self, Descriptor, SettingError};
use crate::binary::{Section, Spot, metadata, note};
use crate::{CodeObject, Error, Function, RegisterFile};

/// One more than the highest register of each file.
#[derive(Clone, Copy, Default)]
struct Used {
    vgprs: u64,
    agprs: u64,
    sgprs: u64,
}

impl Used {
    fn of(function: &Function<'_>) -> Self {
        let flow = function.flow();
        let used = |file| flow.used(file) as u64;
        Self {
            vgprs: used(RegisterFile::Vector),
            agprs: used(RegisterFile::Accumulation),
            sgprs: used(RegisterFile::Scalar),
        }
    }

    fn max(self, other: Self) -> Self {
        Self {
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            sgprs: self.sgprs.max(other.sgprs),
        }
    }
}

/// Raises the counts of the kernels of `object` that are among the functions `edited`, and of those
/// that may call one that is.
pub(super) fn raise(object: &mut CodeObject<'_>, edited: &HashSet<&str>) -> Result<(), Error> {
    let functions: Vec<Function<'_>> = object.functions().collect();
    let is_edited = |function: &&Function<'_>| edited.contains(function.name());
    let callees = functions.iter().filter(is_edited).filter(|function| !function.is_kernel());
    let of_callees = callees.map(Used::of).reduce(Used::max);

    let mut descriptors: Vec<(Spot, Descriptor)> = Vec::new();
    let mut counts: HashMap<String, Used> = HashMap::default();
    for function in &functions {
        let Some((spot, mut descriptor)) = function.descriptor else { continue };
        let own = is_edited(&function).then(|| Used::of(function));
        let called = of_callees.filter(|_| function.flow().has_calls());
        let Some(used) = own.into_iter().chain(called).reduce(Used::max) else { continue };
        let stated = raise_descriptor(&mut descriptor, used).map_err(|error| {
            refusal(format!(
                "`{}` has no room for the registers of the edit: {}",
                function.name(),
                error.message
            ))
        })?;
        descriptors.push((spot, descriptor));
        counts.insert(format!("{}{}", function.name(), descriptor::SUFFIX), stated);
    }
    for (spot, descriptor) in descriptors {
        object.sections[spot.section].data.to_mut()[spot.offset as usize..][..descriptor::SIZE]
            .copy_from_slice(&descriptor.bytes);
    }
    for section in object.sections.iter_mut().filter(|section| section.kind == elf::SHT_NOTE) {
        raise_metadata(section, &counts);
    }
    Ok(())
}

/// Makes room for `used`, and returns the counts as the metadata states them.
fn raise_descriptor(descriptor: &mut Descriptor, used: Used) -> Result<Used, SettingError> {
    let had = Allocation::of(descriptor);
    let mut stated = Used { vgprs: used.vgprs.max(used.agprs), ..used };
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
fn raise_metadata(section: &mut Section<'_>, counts: &HashMap<String, Used>) {
    let mut bytes = Vec::new();
    for found in section.notes() {
        let Some(mut root) = metadata::decode(found.content).filter(|_| found.is(note::METADATA))
        else {
            bytes.extend(found.encode());
            continue;
        };
        for kernel in metadata::items_mut(&mut root, metadata::KERNELS) {
            let Some(used) = kernel[".symbol"].as_str().and_then(|symbol| counts.get(symbol))
            else {
                continue;
            };
            for (key, count) in [
                (".vgpr_count", used.vgprs),
                (".agpr_count", used.agprs),
                (".sgpr_count", used.sgprs),
            ] {
                if let Some(value) = metadata::get_mut(kernel, key) {
                    *value = Value::from(count.max(value.as_u64().unwrap_or(0)));
                }
            }
        }
        bytes.extend(note::encode(note::METADATA, &metadata::encode(&root)));
    }
    section.data = bytes.into();
}
