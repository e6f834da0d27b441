//! Whole programs, with their own buffers, files and errors.

#[cfg(feature = "cuda")]
pub mod decoder;
#[cfg(feature = "cuda")]
pub mod nccl;
mod numbers;
pub mod optimizer;
pub mod quantizer;
pub mod sharded;
