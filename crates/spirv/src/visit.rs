//! The visitors [`Visit`] and [`VisitMut`].
//!
//! They find operands by the grammar's tables and build no struct of an instruction, so they also pass
//! through instructions that are malformed or unknown.

use crate::grammar::OperandInfo;
use crate::{Block, Function, Id, Instruction, Instructions, Module, Operand, Role, Value};

/// Reads a module from top to bottom.
///
/// Each `visit_` method calls the `walk_` method of the same name, which visits what lies
/// within. Override the first, and call the second to go on below.
///
/// ```
/// use isaforge_spirv::{Id, Role, Visit};
/// struct Results(Vec<Id>);
/// impl Visit for Results {
///     fn visit_id(&mut self, role: Role, id: Id) {
///         self.0.extend(role.writes().then_some(id));
///     }
/// }
/// let mut results = Results(Vec::new());
/// results.visit_module(&isaforge_spirv::parse("%t = OpTypeBool %c = OpConstantTrue %t")?);
/// assert_eq!(results.0, [Id(1), Id(2)]);
/// # Ok::<(), isaforge_spirv::Errors>(())
/// ```
pub trait Visit {
    /// Visits every function, and every instruction outside them, in order.
    fn visit_module(&mut self, module: &Module) {
        let mut rest = module.instructions();
        for function in module.functions() {
            visit_up_to(self, &mut rest, &function.instructions());
            self.visit_function(&function);
        }
        rest.for_each(|instruction| self.visit_instruction(instruction));
    }

    /// Is called with each function, with or without a body.
    fn visit_function(&mut self, function: &Function<'_>) {
        self.walk_function(function);
    }

    /// Is called with each basic block.
    fn visit_block(&mut self, block: &Block<'_>) {
        self.walk_block(block);
    }

    /// Is called with each instruction, inside a function or not.
    fn visit_instruction(&mut self, instruction: Instruction<'_>) {
        self.walk_instruction(instruction);
    }

    /// Is called with each operand, the result and its type among them.
    fn visit_operand(&mut self, operand: Operand<'_>) {
        self.walk_operand(operand);
    }

    /// Is called with each id, wherever it is defined or used.
    fn visit_id(&mut self, _role: Role, _id: Id) {}

    /// Visits a function's blocks, and the instructions outside them.
    fn walk_function(&mut self, function: &Function<'_>) {
        let mut rest = function.instructions();
        for block in function.blocks() {
            visit_up_to(self, &mut rest, &block.instructions());
            self.visit_block(&block);
        }
        rest.for_each(|instruction| self.visit_instruction(instruction));
    }

    /// Visits a block's instructions.
    fn walk_block(&mut self, block: &Block<'_>) {
        block.instructions().for_each(|instruction| self.visit_instruction(instruction));
    }

    /// Visits an instruction's operands.
    fn walk_instruction(&mut self, instruction: Instruction<'_>) {
        instruction.operands().for_each(|operand| self.visit_operand(operand));
    }

    /// Visits an operand's id, if it is one.
    fn walk_operand(&mut self, operand: Operand<'_>) {
        if let Value::Id(id) | Value::Result(id) = operand.value {
            self.visit_id(operand.role(), id);
        }
    }
}

/// Visits what `rest` has before `part`, and moves it past `part`.
fn visit_up_to(
    visitor: &mut (impl Visit + ?Sized),
    rest: &mut Instructions<'_>,
    part: &Instructions<'_>,
) {
    let before = part.indexes().start - rest.indexes().start;
    rest.take(before).for_each(|instruction| visitor.visit_instruction(instruction));
    rest.nth(part.len() - 1);
}

/// Edits the ids and integers of a module in place. It sees the module as it was.
/// [`Module::update`] makes the changes that alter an instruction's shape.
pub trait VisitMut {
    /// Visits every instruction, in order. [`Value::Unknown`] words stay as they are, and the
    /// bound grows to hold the new ids.
    fn visit_module(&mut self, module: &mut Module) {
        let mut bound = module.header().bound;
        module.patch(|instruction, words| {
            if !self.visit_instruction(instruction) {
                return;
            }
            for operand in instruction.operands() {
                let word = &mut words[operand.position];
                match (operand.value, operand.info) {
                    (Value::Id(old) | Value::Result(old), _) => {
                        let mut id = old;
                        self.visit_id(operand.role(), &mut id);
                        if id != old {
                            *word = id.0;
                            bound = bound.max(id.0.saturating_add(1));
                        }
                    }
                    (Value::Integer(_), Some(info)) => self.visit_integer(info, word),
                    _ => {}
                }
            }
        });
        module.header_mut().bound = bound;
    }

    /// Comes before an instruction's operands, and says whether to visit them.
    fn visit_instruction(&mut self, _instruction: Instruction<'_>) -> bool {
        true
    }

    /// Is called with each id, wherever it is defined or used.
    fn visit_id(&mut self, _role: Role, _id: &mut Id) {}

    /// Is called with each integer of one word. `info` tells which operand it is.
    fn visit_integer(&mut self, _info: &'static OperandInfo, _value: &mut u32) {}
}

impl Module {
    /// Replaces each id, where it is defined and where it is used, by what `map` makes of it,
    /// as [`VisitMut::visit_module`] does.
    pub fn map_ids(&mut self, map: impl FnMut(Id) -> Id) {
        struct Map<F>(F);
        impl<F: FnMut(Id) -> Id> VisitMut for Map<F> {
            fn visit_id(&mut self, _: Role, id: &mut Id) {
                *id = (self.0)(*id);
            }
        }
        Map(map).visit_module(self);
    }
}
