//! The legacy default stream, which nothing may touch while a blocking stream is being captured.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use warpfold_runtime::backend::StreamHandle;

use crate::driver::CUdevice;

/// `CU_STREAM_LEGACY`, which is another name for the null stream.
const LEGACY: StreamHandle = StreamHandle(1);

pub(crate) fn is_legacy(stream: StreamHandle) -> bool {
    stream == StreamHandle::DEFAULT || stream == LEGACY
}

/// One GPU's, shared by all that open it.
#[derive(Default)]
pub(crate) struct Legacy {
    /// How often we have queued on it, and how many of those times are known to be over.
    queued: AtomicU64,
    finished: AtomicU64,
    capture_start: RwLock<()>,
}

impl Legacy {
    pub(crate) fn of(device: CUdevice) -> &'static Legacy {
        static ALL: Mutex<BTreeMap<CUdevice, &'static Legacy>> = Mutex::new(BTreeMap::new());
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.entry(device).or_insert_with(|| Box::leak(Box::default()))
    }

    /// To be told once work has been queued on any stream.
    #[inline]
    pub(crate) fn note_work(&self, stream: StreamHandle) {
        if is_legacy(stream) {
            self.queued.fetch_add(1, SeqCst);
        }
    }

    /// Runs a wait that covers the legacy stream.
    pub(crate) fn note_wait<E>(&self, wait: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        let queued = self.queued.load(SeqCst);
        wait().inspect(|()| _ = self.finished.fetch_max(queued, SeqCst))
    }

    /// Whether all that we queued on it is known to be over.
    pub(crate) fn is_drained(&self) -> bool {
        self.finished.load(SeqCst) >= self.queued.load(SeqCst)
    }

    /// While this is held no capture of ours starts, so a stream that was not being captured stays so.
    pub(crate) fn hold_off_captures(&self) -> RwLockReadGuard<'_, ()> {
        self.capture_start.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn starting_capture(&self) -> RwLockWriteGuard<'_, ()> {
        self.capture_start.write().unwrap_or_else(PoisonError::into_inner)
    }
}
