//! The one error type.

use std::path::PathBuf;

#[cfg(feature = "jit")]
use warpfold_compile::CompileError;
use warpfold_ir::Shown;
use warpfold_runtime::backend::BackendError;

use crate::{ArgumentError, ExportError};
#[cfg(feature = "jit")]
use crate::{ProgramError, Trial};

/// Any failure. The variant says whose fault it is.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program has a mistake.
    #[cfg(feature = "jit")]
    #[error(transparent)]
    Program(#[from] ProgramError),
    /// Persistent kernels were forced, and the reduction's size has no proved bound that allows one.
    #[error(
        "cannot force a persistent kernel: `{numel} <= {limit}` is not proved from the declared sizes; \
         bound the reduced axes with `at_most` or `exactly`, or allow a looped kernel"
    )]
    #[non_exhaustive]
    NotPersistent {
        /// The expression that could not be bounded, in the program's names.
        numel: String,
        /// The largest persistent row.
        limit: u32,
    },
    /// An argument is wrong. Nothing has been written.
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    /// A tensor or a call is larger than warpfold can handle. Nothing has been written.
    #[error("{}", Shown(.0))]
    Limit(String),
    /// The device or its driver failed.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// A tensor that was checked against the reference is outside its bounds.
    #[error("{}", Shown(.0))]
    Mismatch(String),
    /// The tuner found no schedule that works.
    #[cfg(feature = "jit")]
    #[error("every candidate failed:{}", .0.iter().map(|trial| format!("\n  {trial}")).collect::<String>())]
    NoCandidate(Vec<Trial>),
    /// A tuning file is malformed.
    #[error("line {line} of the tuning file: {}", Shown(.reason))]
    #[non_exhaustive]
    TuningFile {
        /// The line, counted from 1.
        line: usize,
        /// What is wrong there.
        reason: String,
    },
    /// A file that the caller named could not be read or written.
    #[error("{}: {cause}", Shown(.path.display()))]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A bug in warpfold.
    #[error("a bug in warpfold: {0}")]
    Internal(String),
    /// An export cannot be used.
    #[error(transparent)]
    Export(#[from] ExportError),
}

/// A failure of the device or its driver.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// There is no such GPU, or it or its driver is too old.
    #[error("{0}")]
    Unavailable(String),
    /// An allocation failed.
    #[error("the device has no room for {bytes} more bytes")]
    #[non_exhaustive]
    OutOfMemory {
        /// How much was asked for.
        bytes: u64,
    },
    /// The device turned down one request, and can still be used.
    #[error("{0}")]
    Refused(String),
    /// A kernel went wrong as it ran. On a GPU, every later request of the process fails too.
    #[error("{0}")]
    Fault(String),
    /// A collective failed, and the ranks may now be out of step.
    #[error("{0}")]
    Collective(String),
}

/// The same as `Display`, so that `unwrap` and `main` show something to act on.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

#[doc(hidden)]
impl From<BackendError> for Error {
    fn from(error: BackendError) -> Error {
        Error::Device(match error {
            BackendError::Unavailable(message) => DeviceError::Unavailable(message),
            BackendError::OutOfMemory { bytes } => DeviceError::OutOfMemory { bytes },
            BackendError::Refused(message) => DeviceError::Refused(message),
            BackendError::Fault(message) => DeviceError::Fault(message),
            BackendError::Collective(message) => DeviceError::Collective(message),
            BackendError::Codegen(message) => return Error::Internal(message),
        })
    }
}

#[cfg(feature = "jit")]
#[doc(hidden)]
impl From<CompileError> for Error {
    fn from(error: CompileError) -> Error {
        match error {
            CompileError::NotPersistent { numel, limit } => Error::NotPersistent { numel, limit },
            CompileError::CannotForce
            | CompileError::TooManyVariants { .. }
            | CompileError::TooManyParameters { .. } => Error::Limit(error.to_string()),
            other => Error::Internal(other.to_string()),
        }
    }
}

#[doc(hidden)]
impl From<warpfold_runtime::Error> for Error {
    fn from(error: warpfold_runtime::Error) -> Error {
        use warpfold_runtime::Error as Runtime;
        match error {
            Runtime::Argument(error) => error.into(),
            Runtime::Limit(message) => Error::Limit(message),
            Runtime::Export(error) => error.into(),
            #[cfg(feature = "jit")]
            Runtime::Compile(error) => error.into(),
            Runtime::Backend(error) => error.into(),
            #[cfg(feature = "jit")]
            Runtime::NoCandidate(trials) => Error::NoCandidate(trials),
        }
    }
}

pub(crate) fn layout_error(message: String) -> Error {
    ArgumentError::Layout(message).into()
}
