use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{Graph, Node, NodeId};
use warpfold_ir::scalar::Op;

/// Makes `a * b` and `b * a` one node, so that one cannot be fused while the other is rounded.
pub(crate) fn order_operands(graph: &mut Graph) {
    graph.rewrite_stores(|graph, _, id| match *graph.node(id) {
        Node::Apply(op, ref operands) if op.is_reducing() && operands[0] > operands[1] => {
            graph.apply(op, &[operands[1], operands[0]])
        }
        _ => id,
    });
}

/// Fuses a product into the one addition that uses it. Subtractions are left alone: `x * s - max * s`
/// must be exactly zero at the maximum. A product that only a reduction uses becomes a fused multiply-add of
/// nothing, which tells the lowering that it may take a running sum in that place.
pub(crate) fn fuse_multiply_adds(graph: &mut Graph) {
    let uses = count_uses(graph);
    let terms_of = |id: NodeId| match *graph.node(id) {
        Node::Reduced { reduction, .. } if graph.total_of(id).is_some() => {
            graph.reduction(reduction).elements.clone()
        }
        Node::Across(Op::Add, term) => vec![term],
        _ => Vec::new(),
    };
    let reduced: FxHashSet<NodeId> = graph.live_nodes().into_iter().flat_map(terms_of).collect();
    graph.rewrite_stores(|graph, old, id| {
        if let Node::Apply(Op::Mul, factors) = graph.node(id).clone()
            && graph.type_of(id).is_float()
            && reduced.contains(&old)
            && uses[&old] == 1
        {
            let nothing = graph.constant(Op::Add.identity(graph.type_of(id)));
            return graph.apply(Op::Fma, &[factors[0], factors[1], nothing]);
        }
        if !matches!(graph.node(id), Node::Apply(Op::Add, _)) || !graph.type_of(id).is_float() {
            return id;
        }
        let (old_terms, terms) = (graph.operands(old), graph.operands(id));
        for side in 0..2 {
            // A product of fewer axes than the sum is better computed once and shared.
            let fusable = uses[&old_terms[side]] == 1 && graph.axes_of(terms[side]) == graph.axes_of(id);
            if let (Node::Apply(Op::Mul, factors), true) = (graph.node(terms[side]), fusable) {
                return graph.apply(Op::Fma, &[factors[0], factors[1], terms[1 - side]]);
            }
        }
        id
    });
}

pub(super) fn count_uses(graph: &Graph) -> FxHashMap<NodeId, u32> {
    let mut uses: FxHashMap<NodeId, u32> = FxHashMap::default();
    let operands = graph.live_nodes().into_iter().flat_map(|id| graph.operands(id));
    for id in operands.chain(graph.stores.iter().map(|store| store.value)) {
        *uses.entry(id).or_default() += 1;
    }
    uses
}
