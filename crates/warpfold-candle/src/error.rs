//! What can go wrong.

/// Why a call was refused or failed. It arrives inside [`candle_core::Error::Cuda`], where [`Error::of`] finds it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tensor or a device is not CUDA's.
    #[error("warpfold runs on candle's CUDA tensors only; move them there with `to_device`")]
    NotCuda,
    /// The named tensor, or the kernel, is on another device than the call.
    #[error("`{0}` is on another device than the call")]
    OtherDevice(String),
    /// warpfold cannot read a tensor of this dtype.
    #[error("warpfold cannot read candle's {0:?} tensors")]
    InputDType(candle_core::DType),
    /// candle cannot hold an output of this dtype.
    #[error("candle cannot hold an output of {0}")]
    OutputDType(warpfold::DType),
    /// The named inout lies in the same storage as another argument, and candle locks a storage as a whole.
    #[error("the inout `{0}` shares its storage with another argument")]
    SharedStorage(String),
    /// An op declares no inputs, or more than the three that candle's custom ops take.
    #[error("an op has one to three inputs, but {0} are declared")]
    InputCount(usize),
    /// An op was given more or fewer tensors or scalars than it declares.
    #[error("the op takes {tensors} tensors and {scalars} scalars")]
    ArgumentCount {
        /// How many inputs it declares.
        tensors: usize,
        /// How many scalars it declares.
        scalars: usize,
    },
    /// warpfold's own error.
    #[error(transparent)]
    Warpfold(#[from] warpfold::Error),
}

impl Error {
    /// The one that `error` holds, if it came from this crate.
    pub fn of(error: &candle_core::Error) -> Option<&Error> {
        match error {
            candle_core::Error::Cuda(inner) => inner.downcast_ref(),
            _ => None,
        }
    }
}

impl From<Error> for candle_core::Error {
    fn from(error: Error) -> candle_core::Error {
        candle_core::Error::Cuda(Box::new(error))
    }
}

pub(crate) fn from_warpfold(error: impl Into<warpfold::Error>) -> candle_core::Error {
    Error::Warpfold(error.into()).into()
}
