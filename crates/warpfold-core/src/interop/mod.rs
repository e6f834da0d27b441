//! The caller's own memory, streams and arrays.

#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "cust")]
mod cust;
#[cfg(feature = "ndarray")]
mod ndarray;
#[allow(unsafe_code)]
mod raw;
