//! Runs a tile loop: gives the thread its positions in each trip, and combines what the trips find.

use warpfold_ir::scalar::{Op, Type};
use warpfold_size::Size;

use super::Lowering;
use super::monoid::State;
use super::place::Position;
use super::repeat::Range;
use crate::algebra::Algebra;
use crate::space::{Count, Cover, MAX_BUFFERS, MAX_CHAIN};
use crate::tile::{self, Loop};

impl Lowering<'_> {
    pub fn run_loop(&mut self, it: &Loop) {
        let (dim, span, tile) =
            (it.dim, self.place.spans[it.dim].clone(), self.mapping.schedule.tiles[it.dim]);
        let jobs = || it.carried.iter().chain(&it.running);
        let (carried, mut running) = (self.running(&it.carried).len(), self.running(jobs()));
        for state in &mut running {
            state.products = self.mapping.chained_products(self.problem, state.reduction, dim);
        }
        let running = &running;
        let trip = |this: &mut Self, positions: Vec<Position>, before: &[State]| -> Vec<State> {
            this.place.positions[dim] = positions;
            this.define_states(&it.running, before.get(carried..).unwrap_or_default().to_vec());
            this.body(&it.body);
            jobs().flat_map(|job| this.states(job, &job.inputs)).collect()
        };
        let (run, repeats) = (self.run(dim), self.mapping.repeats[dim]);
        let covered = i64::from(tile.round() * repeats);
        let most = match tile.cover {
            Cover::Resident(_) => MAX_CHAIN,
            _ => self.code.bound(&self.program.geometry.shares[dim]).ceil_over(&covered),
        };
        // Nested loops round otherwise, and only some ranks' variants may know that there are few ranks.
        let is_of_ranks = self.problem.dims_of_ranks().contains(dim);
        let chain = |most: i64| if is_of_ranks { most.min(MAX_CHAIN) } else { most };
        let all = if span.is_exact { u32::MAX } else { 0 };
        let whole_end = (&run.end - run.stride * i64::from(repeats - 1)).maximum(0);
        let cutoff =
            it.cutoff.map(|(length, step)| self.cutoff(length, step, &self.problem.dims[dim].length));
        let cut = |end: &Size| cutoff.as_ref().map_or(end.clone(), |cutoff| end.minimum(cutoff));
        let totals = match it.range {
            tile::Range::Edges => trip(self, span.edges, &[]),
            _ if it.is_uniform => {
                let is_ordered = self.problem.dims[dim].is_ordered;
                let count = if is_ordered {
                    self.program.geometry.shares[dim].ceil_div(covered)
                } else {
                    (cut(&span.end) - &span.start).maximum(0).ceil_div(&run.step)
                };
                let range =
                    Range { start: 0.into(), end: self.code.bind(&count.minimum(most)), step: 1.into() };
                self.accumulate(&range, chain(most), running, &mut |this, number, before| {
                    let turn = if this.problem.dims[dim].is_reversed() && !it.running.is_empty() {
                        let turn = this.code.size(&(&range.end - 1 - number), Type::I64);
                        this.code.counter(turn, &range.end)
                    } else {
                        number.clone()
                    };
                    let origin =
                        if is_ordered { &span.start + number * &run.step } else { this.origin(dim, &turn) };
                    let positions = this.tile(dim, &run, &(&run.first - &span.start + &origin), all);
                    this.place.trips[dim] = Some((number.clone(), origin));
                    trip(this, positions, before)
                })
            }
            range => {
                let (start, end, known, most) = match range {
                    tile::Range::Whole => (run.first.clone(), self.code.bind(&whole_end), u32::MAX, most),
                    tile::Range::Tail => {
                        let done = (whole_end - &run.first).maximum(0).ceil_div(&run.step) * &run.step;
                        (self.code.bind(&(&run.first + done)), run.end.clone(), 1, 1)
                    }
                    // The loop's own test covers a trip's first vector.
                    _ => (run.first.clone(), run.end.clone(), all.max(1), most),
                };
                let end = if cutoff.is_some() { self.code.bind(&cut(&end)) } else { end };
                self.accumulate(
                    &Range { start, end, step: run.step.clone() },
                    chain(most),
                    running,
                    &mut |this, first, before| {
                        let positions = this.tile(dim, &run, first, known);
                        trip(this, positions, before)
                    },
                )
            }
        };
        self.place.trips[dim] = None;
        self.define_states(&it.carried, totals);
    }

    /// The position from which all the thread's rows are masked.
    fn cutoff(&mut self, length: tile::Value, step: i64, whole: &Size) -> Size {
        let (most, zero) = (whole * step, self.code.int(Type::I64, 0));
        let longest = self.values[length]
            .clone()
            .into_iter()
            .fold(zero, |all, one| self.code.apply(Op::Max, &[all, one]));
        let bound = self.code.size(&most, Type::I64);
        let longest = self.code.apply(Op::Min, &[longest, bound]);
        self.code.counter(longest, &(most + 1)).ceil_div(step)
    }

    /// Where the block's tile starts in a trip, which may be a few past the last.
    pub fn origin(&mut self, dim: usize, trip: &Size) -> Size {
        let (tile, blocks) = (&self.mapping.schedule.tiles[dim], &self.program.geometry.blocks[dim]);
        if tile.cover == Cover::Loop {
            return &self.place.spans[dim].start + trip * i64::from(tile.round() * self.mapping.repeats[dim]);
        }
        let number = self.code.size(&(&self.place.blocks[dim] + trip * blocks), Type::I64);
        let count = self.problem.dims[dim].length.ceil_div(i64::from(tile.extent()))
            + blocks * i64::from(MAX_BUFFERS + 1);
        self.code.counter(number, &count) * i64::from(tile.extent())
    }
}
