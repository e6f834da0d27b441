//! Finds the box that a window holds at one trip, and deals out its stretches among the block's threads.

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

/// A window at one trip.
pub(super) struct View {
    /// Where its buffer starts in shared memory, in bytes.
    pub at: Size,
    /// Where its first element is, in the tensor and in the buffer.
    start: Size,
    past: Size,
    sides: Vec<Side>,
    /// The elements of each stretch, and the most that it may have.
    pub length: Size,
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
pub(super) struct Slot {
    pub number: Size,
    /// Where the stretch starts in the tensor and in the buffer.
    pub start: Size,
    pub local: Size,
    pub mask: Mask,
}

impl View {
    /// One past its last element in a dense tensor, which `at` may read backwards.
    pub fn end(&self) -> Size {
        let outer = self.sides.iter().filter(|side| side.stretches.is_some());
        outer.fold(&self.start + &self.length, |end, side| end + (&side.count - 1) * side.stride.maximum(0))
    }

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

    pub fn view_of(&mut self, window: &Window, spans: &[Span], trip: Trip) -> View {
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

    /// Deals out the turns of all the stretches. `turns` says how many a stretch of some length has.
    pub fn each_batch(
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
