//! Logarithms and powers.

use core::f64::consts::FRAC_1_SQRT_2;

use super::exponential::exp_of_pair;
use super::pair::Pair;
use crate::coefficients::{ATANH_F64, ATANH_TAIL_F64};
use crate::primitive::fma_f64 as fma;
use crate::real::{Real, select};

const TWO_THIRDS: Pair = Pair { high: 2.0 / 3.0, low: 3.700743415417188e-17 };
const TWO_FIFTHS: Pair = Pair { high: 0.4, low: -2.2204460492503132e-17 };

/// A logarithm as `exponent * log(2) + 2 atanh(ratio)`, with `|ratio| < 0.172`.
struct Logarithm {
    exponent: f64,
    ratio: Pair,
}

impl Logarithm {
    /// Splits a positive finite `x` as `2^exponent * m`, with `m` between √½ and √2. The ratio is
    /// `(m - 1) / (m + 1)`.
    #[inline(always)]
    fn of(x: f64) -> Self {
        let is_tiny = x < f64::MIN_POSITIVE;
        let bits = select(is_tiny, x * (1u64 << 54) as f64, x).to_bits() as i64;
        let exponent = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits() as i64) >> 52;
        let excess = f64::from_bits(bits.wrapping_sub(exponent << 52) as u64) - 1.0;
        let inverse = super::reciprocal(2.0 + excess);
        let high = excess * inverse;
        let low = fma(-high, excess, fma(high, -2.0, excess)) * inverse;
        Self { exponent: f64::from(exponent as i32 - select(is_tiny, 54, 0)), ratio: Pair { high, low } }
    }

    /// `log(m)`, to a few bits more than an `f64` holds.
    #[inline(always)]
    fn of_mantissa(&self) -> Pair {
        let square = self.ratio.high * self.ratio.high;
        self.ratio.times_power_of_two(2.0).plus_low(self.ratio.high * square * square.polynomial(ATANH_F64))
    }

    /// `log(m)` to about 68 bits, since `pow` magnifies its error up to 745 times.
    #[inline(always)]
    fn of_mantissa_extended(&self) -> Pair {
        let square = self.ratio * self.ratio;
        let series = TWO_FIFTHS + square.high * square.high.polynomial(ATANH_TAIL_F64);
        self.ratio * ((TWO_THIRDS + square * series) * square + 2.0)
    }

    #[inline(always)]
    fn natural(&self) -> Pair {
        Pair::LN_2 * self.exponent + self.of_mantissa()
    }
}

/// `ordinary` where `x` is positive and finite, and elsewhere what every logarithm of `x` is.
#[inline(always)]
fn with_special_cases(x: f64, ordinary: f64) -> f64 {
    let special = select(x == 0.0, f64::NEG_INFINITY, select(x < 0.0, f64::NAN, x));
    select((x > 0.0) & (x < f64::INFINITY), ordinary, special)
}

#[inline]
pub fn log(x: f64) -> f64 {
    with_special_cases(x, Logarithm::of(x).natural().rounded())
}

#[inline]
pub fn log2(x: f64) -> f64 {
    let log = Logarithm::of(x);
    with_special_cases(x, (log.of_mantissa().normalised() * Pair::LOG2_E + log.exponent).rounded())
}

#[inline]
pub fn log1p(x: f64) -> f64 {
    let Pair { high, low } = Pair::sum(1.0, x);
    let log = Logarithm::of(high).natural() + low / high;
    with_special_cases(high, log.rounded().copysign(x))
}

#[inline]
pub fn pow(a: f64, b: f64) -> f64 {
    let log = Logarithm::of(a.abs());
    let Pair { high, low } = (Pair::LN_2 * log.exponent + log.of_mantissa_extended()).normalised();
    let log = Pair { high: with_special_cases(a.abs(), high), low };
    a.signed_power(b, exp_of_pair(log * b))
}
