//! The host side, through the public API, on the simulator and on a backend that misbehaves on request.

mod arguments;
mod cache;
mod calls;
mod fuzz;
mod previews;
mod rigged;
mod tensors;
mod tuner;
mod tuning_file;

use crate::{Device, F32, Program, Tensor};

/// `y = scale * sum(x * w)` along rows of any length.
fn weighted_sum() -> Program {
    Program::build("weighted_sum", |k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns").at_most(4096));
        let (x, w) = (k.input("x", F32, [rows, columns]), k.input("w", F32, [columns]));
        k.output("y", F32, [rows], (x * w).sum(columns) * k.scalar("scale", F32));
    })
    .unwrap()
}

/// `x += shift + sum(x)` along the rows of a 4 by 128 matrix.
fn in_place(shift: f64) -> Program {
    Program::build("in_place", |k| {
        let (rows, columns) = (k.axis("rows").exactly(4), k.axis("columns").exactly(128));
        let x = k.inout("x", F32, [rows, columns]);
        x.write(x.read() + x.read().sum(columns) + shift);
    })
    .unwrap()
}

/// 0, 1, 2 and so on.
fn counting(device: &Device, shape: &[usize]) -> Tensor {
    let elements: Vec<f32> = (0..shape.iter().product()).map(|index: usize| index as f32).collect();
    Tensor::from_slice(device, shape, &elements).unwrap()
}
