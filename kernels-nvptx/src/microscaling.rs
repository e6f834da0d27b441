//! Conversions between `f32` and two formats of the OCP microscaling specification: e2m1 elements and e8m0 scales.

use crate::primitive::{fma_f32, saturate};
use crate::real::select;

const NAN_SCALE: u32 = 0xff;
const EXPONENT_SHIFT: u32 = f32::MANTISSA_DIGITS - 1;
/// The bits of 2^-127, the least scale, and those that lie half way from any other scale to the next.
const HALF_STEP: u32 = 1 << (EXPONENT_SHIFT - 1);

/// The nearest e2m1 code, ties to even, saturating at ±6. A NaN becomes a zero.
#[inline]
pub fn encode_e2m1(x: f32) -> u32 {
    // The magnitudes up to 2, 4 and 6 have 4, 2 and 1 codes. Counted in subnormals, the sum rounds to its own bits.
    let share = |from: f32| saturate(fma_f32(x.abs(), 0.5, -0.5 * from));
    let code = share(0.0) * f32::from_bits(4);
    let code = fma_f32(share(4.0), f32::from_bits(1), fma_f32(share(2.0), f32::from_bits(2), code));
    code.to_bits() | (x.to_bits() >> 28 & 8)
}

/// The value of the e2m1 code in the low four bits. The format has no infinity and no NaN.
#[inline]
pub fn decode_e2m1(code: u32) -> f32 {
    let aligned = ((code & 8) << 28) | ((code & 7) << (EXPONENT_SHIFT - 1));
    f32::from_bits(aligned) * f32::from_bits(253 << EXPONENT_SHIFT)
}

/// The code of the power of two nearest to a magnitude, the greater of two as near, from 2^-127 to 2^127.
#[inline]
pub fn encode_e8m0(x: f32) -> u32 {
    let bits = x.abs().to_bits();
    let nearest = select(bits < HALF_STEP + HALF_STEP / 2, 0, (bits + HALF_STEP) >> EXPONENT_SHIFT);
    select(x.is_nan(), NAN_SCALE, nearest.min(NAN_SCALE - 1))
}

/// The value of the e8m0 code in the low byte.
#[inline]
pub fn decode_e8m0(code: u32) -> f32 {
    let code = code & 0xff;
    select(code == NAN_SCALE, f32::NAN, f32::from_bits((code << EXPONENT_SHIFT).max(HALF_STEP)))
}
