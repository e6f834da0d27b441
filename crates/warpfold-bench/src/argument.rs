//! A tensor of a case, and the random numbers that it holds.

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use warpfold::{DType, Error, Tensor, TensorList, internals};
use warpfold_ir::scalar::{self, Scalar};
use warpfold_runtime::backend::StreamHandle;

use crate::Pattern;

/// What an input holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    /// Standard normal numbers.
    Normal,
    /// Normal numbers with this deviation.
    Spread(f64),
    /// Uniform numbers. An integer dtype gets them rounded towards zero.
    Between(f64, f64),
    /// True this often.
    Chance(f64),
    /// Each position in the tensor once.
    Shuffled,
    /// These integers.
    Listed(Pattern),
}

/// A tensor of a case, with no gaps between its elements.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Argument {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<usize>,
    /// The dims as memory has them, outermost first.
    pub order: Vec<usize>,
    pub fill: Fill,
    /// Whether it is an output that a call writes only a part of.
    pub is_inout: bool,
    /// The elements that a call touches, if not all.
    pub used: Option<usize>,
    /// If it is a list, the size of each of the tensors that its elements are dealt to.
    pub members: Option<Vec<usize>>,
}

impl Argument {
    /// A row-major one.
    pub fn new(name: &str, dtype: DType, shape: Vec<usize>, fill: Fill) -> Argument {
        Argument {
            name: name.into(),
            dtype,
            order: (0..shape.len()).collect(),
            shape,
            fill,
            is_inout: false,
            used: None,
            members: None,
        }
    }

    /// How many elements it has.
    pub fn numel(&self) -> usize {
        self.shape.iter().product()
    }

    /// How many bytes it has.
    pub fn bytes(&self) -> usize {
        self.numel() * self.dtype.bytes()
    }

    /// How many bytes a call touches.
    pub fn used_bytes(&self) -> usize {
        self.used.unwrap_or(self.numel()) * self.dtype.bytes()
    }

    /// In elements.
    pub fn strides(&self) -> Vec<i64> {
        let inside = |dim: usize| self.order.iter().skip_while(move |&&it| it != dim).skip(1);
        (0..self.shape.len())
            .map(|dim| inside(dim).map(|&inner| self.shape[inner] as i64).product())
            .collect()
    }

    /// The tensor, given its elements in the order of its memory.
    pub fn arrange(&self, flat: &Tensor) -> Result<Tensor, Error> {
        let stored: Vec<usize> = self.order.iter().map(|&dim| self.shape[dim]).collect();
        let mut back: Vec<usize> = (0..stored.len()).collect();
        back.sort_by_key(|&place| self.order[place]);
        flat.reshape(&stored)?.permute(&back)
    }

    /// Its little-endian elements. The same seed gives the same numbers.
    pub fn random_bytes(&self, seed: u64) -> Vec<u8> {
        let (stored, mut rng) = (self.stored(), SmallRng::seed_from_u64(seed));
        let mut positions: Vec<usize> =
            (0..if self.fill == Fill::Shuffled { self.numel() } else { 0 }).collect();
        positions.shuffle(&mut rng);
        let mut listed = if let Fill::Listed(pattern) = self.fill { Some(pattern.values()) } else { None };
        let values = (0..self.numel() * stored.count() as usize).map(|_| {
            let value = match self.fill {
                Fill::Normal => normal(&mut rng),
                Fill::Spread(deviation) => deviation * normal(&mut rng),
                Fill::Between(low, high) => low + (high - low) * rng.random::<f64>(),
                Fill::Chance(chance) => u8::from(rng.random_bool(chance)).into(),
                Fill::Listed(_) => {
                    listed.as_mut().and_then(Iterator::next).expect("one for each element") as f64
                }
                Fill::Shuffled => positions.pop().expect("one for each element") as f64,
            };
            Scalar::float(stored.widened(), value)
        });
        Scalar::encode_all(stored, values)
    }

    /// Its dtype, as the compiler knows it.
    pub fn stored(&self) -> scalar::DType {
        let named = scalar::DType::ALL.into_iter().find(|dtype| dtype.to_string() == self.dtype.to_string());
        named.expect("dtypes have one name")
    }

    /// The list, with each member allocated apart. `flat` has their elements end to end, or is empty.
    pub fn deal(&self, flat: &Tensor) -> Result<TensorList<'static>, Error> {
        let (device, mut from) = (flat.device(), flat.address());
        let member = |&size: &usize| {
            let (member, bytes) =
                (Tensor::uninitialized(device, self.dtype, &[size])?, (size * self.dtype.bytes()) as u64);
            if flat.numel() > 0 {
                internals::backend(device).copy(StreamHandle::DEFAULT, from, member.address(), bytes)?;
            }
            from += bytes;
            Ok(member)
        };
        let members = self.members.iter().flatten().map(member).collect::<Result<Vec<_>, Error>>()?;
        device.synchronize()?;
        TensorList::new(device, self.dtype, members)
    }
}

fn normal(rng: &mut SmallRng) -> f64 {
    let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
    radius * (std::f64::consts::TAU * rng.random::<f64>()).cos()
}
