use std::fmt;

use serde::{Deserialize, Serialize};

use super::{DType, Function, Type};

/// A pure, total operation. Unless stated, operands and result have one type.
///
/// Floats follow IEEE 754, rounding to nearest even and keeping subnormals. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Negates a number.
    Neg,
    /// The magnitude of a float or a signed integer.
    Abs,
    /// Flips a `Bool`, or each bit of an integer.
    Not,
    /// Rounds a float down.
    Floor,
    /// Rounds a float up.
    Ceil,
    /// Rounds a float towards zero.
    Trunc,
    /// Rounds a float to the nearest integer, ties to even.
    RoundEven,
    /// Adds numbers.
    Add,
    /// Subtracts numbers.
    Sub,
    /// Multiplies numbers.
    Mul,
    /// Divides floats, correctly rounded; or integers, rounding down, where `x / 0` is 0.
    Div,
    /// The integer `x - y * (x / y)`: it has the sign of `y`, and `x % 0` is `x`.
    Mod,
    /// The lesser number. A NaN wins, and `-0.0` is less than `0.0`.
    Min,
    /// The greater number. A NaN wins, and `0.0` is greater than `-0.0`.
    Max,
    /// Of `Bool`s or integers.
    And,
    /// Of `Bool`s or integers.
    Or,
    /// Of `Bool`s or integers.
    Xor,
    /// Shifts an integer left. The amount is taken modulo the width.
    Shl,
    /// Shifts an integer right, keeping the sign of a signed one. The amount is taken modulo the width.
    Shr,
    /// Compares any two values, giving a `Bool`. False with a NaN.
    Eq,
    /// The negation of `Eq`.
    Ne,
    /// Compares numbers, giving a `Bool`. False with a NaN.
    Lt,
    /// Compares numbers, giving a `Bool`. False with a NaN.
    Le,
    /// `a * b + c` of floats, rounded once.
    Fma,
    /// `if a { b } else { c }`, where `a` is a `Bool`.
    Select,
    /// Converts as Rust's `as` does: float to integer truncates and saturates, with NaN as 0, and
    /// integer to integer wraps. To `Bool` it is `x != 0`.
    Cast(Type),
    /// The same bits as another number type of the same width.
    Bitcast(Type),
    /// What a value of type `dtype.widened()` becomes when it is stored as a packed `dtype`, other than
    /// `Bool`, and loaded again. Floats round to nearest even, those under 16 bits saturate, and integers wrap.
    RoundTo(DType),
    /// The bits that an `F32` is stored as in a packed float dtype, as an `I32`. Those of a NaN are any NaN's.
    Encode(DType),
    /// The `F32` that the low bits of an `I32` stand for in a packed float dtype.
    Decode(DType),
    /// A function of floats from `kernels-nvptx`, within its stated error bound.
    Math(Function),
}

impl Op {
    /// The type of the result, or `None` where the operands do not suit the op.
    pub fn result_type(self, operands: &[Type]) -> Option<Type> {
        use Op::*;
        let ty = *operands.last()?;
        let alike = |count: usize| operands.len() == count && operands.iter().all(|&other| other == ty);
        let number = ty != Type::Bool;
        let is_narrow_float = |dtype: DType| dtype.is_packed() && dtype.widened().is_float();
        let (legal, result) = match self {
            Neg => (alike(1) && number, ty),
            Abs => (alike(1) && (ty.is_float() || ty.is_signed()), ty),
            Not => (alike(1) && !ty.is_float(), ty),
            Floor | Ceil | Trunc | RoundEven => (alike(1) && ty.is_float(), ty),
            Add | Sub | Mul | Div | Min | Max => (alike(2) && number, ty),
            Mod | Shl | Shr => (alike(2) && ty.is_integer(), ty),
            And | Or | Xor => (alike(2) && !ty.is_float(), ty),
            Eq | Ne => (alike(2), Type::Bool),
            Lt | Le => (alike(2) && number, Type::Bool),
            Fma => (alike(3) && ty.is_float(), ty),
            Select => (operands == [Type::Bool, ty, ty], ty),
            Cast(to) => (alike(1), to),
            Bitcast(to) => (alike(1) && number && to.bits() == ty.bits(), to),
            RoundTo(dtype) => (alike(1) && number && dtype.is_packed() && dtype.widened() == ty, ty),
            Encode(dtype) => (operands == [Type::F32] && is_narrow_float(dtype), Type::I32),
            Decode(dtype) => (operands == [Type::I32] && is_narrow_float(dtype), Type::F32),
            Math(function) => (alike(function.arity()) && ty.is_float(), ty),
        };
        legal.then_some(result)
    }

    /// Whether the op can combine many values in any order, as [`crate::graph::Node::Across`] needs.
    pub const fn is_reducing(self) -> bool {
        matches!(self, Op::Add | Op::Mul | Op::Min | Op::Max | Op::And | Op::Or | Op::Xor)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Op::Cast(ty) => write!(f, "cast.{ty}"),
            Op::Bitcast(ty) => write!(f, "bitcast.{ty}"),
            Op::RoundTo(dtype) => write!(f, "round_to.{dtype}"),
            Op::Encode(dtype) => write!(f, "encode.{dtype}"),
            Op::Decode(dtype) => write!(f, "decode.{dtype}"),
            Op::Math(function) => write!(f, "math.{}", function.name()),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}
