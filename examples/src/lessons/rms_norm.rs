//! A ready op fuses with your own maths, and a call can write into memory that you already have.

use anyhow::{Result, ensure};
use warpfold::{BF16, Device, F32, Program, Tensor, ops};

const HIDDEN: usize = 512;

pub fn run(device: &Device) -> Result<()> {
    let program = Program::build("gated_rms_norm", |k| {
        // Declare what the model fixes, and leave open what changes from call to call.
        let (tokens, hidden) = (k.axis("tokens"), k.axis("hidden").exactly(HIDDEN));
        let x = k.inout("x", BF16, [tokens, hidden]);
        let gate = k.input("gate", BF16, [tokens, hidden]);
        let w = k.input("w", BF16, [hidden]);
        // The bf16 values compute in f32, and are rounded once, when they are written.
        x.write(ops::rms_norm(x.read(), w, hidden, k.scalar("eps", F32)) * gate * gate.sigmoid());
    })?;
    let kernel = device.compile(&program)?;

    let wave = |shape: &[usize], step: f64| {
        let values: Vec<f64> = (0..shape.iter().product()).map(|i: usize| (i as f64 * step).cos()).collect();
        Tensor::from_f64(device, BF16, shape, &values)
    };
    let w = wave(&[HIDDEN], 0.01)?;
    for tokens in [1, 7] {
        let (x, gate) = (wave(&[tokens, HIDDEN], 1.0)?, wave(&[tokens, HIDDEN], 0.3)?);
        let call = kernel.call().inout("x", &x).input("gate", &gate).input("w", &w).scalar("eps", 1e-6);
        // The reference comes first, since the call overwrites `x`.
        let reference = call.reference()?;
        call.run()?;
        reference.check("x", &x)?;
        // A check passes any element whose bounds are infinite, so there should be none.
        anyhow::ensure!(reference.unconstrained("x")? == 0, "the bounds prove too little");
        println!("{:?} agrees with the reference", x.shape());
    }

    // Every call is checked, in the program's own names, before anything is written.
    let (narrow, gate) = (wave(&[1, 500], 1.0)?, wave(&[1, HIDDEN], 0.3)?);
    let wrong = kernel.call().inout("x", &narrow).input("gate", &gate).input("w", &w).scalar("eps", 1e-6);
    let refusal = wrong.run().err().inspect(|error| println!("[1, 500] is refused: {error}"));
    ensure!(refusal.is_some(), "a row of the wrong width was accepted");
    Ok(())
}
