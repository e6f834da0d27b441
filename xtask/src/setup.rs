//! Installs what is missing: system packages through apt, and everything else under `target/tools`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use nvptx_builder::{Core, TARGET};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::{llvm, root};

/// Pinned, so that a new release of a checker cannot fail an unchanged tree. The first holds `ptxas`.
const PYTHON_PACKAGES: [&str; 3] = ["nvidia-cuda-nvcc==13.0.88", "ruff==0.17.8", "mypy==2.5.0"];

/// What NVIDIA's own stub returns from every call.
const CUDA_ERROR_STUB_LIBRARY: u32 = 34;

/// `.cargo/config.toml` names this folder too, so it does not move with cargo's target directory.
pub fn tools() -> PathBuf {
    root().join("target/tools")
}

pub fn everything(sh: &Shell) -> Result<()> {
    llvm::provide(sh)?;
    cuda_stub(sh)?;
    python_tools(sh)?;
    Ok(())
}

/// Makes sure of the program called `name`, which Debian has in `package`.
pub fn program(sh: &Shell, name: &str, package: &str) -> Result<()> {
    if has_program(sh, name) { Ok(()) } else { apt_install(sh, &[package]) }
}

/// Builds a `libcuda` whose every function fails, for cust to link against.
///
/// Returns a folder that holds it under the driver's name. With that on the loader's path, a program built
/// with the `cuda` feature starts, and finds no GPU.
pub fn cuda_stub(sh: &Shell) -> Result<PathBuf> {
    let for_linker = tools().join("cuda/lib64/libcuda.so");
    let for_loader = tools().join("cuda/no-driver");
    let loadable = for_loader.join("libcuda.so.1");
    if !(for_linker.exists() && loadable.exists()) {
        eprintln!("Building a stub of libcuda in {}", tools().display());
        let bindings = sh.read_file(package_folder(sh, "cust_raw")?.join("src/cuda.rs"))?;
        let source: String = driver_functions(&bindings)
            .map(|name| format!("int {name}(void) {{ return {CUDA_ERROR_STUB_LIBRARY}; }}\n"))
            .collect();
        sh.create_dir(tools().join("cuda/lib64"))?;
        sh.create_dir(&for_loader)?;
        cmd!(sh, "cc -shared -fPIC -Wl,-soname,libcuda.so.1 -o {for_linker} -xc -")
            .stdin(source)
            .quiet()
            .run()?;
        sh.copy_file(for_linker, loadable)?;
    }
    Ok(for_loader)
}

/// Installs `ptxas`, `ruff` and `mypy`, and returns the folder that holds them.
pub fn python_tools(sh: &Shell) -> Result<PathBuf> {
    let (venv, bin) = (tools().join("venv"), tools().join("bin"));
    let record = venv.join("installed.txt");
    let wanted = PYTHON_PACKAGES.join(" ");
    if sh.read_file(&record).is_ok_and(|installed| installed == wanted) {
        return Ok(bin);
    }
    if cmd!(sh, "python3 -c 'import ensurepip'").quiet().ignore_stderr().run().is_err() {
        apt_install(sh, &["python3-venv"])?;
    }
    eprintln!("Installing {wanted} in {}", venv.display());
    cmd!(sh, "python3 -m venv {venv}").run()?;
    let [nvcc, checkers @ ..] = PYTHON_PACKAGES;
    let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"];
    // ptxas stands alone, and the rest of the compiler is large.
    cmd!(sh, "{venv}/bin/python {install...} --no-deps {nvcc}").run()?;
    cmd!(sh, "{venv}/bin/python {install...} {checkers...}").run()?;

    let query = "import sysconfig; print(sysconfig.get_path('platlib'))";
    let packages = PathBuf::from(cmd!(sh, "{venv}/bin/python -c {query}").read()?);
    let programs = [packages.join("nvidia/cu13/bin/ptxas"), venv.join("bin/ruff"), venv.join("bin/mypy")];
    sh.create_dir(&bin)?;
    cmd!(sh, "ln --symbolic --relative --force {programs...} {bin}").quiet().run()?;
    fs::write(record, wanted)?;
    Ok(bin)
}

/// Gets `core` for the nvptx64 target: compiled where rustup can download it, and otherwise as source.
pub fn nvptx_core(sh: &Shell) -> Result<Core> {
    let rustc = cmd!(sh, "rustc --version").read()?;
    let version = rustc.split(' ').nth(1).context("rustc gave no version")?;
    let sources = tools().join(format!("rust-src-{version}"));
    if let Some(core) = Core::in_toolchain()?.or_else(|| Core::under(&sources)) {
        return Ok(core);
    }
    eprintln!("Installing rustc's {TARGET} target");
    if cmd!(sh, "rustup target add {TARGET}").ignore_stderr().run().is_ok() {
        return Ok(Core::Installed);
    }
    conda_install(sh, &sources, &["--no-deps", &format!("rust-src={version}")]).with_context(|| {
        format!("`rustup target add {TARGET}` failed: install that target or the Rust sources (rust-src)")
    })?;
    Core::under(&sources).context("the rust-src package holds no `core`")
}

/// Makes `prefix` an environment of conda-forge's packages.
pub fn conda_install(sh: &Shell, prefix: &Path, packages: &[&str]) -> Result<()> {
    let conda = ["micromamba", "mamba", "conda"].into_iter().find(|name| has_program(sh, name));
    let conda =
        conda.context("conda-forge has it, but none of micromamba, mamba and conda is on the PATH")?;
    eprintln!("Installing {} from conda-forge in {}", packages.join(" "), prefix.display());
    let create = cmd!(
        sh,
        "{conda} create --yes --quiet --prefix {prefix} --override-channels --channel conda-forge {packages...}"
    );
    Ok(create.quiet().ignore_stdout().run()?)
}

pub fn has_program(sh: &Shell, name: &str) -> bool {
    let path = sh.var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| folder.join(name).is_file())
}

pub fn apt_install(sh: &Shell, packages: &[&str]) -> Result<()> {
    let is_installed = |package: &str| {
        let query = cmd!(sh, "dpkg-query --show --showformat").args(["${db:Status-Status}", package]);
        query.ignore_stderr().read().is_ok_and(|status| status.starts_with("installed"))
    };
    let missing: Vec<&str> = packages.iter().copied().filter(|package| !is_installed(package)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let names = missing.join(" ");
    ensure!(has_program(sh, "apt-get"), "this system has no apt: install its equivalent of {names}");
    let as_root: &[&str] = match cmd!(sh, "id -u").read()?.as_str() {
        "0" => &[],
        _ if has_program(sh, "sudo") => &["sudo"],
        _ => bail!("there is no sudo: as root, run `apt-get install {names}`"),
    };
    eprintln!("Installing with apt: {names}");
    let apt = || cmd!(sh, "env {as_root...} env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes");
    // apt's progress goes to standard error, since standard output may be a user's PTX.
    for step in [apt().arg("update"), apt().args(["install", "--no-install-recommends"]).args(&missing)] {
        let status = std::process::Command::from(step).stdout(std::io::stderr()).status()?;
        ensure!(status.success(), "apt-get failed with {status}");
    }
    Ok(())
}

/// Where cargo has unpacked the dependency called `name`.
fn package_folder(sh: &Shell, name: &str) -> Result<PathBuf> {
    let metadata =
        cmd!(sh, "cargo metadata --format-version=1 --all-features --filter-platform=host-tuple").read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let package =
        metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == name);
    let folder = package.and_then(|package| Path::new(package["manifest_path"].as_str()?).parent());
    folder.map(Path::to_owned).with_context(|| format!("{name} is not a dependency"))
}

/// The driver functions that bindgen's output declares.
fn driver_functions(bindings: &str) -> impl Iterator<Item = &str> {
    let names =
        bindings.lines().filter_map(|line| Some(line.trim().strip_prefix("pub fn ")?.split_once('(')?.0));
    names.filter(|name| name.starts_with("cu"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_driver_functions_are_stubbed() {
        let bindings = "extern \"C\" {\n    pub fn cuInit(Flags: c_uint) -> CUresult;\n    pub fn cuMemAlloc_v2(\n\
                        dptr: *mut CUdeviceptr,\n) -> CUresult;\n}\nimpl Bits {\n    pub fn new(x: u8) {}\n}";
        assert_eq!(super::driver_functions(bindings).collect::<Vec<_>>(), ["cuInit", "cuMemAlloc_v2"]);
    }
}
