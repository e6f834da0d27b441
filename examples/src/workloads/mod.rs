//! Kernels that people write by hand for inference, training and science.
//!
//! Each file has the program first. Then come its shapes, and the plain loops that its results are held to.

mod add_rms_norm;
mod attention_softmax;
mod batch_norm;
mod cache_write;
mod clip_gradients;
mod cross_entropy;
mod embedding_gradient;
mod group_norm;
mod group_quantize;
mod log_probability;
mod moe_dispatch;
mod norm_backward;
mod norm_quantize;
mod norm_rotary;
mod nucleus_sampling;
mod paged_attention;
mod pairwise;
mod plain;
mod ragged_pooling;
mod returns;
mod router;
mod sampling;
mod sandwich_norm;
mod selective_scan;

use crate::harness::Workload;

/// The token counts of decoding one sequence, decoding a batch, and a long prompt.
const TOKENS: &[usize] = &[1, 64, 8192];
const EPS: f64 = 1e-6;
/// How the dims of a batch of images, `[n, channels, h, w]`, may lie in memory.
const IMAGE_ORDERS: [(&str, [usize; 4]); 2] = [("NCHW", [0, 1, 2, 3]), ("NHWC", [0, 2, 3, 1])];

macro_rules! workloads {
    ($($module:ident: $launches:expr,)*) => {
        &[$(Workload { name: stringify!($module), launches: $launches, list_cases: $module::list_cases },)*]
    };
}

/// Each with the number of launches that it may take.
pub const WORKLOADS: &[Workload] = workloads! {
    add_rms_norm: 1..=1,
    sandwich_norm: 1..=1,
    norm_rotary: 1..=1,
    attention_softmax: 1..=1,
    log_probability: 1..=2,
    cross_entropy: 1..=1,
    sampling: 1..=2,
    router: 1..=1,
    norm_quantize: 1..=1,
    group_quantize: 1..=1,
    group_norm: 1..=3,
    batch_norm: 1..=2,
    norm_backward: 2..=2,
    clip_gradients: 2..=3,
    pairwise: 1..=1,
    selective_scan: 1..=2,
    returns: 1..=2,
    ragged_pooling: 1..=8,
    paged_attention: 1..=2,
    cache_write: 1..=1,
    embedding_gradient: 1..=16,
    moe_dispatch: 1..=16,
    nucleus_sampling: 1..=8,
};
