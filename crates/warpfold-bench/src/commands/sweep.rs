//! `sweep`: times many schedules for each case, to fit the cost model to and to judge it by.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use warpfold::internals;
use warpfold::{Call, Kernel, Options, Stream};
use warpfold_bench::{Case, Declared, suite};
use warpfold_compile::{Compiler, Decision, VariantKey};

use super::{Choice, Given};
use crate::parallel::{self, guarded};
use crate::run::buffers::Buffers;
use crate::run::data::Data;
use crate::run::supervisor::{FAILURE, Run, report};
use crate::run::timing::{Method, Rig};

const COLUMNS: [&str; 5] = ["sizes", "rank", "microseconds", FAILURE, "schedule"];

/// A graph runs for about this long, within these counts of calls: more is steadier, and slower.
const GRAPH_US: f64 = 300.0;
const CALLS: (usize, usize) = (2, 64);
const REPLAYS: usize = 3;
/// A candidate whose one call takes twice the best time and this much more is not timed any further.
const HOPELESS_US: f64 = 300.0;
const SHOWN: usize = 3;
/// The neighbours that a round of climbing tries.
const NEIGHBOURS: usize = 16;

/// Times many schedules for each case of a suite, without checking their answers. Rank 0 is the default
#[derive(clap::Args)]
pub struct Sweep {
    #[command(flatten)]
    run: Run,
    /// Leaves every size unknown
    #[arg(long)]
    dynamic: bool,
    /// How many of the tuner's candidates to try, the model's best and a spread of the others. The launches of a
    /// plan share them by their time
    #[arg(long, value_name = "N", default_value_t = 50)]
    top: usize,
    /// Then tries the neighbours of the quickest plan so far, this many times over
    #[arg(long, value_name = "ROUNDS", default_value_t = 0)]
    climb: usize,
    /// Also tries what this file lists. A row is an op, a dtype, a shape and, last, the schedules of its
    /// launches with ; between them and - for the default
    #[arg(long, value_name = "FILE")]
    schedules: Option<PathBuf>,
}

/// The schedules of a call's launches, with the label of their case.
type Listed = (String, Given);

impl Sweep {
    pub fn run(&self) -> Result<()> {
        let listed = self.listed()?;
        let Some(worker) = self.run.worker()? else {
            let (mut entries, mut seen) = (self.run.entries()?, HashSet::new());
            entries.retain(|entry| seen.insert(entry.label()));
            return self.run.supervise(&entries, &COLUMNS);
        };
        let (data, stream) = (Data::new(worker.runnable()), worker.device.stream()?);
        let declared = if self.dynamic { Declared::Dynamic } else { Declared::Static };
        worker.each(|_, case| {
            let kernel = worker.device.compile_with(&case.program(declared), &Options::new().no_cache())?;
            let buffers = Buffers::new(&worker.device, case, &data)?;
            let (compiler, key) =
                (internals::compiler(&kernel), internals::variant(&buffers.call(&kernel, 0))?);
            let own =
                listed.iter().filter(|it| it.0 == case.to_string()).map(|it| it.1.choices(compiler, &key));
            let own = own.collect::<Result<Vec<_>>>()?;
            let field: Vec<Vec<Choice>> = [Vec::new()]
                .into_iter()
                .chain(own)
                .chain(self.candidates(&buffers.call(&kernel, 0))?)
                .collect();
            let mut race = Race {
                case,
                declared,
                kernel: &kernel,
                buffers: &buffers,
                stream: &stream,
                entries: Vec::new(),
            };
            let mut is_sound = race.run(&field)?;
            for _ in 0..self.climb {
                is_sound = is_sound && race.run(&race.neighbours(compiler, &key)?)?;
            }
            race.summarise();
            Ok(is_sound && race.quickest().is_some_and(|it| it.outcome.is_ok()))
        })
    }

    fn listed(&self) -> Result<Vec<Listed>> {
        let Some(path) = &self.schedules else { return Ok(Vec::new()) };
        self.run.keep_from_output(path)?;
        let read = |entry: suite::Entry| {
            let row = || format!("{}: {}", path.display(), entry.label());
            entry.case.clone().with_context(row)?;
            let text =
                entry.rest.iter().rfind(|cell| !cell.is_empty()).context("no schedule").with_context(row)?;
            Ok((entry.label(), Given::parse(text.split(';')).with_context(row)?))
        };
        suite::read(path)?.into_iter().map(read).collect()
    }

    fn candidates(&self, call: &Call<'_>) -> Result<Vec<Vec<Choice>>> {
        let decisions = internals::decisions(call)?;
        let (key, compiler) = (internals::variant(call)?, internals::compiler(internals::kernel(call)));
        let own: Vec<Choice> = decisions.iter().map(|it| Some(it.schedule)).collect();
        let launches = shares(&decisions, self.top);
        let of_launch = |&(launch, count): &(usize, usize)| {
            let all = compiler.candidates(&key, &own, launch)?;
            Ok(spread(&all[1..], count).map(|&it| [&own[..launch], &[Some(it)]].concat()).collect::<Vec<_>>())
        };
        Ok(parallel::map(&launches, of_launch).into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}

struct Compiled {
    kernel: Kernel,
    scratch_bytes: usize,
    choices: Vec<Choice>,
}

/// A plan that was tried, and its time if the device gives any.
struct Entry {
    choices: Vec<Choice>,
    outcome: Result<Option<f64>>,
}

impl Entry {
    fn time(&self) -> f64 {
        self.outcome.as_ref().map_or(f64::INFINITY, |time| time.unwrap_or(f64::MAX))
    }
}

/// The plans of one case, by their ranks.
struct Race<'a> {
    case: &'a Case,
    declared: Declared,
    kernel: &'a Kernel,
    buffers: &'a Buffers,
    stream: &'a Stream,
    entries: Vec<Entry>,
}

impl Race<'_> {
    fn quickest(&self) -> Option<&Entry> {
        self.entries.iter().min_by(|a, b| a.time().total_cmp(&b.time()))
    }

    /// Compiles all the plans before it times any, since the driver's compiler would disturb the clock. It says whether the
    /// device is still of use.
    fn run(&mut self, field: &[Vec<Choice>]) -> Result<bool> {
        let Race { case, kernel, buffers, stream, .. } = *self;
        let compiled = parallel::map(field, |choices| {
            let choices: Vec<Choice> = {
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
        let calls = ((GRAPH_US / case.limit()).ceil() as usize).clamp(CALLS.0, CALLS.1);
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
                    _ => rig.time(Method { calls, replays: REPLAYS, is_primed: true }).map(Some),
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

    /// A spread of the plans that differ from the quickest by one step in one launch, and that have not been tried.
    fn neighbours(&self, compiler: &Compiler, key: &VariantKey) -> Result<Vec<Vec<Choice>>> {
        let Some(Entry { choices, outcome: Ok(_) }) = self.quickest() else { return Ok(Vec::new()) };
        let mut field: Vec<Vec<Choice>> = Vec::new();
        for (launch, count) in shares(&compiler.decisions(key, choices)?, NEIGHBOURS) {
            let ways = compiler.launch(key, choices, launch)?.zip(choices[launch]);
            let mut plans: Vec<Vec<Choice>> = Vec::new();
            for schedule in ways.into_iter().flat_map(|(ways, own)| ways.neighbours(&own)) {
                let plan = [&choices[..launch], &[Some(schedule)]].concat();
                if !plans.contains(&plan) && self.entries.iter().all(|it| !it.choices.starts_with(&plan)) {
                    plans.push(plan);
                }
            }
            field.extend(spread(&plans[..plans.len() - plans.len() / 4], count).cloned());
        }
        Ok(field)
    }

    fn summarise(&self) {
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

/// Each launch with its part of some trials, which grows with its time.
fn shares(decisions: &[Decision], trials: usize) -> Vec<(usize, usize)> {
    let weights = || decisions.iter().map(|it| it.estimate.microseconds.sqrt());
    let total: f64 = weights().sum();
    weights().map(|weight| (trials as f64 * weight / total).round() as usize).enumerate().collect()
}

/// At most `count` of a list, which lie ever further apart.
fn spread<T>(all: &[T], count: usize) -> impl Iterator<Item = &T> {
    let count = count.min(all.len());
    (0..count).map(move |turn| &all[turn + (all.len() - count) * turn.pow(2) / (count - 1).max(1).pow(2)])
}

fn text_of(choices: &[Choice]) -> String {
    let text = |choice: &Choice| choice.map_or("-".into(), |schedule| schedule.to_string());
    if choices.is_empty() { "-".into() } else { choices.iter().map(text).collect::<Vec<_>>().join("; ") }
}
