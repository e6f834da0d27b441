//! Gives a reducer the elements of some rows. They are worked out a chunk to a core, and taken in order.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use warpfold_ir::graph::NodeId;

use crate::evaluator::{Context, Reducer, Source, Work};
use crate::memo::Memo;
use crate::tape::{Demand, Points, Tape};

/// With fewer chunks left than this, waking other threads costs more than it saves.
const LEAST_SHARED_CHUNKS: u128 = 8;
const CHUNKS_PER_THREAD: usize = 4;

/// How many threads of the process are inside a job.
static BUSY: AtomicUsize = AtomicUsize::new(0);

/// Counts its thread among those.
struct Busy;

impl Busy {
    fn new() -> Busy {
        BUSY.fetch_add(1, Ordering::Relaxed);
        Busy
    }

    /// How many of the chunks that are `left` to take at once. Sharing them out pays only while cores are idle.
    fn chunks(&self, left: u128) -> usize {
        match rayon::current_num_threads() / BUSY.load(Ordering::Relaxed) {
            threads if threads < 2 || left < LEAST_SHARED_CHUNKS => 1,
            threads => left.min((threads * CHUNKS_PER_THREAD) as u128) as usize,
        }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY.fetch_sub(1, Ordering::Relaxed);
    }
}

pub struct Job {
    rows: Rows,
    roots: Vec<NodeId>,
    chunks: Vec<Chunk>,
    constants: Tape,
    reducer: Box<dyn Reducer>,
    /// How many elements, of all the rows and passes together, have been given to the reducer.
    done: u128,
}

#[derive(Clone, Copy)]
struct Rows {
    source: Source,
    /// The elements of each.
    count: u64,
    /// How often each is worked out. One that fits a chunk serves all the reducer's passes.
    passes: u64,
}

/// Part of a long row, or several short ones.
struct Chunk {
    elements: Tape,
    /// Each row, its lanes, and whether they end a pass.
    runs: Vec<(u64, Range<usize>, bool)>,
}

impl Job {
    pub fn new(context: &Context, source: Source) -> Job {
        let (over, elements) = context.row_of(source);
        let count = context.numel(over.axis_set()).expect("the call was checked");
        let reducer = context.reducer(source, count);
        let roots = [elements, reducer.further_elements()].concat();
        let chunk = Chunk::new(context, &roots);
        let passes = if count <= chunk.elements.chunk_size() as u64 { 1 } else { reducer.passes() };
        let (rows, constants) = (Rows { source, count, passes }, Tape::new(context, reducer.constants()));
        Job { rows, roots, chunks: vec![chunk], constants, reducer, done: 0 }
    }

    /// Ends a pass at each run that says so.
    fn take(&mut self, chunks: usize, memo: &mut Memo) {
        for chunk in &self.chunks[..chunks] {
            for (row, lanes, ends_pass) in &chunk.runs {
                let outcome = (0..=self.reducer.passes() - self.rows.passes).find_map(|_| {
                    self.reducer.push(&chunk.elements, lanes.clone());
                    ends_pass.then(|| self.reducer.end_pass()).flatten()
                });
                outcome.into_iter().for_each(|outcome| memo.insert(self.rows.source, *row, outcome));
            }
        }
    }
}

impl Work for Job {
    fn advance(&mut self, context: &Context, memo: &mut Memo, wanted: &mut Vec<u64>) -> Result<(), Demand> {
        self.constants.run(context, memo, &Points::new(context))?;
        self.reducer.bind(&|constant| *self.constants.root(constant).lane(0));
        let (rows, room) = (self.rows, self.chunks[0].elements.chunk_size() as u64);
        for &row in wanted.iter().filter(|_| rows.count == 0) {
            let outcome = (0..self.reducer.passes()).find_map(|_| self.reducer.end_pass());
            outcome.into_iter().for_each(|outcome| memo.insert(rows.source, row, outcome));
        }

        let total = wanted.len() as u128 * u128::from(rows.passes) * u128::from(rows.count);
        let size = u128::from(if rows.count <= room { room - room % rows.count.max(1) } else { room });
        let busy = Busy::new();
        while self.done < total {
            let count = busy.chunks((total - self.done).div_ceil(size));
            self.chunks.resize_with(self.chunks.len().max(count), || Chunk::new(context, &self.roots));
            let start = |number: usize| total.min(self.done + number as u128 * size);
            let demand = |(number, chunk): (usize, &mut Chunk)| {
                chunk.run(context, memo, rows, wanted, start(number)..start(number + 1)).err()
            };
            let demands: Vec<Demand> = match &mut self.chunks[..count] {
                [only] => Vec::from_iter(demand((0, only))),
                several => several.par_iter_mut().enumerate().filter_map(demand).collect(),
            };
            Demand::first_of(demands).map_or(Ok(()), Err)?;
            self.done = start(count);
            self.take(count, memo);
        }
        self.done = 0;
        Ok(())
    }
}

impl Chunk {
    fn new(context: &Context, roots: &[NodeId]) -> Chunk {
        Chunk { elements: Tape::new(context, roots), runs: Vec::new() }
    }

    /// Works out a stretch of the elements of the `wanted` rows, laid end to end with each one's passes together.
    fn run(
        &mut self,
        context: &Context,
        memo: &Memo,
        rows: Rows,
        wanted: &[u64],
        stretch: Range<u128>,
    ) -> Result<(), Demand> {
        let (mut positions, mut columns, mut next) = (Vec::new(), Vec::new(), stretch.start);
        self.runs.clear();
        while next < stretch.end {
            let (pass, first) = (next / u128::from(rows.count), (next % u128::from(rows.count)) as u64);
            let row = wanted[(pass / u128::from(rows.passes)) as usize];
            let length = (rows.count - first).min((stretch.end - next) as u64);
            self.runs.push((
                row,
                columns.len()..columns.len() + length as usize,
                first + length == rows.count,
            ));
            columns.extend(first..first + length);
            positions.resize(columns.len(), row);
            next += u128::from(length);
        }
        let (mut points, kept) = (Points::new(context), context.kept_axes(rows.source));
        points.set(context, &kept, if self.runs.len() == 1 { &positions[..1] } else { &positions });
        points.set(context, &context.row_of(rows.source).0.axes, &columns);
        self.elements.run(context, memo, &points)
    }
}
