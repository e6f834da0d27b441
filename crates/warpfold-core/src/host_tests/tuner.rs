//! The tuner under each kind of failure, and what becomes of its winners.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::cache::entries;
use super::rigged::{Fate, rigged};
use super::{counting, in_place, weighted_sum};
use crate::{Device, DeviceError, Error, Kernel, Options, TuneReport, Tuner, TuningFile};

fn thorough() -> Tuner<'static> {
    Tuner::new().budget(Duration::MAX)
}

fn tune(device: &Device, options: &Options, tuner: &Tuner<'_>) -> Result<(Kernel, TuneReport), Error> {
    let kernel = device.compile_with(&in_place(1.0), options)?;
    let report = kernel.tune(&[], tuner)?.remove(0);
    Ok((kernel, report))
}

/// Runs the kernel against the reference, and gives the schedules that it used.
pub(super) fn schedules_in_use(kernel: &Kernel) -> Vec<String> {
    let x = counting(kernel.device(), &[4, 128]);
    let call = kernel.call().inout("x", &x);
    let reference = call.reference().unwrap();
    call.run().unwrap();
    reference.check("x", &x).unwrap();
    assert_eq!(reference.unconstrained("x").unwrap(), 0);
    let key = kernel.runtime().unwrap().compiler().classify(&call.checked().unwrap().values);
    let decisions = kernel
        .runtime()
        .unwrap()
        .compiler()
        .decisions(&key, &kernel.runtime().unwrap().choices(&key))
        .unwrap();
    decisions.iter().map(|decision| decision.schedule.to_string()).collect()
}

/// Makes tuning files that give the first launch of a kernel's one variant any schedule.
pub(super) fn tuned_to(kernel: &Kernel) -> impl Fn(&str) -> TuningFile + use<> {
    let report = kernel.tune(&[], &Tuner::new().budget(Duration::ZERO)).unwrap().remove(0);
    let text = kernel.tuning().to_string();
    move |schedule| text.replace(&report.schedules[0], schedule).parse().unwrap()
}

#[test]
fn each_failure_costs_only_its_candidate() {
    use Fate::*;
    let (device, rig) =
        rigged(&[Works, FailsToCompile, Panics, FailsToLoad, FailsToLaunch, WritesNothing, Quick]);
    let told = Cell::new(0);
    let (kernel, report) =
        tune(&device, &Options::new(), &thorough().on_progress(|_| told.set(told.get() + 1))).unwrap();

    let reasons: Vec<&String> =
        report.trials.iter().filter_map(|trial| trial.outcome.as_ref().err()).collect();
    for expected in ["compile refused", "panicked", "load refused", "launch refused", "wrong answer: `x`"] {
        assert_eq!(reasons.iter().filter(|reason| reason.starts_with(expected)).count(), 1, "{report}");
    }
    assert_eq!((reasons.len(), told.get()), (5, report.trials.len()), "{report}");
    assert_eq!(
        [report.heuristic_time, report.best_time],
        [10, 5].map(|time| Some(Duration::from_micros(time)))
    );
    assert_eq!(rig.allocations.load(SeqCst), 0);

    let assembled = rig.assembled.load(SeqCst);
    assert_eq!(schedules_in_use(&kernel), report.schedules);
    assert_eq!(rig.assembled.load(SeqCst), assembled);
}

#[test]
fn a_tie_keeps_the_default_and_the_callers_buffers_are_untouched() {
    let (device, _) = rigged(&[]);
    let (kernel, x) = (device.compile(&in_place(1.0)).unwrap(), counting(&device, &[4, 128]));
    let (before, untuned) = (x.to_bytes().unwrap(), schedules_in_use(&kernel));
    let report = kernel.call().inout("x", &x).tune(&thorough()).unwrap();
    assert!(report.trials.len() > 1);
    assert_eq!((report.schedules, x.to_bytes().unwrap()), (untuned, before));
}

#[test]
fn a_spent_budget_stops_at_the_first_candidate_that_works() {
    let hurried = Tuner::new().budget(Duration::ZERO);
    for (script, tried) in [(&[][..], 1), (&[Fate::FailsToLaunch], 2)] {
        let (kernel, report) = tune(&rigged(script).0, &Options::new(), &hurried).unwrap();
        assert_eq!(report.trials.len(), tried);
        assert_eq!(schedules_in_use(&kernel), report.schedules);
    }
}

#[test]
fn when_all_fail_the_error_lists_them() {
    let (device, _) = rigged(&[Fate::FailsToCompile; 10_000]);
    let error = tune(&device, &Options::new(), &Tuner::new()).unwrap_err();
    let Error::NoCandidate(trials) = &error else { panic!("{error}") };
    assert!(trials.len() > 1);
    assert_eq!(error.to_string().matches("skipped: compile refused").count(), trials.len());
}

#[test]
fn a_fault_stops_tuning_and_stores_nothing() {
    let (folder, (device, _)) =
        (tempfile::tempdir().unwrap(), rigged(&[Fate::Works, Fate::Quick, Fate::Faults]));
    let kernel = device.compile_with(&in_place(1.0), &Options::new().cache_folder(folder.path())).unwrap();
    let Err(Error::Device(DeviceError::Fault(message))) = kernel.tune(&[], &thorough()) else {
        panic!("no fault")
    };
    assert!(message.contains("a1=") && message.ends_with("illegal address"), "{message}");
    assert_eq!((entries(folder.path()).len(), kernel.tuning().variant_count()), (0, 0));
}

#[test]
fn a_winner_is_kept_by_the_cache_and_by_a_tuning_file() {
    let folder = tempfile::tempdir().unwrap();
    let (cached, path) =
        (Options::new().cache_folder(folder.path().join("cache")), folder.path().join("kept.tuning"));
    let (kernel, first) = tune(&rigged(&[Fate::Works, Fate::Quick]).0, &cached, &thorough()).unwrap();
    kernel.tuning().save(&path).unwrap();

    let (device, rig) = rigged(&[]);
    let (_, second) = tune(&device, &cached, &thorough()).unwrap();
    assert_eq!((second.cached, &second.schedules, rig.assembled.load(SeqCst)), (true, &first.schedules, 0));

    let in_use = |options: &Options| schedules_in_use(&device.compile_with(&in_place(1.0), options).unwrap());
    let untuned = in_use(&cached);
    assert_ne!(untuned, first.schedules);
    assert_eq!(in_use(&Options::new().tuning(&TuningFile::load(&path).unwrap())), first.schedules);

    let illegal = tuned_to(&kernel)("a1=32x1x1:whole a0=1x1x1:grid");
    assert_eq!(in_use(&Options::new().tuning(&illegal)), untuned);
}

#[test]
fn a_winner_at_width_128_is_not_used_at_126_or_misaligned() {
    let device = Device::simulator();
    let (x, w) = (counting(&device, &[1024]), counting(&device, &[128]));
    let check = |kernel: &Kernel, columns: usize, offset: usize| {
        let x = x.as_strided(&[4, columns], &[columns as isize, 1], offset).unwrap();
        let w = w.slice(0, ..columns).unwrap();
        let call = kernel.call().input("x", &x).input("w", &w).scalar("scale", 1);
        call.reference().unwrap().check_outputs(&call.run().unwrap()).unwrap();
        let key = kernel.runtime().unwrap().compiler().classify(&call.checked().unwrap().values);
        (key.to_string(), !kernel.runtime().unwrap().choices(&key).is_empty())
    };
    let tuned = device.compile(&weighted_sum()).unwrap();
    let aligned = x.as_strided(&[4, 128], &[128, 1], 0).unwrap();
    let call = tuned.call().input("x", &aligned).input("w", &w).scalar("scale", 1);
    let report = call.tune(&Tuner::new().budget(Duration::ZERO)).unwrap();
    let vectors = tuned.tuning().to_string().replace(&report.schedules[0], "a1=32x4x1:loop a0=1x1x1:grid");

    // Vectors of four are legal on a misaligned tensor, which is then read an element at a time.
    for (columns, offset, is_tuned, is_legal) in
        [(128, 0, true, true), (126, 0, false, false), (128, 1, false, true)]
    {
        let (variant, is_used) = check(&tuned, columns, offset);
        assert_eq!(is_used, is_tuned);
        // A file that claims the winner for this very variant is checked again.
        let claimed = Options::new().tuning(&vectors.replace(&report.variant, &variant).parse().unwrap());
        assert_eq!(
            check(&device.compile_with(&weighted_sum(), &claimed).unwrap(), columns, offset).1,
            is_legal
        );
    }
}

#[test]
fn tuning_again_keeps_no_more_than_the_first_time() {
    let (device, rig) = rigged(&[]);
    let (kernel, tuner) = (device.compile(&in_place(1.0)).unwrap(), Tuner::new().budget(Duration::ZERO));
    let loaded_after = |times: usize| {
        (0..times).for_each(|_| drop(kernel.tune(&[], &tuner).unwrap()));
        std::sync::Arc::strong_count(&rig)
    };
    assert_eq!(loaded_after(1), loaded_after(20));
}

#[test]
fn a_call_explains_the_schedule_that_it_runs() {
    let (device, schedule) = (Device::simulator(), "a1=32x1x2:loop a0=1x1x1:grid");
    let file = tuned_to(&device.compile(&in_place(1.0)).unwrap())(schedule);
    let kernel = device.compile_with(&in_place(1.0), &Options::new().tuning(&file)).unwrap();
    let text = kernel.call().inout("x", &counting(&device, &[4, 128])).explain().unwrap();
    assert!(text.contains("looped XBLOCK=1 RBLOCK=64") && text.contains("tuned"), "{text}");
}
