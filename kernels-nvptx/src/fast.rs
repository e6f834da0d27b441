//! The default `f32` functions: as few instructions as the stated bounds allow.

use core::f32::consts::{FRAC_1_PI, FRAC_PI_2, LN_2, LOG2_E, PI};

use crate::coefficients::{ATANH_F32, ERF_F32, ERFC_F32, EXPM1_F32, SIN_F32, TANH_F32};
use crate::large_angle;
use crate::primitive::{ex2_approx, fma_f32 as fma, lg2_approx, rcp_approx, rsqrt_approx, sqrt_approx};
use crate::real::{Real, select};

/// 2^24, which makes every subnormal normal. The approximate instructions read subnormals as zero.
const SUBNORMAL_SCALE: f32 = 16_777_216.0;

/// 1.5 * 2^23. Adding it rounds to an integer, which is left in the sum's low bits.
const ROUNDER: f32 = 12_582_912.0;

/// π/2 as a sum of three floats.
const HALF_PI: [f32; 3] = [FRAC_PI_2, -4.371139e-8, -1.7151245e-15];

#[inline]
pub fn exp(x: f32) -> f32 {
    ex2_approx(x * LOG2_E)
}

#[inline]
pub fn exp2(x: f32) -> f32 {
    ex2_approx(x)
}

#[inline]
pub fn expm1(x: f32) -> f32 {
    select(x.abs() < 0.7, x * fma(x, x.polynomial(EXPM1_F32), 1.0), exp(x) - 1.0)
}

#[inline]
pub fn log(x: f32) -> f32 {
    let (normal, was_scaled) = normalised(x);
    fma(lg2_approx(normal), LN_2, select(was_scaled, -24.0 * LN_2, 0.0))
}

#[inline]
pub fn log2(x: f32) -> f32 {
    let (normal, was_scaled) = normalised(x);
    let log = lg2_approx(normal);
    select(was_scaled, log - 24.0, log)
}

#[inline]
pub fn log1p(x: f32) -> f32 {
    select(is_near_one(1.0 + x), log1p_series(x), lg2_approx(1.0 + x) * LN_2)
}

#[inline]
pub fn sqrt(x: f32) -> f32 {
    sqrt_approx(x)
}

#[inline]
pub fn rsqrt(x: f32) -> f32 {
    let (normal, was_scaled) = normalised(x);
    let root = rsqrt_approx(normal);
    select(was_scaled, root * 4096.0, root)
}

#[inline]
pub fn tanh(x: f32) -> f32 {
    let far = fma(rcp_approx(1.0 + ex2_approx(x.abs() * (2.0 * LOG2_E))), -2.0, 1.0);
    select(x.abs() < 0.55, odd_series(x, TANH_F32), far.copysign(x))
}

#[inline]
pub fn sigmoid(x: f32) -> f32 {
    rcp_approx(1.0 + ex2_approx(x * -LOG2_E))
}

#[inline]
pub fn erf(x: f32) -> f32 {
    let near = fma(x, (x * x).polynomial(ERF_F32), x);
    let past_one = select(x.abs() < 4.0, x.abs() - 1.0, 3.0);
    let far = 1.0 - ex2_approx(past_one.polynomial(ERFC_F32));
    select(x.abs() >= 1.0, far.copysign(x), near)
}

#[inline]
pub fn sin(x: f32) -> f32 {
    shifted_sine(x, false)
}

#[inline]
pub fn cos(x: f32) -> f32 {
    shifted_sine(x, true)
}

#[inline]
pub fn pow(a: f32, b: f32) -> f32 {
    // A large exponent would magnify lg2's absolute error near 1 without limit.
    let log = select(is_near_one(a.abs()), log1p_series(a.abs() - 1.0) * LOG2_E, log2(a.abs()));
    a.signed_power(b, ex2_approx(b * log))
}

/// The scale is a power of two near the fourth root of `1 / b`, which keeps the reciprocal normal, and overflows or underflows
/// `a` only where the quotient does. All but the two last products depend on `b` alone, so divisions by one value share them.
#[inline]
pub fn div(a: f32, b: f32) -> f32 {
    const HIGH_EXPONENT_BITS: u32 = 0x7e00_0000;
    const AT_ONE: u32 = (!1f32.to_bits() & HIGH_EXPONENT_BITS) >> 2;
    let scale = f32::from_bits(((!b.to_bits() & HIGH_EXPONENT_BITS) >> 2) + (1f32.to_bits() - AT_ONE));
    (a * scale) * rcp_approx(b * scale)
}

/// `x` out of the subnormal range, and whether that took [`SUBNORMAL_SCALE`].
#[inline(always)]
fn normalised(x: f32) -> (f32, bool) {
    let is_tiny = x < f32::MIN_POSITIVE;
    (select(is_tiny, x * SUBNORMAL_SCALE, x), is_tiny)
}

/// Whether lg2's error at `x` is absolute instead of relative.
#[inline(always)]
fn is_near_one(x: f32) -> bool {
    (x > 0.5) & (x < 2.0)
}

/// `log(1 + x) = 2 atanh(x / (2 + x))`, for `x` from -0.5 to 1.
#[inline(always)]
fn log1p_series(x: f32) -> f32 {
    odd_series(x * rcp_approx(fma(x, 0.5, 1.0)), ATANH_F32)
}

/// `x + x³ P(x²)`, as a product so that zero keeps its sign.
#[inline(always)]
fn odd_series<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let square = x * x;
    x * fma(square, square.polynomial(coefficients), 1.0)
}

/// The sine of `x`, or of `x + π/2`. Removing whole half turns leaves one polynomial for both.
#[inline(always)]
fn shifted_sine(x: f32, add_quarter_turn: bool) -> f32 {
    let (rest, half_turns) = if x.abs() >= large_angle::THRESHOLD_F32 {
        let turn = large_angle::turn_f32(x).wrapping_add(u64::from(add_quarter_turn) << 62);
        let rest = (turn << 1) as i64 as f32 * (PI / (1u128 << 64) as f32);
        // The product with zero makes an infinite angle NaN.
        (fma(x, 0.0, rest), (turn.wrapping_add(1 << 62) >> 63) as u32)
    } else {
        let rounded =
            if add_quarter_turn { fma(x, FRAC_1_PI, 0.5) + ROUNDER } else { fma(x, FRAC_1_PI, ROUNDER) };
        let quarters = fma(rounded - ROUNDER, 2.0, if add_quarter_turn { -1.0 } else { 0.0 });
        let rest = fma(quarters, -HALF_PI[0], x);
        let rest = fma(quarters, -HALF_PI[2], fma(quarters, -HALF_PI[1], rest));
        (if add_quarter_turn { rest } else { select(x == 0.0, x, rest) }, rounded.to_bits())
    };
    let rest = f32::from_bits(rest.to_bits() ^ (half_turns << 31));
    odd_series(rest, SIN_F32)
}
