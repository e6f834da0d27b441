//! Internal to warpfold: all that it exports. Use the `warpfold` crate.

#![deny(unsafe_code)]

mod call;
mod device;
mod doctor;
mod dsl;
mod dtype;
mod error;
mod everyday;
#[cfg(test)]
mod host_tests;
#[cfg(any(test, feature = "internals"))]
#[doc(hidden)]
pub mod internals;
mod interop;
mod kernel;
pub mod ops;
mod options;
mod preview;
mod program;
mod reference;
mod stream;
mod target;
mod tensor;
mod tuning;

pub use call::{Call, Outputs};
pub use device::Device;
pub use doctor::doctor;
pub use dsl::{Along, Axis, Builder, InOut, Monoid, Random, Tile, Val};
pub use dtype::*;
pub use error::{DeviceError, Error};
pub use half::{bf16, f16};
pub use kernel::Kernel;
pub use options::Options;
pub use preview::Scenario;
pub use program::{Program, ProgramError};
pub use reference::{Expected, Reference, ReferenceCall};
pub use stream::{CapturedGraph, Stream};
pub use target::Target;
pub use tensor::{Element, Tensor, TensorList, View};
pub use tuning::{Tuner, TuningFile};
pub use warpfold_runtime::{ArgumentError, Trial, TuneProgress, TuneReport};

#[cfg(all(doctest, feature = "cudarc"))]
#[doc = include_str!("../../../docs/embedding.md")]
struct EmbeddingPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tuning.md")]
struct TuningPage;
