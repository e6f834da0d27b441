//! Discounted returns: a recurrence that runs backwards, and starts afresh where an episode ends.

use anyhow::Result;
use warpfold::{F32, Program, ProgramError, ops};

use crate::harness::{Case, Cases, on_sample};

/// An episode ends where a step's health is below this.
const FATAL: f64 = 1.0 / 128.0;

fn program() -> Result<Program, ProgramError> {
    Program::build("returns", |k| {
        let (time, environments) = (k.axis("time"), k.axis("environments"));
        let [reward, health] = ["reward", "health"].map(|name| k.input(name, F32, [time, environments]));
        let discount = health.lt(FATAL).select(0.0, k.scalar("gamma", F32));
        k.output(
            "returns",
            F32,
            [time, environments],
            ops::linear_recurrence(discount, reward, 0.0, time.reversed()),
        );
    })
}

pub fn list_cases(cases: &mut Cases) -> Result<()> {
    cases.small(case(300, 10)?);
    cases.scaled(&[64, 8192], |environments| case(2048, environments))
}

fn case(steps: usize, environments: usize) -> Result<Case> {
    let lengths = [("time", steps), ("environments", environments)];
    let mut case = Case::new(format!("[{steps}, {environments}]"), program()?, &lengths);
    let [reward, health] =
        ["reward", "health"].map(|name| case.input(name, F32, [steps, environments], 0.0..1.0));
    case.output("returns", F32, [steps, environments]);
    let gamma = case.scalar("gamma", 0.96875);

    case.checked_by(move |found| {
        on_sample(environments, |e| {
            let mut later = 0.0;
            for t in (0..steps).rev() {
                later = reward.at([t, e]) + if health.at([t, e]) < FATAL { 0.0 } else { gamma * later };
                if t % 61 == 0 {
                    found.at("returns", [t, e])?.is_near([later])?;
                }
            }
            Ok(())
        })
    })
}
