//! Captured graphs, and the events that time them.

use std::cell::RefCell;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use warpfold_runtime::backend::{BackendError, Recording, StreamHandle};

use crate::capture::{self, Fate, Kept};
use crate::context::{Context, Shared, raw_stream};
use crate::driver::{self, CUevent, CUgraphExec};

thread_local! {
    /// The stream and id of each capture that this thread has begun. A ruined capture no longer tells its id.
    static BEGUN: RefCell<Vec<(StreamHandle, u64)>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Graph {
    context: Arc<Context>,
    /// Graphs are the one part of the driver's API that is not thread-safe.
    executable: Mutex<Shared<CUgraphExec>>,
    _kept: Kept,
}

impl Graph {
    pub(crate) fn begin_capture(context: &Context, stream: StreamHandle) -> Result<(), BackendError> {
        let _starting = context.legacy.starting_capture();
        if context.fate_of(stream)? != Fate::Runs {
            return Err(BackendError::Refused("the stream is already being captured".into()));
        }
        // This is the last chance to wait for the legacy stream, which the host's copies must follow.
        if !context.legacy.is_drained() && context.is_blocking(stream)? {
            let _ = context.settle(StreamHandle::DEFAULT);
        }
        let _entered = context.enter()?;
        let mode = driver::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        // SAFETY: no host memory is involved.
        unsafe { driver::cuStreamBeginCapture_v2(raw_stream(stream), mode) }.check("starting a capture")?;
        if let Ok(Fate::Captured { id, .. }) = context.fate_of(stream) {
            capture::open(id);
            BEGUN.with_borrow_mut(|begun| begun.push((stream, id)));
        }
        Ok(())
    }

    pub(crate) fn end_capture(context: &Arc<Context>, stream: StreamHandle) -> Result<Graph, BackendError> {
        let own = BEGUN.with_borrow_mut(|begun| begun.pop_if(|(known, _)| *known == stream));
        let kept = own.map(|(_, id)| capture::close(id)).unwrap_or_default();
        let _entered = context.enter_relaxed()?;
        let (mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: results go to locals, and the executable does not depend on the graph that it was made from.
        unsafe {
            driver::cuStreamEndCapture(raw_stream(stream), &mut graph).check("ending a capture")?;
            let instantiated = driver::cuGraphInstantiateWithFlags(&mut executable, graph, 0);
            let _ = driver::cuGraphDestroy(graph);
            instantiated.check("instantiating a graph")?;
        }
        Ok(Graph { context: context.clone(), executable: Mutex::new(Shared(executable)), _kept: kept })
    }
}

impl Recording for Graph {
    fn replay(&self, stream: StreamHandle) -> Result<(), BackendError> {
        let executable = self.executable.lock().unwrap_or_else(PoisonError::into_inner);
        let _entered = self.context.enter_relaxed()?;
        // SAFETY: the executable lives until we drop.
        let status = unsafe { driver::cuGraphLaunch(executable.0, raw_stream(stream)) };
        self.context.legacy.note_work(stream);
        status.check("replaying a graph")
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let executable = self.executable.get_mut().unwrap_or_else(PoisonError::into_inner).0;
        // SAFETY: the executable is ours, and the driver lets replays in flight finish.
        self.context.release(|| unsafe { driver::cuGraphExecDestroy(executable) });
    }
}

pub(crate) struct Event<'a> {
    context: &'a Context,
    handle: CUevent,
}

impl<'a> Event<'a> {
    pub(crate) fn new(context: &'a Context) -> Result<Event<'a>, BackendError> {
        let _entered = context.enter_relaxed()?;
        let mut handle = ptr::null_mut();
        // SAFETY: the result goes to a local.
        unsafe { driver::cuEventCreate(&mut handle, 0) }.check("making an event")?;
        Ok(Event { context, handle })
    }

    pub(crate) fn record(&self, stream: StreamHandle) -> Result<(), BackendError> {
        let _entered = self.context.enter()?;
        // SAFETY: the event lives until we drop.
        unsafe { driver::cuEventRecord(self.handle, raw_stream(stream)) }.check("recording an event")
    }

    /// Waits for this event, and gives the time from an earlier one.
    pub(crate) fn since(&self, start: &Event<'_>) -> Result<Duration, BackendError> {
        let _entered = self.context.enter_relaxed()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive, and the result goes to a local.
        unsafe {
            driver::cuEventSynchronize(self.handle).check("waiting for the GPU")?;
            driver::cuEventElapsedTime(&mut milliseconds, start.handle, self.handle)
                .check("reading a timing")?;
        }
        Ok(Duration::from_secs_f64(f64::from(milliseconds).max(0.0) / 1e3))
    }
}

impl Drop for Event<'_> {
    fn drop(&mut self) {
        // SAFETY: the event is ours.
        self.context.release(|| unsafe { driver::cuEventDestroy_v2(self.handle) });
    }
}
