//! Ready ops. Each is a plain function over values, so it fuses with the maths around it.
//!
//! Past the end of an axis that is [cut at a length](crate::Axis::up_to), each gives 0, and [`log_softmax`] minus infinity.
//!
//! ```
//! use warpfold::{BF16, F8E4M3, F32, Program, ops};
//!
//! Program::build("norm_and_quantize", |k| {
//!     let (tokens, hidden) = (k.axis("tokens"), k.axis("hidden"));
//!     let (x, weight) = (k.input("x", BF16, [tokens, hidden]), k.input("weight", BF16, [hidden]));
//!     let (values, scale) = ops::quantize(ops::rms_norm(x, weight, hidden, 1e-6), hidden, F8E4M3);
//!     k.output("values", F8E4M3, [tokens, hidden], values);
//!     k.output("scale", F32, [tokens], scale);
//! })?;
//! # Ok::<(), warpfold::ProgramError>(())
//! ```

mod cross_entropy;
mod dropout;
mod microscaling;
mod norm;
mod quantize;
mod recurrence;
mod sampler;
mod softmax;

pub use cross_entropy::{CrossEntropy, cross_entropy};
pub use dropout::dropout;
pub use microscaling::{dequantize_nvfp4, quantize_mxfp4, quantize_nvfp4};
pub use norm::{
    BatchStats, batch_stats, group_norm, layer_norm, layer_norm_backward, layer_norm_with_stats, rms_norm,
    rms_norm_backward, rms_norm_with_stats,
};
pub use quantize::{dequantize, quantize};
pub use recurrence::linear_recurrence;
pub use sampler::Sampler;
pub use softmax::{log_softmax, logsumexp, softmax, softmax_backward, top_k};
