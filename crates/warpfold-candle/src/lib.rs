//! Runs warpfold's kernels on candle's CUDA tensors and stream, with no copy and no wait.
//!
//! - [`rms_norm`], [`layer_norm`], [`softmax_last_dim`] and [`cross_entropy`] stand in for candle-nn's, and
//!   [`Sampler`] draws tokens.
//! - [`Op`] makes a program into a custom op whose backward pass is derived.
//! - [`Call`] runs any kernel.

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod cache;
mod call;
mod drop_ins;
mod error;
mod launch;
mod op;
mod recent;
mod sampler;

pub use call::{Call, compile};
pub use drop_ins::{cross_entropy, layer_norm, rms_norm, softmax_last_dim};
pub use error::Error;
pub use op::{Op, OpBuilder};
pub use sampler::Sampler;
