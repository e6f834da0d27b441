//! Builds and tests `warpfold-candle`, which needs nvcc and so has a workspace of its own.

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::programs::has_driver;
use crate::setup::{conda_install, tools};
use crate::{llvm, root};

const PACKAGES: [&str; 7] = [
    "cuda-version=13.0",
    "cuda-nvcc-impl",
    "cuda-cudart-dev",
    "cuda-driver-dev",
    "cuda-nvrtc-dev",
    "libcublas-dev",
    "libcurand-dev",
];

pub fn test(sh: &Shell) -> Result<()> {
    let prefix = tools().join("nvcc");
    if !prefix.join("bin/nvcc").exists() {
        conda_install(sh, &prefix, &PACKAGES)?;
    }
    llvm::provide(sh)?;

    let toolkit = prefix.join("targets/x86_64-linux");
    prepend(sh, "PATH", [prefix.join("bin"), prefix.join("nvvm/bin")])?;
    prepend(sh, "LIBRARY_PATH", [toolkit.join("lib"), toolkit.join("lib/stubs")])?;
    sh.set_var("CUDA_ROOT", &toolkit);
    sh.set_var("CUDARC_CUDA_VERSION", "13000");
    sh.set_var("CARGO_TARGET_DIR", root().join("target/candle"));
    // With a driver, candle asks the GPU.
    if !has_driver() && sh.var_os("CUDA_COMPUTE_CAP").is_none() {
        sh.set_var("CUDA_COMPUTE_CAP", "90");
    }

    sh.change_dir(root().join("crates/warpfold-candle"));
    cmd!(sh, "cargo test --release --no-run").run()?;
    if !has_driver() {
        eprintln!("The tests are built. They need NVIDIA's driver to run.");
        return Ok(());
    }
    prepend(sh, "LD_LIBRARY_PATH", [toolkit.join("lib")])?;
    // One thread, since a test takes times.
    Ok(cmd!(sh, "cargo test --release -- --test-threads 1 --nocapture").run()?)
}

fn prepend(sh: &Shell, variable: &str, folders: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let old = sh.var_os(variable);
    let folders = folders.into_iter().chain(old.iter().flat_map(env::split_paths));
    sh.set_var(variable, env::join_paths(folders)?);
    Ok(())
}
