//! Fits a GPU's rates to measured times, and judges rates by the choices that they lead to.

use rayon::prelude::*;

use super::rates::Rate;
use super::{Demand, Rates};

/// The schedules of one case that were timed: each plan's launches, and its microseconds.
pub type Measured = Vec<(Vec<Demand>, f64)>;

/// The search changes one rate at a time by this factor, and then by its square root, and so on.
const FIRST_FACTOR: f64 = 1.5;
const HALVINGS: usize = 6;
const ROUNDS: usize = 6;
/// The model's choice is taken to be blurred by this share of the time, which makes regret smooth in the rates.
const BLUR: f64 = 0.015;
/// How much regret counts, and an error that all a case's times have in common, beside the errors that they do not.
const REGRET_WEIGHT: f64 = 1.5;
const BIAS_WEIGHT: f64 = 0.3;
/// How much it counts to stay near the starting rates, which keeps those that the data says little of physical.
const PRIOR_WEIGHT: f64 = 2e-3;

fn predicted(launches: &[Demand], rates: &Rates) -> f64 {
    launches.iter().map(|launch| launch.estimate(rates).microseconds).sum()
}

fn best(case: &Measured) -> f64 {
    case.iter().map(|it| it.1).fold(f64::INFINITY, f64::min)
}

/// How much longer the plan that the rates prefer takes than the best that was measured, as a share of that.
pub fn regret(case: &Measured, rates: &Rates) -> f64 {
    let chosen = case.iter().map(|it| (predicted(&it.0, rates), it.1)).min_by(|a, b| a.0.total_cmp(&b.0));
    chosen.map_or(0.0, |it| it.1 / best(case) - 1.0)
}

fn loss(case: &Measured, rates: &Rates) -> f64 {
    let (best, times): (f64, Vec<f64>) =
        (best(case), case.iter().map(|it| predicted(&it.0, rates)).collect());
    let least = times.iter().copied().fold(f64::INFINITY, f64::min);
    // A plan matters if it is near the best, or is thought to be.
    let errors: Vec<(f64, f64)> = times
        .iter()
        .zip(case)
        .map(|(time, it)| ((best / it.1).max(least / time).powi(3), (time / it.1).ln()))
        .collect();
    let bias = mean(errors.iter().copied());
    let scatter = mean(errors.iter().map(|&(weight, error)| (weight, (error - bias).hypot(BLUR))));
    let regret = mean(
        times.iter().zip(case).map(|(time, it)| ((-(time / least).ln() / BLUR).exp(), (it.1 / best).ln())),
    );
    scatter + BIAS_WEIGHT * bias.hypot(BLUR) + REGRET_WEIGHT * regret
}

/// Of values that each follow their weight.
fn mean(values: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (weights, total) = values
        .fold((0.0, 0.0), |(weights, total), (weight, value)| (weights + weight, total + weight * value));
    total / weights
}

/// The rates near `start` that best explain the cases.
pub fn fit(cases: &[Measured], start: &Rates) -> Rates {
    let total = |rates: &Rates| {
        let strayed: f64 = Rate::ALL.into_iter().map(|rate| (rates[rate] / start[rate]).ln().powi(2)).sum();
        let losses: Vec<f64> = cases.par_iter().map(|case| loss(case, rates)).collect();
        losses.iter().sum::<f64>() / cases.len() as f64 + PRIOR_WEIGHT * strayed
    };
    let (mut rates, mut least, mut factor) = (*start, total(start), FIRST_FACTOR);
    for _ in 0..HALVINGS {
        let (fitted, mut failures) = (Rate::ALL.into_iter().filter(|rate| rate.is_fitted()), 0);
        let count = fitted.clone().count();
        for rate in fitted.cycle().take(ROUNDS * count) {
            // A whole round with no gain would only repeat.
            if failures == count {
                break;
            }
            failures += 1;
            for change in [factor, factor.recip()] {
                let mut other = rates;
                other[rate] *= change;
                let found = total(&other);
                if found < least {
                    (rates, least, failures) = (other, found, 0);
                    break;
                }
            }
        }
        factor = factor.sqrt();
    }
    rates
}
