//! The readers of the cache and of the tuning file, on seeded damage.

use std::fs;
use std::io::Write;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::cache::{compiles, entries};
use super::in_place;
use super::tuner::{schedules_in_use, tuned_to};
use super::tuning_file::{VERSION_1_SAMPLE, VERSION_2_SAMPLE};
use crate::{Device, Error, Options, TuningFile};

/// Changes, drops, repeats or adds a few bytes.
fn damaged(bytes: &[u8], rng: &mut SmallRng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.random_range(1..4) {
        let start = rng.random_range(0..=bytes.len());
        let end = rng.random_range(start..=bytes.len()).min(start + *[1, 8, 1 << 20].choose(rng).unwrap());
        let replacement = match rng.random_range(0..4) {
            0 => Vec::new(),
            1 => bytes[start..end].repeat(2),
            2 => vec![rng.random()],
            _ => ["\n", " ", "=", "x", "#", "-1", "99999999999999999999", "İ"]
                .choose(rng)
                .unwrap()
                .bytes()
                .collect(),
        };
        bytes.splice(start..end, replacement);
    }
    bytes
}

#[test]
fn any_damage_to_an_entry_costs_one_rebuild() {
    let folder = tempfile::tempdir().unwrap();
    let (device, program, options) =
        (Device::simulator(), in_place(1.0), Options::new().cache_folder(folder.path()));
    assert!(compiles(&device, &program, &options));
    let entry = entries(folder.path()).remove(0);
    let (whole, rng) = (fs::read(&entry).unwrap(), &mut SmallRng::seed_from_u64(1));
    for _ in 0..100 {
        let bytes = damaged(&whole, rng);
        fs::write(&entry, &bytes).unwrap();
        assert_eq!(compiles(&device, &program, &options), bytes != whole);
        assert_eq!(fs::read(&entry).unwrap(), whole);
    }
}

#[test]
fn a_damaged_tuning_file_opens_or_names_a_line_that_it_has() {
    let (rng, mut opened) = (&mut SmallRng::seed_from_u64(2), 0);
    for sample in [VERSION_1_SAMPLE, VERSION_2_SAMPLE].repeat(2500) {
        let bytes = damaged(sample.as_bytes(), rng);
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(&bytes).unwrap();
        match TuningFile::load(&file) {
            Ok(loaded) => {
                assert_eq!(loaded.to_string().parse::<TuningFile>().unwrap(), loaded);
                opened += 1;
            }
            Err(Error::TuningFile { line, .. }) => {
                assert!((1..=bytes.split(|&byte| byte == b'\n').count()).contains(&line));
            }
            Err(other) => panic!("{other}"),
        }
    }
    assert!((100..4900).contains(&opened), "{opened} opened");
}

/// Mostly small powers of two, so that a fair share of schedules is legal.
fn number(below: u32, rng: &mut SmallRng) -> u32 {
    match rng.random_range(0..40) {
        0 => *[0, 3, 1 << 16, 1 << 31, u32::MAX].choose(rng).unwrap(),
        _ => 1 << rng.random_range(0..below),
    }
}

fn one_of(words: &[&str], rng: &mut SmallRng) -> String {
    words.choose(rng).unwrap().replace('#', &number(4, rng).min(255).to_string())
}

fn any_version_1_schedule(rng: &mut SmallRng) -> String {
    let [x_lanes, x_repeat, lanes, vector, repeat] = [3, 2, 8, 3, 4].map(|below| number(below, rng));
    let choices: [&[&str]; 5] = [
        &["persistent", "held", "staged", "streamed"],
        &["block", "block", "cluster=#", "split=#"],
        &["aligned", "aligned", "peeled", "flat"],
        &["along=r", "along=r", "along=x"],
        &["", "", "visits=#"],
    ];
    format!(
        "v1 x={x_lanes}x1x{x_repeat} r={lanes}x{vector}x{repeat} {}",
        choices.map(|words| one_of(words, rng)).join(" ")
    )
}

fn any_schedule(rng: &mut SmallRng) -> String {
    let [x_lanes, x_repeat, lanes, vector, repeat] = [3, 2, 8, 3, 4].map(|below| number(below, rng));
    let along = one_of(&["whole", "loop", "loop", "loop/#", "grid", "resident/#"], rng);
    let across = one_of(&["grid", "grid", "grid", "whole", "resident/#"], rng);
    let words = [
        "split",
        "steps",
        "peeled",
        "stage=loads",
        "stage=both buffers=#",
        "exchange=dealt",
        "prefetch=ahead",
        "tail",
        "blocks=#",
        "way=#",
    ];
    let choices: Vec<String> = (0..rng.random_range(0..3)).map(|_| one_of(&words, rng)).collect();
    format!("a1={lanes}x{vector}x{repeat}:{along} a0={x_lanes}x1x{x_repeat}:{across} {}", choices.join(" "))
}

#[test]
fn any_schedule_in_a_tuning_file_gives_the_right_answer() {
    let (device, program, rng) = (Device::simulator(), in_place(1.0), &mut SmallRng::seed_from_u64(3));
    let kernel = device.compile(&program).unwrap();
    let (untuned, file_with) = (schedules_in_use(&kernel), tuned_to(&kernel));
    for (draw, count) in [(any_schedule as fn(&mut SmallRng) -> String, 1500), (any_version_1_schedule, 100)]
    {
        let mut used = 0;
        for _ in 0..count {
            let schedule = draw(rng);
            println!("{schedule}");
            let kernel =
                device.compile_with(&program, &Options::new().tuning(&file_with(&schedule))).unwrap();
            let key = &kernel.runtime().unwrap().compiler().dense_variants(&[]).unwrap()[0];
            if !kernel.runtime().unwrap().choices(key).is_empty() {
                used += usize::from(schedules_in_use(&kernel) != untuned);
            }
        }
        assert!(used >= 20, "only {used} of {count} were legal");
    }
}
