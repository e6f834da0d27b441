//! One GPU, as the runtime sees it.

use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "jit")]
use warpfold_ir::kernel::Kernel;
use warpfold_ir::target::Target;
use warpfold_runtime::backend::{
    Backend, BackendError, Entry, Function, Held, QueueId, Recording, StreamHandle,
};

use crate::capture::{self, Fate};
use crate::context::{Context, raw_stream};
use crate::driver::{self, LaunchEx};
use crate::function::LoadedKernel;
use crate::graph::{Event, Graph};
use crate::pool::{Pool, PoolUsage};
use crate::properties;
use crate::streams::{self, QuietStream};

/// The first driver that can capture overlapping launches in a graph.
const OVERLAP_DRIVER: (i32, i32) = (12, 3);

/// An NVIDIA GPU.
pub struct Cuda {
    pub(crate) context: Arc<Context>,
    ordinal: usize,
    name: String,
    target: Target,
    l2_bytes: u64,
    launch_ex: Option<LaunchEx>,
    quiet: QuietStream,
    /// A GPU without pools still runs calls that bring their scratch or need none.
    pool: Result<Pool, BackendError>,
}

impl Cuda {
    /// Opens a GPU by the driver's numbering.
    pub fn open(ordinal: usize) -> Result<Cuda, BackendError> {
        let device = properties::find_device(ordinal)?;
        let context = Arc::new(Context::retain(device)?);
        let target = properties::target_of(device, &context)?;
        let (name, version) = (properties::name_of(device)?, properties::driver_version()?);
        let overlaps = target.has_launch_overlap() && version >= OVERLAP_DRIVER;
        // SAFETY: `LaunchEx` is its type.
        let launch_ex = overlaps.then(|| unsafe { driver::look_up(c"cuLaunchKernelEx") }).transpose()?;
        Ok(Cuda {
            ordinal,
            name,
            target,
            l2_bytes: properties::attribute(device, driver::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?.into(),
            launch_ex,
            quiet: QuietStream::new(&context)?,
            pool: Pool::new(&context, ordinal),
            context,
        })
    }

    /// Its number.
    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// The bytes of its memory that are free.
    pub fn free_bytes(&self) -> Result<u64, BackendError> {
        let _entered = self.context.enter_relaxed()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: the results go to locals.
        unsafe { driver::cuMemGetInfo_v2(&mut free, &mut total) }.check("reading the free memory")?;
        Ok(free as u64)
    }

    /// Whether an address is in this GPU's memory.
    pub fn owns_address(&self, address: u64) -> bool {
        let attribute = driver::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
        let mut ordinal: c_int = -1;
        // SAFETY: this attribute is an `int`, and the driver refuses an address that it does not know.
        let status =
            unsafe { driver::cuPointerGetAttribute(ptr::from_mut(&mut ordinal).cast(), attribute, address) };
        status.check("reading an address's GPU").is_ok() && ordinal as usize == self.ordinal
    }

    /// Whether a live stream is of this GPU's primary context.
    pub fn owns_stream(&self, stream: StreamHandle) -> Result<bool, BackendError> {
        let _entered = self.context.enter_relaxed()?;
        let mut context = ptr::null_mut();
        // SAFETY: the result goes to a local.
        unsafe { driver::cuStreamGetCtx(raw_stream(stream), &mut context) }
            .check("reading a stream's context")?;
        Ok(context == self.context.handle())
    }

    /// How much scratch memory it holds.
    pub fn pool_usage(&self) -> Result<PoolUsage, BackendError> {
        self.pool()?.usage()
    }

    /// Whether work that is queued on a stream now will run, and not be captured.
    fn runs(&self, stream: StreamHandle) -> bool {
        matches!(self.context.fate_of(stream), Ok(Fate::Runs))
    }

    fn pool(&self) -> Result<&Pool, BackendError> {
        self.pool.as_ref().map_err(Clone::clone)
    }
}

impl Backend for Cuda {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn target(&self) -> Target {
        self.target
    }

    fn language(&self) -> &'static str {
        "PTX"
    }

    #[cfg(feature = "jit")]
    fn toolchain(&self) -> String {
        format!("PTX from LLVM {}", warpfold_llvm::version())
    }

    #[cfg(feature = "jit")]
    fn assemble(&self, kernel: &Kernel) -> Result<Vec<u8>, BackendError> {
        let ptx = warpfold_llvm::emit(kernel, &self.target);
        ptx.map(String::into_bytes).map_err(|error| BackendError::Codegen(error.to_string()))
    }

    fn load(&self, image: &[u8], entry: &Entry) -> Result<Box<dyn Function>, BackendError> {
        Ok(Box::new(LoadedKernel::new(&self.context, image, entry, self.launch_ex)?))
    }

    fn allocate(&self, bytes: u64) -> Result<u64, BackendError> {
        capture::drop_released();
        let _entered = self.context.enter_relaxed()?;
        let mut address = 0;
        // SAFETY: the result goes to a local.
        unsafe { driver::cuMemAlloc_v2(&mut address, bytes as usize) }.check_allocation(bytes)?;
        Ok(address)
    }

    fn free(&self, address: u64) {
        capture::drop_released();
        // SAFETY: `allocate` gave the address.
        self.context.release(|| unsafe { driver::cuMemFree_v2(address) });
    }

    fn upload(&self, stream: StreamHandle, address: u64, bytes: &[u8]) -> Result<(), BackendError> {
        self.quiet.transfer(stream, |stream| {
            // SAFETY: the slice stays borrowed until the stream has been waited for.
            unsafe {
                driver::cuMemcpyHtoDAsync_v2(address, bytes.as_ptr().cast(), bytes.len(), raw_stream(stream))
            }
            .check("copying to the GPU")
        })
    }

    fn download(&self, stream: StreamHandle, address: u64, bytes: &mut [u8]) -> Result<(), BackendError> {
        self.quiet.transfer(stream, |stream| {
            // SAFETY: the slice stays borrowed until the stream has been waited for.
            unsafe {
                driver::cuMemcpyDtoHAsync_v2(
                    bytes.as_mut_ptr().cast(),
                    address,
                    bytes.len(),
                    raw_stream(stream),
                )
            }
            .check("copying from the GPU")
        })
    }

    fn fill(&self, stream: StreamHandle, address: u64, bytes: u64, value: u8) -> Result<(), BackendError> {
        let _entered = self.context.enter()?;
        // SAFETY: no host memory is involved.
        unsafe { driver::cuMemsetD8Async(address, value, bytes as usize, raw_stream(stream)) }
            .check("filling memory")
    }

    fn copy(&self, stream: StreamHandle, from: u64, to: u64, bytes: u64) -> Result<(), BackendError> {
        let _entered = self.context.enter()?;
        // SAFETY: no host memory is involved.
        unsafe { driver::cuMemcpyDtoDAsync_v2(to, from, bytes as usize, raw_stream(stream)) }
            .check("copying on the GPU")
    }

    fn allocate_on(&self, stream: StreamHandle, bytes: u64) -> Result<u64, BackendError> {
        self.pool()?.allocate(stream, bytes)
    }

    fn free_on(&self, stream: StreamHandle, address: u64) -> Result<(), BackendError> {
        self.pool()?.free(stream, address)
    }

    fn lend(&self, stream: StreamHandle, bytes: u64) -> Option<u64> {
        let _held = self.context.legacy.hold_off_captures();
        self.pool.as_ref().ok().filter(|_| self.runs(stream))?.allocate(stream, bytes).ok()
    }

    fn give_back(&self, stream: Option<StreamHandle>, address: u64) {
        let held = self.context.legacy.hold_off_captures();
        if stream.is_some_and(|stream| self.runs(stream) && self.free_on(stream, address).is_ok()) {
            return;
        }
        drop(held);
        // Freeing plain memory waits for the device, and unlike any other wait for it, ruins no capture.
        match self.allocate(1) {
            Ok(plain) => self.free(plain),
            Err(_) => _ = self.synchronize(None),
        }
        let _ = self.free_on(self.quiet.handle, address);
    }

    #[cfg(feature = "jit")]
    fn listings(&self, kernel: &Kernel) -> Vec<(&'static str, String)> {
        let stages = [
            ("ll", warpfold_llvm::emit_llvm_ir(kernel, &self.target)),
            ("ptx", warpfold_llvm::emit(kernel, &self.target)),
        ];
        stages.map(|(extension, text)| (extension, text.unwrap_or_else(|error| error.to_string()))).into()
    }

    fn cache_bytes(&self) -> u64 {
        self.l2_bytes
    }

    fn create_stream(&self) -> Result<StreamHandle, BackendError> {
        self.context.create_stream()
    }

    fn destroy_stream(&self, stream: StreamHandle) {
        self.context.destroy_stream(stream);
    }

    fn synchronize(&self, stream: Option<StreamHandle>) -> Result<(), BackendError> {
        self.context.synchronize(stream)
    }

    fn settle(&self, stream: StreamHandle) -> Result<(), BackendError> {
        let _held = self.context.legacy.hold_off_captures();
        self.context.settle(stream)
    }

    fn has_settled(&self, stream: StreamHandle) -> bool {
        let _held = self.context.legacy.hold_off_captures();
        stream != streams::PER_THREAD && self.runs(stream) && self.context.synchronize(Some(stream)).is_ok()
    }

    fn quiet_stream(&self) -> StreamHandle {
        self.quiet.handle
    }

    #[inline]
    fn queue_id(&self, stream: StreamHandle) -> QueueId {
        QueueId { device: self.context.handle().addr(), stream: streams::identity(stream) }
    }

    #[inline]
    fn keep_for_capture(
        &self,
        stream: StreamHandle,
        used: &dyn Fn() -> Vec<Held<'static>>,
    ) -> Result<(), BackendError> {
        match self.context.fate_of(stream)? {
            Fate::Captured { id, graph } => self.context.keep(id, graph, used()),
            Fate::Runs | Fate::Lost | Fate::Ruinous => Ok(()),
        }
    }

    fn can_capture(&self) -> bool {
        true
    }

    fn begin_capture(&self, stream: StreamHandle) -> Result<(), BackendError> {
        Graph::begin_capture(&self.context, stream)
    }

    fn end_capture(&self, stream: StreamHandle) -> Result<Box<dyn Recording>, BackendError> {
        Ok(Box::new(Graph::end_capture(&self.context, stream)?))
    }

    fn time(&self, stream: StreamHandle, work: &mut dyn FnMut()) -> Result<Duration, BackendError> {
        let (start, end) = (Event::new(&self.context)?, Event::new(&self.context)?);
        start.record(stream)?;
        work();
        end.record(stream)?;
        end.since(&start)
    }
}
