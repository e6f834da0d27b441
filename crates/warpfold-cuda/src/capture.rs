//! What captured graphs keep alive. It follows the driver's capture, so every stream that has joined one counts,
//! through whatever wrapper and whichever library began it.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use warpfold_runtime::backend::{BackendError, Held, StreamHandle};

use crate::context::{Context, raw_stream};
use crate::driver::{self, CUgraph, Status};

pub(crate) type Kept = Vec<Held<'static>>;

/// What each capture that we began uses so far, by its id.
static OURS: Mutex<BTreeMap<u64, Kept>> = Mutex::new(BTreeMap::new());
/// What other libraries' graphs have let go of. The driver's callback may not call the driver to free it.
static RELEASED: Mutex<Vec<Kept>> = Mutex::new(Vec::new());

/// What becomes of work that is queued on a stream now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Runs,
    Captured {
        id: u64,
        graph: CUgraph,
    },
    /// Its capture has already failed.
    Lost,
    /// It is the legacy stream, whose use would ruin the capture of a blocking stream.
    Ruinous,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    /// Asking ruins nothing.
    #[inline]
    pub(crate) fn fate_of(&self, stream: StreamHandle) -> Result<Fate, BackendError> {
        let _entered = self.enter()?;
        let (mut state, mut id, mut graph) = (driver::CU_STREAM_CAPTURE_STATUS_NONE, 0, ptr::null_mut());
        let (stream, no_nodes, no_count) = (raw_stream(stream), ptr::null_mut(), ptr::null_mut());
        // SAFETY: results go to locals, and the last two are optional.
        let status = unsafe {
            driver::cuStreamGetCaptureInfo_v2(stream, &mut state, &mut id, &mut graph, no_nodes, no_count)
        };
        if status == Status::CAPTURE_IMPLICIT {
            return Ok(Fate::Ruinous);
        }
        status.check("asking whether a stream is being captured")?;
        Ok(match state {
            driver::CU_STREAM_CAPTURE_STATUS_NONE => Fate::Runs,
            driver::CU_STREAM_CAPTURE_STATUS_ACTIVE => Fate::Captured { id, graph },
            _ => Fate::Lost,
        })
    }

    /// Has the graph of a capture in progress keep `used`.
    #[cold]
    pub(crate) fn keep(&self, id: u64, graph: CUgraph, used: Kept) -> Result<(), BackendError> {
        unsafe extern "C" fn release(used: *mut c_void) {
            // SAFETY: it is the box from below, and the driver calls this once.
            locked(&RELEASED).push(*unsafe { Box::from_raw(used.cast::<Kept>()) });
        }

        if let Some(kept) = locked(&OURS).get_mut(&id) {
            kept.extend(used);
            return Ok(());
        }
        let _entered = self.enter_relaxed()?;
        let (mut object, used) = (ptr::null_mut(), Box::into_raw(Box::new(used)));
        let flags = driver::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC;
        // SAFETY: the object owns the box once it is made, and the graph lives while its capture goes on.
        unsafe {
            driver::cuUserObjectCreate(&mut object, used.cast(), Some(release), 1, flags)
                .check("tying memory to a graph")
                .inspect_err(|_| drop(Box::from_raw(used)))?;
            let retained = driver::cuGraphRetainUserObject(graph, object, 1, 0);
            let _ = driver::cuUserObjectRelease(object, 1);
            retained.check("tying memory to a graph")
        }
    }
}

/// Starts gathering what a capture of ours uses.
pub(crate) fn open(id: u64) {
    locked(&OURS).insert(id, Kept::new());
}

/// All that a capture of ours has used.
pub(crate) fn close(id: u64) -> Kept {
    locked(&OURS).remove(&id).unwrap_or_default()
}

/// Drops what other libraries' graphs no longer keep.
pub(crate) fn drop_released() {
    let released = std::mem::take(&mut *locked(&RELEASED));
    drop(released);
}
