//! The whole path: write a fused RMSNorm, see its schedule, run it, and check it against the reference.

use anyhow::Result;
use warpfold::{BF16, Device, F32, Program, Tensor};

const HIDDEN: usize = 4096;

pub fn run(device: &Device) -> Result<()> {
    let program = Program::build("rms_norm", |k| {
        let (tokens, hidden) = (k.axis("tokens"), k.axis("hidden").exactly(HIDDEN));
        let x = k.input("x", BF16, [tokens, hidden]);
        let w = k.input("w", BF16, [hidden]);
        let eps = k.scalar("eps", F32);
        k.output("y", BF16, [tokens, hidden], x * ((x * x).mean(hidden) + eps).rsqrt() * w);
    })?;
    let kernel = device.compile(&program)?;

    let tokens = 16;
    let wave = |count: usize| (1..=count).map(|i| (i as f64).sin()).collect::<Vec<_>>();
    let x = Tensor::from_f64(device, BF16, &[tokens, HIDDEN], &wave(tokens * HIDDEN))?;
    let w = Tensor::from_f64(device, BF16, &[HIDDEN], &wave(HIDDEN))?;

    let call = kernel.call().input("x", &x).input("w", &w).scalar("eps", 1e-6);
    println!("y = x * rsqrt(mean(x * x) + eps) * w\n\n{}", call.explain()?);
    let outputs = call.run()?;
    println!("y = {}\n", outputs["y"]);

    // The reference works the program out on the CPU in f64, with an error bound for each element.
    let reference = call.reference()?.sharp();
    reference.check_outputs(&outputs)?;
    anyhow::ensure!(reference.unconstrained("y")? == 0, "the bounds prove too little");
    println!("All {} elements agree with the reference.", outputs["y"].numel());
    Ok(())
}
