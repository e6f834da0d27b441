//! One module for each subcommand.

pub mod bench;
pub mod beyond;
pub mod draw;
pub mod explain;
pub mod fit;
pub mod host;
pub mod plans;
pub mod sweep;

use std::io::{self, ErrorKind, Write};
use std::str::FromStr;

use anyhow::{Context, Result};
use warpfold::internals::{self, Schedule};
use warpfold::{Call, Options, Target};
use warpfold_bench::{Case, Declared};
use warpfold_compile::{Compiler, ParseScheduleError, VariantKey, Version1};

use crate::run::answer::Answers;
use crate::run::buffers::Buffers;
use crate::run::supervisor::{Cells, Worker, report};
use crate::run::timing::{Method, Rig};

/// Writes to standard output, whose reader may have seen enough.
pub fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// A launch's schedule, or `None` for the search's.
type Choice = Option<Schedule>;

fn parse_choice<T: FromStr<Err = ParseScheduleError>>(text: &str) -> Result<Option<T>> {
    Ok(if matches!(text.trim(), "-" | "") { None } else { Some(text.parse()?) })
}

/// The schedules of a call's launches, as a user gives them.
#[derive(Clone)]
enum Given {
    Current(Vec<Choice>),
    /// In the words of a version 1 tuning file.
    Version1(Vec<Option<Version1>>),
}

impl Given {
    fn parse<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Result<Given> {
        let current = texts.clone().map(parse_choice).collect::<Result<_>>().map(Given::Current);
        current.or_else(|error| {
            texts.map(parse_choice).collect::<Result<_>>().map(Given::Version1).or(Err(error))
        })
    }

    fn choices(&self, compiler: &Compiler, key: &VariantKey) -> Result<Vec<Choice>> {
        match self {
            Given::Current(choices) => Ok(choices.clone()),
            Given::Version1(old) => compiler.migrate(key, old).context("the version 1 schedule is not legal"),
        }
    }
}

/// The schedule of each launch of a call.
fn schedules(call: &Call<'_>) -> Result<Vec<String>> {
    Ok(internals::decisions(call)?.iter().map(|decision| decision.schedule.to_string()).collect())
}

/// Checks each of a worker's cases, and reports its `us` and its `schedule` along with some cells of its own.
fn time_each(worker: Worker, declared: Declared, own: impl Fn(&Case) -> Cells) -> Result<()> {
    let (stream, answers) = (&worker.device.stream()?, Answers::start(worker));
    let device = stream.device();
    answers.worker.each(|position, case| {
        let kernel = &device.compile_with(&case.program(declared), &Options::new().no_cache())?;
        let buffers = &Buffers::new(device, case, &answers.data)?;
        let call = buffers.call(kernel, 0);
        let rig = Rig { kernel, buffers, scratch: &buffers.scratch(call.scratch_bytes()?)?, stream };
        let (time, mut cells) = (rig.checked_time(answers.wait(position)?, Method::STANDARD)?, own(case));
        cells.push(("schedule", schedules(&call)?.join("; ")));
        if let Some(time) = time {
            eprintln!("{case:<48} {time:9.2} us");
            cells.push(("us", format!("{time:.2}")));
        }
        report(&cells).map(|()| true)
    })
}

fn parse_target(text: &str) -> Result<Target, String> {
    let arch = text.to_lowercase().strip_prefix("sm_").and_then(|number| number.parse().ok());
    let known = || Target::all().map(|target| target.to_string()).collect::<Vec<_>>().join(", ");
    arch.and_then(Target::sm).ok_or_else(|| format!("name a GPU like one of {}", known()))
}
