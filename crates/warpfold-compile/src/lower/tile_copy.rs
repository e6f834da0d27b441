//! Passes a block's tile through shared memory, where its rows are too short or too odd to move in vectors.
//!
//! Together the rows make longer ranges: one if they lie back to back (`flat`), and a stretch for each run if
//! they are interleaved. The block copies those in whole aligned vectors, and threads read and write the copy.

use warpfold_ir::graph::Graph;
use warpfold_ir::kernel::{Address, Inst};
use warpfold_size::Size;

use super::Lowering;
use super::builder::Mask;
use super::point::Point;
use super::repeat::Range;
use super::span::Span;
use crate::indexing::Unflatten;
use crate::schedule::{Dim, Port};

/// A stretch may end anywhere in a cache line, so each of its sectors is prefetched.
const SECTOR_VECTORS: i64 = 2;

/// The copy of one stream for the current tile.
#[derive(Clone)]
pub(super) struct TileCopy {
    port: Port,
    first_row: Size,
    /// Where its first element is in shared memory, as far past an aligned address as in global memory.
    at: Size,
    extent: Extent,
}

#[derive(Clone)]
enum Extent {
    /// `count` elements from `start` in the tensor.
    Flat { start: Size, count: Size },
    /// `count` elements of each row from its element `start`, in runs of `run`.
    Interleaved { start: Size, count: Size, run: i64 },
}

impl Lowering<'_> {
    /// Starts copying in the block's part of the tile whose first row is `first_row`.
    pub fn copy_tile_in(&mut self, first_row: &Size, span: &Span) {
        self.copies.clear();
        let (numel, block) = (&self.problem.numel, i64::from(self.schedule.tiles[Dim::X].block()));
        for (port, place) in self.memory.copied.clone() {
            let (at, extent) = if let Some(run) = self.memory.interleaved_run {
                (place, Extent::Interleaved { start: span.origin.clone(), count: span.count.clone(), run })
            } else {
                let operand = self.problem.operand(port);
                let start = self.bind(&(first_row * &numel[Dim::R]));
                let count = self.bind(&((&numel[Dim::X] - first_row).minimum(block) * &numel[Dim::R]));
                let past = self.bind(&(&start + &operand.phase).modulo(i64::from(operand.widest_access())));
                (place + past * i64::from(operand.dtype.bytes()), Extent::Flat { start, count })
            };
            self.await_previous();
            self.copies.push(TileCopy { port, first_row: first_row.clone(), at, extent });
        }
        self.copy_all(true);
    }

    pub fn copy_tile_out(&mut self) {
        if self.copies.iter().any(|copy| matches!(copy.port, Port::Store(_))) {
            self.code.push(Inst::Barrier);
            self.copy_all(false);
        }
    }

    /// Asks L2 for what a block would copy in of the interleaved tile at `first_row`, if there is such a tile.
    pub fn prefetch_stretches(&mut self, first_row: &Size) {
        let mask = self.less(first_row, &self.problem.numel[Dim::X]);
        for copy in self.copies.clone().iter().filter(|copy| matches!(copy.port, Port::Load(_))) {
            let operand = self.problem.operand(copy.port);
            self.each_vector(copy, first_row, SECTOR_VECTORS, |this, offset, _| {
                let pointer = this.pointer(operand.tensor);
                let from = this.global(pointer, offset, operand.dtype.bytes());
                this.code.push(Inst::Prefetch { from, mask });
            });
        }
    }

    pub fn is_copied(&self, port: Port) -> bool {
        self.copies.iter().any(|copy| copy.port == port)
    }

    /// Where an element is in shared memory, if its stream is copied.
    pub fn copied_address(&mut self, port: Port, point: &Point) -> Option<Address> {
        let copy = self.copies.iter().find(|copy| copy.port == port)?;
        let position = |dim: Dim| {
            let own = point.0.iter().rfind(|it| self.chunks[it.chunk].axes == self.problem.axes[dim]);
            own.map_or(0.into(), |it| &self.chunks[it.chunk].start + i64::from(it.element))
        };
        // A nested reduction may read the same load at other rows or columns than the thread's own.
        let is_own = point.0.iter().all(|coordinate| !self.chunks[coordinate.chunk].is_nested);
        let row = position(Dim::X) - &copy.first_row;
        let element = match &copy.extent {
            Extent::Flat { .. } => row * &self.problem.numel[Dim::R] + position(Dim::R),
            Extent::Interleaved { start, run, .. } => {
                let column = position(Dim::R) - start;
                let other_rows = i64::from(self.schedule.tiles[Dim::X].block()) - 1;
                (row + column.floor_div(*run) * other_rows) * *run + column
            }
        };
        let bytes = &copy.at + element * i64::from(self.problem.operand(port).dtype.bytes());
        is_own.then(|| self.shared(&bytes))
    }

    fn copy_all(&mut self, inwards: bool) {
        for copy in self.copies.clone().iter().filter(|copy| matches!(copy.port, Port::Load(_)) == inwards) {
            match &copy.extent {
                Extent::Flat { start, count } => self.copy_range(copy, start, count),
                Extent::Interleaved { .. } => {
                    self.each_vector(copy, &copy.first_row, 1, |this, offset, element| {
                        this.copy_piece(copy, offset, element, Graph::PHASE_BYTES, None)
                    })
                }
            }
        }
    }

    fn copy_range(&mut self, copy: &TileCopy, start: &Size, count: &Size) {
        let operand = self.problem.operand(copy.port);
        let vector = i64::from(operand.widest_access());
        let head = self.bind(&(-(start + &operand.phase)).modulo(vector));
        let interior = self.bind(&((count - &head).maximum(0).floor_div(vector) * vector));
        let step = vector * i64::from(self.schedule.threads());
        let range = Range { start: &self.thread * vector, end: interior.clone(), step: step.into() };
        let copy_one = |this: &mut Self, element: &Size, bytes: u32, mask: Mask| {
            this.copy_piece(copy, &(start + element), element, bytes, mask)
        };
        self.repeat(&range, Vec::new(), |this, element, nothing| {
            copy_one(this, &(element + &head), Graph::PHASE_BYTES, None);
            nothing
        });
        if !self.sizes.proves_le(&head, 0) {
            let element = self.thread.clone();
            let mask = self.less(&element, &head.minimum(count));
            copy_one(self, &element, operand.dtype.bytes(), mask);
        }
        if !self.sizes.proves_le(count, &head + &interior) {
            let element = head + interior + &self.thread;
            let mask = self.less(&element, count);
            copy_one(self, &element, operand.dtype.bytes(), mask);
        }
    }

    /// Deals every `stride`th vector of the stretches of the tile at `first_row` out to the threads. `action` gets
    /// its place in the tensor and in the copy.
    fn each_vector(
        &mut self,
        copy: &TileCopy,
        first_row: &Size,
        stride: i64,
        action: impl FnOnce(&mut Self, &Size, &Size),
    ) {
        let Extent::Interleaved { start, count, run } = &copy.extent else { return };
        let (problem, rows) = (self.problem, i64::from(self.schedule.tiles[Dim::X].block()));
        let operand = problem.operand(copy.port);
        let at = |size: &Size, dim: Dim, position: &Size| {
            problem.indexing.at(size, &problem.axes[dim], position, Unflatten::Quotients)
        };
        let (of_tile, first_run) =
            (at(&operand.offset, Dim::X, first_row), self.bind(&start.floor_div(*run)));
        let apart = i64::from(operand.widest_access()) * stride;
        let step = apart * i64::from(self.schedule.threads());
        let range = Range { start: &self.thread * apart, end: count * rows, step: step.into() };
        self.repeat(&range, Vec::new(), |this, element, nothing| {
            let stretch = this.bind(&element.floor_div(run * rows));
            let offset = at(&of_tile, Dim::R, &((&first_run + &stretch) * *run));
            action(this, &(offset + element - stretch * (run * rows)), element);
            nothing
        });
    }

    /// Moves `bytes` between element `offset` of the tensor and element `element` of the copy.
    fn copy_piece(&mut self, copy: &TileCopy, offset: &Size, element: &Size, bytes: u32, mask: Mask) {
        let operand = self.problem.operand(copy.port);
        let pointer = self.pointer(operand.tensor);
        let global = self.global(pointer, offset, operand.dtype.bytes());
        let shared = self.shared(&(&copy.at + element * i64::from(operand.dtype.bytes())));
        let inwards = matches!(copy.port, Port::Load(_));
        let (from, to) = if inwards { (global, shared) } else { (shared, global) };
        if inwards && bytes >= 4 && self.problem.setting.target.has_async_copy() {
            return self.code.push(Inst::Copy { from, to, bytes, present: None, mask });
        }
        let words = self.code.load(from, bytes, mask);
        self.code.store(to, bytes, &words, mask);
    }
}
