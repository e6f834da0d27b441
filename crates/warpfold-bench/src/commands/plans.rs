//! `plans`: each case's default plan and its estimate, with no GPU.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use warpfold::internals::Schedule;
use warpfold::{Options, Target};
use warpfold_bench::{Case, Declared, suite};

use super::{Choice, parse_choice, parse_target};
use crate::parallel;
use crate::preview::Preview;

/// Lists the schedules of each case of a suite, static and dynamic, with what the cost model expects of them
#[derive(clap::Args)]
pub struct Plans {
    /// A tab-separated file with the columns op, dtype and shape; the standard suite by default
    suite: Option<PathBuf>,
    /// Takes only the cases whose "OP DTYPE SHAPE" contains this
    #[arg(long, value_name = "SUBSTRING", default_value = "")]
    only: String,
    /// Sets a launch's schedule: once for each launch in turn, with - for the default
    #[arg(long, value_name = "TEXT", value_parser = parse_choice::<Schedule>, allow_hyphen_values = true)]
    schedule: Vec<Choice>,
    /// Also lists this many of the tuner's candidates for the first launch
    #[arg(long, value_name = "N", default_value_t = 0)]
    top: usize,
    /// Writes a .ptx file for each launch into this folder
    #[arg(long, value_name = "FOLDER")]
    ptx: Option<PathBuf>,
    /// Puts each program's graph before its rows, as comments
    #[arg(long)]
    graphs: bool,
    /// A kind of GPU; it may be repeated
    #[arg(long, value_name = "sm_NN", value_parser = parse_target, default_values_t = [Target::H100])]
    arch: Vec<Target>,
}

impl Plans {
    pub fn run(&self) -> Result<()> {
        let mut cases: Vec<Case> = match &self.suite {
            Some(path) => suite::read(path)?.into_iter().map(|entry| entry.case).collect::<Result<_, _>>()?,
            None => suite::standard().into_iter().map(|(case, _)| case).collect(),
        };
        cases.retain(|case| case.to_string().contains(&self.only));
        self.ptx.iter().try_for_each(|folder| {
            fs::create_dir_all(folder).with_context(|| folder.display().to_string())
        })?;
        let each = |case| {
            self.arch.iter().flat_map(move |&target| Declared::ALL.map(|declared| (case, declared, target)))
        };
        let jobs: Vec<(&Case, Declared, Target)> = cases.iter().flat_map(each).collect();
        let mut text = String::from(
            "op\tdtype\tshape\tsizes\tgpu\tbound_us\trank\testimate\tsearch_ms\tbound\tschedule\n",
        );
        let mut failed = 0;
        let rows = parallel::map(&jobs, |&(case, declared, target)| self.rows(case, declared, target));
        for (&(case, declared, target), rows) in jobs.iter().zip(rows) {
            match rows {
                Ok(rows) => text += &rows,
                Err(error) => {
                    eprintln!("{case}, {declared}, for {target}: {error:#}");
                    failed += 1;
                }
            }
        }
        super::print(&text)?;
        ensure!(failed == 0, "{failed} of {} programs gave no plan", jobs.len());
        Ok(())
    }

    fn rows(&self, case: &Case, declared: Declared, target: Target) -> Result<String> {
        let preview = Preview::new(&case.program(declared), target, &Options::new())?;
        let (compiler, values, mut text) = (preview.compiler(), preview.values(case)?, String::new());
        let key = compiler.classify(&values);
        if self.graphs && declared == Declared::Static {
            let layouts =
                case.inputs.iter().map(|it| format!("{} has the strides {:?}\n", it.name, it.strides()));
            let listing = compiler.graph().to_string() + &layouts.collect::<String>();
            listing.lines().try_for_each(|line| writeln!(text, "# {line}"))?;
        }
        let others = if self.top > 0 { compiler.candidates(&key, &self.schedule, 0)? } else { Vec::new() };
        let others = others.into_iter().skip(1).take(self.top).map(|schedule| vec![Some(schedule)]);
        for (rank, given) in [self.schedule.clone()].into_iter().chain(others).enumerate() {
            let started = Instant::now();
            let choices: Vec<Choice> =
                compiler.decisions(&key, &given)?.iter().map(|it| Some(it.schedule)).collect();
            let searched = started.elapsed().as_secs_f64() * 1e3;
            if let Some(folder) = &self.ptx {
                for (number, launch) in (1..).zip(&compiler.plan(&key, &choices)?.launches) {
                    let name = format!("{}-{declared}-{target}-{rank}-{number}.ptx", case.key().join("-"));
                    let path = folder.join(name);
                    fs::write(&path, preview.ptx(launch)?).with_context(|| path.display().to_string())?;
                }
            }
            let demands = compiler.demands(&values)?(&choices)?;
            let estimates = || demands.iter().map(|demand| demand.estimate(compiler.rates()));
            let time: f64 = estimates().map(|it| it.microseconds).sum();
            let bounds: Vec<String> = estimates()
                .map(|it| format!("{:.1} us, {}, {} registers", it.microseconds, it.bound, it.registers))
                .collect();
            let plan: Vec<String> = choices.iter().flatten().map(ToString::to_string).collect();
            write!(text, "{}\t{declared}\t{target}\t{:.2}\t{rank}\t", case.key().join("\t"), case.bound())?;
            writeln!(text, "{time:.2}\t{searched:.1}\t{}\t{}", bounds.join("; "), plan.join("; "))?;
        }
        Ok(text)
    }
}
