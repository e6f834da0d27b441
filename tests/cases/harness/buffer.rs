//! A tensor argument on the host, with poison in every gap and margin.

use rand::rngs::SmallRng;
use warpfold::{Device, Error, Tensor};
use warpfold_ir::graph::{self, Role};
use warpfold_ir::scalar::{DType, Scalar};
use warpfold_reference::View;

use super::layout::Placement;
use super::{Data, Layout};

/// A NaN in every float dtype, which spoils whatever a stray read reaches.
pub const NAN_BYTE: u8 = 0xff;
/// Large and finite in every dtype, so that an unwritten element cannot pass for a NaN or a zero.
const UNWRITTEN_BYTE: u8 = 0x77;

pub struct Buffer {
    pub name: String,
    pub role: Role,
    pub dtype: DType,
    pub placement: Placement,
    offsets: Vec<usize>,
    bytes: Vec<u8>,
}

impl Buffer {
    pub fn new(
        tensor: &graph::Tensor,
        shape: &[usize],
        (layout, data): (&Layout, &Data),
        margin_bytes: usize,
        rng: &mut SmallRng,
    ) -> Buffer {
        let (dtype, width) = (tensor.dtype, tensor.dtype.bytes() as usize);
        let placement = layout.place(shape, margin_bytes / width);
        let offsets = placement.offsets();
        let poison = if tensor.role == Role::Output { UNWRITTEN_BYTE } else { NAN_BYTE };
        let mut bytes = vec![poison; placement.end * width + margin_bytes];
        for (position, offset) in offsets.iter().enumerate().filter(|_| tensor.role != Role::Output) {
            let (count, numel) = (dtype.count() as usize, offsets.len() * dtype.count() as usize);
            let mut own = |place: usize| data.element(dtype, position * count + place, numel, rng);
            let element = if dtype.is_pair() { own(0) & 15 | own(1) << 4 } else { own(0) };
            bytes[offset * width..][..width].copy_from_slice(&element.to_le_bytes()[..width]);
        }
        Buffer { name: tensor.name.clone(), role: tensor.role, dtype, placement, offsets, bytes }
    }

    pub fn view(&self) -> View<'_> {
        let Placement { shape, strides, origin, .. } = &self.placement;
        View {
            bytes: &self.bytes,
            origin: *origin as i64,
            shape: shape.iter().map(|&length| length as i64).collect(),
            strides: strides.iter().map(|&stride| stride as i64).collect(),
        }
    }

    /// The whole buffer on a device, and the argument within it.
    pub fn upload(&self, device: &Device) -> Result<(Tensor, Tensor), Error> {
        let dtype: warpfold::DType = self.dtype.to_string().parse().expect("both name their dtypes alike");
        let whole = Tensor::from_bytes(device, dtype, &[self.bytes.len() / dtype.bytes()], &self.bytes)?;
        let Placement { shape, strides, origin, .. } = &self.placement;
        Ok((whole.clone(), whole.as_strided(shape, strides, *origin)?))
    }

    /// Leaves a tensor of bools only 0 and 1, for a call that writes only a part of it.
    pub fn tidy_bools(&mut self) {
        if self.dtype == DType::Bool && self.role != Role::Input {
            self.offsets.iter().for_each(|&offset| self.bytes[offset] = self.bytes[offset].min(1));
        }
    }

    /// What a call wrote, in row-major order, given the whole buffer after it. Nothing else may have changed.
    pub fn written(&self, mut after: Vec<u8>) -> Result<Vec<Scalar>, String> {
        let (width, mut elements) = (self.dtype.bytes() as usize, Vec::new());
        for offset in self.offsets.iter().filter(|_| self.role != Role::Input) {
            let place = offset * width..(offset + 1) * width;
            let stored = after[place.clone()].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            if self.dtype == DType::Bool && stored > 1 {
                return Err(format!("the bool `{}` holds the byte {stored}", self.name));
            }
            elements.extend(Scalar::decode_all(self.dtype, &after[place.clone()]));
            after[place.clone()].copy_from_slice(&self.bytes[place]);
        }
        match after.iter().zip(&self.bytes).position(|(after, before)| after != before) {
            Some(byte) => {
                Err(format!("a stray write to element {} of the buffer of `{}`", byte / width, self.name))
            }
            None => Ok(elements),
        }
    }
}
