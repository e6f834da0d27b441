//! Normalisations. For one with no weight or bias, pass the literal `1.0` or `0.0`.

use crate::{Axis, Val};

/// `x / sqrt(mean(x * x) + eps) * weight`.
#[track_caller]
pub fn rms_norm(x: Val, weight: impl Into<Val>, axes: impl AsRef<[Axis]>, eps: impl Into<Val>) -> Val {
    (x.normalised(false, axes.as_ref(), eps.into()) * weight).or_past_end(axes.as_ref(), 0.0)
}

/// `(x - mean) / sqrt(variance + eps) * weight + bias`, with the population variance.
#[track_caller]
pub fn layer_norm(
    x: Val,
    weight: impl Into<Val>,
    bias: impl Into<Val>,
    axes: impl AsRef<[Axis]>,
    eps: impl Into<Val>,
) -> Val {
    (x.normalised(true, axes.as_ref(), eps.into()) * weight + bias).or_past_end(axes.as_ref(), 0.0)
}

/// [`rms_norm`], and the `rstd` that [`rms_norm_backward`] takes: `1 / sqrt(mean(x * x) + eps)`. One reduction gives both.
#[track_caller]
pub fn rms_norm_with_stats(
    x: Val,
    weight: impl Into<Val>,
    axes: impl AsRef<[Axis]>,
    eps: impl Into<Val>,
) -> (Val, Val) {
    let eps = eps.into();
    (rms_norm(x, weight, &axes, eps), x.inverse_deviation(false, axes.as_ref(), eps))
}

/// [`layer_norm`], and the `mean` and `rstd` that [`layer_norm_backward`] takes. One reduction gives all three.
#[track_caller]
pub fn layer_norm_with_stats(
    x: Val,
    weight: impl Into<Val>,
    bias: impl Into<Val>,
    axes: impl AsRef<[Axis]>,
    eps: impl Into<Val>,
) -> (Val, Val, Val) {
    let eps = eps.into();
    (
        layer_norm(x, weight, bias, &axes, eps),
        x.var_mean(&axes, 0).1,
        x.inverse_deviation(true, axes.as_ref(), eps),
    )
}

/// A [`layer_norm`] over each group of channels together with the `spatial` axes.
///
/// It [splits](Axis::split_into) `channels` into `groups`. The weight and bias usually vary along `channels`.
#[track_caller]
pub fn group_norm(
    x: Val,
    weight: impl Into<Val>,
    bias: impl Into<Val>,
    channels: Axis,
    groups: Axis,
    spatial: impl AsRef<[Axis]>,
    eps: impl Into<Val>,
) -> Val {
    layer_norm(x, weight, bias, [&[channels.split_into(groups)], spatial.as_ref()].concat(), eps)
}

/// What [`batch_stats`] finds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BatchStats {
    /// The mean.
    pub mean: Val,
    /// The population variance, which normalises the batch.
    pub variance: Val,
    /// The unbiased variance, which updates a running one.
    pub sample_variance: Val,
}

/// The statistics of batch normalisation, from one reduction. `axes` are all but the channels.
#[track_caller]
pub fn batch_stats(x: Val, axes: impl AsRef<[Axis]>) -> BatchStats {
    let (variance, mean) = x.var_mean(&axes, 0);
    BatchStats { mean, variance, sample_variance: x.var(axes, 1) }
}

/// The gradients of [`rms_norm`]'s `x` and `weight`, from the gradient `dy` of its result.
///
/// `rstd` is the forward pass's `1 / sqrt(mean(x * x) + eps)` over `axes`, and `rows` are the other axes.
#[track_caller]
pub fn rms_norm_backward(
    dy: Val,
    x: Val,
    weight: impl Into<Val>,
    rstd: Val,
    rows: impl AsRef<[Axis]>,
    axes: impl AsRef<[Axis]>,
) -> (Val, Val) {
    let (normal, gradient) = (x * rstd, dy.to_float() * weight);
    let dx = (gradient - normal * (gradient * normal).mean(&axes)) * rstd;
    let live = |it: Val| it.or_past_end(axes.as_ref(), 0.0);
    (live(dx), live(dy * normal).sum(rows))
}

/// The gradients of [`layer_norm`]'s `x`, `weight` and `bias`, from the gradient `dy` of its result.
///
/// `mean` and `rstd`, which is `1 / sqrt(variance + eps)`, are the forward pass's over `axes`. `rows` are the
/// other axes.
#[track_caller]
pub fn layer_norm_backward(
    dy: Val,
    x: Val,
    weight: impl Into<Val>,
    mean: Val,
    rstd: Val,
    rows: impl AsRef<[Axis]>,
    axes: impl AsRef<[Axis]>,
) -> (Val, Val, Val) {
    let (normal, gradient) = ((x - mean) * rstd, dy.to_float() * weight);
    let dx = (gradient - gradient.mean(&axes) - normal * (gradient * normal).mean(&axes)) * rstd;
    let live = |it: Val| it.or_past_end(axes.as_ref(), 0.0);
    (live(dx), live(dy * normal).sum(&rows), live(dy).sum(rows))
}
