//! `cargo xtask bundle`: a folder that runs on a GPU machine that has only the driver.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::programs::{BENCH, CASES, EXAMPLES, Executables};
use crate::{root, setup, sha256};

const MAX_BYTES: u64 = 55_000_000;

/// Copied beside the binaries, each under its own last name.
const DATA_FOLDERS: [&str; 2] = ["crates/warpfold-bench/suites", "crates/warpfold-bench/scripts"];

pub fn write(sh: &Shell) -> Result<()> {
    crate::llvm::provide(sh)?;
    setup::cuda_stub(sh)?;
    setup::program(sh, "xz", "xz-utils")?;

    let build = format!(
        "--release --package={bench} --package={examples} --package=warpfold-tests \
         --features={bench}/cuda,{examples}/cuda,warpfold-tests/cuda \
         --bin={bench} --bin={examples} --test={CASES} --config=profile.release.incremental=true",
        bench = BENCH.0,
        examples = EXAMPLES.0,
    );
    let executables = Executables::build(sh, &build.split(' ').collect::<Vec<_>>())?;

    // Filled aside, so that a failure leaves the last bundle whole.
    let staged = root().join("target/dist");
    sh.remove_path(&staged)?;
    sh.create_dir(staged.join("bin"))?;
    for name in [BENCH.0, EXAMPLES.0, CASES] {
        pack(sh, &executables.named(name)?, &staged.join("bin"), name)?;
    }
    cmd!(sh, "cp --recursive xtask/dist/run {DATA_FOLDERS...} {staged}").quiet().run()?;

    let usage = cmd!(sh, "du --summarize --bytes {staged}").read()?;
    let bytes: u64 = usage.split('\t').next().unwrap_or_default().parse()?;
    ensure!(bytes < MAX_BYTES, "the bundle takes {bytes} bytes, and the limit is {MAX_BYTES}");
    sh.remove_path("dist")?;
    cmd!(sh, "mv {staged} dist").quiet().run()?;
    eprintln!("Wrote dist/ ({:.1} MB)", bytes as f64 / 1e6);
    Ok(())
}

/// Writes `NAME.HASH.xz` into `folder`.
fn pack(sh: &Shell, executable: &Path, folder: &Path, name: &str) -> Result<()> {
    let hash = sha256(sh, &sh.read_binary_file(executable)?)?;
    let file = format!("{name}.{}.xz", &hash[..16]);
    let unchanged = root().join("dist/bin").join(&file);
    if unchanged.exists() {
        sh.copy_file(unchanged, folder)?;
    } else {
        // The next preset saves 7% more, and takes nearly twice as long.
        let xz = cmd!(sh, "xz --stdout --threads=0 --x86 --lzma2=preset=0 {executable}");
        fs::write(folder.join(file), xz.output()?.stdout)?;
    }
    Ok(())
}
