//! Internal to warpfold: fusion, scheduling and lowering. Use the `warpfold` crate.
//!
//! Compiling is a pure function of a graph, a variant, a target and options. `planner.rs` has the
//! order of the passes.

#![forbid(unsafe_code)]

mod compiler;
mod cost;
mod expand;
mod explain;
mod fuse;
mod indexing;
mod lower;
mod operand;
mod planner;
mod rewrite;
mod schedule;
mod term;
mod variant;

pub use compiler::{CompileError, Compiler, Force, Judge, Options};
pub use explain::Decision;
pub use schedule::{ParseScheduleError, Schedule};
pub use variant::{Variant, VariantKey};
