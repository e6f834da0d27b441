//! The disk cache, seen from new kernels as it would be from new processes.

use std::fs;
use std::path::{Path, PathBuf};

use super::rigged::rigged;
use super::tuner::tuned_to;
use super::{counting, in_place};
use crate::{BF16, Device, Options, Program, Target, Tensor, ops};

/// Runs a program, and says whether it had to be compiled.
pub(super) fn compiles(device: &Device, program: &Program, options: &Options) -> bool {
    let (kernel, x) = (device.compile_with(program, options).unwrap(), counting(device, &[4, 128]));
    let call = kernel.call().inout("x", &x);
    let reference = call.reference().unwrap();
    call.run().unwrap();
    reference.check("x", &x).unwrap();
    assert_eq!(reference.unconstrained("x").unwrap(), 0);
    kernel.runtime().unwrap().compiled_count() > 0
}

pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let children = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    children(folder).flat_map(|shard| children(&shard)).collect()
}

#[test]
fn only_the_same_program_target_and_options_hit() {
    let folder = tempfile::tempdir().unwrap();
    let (device, options) = (Device::simulator(), Options::new().cache_folder(folder.path()));
    assert!(compiles(&device, &in_place(1.0), &options));
    assert!(!compiles(&Device::simulator(), &in_place(1.0), &options));

    assert!(compiles(&device, &in_place(2.0), &options));
    assert!(compiles(&Device::simulator_of(Target::sm(80).unwrap()), &in_place(1.0), &options));
    assert!(compiles(&device, &in_place(1.0), &options.clone().precise(true)));
    assert!(compiles(&device, &in_place(1.0), &options.clone().force_looped()));
    assert!(compiles(&device, &in_place(1.0), &options.clone().batch_invariant(true)));
    assert!(compiles(&rigged(&[]).0, &in_place(1.0), &options), "another toolchain");
    let retuned = tuned_to(&device.compile(&in_place(1.0)).unwrap())("a1=32x1x1:loop a0=1x1x1:grid");
    assert!(compiles(&device, &in_place(1.0), &options.clone().tuning(&retuned)));
    assert!(compiles(&device, &in_place(1.0), &options.no_cache()));
}

#[test]
fn a_damaged_or_full_cache_costs_a_rebuild() {
    let folder = tempfile::tempdir().unwrap();
    let (device, program, options) =
        (Device::simulator(), in_place(1.0), Options::new().cache_folder(folder.path()));
    assert!(compiles(&device, &program, &options));
    let entry = entries(folder.path()).remove(0);
    let whole = fs::read(&entry).unwrap();
    fs::write(&entry, &whole[..whole.len() / 2]).unwrap();
    assert!(compiles(&device, &program, &options));
    assert!(!compiles(&device, &program, &options));

    let full = options.cache_capacity(100);
    assert!(compiles(&device, &program, &full) && compiles(&device, &program, &full));
    assert!(entries(folder.path()).is_empty());
}

#[test]
fn every_row_count_takes_a_few_compiles_and_then_none() {
    let program = Program::build("rms_norm", |k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns"));
        let (x, w) = (k.input("x", BF16, [rows, columns]), k.input("w", BF16, [columns]));
        k.output("y", BF16, [rows, columns], ops::rms_norm(x, w, columns, 1e-6));
    })
    .unwrap();
    let (folder, device) = (tempfile::tempdir().unwrap(), Device::simulator());
    let x = Tensor::uninitialized(&device, BF16, &[4096, 4096]).unwrap();
    let w = x.select(0, 0).unwrap();
    let compiles_of_a_new_kernel = || {
        let kernel = device.compile_with(&program, &Options::new().cache_folder(folder.path())).unwrap();
        for rows in 1..=4096 {
            kernel.call().input("x", &x.slice(0, ..rows).unwrap()).input("w", &w).prepare().unwrap();
        }
        kernel.runtime().unwrap().compiled_count()
    };
    assert!((1..=4).contains(&compiles_of_a_new_kernel()));
    assert_eq!(compiles_of_a_new_kernel(), 0);
}
