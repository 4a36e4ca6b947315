//! The values of constants, with specialization constants at their defaults.
//!
//! Every constant is defined before its uses, so one pass in order evaluates them all. Composites
//! share their parts, and a budget bounds what `OpSpecConstantOp` can make of them.

use std::sync::Arc;

use foldhash::HashMap;
use isaforge_core::sort;

use super::budget::Budget;
use super::{Literal, Scalar, Type, fold};
use crate::literal::bits_of;
use crate::types::*;
use crate::{Instruction, Module, Value};

/// The most levels of composites within one constant, which is the specification's own limit for
/// structs. It keeps the recursion of `Drop` and `PartialEq` shallow.
const MAX_DEPTH: usize = 255;

/// The value of a constant, as [`Module::constant`] gives it.
#[derive(Clone, Debug)]
pub struct Constant {
    value: ConstantValue,
    spec_ids: Arc<[u32]>,
    /// No fewer than the levels of composites in `value`.
    depth: usize,
}

impl Constant {
    /// The value, with every specialization constant at its default.
    pub fn value(&self) -> &ConstantValue {
        &self.value
    }

    /// The `SpecId` of each specialization constant that the value is computed from, in ascending
    /// order. It is empty if a pipeline cannot change the value.
    pub fn spec_ids(&self) -> &[u32] {
        &self.spec_ids
    }
}

/// What a constant holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConstantValue {
    /// A Boolean.
    Bool(bool),
    /// An integer or a float.
    Number(Scalar),
    /// The parts of a vector, matrix, array or struct.
    Composite(Arc<[ConstantValue]>),
    /// A null pointer, or a composite whose parts are all zero.
    Null,
}

impl ConstantValue {
    /// The value, if it is a Boolean or a number.
    pub fn to_literal(&self) -> Option<Literal> {
        match self {
            Self::Bool(value) => Some(Literal::Bool(*value)),
            Self::Number(scalar) => Some(scalar.value()),
            _ => None,
        }
    }

    /// The value, if it is an integer that is not negative.
    pub fn to_u64(&self) -> Option<u64> {
        match self.to_literal()? {
            Literal::Integer(value) => value.try_into().ok(),
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Constants(HashMap<Id, Constant>);

/// The state of the pass that evaluates constants.
pub(super) struct Evaluator<'m> {
    pub(super) module: &'m Module,
    pub(super) budget: Budget,
    constants: HashMap<Id, Constant>,
    no_spec_ids: Arc<[u32]>,
}

impl Evaluator<'_> {
    pub(super) fn value(&self, id: u32) -> Option<ConstantValue> {
        match self.constants.get(&Id(id)) {
            Some(constant) => Some(constant.value.clone()),
            // An undefined part may have any value.
            None => self.zero(self.module.definition(Id(id))?.to::<OpUndef>()?.result_type),
        }
    }

    pub(super) fn zero(&self, type_id: Id) -> Option<ConstantValue> {
        Some(match self.module.shallow_type(type_id)? {
            Type::Bool => ConstantValue::Bool(false),
            Type::Number(number) => ConstantValue::Number(Scalar::from_bits(number, 0)?),
            _ => ConstantValue::Null,
        })
    }

    /// The type of each part of a composite type.
    pub(super) fn part_types(&mut self, type_id: Id) -> Option<Vec<Id>> {
        let (part, count) = match self.module.type_of(type_id)? {
            Type::Struct { members } => {
                return self.budget.spend(members.len()).ok().map(|()| members);
            }
            Type::Vector { component: part, count } | Type::Matrix { column: part, count } => {
                (part, count.into())
            }
            Type::Array { element, length } => (element, self.value(length.0)?.to_u64()?),
            _ => return None,
        };
        let count = count.try_into().ok()?;
        self.budget.spend(count).ok()?;
        Some(vec![part; count])
    }

    fn evaluate(&mut self, instruction: Instruction<'_>) -> Option<Constant> {
        let [_, type_id, result, operands @ ..] = instruction.words() else { return None };
        let type_id = Id(*type_id);
        let mut added_depth = 0;
        let value = match instruction.opcode() {
            OpConstantTrue::OPCODE | OpSpecConstantTrue::OPCODE => ConstantValue::Bool(true),
            OpConstantFalse::OPCODE | OpSpecConstantFalse::OPCODE => ConstantValue::Bool(false),
            OpConstant::OPCODE | OpSpecConstant::OPCODE => {
                let number = self.module.number_type(type_id)?;
                ConstantValue::Number(Scalar::from_bits(number, bits_of(operands)?)?)
            }
            OpConstantNull::OPCODE => self.zero(type_id)?,
            OpConstantComposite::OPCODE | OpSpecConstantComposite::OPCODE => {
                added_depth = 1;
                let parts = operands.iter().map(|&id| self.value(id));
                ConstantValue::Composite(parts.collect::<Option<_>>()?)
            }
            OpConstantCompositeReplicateEXT::OPCODE
            | OpSpecConstantCompositeReplicateEXT::OPCODE => {
                added_depth = 1;
                let part = self.value(*operands.first()?)?;
                ConstantValue::Composite(vec![part; self.part_types(type_id)?.len()].into())
            }
            OpSpecConstantOp::OPCODE => {
                let (&opcode, operands) = operands.split_first()?;
                let is_insertion = opcode == OpCompositeInsert::OPCODE;
                if is_insertion && operands.len() > MAX_DEPTH {
                    return None;
                }
                fold::operation(self, opcode, type_id, operands)?
            }
            _ => return None,
        };

        let own_id = self.module.decoration_number(Id(*result), Decoration::SpecId);
        let mut spec_ids = own_id.map_or_else(|| self.no_spec_ids.clone(), |id| [id].into());
        let mut more_ids = Vec::new();
        let mut depths = Vec::new();
        for operand in instruction.operands().skip(2) {
            let Value::Id(id) = operand.value else { continue };
            let Some(source) = self.constants.get(&id) else { continue };
            depths.push(source.depth);
            // A chain of operations on one constant shares its list.
            if spec_ids.is_empty() {
                spec_ids = source.spec_ids.clone();
            } else if !Arc::ptr_eq(&spec_ids, &source.spec_ids) {
                self.budget.spend(source.spec_ids.len()).ok()?;
                more_ids.extend_from_slice(&source.spec_ids);
            }
        }
        if !more_ids.is_empty() {
            self.budget.spend(spec_ids.len()).ok()?;
            more_ids.extend_from_slice(&spec_ids);
            sort::ascending(&mut more_ids);
            more_ids.dedup();
            spec_ids = more_ids.into();
        }
        let deepest_operand = depths.iter().copied().max().unwrap_or(0);
        let depth = match (&value, operands) {
            // The inserted part ends up below as many levels as there are indexes.
            (ConstantValue::Composite(_), [OpCompositeInsert::OPCODE, part, _, indexes @ ..])
                if instruction.is::<OpSpecConstantOp>() =>
            {
                let part = self.constants.get(&Id(*part)).map_or(0, |part| part.depth);
                deepest_operand.max(part + indexes.len())
            }
            (ConstantValue::Composite(_), _) => (deepest_operand + added_depth).max(1),
            _ => 0,
        };
        (depth <= MAX_DEPTH).then_some(Constant { value, spec_ids, depth })
    }
}

impl Module {
    /// The value of the constant `id`. `OpSpecConstantOp` is evaluated, and an operation whose
    /// result is undefined, such as a division by zero, gives zero.
    ///
    /// None if `id` is no constant, or if its value is not known before a pipeline exists, as the
    /// address of a variable is not. The first call evaluates every constant, and later ones take
    /// constant time.
    pub fn constant(&self, id: Id) -> Option<&Constant> {
        let constants = self.caches.indexes.constants.get_or_init(|| {
            let mut evaluator = Evaluator {
                module: self,
                budget: Budget::of(self),
                constants: HashMap::default(),
                no_spec_ids: [].into(),
            };
            for instruction in self.globals() {
                let Some(result) = instruction.result() else { continue };
                if let Some(constant) = evaluator.evaluate(instruction) {
                    evaluator.constants.entry(result).or_insert(constant);
                }
            }
            Constants(evaluator.constants)
        });
        constants.0.get(&id)
    }

    pub(crate) fn constant_u64(&self, id: Id) -> Option<u64> {
        self.constant(id)?.value.to_u64()
    }
}
