//! Inputs and checks that the training programs share.

use anyhow::{Result, ensure};

/// Numbers from -1 to 1 that an f32 holds exactly, so that the host and the device start from the same.
pub fn wave(count: usize, seed: usize) -> Vec<f64> {
    (0..count).map(|i| f64::from((i as f64 * 0.73 + (i * i % 13 + seed) as f64).sin() as f32)).collect()
}

pub fn l2_norm<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values.into_iter().map(|value| value * value).sum::<f64>().sqrt()
}

/// Allows for f32 rounding at the size of the largest value, since a small one may be a difference of large ones.
pub fn check_near(name: &str, found: &[f64], expected: &[f64]) -> Result<()> {
    ensure!(found.len() == expected.len(), "{name} has {} elements, not {}", found.len(), expected.len());
    let tolerance = 1e-5 * expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        ensure!(
            (found - expected).abs() <= tolerance,
            "{name}[{i}] is {found}, where plain loops give {expected}"
        );
    }
    Ok(())
}
