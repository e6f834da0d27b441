//! Readies the stores that write only some elements.

use warpfold_ir::graph::{Graph, Node, NodeId, Operands, Placing, Role, Storage, Store, TensorId};
use warpfold_ir::scalar::Op;

use super::stash::Stash;
use crate::term;

/// Such a store to an inout waits until nothing reads that. So what it takes from any of those is stored first.
pub(super) fn read_first(graph: &mut Graph) {
    let is_placed = |graph: &Graph, store: &Store| matches!(graph.node(store.value), Node::Placed { .. });
    let in_place =
        graph.stores.iter().filter(|it| is_placed(graph, it) && graph.tensors[it.tensor].role == Role::InOut);
    let (tensors, stash): (Vec<TensorId>, _) = (in_place.map(|it| it.tensor).collect(), Stash::default());
    for number in (0..graph.stores.len()).filter(|_| !tensors.is_empty()) {
        let Store { tensor, value } = graph.stores[number];
        let Node::Placed { value, indices, placing } = graph.node(value).clone() else { continue };
        let mut stored = |id: NodeId| {
            let reads = graph
                .reachable([id])
                .iter()
                .any(|&it| graph.tensor_of(it).is_some_and(|it| tensors.contains(&it)));
            if reads && tensors.contains(&tensor) {
                term::write(graph, id, |it| stash.kept(it, &[]).id)
            } else {
                id
            }
        };
        let placed = Node::Placed {
            value: stored(value),
            indices: indices.into_iter().map(stored).collect(),
            placing,
        };
        graph.stores[number].value = graph.add(placed);
    }
    stash.finish(graph);
}

/// Where an output is no more than a function of each slot that values were placed in, places that in the output itself.
pub(super) fn forward(graph: &mut Graph) {
    for number in 0..graph.stores.len() {
        let placed = forwarded(graph, graph.stores[number]);
        graph.stores[number].value = placed.unwrap_or(graph.stores[number].value);
    }
    let read: Vec<TensorId> = graph.live_nodes().into_iter().filter_map(|id| graph.tensor_of(id)).collect();
    graph.stores.retain(|store| {
        let tensor = &graph.tensors[store.tensor];
        tensor.role != Role::Scratch || tensor.storage != Storage::Strided || read.contains(&store.tensor)
    });
}

fn forwarded(graph: &mut Graph, store: Store) -> Option<NodeId> {
    let tensor = Some(graph.tensors[store.tensor].clone()).filter(|it| it.role == Role::Output)?;
    let nodes = graph.reachable_through([store.value], |id| is_plain(graph, id));
    let mut sources =
        nodes.iter().filter(|&&id| !matches!(graph.node(id), Node::Constant(_)) && !is_plain(graph, id));
    let (&load, None) = (sources.next()?, sources.next()) else { return None };
    let Node::Load { tensor: slots, indices: read, .. } = graph.node(load).clone() else { return None };
    let source =
        graph.stores.iter().find(|it| it.tensor == slots && graph.tensors[slots].role == Role::Scratch)?;
    let Node::Placed { value, indices: written, placing } = graph.node(source.value).clone() else {
        return None;
    };
    let slot = graph.tensors[slots].dims.iter().position(|dim| dim.axes.is_empty())?;
    let dim = tensor
        .dims
        .iter()
        .position(|dim| graph.as_position(read[slot]).is_some_and(|axes| axes == dim.axes))?;
    let is_own = |at: usize| at == slot || read[at] == written[at];
    let is_whole = graph.axes_of(load) == tensor.axes()
        && graph.tensors[slots].dims[slot].length == graph.numel(tensor.dims[dim].axes.clone());
    (is_whole && (0..read.len()).all(is_own) && placing == Placing::Scattered).then_some(())?;

    let mut indices: Operands = tensor.dims.iter().map(|dim| graph.flat_index(&dim.axes)).collect();
    indices[dim] = written[slot];
    let value = graph.rewrite(&[store.value], |_, old, id| if old == load { value } else { id })[0];
    Some(graph.add(Node::Placed { value, indices, placing }))
}

fn is_plain(graph: &Graph, id: NodeId) -> bool {
    matches!(graph.node(id), Node::Apply(op, _) if !matches!(op, Op::Math(_)))
}
