//! The tuner's test data, and its comparison of one schedule's answer with another's.
//!
//! This is a guard against a broken candidate, not the error bound: it reads only windows of each output,
//! and a candidate that it wrongly refuses costs only speed.

use std::ops::Range;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use warpfold_ir::scalar::{DType, Scalar, Type};

/// A prime, so that no usual row length repeats the same row.
const PATTERN_ELEMENTS: u64 = 16381;
/// More would catch a fault that touches fewer elements, and make each candidate slower to check.
const WINDOWS: u64 = 8;
const WINDOW_BYTES: u64 = 8192;
/// How far two orders of summing may differ, as a share of an output's mean magnitude.
const REORDERING_SLACK: f64 = 1.0 / 512.0;

/// At most `bytes` of data to repeat over an input. Floats are positive, so that roots and logarithms
/// are defined, and integers are small, so that they serve as labels.
pub(super) fn pattern(dtype: DType, bytes: u64, seed: u64) -> Vec<u8> {
    let mut rng = SmallRng::seed_from_u64(seed);
    let elements = (0..PATTERN_ELEMENTS.min(bytes / u64::from(dtype.bytes())) * u64::from(dtype.count()))
        .map(|_| match dtype.widened() {
            Type::Bool => Scalar::bool(rng.random()),
            ty if ty.is_float() => Scalar::float(ty, rng.random_range(0.125..2.0)),
            ty => Scalar::int(ty, rng.random_range(0..100)),
        });
    Scalar::encode_all(dtype, elements)
}

/// The parts of an output that are compared: all of a small one, or windows from its start to its end.
pub(super) fn windows(dtype: DType, bytes: u64) -> Vec<Range<u64>> {
    if bytes <= WINDOWS * WINDOW_BYTES {
        return Vec::from_iter((bytes > 0).then_some(0..bytes));
    }
    let element = u64::from(dtype.bytes());
    let start = |window| (bytes - WINDOW_BYTES) * window / (WINDOWS - 1) / element * element;
    (0..WINDOWS).map(|window| start(window)..start(window) + WINDOW_BYTES).collect()
}

/// The first element of `found` that is too far from `expected`, as the pair of their values.
pub(super) fn mismatch(dtype: DType, expected: &[u8], found: &[u8]) -> Option<(Scalar, Scalar)> {
    if expected == found {
        return None;
    }
    let [expected, found] = [expected, found].map(|bytes| Vec::from_iter(Scalar::decode_all(dtype, bytes)));
    let magnitudes =
        expected.iter().map(|value| value.as_float().abs()).filter(|magnitude| magnitude.is_finite());
    let slack = REORDERING_SLACK * magnitudes.clone().sum::<f64>() / magnitudes.count().max(1) as f64;
    let close = |a: Scalar, b: Scalar| {
        let (x, y) = (a.as_float(), b.as_float());
        match dtype {
            _ if a == b || (x.is_nan() && y.is_nan()) => true,
            // A quantised value may round the other way.
            DType::I4X2 | DType::U4X2 | DType::I8 | DType::U8 => (x - y).abs() <= 1.0,
            _ if a.ty().is_float() => x.is_finite() && (x - y).abs() <= 2.0 * spacing(dtype, x) + slack,
            _ => false,
        }
    };
    expected.into_iter().zip(found).find(|&(a, b)| !close(a, b))
}

/// About the gap between neighbouring floats near `value`.
fn spacing(dtype: DType, value: f64) -> f64 {
    let (fraction_bits, least_exponent) = match dtype {
        DType::F4E2M1X2 => (1, 0),
        DType::F8E8M0 => (0, -127),
        DType::F8E5M2 => (2, -14),
        DType::F8E4M3 => (3, -6),
        DType::BF16 => (7, -126),
        DType::F16 => (10, -14),
        _ => (23, -126),
    };
    value.abs().max(2f64.powi(least_exponent)) / f64::from(1 << fraction_bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differs(expected: &[f32], found: &[f32]) -> bool {
        let bytes = |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
        mismatch(DType::F32, &bytes(expected), &bytes(found)).is_some()
    }

    #[test]
    fn rounding_passes_and_faults_do_not() {
        assert!(!differs(&[100.0, 1e-9, f32::NAN], &[100.001, -1e-9, -f32::NAN]));
        assert!(differs(&[100.0, 100.0], &[100.0, 99.0]));
        assert!(differs(&[1e-6, 2e-6], &[0.0, 0.0]));
        assert!(differs(&[1.0], &[f32::NAN]));
        assert!(differs(&[f32::INFINITY], &[1.0]));
        assert!(mismatch(DType::I64, &5000i64.to_le_bytes(), &5001i64.to_le_bytes()).is_some());
    }

    #[test]
    fn windows_reach_both_ends_on_whole_elements() {
        let found = windows(DType::F32, 1_000_004);
        assert_eq!((found[0].start, found[found.len() - 1].end), (0, 1_000_004));
        assert!(found.iter().all(|window| window.start % 4 == 0));
    }
}
