//! Picks the plans that are worth timing.

use anyhow::Result;
use warpfold_compile::{Compiler, Decision, VariantKey};

use crate::commands::Choice;

/// The neighbours that a round of climbing tries.
const NEIGHBOURS: usize = 16;

/// A choice for each of a call's first launches.
pub type Plan = Vec<Choice>;

/// About `count` plans that differ from the default in one launch: the model's best, and a spread of the others.
pub fn candidates(compiler: &Compiler, key: &VariantKey, count: usize) -> Result<Vec<Plan>> {
    let decisions = compiler.decisions(key, &[])?;
    let own: Plan = decisions.iter().map(|it| Some(it.schedule)).collect();
    let mut field = Vec::new();
    for (launch, count) in shares(&decisions, count) {
        let all = compiler.candidates(key, &own, launch)?;
        field.extend(spread(&all[1..], count).map(|&it| [&own[..launch], &[Some(it)]].concat()));
    }
    Ok(field)
}

/// A spread of the new plans that differ from `from` by one step in one launch.
pub fn neighbours(
    compiler: &Compiler,
    key: &VariantKey,
    from: &[Choice],
    is_new: impl Fn(&Plan) -> bool,
) -> Result<Vec<Plan>> {
    let mut field = Vec::new();
    for (launch, count) in shares(&compiler.decisions(key, from)?, NEIGHBOURS) {
        let ways = compiler.launch(key, from, launch)?.zip(from[launch]);
        let mut plans: Vec<Plan> = Vec::new();
        for schedule in ways.into_iter().flat_map(|(ways, own)| ways.neighbours(&own)) {
            let plan = [&from[..launch], &[Some(schedule)]].concat();
            if !plans.contains(&plan) && is_new(&plan) {
                plans.push(plan);
            }
        }
        field.extend(spread(&plans[..plans.len() - plans.len() / 4], count).cloned());
    }
    Ok(field)
}

/// Each launch with its part of some trials, which grows with its time.
fn shares(decisions: &[Decision], trials: usize) -> Vec<(usize, usize)> {
    let weights = || decisions.iter().map(|it| it.estimate.microseconds.sqrt());
    let total: f64 = weights().sum();
    weights()
        .map(|weight| (trials as f64 * weight / total).round() as usize)
        .enumerate()
        .filter(|it| it.1 > 0)
        .collect()
}

/// At most `count` of a list, which lie ever further apart.
fn spread<T>(all: &[T], count: usize) -> impl Iterator<Item = &T> {
    let count = count.min(all.len());
    (0..count).map(move |turn| &all[turn + (all.len() - count) * turn.pow(2) / (count - 1).max(1).pow(2)])
}
