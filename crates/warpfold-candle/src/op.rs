//! Programs as candle's custom ops.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::Arc;

use candle_core::{
    CpuStorage, CudaDevice, CudaStorage, CustomOp1, CustomOp2, CustomOp3, Layout, Result, Shape, Tensor,
};
use warpfold::{Axis, BF16, Builder, DType, F8E4M3, F16, F32, F64, Kernel, Program, ProgramError, Val};

use crate::Call;
use crate::cache::Cache;
use crate::call::{compile_for, cuda};
use crate::error::{Error, from_warpfold};
use crate::launch::{Access, Argument, ordinal, with_call};
use crate::recent::{Inputs, Known, MOST_INPUTS, Recent};

const RESULT: &str = "the result";
const RESULT_GRADIENT: &str = "the gradient of the result";

/// A program of one to three inputs and one result, as a candle op whose backward pass is derived.
///
/// Clones share their kernels, so make it once.
#[derive(Clone)]
pub struct Op(Arc<Passes>);

struct Passes {
    inputs: Vec<Input>,
    scalars: Vec<String>,
    forward: Pass,
    recent: Recent,
    /// An op with no gradient still runs forwards, so this mistake waits until it matters.
    backward: std::result::Result<Pass, ProgramError>,
}

struct Pass {
    program: Program,
    by_ordinal: Cache<usize, Kernel>,
}

impl Pass {
    fn new(program: Program) -> Pass {
        Pass { program, by_ordinal: Cache::new() }
    }

    fn kernel(&self, device: &CudaDevice) -> Result<Kernel> {
        self.by_ordinal.get_or_make(ordinal(device), || compile_for(&self.program, device))
    }
}

struct Input {
    name: String,
    dtype: DType,
}

impl Input {
    fn has_gradient(&self) -> bool {
        [F8E4M3, F16, BF16, F32, F64].contains(&self.dtype)
    }
}

/// An input with its handles, which last only while one program is built.
struct Declared {
    input: Input,
    axes: Vec<Axis>,
    value: Val,
}

/// Declares an [`Op`]'s axes and arguments, as [`Builder`] does a program's.
pub struct OpBuilder<'a> {
    builder: &'a Builder,
    inputs: RefCell<Vec<Declared>>,
    scalars: RefCell<Vec<String>>,
}

impl<'a> OpBuilder<'a> {
    fn new(builder: &'a Builder) -> OpBuilder<'a> {
        OpBuilder { builder, inputs: RefCell::default(), scalars: RefCell::default() }
    }

    /// Declares an axis.
    #[track_caller]
    pub fn axis(&self, name: impl Into<String>) -> Axis {
        self.builder.axis(name)
    }

    /// Declares the next tensor. A float one gets a gradient.
    #[track_caller]
    pub fn input(&self, name: impl Into<String>, dtype: DType, axes: impl AsRef<[Axis]>) -> Val {
        let (name, axes) = (name.into(), axes.as_ref().to_vec());
        let value = self.builder.input(&name, dtype, &axes);
        self.inputs.borrow_mut().push(Declared { input: Input { name, dtype }, axes, value });
        value
    }

    /// Declares the next scalar, of a float dtype.
    #[track_caller]
    pub fn scalar(&self, name: impl Into<String>, dtype: DType) -> Val {
        let name = name.into();
        self.scalars.borrow_mut().push(name.clone());
        self.builder.scalar(name, dtype)
    }

    fn output_gradients(&self, y: Val, dy: Val) {
        let (k, inputs) = (self.builder, self.inputs.borrow());
        let floats: Vec<_> = inputs.iter().filter(|declared| declared.input.has_gradient()).collect();
        let gradients = match floats[..] {
            [a] => k.gradient(y, dy, [a.value]).to_vec(),
            [a, b] => k.gradient(y, dy, [a.value, b.value]).to_vec(),
            [a, b, c] => k.gradient(y, dy, [a.value, b.value, c.value]).to_vec(),
            _ => Vec::new(),
        };
        for (Declared { input, axes, .. }, gradient) in floats.iter().zip(gradients) {
            k.output(format!("the gradient of {}", input.name), input.dtype, axes, gradient);
        }
    }
}

impl Op {
    /// `define` declares the arguments, and returns the result's dtype, axes and value. It runs twice: the backward
    /// pass is a program of its own, which computes again what it needs of the forward one.
    #[track_caller]
    pub fn new<A: AsRef<[Axis]>>(
        name: &str,
        define: impl Fn(&OpBuilder<'_>) -> (DType, A, Val),
    ) -> Result<Op> {
        let (mut inputs, mut scalars) = (Vec::new(), Vec::new());
        let forward = Program::build(name, |k| {
            let op = OpBuilder::new(k);
            let (dtype, axes, y) = define(&op);
            k.output(RESULT, dtype, axes, y);
            inputs.extend(op.inputs.take().into_iter().map(|declared| declared.input));
            scalars = op.scalars.take();
        });
        let forward = Pass::new(forward.map_err(from_warpfold)?);
        if !(1..=MOST_INPUTS).contains(&inputs.len()) {
            return Err(Error::InputCount(inputs.len()).into());
        }
        let backward = Program::build(format!("{name}_backward"), |k| {
            let op = OpBuilder::new(k);
            let (dtype, axes, y) = define(&op);
            op.output_gradients(y, k.input(RESULT_GRADIENT, dtype, axes));
        });
        let (recent, backward) = (Recent::default(), backward.map(Pass::new));
        Ok(Op(Arc::new(Passes { inputs, scalars, forward, recent, backward })))
    }

    /// Queues the op, with its tensors and scalars in the order of their declarations.
    pub fn apply(&self, tensors: &[&Tensor], scalars: &[f64]) -> Result<Tensor> {
        let declared = (self.0.inputs.len(), self.0.scalars.len());
        if declared != (tensors.len(), scalars.len()) {
            return Err(Error::ArgumentCount { tensors: declared.0, scalars: declared.1 }.into());
        }
        tensors.iter().try_for_each(|tensor| cuda(tensor.device()).map(drop))?;
        if !tensors.iter().any(|tensor| tensor.track_op()) {
            let applied = &Applied { passes: &*self.0, scalars };
            return match *tensors {
                [a] => a.apply_op1_no_bwd(applied),
                [a, b] => a.apply_op2_no_bwd(b, applied),
                _ => tensors[0].apply_op3_no_bwd(tensors[1], tensors[2], applied),
            };
        }
        let applied = Applied { passes: self.0.clone(), scalars: scalars.to_vec() };
        match *tensors {
            [a] => a.apply_op1(applied),
            [a, b] => a.apply_op2(b, applied),
            _ => tensors[0].apply_op3(tensors[1], tensors[2], applied),
        }
    }
}

/// One use of an op. candle keeps one that owns its parts for the backward pass, if there can be one.
struct Applied<P, S> {
    passes: P,
    scalars: S,
}

impl<P: Deref<Target = Passes>, S: Deref<Target = [f64]>> Applied<P, S> {
    fn named_scalars(&self) -> impl Iterator<Item = (&str, f64)> {
        self.passes.scalars.iter().map(String::as_str).zip(self.scalars.iter().copied())
    }

    fn forward(&self, tensors: &Inputs<'_>) -> Result<(CudaStorage, Shape)> {
        self.passes.recent.run(tensors, &self.scalars, |addresses| {
            let device = &tensors[0].0.device;
            let arguments = self.passes.inputs.iter().zip(tensors).map(|(input, &(storage, layout))| {
                Argument { name: &input.name, access: Access::Input(storage), layout }
            });
            with_call(&self.passes.forward.kernel(device)?, device, arguments, |call| {
                let call = self.named_scalars().fold(call, |call, (name, value)| call.scalar(name, value));
                Known::new(&call, tensors, addresses, &self.scalars)
            })
        })
    }

    fn backward<const N: usize>(&self, tensors: [&Tensor; N], dy: &Tensor) -> Result<[Option<Tensor>; N]> {
        let pass = self.passes.backward.as_ref().map_err(|mistake| from_warpfold(mistake.clone()))?;
        let (kernel, inputs) = (pass.kernel(cuda(dy.device())?)?, &self.passes.inputs);
        let call = Call::new(&kernel, dy.device()).input(RESULT_GRADIENT, dy);
        let call =
            inputs.iter().zip(tensors).fold(call, |call, (input, tensor)| call.input(&input.name, tensor));
        let call = self.named_scalars().fold(call, |call, (name, value)| call.scalar(name, value));
        let mut gradients = call.run_in_order()?.into_iter().map(|(_, gradient)| gradient);
        Ok(std::array::from_fn(|at| if inputs[at].has_gradient() { gradients.next() } else { None }))
    }
}

macro_rules! custom_op {
    ($trait:ident, $gradients:ty, $finish:expr, $(($storage:ident, $layout:ident)),+) => {
        impl<P: Deref<Target = Passes>, S: Deref<Target = [f64]>> $trait for Applied<P, S> {
            fn name(&self) -> &'static str {
                "warpfold"
            }

            fn cpu_fwd(&self, $($storage: &CpuStorage, $layout: &Layout),+) -> Result<(CpuStorage, Shape)> {
                let _ = ($($storage, $layout),+);
                Err(Error::NotCuda.into())
            }

            fn cuda_fwd(&self, $($storage: &CudaStorage, $layout: &Layout),+) -> Result<(CudaStorage, Shape)> {
                self.forward(&[$(($storage, $layout)),+])
            }

            fn bwd(&self, $($storage: &Tensor,)+ _result: &Tensor, dy: &Tensor) -> Result<$gradients> {
                self.backward([$($storage),+], dy).map($finish)
            }
        }
    };
}

type Gradient = Option<Tensor>;

custom_op!(CustomOp1, Gradient, |[only]| only, (a, a_layout));
custom_op!(CustomOp2, (Gradient, Gradient), Into::into, (a, a_layout), (b, b_layout));
custom_op!(
    CustomOp3,
    (Gradient, Gradient, Gradient),
    Into::into,
    (a, a_layout),
    (b, b_layout),
    (c, c_layout)
);
