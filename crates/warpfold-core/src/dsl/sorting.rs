//! Sorts, and the elements at given ranks.

use warpfold_ir::graph::{AxisId, NamedOp, Part};
use warpfold_ir::scalar::Type;

use super::axis::numel;
use super::recording::{as_one_step, step};
use super::value::compute;
use super::{Axis, Mistake, Val};

/// # Order
///
/// A NaN is greater than any number, the zeros are equal, and equal elements keep their order. Past the end of an axis that is
/// [cut at a length](Axis::up_to), a sorted value is 0 and its index -1.
impl Val {
    /// The elements along an axis, least first.
    #[track_caller]
    pub fn sort(self, axis: Axis) -> Val {
        self.sorted(axis, false, Part::Value)
    }

    /// The elements along an axis, greatest first.
    #[track_caller]
    pub fn sort_descending(self, axis: Axis) -> Val {
        self.sorted(axis, true, Part::Value)
    }

    /// The `i64` index that each element of [`sort`](Self::sort) had.
    #[track_caller]
    pub fn argsort(self, axis: Axis) -> Val {
        self.sorted(axis, false, Part::Index)
    }

    /// The `i64` index that each element of [`sort_descending`](Self::sort_descending) had.
    #[track_caller]
    pub fn argsort_descending(self, axis: Axis) -> Val {
        self.sorted(axis, true, Part::Index)
    }

    /// The `k`th greatest element, counting from 1. The integer `k` may differ from row to row. A zero may lose its sign.
    ///
    /// For a `k` under 1 it is the type's greatest value, and for one past the row's length its least.
    #[track_caller]
    pub fn kth_largest(self, axes: impl AsRef<[Axis]>, k: impl Into<Val>) -> Val {
        self.reach(None, axes.as_ref(), k.into()).0
    }

    /// The middle element, or the lesser of the middle two. Of floats it is NaN if any is, or if there are none.
    #[track_caller]
    pub fn median(self, axes: impl AsRef<[Axis]>) -> Val {
        let (x, axes) = (self.to_number(), axes.as_ref());
        x.unless_undefined(axes, x.kth_largest(axes, numel(axes) / 2 + 1))
    }

    /// The float that lies the share `q` of the way through the sorted elements, interpolated between two of them. `q` is held
    /// between 0 and 1. It is NaN if any element is, or if there are none.
    #[track_caller]
    pub fn quantile(self, axes: impl AsRef<[Axis]>, q: impl Into<Val>) -> Val {
        let (x, axes, q) = (self.to_number(), axes.as_ref(), q.into().to_type(Type::F64));
        let place = q.clamp(0.0, 1.0) * (numel(axes) - 1).to_type(Type::F64);
        let nearest = |it: Val| x.kth_largest(axes, numel(axes) - it.to_type(Type::I64)).to_float();
        let [low, high] = as_one_step(|| [place.floor(), place.ceil()].map(nearest));
        let share = (place - place.floor()).to_type(low.ty());
        // In this form it overflows nowhere, and an infinite end gives no NaN beside a finite one.
        let between = low.eq(high).select(low, low * (1.0 - share) + high * share);
        x.to_float().unless_undefined(axes, q.is_nan().select(f64::NAN, between))
    }

    #[track_caller]
    fn unless_undefined(self, axes: &[Axis], found: Val) -> Val {
        if self.is_float() {
            (self.max(axes).is_nan() | numel(axes).eq(0)).select(f64::NAN, found)
        } else {
            found
        }
    }

    #[track_caller]
    fn sorted(self, axis: Axis, is_descending: bool, part: Part) -> Val {
        let is_bool = self.ty() == Type::Bool;
        let x = if is_bool { self.to_type(Type::I32) } else { self };
        let found = x.named(NamedOp::Sorted { is_descending, part }, &[axis], &[axis.index()]);
        let found = found.or_past_end(&[axis], if part == Part::Index { -1 } else { 0 });
        if is_bool && part == Part::Value { found.ne(0) } else { found }
    }

    /// The first element, greatest first, at which the running total of `weight` reaches `target`, and its index. The weights are
    /// `u32`s that total under 2^32, or else all 1.
    #[track_caller]
    pub(crate) fn reach(self, weight: Option<Val>, axes: &[Axis], target: Val) -> (Val, Val) {
        let target = compute(|draft| draft.count(target));
        step(|draft| {
            let (axes, target) = (draft.reduced_axes(axes)?, draft.index(target)?);
            let along = |axis: AxisId| match draft.ragged(axis) {
                Some(_) => draft.leaf_set(&[axis]),
                None => draft.with_their_segments(draft.leaf_set(&[axis])),
            };
            match axes.iter().find(|&&axis| draft.graph.axes_of(target).intersects(along(axis))) {
                Some(&axis) => Err(Mistake::OwnRank { axis: draft.axis_name(axis) }),
                None if weight.is_some() && draft.span(&axes).is_some_and(|span| span.owner.is_some()) => {
                    Err(Mistake::SampledSegments { axis: draft.axis_name(axes[0]) })
                }
                None => Ok(()),
            }
        });
        let weight = weight.unwrap_or(1.into()).to_type(Type::U32);
        let part = |part| self.named_with(NamedOp::Reach { part }, axes, &[weight], &[target]);
        as_one_step(|| (part(Part::Value), part(Part::Index)))
    }
}
