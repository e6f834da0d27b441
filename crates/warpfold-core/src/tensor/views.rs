//! Other ways to see a tensor's memory. None copies anything.

use std::ops::{Bound, RangeBounds};

use warpfold_runtime::{Dims, Region};

use super::View;
use crate::error::layout_error;
use crate::{DType, Error};

impl<'a> View<'a> {
    /// Swaps two dimensions.
    pub fn transpose(&self, first: usize, second: usize) -> Result<View<'a>, Error> {
        self.region.length(first.max(second))?;
        let mut order: Dims<usize> = (0..self.shape().len()).collect();
        order.swap(first, second);
        self.permute(&order)
    }

    /// Reorders the dimensions: dimension `i` of the result is `order[i]` of this.
    pub fn permute(&self, order: &[usize]) -> Result<View<'a>, Error> {
        self.with_region(self.region.permute(order)?)
    }

    /// Keeps a range of one dimension.
    pub fn slice(&self, dim: usize, range: impl RangeBounds<usize>) -> Result<View<'a>, Error> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.region.length(dim)?,
        };
        self.with_region(self.region.slice(dim, start..end)?)
    }

    /// Keeps one index of a dimension, and drops the dimension.
    pub fn select(&self, dim: usize, index: usize) -> Result<View<'a>, Error> {
        self.with_region(self.region.select(dim, index)?)
    }

    /// Keeps every `step`th index of one dimension, starting with the first.
    pub fn step(&self, dim: usize, step: usize) -> Result<View<'a>, Error> {
        self.with_region(self.region.step(dim, step)?)
    }

    /// Runs one dimension backwards.
    pub fn reverse(&self, dim: usize) -> Result<View<'a>, Error> {
        self.with_region(self.region.reverse(dim)?)
    }

    /// Repeats dimensions of length 1, and adds leading ones, to make `shape`.
    pub fn expand(&self, shape: &[usize]) -> Result<View<'a>, Error> {
        self.with_region(self.region.expand(shape)?)
    }

    /// The elements of a dense view, in another shape.
    pub fn reshape(&self, shape: &[usize]) -> Result<View<'a>, Error> {
        self.with_region(self.region.reshape(shape)?)
    }

    /// Any layout within the memory that this was first made over. The element at index zero is `offset`
    /// elements from that memory's start.
    pub fn as_strided(&self, shape: &[usize], strides: &[isize], offset: usize) -> Result<View<'a>, Error> {
        let skipped = (offset as u64).checked_mul(self.dtype().bytes() as u64);
        let address = skipped.and_then(|bytes| self.buffer.start.checked_add(bytes));
        let address =
            address.ok_or_else(|| layout_error(format!("the offset {offset} runs past its buffer")))?;
        self.with_region(Region::new(self.region.dtype(), address, shape, strides)?)
    }

    /// The same bits as another dtype, such as `u8` as fp8. A `bool` stays one.
    ///
    /// If the width changes, so does the length of the last dimension, which must have no gaps. Every row must then start and
    /// end on an element of the new dtype.
    pub fn reinterpret(&self, dtype: DType) -> Result<View<'a>, Error> {
        let refusal =
            |why: &str| layout_error(format!("{} cannot be reinterpreted as {dtype}{why}", self.dtype()));
        if self.dtype() == DType::Bool {
            return Err(refusal(""));
        }
        let (from, to) = (self.dtype().bytes(), dtype.bytes());
        let (mut shape, mut strides) = (Dims::from_slice(self.shape()), Dims::from_slice(self.strides()));
        if from != to {
            let last = shape.len().checked_sub(1).filter(|&last| strides[last] == 1 || shape[last] <= 1);
            let last = last.ok_or_else(|| refusal(" without a last dimension that has no gaps"))?;
            let is_whole = |elements: usize| (elements * from).is_multiple_of(to);
            if !is_whole(shape[last])
                || (0..last).any(|dim| shape[dim] > 1 && !is_whole(strides[dim].unsigned_abs()))
            {
                return Err(refusal(&format!(" with the shape {shape:?} and the strides {strides:?}")));
            }
            strides.iter_mut().for_each(|stride| *stride = *stride * from as isize / to as isize);
            (shape[last], strides[last]) = (shape[last] * from / to, 1);
        }
        self.with_region(Region::new(dtype.ir(), self.region.address(), &shape, &strides)?)
    }
}
