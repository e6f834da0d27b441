//! The schedules that won, and their text form.
//!
//! After the header, each line is `PROGRAM FINGERPRINT GPU VARIANT LAUNCH SCHEDULE...`.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use warpfold_compile::{Options, Schedule, VariantKey};
use warpfold_ir::graph::Graph;
use warpfold_ir::target::Target;

use crate::cache::Digest;
use crate::kernel::Choices;

const HEADER: &str = "warpfold tuning";
const VERSION: &str = "1";
const FINGERPRINT_DIGITS: usize = 16;
/// Far more than any plan has; it keeps a damaged number from asking for a huge list.
const MAX_LAUNCHES: usize = 1024;
/// Keeps the name usable as part of a file's.
const MAX_NAME_LENGTH: usize = 64;

/// A program with its options on a kind of GPU. Each part is one word in lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Subject {
    name: String,
    fingerprint: String,
    gpu: String,
}

impl Subject {
    pub(crate) fn new(graph: &Graph, options: Options, target: Target) -> Subject {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
        let name: String = graph.name.chars().take(MAX_NAME_LENGTH).map(plain).collect();
        Subject {
            name: if name.is_empty() { "_".into() } else { name },
            fingerprint: Digest::of(&(graph, options)).to_string()[..FINGERPRINT_DIGITS].into(),
            gpu: format!("sm_{}x{}", target.arch, target.sm_count),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }
}

/// The schedules of some variants of some programs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Winners(BTreeMap<(Subject, String), Choices>);

/// Where and why a tuning file is malformed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub reason: String,
}

impl Winners {
    /// How many variants it has schedules for.
    pub fn variant_count(&self) -> usize {
        self.0.len()
    }

    /// Adds another's winners, which replace any for the same variant.
    pub fn merge(&mut self, other: &Winners) {
        self.0.extend(other.0.clone());
    }

    pub(crate) fn about(&self, subject: &Subject) -> Winners {
        let entries = self.0.iter().filter(|((known, _), _)| known == subject);
        Winners(entries.map(|(key, choices)| (key.clone(), choices.clone())).collect())
    }

    /// Whether it has schedules for a program of this name on this GPU, and none has its fingerprint.
    pub(crate) fn is_stale_for(&self, subject: &Subject) -> bool {
        let subjects = || self.0.keys().map(|(known, _)| known);
        subjects().any(|known| known.name == subject.name && known.gpu == subject.gpu)
            && subjects().all(|known| known != subject)
    }

    pub(crate) fn get(&self, subject: &Subject, key: &VariantKey) -> Choices {
        self.0.get(&(subject.clone(), key.to_string().to_lowercase())).cloned().unwrap_or_default()
    }

    pub(crate) fn set(&mut self, subject: &Subject, key: &VariantKey, choices: &Choices) {
        if !choices.is_empty() {
            self.0.insert((subject.clone(), key.to_string().to_lowercase()), choices.clone());
        }
    }

    fn add_line(&mut self, words: &[&str]) -> Result<(), String> {
        let [name, fingerprint, gpu, variant, launch, _, ..] = words else {
            return Err("expected a program, a fingerprint, a GPU, a variant, a launch and a schedule".into());
        };
        if fingerprint.len() != FINGERPRINT_DIGITS
            || !fingerprint.bytes().all(|digit| digit.is_ascii_hexdigit())
        {
            return Err(format!(
                "the fingerprint `{fingerprint}` is not {FINGERPRINT_DIGITS} hexadecimal digits"
            ));
        }
        let numbers = gpu.strip_prefix("sm_").and_then(|numbers| numbers.split_once('x'));
        if !numbers.is_some_and(|(arch, count)| arch.parse::<u32>().is_ok() && count.parse::<u32>().is_ok()) {
            return Err(format!("the GPU `{gpu}` is not of the form `sm_90x132`"));
        }
        let position = launch.parse().ok().filter(|&position: &usize| position < MAX_LAUNCHES);
        let position = position.ok_or(format!("`{launch}` is not the number of a launch"))?;
        let schedule =
            words[5..].join(" ").parse::<Schedule>().map_err(|error| format!("bad schedule: {error}"))?;

        let subject =
            Subject { name: name.to_string(), fingerprint: fingerprint.to_string(), gpu: gpu.to_string() };
        let choices = self.0.entry((subject, variant.to_string())).or_default();
        choices.resize(choices.len().max(position + 1), None);
        match choices[position].replace(schedule) {
            Some(earlier) if earlier != schedule => {
                Err(format!("launch {position} of this variant already has another schedule"))
            }
            _ => Ok(()),
        }
    }
}

impl FromStr for Winners {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Winners, Malformed> {
        let text = text.trim_start_matches('\u{feff}').to_lowercase();
        let lines = text
            .lines()
            .flat_map(|line| line.split('\r'))
            .map(|line| line.split_whitespace().collect::<Vec<_>>())
            .zip(1..);
        let mut lines = lines.filter(|(words, _)| words.first().is_some_and(|word| !word.starts_with('#')));

        let (header, line) = lines.next().unwrap_or((Vec::new(), 1));
        let reason = match header.split_last() {
            Some((&VERSION, start)) if start.join(" ") == HEADER => None,
            Some((version, start)) if start.join(" ") == HEADER => {
                Some(format!("this release reads version {VERSION}, and the file is version {version}"))
            }
            _ => Some(format!("expected `{HEADER} {VERSION}`")),
        };
        if let Some(reason) = reason {
            return Err(Malformed { line, reason });
        }
        let mut winners = Winners::default();
        for (words, line) in lines {
            winners.add_line(&words).map_err(|reason| Malformed { line, reason })?;
        }
        Ok(winners)
    }
}

impl fmt::Display for Winners {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER} {VERSION}\n# program fingerprint gpu variant launch schedule")?;
        for ((Subject { name, fingerprint, gpu }, variant), choices) in &self.0 {
            for (launch, choice) in choices.iter().enumerate() {
                if let Some(schedule) = choice {
                    writeln!(f, "{name} {fingerprint} {gpu} {variant} {launch} {schedule}")?;
                }
            }
        }
        Ok(())
    }
}
