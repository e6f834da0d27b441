//! The instructions that one thread spends on a reduction's monoid.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Graph, Node, NodeId, ReductionId};
use warpfold_ir::scalar::{DType, Op, Type};

use super::pipes::Pipes;
use crate::space::{Dims, Mapping, Problem};

/// What a monoid costs for each result.
#[derive(Clone, Copy, Default)]
pub(super) struct FoldCost {
    /// For each fresh element that a thread folds, and once for the tile.
    pub element: Pipes,
    pub tile: Pipes,
    /// For each state that is folded with others, and once for them all.
    pub state: Pipes,
    pub states: Pipes,
    pub combine: Pipes,
    /// Of a butterfly's step.
    pub shuffle: Pipes,
    /// The steps that a fold takes one after another.
    pub depth: f32,
    pub words: f32,
}

/// That, in parts by the kept dims that they vary along. Results that differ along other dims share a part.
pub(super) struct MonoidCost {
    kept: Dims,
    parts: Vec<(Dims, FoldCost)>,
}

impl MonoidCost {
    pub fn of(problem: &Problem, id: ReductionId) -> MonoidCost {
        let (graph, mut cost) =
            (problem.graph(), MonoidCost { kept: problem.fold(id).kept, parts: Vec::new() });
        let reduction = graph.reduction(id);
        for (component, &element) in reduction.elements.iter().enumerate() {
            cost.part(problem.state_dims(id, component)).words += words_of(graph, element);
        }
        for (node, dims) in body(problem, id, &reduction.monoid.combine) {
            cost.part(dims).combine += Pipes::of_node(problem, node);
        }
        if let Some(fold) = &reduction.monoid.fold {
            cost.add_states(problem, id, fold);
            cost.add_elements(problem, id);
            return cost;
        }
        for (_, part) in &mut cost.parts {
            (part.element, part.state, part.depth) = (part.combine, part.combine, 1.0);
            part.shuffle = part.combine + (Pipes::MEMORY + Pipes::LOGIC * 2.0) * part.words;
        }
        cost
    }

    /// The mean over a thread's results.
    pub fn each(&self, mapping: &Mapping) -> FoldCost {
        self.parts.iter().fold(FoldCost::default(), |all, (dims, part)| {
            let share = 1.0 / mapping.elements(self.kept - *dims) as f32;
            FoldCost {
                element: all.element + part.element * share,
                tile: all.tile + part.tile * share,
                state: all.state + part.state * share,
                states: all.states + part.states * share,
                combine: all.combine + part.combine * share,
                shuffle: all.shuffle + part.shuffle * share,
                depth: all.depth.max(part.depth),
                words: all.words + part.words * share,
            }
        })
    }

    fn part(&mut self, dims: Dims) -> &mut FoldCost {
        let known = self.parts.iter().position(|it| it.0 == dims).unwrap_or_else(|| {
            self.parts.push((dims, FoldCost::default()));
            self.parts.len() - 1
        });
        &mut self.parts[known].1
    }

    fn add_states(&mut self, problem: &Problem, id: ReductionId, fold: &[NodeId]) {
        let graph = problem.graph();
        // For each node: whether it is worked out for each state, and the steps that come before it.
        let mut known: FxHashMap<NodeId, (bool, f32)> = FxHashMap::default();
        for (node, dims) in body(problem, id, fold) {
            let own = (matches!(graph.node(node), Node::State { .. }), 0.0f32);
            let inputs = graph.operands(node).into_iter().filter_map(|it| known.get(&it));
            let (is_of_state, depth) = inputs.fold(own, |all, it| (all.0 || it.0, all.1.max(it.1)));
            let part = self.part(dims);
            if let Node::Across(op, term) = *graph.node(node) {
                part.state += across(graph, op, term);
                part.shuffle += across(graph, op, term) + Pipes::MEMORY * words_of(graph, term);
                part.depth = part.depth.max(depth + 1.0);
                known.insert(node, (false, depth + 1.0));
            } else {
                *(if is_of_state { &mut part.state } else { &mut part.states }) +=
                    Pipes::of_node(problem, node);
                known.insert(node, (is_of_state, depth));
            }
        }
    }

    fn add_elements(&mut self, problem: &Problem, id: ReductionId) {
        let (graph, reducing, kept) = (problem.graph(), &problem.analysis.reductions[&id], self.kept);
        let reduction = graph.reduction(id);
        if let Some(op) = reducing.op {
            self.part(kept).element += per_term(problem, op, reduction.elements[0]);
            return;
        }
        let is_own = |node: NodeId| !reduction.elements.contains(&node) && !reducing.captured.contains(&node);
        let own = graph.reachable_through(reducing.in_steps.iter().flatten().copied(), is_own);
        for node in own.into_iter().filter(|&node| is_own(node)) {
            let part = self.part(problem.dims_of_node(node) & kept);
            match graph.reduction_of(node).map(|step| graph.reduction(step)) {
                Some(step) => {
                    let Node::Apply(op, _) = *graph.node(step.monoid.combine[0]) else {
                        unreachable!("a step is one op")
                    };
                    part.element += per_term(problem, op, step.elements[0]);
                }
                None if graph.axes_of(node).intersects(reduction.axis_set()) => {
                    part.element += Pipes::of_node(problem, node)
                }
                None if graph.axes_of(node).is_empty() && !kept.is_empty() => {}
                None => part.tile += Pipes::of_node(problem, node),
            }
        }
    }
}

pub(super) fn words_of(graph: &Graph, id: NodeId) -> f32 {
    if graph.type_of(id) == Type::F64 { 2.0 } else { 1.0 }
}

fn across(graph: &Graph, op: Op, term: NodeId) -> Pipes {
    Pipes::of_op(op, if graph.type_of(term) == Type::I64 { Type::I32 } else { graph.type_of(term) }, false)
}

/// A product joins its sum in one instruction, and halves are compared in pairs.
fn per_term(problem: &Problem, op: Op, term: NodeId) -> Pipes {
    let graph = problem.graph();
    let is_half = graph
        .tensor_of(term)
        .is_some_and(|tensor| matches!(graph.tensors[tensor].dtype, DType::F16 | DType::BF16));
    match (op, graph.node(term)) {
        (Op::Add, _) if graph.is_fusable_product(term) => Pipes::NONE,
        // With the sum's own cost, this makes one instruction on the integer pipe.
        (Op::Min | Op::Max, Node::Apply(Op::Add | Op::Sub, _))
            if matches!(graph.type_of(term), Type::I32 | Type::U32)
                && problem.setting().target.has_fused_extrema() =>
        {
            Pipes::LOGIC + Pipes::INDEX * -1.0
        }
        (Op::Min | Op::Max, _) if is_half => Pipes::PLAIN * 0.5,
        _ => across(graph, op, term),
    }
}

/// The nodes of a monoid's own, operands first, each with the dims of the components that it reads.
fn body(problem: &Problem, id: ReductionId, roots: &[NodeId]) -> Vec<(NodeId, Dims)> {
    let (graph, mut dims) = (problem.graph(), FxHashMap::<NodeId, Dims>::default());
    let is_of_body = |id: NodeId| matches!(graph.node(id), Node::Apply(..) | Node::Across(..));
    let with_dims = |node: NodeId| {
        let own = match *graph.node(node) {
            Node::State { component, .. } => problem.state_dims(id, component),
            _ => graph
                .operands(node)
                .iter()
                .filter_map(|it| dims.get(it))
                .fold(Dims::NONE, |all, &it| all | it),
        };
        dims.insert(node, own);
        (node, own)
    };
    graph.reachable_through(roots.iter().copied(), is_of_body).into_iter().map(with_dims).collect()
}
