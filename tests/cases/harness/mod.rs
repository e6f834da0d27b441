//! The device under test, and [`check`], which holds a [`Case`] to the reference under every kind of schedule.

mod buffer;
mod case;
mod data;
mod layout;
pub mod schedules;
mod sharded;
mod tampered;
mod trial;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use warpfold::{Device, internals};
use warpfold_ir::target::Target;
use warpfold_sim::Simulator;

pub use case::Case;
pub use data::Data;
pub use layout::Layout;
pub use tampered::{last_block_only, tampered, walk};
pub use trial::{Trial, guarded};

/// The failures of one case that are printed.
const SHOWN: usize = 4;

/// Whether the cases are to run on a GPU.
pub fn on_gpu() -> bool {
    match std::env::var("WARPFOLD_TEST_DEVICE").as_deref() {
        Ok("cuda" | "cuda-dynamic") => true,
        Ok("simulator" | "") | Err(_) => false,
        Ok(other) => panic!("WARPFOLD_TEST_DEVICE is {other:?}, not `cuda`, `cuda-dynamic` or `simulator`"),
    }
}

/// The GPU, or a new simulator.
pub fn device() -> Device {
    if on_gpu() { gpu() } else { Device::simulator() }
}

/// The device under test, unless the case simulates another. Simulators share nothing, so they run side by side.
pub fn device_for(case: &Case) -> Device {
    let simulator = |target: Target| internals::device(std::sync::Arc::new(Simulator::new(target)));
    case.target.map_or_else(device, simulator)
}

#[cfg(feature = "cuda")]
fn gpu() -> Device {
    static GPU: std::sync::LazyLock<Device> = std::sync::LazyLock::new(|| {
        if std::env::var("WARPFOLD_TEST_DEVICE").as_deref() == Ok("cuda-dynamic") {
            internals::load_driver().expect("the driver loads");
        }
        Device::cuda(0).expect("WARPFOLD_TEST_DEVICE=cuda needs a GPU")
    });
    GPU.clone()
}

#[cfg(not(feature = "cuda"))]
fn gpu() -> Device {
    panic!("WARPFOLD_TEST_DEVICE=cuda needs the `cuda` feature")
}

/// Runs a case under the default schedules, and with each launch under each legal kind of schedule.
#[track_caller]
pub fn check(case: Case) {
    check_all([case]);
}

/// [`check`]s several cases side by side, and reports on all that fail.
#[track_caller]
pub fn check_all(cases: impl IntoIterator<Item = Case>) {
    let cases: Vec<Case> = cases.into_iter().collect();
    let reports: Vec<String> = cases
        .par_iter()
        .enumerate()
        .filter_map(|(seed, case)| Some(format!("{case}\n{}", examine(case, seed as u64).err()?)))
        .collect();
    assert!(
        reports.is_empty(),
        "{} of {} cases fail\n\n{}",
        reports.len(),
        cases.len(),
        reports.join("\n\n")
    );
}

fn examine(case: &Case, seed: u64) -> Result<(), String> {
    let trial = Trial::new(case)?;
    trial.require_constrained()?;
    let (kernel, key) = trial.variant(&device_for(case))?;
    let compiler = internals::compiler(&kernel);
    let rng = &mut SmallRng::seed_from_u64(seed);
    let mut all =
        if case.sample == Some(0) { Vec::new() } else { schedules::every_kind(compiler, &key, rng)? };
    all.shuffle(rng);

    // A case that names its plans and wants no others does not want the default either.
    let is_named = case.sample == Some(0) && !case.schedules.is_empty();
    let mut plans = if is_named { Vec::new() } else { vec![Vec::new()] };
    for words in &case.kinds {
        plans.push(vec![Some(schedules::find(compiler, &key, words, rng)?)]);
    }
    all.retain(|choices| !plans.contains(choices));
    plans.extend(all.into_iter().take(case.sample.unwrap_or(usize::MAX)));
    for text in &case.schedules {
        plans.push(text.split(';').map(|launch| Some(launch.parse().expect("a schedule's text"))).collect());
    }

    let failure = |choices: &schedules::Choices| {
        let error = trial.run(&device_for(case), choices).err()?;
        Some(format!("  under {}: {error}", schedules::show(compiler, &key, choices)))
    };
    let failures: Vec<String> = plans.par_iter().filter_map(failure).collect();
    if failures.is_empty() {
        return Ok(());
    }
    let shown = failures[..failures.len().min(SHOWN)].join("\n");
    Err(format!("  {} of {} plans fail\n{shown}", failures.len(), plans.len()))
}
