//! Numbers held as the sum of two `f64`s. Infinities do not survive this arithmetic.

use core::f64::consts;
use core::ops::{Add, Mul};

use crate::primitive::fma_f64 as fma;

/// `high + low`, where `low` is a small correction.
#[derive(Clone, Copy)]
pub struct Pair {
    pub high: f64,
    pub low: f64,
}

impl Pair {
    pub const LN_2: Self = Self { high: consts::LN_2, low: 2.3190468138462996e-17 };
    pub const LOG2_E: Self = Self { high: consts::LOG2_E, low: 2.0355273740931033e-17 };
    pub const HALF_PI: Self = Self { high: consts::FRAC_PI_2, low: 6.123233995736766e-17 };

    /// The exact sum, by Knuth's two-sum.
    #[inline(always)]
    pub fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    /// The exact sum, where `large` is zero or no smaller in magnitude than `small`.
    #[inline(always)]
    pub fn ordered_sum(large: f64, small: f64) -> Self {
        let high = large + small;
        Self { high, low: small - (high - large) }
    }

    /// The exact product.
    #[inline(always)]
    pub fn product(a: f64, b: f64) -> Self {
        let high = a * b;
        Self { high, low: fma(a, b, -high) }
    }

    /// The same number, with `low` at most half an ulp of `high`.
    #[inline(always)]
    pub fn normalised(self) -> Self {
        Self::ordered_sum(self.high, self.low)
    }

    #[inline(always)]
    pub fn plus_low(self, correction: f64) -> Self {
        Self { high: self.high, low: self.low + correction }
    }

    #[inline(always)]
    pub fn times_power_of_two(self, power: f64) -> Self {
        Self { high: self.high * power, low: self.low * power }
    }

    #[inline(always)]
    pub fn rounded(self) -> f64 {
        self.high + self.low
    }
}

impl Add<f64> for Pair {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: f64) -> Self {
        Self::sum(self.high, other).plus_low(self.low)
    }
}

impl Add for Pair {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        (self + other.high).plus_low(other.low)
    }
}

impl Mul<f64> for Pair {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: f64) -> Self {
        let Self { high, low } = Self::product(self.high, other);
        Self { high, low: fma(self.low, other, low) }
    }
}

impl Mul for Pair {
    type Output = Self;

    /// Leaves out the product of the low words, so one side must be close to normalised.
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let Self { high, low } = self * other.high;
        Self { high, low: fma(self.high, other.low, low) }
    }
}
