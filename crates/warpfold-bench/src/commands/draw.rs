//! `draw`: checks and times programs drawn at random, each beside its bound.

use anyhow::Result;
use warpfold_bench::suite::Entry;
use warpfold_bench::{Declared, Drawn};

use super::time_each;
use crate::run::supervisor::{FAILURE, Run};

const COLUMNS: [&str; 5] = ["name", "us", "bound_us", FAILURE, "schedule"];
const MOST_PROGRAMS: i64 = 100_000;

/// Draws whole programs that move 32 to 400 MB, checks a sample of each result, and times each beside its bound
#[derive(clap::Args)]
pub struct Draw {
    /// The same seed gives the same programs
    seed: u32,
    /// How many to draw
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MOST_PROGRAMS))]
    count: u32,
    #[command(flatten)]
    run: Run,
}

impl Draw {
    pub fn run(&self) -> Result<()> {
        let Some(worker) = self.run.worker()? else {
            let entry = |number| {
                let drawn = Drawn { seed: self.seed, number, is_small: self.run.simulator };
                Entry::of([Drawn::NAME.into(), "own".into(), drawn.to_string()])
            };
            let entries: Vec<Entry> = (0..self.count).map(entry).collect();
            return self.run.supervise(&entries, &COLUMNS);
        };
        time_each(worker, Declared::Dynamic, |case| {
            vec![("name", case.key()[2].clone()), ("bound_us", format!("{:.2}", case.bound()))]
        })
    }
}
