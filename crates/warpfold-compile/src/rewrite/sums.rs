//! What the rewrites that save a pass have in common: they find sums and means of floats, and put other nodes in their place.

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{Graph, NamedOp, Node, NodeId, Over, Storage, TensorId};
use warpfold_ir::scalar::Op;
use warpfold_size::Facts;

use super::plain_reduction;
use crate::term::Term;

/// A row this short stays in registers, where a further pass costs less than a wider state.
const SHORT_ROW: i64 = 64;
/// So may one this long, and no longer. That is worth it if a later pass needs the same terms anyway.
pub(crate) const HELD_ROW: i64 = 16384;

pub(super) struct Sum {
    pub id: NodeId,
    pub term: NodeId,
    pub over: Over,
    is_mean: bool,
}

impl Sum {
    pub fn of(graph: &Graph, id: NodeId) -> Option<Sum> {
        let (term, is_mean) = match graph.node(id) {
            Node::Named(it) if it.op == NamedOp::Mean => (it.body(), true),
            _ => (plain_reduction(graph, id, Op::Add)?.elements[0], false),
        };
        let over = graph.over(id);
        (graph.type_of(term).is_float() && !over.axes.is_empty()).then_some(Sum { id, term, over, is_mean })
    }

    /// Its value, given the total of its terms if it has any.
    pub fn finish<'g>(&self, total: Term<'g>) -> Term<'g> {
        let count = total.count(&self.over);
        let total = count.eq(0).select(total.like(0.0), total);
        if self.is_mean { total / count.cast(total.ty()) } else { total }
    }

    /// Whether one pass pays. `is_shared` says that some other work needs what its terms are made of.
    pub fn is_worth_a_state(&self, graph: &Graph, facts: &Facts, is_shared: bool) -> bool {
        let numel = facts.interval(&graph.numel(self.over.axes.iter().copied()));
        // The axis of segments has the whole batch, which must not decide a row's algorithm.
        self.over.span.is_some_and(|span| span.owner.is_some())
            || !numel.within(0, if is_shared { HELD_ROW } else { SHORT_ROW })
    }
}

/// What the stores need, other than for the terms of these sums.
pub(super) fn needed_without(graph: &Graph, sums: &FxHashSet<NodeId>) -> FxHashSet<NodeId> {
    let stored = graph.stores.iter().map(|store| store.value);
    graph.reachable_through(stored, |id| !sums.contains(&id)).into_iter().collect()
}

/// What some nodes need, through collectives too: a gathered state waits for all that is sent with it.
pub(super) fn needed_by(graph: &Graph, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
    let (needed, storage) = (graph.reachable(roots), |tensor: TensorId| graph.tensors[tensor].storage);
    let round = |&id: &NodeId| {
        if let Storage::Received(round) = storage(graph.tensor_of(id)?) { Some(round) } else { None }
    };
    let Some(last) = needed.iter().filter_map(round).max() else { return needed };
    let sent =
        graph.stores.iter().filter(|it| matches!(storage(it.tensor), Storage::Sent(round) if round <= last));
    graph.reachable(needed.into_iter().chain(sent.map(|it| it.value)))
}

/// Whether any of `roots` needs one of `others`.
pub(super) fn depends_on(graph: &Graph, roots: impl IntoIterator<Item = NodeId>, others: &[NodeId]) -> bool {
    needed_by(graph, roots).iter().any(|id| others.contains(id))
}

/// Puts new nodes in the place of old ones, everywhere. The new ones must need none of the old.
pub(super) fn replace(graph: &mut Graph, new: &FxHashMap<NodeId, NodeId>) {
    graph.rewrite_stores(|_, old, id| new.get(&old).copied().unwrap_or(id));
}
