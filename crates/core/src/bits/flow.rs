//! The control flow and the register accesses of bare code, from its grammar's effects.

use foldhash::HashMap;

use super::{AnyInstruction, DecodeError, Processor, Register};
use crate::flow::{Access, Accesses, Destination, Graph, Liveness, RegisterId, Splitter};

/// The flow of one function in an instruction set that has no hooks. Positions are byte offsets.
///
/// The grammar knows no calling convention, so a call may read and write every register. So may
/// bytes that are no instruction, which may also jump anywhere, as a branch without a `relative`
/// operand may. An instruction that is `conditional` but no branch has a guard: its writes leave
/// the old values live.
#[derive(Clone, Debug)]
pub struct Flow {
    graph: Graph,
    accesses: Accesses,
    registers: Vec<Register>,
}

impl Flow {
    /// Decodes `code`, which starts at address 0 and is entered at its first byte.
    pub fn new(processor: impl Into<Processor>, code: &[u8]) -> Self {
        let processor = processor.into();
        let mut decoded = Vec::new();
        let mut offset = 0;
        while offset < code.len() {
            let result = AnyInstruction::decode(processor, &code[offset..]);
            let size = result.as_ref().map_or_else(DecodeError::size, AnyInstruction::size);
            decoded.push((offset..offset + size, result.ok()));
            offset += size;
        }
        let destination_of = |address: u64| match usize::try_from(address) {
            Ok(target) if target < code.len() => {
                match decoded.binary_search_by_key(&target, |(range, _)| range.start) {
                    Ok(_) => Destination::Position(target),
                    Err(_) => Destination::Unknown,
                }
            }
            _ => Destination::Exit,
        };

        let mut splitter = Splitter::new(code.len());
        let mut accesses = Accesses::new(0);
        let (mut registers, mut ids) = (Vec::new(), HashMap::default());
        let mut id_of = |register: Register| {
            *ids.entry(register).or_insert_with(|| {
                registers.push(register);
                RegisterId::new(registers.len() - 1)
            })
        };
        for (range, instruction) in &decoded {
            let Some(instruction) = instruction else {
                accesses.push_unknown(range.start);
                splitter.end_block(range.end, [Destination::Next, Destination::Unknown]);
                continue;
            };
            let flags = instruction.flags();
            let write = if flags.conditional() { Access::PartialWrite } else { Access::Write };
            for register in instruction.reads() {
                accesses.push(range.start, id_of(register), Access::Read);
            }
            for register in instruction.writes() {
                accesses.push(range.start, id_of(register), write);
            }
            let next = flags.conditional().then_some(Destination::Next);
            if flags.call() {
                accesses.push_unknown(range.start);
            } else if flags.ends_program() {
                splitter.end_block(range.end, next.into_iter().chain([Destination::Exit]));
            } else if flags.branch() {
                let target = instruction.branch_target(range.start as u64);
                let taken = target.map_or(Destination::Unknown, destination_of);
                splitter.end_block(range.end, next.into_iter().chain([taken]));
            }
        }
        Self { graph: splitter.finish(), accesses, registers }
    }

    /// The basic blocks and the edges between them.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// What each instruction does with registers.
    pub fn accesses(&self) -> &Accesses {
        &self.accesses
    }

    /// Computes which registers are live where.
    pub fn liveness(&self) -> Liveness {
        Liveness::new(&self.graph, &self.accesses)
    }

    /// The register that `id` stands for.
    ///
    /// # Panics
    /// If the id comes from another function.
    pub fn register(&self, id: RegisterId) -> Register {
        self.registers[id.index()]
    }
}
