//! Sees that every read of a tensor that is written in place finds its values from before the call.

use warpfold_ir::graph::{AxisSet, Graph, NodeId, Role, Store, TensorId};

/// What a launch must observe if its threads read elements that others then overwrite.
#[derive(Clone, Copy, Default)]
pub(super) struct Hazard {
    /// The readers and the writers differ along these axes, which must lie in one block or cluster.
    pub pinned: AxisSet,
    /// Those reads vary along these axes. They must all be made before the first write, so with no loop.
    pub held: AxisSet,
}

/// Whether a store copies a stand-in into its place. That waits for every store that reads the old values.
pub(super) fn is_copy_back(graph: &Graph, store: &Store) -> bool {
    let is_scratch = |tensor| graph.tensors[tensor].role == Role::Scratch;
    graph.tensors[store.tensor].role == Role::InOut
        && graph
            .tensor_of(store.value)
            .is_some_and(|it| is_scratch(it) && graph.tensors[it].name == graph.tensors[store.tensor].name)
}

pub(super) fn is_read_by_others(graph: &Graph, store: &Store) -> bool {
    let others = graph.stores.iter().filter(|other| *other != store).map(|other| other.value);
    graph.tensors[store.tensor].role == Role::InOut && is_read(graph, &graph.reachable(others), store.tensor)
}

pub(super) fn is_read(graph: &Graph, nodes: &[NodeId], tensor: TensorId) -> bool {
    nodes.iter().any(|&id| graph.tensor_of(id) == Some(tensor))
}

/// `None` where each element is read only by the thread that writes it. `axes` are all that the launch has.
pub(super) fn hazard(graph: &mut Graph, nodes: &[NodeId], axes: AxisSet, tensor: TensorId) -> Option<Hazard> {
    let own = graph.read(tensor);
    let (dims, lacking) = (&graph.tensors[tensor].dims, axes - graph.tensors[tensor].axes());
    let shared =
        nodes.iter().filter(|&&id| graph.tensor_of(id) == Some(tensor) && !(id == own && lacking.is_empty()));
    shared.fold(None, |hazard, &read| {
        let Hazard { pinned, held } = hazard.unwrap_or_default();
        let indices = graph.operands(read).into_iter().zip(graph.operands(own));
        let moved =
            indices.zip(dims).filter(|((index, own), _)| index != own).flat_map(|(_, dim)| dim.axes.clone());
        Some(Hazard { pinned: pinned | lacking | moved.collect(), held: held | graph.axes_of(read) })
    })
}
