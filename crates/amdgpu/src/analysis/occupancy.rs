//! How many waves of a kernel fit on one SIMD. The sizes are in `grammars/amdgpu/objects.toml`.

use crate::tables::table;
use crate::{Target, WaveSize};

/// The SIMDs of one compute unit, or of one workgroup processor, share a local data share.
const SIMDS_PER_LDS: u64 = 4;

/// How many waves fit on a processor whose SGPRs are shared, if the kernel uses few of them.
const MOST_WAVES_BY_SGPRS: u64 = 10;

/// What a kernel that states no size of workgroup is assumed to be launched with.
const LARGEST_WORKGROUP: u64 = 1024;

/// What a kernel takes of the resources that waves compete for.
pub(super) struct Usage {
    pub(super) vgprs: u64,
    pub(super) sgprs: u64,
    pub(super) lds: u64,
    pub(super) workgroup_size: Option<u64>,
}

/// The least of the numbers of waves that the VGPRs, the SGPRs and the local data share allow.
pub(super) fn waves(target: Target, usage: Usage) -> u64 {
    let size = |name| target.look_up(table::OCCUPANCY, name).map_or(1, u64::from);
    let percent = target.look_up(table::VGPR_SCALE, target.name()).map_or(100, u64::from);
    let vgprs = size("vgprs") * percent / 100;
    let block = size("vgpr_block") * percent / 100;
    let mut waves = size("waves").min(vgprs / usage.vgprs.max(1).next_multiple_of(block));

    // Each step that the kernel's SGPRs pass costs one wave. From gfx10 on there are no steps.
    let steps = target.engine().entries(table::SGPRS_FOR_WAVES);
    let passed = steps.filter(|step| u64::from(step.value) < usage.sgprs).count() as u64;
    if passed != 0 {
        waves = waves.min(MOST_WAVES_BY_SGPRS - passed);
    }
    // A kernel that uses none of the local data share is not limited by it.
    if let Some(workgroups) = size("lds").checked_div(usage.lds) {
        let lanes = if target.wave_size() == WaveSize::Wave32 { 32 } else { 64 };
        let threads = usage.workgroup_size.unwrap_or(LARGEST_WORKGROUP).min(LARGEST_WORKGROUP);
        waves = waves.min((workgroups * threads.div_ceil(lanes)).div_ceil(SIMDS_PER_LDS));
    }
    waves.max(1)
}
