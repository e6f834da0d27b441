//! The range of a float sum in any order: each term is rounded once for each combine in its chain.

use warpfold_ir::scalar::{Scalar, Type};

use super::{ORDINARY_CHAIN, longest_chain};
use crate::estimate::{Float, Format};

/// Scaled by this, no sum of finite terms overflows.
const SHRINK: f64 = 1.0 / (1u128 << 64) as f64;

/// A sum that keeps its own rounding errors, so that it also serves `f64` programs.
#[derive(Clone, Copy, Default)]
pub struct Compensated {
    pub sum: f64,
    pub lost: f64,
}

impl Compensated {
    #[inline]
    pub fn add(&mut self, term: f64) {
        let sum = self.sum + term;
        let taken = sum - self.sum;
        self.lost += (self.sum - (sum - taken)) + (term - taken);
        self.sum = sum;
    }

    pub fn total(&self) -> f64 {
        if self.lost.is_finite() { self.sum + self.lost } else { self.sum }
    }
}

/// The terms' upper ends, or their lower ends negated. A sum rises with each term, so these bound it.
#[derive(Clone, Copy, Default)]
struct End {
    sum: Compensated,
    positive: f64,
    negative: f64,
}

impl End {
    #[inline]
    fn add(&mut self, term: f64) {
        self.sum.add(term);
        self.positive += if term > 0.0 { term } else { 0.0 };
        self.negative += if term < 0.0 { -term } else { 0.0 };
    }

    /// `relative_error` is of the terms' magnitudes, and the whole error is at most `cap`.
    fn bound(&self, relative_error: f64, cap: f64, format: Format) -> f64 {
        if self.positive * (1.0 + relative_error) > format.largest {
            f64::INFINITY
        } else if self.negative.is_finite() {
            self.sum.total() + (relative_error * self.positive + relative_error * self.negative).min(cap)
        } else {
            self.positive * (1.0 + relative_error) - format.largest * (1.0 - relative_error)
        }
    }
}

/// A sum, and if it must keep its range, the same of terms so small that it cannot overflow.
#[derive(Clone)]
pub struct Sum {
    plain: Terms,
    shrunk: Option<Terms>,
}

impl Sum {
    /// Each term may also take `extra_roundings`.
    pub fn new(ty: Type, count: u64, extra_roundings: f64, sharp: bool, keeps_range: bool) -> Sum {
        let plain = Terms::new(ty, count, extra_roundings, sharp);
        Sum { shrunk: keeps_range.then(|| plain.clone()), plain }
    }

    #[inline]
    pub fn push(&mut self, term: &Float) {
        self.plain.push(term);
        if let Some(shrunk) = &mut self.shrunk {
            let [value, low, high] = [term.value, term.low, term.high].map(|it| it * SHRINK);
            shrunk.push(&Float { value, low, high, nan: term.nan });
        }
    }

    /// The sum over `divisor`, in one correctly rounded division.
    pub fn finish(&self, identity: &Float, divisor: f64) -> Float {
        let (plain, ty) = (self.plain.finish(identity), self.plain.ty);
        let (sum, unit) = match &self.shrunk {
            Some(shrunk) if !plain.is_finite() => (shrunk.finish(identity), SHRINK.recip()),
            _ => (plain, 1.0),
        };
        let rounded = Scalar::float(ty, divisor).as_float();
        let [low, high] = [sum.low, sum.high].map(|end| end / rounded * unit);
        Float { value: sum.value / divisor * unit, low, high, nan: sum.nan }.rounded(ty)
    }
}

#[derive(Clone)]
struct Terms {
    ty: Type,
    relative_error: f64,
    /// What that comes to on ordinary data, if the bound is to be sharp.
    ordinary_error: Option<f64>,
    /// The least and greatest that the sum has been so far.
    swing: (f64, f64),
    value: Compensated,
    upper: End,
    lower: End,
    /// While every term is exact, the greatest power of two that divides them all. After that, zero.
    quantum: f64,
    nan: bool,
    only_nan: bool,
    /// Whether a term is surely `-inf`, and whether one is surely `inf`.
    has_minus_infinity: bool,
    has_plus_infinity: bool,
    may_be_negative_zero: bool,
}

impl Terms {
    fn new(ty: Type, count: u64, extra_roundings: f64, sharp: bool) -> Terms {
        // The bound is itself worked out in f64, which costs two roundings of f64, or a sliver of one of f32.
        let own_roundings = if ty == Type::F64 { 2.0 } else { 0.01 };
        let roundings = longest_chain(count) as f64 + extra_roundings + own_roundings;
        Terms {
            ty,
            relative_error: Format::of(ty).after(roundings),
            ordinary_error: sharp
                .then(|| Format::of(ty).after(ORDINARY_CHAIN as f64 + extra_roundings + own_roundings)),
            swing: (0.0, 0.0),
            value: Compensated::default(),
            upper: End::default(),
            lower: End::default(),
            quantum: if extra_roundings > 0.0 { 0.0 } else { f64::INFINITY },
            nan: false,
            only_nan: false,
            has_minus_infinity: false,
            has_plus_infinity: false,
            may_be_negative_zero: true,
        }
    }

    #[inline]
    fn push(&mut self, term: &Float) {
        self.value.add(term.value);
        self.swing = (self.swing.0.min(self.value.sum), self.swing.1.max(self.value.sum));
        self.upper.add(term.high);
        self.lower.add(-term.low);
        self.may_be_negative_zero &= term.low.is_sign_negative();
        if !term.is_finite() {
            self.nan |= term.nan;
            self.only_nan |= !term.has_numbers();
            self.has_minus_infinity |= term.high == f64::NEG_INFINITY;
            self.has_plus_infinity |= term.low == f64::INFINITY;
        }
        if term.low != term.high {
            self.quantum = 0.0;
        } else if term.low != 0.0 && lowest_bit(term.low) < self.quantum {
            self.quantum = lowest_bit(term.low);
        }
    }

    fn finish(&self, identity: &Float) -> Float {
        let (format, value) = (Format::of(self.ty), self.value.total());
        // Multiples of one power of two add exactly while no partial sum outgrows the digits.
        let exact = self.upper.positive.max(self.upper.negative) < self.quantum / format.unit;
        let error = if exact { 0.0 } else { self.relative_error };
        // Partial sums grow with the terms only where those agree in sign, and then the running sum shows it.
        let magnitudes = self.upper.positive + self.lower.positive;
        let cap = self.ordinary_error.map_or(f64::INFINITY, |ordinary| {
            ordinary * magnitudes + error / 2.0 * (self.swing.1 - self.swing.0)
        });
        let (low, high) = (-self.lower.bound(error, cap, format), self.upper.bound(error, cap, format));
        let nan = self.nan || (low == f64::NEG_INFINITY && high == f64::INFINITY);
        let zero = if self.may_be_negative_zero { -0.0 } else { 0.0 };
        let only_negative_zeros = self.may_be_negative_zero && identity.low.is_sign_negative();
        let (low, high) = match [self.has_minus_infinity, self.has_plus_infinity] {
            _ if self.only_nan => return Float { value, ..Float::exact(f64::NAN) },
            [true, true] => return Float { value, ..Float::exact(f64::NAN) },
            [true, false] => (f64::NEG_INFINITY, f64::NEG_INFINITY),
            [false, true] => (f64::INFINITY, f64::INFINITY),
            [false, false] => (if low == 0.0 { zero } else { low }, high + 0.0),
        };
        let value = if value == 0.0 && only_negative_zeros { -0.0 } else { value };
        Float { value, low, high, nan }.rounded(self.ty)
    }
}

/// The greatest power of two that divides a finite number other than zero.
#[inline]
pub fn lowest_bit(x: f64) -> f64 {
    let bits = x.abs().to_bits();
    let is_power_of_two = bits.trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    if is_power_of_two { x.abs() } else { x.abs() - f64::from_bits(bits & (bits - 1)) }
}
