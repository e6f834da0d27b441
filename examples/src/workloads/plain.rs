//! Maths that several checks share, in plain `f64`.

use super::EPS;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn abs_max(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, x| x.abs().max(most))
}

pub fn zip_with(a: &[f64], b: &[f64], combine: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| combine(a, b)).collect()
}

pub fn rms_norm(x: &[f64], weight: &[f64]) -> Vec<f64> {
    let rms = (mean(&zip_with(x, x, |a, b| a * b)) + EPS).sqrt();
    zip_with(x, weight, |x, w| x / rms * w)
}

/// The inputs here are too small to overflow an `f64`.
pub fn log_sum_exp(values: &[f64]) -> f64 {
    values.iter().map(|x| x.exp()).sum::<f64>().ln()
}

/// Indices below `bound` that jump about, starting with the last.
pub fn scattered(count: usize, bound: usize) -> Vec<f64> {
    (0..count).map(|i| (bound - 1 - i * 7919 % bound) as f64).collect()
}

/// Lengths from `longest` down, most of them far shorter.
pub fn skewed(count: usize, longest: usize) -> Vec<usize> {
    (0..count).map(|row| longest.div_ceil(1 + row * 37 % 64)).collect()
}

/// The indices, greatest value first. The sort is stable, so the lower index wins a tie.
pub fn ranking(values: &[f64]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

/// Each element of the first half turns with its partner in the second.
pub fn rotated(x: &[f64], cos: &[f64], sin: &[f64]) -> Vec<f64> {
    let half = cos.len();
    let partner = |i: usize| if i < half { -x[i + half] } else { x[i - half] };
    (0..x.len()).map(|i| x[i] * cos[i % half] + partner(i) * sin[i % half]).collect()
}
