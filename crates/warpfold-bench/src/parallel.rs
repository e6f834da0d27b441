//! The runtime's helpers for slow work, with panics as this crate's errors.

use anyhow::{Error, Result};
use warpfold_runtime::work;
pub use warpfold_runtime::work::core_count;

/// Runs `step`, so that a panic in the compiler costs one case and not the run.
pub fn guarded<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    work::guarded(step).map_err(Error::msg)?
}

/// Maps `items` on all cores, in order.
pub fn map<T: Sync, U: Send>(items: &[T], step: impl Fn(&T) -> Result<U> + Sync) -> Vec<Result<U>> {
    work::side_by_side(items, |item| guarded(|| step(item)))
}
