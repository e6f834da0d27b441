//! What it adds to the range of a sum of products of 16-bit floats that the tensor cores may take it.
//!
//! They cut each term off at a fixed place below the greatest of 16, and the chain's roundings cover that. But they take a
//! subnormal factor to be as great as the least normal number, and round a subnormal sum toward zero.

use warpfold_ir::graph::{Graph, NamedOp, Node, NodeId};
use warpfold_ir::scalar::{DType, Op, Type};

use crate::estimate::{Float, Format};

/// What the other terms lose beside one, in roundings of it.
const NEIGHBOURS_ROUNDINGS: f64 = 8.0;

#[derive(Clone, Copy)]
pub struct HalfProducts {
    pub factors: [NodeId; 2],
    smallest_normal: f64,
    pub slack: f64,
}

impl HalfProducts {
    pub fn of(graph: &Graph, term: NodeId) -> Option<HalfProducts> {
        let Node::Apply(Op::Mul, factors) = graph.node(term) else { return None };
        let smallest_normal = match (stored_as(graph, factors[0])?, stored_as(graph, factors[1])?) {
            (DType::F16, DType::F16) => 2f64.powi(-14),
            (DType::BF16, DType::BF16) => Format::of(Type::F32).smallest_normal,
            _ => return None,
        };
        let [a, b] = [0, 1].map(|side| graph.axes_of(factors[side]));
        (!a.includes(b) && !b.includes(a)).then_some(HalfProducts {
            factors: [factors[0], factors[1]],
            smallest_normal,
            slack: 0.0,
        })
    }

    pub fn push(&mut self, factors: [&Float; 2]) {
        let (format, [a, b]) = (Format::of(Type::F32), factors.map(Float::magnitude));
        if a * b > 0.0 && (a * b).is_finite() {
            let excess = a.max(self.smallest_normal) * b.max(self.smallest_normal) - a * b;
            let is_tiny = a * b * format.unit < format.smallest_normal;
            self.slack +=
                NEIGHBOURS_ROUNDINGS * format.unit * excess + if is_tiny { format.least() } else { 0.0 };
        }
    }
}

fn stored_as(graph: &Graph, id: NodeId) -> Option<DType> {
    match graph.node(id) {
        Node::Load { tensor, .. } => Some(graph.tensors[*tensor].dtype),
        Node::Apply(Op::RoundTo(dtype), _) => Some(*dtype),
        Node::Named(at) if at.op == NamedOp::At => stored_as(graph, at.body()),
        _ => None,
    }
}
