//! Looks for a region's best schedules: it prices every seed, and from the best of each kind steps downhill.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Search;
use crate::cost::Model;
use crate::space::Schedule;

/// A descent seldom gains more than this factor on its seed, unless that spills.
const REACH: f64 = 3.0;
/// A step is taken only for this share of the time, so that no choice is made for nothing.
const LEAST_GAIN: f64 = 2e-4;
/// The kinds that descents start from. The tuner wants many, and so do uneven parts, whose seeds lie far from their best.
const FEW_KINDS: usize = 6;
const MANY_KINDS: usize = 24;
/// Each schedule takes longer to price as its operands multiply, so past this many fewer kinds are tried.
const MANY_OPERANDS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    /// For the one best schedule, within a compile.
    Quick,
    /// For that, once a quick search has left much time to gain.
    Patient,
    /// For all that a tuner might want.
    Thorough,
}

/// A schedule of one of a region's models, and what it costs.
#[derive(Clone)]
pub(super) struct Priced {
    pub model: usize,
    pub schedule: Schedule,
    pub cost: f64,
    /// At each sample.
    times: SmallVec<[f64; 4]>,
}

struct Explorer<'a> {
    search: &'a Search,
    models: &'a [Rc<Model>],
    /// Each schedule's place among those that are legal, if it is.
    seen: FxHashMap<Schedule, Option<usize>>,
    legal: Vec<Priced>,
}

/// The schedules that were priced, the best first. It gives up on a region that will not cost under `to_beat`.
pub(super) fn explore(search: &Search, models: &[Rc<Model>], effort: Effort, to_beat: f64) -> Vec<Priced> {
    let mut explorer = Explorer { search, models, seen: FxHashMap::default(), legal: Vec::new() };
    let mut starts: Vec<Priced> = Vec::new();
    for (number, model) in models.iter().enumerate() {
        for kind in model.problem.seeds() {
            starts.extend(
                kind.into_iter()
                    .filter_map(|seed| explorer.price(number, seed).cloned())
                    .min_by(|a, b| a.cost.total_cmp(&b.cost)),
            );
        }
    }
    starts.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let operands = models.first().map_or(0, |model| model.problem.accesses.len());
    let is_quick = effort == Effort::Quick && !models.iter().any(|model| model.problem.has_uneven_parts());
    let kinds = ((if is_quick { FEW_KINDS } else { MANY_KINDS }) * MANY_OPERANDS
        / operands.max(MANY_OPERANDS))
    .max(1);
    let mut best = to_beat;
    for start in starts.into_iter().take(kinds) {
        if effort == Effort::Patient || start.cost < best * REACH {
            best = best.min(explorer.descend(start));
        }
    }
    let mut all = explorer.legal;
    // Over a bucket of sizes, the worst loss counts as well as the mean.
    let least: Vec<f64> = (0..search.weights.len())
        .map(|sample| all.iter().map(|it| it.times[sample]).fold(f64::INFINITY, f64::min))
        .collect();
    let rank = |it: &Priced| {
        it.cost * it.times.iter().zip(&least).map(|(time, least)| time / least).fold(0.0, f64::max).sqrt()
    };
    match effort {
        Effort::Quick | Effort::Patient => {
            all = all.into_iter().min_by(|a, b| rank(a).total_cmp(&rank(b))).into_iter().collect()
        }
        Effort::Thorough => all.sort_by(|a, b| rank(a).total_cmp(&rank(b))),
    }
    all
}

impl Explorer<'_> {
    fn price(&mut self, number: usize, schedule: Schedule) -> Option<&Priced> {
        let model = &self.models[number];
        let place = *self.seen.entry(schedule).or_insert_with(|| {
            let mapping = model.problem.map(&schedule).ok()?;
            self.search.priced.update(|count| count + 1);
            let times: SmallVec<[f64; 4]> = self.search.times(model, &mapping).collect();
            self.legal.push(Priced {
                model: number,
                schedule,
                cost: self.search.weighted(times.iter().copied()),
                times,
            });
            Some(self.legal.len() - 1)
        });
        Some(&self.legal[place?])
    }

    /// Takes each step that gains as it comes to it, until none of a whole round does.
    fn descend(&mut self, start: Priced) -> f64 {
        let (model, mut cost) = (start.model, start.cost);
        let problem = &self.models[model].problem;
        let (mut steps, mut turn, mut failures) = (problem.steps(&start.schedule), 0, 0);
        while failures < steps.len() {
            let schedule = steps[turn % steps.len()];
            (turn, failures) = (turn % steps.len() + 1, failures + 1);
            if let Some(better) = self.price(model, schedule).filter(|it| it.cost < cost * (1.0 - LEAST_GAIN))
            {
                (cost, steps, failures) = (better.cost, problem.steps(&schedule), 0);
            }
        }
        cost
    }
}
