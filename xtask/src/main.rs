//! Sets up, tests and bundles warpfold. It links neither LLVM nor CUDA, so that it can install them.

#![forbid(unsafe_code)]

mod bundle;
mod candle;
mod checks;
mod device_ir;
mod llvm;
mod packaging;
mod programs;
mod ptxas;
mod setup;

use std::ffi::OsString;
use std::iter::once;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use xshell::{Shell, cmd};

use programs::{BENCH, EXAMPLES, has_driver};

/// Sets up, tests and bundles warpfold. Each command installs what it needs, and says so.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Builds a fused RMSNorm, prints its schedule, runs it and checks it
    Demo,
    /// Runs all the examples, or the named ones
    #[command(disable_help_flag = true)]
    Examples(Forwarded),
    /// Says how an op of the suite is scheduled: OP DTYPE SHAPE [--force persistent|looped] [--ptx]
    #[command(disable_help_flag = true)]
    Explain(Forwarded),
    /// Reports on LLVM, the driver and the GPUs
    Doctor,
    /// Runs the linters and the tests that need no GPU
    Test,
    /// Holds random programs to the reference on the simulator
    Fuzz {
        /// How long to go on for
        seconds: u32,
    },
    /// Builds and runs programs outside the checkout: the README's, and one that loads an export with no LLVM
    Package,
    /// Builds the tests of warpfold-candle, and runs them if there is a GPU
    Candle,
    /// Writes dist/, which runs on a GPU machine that has only the driver
    Bundle,
    /// Regenerates the checked-in LLVM IR of kernels-nvptx
    DeviceIr,
    /// Installs what plain cargo commands need
    Setup,
}

#[derive(clap::Args)]
struct Forwarded {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

fn main() -> ExitCode {
    run(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(task: Task) -> Result<ExitCode> {
    let sh = &Shell::new()?;
    sh.change_dir(root());
    match task {
        Task::Demo => return EXAMPLES.run(sh, has_driver(), ["demo".into()]),
        Task::Examples(Forwarded { args }) => return EXAMPLES.run(sh, has_driver(), args),
        Task::Explain(Forwarded { args }) => return BENCH.run(sh, false, once("explain".into()).chain(args)),
        Task::Doctor => return BENCH.run(sh, has_driver(), ["doctor".into()]),
        Task::Test => checks::run_all(sh)?,
        Task::Fuzz { seconds } => checks::fuzz(sh, seconds)?,
        Task::Package => packaging::check(sh)?,
        Task::Candle => candle::test(sh)?,
        Task::Bundle => bundle::write(sh)?,
        Task::DeviceIr => device_ir::regenerate(sh)?,
        Task::Setup => setup::everything(sh)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The workspace's folder.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

/// The SHA-256 of `bytes`, in hex.
fn sha256(sh: &Shell, bytes: &[u8]) -> Result<String> {
    let line = cmd!(sh, "sha256sum").stdin(bytes).read()?;
    Ok(line.chars().take_while(char::is_ascii_hexdigit).collect())
}
