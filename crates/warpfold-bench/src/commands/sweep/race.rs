//! Times the plans of one case, and reports each.

use anyhow::Result;
use warpfold::{Kernel, Stream, internals};
use warpfold_bench::{Case, Declared};

use super::field::{self, Plan};
use crate::commands::Choice;
use crate::parallel::{self, guarded};
use crate::run::buffers::Buffers;
use crate::run::supervisor::{FAILURE, report};
use crate::run::timing::{Method, Rig};

/// A graph runs for about this long, within these counts of calls: more is steadier, and slower.
const GRAPH_US: f64 = 300.0;
const CALLS: (usize, usize) = (2, 64);
const REPLAYS: usize = 3;
/// A candidate whose one call takes twice the best time and this much more is not timed any further.
const HOPELESS_US: f64 = 300.0;
const SHOWN: usize = 3;

struct Compiled {
    kernel: Kernel,
    scratch_bytes: usize,
    choices: Plan,
}

/// A plan that was tried, and its time if the device gives any.
struct Entry {
    choices: Plan,
    outcome: Result<Option<f64>>,
}

impl Entry {
    fn time(&self) -> f64 {
        self.outcome.as_ref().map_or(f64::INFINITY, |time| time.unwrap_or(f64::MAX))
    }
}

/// The plans of one case, by their ranks.
pub struct Race<'a> {
    case: &'a Case,
    declared: Declared,
    kernel: &'a Kernel,
    buffers: &'a Buffers,
    stream: &'a Stream,
    entries: Vec<Entry>,
}

impl<'a> Race<'a> {
    pub fn new(
        case: &'a Case,
        declared: Declared,
        kernel: &'a Kernel,
        buffers: &'a Buffers,
        stream: &'a Stream,
    ) -> Race<'a> {
        Race { case, declared, kernel, buffers, stream, entries: Vec::new() }
    }

    pub fn has_winner(&self) -> bool {
        self.quickest().is_some_and(|it| it.outcome.is_ok())
    }

    fn quickest(&self) -> Option<&Entry> {
        self.entries.iter().min_by(|a, b| a.time().total_cmp(&b.time()))
    }

    /// Compiles all the plans before it times any, since the driver's compiler would disturb the clock. It says whether the
    /// device is still of use.
    pub fn run(&mut self, field: &[Plan]) -> Result<bool> {
        let Race { case, kernel, buffers, stream, .. } = *self;
        let compiled = parallel::map(field, |choices| {
            let choices: Plan = {
                let key = internals::variant(&buffers.call(kernel, 0))?;
                internals::compiler(kernel)
                    .decisions(&key, choices)?
                    .iter()
                    .map(|it| Some(it.schedule))
                    .collect()
            };
            let kernel = internals::with_schedules(kernel, &choices)?;
            let scratch_bytes = buffers.call(&kernel, 0).scratch_bytes()?;
            Ok(Compiled { kernel, scratch_bytes, choices })
        });
        let scratch =
            &buffers.scratch(compiled.iter().flatten().map(|it| it.scratch_bytes).max().unwrap_or(0))?;
        // A case that arithmetic binds takes far longer than its limit.
        let calls =
            |once: f64| ((GRAPH_US / case.limit().max(once / 4.0)).ceil() as usize).clamp(CALLS.0, CALLS.1);
        for (given, compiled) in field.iter().zip(compiled) {
            let choices = compiled.as_ref().map_or(given, |it| &it.choices).clone();
            let best = self.quickest().map_or(f64::INFINITY, Entry::time);
            let outcome = guarded(|| {
                let rig = Rig { kernel: &compiled?.kernel, buffers, scratch, stream };
                if stream.device().is_simulator() {
                    return rig.run_once().map(|()| None);
                }
                match rig.time_once()? {
                    once if once > 2.0 * best + HOPELESS_US => Ok(Some(once)),
                    once => {
                        rig.time(Method { calls: calls(once), replays: REPLAYS, is_primed: true }).map(Some)
                    }
                }
            });
            let mut cells = vec![
                ("sizes", self.declared.to_string()),
                ("rank", self.entries.len().to_string()),
                ("schedule", text_of(&choices)),
            ];
            cells.extend(match &outcome {
                Ok(time) => time.map(|time| ("microseconds", format!("{time:.2}"))),
                Err(error) => Some((FAILURE, format!("{error:#}"))),
            });
            report(&cells)?;
            let is_spoiled = outcome.is_err() && stream.device().synchronize().is_err();
            self.entries.push(Entry { choices, outcome });
            if is_spoiled {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Runs some untried neighbours of the quickest plan.
    pub fn climb(&mut self) -> Result<bool> {
        let Some(Entry { choices, outcome: Ok(_) }) = self.quickest() else { return Ok(true) };
        let key = internals::variant(&self.buffers.call(self.kernel, 0))?;
        let is_new = |plan: &Plan| self.entries.iter().all(|it| !it.choices.starts_with(plan));
        let field = field::neighbours(internals::compiler(self.kernel), &key, choices, is_new)?;
        self.run(&field)
    }

    pub fn summarise(&self) {
        let Race { case, entries, .. } = self;
        let failures = || entries.iter().filter_map(|it| Some((&it.choices, it.outcome.as_ref().err()?)));
        eprintln!(
            "{case}: limit {:.2} us, {} schedules, {} failed",
            case.limit(),
            entries.len(),
            failures().count()
        );
        let mut timed: Vec<(usize, &Entry)> =
            entries.iter().enumerate().filter(|it| matches!(it.1.outcome, Ok(Some(_)))).collect();
        timed.sort_by(|a, b| (a.0 > 0).cmp(&(b.0 > 0)).then(a.1.time().total_cmp(&b.1.time())));
        for (rank, entry) in timed.into_iter().take(1 + SHOWN) {
            let name = if rank == 0 { "default".into() } else { format!("rank {rank}") };
            eprintln!("  {name:<9} {:8.2}  {}", entry.time(), text_of(&entry.choices));
        }
        if let Some((choices, error)) = failures().next_back() {
            eprintln!("  last failure: {}: {error:#}", text_of(choices));
        }
    }
}

fn text_of(choices: &[Choice]) -> String {
    let text = |choice: &Choice| choice.map_or("-".into(), |schedule| schedule.to_string());
    if choices.is_empty() { "-".into() } else { choices.iter().map(text).collect::<Vec<_>>().join("; ") }
}
