//! The mean: a sum, and one division.

use std::ops::Range;

use warpfold_ir::graph::{Named, NodeId};
use warpfold_ir::scalar::Type;

use crate::estimate::{Estimate, Float, Format};
use crate::evaluator::{Context, Outcome, Reducer};
use crate::reduce::{RowSum, longest_chain};
use crate::tape::Tape;

/// Up to this many halves of integers add up exactly even in f64, which a device may use for huge rows.
const SURELY_EXACT: u64 = 1 << 21;

pub struct OfFloats {
    fresh: RowSum,
    sum: RowSum,
    count: u64,
    /// What the mean cannot pass, if it keeps its range and every element is finite.
    limit: f64,
    fresh_limit: f64,
}

impl OfFloats {
    pub fn new(context: &Context, mean: &Named, count: u64) -> OfFloats {
        let (fresh, ty) =
            (RowSum::new(context, mean.body(), &mean.over, count, true), context.graph.type_of(mean.body()));
        let limit = if context.call.precise { Format::of(ty).largest } else { f64::INFINITY };
        OfFloats { sum: fresh.clone(), fresh, count, limit, fresh_limit: limit }
    }
}

impl Reducer for OfFloats {
    fn further_elements(&self) -> &[NodeId] {
        &self.fresh.factors
    }

    fn push(&mut self, elements: &Tape, lanes: Range<usize>) {
        self.sum.push(elements, 0, lanes.clone());
        for element in lanes.map(|lane| elements.root(0).lane(lane).float()) {
            self.limit = self.limit.max(element.magnitude());
        }
    }

    fn end_pass(&mut self) -> Option<Outcome> {
        let sum = std::mem::replace(&mut self.sum, self.fresh.clone());
        let limit = std::mem::replace(&mut self.limit, self.fresh_limit);
        let mean = match self.count {
            0 => Float::exact(f64::NAN),
            count => sum.finish(&Float::exact(0.0), count as f64),
        };
        let [low, high] = [mean.low, mean.high].map(|end| end.clamp(-limit, limit));
        Some(Outcome::State([Estimate::Float(Float { low, high, ..mean })].into()))
    }
}

/// The sum is exact, and is divided in f64.
pub struct OfIntegers {
    count: u64,
    /// Of the values, the lower ends, the upper ends and the magnitudes.
    sums: [i128; 4],
}

impl OfIntegers {
    pub fn new(count: u64) -> OfIntegers {
        OfIntegers { count, sums: [0; 4] }
    }
}

impl Reducer for OfIntegers {
    fn push(&mut self, elements: &Tape, lanes: Range<usize>) {
        for it in lanes.map(|lane| elements.root(0).lane(lane).int()) {
            let terms = [it.value, it.low, it.high, it.high.max(-it.low)];
            self.sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
    }

    fn end_pass(&mut self) -> Option<Outcome> {
        let [value, low, high, size] =
            std::mem::take(&mut self.sums).map(|sum| sum as f64 / self.count as f64);
        let format = Format::of(Type::F64);
        let mut error = format.after(4.0) * low.abs().max(high.abs());
        if self.count > SURELY_EXACT {
            error += format.after(longest_chain(self.count) as f64) * (size + 2f64.powi(33));
        }
        let mean = Float { value, low: low - error, high: high + error, nan: false }.rounded(Type::F32);
        Some(Outcome::State(
            [Estimate::Float(if self.count == 0 { Float::exact(f64::NAN) } else { mean })].into(),
        ))
    }
}
