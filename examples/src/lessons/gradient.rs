//! A norm of your own in three lines. Its backward pass is derived, and fuses like any other program.

use anyhow::{Result, ensure};
use warpfold::{Axis, Device, F32, Program, Tensor, Val};

const TOKENS: usize = 5;
const HIDDEN: usize = 96;
const EPS: f64 = 1e-6;

/// Scales a row by its mean absolute deviation, and softly caps the result.
fn capped_norm(x: Val, w: Val, hidden: Axis) -> Val {
    let centred = x - x.mean(hidden);
    let spread = centred.abs().mean(hidden) + EPS;
    (centred / spread).tanh() * w
}

pub fn run(device: &Device) -> Result<()> {
    let program = Program::build("capped_norm_backward", |k| {
        let (tokens, hidden) = (k.axis("tokens"), k.axis("hidden").exactly(HIDDEN));
        let [x, dy] = ["x", "dy"].map(|name| k.input(name, F32, [tokens, hidden]));
        let w = k.input("w", F32, [hidden]);
        // `w` has no token axis, so its gradient comes summed over the tokens.
        let [dx, dw] = k.gradient(capped_norm(x, w, hidden), dy, [x, w]);
        k.output("dx", F32, [tokens, hidden], dx);
        k.output("dw", F32, [hidden], dw);
    })?;
    let kernel = device.compile(&program)?;

    let wave = |shape: &[usize], step: f64| {
        let values: Vec<f64> = (0..shape.iter().product()).map(|i: usize| (i as f64 * step).cos()).collect();
        Tensor::from_f64(device, F32, shape, &values)
    };
    let (x, w, dy) = (wave(&[TOKENS, HIDDEN], 1.0)?, wave(&[HIDDEN], 0.01)?, wave(&[TOKENS, HIDDEN], 0.3)?);
    let outputs = kernel.call().input("x", &x).input("w", &w).input("dy", &dy).run()?;

    let (x, w, dy) = (x.to_f64()?, w.to_f64()?, dy.to_f64()?);
    let dx = finite_differences(&x, |x| objective(x, &w, &dy));
    let dw = finite_differences(&w, |w| objective(&x, w, &dy));
    for (name, slopes) in [("dx", dx), ("dw", dw)] {
        for (i, (found, slope)) in outputs[name].to_f64()?.into_iter().zip(slopes).enumerate() {
            ensure!((found - slope).abs() < 1e-4, "{name}[{i}] is {found}, where the slope is {slope}");
        }
        println!("{name} agrees with finite differences");
    }
    Ok(())
}

/// The sum of `y * dy`, which is what `gradient` differentiates.
fn objective(x: &[f64], w: &[f64], dy: &[f64]) -> f64 {
    let mut total = 0.0;
    for (x, dy) in x.chunks(HIDDEN).zip(dy.chunks(HIDDEN)) {
        let mean = x.iter().sum::<f64>() / HIDDEN as f64;
        let spread = x.iter().map(|x| (x - mean).abs()).sum::<f64>() / HIDDEN as f64 + EPS;
        total += (0..HIDDEN).map(|i| ((x[i] - mean) / spread).tanh() * w[i] * dy[i]).sum::<f64>();
    }
    total
}

fn finite_differences(point: &[f64], function: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    const STEP: f64 = 1e-6;
    let moved = |i: usize, distance: f64| {
        let mut point = point.to_vec();
        point[i] += distance;
        function(&point)
    };
    (0..point.len()).map(|i| (moved(i, STEP) - moved(i, -STEP)) / (2.0 * STEP)).collect()
}
