//! What inputs hold.

use std::fmt;
use std::sync::Arc;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use warpfold_ir::scalar::{DType, Scalar};

const SPECIAL: [f64; 7] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY, 0.0, -0.0, -1e30];

#[derive(Clone)]
pub enum Data {
    /// From -4 to 4 but never 0, so that a sum is exact in any order and shows each dropped element.
    Whole,
    /// Evenly spread over a range.
    Between(f64, f64),
    /// Whole numbers, but for about this many NaNs, infinities, zeros and extremes in the tensor.
    Special(u32),
    /// Any bits at all.
    Bits,
    /// A function of the row-major position.
    By(Arc<dyn Fn(usize) -> f64 + Send + Sync>),
}

impl Data {
    pub fn by(value: impl Fn(usize) -> f64 + Send + Sync + 'static) -> Data {
        Data::By(Arc::new(value))
    }

    /// The stored bits of one of `numel` elements.
    pub fn element(&self, dtype: DType, position: usize, numel: usize, rng: &mut SmallRng) -> u64 {
        let value = match self {
            Data::Special(count) if rng.random_range(0..numel) < *count as usize => {
                *SPECIAL.choose(rng).unwrap()
            }
            Data::Whole | Data::Special(_) => match dtype {
                DType::Bool => f64::from(rng.random_range(0..2)),
                DType::U4X2 | DType::U8 | DType::U16 | DType::U32 | DType::U64 => {
                    f64::from(rng.random_range(1..=8))
                }
                _ => f64::from(rng.random_range(1..=4)) * if rng.random() { 1.0 } else { -1.0 },
            },
            Data::Between(low, high) => rng.random_range(*low..*high),
            Data::Bits => return rng.random(),
            Data::By(value) => value(position),
        };
        Scalar::float(dtype.widened(), value).encode(dtype)
    }
}

/// These values, over and over.
impl<const N: usize> From<[f64; N]> for Data {
    fn from(values: [f64; N]) -> Data {
        Data::by(move |position| values[position % N])
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Data::Whole => f.write_str("whole"),
            Data::Between(low, high) => write!(f, "{low}..{high}"),
            Data::Special(count) => write!(f, "with {count} special"),
            Data::Bits => f.write_str("any bits"),
            Data::By(value) => write!(f, "from {:?}", value(0)),
        }
    }
}
