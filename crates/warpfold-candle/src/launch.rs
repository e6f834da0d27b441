//! Lends candle's memory and stream to a kernel.

use candle_core::backend::{BackendDevice, BackendStorage};
use candle_core::cuda::CudaStorageSlice as Slice;
use candle_core::cuda::cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop};
use candle_core::{CudaDevice, CudaStorage, DType, Layout, Result, Shape};
use warpfold::{Call, Kernel, Stream, View};

use crate::error::{Error, from_warpfold};

const DTYPES: [(DType, warpfold::DType); 10] = [
    (DType::BF16, warpfold::BF16),
    (DType::F16, warpfold::F16),
    (DType::F32, warpfold::F32),
    (DType::F64, warpfold::F64),
    (DType::F8E4M3, warpfold::F8E4M3),
    (DType::U8, warpfold::U8),
    (DType::U32, warpfold::U32),
    (DType::I16, warpfold::I16),
    (DType::I32, warpfold::I32),
    (DType::I64, warpfold::I64),
];

pub(crate) fn warpfold_dtype(dtype: DType) -> Result<warpfold::DType> {
    Ok(DTYPES.iter().find(|pair| pair.0 == dtype).ok_or(Error::InputDType(dtype))?.1)
}

pub(crate) fn candle_dtype(dtype: warpfold::DType) -> Result<DType> {
    Ok(DTYPES.iter().find(|pair| pair.1 == dtype).ok_or(Error::OutputDType(dtype))?.0)
}

pub(crate) fn ordinal(device: &CudaDevice) -> usize {
    device.cuda_stream().context().ordinal()
}

pub(crate) enum Access<'a> {
    Input(&'a CudaStorage),
    InOut(&'a mut CudaStorage),
    Output(&'a mut CudaStorage),
}

pub(crate) struct Argument<'a> {
    pub name: &'a str,
    pub access: Access<'a>,
    pub layout: &'a Layout,
}

pub(crate) struct Output {
    pub name: String,
    pub storage: CudaStorage,
    pub shape: Shape,
}

/// Queues `kernel` on `device`'s stream, and gives its outputs in the order of their declarations.
/// `settings` adds the scalars and lengths.
pub(crate) fn launch<'a>(
    kernel: &Kernel,
    device: &CudaDevice,
    arguments: impl IntoIterator<Item = Argument<'a>>,
    settings: impl Fn(Call<'_>) -> Call<'_>,
) -> Result<Vec<Output>> {
    let candle_stream = device.cuda_stream();
    if kernel.device().ordinal() != Some(candle_stream.context().ordinal()) {
        return Err(Error::OtherDevice("kernel".into()).into());
    }
    // SAFETY: candle works in the primary context of that ordinal, and `candle_stream` outlives the wrapper.
    let stream = unsafe { Stream::from_raw(kernel.device(), candle_stream.cu_stream().cast()) };

    let given = arguments.into_iter().map(|argument| Loan::new(kernel, device, &candle_stream, argument));
    let given = given.collect::<Result<Vec<_>>>()?;
    let missing = settings(bind(kernel, given.iter())).missing_outputs().map_err(from_warpfold)?;
    let mut outputs = Vec::with_capacity(missing.len());
    for (name, dtype, dims) in missing {
        let shape = Shape::from(dims);
        // SAFETY: a kernel writes each output in full, and it is dropped unread if the call fails.
        let storage = unsafe { device.alloc_uninit(&shape, candle_dtype(dtype)?) }?;
        outputs.push(Output { name, storage, shape });
    }

    let layouts: Vec<_> = outputs.iter().map(|output| Layout::contiguous(&output.shape)).collect();
    let allocated = outputs.iter_mut().zip(&layouts).map(|(output, layout)| {
        let argument = Argument { name: &output.name, access: Access::Output(&mut output.storage), layout };
        Loan::new(kernel, device, &candle_stream, argument)
    });
    let allocated = allocated.collect::<Result<Vec<_>>>()?;
    let call = allocated.iter().fold(bind(kernel, given.iter()), |call, loan| loan.give_to(call));
    settings(call).stream(&stream).run().map_err(from_warpfold)?;
    drop(allocated);
    Ok(outputs)
}

/// Hands `inspect` a call on these arguments, which it must not run.
pub(crate) fn with_call<'a, T>(
    kernel: &Kernel,
    device: &CudaDevice,
    arguments: impl Iterator<Item = Argument<'a>>,
    inspect: impl FnOnce(Call<'_>) -> Result<T>,
) -> Result<T> {
    let stream = device.cuda_stream();
    let given =
        arguments.map(|argument| Loan::new(kernel, device, &stream, argument)).collect::<Result<Vec<_>>>()?;
    inspect(bind(kernel, given.iter()))
}

fn bind<'a, 'loan: 'a>(kernel: &'a Kernel, loans: impl Iterator<Item = &'a Loan<'loan>>) -> Call<'a> {
    loans.fold(kernel.call(), |call, loan| loan.give_to(call))
}

#[derive(Clone, Copy)]
enum Role {
    Input,
    InOut,
    Output,
}

struct Loan<'a> {
    name: &'a str,
    role: Role,
    view: View<'a>,
    /// Tells cudarc of the use when it is dropped, which must be after the launch.
    _guard: SyncOnDrop<'a>,
}

macro_rules! address {
    ($slice:expr, $method:ident, $stream:expr) => {
        match $slice {
            Slice::U8(it) | Slice::F6E2M3(it) | Slice::F6E3M2(it) | Slice::F4(it) | Slice::F8E8M0(it) => {
                it.$method($stream)
            }
            Slice::U32(it) => it.$method($stream),
            Slice::I16(it) => it.$method($stream),
            Slice::I32(it) => it.$method($stream),
            Slice::I64(it) => it.$method($stream),
            Slice::BF16(it) => it.$method($stream),
            Slice::F16(it) => it.$method($stream),
            Slice::F32(it) => it.$method($stream),
            Slice::F64(it) => it.$method($stream),
            Slice::F8E4M3(it) => it.$method($stream),
        }
    };
}

impl<'a> Access<'a> {
    /// The address of an element, for use on `stream` until the guard is dropped.
    pub fn lend(self, offset: usize, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        let (dtype, (start, guard)) = match self {
            Access::Input(storage) => (storage.dtype(), address!(&storage.slice, device_ptr, stream)),
            Access::InOut(storage) | Access::Output(storage) => {
                (storage.dtype(), address!(&mut storage.slice, device_ptr_mut, stream))
            }
        };
        (start + (offset * dtype.size_in_bytes()) as u64, guard)
    }
}

impl<'a> Loan<'a> {
    fn new<'argument: 'a>(
        kernel: &'a Kernel,
        device: &CudaDevice,
        stream: &'a CudaStream,
        Argument { name, access, layout }: Argument<'argument>,
    ) -> Result<Loan<'a>> {
        let (role, storage): (_, &CudaStorage) = match &access {
            Access::Input(storage) => (Role::Input, storage),
            Access::InOut(storage) => (Role::InOut, storage),
            Access::Output(storage) => (Role::Output, storage),
        };
        if storage.device.id() != device.id() {
            return Err(Error::OtherDevice(name.into()).into());
        }
        let dtype = warpfold_dtype(storage.dtype())?;
        let (address, guard) = access.lend(layout.start_offset(), stream);
        let strides: Vec<_> = layout.stride().iter().map(|stride| stride.cast_signed()).collect();
        let borrow = match role {
            Role::Input => View::from_raw_parts,
            Role::InOut | Role::Output => View::from_raw_parts_mut,
        };
        // SAFETY: a tensor's layout lies within its storage, which is borrowed mutably if it is written. candle
        // uses and frees the storage in the order of this stream, and the guard orders any other stream.
        let view = unsafe { borrow(kernel.device(), address, dtype, layout.dims(), &strides) };
        Ok(Loan { name, role, view: view.map_err(from_warpfold)?, _guard: guard })
    }

    fn give_to<'call>(&'call self, call: Call<'call>) -> Call<'call> {
        match self.role {
            Role::Input => call.input(self.name, &self.view),
            Role::InOut => call.inout(self.name, &self.view),
            Role::Output => call.output(self.name, &self.view),
        }
    }
}
