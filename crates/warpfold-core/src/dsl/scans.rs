//! The library's scans, and the orders that a scan can take.

use warpfold_ir::graph::Prefix;
use warpfold_ir::scalar::Op;

use super::promotion::{Domain, apply};
use super::recording::as_one_step;
use super::{Axis, Monoid, Val};

/// An axis, and how a scan goes along it. An [`Axis`] alone stands for an inclusive scan from its start.
#[derive(Clone, Copy, Debug)]
pub struct Along {
    pub(super) axis: Axis,
    pub(super) prefix: Prefix,
}

impl From<Axis> for Along {
    fn from(axis: Axis) -> Along {
        Along { axis, prefix: Prefix::default() }
    }
}

impl Along {
    /// See [`Axis::reversed`].
    pub fn reversed(self) -> Along {
        Along { prefix: Prefix { is_reversed: !self.prefix.is_reversed, ..self.prefix }, ..self }
    }

    /// See [`Axis::exclusive`].
    pub fn exclusive(self) -> Along {
        Along { prefix: Prefix { is_exclusive: true, ..self.prefix }, ..self }
    }
}

impl Axis {
    /// For a scan from the last position to the first.
    pub fn reversed(self) -> Along {
        Along::from(self).reversed()
    }

    /// For a scan that leaves out each position's own element, and so starts with the identity.
    pub fn exclusive(self) -> Along {
        Along::from(self).exclusive()
    }
}

/// # Scans
///
/// Each gives, at every position along an axis, what its reduction gives for the elements up to there.
///
/// ```
/// # use warpfold::{F32, Program};
/// # Program::build("tails", |k| {
/// let n = k.axis("n");
/// k.output("sum_of_later", F32, [n], k.input("x", F32, [n]).cumsum(n.reversed().exclusive()));
/// # }).unwrap();
/// ```
impl Val {
    /// The running sum. Bools and integers are summed in 64 bits, and wrap.
    #[track_caller]
    pub fn cumsum(self, along: impl Into<Along>) -> Val {
        self.to_total().scan_by(Op::Add, 0.into(), along.into())
    }

    /// The running product. Bools and integers are multiplied in 64 bits, and wrap.
    #[track_caller]
    pub fn cumprod(self, along: impl Into<Along>) -> Val {
        self.to_total().scan_by(Op::Mul, 1.into(), along.into())
    }

    /// The greatest element so far. A NaN wins.
    #[track_caller]
    pub fn cummax(self, along: impl Into<Along>) -> Val {
        let number = self.to_number();
        number.scan_by(Op::Max, number.identity_of(Op::Max), along.into())
    }

    /// The least element so far. A NaN wins.
    #[track_caller]
    pub fn cummin(self, along: impl Into<Along>) -> Val {
        let number = self.to_number();
        number.scan_by(Op::Min, number.identity_of(Op::Min), along.into())
    }

    /// [`cummax`](Self::cummax), and the `i64` index where the scan first met it, or -1 before any element.
    #[track_caller]
    pub fn cummax_with_index(self, along: impl Into<Along>) -> (Val, Val) {
        self.scan_best(Op::Max, along.into())
    }

    /// [`cummin`](Self::cummin), and its index likewise.
    #[track_caller]
    pub fn cummin_with_index(self, along: impl Into<Along>) -> (Val, Val) {
        self.scan_best(Op::Min, along.into())
    }

    /// `log(cumsum(exp(self)))` without overflow. It is negative infinity for as long as the elements are.
    #[track_caller]
    pub fn logcumsumexp(self, along: impl Into<Along>) -> Val {
        // The greatest element, and the sum of `exp(element - greatest)`.
        let scaled = Monoid::new([f64::NEG_INFINITY, 0.0], |[a, a_sum], [b, b_sum]| {
            let (ratio, is_a) = (a.eq(b).select(1.0, (-(a - b).abs()).exp()), a.ge(b));
            [a.maximum(b), is_a.select(b_sum, a_sum) * ratio + is_a.select(a_sum, b_sum)]
        });
        // The same in one value, which costs more and has a derivative at ties.
        let log_of_sum = Monoid::new([f64::NEG_INFINITY], |[a], [b]| {
            let greatest = a.maximum(b).stop_gradient();
            [greatest
                .is_finite()
                .select(greatest + ((a - greatest).exp() + (b - greatest).exp()).log(), greatest)]
        });
        let (x, along) = (self.to_float(), along.into());
        as_one_step(|| {
            let [greatest, sum] = scaled.scan([x, 1.0.into()], along);
            (greatest + sum.log()).with_gradient_of(log_of_sum.scan([x], along)[0])
        })
    }

    #[track_caller]
    fn scan_by(self, op: Op, identity: Val, along: Along) -> Val {
        let monoid = Monoid::new([identity], move |[a], [b]| [apply(op, Domain::Any, &[a, b])]);
        as_one_step(|| monoid.commutative().scan([self], along)[0])
    }

    #[track_caller]
    fn scan_best(self, op: Op, along: Along) -> (Val, Val) {
        let x = self.to_number();
        let monoid = Monoid::new([x.identity_of(op), (-1).into()], move |[a, a_index], [b, b_index]| {
            let is_better = if op == Op::Max { b.gt(a) } else { b.lt(a) };
            let wins = is_better | (b.ne(b) & a.eq(a)) | a_index.lt(0);
            [apply(op, Domain::Any, &[a, b]), wins.select(b_index, a_index)]
        });
        as_one_step(|| {
            let [best, index] = monoid.scan([x, along.axis.index()], along);
            (best.with_gradient_of(x.scan_by(op, x.identity_of(op), along)), index)
        })
    }
}
