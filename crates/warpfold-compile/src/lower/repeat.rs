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
    /// If a trip's products go straight into it, how many there are.
    pub products: Option<u32>,
}

impl Running {
    /// The state and the component of each value that some states have, in order.
    pub fn owned(states: &[Running]) -> Vec<(usize, usize)> {
        let places = |(own, state): (usize, &Running)| {
            state.owners.clone().into_iter().zip(0..).filter(move |it| it.0 == own)
        };
        states.iter().enumerate().flat_map(places).collect()
    }

    /// The states that have those values.
    pub fn spread(states: &[Running], values: &[Value]) -> Vec<State> {
        let owned = Running::owned(states);
        let value = |place| values[owned.binary_search(&place).expect("its owner has it")];
        states.iter().map(|state| state.owners.iter().copied().zip(0..).map(value).collect()).collect()
    }
}

/// Gives a trip's states, from its index and the states of all the trips before it.
pub(super) type Trip<'t, 'a> = &'t mut dyn FnMut(&mut Lowering<'a>, &Size, &[State]) -> Vec<State>;

impl<'a> Lowering<'a> {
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

    /// Builds a loop of at least one trip. `body` maps the carried values to the next trip's, and says if there is one.
    pub fn repeat_while(
        &mut self,
        initial: Vec<Value>,
        body: impl FnOnce(&mut Self, &[Value]) -> (Vec<Value>, Value),
    ) -> Vec<Value> {
        self.code.open();
        let current = self.code.fresh_like(&initial);
        let (next, again) = body(self, &current);
        self.code.close_carrying(Control::While(again), [&initial, &current, &next])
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
        body: Trip<'_, 'a>,
    ) -> Vec<State> {
        let mut inner_trips = 1;
        while !states.is_empty() && inner_trips < (trips - 1) / MAX_CHAIN + 1 {
            inner_trips *= MAX_CHAIN;
        }
        let outer =
            Range { start: range.start.clone(), end: range.end.clone(), step: &range.step * inner_trips };
        let owned = Running::owned(states);
        let flatten = |all: Vec<State>| {
            owned.iter().map(|&(state, component)| all[state][component]).collect::<Vec<Value>>()
        };
        let join = |this: &mut Self, earlier: &[State], later: &[State]| -> Vec<State> {
            let pairs = states.iter().zip(earlier).zip(later);
            pairs
                .map(|((it, earlier), later)| match it.products {
                    Some(count) => vec![this.add_chain(earlier[0], later[0], count)],
                    None => this.combine_states(Combiner::Monoid(it.reduction), earlier, later),
                })
                .collect()
        };
        let initial = flatten(states.iter().map(|it| self.identity(it.reduction)).collect());
        let totals = self.repeat(&outer, initial, |this, index, running| {
            let running = Running::spread(states, &running);
            let found = if inner_trips == 1 {
                body(this, index, &running)
            } else {
                let end = this.code.bind(&(index + &outer.step).minimum(&range.end));
                let inner = Range { start: index.clone(), end, step: range.step.clone() };
                this.accumulate(&inner, inner_trips, states, &mut |this, index, before| {
                    let before = join(this, &running, before);
                    body(this, index, &before)
                })
            };
            flatten(join(this, &running, &found))
        });
        Running::spread(states, &totals)
    }
}
