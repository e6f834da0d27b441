//! A program that is ready to be called on a device.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::{Call, Device, Error, TuneReport, Tuner, TuningFile};

/// A program on a device. It is cheap to clone, and any number of threads may call it at once.
///
/// It has a few *variants*, for different sizes and layouts. Each is compiled once, when first needed.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) device: Device,
    pub(crate) runtime: Arc<warpfold_runtime::Kernel>,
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
        let within = self.runtime.signature().conditions(lengths)?;
        Ok(self.runtime.prepare(&self.runtime.compiler().dense_variants(&within)?)?)
    }

    /// Tunes the variants that [`Self::prepare`] would compile, each at a size typical of it, and reports on
    /// each. Later calls, through any clone, use the winners. To tune for one call there is [`Call::tune`].
    pub fn tune(
        &self,
        lengths: &[(&str, RangeInclusive<usize>)],
        tuner: &Tuner<'_>,
    ) -> Result<Vec<TuneReport>, Error> {
        let within = self.runtime.signature().conditions(lengths)?;
        Ok(self.runtime.tune_dense(&within, tuner.effort())?)
    }

    /// The schedules that it has tuned or was given, to save and to load with
    /// [`Options::tuning`](crate::Options::tuning).
    pub fn tuning(&self) -> TuningFile {
        TuningFile(self.runtime.winners())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({:?} on {})", self.runtime.signature().graph().name, self.device)
    }
}
