//! The order of axes in memory, which scratch tensors follow.

use warpfold_ir::graph::{AxisId, Graph, Node, NodeId};

use crate::region::{Indexing, Operand, Setting};

/// The axes of the largest load as its memory has them, innermost first.
pub(super) fn memory_order(graph: &Graph, setting: &Setting, nodes: &[NodeId]) -> Vec<AxisId> {
    let variant = &setting.variant;
    let loads = nodes.iter().filter_map(|&id| {
        if let Node::Load { tensor, indices, .. } = graph.node(id) {
            Some((id, *tensor, indices))
        } else {
            None
        }
    });
    let size = |id: NodeId| (variant.hint(&graph.numel(graph.axes_of(id).iter())), graph.axes_of(id).len());
    let Some((load, tensor, indices)) = loads.max_by_key(|&(id, ..)| size(id)) else { return Vec::new() };
    let indexing = Indexing::new(graph, &variant.facts, &graph.reachable([load]));
    let operand = Operand::indexed(graph, variant, &indexing, tensor, indices);
    let mut steps: Vec<(f64, AxisId)> = operand
        .axes
        .iter()
        .rev()
        .map(|axis| (operand.step_at(&indexing, &variant.typical, axis), axis))
        .collect();
    steps.retain(|&(step, _)| step > 0.0);
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    steps.into_iter().map(|(_, axis)| axis).collect()
}
