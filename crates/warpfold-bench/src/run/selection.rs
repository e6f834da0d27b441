//! The cases of a suite that a command is asked to run.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use warpfold_bench::suite::{self, Entry};

use super::supervisor::Run;

#[derive(clap::Args)]
pub struct Selection {
    /// A tab-separated file with the columns op, dtype and shape
    suite: PathBuf,
    /// Takes only the cases whose "OP DTYPE SHAPE" contains this; it may be repeated
    #[arg(long, value_name = "SUBSTRING")]
    only: Vec<String>,
    /// Takes only the cases of these regimes
    #[arg(long, value_delimiter = ',')]
    regimes: Vec<String>,
}

impl Selection {
    pub fn entries(&self, run: &Run) -> Result<Vec<Entry>> {
        let mut entries = suite::read(&self.suite)?;
        entries.retain(|entry| {
            let in_regime = |regime: &String| entry.rest.iter().any(|cell| cell.eq_ignore_ascii_case(regime));
            (self.only.is_empty() || self.only.iter().any(|part| entry.label().contains(part)))
                && (self.regimes.is_empty() || self.regimes.iter().any(in_regime))
        });
        ensure!(!entries.is_empty(), "no case of {} is selected", self.suite.display());
        run.keep_from_output(&self.suite)?;
        Ok(entries)
    }
}
