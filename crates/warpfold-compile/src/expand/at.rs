//! Expands `at`, so that it gives the bits of the value that it reads.
//!
//! A copy of pointwise maths rounds as its original does. A copy of a reduction may combine in another order, so one that
//! is wanted at several indices is stored and read back. So is any scan or tally.

use rustc_hash::FxHashSet;
use warpfold_ir::graph::{AxisId, AxisSet, Graph, NamedOp, Node, NodeId, Room, Store};
use warpfold_size::Facts;

use super::is_storable;

const ROOM: Room = Room { nodes: usize::MAX, axes: AxisSet::CAPACITY };

/// Copies what each `at` reads, and gives the reduced values that now have several copies.
pub(super) fn copy(graph: &mut Graph) -> Vec<NodeId> {
    graph.substitute_indices(ROOM, |_| true).expect("the program was held to tighter limits")
}

pub(super) fn expand(mut graph: Graph, facts: &Facts) -> Graph {
    let is_tally = |id: NodeId| graph.reduction_of(id).is_some_and(|it| graph.reduction(it).key.is_some());
    let uncopied: Vec<NodeId> =
        graph.live_nodes().into_iter().filter(|&id| graph.scan_of(id).is_some() || is_tally(id)).collect();
    read_from_memory(&mut graph, &uncopied);
    let mut copied = graph.clone();
    let mut repeated = copy(&mut copied);
    repeated.retain(|&id| graph.reduction_of(id).is_some_and(|it| is_storable(&graph, facts, it)));
    if repeated.is_empty() {
        return copied;
    }
    read_from_memory(&mut graph, &repeated);
    copy(&mut graph);
    graph
}

fn read_from_memory(graph: &mut Graph, repeated: &[NodeId]) {
    let (mut rebuilt, mut stores) = (FxHashSet::default(), Vec::<Store>::new());
    graph.rewrite_stores(|graph, old, id| {
        rebuilt.extend(repeated.contains(&old).then_some(id));
        let Node::Named(mut at) = graph.node(id).clone() else { return id };
        debug_assert_eq!(at.op, NamedOp::At, "the others are expanded first");
        let own: AxisSet = at.over.iter().copied().collect();
        // A copied reduction gets a twin of each of its axes that the index varies along.
        let copied = graph.reachable_through([at.body()], |it| graph.axes_of(it).intersects(own));
        let copied =
            copied.into_iter().filter(|&it| graph.axes_of(it).intersects(own) && graph.scan_of(it).is_none());
        let bound: AxisSet = copied.flat_map(|it| graph.bound_axes(it).to_vec()).collect();
        let over = own | (bound & graph.axes_of(at.free[0]));
        // What is not copied must stay the same node, or a reduction in it would be made twice.
        let is_copied = |graph: &Graph, value: NodeId| graph.axes_of(value).intersects(over);
        let needed = graph
            .reachable_through([at.body()], |value| is_copied(graph, value) && !rebuilt.contains(&value));
        at.bound[0] = graph.rewrite(&[at.body()], |graph, value, inside| {
            if !is_copied(graph, value) || needed.binary_search(&value).is_err() {
                return value;
            }
            if !rebuilt.contains(&value) {
                return inside;
            }
            let tensor =
                stores.iter().find(|it| it.value == value).map(|it| it.tensor).unwrap_or_else(|| {
                    let axes: Vec<AxisId> = graph.axes_of(value).iter().collect();
                    let tensor = graph.add_scratch(graph.type_of(value).dtype(), &axes);
                    stores.push(Store { tensor, value });
                    tensor
                });
            graph.read(tensor)
        })[0];
        graph.add(Node::Named(at))
    });
    graph.stores.extend(stores);
}
