//! Finds the work that a length from a tensor masks, and guards the loads that only such work needs.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{AxisSet, Graph, Node, NodeId, Reduction, Role};
use warpfold_ir::scalar::{Op, Type};

/// The test `position < length`, where only the length is data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Limit {
    pub test: NodeId,
    pub position: NodeId,
    pub length: NodeId,
}

impl Limit {
    /// One that must hold for a condition to.
    fn within(graph: &Graph, test: NodeId) -> Option<Limit> {
        let is_data = |id: NodeId| {
            let is_fixed = |id: &NodeId| {
                matches!(
                    graph.node(*id),
                    Node::Constant(_) | Node::Length(_) | Node::Index(_) | Node::Apply(..)
                )
            };
            !graph.expression([id]).iter().all(is_fixed)
        };
        let is_conjunction = |id: NodeId| matches!(graph.node(id), Node::Apply(Op::And, _));
        graph.reachable_through([test], is_conjunction).into_iter().find_map(|test| {
            let Node::Apply(Op::Lt, sides) = graph.node(test) else { return None };
            let (position, length, along) = (sides[0], sides[1], graph.axes_of(sides[0]));
            let is_apart = !along.is_empty() && !along.intersects(graph.axes_of(length));
            (graph.type_of(length) == Type::I64 && is_apart && !is_data(position) && is_data(length))
                .then_some(Limit { test, position, length })
        })
    }

    /// The one past which a value is a constant.
    pub fn of_mask(graph: &Graph, id: NodeId) -> Option<Limit> {
        match graph.node(id) {
            Node::Apply(Op::Select, parts) if matches!(graph.node(parts[2]), Node::Constant(_)) => {
                Limit::within(graph, parts[0])
            }
            _ => None,
        }
    }

    /// The one past which all of a reduction's elements are its identity.
    pub fn of(graph: &Graph, reduction: &Reduction) -> Option<Limit> {
        let mut each =
            reduction.elements.iter().zip(&reduction.monoid.identity).map(|(&element, &nothing)| match graph
                .node(element)
            {
                Node::Apply(Op::Select, parts) if parts[2] == nothing => Limit::within(graph, parts[0]),
                _ => None,
            });
        let first = each.next()??;
        each.all(|it| it == Some(first)).then_some(first)
    }
}

pub(crate) fn guard_loads(graph: &mut Graph) {
    // The test that each node is only needed under, if there is one.
    let mut needs: FxHashMap<NodeId, Option<NodeId>> =
        graph.stores.iter().map(|store| (store.value, None)).collect();
    for id in graph.live_nodes().into_iter().rev() {
        let bound: AxisSet = graph.bound_axes(id).iter().copied().collect();
        let outer = needs[&id].filter(|&test| !graph.axes_of(test).intersects(bound));
        for (place, operand) in graph.operands(id).into_iter().enumerate() {
            let own = match graph.node(id) {
                Node::Apply(Op::Select, parts) if place == 1 => {
                    Limit::within(graph, parts[0]).map(|it| it.test)
                }
                _ => None,
            };
            let need = own.or(outer);
            needs.entry(operand).and_modify(|known| *known = need.filter(|_| *known == need)).or_insert(need);
        }
    }
    if needs.values().all(Option::is_none) {
        return;
    }
    graph.rewrite_stores(|graph, old, id| match (graph.node(id).clone(), needs[&old]) {
        // A test that waits for a reduction would put the load off, and its own nodes may be about to change.
        (Node::Load { tensor, indices, .. }, Some(test))
            if graph.tensors[tensor].role == Role::Input
                && graph.axes_of(id).includes(graph.axes_of(test))
                && graph.expression([test]).iter().all(|&it| graph.reduction_of(it).is_none()) =>
        {
            graph.add(Node::Load { tensor, indices, guard: Some(test) })
        }
        _ => id,
    });
}
