//! Takes the spans out of a graph. A row that is one of an axis's segments goes to `segments` or `pieces`, and any other is masked.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Graph, Named, NamedOp, Node, NodeId, Reduction, Span};
use warpfold_ir::scalar::Op;
use warpfold_size::Facts;

use super::pieces::Pieces;
use super::segments::Segments;
use super::stash::Stash;
use crate::term;

pub(super) fn expand(graph: &mut Graph, facts: &Facts, is_invariant: bool) {
    let (stash, mut owners) = (Stash::default(), FxHashMap::<NodeId, Box<Named>>::default());
    let mut all_pieces = FxHashMap::default();
    // A total that other rows or positions read is stored, so that they do not each find it again.
    let readers = graph.live_nodes().into_iter().filter(|&id| !graph.bound_axes(id).is_empty());
    let shared = graph.reachable(readers.flat_map(|id| graph.operands(id)));
    graph.rewrite_stores(|graph, old, id| match graph.node(id).clone() {
        Node::Named(it) if matches!(it.op, NamedOp::Boundary | NamedOp::Owner) => {
            owners.insert(old, it.clone());
            term::write(graph, it.free[0], |at| {
                let segments = Segments::of(at, &it, facts, &stash);
                if it.op == NamedOp::Owner { segments.owner(at) } else { segments.boundary(at) }.id
            })
        }
        // Whether a position has an owner is known sooner than which.
        Node::Apply(Op::Le, sides)
            if let Some(it) = owners
                .get(&graph.operands(old)[1])
                .filter(|it| it.op == NamedOp::Owner && is_zero(graph, sides[0])) =>
        {
            term::write(graph, it.free[0], |at| Segments::of(at, it, facts, &stash).covers(at).id)
        }
        Node::Reduced { reduction, component } if let Some(span) = graph.span_of(id) => {
            let reduction = graph.reduction(reduction).clone();
            let Some(owner) = graph.span_of(old).and_then(|span| span.owner) else {
                return masked(graph, reduction, span)[component];
            };
            let (over, axis) =
                (graph.over(id), graph.axes_of(span.start).iter().next().expect("it counts the segments"));
            let pieces = reduction
                .prefix
                .is_none()
                .then(|| *all_pieces.entry(owner).or_insert_with(|| Pieces::new(graph, &over, is_invariant)));
            term::write(graph, id, |any| {
                let segments = Segments::of(any, &owners[&owner], facts, &stash);
                match pieces {
                    Some(pieces) => {
                        let total = pieces.reduce(&segments, any, &reduction, axis)[component];
                        if shared.binary_search(&old).is_ok() {
                            stash.whole(total, axis).at(any.position(&[axis])).id
                        } else {
                            total.id
                        }
                    }
                    None => segments.scan(&reduction, axis, component).id,
                }
            })
        }
        _ => id,
    });
    stash.finish(graph);
}

fn is_zero(graph: &Graph, id: NodeId) -> bool {
    matches!(graph.node(id), Node::Constant(it) if it.as_int() == 0)
}

pub(super) fn masked(
    graph: &mut Graph,
    reduction: Reduction,
    Span { position, start, end, .. }: Span,
) -> Vec<NodeId> {
    let mut is_inside = graph.apply(Op::Lt, &[position, end]);
    if !is_zero(graph, start) {
        let has_started = graph.apply(Op::Le, &[start, position]);
        is_inside = graph.apply(Op::And, &[is_inside, has_started]);
    }
    let pairs = reduction.elements.iter().zip(&reduction.monoid.identity);
    let elements =
        pairs.map(|(&own, &nothing)| graph.apply(Op::Select, &[is_inside, own, nothing])).collect();
    graph.reduce(Reduction { elements, span: None, ..reduction })
}
