//! What a code object is for: as text after `.amdgcn_target`, and as fields of the ELF header.

use std::fmt;
use std::str::FromStr;

use crate::Target;
use crate::tables::{feature, table};

/// Each system's name and its `EI_OSABI`.
const SYSTEMS: [(&str, u8); 4] = [("amdhsa", HSA), ("amdpal", 65), ("mesa3d", 66), ("unknown", 0)];
const HSA: u8 = 64;

/// Something that a processor may run with or without.
struct Setting {
    name: &'static str,
    feature: u64,
    /// The lower of its two bits in `e_flags`.
    pair_shift: u32,
    /// Its one bit there before code object version 4, and outside HSA.
    single_shift: u32,
}

/// In the order in which a target's name lists them.
const SETTINGS: [Setting; 2] = [
    Setting { name: "sramecc", feature: feature::SRAMECC, pair_shift: 10, single_shift: 9 },
    Setting { name: "xnack", feature: feature::XNACK, pair_shift: 8, single_shift: 8 },
];

/// The values of a setting's two bits.
const ANY: u32 = 1;
const OFF: u32 = 2;
const ON: u32 = 3;

/// Version 1 of a generic processor, in `e_flags`.
const GENERIC: u32 = 1 << 24;

/// A processor with its system and its settings. It parses from `gfx90a:xnack-` or from
/// `amdgcn-amd-amdhsa--gfx90a:xnack-`, and displays as the latter.
///
/// ```
/// use isaforge_amdgpu::TargetId;
/// let device: TargetId = "gfx906:xnack-".parse()?;
/// assert!(device.fit("gfx9-generic".parse()?).is_some());
/// assert!(device.fit("gfx906:xnack-".parse()?) > device.fit("gfx906".parse()?));
/// assert_eq!(device.fit("gfx906:xnack+".parse()?), None);
/// # Ok::<(), isaforge_amdgpu::binary::TargetIdError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetId {
    pub(crate) target: Target,
    pub(crate) system: u8,
    /// For each of `SETTINGS`, whether the code needs it on or off.
    settings: [Option<bool>; 2],
}

/// The numbers in a processor's name: gfx90a is 9, 0 and 10.
pub(crate) struct Generation {
    pub(crate) major: i64,
    pub(crate) minor: i64,
    pub(crate) stepping: i64,
}

/// Why a text names no [`TargetId`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetIdError(String);

impl fmt::Display for TargetIdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for TargetIdError {}

impl From<Target> for TargetId {
    fn from(target: Target) -> Self {
        Self { target, system: HSA, settings: [None; 2] }
    }
}

impl TargetId {
    /// Returns the processor.
    pub fn target(self) -> Target {
        self.target
    }

    /// Returns how well code that was built for `code` suits this device, or `None` if it cannot run
    /// there. Of several code objects, the runtime loads the one with the highest number: the
    /// processor itself before a generic one, and a stated setting before one that is left open. A
    /// setting that the device leaves open suits any code.
    pub fn fit(self, code: Self) -> Option<u8> {
        let is_exact = self.target.name() == code.target.name();
        let generic = self.target.look_up(table::GENERIC_PROCESSORS, self.target.name());
        if !is_exact && generic.map(u64::from) != Some(code.machine().into()) {
            return None;
        }
        // The processor itself outweighs all the settings together.
        let mut fit = if is_exact { 1 + SETTINGS.len() as u8 } else { 0 };
        for pair in self.settings.into_iter().zip(code.settings) {
            match pair {
                (Some(has), Some(needs)) if has != needs => return None,
                (Some(_), Some(_)) => fit += 1,
                _ => {}
            }
        }
        Some(fit)
    }

    /// The target of code that holds parts for both, with this one's system, unless they contradict
    /// each other.
    pub(crate) fn merge(mut self, other: Self) -> Option<Self> {
        if self.target.name() != other.target.name() {
            return None;
        }
        for (own, theirs) in self.settings.iter_mut().zip(other.settings) {
            match (*own, theirs) {
                (Some(is_on), Some(other_is_on)) if is_on != other_is_on => return None,
                (None, _) => *own = theirs,
                _ => {}
            }
        }
        Some(self)
    }

    pub(crate) fn is_hsa(self) -> bool {
        self.system == HSA
    }

    pub(crate) fn may_use_xnack(self) -> bool {
        let [_, xnack] = self.settings;
        self.target.has_feature(feature::XNACK) && xnack != Some(false)
    }

    /// A generic processor such as `gfx10-3-generic` has zero for the numbers that it leaves out.
    pub(crate) fn generation(self) -> Generation {
        let name = self.target.name().trim_start_matches("gfx");
        let parts: Vec<&str> = match name.strip_suffix("-generic") {
            Some(family) => family.split('-').collect(),
            None => {
                let (major, rest) = name.split_at(name.len().saturating_sub(2));
                vec![major, &rest[..1], &rest[1..]]
            }
        };
        let number = |at: usize, radix| {
            parts.get(at).and_then(|part| i64::from_str_radix(part, radix).ok()).unwrap_or(0)
        };
        Generation { major: number(0, 10), minor: number(1, 16), stepping: number(2, 16) }
    }

    fn machine(self) -> u32 {
        self.target.value("elf_mach").unwrap_or_default() as u32
    }

    /// The field `e_flags` of the ELF header.
    pub(crate) fn flags(self) -> u32 {
        let mut flags = self.machine();
        for (setting, state) in SETTINGS.iter().zip(self.settings) {
            flags |= match state {
                _ if !self.target.has_feature(setting.feature) => 0,
                _ if !self.is_hsa() => u32::from(state != Some(false)) << setting.single_shift,
                None => ANY << setting.pair_shift,
                Some(true) => ON << setting.pair_shift,
                Some(false) => OFF << setting.pair_shift,
            };
        }
        if self.is_hsa() && self.target.name().ends_with("generic") {
            flags |= GENERIC;
        }
        flags
    }

    pub(crate) fn from_header(target: Target, system: u8, version: u8, flags: u32) -> Self {
        let settings = SETTINGS.map(|setting| match flags >> setting.pair_shift & 3 {
            _ if !target.has_feature(setting.feature) => None,
            _ if system != HSA || version < 4 => {
                (flags >> setting.single_shift & 1 == 0).then_some(false)
            }
            ON => Some(true),
            OFF => Some(false),
            _ => None,
        });
        Self { target, system, settings }
    }

    /// Reads the form that has a triple before the processor.
    pub(crate) fn parse_in_full(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.splitn(5, '-').collect();
        let ["amdgcn", _vendor, system, _environment, processor] = parts[..] else {
            return Err("expected a target such as `amdgcn-amd-amdhsa--gfx1100`".into());
        };
        let wanted = if system.is_empty() { "unknown" } else { system };
        let Some((_, system)) = SYSTEMS.into_iter().find(|&(name, _)| name == wanted) else {
            return Err(format!("unknown system `{}`", system.escape_debug()));
        };
        Ok(Self { system, ..Self::parse_processor(processor)? })
    }

    fn parse_processor(text: &str) -> Result<Self, String> {
        let mut words = text.split(':');
        let target = words.next().unwrap_or_default().parse::<Target>();
        let mut id = Self::from(target.map_err(|error| error.to_string())?);
        for word in words {
            let is_named = |setting: &Setting| {
                word.strip_suffix(['+', '-']) == Some(setting.name)
                    && id.target.has_feature(setting.feature)
            };
            let Some(index) = SETTINGS.iter().position(is_named) else {
                return Err(format!("{} has no setting `{}`", id.target, word.escape_debug()));
            };
            id.settings[index] = Some(word.ends_with('+'));
        }
        Ok(id)
    }
}

impl FromStr for TargetId {
    type Err = TargetIdError;

    fn from_str(text: &str) -> Result<Self, TargetIdError> {
        let is_full = text.starts_with("amdgcn-");
        let parsed = if is_full { Self::parse_in_full(text) } else { Self::parse_processor(text) };
        parsed.map_err(TargetIdError)
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = SYSTEMS.into_iter().find(|&(_, number)| number == self.system);
        let system = known.map_or("unknown", |(name, _)| name);
        write!(f, "amdgcn-amd-{system}--{}", self.target.name())?;
        for (setting, state) in SETTINGS.iter().zip(self.settings) {
            if let Some(is_on) = state {
                write!(f, ":{}{}", setting.name, if is_on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}
