use serde::Serialize;
use smallvec::SmallVec;
use warpfold_size::Size;

use super::{AxisId, AxisSet, Named, ScalarId, Span, TensorId};
use crate::scalar::{Op, Scalar, Type};

crate::handle!(
    /// A node of a graph.
    NodeId,
    "n"
);
crate::handle!(
    /// A reduction of a graph.
    ReductionId,
    "reduction"
);

/// A short list of nodes.
pub type Operands = SmallVec<[NodeId; 4]>;

/// One value for each point of the axes that it varies along.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Node {
    /// A literal.
    Constant(Scalar),
    /// A scalar argument, widened.
    Scalar(ScalarId),
    /// A size in the graph's length symbols, as an `I64`.
    Length(Size),
    /// The position along an axis, as an `I64`.
    Index(AxisId),
    /// An element, widened. An index outside its dim touches no memory, and the result is then zero.
    Load {
        /// An input, inout or scratch tensor.
        tensor: TensorId,
        /// An `I64` for each dim.
        indices: Operands,
        /// If set, a `Bool` along no other axes. Where it is false, the result may be anything.
        #[serde(skip_serializing_if = "Option::is_none")]
        guard: Option<NodeId>,
    },
    /// Only as the value of a store, which then writes only the elements that it names, and none of those twice. An index
    /// outside its dim writes nothing.
    Placed {
        /// What is written. It varies along none but the indices' axes.
        value: NodeId,
        /// An `I64` for each dim.
        indices: Operands,
        /// What else is known.
        placing: Placing,
    },
    /// An op, point by point.
    Apply(Op, Operands),
    /// One component of a reduction's final state, or of a scan's at each position.
    Reduced {
        /// The reduction.
        reduction: ReductionId,
        /// Which component.
        component: usize,
    },
    /// A function of a whole row, which the compiler expands into the other kinds.
    Named(Box<Named>),
    /// Only inside a monoid: one component of a state that it is given.
    State {
        /// Which state.
        side: Side,
        /// Which component.
        component: usize,
        /// The component's type.
        ty: Type,
    },
    /// Only inside a monoid's fold: a value of each state of the tile, combined by a reducing op.
    Across(Op, NodeId),
}

/// How a store places its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Placing {
    /// Anywhere.
    Scattered,
    /// Anywhere, and the other elements become zero, which only a scratch tensor's can.
    Cleared,
    /// One index is `select(keep, count - 1, -1)`, with the running count of `keep` along some axes. This is the innermost.
    Packed(AxisId),
}

/// Which state a monoid's body reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Side {
    /// In `combine`, the state of the earlier elements.
    Left,
    /// In `combine`, the state of the later elements.
    Right,
    /// In `fold`, each state of the tile.
    Tile,
}

/// An associative way to combine tuples. Each list has a node for each component, and none varies
/// along an axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Monoid {
    /// The state of no elements.
    pub identity: Vec<NodeId>,
    /// The combination of [`Side::Left`] and [`Side::Right`].
    pub combine: Vec<NodeId>,
    /// Whether the order of the elements does not matter.
    pub commutes: bool,
    /// A cheaper way to combine a whole tile of states, for a monoid that commutes. It reads
    /// [`Side::Tile`] only under a [`Node::Across`]. A tile has at least one state; each may stand for
    /// any number of elements, and any or all may be the identity.
    pub fold: Option<Vec<NodeId>>,
}

/// A monoid applied along some axes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Reduction {
    /// At least one axis, outermost first. The elements need not vary along them all.
    pub axes: Vec<AxisId>,
    /// The state of one element.
    pub elements: Vec<NodeId>,
    /// How states combine.
    pub monoid: Monoid,
    /// If set, it is a scan: it gives a state at each position along its axes, and not one for them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefix: Option<Prefix>,
    /// If set, its rows are ragged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// If set, it is a tally: it gives a total for each of some bins. Its monoid is one op on integers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
}

/// Which bin each element of a tally goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Key {
    /// A `U32`. An element whose key is past the bins is skipped.
    pub index: NodeId,
    /// Nothing else of the reduction varies along it.
    pub bins: AxisId,
    /// Whether most elements are expected to be skipped.
    pub is_sparse: bool,
}

/// Which elements a scan combines at a position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Prefix {
    /// Whether it takes them last to first, so that [`Side::Left`] has the later positions.
    pub is_reversed: bool,
    /// Whether it leaves out the position's own.
    pub is_exclusive: bool,
    /// Whether it sorts instead, so that each position has the element that so many others come before. The components are
    /// unsigned, the first counts most, and a lone `U64` is under 2^62. The monoid gives the lesser of two.
    pub is_sort: bool,
}

impl Prefix {
    /// Forwards, without each position's own element.
    pub const EXCLUSIVE: Prefix = Prefix { is_reversed: false, is_exclusive: true, is_sort: false };
}

impl Node {
    /// It with each operand mapped. A reduced value's operands are its reduction's, and stay.
    pub fn map_operands(&self, new: impl Fn(NodeId) -> NodeId) -> Node {
        let all = |nodes: &Operands| nodes.iter().copied().map(&new).collect();
        match self {
            Node::Load { tensor, indices, guard } => {
                Node::Load { tensor: *tensor, indices: all(indices), guard: guard.map(&new) }
            }
            Node::Placed { value, indices, placing } => {
                Node::Placed { value: new(*value), indices: all(indices), placing: *placing }
            }
            Node::Apply(op, operands) => Node::Apply(*op, all(operands)),
            Node::Named(it) => {
                let (span, bound, free) = (it.span.map(|span| span.map(&new)), all(&it.bound), all(&it.free));
                Node::Named(Box::new(Named { op: it.op, over: it.over.clone(), span, bound, free }))
            }
            Node::Across(op, value) => Node::Across(*op, new(*value)),
            other => other.clone(),
        }
    }
}

impl Monoid {
    /// All the nodes that it names.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.identity.iter().chain(&self.combine).chain(self.fold.iter().flatten()).copied()
    }
}

impl Reduction {
    /// One that gives the total of all its elements.
    pub fn total(axes: Vec<AxisId>, elements: Vec<NodeId>, monoid: Monoid) -> Reduction {
        Reduction { axes, elements, monoid, prefix: None, span: None, key: None }
    }

    /// Whether its result depends on the order of its elements.
    pub fn is_ordered(&self) -> bool {
        !self.monoid.commutes || self.prefix.is_some()
    }

    /// It with each node mapped.
    pub fn map_nodes(&self, new: impl Fn(NodeId) -> NodeId) -> Reduction {
        let all = |nodes: &[NodeId]| nodes.iter().copied().map(&new).collect::<Vec<NodeId>>();
        let Monoid { identity, combine, commutes, fold } = &self.monoid;
        let (identity, combine, fold) = (all(identity), all(combine), fold.as_deref().map(all));
        let monoid = Monoid { identity, combine, commutes: *commutes, fold };
        let span = self.span.map(|span| span.map(&new));
        Reduction {
            axes: self.axes.clone(),
            elements: all(&self.elements),
            monoid,
            prefix: self.prefix,
            span,
            key: self.key.map(|key| Key { index: new(key.index), ..key }),
        }
    }

    /// Whether it sorts.
    pub fn is_sort(&self) -> bool {
        self.prefix.is_some_and(|prefix| prefix.is_sort)
    }

    /// The axis of a tally's bins, or none.
    pub fn bins(&self) -> AxisSet {
        self.key.iter().map(|key| key.bins).collect()
    }

    /// The reduced axes.
    pub fn axis_set(&self) -> AxisSet {
        self.axes.iter().copied().collect()
    }

    /// All the nodes that it names.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.elements
            .iter()
            .copied()
            .chain(self.monoid.nodes())
            .chain(self.span.into_iter().flat_map(Span::nodes))
            .chain(self.key.map(|key| key.index))
    }
}
