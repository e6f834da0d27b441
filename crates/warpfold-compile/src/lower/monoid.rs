//! Applies a monoid to states that one thread holds.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Node, NodeId, ReductionId, Side};
use warpfold_ir::kernel::{Value, Values};
use warpfold_ir::scalar::{Op, Type};

use super::Lowering;
use super::builder::Mask;
use super::terms::tree;
use crate::algebra::Algebra;

pub(super) type State = Vec<Value>;

/// What combines states: a whole monoid, or one step of its fold.
#[derive(Clone, Copy)]
pub(super) enum Combiner {
    Monoid(ReductionId),
    Op(Op),
}

/// States that count or are masked together.
#[derive(Clone)]
pub(super) struct Group {
    pub mask: Mask,
    pub states: Vec<State>,
}

/// States to be combined into one, in element order.
#[derive(Clone)]
pub(super) struct Job {
    pub combiner: Combiner,
    pub groups: Vec<Group>,
}

impl Job {
    pub fn of(combiner: Combiner, states: Vec<State>) -> Job {
        Job { combiner, groups: vec![Group { mask: None, states }] }
    }

    /// The state of a job that has only one.
    pub fn lone(&self) -> &State {
        &self.groups[0].states[0]
    }
}

/// Takes each job's one state, and combines it with those of other threads.
pub(super) type Widen<'w, 'a> = &'w mut dyn FnMut(&mut Lowering<'a>, Vec<(Combiner, State)>) -> Vec<State>;

/// A monoid's fold, part of the way through.
struct Folding {
    /// The values that are the same for all states: the finished [`Node::Across`] steps.
    finished: FxHashMap<NodeId, Value>,
    waiting: Vec<NodeId>,
    /// For each state of the job, the values computed from it.
    computed: Vec<FxHashMap<NodeId, Value>>,
}

impl<'a> Lowering<'a> {
    pub fn identity(&mut self, reduction: ReductionId) -> State {
        let monoid = &self.problem.graph().reduction(reduction).monoid;
        let (mut computed, finished) = Default::default();
        monoid
            .identity
            .iter()
            .map(|&id| self.in_monoid(id, &|_, _| unreachable!(), &finished, &mut computed))
            .collect()
    }

    pub fn combine_states(&mut self, combiner: Combiner, left: &[Value], right: &[Value]) -> State {
        match combiner {
            Combiner::Op(op) => vec![self.code.apply(op, &[left[0], right[0]])],
            Combiner::Monoid(reduction) if self.only_op(reduction) == Some(Op::Add) => {
                vec![self.add_term(left[0], right[0])]
            }
            Combiner::Monoid(reduction) => {
                let (mut computed, finished) = Default::default();
                let read = |side, component: usize| {
                    if side == Side::Left { left[component] } else { right[component] }
                };
                let body = &self.problem.graph().reduction(reduction).monoid.combine;
                body.iter().map(|&id| self.in_monoid(id, &read, &finished, &mut computed)).collect()
            }
        }
    }

    /// Combines a job's states within the thread. With none unmasked, the result is the identity.
    pub fn fold(&mut self, job: &Job) -> State {
        let is_lone = job.groups.len() == 1 && job.groups[0].states.len() == 1;
        let (Combiner::Monoid(reduction), Some(_), false) = (job.combiner, self.fold_of(job), is_lone) else {
            return self.combine_groups(job);
        };
        let alone: Widen = &mut |_, states| states.into_iter().map(|(_, state)| state).collect();
        let state = self.fold_with(std::slice::from_ref(job), alone).remove(0);
        // A lone op's own identity serves, where some element is sure to come. One for narrowed integers serves only
        // beside others that were narrowed by the same code.
        let is_in_loops = self.problem.fold(reduction).folded.intersects(self.mapping.looped);
        let may_be_narrow = is_in_loops && self.code.types[state[0]] == Type::I64;
        if self.only_op(reduction).is_some()
            && self.problem.analysis.reductions[&reduction].is_nonempty
            && !may_be_narrow
        {
            return state;
        }
        let masks: Option<Vec<Value>> = job.groups.iter().map(|group| group.mask).collect();
        let any = masks.and_then(|masks| masks.into_iter().reduce(|a, b| self.code.apply(Op::Or, &[a, b])));
        self.or_identity(reduction, any, &state)
    }

    /// Combines each job's states with those of the threads that `widen` reaches, one of which must be
    /// unmasked. A monoid with a fold is widened a step at a time, which is cheaper than combining states.
    pub fn fold_with(&mut self, jobs: &[Job], widen: Widen<'_, 'a>) -> Vec<State> {
        let mut foldings: Vec<Option<Folding>> = jobs.iter().map(|job| self.start_folding(job)).collect();
        let mut results: Vec<Option<State>> = vec![None; jobs.len()];
        loop {
            // All that is ready is widened at once, to share the barriers.
            let (mut owners, mut ready) = (Vec::new(), Vec::new());
            for (index, (job, folding)) in jobs.iter().zip(&mut foldings).enumerate() {
                match folding {
                    Some(folding) => {
                        for (step, op, value) in self.ready_steps(job, folding) {
                            owners.push((index, Some(step)));
                            ready.push((Combiner::Op(op), vec![value]));
                        }
                    }
                    None if results[index].is_none() => {
                        owners.push((index, None));
                        ready.push((job.combiner, self.combine_groups(job)));
                    }
                    None => {}
                }
            }
            if ready.is_empty() {
                break;
            }
            for ((index, step), state) in owners.into_iter().zip(widen(self, ready)) {
                match (step, &mut foldings[index]) {
                    (Some(step), Some(folding)) => {
                        let value = self.code.cast(state[0], self.problem.graph().type_of(step));
                        folding.finished.insert(step, value);
                    }
                    _ => results[index] = Some(state),
                }
            }
        }
        let finish = |((job, folding), result): ((&Job, Option<Folding>), Option<State>)| {
            result.unwrap_or_else(|| {
                let (fold, finished) =
                    (self.fold_of(job).expect("it folds"), folding.expect("it folds").finished);
                let mut computed = FxHashMap::default();
                fold.iter()
                    .map(|&id| self.in_monoid(id, &|_, _| unreachable!(), &finished, &mut computed))
                    .collect()
            })
        };
        jobs.iter().zip(foldings).zip(results).map(finish).collect()
    }

    fn only_op(&self, reduction: ReductionId) -> Option<Op> {
        self.problem.analysis.reductions[&reduction].op
    }

    fn fold_of(&self, job: &Job) -> Option<&'a [NodeId]> {
        let Combiner::Monoid(reduction) = job.combiner else { return None };
        self.problem.graph().reduction(reduction).monoid.fold.as_deref()
    }

    fn start_folding(&self, job: &Job) -> Option<Folding> {
        let mut waiting = self.problem.graph().expression(self.fold_of(job)?.iter().copied());
        waiting.retain(|&id| matches!(self.problem.graph().node(id), Node::Across(..)));
        let states = job.groups.iter().map(|group| group.states.len()).sum();
        Some(Folding {
            finished: FxHashMap::default(),
            waiting,
            computed: vec![FxHashMap::default(); states],
        })
    }

    /// This thread's part of each step of a fold that needs no other unfinished step.
    fn ready_steps(&mut self, job: &Job, folding: &mut Folding) -> Vec<(NodeId, Op, Value)> {
        let graph = self.problem.graph();
        let is_ready = |&step: &NodeId| {
            !graph.expression(graph.operands(step)).iter().any(|id| folding.waiting.contains(id))
        };
        let (ready, waiting): (Vec<NodeId>, Vec<NodeId>) =
            folding.waiting.iter().copied().partition(is_ready);
        folding.waiting = waiting;
        let mut steps = Vec::new();
        for step in ready {
            let Node::Across(op, term) = *graph.node(step) else { unreachable!("only these wait") };
            let mut computed = folding.computed.iter_mut();
            let mut groups: Vec<(Mask, Vec<Value>)> = Vec::new();
            for group in &job.groups {
                let terms = group.states.iter().zip(&mut computed).map(|(state, computed)| {
                    self.in_monoid(term, &|_, component| state[component], &folding.finished, computed)
                });
                groups.push((group.mask, terms.collect()));
            }
            steps.push((step, op, self.across(op, groups)));
        }
        steps
    }

    fn combine_groups(&mut self, job: &Job) -> State {
        let totals = job.groups.iter().map(|group| {
            let total = tree(group.states.clone(), |a, b| self.combine_states(job.combiner, &a, &b));
            match job.combiner {
                Combiner::Monoid(reduction) => self.or_identity(reduction, group.mask, &total),
                Combiner::Op(_) => total,
            }
        });
        let totals: Vec<State> = totals.collect();
        tree(totals, |a, b| self.combine_states(job.combiner, &a, &b))
    }

    fn or_identity(&mut self, reduction: ReductionId, mask: Mask, state: &[Value]) -> State {
        let identity = self.identity(reduction);
        state.iter().zip(identity).map(|(&value, identity)| self.code.masked(mask, value, identity)).collect()
    }

    /// A node of a monoid's body, given the states that it reads.
    fn in_monoid(
        &mut self,
        id: NodeId,
        read: &dyn Fn(Side, usize) -> Value,
        finished: &FxHashMap<NodeId, Value>,
        computed: &mut FxHashMap<NodeId, Value>,
    ) -> Value {
        if let Some(&value) = finished.get(&id).or(computed.get(&id)) {
            return value;
        }
        let value = match self.problem.graph().node(id) {
            Node::State { side, component, .. } => read(*side, *component),
            Node::Apply(op, operands) => {
                let operands: Values =
                    operands.iter().map(|&it| self.in_monoid(it, read, finished, computed)).collect();
                self.code.apply(*op, &operands)
            }
            Node::Constant(value) => self.code.constant(*value),
            _ => self.captured[&id],
        };
        computed.insert(id, value);
        value
    }
}
