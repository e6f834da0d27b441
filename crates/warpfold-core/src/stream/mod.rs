//! Streams, and the graphs captured from them.

mod used_on;

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use warpfold_runtime::backend::{Held, Recording, StreamHandle};
use warpfold_runtime::{OwnedStream, Turn, refusal};

pub(crate) use self::used_on::UsedOn;
use crate::{Device, Error};

thread_local! {
    /// The streams whose `capture` is running on this thread, the innermost last.
    static CAPTURING: RefCell<Vec<Stream>> = const { RefCell::new(Vec::new()) };
}

/// A queue of calls that run in order. It is cheap to clone.
///
/// It does not wait for other streams, nor they for it, and that includes the default stream, which reading
/// and writing a tensor from the host follows. So [synchronize](Self::synchronize) before reading a result.
#[derive(Clone)]
pub struct Stream(Arc<Shared>);

struct Shared {
    device: Device,
    handle: StreamHandle,
    owner: Option<Held<'static>>,
}

/// Calls that were captured from a stream, and can be replayed for the cost of one launch.
///
/// It keeps alive the kernels and [`Tensor`](crate::Tensor)s of its calls. Borrowed memory is the caller's to
/// keep.
pub struct CapturedGraph {
    replayed_on: UsedOn,
    recording: Box<dyn Recording>,
}

impl Stream {
    pub(crate) fn create(device: &Device) -> Result<Stream, Error> {
        let owned = OwnedStream::new(device.backend())?;
        Ok(Stream::wrap(device, owned.handle(), Some(Arc::new(owned))))
    }

    pub(crate) fn wrap(device: &Device, handle: StreamHandle, owner: Option<Held<'static>>) -> Stream {
        Stream(Arc::new(Shared { device: device.clone(), handle, owner }))
    }

    /// Its device.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Waits for its work.
    pub fn synchronize(&self) -> Result<(), Error> {
        Ok(self.device().backend().synchronize(Some(self.handle()))?)
    }

    /// Records the calls that `work` queues on this stream, in place of running them. A call that `work` makes on
    /// this thread with no stream of its own is one of them.
    ///
    /// # Errors
    /// Whatever `work` returns, or [`DeviceError::Refused`](crate::DeviceError::Refused) on a simulator, which
    /// has no graphs.
    pub fn capture(&self, work: impl FnOnce() -> Result<(), Error>) -> Result<CapturedGraph, Error> {
        struct Capturing;
        impl Drop for Capturing {
            fn drop(&mut self) {
                CAPTURING.with_borrow_mut(Vec::pop);
            }
        }

        CAPTURING.with_borrow_mut(|streams| streams.push(self.clone()));
        let _capturing = Capturing;
        let recording = warpfold_runtime::capture(&**self.device().backend(), self.handle(), work)?;
        Ok(CapturedGraph { recording, replayed_on: UsedOn::new(self.device()) })
    }

    /// How long the device takes over what `work` queues on this stream, by its own clock. Waits for it.
    pub fn time(&self, work: impl FnOnce() -> Result<(), Error>) -> Result<Duration, Error> {
        warpfold_runtime::time(&**self.device().backend(), self.handle(), work)
    }

    #[inline]
    pub(crate) fn handle(&self) -> StreamHandle {
        self.0.handle
    }

    /// Whether its handle lasts as long as this does, with no promise of the caller's.
    #[inline]
    pub(crate) fn is_kept_alive(&self) -> bool {
        self.0.owner.is_some()
    }

    /// Where a call on `device` goes if it names no stream: into this thread's capture, if there is one.
    #[inline]
    pub(crate) fn implied(device: &Device) -> StreamHandle {
        let innermost = |streams: &RefCell<Vec<Stream>>| {
            streams.borrow().iter().rfind(|stream| stream.device() == device).map(Stream::handle)
        };
        // A call may come from the destructor of another thread-local value.
        CAPTURING.try_with(innermost).ok().flatten().unwrap_or(StreamHandle::DEFAULT)
    }
}

impl CapturedGraph {
    /// Queues the captured calls on a stream, with the addresses and scalars that they had.
    pub fn replay(&self, stream: &Stream) -> Result<(), Error> {
        if stream.device() != self.replayed_on.device() {
            return Err(refusal::other_device("stream").into());
        }
        self.replayed_on.note(Some(stream));
        let _turn = Turn::take(&**stream.device().backend(), stream.handle());
        Ok(self.recording.replay(stream.handle())?)
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({:#x} on {})", self.handle().0, self.device())
    }
}

impl fmt::Debug for CapturedGraph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CapturedGraph(on {})", self.replayed_on.device())
    }
}
