//! The caller's NCCL communicator.

use std::ffi::c_void;
use std::sync::Arc;

use warpfold_runtime::refusal;

use crate::{Communicator, Device, Error};

impl Communicator {
    /// Wraps an `ncclComm_t`, without owning it. Its collectives run on each call's stream, and can be captured.
    ///
    /// # Safety
    /// The handle must be a communicator of the `libnccl.so.2` that this process has, and outlive the result, its clones and the
    /// graphs captured with them. No other thread may use it while a call is being queued.
    ///
    /// # Errors
    /// [`DeviceError::Unavailable`](crate::DeviceError::Unavailable) if NCCL is not installed. It is also refused if it is not on
    /// `device`.
    pub unsafe fn from_raw_nccl(device: &Device, handle: *mut c_void) -> Result<Communicator, Error> {
        // SAFETY: the caller vouches for the handle.
        let nccl = unsafe { warpfold_cuda::Nccl::new(handle) }?;
        let cuda = device
            .as_cuda()
            .filter(|cuda| cuda.ordinal() == nccl.ordinal())
            .ok_or_else(|| refusal::other_device("communicator"))?;
        Ok(Communicator { device: device.clone(), collective: Arc::new(nccl.on(cuda)), stream: None })
    }
}
