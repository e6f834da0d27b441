//! The order of combining where it must not be left to the search.
//!
//! In the batch-invariant mode a row's bits depend on the program and its own length alone. And a reduction that two
//! launches or ranks each compute must give both the same bits. The tile of such a dim is a function of the whole
//! program's first reduction along it, whatever the cut.

use warpfold_ir::graph::{Graph, Node, NodeId, ReductionId};
use warpfold_ir::kernel::WARP;

use super::access::power_in;
use super::{Count, Cover, Dim, Exchange, MAX_PERSISTENT_RBLOCK, Mapping, Problem, Tile};
use crate::options::Force;
use crate::region::Setting;

/// One thread unrolls a reduction of up to this many elements.
const SERIAL_UNROLLED: i64 = 64;
/// A reduction for each pair of rows is left to one thread up to this length.
const SERIAL_PAIRS: i64 = 256;
/// The elements that a thread holds of a row, and the lanes that read a whole line.
const HELD_ELEMENTS: i64 = 32;
const LINE_LANES: i64 = 8;
/// The lanes along a looped row, and the bytes of each block's share of it.
const ROW_LANES: u32 = 256;
const SHARE_BYTES: i64 = 32 << 10;
/// The lanes down a looped column, and the elements of each block's share of it.
const COLUMN_LANES: u32 = 8;
const COLUMN_SHARE: i64 = 4096;
const SCAN_REPEAT: u32 = 4;

pub(super) struct FixedOrder {
    pub dim: usize,
    pub tile: Tile,
    /// Whether its lanes are neighbours. Otherwise they may lie anywhere, and so never shuffle.
    pub is_innermost: bool,
}

impl Problem {
    pub fn has_fixed_orders(&self) -> bool {
        !self.fixed.is_empty()
    }

    pub(super) fn fixed_order(&self, dim: usize) -> Option<&FixedOrder> {
        self.fixed.iter().find(|it| it.dim == dim)
    }
}

impl FixedOrder {
    /// `None` where the problem's form cannot keep the orders.
    pub fn all(problem: &Problem) -> Option<Vec<FixedOrder>> {
        let (analysis, options) = (&problem.analysis, problem.setting().options);
        let mut all: Vec<FixedOrder> = Vec::new();
        let has_own_order = options.force.is_some() || options.batch_invariant;
        let originals = problem.graph().live_nodes();
        for id in originals.iter().filter_map(|&node| problem.graph().reduction_of(node)) {
            let (reducing, axes) = (&analysis.reductions[&id], problem.graph().reduction(id).axis_set());
            let is_serial = analysis.region.serial.intersects(axes)
                && problem.graph().reduction(id).prefix.is_none()
                && (!has_own_order || axes.intersects(problem.graph().axes_of_ranks()));

            let dims = problem.dims_of(axes);
            let is_exact = problem
                .graph()
                .reduction(id)
                .elements
                .iter()
                .all(|&it| !problem.graph().type_of(it).is_float());
            if !(is_serial || options.batch_invariant) || is_exact {
                continue;
            }
            if dims.is_empty() {
                (!reducing.has_steps() || problem.in_steps).then_some(())?;
                continue;
            }
            let dim = dims.iter().next().filter(|_| dims.len() == 1)?;
            let it = &problem.dims[dim];
            (!(it.is_scanned() && it.is_folded)).then_some(())?;
            if all.iter().all(|known| known.dim != dim) {
                // Only a cut has the parts of a split.
                let program = &problem.setting().program;
                let first = along(program, it, it.is_scanned())
                    .next()
                    .map_or((problem.graph(), id), |id| (program, id));
                all.push(if it.is_scanned() {
                    FixedOrder::of_scan(problem, first, dim)
                } else {
                    FixedOrder::of(problem, first, dim, is_serial)
                });
            }
            let is_whole = all.iter().any(|order| order.dim == dim && order.tile.cover == Cover::Whole);
            (!reducing.has_steps() || problem.in_steps == is_whole).then_some(())?;
        }
        Some(all)
    }

    fn of_scan(problem: &Problem, (graph, id): (&Graph, ReductionId), dim: usize) -> FixedOrder {
        let (it, kept) = (&problem.dims[dim], graph.kept_axes(id));
        let is_innermost = kept.iter().all(|axis| it.axes.iter().any(|&own| own > axis));
        let (lanes, vector) =
            if is_innermost { (WARP, power_in(it.multiple as u32).min(4)) } else { (COLUMN_LANES, 1) };
        let tile =
            Tile { label: it.label, lanes, vector, repeat: SCAN_REPEAT, cover: Cover::Loop, ..Tile::UNIT };
        let tile = if problem.setting().options.force == Some(Force::Persistent) {
            let lanes = (it.most.ceil_over(&HELD_ELEMENTS) as u32).next_power_of_two();
            Tile {
                lanes,
                repeat: it.most.ceil_over(&(lanes * vector).into()).max(1) as u32,
                cover: Cover::Whole,
                ..tile
            }
        } else {
            tile
        };
        FixedOrder { dim, tile, is_innermost: is_innermost || tile.lanes > COLUMN_LANES }
    }

    fn of(problem: &Problem, (graph, id): (&Graph, ReductionId), dim: usize, is_serial: bool) -> FixedOrder {
        let (it, force) = (&problem.dims[dim], problem.setting().options.force);
        let mut loads = graph.reachable(graph.reduction(id).elements.iter().copied());
        loads.retain(|&node| graph.tensor_of(node).is_some());
        let is_of_pairs = !loads.iter().any(|&load| graph.axes_of(load).includes(graph.kept_axes(id)));
        loads.retain(|&load| it.axes.iter().any(|&axis| graph.axes_of(load).contains(axis)));
        let widest = loads.iter().copied().max_by_key(|&load| graph.axes_of(load).len());
        let bytes = widest
            .and_then(|load| graph.tensor_of(load))
            .map_or(4, |tensor| graph.tensors[tensor].dtype.bytes());
        let is_innermost = widest.is_none_or(|load| is_last_in(graph, load, it));
        let vector = if is_innermost && !it.is_endless() {
            power_in(it.multiple as u32).min(Graph::PHASE_BYTES / bytes)
        } else {
            1
        };

        let whole = |lanes: i64| {
            let lanes = (lanes.max(1) as u32).next_power_of_two();
            Tile {
                lanes,
                vector,
                repeat: it.most.ceil_over(&(lanes * vector).into()).max(1) as u32,
                cover: Cover::Whole,
                cluster: 1,
                relay: 0,
                overlap: 0,
                label: it.label,
            }
        };
        let looped = |lanes: u32, repeat: u32, blocks: i64| {
            let cluster =
                (blocks.clamp(1, problem.setting().target.max_cluster.into()) as u32).next_power_of_two();
            Tile { lanes, vector, repeat, cover: Cover::Loop, cluster, relay: 0, overlap: 0, label: it.label }
        };
        let holds = |most: i64| force.map_or(it.most <= most, |force| force == Force::Persistent);
        let tile = match () {
            // Another rank's variant may know nothing of their number, and only a plain loop suits every variant.
            _ if is_serial && problem.dims_of_ranks().contains(dim) => Tile { vector: 1, ..looped(1, 1, 1) },
            _ if is_serial || (is_of_pairs && it.most <= SERIAL_PAIRS) => {
                if holds(SERIAL_UNROLLED) {
                    whole(1)
                } else {
                    looped(1, 1, 1)
                }
            }
            // Most such rows are short, and each has a team to itself.
            _ if it.is_endless() => looped(if is_innermost { WARP } else { COLUMN_LANES }, 4, 1),
            _ if is_innermost && holds(MAX_PERSISTENT_RBLOCK.into()) => {
                whole(it.most.ceil_over(&HELD_ELEMENTS).max(LINE_LANES.min(it.most / i64::from(vector))))
            }
            _ if is_innermost => looped(
                ROW_LANES,
                (16 / vector).clamp(2, 8),
                it.most.times(&bytes.into()).ceil_over(&SHARE_BYTES),
            ),
            _ if holds(HELD_ELEMENTS) => whole(it.most.ceil_over(&HELD_ELEMENTS)),
            _ => looped(COLUMN_LANES, 4, it.most.ceil_over(&COLUMN_SHARE).min(COLUMN_LANES.into())),
        };

        FixedOrder { dim, tile, is_innermost: is_innermost || tile.lanes > COLUMN_LANES }
    }

    pub fn is_kept_by(&self, problem: &Problem, mapping: &Mapping) -> bool {
        let (schedule, digit) = (&mapping.schedule, mapping.digit(self.dim));
        let has_place = digit.stride == 1 || !self.is_innermost;
        let is_plain = !schedule.has_tail
            && problem.peeled_dim(schedule) != Some(self.dim)
            && !(schedule.is_blocked && problem.dims[self.dim].is_scanned());
        schedule.tiles[self.dim] == self.tile
            && has_place
            && is_plain
            && (digit.count == 1 || schedule.exchange == Exchange::Direct)
    }
}

/// Whether a total that some cut puts in the same launch would change how a batch-invariant dim is dealt to its lanes.
pub(super) fn is_ordered_elsewhere(Setting { program, options, .. }: &Setting, dim: &Dim) -> bool {
    options.batch_invariant && along(program, dim, false).any(|id| program.reduction(id).is_ordered())
}

/// The scans or the totals that take in a dim.
fn along(program: &Graph, dim: &Dim, are_scans: bool) -> impl Iterator<Item = ReductionId> {
    program.live_nodes().into_iter().filter_map(|id| program.reduction_of(id)).filter(move |&id| {
        let reduction = program.reduction(id);
        reduction.prefix.is_some() == are_scans && dim.axes.iter().all(|axis| reduction.axes.contains(axis))
    })
}

/// Whether a dim comes last in a load, as the program declares it.
fn is_last_in(graph: &Graph, load: NodeId, dim: &Dim) -> bool {
    let Node::Load { indices, .. } = graph.node(load) else { return true };
    indices.last().is_none_or(|&index| dim.axes.iter().any(|&axis| graph.axes_of(index).contains(axis)))
}
