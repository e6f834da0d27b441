//! `log(sum(exp(x)))`, which rises with each element, so that the ends of their ranges bound it.

use std::ops::Range;

use warpfold_ir::scalar::{Function, Type};

use crate::estimate::{Estimate, Float, Format};
use crate::evaluator::{Context, Outcome, Reducer};
use crate::reduce::{Compensated, longest_chain, rescalings};
use crate::tape::Tape;

pub struct LogSumExp {
    ty: Type,
    /// Of the logarithm, before it is added to the greatest element.
    error: f64,
    row: Row,
}

/// Each array is of the values, the lower ends and the upper ends.
struct Row {
    greatest: [f64; 3],
    /// In the second pass.
    sums: Option<[Compensated; 3]>,
    nan: bool,
    only_nan: bool,
}

impl Row {
    const NEW: Row = Row { greatest: [f64::NEG_INFINITY; 3], sums: None, nan: false, only_nan: false };
}

impl LogSumExp {
    pub fn new(context: &Context, ty: Type, count: u64) -> LogSumExp {
        // A relative error of the sum is an absolute one of its logarithm.
        let of_sum = Format::of(ty).after(longest_chain(count) as f64 + rescalings(context, ty, count));
        let of_log =
            Function::Log.error_bound(ty.math_form(context.call.precise), 1.0, 0.0, (count as f64).ln());
        LogSumExp { ty, error: if count > 1 { of_sum + of_log } else { 0.0 }, row: Row::NEW }
    }
}

impl Reducer for LogSumExp {
    fn passes(&self) -> u64 {
        2
    }

    fn push(&mut self, elements: &Tape, lanes: Range<usize>) {
        let Row { greatest, sums, nan, only_nan } = &mut self.row;
        for element in lanes.map(|lane| elements.root(0).lane(lane).float()) {
            (*nan, *only_nan) = (*nan || element.nan, *only_nan || !element.has_numbers());
            for (which, end) in [element.value, element.low, element.high].into_iter().enumerate() {
                match sums {
                    None => greatest[which] = greatest[which].max(end),
                    Some(sums) => sums[which].add((end - greatest[which]).exp()),
                }
            }
        }
    }

    fn end_pass(&mut self) -> Option<Outcome> {
        let sums = self.row.sums.replace(Default::default())?;
        let Row { greatest, nan, only_nan, .. } = std::mem::replace(&mut self.row, Row::NEW);
        let [value, low, high] =
            [(0, 0.0), (1, -1.0), (2, 1.0)].map(|(which, outwards)| match greatest[which] {
                infinite if infinite.is_infinite() => infinite,
                greatest => greatest + (sums[which].total().ln() + outwards * self.error),
            });
        let found =
            if only_nan { Float::exact(f64::NAN) } else { Float { value, low, high, nan }.rounded(self.ty) };
        Some(Outcome::State([Estimate::Float(found)].into()))
    }
}
