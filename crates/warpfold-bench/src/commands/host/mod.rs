//! `host`: what compiling and calling cost the CPU.

mod compiles;
mod exports;
mod launches;
mod variants;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use warpfold::Device;

use crate::parallel::guarded;
use crate::run;

/// Measurements by name.
type Figures = Vec<(&'static str, String)>;

/// Measures compile and load times, the cost of a call and the count of variants, and writes them as name<TAB>value
#[derive(clap::Args)]
pub struct Host {
    /// The file to write
    out: PathBuf,
    /// Uses the simulator, whose counts are a GPU's but whose times are not
    #[arg(long)]
    simulator: bool,
    #[arg(long, hide = true, requires = "cache")]
    stage: Option<Stage>,
    #[arg(long, hide = true)]
    cache: Option<PathBuf>,
}

/// Each runs in a process of its own, since the driver reads its settings once.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    /// With the driver's cache off.
    Cold,
    /// Fills the driver's cache and ours.
    Filling,
    Cached,
}

impl Host {
    pub fn run(&self) -> Result<()> {
        if let (Some(stage), Some(cache)) = (self.stage, &self.cache) {
            return self.measure(stage, cache);
        }
        let (cache, mut text, mut complete) = (tempfile::tempdir()?, String::new(), true);
        for (stage, driver_cache_off) in [("cold", "1"), ("filling", "0"), ("cached", "0")] {
            let mut command = Command::new(env::current_exe()?);
            command.args(["host", "--stage", stage, "--cache"]).arg(cache.path());
            command.args(self.simulator.then_some("--simulator")).arg("--").arg(&self.out);
            command.env("CUDA_CACHE_PATH", cache.path().join("driver"));
            let output =
                command.env("CUDA_CACHE_DISABLE", driver_cache_off).stderr(Stdio::inherit()).output()?;
            text += &String::from_utf8(output.stdout)?;
            complete &= output.status.success();
            ensure!(!text.is_empty(), "nothing could be measured");
        }
        super::print(&text)?;
        fs::write(&self.out, text).with_context(|| self.out.display().to_string())?;
        ensure!(complete, "some figures are missing");
        Ok(())
    }

    fn measure(&self, stage: Stage, cache: &Path) -> Result<()> {
        let device = &if self.simulator { Device::simulator() } else { run::gpu()? };
        let mut failed = 0;
        let mut take = |what: &str, measure: &dyn Fn() -> Result<Figures>| match guarded(measure) {
            Ok(figures) => figures.iter().for_each(|(name, value)| println!("{name}\t{value}")),
            Err(error) => {
                eprintln!("{what}: {error:#}");
                failed += 1;
            }
        };
        match stage {
            Stage::Cold => {
                take("cold compiles", &|| compiles::cold(device));
                take("compiling a sampler", &|| compiles::sampler(device));
                take("counting kernels", &|| variants::counts(device));
                if !self.simulator {
                    take("larger programs", &|| compiles::growth(device));
                }
            }
            Stage::Filling => {
                take("filling the caches", &|| compiles::fill_cache(device, cache).map(|()| Figures::new()));
                if !self.simulator {
                    take("exporting", &|| exports::write(device, cache).map(|()| Figures::new()));
                }
            }
            Stage::Cached => {
                take("cached loads", &|| compiles::cached(device, cache));
                take("launches", &|| launches::costs(device));
                if !self.simulator {
                    take("running exports", &|| exports::first_results(device, cache));
                }
            }
        }
        ensure!(failed == 0, "{failed} measurements failed");
        Ok(())
    }
}

/// What `work` gives, and its milliseconds.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let started = Instant::now();
    Ok((work()?, started.elapsed().as_secs_f64() * 1e3))
}

fn figure(times: Vec<f64>) -> String {
    format!("{:.2}", run::median(times))
}
