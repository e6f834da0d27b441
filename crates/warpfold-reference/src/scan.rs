//! Works out a scan a stretch of a row at a time, so that a few positions of a long row need little memory.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Prefix, ReductionId};

use crate::evaluator::{Context, Outcome, Reducer, Source, Work};
use crate::memo::Memo;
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
    elements: Tape,
    constants: Tape,
    fresh: MonoidReducer,
    /// For each row that has been started, the state after each of its stretches so far.
    checkpoints: FxHashMap<u64, Vec<MonoidReducer>>,
}

impl ScanJob {
    pub fn new(context: &Context, id: ReductionId, stretches: Stretches) -> ScanJob {
        let reduction = context.graph.reduction(id);
        let fresh = MonoidReducer::new(context, reduction, stretches.count);
        let (elements, constants) =
            (Tape::new(context, &reduction.elements), Tape::new(context, fresh.constants()));
        ScanJob { id, stretches, elements, constants, fresh, checkpoints: FxHashMap::default() }
    }

    /// Takes one stretch, whose checkpoint is known. Only one that `is_wanted` has its states worked out.
    fn take(
        &mut self,
        context: &Context,
        memo: &mut Memo,
        [row, number]: [u64; 2],
        is_wanted: bool,
    ) -> Result<(), Demand> {
        let (source, Stretches { count, prefix }) = (Source::Reduction(self.id), self.stretches);
        let known = self.checkpoints.get(&row).map_or(&[][..], Vec::as_slice);
        let mut reducer = number.checked_sub(1).map_or(&self.fresh, |last| &known[last as usize]).clone();
        let (mut points, mut states, is_new) =
            (Points::new(context), Vec::new(), known.len() as u64 == number);
        points.set(context, &context.kept_axes(source), &[row]);
        let turns: Vec<u64> = (number * STRETCH..count.min((number + 1) * STRETCH)).collect();
        for turns in turns.chunks(self.elements.chunk_size()) {
            let positions: Vec<u64> = turns.iter().map(|&turn| self.stretches.flipped(turn)).collect();
            points.set(context, &context.graph.reduction(self.id).axes, &positions);
            self.elements.run(context, memo, &points)?;
            for (lane, &turn) in turns.iter().enumerate() {
                states.extend(
                    (is_wanted && prefix.is_exclusive)
                        .then(|| reducer.state(turn == 0))
                        .into_iter()
                        .flatten(),
                );
                reducer.push(&self.elements, lane..lane + 1);
                states.extend(
                    (is_wanted && !prefix.is_exclusive).then(|| reducer.state(false)).into_iter().flatten(),
                );
            }
        }
        if is_wanted {
            memo.insert(source, row * self.stretches.in_row() + number, Outcome::State(states.into()));
        }
        if is_new && number + 1 < self.stretches.in_row() {
            self.checkpoints.entry(row).or_default().push(reducer);
        }
        Ok(())
    }
}

impl Work for ScanJob {
    fn advance(&mut self, context: &Context, memo: &mut Memo, rows: &mut Vec<u64>) -> Result<(), Demand> {
        self.constants.run(context, memo, &Points::new(context))?;
        self.fresh.bind(&|constant| *self.constants.root(constant).lane(0));
        while let Some(&stretch) = rows.last() {
            let (row, number) = (stretch / self.stretches.in_row(), stretch % self.stretches.in_row());
            for earlier in self.checkpoints.get(&row).map_or(0, Vec::len) as u64..number {
                self.take(context, memo, [row, earlier], false)?;
            }
            self.take(context, memo, [row, number], true)?;
            rows.pop();
        }
        Ok(())
    }
}
