//! Looks back from each instruction for an earlier one that it follows too closely.

use foldhash::HashMap;
use isaforge_core::bits::v1::{Hazard, Party};
use isaforge_core::flow::BlockId;
use isaforge_core::sort;

use super::body::{Body, Channel, Run, Use};
use super::remedy::Remedies;
use super::{Finding, FindingKind};
use crate::Value;
use crate::tables::tag;

/// How many instructions one look back may pass. Without a limit, a net of branches that do not
/// count as wait states would take quadratic time.
const MAX_LOOK_BACK: usize = 512;

/// One bit for each hazard of a [`Group`].
type Set = u128;

/// Hazards that count wait states in the same way.
struct Group<'b> {
    body: &'b Body,
    hazards: &'b [&'static Hazard],
    counted: u128,
    /// For each position, the hazards in which the instruction there can be the first and the second.
    parties: Vec<Parties>,
    /// For each position, the wait states that the remedy of a finding puts before it.
    inserted: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Parties {
    first: Set,
    second: Set,
    /// The longest wait among `second`.
    reach: u8,
}

/// A hazard that has too few wait states.
struct Breach {
    hazard: &'static Hazard,
    first: usize,
    distance: u8,
    shared: Option<Run>,
}

impl Breach {
    fn lacking(&self) -> u8 {
        self.hazard.wait - self.distance
    }
}

pub(super) fn check(body: &Body, remedies: &Remedies) -> Vec<Finding> {
    let engine = body.target.engine();
    let mut hazards: Vec<&Hazard> =
        engine.extras.hazards.iter().filter(|hazard| hazard.classes & engine.class != 0).collect();
    sort::by_key(&mut hazards, |hazard| hazard.counted);
    let alike = hazards.chunk_by(|one, other| one.counted == other.counted);
    let groups = alike.flat_map(|hazards| hazards.chunks(Set::BITS as usize));
    groups.flat_map(|hazards| Group::new(body, hazards).check(remedies)).collect()
}

impl<'b> Group<'b> {
    fn new(body: &'b Body, hazards: &'b [&'static Hazard]) -> Self {
        let mut by_tags: HashMap<u128, Parties> = HashMap::default();
        let parties = body.items.iter().map(|item| {
            *by_tags.entry(item.tags).or_insert_with(|| Parties::of(item.tags, hazards))
        });
        Self {
            body,
            hazards,
            counted: hazards[0].counted,
            parties: parties.collect(),
            inserted: vec![0; body.items.len()],
        }
    }

    fn check(mut self, remedies: &Remedies) -> Vec<Finding> {
        let mut findings = Vec::new();
        let present = self.parties.iter().fold(0, |set, parties| set | parties.first);
        for block in self.body.graph.blocks() {
            for position in self.body.graph.range(block) {
                if self.parties[position].second & present != 0
                    && let Some(breach) = self.worst_breach(block, position)
                {
                    self.inserted[position] = breach.lacking();
                    findings.push(self.finding(position, &breach, remedies));
                }
            }
        }
        findings
    }

    /// Of all the hazards that end at `second`, on any path, the one that lacks the most.
    fn worst_breach(&self, block: BlockId, second: usize) -> Option<Breach> {
        let (graph, own) = (&self.body.graph, self.parties[second]);
        let mut worst: Option<Breach> = None;
        let mut passed = 0;
        // Each path goes on before a position of a block, with the wait states so far.
        let mut paths: Vec<(BlockId, usize, u8)> = Vec::new();
        let mut path = Some((block, second, 0));
        let mut seen: Vec<(BlockId, u8)> = Vec::new();
        'paths: while let Some((block, end, mut distance)) = path.take().or_else(|| paths.pop()) {
            for first in (graph.range(block).start..end).rev() {
                passed += 1;
                if distance >= own.reach
                    || self.body.items[first].is_opaque
                    || passed > MAX_LOOK_BACK
                {
                    continue 'paths;
                }
                for hazard in self.members(self.parties[first].first & own.second) {
                    if hazard.wait.saturating_sub(distance)
                        > worst.as_ref().map_or(0, Breach::lacking)
                        && let Some(shared) = self.link(hazard, first, second)
                    {
                        worst = Some(Breach { hazard, first, distance, shared });
                    }
                }
                distance = distance.saturating_add(self.wait_states(first));
            }
            for &earlier in graph.predecessors(block) {
                if seen.len() >= MAX_LOOK_BACK {
                    break;
                }
                if !seen.iter().any(|&(other, nearest)| other == earlier && nearest <= distance) {
                    seen.push((earlier, distance));
                    paths.push((earlier, graph.range(earlier).end, distance));
                }
            }
        }
        worst
    }

    fn members(&self, mut set: Set) -> impl Iterator<Item = &'static Hazard> {
        std::iter::from_fn(move || {
            let hazard = *self.hazards.get(set.trailing_zeros() as usize)?;
            set &= set - 1;
            Some(hazard)
        })
    }

    /// How many wait states the instruction at `position` gives, with what is inserted before it.
    #[inline]
    fn wait_states(&self, position: usize) -> u8 {
        let tags = self.body.items[position].tags;
        let own = if tags & self.counted != self.counted {
            0
        } else if tags & tag::IDLES != 0 {
            let count = self.body.steps[position].instruction.and_then(|nop| nop.operands().next());
            match count.map(|operand| operand.value) {
                Some(Value::Integer(count)) => (count & 15) as u8 + 1,
                _ => 1,
            }
        } else {
            1
        };
        own + self.inserted[position]
    }

    /// Whether `hazard` holds between two instructions that have its tags, and if so through which
    /// registers.
    fn link(&self, hazard: &Hazard, first: usize, second: usize) -> Option<Option<Run>> {
        let body = self.body;
        if hazard.through.is_empty() {
            return Some(None);
        }
        for earlier in body.uses(first) {
            let overlapping =
                body.uses(second).iter().filter(|later| later.run.overlaps(earlier.run));
            for later in overlapping
                .filter(|later| admits(&hazard.first, earlier) && admits(&hazard.second, later))
            {
                let shared = earlier.run.shared_with(later.run);
                let is_linked = hazard
                    .through
                    .iter()
                    .any(|&name| Channel::named(name) == earlier.channel)
                    && hazard.same_registers.is_none_or(|same| same == (earlier.run == later.run))
                    && hazard
                        .same_opcode
                        .is_none_or(|same| same == (body.mnemonic(first) == body.mnemonic(second)));
                if is_linked && !self.is_rewritten_between(shared, first, second) {
                    return Some(Some(shared));
                }
            }
        }
        None
    }

    /// Whether an instruction between two of one block writes all of `run`. The hardware or another
    /// hazard orders that write after the first, and the second depends on it alone.
    fn is_rewritten_between(&self, run: Run, first: usize, second: usize) -> bool {
        let covers = |used: &Use| used.role.writes() && used.run.shared_with(run) == run;
        self.body.graph.block_at(first) == self.body.graph.block_at(second)
            && (first + 1..second).any(|position| self.body.uses(position).iter().any(covers))
    }

    fn finding(&self, second: usize, breach: &Breach, remedies: &Remedies) -> Finding {
        let Breach { hazard, first, distance, shared } = *breach;
        let through = shared.and_then(|run| self.body.register(run));
        let message = format!(
            "{}: {}needs {} wait state{} after `{}`, and has {distance}",
            hazard.summary,
            through.map_or("it ".to_owned(), |register| format!("`{register}` ")),
            hazard.wait,
            if hazard.wait == 1 { "" } else { "s" },
            self.body.mnemonic(first),
        );
        Finding {
            cause: Some(self.body.offset(first)),
            remedy: remedies.idle(self.counted, breach.lacking()),
            ..Finding::new(FindingKind::Hazard, self.body.offset(second), message)
        }
    }
}

impl Parties {
    fn of(tags: u128, hazards: &[&Hazard]) -> Self {
        let mut parties = Self { first: 0, second: 0, reach: 0 };
        for (bit, hazard) in hazards.iter().enumerate() {
            parties.first |= Set::from(hazard.first.takes(tags)) << bit;
            if hazard.second.takes(tags) {
                parties.second |= 1 << bit;
                parties.reach = parties.reach.max(hazard.wait);
            }
        }
        parties
    }
}

/// Whether `used` is an operand that `party` speaks of, with a role that it speaks of.
fn admits(party: &Party, used: &Use) -> bool {
    (party.reads && used.role.reads() || party.writes && used.role.writes())
        && (party.operands.is_empty() || party.operands.contains(&used.operand))
        && !party.others.contains(&used.operand)
}
