//! Arithmetic on residue classes. A result that overflows says nothing.

use serde::{Deserialize, Serialize};

use crate::integer::{add, divide, floor_div, gcd, inverse, modulo, multiply};

/// The integers `modulus * k + remainder`. A modulus of 0 is one exact value, and 1 is any integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Congruence {
    /// The distance between values.
    pub modulus: i128,
    /// One of the values. In a result it is the least non-negative one, unless the modulus is 0.
    pub remainder: i128,
}

impl Congruence {
    pub(crate) const ANY: Self = Self { modulus: 1, remainder: 0 };

    /// The multiples of `factor`.
    pub const fn multiple_of(factor: i64) -> Self {
        Self { modulus: (factor as i128).abs(), remainder: 0 }
    }

    pub(crate) fn new(modulus: i128, remainder: i128) -> Self {
        if modulus == i128::MIN || remainder == i128::MIN {
            return Self::ANY;
        }
        Self { modulus: modulus.abs(), remainder: modulo(remainder, modulus.abs()) }
    }

    /// The greatest number that divides every value.
    pub fn factor(self) -> i128 {
        gcd(self.modulus, self.remainder)
    }

    /// What still holds after adding any multiple of `step`.
    pub(crate) fn up_to(self, step: i128) -> Self {
        Self::new(gcd(self.modulus, step), self.remainder)
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        if self.modulus == 1 || other.modulus == 1 {
            return Self::ANY;
        }
        add(self.remainder, other.remainder)
            .map_or(Self::ANY, |remainder| Self::new(gcd(self.modulus, other.modulus), remainder))
    }

    pub(crate) fn times(self, other: Self) -> Self {
        let product = || {
            let modulus =
                gcd(multiply(self.modulus, other.factor())?, multiply(other.modulus, self.remainder)?);
            Some(Self::new(modulus, multiply(self.remainder, other.remainder)?))
        };
        product().unwrap_or(Self::ANY)
    }

    pub(crate) fn floor_div(self, divisor: Self) -> Self {
        match divide(self.modulus, divisor.remainder) {
            (modulus, 0) if divisor.modulus == 0 => {
                Self::new(modulus, floor_div(self.remainder, divisor.remainder))
            }
            _ => Self::ANY,
        }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        add(self.remainder, -other.remainder).map_or(Self::ANY, |gap| self.up_to(gcd(other.modulus, gap)))
    }

    /// The values in both. If there are none, or their modulus overflows, it is `self`.
    pub(crate) fn intersect(self, other: Self) -> Self {
        if self.modulus == 0 || other.modulus == 1 {
            return self;
        }
        if self.modulus == 1 {
            return other;
        }
        let steps = other.plus(Self::new(0, -self.remainder)).before_scaling_by(self.modulus);
        let both = steps.times(Self::new(0, self.modulus)).plus(Self::new(0, self.remainder));
        if both == Self::ANY { self } else { both }
    }

    /// The values whose product with the non-zero `factor` lies in `self`.
    pub(crate) fn before_scaling_by(self, factor: i128) -> Self {
        let common = gcd(factor, self.modulus);
        let (remainder, 0) = divide(self.remainder, common) else { return Self::ANY };
        let (modulus, factor) = (floor_div(self.modulus, common), floor_div(factor, common));
        let undo = if modulus == 0 { factor } else { inverse(factor, modulus) };
        multiply(remainder, undo).map_or(Self::ANY, |remainder| Self::new(modulus, remainder))
    }
}
