//! A program that is ready to be called on a device.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use warpfold_runtime::backend::Held;
use warpfold_runtime::{Executable, Exported, Signature};

use crate::{Call, Device, Error};

/// A program on a device. It is cheap to clone, and any number of threads may call it at once.
///
/// It has a few *variants*, for different sizes and layouts. Each is compiled once, when first needed.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) device: Device,
    pub(crate) code: Code,
}

#[derive(Clone)]
pub(crate) enum Code {
    #[cfg(feature = "jit")]
    Compiled(Arc<warpfold_runtime::Kernel>),
    Exported(Arc<Exported>),
}

macro_rules! either {
    ($code:expr, $it:ident => $body:expr) => {
        match $code {
            #[cfg(feature = "jit")]
            Code::Compiled($it) => $body,
            Code::Exported($it) => $body,
        }
    };
}

impl Kernel {
    /// Starts a call.
    #[inline]
    pub fn call(&self) -> Call<'_> {
        Call::new(self)
    }

    /// Its device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Compiles, side by side, every variant that calls on dense and aligned tensors can reach with their
    /// lengths in these ranges, so that no such call waits. Only axes of unknown length are named, and one
    /// that is left out may have any that the program allows. For other layouts there is [`Call::prepare`].
    /// Of an export, it loads every variant.
    ///
    /// ```
    /// # use warpfold::{Device, F32, Program};
    /// # let program = Program::build("sum", |k| {
    /// #     let (tokens, hidden) = (k.axis("tokens"), k.axis("hidden"));
    /// #     k.output("y", F32, [tokens], k.input("x", F32, [tokens, hidden]).sum(hidden));
    /// # })?;
    /// let kernel = Device::simulator().compile(&program)?;
    /// kernel.prepare(&[("tokens", 1..=4096), ("hidden", 512..=512)])?;
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn prepare(&self, lengths: &[(&str, RangeInclusive<usize>)]) -> Result<(), Error> {
        Ok(match (&self.code, self.signature().conditions(lengths)?) {
            #[cfg(feature = "jit")]
            (Code::Compiled(runtime), within) => {
                runtime.prepare(&runtime.compiler().dense_variants(&within)?)
            }
            (Code::Exported(exported), _) => exported.prepare(),
        }?)
    }

    #[inline]
    pub(crate) fn signature(&self) -> &Signature {
        either!(&self.code, it => it.signature())
    }

    /// The code for a checked call.
    #[inline]
    pub(crate) fn executable(&self, values: &[i64]) -> Result<&Executable, Error> {
        Ok(either!(&self.code, it => it.executable(values))?)
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        either!(&self.code, it => it.fingerprint())
    }

    /// What keeps its code loaded.
    pub(crate) fn owner(&self) -> Held<'static> {
        either!(&self.code, it => it.clone())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({:?} on {})", self.signature().graph().name, self.device)
    }
}
