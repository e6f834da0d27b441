//! cudarc's NCCL communicator, which keeps its handle and its stream to itself.

use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};
use cudarc::nccl::Comm;
use warpfold_runtime::backend::{BackendError, StreamHandle};
use warpfold_runtime::collective::Collective;

use crate::interop::cudarc::{check_context, handle};
use crate::{Communicator, Device, Error};

impl Communicator {
    /// Borrows cudarc's communicator. That works on one stream, so calls go to that stream without being told.
    ///
    /// # Safety
    /// It must stay where it is, and outlive the result, its clones and the graphs captured with them. No other thread may use
    /// it while a call is being queued.
    ///
    /// # Errors
    /// If it is not of `device`'s primary context.
    pub unsafe fn from_cudarc(device: &Device, communicator: &Comm) -> Result<Communicator, Error> {
        let (stream, place) = (communicator.stream(), (communicator.rank(), communicator.world_size()));
        check_context(device, &stream, "communicator")?;
        let collective = Arc::new(Borrowed { communicator: Mutex::new(communicator), place });
        Ok(Communicator { device: device.clone(), collective, stream: Some(handle(&stream)) })
    }
}

struct Borrowed {
    communicator: Mutex<*const Comm>,
    place: (usize, usize),
}

// SAFETY: NCCL lets any one thread at a time use a communicator, which the lock and the caller's promise see to.
unsafe impl Send for Borrowed {}
// SAFETY: as above.
unsafe impl Sync for Borrowed {}

impl Collective for Borrowed {
    fn place(&self) -> (usize, usize) {
        self.place
    }

    fn all_gather(&self, _: StreamHandle, from: u64, to: u64, bytes: u64) -> Result<(), BackendError> {
        let guard = self.communicator.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the caller keeps it alive and in place.
        let communicator = unsafe { &**guard };
        let at = |address: u64, bytes: u64| Bytes {
            address,
            count: bytes as usize,
            stream: communicator.stream(),
        };
        let queued = communicator.all_gather(&at(from, bytes), &mut at(to, bytes * self.place.1 as u64));
        queued
            .map(drop)
            .map_err(|error| BackendError::Collective(format!("NCCL's all-gather failed: {:?}", error.0)))
    }
}

/// Scratch memory, which is already in order on the stream.
struct Bytes {
    address: u64,
    count: usize,
    stream: Arc<CudaStream>,
}

impl DeviceSlice<u8> for Bytes {
    fn len(&self) -> usize {
        self.count
    }

    fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }
}

impl DevicePtr<u8> for Bytes {
    fn device_ptr<'a>(&'a self, _: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        (self.address, SyncOnDrop::Record(None))
    }
}

impl DevicePtrMut<u8> for Bytes {
    fn device_ptr_mut<'a>(&'a mut self, _: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        (self.address, SyncOnDrop::Record(None))
    }
}
