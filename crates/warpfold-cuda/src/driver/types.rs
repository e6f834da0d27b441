//! The types and constants of cuda.h that we use. Its enums are integers here, so that a value from a later driver is no fault.

#![allow(non_camel_case_types)]

use std::ffi::{c_int, c_uint, c_void};

pub(crate) type CUdevice = c_int;
pub(crate) type CUdeviceptr = u64;
pub(crate) type CUhostFn = Option<unsafe extern "C" fn(*mut c_void)>;

macro_rules! aliases {
    ($ty:ty: $($name:ident)*) => {$(
        pub(crate) type $name = $ty;
        #[cfg(feature = "linked")]
        const _: () = assert!(size_of::<$name>() == size_of::<cust::sys::$name>());
    )*};
}

aliases!(*mut c_void: CUcontext CUevent CUfunction CUgraph CUgraphExec CUgraphNode CUmemoryPool CUmodule CUstream CUuserObject);
aliases!(c_uint: CUdevice_attribute CUjit_option CUmemPool_attribute CUpointer_attribute CUstreamCaptureMode CUstreamCaptureStatus);

macro_rules! constants {
    ($($family:ident { $($name:ident = $value:literal,)* })*) => {$($(
        pub(crate) const $name: c_uint = $value;
        #[cfg(feature = "linked")]
        const _: () = assert!($name == cust::sys::$family::$name as c_uint);
    )*)*};
}

constants! {
    CUresult {
        CUDA_ERROR_OUT_OF_MEMORY = 2,
        CUDA_ERROR_STUB_LIBRARY = 34,
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
        CUDA_ERROR_STREAM_CAPTURE_IMPLICIT = 906,
    }
    CUdevice_attribute {
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
        CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38,
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    }
    CUjit_option {
        CU_JIT_ERROR_LOG_BUFFER = 5,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    }
    CUmemPool_attribute {
        CU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4,
        CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT = 5,
        CU_MEMPOOL_ATTR_USED_MEM_CURRENT = 7,
    }
    CUmemAllocationType {
        CU_MEM_ALLOCATION_TYPE_PINNED = 1,
    }
    CUmemLocationType {
        CU_MEM_LOCATION_TYPE_DEVICE = 1,
    }
    CUpointer_attribute {
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    }
    CUstream_flags {
        CU_STREAM_NON_BLOCKING = 1,
    }
    CUstreamCaptureMode {
        CU_STREAM_CAPTURE_MODE_THREAD_LOCAL = 1,
        CU_STREAM_CAPTURE_MODE_RELAXED = 2,
    }
    CUstreamCaptureStatus {
        CU_STREAM_CAPTURE_STATUS_NONE = 0,
        CU_STREAM_CAPTURE_STATUS_ACTIVE = 1,
    }
    CUuserObject_flags {
        CU_USER_OBJECT_NO_DESTRUCTOR_SYNC = 1,
    }
}

#[repr(C)]
pub(crate) struct CUmemPoolProps {
    pub allocation_type: c_uint,
    pub handle_types: c_uint,
    pub location_type: c_uint,
    pub location: c_int,
    pub security_attributes: *mut c_void,
    pub reserved: [u8; 64],
}

#[cfg(feature = "linked")]
const _: () = assert!(size_of::<CUmemPoolProps>() == size_of::<cust::sys::CUmemPoolProps>());
