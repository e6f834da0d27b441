//! What the runtime needs of a device: memory, code, and queues to run it on.
//!
//! Addresses are plain numbers. The runtime passes only ranges that lie in a live allocation, or in
//! memory that the caller has vouched for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use warpfold_ir::kernel::Kernel;
use warpfold_ir::plan::Launch;
use warpfold_ir::target::Target;

/// What every allocation's address is a multiple of.
pub const ALLOCATION_ALIGNMENT: u64 = 256;

/// A queue of work that runs in order. On CUDA it is a `CUstream`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamHandle(pub usize);

impl StreamHandle {
    /// The stream that every device has.
    pub const DEFAULT: StreamHandle = StreamHandle(0);
}

/// Tells a queue from all others in the process, whichever backend and handle it is reached through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QueueId {
    /// Stands for the device.
    pub device: usize,
    /// Stands for the stream.
    pub stream: usize,
}

/// Something that is held only so that it is not dropped.
pub type Held<'a> = Arc<dyn Send + Sync + 'a>;

/// Why a device could not do something.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BackendError {
    /// There is no such device, or it or its driver is too old.
    #[error("{0}")]
    Unavailable(String),
    /// An allocation failed.
    #[error("the device has no room for {bytes} more bytes")]
    OutOfMemory {
        /// How much was asked for.
        bytes: u64,
    },
    /// A kernel could not be turned into the device's code.
    #[error("{0}")]
    Codegen(String),
    /// The device turned down one request, and can still be used.
    #[error("{0}")]
    Refused(String),
    /// A kernel went wrong as it ran. On a GPU every later request fails too.
    #[error("{0}")]
    Fault(String),
    /// A collective failed.
    #[error("{0}")]
    Collective(String),
}

/// What loading a kernel's image needs to know of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The kernel's name.
    pub name: String,
    /// The threads of a block.
    pub threads: u32,
    /// The blocks of a cluster, or 1.
    pub cluster: u32,
    /// The most shared memory that a launch will ask for.
    pub max_shared_bytes: u32,
    /// Whether it may start before the stream's previous launch has ended.
    pub overlaps_previous: bool,
}

impl Entry {
    /// The entry of a launch's kernel.
    pub fn of(launch: &Launch) -> Entry {
        Entry {
            name: launch.kernel.name.clone(),
            threads: launch.kernel.threads,
            cluster: launch.kernel.cluster,
            max_shared_bytes: launch.dispatch.max_shared_bytes,
            overlaps_previous: launch.kernel.overlaps_previous(),
        }
    }
}

/// The part of a launch that depends on the call.
#[derive(Clone, Copy, Debug)]
pub struct Grid<'a> {
    /// At least 1, and a multiple of the cluster size.
    pub blocks: u32,
    /// The shared memory of each block.
    pub shared_bytes: u32,
    /// The bits of each parameter. A 32-bit one is the low half; the high half means nothing.
    pub arguments: &'a [u64],
}

/// A loaded kernel. It keeps alive whatever it needs of its device.
pub trait Function: Send + Sync {
    /// Queues one launch.
    fn launch(&self, stream: StreamHandle, grid: Grid<'_>) -> Result<(), BackendError>;

    /// Launches with the driver's plainest call, as the yardstick of [`Self::launch`]'s cost.
    fn launch_bare(&self, stream: StreamHandle, grid: Grid<'_>) -> Result<(), BackendError> {
        self.launch(stream, grid)
    }
}

/// Work that was captured from a stream, and what it was [given to keep](Backend::keep_for_capture).
pub trait Recording: Send + Sync {
    /// Queues it again.
    fn replay(&self, stream: StreamHandle) -> Result<(), BackendError>;
}

/// A device. The provided methods suit one that finishes each request before it returns.
pub trait Backend: Send + Sync {
    /// Its name for people, such as "NVIDIA H100 80GB HBM3".
    fn name(&self) -> String;

    /// What to plan for.
    fn target(&self) -> Target;

    /// Names everything but the kernel and the target that shapes an image, for the cache's key.
    fn toolchain(&self) -> String {
        self.language().into()
    }

    /// What its images are written in.
    fn language(&self) -> &'static str {
        "kernel IR"
    }

    /// Turns a verified kernel into an image that [`Self::load`] takes, in this process or another.
    fn assemble(&self, _kernel: &Kernel) -> Result<Vec<u8>, BackendError> {
        Err(BackendError::Codegen("this build has no code generator".into()))
    }

    /// Loads an image.
    fn load(&self, image: &[u8], entry: &Entry) -> Result<Box<dyn Function>, BackendError>;

    /// Allocates at least one byte of uninitialised memory, for use on any stream.
    fn allocate(&self, bytes: u64) -> Result<u64, BackendError>;

    /// Frees what [`Self::allocate`] gave. It need not wait for queued work.
    fn free(&self, address: u64);

    /// Copies to the device after the stream's earlier work, and waits for that.
    fn upload(&self, stream: StreamHandle, address: u64, bytes: &[u8]) -> Result<(), BackendError>;

    /// Copies from the device after the stream's earlier work, and waits for that.
    fn download(&self, stream: StreamHandle, address: u64, bytes: &mut [u8]) -> Result<(), BackendError>;

    /// Queues setting `bytes` bytes to `value`.
    fn fill(&self, stream: StreamHandle, address: u64, bytes: u64, value: u8) -> Result<(), BackendError>;

    /// Queues a copy between two ranges of the device that do not overlap.
    fn copy(&self, stream: StreamHandle, from: u64, to: u64, bytes: u64) -> Result<(), BackendError> {
        let mut staged = vec![0; bytes as usize];
        self.download(stream, from, &mut staged)?;
        self.upload(stream, to, &staged)
    }

    /// Allocates at least one byte of uninitialised memory, for the stream's later work alone.
    fn allocate_on(&self, _stream: StreamHandle, bytes: u64) -> Result<u64, BackendError> {
        self.allocate(bytes)
    }

    /// Frees what [`Self::allocate_on`] gave, after the stream's earlier work.
    fn free_on(&self, _stream: StreamHandle, address: u64) -> Result<(), BackendError> {
        self.free(address);
        Ok(())
    }

    /// As [`Self::allocate_on`], for memory that outlives the call. `None` if the stream is being captured, or there is no room.
    fn lend(&self, _stream: StreamHandle, _bytes: u64) -> Option<u64> {
        None
    }

    /// Frees what [`Self::lend`] gave, after the earlier work of that stream, or with `None` after all of the device's.
    fn give_back(&self, _stream: Option<StreamHandle>, _address: u64) {}

    /// The stages between a kernel and its image, each as a file extension and its text, for dumps.
    fn listings(&self, _kernel: &Kernel) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// The size of the cache in front of its memory, which a fair timing must outrun.
    fn cache_bytes(&self) -> u64 {
        0
    }

    /// Makes a stream.
    fn create_stream(&self) -> Result<StreamHandle, BackendError> {
        Ok(StreamHandle::DEFAULT)
    }

    /// Destroys a stream that [`Self::create_stream`] made. Its queued work still runs.
    fn destroy_stream(&self, _stream: StreamHandle) {}

    /// Waits for a stream's work, or with `None` for all of the device's.
    fn synchronize(&self, _stream: Option<StreamHandle>) -> Result<(), BackendError> {
        Ok(())
    }

    /// Waits for a stream's work, unless it is being captured. It never ruins a capture.
    fn settle(&self, stream: StreamHandle) -> Result<(), BackendError> {
        self.synchronize(Some(stream))
    }

    /// Waits for a stream's work, and says whether it could: not while the stream is being captured, or where its handle means
    /// another on each thread.
    fn has_settled(&self, stream: StreamHandle) -> bool {
        self.settle(stream).is_ok()
    }

    /// A stream that is ordered against no other and is never captured, for filling new memory.
    fn quiet_stream(&self) -> StreamHandle {
        StreamHandle::DEFAULT
    }

    /// The queue that a handle names on this thread.
    fn queue_id(&self, stream: StreamHandle) -> QueueId {
        QueueId { device: std::ptr::from_ref(self).addr(), stream: stream.0 }
    }

    /// If the stream's work is being captured, by whatever library, has the graph keep what `used` gives.
    fn keep_for_capture(
        &self,
        _stream: StreamHandle,
        _used: &dyn Fn() -> Vec<Held<'static>>,
    ) -> Result<(), BackendError> {
        Ok(())
    }

    /// Whether [`Self::begin_capture`] can work.
    fn can_capture(&self) -> bool {
        false
    }

    /// Starts recording a stream's work instead of running it.
    fn begin_capture(&self, _stream: StreamHandle) -> Result<(), BackendError> {
        Err(BackendError::Refused(format!("{} cannot capture graphs", self.name())))
    }

    /// Ends a capture that this thread began.
    fn end_capture(&self, _stream: StreamHandle) -> Result<Box<dyn Recording>, BackendError> {
        Err(BackendError::Refused(format!("{} cannot capture graphs", self.name())))
    }

    /// How long the device takes over what `work` queues on the stream. Waits for it.
    fn time(&self, _stream: StreamHandle, work: &mut dyn FnMut()) -> Result<Duration, BackendError> {
        let start = Instant::now();
        work();
        Ok(start.elapsed())
    }
}
