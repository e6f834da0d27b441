//! Sums a gradient over the axes that its value lacks.
//!
//! A value that has both an axis and its segments is only ever read at each position's own segment. So a sum over the segments
//! has one term, and a sum over the positions is one along a ragged axis.

use warpfold_ir::graph::{AxisId, AxisSet, Over};
use warpfold_ir::scalar::{Op, Type};

use super::row::total;
use super::{Adjoint, axes_of, look, node, val};
use crate::dsl::Val;
use crate::dsl::draft::Draft;
use crate::dsl::promotion::Domain;
use crate::dsl::recording::step;
use crate::dsl::value::compute;

/// An axis that is split at offsets, and the axes of a domain that a position along it decides.
#[derive(Clone, Copy)]
pub(super) struct Diagonal {
    pub whole: AxisSet,
    pub decided: AxisSet,
}

impl Draft {
    /// Those whose positions are not themselves decided.
    pub(super) fn diagonals(&self, domain: AxisSet) -> Vec<Diagonal> {
        let mut wholes: Vec<AxisSet> = self.segmentations().map(|it| self.leaf_set(&[it.1])).collect();
        wholes.retain(|&whole| {
            domain.includes(whole) && !self.with_their_segments(domain - whole).intersects(whole)
        });
        let diagonal =
            |whole: AxisSet| Diagonal { whole, decided: (self.with_their_segments(whole) - whole) & domain };
        wholes.into_iter().map(diagonal).filter(|it| !it.decided.is_empty()).collect()
    }
}

impl Diagonal {
    /// A value at each position's own segments.
    pub fn own(self, value: Val) -> Val {
        compute(|draft| {
            let mut id = draft.settle(value, Domain::Any)?;
            draft.take_own_segments(&mut [&mut id], self.whole, None);
            Ok(id)
        })
    }

    /// The segment along one of the decided axes, or -1.
    fn owner(self, segments: AxisId) -> Val {
        self.own(compute(|draft| Ok(draft.position(&[segments]))) + 1) - 1
    }

    /// Likewise a gradient, which is left out at a position that no segment has.
    pub fn flatten(self, adjoint: Adjoint) -> Adjoint {
        self.decided
            .iter()
            .fold(adjoint.map(|it| self.own(it)), |it, segments| it.only(self.owner(segments).ge(0)))
    }
}

impl Adjoint {
    /// Its sum over all of `domain` but `target`.
    pub(super) fn summed(mut self, mut domain: AxisSet, target: AxisSet) -> Adjoint {
        let mut done = AxisSet::EMPTY;
        let is_due = |it: &Diagonal, done: AxisSet| {
            !done.intersects(it.whole) && !target.includes(it.whole | it.decided)
        };
        while let Some(it) =
            look(|draft| draft.diagonals(domain).into_iter().find(|it| is_due(it, done))).flatten()
        {
            let kept = it.decided & target;
            (done, domain) = (done | it.whole, domain - (it.decided - kept));
            // Other summed positions may lie in the same segments, as the keys of attention do beside its queries.
            let beside = look(|draft| draft.diagonals(domain)).unwrap_or_default().into_iter();
            let beside = beside
                .filter(|other| other.decided.intersects(kept) && !(target | done).intersects(other.whole));
            let beside = beside.fold(AxisSet::EMPTY, |axes, other| axes | other.whole);
            if target.includes(it.whole) || kept.is_empty() {
                self = it.flatten(self);
            } else if let Some((members, segments)) =
                members_for(it.whole, kept).filter(|_| !target.intersects(it.whole) && beside.is_empty())
            {
                self = self.of_segments(members, domain - target - it.decided);
                domain = (domain & target) | AxisSet::of(segments);
            } else {
                // No one ragged axis has these rows, so each pair of a position and a segment is tested.
                let is_own = |axis: AxisId| it.owner(axis).eq(compute(|draft| Ok(draft.position(&[axis]))));
                self = kept.iter().fold(it.flatten(self), |adjoint, axis| adjoint.only(is_own(axis)));
                done = done | beside;
            }
        }
        let summed = domain - target;
        let this = self.without_padding(summed);
        let present = node(this.value).map_or(summed, axes_of) & summed;
        let [present, absent] = [present, summed - present].map(in_order);
        let this = if present.is_empty() {
            this
        } else {
            this.map(|it| total(Op::Add, it, &Over { axes: present, span: None }))
        };
        if absent.is_empty() {
            this
        } else {
            this.times(compute(|draft| Ok(draft.numel(&absent))).to_type(Type::F64))
        }
    }

    /// Its sum over `axes` within each segment of a ragged axis.
    fn of_segments(self, members: AxisId, axes: AxisSet) -> Adjoint {
        let this = self.without_padding(axes);
        let row = step(|draft| {
            let mut element = [draft.settle(this.value, Domain::Any)?];
            let (span, along) = (draft.settle_row(&[members], &mut element), draft.leaves(&[members]));
            Ok((element[0], along, span))
        });
        let Some((element, along, span)) = row else { return self };
        let inner = in_order(axes - along.iter().copied().collect());
        this.map(|_| total(Op::Add, val(element), &Over { axes: [along, inner].concat(), span }))
    }

    fn without_padding(self, summed: AxisSet) -> Adjoint {
        let lists = look(|draft| draft.lists.clone()).unwrap_or_default();
        lists
            .into_iter()
            .filter(|list| summed.contains(list.lane.id))
            .fold(self, |it, list| it.only(list.is_live()))
    }
}

/// The ragged axis of `whole` whose segments decide all of `kept`, and those segments.
fn members_for(whole: AxisSet, kept: AxisSet) -> Option<(AxisId, AxisId)> {
    look(|draft| {
        let suits = |it: &(AxisId, AxisId, AxisId, usize)| {
            draft.leaf_set(&[it.1]) == whole && draft.with_their_segments(AxisSet::of(it.2)).includes(kept)
        };
        draft.segmentations().find(suits).map(|it| (it.0, it.2))
    })?
}

pub(super) fn in_order(axes: AxisSet) -> Vec<AxisId> {
    look(|draft| draft.handles(axes).iter().map(|axis| axis.id).collect()).unwrap_or_default()
}
