//! The caller's NCCL communicator. The library is loaded when one is first wrapped.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use libloading::Library;
use warpfold_runtime::backend::{BackendError, StreamHandle};
use warpfold_runtime::collective::Collective;

use crate::Cuda;
use crate::context::{Context, Shared, raw_stream};

const LIBRARY: &str = "libnccl.so.2";
/// `ncclUint8`, and the results `ncclSuccess` and `ncclInProgress`.
const BYTES: c_int = 1;
const SUCCESS: c_int = 0;
const IN_PROGRESS: c_int = 7;

type Handle = *mut c_void;
type Query = unsafe extern "C" fn(Handle, *mut c_int) -> c_int;

/// With the types that nccl.h gives them.
struct Api {
    all_gather: unsafe extern "C" fn(u64, u64, usize, c_int, Handle, *mut c_void) -> c_int,
    count: Query,
    rank: Query,
    device: Query,
    state: Query,
    describe: unsafe extern "C" fn(c_int) -> *const c_char,
    _library: Library,
}

impl Api {
    fn get() -> Result<&'static Api, BackendError> {
        static API: OnceLock<Api> = OnceLock::new();
        if let Some(api) = API.get() {
            return Ok(api);
        }
        let missing = |error: libloading::Error| {
            BackendError::Unavailable(format!("NCCL is not installed: {LIBRARY} cannot be used ({error})"))
        };
        // SAFETY: loading NCCL has no preconditions, and each field has its function's type.
        let api = unsafe {
            let library = Library::new(LIBRARY).map_err(missing)?;
            Api {
                all_gather: *library.get("ncclAllGather").map_err(missing)?,
                count: *library.get("ncclCommCount").map_err(missing)?,
                rank: *library.get("ncclCommUserRank").map_err(missing)?,
                device: *library.get("ncclCommCuDevice").map_err(missing)?,
                state: *library.get("ncclCommGetAsyncError").map_err(missing)?,
                describe: *library.get("ncclGetErrorString").map_err(missing)?,
                _library: library,
            }
        };
        Ok(API.get_or_init(|| api))
    }

    fn check(&self, result: c_int, doing: &str) -> Result<(), BackendError> {
        if result == SUCCESS {
            return Ok(());
        }
        // SAFETY: it gives a static NUL-terminated string for any number.
        let text = unsafe { CStr::from_ptr((self.describe)(result)) }.to_string_lossy();
        Err(BackendError::Collective(format!("{doing} failed: {text} (NCCL error {result})")))
    }

    /// # Safety
    /// The handle is null or a live communicator.
    unsafe fn ask(&self, query: Query, handle: Handle) -> Result<c_int, BackendError> {
        let mut answer = 0;
        // SAFETY: the result goes to a local, and NCCL refuses a null handle.
        self.check(unsafe { query(handle, &mut answer) }, "asking about an NCCL communicator")
            .map(|()| answer)
    }
}

/// An `ncclComm_t` that someone else owns.
pub struct Nccl {
    api: &'static Api,
    handle: Mutex<Shared<Handle>>,
    place: (usize, usize),
    ordinal: usize,
}

struct OnGpu(Nccl, Arc<Context>);

impl Nccl {
    /// # Safety
    /// The handle is null, or a communicator that outlives the result and that no other thread uses meanwhile.
    pub unsafe fn new(handle: *mut c_void) -> Result<Nccl, BackendError> {
        let api = Api::get()?;
        // SAFETY: the caller vouches for the handle.
        let [rank, count, ordinal] =
            [api.rank, api.count, api.device].map(|query| unsafe { api.ask(query, handle) });
        Ok(Nccl {
            api,
            handle: Mutex::new(Shared(handle)),
            place: (rank? as usize, count? as usize),
            ordinal: ordinal? as usize,
        })
    }

    /// The number of its GPU.
    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// Readies it for calls on that GPU.
    pub fn on(self, gpu: &Cuda) -> impl Collective + use<> {
        OnGpu(self, gpu.context.clone())
    }
}

impl Collective for OnGpu {
    fn place(&self) -> (usize, usize) {
        self.0.place
    }

    fn all_gather(&self, stream: StreamHandle, from: u64, to: u64, bytes: u64) -> Result<(), BackendError> {
        let (api, handle) = (self.0.api, self.0.handle.lock().unwrap_or_else(PoisonError::into_inner));
        let _entered = self.1.enter()?;
        // SAFETY: the communicator is alive, and the runtime passes only ranges of its scratch memory.
        let mut result =
            unsafe { (api.all_gather)(from, to, bytes as usize, BYTES, handle.0, raw_stream(stream)) };
        // A communicator that does not block has queued nothing until it says so.
        while result == IN_PROGRESS {
            std::thread::yield_now();
            // SAFETY: as above.
            result = unsafe { api.ask(api.state, handle.0) }?;
        }
        self.1.legacy.note_work(stream);
        api.check(result, "NCCL's all-gather")
    }
}
