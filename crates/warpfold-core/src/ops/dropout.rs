//! Dropout.

use crate::{Axis, F32, I32, Random, Val};

/// The values that half a random word can have.
const LEVELS: f64 = 65536.0;

/// Zeroes each element with the chance `p`, and scales the others by `1 / (1 - p)`.
///
/// `axes` are all that the mask varies along. The element at the row-major position `i` within them is dropped where half
/// `i % 2` of [word](Random) `i / 2`, the low half first, is under `p * 65536`. No mask is stored: for the backward pass, give the
/// gradient to this function with the same `random`.
#[track_caller]
pub fn dropout(x: Val, p: impl Into<Val>, axes: impl AsRef<[Axis]>, random: Random) -> Val {
    let (x, p) = (x.to_float(), p.into().cast(F32));
    let is_dropped = random.halves(axes.as_ref()).cast(I32).lt((p * LEVELS).ceil().cast(I32));
    is_dropped.select(0.0, x * (1.0 / (1.0 - p.cast(x.dtype())))).or_past_end(axes.as_ref(), 0.0)
}
