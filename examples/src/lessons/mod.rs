//! Short programs, each about one thing.

pub mod demo;
pub mod gradient;
pub mod looped;
pub mod own_reduction;
pub mod rms_norm;
pub mod softmax;
