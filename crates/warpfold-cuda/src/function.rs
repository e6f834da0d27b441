//! A loaded kernel, and its launch.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::Arc;

use smallvec::SmallVec;
use warpfold_runtime::backend::{BackendError, Entry, Function, Grid, StreamHandle};

use crate::context::{Context, Shared, raw_stream};
use crate::driver::{self, CUfunction, LaunchAttribute, LaunchConfig, LaunchEx};
use crate::jit::Library;

/// The largest cluster that every GPU with clusters can hold.
pub(crate) const PORTABLE_CLUSTER: u32 = 8;

pub(crate) struct LoadedKernel {
    library: Library,
    function: Shared<CUfunction>,
    threads: u32,
    /// Set where the kernel may start before the previous one ends.
    overlapping_launch: Option<LaunchEx>,
}

impl LoadedKernel {
    /// Loads PTX. Without `launch_ex`, launches never overlap.
    pub(crate) fn new(
        context: &Arc<Context>,
        ptx: &[u8],
        entry: &Entry,
        launch_ex: Option<LaunchEx>,
    ) -> Result<LoadedKernel, BackendError> {
        let (library, function) = Library::load(context, ptx, &entry.name)?;
        let _entered = context.enter_relaxed()?;
        // SAFETY: the library is loaded.
        let set = |attribute, value| unsafe { driver::cuFuncSetAttribute(function, attribute, value) };
        set(driver::MAX_DYNAMIC_SHARED_BYTES, entry.max_shared_bytes as c_int)
            .check("reserving shared memory")?;
        if entry.cluster > PORTABLE_CLUSTER {
            set(driver::NON_PORTABLE_CLUSTER_ALLOWED, 1).check("allowing a large cluster")?;
        }
        let overlapping_launch = launch_ex.filter(|_| entry.overlaps_previous);
        Ok(LoadedKernel { library, function: Shared(function), threads: entry.threads, overlapping_launch })
    }

    pub(crate) fn handle(&self) -> CUfunction {
        self.function.0
    }

    #[inline]
    fn launch_with(
        &self,
        launch_ex: Option<LaunchEx>,
        stream: StreamHandle,
        grid: Grid<'_>,
    ) -> Result<(), BackendError> {
        // The driver reads as many bytes as each parameter has, and the low ones come first.
        let mut pointers: SmallVec<[*mut c_void; 64]> = SmallVec::new();
        pointers.extend(grid.arguments.iter().map(|argument| ptr::from_ref(argument).cast_mut().cast()));
        let (handle, stream) = (stream, raw_stream(stream));
        let (function, parameters) = (self.function.0, pointers.as_mut_ptr());
        let Grid { blocks, shared_bytes, .. } = grid;
        let _entered = self.library.context.enter()?;
        let status = match launch_ex {
            Some(launch_ex) => {
                let mut attribute = LaunchAttribute::OVERLAP_PREVIOUS;
                let config = LaunchConfig {
                    grid: [blocks, 1, 1],
                    block: [self.threads, 1, 1],
                    shared_bytes,
                    stream,
                    attributes: &mut attribute,
                    attribute_count: 1,
                };
                // SAFETY: there is a pointer for each parameter, and the driver copies all before it returns.
                unsafe { launch_ex(&config, function, parameters, ptr::null_mut()) }
            }
            // SAFETY: as above.
            None => unsafe {
                let (threads, extra) = (self.threads, ptr::null_mut());
                driver::cuLaunchKernel(
                    function,
                    blocks,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    shared_bytes,
                    stream,
                    parameters,
                    extra,
                )
            },
        };
        self.library.context.legacy.note_work(handle);
        status.check("launching a kernel")
    }
}

impl Function for LoadedKernel {
    fn launch(&self, stream: StreamHandle, grid: Grid<'_>) -> Result<(), BackendError> {
        self.launch_with(self.overlapping_launch, stream, grid)
    }

    fn launch_bare(&self, stream: StreamHandle, grid: Grid<'_>) -> Result<(), BackendError> {
        self.launch_with(None, stream, grid)
    }
}
