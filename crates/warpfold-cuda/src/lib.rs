//! Internal to warpfold: loads and launches PTX. Use the `warpfold` crate.
//!
//! Everything runs in the device's primary context, which cudarc, cust and the CUDA runtime share. Each
//! driver call leaves the thread's current context as it found it. The addresses and stream handles that
//! come through the backend trait are trusted to be valid, as that trait states.

mod backend;
mod capture;
mod context;
mod driver;
mod function;
mod graph;
mod jit;
mod legacy;
#[cfg(feature = "nccl")]
mod nccl;
mod pool;
mod properties;
mod streams;

pub use backend::Cuda;
#[cfg(feature = "dynamic")]
pub use driver::load_driver;
#[cfg(feature = "nccl")]
pub use nccl::Nccl;
pub use pool::PoolUsage;
pub use properties::{device_count, driver_version};
