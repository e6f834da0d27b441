//! Internal to warpfold: evaluates a graph on the CPU. Use the `warpfold` crate.
//!
//! Each value is computed in `f64`, integers exactly, beside the range that a device may legally give
//! instead. `docs/numerics.md` states what is legal. Nothing here is shared with the compiler.

#![forbid(unsafe_code)]

mod call;
mod estimate;
mod evaluator;
mod expected;
mod freedom;
mod job;
mod memo;
mod named;
mod placed;
mod ragged;
mod reduce;
mod reference;
mod scan;
mod tape;

pub use call::{Call, CallError, View};
pub use expected::{Expected, Mismatch};
pub use reduce::longest_chain;
pub use reference::Reference;
