//! `draw`: checks and times programs drawn at random, each beside its bound.

use anyhow::Result;
use warpfold::Options;
use warpfold_bench::suite::Entry;
use warpfold_bench::{Declared, Drawn};

use super::schedules;
use crate::run::answer::Answers;
use crate::run::buffers::Buffers;
use crate::run::supervisor::{FAILURE, Run, report};
use crate::run::timing::{Method, Rig};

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
            return self.run.supervise(&(0..self.count).map(entry).collect::<Vec<_>>(), &COLUMNS);
        };
        let (stream, answers) = (&worker.device.stream()?, Answers::start(worker));
        let (worker, device) = (&answers.worker, stream.device());
        worker.each(|position, case| {
            let kernel =
                &device.compile_with(&case.program(Declared::Dynamic), &Options::new().no_cache())?;
            let buffers = &Buffers::new(device, case, &answers.data)?;
            let call = buffers.call(kernel, 0);
            let rig = Rig { kernel, buffers, scratch: &buffers.scratch(call.scratch_bytes()?)?, stream };
            let (time, bound) = (rig.checked_time(answers.wait(position)?, Method::STANDARD)?, case.bound());
            let mut cells = vec![
                ("name", case.key()[2].clone()),
                ("bound_us", format!("{bound:.2}")),
                ("schedule", schedules(&call)?.join("; ")),
            ];
            if let Some(time) = time {
                eprintln!("{case:<20} {time:9.2} us {:3.0}% of its bound", 100.0 * bound / time);
                cells.push(("us", format!("{time:.2}")));
            }
            report(&cells).map(|()| true)
        })
    }
}
