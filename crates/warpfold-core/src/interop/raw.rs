//! Memory and streams by their raw handles.

use std::ffi::c_void;

use warpfold_runtime::Region;
use warpfold_runtime::backend::StreamHandle;

use crate::error::layout_error;
use crate::tensor::Loan;
use crate::{DType, Device, Error, Stream, View};

impl<'a> View<'a> {
    /// Borrows device memory for reading. The element at `index` is `dot(index, strides)` elements from
    /// `address`, which is a `CUdeviceptr`. Nothing is allocated, and the driver is not called.
    ///
    /// # Safety
    /// All the memory from the lowest element to the highest must be on `device` (on a GPU, readable from its
    /// primary context). It must stay allocated, and nothing else may write the elements, from when a call
    /// that uses the view starts on the device until it ends there, in every replay of a captured call too.
    ///
    /// # Errors
    /// If the address is null or not aligned for the dtype, or the shape and strides differ in length.
    pub unsafe fn from_raw_parts(
        device: &'a Device,
        address: u64,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<View<'a>, Error> {
        borrow(Loan { device, writable: false, stream: None, _guard: None }, address, dtype, shape, strides)
    }

    /// As [`Self::from_raw_parts`], for memory that calls may also write.
    ///
    /// # Safety
    /// As for [`Self::from_raw_parts`]. The memory must also be writable, and nothing else may read the
    /// elements while a call writes them.
    pub unsafe fn from_raw_parts_mut(
        device: &'a Device,
        address: u64,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<View<'a>, Error> {
        borrow(Loan { device, writable: true, stream: None, _guard: None }, address, dtype, shape, strides)
    }
}

#[inline(always)]
fn borrow<'a>(
    loan: Loan<'a>,
    address: u64,
    dtype: DType,
    shape: &[usize],
    strides: &[isize],
) -> Result<View<'a>, Error> {
    if address == 0 && !shape.contains(&0) {
        return Err(layout_error("a view's address is null".into()));
    }
    let layout = Region::new(dtype.ir(), address, shape, strides)?;
    Ok(View::of_whole_loan(layout, loan))
}

impl Stream {
    /// Wraps a `CUstream` or `cudaStream_t`, without owning it.
    ///
    /// # Safety
    /// The handle must be null, the legacy or the per-thread stream's, or that of a stream of `device`'s
    /// primary context which outlives the result and its clones.
    pub unsafe fn from_raw(device: &Device, handle: *mut c_void) -> Stream {
        Stream::wrap(device, StreamHandle(handle.expose_provenance()), None)
    }

    /// Its `CUstream`, for queueing other work on it.
    pub fn as_raw(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.handle().0)
    }
}
