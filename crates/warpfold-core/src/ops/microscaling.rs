//! The 4-bit float formats, which have an 8-bit scale for each short block.
//!
//! Each takes the axis within a block, whose length it declares. [Split](Axis::split_by) the row by that to get the axis that the
//! scales lie along.

use crate::{Axis, F4E2M1X2, F8E4M3, F8E8M0, F32, Val};

const LARGEST_E2M1: f64 = 6.0;
const LEAST_E4M3: f64 = 1.0 / 512.0;

/// MXFP4 of the OCP microscaling specification: `(values, scale)` in e2m1 and e8m0, for blocks of 32.
///
/// The scale is `2^(floor(log2(greatest magnitude)) - 2)`, at least 2^-127, or NaN if the block has one. The values are
/// `x / scale`, rounded and saturated. [`dequantize`](super::dequantize) undoes it.
///
/// ```
/// # use warpfold::{BF16, F4E2M1X2, F8E8M0, Program, ops};
/// # Program::build("mxfp4", |k| {
/// let (rows, columns, block) = (k.axis("rows"), k.axis("columns"), k.axis("block"));
/// let blocks = columns.split_by(block);
/// let (values, scale) = ops::quantize_mxfp4(k.input("x", BF16, [rows, columns]), block);
/// k.output("values", F4E2M1X2, [rows, columns], values);
/// k.output("scale", F8E8M0, [rows, blocks], scale);
/// # }).unwrap();
/// ```
#[track_caller]
pub fn quantize_mxfp4(x: Val, block: Axis) -> (Val, Val) {
    let x = in_blocks(x, block, 32);
    // The power of two nearest to three quarters of a number is the greatest that does not pass it.
    let scale = ((x.abs_max(block) * 0.75).cast(F8E8M0) * 0.25).cast(F8E8M0).stop_gradient();
    ((x * (1.0 / scale)).or_past_end(&[block], 0.0).cast(F4E2M1X2), scale)
}

/// NVFP4: `(values, scale)` in e2m1 and e4m3, for blocks of 16, with one `f32` factor `global` for the whole tensor.
///
/// The scale is `greatest magnitude * (global / 6)`, held between 2^-9 and 448, or NaN if the block has one. The values are
/// `x * (global / scale)`, rounded and saturated. A `global` of `448 * 6` over the tensor's greatest magnitude uses all the range.
/// It is held below 2^118, so that a tensor of zeros gives zeros.
#[track_caller]
pub fn quantize_nvfp4(x: Val, block: Axis, global: impl Into<Val>) -> (Val, Val) {
    let (x, global) = (in_blocks(x, block, 16), bounded(global.into()));
    let scale = (x.abs_max(block) * (global / LARGEST_E2M1)).maximum(LEAST_E4M3).cast(F8E4M3).stop_gradient();
    ((x * (global / scale)).or_past_end(&[block], 0.0).cast(F4E2M1X2), scale)
}

/// The numbers that [`quantize_nvfp4`]'s results stand for.
#[track_caller]
pub fn dequantize_nvfp4(values: Val, scale: Val, global: impl Into<Val>) -> Val {
    values * (scale / bounded(global.into()))
}

/// Declares the length of a block, or of what `up_to` cut it from.
#[track_caller]
fn in_blocks(x: Val, block: Axis, length: usize) -> Val {
    block.padded().unwrap_or(block).exactly(length);
    x.cast(F32).or_past_end(&[block], 0.0)
}

/// A tensor of zeros has an infinite factor, and `global / scale` must stay finite.
#[track_caller]
fn bounded(global: Val) -> Val {
    global.cast(F32).minimum(2f64.powi(127) * LEAST_E4M3)
}
