//! `cargo xtask test`: the linters and the tests that need no GPU, the quickest first.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::programs::{BENCH, CASES, Executables};
use crate::{device_ir, ptxas, root, setup};

/// Every cargo step selects the same packages and features, so that they share one build.
const EVERYTHING: [&str; 3] = ["--workspace", "--all-features", "--locked"];

const ARCHITECTURES: [u32; 7] = [75, 80, 86, 89, 90, 100, 120];

pub fn run_all(sh: &Shell) -> Result<()> {
    crate::llvm::provide(sh)?;
    let tools = setup::python_tools(sh)?;
    // The stub stands in for the driver even where there is one, so that the checks are the same everywhere.
    let _no_driver = sh.push_env("LD_LIBRARY_PATH", loader_path(sh, &setup::cuda_stub(sh)?)?);

    cmd!(sh, "cargo fmt --all --check").run()?;
    device_ir::check_is_fresh(sh)?;
    python(sh, &tools)?;
    cmd!(sh, "cargo clippy {EVERYTHING...} --all-targets -- -D warnings").run()?;
    cmd!(sh, "cargo test {EVERYTHING...}").env_remove("WARPFOLD_TEST_DEVICE").run()?;
    device_ir::build(sh)?;
    suite_kernels(sh, &tools)?;
    eprintln!("All checks passed");
    Ok(())
}

pub fn fuzz(sh: &Shell, seconds: u32) -> Result<()> {
    crate::llvm::provide(sh)?;
    let test = cmd!(sh, "cargo test --package=warpfold-tests --test={CASES} -- fuzz:: --nocapture");
    Ok(test.env("WARPFOLD_FUZZ_SECONDS", seconds.to_string()).env_remove("WARPFOLD_TEST_DEVICE").run()?)
}

fn loader_path(sh: &Shell, first: &Path) -> Result<std::ffi::OsString> {
    let inherited = sh.var_os("LD_LIBRARY_PATH");
    let rest = inherited.iter().flat_map(std::env::split_paths);
    Ok(std::env::join_paths(std::iter::once(first.to_owned()).chain(rest))?)
}

fn python(sh: &Shell, tools: &Path) -> Result<()> {
    let _ruff_cache = sh.push_env("RUFF_CACHE_DIR", setup::tools().join("cache/ruff"));
    let _mypy_cache = sh.push_env("MYPY_CACHE_DIR", setup::tools().join("cache/mypy"));
    let listing =
        cmd!(sh, "{tools}/ruff check --show-files --extend-exclude target").ignore_stderr().read()?;
    let files: &Vec<&str> = &listing.lines().filter(|file| file.ends_with(".py")).collect();
    if !files.is_empty() {
        cmd!(sh, "{tools}/ruff format --check {files...}").run()?;
        cmd!(sh, "{tools}/ruff check {files...}").run()?;
        // The scripts import PyTorch and Triton, which are far too large to install for their types.
        cmd!(sh, "{tools}/mypy --strict --ignore-missing-imports {files...}").run()?;
    }
    Ok(())
}

fn suite_kernels(sh: &Shell, tools: &Path) -> Result<()> {
    // With a test target selected, cargo resolves features as `cargo test` did, and reuses its libraries.
    let build = [&EVERYTHING[..], &["--bin", BENCH.0, "--test", CASES]].concat();
    let bench = Executables::build(sh, &build)?.named(BENCH.0)?;
    let folder = root().join("target/suite-ptx");
    sh.remove_path(&folder)?;
    sh.create_dir(&folder)?;
    let architectures = ARCHITECTURES.map(|arch| format!("--arch=sm_{arch}"));
    cmd!(sh, "{bench} plans --ptx {folder} {architectures...}").ignore_stdout().run()?;
    let mut files = sh.read_dir(&folder)?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ptx"));
    ptxas::check_all(&tools.join("ptxas"), &files)
}
