//! Where control may go from each instruction of a function, and the graph that follows from it.

use foldhash::HashMap;
use isaforge_core::flow::{Destination, Graph, Splitter};
use isaforge_core::sort;

use super::addresses::{self, Addend};
use super::convention;
use super::function::Function;
use super::step::{Step, position_at};
use crate::Instruction;
use crate::binary::relocation;
use crate::tables::option;

/// A function's graph, and the instructions at which other code runs.
#[derive(Clone, Debug)]
pub(super) struct Control {
    pub(super) graph: Graph,
    /// The positions of the calls that follow LLVM's convention, and of the jumps to other
    /// functions, in ascending order.
    pub(super) calls: Vec<usize>,
    /// The positions of the other calls, in ascending order.
    pub(super) unknown_calls: Vec<usize>,
    pub(super) has_return: bool,
}

/// A jump to an address that code has built from its own.
struct FarJump {
    /// The position of the instruction that read its own address.
    first: usize,
    destination: Destination,
}

pub(super) fn find(function: &Function<'_>, steps: &[Step]) -> Control {
    let mut splitter = Splitter::new(steps.len());
    let (mut calls, mut unknown_calls, mut has_return) = (Vec::new(), Vec::new(), false);
    let mut far_jumps: HashMap<u64, FarJump> = HashMap::default();
    // Those are judged last, once every other way into their sequences is known.
    let mut waiting = Vec::new();
    let mut edges = Vec::new();
    for (position, step) in steps.iter().enumerate().filter(|(_, step)| !step.is_plain) {
        let Some(instruction) = &step.instruction else {
            // Every register is live within a run of such bytes, so one block is enough for all.
            if steps.get(position + 1).is_none_or(|next| next.instruction.is_some()) {
                splitter.end_block(position + 1, [Destination::Next, Destination::Unknown]);
            }
            continue;
        };
        if instruction.has(option::GETS_PC) {
            add_far_jumps(function, steps, position, instruction, &mut far_jumps);
        }
        let flags = instruction.descriptor().flags();
        if flags.ends_program() {
            splitter.end_block(position + 1, [Destination::Exit]);
        } else if flags.call() {
            match direct_destination(function, steps, step.offset as u64, instruction) {
                // A subroutine within the function comes back by a jump that we cannot follow.
                Some(inner @ Destination::Position(target)) if target != 0 => {
                    splitter.end_block(position + 1, [Destination::Next, inner]);
                }
                _ if convention::links(instruction) => calls.push(position),
                _ => unknown_calls.push(position),
            }
        } else if flags.branch() {
            if let Some(far) = far_jumps.remove(&(step.offset as u64)) {
                waiting.push((position, far));
                continue;
            }
            let direct = direct_destination(function, steps, step.offset as u64, instruction);
            let is_return =
                direct.is_none() && !function.is_kernel() && convention::returns(instruction);
            has_return |= is_return;
            match direct {
                Some(Destination::Position(target)) => edges.push((target, position)),
                Some(Destination::Exit) => calls.push(position),
                _ => {}
            }
            let otherwise = if is_return { Destination::Exit } else { Destination::Unknown };
            let next = flags.conditional().then_some(Destination::Next);
            splitter.end_block(position + 1, next.into_iter().chain([direct.unwrap_or(otherwise)]));
        }
    }

    edges.sort_unstable();
    for (position, FarJump { first, mut destination }) in waiting {
        // A branch from elsewhere into the sequence would bring another address with it.
        let later = &edges[edges.partition_point(|&(target, _)| target <= first)..];
        let mut inward = later.iter().take_while(|&&(target, _)| target <= position);
        if inward.any(|(_, source)| !(first..position).contains(source)) {
            destination = Destination::Unknown;
        }
        if destination == Destination::Exit {
            calls.push(position);
        }
        splitter.end_block(position + 1, [destination]);
    }
    sort::ascending(&mut calls);
    Control { graph: splitter.finish(), calls, unknown_calls, has_return }
}

/// What lies at `offset` from the function's start.
fn destination_at(function: &Function<'_>, steps: &[Step], offset: u64) -> Destination {
    if offset >= function.code().len() as u64 {
        return Destination::Exit;
    }
    position_at(steps, offset as usize).map_or(Destination::Unknown, Destination::Position)
}

/// What the relocation of the bytes at `offset` points at, if they have one. `bias` is what its
/// addend holds beyond the distance from its symbol.
fn relocated_destination(
    function: &Function<'_>,
    steps: &[Step],
    offset: u64,
    bias: u64,
) -> Option<Destination> {
    let start = function.spot();
    let found = function.section().relocation_at(start.offset + offset)?;
    let base = found.symbol.and_then(|symbol| function.object.symbols[symbol].spot());
    Some(match base {
        Some(base) if base.section == start.section && !relocation::is_indirect(found.kind) => {
            let target = base.offset.wrapping_add_signed(found.addend).wrapping_sub(bias);
            destination_at(function, steps, target.wrapping_sub(start.offset))
        }
        _ => Destination::Exit,
    })
}

/// Where the branch or call at `offset` goes, unless a register tells that.
fn direct_destination(
    function: &Function<'_>,
    steps: &[Step],
    offset: u64,
    instruction: &Instruction,
) -> Option<Destination> {
    if !instruction.has(option::ADDS_TO_PC) {
        let target = instruction.branch_target(offset)?;
        let relocated = relocated_destination(function, steps, offset, 0);
        return Some(relocated.unwrap_or_else(|| destination_at(function, steps, target)));
    }
    let addend = Addend::of(instruction, offset)?;
    let end = offset + instruction.size() as u64;
    Some(summed_destination(function, steps, addend, end, addend.whole()))
}

/// What lies `distance` after `own`, where `addend` holds the lowest bits of that distance.
fn summed_destination(
    function: &Function<'_>,
    steps: &[Step],
    addend: Addend,
    own: u64,
    distance: u64,
) -> Destination {
    let relocated = addend.offset().and_then(|literal| {
        relocated_destination(
            function,
            steps,
            literal,
            literal.wrapping_sub(own).wrapping_sub(distance),
        )
    });
    relocated.unwrap_or_else(|| destination_at(function, steps, own.wrapping_add(distance)))
}

fn add_far_jumps(
    function: &Function<'_>,
    steps: &[Step],
    first: usize,
    reader: &Instruction,
    far_jumps: &mut HashMap<u64, FarJump>,
) {
    let own = (steps[first].offset + reader.size()) as u64;
    let Some(computed) = addresses::follow(reader, function.code(), own) else { return };
    let destination =
        summed_destination(function, steps, computed.sum.first(), own, computed.sum.distance());
    for offset in computed.jumps(reader, function.code()) {
        far_jumps.insert(offset, FarJump { first, destination });
    }
}
