//! The best elements of a row. Where ranges overlap, each element that could hold a place is legal there.

use std::cmp::Reverse;
use std::ops::Range;

use warpfold_ir::scalar::{DType, Op, Type};

use crate::estimate::{Estimate, Float, Int};
use crate::evaluator::{Outcome, Reducer};
use crate::tape::Tape;

/// Greater is better. No two elements have the same.
type Rank = (i128, Reverse<u64>);

const NAN: i128 = i128::MAX;

#[derive(Clone, Copy)]
struct Contender {
    element: Estimate,
    /// At its value, at its worst and at its best.
    ranks: [Rank; 3],
}

pub struct Ranking {
    least: bool,
    count: usize,
    ty: Type,
    seen: u64,
    /// The elements that could still have a place.
    contenders: Vec<Contender>,
    /// What an element must be able to reach to join them.
    bar: Option<Rank>,
    /// How many there may be before the bar is raised again.
    room: usize,
}

impl Ranking {
    pub fn new(least: bool, count: usize, ty: Type) -> Ranking {
        Ranking { least, count, ty, seen: 0, contenders: Vec::new(), bar: None, room: 2 * count }
    }

    /// At its value, at its worst and at its best.
    fn merits(&self, element: &Estimate) -> [i128; 3] {
        let sign = if self.least { -1 } else { 1 };
        let of_float = |x: f64| {
            if x.is_nan() { NAN } else { i128::from(x.abs().to_bits()) * if x < 0.0 { -sign } else { sign } }
        };
        let [value, low, high] = match element {
            Estimate::Int(int) => [int.value, int.low, int.high].map(|it| it * sign),
            Estimate::Float(float) if !float.has_numbers() => return [NAN; 3],
            Estimate::Float(float) => [float.value, float.low, float.high].map(of_float),
        };
        let may_be_nan = matches!(element, Estimate::Float(Float { nan: true, .. }));
        let (worst, best) = (low.min(high), if may_be_nan { NAN } else { low.max(high) });
        [value.clamp(worst, best), worst, best]
    }

    /// The contenders, best first by one of their ranks.
    fn by(&self, which: usize) -> Vec<Contender> {
        let mut sorted = self.contenders.clone();
        sorted.sort_unstable_by_key(|contender| Reverse(contender.ranks[which]));
        sorted
    }

    /// The value and the index at a place, given who holds it by each of the three ranks.
    fn place(&self, [holder, floor, ceiling]: [&Contender; 3]) -> [Estimate; 2] {
        let could_hold = |it: &&Contender| it.ranks[2] >= floor.ranks[1] && it.ranks[1] <= ceiling.ranks[2];
        let index_of = |it: &Contender| Int::exact(it.ranks[0].1.0.into());
        let (mut value, mut index) = (holder.element, index_of(holder));
        for other in self.contenders.iter().filter(could_hold) {
            (value, index) = (value.or(&other.element), index.or(&index_of(other)));
        }
        if let Estimate::Float(float) = &mut value {
            let (worst, best) = (floor.element.float(), ceiling.element.float());
            let (low, high) = if self.least { (best, worst) } else { (worst, best) };
            // Beside a possible NaN, only the contenders' own ranges bound the numbers.
            let bounds = |end: &Float| !(std::ptr::eq(end, best) && best.nan);
            float.low = if bounds(low) { float.low.max(low.low) } else { float.low };
            float.high = if bounds(high) { float.high.min(high.high) } else { float.high };
            float.nan = best.nan;
            // A tie between zeros may go either way.
            (float.low, float.high) = (if float.low == 0.0 { -0.0 } else { float.low }, float.high + 0.0);
            if float.low == f64::NEG_INFINITY && float.high == f64::INFINITY && !index.is_exact() {
                index = Int::undetermined(index.value, DType::I64);
            }
        }
        [value, Estimate::Int(index)]
    }
}

impl Reducer for Ranking {
    fn push(&mut self, elements: &Tape, lanes: Range<usize>) {
        for &element in lanes.map(|lane| elements.root(0).lane(lane)) {
            let ranks = self.merits(&element).map(|merit| (merit, Reverse(self.seen)));
            self.seen += 1;
            if Some(ranks[2]) >= self.bar {
                self.contenders.push(Contender { element, ranks });
            }
            if self.contenders.len() > self.room {
                let bar = self.by(1)[self.count - 1].ranks[1];
                self.contenders.retain(|contender| contender.ranks[2] >= bar);
                (self.bar, self.room) = (Some(bar), 2 * self.contenders.len());
            }
        }
    }

    fn end_pass(&mut self) -> Option<Outcome> {
        let orders = [0, 1, 2].map(|which| self.by(which));
        let worst = if self.least { Op::Min } else { Op::Max }.identity(self.ty);
        let places =
            (0..self.count).flat_map(|place| match orders.each_ref().map(|order| order.get(place)) {
                [Some(holder), Some(floor), Some(ceiling)] => self.place([holder, floor, ceiling]),
                _ => [Estimate::exact(worst), Estimate::Int(Int::exact(-1))],
            });
        let outcome = Outcome::State(places.collect());
        *self = Ranking::new(self.least, self.count, self.ty);
        Some(outcome)
    }
}
