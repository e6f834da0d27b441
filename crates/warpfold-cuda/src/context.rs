//! A device's primary context, and guards that borrow the calling thread for it.

use std::marker::PhantomData;
use std::ptr;

use warpfold_runtime::backend::{BackendError, StreamHandle};

use crate::driver::{self, CUcontext, CUdevice, CUstream, CUstreamCaptureMode};
use crate::jit::LibraryApi;
use crate::legacy::Legacy;

/// A driver handle that any thread may use.
#[derive(Clone, Copy)]
pub(crate) struct Shared<T>(pub(crate) T);

// SAFETY: the driver's API is thread-safe, and we never read through a handle ourselves.
unsafe impl<T> Send for Shared<*mut T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Shared<*mut T> {}

pub(crate) fn raw_stream(stream: StreamHandle) -> CUstream {
    ptr::with_exposed_provenance_mut(stream.0)
}

/// One reference to a primary context. Whatever lives in the context holds this, so handles drop in any order.
pub(crate) struct Context {
    device: CUdevice,
    handle: Shared<CUcontext>,
    pub(crate) libraries: LibraryApi,
    pub(crate) legacy: &'static Legacy,
}

/// While this lives, the context is current on the thread.
pub(crate) struct Entered<'a> {
    pushed: bool,
    earlier_mode: Option<CUstreamCaptureMode>,
    on_this_thread: PhantomData<*const &'a Context>,
}

impl Context {
    pub(crate) fn retain(device: CUdevice) -> Result<Context, BackendError> {
        let (libraries, mut handle) = (LibraryApi::look_up()?, ptr::null_mut());
        // SAFETY: the result goes to a local. Retaining does not make the context current.
        unsafe { driver::cuDevicePrimaryCtxRetain(&mut handle, device) }.check("opening the GPU")?;
        Ok(Context { device, handle: Shared(handle), libraries, legacy: Legacy::of(device) })
    }

    pub(crate) fn handle(&self) -> CUcontext {
        self.handle.0
    }

    /// Makes the context current, for a call that only queues work.
    #[inline]
    pub(crate) fn enter(&self) -> Result<Entered<'_>, BackendError> {
        let mut current = ptr::null_mut();
        // SAFETY: the result goes to a local.
        unsafe { driver::cuCtxGetCurrent(&mut current) }.check("reading the thread's context")?;
        let pushed = current != self.handle.0;
        if pushed {
            // SAFETY: we hold a reference to the context.
            unsafe { driver::cuCtxPushCurrent_v2(self.handle.0) }.check("entering the GPU's context")?;
        }
        Ok(Entered { pushed, earlier_mode: None, on_this_thread: PhantomData })
    }

    /// Also allows calls, such as loading and allocating, that a graph capture in progress would
    /// otherwise refuse and be ruined by.
    pub(crate) fn enter_relaxed(&self) -> Result<Entered<'_>, BackendError> {
        let mut entered = self.enter()?;
        let mut mode = driver::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the driver swaps in the earlier mode.
        unsafe { driver::cuThreadExchangeStreamCaptureMode(&mut mode) }.check("relaxing the capture mode")?;
        entered.earlier_mode = Some(mode);
        Ok(entered)
    }

    /// Destroys something in the context. That only fails once the context is lost, and all it held with it.
    pub(crate) fn release(&self, destroy: impl FnOnce() -> driver::Status) {
        if let Ok(_entered) = self.enter_relaxed() {
            let _ = destroy();
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this gives back the reference that `retain` took.
        let _ = unsafe { driver::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(mode) = &mut self.earlier_mode {
            // SAFETY: as in `enter_relaxed`.
            let _ = unsafe { driver::cuThreadExchangeStreamCaptureMode(mode) };
        }
        if self.pushed {
            // SAFETY: this pops what `enter` pushed on the same thread.
            let _ = unsafe { driver::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
        }
    }
}
