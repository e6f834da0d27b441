//! Copies between the host and a device. Each is done when it returns. One to or from a tensor that already exists
//! follows the default stream, or the one that its view was borrowed for.

use warpfold_ir::scalar::Scalar;
use warpfold_runtime::backend::StreamHandle;
use warpfold_runtime::{Region, refusal};

use super::{Element, Tensor, View};
use crate::error::layout_error;
use crate::{ArgumentError, DType, Device, Error};

/// A view is fetched in pieces once its gaps pass this many bytes a piece: about what one more copy costs.
const GAP_BYTES_PER_PIECE: u64 = 1 << 16;

impl Tensor {
    /// A dense tensor with these elements, in row-major order.
    pub fn from_slice<T: Element>(device: &Device, shape: &[usize], elements: &[T]) -> Result<Tensor, Error> {
        Tensor::from_bytes(device, T::DTYPE, shape, T::as_stored(elements))
    }

    /// A dense tensor with these little-endian elements, in row-major order.
    pub fn from_bytes(device: &Device, dtype: DType, shape: &[usize], bytes: &[u8]) -> Result<Tensor, Error> {
        let layout = Region::dense(dtype.ir(), 0, shape)?;
        check_fills(&layout, bytes)?;
        let tensor = Tensor::allocate(device, &layout)?;
        if !bytes.is_empty() {
            device.backend().upload(device.backend().quiet_stream(), tensor.region.address(), bytes)?;
        }
        Ok(tensor)
    }

    /// A dense tensor of any dtype, with these numbers in row-major order. They are converted as a
    /// program's casts do it: to a narrow float by way of `f32`, and to an integer by truncating and
    /// saturating. A [pair](DType#pairs) takes two.
    pub fn from_f64(device: &Device, dtype: DType, shape: &[usize], values: &[f64]) -> Result<Tensor, Error> {
        if dtype.ir().is_pair() && !values.len().is_multiple_of(2) {
            return Err(layout_error(format!(
                "{dtype} holds numbers in pairs, but {} were given",
                values.len()
            )));
        }
        let range = dtype.integer_range();
        let held = |&value: &f64| {
            range.map_or(value, |(least, greatest)| value.clamp(least as f64, greatest as f64))
        };
        let bytes = Scalar::encode_all(
            dtype.ir(),
            values.iter().map(|value| Scalar::float(dtype.ir().widened(), held(value))),
        );
        Tensor::from_bytes(device, dtype, shape, &bytes)
    }
}

impl View<'_> {
    /// Overwrites the elements of a dense view.
    pub fn write<T: Element>(&self, elements: &[T]) -> Result<(), Error> {
        self.check_dtype::<T>()?;
        self.write_bytes(T::as_stored(elements))
    }

    /// Overwrites a dense view with little-endian elements.
    pub fn write_bytes(&self, bytes: &[u8]) -> Result<(), Error> {
        if !self.is_writable() {
            return Err(refusal::read_only("the view").into());
        }
        if !self.is_dense() {
            return Err(layout_error(format!(
                "the host writes only dense views, not strides {:?}",
                self.strides()
            )));
        }
        check_fills(&self.region, bytes)?;
        if !bytes.is_empty() {
            self.device().backend().upload(self.transfer_stream(), self.region.address(), bytes)?;
        }
        Ok(())
    }

    /// Its elements, in row-major order. Calls on a [`Stream`](crate::Stream) are not waited for.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>, Error> {
        self.check_dtype::<T>()?;
        Ok(self.to_bytes()?.chunks_exact(size_of::<T>()).map(T::from_stored).collect())
    }

    /// Its elements of any dtype, each as the nearest `f64`, in row-major order. A [pair](DType#pairs) gives two.
    pub fn to_f64(&self) -> Result<Vec<f64>, Error> {
        Ok(Scalar::decode_all(self.dtype().ir(), &self.to_bytes()?).map(Scalar::as_float).collect())
    }

    /// Its elements as little-endian bytes, in row-major order.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        if bytes.try_reserve_exact(self.numel().saturating_mul(self.dtype().bytes())).is_err() {
            return Err(Error::Limit(format!(
                "a tensor of shape {:?} does not fit the host's memory",
                self.shape()
            )));
        }
        self.fetch(&self.region, &mut bytes)?;
        Ok(bytes)
    }

    /// Appends the elements of a part of this view.
    pub(super) fn fetch(&self, part: &Region, into: &mut Vec<u8>) -> Result<(), Error> {
        let download = |bytes: &mut [u8]| {
            self.device().backend().download(self.transfer_stream(), part.bytes().start, bytes)
        };
        let (span, element) = (part.span() as usize, self.dtype().bytes());
        let gaps = span.saturating_sub(part.numel().saturating_mul(element)) as u64;
        if span == 0 {
            Ok(())
        } else if part.is_dense() {
            let start = into.len();
            into.resize(start + span, 0);
            Ok(download(&mut into[start..])?)
        } else if gaps / part.shape()[0] as u64 > GAP_BYTES_PER_PIECE {
            (0..part.shape()[0]).try_for_each(|index| self.fetch(&part.select(0, index)?, into))
        } else {
            let mut covered = vec![0; span];
            download(&mut covered)?;
            part.for_each_offset(&mut |offset| into.extend_from_slice(&covered[offset..offset + element]));
            Ok(())
        }
    }

    fn transfer_stream(&self) -> StreamHandle {
        self.stream().unwrap_or(StreamHandle::DEFAULT)
    }

    fn check_dtype<T: Element>(&self) -> Result<(), ArgumentError> {
        if T::DTYPE == self.dtype() {
            return Ok(());
        }
        Err(refusal::dtype("the host's element type", self.dtype().to_string(), T::DTYPE.to_string()))
    }
}

fn check_fills(layout: &Region, bytes: &[u8]) -> Result<(), Error> {
    if bytes.len() as u64 == layout.span() {
        return Ok(());
    }
    let (shape, given) = (layout.shape(), bytes.len() as f64 / f64::from(layout.dtype().bytes()));
    Err(layout_error(format!("the shape {shape:?} has {} elements, but {given} were given", layout.numel())))
}
