//! Fused GPU reductions from a few lines of Rust.
//!
//! Write the maths once, over named axes. warpfold fuses it, picks a schedule for the sizes and strides of each
//! call, and compiles that for an NVIDIA GPU as the program runs.
//!
//! ```
//! use warpfold::{Device, F32, Program, Tensor};
//!
//! let program = Program::build("rms_norm", |k| {
//!     let (tokens, hidden) = (k.axis("tokens"), k.axis("hidden"));
//!     let x = k.input("x", F32, [tokens, hidden]);
//!     k.output("y", F32, [tokens, hidden], x * ((x * x).mean(hidden) + k.scalar("eps", F32)).rsqrt());
//! })?;
//! let device = Device::gpu_or_simulator();
//! let kernel = device.compile(&program)?;
//!
//! let x = Tensor::from_slice(&device, &[2, 2], &[3.0f32, -3.0, 0.5, 0.5])?;
//! let outputs = kernel.call().input("x", &x).scalar("eps", 1e-6).run()?;
//! assert_eq!(format!("{:.2}", outputs["y"]), "f32[2, 2]\n[[ 1.00, -1.00],\n [ 1.00,  1.00]]");
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Write a program | [`Program::build`], [`Builder`], [`Axis`], [`Val`], and [`Monoid`] for a reduction of your own |
//! | Take gradients | [`Builder::gradient`], [`Val::stop_gradient`], [`Monoid::with_gradient`] |
//! | Use a ready op | [`ops`] inside a program, or one call on a tensor, such as [`View::softmax`] |
//! | Run it | [`Device`], [`Options`], [`Kernel`], [`Call`] |
//! | Hold data | [`Tensor`], and [`View`] for memory that is borrowed |
//! | Work on many tensors at once | [`Axis::listed`], [`TensorList`] |
//! | Reduce across GPUs | [`Axis::sharded`], [`Communicator`] |
//! | Queue and capture calls | [`Stream`], [`CapturedGraph`] |
//! | Keep compiles out of requests | [`Kernel::prepare`] |
//! | Ship with no LLVM | [`Program::export`], [`Export`], and the `warpfold-run` crate |
//! | Tune | [`Tuner`], [`TuningFile`] |
//! | Check an answer | [`Call::reference`], [`Reference`] |
//! | See what it does | [`Program::explain`], [`Program::ptx`], [`doctor`] |
//!
//! # Features
//!
//! With none, kernels run on [a simulator](Device::simulator), and the program starts on any machine.
//!
//! | Feature | Adds |
//! |---|---|
//! | `cuda-dynamic` | `Device::cuda`, which loads NVIDIA's driver at run time. The program still starts on any machine. |
//! | `cuda` | `Device::cuda`, with the driver linked through cust. The program then needs the driver to start. |
//! | `cudarc` | `cuda-dynamic`, and views of cudarc's buffers and streams |
//! | `cust` | `cuda`, and views of cust's buffers and streams |
//! | `nccl` | `cuda-dynamic`, and a [`Communicator`] from your own NCCL communicator |
//! | `ndarray` | Copies to and from its arrays |
//!
//! # Environment
//!
//! | Variable | Effect |
//! |---|---|
//! | `WARPFOLD_CACHE` | The folder of the disk cache, or `off` |
//! | `WARPFOLD_DUMP` | A folder to which each stage of each compile is written |
//! | `WARPFOLD_RATES` | A file of the cost model's constants, fitted on your own GPU |

#![forbid(unsafe_code)]

#[doc(inline)]
pub use warpfold_core::*;
