//! What a call can ask of a kernel that has its program.

use super::{Call, Checked};
use crate::{Error, TuneReport, Tuner};

impl Call<'_> {
    /// Tunes the call's variant, on buffers of the tuner's own with this call's sizes and strides. The call
    /// is not run, its tensors are neither read nor written, and no other rank takes part.
    pub fn tune(&self, tuner: &Tuner<'_>) -> Result<TuneReport, Error> {
        let Checked { values, scalars } = self.checked()?;
        Ok(self.kernel.runtime()?.tune(&values, &scalars, tuner.effort())?)
    }

    /// The schedules that the call runs under, tuned or not, and why. The form may change.
    pub fn explain(&self) -> Result<String, Error> {
        let runtime = self.kernel.runtime()?;
        let key = runtime.compiler().classify(&self.checked()?.values);
        let choices = runtime.choices(&key);
        Ok(runtime.compiler().explain(&[key], &choices)?)
    }
}
