//! The host's time for one call of a small RMSNorm whose sizes are all unknown.

use std::time::Instant;

use anyhow::Result;
use warpfold::internals::BareLaunch;
use warpfold::{BF16, Device, Error, Options, Tensor, View};
use warpfold_bench::{Case, Declared, Op};

use super::Figures;
use crate::run::median;

/// Far fewer than the driver queues before it makes the host wait for the device.
const CALLS: usize = 200;
const SHAPE: [usize; 2] = [1, 4096];
const ROUNDS: usize = 101;

pub fn costs(device: &Device) -> Result<Figures> {
    let case = Case::new(Op::RmsNorm, BF16, &SHAPE)?;
    let kernel = device.compile_with(&case.program(Declared::Dynamic), &Options::new().no_cache())?;
    let zeros = |shape: &[usize]| Tensor::zeros(device, BF16, shape);
    let (x, w, y) = (zeros(&SHAPE)?, zeros(&SHAPE[1..])?, zeros(&SHAPE)?);
    let stream = device.stream()?;
    let bare = BareLaunch::new(&kernel.call().input("x", &x).input("w", &w).output("y", &y).stream(&stream))?;

    let call = |x: &View<'_>, w: &View<'_>, y: &View<'_>| {
        kernel.call().input("x", x).input("w", w).output("y", y).stream(&stream).run().map(drop)
    };
    // SAFETY: the tensors are distinct, only this stream uses them, and it is waited for before they drop.
    let borrow = |it: &Tensor| unsafe {
        View::from_raw_parts_mut(device, it.address(), it.dtype(), it.shape(), it.strides())
    };
    let batch = |launch: &dyn Fn() -> Result<(), Error>| {
        let started = Instant::now();
        let (outcome, elapsed) = ((0..CALLS).try_for_each(|_| launch()), started.elapsed());
        stream.synchronize()?;
        outcome.map(|()| elapsed.as_secs_f64() * 1e6 / CALLS as f64)
    };

    // In turns, so that drift in the clocks falls on all alike.
    let mut times = ["bare_launch_us", "launch_us", "launch_borrowed_us", "launch_allocating_us"]
        .map(|name| (name, Vec::new()));
    for _ in 0..if device.is_simulator() { 1 } else { ROUNDS } {
        times[0].1.push(batch(&|| bare.launch())?);
        times[1].1.push(batch(&|| call(&x, &w, &y))?);
        times[2].1.push(batch(&|| call(&borrow(&x)?, &borrow(&w)?, &borrow(&y)?))?);
        times[3]
            .1
            .push(batch(&|| kernel.call().input("x", &x).input("w", &w).stream(&stream).run().map(drop))?);
    }
    Ok(times.map(|(name, times)| (name, format!("{:.3}", median(times)))).into())
}
