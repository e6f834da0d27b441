//! Copies windows to and from shared memory, and asks L2 for boxes. All the block's threads share the work.

use warpfold_ir::graph::Graph;
use warpfold_ir::kernel::{Address, Inst};
use warpfold_ir::scalar::Type;
use warpfold_size::Size;

use super::Lowering;
use super::builder::Mask;
use super::place::Span;
use super::repeat::Range;
use crate::space::{Count, Cover, Extent, Window};
use crate::tile::Trip;

/// A thread's turns at a copy are unrolled up to the first of these, and past that looped in batches of the second.
const MOST_UNROLLED: i64 = 8;
const BATCH: i64 = 4;
const SECTOR_BYTES: u32 = 32;

/// A window at one trip.
pub(super) struct View {
    /// Where its buffer starts in shared memory, in bytes.
    pub at: Size,
    /// Where its first element is, in the tensor and in the buffer.
    start: Size,
    past: Size,
    sides: Vec<Side>,
    /// The elements of each stretch, and the most that it may have.
    length: Size,
    capacity: Size,
}

/// A box along one dim.
struct Side {
    dim: usize,
    origin: Size,
    count: Size,
    /// The elements of a step in the tensor and in the buffer.
    stride: Size,
    pitch: Size,
    /// The most steps, if each starts another stretch.
    stretches: Option<Size>,
}

/// One of a stretch's turns at a copy.
struct Slot {
    number: Size,
    /// Where the stretch starts in the tensor and in the buffer.
    start: Size,
    local: Size,
    mask: Mask,
}

/// Some elements of a stretch.
struct Piece {
    first: Size,
    elements: u32,
    mask: Mask,
}

impl View {
    pub fn element(&self, at: &dyn Fn(usize) -> Size) -> Size {
        self.sides
            .iter()
            .fold(self.past.clone(), |all, side| all + (at(side.dim) - &side.origin) * &side.pitch)
    }
}

impl Lowering<'_> {
    pub fn view(&mut self, number: usize, trip: Trip) -> View {
        let (window, spans) = (&self.mapping.windows[number], self.place.spans.clone());
        let (extent, mut view) = (self.program.extent(window), self.view_of(window, &spans, trip));
        let buffers = window.twin.map_or(window, |load| &self.mapping.windows[load]).buffers;
        let turn = window.trip.map_or(0.into(), |dim| self.trip_number(dim, trip).modulo(i64::from(buffers)));
        let bytes = extent.elements * i64::from(self.problem.accesses[window.access].element_bytes);
        view.at = self.code.bind(&(&self.program.windows_at[number] + turn * bytes));
        view
    }

    fn trip_number(&self, dim: usize, trip: Trip) -> Size {
        match trip {
            Trip::Number(number) => i64::from(number).into(),
            Trip::Ahead(trips) => {
                &self.place.trips[dim].as_ref().expect("the loop is in step").0 + i64::from(trips)
            }
        }
    }

    fn view_of(&mut self, window: &Window, spans: &[Span], trip: Trip) -> View {
        let (access, operand) = (&self.problem.accesses[window.access], self.problem.operand(window.access));
        let Extent { stretch, outer, .. } = self.program.extent(window);
        let mut sides = Vec::new();
        for dim in access.dims.iter() {
            let (span, tile, stride) = (
                &spans[dim],
                &self.mapping.schedule.tiles[dim],
                access.strides[dim].clone().expect("it is boxed"),
            );
            let (origin, is_inside) = match trip {
                _ if window.trip != Some(dim) => (span.start.clone(), span.is_exact),
                Trip::Ahead(0) => {
                    (self.place.trips[dim].clone().expect("the loop is in step").1, span.is_exact)
                }
                _ => (self.origin(dim, &self.trip_number(dim, trip)), false),
            };
            let extent = i64::from(tile.round() * self.mapping.repeats[dim]);
            let count = match tile.cover {
                Cover::Whole | Cover::Loop if window.trip != Some(dim) => &span.end - &origin,
                _ if is_inside => extent.into(),
                _ => self.code.bind(&(&span.end - &origin).minimum(extent).maximum(0)),
            };
            let own = outer.iter().find(|it| it.0 == dim);
            let pitch = own.map_or(stride.clone(), |it| self.code.bind(&it.2));
            sides.push(Side {
                dim,
                origin: &span.head + origin,
                count,
                stride,
                pitch,
                stretches: own.map(|it| it.1.clone()),
            });
        }
        let start = self.offset(window.access, &|dim| {
            sides.iter().find(|side| side.dim == dim).map_or(0.into(), |side| side.origin.clone())
        });
        let past = if window.start_grain == access.widest() {
            0.into()
        } else {
            (&start + &operand.phase).modulo(i64::from(access.widest()))
        };
        let length =
            sides.iter().filter(|side| side.stretches.is_none()).map(|side| side.count.clone()).product();
        View {
            at: 0.into(),
            start: self.code.bind(&start),
            past: self.code.bind(&past),
            length: self.code.bind(&length),
            capacity: stretch,
            sides,
        }
    }

    /// In for a load, and out for a store.
    pub fn copy(&mut self, number: usize, trip: Trip) {
        let (window, view) = (self.mapping.windows[number], self.view(number, trip));
        let (access, target) = (&self.problem.accesses[window.access], &self.problem.setting().target);
        let (vector, grain) = (i64::from(access.widest()), i64::from(window.grain));
        let owns = if access.is_store() { self.is_first_block(window.access) } else { None };
        let past = |this: &mut Self, slot: &Slot| {
            if window.start_grain == access.widest() {
                0.into()
            } else {
                this.code.bind(&slot.local.modulo(vector))
            }
        };

        if grain == vector || (access.can_overread && target.has_async_copy()) {
            let slack = vector - i64::from(window.start_grain);
            let is_some = if slack > 0 { self.code.less(&0.into(), &view.length) } else { None };
            let mask = self.code.both(owns, is_some);
            return self.move_pieces(
                &window,
                &view,
                &|length| (length + slack).ceil_div(vector),
                mask,
                &mut |this, slot| {
                    let first = &slot.number * vector - past(this, slot);
                    Piece { mask: this.code.less(&first, &view.length), first, elements: access.widest() }
                },
            );
        }
        let head = |this: &mut Self, slot: &Slot| (-past(this, slot)).modulo(vector);
        self.move_pieces(&window, &view, &|length| length.floor_div(vector), owns, &mut |this, slot| {
            let first = &slot.number * vector + head(this, slot);
            Piece {
                mask: this.code.less(&(&first + (vector - 1)), &view.length),
                first,
                elements: access.widest(),
            }
        });
        self.move_pieces(&window, &view, &|_| (2 * (vector / grain - 1)).into(), owns, &mut |this, slot| {
            let head = head(this, slot);
            let first = this.code.skipping(
                &(&slot.number * grain),
                &head,
                &((&view.length - &head).maximum(0).floor_div(vector) * vector),
            );
            Piece { mask: this.code.less(&first, &view.length), first, elements: window.grain }
        });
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
        // A vector around a stretch may reach past the tensor's last element.
        let all = problem.graph().numel(problem.graph().tensors[operand.tensor].axes().iter());
        let may_pass_end = is_async
            && access.can_overread
            && window.grain < access.widest()
            && !self.code.facts.prove_divisible(&all, &i64::from(access.widest()).into()).is_proved();
        self.each_batch(view, turns, mask, &mut |this, slots| {
            let mut held: Vec<(Address, u32, Mask, _)> = Vec::new();
            for slot in slots {
                let Piece { first, elements, mask } = piece_of(this, &slot);
                let (mask, bytes) = (this.code.both(mask, slot.mask), elements * access.element_bytes);
                let global = this.code.global(pointer, &(&slot.start + &first), access.element_bytes);
                let global = Address { is_streamed: this.relay.streamed.contains(&window.access), ..global };
                let shared = this.code.shared(&(&view.at + (&slot.local + &first) * element_bytes));
                if is_async && bytes >= 4 {
                    let left = || {
                        ((&all - &slot.start - &first) * element_bytes).minimum(i64::from(Graph::PHASE_BYTES))
                    };
                    let present = may_pass_end.then(|| this.code.size(&left(), Type::I32));
                    this.code.push(Inst::Copy { from: global, to: shared, bytes, present, mask });
                } else {
                    let (from, to) = if access.is_store() { (shared, global) } else { (global, shared) };
                    held.push((to, bytes, mask, this.code.load(from, bytes, mask)));
                }
            }
            held.into_iter().for_each(|(to, bytes, mask, words)| this.code.store(to, bytes, &words, mask));
        });
    }

    /// Deals out the turns of all the stretches. `turns` says how many a stretch of some length has.
    fn each_batch(
        &mut self,
        view: &View,
        turns: &dyn Fn(&Size) -> Size,
        mask: Mask,
        action: &mut dyn FnMut(&mut Self, Vec<Slot>),
    ) {
        let outer: Vec<(&Side, Size)> = view
            .sides
            .iter()
            .filter_map(|side| Some((side, self.code.facts.simplify(&side.stretches.as_ref()?.maximum(1)))))
            .collect();
        let stretches: Size = outer.iter().map(|it| it.1.clone()).product();
        let is_single = self.code.bound(&stretches) == 1;
        let each = self.code.facts.simplify(&turns(if is_single { &view.length } else { &view.capacity }));
        let (total, threads) =
            (self.code.facts.simplify(&(&each * &stretches)), i64::from(self.mapping.threads));
        let slot = |this: &mut Self, first: &Size, turn: i64| {
            let (mut stretch, mut number) = (Size::from(0), first + turn * threads);
            match each.as_constant() {
                _ if is_single => {}
                Some(each) if each > 0 && threads % each == 0 => {
                    (stretch, number) = (first.floor_div(each) + turn * (threads / each), first.modulo(each))
                }
                _ => {
                    let each = this.code.facts.simplify(&each.maximum(1));
                    stretch = this.code.bind(&number.floor_div(&each));
                    let rest = this.code.size(&(number - &stretch * &each), Type::I64);
                    number = this.code.counter(rest, &each);
                }
            }
            let mut slot = Slot { number, start: view.start.clone(), local: view.past.clone(), mask };
            for (place, (side, most)) in outer.iter().enumerate() {
                let step = if place + 1 == outer.len() {
                    stretch.clone()
                } else {
                    this.code.bind(&stretch.modulo(most))
                };
                let is_inside = this.code.less(&step, &side.count);
                slot = Slot {
                    start: slot.start + &step * &side.stride,
                    local: slot.local + step * &side.pitch,
                    mask: this.code.both(slot.mask, is_inside),
                    ..slot
                };
                stretch = stretch.floor_div(most);
            }
            slot
        };
        let (thread, most) = (
            self.place.thread.clone(),
            self.code
                .bound(&total)
                .min(self.code.bound(&(turns(&view.capacity) * stretches)))
                .ceil_over(&threads),
        );
        if most <= MOST_UNROLLED {
            let slots = (0..most).map(|turn| slot(self, &thread, turn)).collect();
            return action(self, slots);
        }
        self.repeat(
            &Range { start: thread, end: total, step: (BATCH * threads).into() },
            Vec::new(),
            |this, first, nothing| {
                let slots = (0..BATCH).map(|turn| slot(this, first, turn)).collect();
                action(this, slots);
                nothing
            },
        );
    }
}
