//! Data goes one way through the compiler.

use std::fs;
use std::path::Path;

/// In the order that they run.
const STAGES: [&str; 11] = [
    "variant",
    "rewrite",
    "expand",
    "shard",
    "region",
    "partition",
    "space",
    "cost",
    "search",
    "tile",
    "lower",
];
/// These run the stages, so they come after all of them.
const DRIVERS: [&str; 3] = ["scratch", "explain", "compiler"];

/// All the code under a folder.
fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

/// The first name of each path from the crate's root. For a braced list, every name in it.
fn imports(code: &str) -> Vec<&str> {
    fn names(path: &str) -> Vec<&str> {
        let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
        match path.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap().split(is_gap).collect(),
            None => path.split(is_gap).take(1).collect(),
        }
    }
    code.split("crate::").skip(1).flat_map(names).collect()
}

#[test]
fn no_stage_imports_a_later_one() {
    assert!(imports("use crate::{a, b::c}; crate::d::e()").ends_with(&["c", "", "d"]));
    for (position, stage) in STAGES.into_iter().enumerate() {
        let code = source(&Path::new("src").join(stage));
        // A capital starts one of the root's exports, which would hide the stage that it comes from.
        let is_later = |name: &&str| {
            STAGES[position + 1..].contains(name)
                || DRIVERS.contains(name)
                || name.starts_with(char::is_uppercase)
        };
        assert_eq!(imports(&code).into_iter().find(is_later), None, "in {stage}");
    }
}
