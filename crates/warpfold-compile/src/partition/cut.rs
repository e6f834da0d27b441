//! Makes a region of a selection, and rewrites the rest of the work to read its results from memory.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{
    AxisId, AxisSet, Graph, Node, NodeId, Reduction, ReductionId, Role, Storage, Store, Tensor, TensorId,
};
use warpfold_ir::scalar::Op;
use warpfold_size::Size;

use super::selection::Selection;
use super::{Work, in_place, memory_order, reductions_among};
use crate::expand::is_storable;
use crate::region::{Region, Setting, Split, parts_symbol, varying};
use crate::rewrite::Limit;

/// A value with this many loads or nodes in it is stored for later launches, so that their code does not keep growing.
const COSTLY_LOADS: usize = 12;
const COSTLY_NODES: usize = 128;

/// A launch, and what is left after it.
pub(crate) struct Cut {
    pub region: Region,
    rest: Work,
}

/// How the work is divided, in the nodes of its own graph.
struct Division<'a> {
    work: &'a Work,
    selection: &'a Selection,
    stores: Vec<Store>,
    /// All that the launch computes.
    nodes: Vec<NodeId>,
    /// Values that later launches read from scratch memory.
    handed: Vec<NodeId>,
    /// Values that they read from an output, which has them exactly.
    reread: Vec<Store>,
    /// All that they compute.
    later: Vec<NodeId>,
}

/// A reduction that a launch starts, with the axes that it leaves besides the parts, and where each component goes.
struct Partial {
    id: ReductionId,
    deferred: AxisSet,
    tensors: Vec<TensorId>,
}

impl Cut {
    /// For each selection that divides the work in a new way: its cut, and if its writes in place constrain that, one that writes
    /// to stand-ins and has them copied back.
    pub(super) fn all(work: &Work, setting: &Setting, selections: &[Selection]) -> Vec<Cut> {
        let (mut divisions, mut cuts): (Vec<Division>, Vec<Cut>) = Default::default();
        for division in selections.iter().map(|selection| Division::of(work, setting, selection)) {
            if division.is_idle() || divisions.iter().any(|known| known.is_same_as(&division)) {
                continue;
            }
            let cut = division.cut(setting, false);
            let redirected = cut.region.is_fenced.then(|| division.cut(setting, true));
            cuts.extend([cut].into_iter().chain(redirected));
            divisions.push(division);
        }
        let remaining = work.remaining();
        cuts.retain(|cut| cut.rest.remaining() < remaining);
        cuts
    }

    /// The rest, with the count of the parts still a symbol.
    pub fn unbound_rest(&self) -> &Work {
        &self.rest
    }

    /// The rest, once a schedule has said how many parts there are.
    pub fn rest(&self, parts: &Size) -> Work {
        let mut rest = self.rest.clone();
        if let Some(Split { parts: axis, .. }) = self.region.split {
            let symbol = Size::from(parts_symbol(&rest.graph));
            let dims = rest.graph.tensors.values_mut().flat_map(|tensor| &mut tensor.dims);
            dims.filter(|dim| dim.length == symbol).for_each(|dim| dim.length = parts.clone());
            rest.graph.axes[axis].length = parts.clone();
        }
        rest
    }
}

impl<'a> Division<'a> {
    fn of(work: &'a Work, setting: &Setting, selection: &'a Selection) -> Division<'a> {
        let (graph, mut riders) = (&work.graph, selection.riders.clone());
        loop {
            let stores: Vec<Store> = selection.lead_store.into_iter().chain(riders.iter().copied()).collect();
            let partial = selection.partial.iter().flat_map(|&(id, _)| graph.reduction(id).nodes());
            let nodes = graph.reachable(
                stores.iter().map(|store| store.value).chain(partial).chain(selection.results.clone()),
            );
            let mut division = Division {
                work,
                selection,
                stores,
                nodes,
                handed: Vec::new(),
                reread: Vec::new(),
                later: Vec::new(),
            };
            division.find_handed(setting);
            // A store in place waits for the last launch that reads the old values.
            let count = riders.len();
            riders.retain(|store| !division.is_read_later(store.tensor));
            if riders.len() == count {
                return division;
            }
        }
    }

    fn is_idle(&self) -> bool {
        self.stores.is_empty() && self.handed.is_empty() && self.selection.partial.is_empty()
    }

    /// Selections may differ in results that nothing needs from them.
    fn is_same_as(&self, other: &Division) -> bool {
        let (own, theirs) = (self.selection, other.selection);
        (&self.stores, &self.nodes, &self.handed) == (&other.stores, &other.nodes, &other.handed)
            && (own.split, &own.partial) == (theirs.split, &theirs.partial)
    }

    fn is_read_later(&self, tensor: TensorId) -> bool {
        self.work.graph.tensors[tensor].role == Role::InOut
            && in_place::is_read(&self.work.graph, &self.later, tensor)
    }

    fn find_handed(&mut self, setting: &Setting) {
        let graph = &self.work.graph;
        let computed: FxHashSet<NodeId> = self.nodes.iter().copied().collect();
        let inside: FxHashSet<ReductionId> = reductions_among(graph, &self.nodes).into_iter().collect();
        // The values that follow from the launch's results and are no larger, each with the axes of those results.
        let (mut known, mut of_results) = (FxHashSet::default(), FxHashMap::<NodeId, AxisSet>::default());
        for id in graph.live_nodes().into_iter().filter(|&id| !self.work.must_wait(id)) {
            let operands = graph.operands(id);
            if let Some(reduction) = graph.reduction_of(id) {
                if inside.contains(&reduction) {
                    known.insert(id);
                    of_results
                        .extend(self.is_worth_storing(setting, reduction).then(|| (id, graph.axes_of(id))));
                }
            } else if operands.iter().all(|operand| known.contains(operand))
                && !matches!(graph.node(id), Node::State { .. } | Node::Placed { .. })
            {
                known.insert(id);
                let is_as_small =
                    |operand: &NodeId| of_results.get(operand).is_some_and(|&axes| axes == graph.axes_of(id));
                of_results.extend(operands.iter().any(is_as_small).then(|| (id, graph.axes_of(id))));
            }
        }
        self.reread = self.stores.iter().copied().filter(|store| is_worth_rereading(graph, store)).collect();
        // A stored product is rounded, so its sum's bits would depend on the cut.
        let must_fuse = |id: NodeId| setting.options.batch_invariant && graph.is_fusable_product(id);
        // A stored mask would hide the length at which a later launch can stop.
        let is_mask = |id: NodeId| Limit::of_mask(graph, id).is_some();
        let is_handed = |id: NodeId| {
            (of_results.contains_key(&id) || (computed.contains(&id) && is_costly(graph, id)))
                && !must_fuse(id)
                && !is_mask(id)
        };

        let left = graph.stores.iter().filter(|store| !self.stores.contains(store));
        let mut pending: std::collections::BTreeSet<NodeId> = left.map(|store| store.value).collect();
        while let Some(id) = pending.pop_last() {
            match graph.reduction_of(id).filter(|&id| self.selection.partial.iter().any(|it| it.0 == id)) {
                _ if self.reread.iter().any(|store| store.value == id) => continue,
                _ if is_handed(id) => {
                    self.handed.push(id);
                    continue;
                }
                Some(partial) => pending.extend(graph.reduction(partial).monoid.nodes()),
                None => pending.extend(graph.operands(id)),
            }
            self.later.push(id);
        }
    }

    fn is_worth_storing(&self, setting: &Setting, id: ReductionId) -> bool {
        let (graph, kept) = (&self.work.graph, self.work.graph.kept_axes(id));
        let is_only_purpose = self.stores.is_empty()
            && self.selection.partial.is_empty()
            && self.selection.results.iter().all(|&it| graph.axes_of(it) == kept);
        // Another launch would combine a scan in another order.
        is_only_purpose
            || graph.reduction(id).prefix.is_some()
            || graph.reduction(id).key.is_some()
            || is_storable(graph, &setting.variant.facts, id)
    }

    fn cut(&self, setting: &Setting, redirects: bool) -> Cut {
        let (work, from) = (self.work, &self.work.graph);
        let mut tables = from.without_nodes();
        let order = memory_order(from, setting, &self.nodes);
        let arranged = |axes: AxisSet| {
            let mut axes: Vec<AxisId> = axes.iter().collect();
            axes.sort_by_key(|axis| Reverse(order.iter().position(|it| it == axis).unwrap_or(usize::MAX)));
            axes
        };
        let handed = self.handed.iter().map(|&value| Store {
            tensor: tables.add_scratch(from.type_of(value).dtype(), &arranged(from.axes_of(value))),
            value,
        });
        let handed: Vec<Store> = handed.collect();
        let split = work
            .parts_axes
            .filter(|_| !self.selection.partial.is_empty())
            .map(|[parts, _]| Split { parts, folded: self.selection.split });
        let mut partials: Vec<Partial> = Vec::new();
        if let Some(Split { parts, folded }) = split {
            tables.axes[parts].length = parts_symbol(from).into();
            for &(id, deferred) in &self.selection.partial {
                let mut axes = arranged(from.kept_axes(id) | deferred);
                let is_along_rows = from.reduction(id).key.is_none()
                    && order.first().is_none_or(|&axis| folded.contains(axis));
                axes.insert(if is_along_rows { axes.len() } else { 0 }, parts);
                // A softmax's maximum is stored once for all the values that it weighs.
                let tensor = |(&element, own): (&NodeId, AxisSet)| {
                    let lacking = if own.is_empty() { own } else { from.kept_axes(id) - own };
                    let axes: Vec<AxisId> =
                        axes.iter().copied().filter(|&it| !lacking.contains(it)).collect();
                    tables.add_scratch(from.type_of(element).dtype(), &axes)
                };
                let tensors = from.reduction(id).elements.iter().zip(varying(from, id)).map(tensor).collect();
                partials.push(Partial { id, deferred, tensors });
            }
        }

        let mut region = self.region(setting, tables, split, &handed, &partials);
        let mut copies = Vec::new();
        let (nodes, axes) = (
            region.graph.live_nodes(),
            axes_of_all(&region.graph) - split.map(|it| it.parts).into_iter().collect(),
        );
        for (position, store) in
            self.stores.iter().enumerate().filter(|(_, it)| from.tensors[it.tensor].role == Role::InOut)
        {
            let hazard = in_place::hazard(&mut region.graph, &nodes, axes, store.tensor);
            if self.is_read_later(store.tensor) || (redirects && hazard.is_some()) {
                let stand_in = region.graph.tensors.push(Tensor {
                    role: Role::Scratch,
                    storage: Storage::Strided,
                    ..from.tensors[store.tensor].clone()
                });
                region.graph.stores[position].tensor = stand_in;
                copies.push((store.tensor, stand_in));
            } else if let Some(hazard) = hazard {
                (region.pinned, region.held, region.is_fenced) =
                    (region.pinned | hazard.pinned, region.held | hazard.held, true);
            }
        }
        Cut { rest: self.rest(&region, &handed, &partials, &copies), region }
    }

    fn region(
        &self,
        setting: &Setting,
        mut graph: Graph,
        split: Option<Split>,
        handed: &[Store],
        partials: &[Partial],
    ) -> Region {
        let (from, mut known) = (&self.work.graph, FxHashMap::default());
        let stores = || self.stores.iter().chain(handed);
        let of_partials = partials.iter().flat_map(|it| from.reduction(it.id).nodes());
        graph.import(from, stores().map(|store| store.value).chain(of_partials), &mut known);
        graph.stores = stores().map(|store| Store { value: known[&store.value], ..*store }).collect();
        let mut unfinished = Vec::new();
        for Partial { id, deferred, tensors } in partials {
            let mut partial = from.reduction(*id).map_nodes(|node| known[&node]);
            partial.axes.retain(|&axis| !deferred.contains(axis));
            let values = graph.reduce(partial);
            unfinished.extend(graph.reduction_of(values[0]));
            graph.stores.extend(tensors.iter().zip(values).map(|(&tensor, value)| Store { tensor, value }));
        }

        let finished = reductions_among(&graph, &graph.live_nodes())
            .into_iter()
            .filter(|&id| !unfinished.contains(&id) && graph.reduction(id).prefix.is_none());
        let folded = finished.fold(AxisSet::EMPTY, |axes, id| axes | graph.reduction(id).axis_set());
        // With no blocks along an empty axis, a store that lacks it would not be made.
        let may_be_empty =
            |&axis: &AxisId| !setting.variant.facts.prove_le(&1.into(), &graph.axes[axis].length).is_proved();
        let everywhere =
            graph.stores.iter().fold(axes_of_all(&graph), |axes, it| axes & graph.store_axes(it));
        let lacking = axes_of_all(&graph) - everywhere - split.map_or(AxisSet::EMPTY, |it| it.folded);
        Region {
            pinned: folded | lacking.iter().filter(may_be_empty).collect(),
            serial: (self.work.recomputed | self.recomputed() | self.work.graph.axes_of_ranks()) & folded,
            graph,
            split,
            finished_parts: self.work.finishing,
            held: AxisSet::EMPTY,
            is_fenced: false,
            warm: self.work.warm.clone(),
        }
    }

    /// The axes of the reductions that both this launch and a later one compute.
    fn recomputed(&self) -> AxisSet {
        let (graph, own) = (&self.work.graph, reductions_among(&self.work.graph, &self.nodes));
        let again = reductions_among(graph, &self.later).into_iter().filter(|id| own.contains(id));
        again.fold(AxisSet::EMPTY, |axes, id| axes | graph.reduction(id).axis_set())
    }

    fn rest(
        &self,
        region: &Region,
        handed: &[Store],
        partials: &[Partial],
        copies: &[(TensorId, TensorId)],
    ) -> Work {
        let (work, from, mut graph) = (self.work, &self.work.graph, region.graph.without_nodes());
        let mut known: FxHashMap<NodeId, NodeId> =
            handed.iter().chain(&self.reread).map(|store| (store.value, graph.read(store.tensor))).collect();
        for Partial { id, deferred, tensors } in partials {
            let Reduction { monoid, .. } = from.reduction(*id);
            graph.import(from, monoid.nodes(), &mut known);
            let axes = region.split.iter().map(|split| split.parts).chain(deferred.iter()).collect();
            let finishing = Reduction::total(axes, Vec::new(), monoid.clone()).map_nodes(|node| known[&node]);
            let elements = tensors.iter().map(|&tensor| graph.read(tensor)).collect();
            let totals = graph.reduce(Reduction { elements, ..finishing });
            for &node in &self.later {
                if let Node::Reduced { reduction, component } = *from.node(node)
                    && reduction == *id
                {
                    known.insert(node, totals[component]);
                }
            }
        }
        let left: Vec<&Store> = from.stores.iter().filter(|store| !self.stores.contains(store)).collect();
        graph.import(from, left.iter().map(|store| store.value), &mut known);
        graph.stores = left.into_iter().map(|store| Store { value: known[&store.value], ..*store }).collect();
        for &(tensor, stand_in) in copies {
            let value = graph.read(stand_in);
            graph.stores.push(Store { tensor, value });
        }

        let read = self.nodes.iter().filter_map(|&id| from.tensor_of(id));
        let mut warm: Vec<TensorId> =
            read.chain(region.graph.stores.iter().map(|store| store.tensor)).collect();
        // A launch that only finishes a split moves too little to evict anything.
        warm.extend(work.warm.iter().filter(|_| work.finishing.is_some()));
        warm.sort();
        warm.dedup();
        let is_unfinished =
            |parts: &AxisId| graph.live_nodes().into_iter().any(|id| graph.bound_axes(id).contains(parts));
        Work {
            finishing: region.split.map(|split| split.parts).or(work.finishing.filter(is_unfinished)),
            graph,
            parts_axes: work
                .parts_axes
                .map(|[next, after]| if region.split.is_some() { [after, next] } else { [next, after] }),
            recomputed: work.recomputed | self.recomputed(),
            warm,
        }
    }
}

fn axes_of_all(graph: &Graph) -> AxisSet {
    let of_stores = graph.stores.iter().map(|store| graph.store_axes(store));
    graph
        .live_nodes()
        .into_iter()
        .map(|id| graph.domain_of(id))
        .chain(of_stores)
        .fold(AxisSet::EMPTY, |a, b| a | b)
}

fn is_costly(graph: &Graph, id: NodeId) -> bool {
    if !matches!(graph.node(id), Node::Apply(..)) || graph.axes_of(id).is_empty() {
        return false;
    }
    let nodes = graph.expression([id]);
    let loads = nodes.iter().filter(|&&node| graph.tensor_of(node).is_some());
    let is_no_larger = loads.clone().any(|&load| graph.axes_of(load) == graph.axes_of(id));
    // An axis that no tensor has, such as that within a segment, may be far longer than its live part.
    let has_room = |axis: AxisId| graph.tensors.values().any(|tensor| tensor.axes().contains(axis));
    is_no_larger
        && (nodes.len() >= COSTLY_NODES || loads.count() >= COSTLY_LOADS)
        && graph.axes_of(id).iter().all(has_room)
}

/// Whether an output holds its value exactly, in fewer bytes than the loads that it comes from.
fn is_worth_rereading(graph: &Graph, store: &Store) -> bool {
    let tensor = &graph.tensors[store.tensor];
    let is_exact = !tensor.dtype.is_packed()
        || matches!(graph.node(store.value), Node::Apply(Op::RoundTo(dtype), _) if *dtype == tensor.dtype);
    let bytes = |id: NodeId| {
        graph
            .tensor_of(id)
            .filter(|_| graph.axes_of(id) == tensor.axes())
            .map(|it| graph.tensors[it].dtype.bytes())
    };
    tensor.role == Role::Output
        && is_exact
        && graph.axes_of(store.value) == tensor.axes()
        && graph.expression([store.value]).into_iter().filter_map(bytes).sum::<u32>() > tensor.dtype.bytes()
}
