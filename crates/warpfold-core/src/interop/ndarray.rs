//! ndarray's arrays.

use ndarray::{ArrayD, ArrayRef, Dimension};

use crate::{Device, Element, Error, Tensor, View};

impl Tensor {
    /// A dense copy of an array of any layout.
    pub fn from_ndarray<T: Element, D: Dimension>(
        device: &Device,
        array: &ArrayRef<T, D>,
    ) -> Result<Tensor, Error> {
        match array.as_slice() {
            Some(elements) => Tensor::from_slice(device, array.shape(), elements),
            None => Tensor::from_slice(device, array.shape(), &array.iter().copied().collect::<Vec<T>>()),
        }
    }
}

impl View<'_> {
    /// Its elements as an array of the same shape.
    pub fn to_ndarray<T: Element>(&self) -> Result<ArrayD<T>, Error> {
        ArrayD::from_shape_vec(self.shape(), self.to_vec()?).map_err(|error| Error::Limit(error.to_string()))
    }
}
