//! What it adds to a sum's range that a device may take it in the same pass as the statistics that its terms use.

use std::ops::Range;

use warpfold_ir::graph::{AxisId, Graph, Node, NodeId};
use warpfold_ir::scalar::{Function, Op, Type};

use super::halves::HalfProducts;
use super::{ORDINARY_CHAIN, Sum, longest_chain, rescalings};
use crate::estimate::{Float, Format};
use crate::evaluator::Context;
use crate::tape::Tape;

/// A product that is taken in one pass has at most this many distances.
const MOST_FACTORS: usize = 4;
/// The roundings by which the centre of some elements may miss their mean.
const CENTRE_ROUNDINGS: f64 = 64.0;
/// Those of forming a product, and of its last move.
const FURTHER_MOVES: u64 = 8;

/// The sum of a node along a row.
#[derive(Clone)]
pub struct RowSum {
    sum: Sum,
    ty: Type,
    /// Where the terms are products of distances from reduced values: each distance, and then what it is of. Where they
    /// are products of halves, those.
    pub factors: Vec<NodeId>,
    /// For each distance, the sum of its magnitudes, each to the power of the count of distances.
    powers: Vec<f64>,
    is_square: bool,
    halves: Option<HalfProducts>,
    /// The errors that are relative to the product of the distances' norms, and those that are not relative to anything.
    moving_error: f64,
    underflow: f64,
}

impl RowSum {
    /// `is_alone` says that the reduction has nothing else to do.
    pub fn new(context: &Context, term: NodeId, axes: &[AxisId], count: u64, is_alone: bool) -> RowSum {
        let (graph, precise, sharp) = (context.graph, context.call.precise, context.call.sharp);
        let (ty, may_merge) = (graph.type_of(term), is_alone && !precise);
        let (format, mut underflow) = (Format::of(ty), 0.0);
        let extra = if is_shifted_exponential(graph, term) {
            rescalings(context, ty, count)
        } else if may_merge && is_weighted(graph, term) {
            // A running mean is rescaled by a quotient of two such sums. A term that counts may have any weight at all.
            underflow = format.least() * (count as f64).powi(2);
            2.0 * rescalings(context, ty, count) - if sharp { 0.0 } else { 3.0 * format.least().ln() }
        } else {
            0.0
        };
        let mut distances = distances(graph, term, axes).filter(|_| may_merge).unwrap_or_default();
        distances.sort();
        let chain =
            longest_chain(count).min(if sharp { 4 * ORDINARY_CHAIN } else { u64::MAX }) + FURTHER_MOVES;
        let halves = HalfProducts::of(graph, term).filter(|_| may_merge);
        let of_distances = distances.iter().flat_map(|&id| [id, graph.operands(id)[0]]);
        RowSum {
            sum: Sum::new(ty, count, extra, sharp, precise && is_alone),
            ty,
            factors: of_distances.chain(halves.iter().flat_map(|it| it.factors)).collect(),
            halves,
            powers: vec![0.0; distances.len()],
            is_square: distances.chunks(2).all(|pair| pair.len() == 2 && pair[0] == pair[1]),
            moving_error: format.after((chain << distances.len()) as f64),
            underflow,
        }
    }

    /// The terms are the root `own`, and the factors follow it.
    pub fn push(&mut self, elements: &Tape, own: usize, lanes: Range<usize>) {
        let at = |root: usize, lane: usize| elements.root(own + root).lane(lane).float();
        lanes.clone().for_each(|lane| self.sum.push(at(0, lane)));
        if let Some(halves) = &mut self.halves {
            lanes.clone().for_each(|lane| halves.push([at(1, lane), at(2, lane)]));
        }
        let (degree, miss) = (self.powers.len() as i32, CENTRE_ROUNDINGS * Format::of(self.ty).unit);
        for (number, power) in self.powers.iter_mut().enumerate() {
            let size =
                |lane| at(1 + 2 * number, lane).magnitude() + miss * at(2 + 2 * number, lane).magnitude();
            *power += lanes.clone().map(|lane| size(lane).powi(degree)).sum::<f64>();
        }
    }

    /// The sum over `divisor`.
    pub fn finish(&self, identity: &Float, divisor: f64) -> Float {
        let (sum, format, degree) =
            (self.sum.finish(identity, divisor), Format::of(self.ty), self.powers.len());
        let widened =
            |slack: f64| Float { low: sum.low - slack / divisor, high: sum.high + slack / divisor, ..sum };
        let underflow = self.underflow + self.halves.map_or(0.0, |it| it.slack);
        if !sum.has_numbers() || (degree == 0 && underflow == 0.0) {
            return sum;
        } else if degree == 0 {
            return widened(underflow).rounded(self.ty);
        }
        // By Hölder's inequality, the product of the norms bounds the sum of any lower product times the gaps that it lacks.
        let norms = self.powers.iter().map(|power| power.powf(1.0 / degree as f64));
        let greatest =
            norms.clone().map(|norm| norm.max(1.0)).product::<f64>() * f64::from(1 << (2 * degree));
        if greatest.is_nan() || greatest > format.largest {
            return Float::undetermined(sum.value);
        }
        let wide = widened(self.moving_error * norms.product::<f64>() + format.smallest_normal);
        Float { low: if self.is_square { wide.low.max(0.0) } else { wide.low }, ..wide }.rounded(self.ty)
    }
}

/// Whether it is `exp(x - reduced)`.
fn is_shifted_exponential(graph: &Graph, id: NodeId) -> bool {
    let Node::Apply(Op::Math(Function::Exp), argument) = graph.node(id) else { return false };
    let Node::Apply(Op::Sub, operands) = graph.node(argument[0]) else { return false };
    matches!(graph.node(operands[1]), Node::Reduced { .. })
}

/// Whether a factor of it is such an exponential, or a quotient of one.
fn is_weighted(graph: &Graph, term: NodeId) -> bool {
    let under = |op: Op, id: NodeId| match graph.node(id) {
        Node::Apply(found, operands) if *found == op => operands[0],
        _ => id,
    };
    let Node::Apply(Op::Mul, factors) = graph.node(under(Op::Neg, term)) else { return false };
    let unmasked =
        |id: NodeId| if let Node::Apply(Op::Select, parts) = graph.node(id) { parts[1] } else { id };
    factors
        .iter()
        .any(|&factor| is_shifted_exponential(graph, under(Op::Div, unmasked(under(Op::Neg, factor)))))
}

/// The factors of a term, if there are several and each takes from some value a result of a reduction along the same axes.
fn distances(graph: &Graph, term: NodeId, axes: &[AxisId]) -> Option<Vec<NodeId>> {
    let is_along = |id: NodeId| graph.bound_axes(id).iter().any(|axis| axes.contains(axis));
    let is_of_row = |id: NodeId| {
        is_along(id) || (graph.bound_axes(id).is_empty() && graph.operands(id).into_iter().any(is_along))
    };
    let (mut pending, mut found) = (vec![term], Vec::new());
    while let Some(id) = pending.pop() {
        match graph.node(id) {
            Node::Apply(Op::Mul, factors) => pending.extend(factors),
            Node::Apply(Op::Sub, sides) if is_of_row(sides[1]) => found.push(id),
            _ => return None,
        }
        (found.len() + pending.len() <= MOST_FACTORS).then_some(())?;
    }
    (found.len() > 1).then_some(found)
}
