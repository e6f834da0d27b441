//! Copies windows to and from shared memory, and asks L2 for boxes. All the block's threads share the work.

use warpfold_ir::kernel::{Address, Inst};
use warpfold_size::Size;

use super::Lowering;
use super::builder::Mask;
use super::place::Span;
use super::window::{Slot, View};
use crate::space::{SECTOR_BYTES, Window};
use crate::tile::Trip;

/// Some elements of a stretch.
struct Piece {
    first: Size,
    elements: u32,
    mask: Mask,
}

impl Lowering<'_> {
    /// In for a load, and out for a store.
    pub fn copy(&mut self, number: usize, trip: Trip) {
        let (window, view) = (self.mapping.windows[number], self.view(number, trip));
        let access = &self.problem.accesses[window.access];
        let owns = if access.is_store() { self.is_first_block(window.access) } else { None };
        let overlapped = self
            .mapping
            .schedule
            .overlapped_dim()
            .filter(|&dim| access.is_store() && access.dims.contains(dim));
        let can_overread = access.can_overread && self.problem.setting().target.has_async_copy();
        if overlapped.is_none() && (window.grain == access.widest() || can_overread) {
            self.copy_around(&window, &view, owns);
        } else {
            self.copy_exactly(&window, &view, owns, overlapped);
        }
    }

    /// Copies the aligned vectors that each stretch touches.
    fn copy_around(&mut self, window: &Window, view: &View, owns: Mask) {
        let (graph, access) = (self.problem.graph(), &self.problem.accesses[window.access]);
        let (vector, grain) = (i64::from(access.widest()), i64::from(window.grain));
        let slack = vector - i64::from(window.start_grain);
        let is_some = if slack > 0 { self.code.less(&0.into(), &view.length) } else { None };
        let mask = self.code.both(owns, is_some);
        // The tensor may end inside its last vector.
        let all =
            self.code.facts.simplify(&graph.tensors[self.problem.operand(window.access).tensor].numel());
        let is_whole = grain == vector || self.code.facts.prove_divisible(&all, &vector.into()).is_proved();
        let cut = (!is_whole).then(|| all.floor_div(vector) * vector);

        self.move_pieces(
            window,
            view,
            &|length| (length + slack).ceil_div(vector),
            mask,
            &mut |this, slot| {
                let first = &slot.number * vector - this.past(window, slot);
                let end =
                    cut.as_ref().map_or(view.length.clone(), |cut| (cut - &slot.start).minimum(&view.length));
                Piece { mask: this.code.less(&first, &end), first, elements: access.widest() }
            },
        );
        let Some(cut) = cut else { return };
        let reaches = self.code.less(&cut, &view.end());
        self.only_where(reaches, |this| {
            this.move_pieces(window, view, &|_| (vector / grain - 1).into(), mask, &mut |this, slot| {
                let first = this.code.bind(&(&cut - &slot.start + &slot.number * grain));
                let (has_begun, is_inside) =
                    (this.code.less(&(-1).into(), &first), this.code.less(&first, &view.length));
                Piece { mask: this.code.both(has_begun, is_inside), first, elements: window.grain }
            });
        });
    }

    /// Copies the aligned vectors within each stretch, and then its ends. Tiles that overlap along a dim meet at a multiple
    /// of the overlap in memory, so only the first and the last have ends.
    fn copy_exactly(&mut self, window: &Window, view: &View, owns: Mask, overlapped: Option<usize>) {
        let (problem, access) = (self.problem, &self.problem.accesses[window.access]);
        let (vector, grain) = (i64::from(access.widest()), i64::from(window.grain));
        let seam = overlapped.map(|dim| {
            (self.mapping.schedule.tiles[dim], self.place.spans[dim].start.clone(), &problem.dims[dim].length)
        });
        // Where the block's part of a stretch begins, where its vectors do, and where it ends.
        let bounds = |this: &mut Self, slot: &Slot| {
            let head = (-this.past(window, slot)).modulo(vector);
            let Some((tile, origin, _)) = &seam else { return (0.into(), head, view.length.clone()) };
            let shift = this.code.bind(
                &(-(&slot.start + &problem.operand(window.access).phase)).modulo(i64::from(tile.overlap)),
            );
            let begin = shift.minimum(origin);
            (begin.clone(), head.maximum(begin), (shift + i64::from(tile.step())).minimum(&view.length))
        };
        let turns = |length: &Size| {
            seam.as_ref().map_or(length.floor_div(vector), |it| (i64::from(it.0.step()) / vector).into())
        };
        let extra = seam.as_ref().map_or(0, |it| i64::from(it.0.overlap) / vector - 1);
        let vectors = |this: &mut Self, from: i64, turns: &dyn Fn(&Size) -> Size| {
            this.move_pieces(window, view, turns, owns, &mut |this, slot| {
                let (_, head, end) = bounds(this, slot);
                let first = (&slot.number + from) * vector + head;
                let is_inside = this.code.less(&(&first + (vector - 1)), &end);
                // The first tile is longer than its turns, and threads past those must leave the rest to the extra ones.
                let has_turn = seam.as_ref().and_then(|_| this.code.less(&slot.number, &turns(&view.length)));
                Piece { mask: this.code.both(is_inside, has_turn), first, elements: access.widest() }
            });
        };
        vectors(self, 0, &turns);

        let has_ends = seam.as_ref().and_then(|(tile, origin, length)| {
            self.code.less(&origin.minimum(*length - origin - i64::from(tile.extent())), &1.into())
        });
        self.only_where(has_ends, |this| {
            if let Some((tile, ..)) = seam.as_ref().filter(|_| extra > 0) {
                vectors(this, i64::from(tile.step()) / vector, &|_| extra.into());
            }
            this.move_pieces(
                window,
                view,
                &|_| (2 * (vector / grain - 1)).into(),
                owns,
                &mut |this, slot| {
                    let (begin, head, end) = bounds(this, slot);
                    let whole = (&end - &head).maximum(0).floor_div(vector) * vector;
                    let first = this.code.skipping(&(&slot.number * grain + begin), &head, &whole);
                    Piece { mask: this.code.less(&first, &end), first, elements: window.grain }
                },
            );
        });
    }

    /// How far a stretch starts past an aligned vector.
    fn past(&mut self, window: &Window, slot: &Slot) -> Size {
        let vector = self.problem.accesses[window.access].widest();
        if window.start_grain == vector {
            0.into()
        } else {
            self.code.bind(&slot.local.modulo(i64::from(vector)))
        }
    }

    pub fn prefetch(&mut self, window: &Window, trip: Trip, later: u32) {
        let (problem, wanted) = (self.problem, &self.place.cluster + i64::from(later));
        let (mut exists, mut blocks) = (None, self.place.blocks.clone());
        if later > 0 {
            let clusters = self.clusters();
            exists = self.code.less(&wanted, &clusters);
            let cluster = self.code.bind(&wanted.minimum(clusters.maximum(1) - 1));
            blocks = self.blocks_of(&cluster);
        }
        let spans: Vec<Span> = (0..)
            .zip(&blocks)
            .map(|(dim, block)| self.span(dim, block, 0.into(), problem.dims[dim].length.clone()))
            .collect();
        let view = self.view_of(&Window { start_grain: 1, ..*window }, &spans, trip);
        let operand = problem.operand(window.access);
        let (sector, pointer) =
            (i64::from(SECTOR_BYTES / operand.dtype.bytes()), self.pointer(operand.tensor));
        self.each_batch(&view, &|length| length.ceil_div(sector), exists, &mut |this, slots| {
            for slot in slots {
                let is_inside = this.code.less(&(&slot.number * sector), &view.length);
                let from =
                    this.code.global(pointer, &(slot.start + slot.number * sector), operand.dtype.bytes());
                let mask = this.code.both(slot.mask, is_inside);
                this.code.push(Inst::Prefetch { from, mask });
            }
        });
    }

    fn move_pieces(
        &mut self,
        window: &Window,
        view: &View,
        turns: &dyn Fn(&Size) -> Size,
        mask: Mask,
        piece_of: &mut dyn FnMut(&mut Self, &Slot) -> Piece,
    ) {
        let (problem, access, operand) =
            (self.problem, &self.problem.accesses[window.access], self.problem.operand(window.access));
        let (element_bytes, pointer) = (i64::from(access.element_bytes), self.pointer(operand.tensor));
        let is_async = !access.is_store() && problem.setting().target.has_async_copy();
        self.each_batch(view, turns, mask, &mut |this, slots| {
            let mut held: Vec<(Address, u32, Mask, _)> = Vec::new();
            for slot in slots {
                let Piece { first, elements, mask } = piece_of(this, &slot);
                let (mask, bytes) = (this.code.both(mask, slot.mask), elements * access.element_bytes);
                let global = this.code.global(pointer, &(&slot.start + &first), access.element_bytes);
                let global = Address { is_streamed: this.relay.streamed.contains(&window.access), ..global };
                let shared = this.code.shared(&(&view.at + (&slot.local + &first) * element_bytes));
                if is_async && bytes >= 4 {
                    this.code.push(Inst::Copy { from: global, to: shared, bytes, mask });
                } else {
                    let (from, to) = if access.is_store() { (shared, global) } else { (global, shared) };
                    held.push((to, bytes, mask, this.code.load(from, bytes, mask)));
                }
            }
            held.into_iter().for_each(|(to, bytes, mask, words)| this.code.store(to, bytes, &words, mask));
        });
    }
}
