//! A backend's memory and streams, given back when dropped.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use crate::Turn;
use crate::backend::{ALLOCATION_ALIGNMENT, Backend, BackendError, Recording, StreamHandle};

/// Uninitialised device memory.
pub struct Allocation {
    backend: Arc<dyn Backend>,
    address: Option<u64>,
}

impl Allocation {
    /// Allocates, unless `bytes` is zero.
    pub fn new(backend: &Arc<dyn Backend>, bytes: u64) -> Result<Allocation, BackendError> {
        let address = (bytes > 0).then(|| backend.allocate(bytes)).transpose()?;
        Ok(Allocation { backend: backend.clone(), address })
    }

    /// Its first byte.
    pub fn address(&self) -> u64 {
        self.address.unwrap_or(ALLOCATION_ALIGNMENT)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(address) = self.address {
            self.backend.free(address);
        }
    }
}

/// A stream that we made.
pub struct OwnedStream {
    backend: Arc<dyn Backend>,
    handle: StreamHandle,
}

impl OwnedStream {
    /// Makes a stream.
    pub fn new(backend: &Arc<dyn Backend>) -> Result<OwnedStream, BackendError> {
        Ok(OwnedStream { backend: backend.clone(), handle: backend.create_stream()? })
    }

    /// Its handle.
    pub fn handle(&self) -> StreamHandle {
        self.handle
    }
}

impl Drop for OwnedStream {
    fn drop(&mut self) {
        self.backend.destroy_stream(self.handle);
    }
}

/// Records what `work` queues on a stream. The capture ends even if `work` fails or panics.
pub fn capture<E: From<BackendError>>(
    backend: &dyn Backend,
    stream: StreamHandle,
    work: impl FnOnce() -> Result<(), E>,
) -> Result<Box<dyn Recording>, E> {
    // With the turns, another thread's call falls wholly inside the capture or wholly outside.
    let turn = Turn::take(backend, stream);
    backend.begin_capture(stream)?;
    drop(turn);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let turn = Turn::take(backend, stream);
    let recording = backend.end_capture(stream);
    drop(turn);
    outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
    Ok(recording?)
}

/// How long the device takes over what `work` queues on a stream.
pub fn time<E: From<BackendError>>(
    backend: &dyn Backend,
    stream: StreamHandle,
    work: impl FnOnce() -> Result<(), E>,
) -> Result<std::time::Duration, E> {
    let (mut work, mut outcome) = (Some(work), Ok(()));
    let elapsed = backend.time(stream, &mut || outcome = work.take().map_or(Ok(()), |work| work()));
    outcome?;
    Ok(elapsed?)
}
