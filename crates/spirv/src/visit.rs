//! Walking a module, by the grammar's tables.

use crate::grammar::OperandInfo;
use crate::{Block, Function, Id, Instruction, Module, Operand, Role, Value};

/// Looks at the parts of a module: see [`Module::visit`]. Each method goes on to the parts of its
/// argument by the function of [`walk`], which a method that overrides it may call too.
///
/// ```
/// use isaforge_spirv::{Id, Role, Visit};
/// struct Results(Vec<Id>);
/// impl Visit for Results {
///     fn visit_id(&mut self, id: Id, role: Role) {
///         self.0.extend(role.writes().then_some(id));
///     }
/// }
/// let mut results = Results(Vec::new());
/// isaforge_spirv::parse("%t = OpTypeBool %c = OpConstantTrue %t")?.visit(&mut results);
/// assert_eq!(results.0, [Id(1), Id(2)]);
/// # Ok::<(), isaforge_spirv::Errors>(())
/// ```
pub trait Visit {
    /// Visits its blocks, and the instructions outside them.
    fn visit_function(&mut self, function: &Function<'_>) {
        walk::function(self, function);
    }

    /// Visits its instructions.
    fn visit_block(&mut self, block: &Block<'_>) {
        walk::block(self, block);
    }

    /// Visits its operands.
    fn visit_instruction(&mut self, instruction: Instruction<'_>) {
        walk::instruction(self, instruction);
    }

    /// Visits its id, if it is one.
    fn visit_operand(&mut self, operand: Operand<'_>) {
        walk::operand(self, operand);
    }

    /// Does nothing.
    fn visit_id(&mut self, _id: Id, _role: Role) {}
}

/// What the methods of [`Visit`] do unless they are overridden.
pub mod walk {
    use super::{Block, Function, Instruction, Operand, Value, Visit};
    use crate::Instructions;

    /// Visits its blocks, and the instructions outside them.
    pub fn function(visitor: &mut (impl Visit + ?Sized), function: &Function<'_>) {
        let mut rest = function.instructions();
        for block in function.blocks() {
            skip(visitor, &mut rest, &block.instructions());
            visitor.visit_block(&block);
        }
        rest.for_each(|instruction| visitor.visit_instruction(instruction));
    }

    /// Visits its instructions.
    pub fn block(visitor: &mut (impl Visit + ?Sized), block: &Block<'_>) {
        block.instructions().for_each(|instruction| visitor.visit_instruction(instruction));
    }

    /// Visits its operands.
    pub fn instruction(visitor: &mut (impl Visit + ?Sized), instruction: Instruction<'_>) {
        instruction.operands().for_each(|operand| visitor.visit_operand(operand));
    }

    /// Visits its id, if it is one.
    pub fn operand(visitor: &mut (impl Visit + ?Sized), operand: Operand<'_>) {
        if let Value::Id(id) | Value::Result(id) = operand.value {
            visitor.visit_id(id, operand.role());
        }
    }

    /// Visits what `rest` has before `part`, and moves it past `part`.
    pub(super) fn skip(
        visitor: &mut (impl Visit + ?Sized),
        rest: &mut Instructions<'_>,
        part: &Instructions<'_>,
    ) {
        let before = part.indexes().start - rest.indexes().start;
        rest.take(before).for_each(|instruction| visitor.visit_instruction(instruction));
        rest.nth(part.len() - 1);
    }
}

/// Changes the ids and integers of a module in place: see [`Module::visit_mut`]. It sees the
/// module as it was. [`Module::update`] makes the changes that alter an instruction's shape.
pub trait VisitMut {
    /// Comes before its operands, and says whether to visit them.
    fn visit_instruction(&mut self, _instruction: Instruction<'_>) -> bool {
        true
    }

    /// Does nothing.
    fn visit_id(&mut self, _id: &mut Id, _role: Role) {}

    /// Does nothing. `info` tells what the literal means.
    fn visit_integer(&mut self, _value: &mut u32, _info: &'static OperandInfo) {}
}

impl Module {
    /// Shows `visitor` each function, and each instruction outside them, in order.
    pub fn visit(&self, visitor: &mut (impl Visit + ?Sized)) {
        let mut rest = self.instructions();
        for function in self.functions() {
            walk::skip(visitor, &mut rest, &function.instructions());
            visitor.visit_function(&function);
        }
        rest.for_each(|instruction| visitor.visit_instruction(instruction));
    }

    /// Lets `visitor` change each instruction, in order. [`Value::Unknown`] words stay as they
    /// are. The bound grows to hold the new ids.
    pub fn visit_mut(&mut self, visitor: &mut (impl VisitMut + ?Sized)) {
        let mut bound = self.header().bound;
        self.patch(|instruction, words| {
            if !visitor.visit_instruction(instruction) {
                return;
            }
            for operand in instruction.operands() {
                let word = &mut words[operand.position];
                match (operand.value, operand.info) {
                    (Value::Id(old) | Value::Result(old), _) => {
                        let mut id = old;
                        visitor.visit_id(&mut id, operand.role());
                        if id != old {
                            (*word, bound) = (id.0, bound.max(id.0.saturating_add(1)));
                        }
                    }
                    (Value::Integer(_), Some(info)) => visitor.visit_integer(word, info),
                    _ => {}
                }
            }
        });
        self.header_mut().bound = bound;
    }

    /// Replaces each id, where it is defined and where it is used, by what `map` makes of it,
    /// as [`Module::visit_mut`] does.
    pub fn map_ids(&mut self, map: impl FnMut(Id) -> Id) {
        struct Map<F>(F);
        impl<F: FnMut(Id) -> Id> VisitMut for Map<F> {
            fn visit_id(&mut self, id: &mut Id, _: Role) {
                *id = (self.0)(*id);
            }
        }
        self.visit_mut(&mut Map(map));
    }
}
