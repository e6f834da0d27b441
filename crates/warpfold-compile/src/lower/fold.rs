//! Lowers the folds of tile values, by handing each of a thread's results to its monoid.

use warpfold_ir::kernel::Value;

use super::Lowering;
use super::monoid::{Combiner, Group, Job, State};
use super::place::Point;
use super::repeat::Running;
use crate::space::{Dims, Fold, Team};
use crate::tile;

impl Lowering<'_> {
    pub fn fold_elements(&mut self, fold: Fold, job: &tile::Job) {
        self.capture(job);
        let mut totals = Vec::new();
        // Which of a loop's vectors are proved to need no mask depends on its schedule, and must not change a fixed order.
        let is_masked = |&dim: &usize| self.place.positions[dim].iter().any(|it| it.mask.is_some());
        let parted = (fold.folded & self.mapping.looped)
            .iter()
            .find(is_masked)
            .filter(|_| self.problem.has_fixed_orders());
        for result in self.place.points(fold.kept) {
            let mut groups: Vec<Group> = Vec::new();
            for along in self.place.points(fold.folded) {
                let point: Point = std::array::from_fn(|dim| result[dim] + along[dim]);
                let (mask, state) = (
                    self.mask_of(fold.folded, &point),
                    job.inputs.iter().map(|&it| self.element(it, &point)).collect(),
                );
                let starts_group =
                    parted.is_some_and(|dim| self.place.positions[dim][point[dim]].element == Some(0));
                match groups.last_mut().filter(|group| group.mask == mask && !starts_group) {
                    Some(group) => group.states.push(state),
                    None => groups.push(Group { mask, states: vec![state] }),
                }
            }
            let job = Job { combiner: Combiner::Monoid(job.reduction), groups };
            totals.push(self.fold(&job));
        }
        self.define_states(std::slice::from_ref(job), totals);
    }

    pub fn fold_lanes(&mut self, fold: Fold, jobs: &[tile::Job]) {
        let (team, all) = (Team::of(self.mapping, fold), self.lone_jobs(jobs));
        let totals = self.combine_lanes(&all, &team, team.in_warp());
        self.define_states(jobs, totals);
    }

    pub fn combine(&mut self, job: &tile::Job, later: &[tile::Value]) {
        self.capture(job);
        let pairs = self.states(job, &job.inputs).into_iter().zip(self.states(job, later));
        let totals = pairs
            .map(|(earlier, later)| self.combine_states(Combiner::Monoid(job.reduction), &earlier, &later))
            .collect();
        self.define_states(std::slice::from_ref(job), totals);
    }

    /// A job of one state for each of the thread's results of each reduction.
    pub fn lone_jobs(&mut self, jobs: &[tile::Job]) -> Vec<Job> {
        jobs.iter().for_each(|job| self.capture(job));
        let of_job = |job: &tile::Job| {
            self.states(job, &job.inputs)
                .into_iter()
                .map(|state| Job::of(Combiner::Monoid(job.reduction), vec![state]))
                .collect::<Vec<_>>()
        };
        jobs.iter().flat_map(of_job).collect()
    }

    /// The state of each of the thread's results.
    pub fn states(&self, job: &tile::Job, components: &[tile::Value]) -> Vec<State> {
        let points = self.place.points(self.problem.fold(job.reduction).results());
        points.iter().map(|point| components.iter().map(|&it| self.element(it, point)).collect()).collect()
    }

    /// `states` has each job's results in turn.
    pub fn define_states(&mut self, jobs: &[tile::Job], states: Vec<State>) {
        let mut left = &states[..];
        for job in jobs {
            let kept = self.problem.fold(job.reduction).results();
            let own = left.split_off(..self.place.points(kept).len()).expect("a state for each result");
            self.define_rows(kept, &job.outputs, own);
        }
    }

    /// `states` has one for each of the thread's points along `kept`.
    pub fn define_rows(&mut self, kept: Dims, components: &[tile::Value], states: &[State]) {
        for (component, &output) in components.iter().enumerate() {
            let is_finished = self.program.shapes[output].level == tile::Level::Team;
            let points = self.place.points(self.program.shapes[output].dims);
            let each: Vec<_> =
                points.iter().map(|point| states[self.place.index(kept, point)][component]).collect();
            self.values[output] =
                each.into_iter().map(|it| if is_finished { self.rounded(it) } else { it }).collect();
        }
    }

    /// The words of a job's states. A component that several results share is listed once.
    pub fn flat_words(&mut self, job: &tile::Job, states: &[State]) -> Vec<Value> {
        let owned = Running::owned(&self.running([job]));
        let words = |(state, component): (usize, usize)| {
            let value: Value = states[state][component];
            let dtype = self.code.types[value].dtype();
            self.code.encode(dtype, &[value])
        };
        owned.into_iter().flat_map(words).collect()
    }

    /// The states that have such words.
    pub fn states_of_words(
        &mut self,
        job: &tile::Job,
        word: &mut dyn FnMut(&mut Self, usize) -> Value,
    ) -> Vec<State> {
        let (running, mut numbers) = (self.running([job]), 0..);
        let value = |(_, component): (usize, usize)| {
            let ty = self.program.shapes[job.outputs[component]].ty;
            let words: Vec<Value> =
                numbers.by_ref().take(ty.words() as usize).map(|number| word(self, number)).collect();
            self.code.decode(ty.dtype(), &words, 0)
        };
        Running::spread(&running, &Running::owned(&running).into_iter().map(value).collect::<Vec<Value>>())
    }

    /// A running state for each of the thread's results of each job.
    pub fn running<'j>(&mut self, jobs: impl IntoIterator<Item = &'j tile::Job>) -> Vec<Running> {
        let mut all: Vec<Running> = Vec::new();
        for job in jobs {
            self.capture(job);
            let (kept, first) = (self.problem.fold(job.reduction).results(), all.len());
            for point in self.place.points(kept) {
                let owner = |&output: &tile::Value| {
                    let dims = self.program.shapes[output].dims;
                    first
                        + self.place.index(
                            kept,
                            &std::array::from_fn(|dim| if dims.contains(dim) { point[dim] } else { 0 }),
                        )
                };
                all.push(Running {
                    reduction: job.reduction,
                    owners: job.outputs.iter().map(owner).collect(),
                    products: None,
                });
            }
        }
        all
    }

    pub fn capture(&mut self, job: &tile::Job) {
        let nodes = &self.problem.analysis.reductions[&job.reduction].captured;
        self.captured
            .extend(nodes.iter().zip(&job.captured).map(|(&node, &value)| (node, self.values[value][0])));
    }
}
