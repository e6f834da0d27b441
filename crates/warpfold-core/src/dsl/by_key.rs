//! Totals by key. Each is recorded as the reduction that defines it, which the compiler knows by its form.

use warpfold_ir::graph::AxisId;
use warpfold_ir::scalar::{Op, Type};

use super::lists::unlisted;
use super::promotion::Domain;
use super::recording::{as_one_step, step};
use super::value::compute;
use super::{Axis, Mistake, Val};

const EXACT_IN_F32: f64 = (1u32 << f32::MANTISSA_DIGITS) as f64;
/// A histogram's range past this is scaled down by it, so that no product overflows.
const HUGE_RANGE: f64 = (1u128 << 64) as f64;

/// # Totals by key
///
/// Each reduces over `axes` once for each position along `bins`, taking the elements whose integer `key` is that position. An
/// element whose key lies outside `bins` is skipped, and an empty bin has what an empty axis gives.
///
/// ```
/// # use warpfold::{F32, I32, Program};
/// # Program::build("embedding_gradient", |k| {
/// let (tokens, vocab, hidden) = (k.axis("tokens"), k.axis("vocab"), k.axis("hidden"));
/// let (dy, ids) = (k.input("dy", F32, [tokens, hidden]), k.input("ids", I32, [tokens]));
/// k.output("dtable", F32, [vocab, hidden], dy.sum_by(tokens, ids, vocab));
/// # }).unwrap();
/// ```
impl Val {
    /// The [sum](Self::sum) of each bin.
    #[track_caller]
    pub fn sum_by(self, axes: impl AsRef<[Axis]>, key: Val, bins: Axis) -> Val {
        let (axes, key) = over_positions(axes.as_ref(), key);
        bins.is_named_by(key, &[self], &axes).select(self.to_total(), 0).sum(axes)
    }

    /// The [greatest element](Self::max) of each bin.
    #[track_caller]
    pub fn max_by(self, axes: impl AsRef<[Axis]>, key: Val, bins: Axis) -> Val {
        let (axes, key) = over_positions(axes.as_ref(), key);
        let x = self.to_number().along(&axes);
        bins.is_named_by(key, &[x], &axes).select(x, x.identity_of(Op::Max)).max(axes)
    }

    /// The [least element](Self::min) of each bin.
    #[track_caller]
    pub fn min_by(self, axes: impl AsRef<[Axis]>, key: Val, bins: Axis) -> Val {
        let (axes, key) = over_positions(axes.as_ref(), key);
        let x = self.to_number().along(&axes);
        bins.is_named_by(key, &[x], &axes).select(x, x.identity_of(Op::Min)).min(axes)
    }

    /// The sum of each bin over its count, as a float.
    #[track_caller]
    pub fn mean_by(self, axes: impl AsRef<[Axis]>, key: Val, bins: Axis) -> Val {
        let (axes, key) = over_positions(axes.as_ref(), key);
        let (float, is_long) = (self.to_float().ty(), matches!(self.ty(), Type::I64 | Type::U64));
        // Narrow integers sum exactly, and wide ones might wrap.
        let total = if is_long { self.to_type(Type::F64) } else { self }.sum_by(&axes, key, bins);
        let total = if total.is_float() { total } else { total.to_type(Type::F64) };
        // The keys need not vary along every axis, and then each counts several times.
        let has_all = axes.iter().all(|&axis| key.axes_without(&[], &[axis]) != key.axes_without(&[], &[]));
        let one = Val::from(1).to_index();
        let ones = if has_all { one } else { one.repeated_like(self) };
        (total / ones.sum_by(axes, key, bins).to_type(total.ty())).to_type(float)
    }

    /// How many of these keys name each bin, as an `i64`.
    #[track_caller]
    pub fn bincount(self, axes: impl AsRef<[Axis]>, bins: Axis) -> Val {
        Val::from(1).to_type(Type::I64).sum_by(axes, self, bins)
    }

    /// How many elements lie in each of the equal bins that reach from `low` to `high`. The last includes `high`.
    #[track_caller]
    pub fn histogram(
        self,
        axes: impl AsRef<[Axis]>,
        bins: Axis,
        low: impl Into<Val>,
        high: impl Into<Val>,
    ) -> Val {
        let (low, high) = (low.into(), high.into());
        let is_short = [low, high].iter().all(|end| end.is_literal_within(EXACT_IN_F32));
        let ty = if self.is_float() || is_short { self.to_float().ty() } else { Type::F64 };
        let [x, low, high] = [self, low, high].map(|it| it.to_type(ty));
        let scale = (high - low).gt(HUGE_RANGE).select(Val::from(HUGE_RANGE.recip()).to_type(ty), 1.0);
        let [distance, range] = [x, high].map(|it| it * scale - low * scale);
        let (place, last) =
            ((distance * bins.length().to_type(ty) / range).to_type(Type::I64), bins.length() - 1);
        (x.ge(low) & x.le(high)).select(x.lt(high).select(place.minimum(last), last), -1).bincount(axes, bins)
    }
}

/// The same total, with any segments and their members as the one axis that they part. Otherwise each segment would have bins of its own.
#[track_caller]
pub(super) fn over_positions(axes: &[Axis], key: Val) -> (Vec<Axis>, Val) {
    let found = step(|draft| {
        let plain =
            |id: AxisId| axes.iter().copied().find(|&axis| axis.id == id && draft.list_of(axis).is_none());
        let mut all = draft.segmentations();
        Ok(all.find_map(|(members, whole, segments, _)| {
            Some([plain(members)?, plain(segments)?, Axis::of(draft.owner, Some(whole))])
        }))
    });
    let Some([members, segments, whole]) = found.flatten() else { return (axes.into(), key) };
    let others = axes.iter().copied().filter(|axis| ![members, segments].contains(axis));
    let key = as_one_step(|| {
        members.index().of_own_segments(&[]).ge(0).select(key.to_index().of_own_segments(&[whole]), -1)
    });
    ([whole].into_iter().chain(others).collect(), key)
}

impl Axis {
    /// Whether `key` is the position along these bins. Neither it, nor the `elements`, nor the reduced `axes` may have them.
    #[track_caller]
    pub(super) fn is_named_by(self, key: Val, elements: &[Val], axes: &[Axis]) -> Val {
        let (key, axes) = (compute(|draft| draft.index(key)), &unlisted(axes).0);
        step(|draft| {
            let (bins, mut used) = (draft.axis(self)?, draft.leaf_set(&draft.reduced_axes(axes)?));
            for &value in elements.iter().chain([&key]) {
                let value = draft.settle(value, Domain::Any)?;
                used = used | draft.graph.axes_of(value);
            }
            draft.check_undecided(bins, used, "the bins")?;
            draft.binned = draft.binned | draft.leaf_set(&[bins]);
            if used.intersects(draft.leaf_set(&[bins])) {
                Err(Mistake::OwnBins { axis: draft.axis_name(bins) })
            } else {
                Ok(())
            }
        });
        let key = key.index_after(|draft, key| {
            draft.take_positions_segments(&draft.reduced_axes(axes)?, key);
            Ok(())
        });
        key.eq(self.index())
    }
}
