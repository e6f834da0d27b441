//! Scans an integer sum in 32 bits, where it is proved to fit those or only those are kept.

use rustc_hash::FxHashSet;
use warpfold_ir::graph::{Graph, Node, NodeId};
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::Facts;

use super::online::applies_only;
use crate::term;

pub(crate) fn narrow_running_sums(graph: &mut Graph, facts: &Facts) {
    let live = graph.live_nodes();
    let is_sum = |id: &NodeId| {
        graph.type_of(*id) == Type::I64
            && graph.scan_of(*id).is_some_and(|it| applies_only(graph, it, Op::Add))
    };
    let mut sums: FxHashSet<NodeId> = live.iter().copied().filter(is_sum).collect();
    if sums.is_empty() {
        return;
    }
    let whole_users =
        live.iter().filter(|&&id| !matches!(graph.node(id), Node::Apply(Op::Cast(Type::I32 | Type::U32), _)));
    let wanted_whole: FxHashSet<NodeId> = whole_users
        .flat_map(|&id| graph.operands(id))
        .chain(graph.stores.iter().map(|store| store.value))
        .collect();
    let is_small_count = |id: NodeId| {
        matches!(graph.node(graph.operands(id)[0]), Node::Apply(Op::Cast(_), of) if graph.type_of(of[0]) == Type::Bool)
            && facts.interval(&graph.numel(graph.bound_axes(id).iter().copied())).within(0, i32::MAX.into())
    };
    sums.retain(|&id| !wanted_whole.contains(&id) || is_small_count(id));
    graph.rewrite_stores(|graph, old, id| {
        let Some(scan) =
            graph.scan_of(id).filter(|_| sums.contains(&old)).map(|it| graph.reduction(it).clone())
        else {
            return id;
        };
        term::write(graph, scan.elements[0], |wide| {
            let narrow = wide.cast(Type::I32);
            narrow
                .running(Op::Add, narrow.like(0), &scan.axes, scan.prefix.expect("it is a scan"))
                .cast(Type::I64)
                .id
        })
    });
}
