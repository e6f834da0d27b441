//! Random programs, shapes, layouts, data, options and schedules, held to the reference.
//!
//! `WARPFOLD_FUZZ_SEED` is the first seed. The run ends after `WARPFOLD_FUZZ_PROGRAMS` programs or
//! `WARPFOLD_FUZZ_SECONDS` seconds, whichever comes first. With neither, it is a quick one.

mod arguments;
mod contractions;
mod exports;
mod gathers;
mod gradients;
mod indices;
mod lists;
mod orders;
mod program;
mod reductions;
mod scans;
mod shards;
mod smooth;
mod source;
mod subject;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use self::source::{Source, shrink};
use self::subject::{Failure, Subject};
use crate::harness::guarded;
use crate::harness::schedules::kind_of;

const QUICK_PROGRAMS: u64 = 320;
/// A line after this many programs, so that a run that is cut short still says how far it came.
const PROGRESS_PERIOD: u64 = 500;
/// A run stops at this many failures, which likely have fewer causes.
const MAX_FAILURES: usize = 6;
const SHRINKING_ATTEMPTS: usize = 1500;
const SHRINKING_TIME: Duration = Duration::from_secs(20);

#[derive(Default)]
struct Tally {
    programs: u64,
    /// Seeds whose program the language refused, that was too much work, or that has unconstrained elements.
    skipped: u64,
    kinds: BTreeMap<String, u64>,
    elements: u64,
    /// Those that the reference holds to a hundredth of their size or better.
    tight_elements: u64,
    /// The longest that a program took, and its seed.
    slowest: (Duration, u64),
    failures: Vec<String>,
}

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} is {text:?}, not a whole number")))
}

/// Tries seeds on all cores until the run is over, or it `must_stop`. `counts` says whether a seed gave a program.
fn spread(
    quick: u64,
    must_stop: impl Fn() -> bool + Sync,
    counts: impl Fn(u64) -> bool + Sync,
) -> Range<u64> {
    let seconds = setting("WARPFOLD_FUZZ_SECONDS");
    let wanted =
        setting("WARPFOLD_FUZZ_PROGRAMS").unwrap_or(if seconds.is_some() { u64::MAX } else { quick });
    let (first, start) = (setting("WARPFOLD_FUZZ_SEED").unwrap_or(0), Instant::now());
    let (seeds, claimed) = (AtomicU64::new(first), AtomicU64::new(0));
    let work = || {
        while seconds.is_none_or(|seconds| start.elapsed().as_secs() < seconds)
            && !must_stop()
            && claimed.fetch_add(1, Ordering::Relaxed) < wanted
        {
            while !counts(seeds.fetch_add(1, Ordering::Relaxed)) {}
        }
    };
    std::thread::scope(|scope| (0..rayon::current_num_threads()).for_each(|_| _ = scope.spawn(work)));
    first..seeds.into_inner()
}

/// A fuzzer that does not shrink. `check` says whether a seed gave a program.
fn for_each_seed(quick: u64, check: impl Fn(u64) -> Result<bool, String> + Sync) {
    let (failures, programs) = (Mutex::new(Vec::new()), AtomicU64::new(0));
    let counts = |seed| {
        let outcome = guarded(|| check(seed))
            .map_err(|text| failures.lock().unwrap().push(format!("{}\n{text}", again(seed))));
        programs.fetch_add(u64::from(outcome != Ok(false)), Ordering::Relaxed);
        outcome != Ok(false)
    };
    let seeds = spread(quick, || failures.lock().unwrap().len() >= MAX_FAILURES, counts);
    let (failures, programs) = (failures.into_inner().unwrap(), programs.into_inner());
    println!("{programs} programs from seeds {seeds:?}, with {} failures", failures.len());
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
    assert!(programs < quick || 4 * programs > seeds.end - seeds.start, "the fuzzer skips too much");
}

fn again(seed: u64) -> String {
    format!("to run this again, set WARPFOLD_FUZZ_SEED={seed} WARPFOLD_FUZZ_PROGRAMS=1")
}

#[test]
fn random_programs() {
    let (start, tally) = (Instant::now(), Mutex::new(Tally::default()));
    let counts = |seed| {
        let counts = try_seed(seed, &tally);
        tally.lock().unwrap().skipped += u64::from(!counts);
        counts
    };
    let seeds = spread(QUICK_PROGRAMS, || tally.lock().unwrap().failures.len() >= MAX_FAILURES, counts);

    let Tally { programs, skipped, kinds, elements, tight_elements, slowest, failures } =
        tally.into_inner().unwrap();
    kinds.iter().for_each(|(kind, launches)| println!("{launches:>8}  {kind}"));
    let tight = 100 * tight_elements / elements.max(1);
    println!(
        "{programs} programs from seeds {seeds:?} in {:.0?}, with {} failures",
        start.elapsed(),
        failures.len()
    );
    println!("{} kinds of schedule ran; {tight}% of {elements} elements had tight bounds", kinds.len());
    println!("the slowest was seed {}, at {:.1?}", slowest.1, slowest.0);
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
    if programs >= QUICK_PROGRAMS {
        assert!(skipped < programs / 4 && tight >= 90 && kinds.len() >= 40, "the fuzzer tests too little");
    }
}

/// Whether the seed gave a program. One with unconstrained elements must pass too, but does not count.
fn try_seed(seed: u64, tally: &Mutex<Tally>) -> bool {
    let (mut source, start) = (Source::random(seed), Instant::now());
    let outcome = match Subject::draw(&mut source) {
        Ok(None) => return false,
        Ok(Some(subject)) => subject.run(seed, None),
        Err(failure) => Err(failure),
    };
    if outcome.as_ref().is_ok_and(|coverage| !coverage.is_constrained) {
        return false;
    }
    let elapsed = start.elapsed();
    let outcome = outcome.map_err(|failure| report(seed, source.choices, failure));
    let mut tally = tally.lock().unwrap();
    tally.programs += 1;
    tally.slowest = tally.slowest.max((elapsed, seed));
    match outcome {
        Ok(coverage) => {
            coverage
                .schedules
                .iter()
                .for_each(|schedule| *tally.kinds.entry(kind_of(schedule).join(" ")).or_default() += 1);
            tally.elements += coverage.elements;
            tally.tight_elements += coverage.tight_elements;
        }
        Err(report) => {
            println!("seed {seed} fails");
            tally.failures.push(report);
        }
    }
    if tally.programs.is_multiple_of(PROGRESS_PERIOD) {
        println!("{} programs so far, with {} failures", tally.programs, tally.failures.len());
    }
    true
}

/// Shrinks a failure, keeping its schedules.
fn report(seed: u64, choices: Vec<usize>, failure: Failure) -> String {
    let retry = |choices: &[usize]| match Subject::draw(&mut Source::replay(choices.into())) {
        Ok(subject) => subject?.run(seed, Some(&failure.choices)).err(),
        Err(failure) => Some(failure),
    };
    let start = Instant::now();
    let least = shrink(choices, SHRINKING_ATTEMPTS, |choices| {
        start.elapsed() < SHRINKING_TIME && retry(choices).is_some()
    });
    let text = retry(&least).map_or(failure.text.clone(), |shrunk| shrunk.text);
    format!("{}\n{text}", again(seed))
}
