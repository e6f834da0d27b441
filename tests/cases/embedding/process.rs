//! Runs the calling test again in a process of its own, where it takes the child's part.

use std::process::{Child, Command, Stdio};
use std::{env, thread};

const MARK: &str = "WARPFOLD_TEST_CHILD";
/// Ends a child that hangs, so that the other tests still report.
const SECONDS_ALLOWED: &str = "120";

pub fn is_child() -> bool {
    env::var_os(MARK).is_some()
}

/// The child, with none of the caller's settings for warpfold's cache, dumps or rates.
pub fn child() -> Command {
    child_after("")
}

/// As [`child`], started by a shell that has first run `set_up`.
pub fn child_after(set_up: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-ec", &format!("{set_up}\nexec timeout {SECONDS_ALLOWED} \"$@\""), "sh"]);
    command.arg(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture", "--include-ignored"]);
    command
        .env(MARK, "1")
        .env("WARPFOLD_CACHE", "off")
        .env_remove("WARPFOLD_DUMP")
        .env_remove("WARPFOLD_RATES");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// What a child printed, once it has passed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    finish(command.spawn().unwrap())
}

/// As [`output`], for a child that has been started.
#[track_caller]
pub fn finish(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.success() && text.contains(" 1 passed;"),
        "the child ended with {}:\n{text}",
        output.status
    );
    text
}

/// Runs `test` on the GPU, in a context that no other test shares: a capture is ruined by any thread that waits
/// for the whole context. Its caller is marked `#[ignore]`, which `dist/run test` overrides.
#[cfg(feature = "cuda")]
#[track_caller]
pub fn alone_on_gpu(test: impl FnOnce(warpfold::Device)) {
    if is_child() {
        test(warpfold::Device::cuda(0).unwrap());
    } else {
        print!("{}", output(&mut child()));
    }
}
