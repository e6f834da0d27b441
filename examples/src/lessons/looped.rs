//! Persistent or looped.
//!
//! A persistent kernel holds a whole row in registers, which needs a proof that the row has at most 16384
//! elements. With no proof the kernel loops over the row. That is never an error, unless you forbid it.

use anyhow::{Result, bail, ensure};
use warpfold::{Device, Error, F32, Options, Program, ProgramError, Tensor};

fn centre(most_columns: usize) -> Result<Program, ProgramError> {
    Program::build("centre", |k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns").at_most(most_columns));
        let x = k.input("x", F32, [rows, columns]);
        k.output("y", F32, [rows, columns], x - x.mean(columns));
    })
}

pub fn run(device: &Device) -> Result<()> {
    // Each call picks a variant by its sizes, so one kernel is persistent for short rows and loops for long.
    let kernel = device.compile(&centre(1_000_000)?)?;
    for (columns, kind) in [(1000, "persistent"), (20_000, "looped")] {
        let values: Vec<f32> = (0..2 * columns).map(|i| (i % 97) as f32).collect();
        let x = Tensor::from_slice(device, &[2, columns], &values)?;
        let call = kernel.call().input("x", &x);
        let explanation = call.explain()?;
        println!("{columns} columns: {explanation}");
        ensure!(explanation.contains(&format!("{kind} XBLOCK")), "the kernel is not {kind}");
        let reference = call.reference()?;
        reference.check_outputs(&call.run()?)?;
        ensure!(reference.unconstrained("y")? == 0, "the bounds prove too little");
    }

    // Forcing is judged on what the program declares, so it fails at once and not on some later call.
    let persistent = Options::new().force_persistent();
    device.compile_with(&centre(16384)?, &persistent)?;
    match device.compile_with(&centre(16385)?, &persistent) {
        Err(error @ Error::NotPersistent { .. }) => println!("At most 16385 columns, forced: {error}"),
        other => bail!("forcing should have been refused, but gave {other:?}"),
    }
    Ok(())
}
