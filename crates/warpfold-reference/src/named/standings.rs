//! A row's elements in order. Where ranges overlap, each element that could hold a place is legal there.

use std::cmp::Reverse;

use warpfold_ir::scalar::{DType, Op, Type};

use crate::estimate::{Estimate, Float, Int};

/// Greater is better. No two elements have the same.
pub type Rank = (i128, i64);

pub const NAN: i128 = i128::MAX;

#[derive(Clone, Copy)]
pub struct Contender {
    pub element: Estimate,
    pub index: u64,
    /// At its value, at its worst and at its best.
    pub ranks: [Rank; 3],
    pub weights: [u32; 3],
}

pub struct Standings {
    least: bool,
    ty: Type,
    /// Best first by their values.
    all: Vec<Contender>,
    /// Their numbers, best first by each of the three ranks, with the running total of the weights that go with that.
    orders: [Vec<(usize, i128)>; 3],
    /// The worst that any up to each could be, and the best that any from each on could.
    worst_so_far: Vec<Rank>,
    best_to_come: Vec<Rank>,
}

impl Standings {
    pub fn new(mut all: Vec<Contender>, least: bool, ty: Type) -> Standings {
        all.sort_unstable_by_key(|it| Reverse(it.ranks[0]));
        let order = |which: usize| {
            let mut numbers: Vec<usize> = (0..all.len()).collect();
            numbers.sort_by_key(|&number| Reverse(all[number].ranks[which]));
            let running = |total: &mut i128, number: usize| {
                *total += i128::from(all[number].weights[which]);
                Some((number, *total))
            };
            numbers.into_iter().scan(0, running).collect()
        };
        let (mut worst_so_far, mut best_to_come): (Vec<Rank>, Vec<Rank>) =
            all.iter().map(|it| (it.ranks[1], it.ranks[2])).unzip();
        for (early, late) in (1..all.len()).zip((1..all.len()).rev()) {
            worst_so_far[early] = worst_so_far[early].min(worst_so_far[early - 1]);
            best_to_come[late - 1] = best_to_come[late - 1].max(best_to_come[late]);
        }
        Standings { least, ty, orders: [0, 1, 2].map(order), all, worst_so_far, best_to_come }
    }

    /// The value and the index at a place that some element has.
    pub fn place(&self, place: usize) -> [Estimate; 2] {
        self.between(self.orders.each_ref().map(|order| &self.all[order[place].0]))
    }

    /// Likewise where the running weight reaches a target.
    pub fn reach(&self, target: &Int) -> [Estimate; 2] {
        let missing = |op: Op| [Estimate::exact(op.identity(self.ty)), Estimate::Int(Int::exact(-1))];
        let first = |which: usize, target: i128| {
            let order = &self.orders[which];
            order.get(order.partition_point(|it| it.1 < target.max(1))).map(|it| &self.all[it.0])
        };
        let (holder, floor) = (first(0, target.value), first(1, target.high));
        let found = first(2, target.low).filter(|_| target.high > 0).map(|ceiling| {
            let last = &self.all[self.orders[1][self.all.len() - 1].0];
            self.between([holder.unwrap_or(ceiling), floor.unwrap_or(last), ceiling])
        });
        let ends = [
            (target.low <= 0).then(|| missing(Op::Min)),
            (floor.is_none() && target.high > 0).then(|| missing(Op::Max)),
        ];
        let all = found.into_iter().chain(ends.into_iter().flatten());
        all.reduce(|a, b| [0, 1].map(|part| a[part].or(&b[part]))).expect("it is reached or it is not")
    }

    /// The best `count` by their indices. One that may lose its place to another shifts all those between.
    pub fn in_index_order(&self, count: usize) -> Vec<[Estimate; 2]> {
        let mut best: Vec<&Contender> = self.all.iter().take(count).collect();
        best.sort_unstable_by_key(|it| it.index);
        let is_open = self.best_to_come.get(count).is_some_and(|&rival| rival > self.worst_so_far[count - 1]);
        let each = best.into_iter().map(|it| [it.element, Estimate::Int(Int::exact(it.index.into()))]);
        each.map(|[value, index]| {
            if is_open {
                [value.undetermined(self.ty), index.undetermined(Type::I64)]
            } else {
                [value, index]
            }
        })
        .collect()
    }

    /// The value and the index at a place, given who holds it by each of the three ranks.
    fn between(&self, [holder, floor, ceiling]: [&Contender; 3]) -> [Estimate; 2] {
        let near = self.worst_so_far.partition_point(|&it| it > ceiling.ranks[2])
            ..self.best_to_come.partition_point(|&it| it >= floor.ranks[1]);
        let could_hold = |it: &&Contender| it.ranks[2] >= floor.ranks[1] && it.ranks[1] <= ceiling.ranks[2];
        let (mut value, mut index) = (holder.element, Int::exact(holder.index.into()));
        for other in self.all.get(near).unwrap_or_default().iter().filter(could_hold) {
            (value, index) = (value.or(&other.element), index.or(&Int::exact(other.index.into())));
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
