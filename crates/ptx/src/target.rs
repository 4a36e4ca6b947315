//! Versions of the ISA, targets, and which of them have a feature.

use std::fmt;
use std::str::FromStr;

use isaforge_core::{Diagnostic, Location, sort};

use crate::generated::tables::{MAX_SHARED_BYTES, TARGETS, VERSIONS};
use crate::{Error, ErrorKind, Target};

/// A version of the PTX ISA, as `.version` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The number before the dot.
    pub major: u8,
    /// The number after the dot.
    pub minor: u8,
}

impl Version {
    /// The version `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// The versions that this crate knows, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        VERSIONS.iter().copied()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (major, minor) = text.split_once('.').unwrap_or_default();
        match (major.parse(), minor.parse()) {
            (Ok(major), Ok(minor)) => Ok(Self::new(major, minor)),
            _ => Err(ErrorKind::Syntax.at(Location::Whole, "expected a version such as `8.6`")),
        }
    }
}

/// How portable a target is: its suffix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tier {
    /// No suffix: every later target has its features.
    Portable,
    /// `f`: the later targets of its family have them, such as `sm_103f` those of `sm_100f`.
    Family,
    /// `a`: no other generation has them.
    Architecture,
}

/// What the grammar says of one target.
pub(crate) struct TargetRow {
    target: Target,
    name: &'static str,
    generation: u16,
    tier: Tier,
    since: Version,
    /// Where a kernel's parameters start in their constant bank, if they are aligned within it.
    pub(crate) parameter_start: u64,
    /// Whether large parameters lie elsewhere, and are aligned from their own start.
    pub(crate) moves_large_parameters: bool,
    /// The most bytes of static shared memory in a kernel.
    pub(crate) shared_bytes: u64,
}

impl TargetRow {
    pub(crate) const fn new(
        target: Target,
        name: &'static str,
        generation: u16,
        tier: Tier,
        since: Version,
    ) -> Self {
        Self {
            target,
            name,
            generation,
            tier,
            since,
            parameter_start: 0,
            moves_large_parameters: false,
            shared_bytes: MAX_SHARED_BYTES,
        }
    }

    pub(crate) const fn parameter_start(self, parameter_start: u64) -> Self {
        Self { parameter_start, ..self }
    }

    pub(crate) const fn moves_large_parameters(self) -> Self {
        Self { moves_large_parameters: true, ..self }
    }

    pub(crate) const fn shared_bytes(self, shared_bytes: u64) -> Self {
        Self { shared_bytes, ..self }
    }
}

impl Target {
    /// The targets that this crate knows.
    pub fn all() -> impl Iterator<Item = Self> {
        TARGETS.iter().map(|row| row.target)
    }

    /// The name, such as `sm_90a`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The first version that has this target.
    pub fn since(self) -> Version {
        self.row().since
    }

    pub(crate) fn row(self) -> &'static TargetRow {
        &TARGETS[self as usize]
    }

    /// Whether this target has every feature of `other`.
    pub(crate) fn includes(self, other: Self) -> bool {
        let (this, other) = (self.row(), other.row());
        let in_reach = match other.tier {
            Tier::Portable => true,
            Tier::Family => this.generation / 10 == other.generation / 10,
            Tier::Architecture => this.generation == other.generation,
        };
        in_reach && this.generation >= other.generation && this.tier >= other.tier
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Target {
    type Err = Error;

    /// Reads `sm_90a`, or its synonym `compute_90a`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.replace("compute_", "sm_");
        Self::all().find(|target| target.name() == name).ok_or_else(|| {
            let unknown = Diagnostic::error(Location::Whole, format!("unknown target `{text}`"));
            ErrorKind::Unavailable.of(unknown.with_nearest(text, Self::all().map(Self::name)))
        })
    }
}

/// One target, or a target and the later ones that have its features.
#[derive(Clone, Copy)]
pub struct Targets {
    pub(crate) first: Target,
    pub(crate) onwards: bool,
}

impl Targets {
    pub(crate) fn contains(self, target: Target) -> bool {
        let same = target.includes(self.first) && self.first.includes(target);
        same || self.onwards && target.includes(self.first)
    }
}

/// On each target, the range of versions that has a feature.
///
/// It displays as `PTX 8.6 on sm_100f+, sm_110f+`, where `+` takes in the later targets that have
/// the named one's features.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Availability {
    /// For each target, the first version with the feature and the first one without it again.
    lifetimes: Vec<Lifetime>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Lifetime {
    since: Version,
    until: Version,
}

/// Later than every version.
const NEVER: Version = Version::new(u8::MAX, u8::MAX);

impl Availability {
    pub(crate) fn everywhere() -> Self {
        Self {
            lifetimes: Target::all()
                .map(|target| Lifetime { since: target.since(), until: NEVER })
                .collect(),
        }
    }

    /// Narrows each target's range to start no earlier than `since` says; `None` empties it.
    pub(crate) fn start(&mut self, since: impl Fn(Target) -> Option<Version>) {
        for (target, lifetime) in Target::all().zip(&mut self.lifetimes) {
            lifetime.since = lifetime.since.max(since(target).unwrap_or(NEVER));
        }
    }

    /// Narrows each target's range to end no later than `until` says.
    pub(crate) fn end(&mut self, until: impl Fn(Target) -> Option<Version>) {
        for (target, lifetime) in Target::all().zip(&mut self.lifetimes) {
            lifetime.until = lifetime.until.min(until(target).unwrap_or(NEVER));
        }
    }

    /// Whether `target` has the feature in `version`.
    pub fn contains(&self, version: Version, target: Target) -> bool {
        let Lifetime { since, until } = self.lifetimes[target as usize];
        (since..until).contains(&version)
    }

    /// The first version in which `target` has the feature, if it ever does.
    pub fn since(&self, target: Target) -> Option<Version> {
        let Lifetime { since, until } = self.lifetimes[target as usize];
        (since < until).then_some(since)
    }

    /// The version that took the feature from `target`, if one did.
    pub fn removed(&self, target: Target) -> Option<Version> {
        Some(self.lifetimes[target as usize].until).filter(|&until| until != NEVER)
    }

    /// The targets that have the feature in some version.
    pub fn targets(&self) -> impl Iterator<Item = Target> + '_ {
        Target::all().filter(|&target| self.since(target).is_some())
    }

    /// The targets in few words, such as `sm_90a, sm_100f+`.
    pub(crate) fn describe(has: impl Fn(Target) -> bool) -> String {
        let mut sets: Vec<Targets> = Vec::new();
        let mut targets: Vec<_> = Target::all().filter(|&target| has(target)).collect();
        // Among the names of one target, the newest comes first and stands for all.
        sort::by_key(&mut targets, |target| {
            (target.row().generation, target.row().tier, std::cmp::Reverse(target.since()))
        });
        for first in targets {
            if !sets.iter().any(|set| set.contains(first)) {
                let onwards = first.row().tier != Tier::Architecture
                    && Target::all().all(|later| !later.includes(first) || has(later));
                sets.push(Targets { first, onwards });
            }
        }
        let name = |set: &Targets| format!("{}{}", set.first, if set.onwards { "+" } else { "" });
        sets.iter().map(name).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Availability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(since) = Target::all().filter_map(|target| self.since(target)).min() else {
            return f.write_str("no target");
        };
        write!(f, "PTX {since} on {}", Self::describe(|target| self.since(target).is_some()))?;
        match self.targets().filter_map(|target| self.removed(target)).min() {
            Some(removed) => {
                let targets = Self::describe(|target| self.removed(target).is_some());
                write!(f, "; removed in PTX {removed} on {targets}")
            }
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_carry_over_as_far_as_their_suffix_allows() {
        let includes = |own: &str, other: &str| {
            own.parse::<Target>().unwrap().includes(other.parse().unwrap())
        };
        assert!(includes("sm_100", "sm_80") && includes("sm_90a", "sm_90"));
        assert!(includes("sm_103a", "sm_100f") && includes("sm_110a", "sm_101a"));
        assert!(!includes("sm_100a", "sm_90a") && !includes("sm_103a", "sm_100a"));
        assert!(!includes("sm_120f", "sm_100f") && !includes("sm_103", "sm_100f"));
    }
}
