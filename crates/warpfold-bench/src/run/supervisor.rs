//! Runs a suite in a worker process, so that a device fault, an abort or a hang costs only its case.
//!
//! The worker is this same command with `--worker` added. It reads the cases that are left from its standard
//! input, and reports on its standard output, a line at a time.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use warpfold::Device;
use warpfold_bench::Case;
use warpfold_bench::suite::{self, Entry, KEY_COLUMNS};

/// A worker that says nothing for this long is taken to hang.
const SILENCE: Duration = Duration::from_secs(60);

/// The column that says why a figure is missing.
pub const FAILURE: &str = "failure";

/// The column that has what the suite calls a row.
pub const CASE: &str = "case";

/// A row's cells after its op, dtype and shape, by the names of their columns.
pub type Cells = Vec<(&'static str, String)>;

/// What the commands that run cases have in common.
#[derive(clap::Args)]
pub struct Run {
    /// The tab-separated file to write
    out: PathBuf,
    /// Runs small cases on the simulator, which gives no times
    #[arg(long)]
    pub simulator: bool,
    #[arg(long, hide = true)]
    worker: bool,
}

impl Run {
    /// Refuses to write over a file that is read.
    pub fn keep_from_output(&self, read: &Path) -> Result<()> {
        let same =
            fs::canonicalize(&self.out).is_ok_and(|out| fs::canonicalize(read).is_ok_and(|it| it == out));
        ensure!(!same, "the results would overwrite {}", read.display());
        Ok(())
    }

    /// This process's part, if it is the worker.
    pub fn worker(&self) -> Result<Option<Worker>> {
        if !self.worker {
            return Ok(None);
        }
        let device = if self.simulator { Device::simulator() } else { super::gpu()? };
        let (capacity, mut text) = (super::capacity(&device)?, Vec::new());
        io::stdin().read_to_end(&mut text)?;
        let admit = |entry: Entry| {
            let case = entry.case.clone().map_err(|error| error.to_string());
            let case = case.and_then(|case| match case.bytes() {
                bytes if bytes > capacity => Err(format!("its {bytes} bytes are too many for {device}")),
                _ => Ok(case),
            });
            (entry.label(), case)
        };
        let cases = suite::parse(&text)?.into_iter().map(admit).collect();
        Ok(Some(Worker { device, cases }))
    }

    /// Has workers run these cases, and writes each row as it comes.
    pub fn supervise(&self, entries: &[Entry], columns: &[&str]) -> Result<()> {
        let (started, path) = (Instant::now(), self.out.clone());
        let mut results = Results { path, columns, file: None, done: 0, failed: 0 };
        while results.done < entries.len() {
            self.follow_worker(entries, &mut results)?;
        }
        let (total, failed, out) = (entries.len(), results.failed, self.out.display());
        eprintln!("Wrote {out}: {total} cases in {:.1?}", started.elapsed());
        ensure!(failed == 0, "{failed} of {total} cases failed");
        Ok(())
    }

    fn follow_worker(&self, entries: &[Entry], results: &mut Results<'_>) -> Result<()> {
        let mut command = Command::new(env::current_exe()?);
        let mut arguments = env::args_os().skip(1);
        command.args(arguments.next()).arg("--worker").args(arguments).env("CUDA_CACHE_DISABLE", "1");
        let mut worker = command.stdin(listing(&entries[results.done..])?).stdout(Stdio::piped()).spawn()?;
        let (sender, lines) = mpsc::channel();
        let reports = BufReader::new(worker.stdout.take().expect("it is piped"));
        thread::spawn(move || reports.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));

        let (before, mut running) = (results.done, false);
        let mut follow = || loop {
            let line = match lines.recv_timeout(if self.simulator { Duration::MAX } else { SILENCE }) {
                Ok(line) => line,
                Err(error) => return anyhow::Ok(error == RecvTimeoutError::Timeout),
            };
            match line.split('\t').collect::<Vec<_>>()[..] {
                ["start"] => running = results.open().map(|_| true)?,
                ["waiting"] => {}
                ["row", ref cells @ ..] => results.write(&entries[results.done], cells)?,
                ["end", verdict] => {
                    results.finish_case(verdict == "ok");
                    running = false;
                }
                _ => eprintln!("{line}"),
            }
        };
        let hangs = follow();
        if !matches!(hangs, Ok(false)) {
            worker.kill()?;
        }
        let status = worker.wait()?;
        let reason =
            if hangs? { format!("gave no report for {SILENCE:?}") } else { format!("ended with {status}") };
        if running {
            let entry = &entries[results.done];
            eprintln!("{}: {reason}", entry.label());
            results.write(entry, &[FAILURE, &reason])?;
            results.finish_case(false);
        } else if results.done == before {
            bail!("nothing could be run: the worker {reason}");
        }
        Ok(())
    }
}

/// A suite file of these cases.
fn listing(entries: &[Entry]) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(&mut file);
    // The first column keeps a case with odd cells from being taken for a comment or a blank row.
    writer.write_record(["case"].iter().chain(&KEY_COLUMNS))?;
    for entry in entries {
        writer.write_record(["-"].into_iter().chain(entry.key.iter().map(String::as_str)))?;
    }
    writer.into_inner().map_err(|error| error.into_error())?.rewind()?;
    Ok(file)
}

struct Results<'a> {
    path: PathBuf,
    columns: &'a [&'a str],
    /// Made when the first case starts, so that a run which cannot begin leaves earlier results alone.
    file: Option<csv::Writer<File>>,
    done: usize,
    failed: usize,
}

impl Results<'_> {
    fn open(&mut self) -> Result<&mut csv::Writer<File>> {
        if self.file.is_none() {
            let file = File::create(&self.path).with_context(|| self.path.display().to_string())?;
            let writer = self.file.insert(csv::WriterBuilder::new().delimiter(b'\t').from_writer(file));
            writer.write_record(KEY_COLUMNS.iter().chain(self.columns))?;
        }
        Ok(self.file.as_mut().expect("it was just made"))
    }

    /// `cells` are the names of columns, each followed by its text.
    fn write(&mut self, entry: &Entry, cells: &[&str]) -> Result<()> {
        let cells = [cells, &[CASE, &entry.name]].concat();
        let text =
            |column: &&str| cells.chunks_exact(2).find(|cell| cell[0] == *column).map_or("", |it| it[1]);
        let row = entry.key.iter().map(String::as_str).chain(self.columns.iter().map(text));
        let file = self.open()?;
        file.write_record(row)?;
        file.flush().with_context(|| self.path.display().to_string())
    }

    fn finish_case(&mut self, ok: bool) {
        self.done += 1;
        self.failed += usize::from(!ok);
    }
}

/// The process that uses the device.
pub struct Worker {
    pub device: Device,
    /// Each by its label, or why it cannot be run.
    pub cases: Vec<(String, Result<Case, String>)>,
}

impl Worker {
    pub fn runnable(&self) -> impl Iterator<Item = &Case> + Clone {
        self.cases.iter().filter_map(|(_, case)| case.as_ref().ok())
    }

    /// Gives `work` each case with its position, until a fault spoils the device. It says whether all went well.
    pub fn each(&self, mut work: impl FnMut(usize, &Case) -> Result<bool>) -> Result<()> {
        for (position, (label, case)) in self.cases.iter().enumerate() {
            writeln!(io::stdout(), "start")?;
            let case = case.as_ref().map_err(|reason| anyhow::anyhow!("{reason}"));
            let outcome = case.and_then(|case| crate::parallel::guarded(|| work(position, case)));
            if let Err(error) = &outcome {
                eprintln!("{label}: {error:#}");
                report(&vec![(FAILURE, format!("{error:#}"))])?;
            }
            writeln!(io::stdout(), "end\t{}", if outcome.unwrap_or(false) { "ok" } else { "failed" })?;
            if self.device.synchronize().is_err() {
                break;
            }
        }
        Ok(())
    }
}

/// Adds a row for the case that is running.
pub fn report(cells: &Cells) -> Result<()> {
    let cell =
        |(column, text): &(_, String)| format!("\t{column}\t{}", text.replace(['\t', '\r', '\n'], " "));
    Ok(writeln!(io::stdout(), "row{}", cells.iter().map(cell).collect::<String>())?)
}

/// Says that the case is held up by something other than the device.
pub fn report_waiting() -> Result<()> {
    Ok(writeln!(io::stdout(), "waiting")?)
}
