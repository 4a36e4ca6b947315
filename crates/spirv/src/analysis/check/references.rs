//! What ids refer to: nothing is used before it is defined, entry points list their variables, and
//! no simple type is declared twice.

use foldhash::{HashMap, HashSet};

use super::Checker;
use crate::analysis::budget::Budget;
use crate::analysis::usage::{Usage, belongs_in_interface};
use crate::grammar::Group;
use crate::types::*;
use crate::{Instruction, Module, Value};

/// The extension by which the tests of `spirv-val` declare types twice.
const ALLOWS_EQUAL_TYPES: &str = "SPV_VALIDATOR_ignore_type_decl_unique";

pub(super) fn check(checker: &mut Checker<'_>, module: &Module) {
    let forward_pointers: HashSet<Id> =
        module.all::<OpTypeForwardPointer>().map(|op| op.pointer_type).collect();
    for instruction in module.instructions() {
        // The older debug sets have rules of their own for what may come later.
        let is_old_debug_info = instruction.is_debug_info()
            && instruction.import().is_some_and(|import| !import.is_non_semantic);
        if !instruction.is_in(Group::Forward) && !is_old_debug_info {
            order(checker, instruction, &forward_pointers);
        }
        if instruction.is::<OpExecutionMode>() || instruction.is::<OpExecutionModeId>() {
            execution_mode(checker, instruction);
        }
    }
    if !module.all::<OpExtension>().any(|extension| extension.name == ALLOWS_EQUAL_TYPES) {
        unique_types(checker, module);
    }
    entry_points(checker, module);
}

fn order(checker: &mut Checker<'_>, instruction: Instruction<'_>, forward_pointers: &HashSet<Id>) {
    let result_word = instruction.descriptor().map(|info| usize::from(info.result_word));
    instruction.visit_ids(|position, id| {
        let Some(definition) = instruction.module().definition(id) else { return };
        let is_in_order = definition.index() < instruction.index() || Some(position) == result_word;
        let may_come_later = || {
            definition.is::<OpLabel>()
                || definition.is::<OpFunction>()
                || forward_pointers.contains(&id)
        };
        if !is_in_order && !may_come_later() {
            checker.bad_use(instruction, position, "is used before it is defined");
        }
    });
}

fn execution_mode(checker: &mut Checker<'_>, instruction: Instruction<'_>) {
    let mut parameters = instruction.operands().skip(2);
    let has_ids = parameters.any(|parameter| matches!(parameter.value, Value::Id(_)));
    match (has_ids, instruction.is::<OpExecutionModeId>()) {
        (true, false) => {
            checker.misplaced(instruction, "has a mode with ids, which takes OpExecutionModeId")
        }
        (false, true) => {
            checker.misplaced(instruction, "has a mode with no ids, which takes OpExecutionMode")
        }
        _ => {}
    }
}

fn unique_types(checker: &mut Checker<'_>, module: &Module) {
    let mut seen = HashMap::default();
    for instruction in module.globals() {
        // Aggregates are not shared, and decorations tell equal pointers apart too.
        let is_pointer =
            instruction.is::<OpTypePointer>() || instruction.is::<OpTypeUntypedPointerKHR>();
        let is_simple =
            instruction.is_in(Group::Type) && instruction.is_in(Group::Shared) && !is_pointer;
        if is_simple
            && !instruction.is_in(Group::Floating)
            && let Some(first) =
                seen.insert((instruction.opcode(), &instruction.words()[2..]), instruction)
        {
            let why = format!("declares the same type as `{}`", checker.name(first, 1));
            checker.bad_use(instruction, 1, &why);
        }
    }
}

fn entry_points(checker: &mut Checker<'_>, module: &Module) {
    let mut entries = module.globals().filter(Instruction::is::<OpEntryPoint>).peekable();
    if entries.peek().is_none() {
        return;
    }
    let (mut usage, mut budget) = (Usage::of(module), Budget::of(module));
    for instruction in entries {
        let Some(entry) = instruction.to::<OpEntryPoint>() else { continue };
        if !module.definition(entry.entry_point).is_some_and(|found| found.is::<OpFunction>()) {
            checker.bad_use(instruction, 2, "is no function");
        }
        // Past the budget the rule is left out, since that module may well be valid.
        let Ok(used) = usage.variables(entry.entry_point, &mut budget) else { continue };
        let listed: HashSet<Id> = entry.interface.into_iter().collect();
        let unlisted =
            used.iter().filter(|id| !listed.contains(id)).filter_map(|&id| module.definition(id));
        let mut missing = unlisted.filter(|variable| {
            variable.variable_class().is_some_and(|class| belongs_in_interface(module, class))
        });
        if let Some(variable) = missing.next() {
            let why =
                format!("uses the variable `{}`, but does not list it", checker.name(variable, 2));
            checker.misplaced(instruction, &why);
        }
    }
}
