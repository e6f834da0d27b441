//! Compiling a program for a device, and tuning it there.

use std::ops::RangeInclusive;
use std::sync::Arc;

use warpfold_runtime::{Dump, Settings};

use crate::kernel::Code;
use crate::options::fitted_rates;
use crate::{Device, Error, ExportError, Kernel, Options, Program, TuneReport, Tuner, TuningFile};

impl Device {
    /// Readies a program for this device, with the default options. Each variant is compiled by the first
    /// call that needs it, or ahead of that by [`Kernel::prepare`].
    pub fn compile(&self, program: &Program) -> Result<Kernel, Error> {
        self.compile_with(program, &Options::new())
    }

    /// As [`Self::compile`], with options.
    ///
    /// # Errors
    /// [`Error::NotPersistent`] if the options force what the program's bounds do not allow.
    /// [`Error::File`] if `WARPFOLD_RATES` names a file that cannot be read as rates.
    pub fn compile_with(&self, program: &Program, options: &Options) -> Result<Kernel, Error> {
        let settings = Settings {
            options: options.compiler,
            rates: fitted_rates()?,
            cache: options.cache(!self.is_simulator()),
            dump: Dump::from_environment(),
            winners: options.tuning.0.clone(),
            forced: Vec::new(),
        };
        let runtime =
            warpfold_runtime::Kernel::new(self.backend().clone(), program.graph().clone(), settings)?;
        Ok(Kernel::compiled(self, Arc::new(runtime)))
    }
}

impl Kernel {
    /// Tunes the variants that [`Self::prepare`] would compile, each at a size typical of it, and reports on
    /// each. Later calls, through any clone, use the winners. To tune for one call there is [`Call::tune`](crate::Call::tune).
    pub fn tune(
        &self,
        lengths: &[(&str, RangeInclusive<usize>)],
        tuner: &Tuner<'_>,
    ) -> Result<Vec<TuneReport>, Error> {
        let within = self.signature().conditions(lengths)?;
        Ok(self.runtime()?.tune_dense(&within, tuner.effort())?)
    }

    /// The schedules that it has tuned or was given, to save and to load with [`Options::tuning`]. An export has none to tell.
    pub fn tuning(&self) -> TuningFile {
        TuningFile(self.runtime().map(|runtime| runtime.winners()).unwrap_or_default())
    }

    pub(crate) fn compiled(device: &Device, runtime: Arc<warpfold_runtime::Kernel>) -> Kernel {
        Kernel { device: device.clone(), code: Code::Compiled(runtime) }
    }

    pub(crate) fn runtime(&self) -> Result<&Arc<warpfold_runtime::Kernel>, ExportError> {
        if let Code::Compiled(runtime) = &self.code { Ok(runtime) } else { Err(ExportError::NeedsProgram) }
    }
}
