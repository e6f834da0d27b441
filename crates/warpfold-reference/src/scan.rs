//! Works out a scan a stretch of a row at a time, so that a few positions of a long row need little memory.

use std::ops::Range;

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Prefix, ReductionId};

use crate::estimate::Estimate;
use crate::evaluator::{Context, Outcome, Reducer, Source, Work};
use crate::memo::Memo;
use crate::ragged::Extents;
use crate::reduce::MonoidReducer;
use crate::tape::{Demand, Points, Tape};

const STRETCH: u64 = 512;

/// How a scan's positions lie in the memo, whose "rows" are its stretches.
#[derive(Clone, Copy)]
pub struct Stretches {
    count: u64,
    prefix: Prefix,
}

impl Stretches {
    pub fn of(context: &Context, id: ReductionId) -> Option<Stretches> {
        let reduction = context.graph.reduction(id);
        Some(Stretches {
            count: context.numel(reduction.axis_set()).expect("the call was checked"),
            prefix: reduction.prefix?,
        })
    }

    /// The stretch and the place in it, of a row-major position within the kept axes and then the scanned ones.
    pub fn find(self, position: u64) -> (u64, usize) {
        let turn = self.flipped(position % self.count);
        (position / self.count * self.in_row() + turn / STRETCH, (turn % STRETCH) as usize)
    }

    fn in_row(self) -> u64 {
        self.count.div_ceil(STRETCH)
    }

    /// From a position along the axes to the turn at which the scan takes it, or back.
    fn flipped(self, number: u64) -> u64 {
        if self.prefix.is_reversed { self.count - 1 - number } else { number }
    }
}

pub struct ScanJob {
    id: ReductionId,
    stretches: Stretches,
    extents: Option<Extents>,
    elements: Tape,
    constants: Tape,
    /// For each row that has been started, the state before each of its stretches so far, from the first that has elements.
    checkpoints: FxHashMap<u64, Vec<MonoidReducer>>,
}

impl ScanJob {
    pub fn new(context: &Context, id: ReductionId, stretches: Stretches) -> ScanJob {
        let reduction = context.graph.reduction(id);
        let constants = Tape::new(context, MonoidReducer::new(context, reduction, 0).constants());
        let (extents, elements) =
            (Extents::of(context, Source::Reduction(id)), Tape::new(context, &reduction.elements));
        ScanJob { id, stretches, extents, elements, constants, checkpoints: FxHashMap::default() }
    }

    fn finish(&mut self, context: &Context, memo: &Memo, stretch: u64) -> Result<Outcome, Demand> {
        let Stretches { count, prefix } = self.stretches;
        let (row, number) = (stretch / self.stretches.in_row(), stretch % self.stretches.in_row());
        let extent = self.extents.as_mut().map_or(Ok(Some(0..count)), |it| it.find(context, memo, row))?;
        let Some(Range { start, end }) = extent else { return Ok(Outcome::Open) };
        let turns = if prefix.is_reversed { count - end..count - start } else { start..end };
        let (first, last) = (turns.start / STRETCH, turns.end / STRETCH);
        self.checkpoints.entry(row).or_insert_with(|| {
            let mut fresh = MonoidReducer::new(context, context.graph.reduction(self.id), end - start);
            fresh.bind(&|constant| *self.constants.root(constant).lane(0));
            vec![fresh]
        });
        let place = (number.clamp(first, last + 1) - first) as usize;
        for known in self.checkpoints[&row].len() - 1..place {
            let mut reducer = self.checkpoints[&row][known].clone();
            self.take(context, memo, [row, first + known as u64], &turns, &mut reducer, None)?;
            self.checkpoints.entry(row).or_default().push(reducer);
        }
        let (mut reducer, mut states) = (self.checkpoints[&row][place].clone(), Vec::new());
        self.take(context, memo, [row, number], &turns, &mut reducer, Some(&mut states))?;
        Ok(Outcome::State(states.into()))
    }

    /// Gives a reducer those of the row's `turns` that lie in a stretch, and lists the state at each turn of that if asked.
    fn take(
        &mut self,
        context: &Context,
        memo: &Memo,
        [row, number]: [u64; 2],
        turns: &Range<u64>,
        reducer: &mut MonoidReducer,
        mut states: Option<&mut Vec<Estimate>>,
    ) -> Result<(), Demand> {
        let (source, Stretches { count, prefix }) = (Source::Reduction(self.id), self.stretches);
        let (mut points, all) = (Points::new(context), number * STRETCH..count.min((number + 1) * STRETCH));
        let [start, end] = [turns.start, turns.end].map(|turn| turn.clamp(all.start, all.end.max(all.start)));
        let mut list = |reducer: &mut MonoidReducer, taken: u64, times: u64| {
            if let Some(states) = states.as_mut().filter(|_| times > 0) {
                states.extend(reducer.state(taken.min(turns.end) <= turns.start).repeat(times as usize));
            }
        };
        list(reducer, all.start, start - all.start);
        points.set(context, &context.kept_axes(source), &[row]);
        for turns in Vec::from_iter(start..end).chunks(self.elements.chunk_size()) {
            let positions: Vec<u64> = turns.iter().map(|&turn| self.stretches.flipped(turn)).collect();
            points.set(context, &context.graph.reduction(self.id).axes, &positions);
            self.elements.run(context, memo, &points)?;
            for (lane, &turn) in turns.iter().enumerate() {
                list(reducer, turn, prefix.is_exclusive.into());
                reducer.push(&self.elements, lane..lane + 1);
                list(reducer, turn + 1, (!prefix.is_exclusive).into());
            }
        }
        list(reducer, end, all.end.saturating_sub(end));
        Ok(())
    }
}

impl Work for ScanJob {
    fn advance(&mut self, context: &Context, memo: &mut Memo, rows: &mut Vec<u64>) -> Result<(), Demand> {
        self.constants.run(context, memo, &Points::new(context))?;
        while let Some(&stretch) = rows.last() {
            let outcome = self.finish(context, memo, stretch)?;
            memo.insert(Source::Reduction(self.id), stretch, outcome);
            rows.pop();
        }
        Ok(())
    }
}
