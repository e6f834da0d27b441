//! The search for one variant's schedules, a launch at a time.
//!
//! A launch's candidates are taken in batches, the most promising first. A batch is compiled and loaded on all
//! cores, and only then checked and timed, so that neither the driver's locks nor busy cores disturb a timing.
//! The quickest few then race the incumbent, which is only replaced by a clear winner.

use std::time::{Duration, Instant};

use warpfold_compile::{Schedule, VariantKey};
use warpfold_ir::plan::Plan;

use super::bench::{Answer, Bench, Runner};
use super::{Trial, TuneProgress};
use crate::backend::BackendError;
use crate::executable::{Binary, Executable};
use crate::kernel::{Choices, Kernel};
use crate::{Error, work};

/// More would keep the cores busier, and hold more kernels loaded at once.
const BATCH_PER_CORE: usize = 2;
/// More would rescue a candidate that had one unlucky timing, and make the final race longer.
const FINALISTS: usize = 5;
/// More would make the final race steadier, and longer.
const ROUNDS: usize = 7;
/// A gain below this share is taken for noise even when the timings are steady.
const LEAST_GAIN: f64 = 0.004;

/// A candidate that works.
pub(super) struct Contender {
    pub(super) built: Built,
    pub(super) time: Duration,
    runner: Runner,
}

/// A candidate that is compiled and loaded.
pub(super) struct Built {
    pub(super) choices: Choices,
    pub(super) binary: Binary,
    pub(super) executable: Executable,
    plan: Plan,
}

impl Built {
    /// Shares the kernels that `earlier` also has.
    fn new(
        kernel: &Kernel,
        key: &VariantKey,
        choices: Choices,
        earlier: Option<&Built>,
    ) -> Result<Built, Error> {
        let (plan, binary) = kernel.compile(key, &choices, earlier.map(|it| (&it.plan, &it.binary)))?;
        let executable = binary.load(&**kernel.backend(), earlier.map(|it| (&it.binary, &it.executable)))?;
        Ok(Built { choices, binary, executable, plan })
    }
}

/// Why a candidate is out.
enum Failure {
    Skipped(String),
    /// The device can no longer be trusted.
    Fatal(String),
}

pub(super) struct Search<'a> {
    kernel: &'a Kernel,
    key: &'a VariantKey,
    bench: &'a Bench<'a>,
    started: Instant,
    progress: &'a dyn Fn(TuneProgress<'_>),
    /// The answer of the first candidate that ran: the default, unless that failed.
    expected: Option<Answer>,
    /// The time that each candidate of the last batch took, from compiling to timing.
    pace: Duration,
    pub(super) trials: Vec<Trial>,
    pub(super) heuristic_time: Option<Duration>,
    pub(super) best: Option<Contender>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        kernel: &'a Kernel,
        key: &'a VariantKey,
        bench: &'a Bench<'a>,
        started: Instant,
        progress: &'a dyn Fn(TuneProgress<'_>),
    ) -> Search<'a> {
        let trials = Vec::new();
        Search {
            kernel,
            key,
            bench,
            started,
            progress,
            expected: None,
            pace: Duration::ZERO,
            trials,
            heuristic_time: None,
            best: None,
        }
    }

    pub(super) fn choices(&self) -> Choices {
        self.best.as_ref().map(|best| best.built.choices.clone()).unwrap_or_default()
    }

    /// Tries the schedules of one launch until the deadline, or past it while none has worked.
    pub(super) fn tune_launch(&mut self, launch: usize, deadline: Instant) -> Result<(), Error> {
        let (kernel, key, current) = (self.kernel, self.key, self.choices());
        let schedules = kernel.compiler().candidates(key, &current, launch)?;
        let mut tally = (0, schedules.len());
        let Some((&default, mut rivals)) = schedules.split_first() else { return Ok(()) };
        if self.trials.is_empty() {
            let began = Instant::now();
            let built = guarded(|| Built::new(kernel, key, current.clone(), None));
            self.best = self.examine(launch, default, built, &mut tally)?;
            (self.heuristic_time, self.pace) = (self.best.as_ref().map(|best| best.time), began.elapsed());
        }

        let mut finalists: Vec<Contender> = Vec::new();
        while !rivals.is_empty()
            && (Instant::now() < deadline || (self.best.is_none() && finalists.is_empty()))
        {
            let began = Instant::now();
            let batch;
            (batch, rivals) = rivals.split_at(self.batch_size(deadline).min(rivals.len()));
            let earlier = self.best.as_ref().map(|best| &best.built);
            let built = work::side_by_side(batch, |&schedule| {
                guarded(|| {
                    Built::new(kernel, key, with_choice(kernel, key, &current, launch, schedule), earlier)
                })
            });
            for (&schedule, built) in batch.iter().zip(built) {
                finalists.extend(self.examine(launch, schedule, built, &mut tally)?);
                finalists.sort_by_key(|finalist| finalist.time);
                finalists.truncate(FINALISTS);
            }
            self.pace = began.elapsed() / batch.len() as u32;
        }
        self.race(launch, finalists)
    }

    /// As many candidates as fill half of the time left, since later ones may be slower to compile.
    fn batch_size(&self, deadline: Instant) -> usize {
        let fitting = deadline.saturating_duration_since(Instant::now()).div_duration_f64(2 * self.pace);
        (fitting as usize).clamp(1, BATCH_PER_CORE * work::core_count())
    }

    /// Checks and times a candidate, and records how it fared.
    fn examine(
        &mut self,
        launch: usize,
        schedule: Schedule,
        built: Result<Built, Failure>,
        (tried, candidates): &mut (usize, usize),
    ) -> Result<Option<Contender>, Error> {
        let bench = self.bench;
        let contender = built.and_then(|built| {
            let runner = guarded(|| bench.runner(built.executable.clone()))?;
            let answer = guarded(|| bench.answer(&runner))?;
            if let Some(fault) = self.expected.as_ref().and_then(|expected| bench.fault_in(&answer, expected))
            {
                return Err(Failure::Skipped(fault));
            }
            let time = guarded(|| bench.time(&runner))?;
            self.expected.get_or_insert(answer);
            Ok(Contender { built, runner, time })
        });
        let outcome = match &contender {
            Ok(contender) => Ok(contender.time),
            Err(Failure::Skipped(reason)) => Err(reason.clone()),
            Err(Failure::Fatal(reason)) => return Err(stopped_by(launch, schedule, reason)),
        };
        let trial = Trial { launch, schedule: schedule.to_string(), outcome };
        tracing::debug!(%trial);
        *tried += 1;
        let elapsed = self.started.elapsed();
        (self.progress)(TuneProgress { trial: &trial, tried: *tried, candidates: *candidates, elapsed });
        self.trials.push(trial);
        Ok(contender.ok())
    }

    /// Times the incumbent and the finalists in turns, so that drift in the clocks falls on all alike.
    fn race(&mut self, launch: usize, finalists: Vec<Contender>) -> Result<(), Error> {
        let mut field: Vec<(Contender, Vec<Duration>)> =
            self.best.take().into_iter().chain(finalists).map(|contender| (contender, Vec::new())).collect();
        for _ in 0..ROUNDS {
            for (contender, times) in &mut field {
                match guarded(|| self.bench.time(&contender.runner)) {
                    Ok(time) => times.push(time),
                    Err(Failure::Skipped(_)) => {}
                    Err(Failure::Fatal(reason)) => {
                        let decisions =
                            self.kernel.compiler().decisions(self.key, &contender.built.choices)?;
                        return Err(stopped_by(launch, decisions[launch].schedule, &reason));
                    }
                }
            }
        }
        field.retain(|(_, times)| times.len() == ROUNDS);
        for (contender, times) in &mut field {
            times.sort();
            contender.time = times[ROUNDS / 2];
            if contender.built.choices.is_empty() {
                self.heuristic_time = Some(contender.time);
            }
        }
        let times: Vec<&[Duration]> = field.iter().map(|(_, times)| &times[..]).collect();
        self.best = winner(&times).map(|position| field.swap_remove(position).0);
        Ok(())
    }
}

/// Which of some sorted timings wins. The first keeps its place unless beaten by more than its own spread.
fn winner(field: &[&[Duration]]) -> Option<usize> {
    let median = |position: usize| field[position][ROUNDS / 2];
    let quickest = (0..field.len()).min_by_key(|&position| median(position))?;
    let spread = (field[0][ROUNDS * 3 / 4] - field[0][ROUNDS / 4]) / 2;
    let noise = spread.max(median(0).mul_f64(LEAST_GAIN));
    Some(if median(quickest) + noise < median(0) { quickest } else { 0 })
}

/// Changes one launch's schedule. That can change the later launches, whose choices then lapse.
fn with_choice(
    kernel: &Kernel,
    key: &VariantKey,
    current: &Choices,
    launch: usize,
    schedule: Schedule,
) -> Choices {
    let mut choices = current.clone();
    choices.resize(choices.len().max(launch + 1), None);
    choices[launch] = Some(schedule);
    if choices.len() > launch + 1 && kernel.compiler().decisions(key, &choices).is_err() {
        choices.truncate(launch + 1);
    }
    choices
}

fn guarded<T>(step: impl FnOnce() -> Result<T, Error>) -> Result<T, Failure> {
    work::guarded(step).map_err(Failure::Skipped)?.map_err(|error| match error {
        Error::Backend(BackendError::Fault(reason)) => Failure::Fatal(reason),
        other => Failure::Skipped(other.to_string()),
    })
}

fn stopped_by(launch: usize, schedule: Schedule, reason: &str) -> Error {
    BackendError::Fault(format!("tuning stopped at the candidate `{schedule}` of launch {launch}: {reason}"))
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_incumbent_stays_unless_beaten_by_more_than_noise() {
        let around = |median: u64, step: u64| -> Vec<Duration> {
            (0..ROUNDS as u64).map(|round| Duration::from_nanos(median + step * round - step * 3)).collect()
        };
        assert_eq!(winner(&[&around(10_000, 0), &around(9_990, 0)]), Some(0));
        assert_eq!(winner(&[&around(10_000, 0), &around(9_900, 0), &around(9_800, 0)]), Some(2));
        assert_eq!(winner(&[&around(10_000, 200), &around(9_800, 0)]), Some(0));
        assert_eq!(winner(&[]), None);
    }
}
