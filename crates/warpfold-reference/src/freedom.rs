//! Where a program leaves the device a choice of roundings.

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{AxisSet, Graph, NamedOp, Node, NodeId};
use warpfold_ir::scalar::Op;

/// How a value is used.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    AddedBy(NodeId, usize),
    /// A sum and a mean over the same axes are one addition.
    ReducedOver(AxisSet),
    Other,
}

/// The nodes whose only use could be as a term of an addition.
pub fn lone_terms(graph: &Graph, live: &[NodeId]) -> FxHashSet<NodeId> {
    let mut uses: FxHashMap<NodeId, Use> =
        graph.stores.iter().map(|store| (store.value, Use::Other)).collect();
    for &id in live {
        let reduced = Use::ReducedOver(graph.bound_axes(id).iter().copied().collect());
        for (position, operand) in graph.operands(id).into_iter().enumerate() {
            let this = match graph.node(id) {
                Node::Apply(Op::Add | Op::Sub | Op::Neg, _) => Use::AddedBy(id, position),
                Node::Reduced { .. } if graph.total_of(id).is_some() => reduced,
                Node::Named(named) if named.op == NamedOp::Mean => reduced,
                _ => Use::Other,
            };
            uses.entry(operand)
                .and_modify(|known| *known = if *known == this { this } else { Use::Other })
                .or_insert(this);
        }
    }
    uses.into_iter().filter_map(|(id, only)| (only != Use::Other).then_some(id)).collect()
}

/// The floats that are on their way to a rounding, an integer or a coarse float. Their divisions are correctly
/// rounded.
pub fn feeding_roundings(graph: &Graph, live: &[NodeId]) -> FxHashSet<NodeId> {
    let rounded = live.iter().filter_map(|&id| match *graph.node(id) {
        Node::Apply(Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven, ref from) => Some(from[0]),
        Node::Apply(Op::Cast(to), ref from) if to.is_integer() => Some(from[0]),
        Node::Apply(Op::RoundTo(dtype) | Op::Encode(dtype), ref from) if dtype.is_coarse() => Some(from[0]),
        _ => None,
    });
    let stored = graph.stores.iter().filter(|store| graph.tensors[store.tensor].dtype.is_coarse());
    let roots = rounded.chain(stored.map(|store| store.value));
    graph.reachable_through(roots, |id| graph.type_of(id).is_float()).into_iter().collect()
}
