//! Takes a sum that is weighted by a softmax in the same pass as the softmax's maximum and total.
//!
//! A state holds the greatest score, the sum of `exp(score - greatest)`, and the weighted *mean* so far, which overflows no
//! sooner than the sum as written. A term like `p * a * b` is left alone: where a tile's scores are all masked, its own
//! weights are not small, and `a * b` could overflow.

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{Graph, NamedOp, Node, NodeId, Span};
use warpfold_ir::scalar::{Function, Op};
use warpfold_size::Facts;

use super::plain_reduction;
use super::sums::{Sum, depends_on, needed_by, needed_without, replace};
use crate::term::{self, Term, Tile};

/// The sums that share one state.
const MOST_SUMS: usize = 8;

struct Weighted {
    sum: Sum,
    weight: Weight,
    value: NodeId,
    is_negated: bool,
}

/// `exp(score - max)`, perhaps over its own sum.
#[derive(Clone, Copy)]
struct Weight {
    score: NodeId,
    max: NodeId,
    exponential: NodeId,
    is_normalised: bool,
}

pub(crate) fn merge_weighted_sums(graph: &mut Graph, facts: &Facts) {
    loop {
        let live = graph.live_nodes();
        let all: Vec<Weighted> =
            live.iter().filter_map(|&id| Weighted::of(graph, Sum::of(graph, id)?)).collect();
        let totals =
            all.iter().flat_map(|it| live.iter().copied().filter(|&id| it.weight.is_summed_by(graph, id)));
        let shared =
            needed_without(graph, &all.iter().map(|it| it.sum.id).chain(totals).collect::<FxHashSet<_>>());
        let pays =
            |it: &&Weighted| it.sum.is_worth_a_state(graph, facts, shared.contains(&it.weight.exponential));
        // The sums with the maximum's own axes go last, since their state takes its place.
        let Some(first) = all.iter().filter(pays).max_by_key(|it| graph.axes_of(it.sum.id).len()) else {
            return;
        };
        let is_alike = |it: &&Weighted| {
            it.weight.max == first.weight.max && graph.axes_of(it.sum.id) == graph.axes_of(first.sum.id)
        };
        let group: Vec<&Weighted> = all.iter().rev().filter(is_alike).take(MOST_SUMS).collect();
        let new = merged(graph, &live, &group);
        replace(graph, &new);
    }
}

impl Weight {
    fn of(graph: &Graph, id: NodeId, sum: &Sum) -> Option<Weight> {
        match graph.node(id) {
            // What a softmax puts past the end of a row is not summed.
            Node::Apply(Op::Select, parts)
                if sum.over.span.is_some_and(|span| is_in_row(graph, parts[0], span)) =>
            {
                Weight::of(graph, parts[1], sum)
            }
            Node::Apply(Op::Div, parts) => {
                let weight = Weight::of(graph, parts[0], sum).filter(|it| !it.is_normalised)?;
                weight.is_summed_by(graph, parts[1]).then_some(Weight { is_normalised: true, ..weight })
            }
            Node::Apply(Op::Math(Function::Exp), power) => {
                let Node::Apply(Op::Sub, sides) = graph.node(power[0]) else { return None };
                let max = plain_reduction(graph, sides[1], Op::Max)?;
                let weight = Weight { score: sides[0], max: sides[1], exponential: id, is_normalised: false };
                (max.elements[0] == sides[0] && graph.over(sides[1]).is_same(&sum.over)).then_some(weight)
            }
            _ => None,
        }
    }

    fn is_summed_by(&self, graph: &Graph, id: NodeId) -> bool {
        plain_reduction(graph, id, Op::Add).is_some_and(|it| {
            it.elements[0] == self.exponential && graph.over(id).is_same(&graph.over(self.max))
        })
    }
}

fn is_in_row(graph: &Graph, test: NodeId, span: Span) -> bool {
    match graph.node(test) {
        Node::Apply(Op::Lt, sides) => sides[..] == [span.position, span.end],
        Node::Apply(Op::Le, sides) => sides[..] == [span.start, span.position],
        Node::Apply(Op::And, tests) => tests.iter().all(|&test| is_in_row(graph, test, span)),
        _ => false,
    }
}

impl Weighted {
    fn of(graph: &Graph, sum: Sum) -> Option<Weighted> {
        let unsigned = |id: NodeId| {
            if let Node::Apply(Op::Neg, of) = graph.node(id) { (of[0], true) } else { (id, false) }
        };
        let (product, is_negated) = unsigned(sum.term);
        let Node::Apply(Op::Mul, factors) = graph.node(product) else { return None };
        let (weight, value, is_negated) = (0..2).find_map(|side| {
            let (weight, is_negative) = unsigned(factors[side]);
            Some((Weight::of(graph, weight, &sum)?, factors[1 - side], is_negated != is_negative))
        })?;
        // A value that waits for the row's own statistics needs a second pass whatever is done.
        let mut needed = needed_by(graph, [value]);
        needed.retain(|&id| graph.bound_axes(id).iter().any(|axis| sum.over.axes.contains(axis)));
        (!depends_on(graph, needed, &[weight.score])).then_some(Weighted { sum, weight, value, is_negated })
    }
}

/// What stands for each of the sums, and for the statistics that the same state gives.
fn merged(graph: &mut Graph, live: &[NodeId], group: &[&Weighted]) -> FxHashMap<NodeId, NodeId> {
    let (weight, over, mut new) = (group[0].weight, &group[0].sum.over, FxHashMap::default());
    let has_their_axes = graph.axes_of(group[0].sum.id) == graph.axes_of(weight.max);
    let is_log_sum_exp = |graph: &Graph, id: NodeId| {
        matches!(graph.node(id), Node::Named(it)
            if it.op == NamedOp::LogSumExp && it.body() == weight.score && graph.over(id).is_same(over))
    };
    term::write(graph, weight.score, |score| {
        let values = group.iter().map(|it| score.sibling(it.value));
        let elements: Vec<Term> = [score, score.like(1.0)].into_iter().chain(values).collect();
        let mut identity = vec![score.like(0.0); elements.len()];
        identity[0] = score.identity(Op::Max);
        let state = term::reduce_tiles(&identity, &|tile| fold(tile, group.len()), &elements, over);

        let (greatest, total) = (state[0], state[1]);
        // As written, an infinite maximum is subtracted from itself, which spoils every sum.
        let spoiled = |value| greatest.is_finite().select(value, f64::NAN);
        for (it, &mean) in group.iter().zip(&state[2..]) {
            let sum = spoiled(if it.weight.is_normalised { mean } else { mean * total });
            new.insert(it.sum.id, it.sum.finish(if it.is_negated { -sum } else { sum }).id);
        }
        for &id in live.iter().filter(|_| has_their_axes) {
            if score.look(|graph| weight.is_summed_by(graph, id)) {
                new.insert(id, score.count(over).eq(0).select(score.like(0.0), spoiled(total)).id);
            } else if score.look(|graph| is_log_sum_exp(graph, id)) {
                new.insert(id, (greatest + greatest.is_finite().select(total, 1.0).math(Function::Log)).id);
            } else if id == weight.max {
                new.insert(id, greatest.id);
            }
        }
        score.id
    });
    new
}

fn fold<'g>(tile: &Tile<'g>, means: usize) -> Vec<Term<'g>> {
    let greatest = tile.total(Op::Max, |each| each[0]);
    // Scores that are all minus infinity then weigh nothing.
    let shift = greatest.maximum(-greatest.largest());
    let weight = |each: &[Term<'g>]| each[1] * (each[0] - shift).math(Function::Exp);
    let total = tile.total(Op::Add, weight);
    let reciprocal = total.like(1.0) / total.maximum(1.0);
    let mean = |number: usize| tile.total(Op::Add, |each| weight(each) * reciprocal * each[2 + number]);
    [greatest, total].into_iter().chain((0..means).map(mean)).collect()
}
