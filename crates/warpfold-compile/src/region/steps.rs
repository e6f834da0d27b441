//! Writes a reduction as the steps of its monoid's fold, each a reduction by one op.
//!
//! A softmax's one reduction becomes a maximum and then a sum. Each is cheaper to exchange than the whole state, and
//! the sum's terms are the very nodes that the program goes on to divide.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{AxisId, Graph, Monoid, Node, NodeId, Reduction, ReductionId, Side};
use warpfold_ir::scalar::{Op, Scalar};

use crate::algebra::Algebra;

struct Nodes<'a>(&'a mut Graph);

impl Algebra for Nodes<'_> {
    type Value = NodeId;

    fn as_constant(&self, id: NodeId) -> Option<Scalar> {
        if let Node::Constant(value) = self.0.node(id) { Some(*value) } else { None }
    }

    fn constant(&mut self, value: Scalar) -> NodeId {
        self.0.constant(value)
    }

    fn irreducible(&mut self, op: Op, operands: &[NodeId]) -> NodeId {
        self.0.apply(op, operands)
    }
}

/// The op of a monoid whose fold is that op of its one component.
pub(super) fn folding_op(graph: &Graph, monoid: &Monoid) -> Option<Op> {
    let &[total] = monoid.fold.as_deref()? else { return None };
    let &Node::Across(op, term) = graph.node(total) else { return None };
    matches!(graph.node(term), Node::State { .. }).then_some(op)
}

/// `roots`, with each reduction that is `wanted` in steps. Those must have a fold, and at least one element.
pub(super) fn rewrite(
    graph: &mut Graph,
    roots: &[NodeId],
    wanted: impl Fn(ReductionId) -> bool,
) -> Vec<NodeId> {
    graph.rewrite(roots, |graph, old, id| match graph.node(id).clone() {
        Node::Reduced { reduction, component } if graph.reduction_of(old).is_some_and(&wanted) => {
            in_steps(graph, reduction)[component]
        }
        // A monoid's own body stays as it is, since the lowering knows it by its shape.
        Node::Apply(op, operands) if !graph.axes_of(id).is_empty() => Nodes(graph).apply(op, &operands),
        _ => id,
    })
}

/// The components of a reduction whose monoid has a fold.
pub(super) fn in_steps(graph: &mut Graph, id: ReductionId) -> Vec<NodeId> {
    let Reduction { axes, elements, monoid, .. } = graph.reduction(id).clone();
    let (fold, mut new) = (monoid.fold.expect("it has a fold"), FxHashMap::default());
    let is_of_body = |id: NodeId| matches!(graph.node(id), Node::Apply(..) | Node::Across(..));
    for node in graph.reachable_through(fold.iter().copied(), is_of_body) {
        let value = match graph.node(node).clone() {
            Node::State { component, .. } => elements[component],
            Node::Across(op, term) => total(graph, op, new[&term], &axes),
            Node::Apply(op, operands) => {
                Nodes(graph).apply(op, &operands.iter().map(|it| new[it]).collect::<Vec<_>>())
            }
            _ => node,
        };
        new.insert(node, value);
    }
    fold.iter().map(|node| new[node]).collect()
}

fn total(graph: &mut Graph, op: Op, term: NodeId, axes: &[AxisId]) -> NodeId {
    let ty = graph.type_of(term);
    match (op, graph.node(term)) {
        (Op::Min | Op::Max | Op::And | Op::Or, Node::Constant(_)) => term,
        (Op::Add, Node::Constant(_)) => {
            let count = graph.add(Node::Length(graph.numel(axes.iter().copied())));
            let count = graph.apply(Op::Cast(ty), &[count]);
            Nodes(graph).apply(Op::Mul, &[count, term])
        }
        _ => {
            let [left, right, each] = [Side::Left, Side::Right, Side::Tile]
                .map(|side| graph.add(Node::State { side, component: 0, ty }));
            let monoid = Monoid {
                identity: vec![graph.constant(op.identity(ty))],
                combine: vec![graph.apply(op, &[left, right])],
                commutes: true,
                fold: Some(vec![graph.add(Node::Across(op, each))]),
            };
            graph.reduce(Reduction::total(axes.to_vec(), vec![term], monoid))[0]
        }
    }
}
