//! The sets of inputs and outputs that a case's calls rotate over.

use anyhow::Result;
use warpfold::{Call, Device, Kernel, Tensor, TensorList, U8, internals};
use warpfold_bench::{Case, Tensors};
use warpfold_runtime::backend::StreamHandle;

use super::data::Data;

/// Sets add up to this many bytes, so that each call finds the L2 cold.
const ROTATED_BYTES: usize = 256_000_000;
const MAX_SETS: usize = 64;
/// A NaN in every float dtype, and -1 as an index.
pub const POISON: u8 = 0xff;

pub struct Buffers {
    device: Device,
    sets: Vec<Tensors>,
}

impl Buffers {
    pub fn new(device: &Device, case: &Case, data: &Data) -> Result<Buffers> {
        let set = |_| case.tensors(device, |position, input| data.on_device(device, position, input));
        let most = if device.is_simulator() { 1 } else { MAX_SETS };
        let sets =
            (0..ROTATED_BYTES.div_ceil(case.bytes().max(1)).min(most)).map(set).collect::<Result<_, _>>()?;
        device.synchronize()?;
        Ok(Buffers { device: device.clone(), sets })
    }

    pub fn set_count(&self) -> usize {
        self.sets.len()
    }

    /// The call of the set whose turn it is.
    pub fn call<'a>(&'a self, kernel: &'a Kernel, turn: usize) -> Call<'a> {
        self.sets[turn % self.sets.len()].call(kernel)
    }

    pub fn first_lists(&self) -> &[(String, TensorList<'static>, bool)] {
        &self.sets[0].lists
    }

    pub fn first_outputs(&self) -> &[(String, Tensor)] {
        &self.sets[0].outputs
    }

    /// Spoils the first set's outputs, so that an earlier kernel's answer cannot pass for the next one's.
    pub fn poison(&self) -> Result<()> {
        self.first_outputs().iter().try_for_each(|(_, tensor)| self.spoil(tensor))
    }

    /// Scratch memory, poisoned likewise.
    pub fn scratch(&self, bytes: usize) -> Result<Tensor> {
        let scratch = Tensor::uninitialized(&self.device, U8, &[bytes])?;
        self.spoil(&scratch)?;
        Ok(scratch)
    }

    fn spoil(&self, tensor: &Tensor) -> Result<()> {
        let bytes = (tensor.numel() * tensor.dtype().bytes()) as u64;
        if bytes > 0 {
            internals::backend(&self.device).fill(StreamHandle::DEFAULT, tensor.address(), bytes, POISON)?;
        }
        Ok(self.device.synchronize()?)
    }
}
