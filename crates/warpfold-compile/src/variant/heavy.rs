//! Estimates the instructions of an element's maths. Most programs wait for memory; those that would
//! not must waste no lanes and compute nothing twice.

use warpfold_ir::graph::{AxisSet, Graph, NamedOp, Node, NodeId};
use warpfold_ir::scalar::{Function, Op, Type};

/// An SM issues about ten instructions in the time that its share of the bandwidth moves a byte. Past
/// this many, doing the maths twice, or in half-empty lanes, leaves too few for everything else.
const HEAVY_PER_BYTE: u32 = 3;

/// Whether the `nodes` that vary along all of `axes` are much work for `bytes` moved at each point.
pub(crate) fn is_heavy(graph: &Graph, nodes: &[NodeId], axes: AxisSet, bytes: u32) -> bool {
    let per_element = nodes.iter().filter(|&&id| {
        graph.axes_of(id).includes(axes)
            || (matches!(graph.node(id), Node::Named(_)) && graph.domain_of(id).includes(axes))
    });
    per_element.map(|&id| instructions(graph, id)).sum::<u32>() > HEAVY_PER_BYTE * bytes.max(1)
}

fn instructions(graph: &Graph, id: NodeId) -> u32 {
    use Function::*;
    match graph.node(id) {
        // Divisions by one value share its reciprocal.
        Node::Apply(Op::Div, by)
            if graph.type_of(id) == Type::F32 && graph.axes_of(by[1]) != graph.axes_of(id) =>
        {
            2
        }
        Node::Apply(Op::Math(Exp | Exp2 | Sqrt | Div), _) => 2,
        Node::Apply(Op::Math(Log | Log2 | Rsqrt | Sigmoid), _) => 5,
        Node::Apply(Op::Math(_) | Op::Div | Op::Mod, _) => 16,
        Node::Apply(..) | Node::Load { .. } => 1,
        Node::Named(named) => match named.op {
            NamedOp::Normalised { .. } => 2,
            NamedOp::L2Norm => 1,
            NamedOp::Top { count, .. } => count.min(32) as u32,
            _ => 0,
        },
        _ => 0,
    }
}
