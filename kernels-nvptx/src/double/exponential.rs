//! The exponential, and the functions that are built on it.

use core::f64::consts::LOG2_E;

use super::ROUNDER;
use super::pair::Pair;
use crate::coefficients::{ERF_F64, ERFC_F64, EXP_F64, EXPM1_F64};
use crate::primitive::{fma_f64 as fma, high_half, low_half, of_halves};
use crate::real::{Real, select};

/// Beyond this magnitude `exp` is zero or infinite.
const EXP_LIMIT: f64 = 750.0;

/// The greatest argument of [`moderate_exp`].
pub const MODERATE_EXPONENT: f64 = 640.0;

/// Beyond this magnitude `exp(-|x|)` is lost beside 1.
const NEGLIGIBLE: f64 = 40.0;

/// An exponential as `2^exponent * (1 + excess)`, with `1 + excess` between √½ and √2.
struct Exponential {
    exponent: i32,
    excess: Pair,
}

impl Exponential {
    /// `exp(x + correction)`, for `|x| <= EXP_LIMIT`.
    #[inline(always)]
    fn of(x: f64, correction: f64) -> Self {
        let rounded = fma(x, LOG2_E, ROUNDER);
        let count = ROUNDER - rounded;
        let rest = Pair { high: fma(count, Pair::LN_2.high, x), low: fma(count, Pair::LN_2.low, correction) };
        Self::from_reduced(rounded.to_bits() as i32, rest)
    }

    /// `2^exponent * exp(rest)`, for `|rest| <= log(2) / 2`.
    #[inline(always)]
    fn from_reduced(exponent: i32, rest: Pair) -> Self {
        let near = rest.rounded();
        let tail = fma(near * near, near.polynomial(EXPM1_F64), rest.low);
        Self { exponent, excess: Pair { high: rest.high, low: tail } }
    }

    #[inline(always)]
    fn mantissa(&self) -> Pair {
        Pair::ordered_sum(1.0, self.excess.high).plus_low(self.excess.low)
    }

    #[inline(always)]
    fn rounded(&self) -> f64 {
        scaled(self.mantissa().rounded(), self.exponent)
    }

    /// `(self - 1) / 2^exponent`, for arguments from `-NEGLIGIBLE` up.
    #[inline(always)]
    fn mantissa_less_one(&self) -> Pair {
        self.excess + (1.0 - power_of_two(self.exponent.min(64).wrapping_neg()))
    }
}

/// `2^exponent`, within the normal range.
#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    of_halves(0, (exponent.wrapping_add(1023) as u32) << 20)
}

/// `x * 2^exponent`, in two steps so that the result may be subnormal or infinite.
#[inline(always)]
fn scaled(x: f64, exponent: i32) -> f64 {
    let half = exponent >> 1;
    x * power_of_two(half) * power_of_two(exponent - half)
}

/// The exponential of a pair, whose low word may be NaN where its high word is infinite.
#[inline(always)]
pub fn exp_of_pair(x: Pair) -> f64 {
    let correction = select(x.high.abs() < EXP_LIMIT, x.low, 0.0);
    Exponential::of(x.high.limited(-EXP_LIMIT, EXP_LIMIT), correction).rounded()
}

/// The commonest of these, so it carries no second word, and clamps and scales in the high half of its bits alone.
#[inline]
pub fn exp(x: f64) -> f64 {
    let (low, high) = (low_half(x), high_half(x));
    let limited = select(x.abs() > EXP_LIMIT, (EXP_LIMIT.to_bits() >> 32) as u32, high);
    let x = of_halves(low, limited | high & (1 << 31));
    let (exponent, rest, series) = reduced(x, 1.0);
    // The series is near 1, so half of the scaling can be added to its exponent. A NaN survives in `rest`.
    let half = exponent >> 1;
    let series = of_halves(low_half(series), high_half(series).wrapping_add((half as u32) << 20));
    fma(rest, series, power_of_two(half)) * power_of_two(exponent - half)
}

/// The same bits as the f64 `exp` up to [`MODERATE_EXPONENT`], and anything for a greater number or a NaN.
#[inline]
pub fn moderate_exp(x: f64) -> f64 {
    // This keeps the exponent in range until one multiplication, which rounds a subnormal result.
    const SCALE: f64 = (1u128 << 64) as f64;
    let x = of_halves(low_half(x), high_half(x).min(((-EXP_LIMIT).to_bits() >> 32) as u32));
    let (exponent, rest, series) = reduced(x, SCALE);
    let mantissa = fma(rest, series, SCALE);
    of_halves(low_half(mantissa), high_half(mantissa).wrapping_add((exponent as u32) << 20)) / SCALE
}

/// `scale * exp(x)` as `2^exponent * (scale + rest * series)`, where the scale is a power of two.
#[inline(always)]
fn reduced(x: f64, scale: f64) -> (i32, f64, f64) {
    let exponent = fma(x, LOG2_E, ROUNDER).to_bits() as i32;
    let count = f64::from(exponent);
    let rest = fma(count, -Pair::LN_2.low, fma(count, -Pair::LN_2.high, x));
    (exponent, rest, fma(rest, rest.polynomial(EXP_F64.map(|it| it * scale)), scale))
}

#[inline]
pub fn exp2(x: f64) -> f64 {
    let x = x.limited(-EXP_LIMIT * LOG2_E, EXP_LIMIT * LOG2_E);
    let rounded = x + ROUNDER;
    Exponential::from_reduced(rounded.to_bits() as i32, Pair::LN_2 * (x - (rounded - ROUNDER))).rounded()
}

#[inline]
pub fn expm1(x: f64) -> f64 {
    let power = Exponential::of(x.limited(-NEGLIGIBLE, EXP_LIMIT), 0.0);
    scaled(power.mantissa_less_one().rounded(), power.exponent).copysign(x)
}

/// `|x|`, held to about `limit` in the high half of its bits alone. NaN stays NaN.
#[inline(always)]
fn magnitude_within(x: f64, limit: f64) -> f64 {
    let high = select(x.abs() > limit, (limit.to_bits() >> 32) as u32, high_half(x) & !(1 << 31));
    of_halves(low_half(x), high)
}

/// `dividend / (whole + rest)`, with no rounding of that sum. `whole` is a power of two.
#[inline(always)]
fn over_sum(dividend: f64, whole: f64, rest: f64) -> f64 {
    let inverse = super::reciprocal(whole + rest);
    let guess = dividend * inverse;
    fma(fma(-guess, rest, fma(-guess, whole, dividend)), inverse, guess)
}

/// `expm1(2x) / (expm1(2x) + 2)`.
#[inline]
pub fn tanh(x: f64) -> f64 {
    let Exponential { exponent, excess } = Exponential::of(2.0 * magnitude_within(x, NEGLIGIBLE / 2.0), -0.0);
    let scale = power_of_two(exponent);
    let less_one = fma(scale, excess.low, fma(scale, excess.high, scale - 1.0));
    over_sum(less_one, 2.0, less_one).copysign(x)
}

/// With `t = exp(-|x|)`, which cannot overflow: `t / (1 + t)` below zero and `1 / (1 + t)` above.
#[inline]
pub fn sigmoid(x: f64) -> f64 {
    let Exponential { exponent, excess } = Exponential::of(-magnitude_within(x, EXP_LIMIT), -0.0);
    let (mantissa, below) = (1.0 + excess.rounded(), x < 0.0);
    let quotient = over_sum(select(below, mantissa, 1.0), 1.0, mantissa * power_of_two(exponent.max(-64)));
    scaled(quotient, select(below, exponent, 0))
}

#[inline]
pub fn erf(x: f64) -> f64 {
    let near = fma(x, (x * x).polynomial(ERF_F64), x);
    let past_one = (x.abs() - 1.0).limited(0.0, 5.0);
    let far = 1.0 - Exponential::of(past_one.polynomial(ERFC_F64), 0.0).rounded();
    select(x.abs() >= 1.0, far.copysign(x), near)
}
