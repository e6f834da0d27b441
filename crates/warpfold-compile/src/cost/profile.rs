//! What a nest does and keeps alive, summed by the dims of its values. A tile's sizes then only multiply that.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{Graph, Node, NodeId, ReductionId};
use warpfold_ir::scalar::{Op, Type};

use super::grain::{Grain, Grains};
use super::monoid;
use super::pipes::Pipes;
use crate::region::Port;
use crate::space::{Dims, Fold, Mapping, Nest, Problem, Round, Scope};

/// The states of each row that a scan has at once, besides its elements.
const SCAN_STATES: f32 = 4.0;

/// The share of a tile's terms that the driver's compiler may keep from one of a round's sums to the next.
const SHARED_TERMS: f32 = 0.5;

/// How far a test is followed to see whether it is of indices alone.
const TEST_DEPTH: u32 = 4;

/// The words of each element of some values, by their dims.
pub(super) type Words = Vec<(Dims, f32)>;

pub(super) struct Profile {
    nest: Rc<Nest>,
    has_mma: bool,
    pub scopes: Vec<ScopeProfile>,
    /// What is alive at each of the points where the most may be, with the loads there that may come from a window.
    pub peaks: Vec<(Words, Vec<usize>)>,
    /// Likewise where a loop exchanges states, should the driver's compiler keep the trip's loads alive across that, and where a
    /// round has several sums.
    pub bursts: Vec<(Words, Vec<usize>)>,
}

/// Reductions are named by their position among the problem's folds.
#[derive(Default)]
pub(super) struct ScopeProfile {
    pub open: Dims,
    /// The dim of the loop that it is the body of.
    pub own: Option<usize>,
    pub maths: Vec<(Maths, Pipes)>,
    /// The loads of each round, with the most that wait for each other.
    pub loads: Vec<(Vec<usize>, u32)>,
    pub stores: Vec<usize>,
    /// Its loads and stores, and those of the loops inside it.
    pub within: Vec<usize>,
    pub folded: Vec<usize>,
    pub carried: Vec<usize>,
    pub scanned: Vec<usize>,
    pub finished: Vec<(Fold, Vec<usize>)>,
    pub is_fenced: bool,
}

/// What tells how often a node is worked out.
#[derive(PartialEq)]
pub(super) struct Maths {
    pub dims: Dims,
    pub grain: Grain,
    /// For a test of indices, or a choice by one: their dims. It folds away where each thread has all of those.
    pub tested: Option<Dims>,
}

impl Maths {
    const ONCE: Maths = Maths { dims: Dims::NONE, grain: None, tested: None };

    fn of(problem: &Problem, id: NodeId, grain: Grain) -> Maths {
        let graph = problem.graph();
        let test = if let Node::Apply(Op::Select, parts) = graph.node(id) { parts[0] } else { id };
        let is_known = graph.type_of(test) == Type::Bool && is_of_indices(graph, test, TEST_DEPTH);
        Maths { dims: problem.dims_of_node(id), grain, tested: is_known.then(|| problem.dims_of_node(test)) }
    }
}

fn is_of_indices(graph: &Graph, id: NodeId, depth: u32) -> bool {
    match graph.node(id) {
        Node::Index(_) | Node::Constant(_) => true,
        Node::Apply(_, operands) => {
            depth > 0 && operands.iter().all(|&it| is_of_indices(graph, it, depth - 1))
        }
        _ => false,
    }
}

fn add<K: PartialEq, T: std::ops::AddAssign>(sums: &mut Vec<(K, T)>, dims: K, amount: T) {
    match sums.iter_mut().find(|it| it.0 == dims) {
        Some(sum) => sum.1 += amount,
        None => sums.push((dims, amount)),
    }
}

impl ScopeProfile {
    pub fn accesses(&self) -> impl Iterator<Item = usize> {
        self.loads.iter().flat_map(|(loads, _)| loads).chain(&self.stores).copied()
    }
}

impl Profile {
    pub fn of(problem: &Problem, mapping: &Mapping) -> Profile {
        let (nest, has_mma) = (mapping.nest.clone(), mapping.schedule.has_mma);
        let mut profile =
            Profile { nest, has_mma, scopes: Vec::new(), peaks: Vec::new(), bursts: Vec::new() };
        profile.add_scope(problem, &mapping.nest.top, None, &[], &Words::new());
        profile
    }

    pub fn serves(&self, mapping: &Mapping) -> bool {
        Rc::ptr_eq(&self.nest, &mapping.nest) && self.has_mma == mapping.schedule.has_mma
    }

    fn add_scope(
        &mut self,
        problem: &Problem,
        scope: &Scope,
        own: Option<usize>,
        carried: &[ReductionId],
        outside: &Words,
    ) {
        let (graph, first_inner) = (problem.graph(), self.scopes.len());
        let contractions = problem.contracted(self.has_mma);
        let is_factor = |id: NodeId| contractions.iter().any(|it| it.factors.contains(&id));
        let is_product =
            |id: NodeId| contractions.iter().any(|it| graph.reduction(it.reduction).elements[0] == id);
        let numbers = |ids: &[ReductionId]| {
            ids.iter()
                .filter_map(|id| problem.folds.iter().position(|it| it.0 == *id))
                .collect::<Vec<usize>>()
        };
        let mut it =
            ScopeProfile { open: scope.open, own, carried: numbers(carried), ..ScopeProfile::default() };
        let direct: Vec<FxHashSet<NodeId>> =
            scope.rounds.iter().map(|round| direct_uses(problem, round).collect()).collect();
        let in_loops: Vec<FxHashSet<NodeId>> = scope
            .rounds
            .iter()
            .map(|round| round.loops.iter().flat_map(|it| uses(problem, &it.body)).collect())
            .collect();
        let mut spans: FxHashMap<NodeId, (usize, usize)> = FxHashMap::default();
        for (number, id) in direct
            .iter()
            .zip(&in_loops)
            .enumerate()
            .flat_map(|(number, (a, b))| a.union(b).map(move |&id| (number, id)))
        {
            spans.entry(id).or_insert((number, number)).1 = number;
        }

        let (mut alive, mut grains) = (Vec::<NodeId>::new(), Grains::default());
        for (number, round) in scope.rounds.iter().enumerate() {
            let load_of = |id: &NodeId| graph.tensor_of(*id).map(|_| problem.access(Port::Load(*id)));
            let loads: Vec<usize> = round.nodes.iter().filter_map(load_of).collect();
            let words_of = |nodes: &[NodeId], is_widened: &dyn Fn(NodeId) -> bool| {
                nodes.iter().fold(outside.clone(), |mut all, &id| {
                    add(
                        &mut all,
                        problem.dims_of_node(id),
                        words(problem, id, is_widened(id) && !is_factor(id)),
                    );
                    all
                })
            };
            self.peaks.push((words_of(&alive, &|id| spans[&id].0 < number), loads.clone()));
            alive.extend(round.nodes.iter().filter(|id| spans.contains_key(id)));
            alive.retain(|id| spans[id].1 > number || in_loops[number].contains(id));
            let mut during = words_of(&alive, &|id| spans[&id].0 <= number);
            let finished: Vec<ReductionId> = round.finished.iter().flat_map(|(_, ids)| ids.clone()).collect();
            let in_loop = round.loops.iter().flat_map(|it| &it.carried).filter(|id| !finished.contains(id));
            for &id in finished.iter().chain(in_loop).filter(|&&id| !problem.fold(id).is_tally()) {
                for (component, &element) in graph.reduction(id).elements.iter().enumerate() {
                    let words = monoid::words_of(graph, element);
                    add(&mut during, problem.state_dims(id, component), words);
                }
            }
            round.loops.iter().for_each(|inner| {
                self.add_scope(problem, &inner.body, Some(inner.dim), &inner.carried, &during)
            });
            // A tile that is folded in several steps is kept from the first to the last, in more than one form.
            for &id in round.folded.iter().filter(|id| problem.analysis.reductions[id].op.is_none()) {
                let mut varying =
                    graph.reduction(id).elements.iter().copied().filter(|&it| words(problem, it, true) > 0.0);
                let forms = if number + 1 < scope.rounds.len() { 1.0 } else { 1.5 };
                let first = varying.next().map(|it| (it, words(problem, it, true).max(1.0) * forms));
                for (element, words) in
                    first.into_iter().chain(varying.map(|it| (it, words(problem, it, false))))
                {
                    add(&mut during, problem.dims_of_node(element), words);
                }
            }
            // A scan holds its whole tile while the states go round, along with all else that the round has loaded.
            let scans: Vec<ReductionId> = round.scans(problem).collect();
            for &id in &scans {
                let (mut held, along) = (during.clone(), problem.fold(id).folded);
                for (component, &element) in graph.reduction(id).elements.iter().enumerate() {
                    let (dims, each) =
                        (problem.state_dims(id, component), graph.type_of(element).words() as f32);
                    // One that the combination passes on as it is takes no more room than its element.
                    let is_passed = matches!(
                        graph.node(graph.reduction(id).monoid.combine[component]),
                        Node::State { .. }
                    );
                    add(&mut held, dims | along, if is_passed { 0.0 } else { each });
                    add(&mut held, dims, SCAN_STATES * each);
                }
                let bypassing = graph.expression(round.stores.iter().map(|store| store.value));
                for &load in
                    round.nodes.iter().filter(|&&it| graph.tensor_of(it).is_some() && bypassing.contains(&it))
                {
                    add(&mut held, problem.dims_of_node(load), words(problem, load, true));
                }
                self.peaks.push((held, Vec::new()));
            }
            it.scanned.extend(numbers(&scans));
            if own.is_some() && !finished.is_empty() {
                self.bursts.push((during.clone(), loads.clone()));
            }
            let mut sums =
                round.folded.iter().filter(|id| problem.analysis.reductions[id].op == Some(Op::Add));
            if let (Some(&first), Some(_)) = (sums.next(), sums.next()) {
                let (mut held, element) = (outside.clone(), graph.reduction(first).elements[0]);
                add(&mut held, problem.dims_of_node(element), SHARED_TERMS * words(problem, element, true));
                self.bursts.push((held, Vec::new()));
            }
            // The branch after such exponentials keeps their arguments and their results.
            for &id in round.nodes.iter().filter(|&&id| problem.is_exponential_of_pairs(id)) {
                add(&mut during, problem.dims_of_node(id), 2.0 * words(problem, id, true));
            }
            self.peaks.push((during, Vec::new()));
            alive.retain(|id| spans[id].1 > number);
            alive.extend(
                spans.keys().filter(|&&id| graph.total_of(id).is_some_and(|it| finished.contains(&it))),
            );

            for &id in round.nodes.iter().filter(|&&id| !is_product(id)) {
                add(
                    &mut it.maths,
                    Maths::of(problem, id, grains.note(problem, id)),
                    Pipes::of_node(problem, id),
                );
                add(&mut it.maths, Maths::ONCE, Pipes::of_coefficients(problem, id));
                // That of a divisor from outside the loop is hoisted.
                if let Some((divisor, pipes)) =
                    Pipes::of_reciprocal(problem, id).filter(|it| round.nodes.contains(&it.0))
                {
                    add(&mut it.maths, Maths::of(problem, divisor, None), pipes);
                }
            }
            let is_gather = |&access: &usize| {
                problem.operand(access).checked.iter().any(|index| {
                    graph
                        .expression([index.node])
                        .iter()
                        .any(|id| round.nodes.contains(id) && graph.tensor_of(*id).is_some())
                })
            };
            let chain = 1 + u32::from(loads.iter().any(is_gather));
            it.loads.extend((!loads.is_empty()).then_some((loads, chain)));
            it.stores.extend(round.stores.iter().map(|store| problem.access(Port::Store(store.tensor))));
            it.folded.extend(numbers(&round.folded));
            it.finished.extend(round.finished.iter().map(|(fold, ids)| (*fold, numbers(ids))));
            it.is_fenced |= round.is_fenced;
        }
        it.within = self.scopes[first_inner..].iter().chain([&it]).flat_map(ScopeProfile::accesses).collect();
        self.scopes.push(it);
    }
}

/// The registers of one element. Constants, parameters and sizes are made again where they are needed.
fn words(problem: &Problem, id: NodeId, is_widened: bool) -> f32 {
    let graph = problem.graph();
    match graph.node(id) {
        Node::Load { tensor, .. } if !is_widened => graph.tensors[*tensor].dtype.bytes() as f32 / 4.0,
        Node::Load { .. } | Node::Reduced { .. } => graph.type_of(id).words() as f32,
        _ if problem.analysis.inputs(id).is_empty() => 0.0,
        _ if graph.type_of(id) == Type::Bool => 0.25,
        _ => {
            if graph.type_of(id) == Type::F64 {
                2.0
            } else {
                1.0
            }
        }
    }
}

fn direct_uses(problem: &Problem, round: &Round) -> impl Iterator<Item = NodeId> {
    let of_nodes = round.nodes.iter().flat_map(|&id| problem.analysis.inputs(id));
    let of_folds = round.folded.iter().flat_map(|&id| problem.analysis.inputs_of_reduction(id));
    of_nodes
        .chain(of_folds)
        .chain(round.stores.iter().flat_map(|store| problem.analysis.inputs_of_store(store)))
}

fn uses(problem: &Problem, scope: &Scope) -> Vec<NodeId> {
    let of_round =
        |round| direct_uses(problem, round).chain(round.loops.iter().flat_map(|it| uses(problem, &it.body)));
    scope.rounds.iter().flat_map(of_round).collect()
}
