//! Cross entropy against class labels.

use crate::dsl::Adjoint;
use crate::{Axis, Val};

/// The label that is ignored unless another is named, as in PyTorch.
const DEFAULT_IGNORED: i64 = -100;

/// The loss of each row: `logsumexp(logits) - logits[label]`. [`CrossEntropy`] has options and the gradient.
///
/// A label of -100 gives 0. Any other label outside `classes` gives NaN, and reads nothing.
#[track_caller]
pub fn cross_entropy(logits: Val, labels: Val, classes: Axis) -> Val {
    CrossEntropy::new(logits, labels, classes).loss()
}

/// [`cross_entropy`] with options, and its gradient. The loss and the gradient share one reduction.
///
/// ```
/// # use warpfold::{BF16, F32, I64, Program, ops::CrossEntropy};
/// # Program::build("cross_entropy", |k| {
/// let (tokens, classes) = (k.axis("tokens"), k.axis("classes"));
/// let logits = k.inout("logits", BF16, [tokens, classes]);
/// let entropy = CrossEntropy::new(logits.read(), k.input("labels", I64, [tokens]), classes).smoothing(0.1);
/// k.output("loss", F32, [tokens], entropy.loss());
/// logits.write(entropy.gradient() * k.input("loss_scale", F32, []));
/// # }).unwrap();
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct CrossEntropy {
    logits: Val,
    labels: Val,
    classes: Axis,
    ignored: Val,
    smoothing: Option<Val>,
}

impl CrossEntropy {
    /// `logits` vary along `classes`, and each integer label is a position along it.
    #[track_caller]
    pub fn new(logits: Val, labels: Val, classes: Axis) -> CrossEntropy {
        // Adding a constant to a row changes nothing, and integers lose less as floats once they are near zero.
        let logits = if logits.is_float() { logits.along(&[classes]) } else { logits.below_max(&[classes]) };
        let labels = labels.to_index();
        CrossEntropy { logits, labels, classes, ignored: DEFAULT_IGNORED.into(), smoothing: None }
    }

    /// Names the label whose rows have no loss and no gradient, in place of -100.
    pub fn ignore(self, label: impl Into<Val>) -> CrossEntropy {
        CrossEntropy { ignored: label.into(), ..self }
    }

    /// Spreads this share of the target evenly over all the classes.
    pub fn smoothing(self, share: impl Into<Val>) -> CrossEntropy {
        CrossEntropy { smoothing: Some(share.into()), ..self }
    }

    /// The loss of each row.
    #[track_caller]
    pub fn loss(self) -> Val {
        let CrossEntropy { logits, labels, classes, ignored, smoothing } = self;
        let ((peak, total), chosen) = (self.normaliser(), logits.gather(classes, labels, f64::NAN));
        let mut shortfall = peak - chosen;
        if let Some(share) = smoothing {
            // The logits are averaged as distances from one that is known before the row is read. Halves of those
            // cannot overflow.
            let origin = chosen.is_finite().select(chosen, 0.0) * -0.5;
            let (top, mean) = (peak * 0.5 + origin, (logits * 0.5 + origin).mean(classes));
            let smoothed = (top - share * mean) * 2.0;
            // With no share, a masked class's negative infinity must not reach the product.
            shortfall = (share.eq(0) | !chosen.is_finite()).select(shortfall, smoothed);
        }
        let of_share = move || labels.eq(ignored).select(0.0, -(logits - chosen).mean(classes));
        let rule = move |g: Adjoint, input: usize| {
            g.times(if input == 0 { self.gradient() } else { of_share() }).leaving_out_zeros()
        };
        labels
            .eq(ignored)
            .select(0.0, shortfall + total.log())
            .with_rule(&[logits, smoothing.unwrap_or(0.0.into())], rule)
    }

    /// The gradient of each row's loss with respect to its logits. It is NaN for a label outside the classes.
    #[track_caller]
    pub fn gradient(self) -> Val {
        let CrossEntropy { logits, labels, classes, ignored, smoothing } = self;
        let (peak, total) = self.normaliser();
        let scale = classes.holds(labels).select(1.0 / total, f64::NAN);
        let (mut gradient, mut at_label) = ((logits - peak).exp() * scale, Val::from(1.0));
        if let Some(share) = smoothing {
            gradient -= share / classes.length().cast(logits.dtype());
            at_label -= share;
        }
        labels
            .eq(ignored)
            .select(0.0, classes.index().eq(labels).select(gradient - at_label, gradient))
            .or_past_end(&[classes], 0.0)
    }

    /// `logsumexp` is `peak + log(total)`, but at large logits that sum would round its second term away.
    #[track_caller]
    fn normaliser(self) -> (Val, Val) {
        let peak = self.logits.max(self.classes);
        (peak, peak.is_finite().select((self.logits - peak).exp().sum(self.classes), 1.0))
    }
}
