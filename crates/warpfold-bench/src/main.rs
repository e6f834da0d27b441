//! Explains, compiles and times the benchmark suite's ops.

mod commands;
mod parallel;
mod preview;
mod run;

use std::process::ExitCode;

use clap::Parser;

use commands::{bench, beyond, draw, explain, fit, host, plans, sweep};

/// Explains, compiles and times the ops of warpfold's benchmark suite.
#[derive(Parser)]
#[command(bin_name = "warpfold-bench")]
enum Command {
    Explain(explain::Explain),
    Plans(plans::Plans),
    Bench(bench::Bench),
    Draw(draw::Draw),
    Beyond(beyond::Beyond),
    Sweep(sweep::Sweep),
    Fit(fit::Fit),
    Host(host::Host),
    /// Reports on LLVM, the driver, the GPUs and the disk cache
    Doctor,
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Explain(command) => command.run(),
        Command::Plans(command) => command.run(),
        Command::Bench(command) => command.run(),
        Command::Draw(command) => command.run(),
        Command::Beyond(command) => command.run(),
        Command::Sweep(command) => command.run(),
        Command::Fit(command) => command.run(),
        Command::Host(command) => command.run(),
        Command::Doctor => commands::print(&warpfold::doctor()),
    };
    outcome.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
