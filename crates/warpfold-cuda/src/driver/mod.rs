//! The driver's API, with results as integers: cust's bindings return a Rust enum of the codes of CUDA 11.4, so a later code would
//! be undefined behaviour.

mod table;
mod types;

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;

use warpfold_runtime::backend::BackendError;

#[cfg(feature = "dynamic")]
pub use self::table::load_driver;
pub(crate) use self::table::*;
pub(crate) use self::types::*;

/// A `CUresult`.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Status(c_uint);

/// `CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES`.
pub(crate) const MAX_DYNAMIC_SHARED_BYTES: c_uint = 8;
/// `CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED`.
pub(crate) const NON_PORTABLE_CLUSTER_ALLOWED: c_uint = 14;

/// A `CUlaunchAttribute` whose value is one `int`.
#[repr(C, align(8))]
pub(crate) struct LaunchAttribute {
    id: c_uint,
    padding: c_uint,
    value: [c_int; 16],
}

impl LaunchAttribute {
    /// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`, turned on.
    pub(crate) const OVERLAP_PREVIOUS: LaunchAttribute = {
        let mut value = [0; 16];
        value[0] = 1;
        LaunchAttribute { id: 6, padding: 0, value }
    };
}

/// A `CUlaunchConfig`.
#[repr(C)]
pub(crate) struct LaunchConfig {
    pub(crate) grid: [c_uint; 3],
    pub(crate) block: [c_uint; 3],
    pub(crate) shared_bytes: c_uint,
    pub(crate) stream: CUstream,
    pub(crate) attributes: *mut LaunchAttribute,
    pub(crate) attribute_count: c_uint,
}

const _: () = assert!(size_of::<LaunchAttribute>() == 72 && size_of::<LaunchConfig>() == 56);

/// `cuLaunchKernelEx`.
pub(crate) type LaunchEx =
    unsafe extern "C" fn(*const LaunchConfig, CUfunction, *mut *mut c_void, *mut *mut c_void) -> Status;
/// `cuOccupancyMaxPotentialClusterSize`.
pub(crate) type MaxClusterSize = unsafe extern "C" fn(*mut c_int, CUfunction, *const LaunchConfig) -> Status;

/// The CUDA version of the oldest driver that serves, as major and minor.
pub(crate) const OLDEST_VERSION: (i32, i32) = (12, 0);

/// Finds a function that came after CUDA 11.4.
///
/// # Safety
/// `F` is the function's type in [`OLDEST_VERSION`].
pub(crate) unsafe fn look_up<F: Copy>(name: &CStr) -> Result<F, BackendError> {
    let (mut function, version) = (None::<F>, 1000 * OLDEST_VERSION.0 + 10 * OLDEST_VERSION.1);
    // SAFETY: the name is NUL-terminated, and an optional function is a pointer that may be null.
    unsafe { cuGetProcAddress(name.as_ptr(), ptr::from_mut(&mut function).cast(), version, 0) }
        .check("looking up a driver function")?;
    function.ok_or_else(|| BackendError::Unavailable(format!("the NVIDIA driver lacks {name:?}; update it")))
}

impl Status {
    const SUCCESS: Status = Status(0);
    const OUT_OF_MEMORY: Status = Status(CUDA_ERROR_OUT_OF_MEMORY);
    pub(crate) const CAPTURE_IMPLICIT: Status = Status(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    pub(crate) const STUB_LIBRARY: Status = Status(CUDA_ERROR_STUB_LIBRARY);
    pub(crate) const UNSUPPORTED_PTX: Status = Status(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);

    /// Turns a failure into an error that says what was being done.
    #[inline]
    pub(crate) fn check(self, doing: &str) -> Result<(), BackendError> {
        if self == Status::SUCCESS { Ok(()) } else { Err(self.error(doing)) }
    }

    /// As [`Self::check`], for an allocation.
    pub(crate) fn check_allocation(self, bytes: u64) -> Result<(), BackendError> {
        if self == Status::OUT_OF_MEMORY {
            Err(BackendError::OutOfMemory { bytes })
        } else {
            self.check("allocating")
        }
    }

    #[cold]
    fn error(self, doing: &str) -> BackendError {
        let describe = |getter: unsafe fn(Status, *mut *const c_char) -> Status| {
            let mut text = ptr::null();
            // SAFETY: on success the driver gives a static NUL-terminated string.
            unsafe {
                (getter(self, &mut text) == Status::SUCCESS).then(|| CStr::from_ptr(text).to_string_lossy())
            }
        };
        let message = match (describe(cuGetErrorName), describe(cuGetErrorString)) {
            (Some(name), Some(text)) => format!("{doing} failed: {text} ({name})"),
            _ => format!("{doing} failed with CUDA error {}", self.0),
        };
        if self.is_sticky() { BackendError::Fault(message) } else { BackendError::Refused(message) }
    }

    /// Whether the context is lost: uncorrectable memory or link errors, exceptions in a kernel, a client that
    /// the MPS server ended, and a failure of a device outside CUDA.
    fn is_sticky(self) -> bool {
        matches!(self.0, 214 | 220 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_that_end_the_process_are_sticky() {
        assert!([700, 719, 810, 911].into_iter().all(|code| Status(code).is_sticky()));
        assert!(![1, 2, 701, 900].into_iter().any(|code| Status(code).is_sticky()));
    }
}
