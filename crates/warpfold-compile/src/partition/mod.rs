//! Cuts a graph into regions, one a launch.
//!
//! The graph's stores are the [`Work`] still to do. A few [`Cut`]s each take a region off its front, and leave the rest
//! to read that region's results from memory. So the partitions of a program form a tree, which the search walks. No
//! cut depends on a schedule, and each makes progress, so any graph compiles.
//!
//! A split is a rewrite of the graph: the region stores partial states along an axis of parts, and the rest gains an
//! ordinary reduction over that axis. So the launch that finishes a split needs no code of its own.

mod cut;
mod frame;
mod in_place;
mod order;
mod selection;

use warpfold_ir::graph::{
    Axis, AxisId, AxisSet, Graph, Node, NodeId, ReductionId, Role, Storage, Store, TensorId,
};

pub(crate) use cut::Cut;
use frame::Frames;
use order::memory_order;
use selection::Selection;

use crate::region::Setting;

/// What is left of a program.
#[derive(Clone)]
pub(crate) struct Work {
    pub graph: Graph,
    /// The axis of the parts that a split has left. The next launches must finish them.
    finishing: Option<AxisId>,
    /// The axis that the next split's parts lie along, and the one after that.
    parts_axes: Option<[AxisId; 2]>,
    /// The axes of the reductions that a launch has computed, and that were too large to store. Each rank folds all the ranks, so
    /// their axis is one from the start.
    recomputed: AxisSet,
    /// The tensors that the last launches touched.
    pub warm: Vec<TensorId>,
}

impl Work {
    pub fn new(program: &Graph) -> Work {
        let (mut graph, mut known) = (program.without_nodes(), Default::default());
        graph.import(program, program.stores.iter().map(|store| store.value), &mut known);
        graph.stores = program.stores.clone();
        graph.stores.iter_mut().for_each(|store| store.value = known[&store.value]);
        let parts_axes = (graph.axes.len() + 2 <= AxisSet::CAPACITY)
            .then(|| [(); 2].map(|()| graph.axes.push(Axis { name: "parts".into(), length: 1.into() })));
        Work { recomputed: graph.axes_of_ranks(), graph, finishing: None, parts_axes, warm: Vec::new() }
    }

    /// A measure that every cut lowers, and that is zero once nothing is left.
    pub fn remaining(&self) -> usize {
        let graph = &self.graph;
        let reductions = reductions_among(graph, &graph.live_nodes());
        let of_reductions = reductions.into_iter().map(|id| if self.finishes(id) { 1 } else { 2 });
        let of_stores =
            graph.stores.iter().map(|store| if in_place::is_copy_back(graph, store) { 1 } else { 2 });
        of_reductions.chain(of_stores).sum()
    }

    /// The ways to take the next launch off, the likeliest first. Some schedule suits at least one.
    pub fn cuts(&self, setting: &Setting) -> Vec<Cut> {
        let live = self.graph.live_nodes();
        let frames = Frames::of(self, setting, &live);
        let mut selections: Vec<Selection> = Vec::new();
        for &intake in &frames.all {
            let selection = Selection::of(self, setting, &live, frames.lead, intake);
            selections.extend(selection.filter(|new| !selections.contains(new)));
        }
        Cut::all(self, setting, &selections)
    }

    fn finishes(&self, id: ReductionId) -> bool {
        self.finishing.is_some_and(|parts| self.graph.reduction(id).axes.contains(&parts))
    }

    /// Whether a node reads scratch memory that is yet to be written, or overwrites elements that may yet be read.
    fn must_wait(&self, id: NodeId) -> bool {
        let graph = &self.graph;
        match *graph.node(id) {
            Node::Load { tensor, .. } => {
                let fills = |store: &Store| match graph.tensors[tensor].storage {
                    Storage::Received(round) => graph.tensors[store.tensor].storage == Storage::Sent(round),
                    _ => store.tensor == tensor,
                };
                graph.tensors[tensor].role == Role::Scratch && graph.stores.iter().any(fills)
            }
            Node::Placed { .. } => {
                let mut own = graph
                    .stores
                    .iter()
                    .filter(|it| it.value == id && graph.tensors[it.tensor].role == Role::InOut);
                own.any(|store| in_place::is_read(graph, &graph.live_nodes(), store.tensor))
            }
            _ => false,
        }
    }
}

fn reductions_among(graph: &Graph, nodes: &[NodeId]) -> Vec<ReductionId> {
    let mut reductions: Vec<ReductionId> = nodes.iter().filter_map(|&id| graph.reduction_of(id)).collect();
    reductions.sort();
    reductions.dedup();
    reductions
}
