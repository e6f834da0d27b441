//! Any kernel, on candle's tensors.

use std::cell::Cell;
use std::collections::HashMap;

use candle_core::op::BackpropOp;
use candle_core::{CpuStorage, CudaDevice, CudaStorage, Device, InplaceOp1, Layout, Result, Storage, Tensor};
use warpfold::{Element, Kernel, Program};

use crate::cache::Cache;
use crate::error::{Error, from_warpfold};
use crate::launch::{Access, Argument, Output, launch, ordinal};

/// Makes a kernel for the GPU that is behind a candle device.
pub fn compile(program: &Program, device: &Device) -> Result<Kernel> {
    compile_for(program, cuda(device)?)
}

pub(crate) fn compile_for(program: &Program, device: &CudaDevice) -> Result<Kernel> {
    static GPUS: Cache<usize, warpfold::Device> = Cache::new();
    let ordinal = ordinal(device);
    let gpu = GPUS.get_or_make(ordinal, || warpfold::Device::cuda(ordinal).map_err(from_warpfold))?;
    gpu.compile(program).map_err(from_warpfold)
}

pub(crate) fn cuda(device: &Device) -> Result<&CudaDevice> {
    match device {
        Device::Cuda(device) => Ok(device),
        _ => Err(Error::NotCuda.into()),
    }
}

type Setting<'a> = Box<dyn Fn(warpfold::Call<'_>) -> warpfold::Call<'_> + 'a>;

/// A call of a kernel on candle's tensors, of any strides. No gradient passes through it: see [`Op`](crate::Op).
#[must_use = "a call does nothing until it is run"]
pub struct Call<'a> {
    kernel: &'a Kernel,
    device: &'a Device,
    inputs: Vec<(&'a str, &'a Tensor)>,
    inouts: Vec<(&'a str, &'a Tensor)>,
    settings: Vec<Setting<'a>>,
}

impl<'a> Call<'a> {
    /// Starts a call that goes on `device`'s stream.
    pub fn new(kernel: &'a Kernel, device: &'a Device) -> Call<'a> {
        Call { kernel, device, inputs: Vec::new(), inouts: Vec::new(), settings: Vec::new() }
    }

    /// Gives an input.
    pub fn input(mut self, name: &'a str, tensor: &'a Tensor) -> Call<'a> {
        self.inputs.push((name, tensor));
        self
    }

    /// Gives a tensor that is read and then overwritten. As with candle's in-place ops, its clones change too.
    pub fn inout(mut self, name: &'a str, tensor: &'a Tensor) -> Call<'a> {
        self.inouts.push((name, tensor));
        self
    }

    /// Gives a scalar.
    pub fn scalar(mut self, name: &'a str, value: impl Element + 'a) -> Call<'a> {
        self.settings.push(Box::new(move |call| call.scalar(name, value)));
        self
    }

    /// Gives the length of an axis that no input or inout has.
    pub fn length(mut self, axis: &'a str, length: usize) -> Call<'a> {
        self.settings.push(Box::new(move |call| call.length(axis, length)));
        self
    }

    /// Queues the call, and returns its outputs by name without waiting for the device.
    pub fn run(&self) -> Result<HashMap<String, Tensor>> {
        Ok(self.run_in_order()?.into_iter().collect())
    }

    pub(crate) fn run_in_order(&self) -> Result<Vec<(String, Tensor)>> {
        let device = cuda(self.device)?;
        self.check_inouts_are_apart()?;
        let read: Vec<_> = self.inputs.iter().map(|(_, tensor)| tensor.storage_and_layout()).collect();
        let mut arguments = Vec::with_capacity(read.len() + self.inouts.len());
        for ((name, _), (storage, layout)) in self.inputs.iter().zip(&read) {
            let Storage::Cuda(storage) = &**storage else { return Err(Error::NotCuda.into()) };
            arguments.push(Argument { name, access: Access::Input(storage), layout });
        }
        let outputs = self.launch_with(device, arguments, &self.inouts)?;
        let to_tensor = |Output { name, storage, shape }| {
            (name, Tensor::from_storage(Storage::Cuda(storage), shape, BackpropOp::none(), false))
        };
        Ok(outputs.into_iter().map(to_tensor).collect())
    }

    /// candle lends a storage for writing only inside an in-place op, so each inout nests one.
    fn launch_with(
        &self,
        device: &CudaDevice,
        arguments: Vec<Argument<'_>>,
        inouts: &[(&str, &Tensor)],
    ) -> Result<Vec<Output>> {
        let Some(((name, inout), rest)) = inouts.split_first() else {
            return launch(self.kernel, device, arguments, |call| {
                self.settings.iter().fold(call, |call, set| set(call))
            });
        };
        let mut outputs = Vec::new();
        inout.inplace_op1(&WithStorage(Cell::new(Some(|storage: &mut CudaStorage, layout: &Layout| {
            let mut arguments: Vec<Argument<'_>> = arguments;
            arguments.push(Argument { name, access: Access::InOut(storage), layout });
            outputs = self.launch_with(device, arguments, rest)?;
            Ok(())
        }))))?;
        Ok(outputs)
    }

    /// Locking one storage twice, once to write, would never return.
    fn check_inouts_are_apart(&self) -> Result<()> {
        let storage = |tensor: &Tensor| std::ptr::from_ref::<Storage>(&tensor.storage_and_layout().0);
        for (position, (name, inout)) in self.inouts.iter().enumerate() {
            let mut others = self.inputs.iter().chain(&self.inouts[..position]);
            if others.any(|(_, other)| storage(other) == storage(inout)) {
                return Err(Error::SharedStorage((*name).into()).into());
            }
        }
        Ok(())
    }
}

struct WithStorage<F>(Cell<Option<F>>);

impl<F: FnOnce(&mut CudaStorage, &Layout) -> Result<()>> InplaceOp1 for WithStorage<F> {
    fn name(&self) -> &'static str {
        "warpfold"
    }

    fn cpu_fwd(&self, _: &mut CpuStorage, _: &Layout) -> Result<()> {
        Err(Error::NotCuda.into())
    }

    fn cuda_fwd(&self, storage: &mut CudaStorage, layout: &Layout) -> Result<()> {
        self.0.take().expect("candle runs an in-place op once")(storage, layout)
    }
}
