//! How each f32 division is done. One that feeds a rounding is correctly rounded, since there an error of one ulp
//! can become a whole step. Any other that is done for each element multiplies by an approximate reciprocal.

use rustc_hash::FxHashSet;
use warpfold_ir::graph::{Graph, NamedOp, Node, NodeId, Store};
use warpfold_ir::scalar::{Function, Op, Type};

use crate::term::{self, Term};

/// A divisor is scaled into the range between these, where its reciprocal is normal and remainders are exact.
const LEAST_DIVISOR_POWER: i32 = -70;
const GREATEST_DIVISOR_POWER: i32 = 124;

/// Whether it is an op that turns a float into an integer or a coarse float.
fn saturates(graph: &Graph, id: NodeId) -> bool {
    match *graph.node(id) {
        Node::Apply(Op::Cast(to), ref from) => to.is_integer() && graph.type_of(from[0]).is_float(),
        Node::Apply(Op::RoundTo(dtype) | Op::Encode(dtype), _) => dtype.is_coarse(),
        _ => false,
    }
}

fn stores_coarsely(graph: &Graph, store: &Store) -> bool {
    graph.tensors[store.tensor].dtype.is_coarse()
}

/// A division of reduced values, as in a mean, happens once a row and stays exact too.
pub(crate) fn use_fast_division(graph: &mut Graph) {
    let rounds = |&id: &NodeId| {
        saturates(graph, id)
            || matches!(graph.node(id), Node::Apply(Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven, _))
    };
    let stored = graph.stores.iter().filter(|store| stores_coarsely(graph, store)).map(|store| store.value);
    let roundings = graph.live_nodes().into_iter().filter(rounds).chain(stored);
    let feeds_rounding: FxHashSet<NodeId> = graph.reachable(roundings).into_iter().collect();

    // A row's count is no element, though it may be loaded.
    let ends: FxHashSet<NodeId> = graph
        .live_nodes()
        .into_iter()
        .filter_map(|id| graph.span_of(id))
        .flat_map(|span| [span.start, span.end])
        .collect();
    let mut per_element: FxHashSet<NodeId> = FxHashSet::default();
    graph.rewrite_stores(|graph, old, id| {
        let is_per_element = match graph.node(old) {
            _ if ends.contains(&old) => false,
            Node::Load { .. } | Node::Index(_) => !graph.axes_of(old).is_empty(),
            Node::Named(at) if at.op == NamedOp::At => {
                !graph.axes_of(old).is_empty() && per_element.contains(&at.body())
            }
            Node::State { .. } | Node::Across(..) => true,
            Node::Apply(_, operands) => operands.iter().any(|operand| per_element.contains(operand)),
            _ => false,
        };
        if is_per_element {
            per_element.insert(old);
        }
        match graph.node(id).clone() {
            Node::Apply(Op::Div, operands)
                if is_per_element && graph.type_of(id) == Type::F32 && !feeds_rounding.contains(&old) =>
            {
                graph.apply(Op::Math(Function::Div), &operands)
            }
            _ => id,
        }
    });
}

/// Lets correctly rounded divisions by one value share its reciprocal, where they only lead to an integer or a
/// coarse float. The last bit of a quotient under 2^-24 or near overflow may then be wrong, and cannot show.
pub(crate) fn share_exact_reciprocals(graph: &mut Graph) {
    let stores = graph.stores.iter().filter(|store| !stores_coarsely(graph, store));
    let mut shows: FxHashSet<NodeId> = stores.map(|store| store.value).collect();
    for id in graph.live_nodes().into_iter().rev() {
        use Op::*;
        let passes_on = matches!(
            graph.node(id),
            Node::Apply(Neg | Abs | Min | Max | Add | Sub | Select | RoundEven | Trunc, _)
        );
        let hides = saturates(graph, id) || (passes_on && !shows.contains(&id));
        if !hides {
            shows.extend(graph.operands(id));
        }
    }
    graph.rewrite_stores(|graph, old, id| match graph.node(id).clone() {
        Node::Apply(Op::Div, operands)
            if graph.type_of(id) == Type::F32
                && !shows.contains(&old)
                && graph.axes_of(operands[1]) != graph.axes_of(id) =>
        {
            term::write(graph, operands[0], |a| corrected_quotient(a, a.sibling(operands[1])).id)
        }
        _ => id,
    });
}

/// A product with the correctly rounded reciprocal, corrected once by its exact remainder, is the correctly
/// rounded quotient (Markstein; Brisebarre, Muller and Raina).
fn corrected_quotient<'g>(a: Term<'g>, b: Term<'g>) -> Term<'g> {
    let [least, greatest] = [LEAST_DIVISOR_POWER, GREATEST_DIVISOR_POWER].map(|power| 2f64.powi(power));
    let scale = b.abs().gt(greatest).select(b.like(1.0 / 16.0), 1.0);
    let scale = b.abs().lt(least).select(b.like(least.recip()), scale);
    // With a positive divisor, a zero keeps its sign through the correction.
    let scale = b.lt(0.0).select(-scale, scale);
    let (a, b) = (a * scale, b * scale);
    let reciprocal = b.like(1.0) / b;
    let estimate = a * reciprocal;
    let excess = estimate.apply(Op::Fma, &[b, -a]);
    let corrected = excess.apply(Op::Fma, &[-reciprocal, estimate]);
    // An infinity or a zero divisor has no remainder, and needs none.
    corrected.is_nan().select(estimate, corrected)
}
