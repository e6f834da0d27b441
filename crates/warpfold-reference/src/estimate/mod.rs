//! A value together with everything that a device may legally hold in its place.
//!
//! Rounding is monotone, so an op's range is found by applying the op, rounding included, at the ends of
//! its operands' ranges. Exact operands of a correctly rounded op therefore give an exact result.

mod float;
mod int;
mod lanes;
mod maths;

use warpfold_ir::scalar::{DType, Op, Scalar, Type};

pub use float::{Float, Format};
pub use int::Int;
pub use maths::{approximation, true_value};

/// A float, or an integer. A `Bool` is the integer 0 or 1.
#[derive(Clone, Copy, Debug)]
pub enum Estimate {
    Float(Float),
    Int(Int),
}

/// An op, with what else decides its result.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    pub op: Op,
    /// The type of the last operand.
    pub ty: Type,
    pub precise: bool,
    /// Whether it is a product that may reach an addition unrounded.
    pub may_fuse: bool,
    /// Whether the first two operands are one value, as in a square or a test for NaN.
    pub on_itself: bool,
}

impl Operation {
    /// An op that is never fused, and is correctly rounded where it can be.
    pub fn plain(op: Op, ty: Type) -> Operation {
        Operation { op, ty, precise: true, may_fuse: false, on_itself: false }
    }

    /// Operands past the op's own number are ignored.
    #[inline]
    pub fn apply(&self, a: &Estimate, b: &Estimate, c: &Estimate) -> Estimate {
        match (self.op, a) {
            (Op::Select, _) => select(a.int(), b, c),
            (Op::RoundTo(dtype), _) => a.round_to(dtype),
            (_, Estimate::Float(a)) => self.on_floats(a, b.float(), c.float()),
            (_, Estimate::Int(a)) => self.on_ints(a, b.int()),
        }
    }
}

fn select(condition: &Int, yes: &Estimate, no: &Estimate) -> Estimate {
    let (taken, other) = if condition.value != 0 { (yes, no) } else { (no, yes) };
    if condition.is_exact() { *taken } else { taken.or(other) }
}

impl Estimate {
    #[inline]
    pub fn exact(value: Scalar) -> Estimate {
        if value.ty().is_float() {
            Estimate::Float(Float::exact(value.as_float()))
        } else {
            Estimate::Int(Int::exact(value.as_int()))
        }
    }

    /// The same value, with any other of its type legal too.
    pub fn undetermined(self, ty: Type) -> Estimate {
        match self {
            Estimate::Float(float) => Estimate::Float(Float::undetermined(float.value)),
            Estimate::Int(int) => Estimate::Int(Int::undetermined(int.value, ty.dtype())),
        }
    }

    /// This value, with `other`'s range legal too.
    pub fn or(&self, other: &Estimate) -> Estimate {
        match self {
            Estimate::Float(float) => Estimate::Float(float.or(other.float())),
            Estimate::Int(int) => Estimate::Int(int.or(other.int())),
        }
    }

    /// What storing as `dtype` leaves.
    pub fn round_to(&self, dtype: DType) -> Estimate {
        match self {
            Estimate::Float(float) => Estimate::Float(float.round_to(dtype)),
            Estimate::Int(int) => Estimate::Int(int.wrap_to(dtype)),
        }
    }

    #[inline]
    pub fn float(&self) -> &Float {
        match self {
            Estimate::Float(float) => float,
            Estimate::Int(_) => unreachable!("the graph is typed"),
        }
    }

    #[inline]
    pub fn int(&self) -> &Int {
        match self {
            Estimate::Int(int) => int,
            Estimate::Float(_) => unreachable!("the graph is typed"),
        }
    }
}
