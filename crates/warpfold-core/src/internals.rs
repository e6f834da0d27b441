//! For warpfold's own tests, benchmark and candle crate, behind the `internals` feature. None of this is stable.

use std::sync::Arc;

pub use warpfold_compile::{Compiler, Decision, Schedule, VariantKey};
use warpfold_ir::graph::Graph;
use warpfold_ir::plan::Plan;
use warpfold_runtime::backend::{Backend, StreamHandle};
use warpfold_runtime::{Allocation, Bindings, Launches, Settings};

use crate::call::Checked;
pub use crate::interop::repeatable::Repeatable;
use crate::{Call, Communicator, Device, Error, Kernel, Program, Scenario, Tensor};

fn runtime(kernel: &Kernel) -> &warpfold_runtime::Kernel {
    kernel.runtime().expect("it was compiled")
}

/// As [`Program::export`], in the language of a device, which may be a simulator of the scenarios' target.
pub fn export_for(device: &Device, program: &Program, scenarios: &[Scenario]) -> Result<Vec<u8>, Error> {
    program.export_in(scenarios, device.backend().language(), &|kernel, _| device.backend().assemble(kernel))
}

/// Ranks in this process, on any devices. Those that share a GPU need a stream each.
pub fn ranks(devices: Vec<Device>) -> Vec<Communicator> {
    Communicator::in_process(devices)
}

/// Makes this process reach the driver as `cuda-dynamic` does, unless it has already used it.
#[cfg(feature = "cuda-dynamic")]
pub fn load_driver() -> Result<(), Error> {
    Ok(warpfold_cuda::load_driver()?)
}

/// A program's graph.
pub fn graph(program: &Program) -> &Arc<Graph> {
    program.graph()
}

/// A kernel's compiler.
pub fn compiler(kernel: &Kernel) -> &Compiler {
    runtime(kernel).compiler()
}

/// A call's kernel.
pub fn kernel<'a>(call: &Call<'a>) -> &'a Kernel {
    call.kernel
}

/// The values of a call's symbols.
pub fn values(call: &Call<'_>) -> Result<Vec<i64>, Error> {
    Ok(call.checked()?.values.to_vec())
}

/// A call's variant.
pub fn variant(call: &Call<'_>) -> Result<VariantKey, Error> {
    Ok(compiler(call.kernel).classify(&call.checked()?.values))
}

/// The schedule of each launch of a call, with whatever its kernel was forced to, given or has tuned.
pub fn decisions(call: &Call<'_>) -> Result<Vec<Decision>, Error> {
    let key = variant(call)?;
    Ok(compiler(call.kernel).decisions(&key, &runtime(call.kernel).choices(&key))?)
}

/// The plan of a call, likewise.
pub fn plan(call: &Call<'_>) -> Result<Plan, Error> {
    let key = variant(call)?;
    Ok(compiler(call.kernel).plan(&key, &runtime(call.kernel).choices(&key))?)
}

/// The legal schedules of one launch of a call, the default first, given its kernel's other launches.
pub fn candidates(call: &Call<'_>, launch: usize) -> Result<Vec<Schedule>, Error> {
    let key = variant(call)?;
    Ok(compiler(call.kernel).candidates(&key, &runtime(call.kernel).choices(&key), launch)?)
}

/// A new kernel whose launch `i` has the schedule `choices[i]`, or the default where that is missing or
/// `None`. A call for which one is illegal fails. [`Call::prepare`] compiles it, on any thread.
pub fn with_schedules(kernel: &Kernel, choices: &[Option<Schedule>]) -> Result<Kernel, Error> {
    let (device, graph) = (kernel.device.clone(), runtime(kernel).signature().graph().clone());
    let settings = Settings { forced: choices.to_vec(), ..runtime(kernel).settings().clone() };
    Ok(Kernel::compiled(
        &device,
        Arc::new(warpfold_runtime::Kernel::new(device.backend().clone(), graph, settings)?),
    ))
}

/// How many kernels, one for each launch of each variant, have been compiled and not taken from the cache.
pub fn compiled_count(kernel: &Kernel) -> usize {
    runtime(kernel).compiled_count()
}

/// A device over any backend.
pub fn device(backend: Arc<dyn Backend>) -> Device {
    Device::from_backend(backend)
}

/// A device's backend.
pub fn backend(device: &Device) -> &Arc<dyn Backend> {
    device.backend()
}

/// The bytes of a GPU's memory that are free, or `None` for a simulator.
#[cfg(feature = "gpu")]
pub fn free_bytes(device: &Device) -> Result<Option<u64>, Error> {
    Ok(device.as_cuda().map(warpfold_cuda::Cuda::free_bytes).transpose()?)
}

/// Whether an address is in a GPU's allocated memory.
#[cfg(feature = "gpu")]
pub fn owns_address(device: &Device, address: u64) -> bool {
    device.as_cuda().is_some_and(|cuda| cuda.owns_address(address))
}

/// How much scratch memory a GPU holds, or `None` for a simulator.
#[cfg(feature = "gpu")]
pub fn pool_usage(device: &Device) -> Result<Option<warpfold_cuda::PoolUsage>, Error> {
    Ok(device.as_cuda().map(warpfold_cuda::Cuda::pool_usage).transpose()?)
}

/// A call's launches with every number worked out beforehand: the yardstick for the cost of [`Call::run`].
pub struct BareLaunch<'a> {
    launches: Launches<'a>,
    stream: StreamHandle,
    _scratch: Allocation,
    _outputs: Vec<(String, Tensor)>,
}

impl<'a> BareLaunch<'a> {
    /// Checks and compiles a call.
    pub fn new(call: &Call<'a>) -> Result<BareLaunch<'a>, Error> {
        let (runtime, mut checked, mut outputs) = (runtime(call.kernel), Checked::default(), Vec::new());
        let stream = call.check(&mut checked)?;
        let Checked { values, scalars } = &checked;
        let executable = runtime.executable(values)?;
        let scratch = Allocation::new(runtime.backend(), executable.scratch_bytes(values)?)?;
        let (tensors, mut launches) = (call.addresses(values, stream, &mut outputs)?, Launches::default());
        executable.resolve(
            Bindings { values, tensors: &tensors, scalars, collective: None },
            scratch.address(),
            &mut launches,
        )?;
        Ok(BareLaunch { launches, stream, _scratch: scratch, _outputs: outputs })
    }

    /// Queues them with `cuLaunchKernel`, in the device's context.
    pub fn launch(&self) -> Result<(), Error> {
        Ok(self.launches.each(|function, grid| function.launch_bare(self.stream, grid))?)
    }
}
