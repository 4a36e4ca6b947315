//! The order of instructions: sections, the memory model, functions and blocks.
//!
//! One pass follows the specification's "Logical Layout of a Module". After a fault it goes on in
//! the state that the instruction suggests, so that one mistake gets one error.

use super::Checker;
use crate::grammar::{Descriptor, Group};
use crate::types::*;
use crate::{Instruction, Module, Section};

/// Where the pass stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Outside any function.
    Module,
    /// After `OpFunction` and its parameters.
    Signature,
    /// In the first block, where variables may still come.
    Variables,
    /// In a later block, where `OpPhi` may still come.
    Phis,
    /// In a block, past both.
    Block,
    /// After a terminator.
    BetweenBlocks,
}

struct Layout<'c, 'a> {
    checker: &'c mut Checker<'a>,
    section: Section,
    place: Place,
    has_memory_model: bool,
    has_function_body: bool,
}

pub(super) fn check(checker: &mut Checker<'_>, module: &Module) {
    let mut layout = Layout {
        checker,
        section: Section::Capabilities,
        place: Place::Module,
        has_memory_model: false,
        has_function_body: false,
    };
    for instruction in module.instructions() {
        let Some(info) = instruction.descriptor() else { continue };
        if layout.place == Place::Module {
            layout.outside_functions(instruction, info);
        } else {
            layout.within_function(instruction, info);
        }
    }
    if let Some(last) = module.instructions().next_back().filter(|_| layout.place != Place::Module)
    {
        layout.checker.misplaced(last, "ends the module, but its function has no OpFunctionEnd");
    }
    if !layout.has_memory_model {
        layout.checker.report_module("the module has no OpMemoryModel");
    }
}

impl Layout<'_, '_> {
    fn outside_functions(&mut self, instruction: Instruction<'_>, info: &Descriptor) {
        if instruction.is::<OpMemoryModel>() && std::mem::replace(&mut self.has_memory_model, true)
        {
            return self.checker.misplaced(instruction, "comes twice, and a module has one");
        }
        // The instructions of a graph are not told apart any further.
        if self.section == Section::Graphs && info.section().is_none() {
            return;
        }
        if instruction.is::<OpFunction>() {
            self.place = Place::Signature;
        } else if instruction.needs_function() {
            return self.checker.misplaced(instruction, "stands outside any function");
        } else if info.is_in(Group::Floating) && instruction.variable_class().is_none() {
            return;
        }
        let section = info.section().unwrap_or(Section::Declarations);
        if section < self.section {
            let why = format!(
                "belongs to the section {section:?}, which comes before {:?}",
                self.section
            );
            self.checker.misplaced(instruction, &why);
        }
        self.section = self.section.max(section);
    }

    fn within_function(&mut self, instruction: Instruction<'_>, info: &Descriptor) {
        let is_in_block = matches!(self.place, Place::Variables | Place::Phis | Place::Block);
        let mut fault = None;
        match info.opcode() {
            OpLine::OPCODE | OpNoLine::OPCODE => {}
            OpFunction::OPCODE => {
                fault = Some("stands within another function, which lacks its OpFunctionEnd");
                self.place = Place::Signature;
            }
            OpFunctionParameter::OPCODE if self.place == Place::Signature => {}
            OpFunctionParameter::OPCODE => fault = Some("must directly follow OpFunction"),
            OpLabel::OPCODE | OpFunctionEnd::OPCODE => {
                let (is_first, is_end) =
                    (self.place == Place::Signature, instruction.is::<OpFunctionEnd>());
                if is_in_block {
                    fault = Some(
                        "follows a block that has no terminator, such as OpBranch or OpReturn",
                    );
                } else if is_first && is_end && self.has_function_body {
                    fault = Some("ends a function with no body, and those come before all others");
                }
                self.has_function_body |= !is_end;
                self.place = match (is_end, is_first) {
                    (true, _) => Place::Module,
                    (false, true) => Place::Variables,
                    (false, false) => Place::Phis,
                };
            }
            _ if !instruction.may_be_in_function() => {
                fault = Some("cannot stand within a function")
            }
            // The older debug sets may describe a function before and between its blocks.
            _ if instruction.is_debug_info() => {}
            _ if !is_in_block => {
                fault = Some("stands outside any block: an OpLabel must come first")
            }
            OpPhi::OPCODE if self.place != Place::Phis => {
                fault = Some("must come first in its block, and not in a function's first block");
            }
            OpPhi::OPCODE => {}
            OpVariable::OPCODE | OpUntypedVariableKHR::OPCODE if self.place != Place::Variables => {
                fault = Some("must come first in its function's first block");
            }
            OpVariable::OPCODE | OpUntypedVariableKHR::OPCODE => {}
            _ if info.is_terminator() => self.place = Place::BetweenBlocks,
            _ => {
                self.place = Place::Block;
                let next = instruction.module().instruction(instruction.index() + 1);
                if info.is_in(Group::Merge) && !next.is_some_and(|next| next.flags().branch()) {
                    fault = Some("must directly precede its block's branch");
                }
            }
        }
        if let Some(why) = fault {
            self.checker.misplaced(instruction, why);
        }
    }
}

impl Instruction<'_> {
    /// Whether it makes sense only within a function. `OpFunction` itself does not count.
    pub(crate) fn needs_function(&self) -> bool {
        let Some(info) = self.descriptor() else { return false };
        if let Some(class) = self.variable_class() {
            return class == StorageClass::Function;
        }
        if let Some(set) = self.import().and_then(|import| import.set) {
            // Nothing says where the instructions of a user's own set may stand.
            return !self.is_non_semantic() && crate::grammar::is_published(set);
        }
        match info.section() {
            Some(section) => section == Section::Functions && !self.is::<OpFunction>(),
            None => !info.is_in(Group::Floating),
        }
    }

    /// Whether it may stand between `OpFunction` and `OpFunctionEnd`.
    pub(crate) fn may_be_in_function(&self) -> bool {
        let Some(info) = self.descriptor() else { return true };
        match self.variable_class() {
            Some(class) => class == StorageClass::Function,
            None => {
                info.is_in(Group::Floating)
                    || matches!(info.section(), None | Some(Section::Functions))
            }
        }
    }
}
