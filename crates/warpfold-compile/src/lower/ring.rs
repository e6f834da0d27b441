//! Stores a compaction through a ring, which `space/ring.rs` describes.

use warpfold_ir::kernel::{Address, Inst, Value, WARP};
use warpfold_ir::scalar::{DType, Op, Type};
use warpfold_size::Size;

use super::Lowering;
use super::builder::Mask;
use super::repeat::Range;
use crate::space::Ring;
use crate::tile;

/// The elements that a thread copies out at a time.
const BATCH: i64 = 4;

impl Lowering<'_> {
    pub fn store_through(&mut self, ring: Ring, value: tile::Value, index: tile::Value) {
        self.fill_ring(ring, value, index);
        self.code.push(Inst::Barrier);
        self.empty_ring(ring);
    }

    fn fill_ring(&mut self, ring: Ring, value: tile::Value, index: tile::Value) {
        let (dims, dtype) =
            (self.problem.accesses[ring.access].dims, self.problem.operand(ring.access).dtype);
        let (digit, points) = (self.mapping.digit(ring.dim), self.place.points(dims));
        let (lane, owns) = (self.place.digit(digit), self.is_first_with([digit]));
        let vector = self.mapping.schedule.tiles[ring.dim].vector as usize;
        for (number, point) in points.iter().enumerate() {
            let (is_kept, index) = self.picked(self.element(index, point));
            let is_inside = self.mask_of(dims, point);
            let (is_own, element) = (self.code.both(owns, is_inside), self.element(value, point));
            let words = self.code.encode(dtype, &[element]);
            let (to, mask) = (self.place_in(ring, index), self.code.both(is_own, is_kept));
            self.code.store(to, dtype.bytes(), &words, mask);

            // An element that is left out has the index of the last one kept.
            let next = self.code.with_int(Op::Add, index, 1);
            if number == 0 {
                let (first, is_first) =
                    (self.code.masked(is_kept, index, next), self.code.less(&lane, &1.into()));
                self.note_end(ring, 0, first, [owns, is_first]);
            }
            if (number + 1) % vector == 0 {
                let mut past =
                    &self.problem.dims[ring.dim].length - 1 - &self.place.positions[ring.dim][number].at;
                if number + 1 == points.len() {
                    past = past.minimum(Size::from(i64::from(digit.count) - 1) - &lane);
                }
                let is_last = self.code.less(&past, &1.into());
                self.note_end(ring, 1, next, [is_own, is_last]);
            }
        }
    }

    fn note_end(&mut self, ring: Ring, end: i64, index: Value, [a, b]: [Mask; 2]) {
        let (words, to) =
            (self.code.encode(DType::I64, &[index]), self.code.shared(&(ring.at + 8 * end).into()));
        let mask = self.code.both(a, b);
        self.code.store(to, 8, &words, mask);
    }

    fn empty_ring(&mut self, ring: Ring) {
        let (operand, threads) = (self.problem.operand(ring.access), i64::from(self.mapping.threads));
        let (bytes, checked) = (operand.dtype.bytes(), &operand.checked[0]);
        let range = self.code.shared(&ring.at.into());
        let (words, count) = (self.code.load(range, 16, None), &self.problem.dims[ring.dim].length + 1);
        let [first, end] = [0, 1].map(|end| {
            let index = self.code.decode(DType::I64, &words, end);
            // Where it is plain that nothing is kept, the index is just -1.
            let index = self.code.with_int(Op::Max, index, 0);
            self.code.counter(index, &count)
        });
        let (end, owns) = (self.code.bind(&end.minimum(&checked.length)), self.is_first_block(ring.access));
        let start =
            self.code.bind(&(first.floor_div(i64::from(WARP)) * i64::from(WARP) + &self.place.thread));
        let row = self.offset(ring.access, &|dim| self.place.positions[dim][0].at.clone());
        let range = Range { start, end: end.clone(), step: (BATCH * threads).into() };
        self.repeat(&range, Vec::new(), |this, start, nothing| {
            let pointer = this.pointer(operand.tensor);
            let load = |turn: i64| {
                let index = start + turn * threads;
                let has_begun = if turn == 0 { this.code.less(&first, &(&index + 1)) } else { None };
                let is_inside = this.code.less(&index, &end);
                let mask = [has_begun, is_inside].into_iter().fold(owns, |all, one| this.code.both(all, one));
                let number = this.code.size(&index, Type::I64);
                let from = this.place_in(ring, number);
                (
                    this.code.global(pointer, &(&row + index * &checked.stride), bytes),
                    this.code.load(from, bytes, mask),
                    mask,
                )
            };
            let held: Vec<_> = (0..BATCH).map(load).collect();
            held.into_iter().for_each(|(to, words, mask)| this.code.store(to, bytes, &words, mask));
            nothing
        });
    }

    fn place_in(&mut self, ring: Ring, index: Value) -> Address {
        let low = self.code.cast(index, Type::I32);
        let slot = self.code.with_int(Op::And, low, ring.length - 1);
        let slot = self.code.counter(slot, &ring.length.into());
        let bytes = i64::from(self.problem.accesses[ring.access].element_bytes);
        self.code.shared(&(slot * bytes + (ring.at + Ring::RANGE_BYTES)))
    }
}
