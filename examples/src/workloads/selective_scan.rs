//! Mamba's selective scan. Its states are summed as they are made, and never stored.

use anyhow::Result;
use warpfold::{BF16, F32, Program, ProgramError, ops};

use crate::harness::{Case, Cases, on_sample};

const STATES: usize = 16;

fn program(width: usize) -> Result<Program, ProgramError> {
    Program::build("selective_scan", |k| {
        let (time, channels, state) =
            (k.axis("time"), k.axis("channels").exactly(width), k.axis("state").exactly(STATES));
        let [x, step] = ["x", "step"].map(|name| k.input(name, BF16, [time, channels]));
        let [b, c] = ["b", "c"].map(|name| k.input(name, BF16, [time, state]));
        let decay = (step * k.input("a", F32, [channels, state])).exp();
        let h = ops::linear_recurrence(decay, step * x * b, 0.0, time);
        k.output("y", BF16, [time, channels], (h * c).sum(state));
    })
}

pub fn list_cases(cases: &mut Cases) -> Result<()> {
    cases.small(case(70, 6)?);
    cases.large(case(2048, 5120)?);
    Ok(())
}

fn case(steps: usize, width: usize) -> Result<Case> {
    let mut case = Case::new(format!("[{steps}, {width}, {STATES}]"), program(width)?, &[("time", steps)]);
    let (x, step) = (
        case.input("x", BF16, [steps, width], -1.0..1.0),
        case.input("step", BF16, [steps, width], 0.01..0.1),
    );
    let [b, c] = ["b", "c"].map(|name| case.input(name, BF16, [steps, STATES], -1.0..1.0));
    let a = case.input("a", F32, [width, STATES], -8.0..-0.5);
    case.output("y", BF16, [steps, width]);

    case.checked_by(move |found| {
        on_sample(width, |channel| {
            let mut h = [0.0; STATES];
            for t in 0..steps {
                let (x, step) = (x.at([t, channel]), step.at([t, channel]));
                h = std::array::from_fn(|s| {
                    (step * a.at([channel, s])).exp() * h[s] + step * x * b.at([t, s])
                });
                if t % 61 == 0 || t + 1 == steps {
                    found
                        .at("y", [t, channel])?
                        .cancelling(1.0)
                        .is_near([(0..STATES).map(|s| h[s] * c.at([t, s])).sum()])?;
                }
            }
            Ok(())
        })
    })
}
