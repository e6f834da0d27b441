//! The tensor cores' product, with the truncations that an H100 is measured to make.

use warpfold_ir::kernel::QUAD;
use warpfold_ir::scalar::{DType, Scalar};

use crate::alu::{Lanes, each};

/// The bits that each term keeps below the greatest exponent among them.
const KEPT_BITS: i32 = 25;

/// As [`warpfold_ir::kernel::Mma`] defines it, from the registers of its rows, its column and its earlier sums in turn.
pub fn multiply(dtype: DType, operands: [&Lanes; 10]) -> [Lanes; 4] {
    let (quad, (rows, rest)) = (QUAD as usize, operands.split_at(4));
    let element = |word: u64, half: usize| Scalar::decode(dtype, word >> (16 * half)).as_float();
    std::array::from_fn(|sum| {
        each(|lane| {
            let (own, giver) = (lane / quad * quad, (lane % quad * 2 + sum % 2) * quad);
            let product = |term: usize| {
                let (seat, word, half) = (term / 4, term / 2 % 2, term % 2);
                let a = element(rows[sum / 2 + 2 * word][own + seat], half);
                let b = element(rest[word][giver + seat], half);
                (a * b, exponent(a, dtype) + exponent(b, dtype))
            };
            let before = f64::from(f32::from_bits(rest[2 + sum][lane] as u32));
            let terms: Vec<(f64, i32)> =
                (0..4 * quad).map(product).chain([(before, exponent(before, DType::F32))]).collect();
            truncated_sum(&terms).to_bits().into()
        })
    })
}

/// A subnormal number is not normalised first.
fn exponent(value: f64, dtype: DType) -> i32 {
    let least = if dtype == DType::F16 { -14 } else { f32::MIN_EXP - 1 };
    ((value.abs().to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32 - (f64::MAX_EXP - 1)).max(least)
}

fn truncated_sum(terms: &[(f64, i32)]) -> f32 {
    let greatest =
        terms.iter().filter(|it| it.0 != 0.0 && it.0.is_finite()).map(|it| it.1).max().unwrap_or(0);
    let unit = 2f64.powi(greatest - KEPT_BITS);
    let sum = terms.iter().map(|it| (it.0 / unit).trunc()).sum::<f64>() * unit + 0.0;
    let nearest = sum as f32;
    let is_past = f64::from(nearest).abs() > sum.abs() && sum.abs() < 2f64.powi(f32::MAX_EXP);
    f32::from_bits(nearest.to_bits() - u32::from(is_past))
}
