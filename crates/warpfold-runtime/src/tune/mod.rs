//! The autotuner. It works on buffers of its own, and a candidate's failure costs only that candidate.

mod answer;
mod bench;
mod report;
mod search;

use std::time::{Duration, Instant};

use warpfold_compile::{Decision, VariantKey};
use warpfold_ir::graph::Condition;
use warpfold_ir::scalar::Scalar;

use self::bench::Bench;
pub use self::report::{Trial, TuneProgress, TuneReport};
use self::search::Search;
use crate::Error;
use crate::cache::Digest;
use crate::executable::Executable;
use crate::kernel::{Choices, Kernel, choices_as_text};

/// The most of the time left that one launch takes while others wait: light launches matter in short calls.
const LARGEST_SHARE: f64 = 0.8;
/// Stands for "no limit", where a larger budget would overflow the clock.
const LONGEST_BUDGET: Duration = Duration::from_secs(365 * 24 * 3600);

/// How to tune.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    /// After this long on a variant, no further candidate is tried.
    pub budget: Duration,
    /// Told of each candidate.
    pub progress: &'a dyn Fn(TuneProgress<'_>),
}

impl Kernel {
    /// Tunes each variant that dense calls within these conditions reach, at its typical size. One that
    /// has no such size keeps the default schedules.
    pub fn tune_dense(&self, within: &[Condition], effort: Effort<'_>) -> Result<Vec<TuneReport>, Error> {
        let scalars = self.signature().graph().scalars.values();
        let ones: Vec<u64> = scalars.map(|scalar| Scalar::int(scalar.dtype.widened(), 1).bits()).collect();
        let mut reports = Vec::new();
        for key in self.compiler().dense_variants(within)? {
            let typical = self.compiler().variant(&key).typical;
            if self.signature().check_lengths(&typical).is_ok() && self.compiler().classify(&typical) == key {
                reports.push(self.tune(&typical, &ones, effort)?);
            }
        }
        Ok(reports)
    }

    /// Tunes the variant of a checked call, at that call's sizes. Later calls use the winner.
    pub fn tune(&self, values: &[i64], scalars: &[u64], effort: Effort<'_>) -> Result<TuneReport, Error> {
        let (started, key) = (Instant::now(), self.compiler().classify(values));
        let _span = tracing::info_span!("tune", program = self.name(), variant = %key).entered();
        let names = self.signature().graph().lengths.iter().cloned();
        let mut report = TuneReport {
            variant: key.to_string(),
            lengths: names.zip(values.iter().map(|&length| length as usize)).collect(),
            schedules: Vec::new(),
            heuristic_time: None,
            best_time: None,
            trials: Vec::new(),
            cached: false,
            elapsed: Duration::ZERO,
        };
        let digest = self.digest(&key, ("tuning", self.backend().name(), values, effort.budget));
        let (choices, executable) = match self.recall(&key, digest) {
            Some(recalled) => {
                report.cached = true;
                recalled
            }
            None => {
                let bench = Bench::new(self, values, scalars)?;
                let mut search = Search::new(self, &key, &bench, started, effort.progress);
                self.tune_launches(&key, &mut search, started + effort.budget.min(LONGEST_BUDGET))?;
                let (choices, executable) = match search.best {
                    Some(best) => {
                        let choices = self.spelled_out(&key, &best.built.choices)?;
                        self.store(&key, &choices, &best.built.binary);
                        report.best_time = Some(best.time);
                        (choices, best.built.executable)
                    }
                    // A plan with no launches has nothing to try.
                    None if search.trials.is_empty() => (Choices::new(), self.build(&key, &Choices::new())?),
                    None => return Err(Error::NoCandidate(search.trials)),
                };
                self.remember(digest, &choices);
                (report.trials, report.heuristic_time) = (search.trials, search.heuristic_time);
                (choices, executable)
            }
        };
        self.adopt(&key, &choices, executable);
        report.schedules = choices_as_text(&choices).into_iter().flatten().collect();
        report.elapsed = started.elapsed();
        Ok(report)
    }

    /// Takes the launches in order of how long they should take, and shares the time out likewise.
    fn tune_launches(
        &self,
        key: &VariantKey,
        search: &mut Search<'_>,
        deadline: Instant,
    ) -> Result<(), Error> {
        let (mut done, time) = (Vec::new(), |decision: &Decision| decision.estimate.microseconds);
        loop {
            let decisions = self.compiler().decisions(key, &search.choices())?;
            let waiting: Vec<(usize, &Decision)> =
                decisions.iter().enumerate().filter(|(launch, _)| !done.contains(launch)).collect();
            let Some(&(launch, heaviest)) = waiting.iter().min_by(|a, b| time(b.1).total_cmp(&time(a.1)))
            else {
                return Ok(());
            };
            let total: f64 = waiting.iter().map(|(_, decision)| time(decision)).sum();
            let share = if waiting.len() == 1 { 1.0 } else { (time(heaviest) / total).min(LARGEST_SHARE) };
            let now = Instant::now();
            if now >= deadline && search.best.is_some() {
                return Ok(());
            }
            search.tune_launch(launch, now + deadline.saturating_duration_since(now).mul_f64(share))?;
            done.push(launch);
        }
    }

    /// Names every launch's schedule, so that a tuning file does not depend on the cost model.
    fn spelled_out(&self, key: &VariantKey, choices: &Choices) -> Result<Choices, Error> {
        Ok(self.compiler().decisions(key, choices)?.iter().map(|decision| Some(decision.schedule)).collect())
    }

    fn remember(&self, digest: Digest, choices: &Choices) {
        if let Some(cache) = &self.settings().cache {
            cache.write(
                digest,
                choices_as_text(choices).into_iter().flatten().collect::<Vec<_>>().join("\n").as_bytes(),
            );
        }
    }

    fn recall(&self, key: &VariantKey, digest: Digest) -> Option<(Choices, Executable)> {
        let text = String::from_utf8(self.settings().cache.as_ref()?.read(digest)?).ok()?;
        let choices: Choices = text.lines().map(|line| line.parse().ok().map(Some)).collect::<Option<_>>()?;
        let executable = self.build(key, &choices).ok()?;
        Some((choices, executable))
    }
}
