//! The caller's own memory, streams and arrays.

#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(all(feature = "cudarc", feature = "nccl"))]
#[allow(unsafe_code)]
mod cudarc_nccl;
#[cfg(feature = "cust")]
mod cust;
#[cfg(feature = "nccl")]
#[allow(unsafe_code)]
mod nccl;
#[cfg(feature = "ndarray")]
mod ndarray;
#[allow(unsafe_code)]
mod raw;
#[cfg(any(test, feature = "internals"))]
#[allow(unsafe_code)]
pub(crate) mod repeatable;
