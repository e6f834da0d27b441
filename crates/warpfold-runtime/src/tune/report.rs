//! What the tuner tells its caller.

use std::fmt;
use std::time::Duration;

use warpfold_ir::Shown;

/// One candidate schedule, and how it fared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// Which launch of the plan the schedule is for, counted from 0.
    pub launch: usize,
    /// The schedule, as a tuning file writes it.
    pub schedule: String,
    /// The time of a whole call with this schedule, or why it was skipped.
    pub outcome: Result<Duration, String>,
}

/// How far tuning has come. The callback gets one after each candidate.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TuneProgress<'a> {
    /// The candidate that was just tried.
    pub trial: &'a Trial,
    /// How many candidates of this launch have been tried.
    pub tried: usize,
    /// How many it has. The budget may end before the last.
    pub candidates: usize,
    /// The time spent on this variant so far.
    pub elapsed: Duration,
}

/// What tuning one variant found. It prints as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TuneReport {
    /// The variant, as a tuning file writes it.
    pub variant: String,
    /// The lengths that it was tuned at.
    pub lengths: Vec<(String, usize)>,
    /// The schedule of each launch that is now in use.
    pub schedules: Vec<String>,
    /// The time of a call with the default schedules, if they were timed.
    pub heuristic_time: Option<Duration>,
    /// The time of a call with [`Self::schedules`], if they were timed.
    pub best_time: Option<Duration>,
    /// Every candidate that was tried, in order.
    pub trials: Vec<Trial>,
    /// Whether the result came from the disk cache, with nothing timed.
    pub cached: bool,
    /// How long tuning took.
    pub elapsed: Duration,
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "launch {}  {}  ", self.launch, self.schedule)?;
        match &self.outcome {
            Ok(time) => write!(f, "{time:.2?}"),
            Err(reason) => write!(f, "skipped: {}", Shown(reason)),
        }
    }
}

impl fmt::Display for TuneReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "variant {}", self.variant)?;
        self.lengths.iter().try_for_each(|(name, length)| write!(f, " {}={length}", Shown(name)))?;
        match self.cached {
            true => writeln!(f, ": from the cache")?,
            false => writeln!(f, ": {} candidates in {:.2?}", self.trials.len(), self.elapsed)?,
        }
        self.trials.iter().try_for_each(|trial| writeln!(f, "  {trial}"))?;
        for (label, time) in [("heuristic", self.heuristic_time), ("best", self.best_time)] {
            time.iter().try_for_each(|time| writeln!(f, "{label}: {time:.2?}"))?;
        }
        self.schedules
            .iter()
            .enumerate()
            .try_for_each(|(launch, schedule)| writeln!(f, "launch {launch}: {schedule}"))
    }
}
