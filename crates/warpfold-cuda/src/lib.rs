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
mod pool;
mod properties;
mod streams;

pub use backend::Cuda;
pub use pool::PoolUsage;
pub use properties::{device_count, driver_version};
