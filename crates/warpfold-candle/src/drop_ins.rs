//! Stand-ins for candle-nn's ops. All take any strides, and have gradients.

use candle_core::{Result, Tensor};
use warpfold::{Axis, DType, F32, F64, Val, ops};

use crate::cache::Cache;
use crate::launch::warpfold_dtype;
use crate::{Op, OpBuilder};

/// As `candle_nn::ops::rms_norm`.
pub fn rms_norm(x: &Tensor, weight: &Tensor, eps: f32) -> Result<Tensor> {
    let op = cached("rms_norm", [x, weight], |k, axes, last, [x_dtype, weight_dtype]| {
        let (x, weight) = (k.input("x", x_dtype, &axes), k.input("weight", weight_dtype, [last]));
        (x_dtype, axes, ops::rms_norm(x, weight, last, k.scalar("eps", F32)))
    });
    op?.apply(&[x, weight], &[eps.into()])
}

/// As `candle_nn::ops::layer_norm`.
pub fn layer_norm(x: &Tensor, weight: &Tensor, bias: &Tensor, eps: f32) -> Result<Tensor> {
    let op = cached("layer_norm", [x, weight, bias], |k, axes, last, [x_dtype, weight_dtype, bias_dtype]| {
        let x = k.input("x", x_dtype, &axes);
        let (weight, bias) = (k.input("weight", weight_dtype, [last]), k.input("bias", bias_dtype, [last]));
        (x_dtype, axes, ops::layer_norm(x, weight, bias, last, k.scalar("eps", F32)))
    });
    op?.apply(&[x, weight, bias], &[eps.into()])
}

/// As `candle_nn::ops::softmax_last_dim`.
pub fn softmax_last_dim(x: &Tensor) -> Result<Tensor> {
    let op = cached("softmax", [x], |k, axes, last, [dtype]| {
        let x = k.input("x", dtype, &axes);
        (dtype, axes, ops::softmax(x, last))
    });
    op?.apply(&[x], &[])
}

/// As `candle_nn::loss::cross_entropy`: the mean loss of `[rows, classes]` logits against `[rows]` labels.
///
/// A label of -100 adds no loss but counts as a row. Any other outside the classes makes the loss NaN.
pub fn cross_entropy(logits: &Tensor, labels: &Tensor) -> Result<Tensor> {
    logits.dims2()?;
    let op = cached("cross_entropy", [logits, labels], |k, axes, classes, [dtype, label_dtype]| {
        let (logits, labels) = (k.input("logits", dtype, &axes), k.input("labels", label_dtype, axes[0]));
        (dtype, Vec::new(), ops::cross_entropy(logits, labels, classes).mean(axes[0]))
    });
    op?.apply(&[logits, labels], &[])
}

/// The op called `name` for these dtypes and the first tensor's rank. `define` is given an axis for each dim of
/// that tensor, since merging strided dims would take a copy, and then the last of them.
fn cached<const N: usize>(
    name: &'static str,
    tensors: [&Tensor; N],
    define: impl Fn(&OpBuilder<'_>, Vec<Axis>, Axis, [DType; N]) -> (DType, Vec<Axis>, Val),
) -> Result<Op> {
    type Key = (&'static str, usize, [Option<u8>; 3]);
    static OPS: Cache<Key, Op> = Cache::new();

    let rank = tensors[0].rank();
    let key = (name, rank, std::array::from_fn(|at| tensors.get(at).map(|tensor| tensor.dtype() as u8)));
    OPS.get_or_make(key, || {
        let mut dtypes = [F64; N];
        for (dtype, tensor) in dtypes.iter_mut().zip(tensors) {
            *dtype = warpfold_dtype(tensor.dtype())?;
        }
        let last = last_dim(tensors[0])?;
        Op::new(name, |k| {
            let axes: Vec<_> = (0..rank).map(|dim| k.axis(format!("dim {dim}"))).collect();
            let last = axes[last];
            define(k, axes, last, dtypes)
        })
    })
}

pub(crate) fn last_dim(tensor: &Tensor) -> Result<usize> {
    candle_core::shape::Dim::to_index(&candle_core::D::Minus1, tensor.shape(), "warpfold")
}
