//! The rows that are finished.

use rustc_hash::FxHashMap;

use crate::evaluator::{Outcome, Source};

/// Rows are mostly wanted along with their neighbours, so this many share a page, and a miss of the cache.
const PAGE_ROWS: u64 = 16;

/// Each by its row-major position within the kept axes.
#[derive(Default)]
pub struct Memo(FxHashMap<(Source, u64), Box<[Option<Outcome>; PAGE_ROWS as usize]>>);

impl Memo {
    #[inline]
    pub fn get(&self, source: Source, row: u64) -> Option<&Outcome> {
        self.0.get(&(source, row / PAGE_ROWS))?[(row % PAGE_ROWS) as usize].as_ref()
    }

    pub fn insert(&mut self, source: Source, row: u64, outcome: Outcome) {
        self.0.entry((source, row / PAGE_ROWS)).or_default()[(row % PAGE_ROWS) as usize] = Some(outcome);
    }
}
