//! The arguments of one call, on the host.

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{Graph, Role, TensorId};
use warpfold_ir::scalar::{DType, Scalar};

/// A strided tensor in little-endian host bytes.
#[derive(Clone, Debug)]
pub struct View<'a> {
    /// All the memory that it spans.
    pub bytes: &'a [u8],
    /// How many elements into `bytes` the element at index zero lies.
    pub origin: i64,
    /// Outermost first. Of a dtype of pairs, this and the strides count pairs.
    pub shape: Vec<i64>,
    /// In elements. They may be zero or negative.
    pub strides: Vec<i64>,
}

/// What a graph is evaluated on.
#[derive(Clone, Debug, Default)]
pub struct Call<'a> {
    /// A value for each of the graph's lengths. Any further values are ignored.
    pub lengths: Vec<i64>,
    /// For each tensor of the graph, in order, its contents before the call. An output needs none.
    pub tensors: Vec<Option<View<'a>>>,
    /// For each scalar of the graph, in order, its value: rounded to its dtype and widened.
    pub scalars: Vec<Scalar>,
    /// Whether the device uses the precise maths, and so fuses nothing.
    pub precise: bool,
    /// Whether to give the bounds that ordinary data keeps to, in place of the worst case.
    pub sharp: bool,
}

/// A call does not suit its graph.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum CallError {
    #[error("argument `{0}` is missing, or has the wrong type")]
    Missing(String),
    #[error("the lengths are refused: {0}")]
    Lengths(String),
    #[error("`{name}` has shape {got:?}, not {expected:?}")]
    Shape { name: String, got: Vec<i64>, expected: Vec<i64> },
    #[error("the strides of `{0}` do not fit its shape and its bytes")]
    Strides(String),
    #[error("offset {position} of `{name}` is {value}, which {fault}")]
    Offset { name: String, position: u64, value: i64, fault: String },
    #[error("the program has an index space of more than 2^63 points")]
    TooLarge,
}

impl<'a> View<'a> {
    /// A row-major view with no gaps.
    pub fn dense(bytes: &'a [u8], shape: &[i64]) -> View<'a> {
        let mut strides = vec![1i64; shape.len()];
        for dim in (1..shape.len()).rev() {
            strides[dim - 1] = strides[dim].saturating_mul(shape[dim]);
        }
        View { bytes, origin: 0, shape: shape.to_vec(), strides }
    }

    /// The element at a row-major position, widened.
    ///
    /// # Panics
    /// If the element lies outside `bytes`.
    pub fn get(&self, dtype: DType, position: u64) -> Scalar {
        let mut shape = self.shape.clone();
        shape.last_mut().into_iter().for_each(|last| *last *= i64::from(dtype.count()));
        let index = unravel(position, &shape);
        self.at(dtype, &|dim| index[dim]).expect("the position lies in the shape")
    }

    /// The element with this index along each dim, widened, unless one is outside.
    pub(crate) fn at(&self, dtype: DType, index: &dyn Fn(usize) -> i64) -> Option<Scalar> {
        let (mut offset, mut place) = (self.origin, 0);
        for (dim, (&length, &stride)) in self.shape.iter().zip(&self.strides).enumerate() {
            let (index, count) =
                (index(dim), if dim + 1 == self.shape.len() { dtype.count().into() } else { 1 });
            (0..length * count).contains(&index).then_some(())?;
            (offset, place) = (offset + index / count * stride, (index % count) as u32);
        }
        Some(Scalar::decode(dtype, self.bits_at(dtype, offset) >> (place * dtype.bits())))
    }

    /// The element that lies `offset` elements into `bytes`.
    #[inline]
    pub(crate) fn bits_at(&self, dtype: DType, offset: i64) -> u64 {
        match self.bytes[offset as usize * dtype.bytes() as usize..] {
            [a, b, c, d, e, f, g, h, ..] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            ref tail => tail.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        }
    }

    fn fits(&self, dtype: DType) -> bool {
        let (mut first, mut last) = (i128::from(self.origin), i128::from(self.origin));
        for (&length, &stride) in self.shape.iter().zip(&self.strides) {
            let span = i128::from(length - 1) * i128::from(stride);
            (first, last) = (first.saturating_add(span.min(0)), last.saturating_add(span.max(0)));
        }
        let inside = first >= 0 && last < (self.bytes.len() / dtype.bytes() as usize) as i128;
        self.strides.len() == self.shape.len() && (inside || self.shape.contains(&0))
    }
}

impl Call<'_> {
    pub(crate) fn check(&self, graph: &Graph) -> Result<(), CallError> {
        if let Some(name) = graph.lengths.get(self.lengths.len()) {
            return Err(CallError::Missing(name.clone()));
        }
        if let Some(broken) = graph.requirements.iter().find(|it| !it.condition.holds(&self.lengths)) {
            return Err(CallError::Lengths(broken.reason.clone()));
        }
        for (id, scalar) in &graph.scalars {
            if self.scalars.get(id.index()).map(|value| value.ty()) != Some(scalar.dtype.widened()) {
                return Err(CallError::Missing(scalar.name.clone()));
            }
        }
        for (id, tensor) in &graph.tensors {
            let (name, mut expected) = (tensor.name.clone(), self.shape(graph, id)?);
            expected
                .iter_mut()
                .enumerate()
                .for_each(|(dim, length)| *length /= tensor.elements_per_step(dim));
            match self.tensors.get(id.index()).and_then(Option::as_ref) {
                _ if tensor.role == Role::Output => {}
                None => return Err(CallError::Missing(name)),
                Some(view) if view.shape != expected => {
                    return Err(CallError::Shape { name, got: view.shape.clone(), expected });
                }
                Some(view) if !view.fits(tensor.dtype) => return Err(CallError::Strides(name)),
                Some(_) => {}
            }
        }
        Ok(())
    }

    pub(crate) fn shape(&self, graph: &Graph, tensor: TensorId) -> Result<Vec<i64>, CallError> {
        let dims = graph.tensors[tensor].dims.iter();
        dims.map(|dim| checked_length(&dim.name, dim.length.evaluate(&self.lengths))).collect()
    }
}

pub(crate) fn checked_length(name: &str, length: Option<i64>) -> Result<i64, CallError> {
    let refusal = || CallError::Lengths(format!("axis `{name}` is negative or too long"));
    length.filter(|&length| length >= 0).ok_or_else(refusal)
}

/// The index of a row-major position.
pub(crate) fn unravel(mut position: u64, shape: &[i64]) -> Vec<i64> {
    let mut index = vec![0; shape.len()];
    for (index, &length) in index.iter_mut().zip(shape).rev() {
        *index = (position % length as u64) as i64;
        position /= length as u64;
    }
    index
}
