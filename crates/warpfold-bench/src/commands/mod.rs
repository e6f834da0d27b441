//! One module for each subcommand.

pub mod bench;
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
use warpfold::{Call, Target};
use warpfold_compile::{Compiler, ParseScheduleError, VariantKey, Version1};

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

fn parse_target(text: &str) -> Result<Target, String> {
    let arch = text.to_lowercase().strip_prefix("sm_").and_then(|number| number.parse().ok());
    let known = || Target::all().map(|target| target.to_string()).collect::<Vec<_>>().join(", ");
    arch.and_then(Target::sm).ok_or_else(|| format!("name a GPU like one of {}", known()))
}
