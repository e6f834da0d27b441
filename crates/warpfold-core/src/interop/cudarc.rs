//! cudarc's slices and streams.

use std::sync::Arc;

use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop};
use warpfold_runtime::backend::{Held, StreamHandle};
use warpfold_runtime::{Region, refusal};

use crate::tensor::Loan;
use crate::{ArgumentError, Device, Element, Error, Stream, View};

impl<'a> View<'a> {
    /// Borrows the start of a cudarc slice as a dense tensor, for reading by calls on `stream`.
    ///
    /// Such calls go to that stream without being told. cudarc orders them against the slice's other uses,
    /// as it does its own launches; it learns of them when the view is dropped. Other layouts come from
    /// [`Self::as_strided`] and the like, and fp8 from [`Self::reinterpret`].
    ///
    /// # Errors
    /// If the shape runs past the slice, or the slice or the stream is not of `device`'s primary context.
    pub fn from_cudarc<T: Element>(
        device: &'a Device,
        stream: &'a CudaStream,
        slice: &'a impl DevicePtr<T>,
        shape: &[usize],
    ) -> Result<View<'a>, Error> {
        check_context(device, stream, "stream")?;
        check_context(device, slice.stream(), "slice")?;
        borrow::<T>(device, stream, slice.num_bytes(), slice.device_ptr(stream), shape, false)
    }

    /// As [`Self::from_cudarc`], for a slice that calls may also write.
    pub fn from_cudarc_mut<T: Element>(
        device: &'a Device,
        stream: &'a CudaStream,
        slice: &'a mut impl DevicePtrMut<T>,
        shape: &[usize],
    ) -> Result<View<'a>, Error> {
        check_context(device, stream, "stream")?;
        check_context(device, slice.stream(), "slice")?;
        borrow::<T>(device, stream, slice.num_bytes(), slice.device_ptr_mut(stream), shape, true)
    }
}

impl Stream {
    /// Shares a cudarc stream.
    ///
    /// # Errors
    /// If it is not of `device`'s primary context.
    pub fn from_cudarc(device: &Device, stream: &Arc<CudaStream>) -> Result<Stream, Error> {
        check_context(device, stream, "stream")?;
        Ok(Stream::wrap(device, handle(stream), Some(stream.clone())))
    }
}

fn borrow<'a, T: Element>(
    device: &'a Device,
    stream: &CudaStream,
    bytes: usize,
    (address, guard): (u64, SyncOnDrop<'a>),
    shape: &[usize],
    writable: bool,
) -> Result<View<'a>, Error> {
    // A guard with no event is not worth an allocation. Whether one with an event records it, cudarc decides at
    // the drop, by when there may be more streams.
    let idle = matches!(guard, SyncOnDrop::Record(None));
    let guard = (!idle).then(|| Arc::new(guard) as Held<'a>);
    let loan = Loan { device, writable, stream: Some(handle(stream)), _guard: guard };
    View::borrowed(Region::dense(T::DTYPE.ir(), address, shape)?, address..address + bytes as u64, loan)
}

pub(super) fn handle(stream: &CudaStream) -> StreamHandle {
    StreamHandle(stream.cu_stream().expose_provenance())
}

pub(super) fn check_context(device: &Device, stream: &CudaStream, name: &str) -> Result<(), ArgumentError> {
    let context = stream.context();
    match context.is_primary() && device.ordinal() == Some(context.ordinal()) {
        true => Ok(()),
        false => Err(refusal::other_device(name)),
    }
}
