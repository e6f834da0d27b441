//! Ranges of integers. One is wider than a point only after a step that a float's error left open.

use warpfold_ir::scalar::{DType, Op, Scalar, Type};

use super::{Estimate, Float, Operation};

/// An integer, and the range that it lies in on a device.
#[derive(Clone, Copy, Debug)]
pub struct Int {
    pub value: i128,
    pub low: i128,
    pub high: i128,
    /// A bit for each remainder modulo 64 that it may have, which tells a few candidates from all between them.
    remainders: u64,
}

impl Int {
    #[inline]
    pub fn exact(value: i128) -> Int {
        Int { value, low: value, high: value, remainders: 1 << (value & 63) }
    }

    pub fn undetermined(value: i128, dtype: DType) -> Int {
        let (low, high) = dtype.limits();
        Int { value, low, high, remainders: u64::MAX }
    }

    /// The range of some outcomes. `value` is moved into it.
    pub fn spanning(value: i128, outcomes: impl IntoIterator<Item = i128>) -> Int {
        let widen = |(low, high): (i128, i128), outcome: i128| (low.min(outcome), high.max(outcome));
        let (low, high) = outcomes.into_iter().fold((i128::MAX, i128::MIN), widen);
        if low == high {
            Int::exact(low)
        } else {
            Int { value: value.clamp(low, high), low, high, remainders: u64::MAX }
        }
    }

    #[inline]
    pub fn is_exact(&self) -> bool {
        self.low == self.high
    }

    /// This value, with `other`'s range legal too.
    pub fn or(&self, other: &Int) -> Int {
        let remainders = self.remainders | other.remainders;
        Int { remainders, ..Int::spanning(self.value, [self.low, self.high, other.low, other.high]) }
    }

    pub fn admits(&self, found: i128) -> bool {
        (self.low..=self.high).contains(&found) && self.remainders >> (found & 63) & 1 == 1
    }

    /// Whether any value of the dtype is legal.
    pub fn fills(&self, dtype: DType) -> bool {
        (self.low, self.high) == dtype.limits()
    }

    pub fn wrap_to(&self, dtype: DType) -> Int {
        let (least, most) = dtype.limits();
        let value = (self.value.wrapping_sub(least) & (most - least)) + least;
        match self {
            _ if self.is_exact() => Int::exact(value),
            _ if least <= self.low && self.high <= most => *self,
            _ => Int::undetermined(value, dtype),
        }
    }
}

impl Operation {
    pub(super) fn on_ints(&self, a: &Int, b: &Int) -> Estimate {
        match self.op {
            Op::Cast(to) if to.is_float() => {
                let [value, low, high] = [a.value, a.low, a.high].map(|it| Scalar::int(to, it).as_float());
                Estimate::Float(Float { value, low, high, nan: false })
            }
            Op::Cast(Type::Bool) => Operation::plain(Op::Ne, self.ty).on_ints(a, &Int::exact(0)),
            Op::Cast(to) => Estimate::Int(a.wrap_to(to.dtype())),
            Op::Bitcast(_) | Op::Decode(_) => {
                let read = self.op.evaluate(&[Scalar::int(self.ty, a.value)], true);
                if a.is_exact() {
                    Estimate::exact(read)
                } else {
                    Estimate::exact(read).undetermined(read.ty())
                }
            }
            _ => Estimate::Int(self.arithmetic(a, b)),
        }
    }

    fn arithmetic(&self, a: &Int, b: &Int) -> Int {
        let compares = matches!(self.op, Op::Eq | Op::Ne | Op::Lt | Op::Le);
        let dtype = if compares { DType::Bool } else { self.ty.dtype() };
        let value = Int::exact(self.unwrapped(a.value, b.value)).wrap_to(dtype);
        if a.is_exact() && b.is_exact() {
            return value;
        }
        let extreme_at_corners = match self.op {
            Op::Neg | Op::Not | Op::Add | Op::Sub | Op::Min | Op::Max | Op::Lt | Op::Le => true,
            Op::Mul => self.ty != Type::U64,
            Op::Abs => a.low >= 0 || a.high <= 0,
            Op::Div | Op::Shr => b.is_exact(),
            Op::Eq | Op::Ne => a.high < b.low || b.high < a.low,
            _ => self.ty == Type::Bool,
        };
        let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
        let span = Int::spanning(value.value, corners.map(|(a, b)| self.unwrapped(a, b)));
        let (least, most) = dtype.limits();
        match span {
            _ if !extreme_at_corners => Int::undetermined(value.value, dtype),
            _ if span.is_exact() => value,
            _ if least <= span.low && span.high <= most => span,
            _ => Int::undetermined(value.value, dtype),
        }
    }

    fn unwrapped(&self, a: i128, b: i128) -> i128 {
        let quotient = || a.checked_div(b).map_or(0, |q| q - i128::from(a % b != 0 && (a < 0) != (b < 0)));
        let shift = || b.rem_euclid(self.ty.bits().into());
        match self.op {
            Op::Neg => -a,
            Op::Abs => a.abs(),
            Op::Not if self.ty.is_signed() => -1 - a,
            Op::Not => self.ty.dtype().limits().1 - a,
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a.wrapping_mul(b),
            Op::Div => quotient(),
            Op::Mod => a - quotient() * b,
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => a << shift(),
            Op::Shr => a >> shift(),
            Op::Eq => (a == b).into(),
            Op::Ne => (a != b).into(),
            Op::Lt => (a < b).into(),
            Op::Le => (a <= b).into(),
            op => unreachable!("{op} takes no integer"),
        }
    }
}
