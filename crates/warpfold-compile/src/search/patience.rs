//! Searches again, more widely, where the first plan leaves much time to gain.

use super::descent::Effort;
use super::{MUCH_WORK, Search, Step};
use crate::partition::Work;

/// That is a plan which takes this many times as long as its traffic, and so much longer, with more for each launch.
const FAR_FACTOR: f64 = 1.25;
const FAR_MICROSECONDS: f64 = 3.0;
const FAR_MICROSECONDS_EACH: f64 = 2.0;
/// A new one must gain this share, since a wider search also finds the model's errors.
const LEAST_GAIN: f64 = 0.03;
/// No further cut is tried once this many schedules have been priced.
const PATIENCE: usize = 64_000;

impl Search {
    /// The plan for a whole program.
    pub(super) fn best(&self, work: Work) -> Option<Vec<Step>> {
        let floor = self.floor(&work.graph, &work.warm);
        let (last, is_small) = (self.priced.get() + PATIENCE, work.remaining() <= MUCH_WORK);
        let (quick, cost) = self.cheapest(work, f64::INFINITY)?;
        let slack = FAR_MICROSECONDS + FAR_MICROSECONDS_EACH * quick.len() as f64;
        let far = (FAR_FACTOR * floor).max(floor + slack * self.weights.iter().sum::<f64>());
        Some(if cost > far && is_small { self.bettered(quick, cost, last) } else { quick })
    }

    /// Goes through a plan of this cost launch by launch. Each cut is searched patiently, and judged along with a quick plan for
    /// what it leaves, where the first search knew only the traffic of that.
    fn bettered(&self, mut plan: Vec<Step>, mut cost: f64, last: usize) -> Vec<Step> {
        let (mut turn, gain) = (0, LEAST_GAIN * cost);
        while let Some(Step { junction, cut: taken, model, mapping, .. }) = plan.get(turn).cloned() {
            let mut cuts = self.ranked_cuts(&junction);
            cuts.sort_by_key(|it| it.0 != taken);
            let mut own = self.with_penalties(&cuts[0].1, self.weighted(self.times(&model, &mapping)));
            // A launch leaves half of the patience to those after it.
            let end = if turn + 1 == plan.len() { last } else { last.midpoint(self.priced.get()) };
            let mut limit = cost - gain;
            for (cut, bounds) in cuts.into_iter().take_while(|_| self.priced.get() < end) {
                if let Some((step, of_step)) = self.scheduled(&junction, cut, &bounds, Effort::Patient, limit)
                    && let Some((rest, of_rest)) = self.cheapest(step.rest(), limit - of_step)
                {
                    plan.splice(turn.., [step].into_iter().chain(rest));
                    (own, cost, limit) = (of_step, of_step + of_rest, of_step + of_rest);
                }
            }
            (turn, cost) = (turn + 1, cost - own);
        }
        plan
    }
}
