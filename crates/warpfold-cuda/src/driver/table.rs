//! The driver's entry points, as one table. It is filled from the library that cust links, or from one loaded at run time.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use warpfold_runtime::backend::BackendError;

use super::Status;
use super::types::*;

static TABLE: OnceLock<Table> = OnceLock::new();

macro_rules! entry_points {
    (checked { $($checked:tt)* } unchecked { $($unchecked:tt)* }) => {
        entry_points!(@define $($checked)* $($unchecked)*);
        entry_points!(@check $($checked)*);
    };
    (@check $($name:ident($($parameter:ident: $ty:ty),*);)*) => {
        /// Here the same names of types are cust's, so the compiler holds each signature to cust's own.
        #[cfg(feature = "linked")]
        mod checks {
            use std::ffi::{c_char, c_int, c_uint, c_void};

            use cust::sys::{self, *};

            $(const _: unsafe extern "C" fn($($ty),*) -> CUresult = sys::$name;)*
        }
    };
    (@define $($name:ident($($parameter:ident: $ty:ty),*);)*) => {
        #[allow(non_snake_case)]
        struct Table {
            $($name: unsafe extern "C" fn($($ty),*) -> Status,)*
        }

        impl Table {
            #[cfg(feature = "linked")]
            fn linked() -> Table {
                unsafe extern "C" {
                    $(fn $name($($parameter: $ty),*) -> Status;)*
                }
                Table { $($name,)* }
            }

            #[cfg(feature = "dynamic")]
            fn loaded() -> Result<Table, BackendError> {
                // SAFETY: loading the driver has no preconditions. It is never unloaded.
                let library = unsafe { libloading::Library::new("libcuda.so.1") }.map_err(|error| {
                    BackendError::Unavailable(format!("no NVIDIA driver is installed: libcuda.so.1 cannot be loaded ({error})"))
                })?;
                let lacks = |name: &str| BackendError::Unavailable(format!("the NVIDIA driver lacks {name}; update it"));
                let library = std::mem::ManuallyDrop::new(library);
                // SAFETY: each field has its function's type.
                Ok(unsafe { Table { $($name: *library.get(stringify!($name)).map_err(|_| lacks(stringify!($name)))?,)* } })
            }
        }

        $(
            #[allow(non_snake_case, clippy::too_many_arguments)]
            #[inline]
            pub(crate) unsafe fn $name($($parameter: $ty),*) -> Status {
                // SAFETY: the caller meets the function's own terms.
                unsafe { (TABLE.get().expect("every way in opens the driver first").$name)($($parameter),*) }
            }
        )*
    };
}

entry_points! {
    checked {
        cuInit(flags: c_uint);
        cuGetProcAddress(name: *const c_char, function: *mut *mut c_void, version: c_int, flags: u64);
        cuDriverGetVersion(version: *mut c_int);
        cuDeviceGetCount(count: *mut c_int);
        cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
        cuDeviceGetName(name: *mut c_char, room: c_int, device: CUdevice);
        cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
        cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
        cuDevicePrimaryCtxRelease_v2(device: CUdevice);
        cuCtxGetCurrent(context: *mut CUcontext);
        cuCtxPushCurrent_v2(context: CUcontext);
        cuCtxPopCurrent_v2(context: *mut CUcontext);
        cuCtxSynchronize();
        cuThreadExchangeStreamCaptureMode(mode: *mut CUstreamCaptureMode);

        cuModuleLoadDataEx(
            module: *mut CUmodule, image: *const c_void,
            count: c_uint, options: *mut CUjit_option, values: *mut *mut c_void
        );
        cuModuleUnload(module: CUmodule);
        cuLaunchKernel(
            function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
            block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint,
            stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
        );

        cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
        cuMemFree_v2(address: CUdeviceptr);
        cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
        cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
        cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
        cuMemsetD8Async(to: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);
        cuMemPoolCreate(pool: *mut CUmemoryPool, properties: *const CUmemPoolProps);
        cuMemPoolSetAttribute(pool: CUmemoryPool, attribute: CUmemPool_attribute, value: *mut c_void);
        cuMemPoolGetAttribute(pool: CUmemoryPool, attribute: CUmemPool_attribute, value: *mut c_void);
        cuMemPoolDestroy(pool: CUmemoryPool);
        cuMemAllocFromPoolAsync(address: *mut CUdeviceptr, bytes: usize, pool: CUmemoryPool, stream: CUstream);
        cuMemFreeAsync(address: CUdeviceptr, stream: CUstream);
        cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
        cuPointerGetAttribute(value: *mut c_void, attribute: CUpointer_attribute, address: CUdeviceptr);

        cuStreamCreate(stream: *mut CUstream, flags: c_uint);
        cuStreamDestroy_v2(stream: CUstream);
        cuStreamSynchronize(stream: CUstream);
        cuStreamGetCtx(stream: CUstream, context: *mut CUcontext);
        cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode);
        cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph);
        cuStreamGetCaptureInfo_v2(
            stream: CUstream, status: *mut CUstreamCaptureStatus, id: *mut u64, graph: *mut CUgraph,
            dependencies: *mut *const CUgraphNode, dependency_count: *mut usize
        );
        cuStreamGetFlags(stream: CUstream, flags: *mut c_uint);
        cuUserObjectCreate(
            object: *mut CUuserObject, data: *mut c_void, destroy: CUhostFn, references: c_uint, flags: c_uint
        );
        cuUserObjectRelease(object: CUuserObject, references: c_uint);
        cuGraphRetainUserObject(graph: CUgraph, object: CUuserObject, references: c_uint, flags: c_uint);
        cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: u64);
        cuGraphDestroy(graph: CUgraph);
        cuGraphLaunch(executable: CUgraphExec, stream: CUstream);
        cuGraphExecDestroy(executable: CUgraphExec);
        cuEventCreate(event: *mut CUevent, flags: c_uint);
        cuEventRecord(event: CUevent, stream: CUstream);
        cuEventSynchronize(event: CUevent);
        cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
        cuEventDestroy_v2(event: CUevent);
    }
    // These take values that cust's enums lack.
    unchecked {
        cuFuncSetAttribute(function: CUfunction, attribute: c_uint, value: c_int);
        cuGetErrorName(status: Status, name: *mut *const c_char);
        cuGetErrorString(status: Status, text: *mut *const c_char);
    }
}

/// Fills the table, unless that has been done.
pub(crate) fn open() -> Result<(), BackendError> {
    #[cfg(feature = "linked")]
    TABLE.get_or_init(Table::linked);
    #[cfg(not(feature = "linked"))]
    load_driver()?;
    Ok(())
}

/// Fills the table by loading the driver, even where one is linked, unless it has been filled.
#[cfg(feature = "dynamic")]
pub fn load_driver() -> Result<(), BackendError> {
    if TABLE.get().is_none() {
        let table = Table::loaded()?;
        TABLE.get_or_init(|| table);
    }
    Ok(())
}
