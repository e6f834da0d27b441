//! Two dependent reductions, and the maths around them, make one kernel.

use anyhow::{Result, ensure};
use warpfold::{Device, F32, Program, Tensor};

pub fn run(device: &Device) -> Result<()> {
    let program = Program::build("softmax", |k| {
        // Neither length is declared, so this one program serves every shape.
        let (rows, columns) = (k.axis("rows"), k.axis("columns"));
        let x = k.input("x", F32, [rows, columns]);
        // The maximum varies along `rows` alone. Values broadcast by axis, so it needs no reshaping.
        let e = (x - x.max(columns)).exp();
        k.output("p", F32, [rows, columns], e / e.sum(columns));
    })?;
    let kernel = device.compile(&program)?;

    let scores = [[0.0, 0.0, 3f32.ln()], [1000.0, f32::NEG_INFINITY, 1000.0]];
    let x = Tensor::from_slice(device, &[2, 3], scores.as_flattened())?;
    let outputs = kernel.call().input("x", &x).run()?;
    println!("p = {}", outputs["p"]);

    let expected = [0.2, 0.2, 0.6, 0.5, 0.0, 0.5];
    for (found, expected) in outputs["p"].to_vec::<f32>()?.into_iter().zip(expected) {
        ensure!((found - expected).abs() <= 1e-6 * expected, "found {found} for {expected}");
    }
    ensure!(outputs.launches() == 1, "it took {} launches", outputs.launches());

    // Strides come with the call. A transposed view gives the softmax of each column, with no copy.
    let transposed = x.transpose(0, 1)?;
    let call = kernel.call().input("x", &transposed);
    let reference = call.reference()?;
    ensure!(reference.unconstrained("p")? == 0, "the bounds prove too little");
    Ok(reference.check_outputs(&call.run()?)?)
}
