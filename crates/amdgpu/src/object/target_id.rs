//! What a code object is for: as text after `.amdgcn_target`, and as fields of the ELF header.

use std::fmt;
use std::str::FromStr;

use crate::Target;
use crate::tables::feature;

/// Each system's name and its `EI_OSABI`.
const SYSTEMS: [(&str, u8); 4] = [("amdhsa", HSA), ("amdpal", 65), ("mesa3d", 66), ("unknown", 0)];
const HSA: u8 = 64;

/// Each setting's name, its feature, its two bits of `e_flags`, and its one bit there before code
/// object version 4 and outside HSA.
const SETTINGS: [(&str, u64, u32, u32); 2] =
    [("sramecc", feature::SRAMECC, 10, 9), ("xnack", feature::XNACK, 8, 8)];

const ANY: u32 = 1;
const OFF: u32 = 2;
const ON: u32 = 3;

/// Version 1 of a generic processor, in `e_flags`.
const GENERIC: u32 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TargetId {
    pub(crate) target: Target,
    pub(crate) system: u8,
    /// For each of `SETTINGS`, whether the code needs it on or off.
    settings: [Option<bool>; 2],
}

impl From<Target> for TargetId {
    fn from(target: Target) -> Self {
        Self { target, system: HSA, settings: [None; 2] }
    }
}

impl TargetId {
    pub(crate) fn is_hsa(self) -> bool {
        self.system == HSA
    }

    pub(crate) fn may_use_xnack(self) -> bool {
        self.target.has_feature(feature::XNACK) && self.settings[1] != Some(false)
    }

    /// The major and minor version and the stepping, which the processor's name spells.
    pub(crate) fn numbers(self) -> [i64; 3] {
        let name = self.target.name().trim_start_matches("gfx");
        let parts: Vec<&str> = match name.strip_suffix("-generic") {
            Some(family) => family.split('-').collect(),
            None => {
                let (major, rest) = name.split_at(name.len().saturating_sub(2));
                vec![major, &rest[..1], &rest[1..]]
            }
        };
        let number = |at: usize, radix| i64::from_str_radix(parts.get(at)?, radix).ok();
        [number(0, 10), number(1, 16), number(2, 16)].map(Option::unwrap_or_default)
    }

    pub(crate) fn flags(self) -> u32 {
        let mut flags = self.target.value("elf_mach").unwrap_or_default() as u32;
        for ((_, feature, pair, single), setting) in SETTINGS.into_iter().zip(self.settings) {
            flags |= match setting {
                _ if !self.target.has_feature(feature) => 0,
                _ if !self.is_hsa() => u32::from(setting != Some(false)) << single,
                None => ANY << pair,
                Some(is_on) => (if is_on { ON } else { OFF }) << pair,
            };
        }
        flags | if self.is_hsa() && self.target.name().ends_with("generic") { GENERIC } else { 0 }
    }

    /// Nothing if the processor is unknown.
    pub(crate) fn from_header(system: u8, version: u8, flags: u32) -> Option<Self> {
        let target =
            Target::all().find(|it| it.value("elf_mach") == Some((flags & 0xff).into()))?;
        let settings = SETTINGS.map(|(_, feature, pair, single)| match flags >> pair & 3 {
            _ if !target.has_feature(feature) => None,
            _ if system != HSA || version < 4 => (flags >> single & 1 == 0).then_some(false),
            state => (state > ANY).then_some(state == ON),
        });
        Some(Self { target, system, settings })
    }
}

impl FromStr for TargetId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.splitn(5, '-').collect();
        let ["amdgcn", _vendor, system, _environment, processor] = parts[..] else {
            return Err("expected a target such as `amdgcn-amd-amdhsa--gfx1100`".into());
        };
        let known = SYSTEMS.iter().find(|it| it.0 == system || (system.is_empty() && it.1 == 0));
        let system = known.ok_or_else(|| format!("unknown system `{}`", system.escape_debug()))?.1;
        let mut words = processor.split(':');
        let target = words.next().unwrap_or_default().parse::<Target>();
        let mut id = Self { system, ..target.map_err(|error| error.to_string())?.into() };
        for word in words {
            let index = SETTINGS.iter().position(|it| {
                word.strip_suffix(['+', '-']) == Some(it.0) && id.target.has_feature(it.1)
            });
            let lacks = || format!("{} has no setting `{}`", id.target, word.escape_debug());
            id.settings[index.ok_or_else(lacks)?] = Some(word.ends_with('+'));
        }
        Ok(id)
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let system = SYSTEMS.iter().find(|it| it.1 == self.system).map_or("unknown", |it| it.0);
        write!(f, "amdgcn-amd-{system}--{}", self.target.name())?;
        for ((name, ..), setting) in SETTINGS.iter().zip(self.settings) {
            setting
                .iter()
                .try_for_each(|&on| write!(f, ":{name}{}", if on { '+' } else { '-' }))?;
        }
        Ok(())
    }
}
