//! Turns `m = max(x)` followed by `sum(exp(x - m))` into one reduction, which reads the row once and
//! needs one exchange between blocks. A row held in registers loses nothing: there the fold runs as
//! the two steps that were written, and its `exp(x - m)` is shared with the program's own.

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{Graph, Node, NodeId, Over, Reduction, ReductionId};
use warpfold_ir::scalar::{Function, Op};

use crate::term::{self, Commutative, Term};

pub(crate) fn merge_max_and_sum_of_exp(graph: &mut Graph) {
    let max_of_sum: FxHashMap<NodeId, NodeId> =
        graph.live_nodes().into_iter().filter_map(|sum| Some((sum, shifting_max(graph, sum)?))).collect();
    let maxima: FxHashSet<NodeId> = max_of_sum.values().copied().collect();
    let mut totals: FxHashMap<NodeId, NodeId> = FxHashMap::default();
    graph.rewrite_stores(|graph, old, id| {
        if maxima.contains(&old) {
            let (max, total) = online_pair(graph, id);
            totals.insert(old, total);
            return max;
        }
        max_of_sum.get(&old).map_or(id, |max| totals[max])
    });
}

/// The `m`, if `sum` is `sum(exp(x - m))` with `m = max(x)` over the same axes.
fn shifting_max(graph: &Graph, id: NodeId) -> Option<NodeId> {
    let sum = plain_reduction(graph, id, Op::Add)?;
    let Node::Apply(Op::Math(Function::Exp), power) = graph.node(sum.elements[0]) else { return None };
    let Node::Apply(Op::Sub, difference) = graph.node(power[0]) else { return None };
    let max = plain_reduction(graph, difference[1], Op::Max)?;
    (max.elements[0] == difference[0] && graph.over(difference[1]).is_same(&graph.over(id)))
        .then_some(difference[1])
}

/// The reduction behind `id`, if it does nothing but apply `op`.
pub(crate) fn plain_reduction(graph: &Graph, id: NodeId, op: Op) -> Option<&Reduction> {
    graph.total_of(id).filter(|&it| applies_only(graph, it, op)).map(|it| graph.reduction(it))
}

pub(super) fn applies_only(graph: &Graph, id: ReductionId, op: Op) -> bool {
    let monoid = &graph.reduction(id).monoid;
    let (&[identity], &[combine]) = (&monoid.identity[..], &monoid.combine[..]) else { return false };
    let (Node::Constant(identity), Node::Apply(found, sides)) = (graph.node(identity), graph.node(combine))
    else {
        return false;
    };
    let of_both_states = sides.iter().all(|&side| matches!(graph.node(side), Node::State { .. }));
    *found == op
        && of_both_states
        && sides[0] != sides[1]
        && identity.as_float() == op.identity(identity.ty()).as_float()
}

/// The maximum and the sum of exponentials, from one reduction over `max`'s elements.
fn online_pair(graph: &mut Graph, max: NodeId) -> (NodeId, NodeId) {
    let (element, over) =
        (plain_reduction(graph, max, Op::Max).expect("it matched").elements[0], graph.over(max));
    let mut total = max;
    let max = term::write(graph, element, |x| {
        let [max, sum] = scaled_exponentials(x, &over);
        // As written, an infinite maximum is subtracted from itself, which spoils the sum.
        let spoiled = x.count(&over).eq(0).select(x.like(0.0), f64::NAN);
        total = max.is_finite().select(sum, spoiled).id;
        max.id
    });
    (max, total)
}

/// The greatest element, and the sum of `exp(element - greatest)`. Where the greatest is not finite, the sum is
/// held at one.
pub(crate) fn scaled_exponentials<'g>(x: Term<'g>, over: &Over) -> [Term<'g>; 2] {
    let rescaled = |[own, sum]: [Term<'g>; 2], greatest: Term<'g>| sum * (own - greatest).math(Function::Exp);
    let state = |greatest: Term<'g>, sum: Term<'g>| [greatest, greatest.is_finite().select(sum, 1.0)];
    let combine = |a: [Term<'g>; 2], b: [Term<'g>; 2]| {
        let greatest = a[0].maximum(b[0]);
        state(greatest, rescaled(a, greatest) + rescaled(b, greatest))
    };
    let fold = |each: [Term<'g>; 2]| {
        let greatest = each[0].across(Op::Max);
        state(greatest, rescaled(each, greatest).across(Op::Add))
    };
    let identity = [x.identity(Op::Max), x.like(0.0)];
    Commutative { identity, combine: &combine, fold: &fold }.reduce([x, x.like(1.0)], over)
}
