//! Builds and runs the workspace's programs.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::setup;

/// A binary, in the package of the same name.
pub struct Program(pub &'static str);

pub const BENCH: Program = Program("warpfold-bench");
pub const EXAMPLES: Program = Program("warpfold-examples");

/// The integration test binary, whose cases run on the simulator or the GPU.
pub const CASES: &str = "cases";

impl Program {
    /// Builds the program and runs it. It speaks for itself, so its failure is an exit code and not an error.
    pub fn run(&self, sh: &Shell, cuda: bool, args: impl IntoIterator<Item = OsString>) -> Result<ExitCode> {
        crate::llvm::provide(sh)?;
        let mut build = vec!["--package", self.0, "--bin", self.0];
        if cuda {
            setup::cuda_stub(sh)?;
            build.extend(["--features", "cuda"]);
        }
        let executable = Executables::build(sh, &build)?.named(self.0)?;
        let status = Command::new(executable).args(args).status()?;
        let code = status.code().with_context(|| format!("{} ended with {status}", self.0))?;
        Ok(u8::try_from(code).map_or(ExitCode::FAILURE, ExitCode::from))
    }
}

/// What one `cargo build` reported.
pub struct Executables(Vec<Value>);

impl Executables {
    pub fn build(sh: &Shell, args: &[&str]) -> Result<Executables> {
        let build = cmd!(sh, "cargo build --message-format=json-render-diagnostics {args...}");
        // Through std, so that cargo's progress reaches the terminal while its messages are captured.
        let output = Command::from(build).stderr(std::process::Stdio::inherit()).output()?;
        anyhow::ensure!(output.status.success(), "the build failed");
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        Ok(Executables(messages.collect::<Result<_, _>>()?))
    }

    /// The path of the binary or integration test called `name`.
    pub fn named(&self, name: &str) -> Result<PathBuf> {
        let mut artifacts = self.0.iter().filter(|message| message["target"]["name"] == name);
        let path = artifacts.find_map(|message| message["executable"].as_str());
        path.map(PathBuf::from).with_context(|| format!("cargo built no executable called {name}"))
    }
}

/// Whether a program linked against the CUDA driver can start here.
pub fn has_driver() -> bool {
    const DRIVER: &str = "libcuda.so.1";
    let search_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    env::split_paths(&search_path).any(|folder| folder.join(DRIVER).exists())
        || Command::new("/sbin/ldconfig")
            .arg("-p")
            .output()
            .is_ok_and(|cache| String::from_utf8_lossy(&cache.stdout).contains(DRIVER))
}
