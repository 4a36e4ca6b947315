//! The arithmetic of `OpSpecConstantOp`.
//!
//! Each function gives `None` for operands of the wrong shape, and for the operations on pointers
//! and cooperative matrices, whose results only a driver knows.

use super::constants::Evaluator;
use super::{ConstantValue, Literal, Scalar, Type};
use crate::types::*;
use crate::{FloatFormat, NumberType};

/// The result of the operation `opcode`, whose words after the opcode are `operands`.
pub(super) fn operation(
    evaluator: &mut Evaluator<'_>,
    opcode: u32,
    result_type: Id,
    operands: &[u32],
) -> Option<ConstantValue> {
    match (opcode, operands) {
        (OpCompositeExtract::OPCODE, [composite, indexes @ ..]) => {
            let mut value = evaluator.value(*composite)?;
            for &index in indexes {
                value = match value {
                    ConstantValue::Composite(parts) => parts.get(index as usize)?.clone(),
                    ConstantValue::Null => return evaluator.zero(result_type),
                    _ => return None,
                };
            }
            Some(value)
        }
        (OpCompositeInsert::OPCODE, [part, composite, indexes @ ..]) => {
            let (part, composite) = (evaluator.value(*part)?, evaluator.value(*composite)?);
            insert(evaluator, part, &composite, result_type, indexes)
        }
        (OpVectorShuffle::OPCODE, [first, second, components @ ..]) => {
            let all = [parts_of(evaluator, *first)?, parts_of(evaluator, *second)?].concat();
            let component_type = *evaluator.part_types(result_type)?.first()?;
            let zero = evaluator.zero(component_type)?;
            let pick = |&index: &u32| all.get(index as usize).unwrap_or(&zero).clone();
            Some(ConstantValue::Composite(components.iter().map(pick).collect()))
        }
        (OpSelect::OPCODE, &[condition, if_true, if_false]) => match evaluator.value(condition)? {
            ConstantValue::Bool(true) => evaluator.value(if_true),
            ConstantValue::Bool(false) => evaluator.value(if_false),
            _ => by_component(evaluator, opcode, result_type, operands),
        },
        _ => by_component(evaluator, opcode, result_type, operands),
    }
}

fn parts(
    evaluator: &mut Evaluator<'_>,
    value: &ConstantValue,
    type_id: Id,
) -> Option<Vec<ConstantValue>> {
    match value {
        ConstantValue::Composite(parts) => {
            evaluator.budget.spend(parts.len()).ok().map(|()| parts.to_vec())
        }
        ConstantValue::Null => {
            evaluator.part_types(type_id)?.into_iter().map(|part| evaluator.zero(part)).collect()
        }
        _ => None,
    }
}

fn parts_of(evaluator: &mut Evaluator<'_>, id: u32) -> Option<Vec<ConstantValue>> {
    let type_id = evaluator.module.definition(Id(id))?.result_type()?;
    parts(evaluator, &evaluator.value(id)?, type_id)
}

fn insert(
    evaluator: &mut Evaluator<'_>,
    part: ConstantValue,
    composite: &ConstantValue,
    type_id: Id,
    indexes: &[u32],
) -> Option<ConstantValue> {
    let Some((&index, deeper)) = indexes.split_first() else { return Some(part) };
    let part_type = *evaluator.part_types(type_id)?.get(index as usize)?;
    let mut parts = parts(evaluator, composite, type_id)?;
    let slot = parts.get_mut(index as usize)?;
    *slot = insert(evaluator, part, slot, part_type, deeper)?;
    Some(ConstantValue::Composite(parts.into()))
}

/// An operation on scalars, or on each component of vectors.
fn by_component(
    evaluator: &mut Evaluator<'_>,
    opcode: u32,
    result_type: Id,
    operands: &[u32],
) -> Option<ConstantValue> {
    let module = evaluator.module;
    let Type::Vector { component, .. } = module.shallow_type(result_type)? else {
        let values: Vec<_> =
            operands.iter().map(|&id| evaluator.value(id)).collect::<Option<_>>()?;
        return scalar(opcode, module.number_type(result_type), &values);
    };
    let vectors: Vec<_> =
        operands.iter().map(|&id| parts_of(evaluator, id)).collect::<Option<_>>()?;
    let results = (0..vectors.first()?.len()).map(|index| {
        let values = vectors.iter().map(|vector| vector.get(index).cloned());
        scalar(opcode, module.number_type(component), &values.collect::<Option<Vec<_>>>()?)
    });
    Some(ConstantValue::Composite(results.collect::<Option<_>>()?))
}

/// `result` is none for a Boolean.
fn scalar(
    opcode: u32,
    result: Option<NumberType>,
    values: &[ConstantValue],
) -> Option<ConstantValue> {
    use ConstantValue::{Bool, Number};
    let bits = match (opcode, values, result) {
        (OpSelect::OPCODE, [Bool(condition), if_true, if_false], _) => {
            return Some(if *condition { if_true } else { if_false }.clone());
        }
        (OpLogicalNot::OPCODE, [Bool(a)], _) => return Some(Bool(!a)),
        (_, &[Bool(a), Bool(b)], _) => return logical(opcode, a, b).map(Bool),
        (_, &[Number(a), Number(b)], None) => return compare(opcode, a, b).map(Bool),
        (OpBitcast::OPCODE, [Number(a)], _) => a.bits(),
        (_, &[Number(a)], Some(NumberType::Float(format))) => unary_float(opcode, a, format)?,
        (_, &[Number(a)], _) => unary_integer(opcode, a)?,
        (_, &[Number(a), Number(b)], Some(NumberType::Float(format))) => {
            format.saturate(binary_float(opcode, float(a)?, float(b)?)?)
        }
        (_, &[Number(a), Number(b)], _) => binary_integer(opcode, a, b)?,
        _ => return None,
    };
    Scalar::from_bits(result?, bits).map(Number)
}

fn float(scalar: Scalar) -> Option<f64> {
    match scalar.value() {
        Literal::Float(value) => Some(value),
        _ => None,
    }
}

fn logical(opcode: u32, a: bool, b: bool) -> Option<bool> {
    Some(match opcode {
        OpLogicalOr::OPCODE => a || b,
        OpLogicalAnd::OPCODE => a && b,
        OpLogicalEqual::OPCODE => a == b,
        OpLogicalNotEqual::OPCODE => a != b,
        _ => return None,
    })
}

fn compare(opcode: u32, a: Scalar, b: Scalar) -> Option<bool> {
    let (unsigned, signed) = (a.bits().cmp(&b.bits()), a.signed().cmp(&b.signed()));
    Some(match opcode {
        OpIEqual::OPCODE => unsigned.is_eq(),
        OpINotEqual::OPCODE => unsigned.is_ne(),
        OpULessThan::OPCODE => unsigned.is_lt(),
        OpULessThanEqual::OPCODE => unsigned.is_le(),
        OpUGreaterThan::OPCODE => unsigned.is_gt(),
        OpUGreaterThanEqual::OPCODE => unsigned.is_ge(),
        OpSLessThan::OPCODE => signed.is_lt(),
        OpSLessThanEqual::OPCODE => signed.is_le(),
        OpSGreaterThan::OPCODE => signed.is_gt(),
        OpSGreaterThanEqual::OPCODE => signed.is_ge(),
        _ => return None,
    })
}

fn unary_integer(opcode: u32, a: Scalar) -> Option<u64> {
    Some(match opcode {
        OpUConvert::OPCODE => a.bits(),
        OpSConvert::OPCODE => a.signed().cast_unsigned(),
        OpSNegate::OPCODE => a.bits().wrapping_neg(),
        OpNot::OPCODE => !a.bits(),
        OpConvertFToU::OPCODE => float(a)? as u64,
        OpConvertFToS::OPCODE => (float(a)? as i64).cast_unsigned(),
        _ => return None,
    })
}

fn binary_integer(opcode: u32, a: Scalar, b: Scalar) -> Option<u64> {
    let (x, y) = (a.bits(), b.bits());
    // 128 bits hold the quotient of the least number and -1.
    let (signed_x, signed_y) = (i128::from(a.signed()), i128::from(b.signed()));
    let is_shift_defined = y < a.number_type().width().into();
    Some(match opcode {
        OpIAdd::OPCODE => x.wrapping_add(y),
        OpISub::OPCODE => x.wrapping_sub(y),
        OpIMul::OPCODE => x.wrapping_mul(y),
        OpUDiv::OPCODE | OpUMod::OPCODE | OpSDiv::OPCODE | OpSRem::OPCODE | OpSMod::OPCODE
            if y == 0 =>
        {
            0
        }
        OpUDiv::OPCODE => x / y,
        OpUMod::OPCODE => x % y,
        OpSDiv::OPCODE => (signed_x / signed_y) as u64,
        OpSRem::OPCODE => (signed_x % signed_y) as u64,
        // It has the sign of the divisor, where the remainder has that of the dividend.
        OpSMod::OPCODE => ((signed_x % signed_y + signed_y) % signed_y) as u64,
        OpShiftLeftLogical::OPCODE
        | OpShiftRightLogical::OPCODE
        | OpShiftRightArithmetic::OPCODE
            if !is_shift_defined =>
        {
            0
        }
        OpShiftLeftLogical::OPCODE => x << y,
        OpShiftRightLogical::OPCODE => x >> y,
        OpShiftRightArithmetic::OPCODE => (signed_x >> y) as u64,
        OpBitwiseOr::OPCODE => x | y,
        OpBitwiseAnd::OPCODE => x & y,
        OpBitwiseXor::OPCODE => x ^ y,
        _ => return None,
    })
}

fn unary_float(opcode: u32, a: Scalar, format: FloatFormat) -> Option<u64> {
    // An integer is rounded once, and not first to a double.
    let of_integer = |value: i128| {
        let rounded = format.round(value < 0, value.unsigned_abs() as u64, 0);
        rounded.unwrap_or_else(|| format.saturate(value as f64))
    };
    Some(match opcode {
        OpConvertUToF::OPCODE => of_integer(a.bits().into()),
        OpConvertSToF::OPCODE => of_integer(a.signed().into()),
        OpFConvert::OPCODE => format.saturate(float(a)?),
        OpFNegate::OPCODE => format.saturate(-float(a)?),
        OpQuantizeToF16::OPCODE => {
            const LEAST_NORMAL_HALF: f64 = 1.0 / 16384.0;
            let half = FloatFormat::HALF.to_f64(FloatFormat::HALF.saturate(float(a)?));
            format.saturate(if half.abs() < LEAST_NORMAL_HALF {
                0_f64.copysign(half)
            } else {
                half
            })
        }
        _ => return None,
    })
}

fn binary_float(opcode: u32, x: f64, y: f64) -> Option<f64> {
    Some(match opcode {
        OpFAdd::OPCODE => x + y,
        OpFSub::OPCODE => x - y,
        OpFMul::OPCODE => x * y,
        OpFDiv::OPCODE => x / y,
        OpFMod::OPCODE if x % y != 0.0 && (x < 0.0) != (y < 0.0) => x % y + y,
        OpFRem::OPCODE | OpFMod::OPCODE => x % y,
        _ => return None,
    })
}
