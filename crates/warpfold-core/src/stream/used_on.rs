//! Waits for queued work before what it uses is freed. CUDA says only that freeing *may* wait.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use smallvec::SmallVec;
use warpfold_runtime::backend::StreamHandle;

use super::{Shared, Stream};
use crate::Device;

/// The streams on which something has been used. Dropping this waits for those that are still there, so it is
/// declared before what it guards.
pub(crate) struct UsedOn {
    device: Device,
    default_stream: AtomicBool,
    /// Whether it may also be in use where that cannot be waited for.
    is_lost: AtomicBool,
    /// The address of the last of `streams` to be noted, which saves most calls the lock.
    last: AtomicUsize,
    streams: Mutex<SmallVec<[Weak<Shared>; 4]>>,
}

impl UsedOn {
    pub(crate) fn new(device: &Device) -> UsedOn {
        let (default_stream, is_lost, last, streams) = Default::default();
        UsedOn { device: device.clone(), default_stream, is_lost, last, streams }
    }

    #[inline]
    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    /// `None` is the default stream.
    #[inline]
    pub(crate) fn note(&self, stream: Option<&Stream>) {
        let Some(Stream(shared)) = stream else { return self.default_stream.store(true, Ordering::Relaxed) };
        if self.last.load(Ordering::Relaxed) != Arc::as_ptr(shared).addr() {
            let mut streams = self.streams.lock().unwrap_or_else(PoisonError::into_inner);
            if streams.iter().any(|known| known.strong_count() == 0) {
                self.lose_track();
            }
            streams.retain(|known| known.strong_count() > 0 && known.as_ptr() != Arc::as_ptr(shared));
            streams.push(Arc::downgrade(shared));
            self.last.store(Arc::as_ptr(shared).addr(), Ordering::Relaxed);
        }
    }

    #[inline]
    pub(crate) fn lose_track(&self) {
        self.is_lost.store(true, Ordering::Relaxed);
    }

    /// Waits for all the streams but one, and forgets them. Says whether that leaves no other use under way.
    pub(crate) fn wait_except(&mut self, home: Option<&Stream>) -> bool {
        let (backend, mut is_over) = (self.device.backend(), !*self.is_lost.get_mut());
        for stream in self.streams.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..) {
            let is_home = home.is_some_and(|home| Arc::as_ptr(&home.0) == stream.as_ptr());
            is_over &= is_home || stream.upgrade().is_some_and(|it| backend.has_settled(it.handle));
        }
        if std::mem::take(self.default_stream.get_mut()) && home.is_some() {
            is_over &= backend.has_settled(StreamHandle::DEFAULT);
        }
        is_over
    }
}

impl Drop for UsedOn {
    fn drop(&mut self) {
        // A wait that fails leaves it to the driver.
        let streams = self.streams.get_mut().unwrap_or_else(PoisonError::into_inner);
        for stream in streams.iter().filter_map(Weak::upgrade) {
            let _ = self.device.backend().settle(stream.handle);
        }
        if *self.default_stream.get_mut() {
            let _ = self.device.backend().settle(StreamHandle::DEFAULT);
        }
    }
}
