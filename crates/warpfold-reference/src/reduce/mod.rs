//! Reduces a row to a range that holds for every legal order of combining.
//!
//! A component that is just one op on its two selves has a closed-form bound, in [`sum`] and [`product`].
//! Any other takes the general analysis in [`tree`].

mod body;
mod halves;
mod one_pass;
mod product;
mod sum;
mod tree;

use std::ops::Range;

use warpfold_ir::graph::{Graph, Node, NodeId, Reduction, Side};
use warpfold_ir::scalar::{Function, Op, Type};

pub use self::one_pass::RowSum;
use self::product::Product;
pub use self::sum::{Compensated, Sum};
use self::tree::Tree;
use crate::estimate::{Estimate, Format, Operation};
use crate::evaluator::{Context, Outcome, Reducer};
use crate::tape::Tape;

/// What a long chain of roundings comes to on ordinary data, where they fall either way.
pub const ORDINARY_CHAIN: u64 = 8;
/// The rescalings of a term that a chain can add to its combines, by folds and identities.
const FURTHER_RESCALINGS: u64 = 4;
/// A thread may combine this many values in a row before it starts a level above them.
const RUN: u64 = 256;
/// Further combines, for the trees over lanes, warps and blocks.
const TREE_COMBINES: u64 = 64;

/// The most combines that one of `count` elements may pass through, not counting those with the identity.
pub fn longest_chain(count: u64) -> u64 {
    let last = count.saturating_sub(1);
    let levels = (u64::BITS - last.leading_zeros()).div_ceil(RUN.ilog2());
    last.min(RUN * u64::from(levels) + TREE_COMBINES)
}

/// The roundings that a term of a sum of `exp(x - max)` can take from being rescaled, at each combine.
pub fn rescalings(context: &Context, ty: Type, count: u64) -> f64 {
    let exp =
        Function::Exp.error_bound(ty.math_form(context.call.precise), 0.0, 0.0, 1.0) / Format::of(ty).unit;
    // On ordinary data the maximum seldom rises, and the errors of the rest fall either way.
    let chain = longest_chain(count).min(if context.call.sharp { 4 * ORDINARY_CHAIN } else { u64::MAX });
    // The factors' arguments add up to a term's own, whose weighted mean size is at most ln(count).
    (chain + FURTHER_RESCALINGS) as f64 * (1.0 + exp) + 3.0 * (count.max(1) as f64).ln()
}

/// The running state of a component that is one op.
#[derive(Clone)]
enum Simple {
    Sum(Box<RowSum>),
    Product(Product),
    /// An op that never rounds, so any order gives one answer.
    Exact(Operation, Option<Estimate>),
}

#[derive(Clone)]
pub struct MonoidReducer {
    count: u64,
    /// The identity, and then whatever else the monoid reads from outside itself.
    constants: Vec<NodeId>,
    identity: Vec<Estimate>,
    fresh: Vec<Option<Simple>>,
    simple: Vec<Option<Simple>>,
    tree: Option<Tree>,
}

impl MonoidReducer {
    pub fn new(context: &Context, reduction: &Reduction, count: u64) -> MonoidReducer {
        let graph = context.graph;

        let simple = |(component, &element): (usize, &NodeId)| {
            let ty = graph.type_of(element);
            Some(match lone_op(graph, reduction.monoid.combine[component], component)? {
                Op::Add if ty.is_float() => {
                    let is_alone = is_plain_sum(graph, reduction) && reduction.prefix.is_none();
                    Simple::Sum(Box::new(RowSum::new(context, element, &reduction.axes, count, is_alone)))
                }
                Op::Mul if ty.is_float() => Simple::Product(Product::new(ty, count, context.call.sharp)),
                op => Simple::Exact(Operation::plain(op, ty), None),
            })
        };
        let fresh: Vec<Option<Simple>> = reduction.elements.iter().enumerate().map(simple).collect();
        let is_simple: Vec<bool> = fresh.iter().map(Option::is_some).collect();
        let mut constants = reduction.monoid.identity.clone();
        let tree = is_simple
            .contains(&false)
            .then(|| Tree::new(context, reduction, count, &is_simple, &mut constants));
        MonoidReducer { count, constants, identity: Vec::new(), simple: fresh.clone(), fresh, tree }
    }

    /// That of the elements so far. The identity is left out where there are any, so that a false one shows as a mismatch.
    pub fn state(&mut self, is_empty: bool) -> Vec<Estimate> {
        if is_empty {
            return self.identity.clone();
        }
        let general = self.tree.as_mut().map(|tree| tree.state(&self.identity)).unwrap_or_default();
        let result = self.simple.iter().enumerate().map(|(component, simple)| match simple {
            Some(Simple::Sum(sum)) => Estimate::Float(sum.finish(self.identity[component].float(), 1.0)),
            Some(Simple::Product(product)) => Estimate::Float(product.finish()),
            Some(Simple::Exact(_, state)) => state.expect("the row has elements"),
            None => general[component],
        });
        result.collect()
    }
}

impl Reducer for MonoidReducer {
    fn constants(&self) -> &[NodeId] {
        &self.constants
    }

    fn further_elements(&self) -> &[NodeId] {
        if let [Some(Simple::Sum(sum))] = &self.fresh[..] { &sum.factors } else { &[] }
    }

    fn bind(&mut self, constant: &dyn Fn(usize) -> Estimate) {
        self.identity = (0..self.fresh.len()).map(constant).collect();
        if let Some(tree) = &mut self.tree {
            tree.bind(&constant);
        }
    }

    fn push(&mut self, elements: &Tape, lanes: Range<usize>) {
        for (component, simple) in self.simple.iter_mut().enumerate() {
            let column = elements.root(component);
            let column = lanes.clone().map(|lane| column.lane(lane));
            match simple {
                Some(Simple::Sum(sum)) => sum.push(elements, component, lanes.clone()),
                Some(Simple::Product(product)) => column.for_each(|element| product.push(element.float())),
                Some(Simple::Exact(operation, state)) => column.for_each(|element| {
                    *state =
                        Some(state.as_ref().map_or(*element, |it| operation.apply(it, element, element)));
                }),
                None => {}
            }
        }
        if let Some(tree) = &mut self.tree {
            lanes.for_each(|lane| tree.push(|component| *elements.root(component).lane(lane)));
        }
    }

    fn end_pass(&mut self) -> Option<Outcome> {
        let state = self.state(self.count == 0);
        self.simple.clone_from(&self.fresh);
        self.tree.iter_mut().for_each(Tree::clear);
        Some(Outcome::State(state.into()))
    }
}

/// The op, if `combined` is only a reducing op on the two sides' `component`.
fn lone_op(graph: &Graph, combined: NodeId, component: usize) -> Option<Op> {
    let Node::Apply(op, operands) = graph.node(combined) else { return None };
    let reads = |side: Side| {
        let state = Node::State { side, component, ty: graph.type_of(combined) };
        operands.iter().any(|&operand| *graph.node(operand) == state)
    };
    (op.is_reducing() && reads(Side::Left) && reads(Side::Right)).then_some(*op)
}

/// Whether a reduction whose first component is a sum has no other, and starts from zero.
fn is_plain_sum(graph: &Graph, reduction: &Reduction) -> bool {
    matches!(reduction.monoid.identity[..], [zero] if matches!(graph.node(zero), Node::Constant(it) if it.as_float() == 0.0))
}
