//! Tensors: strided elements in a device's memory, owned or borrowed.

mod element;
mod list;
mod owned;
mod print;
mod transfer;
mod views;

use std::ops::Range;
use std::sync::Arc;

use warpfold_runtime::Region;
use warpfold_runtime::backend::{Held, StreamHandle};

pub use self::element::Element;
pub use self::list::TensorList;
use self::owned::Owned;
use crate::error::layout_error;
use crate::stream::UsedOn;
use crate::{DType, Device, Error, Stream};

/// A [`View`] that keeps its memory alive.
pub type Tensor = View<'static>;

/// Elements in a device's memory, with a dtype, a shape and any strides.
///
/// It is a handle. Its clones and the views taken of it share its memory, which is freed with the last
/// of them, and a call that writes through one is seen through all. Memory that warpfold allocates gives a
/// [`Tensor`]; the lifetime is for memory that is borrowed from the caller.
///
/// ```
/// use warpfold::{Device, Tensor};
///
/// let x = Tensor::from_slice(&Device::simulator(), &[2, 3], &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(x.transpose(0, 1)?.slice(0, 1..)?.to_vec::<i32>()?, [2, 5, 3, 6]);
/// assert_eq!(x.to_string(), "i32[2, 3]\n[[1, 2, 3],\n [4, 5, 6]]");
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone)]
pub struct View<'a> {
    region: Region,
    /// The memory that the elements must stay within.
    buffer: Range<u64>,
    memory: Memory<'a>,
}

#[derive(Clone)]
enum Memory<'a> {
    Owned(Arc<Owned>),
    Borrowed(Loan<'a>),
}

/// The terms on which the caller's memory is borrowed.
#[derive(Clone)]
pub(crate) struct Loan<'a> {
    pub(crate) device: &'a Device,
    pub(crate) writable: bool,
    /// The only stream that may use it.
    pub(crate) stream: Option<StreamHandle>,
    /// Tells its owner, when dropped, that all work on it has been queued.
    pub(crate) _guard: Option<Held<'a>>,
}

impl Tensor {
    /// A dense tensor whose contents are whatever the memory held.
    pub fn uninitialized(device: &Device, dtype: DType, shape: &[usize]) -> Result<Tensor, Error> {
        Tensor::allocate(device, &Region::dense(dtype.ir(), 0, shape)?)
    }

    /// A dense tensor of zeros.
    pub fn zeros(device: &Device, dtype: DType, shape: &[usize]) -> Result<Tensor, Error> {
        let tensor = Tensor::uninitialized(device, dtype, shape)?;
        if tensor.region.span() > 0 {
            let (backend, stream) = (device.backend(), device.backend().quiet_stream());
            backend.fill(stream, tensor.region.address(), tensor.region.span(), 0)?;
            backend.synchronize(Some(stream))?;
        }
        Ok(tensor)
    }

    pub(crate) fn allocate(device: &Device, layout: &Region) -> Result<Tensor, Error> {
        Ok(Tensor::in_memory(layout, Owned::alone(device, layout.span())?))
    }

    /// For the output of a call on `home`, or with `None` on the default stream.
    pub(crate) fn allocate_in_order(
        device: &Device,
        layout: &Region,
        home: Option<&Stream>,
    ) -> Result<Tensor, Error> {
        Ok(Tensor::in_memory(layout, Owned::in_order(device, layout.span(), home)?))
    }

    fn in_memory(layout: &Region, owned: Owned) -> Tensor {
        let region = layout.moved_to(owned.address());
        View { buffer: region.bytes(), region, memory: Memory::Owned(Arc::new(owned)) }
    }

    /// Makes a new tensor hold some things until the work on it is over.
    fn keeping(mut self, kept: Vec<Held<'static>>) -> Tensor {
        let Memory::Owned(owned) = &mut self.memory else { unreachable!("it was just allocated") };
        Arc::get_mut(owned).expect("it has no clone yet").kept = kept;
        self
    }
}

impl<'a> View<'a> {
    /// Its device.
    #[inline]
    pub fn device(&self) -> &Device {
        match &self.memory {
            Memory::Owned(owned) => owned.used_on.device(),
            Memory::Borrowed(loan) => loan.device,
        }
    }

    /// Its element type.
    pub fn dtype(&self) -> DType {
        DType::from_ir(self.region.dtype())
    }

    /// Its lengths, outermost first.
    pub fn shape(&self) -> &[usize] {
        self.region.shape()
    }

    /// Its strides, in elements.
    pub fn strides(&self) -> &[isize] {
        self.region.strides()
    }

    /// How many elements it has.
    pub fn numel(&self) -> usize {
        self.region.numel()
    }

    /// Whether its elements are in row-major order with no gaps.
    pub fn is_dense(&self) -> bool {
        self.region.is_dense()
    }

    /// The device address of the element at index zero, for use with other libraries. Dropping the memory then waits for the device.
    pub fn address(&self) -> u64 {
        self.used_on().into_iter().for_each(UsedOn::lose_track);
        self.region.address()
    }

    #[inline(always)]
    pub(crate) fn of_whole_loan(region: Region, loan: Loan<'a>) -> View<'a> {
        View { buffer: region.bytes(), region, memory: Memory::Borrowed(loan) }
    }

    #[cfg(any(feature = "cudarc", feature = "cust"))]
    #[inline]
    pub(crate) fn borrowed(region: Region, buffer: Range<u64>, loan: Loan<'a>) -> Result<View<'a>, Error> {
        check_within(&region, &buffer)?;
        Ok(View { region, buffer, memory: Memory::Borrowed(loan) })
    }

    #[inline]
    pub(crate) fn region(&self) -> &Region {
        &self.region
    }

    #[inline]
    pub(crate) fn is_writable(&self) -> bool {
        !matches!(self.memory, Memory::Borrowed(Loan { writable: false, .. }))
    }

    #[inline]
    pub(crate) fn stream(&self) -> Option<StreamHandle> {
        match &self.memory {
            Memory::Owned(_) => None,
            Memory::Borrowed(loan) => loan.stream,
        }
    }

    /// What keeps its memory alive, if we allocated that.
    pub(crate) fn owner(&self) -> Option<Held<'static>> {
        match &self.memory {
            Memory::Owned(owned) => Some(owned.clone()),
            Memory::Borrowed(_) => None,
        }
    }

    /// Where its memory has been used, if we allocated that.
    #[inline]
    pub(crate) fn used_on(&self) -> Option<&UsedOn> {
        match &self.memory {
            Memory::Owned(owned) => Some(&owned.used_on),
            Memory::Borrowed(_) => None,
        }
    }

    fn with_region(&self, region: Region) -> Result<View<'a>, Error> {
        check_within(&region, &self.buffer)?;
        Ok(View { region, buffer: self.buffer.clone(), memory: self.memory.clone() })
    }
}

#[inline]
fn check_within(region: &Region, buffer: &Range<u64>) -> Result<(), Error> {
    let bytes = region.bytes();
    if bytes.is_empty() || (buffer.start <= bytes.start && bytes.end <= buffer.end) {
        return Ok(());
    }
    Err(past_the_buffer(region, buffer))
}

#[cold]
fn past_the_buffer(region: &Region, buffer: &Range<u64>) -> Error {
    let bytes = region.bytes();
    let from_start = |address: u64| i128::from(address) - i128::from(buffer.start);
    layout_error(format!(
        "a view of shape {:?} and strides {:?} runs past its buffer: it covers bytes {}..{} of {}",
        region.shape(),
        region.strides(),
        from_start(bytes.start),
        from_start(bytes.end),
        from_start(buffer.end),
    ))
}
