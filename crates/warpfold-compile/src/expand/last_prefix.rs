//! Takes a long row's total from the end of a scan of the same elements, which saves reading them again.

use warpfold_ir::graph::{Graph, Node, Placing, Prefix, Reduction, ReductionId};
use warpfold_size::Facts;

use super::stash::Stash;
use crate::rewrite::HELD_ROW;
use crate::term;

pub(super) fn take_totals_from_scans(graph: &mut Graph, facts: &Facts) {
    let scans: Vec<ReductionId> = graph.live_nodes().into_iter().filter_map(|id| graph.scan_of(id)).collect();
    if scans.is_empty() {
        return;
    }
    let as_scan = |total: &Reduction| {
        let mut scan = Reduction { prefix: Some(Prefix::default()), ..total.clone() };
        scan.monoid.fold = None;
        scan
    };
    let stash = Stash::default();
    graph.rewrite_stores(|graph, old, id| {
        let (Some(before), &Node::Reduced { reduction, component }) = (graph.total_of(old), graph.node(id))
        else {
            return id;
        };
        let (wanted, scan) = (as_scan(graph.reduction(before)), as_scan(graph.reduction(reduction)));
        // A block that holds its row has the total with no further launch.
        let is_held = facts.interval(&graph.numel(scan.axes.iter().copied())).within(0, HELD_ROW);
        if is_held || scans.iter().all(|&it| *graph.reduction(it) != wanted) {
            return id;
        }
        let prefix = graph.reduce(scan.clone())[component];
        term::write(graph, prefix, |prefix| {
            let count = prefix.numel(&scan.axes);
            let (is_last, slot, has_any) =
                (prefix.position(&scan.axes).eq(count - 1), count.like(0), count.gt(0));
            let total = stash
                .place(prefix, (is_last, slot), &scan.axes, &1.into(), Placing::Scattered)
                .at_where(has_any, slot);
            has_any.select(total, prefix.sibling(scan.monoid.identity[component])).id
        })
    });
    stash.finish(graph);
}
