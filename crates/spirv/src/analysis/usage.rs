//! The global variables that a function uses statically: itself, or through what it calls.

use foldhash::{HashMap, HashSet};
use isaforge_core::sort;

use super::budget::{Budget, Exhausted};
use crate::binary::opcode_of;
use crate::parser::Decode;
use crate::types::{Op, OpFunction, OpUntypedVariableKHR, OpVariable, StorageClass};
use crate::{Id, Instruction, Module};

impl Instruction<'_> {
    /// The storage class of the variable that it declares, if it declares one.
    #[inline]
    pub(crate) fn variable_class(&self) -> Option<StorageClass> {
        variable_class(self.words())
    }
}

/// The storage class of the variable that `words` declare, if they declare one.
#[inline]
pub(crate) fn variable_class(words: &[u32]) -> Option<StorageClass> {
    if !matches!(opcode_of(words[0]), OpVariable::OPCODE | OpUntypedVariableKHR::OPCODE) {
        return None;
    }
    StorageClass::from_words(words.get(3..4)?)
}

/// The call graph, whose leaves are the global variables.
pub(crate) struct Usage<'m> {
    module: &'m Module,
    /// The functions and variables that each function names, each once.
    named: HashMap<Id, Vec<Id>>,
    /// The answers so far, since many entry points may share a function.
    variables: HashMap<Id, Vec<Id>>,
}

impl<'m> Usage<'m> {
    pub(crate) fn of(module: &'m Module) -> Self {
        let variables = module.globals().filter(|next| next.variable_class().is_some());
        let mut is_node = module.id_map::<bool>();
        for node in variables.chain(module.with_opcode(OpFunction::OPCODE)) {
            *is_node.slot(node.result().unwrap_or_default().0) = true;
        }
        let mut named = HashMap::default();
        for function in module.functions() {
            let mut ids = Vec::new();
            // Debug information describes a variable without using it.
            for instruction in function.instructions().filter(|next| !next.is_debug_info()) {
                instruction.visit_possible_reads(|id| ids.extend(is_node.get(id.0).then_some(id)));
            }
            sort::ascending(&mut ids);
            ids.dedup();
            named.insert(function.id(), ids);
        }
        Self { module, named, variables: HashMap::default() }
    }

    /// The variables that `function` uses, in ascending order.
    pub(crate) fn variables(
        &mut self,
        function: Id,
        budget: &mut Budget,
    ) -> Result<&[Id], Exhausted> {
        if !self.variables.contains_key(&function) {
            let (mut seen, mut open) = (HashSet::from_iter([function]), vec![function]);
            while let Some(next) = open.pop() {
                let named = self.named.get(&next).map_or(&[][..], Vec::as_slice);
                budget.spend(named.len())?;
                open.extend(named.iter().filter(|&&id| seen.insert(id)));
            }
            let is_variable = |&id: &Id| {
                self.module.definition(id).is_some_and(|found| found.variable_class().is_some())
            };
            let mut variables: Vec<_> = seen.into_iter().filter(is_variable).collect();
            sort::ascending(&mut variables);
            self.variables.insert(function, variables);
        }
        let variables = &self.variables[&function];
        budget.spend(variables.len())?;
        Ok(variables)
    }
}

/// Whether an entry point of `module` lists a variable of this class if it uses it.
pub(crate) fn belongs_in_interface(module: &Module, class: StorageClass) -> bool {
    module.header().version >= crate::Version::new(1, 4)
        || matches!(class, StorageClass::Input | StorageClass::Output)
}
