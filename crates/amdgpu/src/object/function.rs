//! The functions of a code object, and their basic blocks.

use std::collections::BTreeSet;
use std::ops::Range;

use ::object::elf;
use foldhash::HashMap;

use super::{CodeObject, Spot};
use crate::{Instruction, Instructions, Target};

/// A function or the code of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    name: &'a str,
    address: u64,
    target: Target,
    code: &'a [u8],
}

/// Instructions that run one after another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Block {
    range: Range<usize>,
    successors: Vec<usize>,
}

impl Block {
    /// Its bytes within [`Function::code`].
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The indices of the blocks that may run next. A branch to an address in a register, or out of
    /// the function, adds none.
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.successors.iter().copied()
    }
}

impl CodeObject<'_> {
    /// Its functions and the code of its kernels, in the order of their addresses.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        let kernels: HashMap<&str, Target> =
            self.descriptors().map(|(name, descriptor)| (name, descriptor.target())).collect();
        let symbols = self.symbols.iter();
        let symbols =
            symbols.filter(|it| it.kind == elf::STT_FUNC || kernels.contains_key(&*it.name));
        let mut starts: Vec<_> = symbols.filter_map(|it| Some((it.spot()?, it))).collect();
        starts.sort_by_key(|it| it.0);
        let function = |&(spot, symbol): &(Spot, &'_ super::Symbol<'_>)| {
            let section = &self.sections[spot.section];
            let next = starts.get(starts.partition_point(|it| it.0 <= spot));
            let next = next.filter(|it| it.0.section == spot.section);
            let size = match symbol.size {
                0 => next.map_or(section.size(), |it| it.0.offset) - spot.offset,
                size => size.min(section.size() - spot.offset),
            };
            let target = kernels.get(&*symbol.name).copied().unwrap_or(self.target());
            (section.address.wrapping_add(spot.offset), target, self.bytes(spot, size))
        };
        let functions = starts.iter().filter_map(|start| {
            let (address, target, code) = function(start);
            Some(Function { name: &start.1.name, address, target, code: code? })
        });
        functions.collect::<Vec<_>>().into_iter()
    }
}

impl<'a> Function<'a> {
    /// The name of its symbol.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Its address; in a relocatable object, its offset in its section.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The processor, with the wave size that the code runs with.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Its bytes. If its symbol has no size, they run up to the next function.
    pub fn code(&self) -> &'a [u8] {
        self.code
    }

    /// Its instructions, each with its offset in [`Function::code`].
    pub fn instructions(&self) -> Instructions<'a> {
        Instruction::decode_all(self.target, self.code)
    }

    /// Its basic blocks in order, the entry first. A call does not end a block.
    pub fn blocks(&self) -> Vec<Block> {
        let end = self.code.len();
        // The end of each instruction that ends a block, whether it falls through, and its target.
        let mut exits: HashMap<usize, (bool, Option<usize>)> = HashMap::default();
        let mut bounds = BTreeSet::from([0, end]);
        for (offset, instruction) in self.instructions().flatten() {
            let flags = instruction.flags();
            if flags.branch() || flags.ends_program() {
                let target = instruction.branch_target(offset as u64).filter(|&it| it < end as u64);
                let (next, target) = (offset + instruction.size(), target.map(|it| it as usize));
                exits.insert(next, (flags.conditional(), target));
                bounds.extend(target.into_iter().chain([next]));
            }
        }
        let bounds = Vec::from_iter(bounds);
        let block = |pair: &[usize]| {
            let (falls_through, target) = exits.get(&pair[1]).copied().unwrap_or((true, None));
            let next =
                Some(pair[1]).filter(|&next| falls_through && next < end && Some(next) != target);
            let successors =
                next.iter().chain(&target).filter_map(|it| bounds.binary_search(it).ok());
            Block { range: pair[0]..pair[1], successors: successors.collect() }
        };
        bounds.windows(2).map(block).collect()
    }
}
