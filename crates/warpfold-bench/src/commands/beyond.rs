//! `beyond`: checks and times scans, ragged programs, scatters and selections, with their sizes declared.

use anyhow::Result;
use warpfold_bench::Declared;

use super::time_each;
use crate::run::selection::Selection;
use crate::run::supervisor::{CASE, FAILURE, Run};

/// Checks and times each case of a suite such as suites/beyond.tsv, and writes the columns `case`, `us` and `limit_us`
#[derive(clap::Args)]
pub struct Beyond {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    run: Run,
}

impl Beyond {
    pub fn run(&self) -> Result<()> {
        match self.run.worker()? {
            Some(worker) => {
                time_each(worker, Declared::Static, |case| vec![("limit_us", format!("{:.2}", case.limit()))])
            }
            None => self.run.supervise(
                &self.selection.entries(&self.run)?,
                &[CASE, "us", "limit_us", FAILURE, "schedule"],
            ),
        }
    }
}
