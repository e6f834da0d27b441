//! A loop stops early where all that it folds is masked from some length on.

use warpfold_ir::graph::{NodeId, ReductionId};
use warpfold_size::Size;

use super::legality::Reason;
use super::{Dims, Mapping, Prefetch, Problem, Tile};

/// From `length / step`, rounded up, the positions along a dim add nothing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cutoff {
    pub length: NodeId,
    pub step: i64,
}

impl Problem {
    pub(super) fn can_stop_along(&self, dim: usize) -> bool {
        self.folds.iter().any(|&(id, _)| self.cutoff(id, dim).is_some())
    }

    /// Whether blocks share out rows that stop early.
    pub fn has_uneven_parts(&self) -> bool {
        self.all_dims().iter().any(|dim| self.dims[dim].is_split && self.can_stop_along(dim))
    }

    /// A row may have no bound but its own length, which is data.
    pub(super) fn check_endless_loops(&self, mapping: &Mapping) -> Result<(), Reason> {
        for dim in self.all_dims().iter().filter(|&dim| self.dims[dim].is_endless()) {
            let mut cutoffs = mapping.nest.cutoffs.iter().filter(|it| it.0 == dim);
            require!(
                !mapping.schedule.tiles[dim].is_spread()
                    && cutoffs.all(|it| it.1.is_some_and(|it| mapping.can_stop(self, dim, it))),
                "a loop with no bound must stop at its row's length"
            );
        }
        Ok(())
    }

    pub(super) fn cutoff(&self, id: ReductionId, dim: usize) -> Option<Cutoff> {
        let (indexing, it) = (&self.analysis.indexing, &self.dims[dim]);
        let limit = self.analysis.reductions[&id]
            .limit
            .filter(|_| self.fold(id).folded.contains(dim) && !it.is_scanned())?;
        let (position, inner) = (indexing.size_of(limit.position)?, *it.axes.last()?);
        let with = |inner_index: i64| {
            let index = |axis| Size::from(if axis == inner { inner_index } else { 0 });
            position.substitute(&|symbol| indexing.axis_of(symbol).map(index))
        };
        let step = indexing.facts.simplify(&(with(1) - with(0))).as_constant().filter(|&step| step > 0)?;
        let is_below = indexing.facts.prove_le(&(indexing.flatten(&it.axes) * step), position).is_proved();
        // One that is only a low digit of the position would hardly ever stop.
        (is_below && indexing.facts.interval(position).within(0, it.most.saturating_mul(step)))
            .then_some(Cutoff { length: limit.length, step })
    }
}

impl Mapping {
    /// Whether a loop can stop there. One whose threads keep in step needs the whole block to have the same length.
    pub fn can_stop(&self, problem: &Problem, dim: usize, cutoff: Cutoff) -> bool {
        let is_shared = |dim: usize| self.schedule.tiles[dim].lanes * self.schedule.tiles[dim].cluster == 1;
        let is_in_step = self.nest.meetings.iter().any(|meeting| meeting.open.contains(dim))
            || !self.windows.is_empty()
            || self.schedule.prefetch == Prefetch::Ahead;
        self.windows.iter().all(|window| window.trip.is_none())
            && (!is_in_step
                || (problem.dims_of_node(cutoff.length).iter().all(is_shared)
                    && !problem.dims[dim].is_ordered))
    }

    /// The dims along which every loop stops early, and blocks that meet do not wait for the one with the row's start.
    pub fn stopping(&self, problem: &Problem) -> Dims {
        let runs_on = self
            .nest
            .cutoffs
            .iter()
            .filter(|&&(dim, it)| it.is_none_or(|it| !self.can_stop(problem, dim, it)));
        self.looped - runs_on.map(|it| it.0).collect() - self.schedule.dims_where(Tile::is_shared)
    }
}
