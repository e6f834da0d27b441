//! Keeps a block's share of a row in shared memory between passes.
//!
//! Each thread reads back only what it copied itself, so staging needs no barrier. A round holds one
//! vector of every thread, side by side, which is free of bank conflicts.

use warpfold_ir::graph::NodeId;
use warpfold_ir::kernel::{Address, Inst};
use warpfold_size::Size;

use super::Lowering;
use super::builder::Mask;
use super::memory::{Piece, Width};
use super::point::{ChunkId, Point};
use super::span::Span;
use crate::schedule::Port;

/// One piece of a staged load, and its place in shared memory.
struct Slot {
    load: NodeId,
    piece: Piece,
    bytes: u32,
    address: Address,
    mask: Mask,
}

impl Lowering<'_> {
    /// Starts copying the rows. They can be read after [`Self::await_copies`].
    pub fn stage(&mut self, span: &Span, rows: &[Point]) {
        let range = self.trips(span);
        self.repeat(&range, Vec::new(), |this, position, nothing| {
            let chunks = this.looped_trip(span, position);
            let slots = this.slots(span, position, rows, &chunks);
            let (direct, indirect): (Vec<Slot>, Vec<Slot>) =
                slots.into_iter().partition(|slot| this.can_copy(slot));
            for Slot { load, piece, bytes, address, .. } in direct {
                let (from, mask) =
                    this.address(this.problem.operand(Port::Load(load)), &piece.start, &0.into());
                this.code.push(Inst::Copy { from, to: address, bytes, present: None, mask });
            }
            let loaded: Vec<_> = indirect.iter().map(|slot| this.fetch(slot.load, &slot.piece)).collect();
            for (slot, words) in indirect.iter().zip(loaded) {
                this.code.store(slot.address, slot.bytes, &words, slot.mask);
            }
            nothing
        });
    }

    pub fn await_copies(&mut self) {
        if self.problem.setting.target.has_async_copy() {
            self.code.push(Inst::CommitCopies);
            self.code.push(Inst::AwaitCopies(0));
        }
    }

    /// Reads one trip back, in place of the global loads.
    pub fn unstage(&mut self, span: &Span, position: &Size, rows: &[Point], chunks: &[ChunkId]) {
        for slot in self.slots(span, position, rows, chunks) {
            let words = self.code.load(slot.address, slot.bytes, slot.mask);
            self.pieces.insert((slot.load, slot.piece.start), words);
        }
    }

    /// Whether a piece can bypass the registers. A checked one cannot: out of range, it must read as zeros.
    fn can_copy(&self, slot: &Slot) -> bool {
        let is_plain = self.problem.operand(Port::Load(slot.load)).checked.is_empty();
        let is_whole = matches!(slot.piece.width, Width::Aligned(_)) && slot.bytes >= 4;
        is_plain && is_whole && self.problem.setting.target.has_async_copy()
    }

    fn slots(&mut self, span: &Span, position: &Size, rows: &[Point], chunks: &[ChunkId]) -> Vec<Slot> {
        if self.memory.staged.is_empty() {
            return Vec::new();
        }
        let first_round = self.bind(&(position - &span.first).floor_div(span.stride));
        let threads = i64::from(self.schedule.threads());
        let mut slots = Vec::new();
        for (round, &chunk) in (0i64..).zip(chunks) {
            for (load, mut place) in self.memory.staged.clone() {
                let operand = self.problem.operand(Port::Load(load));
                let mut seen: Vec<Point> = Vec::new();
                for point in self.points(rows, &[chunk]) {
                    let piece = self.piece(Port::Load(load), operand, &self.project(&point, operand.axes));
                    if !piece.starts_here() || seen.contains(&piece.start) {
                        continue;
                    }
                    seen.push(piece.start.clone());
                    let bytes = piece.width.elements() * operand.dtype.bytes();
                    let round_at = (&first_round + round) * self.memory.round_bytes + self.memory.rows_at;
                    let address = self.shared(&(round_at + place + &self.thread * i64::from(bytes)));
                    slots.push(Slot { load, mask: self.mask_of(&piece.start), piece, bytes, address });
                    place += threads * i64::from(bytes);
                }
            }
        }
        slots
    }
}
