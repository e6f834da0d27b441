//! The disk cache between processes, fitted rates, the dump switch, the spans and the doctor.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};
use warpfold::internals::compiled_count;
use warpfold::{Device, Error, Options, Tuner};
use warpfold_compile::Rates;

use super::process::{child, child_after, finish, is_child, output};
use super::{run_once, scaled_sum};
use crate::harness::{device, on_gpu};

/// Every file under a folder.
fn files(folder: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    children.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The child's part of a test of the cache.
fn say_whether_it_compiles(device: &Device) {
    println!("compiled {}", compiled_count(&run_once(device, "cached", &Options::new())));
}

#[track_caller]
fn compiles(command: &mut Command, cache: impl AsRef<Path>) -> bool {
    output(command.env("WARPFOLD_CACHE", cache.as_ref())).contains("compiled 1")
}

#[test]
fn a_second_process_compiles_nothing_unless_the_entry_is_damaged() {
    if is_child() {
        return say_whether_it_compiles(&device());
    }
    let folder = tempfile::tempdir().unwrap();
    assert!(compiles(&mut child(), &folder) && !compiles(&mut child(), &folder));
    let entry = files(folder.path()).remove(0);
    let whole = fs::read(&entry).unwrap();
    fs::write(&entry, &whole[..whole.len() - 1]).unwrap();
    assert!(compiles(&mut child(), &folder));
    assert_eq!(fs::read(&entry).unwrap(), whole);
}

#[test]
fn thirty_two_processes_share_a_cache() {
    if is_child() {
        return say_whether_it_compiles(&Device::simulator());
    }
    let folder = tempfile::tempdir().unwrap();
    let cache = folder.path().join("not/made/yet");
    let children: Vec<_> = (0..32).map(|_| child().env("WARPFOLD_CACHE", &cache).spawn().unwrap()).collect();
    children.into_iter().for_each(|child| drop(finish(child)));
    assert_eq!(files(&cache).len(), 1);
    assert!(!compiles(&mut child(), &cache));
}

#[test]
fn a_full_or_read_only_cache_costs_a_rebuild() {
    if is_child() {
        return say_whether_it_compiles(&Device::simulator());
    }
    let folder = tempfile::tempdir().unwrap();
    // Past the limit a write fails part of the way, as it does on a full disk.
    assert!(compiles(&mut child_after("trap '' XFSZ; ulimit -f 1"), &folder));
    assert!(files(folder.path()).is_empty());

    // Permissions do not bind root, but nobody can make a folder inside a file.
    assert!(compiles(&mut child(), &folder));
    let entry = files(folder.path()).remove(0);
    assert!(compiles(&mut child(), entry.join("cache")));

    fs::set_permissions(&entry, Permissions::from_mode(0o444)).unwrap();
    assert!(!compiles(&mut child(), &folder));
}

#[test]
fn the_cache_is_in_the_users_folder_unless_it_is_off() {
    if is_child() {
        return say_whether_it_compiles(&device());
    }
    let home = tempfile::tempdir().unwrap();
    let run = |setting: &str| {
        assert!(compiles(child().env("XDG_CACHE_HOME", home.path()).current_dir(&home), setting));
        files(home.path())
    };
    assert!(run("Off").is_empty());
    let written = run("");
    assert_eq!(written.len(), usize::from(on_gpu()));
    assert!(written.iter().all(|file| file.starts_with(home.path().join("warpfold"))));
}

#[test]
fn fitted_rates_are_read_as_people_save_them_and_have_their_own_cache_entries() {
    if is_child() {
        return match Device::simulator().compile(&scaled_sum("cached")) {
            Err(error @ Error::File { .. }) => println!("refused: {error}"),
            _ => say_whether_it_compiles(&Device::simulator()),
        };
    }
    let folder = tempfile::tempdir().unwrap();
    let (file, cache) = (folder.path().join("card.rates"), folder.path().join("cache"));
    let under = |text: &str| {
        fs::write(&file, text).unwrap();
        output(child().env("WARPFOLD_RATES", &file).env("WARPFOLD_CACHE", &cache))
    };
    let other = Rates::of(80).to_string();
    assert!(compiles(&mut child(), &cache) && under(&other).contains("compiled 1"));
    let mangled = format!("\u{feff}{}", other.to_uppercase().replace('\n', " \r\n\r\n"));
    assert!(under(&mangled).contains("compiled 0"));
    for broken in [other.replace("ReadSpeed", "Speed"), other.replace("ReadSpeed\t", "ReadSpeed\t-")] {
        let text = under(&broken);
        assert!(text.contains("refused") && text.contains("ReadSpeed, a tab"), "{text}");
    }
}

#[test]
fn a_dump_has_each_stage_and_stays_in_its_folder_whatever_the_name() {
    let names = ["../../up", "/etc/x", "a\0b\n.entry {", "名前 é", "", &"long".repeat(200)];
    if is_child() {
        return names.iter().for_each(|name| drop(run_once(&device(), name, &Options::new())));
    }
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("a/b/dump");
    output(child().env("WARPFOLD_DUMP", &folder));
    let written = files(root.path());
    assert!(written.iter().all(|file| file.parent() == Some(&folder)), "{written:?}");

    let on_a_gpu = [".0.ll", ".0.ptx"].into_iter().filter(|_| on_gpu());
    for stage in
        [".rewritten.graph", ".schedule", ".0.region", ".0.tiles", ".0.kernel"].into_iter().chain(on_a_gpu)
    {
        let of_stage = written.iter().filter(|file| file.to_string_lossy().ends_with(stage));
        let with_text = of_stage.filter(|file| file.metadata().unwrap().len() > 0);
        assert_eq!(with_text.count(), names.len(), "{stage} in {written:?}");
    }
    // A folder that cannot be made costs only the dump.
    output(child().env("WARPFOLD_DUMP", written[0].join("dump")));
}

/// Notes the name of each span.
struct SpanNames(&'static Mutex<Vec<&'static str>>);

impl Subscriber for SpanNames {
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.0.lock().unwrap().push(span.metadata().name());
        Id::from_u64(1)
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn compiling_caching_and_tuning_have_spans() {
    if !is_child() {
        return drop(output(&mut child()));
    }
    static NAMES: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    tracing::subscriber::set_global_default(SpanNames(&NAMES)).unwrap();
    let seen = || std::mem::take(&mut *NAMES.lock().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let run = || run_once(&Device::simulator(), "traced", &Options::new().cache_folder(folder.path()));

    run();
    assert_eq!(seen(), ["cache_read", "compile", "lower", "assemble", "load", "cache_write"]);
    let kernel = run();
    assert_eq!(seen(), ["cache_read", "load"]);
    kernel.tune(&[("rows", 2..=2), ("columns", 3..=3)], &Tuner::new().budget(Duration::ZERO)).unwrap();
    assert_eq!(seen()[..3], ["tune", "cache_read", "compile"]);
}

#[test]
fn the_doctor_reports_and_says_how_to_mend() {
    if is_child() {
        return print!("{}", warpfold::doctor());
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let ailing = output(child().env("WARPFOLD_CACHE", file.path()).env("CUDA_VISIBLE_DEVICES", ""));
    let gpu = if cfg!(feature = "cuda") { "install NVIDIA's driver" } else { "turn on the `cuda` feature" };
    for expected in ["LLVM      22.", gpu, "cannot be written", "set WARPFOLD_CACHE"] {
        assert!(ailing.contains(expected), "{expected} in {ailing}");
    }

    let folder = tempfile::tempdir().unwrap();
    let healthy = output(child().env("WARPFOLD_CACHE", folder.path()));
    assert!(healthy.contains("0 entries") && (!on_gpu() || healthy.contains("GPU 0")), "{healthy}");
}
