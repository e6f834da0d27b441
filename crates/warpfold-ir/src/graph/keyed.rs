//! A total by key is written as a reduction whose elements are the identity unless a key names their bin. That is its
//! definition, and the compiler finds it by this form.

use super::{AxisId, AxisSet, Graph, Node, NodeId, Reduction};
use crate::scalar::{Op, Type};

/// The parts of a reduction that is a total by key.
#[derive(Clone, Debug, PartialEq)]
pub struct Keyed {
    /// An `I64` that varies along some of the reduced axes.
    pub key: NodeId,
    /// The axes whose row-major position it names, outermost first. Nothing else here varies along them.
    pub bins: Vec<AxisId>,
    /// What else must hold for an element to count.
    pub tests: Vec<NodeId>,
    /// The state of one that does.
    pub elements: Vec<NodeId>,
}

impl Graph {
    /// `None` if it is no total by key.
    pub fn keyed(&self, reduction: &Reduction) -> Option<Keyed> {
        let (mut elements, mut tests) = (reduction.elements.clone(), Vec::new());
        while let Some((test, inner)) = self.unmasked(&elements, &reduction.monoid.identity) {
            let is_conjunction = |id: NodeId| matches!(self.node(id), Node::Apply(Op::And, _));
            tests.extend(
                self.reachable_through([test], is_conjunction).into_iter().filter(|&it| !is_conjunction(it)),
            );
            elements = inner;
        }
        let named = |(place, &test): (usize, &NodeId)| {
            let Node::Apply(Op::Eq, sides) = self.node(test) else { return None };
            [[0, 1], [1, 0]]
                .into_iter()
                .find_map(|[key, bin]| Some((place, sides[key], self.as_position(sides[bin])?)))
        };
        let (place, key, bins) = tests.iter().enumerate().find_map(named)?;
        tests.remove(place);
        let others = self.axes_of_all(&[&elements[..], &tests, &[key]].concat()) | reduction.axis_set();
        let is_apart = !others.intersects(bins.iter().copied().collect::<AxisSet>());
        let is_plain = reduction.prefix.is_none() && reduction.key.is_none();
        (is_apart && is_plain && self.axes_of(key).intersects(reduction.axis_set())).then_some(Keyed {
            key,
            bins,
            tests,
            elements,
        })
    }

    /// The one test that stands between each element and the identity, and what is left without it.
    fn unmasked(&self, elements: &[NodeId], identity: &[NodeId]) -> Option<(NodeId, Vec<NodeId>)> {
        let masked = |(&element, &nothing): (&NodeId, &NodeId)| match self.node(element) {
            Node::Apply(Op::Select, parts) if parts[2] == nothing => Some((parts[0], parts[1])),
            _ => None,
        };
        let (tests, inner): (Vec<NodeId>, _) =
            elements.iter().zip(identity).map(masked).collect::<Option<_>>()?;
        tests.iter().all(|&test| test == tests[0]).then_some((tests[0], inner))
    }

    /// The axes that a node is the row-major position within.
    pub fn as_position(&self, id: NodeId) -> Option<Vec<AxisId>> {
        let either = |sides: &[NodeId]| [(sides[0], sides[1]), (sides[1], sides[0])].into_iter();
        match self.node(id) {
            Node::Index(axis) => Some(vec![*axis]),
            Node::Apply(Op::Add, sides) if self.type_of(id) == Type::I64 => {
                either(sides).find_map(|(start, inner)| {
                    let (Node::Apply(Op::Mul, factors), inner) = (self.node(start), self.as_position(inner)?)
                    else {
                        return None;
                    };
                    let length = Node::Length(self.numel(inner.iter().copied()));
                    let (outer, _) = either(factors).find(|it| *self.node(it.1) == length)?;
                    let outer = self
                        .as_position(outer)
                        .filter(|outer| outer.iter().all(|axis| !inner.contains(axis)))?;
                    Some([outer, inner].concat())
                })
            }
            _ => None,
        }
    }
}
