//! `fit`: the cost model's rates from sweeps, and its regret on programs that a fit leaves out.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use warpfold::{Options, Target};
use warpfold_bench::{Case, Declared, suite};
use warpfold_compile::{Measured, Rates, fit, regret};

use super::{parse_choice, parse_target};
use crate::parallel;
use crate::preview::Preview;

/// The programs are dealt into this many groups, and each is judged by a fit to the others.
const GROUPS: usize = 4;
const SHOWN: usize = 12;

/// Fits the cost model's rates to the files that `sweep` writes. It needs no GPU
#[derive(clap::Args)]
pub struct Fit {
    /// The sweeps
    #[arg(required = true)]
    sweeps: Vec<PathBuf>,
    /// Writes the rates here, for WARPFOLD_RATES
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Also gives the regret on programs that a fit leaves out
    #[arg(long)]
    validate: bool,
    /// Writes each plan's measured and estimated time here, with what it demands
    #[arg(long, value_name = "FILE")]
    residuals: Option<PathBuf>,
    /// The kind of GPU that was swept
    #[arg(long, value_name = "sm_NN", value_parser = parse_target, default_value_t = Target::H100)]
    arch: Target,
    /// Takes that to be this machine's first GPU
    #[arg(long, conflicts_with = "arch")]
    here: bool,
}

/// The plans that were timed for one case.
struct Swept {
    case: Case,
    declared: Declared,
    plans: Vec<(String, f64)>,
}

impl Fit {
    pub fn run(&self) -> Result<()> {
        let (swept, target) = (self.read()?, if self.here { crate::run::gpu()?.target() } else { self.arch });
        let measured: Vec<Measured> =
            parallel::map(&swept, |it| it.demands(target)).into_iter().collect::<Result<_>>()?;
        let start = *Preview::new(&swept[0].case.program(Declared::Static), target, &Options::new())?
            .compiler()
            .rates();
        let plans: usize = measured.iter().map(Vec::len).sum();
        let mut text = format!("{} cases, {plans} plans\n", swept.len());
        text +=
            &summary("with the rates in use", &swept, measured.iter().map(|it| regret(it, &start)).collect());
        let rates = if self.out.is_some() { fit(&measured, &start) } else { start };
        if let Some(out) = &self.out {
            text += &summary(
                "with the fitted rates",
                &swept,
                measured.iter().map(|it| regret(it, &rates)).collect(),
            );
            fs::write(out, rates.to_string()).with_context(|| out.display().to_string())?;
        }
        if self.validate {
            text += &summary("on the programs left out", &swept, left_out(&swept, &measured, &start)?);
        }
        if let Some(path) = &self.residuals {
            fs::write(path, residuals(&swept, &measured, &rates))
                .with_context(|| path.display().to_string())?;
        }
        super::print(&text)
    }

    fn read(&self) -> Result<Vec<Swept>> {
        let mut all: Vec<Swept> = Vec::new();
        for path in &self.sweeps {
            for entry in suite::read(path)? {
                let row = || format!("{}: {}", path.display(), entry.label());
                let [sizes, _, time, _, plan] = &entry.rest[..] else {
                    anyhow::bail!("{}: it is not a sweep's row", row())
                };
                if time.is_empty() {
                    continue;
                }
                let declared = Declared::ALL
                    .into_iter()
                    .find(|it| it.to_string().eq_ignore_ascii_case(sizes))
                    .context("no sizes")
                    .with_context(row)?;

                let timed = (
                    plan.clone(),
                    time.parse()
                        .ok()
                        .filter(|&it: &f64| it.is_normal() && it > 0.0)
                        .context("no time")
                        .with_context(row)?,
                );
                match all.iter_mut().rfind(|it| it.declared == declared && it.case.key() == entry.key) {
                    Some(known) => known.plans.push(timed),
                    None => all.push(Swept {
                        case: entry.case.clone().with_context(row)?,
                        declared,
                        plans: vec![timed],
                    }),
                }
            }
        }
        ensure!(!all.is_empty(), "the sweeps have no times");
        Ok(all)
    }
}

impl Swept {
    fn demands(&self, target: Target) -> Result<Measured> {
        let preview = Preview::new(&self.case.program(self.declared), target, &Options::new())?;
        let values = preview.values(&self.case)?;
        let under = preview.compiler().demands(&values)?;
        let demands = |(plan, time): &(String, f64)| {
            let choices = plan.split(';').map(parse_choice).collect::<Result<Vec<_>>>()?;
            Ok((under(&choices).with_context(|| format!("{} under {plan}", self.case))?, *time))
        };
        self.plans.iter().map(demands).collect()
    }
}

/// Each case's regret under rates that were fitted with no case of its program.
fn left_out(swept: &[Swept], measured: &[Measured], start: &Rates) -> Result<Vec<f64>> {
    let mut programs: Vec<String> = swept.iter().map(|it| it.case.key()[0].clone()).collect();
    programs.sort();
    programs.dedup();
    let groups: Vec<usize> =
        swept.iter().map(|it| programs.partition_point(|name| *name < it.case.key()[0]) % GROUPS).collect();
    let without = |&group: &usize| {
        let others: Vec<Measured> =
            measured.iter().zip(&groups).filter(|it| *it.1 != group).map(|it| it.0.clone()).collect();
        ensure!(!others.is_empty(), "the sweeps have too few programs to leave any out");
        Ok(fit(&others, &start.coarse()))
    };
    let rates: Vec<Rates> =
        parallel::map(&Vec::from_iter(0..GROUPS), without).into_iter().collect::<Result<_>>()?;
    Ok(measured.iter().zip(groups).map(|(case, group)| regret(case, &rates[group])).collect())
}

fn summary(heading: &str, swept: &[Swept], regrets: Vec<f64>) -> String {
    let mut cases: Vec<(f64, &Swept)> = regrets.into_iter().map(|regret| 100.0 * regret).zip(swept).collect();
    cases.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (at, mean) = (
        |share: usize| cases[cases.len() * share / 100].0,
        cases.iter().map(|it| it.0).sum::<f64>() / cases.len() as f64,
    );
    let mut text =
        format!("regret {heading}: median {:.2}%, 95th percentile {:.2}%, mean {mean:.2}%\n", at(50), at(95));
    cases
        .iter()
        .rev()
        .take(SHOWN)
        .for_each(|(regret, it)| _ = writeln!(text, "  {regret:6.1}%  {} {}", it.case, it.declared));
    text
}

fn residuals(swept: &[Swept], measured: &[Measured], rates: &Rates) -> String {
    let mut text = String::from("case\tsizes\tlimit\tmeasured\testimated\tbound\tschedule\tdemands\n");
    for (it, measured) in swept.iter().zip(measured) {
        for ((plan, _), (demands, time)) in it.plans.iter().zip(measured) {
            let estimates = || demands.iter().map(|demand| demand.estimate(rates));
            let (total, bounds): (f64, Vec<&str>) =
                (estimates().map(|it| it.microseconds).sum(), estimates().map(|it| it.bound).collect());
            _ = writeln!(
                text,
                "{}\t{}\t{:.2}\t{time}\t{total:.2}\t{}\t{plan}\t{demands:?}",
                it.case,
                it.declared,
                it.case.limit(),
                bounds.join("; ")
            );
        }
    }
    text
}
