//! The time from a closure to a loaded kernel, over the standard suite and for large programs.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use warpfold::{Device, F32, Kernel, Options, Program, Tensor, internals};
use warpfold_bench::growth::{FAMILIES, Family};
use warpfold_bench::{Case, Declared, suite};
use warpfold_ir::graph::Role;

use super::{Figures, figure, timed};
use crate::parallel;
use crate::preview::Preview;

/// The rows, and the columns, of the programs that grow.
const GROWTH_SIDE: usize = 1024;

pub fn cold(device: &Device) -> Result<Figures> {
    let (mut all, mut rows) = (Vec::new(), Vec::new());
    eprintln!("{:<36} {:>7} {:>7} {:>7} {:>7}", "cold compile, ms", "total", "passes", "LLVM", "driver");
    for (case, regime) in suite::standard() {
        let (_, total) = load(device, &case, &Options::new().no_cache())?;
        let (passes, llvm) = own_shares(device, &case)?;
        let driver = if device.is_simulator() { 0.0 } else { total - passes - llvm };
        eprintln!("{case:<36} {total:7.1} {passes:7.1} {llvm:7.1} {driver:7.1}");
        all.push(total);
        rows.extend((regime == "rows").then_some(total));
    }
    Ok(vec![("cold_compile_ms", figure(all)), ("cold_compile_rows_ms", figure(rows))])
}

/// The largest of the ready ops: at one size, and for a server's range of batches.
pub fn sampler(device: &Device) -> Result<Figures> {
    let (case, options) = (Case::parse("whole_sampler", "own", "64x128256x512")?, Options::new().no_cache());
    let ((_, one), batches) = (load(device, &case, &options)?, ("rows", 1..=256));
    let (_, all) = timed(|| {
        Ok(device.compile_with(&case.program(Declared::Dynamic), &options)?.prepare(&[batches])?)
    })?;
    Ok(vec![("sampler_compile_ms", format!("{one:.0}")), ("sampler_prepare_ms", format!("{all:.0}"))])
}

/// How many times as long ten times the program takes, from its closure to its first result.
pub fn growth(device: &Device) -> Result<Figures> {
    let (x, mut most) = (Tensor::zeros(device, F32, &[GROWTH_SIDE; 2])?, 0.0f64);
    let first_result = |name: &str, family: Family, count: usize| {
        let program = Program::build(name, |k| {
            family(k, ["rows", "n"].map(|name| k.axis(name).exactly(GROWTH_SIDE)), count)
        })?;
        let kernel = device.compile_with(&program, &Options::new().no_cache())?;
        let inputs = internals::graph(&program).tensors.values().filter(|it| it.role == Role::Input);
        inputs.fold(kernel.call(), |call, it| call.input(&it.name, &x)).run()?;
        Ok(device.synchronize()?)
    };
    for (name, usual, family) in FAMILIES {
        let [small, large] = [usual, 10 * usual].map(|count| timed(|| first_result(name, family, count)));
        let (((), small), ((), large)) = (small?, large?);
        eprintln!("{name:<36} {small:7.0} ms, and ten times that program {large:7.0}");
        most = most.max(large / small);
    }
    Ok(vec![("ten_times_the_program_most", format!("{most:.1}"))])
}

pub fn fill_cache(device: &Device, cache: &Path) -> Result<()> {
    let options = Options::new().cache_folder(cache);
    parallel::map(&suite::standard(), |(case, _)| load(device, case, &options).map(drop))
        .into_iter()
        .collect()
}

pub fn cached(device: &Device, cache: &Path) -> Result<Figures> {
    let time = |(case, _): &(Case, _)| {
        let (kernel, total) = load(device, case, &Options::new().cache_folder(cache))?;
        ensure!(internals::compiled_count(&kernel) == 0, "{case} was not found in the cache");
        Ok(total)
    };
    Ok(vec![("cached_load_ms", figure(suite::standard().iter().map(time).collect::<Result<_>>()?))])
}

fn load(device: &Device, case: &Case, options: &Options) -> Result<(Kernel, f64)> {
    let load = || {
        let kernel = device.compile_with(&case.program(Declared::Static), options)?;
        kernel.prepare(&[])?;
        Ok(kernel)
    };
    timed(load).with_context(|| case.to_string())
}

/// The time in our passes and in LLVM, from doing them again. The rest of a compile is the driver's.
fn own_shares(device: &Device, case: &Case) -> Result<(f64, f64)> {
    let ((preview, plan), passes) = timed(|| {
        let preview = Preview::new(&case.program(Declared::Static), device.target(), &Options::new())?;
        let plan = preview.compiler().plan(&preview.variant_of(case)?, &[])?;
        Ok((preview, plan))
    })?;
    let ((), llvm) = timed(|| plan.launches.iter().try_for_each(|launch| preview.ptx(launch).map(drop)))?;
    Ok((passes, llvm))
}
