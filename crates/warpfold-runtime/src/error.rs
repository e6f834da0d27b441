//! What can go wrong between a call and the device.

#[cfg(feature = "jit")]
use warpfold_compile::CompileError;
use warpfold_ir::Shown;

use crate::ExportError;
use crate::backend::BackendError;
#[cfg(feature = "jit")]
use crate::tune::Trial;

/// Any failure of the runtime.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The caller's fault.
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    /// Something is larger than warpfold can handle.
    #[error("{0}")]
    Limit(String),
    /// An export cannot be used.
    #[error(transparent)]
    Export(#[from] ExportError),
    /// The compiler refused.
    #[cfg(feature = "jit")]
    #[error(transparent)]
    Compile(#[from] CompileError),
    /// The device refused.
    #[error(transparent)]
    Backend(#[from] BackendError),
    /// The tuner found nothing that works.
    #[cfg(feature = "jit")]
    #[error("every candidate failed")]
    NoCandidate(Vec<Trial>),
}

/// A mistake in what was passed to warpfold. Nothing has been written to the device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArgumentError {
    /// The program has no such argument.
    #[error("the program has no {kind} `{name}`; {hint}", name = Shown(.name), hint = Shown(.hint))]
    #[non_exhaustive]
    Unknown {
        /// What it was passed as: "input", "scalar" and so on.
        kind: &'static str,
        /// The name given.
        name: String,
        /// What the program does have.
        hint: String,
    },
    /// An argument was left out.
    #[error("the {kind} `{name}` was not given", name = Shown(.name))]
    #[non_exhaustive]
    Missing {
        /// "input", "inout", "list", "scalar", "length" or "communicator".
        kind: &'static str,
        /// Its name.
        name: String,
    },
    /// An argument was given twice.
    #[error("`{name}` was given twice", name = Shown(.name))]
    #[non_exhaustive]
    Repeated {
        /// Its name.
        name: String,
    },
    /// The offsets of a ragged axis are out of order or out of range. Only the reference, which reads them, can tell.
    #[error("{}", Shown(.reason))]
    #[non_exhaustive]
    Offset {
        /// The tensor that they come from.
        name: String,
        /// The position of the first bad one.
        position: u64,
        /// What is wrong with it.
        reason: String,
    },
    /// A tensor has the wrong element type.
    #[error("`{name}` must be {expected}, but is {found}", name = Shown(.name))]
    #[non_exhaustive]
    DType {
        /// Its name.
        name: String,
        /// The dtype wanted.
        expected: String,
        /// The dtype given.
        found: String,
    },
    /// A tensor has the wrong number of dimensions.
    #[error("`{name}` must have the dimensions [{}], but has shape {found:?}", Shown(.expected.join(", ")), name = Shown(.name))]
    #[non_exhaustive]
    Rank {
        /// Its name.
        name: String,
        /// The axes that the program gives it.
        expected: Vec<String>,
        /// The shape given.
        found: Vec<usize>,
    },
    /// A tensor's length along an axis disagrees with the program or with another argument.
    #[error("`{name}` has length {found} along `{axis}`, but {origin} makes it {expected}", name = Shown(.name), axis = Shown(.axis), origin = Shown(.origin))]
    #[non_exhaustive]
    Length {
        /// The tensor's name.
        name: String,
        /// The axis.
        axis: String,
        /// The length wanted.
        expected: usize,
        /// The length given.
        found: usize,
        /// What set the length wanted.
        origin: String,
    },
    /// The lengths break something that the program declares or needs.
    #[error("{}, but {}", Shown(.reason), Shown(.found))]
    #[non_exhaustive]
    Requirement {
        /// What must hold.
        reason: String,
        /// The lengths involved.
        found: String,
    },
    /// Two lists over one axis do not have tensors of the same sizes.
    #[error("the tensors of the list `{name}` do not have the sizes of those of `{other}`", name = Shown(.name), other = Shown(.other))]
    #[non_exhaustive]
    UnlikeLists {
        /// One list.
        name: String,
        /// The other.
        other: String,
    },
    /// The ranks of a group do not agree on a call.
    #[error("the ranks disagree at rank {rank}: {reason}")]
    #[non_exhaustive]
    Ranks {
        /// The first that differs.
        rank: usize,
        /// How it does.
        reason: String,
    },
    /// A scalar's value is not one of its dtype's.
    #[error("the scalar `{name}` is {dtype}, which cannot hold {value}", name = Shown(.name))]
    #[non_exhaustive]
    Scalar {
        /// Its name.
        name: String,
        /// Its dtype.
        dtype: String,
        /// The value given.
        value: String,
    },
    /// A tensor or stream belongs to another device.
    #[error("`{name}` belongs to another device", name = Shown(.name))]
    #[non_exhaustive]
    OtherDevice {
        /// Its name.
        name: String,
    },
    /// A view that was borrowed for one stream was passed to a call on another.
    #[error("`{name}` was borrowed for another stream than the call's", name = Shown(.name))]
    #[non_exhaustive]
    OtherStream {
        /// Its name.
        name: String,
    },
    /// A view that was borrowed for reading would be written.
    #[error("`{name}` would be written, but was borrowed only for reading", name = Shown(.name))]
    #[non_exhaustive]
    ReadOnly {
        /// Its name.
        name: String,
    },
    /// A written tensor shares memory with another argument.
    #[error("`{written}` is written and overlaps `{other}`; to work in place, declare one inout", written = Shown(.written), other = Shown(.other))]
    #[non_exhaustive]
    Overlap {
        /// The written tensor.
        written: String,
        /// The other argument.
        other: String,
    },
    /// Two elements of a written tensor share memory.
    #[error("`{name}` is written and overlaps itself: its shape is {shape:?} and its strides are {strides:?}", name = Shown(.name))]
    #[non_exhaustive]
    SelfOverlap {
        /// Its name.
        name: String,
        /// Its shape.
        shape: Vec<usize>,
        /// Its strides.
        strides: Vec<isize>,
    },
    /// The scratch memory supplied is too small, misaligned or not dense.
    #[error("the call needs {needed} bytes of dense scratch memory at a multiple of 16, but {found}")]
    #[non_exhaustive]
    Scratch {
        /// The bytes needed.
        needed: usize,
        /// What is wrong with the memory given.
        found: String,
    },
    /// A call that allocated no output was to have its outputs checked, which would pass whatever it wrote.
    #[error("the call allocated no output; give each tensor that it wrote to `Reference::check`")]
    NothingToCheck,
    /// A shape, stride, offset or index does not suit the memory or the data that it describes.
    #[error("{}", Shown(.0))]
    Layout(String),
}

/// Makes the [`ArgumentError`]s that `warpfold` finds itself, since only this crate can name all their fields.
pub mod refusal {
    use super::ArgumentError;

    macro_rules! constructors {
        ($($function:ident: $Variant:ident { $($field:ident: $ty:ty),* })*) => {$(
            #[doc = concat!("An [`ArgumentError::", stringify!($Variant), "`].")]
            #[cold]
            pub fn $function($($field: impl Into<$ty>),*) -> ArgumentError {
                ArgumentError::$Variant { $($field: $field.into()),* }
            }
        )*};
    }

    constructors! {
        offset: Offset { name: String, position: u64, reason: String }
        unknown: Unknown { kind: &'static str, name: String, hint: String }
        missing: Missing { kind: &'static str, name: String }
        repeated: Repeated { name: String }
        ranks: Ranks { rank: usize, reason: String }
        unlike_lists: UnlikeLists { name: String, other: String }
        dtype: DType { name: String, expected: String, found: String }
        other_device: OtherDevice { name: String }
        other_stream: OtherStream { name: String }
        read_only: ReadOnly { name: String }
        overlap: Overlap { written: String, other: String }
        scratch: Scratch { needed: usize, found: String }
    }
}
