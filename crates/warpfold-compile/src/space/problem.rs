//! A region in one form: its axes grouped into dims, and its reductions whole or in steps.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{
    AxisId, AxisSet, Graph, MAX_LENGTH, Node, NodeId, Placing, ReductionId, Store, TensorId,
};
use warpfold_ir::scalar::{Function, Op, Type};
use warpfold_size::Size;

use super::access::{Peel, find_partners};
use super::fixed_order::{FixedOrder, is_ordered_elsewhere};
use super::schedule::Label;
use super::{Access, Contraction, Cover, Dim, Dims, Nest, RowBound, Schedule, Tile, grouping};
use crate::region::{Analysis, Operand, Port, Setting, alignment};

/// Stands for the length of a row that only data bounds.
const ENDLESS_ROW: i64 = 1 << 10;

/// An operand is large from this share of the largest on. Less is not worth a copy, or narrowing the others for.
const LARGE_SHARE: f64 = 0.125;

/// The dims of a reduction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fold {
    pub folded: Dims,
    pub kept: Dims,
    /// That of a tally's bins, which its results have and its elements lack.
    pub bins: Dims,
}

impl Fold {
    pub fn is_tally(self) -> bool {
        !self.bins.is_empty()
    }

    pub fn results(self) -> Dims {
        self.kept | self.bins
    }

    /// Without any bins.
    pub fn plain(self) -> Fold {
        Fold { bins: Dims::NONE, ..self }
    }
}

/// The dims that are looped, and whether small operands are loaded early.
type NestKey = (Dims, Option<usize>, bool);

pub(crate) struct Problem {
    pub analysis: Rc<Analysis>,
    pub in_steps: bool,
    pub stores: Vec<Store>,
    /// The innermost in the largest operand's memory first.
    pub dims: Vec<Dim>,
    /// The largest first.
    pub accesses: Vec<Access>,
    pub folds: Vec<(ReductionId, Fold)>,
    /// A reduction whose loads each lack a kept dim, so that a thread with more results loads less for each.
    pub pairs: Option<Fold>,
    pub(super) contractions: Vec<Contraction>,
    pub peel: Option<Peel>,
    /// The dims whose order of combining is fixed.
    pub(super) fixed: Vec<FixedOrder>,
    ports: FxHashMap<Port, usize>,
    nests: RefCell<FxHashMap<NestKey, Option<Rc<Nest>>>>,
}

impl Problem {
    /// Every form of a region.
    pub fn all(analysis: &Rc<Analysis>) -> Vec<Problem> {
        let (graph, variant) = (analysis.graph(), &analysis.setting.variant);
        let forms =
            analysis.stores_in_steps.iter().map(|stores| (true, stores)).chain([(false, &graph.stores)]);
        let mut problems = Vec::new();
        for (in_steps, stores) in forms {
            let nodes = needed(analysis, stores);
            let loads = nodes.iter().filter(|&&id| graph.tensor_of(id).is_some()).map(|&id| Port::Load(id));
            let bytes = |port: Port| {
                let operand = &analysis.operands[&port];
                let moving = operand.axes.iter().filter(|&axis| operand.stride(axis) != Some(0.into()));
                let length = |axis: AxisId| variant.hint(&graph.axes[axis].length).max(1) as f64;
                let is_parts =
                    |axis: &AxisId| analysis.region.split.is_some_and(|split| split.parts == *axis);
                moving.filter(|axis| !is_parts(axis)).map(length).product::<f64>()
                    * f64::from(operand.dtype.bytes())
            };
            let mut ports: Vec<(Port, f64)> = loads
                .chain(stores.iter().map(|it| Port::Store(it.tensor)))
                .map(|it| (it, bytes(it)))
                .collect();
            ports.sort_by(|a, b| b.1.total_cmp(&a.1));
            let ports: Vec<(Port, bool)> =
                ports.iter().map(|&(port, bytes)| (port, bytes >= LARGE_SHARE * ports[0].1)).collect();
            let operands: Vec<(&Operand, bool)> =
                ports.iter().map(|(port, is_large)| (&analysis.operands[port], *is_large)).collect();
            let groupings = grouping::groupings(analysis, stores, &nodes, &operands);
            problems.extend(
                groupings
                    .into_iter()
                    .filter_map(|axes| Problem::new(analysis, in_steps, stores, &nodes, &ports, axes)),
            );
        }
        problems
    }

    /// `None` where a reduction's order cannot be kept in such dims.
    fn new(
        analysis: &Rc<Analysis>,
        in_steps: bool,
        stores: &[Store],
        nodes: &[NodeId],
        ports: &[(Port, bool)],
        axes: grouping::Grouping,
    ) -> Option<Problem> {
        let graph = analysis.graph();
        let dims: Vec<Dim> = axes.into_iter().map(|axes| dim(analysis, axes)).collect();
        let mut accesses: Vec<Access> =
            ports.iter().map(|&(port, is_large)| Access::new(analysis, &dims, port, is_large)).collect();
        let mut problem = Problem {
            analysis: analysis.clone(),
            in_steps,
            stores: stores.to_vec(),
            peel: Peel::of(analysis, &dims, &mut accesses),
            dims,
            accesses,
            folds: Vec::new(),
            pairs: None,
            contractions: Vec::new(),
            fixed: Vec::new(),
            ports: ports.iter().enumerate().map(|(number, &(port, _))| (port, number)).collect(),
            nests: RefCell::default(),
        };
        let mut reductions: Vec<ReductionId> =
            nodes.iter().filter_map(|&id| graph.reduction_of(id)).collect();
        reductions.sort();
        reductions.dedup();
        for id in reductions {
            let reduction = graph.reduction(id);
            let fold = Fold {
                folded: problem.dims_of(reduction.axis_set()),
                kept: problem.dims_of(graph.kept_axes(id) - reduction.bins()),
                bins: problem.dims_of(reduction.bins()),
            };
            for dim in fold.bins.iter() {
                (problem.dims[dim].is_binned, problem.dims[dim].can_loop) = (true, false);
            }
            for dim in fold.folded.iter() {
                let dim = &mut problem.dims[dim];
                match reduction.prefix {
                    Some(prefix) => dim.scans[usize::from(prefix.is_reversed)] = true,
                    None if analysis.reductions[&id].is_split => dim.is_split = true,
                    None => dim.is_folded = true,
                }
                if reduction.is_sort() {
                    (dim.is_sorted, dim.can_spread, dim.can_loop) = (true, false, false);
                }
                dim.is_ordered |= reduction.prefix.is_none()
                    && (reduction.is_ordered() || is_ordered_elsewhere(&analysis.setting, dim));
                let in_order = || reduction.axes.iter().filter(|axis| dim.axes.contains(axis)).eq(&dim.axes);
                (!reduction.is_ordered() || (fold.folded.len() == 1 && in_order())).then_some(())?;
            }
            problem.folds.push((id, fold));
        }
        let of_folds = problem.folds.iter().flat_map(|(_, fold)| [fold.folded | fold.kept, fold.results()]);
        for together in of_folds.chain(problem.accesses.iter().map(|access| access.dims)) {
            together.iter().for_each(|dim| {
                problem.dims[dim].meets = (problem.dims[dim].meets | together) - Dims::of(dim)
            });
        }
        // A spare dim's lanes come on top of all the others.
        if let Some(spare) = problem.dims.iter().position(|dim| dim.axes.is_empty()) {
            problem.dims[spare].meets = (0..spare).collect();
            problem.dims[..spare].iter_mut().for_each(|dim| dim.meets = dim.meets | Dims::of(spare));
        }
        find_partners(&problem.dims, &mut problem.accesses);
        problem.fixed = FixedOrder::all(&problem)?;
        problem.pairs = problem.find_pairs();
        problem.contractions =
            problem.folds.iter().filter_map(|it| Contraction::of(&problem, it.0)).collect();
        Some(problem)
    }

    pub fn graph(&self) -> &Graph {
        self.analysis.graph()
    }

    pub fn setting(&self) -> &Setting {
        &self.analysis.setting
    }

    pub fn all_dims(&self) -> Dims {
        (0..self.dims.len()).collect()
    }

    pub fn dims_of(&self, axes: AxisSet) -> Dims {
        (0..self.dims.len())
            .filter(|&dim| self.dims[dim].axes.iter().any(|&axis| axes.contains(axis)))
            .collect()
    }

    /// Those along which gathered states lie.
    pub fn dims_of_ranks(&self) -> Dims {
        self.dims_of(self.graph().axes_of_ranks())
    }

    pub fn dims_of_node(&self, id: NodeId) -> Dims {
        self.dims_of(self.graph().axes_of(id))
    }

    /// Whether it is an f64 exponential with more dims than any operand.
    pub fn is_exponential_of_pairs(&self, id: NodeId) -> bool {
        matches!(self.graph().node(id), Node::Apply(Op::Math(Function::Exp), _))
            && self.graph().type_of(id) == Type::F64
            && self.accesses.iter().all(|it| !it.dims.includes(self.dims_of_node(id)))
    }

    pub fn fold(&self, id: ReductionId) -> Fold {
        self.folds[self.folds.binary_search_by_key(&id, |it| it.0).expect("it is the problem's")].1
    }

    /// The kept dims that a component of a reduction's state varies along.
    pub fn state_dims(&self, id: ReductionId, component: usize) -> Dims {
        self.dims_of(self.analysis.reductions[&id].varying[component])
    }

    /// The scans, each with its dims.
    pub fn scans(&self) -> impl Iterator<Item = (ReductionId, Fold)> {
        self.folds.iter().copied().filter(|it| self.graph().reduction(it.0).prefix.is_some())
    }

    /// The tensors that must be zeros before it starts.
    pub fn cleared(&self) -> impl Iterator<Item = TensorId> {
        let is_cleared = |store: &&Store| {
            matches!(self.graph().node(store.value), Node::Placed { placing: Placing::Cleared, .. })
        };
        self.stores.iter().filter(is_cleared).map(|store| store.tensor)
    }

    /// The position of an operand among the accesses.
    pub fn access(&self, port: Port) -> usize {
        self.ports[&port]
    }

    pub fn operand(&self, access: usize) -> &Operand {
        &self.analysis.operands[&self.accesses[access].port]
    }

    pub fn peeled_dim(&self, schedule: &Schedule) -> Option<usize> {
        self.peel.as_ref().filter(|_| schedule.is_peeled).map(|peel| peel.dim)
    }

    /// Whether an access stores the parts of a split.
    pub fn is_partial(&self, access: usize) -> bool {
        self.analysis.region.split.is_some_and(|split| self.operand(access).axes.contains(split.parts))
    }

    /// The dims along which blocks leave different parts of a split.
    pub fn parted_dims(&self, schedule: &Schedule) -> Dims {
        self.all_dims()
            .iter()
            .filter(|&dim| self.dims[dim].is_split && schedule.tiles[dim].is_spread())
            .collect()
    }

    /// The reduction that the kernel is described by: the one over the most elements, of those that finish if any do.
    pub fn main_fold(&self) -> Option<(ReductionId, Fold)> {
        let elements =
            |dims: Dims| dims.iter().fold(1i64, |count, dim| count.saturating_mul(self.dims[dim].samples[0]));
        let rank = |(id, fold): &&(ReductionId, Fold)| {
            (!self.analysis.reductions[id].is_split, elements(fold.folded), elements(fold.kept))
        };
        self.folds.iter().max_by_key(rank).copied()
    }

    /// A reduction's numel, and what is proved of it.
    pub fn row(&self, id: ReductionId) -> RowBound {
        RowBound::of(
            &self.analysis.indexing.facts,
            &self.graph().numel(self.graph().reduction(id).axes.iter().copied()),
        )
    }

    /// Whether the main reduction's rows are each loaded once into one block's registers, under the RBLOCK rule.
    pub fn is_persistent(&self, schedule: &Schedule) -> bool {
        let is_held =
            |dim: usize| schedule.tiles[dim].cover == Cover::Whole && schedule.tiles[dim].cluster == 1;
        self.main_fold().is_some_and(|(id, fold)| {
            fold.folded.iter().all(is_held) && self.row(id).persistent_rblock().is_some()
        })
    }

    /// The plainest schedule with these tiles.
    pub fn outline(&self, tiles: &[Tile]) -> Schedule {
        Schedule {
            is_split: self.analysis.region.split.is_some(),
            in_steps: self.in_steps,
            ..Schedule::of(tiles)
        }
    }

    /// A schedule whose dims are this problem's in any order, with them in its order.
    pub fn adopt(&self, schedule: &Schedule) -> Option<Schedule> {
        let mut own = *schedule;
        let place = |dim: usize| self.dims.iter().position(|own| own.label == schedule.tiles[dim].label);
        for (turn, dim) in schedule.lane_order().enumerate() {
            (own.tiles[place(dim)?], own.order[turn]) = (schedule.tiles[dim], place(dim)? as u8);
        }
        own.first = schedule.first.and_then(|dim| place(dim.into())).map(|dim| dim as u8);
        let form = |it: &Schedule| (it.count, it.is_split, it.in_steps);
        (form(schedule) == form(&self.outline(&own.tiles[..self.dims.len()]))).then_some(own)
    }

    pub(super) fn nest(&self, schedule: &Schedule) -> Option<Rc<Nest>> {
        let key = (schedule.dims_where(|tile| tile.is_looped()), schedule.resident_dim(), schedule.is_early);
        self.nests
            .borrow_mut()
            .entry(key)
            .or_insert_with(|| Nest::of(self, key.0, key.1, key.2).map(Rc::new))
            .clone()
    }
}

/// The nodes that a kernel computes for some stores, operands first.
fn needed(analysis: &Analysis, stores: &[Store]) -> Vec<NodeId> {
    let mut pending: std::collections::BTreeSet<NodeId> =
        stores.iter().flat_map(|store| analysis.inputs_of_store(store)).collect();
    let mut found = Vec::new();
    while let Some(id) = pending.pop_last() {
        found.push(id);
        pending.extend(analysis.inputs(id));
    }
    found.reverse();
    found
}

fn dim(analysis: &Analysis, axes: Vec<AxisId>) -> Dim {
    let (region, facts) = (&analysis.region, &analysis.indexing.facts);
    let RowBound { numel: length, at_most } = RowBound::of(facts, &region.graph.numel(axes.iter().copied()));
    let (set, congruence): (AxisSet, _) = (axes.iter().copied().collect(), facts.congruence(&length));
    let parts: AxisSet = region.finished_parts.into_iter().collect();
    let longest = if length.as_constant() == Some(MAX_LENGTH) { ENDLESS_ROW } else { MAX_LENGTH };
    let sample = |values: &Vec<i64>| Size::evaluate(&length, values).unwrap_or(i64::MAX).clamp(1, longest);
    Dim {
        label: Label {
            axes: (set - parts).iter().map(|axis| 1 << axis.index()).sum(),
            has_parts: set.intersects(parts),
        },
        least: facts.interval(&length).min.map_or(0, |least| least.clamp(0, 1 << 62) as i64),
        most: at_most.map_or(1 << 62, |most| most.clamp(0, 1 << 62)),
        multiple: congruence.factor().try_into().unwrap_or(1),
        inner_multiple: axes.last().map_or(1, |&axis| alignment(facts, &region.graph.axes[axis].length)),
        samples: analysis.setting.variant.samples.iter().map(sample).collect(),
        can_spread: !set.intersects(region.pinned),
        can_loop: !set.intersects(region.held),
        is_folded: false,
        is_split: false,
        scans: [false; 2],
        is_sorted: false,
        is_binned: false,
        is_ordered: false,
        meets: Dims::NONE,
        length,
        axes,
    }
}
