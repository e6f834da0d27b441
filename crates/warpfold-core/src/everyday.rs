//! The everyday ops as one call on a tensor.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use warpfold_runtime::backend::StreamHandle;

use crate::{Axis, Call, DType, Error, F32, I64, Kernel, Outputs, Program, Tensor, Val, View, ops};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Op {
    Sum,
    Mean,
    Max,
    Min,
    ArgMax,
    ArgMin,
    LogSumExp,
    Softmax,
    LogSoftmax,
    CumSum,
    CumProd,
    CumMax,
    CumMin,
    LogCumSumExp,
    RmsNorm { weight: DType },
    LayerNorm { weight: DType, bias: DType },
    CrossEntropy { labels: DType },
    Quantize { to: DType },
}

/// An op along one dimension of tensors of one dtype and rank, of any size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Recipe {
    op: Op,
    dtype: DType,
    rank: usize,
    dim: usize,
}

/// The kernels that a device has made for these ops. They do not hold the device, which holds them.
#[derive(Default)]
pub(crate) struct ReadyKernels(Mutex<HashMap<Recipe, Arc<warpfold_runtime::Kernel>>>);

/// Each of these allocates its result, and runs on the default stream; given a cudarc view, it runs on that
/// view's stream and waits. Inside a capture it is captured. The device keeps the kernels. To fuse an op with other
/// maths, supply outputs or choose a stream, put it in a [`Program`] with [`ops`].
///
/// ```
/// use warpfold::{Device, Tensor};
///
/// let x = Tensor::from_slice(&Device::simulator(), &[2, 2], &[0.0f32, 0.0, 1.0, 3.0])?;
/// assert_eq!(x.sum(1)?.to_vec::<f32>()?, [0.0, 4.0]);
/// assert_eq!(x.softmax(1)?.argmax(1)?.to_vec::<i64>()?, [0, 1]);
/// # Ok::<(), warpfold::Error>(())
/// ```
impl View<'_> {
    /// The sum along a dimension. Floats keep their dtype, and integers give 64 bits.
    pub fn sum(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::Sum, dim)
    }

    /// The mean along a dimension.
    pub fn mean(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::Mean, dim)
    }

    /// The greatest element along a dimension.
    pub fn max(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::Max, dim)
    }

    /// The least element along a dimension.
    pub fn min(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::Min, dim)
    }

    /// The `i64` index of the first greatest element along a dimension.
    pub fn argmax(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::ArgMax, dim)
    }

    /// The `i64` index of the first least element along a dimension.
    pub fn argmin(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::ArgMin, dim)
    }

    /// [`ops::logsumexp`] along a dimension.
    pub fn logsumexp(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::LogSumExp, dim)
    }

    /// [`ops::softmax`] along a dimension.
    pub fn softmax(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::Softmax, dim)
    }

    /// [`ops::log_softmax`] along a dimension.
    pub fn log_softmax(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::LogSoftmax, dim)
    }

    /// The running sum along a dimension. Floats keep their dtype, and integers give 64 bits.
    pub fn cumsum(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::CumSum, dim)
    }

    /// The running product along a dimension, likewise.
    pub fn cumprod(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::CumProd, dim)
    }

    /// The greatest element so far along a dimension.
    pub fn cummax(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::CumMax, dim)
    }

    /// The least element so far along a dimension.
    pub fn cummin(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::CumMin, dim)
    }

    /// [`Val::logcumsumexp`] along a dimension.
    pub fn logcumsumexp(&self, dim: usize) -> Result<Tensor, Error> {
        self.unary(Op::LogCumSumExp, dim)
    }

    /// [`ops::rms_norm`] along the last dimension.
    pub fn rms_norm(&self, weight: &View<'_>, eps: f64) -> Result<Tensor, Error> {
        let kernel = self.ready(Op::RmsNorm { weight: weight.dtype() }, self.last_dim())?;
        run(kernel.call().input("x", self).input("weight", weight).scalar("eps", eps)).map(result)
    }

    /// [`ops::layer_norm`] along the last dimension.
    pub fn layer_norm(&self, weight: &View<'_>, bias: &View<'_>, eps: f64) -> Result<Tensor, Error> {
        let kernel =
            self.ready(Op::LayerNorm { weight: weight.dtype(), bias: bias.dtype() }, self.last_dim())?;
        let call = kernel.call().input("x", self).input("weight", weight).input("bias", bias);
        run(call.scalar("eps", eps)).map(result)
    }

    /// [`ops::cross_entropy`] of logits whose last dimension is the classes: an `f32` loss for each label, or
    /// an `f64` one from `f64` logits.
    pub fn cross_entropy(&self, labels: &View<'_>) -> Result<Tensor, Error> {
        let kernel = self.ready(Op::CrossEntropy { labels: labels.dtype() }, self.last_dim())?;
        run(kernel.call().input("x", self).input("labels", labels)).map(result)
    }

    /// [`ops::quantize`] along the last dimension: the values, and an `f32` scale for each row.
    pub fn quantize(&self, dtype: DType) -> Result<(Tensor, Tensor), Error> {
        let outputs = run(self.ready(Op::Quantize { to: dtype }, self.last_dim())?.call().input("x", self))?;
        Ok((outputs["y"].clone(), outputs["scale"].clone()))
    }

    fn last_dim(&self) -> usize {
        self.shape().len().saturating_sub(1)
    }

    fn unary(&self, op: Op, dim: usize) -> Result<Tensor, Error> {
        run(self.ready(op, dim)?.call().input("x", self)).map(result)
    }

    fn ready(&self, op: Op, dim: usize) -> Result<Kernel, Error> {
        self.region().length(dim)?;
        let (device, recipe) =
            (self.device(), Recipe { op, dtype: self.dtype(), rank: self.shape().len(), dim });
        let mut kernels = device.ready_kernels().0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(runtime) = kernels.get(&recipe) {
            return Ok(Kernel::compiled(device, runtime.clone()));
        }
        let kernel = device.compile(&recipe.program()?)?;
        kernels.insert(recipe, kernel.runtime()?.clone());
        Ok(kernel)
    }
}

/// Runs a call in order with the default stream, where its result will be read and its other tensors were made.
fn run(call: Call<'_>) -> Result<Outputs, Error> {
    let borrowed_for = call.arguments.tensors.iter().flatten().find_map(|view| view.stream());
    let Some(stream) = borrowed_for.filter(|&stream| stream != StreamHandle::DEFAULT) else {
        return call.run();
    };
    let backend = call.kernel.device.backend();
    backend.settle(StreamHandle::DEFAULT)?;
    let outputs = call.run()?;
    backend.settle(stream)?;
    Ok(outputs)
}

fn result(outputs: Outputs) -> Tensor {
    outputs["y"].clone()
}

impl Recipe {
    fn program(self) -> Result<Program, Error> {
        let Recipe { op, dtype, rank, dim } = self;
        Ok(Program::build(op.name(), |k| {
            let all: Vec<Axis> = (0..rank).map(|dim| k.axis(format!("dim{dim}"))).collect();
            let (along, kept) = (all[dim], [&all[..dim], &all[dim + 1..]].concat());
            let x = k.input("x", dtype, &all);
            let eps = || k.scalar("eps", x.to_float().dtype());
            // A float result is stored as narrowly as a float input was.
            let output = |axes: &[Axis], y: Val| {
                k.output(
                    "y",
                    if dtype.ir().widened().is_float() && !dtype.ir().is_pair() { dtype } else { y.dtype() },
                    axes,
                    y,
                );
            };
            let unpaired = if dtype.ir().is_pair() { x.dtype() } else { dtype };
            match op {
                Op::Sum => output(&kept, x.sum(along)),
                Op::Mean => output(&kept, x.mean(along)),
                Op::Max if dtype == DType::Bool => k.output("y", dtype, &kept, x.any(along)),
                Op::Min if dtype == DType::Bool => k.output("y", dtype, &kept, x.all(along)),
                // Of no elements these give an `i32`'s extremes, which must not wrap in a narrower integer.
                Op::Max => k.output("y", unpaired, &kept, x.max(along).round_to(dtype)),
                Op::Min => k.output("y", unpaired, &kept, x.min(along).round_to(dtype)),
                Op::ArgMax => k.output("y", I64, &kept, x.argmax(along)),
                Op::ArgMin => k.output("y", I64, &kept, x.argmin(along)),
                Op::LogSumExp => output(&kept, ops::logsumexp(x, along)),
                Op::Softmax => output(&all, ops::softmax(x, along)),
                Op::LogSoftmax => output(&all, ops::log_softmax(x, along)),
                Op::CumSum => output(&all, x.cumsum(along)),
                Op::CumProd => output(&all, x.cumprod(along)),
                Op::CumMax => k.output("y", dtype, &all, x.cummax(along).cast(dtype)),
                Op::CumMin => k.output("y", dtype, &all, x.cummin(along).cast(dtype)),
                Op::LogCumSumExp => output(&all, x.logcumsumexp(along)),
                Op::RmsNorm { weight } => {
                    output(&all, ops::rms_norm(x, k.input("weight", weight, along), along, eps()))
                }
                Op::LayerNorm { weight, bias } => {
                    let (weight, bias) = (k.input("weight", weight, along), k.input("bias", bias, along));
                    output(&all, ops::layer_norm(x, weight, bias, along, eps()));
                }
                Op::CrossEntropy { labels } => {
                    let loss = ops::cross_entropy(x, k.input("labels", labels, &kept), along);
                    k.output("y", loss.dtype(), &kept, loss);
                }
                Op::Quantize { to } => {
                    let (values, scale) = ops::quantize(x, along, to);
                    k.output("y", to, &all, values);
                    k.output("scale", F32, &kept, scale);
                }
            }
        })?)
    }
}

impl Op {
    /// What its kernels are called in a profiler.
    fn name(self) -> &'static str {
        match self {
            Op::Sum => "sum",
            Op::Mean => "mean",
            Op::Max => "max",
            Op::Min => "min",
            Op::ArgMax => "argmax",
            Op::ArgMin => "argmin",
            Op::LogSumExp => "logsumexp",
            Op::Softmax => "softmax",
            Op::LogSoftmax => "log_softmax",
            Op::CumSum => "cumsum",
            Op::CumProd => "cumprod",
            Op::CumMax => "cummax",
            Op::CumMin => "cummin",
            Op::LogCumSumExp => "logcumsumexp",
            Op::RmsNorm { .. } => "rms_norm",
            Op::LayerNorm { .. } => "layer_norm",
            Op::CrossEntropy { .. } => "cross_entropy",
            Op::Quantize { .. } => "quantize",
        }
    }
}
