//! Axes, and what can be declared of them.

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{self, AxisId, AxisSet, Condition, MAX_LENGTH};
use warpfold_ir::scalar::Op;

use super::draft::{AxisOrigin, Draft};
use super::length::length_symbol;
use super::limits::Limit;
use super::lists::{listed_numel, unlisted};
use super::promotion::Domain;
use super::ragged::in_two_stages;
use super::recording::{Owner, as_one_step, step};
use super::value::compute;
use super::{Mistake, Val};

/// An index that runs from zero up to a length. Values broadcast by which axes they have, not by position.
///
/// Wherever several axes are wanted, give one `Axis`, or an array, slice or `Vec` of them.
///
/// What is declared of a length is checked at each call, and lets the compiler do better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    pub(super) owner: Owner,
    pub(super) id: AxisId,
}

impl AsRef<[Axis]> for Axis {
    fn as_ref(&self) -> &[Axis] {
        std::slice::from_ref(self)
    }
}

impl Axis {
    /// Declares the length: an integer, or an expression of integers and other axes' [lengths](Self::length)
    /// in `+`, `-`, `*`, `/`, `%`, [`minimum`](Val::minimum) and [`maximum`](Val::maximum).
    #[track_caller]
    pub fn exactly(self, length: impl Into<Val>) -> Axis {
        let length = length.into();
        step(|draft| {
            let axis = draft.axis(self)?;
            let length = draft.size_of(draft.operand(length)?, axis)?;
            draft.equate(axis, length)
        });
        self
    }

    /// Declares the greatest length.
    #[track_caller]
    pub fn at_most(self, length: usize) -> Axis {
        step(|draft| {
            let axis = draft.axis(self)?;
            let reason = format!("axis {} is declared at most {length}", draft.axis_name(axis));
            let bound = i64::try_from(length).unwrap_or(MAX_LENGTH);
            draft.require(Condition::AtMost(length_symbol(axis), bound), reason);
            Ok(())
        });
        self
    }

    /// Declares that `factor` divides the length.
    #[track_caller]
    pub fn multiple_of(self, factor: usize) -> Axis {
        step(|draft| {
            let axis = draft.axis(self)?;
            let Ok(divisor @ 1..=MAX_LENGTH) = i64::try_from(factor) else {
                return Err(Mistake::BadFactor { axis: draft.axis_name(axis), factor });
            };
            let reason = format!("axis {} is declared a multiple of {factor}", draft.axis_name(axis));
            draft.require(Condition::MultipleOf(length_symbol(axis), divisor), reason);
            Ok(())
        });
        self
    }

    /// The position along this axis, as an `i64` value.
    #[track_caller]
    pub fn index(self) -> Val {
        if let Some(index) = as_one_step(|| self.listed_index()) {
            return index;
        }
        compute(|draft| {
            let axis = draft.any_axis(self)?;
            Ok(draft
                .span(&[axis])
                .map(|span| draft.graph.apply(Op::Sub, &[span.position, span.start]))
                .unwrap_or_else(|| draft.position(&[axis])))
        })
    }

    /// The length, as an `i64` value.
    #[track_caller]
    pub fn length(self) -> Val {
        numel(&[self])
    }

    /// The axis that a ragged one, or a member of a list, is a part of. Any other is its own.
    #[track_caller]
    fn whole(self) -> Axis {
        let of_list = |draft: &Draft| draft.list_of(self).map(|list| list.elements);
        let whole = step(|draft| {
            Ok(match of_list(draft) {
                Some(elements) => elements,
                None => draft.ragged(draft.any_axis(self)?).map_or(self.id, |it| it.whole),
            })
        });
        Axis::of(self.owner, whole)
    }

    /// The handle of what a step made, if it did.
    pub(super) fn of(owner: Owner, made: Option<AxisId>) -> Axis {
        made.map_or(Axis { owner: Owner::NOBODY, id: AxisId::new(0) }, |id| Axis { owner, id })
    }
}

/// The product of several axes' lengths.
#[track_caller]
pub(super) fn numel(axes: &[Axis]) -> Val {
    if let Some([inner, outer]) = in_two_stages(axes) {
        return numel(&inner).along(&outer).sum(outer);
    } else if let Some(numel) = listed_numel(axes) {
        return numel;
    }
    compute(|draft| {
        let axes = draft.reduced_axes(axes)?;
        let Some(span) = draft.span(&axes) else { return Ok(draft.numel(&axes)) };
        let (length, inner) = (draft.graph.apply(Op::Sub, &[span.end, span.start]), draft.numel(&axes[1..]));
        Ok(if axes.len() > 1 { draft.graph.apply(Op::Mul, &[length, inner]) } else { length })
    })
}

/// The row-major position within several axes. Ragged rows lie as far apart as their whole is long.
#[track_caller]
pub(super) fn position(axes: &[Axis]) -> Val {
    let plain = unlisted(axes).0;
    step(|draft| draft.distinct_axes(&plain, || "the axes".to_owned()));
    as_one_step(|| {
        let Some((outer, inner)) = axes.split_first() else { return Val::from(0).to_index() };
        inner.iter().fold(outer.index(), |outer, axis| outer * axis.whole().length() + axis.index())
    })
}

impl Val {
    /// The same value, which can be reduced along all the axes of another.
    #[track_caller]
    pub(crate) fn repeated_like(self, other: Val) -> Val {
        if other.axes_without(&[self], &[]).is_empty() { self } else { other.is_nan().select(self, self) }
    }

    /// The axes that it varies along, without those of some `values` and some `axes`.
    #[track_caller]
    pub(super) fn axes_without(self, values: &[Val], axes: &[Axis]) -> Vec<Axis> {
        let axes = &unlisted(axes).0;
        let left = step(|draft| {
            let (own, axes) =
                (draft.settle(self, Domain::Any)?, draft.distinct_axes(axes, || "the axes".to_owned())?);
            let mut left = draft.graph.axes_of(own) - draft.leaf_set(&axes);
            for &value in values {
                let value = draft.settle(value, Domain::Any)?;
                left = left - draft.graph.axes_of(value);
            }
            Ok(draft.handles(left))
        });
        left.unwrap_or_default()
    }
}

impl Draft {
    /// Of some unsplit axes, in the order that they were declared, and with the parts of a split one in theirs.
    pub fn handles(&self, axes: AxisSet) -> Vec<Axis> {
        let parts: AxisSet = self.origins.iter().flat_map(|origin| origin.parts).flatten().collect();
        let wholes =
            self.graph.axes.keys().filter(|&axis| !parts.contains(axis) && self.ragged(axis).is_none());
        let mut left = axes;
        let is_new = |axis: &AxisId| {
            let is_left = left.contains(*axis);
            left = left - AxisSet::of(*axis);
            is_left
        };
        self.leaves(&wholes.collect::<Vec<_>>())
            .into_iter()
            .filter(is_new)
            .map(|id| Axis { owner: self.owner, id })
            .collect()
    }

    /// A new axis, of unknown length.
    pub fn new_axis(&mut self, name: String) -> Result<AxisId, Mistake> {
        Limit::Axes.check(self.graph.axes.len() + 1)?;
        self.graph.lengths.push(name.clone());
        self.origins.push(AxisOrigin { line: self.line, parts: None, ragged: None });
        let length = length_symbol(self.graph.axes.next_key());
        Ok(self.graph.axes.push(graph::Axis { name, length }))
    }

    /// With any that is ragged first.
    pub fn reduced_axes(&self, axes: &[Axis]) -> Result<Vec<AxisId>, Mistake> {
        let mut axes = self.distinct_axes(axes, || "the reduced axes".to_owned())?;
        axes.sort_by_key(|&axis| self.ragged(axis).is_none());
        match axes.get(1).and_then(|&second| self.ragged(second)) {
            Some(_) => Err(Mistake::TwoRagged { axes: self.show_axes(axes[..2].iter().copied()) }),
            None => Ok(axes),
        }
    }
}
