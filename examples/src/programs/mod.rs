//! Whole programs, with their own buffers, files and errors.

#[cfg(feature = "cuda")]
pub mod decoder;
mod numbers;
pub mod optimizer;
pub mod quantizer;
pub mod sharded;
