//! Reads a row twice: for its extent and its mean, and then for the squares of the distances from that.

use std::ops::Range;

use super::spread::{Mean, Measures, Setting, Shape, Spread};
use crate::estimate::Estimate;
use crate::evaluator::{Outcome, Reducer};
use crate::reduce::Compensated;
use crate::tape::Tape;

/// Scaled by this, no sum of finite f64s overflows.
const SHRINK: f64 = 1.0 / (1u128 << 64) as f64;
/// A unit is at least two to this power, so that its reciprocal is finite.
const LEAST_UNIT_POWER: i32 = -1000;

pub struct Survey {
    setting: Setting,
    extent: Extent,
    /// In the second pass.
    distances: Option<Distances>,
}

struct Extent {
    /// Of the finite elements' values, and the greatest magnitude that their ranges reach.
    low: f64,
    high: f64,
    size: f64,
    sums: [Compensated; 2],
    /// The least, the greatest and the sum, if the elements are integers.
    whole: Option<[i128; 3]>,
    /// The sum of the elements that are surely not finite, or with no centre, of their magnitudes.
    special: f64,
    may_be_special: bool,
}

struct Distances {
    unit: f64,
    mean: Mean,
    /// The mean's distance from the point of the row's extent that is nearest to zero.
    offset: f64,
    squares: Compensated,
    /// Of the distances from each value to the further end of its range.
    radii: f64,
    squared_radii: f64,
    largest_radius: f64,
}

impl Extent {
    fn new() -> Extent {
        let (low, high, sums) = (f64::INFINITY, f64::NEG_INFINITY, Default::default());
        Extent { low, high, size: 0.0, sums, whole: None, special: 0.0, may_be_special: false }
    }

    fn push(&mut self, element: &Estimate, centred: bool) {
        match element {
            Estimate::Int(int) => {
                let [low, high, sum] = self.whole.unwrap_or([int.value, int.value, 0]);
                self.whole = Some([low.min(int.value), high.max(int.value), sum + int.value]);
            }
            Estimate::Float(float) if !float.has_numbers() => self.special = f64::NAN,
            Estimate::Float(float) if float.is_exact() && float.low.is_infinite() => {
                self.special += if centred { float.low } else { float.low.abs() }
            }
            Estimate::Float(float) if !float.is_finite() => self.may_be_special = true,
            Estimate::Float(float) => {
                let value = float.value.max(float.low).min(float.high);
                (self.low, self.high, self.size) =
                    (self.low.min(value), self.high.max(value), self.size.max(float.magnitude()));
                self.sums[0].add(value);
                self.sums[1].add(value * SHRINK);
            }
        }
    }

    fn distances(&self, Setting { count, centred, .. }: Setting) -> Distances {
        let (n, power) = (count as f64, self.size.log2().floor() as i32);
        let unit = if self.size > 0.0 {
            libm::ldexp(1.0, power.clamp(LEAST_UNIT_POWER, f64::MAX_EXP - 1))
        } else {
            1.0
        };
        let (mean, offset) = match self.whole {
            Some([low, high, sum]) if centred => {
                let (floor, rest) = (sum.div_euclid(count.into()), sum.rem_euclid(count.into()) as f64 / n);
                (Mean::Whole(floor, rest), (floor - 0.clamp(low, high)) as f64 + rest)
            }
            Some(_) => (Mean::Whole(0, 0.0), 0.0),
            None if !centred || self.low > self.high => (Mean::Pair(0.0, 0.0), 0.0),
            None if self.low == self.high => (Mean::Pair(self.low / unit, 0.0), 0.0),
            None => {
                let overflowed = !self.sums[0].sum.is_finite();
                let (total, scale) =
                    if overflowed { (self.sums[1], unit * SHRINK) } else { (self.sums[0], unit) };
                let (sum, lost) = (total.sum / scale, total.lost / scale);
                let rounded = (sum + lost) / n;
                let rest = ((-rounded).mul_add(n, sum) + lost) / n;
                (Mean::Pair(rounded, rest), rounded - 0f64.clamp(self.low, self.high) / unit + rest)
            }
        };
        Distances {
            unit,
            mean,
            offset,
            squares: Compensated::default(),
            radii: 0.0,
            squared_radii: 0.0,
            largest_radius: 0.0,
        }
    }
}

impl Survey {
    pub fn new(setting: Setting) -> Survey {
        Survey { setting, extent: Extent::new(), distances: None }
    }
}

impl Reducer for Survey {
    fn passes(&self) -> u64 {
        2
    }

    fn push(&mut self, elements: &Tape, lanes: Range<usize>) {
        let elements = lanes.map(|lane| elements.root(0).lane(lane));
        let Some(it) = &mut self.distances else {
            return elements.for_each(|element| self.extent.push(element, self.setting.centred));
        };
        for element in elements {
            let gap = it.mean.gap(element, it.unit);
            let radius = (gap.high - gap.value).max(gap.value - gap.low);
            it.squares.add(gap.value * gap.value);
            (it.radii, it.squared_radii) = (it.radii + radius, it.squared_radii + radius * radius);
            it.largest_radius = it.largest_radius.max(radius);
        }
    }

    fn end_pass(&mut self) -> Option<Outcome> {
        let Some(it) = self.distances.take() else {
            self.distances = Some(self.extent.distances(self.setting));
            return None;
        };
        let (extent, n) = (std::mem::replace(&mut self.extent, Extent::new()), self.setting.count as f64);
        let shape = if extent.special.is_nan() || (extent.special != 0.0 && !extent.may_be_special) {
            Shape::Special { sum: extent.special, others: extent.size * n }
        } else if extent.may_be_special {
            Shape::Unknown
        } else {
            let squares = it.squares.total();
            let from_pivot =
                (squares + n * it.offset * it.offset).sqrt() + 2.0 * it.largest_radius * n.sqrt();
            let (moved, mean_moved) = (it.squared_radii.sqrt(), it.radii / n);
            Shape::of(
                self.setting,
                Measures { unit: it.unit, mean: it.mean, squares, from_pivot, moved, mean_moved },
            )
        };
        Some(Outcome::Spread(Box::new(Spread { setting: self.setting, shape })))
    }
}
