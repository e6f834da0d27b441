//! Writes a nest as tile ops, with every access going straight to global memory.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Node, NodeId, ReductionId};

use super::{Job, Level, Loop, Op, Pass, Range, Room, Scan, Shape, Value, Values, leading_loads};
use crate::region::Port;
use crate::space::{self, Fold, Mapping, Problem, Round, Scope, Team, Tile};

/// The states of some reductions.
type States = FxHashMap<ReductionId, Values>;

struct Builder<'a> {
    problem: &'a Problem,
    mapping: &'a Mapping,
    shapes: PrimaryMap<Value, Shape>,
    /// The nest defines each node before it is used, so an entry from a loop that has ended is never read.
    values: FxHashMap<NodeId, Value>,
    results: States,
    /// The scans of the loop that is being built.
    running: Vec<Job>,
}

pub(super) fn build(problem: &Problem, mapping: &Mapping) -> (PrimaryMap<Value, Shape>, Vec<Op>) {
    let mut builder = Builder {
        problem,
        mapping,
        shapes: PrimaryMap::new(),
        values: FxHashMap::default(),
        results: States::default(),
        running: Vec::new(),
    };
    let body = if mapping.schedule.relay_dim().is_some() {
        builder.relay()
    } else {
        builder.scope(&mapping.nest.top).0
    };
    (builder.shapes, body)
}

impl Builder<'_> {
    /// Also gives each thread's states of the reductions that do not finish in the scope.
    fn scope(&mut self, scope: &Scope) -> (Vec<Op>, States) {
        let (mut ops, mut states) = (Vec::new(), States::default());
        scope.rounds.iter().for_each(|round| self.round(round, &mut states, &mut ops));
        let finished = scope.rounds.iter().flat_map(|round| &round.finished).flat_map(|(_, ids)| ids);
        let clears: Vec<Op> = finished.filter_map(|&id| self.mapping.table_of(id)).map(Op::Clear).collect();
        if !clears.is_empty() {
            // In a loop, the last trip's readers must be done.
            let (at, before) = (leading_loads(&ops), (!scope.open.is_empty()).then_some(Op::Barrier));
            ops.splice(at..at, before.into_iter().chain(clears).chain([Op::Barrier]));
        }
        (ops, states)
    }

    fn round(&mut self, round: &Round, states: &mut States, ops: &mut Vec<Op>) {
        let problem = self.problem;
        ops.extend(round.nodes.iter().filter_map(|&id| self.node(id)));
        ops.extend(round.is_fenced.then_some(Op::Fence));
        for store in &round.stores {
            let mut indices: Values =
                problem.analysis.inputs_of_store(store).iter().map(|&it| self.value(it)).collect();
            let access = problem.access(Port::Store(store.tensor));
            let value = indices.remove(0);
            ops.push(match self.mapping.ring_of(access) {
                Some(ring) => Op::Pack { value, index: indices[0], ring },
                None => Op::Store { value, access, indices, window: None },
            });
        }
        for &id in &round.folded {
            let reduction = problem.graph().reduction(id);
            let elements: Values = reduction.elements.iter().map(|&it| self.value(it)).collect();
            if let Some((table, key)) = self.mapping.table_of(id).zip(reduction.key) {
                ops.push(Op::Tally { table, key: self.value(key.index), value: elements[0] });
                continue;
            }
            let job = self.job(id, elements, Level::Thread);
            states.insert(id, job.outputs.clone());
            ops.push(match self.mapping.contraction(problem, id) {
                Some(contraction) => {
                    let inputs = contraction.factors.iter().map(|&it| self.value(it)).collect();
                    Op::Contract { contraction, job: Job { inputs, ..job } }
                }
                None => Op::Fold { level: Level::Thread, fold: problem.fold(id), jobs: vec![job] },
            });
        }
        round.loops.iter().for_each(|it| states.extend(self.loops(it, ops)));
        for (fold, reductions) in &round.finished {
            self.finish(*fold, reductions, states, ops);
        }
    }

    /// The first round ends with the block's states on the board, and the second starts from all those of its band.
    fn relay(&mut self) -> Vec<Op> {
        let (problem, mapping, rounds) = (self.problem, self.mapping, &self.mapping.nest.top.rounds);
        let (mut first, mut states, mut at) = (Vec::new(), States::default(), 0);
        self.round(&rounds[0], &mut states, &mut first);
        let own = std::mem::take(&mut self.results);
        let posts = |id: &ReductionId| Job {
            reduction: *id,
            captured: Values::new(),
            inputs: own[id].clone(),
            outputs: Values::new(),
        };

        let mut second: Vec<Op> = rounds[0].nodes.iter().filter_map(|&id| self.node(id)).collect();
        second.push(Op::AwaitBand);
        let meetings = mapping.nest.meetings.iter().filter(|meeting| meeting.open.is_empty());
        for ((fold, reductions), meeting) in rounds[0].finished.iter().zip(meetings) {
            first.push(Op::Post { fold: *fold, jobs: reductions.iter().map(posts).collect(), at });
            let collects = |id: &ReductionId| Job {
                inputs: Values::new(),
                ..self.job(*id, own[id].clone(), Level::Thread)
            };
            let jobs: Vec<Job> = reductions.iter().map(collects).collect();
            states.extend(jobs.iter().map(|job| (job.reduction, job.outputs.clone())));
            second.push(Op::Collect { fold: *fold, jobs, at });
            self.finish(*fold, reductions, &mut states, &mut second);
            at += Team::of(mapping, *fold).words(meeting.words);
        }
        first.push(Op::Signal);
        self.round(&rounds[1], &mut states, &mut second);

        let own_dims = mapping.schedule.dims_where(Tile::is_numbered);
        let pass = |is_second: bool, body: Vec<Op>| {
            let is_streamed = |&access: &usize| {
                let it = &problem.accesses[access];
                let is_last =
                    is_second || mapping.nest.sites[access].iter().flatten().all(|site| site.round == 0);
                it.is_large
                    && own_dims.iter().all(|dim| it.dims.contains(dim) || problem.dims[dim].most == 1)
                    && is_last
            };
            Op::Pass(Pass {
                is_second,
                streamed: (0..problem.accesses.len()).filter(is_streamed).collect(),
                body,
            })
        };
        vec![Op::Ticket, pass(false, first), pass(true, second)]
    }

    fn node(&mut self, node: NodeId) -> Option<Op> {
        let (problem, graph) = (self.problem, self.problem.graph());
        if let Some(scan) = graph.scan_of(node) {
            return (graph.first_component(scan) == node).then(|| self.scan(scan));
        }
        let operands = problem.analysis.inputs(node).iter().map(|&input| self.value(input)).collect();
        let value = self.shapes.push(Shape {
            ty: graph.type_of(node),
            dims: problem.dims_of_node(node),
            level: Level::Team,
        });
        self.values.insert(node, value);
        Some(match graph.node(node) {
            Node::Load { .. } => {
                Op::Load { value, access: problem.access(Port::Load(node)), indices: operands, window: None }
            }
            _ => Op::Map { value, node, operands },
        })
    }

    fn scan(&mut self, id: ReductionId) -> Op {
        let fold = self.problem.fold(id);
        let elements: Values =
            self.problem.graph().reduction(id).elements.iter().map(|&it| self.value(it)).collect();
        let job = self.job(id, elements.clone(), Level::Team);
        job.outputs
            .iter()
            .for_each(|&output| self.shapes[output].dims = self.shapes[output].dims | fold.folded);
        self.results.insert(id, job.outputs.clone());
        if self.problem.graph().reduction(id).is_sort() {
            return Op::Sort { fold, job, room: Room::default() };
        }
        let (mut before, mut total) = Default::default();
        if fold.folded.intersects(self.mapping.looped) {
            let total_job = self.job(id, elements, Level::Team);
            let running = self.job(id, total_job.outputs, Level::Team);
            (before, total) = (running.outputs.clone(), running.inputs.clone());
            self.running.push(running);
        }
        Op::Scan(Scan { fold, job, before, total, room: Room::default(), at: 0 })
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
        let output = |(component, &input): (usize, &Value)| {
            self.shapes.push(Shape {
                dims: self.problem.state_dims(reduction, component),
                level,
                ..self.shapes[input]
            })
        };
        let outputs = inputs.iter().enumerate().map(output).collect();
        Job { reduction, captured, inputs, outputs }
    }

    /// A loop of the nest becomes one for each range that its dim is split into.
    fn loops(&mut self, it: &space::Loop, ops: &mut Vec<Op>) -> States {
        let schedule = &self.mapping.schedule;
        let has_tail = schedule.has_tail && it.body.rounds.iter().all(|round| round.loops.is_empty());
        // The edges go first, so that their loads are in flight during the loop.
        let edges = (self.problem.peeled_dim(schedule) == Some(it.dim)).then_some(Range::Edges);
        let cutoff = it.cutoff.filter(|&cutoff| self.mapping.can_stop(self.problem, it.dim, cutoff));
        let cutoff = cutoff.map(|cutoff| (self.value(cutoff.length), cutoff.step));
        let mut totals = States::default();
        for range in
            edges.into_iter().chain(if has_tail { vec![Range::Whole, Range::Tail] } else { vec![Range::All] })
        {
            let outer = std::mem::take(&mut self.running);
            let (body, mut found) = self.scope(&it.body);
            let running = std::mem::replace(&mut self.running, outer);
            let carried: Vec<Job> = it
                .carried
                .iter()
                .map(|id| self.job(*id, found.remove(id).expect("the body folds it"), Level::Thread))
                .collect();
            let states: Vec<(ReductionId, Values)> =
                carried.iter().map(|job| (job.reduction, job.outputs.clone())).collect();
            ops.push(Op::Loop(Loop {
                dim: it.dim,
                range,
                is_uniform: false,
                cutoff,
                body,
                carried,
                running,
            }));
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
        let needs_exchange = Team::of(self.mapping, fold).needs_exchange();
        let level = if needs_exchange { Level::Warp } else { Level::Team };
        if fold.is_tally() {
            ops.push(Op::Barrier);
            for table in reductions.iter().filter_map(|&id| self.mapping.table_of(id)) {
                let (reduction, graph) = (table.reduction, self.problem.graph());
                let shape = Shape {
                    ty: graph.type_of(graph.reduction(reduction).elements[0]),
                    dims: fold.results(),
                    level,
                };
                let outputs = Values::from_slice(&[self.shapes.push(shape)]);
                states.insert(reduction, outputs.clone());
                ops.push(Op::Count {
                    table,
                    job: Job { reduction, captured: Values::new(), inputs: Values::new(), outputs },
                });
            }
        }
        let mut jobs = |level: Level| -> Vec<Job> {
            let job = |id: &ReductionId| {
                let job = self.job(*id, states[id].clone(), level);
                states.insert(*id, job.outputs.clone());
                job
            };
            reductions.iter().map(job).collect()
        };
        ops.extend((!fold.is_tally()).then(|| Op::Fold { level: Level::Warp, fold, jobs: jobs(level) }));
        ops.extend(needs_exchange.then(|| Op::Exchange {
            fold,
            jobs: jobs(Level::Team),
            room: Room::default(),
        }));
        self.results.extend(reductions.iter().filter_map(|id| states.remove_entry(id)));
    }
}
