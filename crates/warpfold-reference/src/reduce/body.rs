//! Runs a monoid's `combine` or `fold` on two states, following how each value depends on them.
//!
//! Ranges alone forget that `a` appears twice in `a + (b - a) * w`, and would double its error at each
//! level of a tree. So each float is also kept as `centre + slopes . input errors +- rest`, and its range
//! is cut down to what that allows.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Node, NodeId, Side};
use warpfold_ir::scalar::{DType, Function, Op};

use crate::estimate::{Estimate, Float, Format, Int, Operation, approximation, true_value};
use crate::evaluator::Context;
use crate::tape::padded;

/// The least step of a finite difference, which keeps it clear of rounding noise. Below 1 it is relative.
const DIFFERENCE_STEP: f64 = 1e-6;
/// The least relative step, so that a large argument still moves.
const LEAST_RELATIVE_STEP: f64 = 1e-12;

#[derive(Clone)]
struct Step {
    operation: Operation,
    operands: [usize; 3],
    /// The type that the result is rounded to, if it is.
    rounds_to: Option<DType>,
}

/// A float's linear form, but for its slopes.
#[derive(Clone, Copy, Default)]
struct Linear {
    centre: f64,
    /// The error that does not come linearly from the inputs.
    rest: f64,
    /// The whole error.
    radius: f64,
}

impl Linear {
    fn enclosing(float: &Float) -> Linear {
        let radius = float.high / 2.0 - float.low / 2.0;
        Linear { centre: float.low + radius, rest: radius, radius }
    }
}

/// Slots hold the left state, the right state, the constants and then the steps.
#[derive(Clone)]
pub struct Body {
    inputs: usize,
    /// For each constant, its place in the reducer's list.
    constants: Vec<usize>,
    steps: Vec<Step>,
    results: Vec<usize>,
    values: Vec<Estimate>,
    linear: Vec<Linear>,
    /// For each slot, its derivative by each input.
    slopes: Vec<f64>,
}

impl Body {
    /// A fold becomes that of a tile of two. What it reads from outside is added to `constants`.
    pub fn new(context: &Context, roots: &[NodeId], constants: &mut Vec<NodeId>) -> Body {
        let (graph, width) = (context.graph, roots.len());
        let inside = |id| matches!(graph.node(id), Node::Apply(..) | Node::Across(..));
        let nodes = graph.reachable_through(roots.iter().copied(), inside);
        let is_constant = |id: NodeId| !inside(id) && !matches!(graph.node(id), Node::State { .. });
        let first_constant = constants.len();
        constants.extend(nodes.iter().filter(|&&id| is_constant(id)));
        let outer = &constants[first_constant..];
        // A node has a slot for each state of the tile.
        let mut slots: FxHashMap<NodeId, [usize; 2]> =
            outer.iter().enumerate().map(|(index, &id)| (id, [2 * width + index; 2])).collect();
        let mut steps = Vec::new();
        let mut emit = |operation: Operation, operands: [usize; 3]| {
            steps.push(Step { operation, operands, rounds_to: rounds_to(&operation) });
            2 * width + outer.len() + steps.len() - 1
        };
        for id in nodes {
            let pair = match graph.node(id) {
                Node::State { side: Side::Left, component, .. } => [*component; 2],
                Node::State { side: Side::Right, component, .. } => [width + component; 2],
                Node::State { side: Side::Tile, component, .. } => [*component, width + component],
                Node::Across(op, value) => {
                    let [left, right] = slots[value];
                    [emit(Operation::plain(*op, graph.type_of(id)), [left, right, right]); 2]
                }
                Node::Apply(op, operands) => {
                    let operation = context.operation(id, *op, operands);
                    let [left, right] = [0, 1].map(|side| padded(operands).map(|it| slots[&it][side]));
                    let first = emit(operation, left);
                    [first, if left == right { first } else { emit(operation, right) }]
                }
                _ => continue,
            };
            slots.insert(id, pair);
        }
        let count = 2 * width + outer.len() + steps.len();
        let mut slopes = vec![0.0; count * 2 * width];
        (0..2 * width).for_each(|input| slopes[input * 2 * width + input] = 1.0);
        Body {
            inputs: 2 * width,
            constants: (first_constant..constants.len()).collect(),
            steps,
            results: roots.iter().map(|root| slots[root][0]).collect(),
            values: vec![Estimate::Int(Int::exact(0)); count],
            linear: vec![Linear::default(); count],
            slopes,
        }
    }

    pub fn bind(&mut self, constant: impl Fn(usize) -> Estimate) {
        for (slot, &index) in (self.inputs..).zip(&self.constants) {
            self.values[slot] = constant(index);
            if let Estimate::Float(float) = &self.values[slot] {
                self.linear[slot] = Linear::enclosing(float);
            }
        }
    }

    /// Whether each component of the result can carry a rounding error made here.
    pub fn rounding_components(&self) -> Vec<bool> {
        let mut rounds = vec![false; self.inputs + self.constants.len()];
        for Step { operation, operands, rounds_to } in &self.steps {
            let gives_float = match operation.op {
                Op::Eq | Op::Ne | Op::Lt | Op::Le => false,
                Op::Cast(to) | Op::Bitcast(to) => to.is_float(),
                _ => operation.ty.is_float(),
            };
            rounds.push(gives_float && (rounds_to.is_some() || operands.iter().any(|&it| rounds[it])));
        }
        self.results.iter().map(|&slot| rounds[slot]).collect()
    }

    /// Runs on the left state followed by the right one, counting each rounding `weight` times over.
    pub fn run(&mut self, states: impl Iterator<Item = Estimate>, weight: f64) {
        for (slot, input) in states.enumerate() {
            self.values[slot] = input;
            self.linear[slot] = match &input {
                Estimate::Float(float) if float.is_finite() => {
                    Linear { rest: 0.0, ..Linear::enclosing(float) }
                }
                _ => Linear::default(),
            };
        }
        for index in 0..self.steps.len() {
            let (step, slot) = (&self.steps[index], self.inputs + self.constants.len() + index);
            let [a, b, c] = step.operands;
            self.values[slot] = step.operation.apply(&self.values[a], &self.values[b], &self.values[c]);
            if let Estimate::Float(range) = self.values[slot] {
                self.values[slot] = Estimate::Float(self.refine(index, slot, range, weight));
            }
        }
    }

    pub fn result(&self, component: usize) -> Estimate {
        self.values[self.results[component]]
    }

    /// The part of a finite result's error that the inputs' errors do not account for.
    pub fn own_error(&self, component: usize) -> f64 {
        self.linear[self.results[component]].rest
    }

    /// A result's derivatives by the same component of the left and right states.
    pub fn own_slopes(&self, component: usize) -> [f64; 2] {
        let row = self.results[component] * self.inputs;
        [self.slopes[row + component], self.slopes[row + self.inputs / 2 + component]]
    }

    fn refine(&mut self, index: usize, slot: usize, mut range: Float, weight: f64) -> Float {
        let step = &self.steps[index];
        let error = if range.has_numbers() { weight * self.rounding(step, &range) } else { 0.0 };
        if error > 0.0 {
            range = if error.is_finite() { range.widened(error) } else { Float::undetermined(range.value) };
        }
        let (operands, expansion) = (step.operands, if range.is_finite() { self.expand(step) } else { None });
        let (earlier, row) = self.slopes.split_at_mut(slot * self.inputs);
        let row = &mut row[..self.inputs];
        row.fill(0.0);
        self.linear[slot] = Linear::enclosing(&range);
        let Some((centre, partials, curvature)) = expansion else { return range };
        let mut rest = curvature + error;
        for (operand, partial) in operands.into_iter().zip(partials).filter(|&(_, partial)| partial != 0.0) {
            rest += partial.abs() * self.linear[operand].rest;
            let slopes = &earlier[operand * self.inputs..];
            row.iter_mut().zip(slopes).for_each(|(slope, inner)| *slope += partial * inner);
        }
        let radius =
            rest + row.iter().zip(&self.linear).map(|(slope, it)| slope.abs() * it.radius).sum::<f64>();
        if !(centre + radius).is_finite() {
            row.fill(0.0);
            return range;
        }
        self.linear[slot] = Linear { centre, rest, radius };
        if error > 0.0 || radius == 0.0 {
            range.low = (centre - radius).clamp(range.low, range.high);
            range.high = (centre + radius).clamp(range.low, range.high);
        }
        range
    }

    /// The error of one execution of a step.
    fn rounding(&self, step: &Step, result: &Float) -> f64 {
        let Some(dtype) = step.rounds_to else { return 0.0 };
        let size = result.magnitude();
        let format = Format::of(dtype.widened());
        match approximation(&step.operation) {
            _ if size == 0.0 || (size.is_infinite() && result.low == result.high) => 0.0,
            _ if size.is_infinite() => f64::INFINITY,
            Some((function, form)) => {
                let [a, b, _] = step.operands.map(|operand| self.linear[operand].centre);
                function.error_bound(form, a, b, size)
            }
            None => match dtype {
                DType::F4E2M1X2 | DType::F8E8M0 => size / 2.0,
                DType::F8E5M2 => size / 8.0,
                DType::F8E4M3 => size / 16.0,
                DType::BF16 => size / 256.0,
                DType::F16 => size / 2048.0,
                _ => size.max(2.0 * format.smallest_normal) * format.unit,
            },
        }
    }

    /// A step's value and partial derivatives at its operands' centres, and the most that they miss.
    fn expand(&self, step: &Step) -> Option<(f64, [f64; 3], f64)> {
        let [a, b, c] = step.operands.map(|operand| self.linear[operand]);
        let range = |operand: usize| self.values[step.operands[operand]].float();
        let copy = |operand: usize, sign: f64| {
            let partials = [0, 1, 2].map(|other| if other == operand { sign } else { 0.0 });
            Some((sign * [a, b, c][operand].centre, partials, 0.0))
        };
        let is_finite = |slot: &usize| matches!(&self.values[*slot], Estimate::Float(it) if it.is_finite());
        match step.operation.op {
            Op::Select => {
                let condition = self.values[step.operands[0]].int();
                if condition.is_exact() { copy(if condition.value != 0 { 1 } else { 2 }, 1.0) } else { None }
            }
            op @ (Op::Min | Op::Max) if range(0).high <= range(1).low => {
                copy(usize::from(op == Op::Max), 1.0)
            }
            op @ (Op::Min | Op::Max) if range(1).high <= range(0).low => {
                copy(usize::from(op == Op::Min), 1.0)
            }
            _ if !step.operands.iter().all(is_finite) => None,
            Op::Cast(_) => copy(0, 1.0),
            Op::Neg => copy(0, -1.0),
            Op::Abs if range(0).low >= 0.0 => copy(0, 1.0),
            Op::Abs if range(0).high <= 0.0 => copy(0, -1.0),
            Op::Add => Some((a.centre + b.centre, [1.0, 1.0, 0.0], 0.0)),
            Op::Sub => Some((a.centre - b.centre, [1.0, -1.0, 0.0], 0.0)),
            Op::Mul => Some((a.centre * b.centre, [b.centre, a.centre, 0.0], a.radius * b.radius)),
            Op::Fma => Some((a.centre * b.centre + c.centre, [b.centre, a.centre, 1.0], a.radius * b.radius)),
            Op::Div | Op::Math(Function::Div) if b.centre.abs() > b.radius => {
                let (quotient, size) = (a.centre / b.centre, b.centre.abs());
                let curvature = (a.radius + quotient.abs() * b.radius) / size * b.radius / (size - b.radius);
                Some((quotient, [b.centre.recip(), -quotient / b.centre, 0.0], curvature))
            }
            Op::Math(Function::Div | Function::Pow | Function::Sin | Function::Cos) => None,
            Op::Math(monotone) if a.radius > 0.0 => {
                let size = a.centre.abs();
                let h = a.radius.max(DIFFERENCE_STEP * size.min(1.0)).max(LEAST_RELATIVE_STEP * size);
                let [below, at, above] =
                    [-h, 0.0, h].map(|offset| true_value(monotone, a.centre + offset, 0.0));
                let curvature = ((above - at) - (at - below)).abs() * (a.radius / h);
                Some((at, [(above - below) / (2.0 * h), 0.0, 0.0], curvature))
            }
            _ => None,
        }
    }
}

fn rounds_to(operation: &Operation) -> Option<DType> {
    match operation.op {
        _ if !operation.ty.is_float() => None,
        Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Fma | Op::Math(_) => Some(operation.ty.dtype()),
        Op::Cast(to) if to.is_float() && to.bits() < operation.ty.bits() => Some(to.dtype()),
        Op::RoundTo(dtype) => Some(dtype),
        _ => None,
    }
}
