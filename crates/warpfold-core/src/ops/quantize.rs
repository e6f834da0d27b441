//! Quantisation with a scale found from the data.

use crate::dsl::{Mistake, report};
use crate::{Axis, DType, F32, F64, Val};

/// The least magnitude that a scale is taken from, so that a row of zeros has a usable one.
const LEAST_MAGNITUDE: f64 = 1e-12;

/// Symmetric quantisation to fp8, or to signed integers of 4, 8 or 16 bits. Gives `(values, scale)`, where `values * scale` is near `x`.
///
/// There is one scale for each run along `axes`: its greatest magnitude, or 1e-12 if that is more, over the
/// dtype's greatest value. The scale and each `x / scale` are correctly rounded `f32` divisions. For a scale per
/// group, [split](Axis::split_by) the axis and pass the inner part.
#[track_caller]
pub fn quantize(x: Val, axes: impl AsRef<[Axis]>, dtype: DType) -> (Val, Val) {
    let greatest = match dtype {
        DType::F8E4M3 => 448.0,
        DType::F8E5M2 => 57344.0,
        DType::I4X2 => 7.0,
        DType::I8 => f64::from(i8::MAX),
        DType::I16 => f64::from(i16::MAX),
        _ => {
            report(Mistake::WrongDType {
                op: "`quantize`",
                dtype,
                fix: "use f8e4m3, f8e5m2, i4x2, i8 or i16",
            });
            return (x, x);
        }
    };
    let live = |it: Val| it.or_past_end(axes.as_ref(), 0.0);
    let x = live(x.to_float());
    let peak = x.abs().max(&axes).maximum(LEAST_MAGNITUDE);
    if x.dtype() != F64 {
        let scale = peak / greatest;
        return (live(x / scale).round_to(dtype), scale);
    }
    // An f64 row goes by way of f32 too, unless that cannot hold it.
    let fits = peak.cast(F32).is_finite();
    let scale = fits.select(peak.cast(F32) / greatest, peak / greatest);
    (live(fits.select(x.cast(F32), x) / scale).cast(F32).round_to(dtype), scale)
}

/// The numbers that the results of [`quantize`] or [`quantize_mxfp4`](super::quantize_mxfp4) stand for.
#[track_caller]
pub fn dequantize(values: Val, scale: Val) -> Val {
    values.to_float() * scale
}
