//! Builds branches and loops over ranges of sizes, and keeps the chain of combines in a long one short.

use warpfold_ir::graph::ReductionId;
use warpfold_ir::kernel::{Control, Value};
use warpfold_ir::scalar::Type;
use warpfold_size::{Interval, Size};

use super::Lowering;
use super::builder::Mask;
use super::monoid::{Combiner, State};
use crate::space::MAX_CHAIN;

/// `start`, `start + step` and so on, while below `end`. The start is not negative.
pub(super) struct Range {
    pub start: Size,
    pub end: Size,
    pub step: Size,
}

/// A state that a loop accumulates.
pub(super) struct Running {
    pub reduction: ReductionId,
    /// For each component, the first of the loop's states that has the same value there. Only that one carries it.
    pub owners: Vec<usize>,
}

impl Lowering<'_> {
    /// Builds a loop. `body` maps an index and the carried values to the next trip's.
    pub fn repeat(
        &mut self,
        range: &Range,
        initial: Vec<Value>,
        body: impl FnOnce(&mut Self, &Size, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let Range { start, end, step } = range;
        let facts = &self.code.facts;
        let last = facts.interval(end).max.map_or(1 << 62, |end| end.clamp(1, 1 << 62) as i64 - 1);
        let any_trip = start + step * self.problem.analysis.indexing.any_position();
        let (congruence, ty) =
            (facts.congruence(&any_trip), self.code.type_of(&(start.maximum(last) + step)));
        let ty = if self.code.type_of(end) == ty { ty } else { Type::I64 };
        let first = facts.interval(start).min.map_or(0, |first| first as i64);
        let bounds = [start, end, step].map(|size| self.code.size(size, ty));

        let open = self.code.open_loop(bounds, initial);
        // The range takes in the first index even if there is no trip, so that it is never empty.
        let index = self.code.symbol_for(open.index, Interval::new(first, last.max(first)), congruence);
        let next = body(self, &index, open.current.clone());
        self.code.close_loop(open, &next)
    }

    /// Builds a branch.
    pub fn only_where(&mut self, mask: Mask, body: impl FnOnce(&mut Self)) {
        let Some(holds) = mask else { return body(self) };
        self.code.open();
        body(self);
        self.code.close(Control::If(holds), Vec::new());
    }

    /// Combines the states that `body` gives on each of at most `trips` trips, in order.
    /// A long loop is cut into nested ones, so that no running state takes more than [`MAX_CHAIN`] steps.
    pub fn accumulate(
        &mut self,
        range: &Range,
        trips: i64,
        states: &[Running],
        body: &mut dyn FnMut(&mut Self, &Size) -> Vec<State>,
    ) -> Vec<State> {
        let mut inner_trips = 1;
        while !states.is_empty() && inner_trips < (trips - 1) / MAX_CHAIN + 1 {
            inner_trips *= MAX_CHAIN;
        }
        let outer =
            Range { start: range.start.clone(), end: range.end.clone(), step: &range.step * inner_trips };
        let places = |state: &Running| state.owners.clone().into_iter().zip(0..);
        let carried: Vec<(usize, usize)> = states
            .iter()
            .enumerate()
            .flat_map(|(own, state)| places(state).filter(move |it| it.0 == own))
            .collect();
        let flatten = |all: Vec<State>| {
            carried.iter().map(|&(state, component)| all[state][component]).collect::<Vec<Value>>()
        };
        let unflatten = |values: &[Value]| -> Vec<State> {
            let value = |place| values[carried.binary_search(&place).expect("its owner carries it")];
            states.iter().map(|state| places(state).map(value).collect()).collect()
        };
        let initial = flatten(states.iter().map(|it| self.identity(it.reduction)).collect());
        let totals = self.repeat(&outer, initial, |this, index, running| {
            let found = if inner_trips == 1 {
                body(this, index)
            } else {
                let end = this.code.bind(&(index + &outer.step).minimum(&range.end));
                this.accumulate(
                    &Range { start: index.clone(), end, step: range.step.clone() },
                    inner_trips,
                    states,
                    body,
                )
            };
            let pairs = states.iter().zip(unflatten(&running)).zip(found);
            flatten(
                pairs
                    .map(|((it, running), found)| {
                        this.combine_states(Combiner::Monoid(it.reduction), &running, &found)
                    })
                    .collect(),
            )
        });
        unflatten(&totals)
    }
}
