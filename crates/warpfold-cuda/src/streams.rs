//! Making streams, and waiting for them without ruining a capture.

use std::ptr;
use std::sync::Arc;

use warpfold_runtime::backend::{BackendError, StreamHandle};

use crate::capture::Fate;
use crate::context::{Context, raw_stream};
use crate::driver;
use crate::legacy::is_legacy;

/// `CU_STREAM_PER_THREAD`.
pub(crate) const PER_THREAD: StreamHandle = StreamHandle(2);

/// A number that is the same for all handles of one stream, and differs between streams.
#[inline]
pub(crate) fn identity(stream: StreamHandle) -> usize {
    thread_local!(static THIS_THREAD: u8 = const { 0 });
    match stream {
        PER_THREAD => THIS_THREAD.with(|own| ptr::from_ref(own).addr()),
        _ if is_legacy(stream) => 0,
        StreamHandle(address) => address,
    }
}

/// A stream that only warpfold knows of.
pub(crate) struct QuietStream {
    context: Arc<Context>,
    pub(crate) handle: StreamHandle,
}

impl QuietStream {
    pub(crate) fn new(context: &Arc<Context>) -> Result<QuietStream, BackendError> {
        Ok(QuietStream { context: context.clone(), handle: context.create_stream()? })
    }

    /// Runs a copy that must follow `stream`'s work, on that stream unless this would ruin another's capture.
    pub(crate) fn transfer(
        &self,
        stream: StreamHandle,
        copy: impl FnOnce(StreamHandle) -> Result<(), BackendError>,
    ) -> Result<(), BackendError> {
        let _held = is_legacy(stream).then(|| self.context.legacy.hold_off_captures());
        let stream = match self.context.fate_of(stream)? {
            Fate::Runs => stream,
            Fate::Ruinous => self.context.require_legacy_drained().map(|()| self.handle)?,
            // A captured copy would outlive the host's memory.
            Fate::Captured { .. } | Fate::Lost => {
                return Err(BackendError::Refused(
                    "the host cannot copy on a stream that is being captured".into(),
                ));
            }
        };
        let _entered = self.context.enter_relaxed()?;
        copy(stream)?;
        self.context.synchronize(Some(stream))
    }
}

impl Drop for QuietStream {
    fn drop(&mut self) {
        self.context.destroy_stream(self.handle);
    }
}

impl Context {
    pub(crate) fn create_stream(&self) -> Result<StreamHandle, BackendError> {
        let _entered = self.enter_relaxed()?;
        let mut stream = ptr::null_mut();
        // SAFETY: the result goes to a local. A blocking stream would wait on the legacy one, and any thread's
        // use of that would ruin a capture.
        unsafe { driver::cuStreamCreate(&mut stream, driver::CU_STREAM_NON_BLOCKING) }
            .check("making a stream")?;
        Ok(StreamHandle(stream.expose_provenance()))
    }

    pub(crate) fn destroy_stream(&self, stream: StreamHandle) {
        // SAFETY: `create_stream` gave the handle.
        self.release(|| unsafe { driver::cuStreamDestroy_v2(raw_stream(stream)) });
    }

    /// Whether a stream and the legacy one wait for each other.
    pub(crate) fn is_blocking(&self, stream: StreamHandle) -> Result<bool, BackendError> {
        let _entered = self.enter_relaxed()?;
        let mut flags = 0;
        // SAFETY: the result goes to a local.
        unsafe { driver::cuStreamGetFlags(raw_stream(stream), &mut flags) }
            .check("reading a stream's flags")?;
        Ok(flags & driver::CU_STREAM_NON_BLOCKING == 0)
    }

    pub(crate) fn synchronize(&self, stream: Option<StreamHandle>) -> Result<(), BackendError> {
        let _entered = self.enter_relaxed()?;
        let wait = || {
            // SAFETY: no host memory is involved.
            let status = unsafe {
                match stream {
                    Some(stream) => driver::cuStreamSynchronize(raw_stream(stream)),
                    None => driver::cuCtxSynchronize(),
                }
            };
            status.check("waiting for the GPU")
        };
        if stream.is_none_or(is_legacy) { self.legacy.note_wait(wait) } else { wait() }
    }

    /// For the holder of a guard against captures starting.
    pub(crate) fn settle(&self, stream: StreamHandle) -> Result<(), BackendError> {
        match self.fate_of(stream)? {
            Fate::Runs => self.synchronize(Some(stream)),
            Fate::Ruinous => self.require_legacy_drained(),
            Fate::Captured { .. } | Fate::Lost => Ok(()),
        }
    }

    fn require_legacy_drained(&self) -> Result<(), BackendError> {
        let reason = "calls on the default stream may still be running, and waiting for them would ruin the \
                      capture of a blocking stream; synchronize before that capture starts";
        if self.legacy.is_drained() { Ok(()) } else { Err(BackendError::Refused(reason.into())) }
    }
}
