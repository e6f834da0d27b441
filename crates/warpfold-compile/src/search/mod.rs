//! Finds the plan that the cost model thinks the quickest: a partition, and a schedule for each of its regions.
//!
//! The cuts of the work that is left lead from the whole program to nothing. The search keeps the cheapest way to each
//! amount of work left, and schedules a cut only if its memory traffic alone does not rule it out.

mod descent;
mod junction;
mod patience;
mod version1;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use warpfold_ir::graph::{Graph, Node, Role, TensorId};

pub(crate) use junction::Junction;
pub use version1::Version1;

use crate::cost::{LIVE_SHARE, Model, Rates};
use crate::error::CompileError;
use crate::partition::{Cut, Work};
use crate::region::Setting;
use crate::space::{Geometry, Mapping, Schedule};
use descent::Effort;

/// Scratch memory beyond the program's own tensors and this much counts as so many times its traffic.
const FREE_SCRATCH_BYTES: f64 = (64 << 20) as f64;
const SCRATCH_PENALTY: f64 = 10.0;
/// A further launch costs the host a call and the user a compile, so it must gain this share of the time, and this much more.
const LAUNCH_SHARE: f64 = 0.02;
const LAUNCH_MICROSECONDS: f64 = 0.5;
/// With more work than this, a path that is behind another is dropped unless it is ahead in cost by two such launches.
const MUCH_WORK: usize = 64;

pub(crate) struct Search {
    pub setting: Rc<Setting>,
    pub rates: Rates,
    /// What a microsecond at each sample counts for: more where the whole program takes less.
    weights: Vec<f64>,
    /// The bytes of scratch memory that count for nothing at each sample.
    free_scratch: Vec<f64>,
    /// How many schedules it has priced, which measures its effort the same way on every machine.
    priced: Cell<usize>,
}

/// One launch of a plan.
#[derive(Clone)]
pub(crate) struct Step {
    pub junction: Rc<Junction>,
    /// Which of its cuts.
    pub cut: usize,
    pub model: Rc<Model>,
    pub mapping: Mapping,
    pub is_given: bool,
}

/// A way to some work left.
struct Path {
    steps: Vec<Step>,
    work: Work,
    cost: f64,
    /// With the least that the work left can cost.
    outlook: f64,
}

/// What is known of a cut before it has a schedule.
struct Bounds {
    /// The amount of work that it leaves.
    left: usize,
    /// The least that its launch can cost, and that work.
    own: f64,
    rest: f64,
    /// The penalty for its scratch memory.
    scratch: f64,
    /// The least that it adds to the cost of its launch.
    beyond: f64,
}

impl Step {
    /// The work that is left after it.
    pub fn rest(&self) -> Work {
        let (problem, schedule) = (&self.model.problem, &self.mapping.schedule);
        self.junction.cuts[self.cut].rest(&Geometry::of_call(problem, schedule).parts(problem, schedule))
    }
}

impl Search {
    pub fn new(setting: Setting, rates: Rates) -> Search {
        let graph = &setting.program;
        let free = |values: &Vec<i64>| {
            let own = graph.tensors.iter().filter(|(_, it)| it.role != Role::Scratch);
            FREE_SCRATCH_BYTES + own.map(|(id, _)| tensor_bytes(graph, id, values)).sum::<f64>()
        };
        let free_scratch = setting.variant.samples.iter().map(free).collect();
        let mut search = Search {
            setting: Rc::new(setting),
            rates,
            weights: Vec::new(),
            free_scratch,
            priced: Cell::new(0),
        };
        search.weights = search
            .floors(&search.setting.program, &[])
            .map(|floor| 1.0 / floor.max(f64::MIN_POSITIVE))
            .collect();
        search
    }

    /// The `steps` that are made already, and then those for the `work` that they leave. An entry of `choices` sets the launch
    /// at its position, and the search picks the rest. It may stop after `launches`.
    pub fn plan(
        &self,
        mut steps: Vec<Step>,
        mut work: Work,
        choices: &[Option<Schedule>],
        launches: usize,
    ) -> Result<Vec<Step>, CompileError> {
        while work.remaining() > 0 && steps.len() < launches {
            let later = choices.get(steps.len()..).unwrap_or_default();
            if let Some(Some(schedule)) = later.first() {
                steps.push(Junction::new(self, &work).obey(schedule, steps.len())?);
            } else {
                let found = if steps.is_empty() {
                    self.best(work)
                } else {
                    self.cheapest(work, f64::INFINITY).map(|it| it.0)
                };
                let Some(cheapest) = found else {
                    assert!(self.setting.options.force.is_some(), "some schedule suits some cut");
                    return Err(CompileError::CannotForce);
                };
                steps.extend(
                    cheapest.into_iter().take(later.iter().position(Option::is_some).unwrap_or(usize::MAX)),
                );
            }
            work = steps.last().expect("there was work").rest();
        }
        Ok(steps)
    }

    fn ranked_cuts(&self, junction: &Junction) -> Vec<(usize, Bounds)> {
        let mut cuts: Vec<(usize, Bounds)> =
            junction.cuts.iter().map(|cut| self.bounds(cut)).enumerate().collect();
        cuts.sort_by(|(_, a), (_, b)| (a.own + a.beyond).total_cmp(&(b.own + b.beyond)));
        cuts
    }

    /// A cut's best launch and its cost, unless that and the least for the rest reach `limit`.
    fn scheduled(
        &self,
        junction: &Rc<Junction>,
        cut: usize,
        bounds: &Bounds,
        effort: Effort,
        limit: f64,
    ) -> Option<(Step, f64)> {
        let to_beat = Some(limit - bounds.beyond).filter(|&it| bounds.own < it)?;
        let best = descent::explore(self, junction.models(cut), effort, to_beat).into_iter().next()?;
        let cost = self.with_penalties(bounds, best.cost);
        (cost + bounds.rest < limit).then(|| (junction.step(cut, &best), cost))
    }

    /// A plan for all the work, with its cost, if that is under `limit`.
    fn cheapest(&self, work: Work, limit: f64) -> Option<(Vec<Step>, f64)> {
        let slack = if work.remaining() > MUCH_WORK { 2.0 * self.launch_penalty(1, 0.0) } else { 0.0 };
        let mut paths =
            BTreeMap::from([(work.remaining(), Path { steps: Vec::new(), work, cost: 0.0, outlook: 0.0 })]);
        loop {
            let (remaining, path) = paths.pop_last()?;
            if remaining == 0 {
                return Some((path.steps, path.cost));
            }
            if paths.values().any(|further| further.outlook <= path.outlook + slack) {
                continue;
            }
            let junction = Junction::new(self, &path.work);
            for (cut, bounds) in self.ranked_cuts(&junction) {
                let to_match = paths.range(..=bounds.left).map(|(_, it)| it.outlook).fold(limit, f64::min);
                if let Some((step, cost)) =
                    self.scheduled(&junction, cut, &bounds, Effort::Quick, to_match - path.cost)
                {
                    let (work, cost) = (step.rest(), path.cost + cost);
                    let steps = [&path.steps[..], &[step]].concat();
                    paths.insert(bounds.left, Path { steps, work, cost, outlook: cost + bounds.rest });
                }
            }
        }
    }

    fn bounds(&self, cut: &Cut) -> Bounds {
        let (work, scratch) = (cut.unbound_rest(), self.scratch_penalty(cut));
        let left = work.remaining();
        let rest = if left > 0 { self.floor(&work.graph, &work.warm) } else { 0.0 };
        let own = self.floor(&cut.region.graph, &cut.region.warm);
        Bounds { left, own, rest, scratch, beyond: scratch + self.launch_penalty(left, 0.0) + rest }
    }

    fn with_penalties(&self, bounds: &Bounds, cost: f64) -> f64 {
        cost + bounds.scratch + self.launch_penalty(bounds.left, cost)
    }

    /// What counts against a launch of this cost for leaving work to another.
    fn launch_penalty(&self, left: usize, cost: f64) -> f64 {
        if left == 0 {
            return 0.0;
        }
        // The weights make the whole program's least time 1 at each sample.
        let least = self.weights.len() as f64;
        LAUNCH_SHARE * cost.max(least) + LAUNCH_MICROSECONDS * self.weights.iter().sum::<f64>()
    }

    fn scratch_penalty(&self, cut: &Cut) -> f64 {
        let graph = &cut.region.graph;
        let penalty = |(sample, values): (usize, &Vec<i64>)| {
            let scratch = whole_stores(graph).filter(|&id| graph.tensors[id].role == Role::Scratch);
            self.penalty_for(scratch.map(|id| tensor_bytes(graph, id, values)).sum(), sample)
        };
        self.weighted(self.setting.variant.samples.iter().enumerate().map(penalty))
    }

    /// The microseconds that count against so much scratch memory.
    fn penalty_for(&self, bytes: f64, sample: usize) -> f64 {
        let excess = (bytes - self.free_scratch[sample]).max(0.0);
        SCRATCH_PENALTY * self.rates.dram_microseconds(0.0, excess, self.setting.target.sm_count)
    }

    fn floor(&self, graph: &Graph, warm: &[TensorId]) -> f64 {
        self.weighted(self.floors(graph, warm))
    }

    /// At each sample, the time to read what a graph loads and write what it stores.
    fn floors(&self, graph: &Graph, warm: &[TensorId]) -> impl Iterator<Item = f64> {
        let mut loads: BTreeMap<TensorId, _> = BTreeMap::new();
        graph.live_nodes().into_iter().for_each(|id| {
            if let Node::Load { tensor, guard, .. } = graph.node(id) {
                loads.insert(
                    *tensor,
                    (graph.numel(graph.axes_of(id).iter()), guard.map_or(1.0, |_| LIVE_SHARE)),
                );
            }
        });
        self.setting.variant.samples.iter().map(move |values| {
            let (mut cold, mut cached) = (0.0, 0.0);
            for (&id, (elements, share)) in &loads {
                let bytes = elements.evaluate(values).unwrap_or(0) as f64
                    * f64::from(graph.tensors[id].dtype.bytes())
                    * share;
                *(if warm.contains(&id) { &mut cached } else { &mut cold }) +=
                    bytes.min(tensor_bytes(graph, id, values));
            }
            let written = whole_stores(graph).map(|id| tensor_bytes(graph, id, values)).sum();
            self.rates.least_microseconds(cold, cached, written, self.setting.target.sm_count)
        })
    }

    /// A launch's time at each sample.
    fn times<'a>(&'a self, model: &'a Model, mapping: &'a Mapping) -> impl Iterator<Item = f64> + 'a {
        model.demands(mapping, &self.rates).enumerate().map(|(sample, it)| {
            // Arithmetic may bind a launch so firmly that any number of parts would seem free.
            let of_parts =
                it.finishing_microseconds(&self.rates) + self.penalty_for(it.handed_bytes(), sample);
            it.estimate(&self.rates).microseconds + of_parts
        })
    }

    fn weighted(&self, times: impl Iterator<Item = f64>) -> f64 {
        times.zip(&self.weights).map(|(time, weight)| time * weight).sum()
    }
}

/// Nothing, for parts that are yet to be counted.
fn tensor_bytes(graph: &Graph, id: TensorId, values: &[i64]) -> f64 {
    let tensor = &graph.tensors[id];
    tensor.numel().evaluate(values).unwrap_or(0) as f64 * f64::from(tensor.dtype.bytes())
}

/// The tensors that a graph writes every element of.
fn whole_stores(graph: &Graph) -> impl Iterator<Item = TensorId> {
    graph
        .stores
        .iter()
        .filter(|store| !matches!(graph.node(store.value), Node::Placed { .. }))
        .map(|store| store.tensor)
}
