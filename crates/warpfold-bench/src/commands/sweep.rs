//! `sweep`: times many schedules for each case, to fit the cost model to and to judge it by.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use warpfold::internals;
use warpfold::{Call, Kernel, Options, Stream};
use warpfold_bench::{Case, Declared, suite};

use super::{Choice, Given, schedules};
use crate::parallel::{self, guarded};
use crate::run::buffers::Buffers;
use crate::run::data::Data;
use crate::run::supervisor::{FAILURE, Run, report};
use crate::run::timing::{Method, Rig};

const COLUMNS: [&str; 5] = ["sizes", "rank", "microseconds", FAILURE, "schedule"];

/// A graph runs for about this long, within these counts of calls: more is steadier, and slower.
const GRAPH_US: f64 = 500.0;
const CALLS: (usize, usize) = (3, 64);
const REPLAYS: usize = 3;
/// A candidate whose one call takes twice the best time and this much more is not timed any further.
const HOPELESS_US: f64 = 300.0;
const SHOWN: usize = 3;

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
            race(case, declared, &kernel, &buffers, &stream, &field)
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
        let (own, total): (Vec<Choice>, f64) = (
            decisions.iter().map(|it| Some(it.schedule)).collect(),
            decisions.iter().map(|it| it.estimate.microseconds.sqrt()).sum(),
        );
        let launches: Vec<(usize, f64)> =
            decisions.iter().map(|it| it.estimate.microseconds.sqrt() / total).enumerate().collect();
        let of_launch = |&(launch, share): &(usize, f64)| {
            let all = compiler.candidates(&key, &own, launch)?;
            let count = ((self.top as f64 * share).round() as usize).min(all.len() - 1);
            // The ranks lie ever further apart.
            let rank = |turn: usize| turn + (all.len() - 1 - count) * turn.pow(2) / count.pow(2);
            Ok((1..=count)
                .map(|turn| [&own[..launch], &[Some(all[rank(turn)])]].concat())
                .collect::<Vec<_>>())
        };
        Ok(parallel::map(&launches, of_launch).into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}

struct Compiled {
    kernel: Kernel,
    scratch_bytes: usize,
    schedules: String,
}

/// Compiles all the candidates before it times any, since the driver's compiler would disturb the clock.
fn race(
    case: &Case,
    declared: Declared,
    kernel: &Kernel,
    buffers: &Buffers,
    stream: &Stream,
    field: &[Vec<Choice>],
) -> Result<bool> {
    let compiled = parallel::map(field, |choices| {
        let kernel = internals::with_schedules(kernel, choices)?;
        let call = buffers.call(&kernel, 0);
        let (scratch_bytes, schedules) = (call.scratch_bytes()?, schedules(&call)?.join("; "));
        drop(call);
        Ok(Compiled { kernel, scratch_bytes, schedules })
    });
    let scratch =
        &buffers.scratch(compiled.iter().flatten().map(|it| it.scratch_bytes).max().unwrap_or(0))?;
    let calls = ((GRAPH_US / case.limit()).ceil() as usize).clamp(CALLS.0, CALLS.1);

    let (mut times, mut best, mut failures) = (Vec::new(), f64::INFINITY, Vec::new());
    for (rank, (choices, compiled)) in field.iter().zip(compiled).enumerate() {
        let schedules = compiled.as_ref().map_or_else(|_| text_of(choices), |it| it.schedules.clone());
        let outcome = guarded(|| {
            let rig = Rig { kernel: &compiled?.kernel, buffers, scratch, stream };
            if stream.device().is_simulator() {
                return rig.run_once().map(|()| None);
            }
            match rig.time_once()? {
                once if once > 2.0 * best + HOPELESS_US => Ok(Some(once)),
                _ => rig.time(Method { calls, replays: REPLAYS }).map(Some),
            }
        });
        let mut cells = vec![
            ("sizes", declared.to_string()),
            ("rank", rank.to_string()),
            ("schedule", schedules.clone()),
        ];
        match &outcome {
            Ok(None) => {}
            &Ok(Some(time)) => {
                cells.push(("microseconds", format!("{time:.2}")));
                best = best.min(time);
                times.push((time, rank, schedules));
            }
            Err(error) => {
                cells.push((FAILURE, format!("{error:#}")));
                failures.push(format!("{schedules}: {error:#}"));
            }
        }
        report(&cells)?;
        if outcome.is_err() && stream.device().synchronize().is_err() {
            eprintln!("{case}: stopped by {}", failures[failures.len() - 1]);
            return Ok(false);
        }
    }
    summarise(case, field.len(), times, &failures);
    Ok(failures.len() < field.len())
}

fn text_of(choices: &[Choice]) -> String {
    let text = |choice: &Choice| choice.map_or("-".into(), |schedule| schedule.to_string());
    if choices.is_empty() { "-".into() } else { choices.iter().map(text).collect::<Vec<_>>().join("; ") }
}

fn summarise(case: &Case, count: usize, mut times: Vec<(f64, usize, String)>, failures: &[String]) {
    eprintln!("{case}: limit {:.2} us, {count} schedules, {} failed", case.limit(), failures.len());
    let default = times.first().filter(|(_, rank, _)| *rank == 0).cloned();
    times.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (time, rank, schedules) in default.iter().chain(times.iter().filter(|it| it.1 > 0).take(SHOWN)) {
        let name = if *rank == 0 { "default".into() } else { format!("rank {rank}") };
        eprintln!("  {name:<9} {time:8.2}  {schedules}");
    }
    failures.iter().take(1).for_each(|failure| eprintln!("  first failure: {failure}"));
}
