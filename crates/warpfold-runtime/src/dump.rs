//! Writes each stage of a compile to a folder, for people to read.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use warpfold_compile::VariantKey;
use warpfold_ir::plan::Plan;

use crate::kernel::{Choices, Kernel};

/// The folder that stages are written to.
#[derive(Clone, Debug)]
pub struct Dump(PathBuf);

impl Dump {
    /// The folder that `WARPFOLD_DUMP` names, if it is set.
    pub fn from_environment() -> Option<Dump> {
        std::env::var_os("WARPFOLD_DUMP")
            .filter(|folder| !folder.is_empty())
            .map(|folder| Dump(folder.into()))
    }

    /// Writes files whose names start with `stem`. A failure costs only the dump.
    pub(crate) fn write(
        &self,
        stem: &str,
        kernel: &Kernel,
        key: &VariantKey,
        choices: &Choices,
        plan: &Plan,
    ) {
        let mut files = vec![
            ("graph".to_string(), kernel.signature().graph().to_string()),
            ("rewritten.graph".to_string(), kernel.compiler().expanded(key).to_string()),
            ("schedule".to_string(), describe_schedules(kernel, key, choices)),
        ];
        let stages = kernel.compiler().listings(key, choices).unwrap_or_default();
        for (position, launch) in plan.launches.iter().enumerate() {
            let [region, tiles] = stages.get(launch.step).cloned().unwrap_or_default();
            let listings =
                [("region", region), ("tiles", tiles), ("kernel", launch.kernel.to_string())].into_iter();
            let listings = listings.chain(kernel.backend().listings(&launch.kernel));
            files.extend(listings.map(|(extension, text)| (format!("{position}.{extension}"), text)));
        }
        let write = |(extension, text)| fs::write(self.0.join(format!("{stem}.{extension}")), text);
        if let Err(error) = fs::create_dir_all(&self.0).and_then(|()| files.into_iter().try_for_each(write)) {
            tracing::warn!(folder = %self.0.display(), %error, "the dump was not written");
        }
    }
}

fn describe_schedules(kernel: &Kernel, key: &VariantKey, choices: &Choices) -> String {
    let compiler = kernel.compiler();
    let mut text = format!("variant {key}\n");
    for guard in compiler.variant(key).guards {
        let _ = writeln!(text, "  where {}", compiler.graph().show_condition(&guard));
    }
    for decision in compiler.decisions(key, choices).unwrap_or_default() {
        let _ = writeln!(text, "{decision}");
    }
    text
}
