//! Softmax, and the other ops on scores.

use crate::{Axis, Val};

/// `exp(x) / sum(exp(x))`, without overflow.
///
/// An element of -inf gives 0. A row of nothing else, or with a NaN or +inf, is NaN.
#[track_caller]
pub fn softmax(x: Val, axes: impl AsRef<[Axis]>) -> Val {
    let (exponential, axes) = (x.below_max(axes.as_ref()).exp(), axes.as_ref().to_vec());
    let y = (exponential / exponential.sum(&axes)).or_past_end(&axes, 0.0);
    y.with_rule(&[x], move |g, _| g.minus(g.times(y).map(|it| it.sum(&axes))).times(y).within(&axes))
}

/// The logarithm of [`softmax`], accurate even where that underflows.
#[track_caller]
pub fn log_softmax(x: Val, axes: impl AsRef<[Axis]>) -> Val {
    let (shifted, axes) = (x.below_max(axes.as_ref()), axes.as_ref().to_vec());
    let y = (shifted - shifted.exp().sum(&axes).log()).or_past_end(&axes, f64::NEG_INFINITY);
    y.with_rule(&[x], move |g, _| {
        g.minus(g.map(|it| it.repeated_like(y).sum(&axes)).times(softmax(x, &axes))).within(&axes)
    })
}

/// The same as [`Val::logsumexp`].
#[track_caller]
pub fn logsumexp(x: Val, axes: impl AsRef<[Axis]>) -> Val {
    x.logsumexp(axes)
}

/// The gradient of [`softmax`]'s input, from its result `y` and that result's gradient `dy`.
#[track_caller]
pub fn softmax_backward(dy: Val, y: Val, axes: impl AsRef<[Axis]>) -> Val {
    (y * (dy - (dy * y).sum(&axes))).or_past_end(axes.as_ref(), 0.0)
}

/// The same as [`Val::top_k`]: the greatest elements and their indices, best first along `places`.
#[track_caller]
pub fn top_k(x: Val, axes: impl AsRef<[Axis]>, places: Axis) -> (Val, Val) {
    x.top_k(axes, places)
}
