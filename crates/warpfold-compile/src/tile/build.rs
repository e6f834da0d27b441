//! Writes a nest as tile ops, with every access going straight to global memory.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Node, NodeId, ReductionId};

use super::{Job, Level, Loop, Op, Range, Room, Shape, Value, Values};
use crate::region::Port;
use crate::space::{self, Fold, Mapping, Problem, Scope, Team};

/// The states of some reductions.
type States = FxHashMap<ReductionId, Values>;

struct Builder<'a> {
    problem: &'a Problem,
    mapping: &'a Mapping,
    shapes: PrimaryMap<Value, Shape>,
    /// The nest defines each node before it is used, so an entry from a loop that has ended is never read.
    values: FxHashMap<NodeId, Value>,
    results: States,
}

pub(super) fn build(problem: &Problem, mapping: &Mapping) -> (PrimaryMap<Value, Shape>, Vec<Op>) {
    let mut builder = Builder {
        problem,
        mapping,
        shapes: PrimaryMap::new(),
        values: FxHashMap::default(),
        results: States::default(),
    };
    let (body, _) = builder.scope(&mapping.nest.top);
    (builder.shapes, body)
}

impl Builder<'_> {
    /// Also gives each thread's states of the reductions that do not finish in the scope.
    fn scope(&mut self, scope: &Scope) -> (Vec<Op>, States) {
        let (problem, mut ops, mut states) = (self.problem, Vec::new(), States::default());
        for round in &scope.rounds {
            ops.extend(round.nodes.iter().map(|&id| self.node(id)));
            ops.extend(round.is_fenced.then_some(Op::Fence));
            ops.extend(round.stores.iter().map(|it| Op::Store {
                value: self.value(it.value),
                access: problem.access(Port::Store(it.tensor)),
                window: None,
            }));
            for &id in &round.folded {
                let elements =
                    problem.graph().reduction(id).elements.iter().map(|&it| self.value(it)).collect();
                let job = self.job(id, elements, Level::Thread);
                states.insert(id, job.outputs.clone());
                ops.push(Op::Fold { level: Level::Thread, fold: problem.fold(id), jobs: vec![job] });
            }
            round.loops.iter().for_each(|it| states.extend(self.loops(it, &mut ops)));
            for (fold, reductions) in &round.finished {
                self.finish(*fold, reductions, &mut states, &mut ops);
            }
        }
        (ops, states)
    }

    fn node(&mut self, node: NodeId) -> Op {
        let (problem, graph) = (self.problem, self.problem.graph());
        let operands = problem.analysis.inputs(node).iter().map(|&input| self.value(input)).collect();
        let value = self.shapes.push(Shape {
            ty: graph.type_of(node),
            dims: problem.dims_of_node(node),
            level: Level::Team,
        });
        self.values.insert(node, value);
        match graph.node(node) {
            Node::Load { .. } => {
                Op::Load { value, access: problem.access(Port::Load(node)), indices: operands, window: None }
            }
            _ => Op::Map { value, node, operands },
        }
    }

    fn value(&self, id: NodeId) -> Value {
        match self.problem.graph().node(id) {
            Node::Reduced { reduction, component } => self.results[reduction][*component],
            _ => self.values[&id],
        }
    }

    fn job(&mut self, reduction: ReductionId, inputs: Values, level: Level) -> Job {
        let captured =
            self.problem.analysis.reductions[&reduction].captured.iter().map(|&id| self.value(id)).collect();
        let dims = self.problem.fold(reduction).kept;
        let outputs = inputs
            .iter()
            .map(|&input| self.shapes.push(Shape { dims, level, ..self.shapes[input] }))
            .collect();
        Job { reduction, captured, inputs, outputs }
    }

    /// A loop of the nest becomes one for each range that its dim is split into.
    fn loops(&mut self, it: &space::Loop, ops: &mut Vec<Op>) -> States {
        let schedule = &self.mapping.schedule;
        let has_tail = schedule.has_tail && it.body.rounds.iter().all(|round| round.loops.is_empty());
        // The edges go first, so that their loads are in flight during the loop.
        let edges = (self.problem.peeled_dim(schedule) == Some(it.dim)).then_some(Range::Edges);
        let mut totals = States::default();
        for range in
            edges.into_iter().chain(if has_tail { vec![Range::Whole, Range::Tail] } else { vec![Range::All] })
        {
            let (body, mut found) = self.scope(&it.body);
            let carried: Vec<Job> = it
                .carried
                .iter()
                .map(|id| self.job(*id, found.remove(id).expect("the body folds it"), Level::Thread))
                .collect();
            let states: Vec<(ReductionId, Values)> =
                carried.iter().map(|job| (job.reduction, job.outputs.clone())).collect();
            ops.push(Op::Loop(Loop { dim: it.dim, range, is_uniform: false, body, carried }));
            for (id, later) in states {
                let Some(earlier) = totals.insert(id, later.clone()) else { continue };
                let job = self.job(id, earlier, Level::Thread);
                totals.insert(id, job.outputs.clone());
                ops.push(Op::Combine { job, later });
            }
        }
        totals
    }

    fn finish(&mut self, fold: Fold, reductions: &[ReductionId], states: &mut States, ops: &mut Vec<Op>) {
        let team = Team::of(self.mapping, fold);
        let mut jobs = |level: Level| -> Vec<Job> {
            let job = |id: &ReductionId| {
                let job = self.job(*id, states[id].clone(), level);
                states.insert(*id, job.outputs.clone());
                job
            };
            reductions.iter().map(job).collect()
        };
        if team.needs_exchange() {
            ops.push(Op::Fold { level: Level::Warp, fold, jobs: jobs(Level::Warp) });
            ops.push(Op::Exchange { fold, jobs: jobs(Level::Team), room: Room::default() });
        } else {
            ops.push(Op::Fold { level: Level::Warp, fold, jobs: jobs(Level::Team) });
        }
        self.results.extend(reductions.iter().filter_map(|id| states.remove_entry(id)));
    }
}
