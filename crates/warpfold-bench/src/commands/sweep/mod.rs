//! `sweep`: times many schedules for each case, to fit the cost model to and to judge it by.

mod field;
mod race;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use warpfold::{Options, Target};
use warpfold_bench::{Case, Declared, suite};

use super::Given;
use crate::parallel;
use crate::preview::Preview;
use crate::run::buffers::Buffers;
use crate::run::data::Data;
use crate::run::selection::Selection;
use crate::run::supervisor::{FAILURE, Run};
use field::Plan;
use race::Race;

const COLUMNS: [&str; 5] = ["sizes", "rank", "microseconds", FAILURE, "schedule"];

/// Times many schedules for each case of a suite, without checking their answers. Rank 0 is the default
#[derive(clap::Args)]
pub struct Sweep {
    #[command(flatten)]
    selection: Selection,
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
            let (mut entries, mut seen) = (self.selection.entries(&self.run)?, HashSet::new());
            entries.retain(|entry| seen.insert(entry.label()));
            return self.run.supervise(&entries, &COLUMNS);
        };
        let (data, stream) = (Data::new(worker.runnable()), worker.device.stream()?);
        let (declared, target) = (self.declared(), worker.device.target());
        // Searching takes one core for each case, so it is done for all at once.
        let cases: Vec<&Case> = worker.runnable().collect();
        let mut fields = parallel::map(&cases, |case| self.field(case, target, &listed)).into_iter();
        worker.each(|_, case| {
            let field = fields.next().expect("each runnable case has one")?;
            let kernel = worker.device.compile_with(&case.program(declared), &Options::new().no_cache())?;
            let buffers = Buffers::new(&worker.device, case, &data)?;
            let mut race = Race::new(case, declared, &kernel, &buffers, &stream);
            let mut is_sound = race.run(&field)?;
            for _ in 0..self.climb {
                is_sound = is_sound && race.climb()?;
            }
            race.summarise();
            Ok(is_sound && race.has_winner())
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

    /// The default plan, those that are listed for the case, and the model's candidates.
    fn field(&self, case: &Case, target: Target, listed: &[Listed]) -> Result<Vec<Plan>> {
        let preview = Preview::new(&case.program(self.declared()), target, &Options::new())?;
        let (compiler, key) = (preview.compiler(), preview.variant_of(case)?);
        let mut field = vec![Plan::new()];
        for (_, given) in listed.iter().filter(|it| it.0 == case.to_string()) {
            field.push(given.choices(compiler, &key)?);
        }
        field.extend(field::candidates(compiler, &key, self.top)?);
        Ok(field)
    }

    fn declared(&self) -> Declared {
        if self.dynamic { Declared::Dynamic } else { Declared::Static }
    }
}
