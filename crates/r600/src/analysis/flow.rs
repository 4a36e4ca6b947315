//! Dataflow over a program, for the engine in [`isaforge_core::flow`].
//!
//! A position is an index into [`Flow::steps`]. Each control-flow instruction is followed by the
//! groups or fetches of its clause, which is the order in which they run. A group is one step,
//! because it reads all its sources before it writes any result.
//!
//! The answers are those for one thread. A thread that a mask switches off follows the edge of the
//! branch after the mask's update. Where no branch follows, the graph has no such edge, so from
//! there on no write counts as whole.

use std::collections::HashMap;

use isaforge_core::flow::{Access, Accesses, Graph, Liveness, RegisterId};

use crate::{Body, Channel, Control, Instruction, Link, Program, Slot, Storage, Value, Word};

/// What stands at one position of a [`Flow`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Step {
    /// An index into [`Program::control`].
    Control(usize),
    /// An ALU group or a fetch.
    InClause {
        /// An index into [`Program::clauses`].
        clause: usize,
        /// The index of the group or the fetch within it.
        index: usize,
    },
}

/// The control-flow graph of a program, and what each of its steps reads and writes.
///
/// ```
/// use isaforge_r600::{Program, Target};
///
/// let text = "ALU a\nEXPORT_DONE PIXEL 0, R1.x___\nCF_END\na: .alu\nADD R1.x, R0.y, 1.0";
/// let flow = Program::parse(Target::CAYMAN, text)?.flow();
/// let liveness = flow.liveness();
/// let inputs = liveness.live_in(flow.graph().entry().unwrap()).iter();
/// assert_eq!(Vec::from_iter(inputs.map(|id| flow.register(id).to_string())), ["R0.y"]);
/// # Ok::<(), isaforge_r600::Errors>(())
/// ```
#[derive(Clone, Debug)]
pub struct Flow {
    graph: Graph,
    steps: Vec<Step>,
    accesses: Accesses,
    registers: Vec<Storage>,
}

impl Flow {
    /// The blocks and edges. A call returns within its block, so no edge leads to a subroutine.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// What stands at each position.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// What each step reads and writes. A call, a return, a relative register and a word that is no
    /// instruction may touch any register.
    pub fn accesses(&self) -> &Accesses {
        &self.accesses
    }

    /// Computes which registers are live where.
    pub fn liveness(&self) -> Liveness {
        Liveness::new(&self.graph, &self.accesses)
    }

    /// The channel or the special register that an id stands for.
    ///
    /// # Panics
    /// If the id is not one of this flow's.
    pub fn register(&self, id: RegisterId) -> Storage {
        self.registers[id.index()]
    }
}

impl Program {
    /// Builds the program's graph and accesses.
    pub fn flow(&self) -> Flow {
        let mut recorder = Recorder {
            steps: Vec::new(),
            accesses: Accesses::new(0),
            registers: Vec::new(),
            ids: HashMap::new(),
            is_masked: false,
        };
        let mut starts = Vec::with_capacity(self.control.len() + 1);
        for (index, control) in self.control.iter().enumerate() {
            starts.push(recorder.steps.len());
            recorder.word(&control.word);
            recorder.steps.push(Step::Control(index));
            if let Some(Link::Clause(clause)) = control.link
                && let Some(found) = self.clauses.get(clause)
            {
                let branch_follows = self.control[index..].iter().take(2).any(is_branch);
                recorder.clause(self, clause, &found.body, branch_follows);
            }
        }
        starts.push(recorder.steps.len());
        let Recorder { steps, accesses, registers, .. } = recorder;
        Flow { graph: self.graph(&starts), steps, accesses, registers }
    }
}

fn is_branch(control: &Control) -> bool {
    control.word.instruction().is_some_and(|instruction| instruction.flags().branch())
}

/// Records accesses at the position of the step that is pushed next.
struct Recorder {
    steps: Vec<Step>,
    accesses: Accesses,
    registers: Vec<Storage>,
    ids: HashMap<Storage, RegisterId>,
    /// Threads may be switched off with no edge for them to follow.
    is_masked: bool,
}

impl Recorder {
    fn clause(&mut self, program: &Program, clause: usize, body: &Body, branch_follows: bool) {
        match body {
            Body::Fetch(words) => {
                for (index, word) in words.iter().enumerate() {
                    self.word(word);
                    self.steps.push(Step::InClause { clause, index });
                }
            }
            Body::Alu(groups) => {
                for (index, group) in groups.iter().enumerate() {
                    for (word, slot) in group.words.iter().zip(group.slots(program.target)) {
                        self.word(word);
                        if let (Some(instruction), Some(slot)) = (word.instruction(), slot) {
                            self.push(result_of(slot), self.write_by(instruction));
                        }
                    }
                    self.steps.push(Step::InClause { clause, index });
                }
            }
        }
        let updates_mask = |instruction: &Instruction| {
            instruction.operand("update_exec_mask") == Some(Value::Flag(true))
        };
        self.is_masked |=
            !branch_follows && body.words().filter_map(Word::instruction).any(updates_mask);
    }

    fn word(&mut self, word: &Word) {
        let position = self.steps.len();
        let Some(instruction) = word.instruction() else {
            return self.accesses.push_unknown(position);
        };
        let flags = instruction.flags();
        let is_return = flags.branch() && !flags.conditional();
        if flags.call() || is_return {
            self.accesses.push_unknown(position);
        }
        instruction.reads().for_each(|storage| self.push(storage, Access::Read));
        let write = self.write_by(instruction);
        instruction.writes().for_each(|storage| self.push(storage, write));
    }

    fn write_by(&self, instruction: &Instruction) -> Access {
        let is_predicated = matches!(instruction.operand("pred_sel"), Some(Value::Name(_)));
        if self.is_masked || is_predicated { Access::PartialWrite } else { Access::Write }
    }

    fn push(&mut self, storage: Storage, access: Access) {
        let position = self.steps.len();
        if matches!(storage, Storage::Gpr { relative: true, .. }) {
            return self.accesses.push_unknown(position);
        }
        let id = *self.ids.entry(storage).or_insert_with(|| {
            self.registers.push(storage);
            RegisterId::new(self.registers.len() - 1)
        });
        self.accesses.push(position, id, access);
    }
}

/// Where the next group finds what a slot computed.
fn result_of(slot: Slot) -> Storage {
    match Channel::ALL.get(slot as usize) {
        Some(&channel) => Storage::PreviousVector(channel),
        None => Storage::PreviousScalar,
    }
}
