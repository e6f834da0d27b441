//! Variances, norms and what is normalised by them, from a row's distances to its mean or to zero.
//!
//! A device's errors may be relative to each element's distance from the *pivot*, which is the point between the
//! least and the greatest that is nearest to zero, but not to the elements' own size. The root of a sum of squared
//! distances is a norm, so it moves by no more than the root of the squares of what moves the elements.

use warpfold_ir::scalar::Type;

use crate::estimate::{Estimate, Float, Format};
use crate::reduce::{ORDINARY_CHAIN, longest_chain};

/// The roundings of a mean, and of a sum of squares, at each combine.
const ROUNDINGS_PER_COMBINE: f64 = 3.0;
/// Those of a quotient by a count. The weights of a chain's quotients add up to the logarithm of the count.
const ROUNDINGS_PER_SHARE: f64 = 7.0;
/// Those of the folds that start a chain, or of the few steps from a state to a result.
const FIXED_ROUNDINGS: f64 = 16.0;

#[derive(Clone, Copy)]
pub struct Setting {
    pub ty: Type,
    pub count: u64,
    pub centred: bool,
    pub sharp: bool,
    /// Whether nothing may overflow or underflow on the way.
    pub keeps_range: bool,
}

/// A mean as a number that is exact in the elements' type, and what is left.
#[derive(Clone, Copy)]
pub enum Mean {
    Pair(f64, f64),
    Whole(i128, f64),
}

/// A row of finite elements, in multiples of a power of two near the largest.
pub struct Measures {
    pub unit: f64,
    pub mean: Mean,
    pub squares: f64,
    /// The root of the sum of the squared distances from the pivot.
    pub from_pivot: f64,
    /// The same of how far the elements may be from their values, and the mean of that.
    pub moved: f64,
    pub mean_moved: f64,
}

/// The same with a device's errors.
pub struct Bounds {
    unit: f64,
    mean: Mean,
    /// `None` where an overflow could spoil it.
    mean_error: Option<f64>,
    squares: Float,
}

pub enum Shape {
    Finite(Bounds),
    /// Some elements are surely not finite, and this is their sum. The others add up to at most `others`.
    Special {
        sum: f64,
        others: f64,
    },
    Unknown,
}

pub struct Spread {
    pub setting: Setting,
    pub shape: Shape,
}

impl Mean {
    /// An element's distance from it.
    #[inline]
    pub fn gap(self, element: &Estimate, unit: f64) -> Float {
        let [value, low, high] = match (self, element) {
            (Mean::Whole(floor, rest), Estimate::Int(it)) => {
                [it.value, it.low, it.high].map(|x| (x - floor) as f64 - rest)
            }
            (Mean::Pair(rounded, rest), Estimate::Float(it)) => {
                [it.value.max(it.low).min(it.high), it.low, it.high].map(|x| x / unit - rounded - rest)
            }
            _ => unreachable!("a row has one type"),
        };
        Float { value, low, high, nan: false }
    }

    fn value(self) -> f64 {
        match self {
            Mean::Pair(rounded, rest) => rounded + rest,
            Mean::Whole(floor, rest) => floor as f64 + rest,
        }
    }
}

impl Shape {
    pub fn of(setting: Setting, row: Measures) -> Shape {
        let (format, n, chain) = (Format::of(setting.ty), setting.count as f64, longest_chain(setting.count));
        let error_after = |chain: u64| {
            format.after(
                ROUNDINGS_PER_COMBINE * chain as f64
                    + ROUNDINGS_PER_SHARE * n.max(1.0).ln()
                    + FIXED_ROUNDINGS,
            )
        };
        let drift = match setting.centred {
            true => {
                error_after(if setting.sharp { chain.min(ORDINARY_CHAIN) } else { chain }) * row.from_pivot
            }
            false => 0.0,
        };
        // An element's state takes part in a merge at each level of a tree, with a gap of two means.
        let moved = row.moved + 2.0 * drift * n.max(2.0).log2().sqrt();
        let [low, high] = [-moved, moved].map(|by| (row.squares.sqrt() + by).max(0.0).powi(2));
        let relative =
            if setting.centred { error_after(chain) } else { format.after(chain as f64 + FIXED_ROUNDINGS) };
        let mut squares = Float {
            value: row.squares,
            low: low * (1.0 - relative),
            high: high * (1.0 + relative),
            nan: false,
        };

        let least = if row.from_pivot > 0.0 { format.least() / row.unit } else { 0.0 };
        let mean_error = row.mean_moved + drift / n.sqrt() + least * (chain as f64 + FIXED_ROUNDINGS);
        let fits = |size: f64| setting.keeps_range || size <= format.largest;
        let mean_fits = !setting.centred || fits(2.0 * row.from_pivot * n.sqrt() * row.unit);
        if !setting.keeps_range {
            squares = squares.widened(4.0 * n * least / row.unit);
        }
        Shape::Finite(Bounds {
            unit: row.unit,
            mean: row.mean,
            mean_error: mean_fits.then_some(if setting.centred { mean_error } else { 0.0 }),
            squares: Some(squares)
                .filter(|it| mean_fits && fits(it.high * row.unit * row.unit))
                .unwrap_or(Float::undetermined(row.squares)),
        })
    }
}

impl Spread {
    pub fn centre(&self) -> Float {
        let largest = Format::of(self.setting.ty).largest;
        match &self.shape {
            _ if self.setting.count == 0 => Float::exact(f64::NAN),
            &Shape::Special { sum, others } => Float {
                nan: sum.is_nan() || (!self.setting.keeps_range && 2.0 * others > largest),
                ..Float::exact(sum)
            },
            Shape::Unknown => Float::undetermined(f64::NAN),
            Shape::Finite(Bounds { unit, mean, mean_error: None, .. }) => {
                Float::undetermined(mean.value() * unit)
            }
            Shape::Finite(Bounds { unit, mean, mean_error: Some(error), .. }) => {
                let [value, low, high] =
                    [0.0, -error, *error].map(|by| ((mean.value() + by) * unit).clamp(-largest, largest));
                if *error == 0.0 {
                    Float::exact(value)
                } else {
                    self.finished(Float { value, low, high, nan: false }, 2.0)
                }
            }
        }
    }

    pub fn variance(&self, divisor: &Float, as_root: bool) -> Float {
        let bounds = match &self.shape {
            _ if self.setting.count == 0 || divisor.high <= 0.0 => return Float::exact(f64::NAN),
            Shape::Special { .. } => return Float::exact(f64::NAN),
            Shape::Unknown => return Float::undetermined(f64::NAN),
            Shape::Finite(bounds) => bounds,
        };
        let unit = bounds.unit;
        let variance = self.over(bounds, divisor);
        let unscaled = |it: f64| if as_root { it.sqrt() * unit } else { it * unit * unit };
        let [value, low, high] = [variance.value, variance.low, variance.high].map(unscaled);
        let may_overflow = (!self.setting.keeps_range || divisor.low < 1.0)
            && as_root
            && variance.high * unit * unit > Format::of(self.setting.ty).largest;
        if variance.nan || divisor.nan || divisor.low <= 0.0 || may_overflow {
            return Float::undetermined(value);
        }
        self.finished(Float { value, low, high, nan: false }, FIXED_ROUNDINGS)
    }

    pub fn norm(&self) -> Float {
        match &self.shape {
            Shape::Special { sum, .. } => Float::exact(*sum),
            Shape::Unknown => Float::undetermined(f64::NAN),
            Shape::Finite(Bounds { unit, squares, .. }) => {
                let [value, low, high] =
                    [squares.value, squares.low, squares.high].map(|it| it.sqrt() * unit);
                if squares.nan {
                    Float::undetermined(value)
                } else {
                    self.finished(Float { value, low, high, nan: false }, FIXED_ROUNDINGS)
                }
            }
        }
    }

    pub fn normalised(&self, x: &Estimate, eps: &Float) -> Float {
        let (bounds, format) = match &self.shape {
            _ if !eps.has_numbers() || self.setting.count == 0 => return Float::exact(f64::NAN),
            Shape::Special { sum, .. } if self.setting.centred || sum.is_nan() || !x.float().is_finite() => {
                return Float::exact(f64::NAN);
            }
            Shape::Special { .. } if eps.is_finite() => return Float { low: -0.0, ..Float::exact(0.0) },
            Shape::Special { .. } | Shape::Unknown => return Float::undetermined(f64::NAN),
            Shape::Finite(bounds) => (bounds, Format::of(self.setting.ty)),
        };
        let (unit, gap) = (bounds.unit, bounds.mean.gap(x, bounds.unit));
        let variance = self.over(bounds, &Float::exact(self.setting.count as f64));
        // Whichever of the two is far the smaller may be lost, but not both.
        let ratio = |gap: f64, variance: f64, eps: f64| match variance + eps / unit / unit {
            total if variance == 0.0 || total.is_infinite() => gap / eps.sqrt() * unit,
            total => gap / total.sqrt(),
        };
        let value = ratio(gap.value, variance.value, eps.value);
        let overflows = !self.setting.keeps_range && variance.high * unit * unit + eps.high > format.largest;
        let Some(error) = bounds.mean_error.filter(|_| !variance.nan && !eps.nan && !overflows) else {
            return Float::undetermined(value);
        };
        let mut found = Float::empty(value);
        for gap in [gap.low - error, gap.high + error] {
            found.include(ratio(gap, variance.low, eps.low));
            found.include(ratio(gap, variance.high, eps.high));
        }
        match found.nan {
            true if found.has_numbers() => Float::undetermined(value),
            true => found,
            false => self.finished(found, FIXED_ROUNDINGS),
        }
    }

    /// The sum of the squares over a divisor.
    fn over(&self, Bounds { unit, squares, .. }: &Bounds, divisor: &Float) -> Float {
        let (format, is_zero) = (Format::of(self.setting.ty), squares.high == 0.0);
        let [low, high] = [squares.low / divisor.high, squares.high / divisor.low];
        let quotient = Float { value: squares.value / divisor.value, low, high, nan: squares.nan };
        if self.setting.keeps_range || is_zero || squares.nan {
            quotient
        } else {
            quotient.widened(format.least() / unit / unit)
        }
    }

    /// After some last roundings.
    fn finished(&self, float: Float, roundings: f64) -> Float {
        let format = Format::of(self.setting.ty);
        let outwards = |end: f64, sign: f64| match end {
            _ if end == 0.0 && float.low == float.high => end,
            _ if end.is_infinite() && end.signum() != sign => format.largest.copysign(end),
            _ => end + sign * (end.abs() * format.after(roundings) + format.least()),
        };
        let (low, high) = (outwards(float.low, -1.0), outwards(float.high, 1.0));
        let low = if float.low >= 0.0 { low.max(-0.0) } else { low };
        Float { low: if low == 0.0 { -0.0 } else { low }, high: high + 0.0, ..float }.rounded(self.setting.ty)
    }
}
