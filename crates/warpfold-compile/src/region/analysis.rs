//! All that is proved of a region before any schedule is thought of.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{AxisSet, Graph, Node, NodeId, Operands, ReductionId, Store, TensorId};
use warpfold_ir::scalar::Op;

use super::{Indexing, Operand, Region, Setting, steps};
use crate::rewrite::Limit;

/// Names an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Port {
    Load(NodeId),
    Store(TensorId),
}

/// What is known of one reduction.
pub(crate) struct Reducing {
    /// Whether each block leaves a partial state.
    pub is_split: bool,
    pub is_nonempty: bool,
    /// The one op that it applies, if that is all it does.
    pub op: Option<Op>,
    pub limit: Option<Limit>,
    /// The values from outside that its monoid reads.
    pub captured: Vec<NodeId>,
    /// The kept axes that each component really varies along. A softmax's maximum lacks those of the values that it weighs.
    pub varying: Vec<AxisSet>,
    /// Its components with its fold written out, if it has one. They tell what an element costs.
    pub in_steps: Option<Vec<NodeId>>,
}

pub(crate) struct Analysis {
    pub setting: Rc<Setting>,
    pub region: Region,
    pub indexing: Indexing,
    /// The region's stores with its reductions in steps, if that makes a difference.
    pub stores_in_steps: Option<Vec<Store>>,
    pub operands: FxHashMap<Port, Operand>,
    pub reductions: FxHashMap<ReductionId, Reducing>,
}

impl Analysis {
    pub fn new(setting: Rc<Setting>, mut region: Region) -> Analysis {
        let (graph, variant) = (&mut region.graph, &setting.variant);
        let is_partial = |store: &&Store| {
            region.split.is_some_and(|split| graph.tensors[store.tensor].axes().contains(split.parts))
        };
        let split: Vec<ReductionId> = graph
            .stores
            .iter()
            .filter(is_partial)
            .filter_map(|store| graph.reduction_of(store.value))
            .collect();
        let mut reductions = FxHashMap::default();
        let mut note_reductions = |graph: &mut Graph, nodes: &[NodeId]| {
            for id in nodes.iter().filter_map(|&id| graph.reduction_of(id)).collect::<Vec<_>>() {
                reductions
                    .entry(id)
                    .or_insert_with(|| Reducing::of(graph, &setting, id, split.contains(&id)));
            }
            reductions
                .iter()
                .filter(|(_, it)| it.has_steps())
                .map(|(&id, _)| id)
                .collect::<FxHashSet<ReductionId>>()
        };
        let mut roots: Vec<NodeId> = graph.stores.iter().map(|store| store.value).collect();
        let stepped = note_reductions(graph, &graph.live_nodes());
        let stores_in_steps = (!stepped.is_empty()).then(|| {
            let values = steps::rewrite(graph, &roots, |id| stepped.contains(&id));
            roots.extend(&values);
            graph
                .stores
                .iter()
                .zip(values)
                .map(|(store, value)| Store { value, ..*store })
                .collect::<Vec<Store>>()
        });
        let nodes = graph.reachable(roots);
        note_reductions(graph, &nodes);
        for (store, original) in stores_in_steps.iter().flatten().zip(&graph.stores) {
            if graph.reduction_of(original.value).is_some_and(|id| split.contains(&id)) {
                let id = graph.reduction_of(store.value).expect("a split reduction stays whole");
                reductions.get_mut(&id).expect("it was noted").is_split = true;
            }
        }

        let indexing = Indexing::new(graph, &variant.facts, &nodes);
        let loads = nodes.iter().filter_map(|&id| match graph.node(id) {
            Node::Load { tensor, indices, .. } => {
                Some((Port::Load(id), Operand::indexed(graph, variant, &indexing, *tensor, indices)))
            }
            _ => None,
        });
        let stores = graph.stores.iter().map(|it| {
            let operand = match graph.node(it.value) {
                Node::Placed { indices, .. } => {
                    Operand::indexed(graph, variant, &indexing, it.tensor, indices)
                }
                _ => Operand::whole(graph, variant, &indexing, it.tensor),
            };
            (Port::Store(it.tensor), operand)
        });
        let operands = loads.chain(stores).collect();
        Analysis { setting, region, indexing, stores_in_steps, operands, reductions }
    }

    pub fn graph(&self) -> &Graph {
        &self.region.graph
    }

    /// The nodes that a kernel needs the values of in order to compute one. Index maths that is a size needs none.
    pub fn inputs(&self, id: NodeId) -> Operands {
        let is_size = |id: &NodeId| self.indexing.size_of(*id).is_some();
        match self.graph().node(id) {
            _ if is_size(&id) => Operands::new(),
            Node::Apply(Op::Eq | Op::Ne | Op::Lt | Op::Le, operands) if operands.iter().all(is_size) => {
                Operands::new()
            }
            Node::Apply(_, operands) => operands.clone(),
            Node::Load { guard, .. } => {
                self.operands[&Port::Load(id)].checked.iter().map(|index| index.node).chain(*guard).collect()
            }
            Node::Reduced { component: 1.., .. } if let Some(scan) = self.graph().scan_of(id) => {
                Operands::from_slice(&[self.graph().first_component(scan)])
            }
            Node::Reduced { reduction, .. } => self.inputs_of_reduction(*reduction).collect(),
            _ => Operands::new(),
        }
    }

    /// What it writes, and then its checked indices.
    pub fn inputs_of_store(&self, store: &Store) -> Operands {
        let Node::Placed { value, indices, .. } = self.graph().node(store.value) else {
            return Operands::from_slice(&[store.value]);
        };
        let checked =
            self.operands[&Port::Store(store.tensor)].checked.iter().map(|index| indices[index.dim]);
        std::iter::once(*value).chain(checked).collect()
    }

    pub fn inputs_of_reduction(&self, id: ReductionId) -> impl Iterator<Item = NodeId> {
        let reduction = self.graph().reduction(id);
        reduction
            .elements
            .iter()
            .chain(&self.reductions[&id].captured)
            .copied()
            .chain(reduction.key.map(|key| key.index))
    }
}

impl Reducing {
    fn of(graph: &mut Graph, setting: &Setting, id: ReductionId, is_split: bool) -> Reducing {
        let reduction = graph.reduction(id);
        let numel = graph.numel(reduction.axes.iter().copied());
        Reducing {
            is_split,
            is_nonempty: setting.variant.facts.prove_le(&1.into(), &numel).is_proved(),
            op: steps::folding_op(graph, &reduction.monoid),
            limit: Limit::of(graph, reduction),
            captured: captured(graph, id),
            varying: varying(graph, id),
            in_steps: (reduction.monoid.fold.is_some() && reduction.key.is_none())
                .then(|| steps::in_steps(graph, id)),
        }
    }

    /// Whether the form of the region in steps has it written out.
    pub fn has_steps(&self) -> bool {
        self.in_steps.is_some() && self.op.is_none() && self.is_nonempty && !self.is_split
    }
}

fn captured(graph: &Graph, id: ReductionId) -> Vec<NodeId> {
    let is_of_body = |id: NodeId| matches!(graph.node(id), Node::Apply(..) | Node::Across(..));
    let mut nodes = graph.reachable_through(graph.reduction(id).monoid.nodes(), is_of_body);
    nodes.retain(|&id| !is_of_body(id) && !matches!(graph.node(id), Node::State { .. } | Node::Constant(_)));
    nodes
}

/// The kept axes that each component of a reduction varies along.
pub(crate) fn varying(graph: &Graph, id: ReductionId) -> Vec<AxisSet> {
    let reduction = graph.reduction(id);
    if reduction.key.is_some() {
        return vec![graph.kept_axes(id)];
    }
    let is_of_body = |id: NodeId| matches!(graph.node(id), Node::Apply(..) | Node::Across(..));
    let read_by = |component: usize| -> Vec<usize> {
        let roots = [Some(&reduction.monoid.combine), reduction.monoid.fold.as_ref()].into_iter().flatten();
        let nodes = graph.reachable_through(roots.map(|it| it[component]), is_of_body).into_iter();
        nodes
            .filter_map(|id| {
                if let Node::State { component, .. } = *graph.node(id) { Some(component) } else { None }
            })
            .collect()
    };
    let reads: Vec<Vec<usize>> = (0..reduction.elements.len()).map(read_by).collect();
    let mut axes: Vec<AxisSet> =
        reduction.elements.iter().map(|&id| graph.axes_of(id) - reduction.axis_set()).collect();
    loop {
        let wider: Vec<AxisSet> = reads
            .iter()
            .zip(&axes)
            .map(|(read, &own)| read.iter().fold(own, |all, &it| all | axes[it]))
            .collect();
        if wider == axes {
            return axes;
        }
        axes = wider;
    }
}
