//! An op's latest forward calls. Checking a call costs as much as launching it, so one in a known layout is not checked again.

use std::collections::VecDeque;
use std::sync::{PoisonError, RwLock};

use candle_core::backend::{BackendDevice, BackendStorage};
use candle_core::cuda::DeviceId;
use candle_core::{CudaStorage, DType, Layout, Result, Shape};
use warpfold::Call;
use warpfold::internals::Repeatable;

use crate::error::from_warpfold;
use crate::launch::{Access, candle_dtype};

/// A model has a few layouts for each op, and one whose lengths keep changing must not fill memory.
const KEPT: usize = 16;
pub(crate) const MOST_INPUTS: usize = 3;

pub(crate) type Inputs<'a> = [(&'a CudaStorage, &'a Layout)];

#[derive(Default)]
pub(crate) struct Recent(RwLock<VecDeque<Known>>);

pub(crate) struct Known {
    inputs: Vec<Kind>,
    scalars: Vec<f64>,
    result: (DType, Shape),
    call: Repeatable,
}

/// All that the checks saw of an input.
struct Kind {
    device: DeviceId,
    dtype: DType,
    layout: Layout,
    phase: u64,
}

impl Recent {
    /// `check` is asked for the call unless a like one is known.
    pub fn run(
        &self,
        inputs: &Inputs<'_>,
        scalars: &[f64],
        check: impl FnOnce(&[u64]) -> Result<Known>,
    ) -> Result<(CudaStorage, Shape)> {
        let device = &inputs[0].0.device;
        let (stream, mut addresses) = (device.cuda_stream(), [0; MOST_INPUTS + 1]);
        let mut guards = [const { None }; MOST_INPUTS];
        for (at, &(storage, layout)) in inputs.iter().enumerate() {
            let (address, guard) = Access::Input(storage).lend(layout.start_offset(), &stream);
            (addresses[at], guards[at]) = (address, Some(guard));
        }
        let run = |known: &Known| {
            let ((dtype, shape), mut addresses) = (&known.result, addresses);
            // SAFETY: a kernel writes each output in full, and it is dropped unread if the call fails.
            let mut result = unsafe { device.alloc_uninit(shape, *dtype) }?;
            let (address, guard) = Access::Output(&mut result).lend(0, &stream);
            addresses[inputs.len()] = address;
            // SAFETY: the inputs are of the kinds that were checked, and the result is new, dense and aligned. candle uses and
            // frees them in the order of this stream, and the guards order any other.
            let outcome = unsafe { known.call.run(stream.cu_stream().cast(), &addresses[..=inputs.len()]) };
            drop(guard);
            outcome.map(|()| (result, shape.clone())).map_err(from_warpfold)
        };

        let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = all.iter().find(|known| known.suits(inputs, &addresses, scalars)) {
            return run(known);
        }
        drop(all);
        let known = check(&addresses)?;
        let result = run(&known);
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        all.truncate(KEPT - 1);
        all.push_front(known);
        result
    }
}

impl Known {
    /// `call` has these inputs and scalars, and leaves out its one output.
    pub fn new(call: &Call<'_>, inputs: &Inputs<'_>, addresses: &[u64], scalars: &[f64]) -> Result<Known> {
        let (_, dtype, dims) = call.missing_outputs().map_err(from_warpfold)?.swap_remove(0);
        let kind = |(&(storage, layout), address): (&(&CudaStorage, &Layout), &u64)| Kind {
            device: storage.device.id(),
            dtype: storage.dtype(),
            layout: layout.clone(),
            phase: address % Repeatable::ALIGNMENT,
        };
        Ok(Known {
            inputs: inputs.iter().zip(addresses).map(kind).collect(),
            scalars: scalars.to_vec(),
            result: (candle_dtype(dtype)?, dims.into()),
            call: Repeatable::new(call).map_err(from_warpfold)?,
        })
    }

    fn suits(&self, inputs: &Inputs<'_>, addresses: &[u64], scalars: &[f64]) -> bool {
        let mut each = self.inputs.iter().zip(inputs).zip(addresses);
        each.all(|((kind, (storage, layout)), address)| {
            (kind.layout.dims(), kind.layout.stride()) == (layout.dims(), layout.stride())
                && (kind.device, kind.dtype) == (storage.device.id(), storage.dtype())
                && kind.phase == address % Repeatable::ALIGNMENT
        }) && self.scalars.iter().zip(scalars).all(|(known, given)| known.to_bits() == given.to_bits())
    }
}
