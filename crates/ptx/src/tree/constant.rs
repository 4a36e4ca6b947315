//! The values of constant expressions, by the rules of the manual's section 4.6.

use std::cmp::Ordering;

use super::{BinaryOperator, Expression, Operand, UnaryOperator, WARP_SIZE};
use crate::types::Type;

/// The value of a constant expression.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant {
    /// Of type `.s64`.
    Signed(i64),
    /// Of type `.u64`.
    Unsigned(u64),
    /// Of type `.f64`.
    Float(f64),
}

use Constant::{Float, Signed, Unsigned};

/// Why an operand has no value.
type ConstantError = &'static str;

const NOT_CONSTANT: ConstantError = "a constant is needed here";

impl Constant {
    /// An integer's 64 bits.
    pub fn bits(self) -> Option<u64> {
        match self {
            Signed(value) => Some(value.cast_unsigned()),
            Unsigned(value) => Some(value),
            Float(_) => None,
        }
    }

    fn integer(self) -> Result<u64, ConstantError> {
        self.bits().ok_or("this operator takes integers")
    }
}

impl Operand {
    /// The value, if the operand is a constant expression that has one.
    pub fn constant(&self) -> Option<Constant> {
        self.evaluate().ok()
    }

    pub(crate) fn evaluate(&self) -> Result<Constant, ConstantError> {
        match self {
            Self::Integer(integer) => Ok(integer.constant()),
            Self::Float(float) => Ok(Float(float.value())),
            Self::Name(name) if name == WARP_SIZE.name => Ok(Signed(WARP_SIZE.value)),
            Self::Expression(expression) => evaluate(expression),
            _ => Err(NOT_CONSTANT),
        }
    }
}

fn evaluate(expression: &Expression) -> Result<Constant, ConstantError> {
    match expression {
        Expression::Parenthesized(inner) => inner.evaluate(),
        Expression::Unary(operator, inner) => unary(*operator, inner.evaluate()?),
        Expression::Binary(left, operator, right) => {
            binary(left.evaluate()?, *operator, right.evaluate()?)
        }
        Expression::Cast(Type::S64, inner) => {
            Ok(Signed(inner.evaluate()?.integer()?.cast_signed()))
        }
        Expression::Cast(_, inner) => Ok(Unsigned(inner.evaluate()?.integer()?)),
        Expression::Conditional(condition, then, otherwise) => {
            let (then, otherwise) = converted(then.evaluate()?, otherwise.evaluate()?)?;
            Ok(if condition.evaluate()?.integer()? != 0 { then } else { otherwise })
        }
        Expression::Mask(mask, inner) => {
            let masked = inner.evaluate()?.integer()? & mask.bits();
            Ok(Unsigned(masked.unbounded_shr(mask.bits().trailing_zeros())))
        }
        _ => Err(NOT_CONSTANT),
    }
}

fn unary(operator: UnaryOperator, value: Constant) -> Result<Constant, ConstantError> {
    Ok(match (operator, value) {
        (UnaryOperator::Plus, _) => value,
        (UnaryOperator::Negate, Signed(value)) => Signed(value.wrapping_neg()),
        (UnaryOperator::Negate, Unsigned(value)) => Unsigned(value.wrapping_neg()),
        (UnaryOperator::Negate, Float(value)) => Float(-value),
        (UnaryOperator::Not, _) => Signed((value.integer()? == 0).into()),
        (UnaryOperator::Complement, _) => Unsigned(!value.integer()?),
    })
}

/// The usual conversions: if one integer is unsigned, both are.
fn converted(left: Constant, right: Constant) -> Result<(Constant, Constant), ConstantError> {
    match (left, right) {
        (Signed(_), Signed(_)) | (Float(_), Float(_)) => Ok((left, right)),
        (Float(_), _) | (_, Float(_)) => Err("an expression cannot mix integers and floats"),
        _ => Ok((Unsigned(left.integer()?), Unsigned(right.integer()?))),
    }
}

fn binary(
    left: Constant,
    operator: BinaryOperator,
    right: Constant,
) -> Result<Constant, ConstantError> {
    let (common_left, common_right) = converted(left, right)?;
    if let Some(holds) = compare(common_left, operator, common_right) {
        return Ok(Signed(holds.into()));
    }
    match (left, operator, right) {
        (Float(left), BinaryOperator::Add, Float(right)) => Ok(Float(left + right)),
        (Float(left), BinaryOperator::Subtract, Float(right)) => Ok(Float(left - right)),
        (Float(left), BinaryOperator::Multiply, Float(right)) => Ok(Float(left * right)),
        (Float(left), BinaryOperator::Divide, Float(right)) => Ok(Float(left / right)),
        _ => {
            // A shift has the type of its left side, whatever its count is.
            let is_shift =
                matches!(operator, BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight);
            let is_signed = matches!(if is_shift { left } else { common_left }, Signed(_));
            integer_arithmetic(left.integer()?, operator, right.integer()?, is_signed)
        }
    }
}

/// Compares two values of one type. None if `operator` is no comparison.
fn compare(left: Constant, operator: BinaryOperator, right: Constant) -> Option<bool> {
    let order = match (left, right) {
        (Float(left), Float(right)) => left.partial_cmp(&right),
        (Signed(left), Signed(right)) => left.partial_cmp(&right),
        _ => left.bits().partial_cmp(&right.bits()),
    };
    Some(match operator {
        BinaryOperator::Less => order.is_some_and(Ordering::is_lt),
        BinaryOperator::LessOrEqual => order.is_some_and(Ordering::is_le),
        BinaryOperator::Greater => order.is_some_and(Ordering::is_gt),
        BinaryOperator::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        BinaryOperator::Equal => order.is_some_and(Ordering::is_eq),
        BinaryOperator::NotEqual => !order.is_some_and(Ordering::is_eq),
        _ => return None,
    })
}

fn integer_arithmetic(
    left: u64,
    operator: BinaryOperator,
    right: u64,
    is_signed: bool,
) -> Result<Constant, ConstantError> {
    use BinaryOperator as Op;
    let bits = match operator {
        Op::Divide | Op::Remainder if right == 0 => return Err("the expression divides by zero"),
        Op::Divide if is_signed => {
            left.cast_signed().wrapping_div(right.cast_signed()).cast_unsigned()
        }
        Op::Divide => left / right,
        // Unlike C, PTX takes both sides of a remainder as unsigned.
        Op::Remainder => return Ok(Unsigned(left % right)),
        Op::Add => left.wrapping_add(right),
        Op::Subtract => left.wrapping_sub(right),
        Op::Multiply => left.wrapping_mul(right),
        Op::ShiftLeft => left.wrapping_shl(right as u32),
        Op::ShiftRight if is_signed => {
            left.cast_signed().wrapping_shr(right as u32).cast_unsigned()
        }
        Op::ShiftRight => left.wrapping_shr(right as u32),
        Op::BitAnd => left & right,
        Op::BitXor => left ^ right,
        Op::BitOr => left | right,
        Op::And => return Ok(Signed((left != 0 && right != 0).into())),
        Op::Or => return Ok(Signed((left != 0 || right != 0).into())),
        _ => unreachable!("the caller has dealt with comparisons"),
    };
    Ok(if is_signed { Signed(bits.cast_signed()) } else { Unsigned(bits) })
}
