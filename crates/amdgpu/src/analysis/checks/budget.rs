//! Compares the registers that a kernel names, asks the hardware for, and states in its metadata.

use super::body::Body;
use super::{Finding, FindingKind};
use crate::analysis::{Allocation, Kernel, registers};
use crate::binary::descriptor::{self, Descriptor};
use crate::tables::table;
use crate::{RegisterFile, Registers, Target};

/// Reports, for each file, the first use of its highest register if the kernel lacks that one.
pub(super) fn check_code(body: &Body, descriptor: &Descriptor) -> Vec<Finding> {
    let Allocation { vgprs, agprs, sgprs } = Allocation::of(descriptor);
    let files = [
        (RegisterFile::Vector, "VGPRs", Some(vgprs)),
        (RegisterFile::Accumulation, "accumulation registers", Some(agprs)),
        (RegisterFile::Scalar, "SGPRs", in_whole_blocks(body.target, sgprs)),
    ];
    let beyond = |(file, title, allocated): (RegisterFile, &str, Option<u64>)| {
        let (allocated, indices) = (allocated?, registers::indices(file));
        let (mut needed, mut place) = (allocated as usize, None);
        for position in 0..body.items.len() {
            for used in body.uses(position) {
                let end = usize::from(used.run.end);
                if end > indices.start + needed && indices.contains(&used.run.start.into()) {
                    (needed, place) = (end - indices.start, Some(position));
                }
            }
        }
        let offset = body.offset(place?);
        let register = Registers::new(file, needed as u16 - 1, 1);
        let message = format!(
            "`{register}` is beyond the {allocated} {title} that the kernel's descriptor asks for"
        );
        Some(Finding::new(FindingKind::RegisterBudget, offset, message))
    };
    files.into_iter().filter_map(beyond).collect()
}

/// The descriptor counts whole blocks, so only a count in the metadata that is higher disagrees.
pub(super) fn check_metadata(kernel: &Kernel<'_>) -> Vec<Finding> {
    let counts = [
        (".vgpr_count", kernel.descriptor_field(descriptor::VGPRS)),
        (".sgpr_count", in_whole_blocks(kernel.target(), kernel.allocation().sgprs)),
    ];
    let higher = |(key, allocated): (&str, Option<u64>)| {
        let (stated, allocated) = (kernel.metadata_number(key)?, allocated?);
        let message = format!(
            "the metadata has `{key}: {stated}`, but the kernel's descriptor asks for {allocated}"
        );
        (stated > allocated).then(|| Finding::new(FindingKind::RegisterBudget, 0, message))
    };
    counts.into_iter().filter_map(higher).collect()
}

/// The hardware may hand out SGPRs in larger blocks than the descriptor counts.
fn in_whole_blocks(target: Target, sgprs: Option<u64>) -> Option<u64> {
    Some(sgprs?.next_multiple_of(target.look_up(table::OCCUPANCY, "sgpr_block")?.into()))
}
