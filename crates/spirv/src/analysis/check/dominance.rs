//! The rules that need a function's graph: branches stay within it, each `OpPhi` fits its block's
//! predecessors, and definitions dominate their uses.

use isaforge_core::flow::{BlockId, Dominators};

use super::Checker;
use crate::analysis::flow::{Body, FIRST_INCOMING};
use crate::types::{OpFunction, OpLabel, OpPhi};
use crate::{Function, Id, Instruction, Module};

struct Dominance<'c, 'a, 'm> {
    checker: &'c mut Checker<'a>,
    function: &'c Function<'m>,
    body: Body<'m>,
    dominators: Dominators,
    /// Whether each id of the module is defined within some function.
    is_local: &'c crate::id_map::IdMap<bool>,
}

pub(super) fn check(checker: &mut Checker<'_>, module: &Module) {
    let mut is_local = module.id_map();
    for instruction in module.functions().flat_map(|function| function.instructions()) {
        if let Some(id) = instruction.result().filter(|_| !instruction.is::<OpFunction>()) {
            *is_local.slot(id.0) = true;
        }
    }
    for function in module.functions() {
        let body = Body::of(&function);
        let dominators = Dominators::new(&body.graph);
        Dominance { checker, function: &function, body, dominators, is_local: &is_local }.check();
    }
}

impl Dominance<'_, '_, '_> {
    fn check(&mut self) {
        let mut instructions = self.body.instructions.clone();
        for block in self.body.graph.blocks() {
            for instruction in instructions.by_ref().take(self.body.graph.range(block).len()) {
                if instruction.is::<OpLabel>() {
                    self.label(instruction, block);
                } else if instruction.is::<OpPhi>() {
                    self.phi(instruction, block);
                } else {
                    instruction
                        .visit_ids(|position, id| self.value(instruction, position, id, block));
                }
            }
        }
    }

    fn label(&mut self, label: Instruction<'_>, block: BlockId) {
        if block.index() == 0 && !self.body.graph.predecessors(block).is_empty() {
            self.checker.bad_use(label, 1, "starts its function, so no branch may lead to it");
        } else if self.dominators.immediate(block).is_some_and(|dominator| dominator > block) {
            self.checker.bad_use(label, 1, "comes before a block that dominates it");
        }
    }

    /// Tests the word at `position` of `user`, which needs the value `id` in `block`.
    fn value(&mut self, user: Instruction<'_>, position: usize, id: Id, block: BlockId) {
        if !self.is_local.get(id.0) {
            return;
        }
        let Some(definition) = user.module().definition(id) else { return };
        let is_label = definition.is::<OpLabel>();
        if !is_label && !self.dominators.is_reachable(block) {
            return;
        }
        if !self.function.instructions().indexes().contains(&definition.index()) {
            return self.checker.bad_use(user, position, "is defined in another function");
        }
        let home = self.body.position(definition).and_then(|at| self.body.graph.block_at(at));
        if !is_label && home.is_some_and(|home| !self.dominators.dominates(home, block)) {
            self.checker.bad_use(user, position, "is not defined on every path to this use");
        }
    }

    fn phi(&mut self, phi: Instruction<'_>, block: BlockId) {
        let mut parents = Vec::new();
        for (pair, words) in phi.words()[FIRST_INCOMING..].chunks_exact(2).enumerate() {
            let position = FIRST_INCOMING + 2 * pair;
            let predecessors = self.body.graph.predecessors(block);
            let parent = self.body.block(Id(words[1]));
            let Some(parent) = parent.filter(|parent| predecessors.binary_search(parent).is_ok())
            else {
                return self.checker.bad_use(
                    phi,
                    position + 1,
                    "does not branch to this OpPhi's block",
                );
            };
            parents.push(parent);
            if self.dominators.is_reachable(block) {
                self.value(phi, position, Id(words[0]), parent);
            }
        }
        parents.sort_unstable();
        let predecessors = self.body.graph.predecessors(block);
        if parents != predecessors {
            let count = predecessors.len();
            let why =
                format!("needs one value for each of the {count} blocks that branch to its own");
            self.checker.misplaced(phi, &why);
        }
    }
}
