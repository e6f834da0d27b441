//! Programs that were compiled ahead of time.

use std::fmt;
use std::sync::Arc;

use warpfold_runtime::Exported;

use crate::kernel::Code;
use crate::{Device, Error, Kernel, Target};

/// The compiled code of a program for some GPUs, as `Program::export` wrote it. It is cheap to clone.
///
/// Running it needs no LLVM, so the `warpfold-run` crate can. It is code, which the GPU runs unchecked: open only what you trust.
#[derive(Clone)]
pub struct Export(Arc<warpfold_runtime::Export>);

impl Export {
    /// Checks the bytes of a file that this release or any earlier one wrote. It needs no GPU.
    pub fn from_bytes(bytes: &[u8]) -> Result<Export, Error> {
        Ok(Export(Arc::new(warpfold_runtime::Export::from_bytes(bytes)?)))
    }

    /// The program's name.
    pub fn name(&self) -> &str {
        &self.0.signature().graph().name
    }

    /// The GPUs that it has code for.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.0.targets().map(Target)
    }
}

impl Device {
    /// Readies an export for this device. Each variant is loaded by the first call that needs it, or ahead of that by
    /// [`Kernel::prepare`].
    ///
    /// # Errors
    /// [`ExportError::OtherGpu`](crate::ExportError::OtherGpu) unless one of its targets is of this GPU's generation, with no more
    /// SMs. A simulator runs no export.
    pub fn load(&self, export: &Export) -> Result<Kernel, Error> {
        Ok(Kernel {
            device: self.clone(),
            code: Code::Exported(Arc::new(Exported::new(self.backend().clone(), export.0.clone())?)),
        })
    }
}

impl fmt::Debug for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Export({:?} for {})",
            self.name(),
            Vec::from_iter(self.targets().map(|it| it.to_string())).join(", ")
        )
    }
}
