//! Internal to warpfold: argument checks, variants, the tuner and the cache. Use the `warpfold` crate.
//!
//! A call is checked against a [`Signature`], which sums it up as the values of its symbols. Those pick
//! a variant of a compiled or an [`Exported`] program, whose [`Executable`] queues the launches on a [`backend::Backend`].

#![forbid(unsafe_code)]

pub mod backend;
#[cfg(feature = "jit")]
mod cache;
pub mod collective;
#[cfg(feature = "jit")]
mod dump;
mod error;
mod executable;
mod export;
#[cfg(feature = "jit")]
mod kernel;
mod overlap;
mod region;
mod resource;
mod signature;
#[cfg(feature = "jit")]
mod tune;
#[cfg(feature = "jit")]
mod tuning_file;
mod turn;
pub mod work;

pub use error::{ArgumentError, Error, refusal};
pub use executable::{Bindings, Executable, Launches};
pub use export::{Export, ExportError, Exported};
pub use overlap::overlap;
pub use region::{Dims, Region};
pub use resource::{Allocation, OwnedStream, capture, time};
pub use signature::{Signature, Values};
pub use turn::Turn;
#[cfg(feature = "jit")]
pub use {
    cache::Cache,
    dump::Dump,
    export::{Assembler, Batch, export},
    kernel::{Choices, Kernel, Settings},
    tune::{Effort, Trial, TuneProgress, TuneReport},
    tuning_file::{Malformed, Winners},
};
