//! The versions that the specification's prose asks for, where the need depends on more than one
//! instruction and so has no row in the grammar. Each rule is one that `spirv-val` enforces.

use foldhash::HashSet;

use super::Type;
use super::needs::{Declared, Need};
use crate::generated::tables::EXTENSION_NEEDS;
use crate::grammar::construct::since;
use crate::grammar::{self, Requirements};
use crate::literal::lossy_string;
use crate::types::*;
use crate::{Instruction, Module, Section, Value};

/// A use of the language, and what it needs.
struct Rule(&'static str, Requirements);

static WIDE_INTERFACE: Rule = Rule("an interface with more than inputs and outputs", since(1, 4));
static COMPOSITE_SELECT: Rule = Rule("selecting a whole composite", since(1, 4));
static TWO_ACCESSES: Rule = Rule("a copy with two memory operands", since(1, 4));
static READ_ONLY_LOCAL: Rule = Rule("NonWritable on a Function or Private variable", since(1, 4));
static CONSTANT_UCONVERT: Rule = Rule(
    "UConvert in a shader's constant",
    since(1, 4).with_extensions(&["SPV_AMD_gpu_shader_int16"]),
);
static POINTER_AS_VECTOR: Rule = Rule(
    "a bitcast between a pointer and a vector",
    since(1, 5).with_extensions(&["SPV_KHR_physical_storage_buffer"]),
);
static VARIABLE_LANE: Rule = Rule("a broadcast from a lane that is not constant", since(1, 5));
static NON_SEMANTIC: Rule =
    Rule("a non-semantic set", since(1, 6).with_extensions(&[NON_SEMANTIC_EXTENSION]));
static BARRIER_STAGE: Rule = Rule("OpControlBarrier in this stage", since(1, 3));

/// The extension that allows non-semantic sets before SPIR-V 1.6.
pub(crate) const NON_SEMANTIC_EXTENSION: &str = "SPV_KHR_non_semantic_info";

/// Finds the needs of single instructions, with what it takes to know of their module.
pub(super) struct Prose {
    is_kernel: bool,
    /// The entry points' functions that reach an `OpControlBarrier`.
    reach_barrier: HashSet<Id>,
}

impl Prose {
    pub(super) fn of(module: &Module, declared: &Declared) -> Self {
        let has_other_stage =
            module.all::<OpEntryPoint>().any(|entry| !always_has_barriers(&entry.execution_model));
        let reach_barrier =
            if has_other_stage { reach_barrier(module) } else { HashSet::default() };
        Self { is_kernel: declared.has_capability(Capability::Kernel), reach_barrier }
    }

    pub(super) fn visit(&self, instruction: Instruction<'_>, visit: &mut impl FnMut(Need)) {
        let mut need = |rule: &'static Rule| visit(Need::of_prose(rule.0, &rule.1));
        let module = instruction.module();
        let class_of = |id: Id| module.definition(id)?.variable_class();
        let type_at = |position| module.type_of_value(instruction.id_at(position)?);
        let result_type = || module.shallow_type(instruction.result_type()?);
        match instruction.opcode() {
            OpExtension::OPCODE => {
                let name = lossy_string(&instruction.words()[1..]);
                if let Some((name, needs)) =
                    EXTENSION_NEEDS.iter().find(|(known, _)| *known == name)
                {
                    visit(Need::of_prose(name, needs));
                }
            }
            OpExtInstImport::OPCODE => {
                let import = instruction.to::<OpExtInstImport>();
                if import.is_some_and(|import| grammar::is_non_semantic(&import.name)) {
                    need(&NON_SEMANTIC);
                }
            }
            OpEntryPoint::OPCODE => {
                let Some(entry) = instruction.to::<OpEntryPoint>() else { return };
                let mut classes = entry.interface.iter().filter_map(|&id| class_of(id));
                if classes.any(|class| !matches!(class, StorageClass::Input | StorageClass::Output))
                {
                    need(&WIDE_INTERFACE);
                }
                if !always_has_barriers(&entry.execution_model)
                    && self.reach_barrier.contains(&entry.entry_point)
                {
                    need(&BARRIER_STAGE);
                }
            }
            OpDecorate::OPCODE
                if instruction.words().get(2) == Some(&Decoration::NonWritable.value()) =>
            {
                let class = instruction.id_at(1).and_then(class_of);
                if matches!(class, Some(StorageClass::Function | StorageClass::Private)) {
                    need(&READ_ONLY_LOCAL);
                }
            }
            OpSpecConstantOp::OPCODE
                if !self.is_kernel && instruction.words().get(3) == Some(&OpUConvert::OPCODE) =>
            {
                need(&CONSTANT_UCONVERT);
            }
            OpSelect::OPCODE => {
                let is_whole = match result_type() {
                    Some(Type::Vector { .. }) => matches!(type_at(3), Some(Type::Bool)),
                    Some(Type::Array { .. } | Type::Matrix { .. }) => true,
                    Some(Type::Other(info)) => info.opcode() == OpTypeStruct::OPCODE,
                    _ => false,
                };
                if is_whole {
                    need(&COMPOSITE_SELECT);
                }
            }
            OpCopyMemory::OPCODE | OpCopyMemorySized::OPCODE => {
                let masks =
                    instruction.operands().filter(|next| matches!(next.value, Value::Mask(..)));
                if masks.count() > 1 {
                    need(&TWO_ACCESSES);
                }
            }
            OpBitcast::OPCODE => match (result_type(), type_at(3)) {
                (Some(Type::Pointer { .. }), Some(Type::Vector { .. }))
                | (Some(Type::Vector { .. }), Some(Type::Pointer { .. })) => {
                    need(&POINTER_AS_VECTOR)
                }
                _ => {}
            },
            OpGroupNonUniformBroadcast::OPCODE | OpGroupNonUniformQuadBroadcast::OPCODE => {
                let lane = instruction.id_at(5).and_then(|id| module.definition(id)?.descriptor());
                if lane.is_some_and(|info| info.section() != Some(Section::Declarations)) {
                    need(&VARIABLE_LANE);
                }
            }
            _ => {}
        }
    }
}

fn always_has_barriers(stage: &ExecutionModel) -> bool {
    use ExecutionModel::{GLCompute, Kernel, MeshNV, TaskNV, TessellationControl};
    matches!(stage, TessellationControl | GLCompute | Kernel | TaskNV | MeshNV)
}

/// The functions that hold an `OpControlBarrier`, and all that call them.
fn reach_barrier(module: &Module) -> HashSet<Id> {
    let mut callers = foldhash::HashMap::<Id, Vec<Id>>::default();
    let mut open = Vec::new();
    for function in module.functions() {
        for instruction in function.instructions() {
            if instruction.is::<OpControlBarrier>() {
                open.push(function.id());
            } else if let (true, Some(callee)) =
                (instruction.is::<OpFunctionCall>(), instruction.id_at(3))
            {
                callers.entry(callee).or_default().push(function.id());
            }
        }
    }
    let mut reached = HashSet::default();
    while let Some(function) = open.pop() {
        reached.insert(function);
        open.extend(callers.remove(&function).unwrap_or_default());
    }
    reached
}
