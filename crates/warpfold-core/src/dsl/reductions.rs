//! The library's arithmetic reductions. One that is a single op is a [`Monoid`], and the rest are named nodes.

use warpfold_ir::graph::NamedOp;
use warpfold_ir::scalar::{Op, Type};

use super::axis::numel;
use super::promotion::{Domain, apply};
use super::recording::as_one_step;
use super::value::compute;
use super::{Axis, Monoid, Val};

/// # Reductions
///
/// Each takes one axis or several, and its result no longer varies along them.
impl Val {
    /// The sum, or 0 of no elements. Bools and integers are summed in 64 bits, and wrap.
    #[track_caller]
    pub fn sum(self, axes: impl AsRef<[Axis]>) -> Val {
        self.to_total().reduce_by(Op::Add, 0.into(), axes.as_ref())
    }

    /// The product, or 1 of no elements. Bools and integers are multiplied in 64 bits, and wrap.
    #[track_caller]
    pub fn prod(self, axes: impl AsRef<[Axis]>) -> Val {
        self.to_total().reduce_by(Op::Mul, 1.into(), axes.as_ref())
    }

    /// The greatest element, or the type's least value of no elements. A NaN wins.
    ///
    /// For the greater of two values, see [`maximum`](Self::maximum).
    #[track_caller]
    pub fn max(self, axes: impl AsRef<[Axis]>) -> Val {
        let number = self.to_number();
        number.reduce_by(Op::Max, number.identity_of(Op::Max), axes.as_ref())
    }

    /// The least element, or the type's greatest value of no elements. A NaN wins.
    ///
    /// For the lesser of two values, see [`minimum`](Self::minimum).
    #[track_caller]
    pub fn min(self, axes: impl AsRef<[Axis]>) -> Val {
        let number = self.to_number();
        number.reduce_by(Op::Min, number.identity_of(Op::Min), axes.as_ref())
    }

    /// Whether any of these bools is true.
    #[track_caller]
    pub fn any(self, axes: impl AsRef<[Axis]>) -> Val {
        compute(|draft| draft.condition(self, "`any`")).reduce_by(Op::Or, false.into(), axes.as_ref())
    }

    /// Whether all of these bools are true.
    #[track_caller]
    pub fn all(self, axes: impl AsRef<[Axis]>) -> Val {
        compute(|draft| draft.condition(self, "`all`")).reduce_by(Op::And, true.into(), axes.as_ref())
    }

    /// The greatest magnitude, or 0 of no elements. A NaN wins. The least integer's does not fit its type, and
    /// saturates.
    #[track_caller]
    pub fn abs_max(self, axes: impl AsRef<[Axis]>) -> Val {
        let x = if self.ty().is_signed() { self.maximum(-self.identity_of(Op::Min)) } else { self };
        x.abs().max(axes).maximum(0)
    }

    /// The sum of the magnitudes, as a float.
    #[track_caller]
    pub fn l1_norm(self, axes: impl AsRef<[Axis]>) -> Val {
        self.to_float().abs().sum(axes)
    }

    /// The square root of the sum of the squares, as a float.
    #[track_caller]
    pub fn l2_norm(self, axes: impl AsRef<[Axis]>) -> Val {
        self.named(NamedOp::L2Norm, axes.as_ref(), &[])
    }

    /// The mean, as a float, or NaN of no elements.
    #[track_caller]
    pub fn mean(self, axes: impl AsRef<[Axis]>) -> Val {
        self.named(NamedOp::Mean, axes.as_ref(), &[])
    }

    /// The sum of the squared distances from the mean, divided by `n - correction`.
    ///
    /// `correction` is 0 for a population and 1 for a sample. The result is NaN where the divisor is not
    /// positive, or an element is not finite. It stays accurate when the mean is large.
    #[track_caller]
    pub fn var(self, axes: impl AsRef<[Axis]>, correction: impl Into<Val>) -> Val {
        self.spread(NamedOp::Variance, axes.as_ref(), correction.into())
    }

    /// The square root of [`var`](Self::var).
    #[track_caller]
    pub fn std(self, axes: impl AsRef<[Axis]>, correction: impl Into<Val>) -> Val {
        self.spread(NamedOp::Deviation, axes.as_ref(), correction.into())
    }

    /// The [variance](Self::var) and the mean, from one reduction.
    #[track_caller]
    pub fn var_mean(self, axes: impl AsRef<[Axis]>, correction: impl Into<Val>) -> (Val, Val) {
        let mean = if self.is_float() { NamedOp::Centre } else { NamedOp::Mean };
        (self.var(&axes, correction), self.named(mean, axes.as_ref(), &[]))
    }

    /// `log(sum(exp(self)))` in one pass and without overflow, or negative infinity of no elements.
    #[track_caller]
    pub fn logsumexp(self, axes: impl AsRef<[Axis]>) -> Val {
        self.to_float().named(NamedOp::LogSumExp, axes.as_ref(), &[])
    }

    #[track_caller]
    fn spread(self, op: NamedOp, axes: &[Axis], correction: Val) -> Val {
        let (x, divisor) = self.meeting(numel(axes).to_type(self.to_float().ty()) - correction);
        x.named(op, axes, &[divisor])
    }

    #[track_caller]
    fn reduce_by(self, op: Op, identity: Val, axes: &[Axis]) -> Val {
        let monoid = Monoid::new([identity], move |[a], [b]| [apply(op, Domain::Any, &[a, b])])
            .commutative()
            .with_fold(move |tile, [each]| [tile.total(op, Domain::Any, each)]);
        as_one_step(|| monoid.reduce([self], axes)[0])
    }

    /// The literal that `op` leaves any value of this type unchanged with.
    #[track_caller]
    pub(super) fn identity_of(self, op: Op) -> Val {
        Val::literal(op.identity(self.ty()))
    }

    #[track_caller]
    pub(super) fn to_number(self) -> Val {
        compute(|draft| draft.settle(self, Domain::Numbers))
    }

    #[track_caller]
    pub(super) fn to_total(self) -> Val {
        match self.ty() {
            Type::Bool | Type::I32 => self.to_type(Type::I64),
            Type::U32 => self.to_type(Type::U64),
            _ => self,
        }
    }
}
