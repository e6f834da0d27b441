//! Takes the spans out of a graph. A row that is one of an axis's segments goes to `segments` or `pieces`, and any other is masked.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{AxisId, Graph, Named, NamedOp, Node, NodeId, Over, Reduction, Span};
use warpfold_ir::scalar::Op;
use warpfold_size::Facts;

use super::kit::Kit;
use super::pieces::{Pieces, Runs};
use super::segments::Segments;
use crate::term::{self, Term};

pub(super) fn expand(graph: &mut Graph, facts: &Facts, is_invariant: bool) {
    let (kit, mut owners) = (Kit::new(facts), FxHashMap::<NodeId, Box<Named>>::default());
    let stash = &kit.stash;
    // A total that other rows or positions read is stored, so that they do not each find it again.
    let readers = graph.live_nodes().into_iter().filter(|&id| !graph.bound_axes(id).is_empty());
    let shared = graph.reachable(readers.flat_map(|id| graph.operands(id)));
    graph.rewrite_stores(|graph, old, id| match graph.node(id).clone() {
        Node::Named(it) if matches!(it.op, NamedOp::Boundary | NamedOp::Owner) => {
            owners.insert(old, it.clone());
            term::write(graph, it.free[0], |at| {
                let segments = Segments::of(at, &it, facts, stash);
                if it.op == NamedOp::Owner { segments.owner(at) } else { segments.boundary(at) }.id
            })
        }
        // Whether a position has an owner is known sooner than which.
        Node::Apply(Op::Le, sides)
            if let Some(it) = owners
                .get(&graph.operands(old)[1])
                .filter(|it| it.op == NamedOp::Owner && is_zero(graph, sides[0])) =>
        {
            term::write(graph, it.free[0], |at| Segments::of(at, it, facts, stash).covers(at).id)
        }
        Node::Reduced { reduction, component } if let Some(span) = graph.span_of(id) => {
            let reduction = graph.reduction(reduction).clone();
            let Some(owner) = graph.span_of(old).and_then(|span| span.owner) else {
                return masked(graph, reduction, span)[component];
            };
            let axis = graph.axes_of(span.start).iter().next().expect("it counts the segments");
            term::write(graph, id, |any| {
                let segments = Segments::of(any, &owners[&owner], facts, stash);
                if reduction.prefix.is_some() {
                    return segments.scan(&reduction, axis, component).id;
                }
                let total = totals(&kit, &segments, any, &reduction, axis, is_invariant)[component];
                if shared.binary_search(&old).is_ok() {
                    stash.whole(total, axis).at(any.position(&[axis])).id
                } else {
                    total.id
                }
            })
        }
        _ => id,
    });
    kit.stash.finish(graph);
}

/// Of each segment, which `axis` counts.
fn totals<'g>(
    kit: &Kit,
    segments: &Segments<'g, '_>,
    any: Term<'g>,
    reduction: &Reduction,
    axis: AxisId,
    is_invariant: bool,
) -> Vec<Term<'g>> {
    let (over, own) = (Over { axes: reduction.axes.clone(), span: reduction.span }, any.position(&[axis]));
    let ((along, inner), span) = (any.look(|graph| over.parts(graph)), over.span.expect("they are segments"));
    // A fixed order has one dim, and a loop stops at a length only along a dim of one axis.
    if is_invariant && !inner.is_empty() {
        let within = Reduction::total(inner.into(), reduction.elements.clone(), reduction.monoid.clone());
        let across = Reduction {
            axes: along.into(),
            elements: any.edit(|graph| graph.reduce(within)),
            ..reduction.clone()
        };
        return totals(kit, segments, any, &across, axis, is_invariant);
    }
    let runs = Runs {
        own,
        ends: [own, own + 1].map(|index| segments.boundary(index)),
        at: &|position| {
            let owner = segments.search(position);
            [owner, segments.boundary(owner)]
        },
        element: &|id, owner, position| {
            let (of, token) = (|owner| any.sibling(id).at(&[axis], own, owner), any.sibling(span.position));
            let is_reduced = |graph: &Graph, it: NodeId| {
                graph.total_of(it).is_some() && graph.axes_of(it).intersects(graph.axes_of(token.id))
            };
            let element = match () {
                // A loop with a reduction inside may be unable to stop at its row's length.
                _ if is_invariant
                    && any.look(|graph| graph.reachable([id]).iter().any(|&it| is_reduced(graph, it))) =>
                {
                    kit.stash.kept(of(segments.search(token)), &[])
                }
                _ if owner.id == own.id => any.sibling(id),
                _ => of(owner),
            };
            element.at(along, token, position)
        },
    };
    let width: Vec<AxisId> = any
        .look(|graph| graph.axes_of(any.id))
        .iter()
        .filter(|&it| it != axis)
        .chain(inner.to_vec())
        .collect();
    let is_wide = kit.numel(any, &width).1 > 1;
    let pieces =
        if is_invariant { Pieces::none(kit, any, along) } else { Pieces::new(kit, any, along, is_wide) };
    pieces.reduce(kit, &runs, reduction, inner)
}

fn is_zero(graph: &Graph, id: NodeId) -> bool {
    matches!(graph.node(id), Node::Constant(it) if it.as_int() == 0)
}

pub(super) fn masked(graph: &mut Graph, reduction: Reduction, span: Span) -> Vec<NodeId> {
    let is_inside = graph.is_inside(span);
    let pairs = reduction.elements.iter().zip(&reduction.monoid.identity);
    let elements =
        pairs.map(|(&own, &nothing)| graph.apply(Op::Select, &[is_inside, own, nothing])).collect();
    graph.reduce(Reduction { elements, span: None, ..reduction })
}
