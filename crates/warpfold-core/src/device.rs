//! Where kernels run: a GPU, or the simulator.

use std::fmt;
use std::sync::Arc;

use warpfold_runtime::backend::Backend;
use warpfold_runtime::{Dump, Settings};

use crate::everyday::ReadyKernels;
use crate::options::fitted_rates;
use crate::{Error, Kernel, Options, Program, Stream, Target};

/// A GPU, or a simulator of one. It is cheap to clone, and may be dropped before what it made.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    backend: Arc<dyn Backend>,
    #[cfg(feature = "cuda")]
    cuda: Option<Arc<warpfold_cuda::Cuda>>,
    ready_kernels: ReadyKernels,
}

impl Device {
    /// The GPU with this number. It works in the primary context, so memory and streams from cudarc, cust
    /// and the CUDA runtime can be used with it.
    ///
    /// # Errors
    /// [`crate::DeviceError::Unavailable`] if there is no driver for CUDA 12.0 or later, or no such GPU, or it
    /// is older than `sm_75`.
    #[cfg(feature = "cuda")]
    pub fn cuda(ordinal: usize) -> Result<Device, Error> {
        let cuda = Arc::new(warpfold_cuda::Cuda::open(ordinal)?);
        Ok(Device(Arc::new(Shared {
            backend: cuda.clone(),
            cuda: Some(cuda),
            ready_kernels: Default::default(),
        })))
    }

    /// Runs an H100's kernels on the CPU, thread by thread, and reports races and stray accesses as errors.
    /// It is for small inputs. Each simulator has memory of its own.
    pub fn simulator() -> Device {
        Device::simulator_of(Target::H100)
    }

    /// A [simulator](Self::simulator) of another kind of GPU.
    pub fn simulator_of(target: Target) -> Device {
        Device::from_backend(Arc::new(warpfold_sim::Simulator::new(target.0)))
    }

    /// The first GPU if the `cuda` feature is on and one can be opened, and otherwise the simulator.
    pub fn gpu_or_simulator() -> Device {
        #[cfg(feature = "cuda")]
        match Device::cuda(0) {
            Ok(device) => return device,
            Err(error) => tracing::info!(%error, "no GPU, so kernels run on the simulator"),
        }
        Device::simulator()
    }

    /// Its name, such as "NVIDIA H100 80GB HBM3".
    pub fn name(&self) -> String {
        self.0.backend.name()
    }

    /// The kind of GPU that its kernels are planned for.
    pub fn target(&self) -> Target {
        Target(self.0.backend.target())
    }

    /// Whether it is a simulator.
    pub fn is_simulator(&self) -> bool {
        self.ordinal().is_none()
    }

    /// The GPU's number, or `None` for a simulator.
    #[inline]
    pub fn ordinal(&self) -> Option<usize> {
        #[cfg(feature = "cuda")]
        return self.0.cuda.as_ref().map(|cuda| cuda.ordinal());
        #[cfg(not(feature = "cuda"))]
        None
    }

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
            warpfold_runtime::Kernel::new(self.0.backend.clone(), program.graph().clone(), settings)?;
        Ok(Kernel { device: self.clone(), runtime: Arc::new(runtime) })
    }

    /// Makes a stream.
    pub fn stream(&self) -> Result<Stream, Error> {
        Stream::create(self)
    }

    /// Waits for all work on the device. CUDA forbids this while any of its streams is being captured.
    pub fn synchronize(&self) -> Result<(), Error> {
        Ok(self.0.backend.synchronize(None)?)
    }

    pub(crate) fn from_backend(backend: Arc<dyn Backend>) -> Device {
        Device(Arc::new(Shared {
            backend,
            #[cfg(feature = "cuda")]
            cuda: None,
            ready_kernels: Default::default(),
        }))
    }

    #[inline]
    pub(crate) fn backend(&self) -> &Arc<dyn Backend> {
        &self.0.backend
    }

    #[cfg(all(feature = "cuda", any(feature = "cust", feature = "internals")))]
    pub(crate) fn as_cuda(&self) -> Option<&warpfold_cuda::Cuda> {
        self.0.cuda.as_deref()
    }

    pub(crate) fn ready_kernels(&self) -> &ReadyKernels {
        &self.0.ready_kernels
    }
}

/// Two devices are equal if they have the same memory: the same GPU, or clones of one simulator.
impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.ordinal().is_some() && self.ordinal() == other.ordinal())
    }
}

impl Eq for Device {}

/// Its name.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Device");
        fields
            .field("name", &self.name())
            .field("ordinal", &self.ordinal())
            .field("target", &self.target())
            .finish()
    }
}
