//! Internal to warpfold: argument checks, variants, the tuner and the cache. Use the `warpfold` crate.
//!
//! A call is checked against a [`Signature`], which sums it up as the values of its symbols. Those pick
//! a variant of the [`Kernel`], whose [`Executable`] queues the launches on a [`backend::Backend`].

#![forbid(unsafe_code)]

pub mod backend;
mod cache;

mod dump;
mod error;
mod executable;
mod kernel;
mod overlap;

mod region;
mod resource;
mod signature;
mod tune;
mod tuning_file;
mod turn;
pub mod work;

pub use cache::Cache;
pub use dump::Dump;
pub use error::{ArgumentError, Error, refusal};
pub use executable::{Bindings, Executable, Launches};
pub use kernel::{Choices, Kernel, Settings};
pub use overlap::overlap;
pub use region::{Dims, Region};
pub use resource::{Allocation, OwnedStream, capture, time};
pub use signature::{Signature, Values};
pub use tune::{Effort, Trial, TuneProgress, TuneReport};
pub use tuning_file::{Malformed, Winners};
pub use turn::Turn;
