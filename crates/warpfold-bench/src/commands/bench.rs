//! `bench`: checks and times each case of a suite.

use std::fmt::Write;
use std::time::{Duration, Instant};

use anyhow::Result;
use warpfold::{Device, Options, Stream, Tuner};
use warpfold_bench::{Case, Declared};

use super::schedules;
use crate::parallel::guarded;
use crate::run::answer::{Answer, Answers};
use crate::run::buffers::Buffers;
use crate::run::selection::Selection;
use crate::run::supervisor::{Cells, FAILURE, Run, Worker, report};
use crate::run::timing::{Method, Rig};

const COLUMNS: [&str; 13] = [
    "static",
    "dynamic",
    "tuned",
    "launches",
    "compile_ms",
    "tune_s",
    "bytes",
    "limit",
    "scratch_bytes",
    FAILURE,
    "static_schedule",
    "dynamic_schedule",
    "tuned_schedule",
];

/// Checks each case of a suite against the reference, and times it in microseconds
#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    run: Run,
    /// Which figures to measure
    #[arg(long, value_delimiter = ',', default_value = "static,dynamic,tuned")]
    columns: Vec<Column>,
    /// The tuner's budget for a case; its last compiles and its final race come on top
    #[arg(long, value_name = "MS", default_value_t = 2000)]
    tune_ms: u64,
    /// Compiles in the batch-invariant mode
    #[arg(long)]
    batch_invariant: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Column {
    /// Sizes declared exactly, no tuning
    Static,
    /// Every size unknown, no tuning
    Dynamic,
    /// Sizes declared exactly, and tuned at them
    Tuned,
}

impl Column {
    /// The names of its time and of its schedules.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Column::Static => ("static", "static_schedule"),
            Column::Dynamic => ("dynamic", "dynamic_schedule"),
            Column::Tuned => ("tuned", "tuned_schedule"),
        }
    }
}

/// A case that is ready to be run.
struct Subject<'a> {
    case: &'a Case,
    answer: &'a Answer,
    buffers: Buffers,
    stream: &'a Stream,
}

impl Bench {
    pub fn run(&self) -> Result<()> {
        match self.run.worker()? {
            Some(worker) => self.work(worker),
            None => self.run.supervise(&self.selection.entries(&self.run)?, &COLUMNS),
        }
    }

    fn work(&self, worker: Worker) -> Result<()> {
        let (stream, answers) = (worker.device.stream()?, Answers::start(worker));
        let worker = &answers.worker;
        worker.each(|position, case| {
            let buffers = Buffers::new(&worker.device, case, &answers.data)?;
            let subject = Subject { case, answer: answers.wait(position)?, buffers, stream: &stream };
            self.measure_case(&subject, &format!("[{:>3} left]", worker.cases.len() - position - 1))
        })
    }

    fn measure_case(&self, subject: &Subject<'_>, progress: &str) -> Result<bool> {
        let (case, limit) = (subject.case, subject.case.limit());
        let mut cells = vec![("bytes", case.bytes().to_string()), ("limit", format!("{limit:.2}"))];
        let (mut line, mut failures) = (format!("{progress} {case:<36}"), Vec::new());
        for &column in &self.columns {
            let name = column.names().0;
            match guarded(|| self.measure(subject, column, &mut cells)) {
                Ok(Some(time)) => {
                    cells.push((name, format!("{time:.2}")));
                    write!(line, "  {name} {time:7.2} us {:3.0}%", 100.0 * limit / time)?;
                }
                Ok(None) => write!(line, "  {name} right")?,
                Err(error) => {
                    failures.push(format!("{name}: {error:#}"));
                    write!(line, "  {name} FAILED")?;
                }
            }
        }
        for (column, text) in cells.iter().filter(|(column, _)| matches!(*column, "compile_ms" | "tune_s")) {
            write!(line, "  {column} {text}")?;
        }
        eprintln!("{line}{}", failures.iter().map(|failure| format!("\n    {failure}")).collect::<String>());
        cells.push((FAILURE, failures.join("; ")));
        report(&cells)?;
        Ok(failures.is_empty())
    }

    /// A column's time, unless the device is a simulator. What else is learnt on the way goes into `cells`.
    fn measure(&self, subject: &Subject<'_>, column: Column, cells: &mut Cells) -> Result<Option<f64>> {
        let Subject { case, answer, buffers, stream } = subject;
        let (device, started): (&Device, _) = (stream.device(), Instant::now());
        let declared = if column == Column::Dynamic { Declared::Dynamic } else { Declared::Static };
        let options = Options::new().no_cache().batch_invariant(self.batch_invariant);
        let kernel = &device.compile_with(&case.program(declared), &options)?;
        let call = buffers.call(kernel, 0);
        if column == Column::Tuned {
            call.tune(&Tuner::new().budget(Duration::from_millis(self.tune_ms)))?;
            cells.push(("tune_s", format!("{:.2}", started.elapsed().as_secs_f64())));
        }
        let (scratch_bytes, elapsed) = (call.scratch_bytes()?, started.elapsed());
        let schedules = schedules(&call)?;
        if column == Column::Static {
            cells.push(("compile_ms", format!("{:.1}", elapsed.as_secs_f64() * 1e3)));
            cells.push(("launches", schedules.len().to_string()));
            cells.push(("scratch_bytes", scratch_bytes.to_string()));
        }
        cells.push((column.names().1, schedules.join("; ")));

        let rig = Rig { kernel, buffers, scratch: &buffers.scratch(scratch_bytes)?, stream };
        rig.checked_time(answer, Method::STANDARD)
    }
}
