//! Takes a rising function out of a maximum or a minimum: `max(tanh(x))` is `tanh(max(x))`, which needs one `tanh` for a row.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Graph, Node, NodeId};
use warpfold_ir::scalar::{Function, Op, Type};
use warpfold_size::Facts;

use super::arithmetic::count_uses;
use super::plain_reduction;
use crate::term;

/// An op of one varying operand that never falls as that rises, and gives NaN only for NaN.
struct Rising {
    id: NodeId,
    op: Op,
    factor: Option<NodeId>,
    operand: NodeId,
    is_odd: bool,
}

pub(crate) fn hoist_rising_functions(graph: &mut Graph, facts: &Facts) {
    let uses = count_uses(graph);
    graph.rewrite_stores(|graph, old, id| {
        let extremum = |op: Op| Some((op, plain_reduction(graph, old, op)?.elements[0]));
        let Some((op, element)) = extremum(Op::Max).or_else(|| extremum(Op::Min)) else { return id };
        let (over, count) = (graph.over(id), depth(graph, &uses, element));
        // A function would spoil the identity of an empty row.
        let is_nonempty = || facts.prove_le(&1.into(), &graph.numel(over.axes.iter().copied())).is_proved();
        if count == 0 || over.span.is_some() || !is_nonempty() {
            return id;
        }
        let (inner, is_magnitude) = under_abs(graph, graph.operands(id)[0]);
        let chain: Vec<Rising> = Rising::chain(graph, inner).take(count).collect();
        let Some(innermost) = chain.last() else { return id };
        term::write(graph, innermost.operand, |x| {
            let extremum = if is_magnitude { x.abs() } else { x }.total(op, &over);
            let outwards = chain.iter().rev();
            outwards
                .fold(extremum, |value, it| value.apply(it.op, it.factor.map(|it| x.sibling(it)).as_slice()))
                .id
        })
    });
}

/// How many ops to take out: those that nothing else needs. The outermost must be a function, since a product could then be fused.
fn depth(graph: &Graph, uses: &FxHashMap<NodeId, u32>, element: NodeId) -> usize {
    let (inner, is_magnitude) = under_abs(graph, element);
    if uses[&element] > 1 || !matches!(graph.node(inner), Node::Apply(Op::Math(_), _)) {
        return 0;
    }
    Rising::chain(graph, inner).take_while(|it| uses[&it.id] == 1 && (it.is_odd || !is_magnitude)).count()
}

fn under_abs(graph: &Graph, id: NodeId) -> (NodeId, bool) {
    if let Node::Apply(Op::Abs, of) = graph.node(id) { (of[0], true) } else { (id, false) }
}

impl Rising {
    /// Those that give a node, outermost first.
    fn chain(graph: &Graph, id: NodeId) -> impl Iterator<Item = Rising> {
        std::iter::successors(Rising::of(graph, id), |it| Rising::of(graph, it.operand))
    }

    fn of(graph: &Graph, id: NodeId) -> Option<Rising> {
        use Function::*;
        let Node::Apply(op, ref operands) = *graph.node(id) else { return None };
        let unary = |is_odd| Some(Rising { id, op, factor: None, operand: operands[0], is_odd });
        let is_positive = |&side: &usize| matches!(graph.node(operands[side]), Node::Constant(it) if it.as_float() > 0.0 && it.as_float().is_finite());
        match op {
            _ if !graph.type_of(operands[0]).is_float() => None,
            Op::Math(Tanh | Erf) | Op::Cast(Type::F64) => unary(true),
            Op::Math(Exp | Exp2 | Expm1 | Sigmoid) => unary(false),
            Op::Mul => (0..2).find(is_positive).map(|side| Rising {
                id,
                op,
                factor: Some(operands[side]),
                operand: operands[1 - side],
                is_odd: true,
            }),
            _ => None,
        }
    }
}
