//! `beyond`: checks and times scans and ragged programs, with their sizes declared.

use anyhow::Result;
use warpfold_bench::Declared;

use super::time_each;
use crate::run::selection::Selection;
use crate::run::supervisor::{FAILURE, Run};

/// Checks and times each case of a suite such as suites/beyond.tsv, and writes the columns `case` and `us`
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
            Some(worker) => time_each(worker, Declared::Static, |case| vec![("case", case.key()[0].clone())]),
            None => {
                self.run.supervise(&self.selection.entries(&self.run)?, &["case", "us", FAILURE, "schedule"])
            }
        }
    }
}
