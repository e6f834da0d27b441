//! The range of any monoid, from one balanced tree that stands for all the legal ones.
//!
//! The elements' own errors pass through every tree alike, because the monoid is associative. Roundings
//! do not, so the balanced tree makes up for each way in which another can be worse:
//!
//! - a longer chain: each rounding is counted as often as makes the tree's depth the longest chain;
//! - less cancellation: what has cancelled in a component so far is still charged for rounding;
//! - `fold` in place of `combine`: each level is charged the worse of their roundings;
//! - identities: each element starts with a few roundings.

use warpfold_ir::graph::{NodeId, Reduction};
use warpfold_ir::scalar::Type;

use super::body::Body;
use super::{ORDINARY_CHAIN, longest_chain};
use crate::estimate::{Estimate, Float, Format};
use crate::evaluator::Context;

/// The combines with an identity that a chain is charged for. Most are exact.
const IDENTITY_COMBINES: u64 = 8;
/// The roundings that an element may take from identities before it meets another element.
const ELEMENT_ROUNDINGS: f64 = 16.0;
/// The roundings of each combine that are as large as an uncancelled component.
const CANCELLED_ROUNDINGS: f64 = 2.0;

#[derive(Clone, Copy)]
struct Part {
    estimate: Estimate,
    /// How much larger the component could be in an order where nothing cancels.
    cancelled: f64,
}

#[derive(Clone)]
struct Component {
    ty: Type,
    rounds: bool,
    is_simple: bool,
}

#[derive(Clone)]
pub struct Tree {
    combine: Body,
    fold: Option<Body>,
    components: Vec<Component>,
    weight: f64,
    /// The same for what has cancelled, which on ordinary data never piles up in one partial result.
    cancelled_weight: f64,
    /// How many leading elements start a level lower, which leaves a power of two above them.
    paired: u64,
    seen: u64,
    saw_nan: bool,
    /// The states of the subtrees that wait for a sibling, end to end, and their heights.
    stack: Vec<Part>,
    heights: Vec<u32>,
    /// For a scan: for each of those subtrees, its state with all before it.
    prefixes: Option<Vec<Part>>,
}

impl Tree {
    pub fn new(
        context: &Context,
        reduction: &Reduction,
        count: u64,
        is_simple: &[bool],
        constants: &mut Vec<NodeId>,
    ) -> Tree {
        let combine = Body::new(context, &reduction.monoid.combine, constants);
        let rounds = combine.rounding_components();
        let fold = reduction.monoid.fold.as_ref().filter(|_| rounds.contains(&true));
        let fold = fold.map(|fold| Body::new(context, fold, constants));
        let component = |(index, &element): (usize, &NodeId)| Component {
            ty: context.graph.type_of(element),
            rounds: rounds[index],
            is_simple: is_simple[index],
        };
        let depth = count.max(1).ilog2();
        let weight = |chain: u64| (chain + IDENTITY_COMBINES) as f64 / f64::from(depth.max(1));
        let chain = longest_chain(count);
        Tree {
            components: reduction.elements.iter().enumerate().map(component).collect(),
            combine,
            fold,
            weight: weight(chain),
            cancelled_weight: weight(if context.call.sharp { chain.min(ORDINARY_CHAIN) } else { chain }),
            paired: if reduction.prefix.is_some() { 0 } else { 2 * count.saturating_sub(1 << depth) },
            prefixes: reduction.prefix.map(|_| Vec::new()),
            seen: 0,
            saw_nan: false,
            stack: Vec::new(),
            heights: Vec::new(),
        }
    }

    pub fn bind(&mut self, constant: &impl Fn(usize) -> Estimate) {
        self.fold.iter_mut().chain([&mut self.combine]).for_each(|body| body.bind(constant));
    }

    /// Takes the next element, given its components.
    pub fn push(&mut self, element: impl Fn(usize) -> Estimate) {
        for (index, component) in self.components.iter().enumerate() {
            let mut estimate = element(index);
            if let Estimate::Float(float) = &mut estimate {
                self.saw_nan |= !float.has_numbers();
                if component.rounds && !component.is_simple && float.is_finite() && float.magnitude() > 0.0 {
                    let format = Format::of(component.ty);
                    let size = float.magnitude().max(format.smallest_normal);
                    *float = float.widened(ELEMENT_ROUNDINGS * format.unit * size);
                }
            }
            self.stack.push(Part { estimate, cancelled: 0.0 });
        }
        let mut height = u32::from(self.seen >= self.paired);
        self.seen += 1;
        while self.heights.pop_if(|sibling| *sibling == height).is_some() {
            self.merge();
            height += 1;
        }
        self.heights.push(height);
        if let Some(mut prefixes) = self.prefixes.take() {
            let (width, end) = (self.components.len(), self.stack.len());
            prefixes.truncate(end - width);
            self.stack.extend(&prefixes[prefixes.len().saturating_sub(width)..]);
            self.stack.extend_from_within(end - width..end);
            if !prefixes.is_empty() {
                self.merge();
            }
            prefixes.extend(self.stack.drain(end..));
            self.prefixes = Some(prefixes);
        }
    }

    pub fn clear(&mut self) {
        self.stack.clear();
        self.heights.clear();
        (self.seen, self.saw_nan) = (0, false);
    }

    /// The state of at least one element: all of a row, or for a scan those so far.
    pub fn state(&mut self, identity: &[Estimate]) -> Vec<Estimate> {
        let parts = self.prefixes.as_ref().unwrap_or(&self.stack);
        let mut result: Vec<Estimate> =
            parts[parts.len() - self.components.len()..].iter().map(|part| part.estimate).collect();
        if self.prefixes.is_some() && !result.iter().all(is_finite) {
            // An infinity times an identity's zero is NaN, and a scan puts the identity before whatever starts a row.
            self.combine.run(identity.iter().chain(&result).copied(), self.weight);
            result =
                (0..).zip(result).map(|(component, it)| it.or(&self.combine.result(component))).collect();
        }
        let errors = self.identity_errors(&result, identity);
        for ((estimate, component), error) in result.iter_mut().zip(&self.components).zip(errors) {
            let Estimate::Float(float) = estimate else { continue };
            if component.rounds && !self.saw_nan {
                // Whether arithmetic on infinities gives an infinity or NaN depends on the order.
                *float = loosened(float, if float.is_finite() { error } else { f64::INFINITY }, component.ty);
            }
            // A tie between zeros may go either way.
            float.low = if float.low == 0.0 && !component.rounds { -0.0 } else { float.low };
            float.high += 0.0;
        }
        result
    }

    /// For each component, the worst rounding of a finite state with the identity.
    fn identity_errors(&mut self, state: &[Estimate], identity: &[Estimate]) -> Vec<f64> {
        let mut errors = vec![0.0f64; state.len()];
        if self.components.iter().any(|it| it.rounds) && state.iter().all(is_finite) {
            for body in self.fold.iter_mut().chain([&mut self.combine]) {
                for (left, right) in [(state, identity), (identity, state)] {
                    body.run(left.iter().chain(right).map(centred), IDENTITY_COMBINES as f64);
                    for (index, error) in errors.iter_mut().enumerate() {
                        *error = error.max(own_error(body, index));
                    }
                }
            }
        }
        errors
    }

    /// Combines the top two states of the stack.
    fn merge(&mut self) {
        let width = self.components.len();
        let base = self.stack.len() - 2 * width;
        let states = || self.stack[base..].iter().map(|part| &part.estimate);
        self.combine.run(states().copied(), self.weight);
        let mut fold = self.fold.as_mut().filter(|_| states().all(is_finite));
        if let Some(fold) = &mut fold {
            fold.run(states().map(centred), self.weight);
        }
        for (index, component) in self.components.iter().enumerate() {
            let mut part = Part { estimate: self.combine.result(index), cancelled: 0.0 };
            if let Estimate::Float(float) = &mut part.estimate
                && component.rounds
                && float.is_finite()
            {
                let sides = [self.stack[base + index], self.stack[base + width + index]];
                part.cancelled = cancelled(sides, self.combine.own_slopes(index));
                let format = Format::of(component.ty);
                let fold_error = fold.as_ref().map_or(0.0, |fold| own_error(fold, index));
                let error = (fold_error - self.combine.own_error(index)).max(0.0)
                    + self.cancelled_weight * CANCELLED_ROUNDINGS * format.unit * part.cancelled;
                let overflows = float.magnitude() + part.cancelled > format.largest;
                *float = loosened(float, if overflows { f64::INFINITY } else { error }, component.ty);
            }
            self.stack[base + index] = part;
        }
        self.stack.truncate(base + width);
    }
}

fn cancelled(sides: [Part; 2], slopes: [f64; 2]) -> f64 {
    let term = |side: usize| match sides[side].estimate.float() {
        float if float.is_finite() => (slopes[side] * float.low, slopes[side].abs() * sides[side].cancelled),
        _ => (0.0, 0.0),
    };
    let ((left, in_left), (right, in_right)) = (term(0), term(1));
    let here = if (left < 0.0) != (right < 0.0) { 2.0 * left.abs().min(right.abs()) } else { 0.0 };
    in_left + in_right + here
}

fn own_error(body: &Body, component: usize) -> f64 {
    if is_finite(&body.result(component)) { body.own_error(component) } else { f64::INFINITY }
}

fn is_finite(estimate: &Estimate) -> bool {
    !matches!(estimate, Estimate::Float(float) if !float.is_finite())
}

/// The middle of a finite range, as if it were exact.
fn centred(estimate: &Estimate) -> Estimate {
    match estimate {
        Estimate::Float(it) if it.is_finite() => Estimate::Float(Float::exact(it.low / 2.0 + it.high / 2.0)),
        other => *other,
    }
}

fn loosened(float: &Float, error: f64, ty: Type) -> Float {
    if float.magnitude() + error <= Format::of(ty).largest {
        Float { low: float.low - error, high: float.high + error, ..*float }
    } else {
        Float::undetermined(float.value)
    }
}
