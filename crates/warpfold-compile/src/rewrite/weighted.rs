//! Takes a sum that is weighted by a softmax in the same pass as the softmax's maximum and total.
//!
//! A state holds the greatest score, the sum of `exp(score - greatest)`, and the weighted *mean* so far, which overflows no
//! sooner than the sum as written. A fresh element holds its factors apart, so that they meet the weight in their own order.

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{AxisSet, Graph, NamedOp, Node, NodeId};
use warpfold_ir::scalar::{Function, Op};
use warpfold_size::Facts;

use super::plain_reduction;
use super::sums::{Sum, depends_on, needed_without, replace};
use crate::term::{self, Term, Tile};

/// A term may multiply or divide its weight this many times.
const MOST_FACTORS: usize = 4;
/// The sums that share one state.
const MOST_SUMS: usize = 8;

struct Weighted {
    sum: Sum,
    weight: Weight,
    /// What is done to the weight, in turn. The first is a product.
    steps: Steps,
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
            Node::Apply(Op::Div, parts) => {
                let weight = Weight::of(graph, parts[0], sum).filter(|it| !it.is_normalised)?;
                weight.is_summed_by(graph, parts[1]).then_some(Weight { is_normalised: true, ..weight })
            }
            Node::Apply(Op::Math(Function::Exp), power) => {
                let Node::Apply(Op::Sub, sides) = graph.node(power[0]) else { return None };
                let max = plain_reduction(graph, sides[1], Op::Max)?;
                let weight = Weight { score: sides[0], max: sides[1], exponential: id, is_normalised: false };
                (max.elements[0] == sides[0] && max.axis_set() == sum.axis_set()).then_some(weight)
            }
            _ => None,
        }
    }

    fn is_summed_by(&self, graph: &Graph, id: NodeId) -> bool {
        let has_its_axes = |axes| graph.bound_axes(self.max).iter().copied().collect::<AxisSet>() == axes;
        plain_reduction(graph, id, Op::Add)
            .is_some_and(|it| it.elements[0] == self.exponential && has_its_axes(it.axis_set()))
    }
}

impl Weighted {
    fn of(graph: &Graph, sum: Sum) -> Option<Weighted> {
        let (weight, mut steps) = unwound(graph, sum.term, &sum, MOST_FACTORS)?;
        let is_negated = steps.iter().filter(|step| step.0 == Op::Neg).count() % 2 == 1;
        steps.retain(|step| step.0 != Op::Neg);
        if steps.first()?.0 != Op::Mul {
            steps.insert(0, (Op::Mul, None));
        }
        // A factor that waits for the row's own statistics needs a second pass whatever is done.
        let mut needed = graph.reachable(steps.iter().filter_map(|step| step.1));
        needed.retain(|&id| graph.bound_axes(id).iter().any(|axis| sum.axes.contains(axis)));
        (!depends_on(graph, needed, &[weight.score])).then_some(Weighted { sum, weight, steps, is_negated })
    }
}

/// Each op with its other operand. A product with none is by one.
type Steps = Vec<(Op, Option<NodeId>)>;

/// The weight in a term, and the steps from it up to the term.
fn unwound(graph: &Graph, id: NodeId, sum: &Sum, room: usize) -> Option<(Weight, Steps)> {
    if let Some(weight) = Weight::of(graph, id, sum) {
        return Some((weight, Vec::new()));
    }
    let Node::Apply(op @ (Op::Mul | Op::Div | Op::Neg), operands) = graph.node(id) else { return None };
    (0..if *op == Op::Mul { 2 } else { 1 }).find_map(|side| {
        let (weight, mut steps) = unwound(graph, operands[side], sum, room.checked_sub(1)?)?;
        steps.push((*op, operands.get(1 - side).copied()));
        Some((weight, steps))
    })
}

/// What stands for each of the sums, and for the statistics that the same state gives.
fn merged(graph: &mut Graph, live: &[NodeId], group: &[&Weighted]) -> FxHashMap<NodeId, NodeId> {
    let (weight, axes, mut new) = (group[0].weight, &group[0].sum.axes, FxHashMap::default());
    let has_their_axes = graph.axes_of(group[0].sum.id) == graph.axes_of(weight.max);
    let is_log_sum_exp = |graph: &Graph, id: NodeId| {
        matches!(graph.node(id), Node::Named(it)
            if it.op == NamedOp::LogSumExp && it.body() == weight.score && it.axis_set() == group[0].sum.axis_set())
    };
    term::write(graph, weight.score, |score| {
        let factors = group
            .iter()
            .flat_map(|it| &it.steps)
            .map(|step| step.1.map_or(score.like(1.0), |id| score.sibling(id)));
        let nothing = group.iter().flat_map(|it| state_of(score.like(0.0), it));
        let identity: Vec<Term> =
            [score.identity(Op::Max), score.like(0.0)].into_iter().chain(nothing).collect();
        let elements: Vec<Term> = [score, score.like(1.0)].into_iter().chain(factors).collect();
        let state = term::reduce_tiles(&identity, &|tile| fold(tile, group), &elements, axes);

        let (greatest, total, mut rest) = (state[0], state[1], &state[2..]);
        // As written, an infinite maximum is subtracted from itself, which spoils every sum.
        let spoiled = |value| greatest.is_finite().select(value, f64::NAN);
        for it in group {
            let mean = rest.split_off(..it.steps.len()).expect("it has a state")[0];
            let sum = spoiled(if it.weight.is_normalised { mean } else { mean * total });
            new.insert(it.sum.id, it.sum.finish(if it.is_negated { -sum } else { sum }).id);
        }
        for &id in live.iter().filter(|_| has_their_axes) {
            if score.look(|graph| weight.is_summed_by(graph, id)) {
                new.insert(id, score.count(axes).eq(0).select(score.like(0.0), spoiled(total)).id);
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

/// The factors of a state that stands for several elements.
fn state_of<'g>(mean: Term<'g>, of: &Weighted) -> impl Iterator<Item = Term<'g>> + use<'g> {
    std::iter::once(mean).chain(std::iter::repeat_n(mean.like(1.0), of.steps.len() - 1))
}

fn fold<'g>(tile: &Tile<'g>, group: &[&Weighted]) -> Vec<Term<'g>> {
    let greatest = tile.total(Op::Max, |each| each[0]);
    // Scores that are all minus infinity then weigh nothing.
    let shift = greatest.maximum(-greatest.largest());
    let weight = |each: &[Term<'g>]| each[1] * (each[0] - shift).math(Function::Exp);
    let total = tile.total(Op::Add, weight);
    let (reciprocal, mut state) = (total.like(1.0) / total.maximum(1.0), vec![greatest, total]);
    for it in group {
        let first = state.len();
        let term = |each: &[Term<'g>]| {
            it.steps
                .iter()
                .zip(&each[first..])
                .fold(weight(each) * reciprocal, |term, (step, &by)| term.apply(step.0, &[by]))
        };
        state.extend(state_of(tile.total(Op::Add, term), it));
    }
    state
}
