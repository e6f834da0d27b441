//! Finds LLVM 22, or installs it: through apt, or else from conda-forge under `target/tools`, which needs no root.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::setup::{apt_install, conda_install, has_program, tools};

/// Where llvm-sys looks first.
pub const PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";
/// LLVM, and the libraries that its static archives refer to.
const APT_PACKAGES: [&str; 6] =
    ["llvm-22-dev", "libpolly-22-dev", "libzstd-dev", "zlib1g-dev", "libffi-dev", "g++"];
const CONDA_PACKAGES: [&str; 4] = ["llvmdev=22", "zlib", "zstd", "libxml2-devel"];

/// Leaves `sh` able to build against it.
pub fn provide(sh: &Shell) -> Result<()> {
    if sh.var_os(PREFIX_VARIABLE).is_some() {
        return Ok(());
    }
    let prefix = tools().join("llvm");
    if !prefix.join("bin/llvm-config").exists() {
        let Err(why) = from_system(sh) else { return Ok(()) };
        eprintln!("This system gives no LLVM 22: {why:#}");
        conda_install(sh, &prefix, &CONDA_PACKAGES).with_context(|| {
            format!("cannot install LLVM 22; install it another way and set {PREFIX_VARIABLE} to its folder")
        })?;
    }
    sh.set_var(PREFIX_VARIABLE, &prefix);
    Ok(())
}

fn from_system(sh: &Shell) -> Result<()> {
    let version = || cmd!(sh, "llvm-config --version").ignore_stderr().read().unwrap_or_default();
    if !has_program(sh, "apt-get") && (version().starts_with("22.") || has_program(sh, "llvm-config-22")) {
        return Ok(());
    }
    apt_install(sh, &APT_PACKAGES)
}
