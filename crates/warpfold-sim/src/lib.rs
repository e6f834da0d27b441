//! Internal to warpfold: runs kernel IR on the CPU and checks it. Use the `warpfold` crate.
//!
//! A warp's lanes step together, and warps take turns between barriers. Clusters run one after another, unless the
//! kernel has atomic accesses: then a few are resident at a time, and start and take turns in a seeded order.
//! None of that counts as ordering: two accesses race unless the kernel's own barriers, or a release and an acquire,
//! separate them.

#![forbid(unsafe_code)]

mod alu;
mod backend;
mod bus;
mod cluster;
mod error;
mod launch;
mod mailbox;
mod memory;
mod mma;
mod program;
mod race;
mod region;
mod signals;
mod warp;

pub use backend::Simulator;
pub use error::{Fault, FaultKind, LaunchError, MemoryError, Place, Site};
pub use memory::{Limits, Memory};
pub use program::Program;
