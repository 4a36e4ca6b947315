//! Kernel descriptors: from the values of `.amdhsa_` directives to 64 bytes, and back.

use std::collections::BTreeMap;

use super::TargetId;
use crate::tables::table;
use crate::{Target, WaveSize};

pub(crate) const SIZE: usize = 64;

/// Where the distance to the kernel's code stands.
pub(crate) const ENTRY: usize = 16;

/// What the name of a descriptor's symbol adds to that of its kernel.
pub(crate) const SUFFIX: &str = ".kd";

/// The value of each directive that is given, by its name without `.amdhsa_`.
pub(crate) type Settings = BTreeMap<&'static str, u64>;

/// The directive that is at fault, and why.
pub(crate) type Refusal = (&'static str, String);

const SGPRS: &str = "next_free_sgpr";
const VGPRS: &str = "next_free_vgpr";
const USER_SGPRS: &str = "user_sgpr_count";
const WAVE32: &str = "wavefront_size32";

/// The names of the directives that `target` has.
pub(crate) fn directives(target: Target) -> impl Iterator<Item = &'static str> {
    let tables = [table::DESCRIPTOR, table::DESCRIPTOR_INPUTS].into_iter();
    tables.flat_map(move |table| target.engine().entries(table).map(|entry| entry.name))
}

/// How many SGPRs a kernel takes beyond its numbered ones.
pub(crate) fn reserved_sgprs(target: Target, vcc: bool, flat_scratch: bool, xnack: bool) -> u64 {
    let uses =
        [("vcc", vcc), ("flat_scratch", flat_scratch), ("xnack_mask", xnack), ("always", true)];
    let counts =
        uses.iter().filter(|it| it.1).map(|it| target.look_up(table::RESERVED_SGPRS, it.0));
    counts.flatten().max().unwrap_or_default().into()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Descriptor {
    id: TargetId,
    pub(crate) bytes: [u8; SIZE],
}

impl Descriptor {
    pub(crate) fn new(id: TargetId, bytes: [u8; SIZE]) -> Self {
        let mut this = Self { id, bytes };
        this.id.target = this.target();
        this
    }

    /// The processor, with the kernel's wave size.
    pub(crate) fn target(&self) -> Target {
        let size = if self.field(WAVE32) == Some(1) { WaveSize::Wave32 } else { WaveSize::Wave64 };
        self.id.target.with_wave_size(size).unwrap_or(self.id.target)
    }

    fn fact(&self, table: u8, name: &str) -> Option<u64> {
        self.id.target.look_up(table, name).map(u64::from)
    }

    /// The first byte of a field's word, its lowest bit there, and its largest value.
    fn place(&self, name: &str) -> Option<(usize, u64, u64)> {
        let first = self.fact(table::DESCRIPTOR, name)?;
        let width = self.fact(table::DESCRIPTOR_WIDTHS, name).unwrap_or(1);
        Some((first as usize / 32 * 4, first % 32, (1 << width) - 1))
    }

    fn field(&self, name: &str) -> Option<u64> {
        let (at, low, max) = self.place(name)?;
        Some(u64::from(u32::from_le_bytes(*self.bytes[at..].first_chunk()?)) >> low & max)
    }

    /// How a directive's value becomes its field: the size of a block, and how many are implied.
    fn scale(&self, name: &str) -> (u64, u64) {
        let granule = self.fact(table::DESCRIPTOR_GRANULES, name).unwrap_or(1);
        (granule, self.fact(table::DESCRIPTOR_REQUIRED, name).unwrap_or_default())
    }

    /// The largest value of a directive that gives this field. SGPRs include the reserved ones.
    pub(crate) fn get(&self, name: &str) -> Option<u64> {
        let (granule, implied) = self.scale(name);
        Some((self.field(name)? + implied) * granule)
    }

    fn set(&mut self, name: &'static str, value: u64) -> Result<(), Refusal> {
        let Some((at, low, max)) = self.place(name) else { return Ok(()) };
        let (granule, implied) = self.scale(name);
        let field = value.div_ceil(granule).saturating_sub(implied);
        if field > max {
            let most = (max + implied) * granule;
            return Err((name, format!("{} is out of range: 0 to {most} fit", value as i64)));
        }
        let bytes = (field << low).to_le_bytes();
        self.bytes[at..at + 4].iter_mut().zip(bytes).for_each(|(old, new)| *old |= new);
        Ok(())
    }

    fn value(&self, settings: &Settings, name: &str) -> u64 {
        let default = || self.fact(table::DESCRIPTOR_DEFAULTS, name).unwrap_or_default();
        settings.get(name).copied().unwrap_or_else(default)
    }

    fn reserved_sgprs(&self, settings: &Settings) -> u64 {
        let [vcc, flat] =
            ["reserve_vcc", "reserve_flat_scratch"].map(|it| self.value(settings, it) != 0);
        reserved_sgprs(self.id.target, vcc, flat, self.id.may_use_xnack())
    }

    /// The most numbered SGPRs that a kernel may have.
    fn sgpr_limit(&self, settings: &Settings) -> u64 {
        let limit = |name| self.fact(table::SGPR_LIMITS, name).unwrap_or(u64::MAX);
        limit("numbered").min(limit("with_reserved") - self.reserved_sgprs(settings))
    }

    fn implied_user_sgprs(&self, settings: &Settings) -> u64 {
        let fields = self.id.target.engine().entries(table::DESCRIPTOR_USER_SGPRS);
        let count = |name, each: u32| self.value(settings, name).saturating_mul(each.into());
        fields.fold(0, |sum, it| count(it.name, it.value).saturating_add(sum))
    }

    pub(crate) fn build(id: TargetId, settings: &Settings) -> Result<Self, Refusal> {
        let mut this = Self { id, bytes: [0; SIZE] };
        this.set(WAVE32, this.value(settings, WAVE32))?;
        this.id.target = this.target();
        for entry in id.target.engine().entries(table::DESCRIPTOR) {
            let value = this.value(settings, entry.name);
            let value = match entry.name {
                WAVE32 => continue,
                USER_SGPRS if !settings.contains_key(USER_SGPRS) => {
                    this.implied_user_sgprs(settings)
                }
                SGPRS => {
                    let least = this.fact(table::SGPR_LIMITS, "least").unwrap_or_default();
                    value
                        .min(this.sgpr_limit(settings))
                        .saturating_add(this.reserved_sgprs(settings))
                        .max(least)
                }
                _ => value,
            };
            this.set(entry.name, value)?;
        }
        this.check(settings).map(|()| this)
    }

    /// The rules that tie one directive to another.
    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        let mut required = self.id.target.engine().entries(table::DESCRIPTOR_REQUIRED);
        if let Some(missing) = required.find(|it| !settings.contains_key(it.name)) {
            return Err((missing.name, format!("the kernel needs `.amdhsa_{}`", missing.name)));
        }
        let rule = |name, holds: &dyn Fn(u64) -> bool, message: String| match settings.get(name) {
            Some(&value) if !holds(value) => Err((name, message)),
            _ => Ok(()),
        };
        let (limit, implied) = (self.sgpr_limit(settings), self.implied_user_sgprs(settings));
        rule(SGPRS, &|count| count <= limit, format!("the kernel can have at most {limit} SGPRs"))?;
        rule(
            USER_SGPRS,
            &|count| count >= implied,
            format!("the kernel enables {implied} user SGPRs"),
        )?;
        let most = self.value(settings, VGPRS).max(1).next_multiple_of(4);
        let fits = |offset: u64| offset.is_multiple_of(4) && (4..=most).contains(&offset);
        rule("accum_offset", &fits, format!("expected a multiple of 4 from 4 to {most}"))?;
        let xnack = u64::from(self.id.may_use_xnack());
        rule(
            "reserve_xnack_mask",
            &|it| it == xnack,
            format!("the target needs this to be {xnack}"),
        )
    }

    /// The directives that give these bytes but for the entry, in the grammar's order, without
    /// those at their defaults. Nothing if no directives do.
    pub(crate) fn settings(&self) -> Option<Vec<(&'static str, u64)>> {
        let fields = self.id.target.engine().entries(table::DESCRIPTOR).map(|entry| entry.name);
        let mut all: Vec<_> = fields.filter_map(|name| Some((name, self.get(name)?))).collect();
        let default = |name| self.value(&Settings::new(), name);
        let is_always_shown =
            |name| name == WAVE32 || name == USER_SGPRS || self.scale(name).1 != 0;
        all.retain(|&(name, value)| value != default(name) || is_always_shown(name));
        match all.iter_mut().find(|it| it.0 == SGPRS) {
            Some((_, count)) => {
                let numbered = count.saturating_sub(self.reserved_sgprs(&Settings::new()));
                *count = numbered.min(self.sgpr_limit(&Settings::new()));
            }
            None => all.push((SGPRS, 0)),
        }
        let mut built = Self::build(self.id, &all.iter().copied().collect()).ok()?;
        built.bytes[ENTRY..ENTRY + 8].copy_from_slice(&self.bytes[ENTRY..ENTRY + 8]);
        (built.bytes == self.bytes).then_some(all)
    }
}
