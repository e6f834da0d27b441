//! The schedules that won, and their text form.
//!
//! After the header, each line is `PROGRAM FINGERPRINT GPU VARIANT LAUNCH SCHEDULE...`, and the last is `end`. Version 1
//! had no last line, and other schedules. Those stay as they are, after the word `v1`, and are migrated when used.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use warpfold_compile::{Compiler, Force, Options, ParseScheduleError, VariantKey, Version1};
use warpfold_ir::graph::{Graph, Role};
use warpfold_ir::target::Target;

use crate::cache::Digest;
use crate::kernel::Choices;

const HEADER: &str = "warpfold tuning";
const END: &str = "end";
const VERSION_1: &str = "v1";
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
            fingerprint: fingerprint(&interface(graph, options)),
            gpu: format!("sm_{}x{}", target.arch, target.sm_count),
        }
    }

    fn is_named_as(&self, other: &Subject) -> bool {
        (&self.name, &self.gpu) == (&other.name, &other.gpu)
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }
}

fn fingerprint(of: &impl serde::Serialize) -> String {
    Digest::of(of).to_string()[..FINGERPRINT_DIGITS].into()
}

/// What a caller sees of a program, in words that no release may change: its tensors, the lengths that are declared
/// exactly, and its options.
fn interface(graph: &Graph, options: Options) -> String {
    let facts = graph.declared_facts();
    let tensors = graph.tensors.values().map(|tensor| {
        let dims = tensor.dims.iter().map(|dim| {
            format!(" {:?}={:?}", dim.name, facts.simplify(&dim.length).as_constant().unwrap_or(-1))
        });
        let role = [Role::Input, Role::Output]
            .iter()
            .position(|&role| role == tensor.role)
            .map_or("inout", |it| ["input", "output"][it]);
        format!("{role} {:?} {}{}\n", tensor.name, tensor.dtype, dims.collect::<String>())
    });
    let flags = [
        (options.force == Some(Force::Persistent), " persistent"),
        (options.force == Some(Force::Looped), " looped"),
        (options.precise, " precise"),
        (options.batch_invariant, " batch_invariant"),
    ];
    tensors.chain(flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1.into())).collect()
}

/// The schedules of some variants of some programs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Winners {
    current: Table<warpfold_compile::Schedule>,
    /// Their fingerprints hash a graph as an earlier release recorded it, so they are matched by name.
    version_1: Table<Version1>,
}

/// For a subject and a variant, the schedule of each launch.
type Table<T> = BTreeMap<(Subject, String), Vec<Option<T>>>;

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
        self.current.len() + self.version_1.len()
    }

    /// Adds another's winners, which replace any for the same variant.
    pub fn merge(&mut self, other: &Winners) {
        self.current.extend(other.current.clone());
        self.version_1.extend(other.version_1.clone());
    }

    pub(crate) fn about(&self, subject: &Subject) -> Winners {
        let mut own = self.clone();
        own.current.retain(|(known, _), _| known == subject);
        own.version_1.retain(|(known, _), _| known.is_named_as(subject));
        own
    }

    /// Whether it has schedules for a program of this name on this GPU, and none has its fingerprint.
    pub(crate) fn is_stale_for(&self, subject: &Subject) -> bool {
        self.current.keys().any(|(known, _)| known.is_named_as(subject))
            && self.about(subject).variant_count() == 0
    }

    /// The schedules that it has for a variant, unless they are not legal there.
    pub(crate) fn choices(&self, subject: &Subject, key: &VariantKey, compiler: &Compiler) -> Choices {
        self.get(subject, key, compiler).unwrap_or_else(|error| {
            tracing::warn!(program = compiler.graph().name, variant = %key, %error, "a tuned schedule is not used");
            Choices::new()
        })
    }

    /// An error says why the schedules that it has cannot be used.
    pub(crate) fn get(
        &self,
        subject: &Subject,
        key: &VariantKey,
        compiler: &Compiler,
    ) -> Result<Choices, String> {
        let time = |choices: &Choices| -> Result<f64, String> {
            let decisions = compiler.decisions(key, choices).map_err(|error| error.to_string())?;
            Ok(decisions.iter().map(|decision| decision.estimate.microseconds).sum())
        };
        if let Some(choices) = self.current.get(&(subject.clone(), key.to_string().to_lowercase())) {
            return time(choices).map(|_| choices.clone());
        }
        // Version 1 named a variant's buckets in the order in which the program was recorded.
        let parts = |name: &str| {
            let mut parts: Vec<String> = name.split('.').map(str::to_lowercase).collect();
            parts.sort();
            parts
        };
        let name = parts(&key.version_1_name());
        let lines: Vec<_> = self
            .version_1
            .iter()
            .filter(|((known, variant), _)| known.is_named_as(subject) && parts(variant) == name)
            .collect();
        if lines.is_empty() {
            return Ok(Choices::new());
        }
        // Programs may share a name. The fingerprint still tells those that are recorded as they were, and the cost model
        // says which lines best suit any other.
        let recorded = fingerprint(&(compiler.graph(), compiler.options()));
        let migrated = lines.into_iter().filter_map(|((known, _), old)| {
            let choices = compiler.migrate(key, old)?;
            Some(((known.fingerprint != recorded, time(&choices).ok()?.to_bits()), choices))
        });
        migrated
            .min_by_key(|it| it.0)
            .map(|it| it.1)
            .ok_or("no kernel can have its version 1 schedule".into())
    }

    pub(crate) fn set(&mut self, subject: &Subject, key: &VariantKey, choices: &Choices) {
        if !choices.is_empty() {
            self.current.insert((subject.clone(), key.to_string().to_lowercase()), choices.clone());
        }
    }

    fn add_line(&mut self, words: &[&str], is_version_1: bool) -> Result<(), String> {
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
        let subject =
            Subject { name: name.to_string(), fingerprint: fingerprint.to_string(), gpu: gpu.to_string() };
        let key = (subject, variant.to_string());
        match &words[5..] {
            words if is_version_1 => add(&mut self.version_1, key, position, words),
            [VERSION_1, words @ ..] if !words.is_empty() => add(&mut self.version_1, key, position, words),
            words => add(&mut self.current, key, position, words),
        }
    }
}

fn add<T>(table: &mut Table<T>, key: (Subject, String), position: usize, words: &[&str]) -> Result<(), String>
where
    T: FromStr<Err = ParseScheduleError> + Clone + PartialEq,
{
    let schedule: T = words.join(" ").parse().map_err(|error| format!("bad schedule: {error}"))?;
    let choices = table.entry(key).or_default();
    choices.resize(choices.len().max(position + 1), None);
    match choices[position].replace(schedule.clone()) {
        Some(earlier) if earlier != schedule => {
            Err(format!("launch {position} of this variant already has another schedule"))
        }
        _ => Ok(()),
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
        let is_version_1 = match header.split_last().filter(|(_, start)| start.join(" ") == HEADER) {
            Some((&version @ ("1" | "2"), _)) => version == "1",
            Some((version, _)) => {
                return Err(Malformed {
                    line,
                    reason: format!("this release reads versions 1 and 2, and the file is version {version}"),
                });
            }
            None => return Err(Malformed { line, reason: format!("expected `{HEADER} 2`") }),
        };
        let (mut winners, mut lines): (_, Vec<_>) = (Winners::default(), lines.collect());
        if !is_version_1 && lines.pop_if(|(words, _)| *words == [END]).is_none() {
            let line = lines.last().map_or(line, |last| last.1);
            return Err(Malformed {
                line,
                reason: format!("the file is cut short: its last line is not `{END}`"),
            });
        }
        for (words, line) in lines {
            winners.add_line(&words, is_version_1).map_err(|reason| Malformed { line, reason })?;
        }
        Ok(winners)
    }
}

impl fmt::Display for Winners {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER} 2\n# program fingerprint gpu variant launch schedule")?;
        write_table(f, &self.current, "")?;
        write_table(f, &self.version_1, &format!("{VERSION_1} "))?;
        writeln!(f, "{END}")
    }
}

fn write_table(f: &mut fmt::Formatter<'_>, table: &Table<impl fmt::Display>, mark: &str) -> fmt::Result {
    for ((Subject { name, fingerprint, gpu }, variant), choices) in table {
        for (launch, schedule) in
            choices.iter().enumerate().filter_map(|(launch, it)| Some((launch, it.as_ref()?)))
        {
            writeln!(f, "{name} {fingerprint} {gpu} {variant} {launch} {mark}{schedule}")?;
        }
    }
    Ok(())
}
