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
    use BinaryOperator as Op;
    let both = converted(left, right)?;
    let order = match both {
        (Float(a), Float(b)) => a.partial_cmp(&b),
        (Signed(a), Signed(b)) => a.partial_cmp(&b),
        (a, b) => a.bits().partial_cmp(&b.bits()),
    };
    let truth = |holds: bool| Ok(Signed(holds.into()));
    match (operator, both) {
        (Op::Less, _) => return truth(order.is_some_and(Ordering::is_lt)),
        (Op::LessOrEqual, _) => return truth(order.is_some_and(Ordering::is_le)),
        (Op::Greater, _) => return truth(order.is_some_and(Ordering::is_gt)),
        (Op::GreaterOrEqual, _) => return truth(order.is_some_and(Ordering::is_ge)),
        (Op::Equal, _) => return truth(order.is_some_and(Ordering::is_eq)),
        (Op::NotEqual, _) => return truth(!order.is_some_and(Ordering::is_eq)),
        (Op::Add, (Float(a), Float(b))) => return Ok(Float(a + b)),
        (Op::Subtract, (Float(a), Float(b))) => return Ok(Float(a - b)),
        (Op::Multiply, (Float(a), Float(b))) => return Ok(Float(a * b)),
        (Op::Divide, (Float(a), Float(b))) => return Ok(Float(a / b)),
        _ => {}
    }
    let (a, b) = (left.integer()?, right.integer()?);
    let (common, _) = both;
    let like = |model: Constant, bits: u64| match model {
        Signed(_) => Signed(bits.cast_signed()),
        _ => Unsigned(bits),
    };
    Ok(match (operator, both) {
        (Op::Divide | Op::Remainder, _) if b == 0 => return Err("the expression divides by zero"),
        (Op::Divide, (Signed(a), Signed(b))) => Signed(a.wrapping_div(b)),
        (Op::Divide, _) => Unsigned(a / b),
        (Op::Remainder, _) => Unsigned(a % b),
        (Op::Add, _) => like(common, a.wrapping_add(b)),
        (Op::Subtract, _) => like(common, a.wrapping_sub(b)),
        (Op::Multiply, _) => like(common, a.wrapping_mul(b)),
        (Op::ShiftLeft, _) => like(left, a.wrapping_shl(b as u32)),
        (Op::ShiftRight, _) => match left {
            Signed(a) => Signed(a.wrapping_shr(b as u32)),
            _ => Unsigned(a.wrapping_shr(b as u32)),
        },
        (Op::BitAnd, _) => like(common, a & b),
        (Op::BitXor, _) => like(common, a ^ b),
        (Op::BitOr, _) => like(common, a | b),
        (Op::And, _) => Signed((a != 0 && b != 0).into()),
        _ => Signed((a != 0 || b != 0).into()),
    })
}
