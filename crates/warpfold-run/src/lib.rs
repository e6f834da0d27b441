//! Runs the programs that `warpfold` has exported. It needs no LLVM and no CUDA toolkit to build, and only NVIDIA's driver to run.
//!
//! These are `warpfold`'s own types, without the methods that compile.
//!
//! ```no_run
//! use warpfold_run::{Device, Export, Tensor};
//!
//! let export = Export::from_bytes(&std::fs::read("softmax.warpfold")?)?;
//! let device = Device::cuda(0)?;
//! let x = Tensor::from_slice(&device, &[1, 2], &[0.0f32, 0.0])?;
//! println!("{}", device.load(&export)?.call().input("x", &x).run()?["y"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

#[doc(inline)]
pub use warpfold_core::{
    ArgumentError, BF16, BOOL, Call, CapturedGraph, Communicator, DType, Device, DeviceError, Element, Error,
    Export, ExportError, F4E2M1X2, F8E4M3, F8E5M2, F8E8M0, F16, F32, F64, I4X2, I8, I16, I32, I64, Kernel,
    Outputs, ParseDTypeError, Stream, Target, Tensor, TensorList, U4X2, U8, U16, U32, U64, View, bf16, f16,
};
