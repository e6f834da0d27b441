//! Internal to warpfold: all that it exports. Use the `warpfold` crate.

#![deny(unsafe_code)]

mod call;
mod communicator;
#[cfg(feature = "jit")]
mod compile;
mod device;
#[cfg(feature = "jit")]
mod doctor;
#[cfg(feature = "jit")]
mod dsl;
mod dtype;
mod error;
#[cfg(feature = "jit")]
mod everyday;
mod export;
#[cfg(test)]
mod host_tests;
#[cfg(any(test, feature = "internals"))]
#[doc(hidden)]
pub mod internals;
mod interop;
mod kernel;
#[cfg(feature = "jit")]
pub mod ops;
#[cfg(feature = "jit")]
mod options;
#[cfg(feature = "jit")]
mod preview;
#[cfg(feature = "jit")]
mod program;
#[cfg(feature = "jit")]
mod reference;
mod stream;
mod target;
mod tensor;
#[cfg(feature = "jit")]
mod tuning;

pub use call::{Call, Outputs};
pub use communicator::Communicator;
pub use device::Device;
pub use dtype::*;
pub use error::{DeviceError, Error};
pub use export::Export;
pub use half::{bf16, f16};
pub use kernel::Kernel;
pub use stream::{CapturedGraph, Stream};
pub use target::Target;
pub use tensor::{Element, Tensor, TensorList, View};
pub use warpfold_runtime::{ArgumentError, ExportError};
#[cfg(feature = "jit")]
pub use {
    doctor::doctor,
    dsl::{Along, Axis, Builder, InOut, Monoid, Random, Tile, Val},
    options::Options,
    preview::Scenario,
    program::{Program, ProgramError},
    reference::{Expected, Reference, ReferenceCall},
    tuning::{Tuner, TuningFile},
    warpfold_runtime::{Trial, TuneProgress, TuneReport},
};

#[cfg(all(doctest, feature = "cudarc"))]
#[doc = include_str!("../../../docs/embedding.md")]
struct EmbeddingPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tuning.md")]
struct TuningPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/export.md")]
struct ExportPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/several-gpus.md")]
struct SeveralGpusPage;
