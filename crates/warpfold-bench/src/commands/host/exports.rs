//! The suite's cases as exports: whether they give the compiler's bits, and how soon.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use warpfold::{Device, Export, Kernel, Options, Scenario};
use warpfold_bench::{Case, Declared, suite};

use super::{Figures, figure, timed};
use crate::parallel;
use crate::run::buffers::Buffers;
use crate::run::data::Data;

/// Writes each one into `cache`, and lets the driver cache its code.
pub fn write(device: &Device, cache: &Path) -> Result<()> {
    let write = |(case, _): &(Case, _)| {
        let bytes = case.program(Declared::Static).export(&[Scenario::new().target(device.target())])?;
        fs::write(path(cache, case), bytes)?;
        Ok(open(device, cache, case)?.prepare(&[])?)
    };
    parallel::map(&suite::standard(), write).into_iter().collect()
}

pub fn first_results(device: &Device, cache: &Path) -> Result<Figures> {
    let cases = Vec::from_iter(suite::standard().into_iter().map(|(case, _)| case));
    let data = Data::new(cases.iter());
    let time = |case: &Case| first_result(device, cache, case, &data).with_context(|| case.to_string());
    let times: Vec<f64> = cases.iter().map(time).collect::<Result<_>>()?;
    Ok(vec![
        ("exports_with_the_same_bits", times.len().to_string()),
        ("export_first_result_most_ms", format!("{:.2}", times.iter().copied().fold(0.0, f64::max))),
        ("export_first_result_ms", figure(times)),
    ])
}

/// The milliseconds from opening the file until the outputs are written. Fails if the compiler's code writes other bits.
fn first_result(device: &Device, cache: &Path, case: &Case, data: &Data) -> Result<f64> {
    let buffers = Buffers::new(device, case, data)?;
    let run = |kernel: Kernel| {
        buffers.call(&kernel, 0).run()?;
        device.synchronize()?;
        Ok(kernel)
    };
    let written = || buffers.first_outputs().iter().map(|it| it.1.to_bytes()).collect::<Result<Vec<_>, _>>();

    buffers.poison()?;
    let (_, milliseconds) = timed(|| run(open(device, cache, case)?))?;
    let exported = written()?;
    buffers.poison()?;
    run(device.compile_with(&case.program(Declared::Static), &Options::new().cache_folder(cache))?)?;
    ensure!(exported == written()?, "the export gives other bits");
    Ok(milliseconds)
}

fn open(device: &Device, cache: &Path, case: &Case) -> Result<Kernel> {
    Ok(device.load(&Export::from_bytes(&fs::read(path(cache, case))?)?)?)
}

fn path(cache: &Path, case: &Case) -> PathBuf {
    cache.join(case.key().join("-") + ".warpfold")
}
