//! Checks, times and explains the workloads.

mod case;
mod data;
mod found;
mod memory;
mod timing;

use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::{Result, ensure};
use warpfold::{Call, Device, Options, Tuner};

pub use self::case::{Case, Cases};
use self::case::{LARGE_BYTES, Size};
pub use self::data::{Data, Layout, Values};
pub use self::found::{Found, on_sample};
use self::memory::Memory;

/// The share of the memory limit that a large case should reach.
const TARGET_SHARE: f64 = 0.88;
const TUNING_BUDGET: Duration = Duration::from_secs(1);

/// A kernel that people write by hand.
pub struct Workload {
    pub name: &'static str,
    /// How many launches it takes at its real shapes. A small case may take fewer.
    pub launches: RangeInclusive<usize>,
    pub list_cases: fn(&mut Cases) -> Result<()>,
}

impl Workload {
    pub fn explain(&self, with_ptx: bool) -> Result<()> {
        self.for_each_case(&[Size::Real, Size::Large], |case| {
            let scenario = case.scenario();
            println!("{}: {}", case.label, case.program.explain(&scenario)?);
            if with_ptx {
                println!("{}", case.program.ptx(&scenario)?.concat());
            }
            Ok(())
        })
    }

    fn for_each_case(&self, sizes: &[Size], mut action: impl FnMut(&Case) -> Result<()>) -> Result<()> {
        let mut cases = Cases::default();
        (self.list_cases)(&mut cases)?;
        let chosen = cases.0.iter().filter(|case| sizes.contains(&case.size));
        let failures =
            chosen.filter(|case| !attempt(|| action(case).map_err(|it| it.context(case.label.clone()))));
        let failures = failures.count();
        ensure!(failures == 0, "{failures} of its cases");
        Ok(())
    }
}

/// Runs `work`, reports how it failed if it did, and says whether it passed.
pub fn attempt(work: impl FnOnce() -> Result<()>) -> bool {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return true,
        Ok(Err(error)) => println!("FAILED: {error:#}"),
        Err(_) => println!("FAILED: it panicked"),
    }
    false
}

pub struct Harness {
    device: Device,
    memory: Memory,
    tunes: bool,
}

impl Harness {
    pub fn new(device: &Device, tunes: bool) -> Result<Harness> {
        Ok(Harness { device: device.clone(), memory: Memory::new(device)?, tunes })
    }

    pub fn run(&self, workload: &Workload) -> Result<()> {
        let sizes: &[Size] =
            if self.device.is_simulator() { &[Size::Small] } else { &[Size::Real, Size::Large] };
        workload.for_each_case(sizes, |case| self.run_case(case, &workload.launches))
    }

    fn run_case(&self, case: &Case, allowed: &RangeInclusive<usize>) -> Result<()> {
        // A cached tuning result would come with no times.
        let kernel = self.device.compile_with(&case.program, &Options::new().no_cache())?;
        let first = self.memory.tensors(case)?;
        let launches = case.call(&kernel, &first).run()?.launches();
        self.device.synchronize()?;
        (case.check)(&Found::new(case, &first))?;

        let line = format!("{:<44} right  launches {launches}", case.label);
        if case.size == Size::Small {
            println!("{line}");
        } else {
            let mut sets = vec![first];
            while sets.len() < timing::set_count(case.bytes()) {
                sets.push(self.memory.tensors(case)?);
            }
            let calls: Vec<Call> = sets.iter().map(|set| case.call(&kernel, set)).collect();
            let time = timing::microseconds(&self.device, &calls)?;
            println!("{line}  {}", speed(case, time));
            if self.tunes && case.size == Size::Large {
                tune(case, &calls[0])?;
            }
        }
        let is_allowed =
            allowed.contains(&launches) || (case.size == Size::Small && launches < *allowed.end());
        ensure!(is_allowed, "it took {launches} launches, not {allowed:?}");
        Ok(())
    }
}

fn speed(case: &Case, microseconds: f64) -> String {
    let share = timing::limit_microseconds(case.read_bytes(), case.written_bytes()) / microseconds;
    let remark = match case.size {
        Size::Large if case.bytes() < LARGE_BYTES => " (bound by arithmetic)",
        Size::Large if share < TARGET_SHARE => " (large, below the target)",
        Size::Large => " (large)",
        _ => "",
    };
    let megabytes = case.bytes() as f64 / 1e6;
    format!("{megabytes:8.2} MB {microseconds:9.2} us {:5.1}% of an H100's limit{remark}", 100.0 * share)
}

fn tune(case: &Case, call: &Call) -> Result<()> {
    let report = call.tune(&Tuner::new().budget(TUNING_BUDGET))?;
    let speed =
        |time: Option<Duration>| time.map_or("not timed".into(), |it| speed(case, it.as_secs_f64() * 1e6));
    println!("    default   {}", speed(report.heuristic_time));
    call.explain()?.lines().filter(|line| line.contains("XBLOCK")).for_each(|line| println!("    {line}"));
    println!("    tuned     {}, from {} candidates", speed(report.best_time), report.trials.len());
    report.schedules.iter().for_each(|schedule| println!("        {schedule}"));
    Ok(())
}
