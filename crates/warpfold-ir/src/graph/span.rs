//! Rows whose ends are data.

use serde::Serialize;

use super::{AxisId, AxisSet, Graph, Node, NodeId};
use crate::scalar::Op;

/// The part of its leading axes that a row covers. The elements outside are left out. All are `I64`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Span {
    /// The row-major position within those axes.
    pub position: NodeId,
    /// The first position. It is not negative, and varies along none of the row's axes.
    pub start: NodeId,
    /// Likewise the position after the last, from the start up to the axes' numel.
    pub end: NodeId,
    /// If the rows are the segments that some offsets mark, along the one axis that the start varies along: the
    /// [`Owner`](super::NamedOp::Owner) of the position.
    pub owner: Option<NodeId>,
}

/// What a reduction or a named node runs over.
#[derive(Clone, Debug)]
pub struct Over {
    /// Outermost first.
    pub axes: Vec<AxisId>,
    /// If set, the row is ragged.
    pub span: Option<Span>,
}

impl Span {
    /// All the nodes that it names.
    pub fn nodes(self) -> impl Iterator<Item = NodeId> {
        [self.position, self.start, self.end].into_iter().chain(self.owner)
    }

    /// It with each node mapped.
    pub fn map(self, mut new: impl FnMut(NodeId) -> NodeId) -> Span {
        Span {
            position: new(self.position),
            start: new(self.start),
            end: new(self.end),
            owner: self.owner.map(new),
        }
    }
}

impl Over {
    /// Its axes.
    pub fn axis_set(&self) -> AxisSet {
        self.axes.iter().copied().collect()
    }

    /// Whether it has the same elements as another, in any order.
    pub fn is_same(&self, other: &Over) -> bool {
        self.axis_set() == other.axis_set() && self.span == other.span
    }

    /// The axes that the span is of, and those that lie inside them.
    pub fn parts(&self, graph: &Graph) -> (&[AxisId], &[AxisId]) {
        self.axes.split_at(self.span.map_or(0, |span| graph.axes_of(span.position).len()))
    }
}

impl Graph {
    /// The span of a node whose rows are ragged.
    pub fn span_of(&self, id: NodeId) -> Option<Span> {
        match self.node(id) {
            Node::Reduced { reduction, .. } => self.reduction(*reduction).span,
            Node::Named(named) => named.span,
            _ => None,
        }
    }

    /// The test that a span's position lies between its ends.
    pub fn is_inside(&mut self, Span { position, start, end, .. }: Span) -> NodeId {
        let is_before_end = self.apply(Op::Lt, &[position, end]);
        if matches!(self.node(start), Node::Constant(it) if it.as_int() == 0) {
            return is_before_end;
        }
        let has_started = self.apply(Op::Le, &[start, position]);
        self.apply(Op::And, &[is_before_end, has_started])
    }

    /// What a node runs over inside itself.
    pub fn over(&self, id: NodeId) -> Over {
        Over { axes: self.bound_axes(id).to_vec(), span: self.span_of(id) }
    }
}
