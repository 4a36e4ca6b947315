//! Follows each memory instruction forward until a wait shows that it has finished.
//!
//! Instructions that share a counter finish in order, unless they are tagged `any_order`. So one that
//! `n` others have followed has finished once the counter is at most `n`. That number is its age.

use isaforge_core::flow::{Analysis, BlockId, Direction, solve};

use super::body::{Body, Channel, Run, Use};
use super::remedy::Remedies;
use super::{Finding, FindingKind};
use crate::tables::{table, tag};
use crate::{Instruction, Role, Value};

/// A counter of the target that guards registers.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub(super) name: &'static str,
    pub(super) tag: u128,
    /// The age at which an instruction must have finished, because the counter goes no higher.
    limit: u32,
}

/// Registers that a memory instruction may still touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    run: Run,
    /// An index into the target's counters.
    counter: u8,
    upper_half: Option<bool>,
    is_in_order: bool,
    /// Whether the instruction reads the registers late. Otherwise it writes them.
    is_source: bool,
}

/// The order of the fields makes the youngest instruction the first of those with one claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Outstanding {
    claim: Claim,
    /// It stays 0 if the instruction may finish in any order.
    age: u32,
    position: usize,
}

struct Waits<'b> {
    body: &'b Body,
    counters: Vec<Counter>,
    /// The tags of all counters.
    counter_tags: u128,
}

pub(super) fn check(body: &Body, remedies: &Remedies) -> Vec<Finding> {
    let waits = Waits::new(body);
    let solution = solve(&body.graph, &waits);
    let mut findings = Vec::new();
    for block in body.graph.blocks() {
        let mut outstanding = solution.at_start(block).clone();
        for position in body.graph.range(block) {
            waits.wait(position, &mut outstanding);
            findings.extend(waits.report(position, &mut outstanding, remedies));
            waits.issue(position, &mut outstanding);
        }
    }
    findings
}

impl Analysis for Waits<'_> {
    /// In order, and with each claim once.
    type Fact = Vec<Outstanding>;
    const DIRECTION: Direction = Direction::Forward;

    fn bottom(&self) -> Self::Fact {
        Vec::new()
    }

    fn join(&self, fact: &mut Self::Fact, other: &Self::Fact) {
        fact.extend(other);
        normalize(fact);
    }

    fn transfer(&self, block: BlockId, outstanding: &mut Self::Fact) {
        for position in self.body.graph.range(block) {
            self.wait(position, outstanding);
            // A use is reported where it stands, and its remedy ends the claim. That the remedy ends
            // other claims too is left out here, since the analysis would not be monotone.
            outstanding.retain(|earlier| self.conflict(position, earlier.claim).is_none());
            self.issue(position, outstanding);
        }
        if self.body.graph.has_unknown_successors(block) {
            outstanding.clear();
        }
        normalize(outstanding);
    }
}

fn normalize(outstanding: &mut Vec<Outstanding>) {
    outstanding.sort_unstable();
    outstanding.dedup_by_key(|entry| entry.claim);
}

/// Forgets what has finished once `counter` is at most `count`.
fn settle(outstanding: &mut Vec<Outstanding>, counter: usize, count: u32) {
    outstanding.retain(|entry| usize::from(entry.claim.counter) != counter || entry.age < count);
}

impl<'b> Waits<'b> {
    fn new(body: &'b Body) -> Self {
        let engine = body.target.engine();
        let counters: Vec<Counter> = engine
            .entries(table::COUNTER_LIMIT)
            .filter_map(|entry| {
                let bit = engine.extras.tags.iter().position(|&name| name == entry.name)?;
                Some(Counter { name: entry.name, tag: 1 << bit, limit: entry.value })
            })
            .collect();
        let counter_tags = counters.iter().fold(0, |tags, counter| tags | counter.tag);
        Self { body, counters, counter_tags }
    }

    /// The counters among `tags`, with their indices.
    fn counters_of(&self, tags: u128) -> impl Iterator<Item = (usize, &Counter)> {
        self.counters.iter().enumerate().filter(move |(_, counter)| tags & counter.tag != 0)
    }

    /// Applies the wait that the instruction at `position` makes, if it makes one.
    #[inline]
    fn wait(&self, position: usize, outstanding: &mut Vec<Outstanding>) {
        let item = &self.body.items[position];
        if item.tags & tag::WAITS_FOR_ALL != 0 {
            outstanding.clear();
        }
        if item.tags & tag::WAITS == 0 || outstanding.is_empty() {
            return;
        }
        let Some(instruction) = &self.body.steps[position].instruction else { return };
        for wait in instruction.waits() {
            if let Some(index) =
                self.counters.iter().position(|counter| counter.name == wait.counter)
            {
                settle(outstanding, index, wait.count);
            }
        }
        for (index, counter) in self.counters_of(item.tags) {
            settle(outstanding, index, self.count_in(instruction, item.tags, counter));
        }
    }

    /// The count for `counter` of a wait whose opcode names its counters.
    fn count_in(&self, instruction: &Instruction, tags: u128, counter: &Counter) -> u32 {
        let immediate = instruction.operands().find_map(|operand| match operand.value {
            Value::Integer(count) => Some(count),
            _ => None,
        });
        let mut modifiers = self.body.target.engine().entries(table::COUNT_MODIFIERS);
        let in_modifier = modifiers.find_map(|modifier| instruction.modifier(modifier.name));
        let count = in_modifier.or(immediate).unwrap_or(0) as u32;
        let is_paired = (tags & (self.counter_tags | tag::STORECNT)).count_ones() > 1;
        match self.body.target.look_up(table::PAIRED_WAIT, counter.name) {
            Some(bits) if is_paired => (count & bits) >> bits.trailing_zeros(),
            _ => count,
        }
    }

    /// The use by which the instruction at `position` disturbs `claim`, or is disturbed by it.
    #[inline]
    fn conflict(&self, position: usize, claim: Claim) -> Option<&Use> {
        let mut overlapping =
            self.body.uses(position).iter().filter(|used| used.run.overlaps(claim.run));
        overlapping.find(|used| {
            if claim.is_source {
                return used.role.writes();
            }
            let is_other_half =
                used.upper_half.zip(claim.upper_half).is_some_and(|(own, other)| own != other);
            !is_other_half && !self.lands_after(position, used, claim)
        })
    }

    /// Whether `used` is the result of a load that must arrive after the one that made `claim`.
    fn lands_after(&self, position: usize, used: &Use, claim: Claim) -> bool {
        let tags = self.body.items[position].tags;
        let counter = self.counters[usize::from(claim.counter)];
        if !claim.is_in_order || tags & (counter.tag | tag::ANY_ORDER | tag::WAITS) != counter.tag {
            return false;
        }
        // A load that keeps part of its destination merges when the data arrives, but an atomic
        // operation reads its data at once.
        let stores =
            || self.body.steps[position].instruction.is_some_and(|own| own.flags().may_store());
        used.role == Role::Write || used.role.writes() && !stores()
    }

    /// Ages what is outstanding, and adds the claims of the instruction at `position`.
    #[inline]
    fn issue(&self, position: usize, outstanding: &mut Vec<Outstanding>) {
        let item = &self.body.items[position];
        if item.is_opaque {
            outstanding.clear();
        }
        if item.tags & self.counter_tags == 0 || item.tags & tag::WAITS != 0 {
            return;
        }
        let is_in_order = item.tags & tag::ANY_ORDER == 0;
        for (index, counter) in self.counters_of(item.tags) {
            if is_in_order {
                let ageing = outstanding.iter_mut().filter(|entry| {
                    entry.claim.is_in_order && usize::from(entry.claim.counter) == index
                });
                ageing.for_each(|entry| entry.age += 1);
                settle(outstanding, index, counter.limit);
            }
            let is_source = item.tags & tag::HOLDS_SOURCES != 0 && counter.tag == tag::EXPCNT;
            for used in self
                .body
                .uses(position)
                .iter()
                .filter(|used| is_claimed(self.body.target, used, is_source))
            {
                let claim = Claim {
                    run: used.run,
                    counter: index as u8,
                    upper_half: used.upper_half,
                    is_in_order,
                    is_source,
                };
                outstanding.retain(|entry| entry.claim != claim);
                outstanding.push(Outstanding { claim, age: 0, position });
            }
        }
    }

    /// Reports the conflicts of the instruction at `position` as one finding, and goes on as if its
    /// remedy stood there.
    fn report(
        &self,
        position: usize,
        outstanding: &mut Vec<Outstanding>,
        remedies: &Remedies,
    ) -> Option<Finding> {
        let conflicts = outstanding
            .iter()
            .filter_map(|&entry| Some((entry, self.conflict(position, entry.claim)?)));
        let conflicts: Vec<(Outstanding, &Use)> = conflicts.collect();
        let &(youngest, used) = conflicts
            .iter()
            .min_by_key(|(entry, _)| (entry.age, position.wrapping_sub(entry.position)))?;

        let mut needed = Vec::new();
        for (index, &counter) in self.counters.iter().enumerate() {
            let own =
                conflicts.iter().filter(|(entry, _)| usize::from(entry.claim.counter) == index);
            if let Some(count) = own.map(|(entry, _)| entry.age).min() {
                settle(outstanding, index, count);
                needed.push((counter, count));
            }
        }
        let shared = used.run.shared_with(youngest.claim.run);
        let register = self.body.register(shared)?;
        let is_read = self
            .body
            .uses(position)
            .iter()
            .any(|used| used.role.reads() && used.run.overlaps(shared));
        let message = format!(
            "`{register}` is {} while `{}` may still {} it",
            if is_read && !youngest.claim.is_source { "read" } else { "overwritten" },
            self.body.mnemonic(youngest.position),
            if youngest.claim.is_source { "read" } else { "write" },
        );
        Some(Finding {
            cause: Some(self.body.offset(youngest.position)),
            remedy: remedies.wait(&needed),
            ..Finding::new(FindingKind::MissingWait, self.body.offset(position), message)
        })
    }
}

/// Whether a memory instruction touches the registers of `used` after it has been issued.
fn is_claimed(target: crate::Target, used: &Use, is_source: bool) -> bool {
    if is_source {
        used.channel == Channel::Vector
            && used.role.reads()
            && target.look_up(table::READ_AT_ISSUE, used.operand).is_none()
    } else {
        used.role.writes() && !used.operand.is_empty()
    }
}
