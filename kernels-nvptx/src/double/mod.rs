//! The `f64` functions. Each carries a second word wherever a rounding would show in the result.

mod exponential;
mod logarithm;
mod pair;
mod trigonometry;

pub use exponential::{MODERATE_EXPONENT, erf, exp, exp2, expm1, moderate_exp, sigmoid, tanh};
pub use logarithm::{log, log1p, log2, pow};
pub use trigonometry::{cos, sin};

use crate::primitive::{fma_f64 as fma, rcp_approx, sqrt_f64};

/// 1.5 * 2^52. Adding it rounds to an integer, which is left in the sum's low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// To about an ulp, within the normal range of an `f32`. A division would branch for the rest.
#[inline(always)]
fn reciprocal(x: f64) -> f64 {
    let guess = f64::from(rcp_approx(x as f32));
    let shortfall = fma(-x, guess, 1.0);
    fma(guess, fma(shortfall, shortfall, shortfall), guess)
}

#[inline]
pub fn sqrt(x: f64) -> f64 {
    sqrt_f64(x)
}

#[inline]
pub fn rsqrt(x: f64) -> f64 {
    1.0 / sqrt_f64(x)
}

#[inline]
pub fn div(a: f64, b: f64) -> f64 {
    a / b
}
