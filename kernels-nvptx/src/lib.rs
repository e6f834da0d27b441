//! Internal to warpfold: the maths that runs on the device.
//!
//! For `nvptx64` this is a `no_std` library of `warpfold_*` symbols that are inlined into kernels. For
//! the host, the same code runs over a model of the GPU's instructions, behind [`Function`].
//!
//! Device code calls nothing but `primitive`, cannot panic, and needs no stack and no global data: every
//! loop runs over a constant array and unrolls. `docs/maths.md` lists the error bounds.

#![cfg_attr(target_arch = "nvptx64", no_std)]

mod coefficients;
mod double;
#[cfg(target_arch = "nvptx64")]
mod exports;
mod fast;
pub mod fp8;
#[cfg(not(target_arch = "nvptx64"))]
mod host;
mod large_angle;
pub mod microscaling;
mod precise;
#[cfg(target_arch = "nvptx64")]
mod primitive;
mod real;

pub use double::{MODERATE_EXPONENT, moderate_exp};
#[cfg(not(target_arch = "nvptx64"))]
use host::primitive;
#[cfg(not(target_arch = "nvptx64"))]
pub use host::{Form, Function};
