//! PTX to a function, through the driver's own compiler and its cache.
//!
//! Of the driver's three ways, only libraries serve. Modules compile one at a time in a process. The linker
//! would give a cubin for our cache to keep, but it compiles as `nvcc -rdc` does, and that code is slower.

use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::ptr;
use std::sync::Arc;

use warpfold_runtime::backend::BackendError;

use crate::context::{Context, Shared};
use crate::driver::{self, CUfunction, Status};
use crate::properties::driver_version;

const LOG_BYTES: usize = 16 << 10;

/// A `CUlibrary` or a `CUkernel`.
type Handle = *mut c_void;
type Options = *mut c_void;

/// The driver's functions for libraries, with the types that cuda.h gives them.
pub(crate) struct LibraryApi {
    load: unsafe extern "C" fn(
        *mut Handle,
        *const c_char,
        Options,
        Options,
        c_uint,
        Options,
        Options,
        c_uint,
    ) -> Status,
    kernel: unsafe extern "C" fn(*mut Handle, Handle, *const c_char) -> Status,
    function: unsafe extern "C" fn(*mut CUfunction, Handle) -> Status,
    unload: unsafe extern "C" fn(Handle) -> Status,
}

impl LibraryApi {
    pub(crate) fn look_up() -> Result<LibraryApi, BackendError> {
        // SAFETY: each field has its function's type.
        unsafe {
            Ok(LibraryApi {
                load: driver::look_up(c"cuLibraryLoadData")?,
                kernel: driver::look_up(c"cuLibraryGetKernel")?,
                function: driver::look_up(c"cuKernelGetFunction")?,
                unload: driver::look_up(c"cuLibraryUnload")?,
            })
        }
    }
}

/// Loaded PTX.
pub(crate) struct Library {
    pub(crate) context: Arc<Context>,
    handle: Shared<Handle>,
}

impl Library {
    /// Compiles PTX, and gives its entry called `name`, which lasts as long as the library.
    pub(crate) fn load(
        context: &Arc<Context>,
        ptx: &[u8],
        name: &str,
    ) -> Result<(Library, CUfunction), BackendError> {
        let text = |bytes: &[u8]| {
            CString::new(bytes).map_err(|_| BackendError::Codegen("the PTX holds a NUL".into()))
        };
        let (ptx, name) = (text(ptx)?, text(name.as_bytes())?);
        let _entered = context.enter_relaxed()?;
        Library::try_load(context, &ptx, &name).map_err(|error| diagnose(&ptx).err().unwrap_or(error))
    }

    fn try_load(
        context: &Arc<Context>,
        ptx: &CStr,
        name: &CStr,
    ) -> Result<(Library, CUfunction), BackendError> {
        let (api, none) = (&context.libraries, ptr::null_mut());
        let (mut handle, mut kernel, mut function) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: the texts are NUL-terminated, the driver copies the PTX, and results go to locals.
        unsafe {
            (api.load)(&mut handle, ptx.as_ptr(), none, none, 0, none, none, 0).check("loading PTX")?;
            let library = Library { context: context.clone(), handle: Shared(handle) };
            (api.kernel)(&mut kernel, handle, name.as_ptr()).check("finding a kernel")?;
            (api.function)(&mut function, kernel).check("loading a kernel")?;
            Ok((library, function))
        }
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: the library is ours, and nothing launches its function after this.
        self.context.release(|| unsafe { (self.context.libraries.unload)(self.handle.0) });
    }
}

/// Compiles PTX as a module, for the compiler's log. A library may compile after its options are gone.
#[cold]
fn diagnose(ptx: &CStr) -> Result<(), BackendError> {
    let mut log = vec![0u8; LOG_BYTES];
    let mut options = [driver::CU_JIT_ERROR_LOG_BUFFER, driver::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values: [*mut c_void; 2] = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_BYTES - 1)];
    let mut module = ptr::null_mut();
    // SAFETY: the text is NUL-terminated, both arrays have two entries, and the log is as long as they say.
    let status = unsafe {
        driver::cuModuleLoadDataEx(
            &mut module,
            ptx.as_ptr().cast(),
            2,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        )
    };

    let log = CStr::from_bytes_until_nul(&log).map(CStr::to_string_lossy).unwrap_or_default();
    match status.check("compiling PTX") {
        // SAFETY: the module has just been loaded.
        Ok(()) => unsafe { driver::cuModuleUnload(module) }.check("unloading a module"),
        Err(_) if status == Status::UNSUPPORTED_PTX => {
            let (ptx, (major, minor)) = (ptx.to_string_lossy(), driver_version()?);
            let wanted = ptx.lines().find_map(|line| line.strip_prefix(".version ")).unwrap_or("?");
            Err(BackendError::Unavailable(format!(
                "the NVIDIA driver (CUDA {major}.{minor}) is too old for PTX {wanted}; update it. Its log:\n{log}"
            )))
        }
        Err(BackendError::Refused(message)) => {
            Err(BackendError::Refused(format!("{message}. The driver's log:\n{log}")))
        }
        Err(other) => Err(other),
    }
}
