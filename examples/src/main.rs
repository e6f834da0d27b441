//! Runs the examples. Each checks its own answers.
//!
//! `lessons/` is the place to start. `workloads/` has the kernels that people otherwise write by hand, and
//! `programs/` has whole programs.

#![deny(unsafe_code)]

mod harness;
mod lessons;
mod programs;
mod workloads;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use clap::builder::PossibleValuesParser;
use clap::{ArgAction, Parser};
use warpfold::Device;

use harness::{Harness, attempt};
use programs::quantizer;
use workloads::WORKLOADS;

type Example = fn(&Device) -> Result<()>;

/// All but the workloads, in the order in which to read them.
const EXAMPLES: &[(&str, Example)] = &[
    ("demo", lessons::demo::run),
    ("softmax", lessons::softmax::run),
    ("rms_norm", lessons::rms_norm::run),
    ("own_reduction", lessons::own_reduction::run),
    ("looped", lessons::looped::run),
    ("gradient", lessons::gradient::run),
    ("quantizer", quantizer::run),
    ("optimizer", programs::optimizer::run),
    ("sharded", programs::sharded::run),
    #[cfg(feature = "cuda")]
    (GPU_ONLY, programs::decoder::run),
    #[cfg(feature = "cuda")]
    (NAMED_ONLY, programs::nccl::run),
];
const GPU_ONLY: &str = "decoder";
/// A machine with a GPU may have no NCCL.
const NAMED_ONLY: &str = "nccl";

/// Runs warpfold's examples: on the GPU where there is one, and otherwise small on the simulator.
#[derive(Parser)]
struct Arguments {
    /// Fails if there is no GPU
    #[arg(long)]
    gpu: bool,
    /// Also tunes each workload's large cases for a second, on the GPU
    #[arg(long)]
    tune: bool,
    /// Runs nothing, and says how an H100 would run each workload's cases
    #[arg(long, conflicts_with_all = ["gpu", "tune"])]
    explain: bool,
    /// Prints their PTX too
    #[arg(long, requires = "explain")]
    ptx: bool,
    /// Runs no examples, and quantises a .safetensors file's matrices in a new file
    #[arg(long, num_args = 2, value_names = ["INPUT", "OUTPUT"], action = ArgAction::Set)]
    #[arg(conflicts_with_all = ["tune", "explain", "names"])]
    quantize: Vec<PathBuf>,
    /// What to quantise them to
    #[arg(long, value_enum, default_value = "fp8", requires = "quantize")]
    #[arg(conflicts_with_all = ["tune", "explain", "names"])]
    format: quantizer::Format,
    /// The examples to run; all of them by default
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(all_names()))]
    names: Vec<String>,
}

fn all_names() -> impl Iterator<Item = &'static str> {
    EXAMPLES.iter().map(|example| example.0).chain(WORKLOADS.iter().map(|workload| workload.name))
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<()> {
    let is_chosen = |name: &str| arguments.names.is_empty() || arguments.names.iter().any(|it| it == name);
    let examples = EXAMPLES.iter().filter(|example| is_chosen(example.0));
    let workloads = WORKLOADS.iter().filter(|workload| is_chosen(workload.name));
    let mut tally = Tally::default();

    if arguments.explain {
        ensure!(arguments.names.is_empty() || examples.count() == 0, "only workloads can be explained");
        workloads.for_each(|workload| tally.run(workload.name, || workload.explain(arguments.ptx)));
        return tally.verdict();
    }
    let device = open_device(arguments.gpu || arguments.tune)?;
    if let [input, output] = &arguments.quantize[..] {
        return quantizer::quantize_file(&device, input, output, arguments.format).map(drop);
    }
    for &(name, example) in examples {
        if name == GPU_ONLY && device.is_simulator() && arguments.names.is_empty() {
            println!("\nSkipping {name}, which needs a GPU");
        } else if name == NAMED_ONLY && arguments.names.is_empty() {
            println!("\nSkipping {name}, which needs NCCL and runs only when it is named");
        } else {
            tally.run(name, || example(&device));
        }
    }
    let harness = Harness::new(&device, arguments.tune)?;
    workloads.for_each(|workload| tally.run(workload.name, || harness.run(workload)));
    println!("\n{} passed", tally.passed);
    tally.verdict()
}

fn open_device(needs_gpu: bool) -> Result<Device> {
    let device = if needs_gpu { gpu()? } else { Device::gpu_or_simulator() };
    match device.is_simulator() {
        true => println!("There is no GPU to use, so this runs on the simulator: {device}"),
        false => println!("Running on the GPU: {device}"),
    }
    Ok(device)
}

fn gpu() -> Result<Device> {
    #[cfg(feature = "cuda")]
    return Device::cuda(0).map_err(|error| anyhow!("no GPU can be used: {error}"));
    #[cfg(not(feature = "cuda"))]
    Err(anyhow!("no GPU can be used: this program was built without the `cuda` feature"))
}

/// How the examples fared. One that fails does not stop the rest.
#[derive(Default)]
struct Tally {
    passed: usize,
    failed: Vec<&'static str>,
}

impl Tally {
    fn run(&mut self, name: &'static str, example: impl FnOnce() -> Result<()>) {
        println!("\n== {name}");
        match attempt(example) {
            true => self.passed += 1,
            false => self.failed.push(name),
        }
    }

    fn verdict(&self) -> Result<()> {
        ensure!(self.failed.is_empty(), "{} failed: {}", self.failed.len(), self.failed.join(", "));
        Ok(())
    }
}
