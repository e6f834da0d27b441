//! One element of the reference's answer.

use std::fmt;

use approx::{AbsDiffEq, RelativeEq};

/// The value of one output element, with the range that a device may legally give instead.
///
/// It equals every `f64` in that range, and a NaN where NaN is legal. The `approx` crate's comparisons allow
/// a further tolerance, by default none, and work on slices of these too.
#[derive(Clone, Copy)]
pub struct Expected(pub(super) warpfold_reference::Expected);

impl Expected {
    /// The answer, rounded to the output's dtype.
    pub fn value(&self) -> f64 {
        self.0.value().as_float()
    }

    /// The furthest that a legal number lies from the value: zero where the answer is exact.
    pub fn bound(&self) -> f64 {
        self.0.bound()
    }
}

impl PartialEq<f64> for Expected {
    fn eq(&self, found: &f64) -> bool {
        self.0 == *found
    }
}

impl AbsDiffEq<f64> for Expected {
    type Epsilon = f64;

    fn default_epsilon() -> f64 {
        0.0
    }

    fn abs_diff_eq(&self, found: &f64, epsilon: f64) -> bool {
        self.0.abs_diff_eq(found, epsilon)
    }
}

impl RelativeEq<f64> for Expected {
    fn default_max_relative() -> f64 {
        0.0
    }

    fn relative_eq(&self, found: &f64, epsilon: f64, max_relative: f64) -> bool {
        self.0.relative_eq(found, epsilon, max_relative)
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The same as `Display`, so that a failed assertion shows the bound.
impl fmt::Debug for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
