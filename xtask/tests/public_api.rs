//! The docs build with no warning, and the public API is the one in `crates/warpfold/public-api.txt`.
//!
//! `UPDATE_SNAPSHOTS=yes cargo xtask test` writes that file again.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use xshell::{Shell, cmd};

/// Lets rustdoc write JSON. Set for cargo as a whole, the variable would make it build everything again.
const RUSTDOC: &str = "#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc \"$@\"\n";
/// What `warpfold` exports from `warpfold-runtime`.
const FROM_RUNTIME: [&str; 5] = ["ArgumentError", "ExportError", "Trial", "TuneProgress", "TuneReport"];
/// Auto traits that no stable program can name.
const UNSTABLE_TRAITS: [&str; 2] = ["::Freeze for", "::UnsafeUnpin for"];

fn items(json: &Path) -> Vec<String> {
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build().unwrap();
    api.items().map(|item| format!("{item}\n")).collect()
}

#[test]
fn the_public_api_is_documented_and_listed() {
    let (sh, scratch) = (Shell::new().unwrap(), Path::new(env!("CARGO_TARGET_TMPDIR")));
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap());
    let rustdoc = scratch.join("rustdoc");
    sh.write_file(&rustdoc, RUSTDOC).unwrap();
    fs::set_permissions(&rustdoc, Permissions::from_mode(0o755)).unwrap();
    let document =
        cmd!(sh, "cargo doc --workspace --all-features --locked --no-deps --quiet").env("RUSTDOC", rustdoc);
    document.env("RUSTDOCFLAGS", "-D warnings -Z unstable-options --output-format json").run().unwrap();

    // Both the JSON and the standard library's paths change from one release of Rust to the next.
    let listed_with = concat!("rustc ", env!("CARGO_PKG_RUST_VERSION"), ".");
    if !cmd!(sh, "rustc --version").read().unwrap().starts_with(listed_with) {
        return eprintln!("The listing is only compared under {listed_with}x");
    }
    let folder = scratch.with_file_name("doc");
    // `warpfold` exports all that `warpfold-core` does.
    let core = items(&folder.join("warpfold_core.json"));
    let mut listing: Vec<String> =
        core.iter().map(|item| item.replace("warpfold_core", "warpfold")).collect();
    let is_exported = |item: &String| {
        let mut words = item.split(|c: char| !c.is_alphanumeric() && c != '_');
        let subject = words.by_ref().skip_while(|&word| word != "warpfold_runtime").nth(2);
        subject.is_some_and(|name| FROM_RUNTIME.contains(&name)) && !item.contains("warpfold_runtime::Error")
    };
    listing.extend(items(&folder.join("warpfold_runtime.json")).into_iter().filter(is_exported));
    listing.retain(|item| !UNSTABLE_TRAITS.iter().any(|name| item.contains(name)));
    snapshot_testing::assert_eq_or_update(
        listing.concat(),
        sh.current_dir().join("crates/warpfold/public-api.txt"),
    );
}
