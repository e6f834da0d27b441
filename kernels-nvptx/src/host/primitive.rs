//! The host's model of the device's primitives.
//!
//! The approximate instructions round correctly here, and flush subnormals where the device's do. The
//! tests push them to the edge of what the hardware is allowed.

#[cfg(test)]
use super::tests::hardware::round;

/// An instruction whose result the hardware only approximates.
#[derive(Clone, Copy)]
pub(super) enum Approximate {
    Ex2,
    Lg2,
    Rcp,
    Rsqrt,
    Sqrt,
}

#[cfg(not(test))]
fn round(_: Approximate, exact: f64) -> f32 {
    exact as f32
}

fn flush(x: f32) -> f32 {
    if x.is_subnormal() { 0.0f32.copysign(x) } else { x }
}

pub fn ex2_approx(x: f32) -> f32 {
    flush(round(Approximate::Ex2, f64::from(flush(x)).exp2()))
}

pub fn lg2_approx(x: f32) -> f32 {
    round(Approximate::Lg2, f64::from(flush(x)).log2())
}

pub fn rcp_approx(x: f32) -> f32 {
    flush(round(Approximate::Rcp, f64::from(flush(x)).recip()))
}

pub fn rsqrt_approx(x: f32) -> f32 {
    round(Approximate::Rsqrt, f64::from(flush(x)).sqrt().recip())
}

pub fn sqrt_approx(x: f32) -> f32 {
    round(Approximate::Sqrt, f64::from(x).sqrt())
}

pub fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

pub fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

pub fn sqrt_f32(x: f32) -> f32 {
    x.sqrt()
}

pub fn sqrt_f64(x: f64) -> f64 {
    x.sqrt()
}

pub fn rint_f32(x: f32) -> f32 {
    x.round_ties_even()
}

pub fn rint_f64(x: f64) -> f64 {
    x.round_ties_even()
}

pub fn low_half(x: f64) -> u32 {
    x.to_bits() as u32
}

pub fn high_half(x: f64) -> u32 {
    (x.to_bits() >> 32) as u32
}

pub fn of_halves(low: u32, high: u32) -> f64 {
    f64::from_bits(u64::from(high) << 32 | u64::from(low))
}

/// Holds a number between 0 and 1. A NaN becomes 0.
pub fn saturate(x: f32) -> f32 {
    if x > 0.0 { x.min(1.0) } else { 0.0 }
}
