//! Takes the spans out of a graph. A row that is one of an axis's segments goes to `segments`, and any other is masked.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Graph, Named, NamedOp, Node, NodeId, Reduction, Span};
use warpfold_ir::scalar::Op;
use warpfold_size::Facts;

use super::segments::Segments;
use super::stash::Stash;
use crate::term;

pub(super) fn expand(graph: &mut Graph, facts: &Facts) {
    let (stash, mut owners) = (Stash::default(), FxHashMap::<NodeId, Box<Named>>::default());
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
            match graph.span_of(old).and_then(|span| span.owner) {
                Some(owner) => term::write(graph, id, |any| {
                    Segments::of(any, &owners[&owner], facts, &stash).reduce(&reduction, span, component).id
                }),
                None => masked(graph, reduction, span)[component],
            }
        }
        _ => id,
    });
    stash.finish(graph);
}

fn is_zero(graph: &Graph, id: NodeId) -> bool {
    matches!(graph.node(id), Node::Constant(it) if it.as_int() == 0)
}

fn masked(graph: &mut Graph, reduction: Reduction, Span { position, start, end, .. }: Span) -> Vec<NodeId> {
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
