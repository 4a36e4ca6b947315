//! Kernel descriptors: from the values of `.amdhsa_` directives to 64 bytes, and back.
//!
//! Each field is a row of `grammars/amdgpu/objects.toml`. This module holds only the rules that tie
//! one field to another.

use std::collections::BTreeMap;

use super::target_id::TargetId;
use crate::tables::table;
use crate::{Target, WaveSize};

pub(crate) const SIZE: usize = 64;

/// Where the distance to the kernel's code stands.
pub(crate) const ENTRY: usize = 16;

/// What the name of a descriptor's symbol adds to that of its kernel.
pub(crate) const SUFFIX: &str = ".kd";

pub(crate) const SGPRS: &str = "next_free_sgpr";
pub(crate) const VGPRS: &str = "next_free_vgpr";
pub(crate) const ACCUM_OFFSET: &str = "accum_offset";
pub(crate) const WAVE32: &str = "wavefront_size32";
pub(crate) const USER_SGPRS: &str = "user_sgpr_count";
pub(crate) const PRELOADED: &str = "user_sgpr_kernarg_preload_length";
const XNACK_MASK: &str = "reserve_xnack_mask";

/// The fields of a descriptor that each add one SGPR after the user SGPRs.
const SYSTEM_SGPRS: [&str; 5] = [
    "system_sgpr_workgroup_id_x",
    "system_sgpr_workgroup_id_y",
    "system_sgpr_workgroup_id_z",
    "system_sgpr_workgroup_info",
    "system_sgpr_private_segment_wavefront_offset",
];

/// The value of each directive that is given, by its name without `.amdhsa_`.
pub(crate) type Settings = BTreeMap<&'static str, u64>;

pub(crate) struct SettingError {
    /// The directive that is at fault.
    pub(crate) name: &'static str,
    pub(crate) message: String,
}

/// The names of the directives that `target` has.
pub(crate) fn directives(target: Target) -> impl Iterator<Item = &'static str> {
    names(target, table::DESCRIPTOR_BIT).chain(names(target, table::DESCRIPTOR_INPUT))
}

fn names(target: Target, column: u8) -> impl Iterator<Item = &'static str> {
    target.engine().entries(column).map(|entry| entry.name)
}

/// Which of the special SGPRs a kernel uses. They take room above the numbered ones.
#[derive(Clone, Copy)]
pub(crate) struct ReservedSgprs {
    pub(crate) vcc: bool,
    pub(crate) flat_scratch: bool,
    pub(crate) xnack_mask: bool,
}

impl ReservedSgprs {
    /// How many SGPRs they take. They lie in a fixed order, so the one that lies farthest decides.
    pub(crate) fn count(self, target: Target) -> u64 {
        let room = |is_used: bool, name| {
            if is_used { target.look_up(table::RESERVED_SGPRS, name).unwrap_or(0) } else { 0 }
        };
        room(true, "always")
            .max(room(self.vcc, "vcc"))
            .max(room(self.flat_scratch, "flat_scratch"))
            .max(room(self.xnack_mask, "xnack_mask"))
            .into()
    }
}

/// The bits of a directive on one target.
#[derive(Clone, Copy)]
struct Field {
    first_bit: usize,
    /// The largest number that its bits hold.
    max: u64,
    /// The bits count blocks of this size.
    granule: u64,
    /// How many blocks a kernel has even if the bits are zero.
    implied: u64,
}

impl Field {
    fn of(target: Target, name: &str) -> Option<Self> {
        let column = |column| target.look_up(column, name).map(u64::from);
        Some(Self {
            first_bit: column(table::DESCRIPTOR_BIT)? as usize,
            max: (1 << column(table::DESCRIPTOR_WIDTH).unwrap_or(1)) - 1,
            granule: column(table::DESCRIPTOR_GRANULE).unwrap_or(1),
            implied: column(table::DESCRIPTOR_REQUIRED).unwrap_or(0),
        })
    }

    /// The first byte of its word. No field crosses a word.
    fn word_offset(self) -> usize {
        self.first_bit / 32 * 4
    }

    /// Its lowest bit within its word.
    fn shift(self) -> usize {
        self.first_bit % 32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Descriptor {
    id: TargetId,
    pub(crate) bytes: [u8; SIZE],
}

impl Descriptor {
    pub(crate) fn new(id: TargetId, bytes: [u8; SIZE]) -> Self {
        let mut descriptor = Self { id, bytes };
        // The size of a block of registers depends on the wave size.
        let size =
            if descriptor.get(WAVE32) == Some(1) { WaveSize::Wave32 } else { WaveSize::Wave64 };
        descriptor.id.target = id.target.with_wave_size(size).unwrap_or(id.target);
        descriptor
    }

    /// The processor, with the kernel's wave size.
    pub(crate) fn target(&self) -> Target {
        self.id.target
    }

    fn word(&self, at: usize) -> u64 {
        u32::from_le_bytes([0, 1, 2, 3].map(|byte| self.bytes[at + byte])).into()
    }

    /// The value of a field, if the target has it. Registers are rounded up to whole blocks, and
    /// SGPRs include the reserved ones.
    pub(crate) fn get(&self, name: &str) -> Option<u64> {
        let field = Field::of(self.target(), name)?;
        let (at, shift) = (field.word_offset(), field.shift());
        Some(((self.word(at) >> shift & field.max) + field.implied) * field.granule)
    }

    /// Sets a field, if the target has it.
    pub(crate) fn set(&mut self, name: &'static str, value: u64) -> Result<(), SettingError> {
        let Some(field) = Field::of(self.target(), name) else { return Ok(()) };
        let blocks = value.div_ceil(field.granule).saturating_sub(field.implied);
        if blocks > field.max {
            let most = (field.max + field.implied) * field.granule;
            let message = format!("{} is out of range: 0 to {most} fit", value as i64);
            return Err(SettingError { name, message });
        }
        let (at, shift) = (field.word_offset(), field.shift());
        let word = self.word(at) & !(field.max << shift) | blocks << shift;
        self.bytes[at..at + 4].copy_from_slice(&(word as u32).to_le_bytes());
        Ok(())
    }

    /// How many SGPRs the hardware sets as the kernel starts.
    pub(crate) fn entry_sgprs(&self) -> u16 {
        let system: u64 = SYSTEM_SGPRS.into_iter().filter_map(|name| self.get(name)).sum();
        (self.get(USER_SGPRS).unwrap_or(0) + system) as u16
    }

    /// How many VGPRs it may set, which hold the thread's place in its workgroup.
    pub(crate) fn entry_vgprs(&self) -> u16 {
        self.get("system_vgpr_workitem_id").unwrap_or(0) as u16 + 1
    }

    /// The most SGPRs that may be reserved above the numbered ones. The bytes do not tell.
    pub(crate) fn most_reserved_sgprs(&self) -> u64 {
        ReservedSgprs { vcc: true, flat_scratch: true, xnack_mask: true }.count(self.target())
    }

    /// Makes the descriptor of an `.amdhsa_kernel` block, with zero for the distance to its code.
    pub(crate) fn build(id: TargetId, settings: &Settings) -> Result<Self, SettingError> {
        // The wave size comes first, since the sizes of the blocks of registers depend on it.
        let mut descriptor = Self { id, bytes: [0; SIZE] };
        descriptor.set(WAVE32, Given { id, settings }.value(WAVE32))?;
        let mut descriptor = Self::new(id, descriptor.bytes);
        let given = Given { id: descriptor.id, settings };
        for name in names(id.target, table::DESCRIPTOR_BIT) {
            let value = match name {
                USER_SGPRS if !settings.contains_key(USER_SGPRS) => given.implied_user_sgprs(),
                SGPRS => given.allocated_sgprs(),
                _ => given.value(name),
            };
            descriptor.set(name, value)?;
        }
        given.check()?;
        Ok(descriptor)
    }

    /// The directives that give these bytes but for the entry, in the grammar's order, without
    /// those at their defaults. Returns `None` if no directives do.
    pub(crate) fn settings(&self) -> Option<Vec<(&'static str, u64)>> {
        let defaults = Given { id: self.id, settings: &Settings::new() };
        let mut shown = Vec::new();
        for name in names(self.target(), table::DESCRIPTOR_BIT) {
            let mut value = self.get(name)?;
            if name == SGPRS {
                value = value.saturating_sub(defaults.reserved_sgprs()).min(defaults.sgpr_limit());
            }
            let is_required = self.target().look_up(table::DESCRIPTOR_REQUIRED, name).is_some();
            // These two have no fixed default: one follows the target's options, and one the other
            // directives.
            let is_implied = name == WAVE32 || name == USER_SGPRS;
            if value != defaults.value(name) || is_required || is_implied {
                shown.push((name, value));
            }
        }
        // From gfx10 on no bits hold this count, but the directive is still required.
        if self.get(SGPRS).is_none() {
            shown.push((SGPRS, 0));
        }
        let mut built = Self::build(self.id, &shown.iter().copied().collect()).ok()?;
        built.bytes[ENTRY..ENTRY + 8].copy_from_slice(&self.bytes[ENTRY..ENTRY + 8]);
        (built.bytes == self.bytes).then_some(shown)
    }
}

/// The directives of one block, with the defaults of those that are not given.
struct Given<'s> {
    id: TargetId,
    settings: &'s Settings,
}

impl Given<'_> {
    fn value(&self, name: &str) -> u64 {
        let default =
            || self.id.target.look_up(table::DESCRIPTOR_DEFAULT, name).unwrap_or(0).into();
        self.settings.get(name).copied().unwrap_or_else(default)
    }

    fn reserved_sgprs(&self) -> u64 {
        let reserved = ReservedSgprs {
            vcc: self.value("reserve_vcc") != 0,
            flat_scratch: self.value("reserve_flat_scratch") != 0,
            xnack_mask: self.id.may_use_xnack(),
        };
        reserved.count(self.id.target)
    }

    fn limit(&self, name: &str) -> u64 {
        self.id.target.look_up(table::SGPR_LIMITS, name).map_or(u64::MAX, u64::from)
    }

    /// The most numbered SGPRs that a kernel may have.
    fn sgpr_limit(&self) -> u64 {
        self.limit("numbered").min(self.limit("with_reserved") - self.reserved_sgprs())
    }

    fn allocated_sgprs(&self) -> u64 {
        let least = self.id.target.look_up(table::SGPR_LIMITS, "least").unwrap_or(0);
        let numbered = self.value(SGPRS).min(self.sgpr_limit());
        numbered.saturating_add(self.reserved_sgprs()).max(least.into())
    }

    fn implied_user_sgprs(&self) -> u64 {
        let fields = self.id.target.engine().entries(table::DESCRIPTOR_USER_SGPRS);
        let counts = fields.map(|entry| self.value(entry.name).saturating_mul(entry.value.into()));
        counts.fold(0, u64::saturating_add)
    }

    fn check(&self) -> Result<(), SettingError> {
        let mut required = names(self.id.target, table::DESCRIPTOR_REQUIRED);
        if let Some(name) = required.find(|name| !self.settings.contains_key(name)) {
            return Err(SettingError {
                name,
                message: format!("the kernel needs `.amdhsa_{name}`"),
            });
        }
        let vgprs = self.value(VGPRS).max(1).next_multiple_of(4);
        let xnack = u64::from(self.id.may_use_xnack());
        for (&name, &value) in self.settings {
            let message = match name {
                SGPRS if value > self.sgpr_limit() => {
                    format!("the kernel can have at most {} SGPRs", self.sgpr_limit())
                }
                USER_SGPRS if value < self.implied_user_sgprs() => {
                    format!("the kernel enables {} user SGPRs", self.implied_user_sgprs())
                }
                ACCUM_OFFSET if !value.is_multiple_of(4) || !(4..=vgprs).contains(&value) => {
                    format!("expected a multiple of 4 from 4 to {vgprs}")
                }
                "reserve_vcc" | "reserve_flat_scratch" if value > 1 => "expected 0 or 1".into(),
                PRELOADED if value > self.limit("preloaded") => {
                    format!("at most {} SGPRs can be preloaded", self.limit("preloaded"))
                }
                XNACK_MASK if value != xnack => format!("the target needs this to be {xnack}"),
                _ => continue,
            };
            return Err(SettingError { name, message });
        }
        Ok(())
    }
}
