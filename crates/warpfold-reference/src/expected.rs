//! One output element's answer, and comparisons with it.

use std::fmt;

use approx::{AbsDiffEq, RelativeEq};
use warpfold_ir::scalar::{DType, Scalar};

use crate::estimate::{Estimate, Float, Format};

/// The value of an output element, and what a device may legally store instead.
///
/// It equals each `f64` that is legal. The `approx` comparisons allow a further tolerance, by default none.
#[derive(Clone, Copy, Debug)]
pub struct Expected {
    dtype: DType,
    estimate: Estimate,
}

/// An output holds something illegal.
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{tensor}`{index:?} is {got}, expected {expected}; {wrong} of {checked} elements are wrong")]
pub struct Mismatch {
    /// The output's name.
    pub tensor: String,
    /// The first wrong element.
    pub index: Vec<i64>,
    /// What it holds.
    pub got: Scalar,
    /// Its value and its bound.
    pub expected: Expected,
    /// How many elements are wrong.
    pub wrong: u64,
    /// How many were compared.
    pub checked: u64,
}

impl Expected {
    pub(crate) fn stored(estimate: Estimate, dtype: DType) -> Expected {
        Expected { dtype, estimate: estimate.round_to(dtype) }
    }

    /// The answer, rounded to the output's dtype and widened.
    pub fn value(&self) -> Scalar {
        match self.estimate {
            Estimate::Float(float) => Scalar::float(self.dtype.widened(), float.value),
            Estimate::Int(int) => Scalar::int(self.dtype.widened(), int.value),
        }
    }

    /// The least and greatest legal numbers, or `None` where only NaN is legal.
    pub fn range(&self) -> Option<(f64, f64)> {
        match self.estimate {
            Estimate::Float(float) => float.has_numbers().then_some((float.low, float.high)),
            Estimate::Int(int) => Some((int.low as f64, int.high as f64)),
        }
    }

    /// Whether NaN is legal.
    pub fn may_be_nan(&self) -> bool {
        matches!(self.estimate, Estimate::Float(Float { nan: true, .. }))
    }

    /// The furthest that a legal number lies from the value: zero where the answer is exact.
    pub fn bound(&self) -> f64 {
        let value = self.value().as_float();
        let distance = |end: f64| match (end - value).abs() {
            _ if end == value => 0.0,
            distance if distance.is_nan() => f64::INFINITY,
            distance => distance,
        };
        self.range().map_or(0.0, |(low, high)| distance(low).max(distance(high)))
    }

    /// Whether the bounds rule out next to nothing: they reach from one end of the dtype to the other, or from an
    /// infinity to numbers that are nowhere near it.
    pub fn is_unconstrained(&self) -> bool {
        let float = match self.estimate {
            Estimate::Int(int) => return int.fills(self.dtype),
            Estimate::Float(float) => float,
        };
        let largest = match self.dtype {
            DType::F4E2M1X2 => 6.0,
            DType::F8E4M3 => 448.0,
            DType::F8E5M2 => 57344.0,
            DType::F16 => 65504.0,
            _ => Format::of(self.dtype.widened()).largest,
        };
        let runs_off = |near: f64, far: f64| far == f64::INFINITY && near < largest / 2.0;
        let (low, high) = (float.low, float.high);
        float.has_numbers()
            && (runs_off(low, high) || runs_off(-high, -low) || (low <= -largest && high >= largest))
    }

    /// Whether a stored element, widened, is legal. Zeros of either sign compare equal, as do all NaNs.
    pub fn admits(&self, got: Scalar) -> bool {
        match self.estimate {
            Estimate::Float(_) => *self == got.as_float(),
            Estimate::Int(int) => int.admits(got.as_int()),
        }
    }

    fn is_within(&self, got: f64, tolerance: f64) -> bool {
        let near = |(low, high): (f64, f64)| {
            let nearest = got.clamp(low, high);
            nearest == got || (nearest - got).abs() <= tolerance
        };
        match self.estimate {
            // An f64 holds these exactly, so it can be told from the candidates around it.
            Estimate::Int(int) if tolerance == 0.0 && got.abs() < 2f64.powi(53) && got.fract() == 0.0 => {
                int.admits(got as i128)
            }
            _ if got.is_nan() => self.may_be_nan(),
            _ => self.range().is_some_and(near),
        }
    }
}

impl PartialEq<f64> for Expected {
    fn eq(&self, got: &f64) -> bool {
        self.is_within(*got, 0.0)
    }
}

impl AbsDiffEq<f64> for Expected {
    type Epsilon = f64;

    fn default_epsilon() -> f64 {
        0.0
    }

    fn abs_diff_eq(&self, got: &f64, epsilon: f64) -> bool {
        self.is_within(*got, epsilon)
    }
}

impl RelativeEq<f64> for Expected {
    fn default_max_relative() -> f64 {
        0.0
    }

    fn relative_eq(&self, got: &f64, epsilon: f64, max_relative: f64) -> bool {
        let relative = if got.is_finite() { max_relative * got.abs() } else { 0.0 };
        self.is_within(*got, epsilon.max(relative))
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.value())?;
        match self.range() {
            Some((low, high)) if self.bound() > 0.0 || self.may_be_nan() => {
                let [low, high] = [low, high].map(|end| Scalar::float(self.dtype.widened(), end));
                let nan = if self.may_be_nan() { ", or NaN" } else { "" };
                write!(f, " within {:.2e} (from {low} to {high}{nan})", self.bound())
            }
            _ => f.write_str(" exactly"),
        }
    }
}
