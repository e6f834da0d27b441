//! cust's buffers and streams.

use std::sync::Arc;

use bytemuck::Pod;
use cust::memory::{DeviceCopy, DeviceSlice};
use warpfold_runtime::backend::StreamHandle;
use warpfold_runtime::{Region, refusal};

use crate::tensor::Loan;
use crate::{DType, Device, Error, Stream, View};

impl<'a> View<'a> {
    /// Borrows the start of a cust buffer as a dense tensor, for reading. The dtype is named because cust
    /// holds 16-bit and 8-bit floats as integers. Ordering calls against the buffer's other uses is up to
    /// the caller, as it is with cust's own launches.
    ///
    /// # Errors
    /// If the shape runs past the buffer, or the buffer is not on `device`.
    pub fn from_cust<T: DeviceCopy + Pod>(
        device: &'a Device,
        buffer: &'a DeviceSlice<T>,
        dtype: DType,
        shape: &[usize],
    ) -> Result<View<'a>, Error> {
        borrow(device, buffer, dtype, shape, false)
    }

    /// As [`Self::from_cust`], for a buffer that calls may also write.
    pub fn from_cust_mut<T: DeviceCopy + Pod>(
        device: &'a Device,
        buffer: &'a mut DeviceSlice<T>,
        dtype: DType,
        shape: &[usize],
    ) -> Result<View<'a>, Error> {
        borrow(device, buffer, dtype, shape, true)
    }
}

impl Stream {
    /// Shares a cust stream.
    ///
    /// # Errors
    /// If it is not of `device`'s primary context.
    pub fn from_cust(device: &Device, stream: &Arc<cust::stream::Stream>) -> Result<Stream, Error> {
        let handle = StreamHandle(stream.as_inner().expose_provenance());
        match device.as_cuda().map(|cuda| cuda.owns_stream(handle)).transpose()? {
            Some(true) => Ok(Stream::wrap(device, handle, Some(stream.clone()))),
            _ => Err(refusal::other_device("stream").into()),
        }
    }
}

fn borrow<'a, T: DeviceCopy>(
    device: &'a Device,
    buffer: &DeviceSlice<T>,
    dtype: DType,
    shape: &[usize],
    writable: bool,
) -> Result<View<'a>, Error> {
    let (address, bytes) = (buffer.as_device_ptr().as_raw(), (buffer.len() * size_of::<T>()) as u64);
    if !device.as_cuda().is_some_and(|cuda| bytes == 0 || cuda.owns_address(address)) {
        return Err(refusal::other_device("buffer").into());
    }
    let loan = Loan { device, writable, stream: None, _guard: None };
    View::borrowed(Region::dense(dtype.ir(), address, shape)?, address..address + bytes, loan)
}
