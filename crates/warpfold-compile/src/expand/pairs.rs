//! Which reductions over pairs have results that are worth keeping.

use warpfold_ir::graph::{Graph, NodeId, ReductionId};
use warpfold_size::Facts;

/// Results with an element for each pair of some inputs' rows are stored up to this many. More would take more memory
/// than is worth computing them again for.
const FEW_PAIRS: i64 = 1 << 24;

/// Whether a reduction's results are few, or no more than one of its inputs.
pub(crate) fn is_storable(graph: &Graph, facts: &Facts, id: ReductionId) -> bool {
    let kept = graph.kept_axes(id);
    let covers = |&node: &NodeId| graph.tensor_of(node).is_some() && graph.axes_of(node).includes(kept);
    kept.len() < 2
        || facts.interval(&graph.numel(kept.iter())).within(0, FEW_PAIRS)
        || graph.reachable(graph.reduction(id).elements.iter().copied()).iter().any(covers)
}
