//! Asking for tuning, and keeping what it found.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;
use std::{fmt, fs, io};

use warpfold_runtime::{Effort, Malformed, Winners};

use crate::{Error, TuneProgress};

/// Longer tries more candidates, each less like the default.
const DEFAULT_BUDGET: Duration = Duration::from_secs(2);

/// How to tune, for [`Kernel::tune`](crate::Kernel::tune) and [`Call::tune`](crate::Call::tune).
#[must_use]
pub struct Tuner<'a> {
    budget: Duration,
    progress: Box<dyn Fn(TuneProgress<'_>) + 'a>,
}

impl<'a> Tuner<'a> {
    /// A budget of two seconds for each variant, and no callback.
    pub fn new() -> Tuner<'a> {
        Tuner { budget: DEFAULT_BUDGET, progress: Box::new(|_| {}) }
    }

    /// Tries no further candidate of a variant after this long. The final race between the best
    /// candidates comes on top.
    pub fn budget(self, budget: Duration) -> Tuner<'a> {
        Tuner { budget, ..self }
    }

    /// Calls this after each candidate, on the thread that asked for tuning.
    pub fn on_progress(self, callback: impl Fn(TuneProgress<'_>) + 'a) -> Tuner<'a> {
        Tuner { progress: Box::new(callback), ..self }
    }

    pub(crate) fn effort(&self) -> Effort<'_> {
        Effort { budget: self.budget, progress: &*self.progress }
    }
}

impl Default for Tuner<'_> {
    fn default() -> Self {
        Tuner::new()
    }
}

impl fmt::Debug for Tuner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tuner").field("budget", &self.budget).finish_non_exhaustive()
    }
}

/// Tuned schedules of any number of programs and GPUs, as text to check in. `Display` writes that text and
/// `FromStr` reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TuningFile(pub(crate) Winners);

impl TuningFile {
    /// Reads a file.
    ///
    /// # Errors
    /// [`Error::File`], or [`Error::TuningFile`] with the first malformed line.
    pub fn load(path: impl AsRef<Path>) -> Result<TuningFile, Error> {
        let bytes = fs::read(&path).map_err(|cause| Error::File { path: path.as_ref().into(), cause })?;
        let not_text = |error: std::str::Utf8Error| Error::TuningFile {
            line: bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count(),
            reason: "it is not UTF-8 text".into(),
        };
        std::str::from_utf8(&bytes).map_err(not_text)?.parse()
    }

    /// Writes a file, whole or not at all. A symbolic link is written through, and permissions are kept.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let write = || -> io::Result<()> {
            let path = behind_links(path)?;
            // Made as any other file is, since a temporary file's permissions would hide it from other users.
            let create = |temporary: &Path| fs::File::create_new(temporary);
            let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
            file.write_all(self.to_string().as_bytes())?;
            if let Ok(old) = fs::metadata(&path) {
                file.as_file().set_permissions(old.permissions())?;
            }
            Ok(file.persist(&path).map(drop)?)
        };
        write().map_err(|cause| Error::File { path: path.into(), cause })
    }

    /// Adds another's schedules, which replace any for the same variant.
    pub fn merge(&mut self, other: &TuningFile) {
        self.0.merge(&other.0);
    }

    /// How many variants it has schedules for.
    pub fn variant_count(&self) -> usize {
        self.0.variant_count()
    }
}

/// The file that a path leads to, which need not exist yet.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    match (fs::canonicalize(path), fs::read_link(path)) {
        (Err(error), _) if error.kind() != io::ErrorKind::NotFound => Err(error),
        (Err(_), Ok(target)) => behind_links(&path.with_file_name(target)),
        (found, _) => Ok(found.unwrap_or_else(|_| path.into())),
    }
}

impl FromStr for TuningFile {
    type Err = Error;

    fn from_str(text: &str) -> Result<TuningFile, Error> {
        text.parse().map(TuningFile).map_err(|Malformed { line, reason }| Error::TuningFile { line, reason })
    }
}

impl fmt::Display for TuningFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
