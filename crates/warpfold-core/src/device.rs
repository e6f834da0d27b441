//! Where kernels run: a GPU, or the simulator.

use std::fmt;
use std::sync::Arc;

use warpfold_runtime::backend::Backend;

#[cfg(feature = "jit")]
use crate::everyday::ReadyKernels;
use crate::{Error, Stream, Target};

/// A GPU, or a simulator of one. It is cheap to clone, and may be dropped before what it made.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    backend: Arc<dyn Backend>,
    #[cfg(feature = "gpu")]
    cuda: Option<Arc<warpfold_cuda::Cuda>>,
    #[cfg(feature = "jit")]
    ready_kernels: ReadyKernels,
}

impl Device {
    /// The GPU with this number. It works in the primary context, so memory and streams from cudarc, cust
    /// and the CUDA runtime can be used with it.
    ///
    /// # Errors
    /// [`crate::DeviceError::Unavailable`] if there is no driver for CUDA 12.0 or later, or no such GPU, or it
    /// is older than `sm_75`.
    #[cfg(feature = "gpu")]
    pub fn cuda(ordinal: usize) -> Result<Device, Error> {
        let cuda = Arc::new(warpfold_cuda::Cuda::open(ordinal)?);
        Ok(Device(Arc::new(Shared {
            backend: cuda.clone(),
            cuda: Some(cuda),
            #[cfg(feature = "jit")]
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

    /// The first GPU if the `cuda` or `cuda-dynamic` feature is on and one can be opened, and otherwise the simulator.
    pub fn gpu_or_simulator() -> Device {
        #[cfg(feature = "gpu")]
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
        #[cfg(feature = "gpu")]
        return self.0.cuda.as_ref().map(|cuda| cuda.ordinal());
        #[cfg(not(feature = "gpu"))]
        None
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
            #[cfg(feature = "gpu")]
            cuda: None,
            #[cfg(feature = "jit")]
            ready_kernels: Default::default(),
        }))
    }

    #[inline]
    pub(crate) fn backend(&self) -> &Arc<dyn Backend> {
        &self.0.backend
    }

    #[cfg(all(feature = "gpu", any(feature = "cust", feature = "nccl", feature = "internals")))]
    pub(crate) fn as_cuda(&self) -> Option<&warpfold_cuda::Cuda> {
        self.0.cuda.as_deref()
    }

    #[cfg(feature = "jit")]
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
