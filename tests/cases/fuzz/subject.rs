//! One random case, and all that is asked of it.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use warpfold::{Device, Program, internals};
use warpfold_compile::{Compiler, Schedule, VariantKey};
use warpfold_ir::scalar::Scalar;
use warpfold_ir::target::Target;

use super::arguments::{Arguments, Scope};
use super::program::Generator;
use super::source::Source;
use crate::harness::schedules::{self, Choices};
use crate::harness::{Case, Layout, Trial, device_for, guarded, on_gpu};

/// On the simulator, one program in this many is also turned into PTX, which takes longer than the rest.
const PTX_PERIOD: u64 = 16;
/// One plan in this many starts with one of the tuner's candidates, whose tiles are of a real size.
const CANDIDATE_PERIOD: u32 = 8;

pub struct Subject {
    pub case: Case,
    batch_invariant: bool,
}

pub struct Failure {
    pub choices: Choices,
    pub text: String,
}

#[derive(Default)]
pub struct Coverage {
    pub schedules: Vec<Schedule>,
    pub elements: u64,
    pub tight_elements: u64,
    pub is_constrained: bool,
}

impl Subject {
    pub fn of(case: Case) -> Subject {
        Subject { case, batch_invariant: false }
    }

    /// `None` if the language refuses the program, or it is too much work.
    pub fn draw(source: &mut Source) -> Result<Option<Subject>, Failure> {
        let target = if source.one_in(2) { source.pick(&Target::ALL) } else { Target::H100 };
        // With few SMs, small inputs are scheduled as large ones are, and a block makes many visits.
        let target = Target { sm_count: source.pick(&[target.sm_count, 1, 2, 5]), ..target };
        let (precise, batch_invariant, looped) = (source.one_in(8), source.one_in(8), source.one_in(20));
        let mut arguments = Arguments::default();
        let program = guarded(|| {
            Ok(Program::build("fuzz", |k| arguments = Generator::new(Scope::new(k, source)).finish()))
        });
        let Ok(program) = program.map_err(|text| Failure { choices: Vec::new(), text })? else {
            return Ok(None);
        };

        let Some(case) = arguments.case(program) else { return Ok(None) };
        let case = Case { target: (!on_gpu()).then_some(target), ..case };
        let case = case.precise(precise).options(|options| {
            if looped { options.force_looped() } else { options }.batch_invariant(batch_invariant)
        });
        Ok(Some(Subject { case, batch_invariant }))
    }

    /// Runs under the default schedules and under random schedules, or else under `only` if that is legal.
    pub fn run(&self, seed: u64, only: Option<&Choices>) -> Result<Coverage, Failure> {
        let case = &self.case;
        let fail = |choices: &Choices, text: String| Failure {
            choices: choices.clone(),
            text: format!("{:?}{case}\n{:?}\n{text}", case.program, case.options),
        };
        let early = |text| fail(&Vec::new(), text);
        let device = device_for(case);
        let trial = Trial::new(case).map_err(early)?;
        let (kernel, key) = trial.variant(&device).map_err(early)?;
        let compiler = internals::compiler(&kernel);
        let plans = match only {
            Some(choices)
                if matches!(guarded(|| Ok(compiler.decisions(&key, choices).is_err())), Ok(true)) =>
            {
                vec![]
            }
            Some(choices) => vec![choices.clone()],
            None => vec![Vec::new(), random_plan(compiler, &key, seed).map_err(early)?],
        };

        let mut coverage =
            Coverage { is_constrained: trial.require_constrained().is_ok(), ..Coverage::default() };
        for choices in &plans {
            let fail =
                |text| fail(choices, format!("under {}: {text}", schedules::show(compiler, &key, choices)));
            let written = trial.run(&device, choices).map_err(fail)?;
            if self.batch_invariant {
                self.check_invariance(&device, &written).map_err(fail)?;
            }
            if device.is_simulator() && seed.is_multiple_of(PTX_PERIOD) {
                guarded(|| emit(compiler, &key, choices, &device)).map_err(fail)?;
            }
            coverage
                .schedules
                .extend(compiler.decisions(&key, choices).unwrap().iter().map(|it| it.schedule));
        }
        for expected in trial.expected.iter().flatten() {
            coverage.elements += 1;
            let bound = expected.bound();
            coverage.tight_elements +=
                u64::from(bound == 0.0 || bound <= expected.value().as_float().abs() / 100.0);
        }
        Ok(coverage)
    }

    /// The same numbers, laid out densely and under the default schedules, must give the same bits.
    fn check_invariance(&self, device: &Device, written: &[Vec<Scalar>]) -> Result<(), String> {
        let mut dense = self.case.clone();
        dense.layouts.retain(|_, layout: &mut Layout| layout.repeats());
        let others = Trial::new(&dense)?.run(device, &[])?;
        let mut pairs = written.iter().flatten().zip(others.iter().flatten());
        match pairs.find(|(a, b)| a != b && !(a.as_float().is_nan() && b.as_float().is_nan())) {
            Some((found, other)) => {
                Err(format!("{found} is {other} in a dense layout, though batch invariant"))
            }
            None => Ok(()),
        }
    }
}

fn random_plan(compiler: &Compiler, key: &VariantKey, seed: u64) -> Result<Choices, String> {
    let (rng, mut choices) = (&mut SmallRng::seed_from_u64(seed), Vec::new());
    if rng.random_ratio(1, CANDIDATE_PERIOD) {
        let candidates = guarded(|| compiler.candidates(key, &[], 0).map_err(|error| error.to_string()))?;
        choices.extend(candidates.choose(rng).copied().map(Some));
    }
    while let Some(schedule) = schedules::any(compiler, key, &choices, rng)? {
        choices.push(Some(schedule));
    }
    Ok(choices)
}

fn emit(compiler: &Compiler, key: &VariantKey, choices: &Choices, device: &Device) -> Result<(), String> {
    let target = internals::backend(device).target();
    for launch in compiler.plan(key, choices).map_err(|error| error.to_string())?.launches {
        warpfold_llvm::emit(&launch.kernel, &target).map_err(|error| error.to_string())?;
    }
    Ok(())
}
