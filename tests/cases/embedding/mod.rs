//! warpfold inside another program: its processes, environment, streams, graphs and buffers.

#[cfg(feature = "cuda")]
mod captures;
#[cfg(feature = "cuda")]
mod driver;
mod environment;
#[cfg(feature = "cuda")]
mod graphs;
#[cfg(feature = "cuda")]
mod neighbours;
mod process;
#[cfg(feature = "cuda")]
mod streams;
mod threads;
#[cfg(feature = "cuda")]
mod tuning;

use warpfold::{Device, I32, I64, Kernel, Options, Program, Tensor};

/// Elements enough that their total takes two launches, with scratch memory between them.
#[cfg(feature = "cuda")]
const LONG: usize = 1 << 23;

/// `y = sum(x * scale)` along rows, in integers, so that every result is exact.
fn scaled_sum(name: &str) -> Program {
    Program::build(name, |k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns"));
        let x = k.input("x", I32, [rows, columns]).cast(I64);
        k.output("y", I64, [rows], (x * k.scalar("scale", I64)).sum(columns));
    })
    .unwrap()
}

/// [`scaled_sum`], with nothing compiled yet.
#[cfg(feature = "cuda")]
fn cold_kernel(device: &Device) -> Kernel {
    device.compile_with(&scaled_sum("scaled_sum"), &Options::new().no_cache()).unwrap()
}

#[cfg(feature = "cuda")]
fn filled(device: &Device, shape: [usize; 2], value: i32) -> Tensor {
    Tensor::from_slice(device, &shape, &vec![value; shape[0] * shape[1]]).unwrap()
}

/// Checks one call of a new kernel for [`scaled_sum`].
fn run_once(device: &Device, name: &str, options: &Options) -> Kernel {
    let kernel = device.compile_with(&scaled_sum(name), options).unwrap();
    let x = Tensor::from_slice(device, &[2, 3], &[1, 2, 3, 4, 5, 6]).unwrap();
    let outputs = kernel.call().input("x", &x).scalar("scale", 10).run().unwrap();
    assert_eq!(outputs["y"].to_vec::<i64>().unwrap(), [60, 150]);
    kernel
}
