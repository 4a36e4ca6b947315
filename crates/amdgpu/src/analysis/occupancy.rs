//! How many waves of a kernel fit on one SIMD. The sizes are in `grammars/amdgpu/objects.toml`.

use crate::tables::table;
use crate::{Target, WaveSize};

const SIMDS_PER_LDS: u64 = 4;
const LARGEST_WORKGROUP: u64 = 1024;

pub(super) struct Usage {
    pub(super) vgprs: u64,
    pub(super) sgprs: u64,
    pub(super) lds: u64,
    pub(super) workgroup_size: Option<u64>,
}

pub(super) fn waves(target: Target, usage: Usage) -> u64 {
    let size = |name| target.look_up(table::OCCUPANCY, name).map_or(1, u64::from);
    let percent = target.look_up(table::VGPR_SCALE, target.name()).map_or(100, u64::from);
    let [vgprs, block] = ["vgprs", "vgpr_block"].map(|name| size(name) * percent / 100);
    let mut waves = size("waves").min(vgprs / usage.vgprs.max(1).next_multiple_of(block));

    let steps = target.engine().entries(table::SGPRS_FOR_WAVES);
    let passed = steps.filter(|step| u64::from(step.value) < usage.sgprs).count() as u64;
    if passed != 0 {
        waves = waves.min(10 - passed);
    }
    if let Some(workgroups) = size("lds").checked_div(usage.lds) {
        let lanes = if target.wave_size() == WaveSize::Wave32 { 32 } else { 64 };
        let threads = usage.workgroup_size.unwrap_or(LARGEST_WORKGROUP).min(LARGEST_WORKGROUP);
        waves = waves.min((workgroups * threads.div_ceil(lanes)).div_ceil(SIMDS_PER_LDS));
    }
    waves.max(1)
}
