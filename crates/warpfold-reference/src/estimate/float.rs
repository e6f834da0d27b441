//! Ranges of floats, and the correctly rounded ops on them.

use warpfold_ir::scalar::{DType, Op, Scalar, Type};

use super::{Estimate, Int, Operation, approximation};

/// A value in `f64`, and what a device may hold instead. In the range, `-0.0` is less than `0.0`.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    /// It skips the device's roundings, so it can lie just outside the range.
    pub value: f64,
    /// Above `high` where only NaN is legal.
    pub low: f64,
    pub high: f64,
    /// Whether NaN is legal.
    pub nan: bool,
}

/// The limits of `f32` or `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The largest relative error of one rounding.
    pub unit: f64,
    pub largest: f64,
    pub smallest_normal: f64,
}

impl Format {
    pub fn of(ty: Type) -> Format {
        if ty == Type::F32 {
            let [epsilon, largest, smallest_normal] =
                [f32::EPSILON, f32::MAX, f32::MIN_POSITIVE].map(f64::from);
            Format { unit: epsilon / 2.0, largest, smallest_normal }
        } else {
            Format { unit: f64::EPSILON / 2.0, largest: f64::MAX, smallest_normal: f64::MIN_POSITIVE }
        }
    }

    /// The spacing of subnormals.
    pub fn least(&self) -> f64 {
        self.smallest_normal * (2.0 * self.unit)
    }

    /// The relative error of `count` roundings in a row.
    pub fn after(&self, count: f64) -> f64 {
        (count * self.unit).exp_m1()
    }
}

#[inline]
fn lesser(a: f64, b: f64) -> f64 {
    if b.total_cmp(&a).is_lt() { b } else { a }
}

#[inline]
fn greater(a: f64, b: f64) -> f64 {
    if b.total_cmp(&a).is_gt() { b } else { a }
}

#[inline]
pub(super) fn round(ty: Type, x: f64) -> f64 {
    if ty == Type::F32 { f64::from(x as f32) } else { x }
}

impl Float {
    /// With nothing legal yet.
    #[inline]
    pub fn empty(value: f64) -> Float {
        Float { value, low: f64::INFINITY, high: f64::NEG_INFINITY, nan: false }
    }

    #[inline]
    pub fn exact(value: f64) -> Float {
        if value.is_nan() {
            Float { nan: true, ..Float::empty(value) }
        } else {
            Float { value, low: value, high: value, nan: false }
        }
    }

    pub fn undetermined(value: f64) -> Float {
        Float { value, low: f64::NEG_INFINITY, high: f64::INFINITY, nan: true }
    }

    /// Whether anything but NaN is legal.
    #[inline]
    pub fn has_numbers(&self) -> bool {
        self.low <= self.high
    }

    /// Whether just one number is legal.
    #[inline]
    pub fn is_exact(&self) -> bool {
        self.low.to_bits() == self.high.to_bits() && !self.nan
    }

    /// Whether only finite numbers are legal.
    #[inline]
    pub fn is_finite(&self) -> bool {
        !self.nan && self.low.is_finite() && self.high.is_finite()
    }

    #[inline]
    pub fn magnitude(&self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    /// Makes an outcome legal.
    #[inline]
    pub fn include(&mut self, outcome: f64) {
        if outcome.is_nan() {
            self.nan = true;
        } else {
            (self.low, self.high) = (lesser(self.low, outcome), greater(self.high, outcome));
        }
    }

    /// This value, with `other`'s range legal too.
    pub fn or(&self, other: &Float) -> Float {
        let (low, high) = (lesser(self.low, other.low), greater(self.high, other.high));
        Float { value: self.value, low, high, nan: self.nan || other.nan }
    }

    /// Moves both ends outwards by a finite `error`, but not across zero.
    pub fn widened(&self, error: f64) -> Float {
        let low = if self.low.is_sign_positive() { (self.low - error).max(0.0) } else { self.low - error };
        let high =
            if self.high.is_sign_negative() { -(-self.high - error).max(0.0) } else { self.high + error };
        Float { low, high, ..*self }
    }

    /// Rounds the range, but not the value.
    #[inline]
    pub fn rounded(&self, ty: Type) -> Float {
        Float { low: round(ty, self.low), high: round(ty, self.high), ..*self }
    }

    pub fn round_to(&self, dtype: DType) -> Float {
        let stored =
            |x: f64| Scalar::decode(dtype, Scalar::float(dtype.widened(), x).encode(dtype)).as_float();
        let mut result = Float::empty(stored(self.value));
        self.landmarks().for_each(|x| result.include(stored(x)));
        // Where the device's roundings decide a later step, the value follows them.
        result.value = match result.value {
            value if value.is_nan() && result.nan => value,
            _ if !result.has_numbers() => f64::NAN,
            value => value.max(result.low).min(result.high),
        };
        result
    }

    /// The legal outcomes between which the basic ops are monotone: the ends, the zeros and NaN.
    #[inline]
    pub(super) fn landmarks(&self) -> impl Iterator<Item = f64> + Clone + use<> {
        let (mut found, mut count) = ([self.low, self.high, -0.0, 0.0, f64::NAN], 0);
        if self.has_numbers() {
            let straddles = self.low.is_sign_negative() && self.high.is_sign_positive();
            count = if straddles { 4 } else { 1 + usize::from(self.low != self.high) };
        }
        found[count] = f64::NAN;
        found.into_iter().take(count + usize::from(self.nan))
    }

    /// Whether its ends are its only landmarks.
    #[inline]
    fn keeps_its_sign(&self) -> bool {
        !self.nan && self.low.is_sign_negative() == self.high.is_sign_negative()
    }

    /// The range of an op that is monotone between landmarks.
    #[inline(always)]
    fn zip(&self, other: &Float, op: impl Fn(f64, f64) -> f64) -> Float {
        let value = op(self.value, other.value);
        if self.is_exact() && other.is_exact() {
            return Float { value, ..Float::exact(op(self.low, other.low)) };
        }
        let mut result = Float::empty(value);
        if self.keeps_its_sign() && other.keeps_its_sign() {
            let corners = [
                [self.low, other.low],
                [self.low, other.high],
                [self.high, other.low],
                [self.high, other.high],
            ];
            corners.into_iter().for_each(|[a, b]| result.include(op(a, b)));
            return result;
        }
        for a in self.landmarks() {
            other.landmarks().for_each(|b| result.include(op(a, b)));
        }
        result
    }

    fn map(&self, op: impl Fn(f64) -> f64) -> Float {
        self.zip(&Float::exact(0.0), |x, _| op(x))
    }

    #[inline]
    fn abs(&self) -> Float {
        if !self.is_finite() {
            return self.map(f64::abs);
        }
        let low = self.low.max(-self.high).max(0.0).abs();
        Float { value: self.value.abs(), low, high: self.magnitude(), nan: false }
    }

    fn compare(&self, other: &Float, holds: impl Fn(f64, f64) -> bool) -> Int {
        let outcomes = self.zip(other, |a, b| f64::from(holds(a, b)));
        let [value, low, high] = [outcomes.value, outcomes.low, outcomes.high].map(|it| i128::from(it > 0.0));
        Int::spanning(value, [low, high])
    }

    fn equals(&self, other: &Float, negated: bool) -> Int {
        let at_landmarks = self.compare(other, |a, b| (a == b) != negated);
        let overlap = self.low.max(other.low) <= self.high.min(other.high);
        let value = i128::from((self.value == other.value) != negated);
        if overlap {
            Int::spanning(value, [at_landmarks.low, at_landmarks.high, (!negated).into()])
        } else {
            at_landmarks
        }
    }
}

impl Operation {
    pub(super) fn on_floats(&self, a: &Float, b: &Float, c: &Float) -> Estimate {
        Estimate::Int(match self.op {
            Op::Eq | Op::Ne if self.on_itself => {
                a.compare(&Float::exact(0.0), |a, _| a.is_nan() == (self.op == Op::Ne))
            }
            Op::Eq | Op::Ne => a.equals(b, self.op == Op::Ne),
            Op::Lt => a.compare(b, |a, b| a < b),
            Op::Le => a.compare(b, |a, b| a <= b),
            Op::Cast(Type::Bool) => a.equals(&Float::exact(0.0), true),
            Op::Cast(to) if to.is_integer() => {
                let cast = |x: f64| Scalar::float(to, x).as_int();
                Int::spanning(cast(a.value), a.landmarks().map(cast))
            }
            Op::Bitcast(to) => {
                let bits = |x: f64| Estimate::exact(Scalar::from_bits(to, Scalar::float(self.ty, x).bits()));
                return if a.is_exact() { bits(a.low) } else { bits(a.value).undetermined(to) };
            }
            Op::Encode(dtype) => {
                let rounded = a.round_to(dtype);
                let code =
                    Scalar::float(self.ty, if rounded.is_exact() { rounded.low } else { rounded.value })
                        .encode(dtype)
                        .into();
                if rounded.is_exact() {
                    Int::exact(code)
                } else {
                    Int::spanning(code, [0, (1 << dtype.bits()) - 1])
                }
            }
            _ => return Estimate::Float(self.float_result(a, b, c)),
        })
    }

    #[inline(always)]
    pub(super) fn float_result(&self, a: &Float, b: &Float, c: &Float) -> Float {
        if let Some((function, form)) = approximation(self) {
            return self.approximate(function, form, a, b);
        }
        let unless_nan =
            |a: f64, b: f64, result: f64| if a.is_nan() || b.is_nan() { f64::NAN } else { result };
        let unrounded = match self.op {
            Op::Neg => return a.map(|x| -x),
            Op::Cast(to) => return a.map(|x| round(to, x)),
            Op::Mul if self.on_itself => {
                let size = a.abs();
                return self.product(&size, &size);
            }
            Op::Mul => return self.product(a, b),
            Op::Add => return self.sum(a, b),
            Op::Sub => {
                return self.sum(a, &Float { value: -b.value, low: -b.high, high: -b.low, nan: b.nan });
            }
            Op::Abs => a.abs(),
            Op::Floor => a.map(f64::floor),
            Op::Ceil => a.map(f64::ceil),
            Op::Trunc => a.map(f64::trunc),
            Op::RoundEven => a.map(f64::round_ties_even),
            Op::Min => a.zip(b, |a, b| unless_nan(a, b, lesser(a, b))),
            Op::Max => a.zip(b, |a, b| unless_nan(a, b, greater(a, b))),
            Op::Fma => self.fma(a, b, c),
            Op::Div => a.zip(b, |a, b| a / b),
            Op::Math(function) => a.zip(b, |a, b| super::true_value(function, a, b)),
            op => unreachable!("{op} takes no float"),
        };
        unrounded.rounded(self.ty)
    }

    #[inline(always)]
    fn sum(&self, a: &Float, b: &Float) -> Float {
        let sum = match a.is_finite() && b.is_finite() {
            true => Float { value: a.value + b.value, low: a.low + b.low, high: a.high + b.high, nan: false },
            false => a.zip(b, |a, b| a + b),
        };
        // With an unrounded product for an operand, rounding to f64 first could land on a tie of f32.
        if self.ty == Type::F32 && !sum.is_exact() && sum.has_numbers() {
            let outwards = |x: f64, sign: f64| x * (1.0 + sign * x.signum() * f64::EPSILON);
            return Float { low: outwards(sum.low, -1.0), high: outwards(sum.high, 1.0), ..sum }
                .rounded(self.ty);
        }
        sum.rounded(self.ty)
    }

    /// One that may be fused spans the rounded product and the true one.
    #[inline(always)]
    fn product(&self, a: &Float, b: &Float) -> Float {
        let product = a.zip(b, |a, b| a * b);
        if !self.may_fuse {
            return product.rounded(self.ty);
        } else if self.ty == Type::F32 {
            return product.or(&product.rounded(self.ty));
        }
        let neighbour = |a: f64, b: f64| match a.mul_add(b, -(a * b)) {
            rest if rest > 0.0 => (a * b).next_up(),
            rest if rest < 0.0 => (a * b).next_down(),
            _ if a != 0.0 && b != 0.0 && (a * b).abs() < f64::MIN_POSITIVE => {
                (a * b).abs().next_up().copysign(a * b)
            }
            _ => a * b,
        };
        product.or(&a.zip(b, neighbour))
    }

    fn fma(&self, a: &Float, b: &Float, c: &Float) -> Float {
        let fused = |a: f64, b: f64, c: f64| match self.ty {
            Type::F32 => f64::from((a as f32).mul_add(b as f32, c as f32)),
            _ => a.mul_add(b, c),
        };
        let start = Float::empty(a.value.mul_add(b.value, c.value));
        c.landmarks().fold(start, |result, c| result.or(&a.zip(b, |a, b| fused(a, b, c))))
    }
}
