//! Internal to warpfold: partitioning, scheduling and lowering. Use the `warpfold` crate.
//!
//! Compiling is a pure function of a graph, a variant, a target and options. Data goes one way, and no stage imports a
//! later one: `variant`, `rewrite` and `expand`, `shard`, `region` and `partition`, `space`, `cost`, `search`, `tile`, `lower`.

#![forbid(unsafe_code)]

mod algebra;
mod compiler;
mod cost;
mod error;
mod expand;
mod explain;
mod lower;
mod options;
mod partition;
mod region;
mod rewrite;
mod scratch;
mod search;
mod shard;
mod space;
mod term;
mod tile;
mod variant;

pub use compiler::{Compiler, Ways};
pub use cost::{Demand, Estimate, Measured, ParseRatesError, Rates, fit, regret};
pub use error::CompileError;
pub use explain::Decision;
pub use options::{Force, Options};
pub use search::Version1;
pub use space::{ParseScheduleError, Schedule};
pub use variant::{Reach, Variant, VariantKey};
