//! Groups the sizes that are unknown until launch, so that a few kernels serve them all.

use warpfold_ir::graph::{AxisSet, Graph, NamedOp, Node, NodeId, Role, TensorId};
use warpfold_ir::target::Target;
use warpfold_size::{Interval, Size};

use super::heavy;

/// Neighbouring bounds are at most this far apart. Wider means fewer compiles and a looser fit.
const MAX_RATIO: i64 = 8;
/// Rows up to this long share a bucket.
const SHORTEST_ROW: i64 = 8;
/// Up to this many bytes, a row that is read once may sit in registers, so its length matters closely.
const REGISTER_ROW_BYTES: i64 = 16 << 10;
/// The buckets to each doubling of a row whose maths is heavy, since masked lanes compute too.
const HEAVY_STEPS: i64 = 4;
/// Shorter rows fill too few vectors for finer buckets to help.
const HEAVY_ROW: i64 = 128;
/// Longer padding shares a bucket. A row that long is looped, and its loop stops at the row's own length.
const SHORT_PADDING: i64 = 256;
/// The blocks that keep one SM busy.
const BLOCKS_PER_SM: i64 = 4;
/// The bytes in flight that keep one SM busy.
const BYTES_PER_SM: i64 = 32 << 10;
/// The contiguous bytes that a warp reads at once.
const WARP_BYTES: i64 = 512;

/// Of the innermost axis, where other axes part its runs. A tile takes short ones whole, so their length matters closely.
const RUN_BOUNDS: [i64; 8] = [7, 15, 31, 63, 126, 252, 504, 4032];
/// Those of them that version 1 of the tuning file knew.
const VERSION_1_RUN_BOUNDS: [i64; 3] = [63, 504, 4032];

/// The inclusive upper bounds of all buckets but the last, which has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Bounds(Vec<i64>);

impl Bounds {
    /// These bounds, and a power of two wherever neighbours are too far apart.
    fn through(anchors: impl IntoIterator<Item = i64>) -> Bounds {
        let mut bounds: Vec<i64> = Vec::new();
        for anchor in anchors {
            while let Some(&last) = bounds.last().filter(|&&last| anchor > last * MAX_RATIO) {
                bounds.push(1 << (last * MAX_RATIO).ilog2());
            }
            if bounds.last().is_none_or(|&last| anchor > last) {
                bounds.push(anchor);
            }
        }
        Bounds(bounds)
    }

    pub fn of(bounds: &[i64]) -> Bounds {
        Bounds(bounds.into())
    }

    fn up_to(mut self, last: i64) -> Bounds {
        self.0.retain(|&bound| bound <= last);
        self
    }

    pub fn count(&self) -> u8 {
        self.0.len() as u8 + 1
    }

    pub fn bucket_of(&self, size: i64) -> u8 {
        self.0.partition_point(|&bound| bound < size) as u8
    }

    pub fn range(&self, bucket: u8) -> Interval {
        let below = bucket.checked_sub(1).map_or(0, |below| self.0[usize::from(below)]);
        Interval {
            min: Some(i128::from(below) + 1),
            max: self.0.get(usize::from(bucket)).map(|&max| max.into()),
        }
    }
}

/// The axes that some reductions, or a pointwise output, run over. Its two numels are bucketed.
#[derive(Debug)]
pub(super) struct Domain {
    pub reduced_axes: AxisSet,
    pub kept: Size,
    pub reduced: Size,
    /// The largest tensor in it, whose layout says whether rows or columns are contiguous.
    pub leader: Option<TensorId>,
    /// Whether no tensor has all of its axes.
    pub is_of_pairs: bool,
    /// The vector widths that the innermost length is tested against, widest first. The last is half a full one.
    vectors: Vec<i64>,
    row_lengths: Bounds,
    /// For each bucket of `row_lengths`.
    row_counts: Vec<Bounds>,
    column_lengths: Bounds,
    column_counts: Bounds,
    /// Of the innermost axis, where other axes part its runs.
    pub run_lengths: Bounds,
}

/// The bucket among [`VERSION_1_RUN_BOUNDS`] of a bucket of runs.
pub(super) fn version_1_run(bucket: u8) -> usize {
    RUN_BOUNDS[..bucket.into()].iter().filter(|bound| VERSION_1_RUN_BOUNDS.contains(bound)).count()
}

/// The kept and the reduced axes of a node that reduces.
fn row_of(graph: &Graph, id: NodeId) -> Option<(AxisSet, AxisSet)> {
    let reduced: AxisSet = graph.bound_axes(id).iter().copied().collect();
    let varying = if let Node::Named(named) = graph.node(id) { named.body() } else { id };
    // Segments are all taken by one scan.
    let segments = graph
        .span_of(id)
        .filter(|span| span.owner.is_some())
        .map_or(AxisSet::EMPTY, |span| graph.axes_of(span.start));
    (!reduced.is_empty()).then(|| (graph.axes_of(varying) - reduced - segments, reduced))
}

/// Whether rows stop at lengths of their own, and only tables of indices have their unknown axes, whose length is then mere padding.
fn is_padded(graph: &Graph, live: &[NodeId], reduced: AxisSet) -> bool {
    let stops = |&id: &NodeId| {
        graph.span_of(id).is_some_and(|span| span.owner.is_none())
            && row_of(graph, id).is_some_and(|row| row.1 == reduced)
    };
    if !live.iter().any(stops) {
        return false;
    }
    let unknown: AxisSet =
        reduced.iter().filter(|&axis| graph.axes[axis].length.as_constant().is_none()).collect();
    let indices = live.iter().filter(|&&id| graph.tensor_of(id).is_some()).flat_map(|&id| graph.operands(id));
    let tables = Vec::from_iter(graph.reachable(indices).into_iter().filter_map(|id| graph.tensor_of(id)));
    graph.tensors.iter().all(|(id, it)| !it.axes().intersects(unknown) || tables.contains(&id))
}

impl Domain {
    pub fn all(graph: &Graph, target: &Target) -> Vec<Domain> {
        let live = graph.live_nodes();
        let mut found: Vec<(AxisSet, AxisSet)> = Vec::new();
        for &id in &live {
            found.extend(row_of(graph, id).filter(|axes| !found.contains(axes)));
        }
        // A variant's name is stored, so it must not follow the order in which the nodes were recorded.
        found.sort_by_key(|&(kept, reduced): &(AxisSet, AxisSet)| {
            [kept, reduced].map(|axes| std::cmp::Reverse(Vec::from_iter(axes.iter())))
        });
        for axes in graph.stores.iter().map(|store| graph.store_axes(store)) {
            if !found.iter().any(|&(kept, reduced)| axes == kept || axes == kept | reduced) {
                found.push((AxisSet::EMPTY, axes));
            }
        }
        found.into_iter().map(|(kept, reduced)| Domain::new(graph, target, &live, kept, reduced)).collect()
    }

    fn new(graph: &Graph, target: &Target, live: &[NodeId], kept: AxisSet, reduced: AxisSet) -> Domain {
        let overlap = |tensor: TensorId| (graph.tensors[tensor].axes() & (kept | reduced)).len();
        let widest = graph.tensors.keys().map(overlap).max().unwrap_or(0);
        let spanning: Vec<TensorId> =
            graph.tensors.keys().filter(|&id| widest > 0 && overlap(id) == widest).collect();
        let leader = spanning.iter().copied().min_by_key(|&id| graph.tensors[id].role == Role::Output);
        let sizes = spanning.iter().map(|&id| i64::from(graph.tensors[id].dtype.bytes()));
        let (narrowest, bytes) = (sizes.clone().min().unwrap_or(4), sizes.max().unwrap_or(4));
        let mut vectors =
            [narrowest, bytes, 2 * bytes].map(|bytes| i64::from(Graph::PHASE_BYTES) / bytes).to_vec();
        vectors.dedup();

        // A row is read again where a result of its reduction is broadcast back along it.
        let is_result = |&id: &NodeId| row_of(graph, id).is_some_and(|row| row.0 == kept);
        let is_many_passes = |id: NodeId| {
            let ranks =
                matches!(graph.node(id), Node::Named(it) if matches!(it.op, NamedOp::Top { count: 2.., .. }));
            ranks && row_of(graph, id) == Some((kept, reduced))
        };
        let along_row = live
            .iter()
            .copied()
            .filter(|&id| graph.axes_of(id).includes(kept | reduced) || is_many_passes(id));
        let is_reused = graph.reachable(along_row).iter().any(is_result);

        let sms = i64::from(target.sm_count);
        let on_chip = i64::from(target.max_shared_bytes * target.max_cluster);
        let powers = |first: i64, last: i64| (first.ilog2()..=last.ilog2()).map(|power| 1i64 << power);
        let doubling = |limit: i64| powers(SHORTEST_ROW, limit);
        let fills_device = sms * BYTES_PER_SM / bytes;
        let close_fit = if is_reused { on_chip } else { REGISTER_ROW_BYTES } / bytes;
        let moved = spanning.iter().map(|&id| {
            graph.tensors[id].dtype.bytes() * if graph.tensors[id].role == Role::InOut { 2 } else { 1 }
        });
        let is_heavy = heavy::is_heavy(graph, live, kept | reduced, moved.sum());
        let steps_from = |bound: i64| {
            let steps =
                if is_heavy && bound >= HEAVY_ROW && 2 * bound <= close_fit { HEAVY_STEPS } else { 1 };
            (0..steps).map(move |step| bound + bound * step / steps)
        };
        let last = if is_padded(graph, live, reduced) { SHORT_PADDING } else { i64::MAX };
        let row_lengths =
            Bounds::through(doubling(close_fit).flat_map(steps_from).chain([fills_device])).up_to(last);
        let row_counts = (0..row_lengths.count()).map(|bucket| {
            let fixed = graph.numel(reduced.iter()).as_constant();
            let length =
                fixed.or(row_lengths.range(bucket).max.map(|max| max as i64)).unwrap_or(fills_device);
            let enough = (sms * BLOCKS_PER_SM).max(fills_device / length.max(1));
            let fewer = |rows: i64| (rows + MAX_RATIO - 1) / MAX_RATIO;
            Bounds::through([fewer(fewer(enough)), fewer(enough), enough])
        });
        let close_fit = if is_reused { on_chip / WARP_BYTES } else { SHORTEST_ROW };
        Domain {
            reduced_axes: reduced,
            kept: graph.numel(kept.iter()),
            reduced: graph.numel(reduced.iter()),
            leader,
            is_of_pairs: widest < (kept | reduced).len(),
            row_counts: row_counts.collect(),
            row_lengths,
            column_lengths: Bounds::through(
                doubling(close_fit).chain([sms * BYTES_PER_SM / WARP_BYTES, fills_device]),
            )
            .up_to(last),
            column_counts: Bounds::through(
                powers(2, WARP_BYTES / bytes).chain([sms * BLOCKS_PER_SM * WARP_BYTES / bytes]),
            ),
            run_lengths: Bounds::of(&RUN_BOUNDS),
            vectors,
        }
    }

    /// A row that is one contiguous run can be peeled, and has no use for half vectors.
    pub fn vectors(&self, rows_are_contiguous: bool) -> &[i64] {
        let is_one_run =
            rows_are_contiguous && (self.reduced_axes.len() == 1 || self.kept.as_constant() == Some(1));
        &self.vectors[..self.vectors.len() - usize::from(is_one_run)]
    }

    pub fn reduced_bounds(&self, rows_are_contiguous: bool) -> &Bounds {
        if rows_are_contiguous { &self.row_lengths } else { &self.column_lengths }
    }

    pub fn kept_bounds(&self, rows_are_contiguous: bool, reduced_bucket: u8) -> &Bounds {
        if rows_are_contiguous { &self.row_counts[usize::from(reduced_bucket)] } else { &self.column_counts }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_gaps_get_powers_of_two() {
        assert_eq!(Bounds::through([9, 66, 528]).0, [9, 66, 528]);
        assert_eq!(Bounds::through([4, 5000, 100]).0, [4, 32, 256, 2048, 5000]);
    }

    #[test]
    fn a_size_lies_in_its_bucket() {
        let bounds = Bounds::through([8, 1000]);
        for size in 1..2000 {
            let range = bounds.range(bounds.bucket_of(size));
            assert!(range.min <= Some(size.into()) && range.max.is_none_or(|max| i128::from(size) <= max));
        }
    }
}
