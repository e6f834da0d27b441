//! The gradients of random programs, held to finite differences of the reference, and then run like any other program.

use warpfold::{F64, Program};

use super::arguments::Arguments;
use super::smooth::Smooth;
use super::source::Source;
use super::subject::Subject;
use crate::harness::{Case, Trial, guarded, on_gpu};

/// One program in this many also runs on the simulator, which takes far longer than the reference.
const DEVICE_PERIOD: u64 = 8;
const STEP: f64 = 1e-6;
const TOLERANCE: f64 = 1e-6;

#[test]
fn random_gradients() {
    super::for_each_seed(120, |seed| {
        let Some(case) = guarded(|| Ok(draw(&mut Source::random(seed))))? else { return Ok(false) };
        let is_smooth = agrees_with_differences(&case).map_err(|text| format!("{:?}{text}", case.program))?;
        if on_gpu() || seed.is_multiple_of(DEVICE_PERIOD) {
            Subject::of(case.scalar("step", 0.0)).run(seed, None).map_err(|failure| failure.text)?;
        }
        Ok(is_smooth)
    });
}

/// A program that gives its `loss`, and that loss's `slope` as its inputs move, both from their gradients and from that of the step.
fn draw(source: &mut Source) -> Option<Case> {
    let mut arguments = Arguments::default();
    let program = Program::build("gradients", |k| {
        let mut maths = Smooth::new(k, source);
        let ((y, axes), dy) = maths.result();
        k.output("loss", F64, [], (y * dy).sum(axes));
        k.output("slope", F64, [], k.gradient(y, dy, [maths.step])[0]);
        for (number, ((x, axes), _)) in maths.inputs.iter().enumerate() {
            k.output(format!("gradient {number}"), F64, axes, k.gradient(y, dy, [*x])[0]);
        }
        arguments = maths.arguments;
    });
    arguments.case(program.ok()?)
}

/// `false` where the loss has a kink or a jump so near that its differences mean nothing.
fn agrees_with_differences(case: &Case) -> Result<bool, String> {
    let at = |step: f64, output: &str| {
        Trial::new(&case.clone().scalar("step", step))
            .map(|trial| trial.expected_of(output)[0].value().as_float())
    };
    let (before, loss, after, slope) =
        (at(-STEP, "loss")?, at(0.0, "loss")?, at(STEP, "loss")?, at(0.0, "slope")?);
    let (difference, scale) = ((after - before) / (2.0 * STEP), 1.0 + loss.abs());
    let allowed = TOLERANCE * (scale + difference.abs());
    // A slight kink passes for curvature, but the difference over half the step shows it.
    let nearer = (at(STEP / 2.0, "loss")? - at(-STEP / 2.0, "loss")?) / STEP;
    let is_smooth = ((after - loss) - (loss - before)).abs() <= STEP * 1e-3 * (scale + difference.abs())
        && (nearer - difference).abs() <= allowed;
    if is_smooth && ((slope - difference).abs() > allowed || slope.is_nan()) {
        return Err(format!("the slope is {slope}, and the finite difference {difference}"));
    }
    Ok(is_smooth)
}
