//! Proves that the README's program builds and runs outside the checkout, from a git URL and from the
//! packaged crates, and that a program which only loads an export is small and needs no LLVM.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::llvm::PREFIX_VARIABLE;
use crate::{root, setup};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

const MOST_LOADER_BYTES: u64 = 5_000_000;
const LOADER: &str = r#"
use warpfold_run::{Device, Error, Export, Tensor};

fn main() -> Result<(), Error> {
    let export = Export::from_bytes(include_bytes!("softmax.warpfold"))?;
    println!("{}", export.name());
    if let Ok((kernel, device)) = Device::cuda(0).and_then(|device| Ok((device.load(&export)?, device))) {
        let x = Tensor::from_slice(&device, &[1, 4], &[0.0f32; 4])?;
        assert_eq!(kernel.call().input("x", &x).run()?["y"].to_vec::<f32>()?, [0.25; 4]);
    }
    Ok(())
}
"#;

/// A new project with the README's `main.rs` and dependency lines.
struct Project<'a> {
    sh: Shell,
    dependencies: &'a str,
}

pub fn check(sh: &Shell) -> Result<()> {
    crate::llvm::provide(sh)?;
    let (outside, readme) = (sh.create_temp_dir()?, sh.read_file("README.md")?);
    let project = Project::new(sh, &outside.path().join("project"), &readme)?;

    let repository = outside.path().join("warpfold.git");
    commit_working_tree(sh, &repository)?;
    project.depend_on(&format!("git = {}", Value::from(format!("file://{}", repository.display()))), "")?;
    let from_git = project.cargo_run().read()?;

    let patches = unpack_packages(sh, outside.path())?;
    project.depend_on(&format!("version = \"={VERSION}\""), &patches)?;
    let from_packages = project.cargo_run().read()?;

    // The stub stands in for a driver that has no toolkit beside it.
    let with_cuda = project.cargo_run().arg("--features=warpfold/cuda");
    let with_cuda = with_cuda.env("LD_LIBRARY_PATH", setup::cuda_stub(sh)?);
    let with_cuda = with_cuda.env("CUDA_LIBRARY_PATH", setup::tools().join("cuda")).read()?;

    ensure!(
        !from_git.is_empty() && from_git == from_packages && from_git == with_cuda,
        "the README's program printed three things:\n{from_git}\n\n{from_packages}\n\n{with_cuda}"
    );
    eprintln!("The README's program runs from git, from the packages, and with the `cuda` feature");
    check_loader(&outside.path().join("loader"), &patches)
}

fn check_loader(folder: &Path, patches: &str) -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(sh.create_dir(folder)?);
    sh.write_file("src/main.rs", LOADER)?;
    sh.copy_file(root().join("tests/samples/softmax-1.warpfold"), "src/softmax.warpfold")?;
    sh.copy_file(root().join("Cargo.lock"), "Cargo.lock")?;
    let package = "[package]\nname = \"loader\"\nedition = \"2024\"\n[profile.release]\nstrip = true";
    sh.write_file(
        "Cargo.toml",
        format!("{package}\n[dependencies]\nwarpfold-run = \"={VERSION}\"\n{patches}"),
    )?;

    let tree = cmd!(sh, "cargo tree --quiet --prefix=none --edges=normal,build").quiet().read()?;
    let unwanted =
        tree.lines().find(|line| ["llvm", "inkwell", "cust"].iter().any(|name| line.contains(name)));
    ensure!(unwanted.is_none(), "warpfold-run depends on {unwanted:?}");
    let printed =
        without_our_variables(cmd!(sh, "cargo run --quiet --release")).env(PREFIX_VARIABLE, folder).read()?;
    let bytes = folder.join("target/release/loader").metadata()?.len();
    ensure!(
        printed == "softmax" && bytes < MOST_LOADER_BYTES,
        "the loader has {bytes} bytes, and printed {printed:?}"
    );
    eprintln!("A program that loads an export needs no LLVM, and has {bytes} bytes");
    Ok(())
}

fn without_our_variables(command: xshell::Cmd<'_>) -> xshell::Cmd<'_> {
    let ours = ["CUDA_LIBRARY_PATH", "CUDARC_CUDA_VERSION", "LD_LIBRARY_PATH", "CARGO_TARGET_DIR"];
    ours.into_iter().fold(command, xshell::Cmd::env_remove)
}

impl<'a> Project<'a> {
    fn new(outer: &Shell, folder: &Path, readme: &'a str) -> Result<Project<'a>> {
        let sh = outer.clone();
        sh.change_dir(sh.create_dir(folder)?);
        sh.write_file("src/main.rs", first_block(readme, "rust")?)?;
        // The versions that are already downloaded, so that a new release elsewhere cannot fail this.
        sh.copy_file(root().join("Cargo.lock"), "Cargo.lock")?;
        Ok(Project { sh, dependencies: first_block(readme, "toml")? })
    }

    /// Writes the manifest, with `source` in place of the README's git URL.
    fn depend_on(&self, source: &str, patches: &str) -> Result<()> {
        let (before, rest) =
            self.dependencies.split_once("git = \"").context("the README names no git URL")?;
        let (_, after) = rest.split_once('"').context("the README's git URL has no end")?;
        let package = "[package]\nname = \"first-program\"\nedition = \"2024\"\n[profile.dev]\ndebug = false\nincremental = false";
        Ok(self.sh.write_file("Cargo.toml", format!("{package}\n{before}{source}{after}\n{patches}"))?)
    }

    fn cargo_run(&self) -> xshell::Cmd<'_> {
        eprintln!("Building the README's program in {}", self.sh.current_dir().display());
        without_our_variables(cmd!(self.sh, "cargo run --quiet"))
    }
}

fn first_block<'a>(markdown: &'a str, language: &str) -> Result<&'a str> {
    let block = markdown.split_once(&format!("```{language}\n")).and_then(|(_, rest)| rest.split_once("```"));
    Ok(block.with_context(|| format!("the README has no `{language}` block"))?.0)
}

/// Makes a repository of the files as they are now, whether or not they are committed here.
fn commit_working_tree(sh: &Shell, repository: &Path) -> Result<()> {
    cmd!(sh, "git init --quiet --bare {repository}").quiet().run()?;
    let git = || {
        cmd!(sh, "git --git-dir {repository} --work-tree . -c user.name=xtask -c user.email=xtask@invalid")
    };
    git().args(["add", "--all"]).quiet().run()?;
    Ok(git().args(["commit", "--quiet", "--no-gpg-sign", "--message=Snapshot"]).quiet().run()?)
}

/// Unpacks each published crate into `folder`, and gives the lines that put them in a registry's place.
fn unpack_packages(sh: &Shell, folder: &Path) -> Result<String> {
    let metadata: Value =
        serde_json::from_str(&cmd!(sh, "cargo metadata --format-version=1 --no-deps").read()?)?;
    let published =
        metadata["packages"].as_array().into_iter().flatten().filter(|it| it["publish"].is_null());
    let names: Vec<&str> = published.filter_map(|package| package["name"].as_str()).collect();
    let selection = names.iter().map(|name| format!("--package={name}"));
    cmd!(sh, "cargo package --quiet --no-verify --allow-dirty --target-dir {folder} {selection...}")
        .quiet()
        .run()?;

    let mut patches = String::from("[patch.crates-io]\n");
    for name in names {
        let stem = format!("{name}-{VERSION}");
        cmd!(sh, "tar --extract --file {folder}/package/{stem}.crate --directory {folder}").quiet().run()?;
        for licence in LICENCES {
            let packaged = sh.read_file(folder.join(&stem).join(licence))?;
            ensure!(packaged == sh.read_file(licence)?, "{name} has another {licence}");
        }
        patches += &format!("{name} = {{ path = \"../{stem}\" }}\n");
    }
    Ok(patches)
}
