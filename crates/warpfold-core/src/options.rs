//! How a program is compiled.

use std::path::PathBuf;
use std::{env, fs, io};

use warpfold_compile::{Force, Rates};
use warpfold_runtime::Cache;

use crate::{Error, TuningFile};

/// How a program is compiled, for [`Device::compile_with`](crate::Device::compile_with).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) compiler: warpfold_compile::Options,
    pub(crate) tuning: TuningFile,
    cache_folder: CacheFolder,
    cache_capacity: Option<u64>,
}

#[derive(Clone, Debug, Default)]
enum CacheFolder {
    #[default]
    FromEnvironment,
    At(PathBuf),
    Off,
}

impl Options {
    /// The defaults.
    pub fn new() -> Options {
        Options::default()
    }

    /// Holds each row in registers, with no loop over it. Compiling fails unless the program's bounds
    /// prove that a row has at most 16384 elements.
    pub fn force_persistent(mut self) -> Options {
        self.compiler.force = Some(Force::Persistent);
        self
    }

    /// Loops over each row, however short.
    pub fn force_looped(mut self) -> Options {
        self.compiler.force = Some(Force::Looped);
        self
    }

    /// Gives correctly rounded division and square root, and functions within 2 ulp, in place of the
    /// hardware's approximations.
    pub fn precise(mut self, on: bool) -> Options {
        self.compiler.precise = on;
        self
    }

    /// Makes a row's bits the same however many rows come with it, and wherever it lies.
    pub fn batch_invariant(mut self, on: bool) -> Options {
        self.compiler.batch_invariant = on;
        self
    }

    /// Uses a tuning file's schedules for the variants that it covers, where they are legal.
    pub fn tuning(mut self, file: &TuningFile) -> Options {
        self.tuning.merge(file);
        self
    }

    /// Keeps the disk cache in this folder. The default is the one that `WARPFOLD_CACHE` names, or else,
    /// on a GPU, `warpfold` in the user's cache folder.
    pub fn cache_folder(mut self, folder: impl Into<PathBuf>) -> Options {
        self.cache_folder = CacheFolder::At(folder.into());
        self
    }

    /// Caps the size of the disk cache. The default is 256 MiB.
    pub fn cache_capacity(mut self, bytes: u64) -> Options {
        self.cache_capacity = Some(bytes);
        self
    }

    /// Neither reads nor writes the disk cache, as with `WARPFOLD_CACHE=off`.
    pub fn no_cache(mut self) -> Options {
        self.cache_folder = CacheFolder::Off;
        self
    }

    pub(crate) fn cache(&self, on_by_default: bool) -> Option<Cache> {
        let folder = match &self.cache_folder {
            CacheFolder::FromEnvironment => Cache::folder_from_environment(on_by_default)?,
            CacheFolder::At(folder) => folder.clone(),
            CacheFolder::Off => return None,
        };
        Some(Cache { folder, capacity: self.cache_capacity.unwrap_or(Cache::DEFAULT_CAPACITY) })
    }
}

/// The cost model's constants from the file that `WARPFOLD_RATES` names, if it is set.
pub(crate) fn fitted_rates() -> Result<Option<Rates>, Error> {
    let Some(path) = env::var_os("WARPFOLD_RATES").filter(|path| !path.is_empty()) else { return Ok(None) };
    let parse =
        |text: String| text.parse().map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error));
    fs::read_to_string(&path)
        .and_then(parse)
        .map(Some)
        .map_err(|cause| Error::File { path: path.into(), cause })
}
