//! Gathers all that one launch in a frame can compute.

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{AxisSet, Graph, Node, NodeId, ReductionId, Store};

use super::frame::{Frame, Intake, Lead, Reach};
use super::{Work, reductions_among};
use crate::region::Setting;

/// Frames lie this many deep inside a launch's own, at most. Each level can repeat the work of those inside it.
const MAX_DEPTH: u32 = 2;
const SHORT_STEP: i64 = 2048;
/// A store rides along if it has up to this many elements along axes of its own, as the places of a top-k.
const MAX_OWN_ELEMENTS: i64 = 64;

/// What a launch is for.
#[derive(Clone, PartialEq)]
pub(super) struct Selection {
    /// The axes that its partial reductions are split along.
    pub split: AxisSet,
    /// Each with the other axes that it is reduced along by a later launch.
    pub partial: Vec<(ReductionId, AxisSet)>,
    /// The results that it must compute, whether or not a store of its own needs them.
    pub results: Vec<NodeId>,
    /// Those that it must make, and those that it may.
    pub lead_store: Option<Store>,
    pub riders: Vec<Store>,
}

impl Selection {
    /// `None` where the frame cannot take the lead, or has nothing of its own to do.
    pub fn of(
        work: &Work,
        setting: &Setting,
        live: &[NodeId],
        lead: Lead,
        Intake { frame, reach, has_siblings }: Intake,
    ) -> Option<Selection> {
        let graph = &work.graph;
        let is_nonempty =
            |axes: AxisSet| setting.variant.facts.prove_le(&1.into(), &graph.numel(axes.iter())).is_proved();
        let (mut depths, mut partial): (FxHashMap<NodeId, u32>, _) = (FxHashMap::default(), Vec::new());
        let in_order =
            |id: ReductionId| Some(graph.reduction(id)).filter(|it| it.is_ordered()).map(|it| &it.axes);
        let mut order = if let Lead::Reduction(lead) = lead { in_order(lead) } else { None };
        let lead_frame = if let Lead::Reduction(lead) = lead { Some(Frame::of(graph, lead)) } else { None };
        // A block takes these whole, since the lead finishes along them.
        let pinned = lead_frame
            .filter(|it| !it.is_scan)
            .map(|it| it.folded)
            .filter(|it| !it.includes(frame.folded))
            .unwrap_or_default();
        for &id in live.iter().filter(|&&id| !work.must_wait(id)) {
            let deepest =
                graph.operands(id).iter().try_fold(0, |depth, it| Some(depth.max(*depths.get(it)?)));
            let (Some(depth), Some(reduction)) = (deepest, graph.reduction_of(id)) else {
                depths.extend(deepest.map(|depth| (id, depth)));
                continue;
            };
            let inner = Frame::of(graph, reduction);
            // A launch takes its own axes in one order.
            if let Some(axes) = in_order(reduction).filter(|_| inner.folded == frame.folded)
                && *order.get_or_insert(axes) != axes
                && order.is_some_and(|it| it.iter().copied().collect::<AxisSet>() == frame.folded)
            {
                continue;
            }
            if frame.is_split
                && !inner.is_scan
                && inner.folded == frame.served().folded
                && (frame.deferred.is_empty() || graph.reduction(reduction).monoid.commutes)
                && frame.kept.includes(inner.kept)
                && !work.finishes(reduction)
            {
                let suits = reach != Reach::None && is_nonempty(frame.kept - inner.kept);
                partial.extend((suits || inner == frame.served()).then_some((reduction, frame.deferred)));
            } else if reach == Reach::Wide
                && inner.folded.includes(frame.folded)
                && (frame.axes() | pinned).includes(inner.axes())
                && inner.axes().includes(frame.kept)
                && !graph.reduction(reduction).is_ordered()
                && !work.finishes(reduction)
            {
                partial.push((reduction, inner.folded - frame.folded - pinned));
            } else if inner == frame {
                // Two scans may need orders that no one loop gives, so the plainest launch has only its lead.
                let is_apart = reach == Reach::None
                    && frame.is_scan
                    && !matches!(lead, Lead::Reduction(lead) if lead == reduction);
                depths.extend((!is_apart).then_some((id, depth)));
            } else if can_nest(frame, inner, reach) {
                // A short one for each of the launch's own rows repeats nothing that matters.
                let numel = graph.numel(inner.folded.iter()).as_constant();
                let is_free = inner.kept == frame.kept && numel.is_some_and(|it| it <= SHORT_STEP);
                let depth = if is_free { depth } else { depth.max(nesting(graph, &depths, reduction)) };
                depths.extend((depth <= MAX_DEPTH).then_some((id, depth)));
            }
        }

        partial.sort_by_key(|it: &(ReductionId, AxisSet)| it.0);
        partial.dedup();
        let started = || partial.iter().map(|it| it.0);
        let is_wanted = |id: ReductionId| {
            let own = Frame::of(graph, id);
            let is_sibling = has_siblings && own.axes() == frame.axes() && !own.is_scan;
            work.finishes(id) || is_sibling || [Some(frame), lead_frame].contains(&Some(own))
        };
        let is_result =
            |id: &NodeId| depths.contains_key(id) && graph.reduction_of(*id).is_some_and(is_wanted);
        let results: Vec<NodeId> = live.iter().copied().filter(is_result).collect();
        let done = [reductions_among(graph, &results), started().collect()].concat();
        // A new split's parts may only follow the last of the old.
        let is_due = |&id: &ReductionId| {
            (frame.is_split && work.finishes(id)) || matches!(lead, Lead::Reduction(lead) if lead == id)
        };
        if !reductions_among(graph, live).into_iter().filter(is_due).all(|id| done.contains(&id)) {
            return None;
        }

        let inside = graph
            .reachable(results.iter().copied().chain(started().flat_map(|id| graph.reduction(id).nodes())));
        let inside: FxHashSet<ReductionId> = reductions_among(graph, &inside).into_iter().collect();
        let lead_store = if let Lead::Store(store) = lead { Some(store) } else { None };
        let rides = |store: &&Store| {
            let axes = graph.store_axes(store);
            let needed = reductions_among(graph, &graph.reachable([store.value]));
            let own = graph.numel((axes - frame.axes()).iter()).as_constant();
            let suits = if axes == frame.axes() || (has_siblings && axes == frame.axes() | pinned) {
                reach != Reach::None
            } else {
                let has_bins =
                    |&id: &ReductionId| graph.reduction(id).key.is_some() && graph.kept_axes(id) == axes;
                let is_small = axes == frame.kept
                    || needed.iter().any(has_bins)
                    || (reach != Reach::None && own.is_some_and(|own| own <= MAX_OWN_ELEMENTS));
                is_small
                    && needed.iter().any(|id| inside.contains(id))
                    && (frame.axes().includes(axes) || !axes.intersects(frame.folded))
            };
            // A reduction that lacks a kept axis would be repeated in every block. One that says where to store may be.
            let of_value = match graph.node(store.value) {
                Node::Placed { value, .. } => reductions_among(graph, &graph.reachable([*value])),
                _ => needed,
            };
            let is_done_once =
                |&id: &ReductionId| inside.contains(&id) || Frame::of(graph, id).axes().includes(frame.kept);
            suits && (frame.folded.is_empty() || of_value.iter().all(is_done_once))
        };
        let others = graph
            .stores
            .iter()
            .filter(|&&store| Some(store) != lead_store && depths.contains_key(&store.value));
        let riders: Vec<Store> = others.filter(rides).copied().collect();

        let has_own_work = match frame.folded.is_empty() {
            true => lead_store.is_some() || riders.iter().any(|store| graph.store_axes(store) == frame.kept),
            false if reach == Reach::Wide => partial.len() > 1,
            false => done.iter().any(|&id| Frame::of(graph, id) == frame.served()),
        };
        let split = if frame.is_split { frame.folded } else { AxisSet::EMPTY };
        (has_own_work && frame.is_split != partial.is_empty()).then_some(Selection {
            split,
            partial,
            results,
            lead_store,
            riders,
        })
    }
}

/// Whether a block can compute a reduction of the frame `inner` by itself, and blocks still have work to share out.
fn can_nest(frame: Frame, inner: Frame, reach: Reach) -> bool {
    let leaves_split = !frame.is_split || inner.is_scan || !inner.folded.includes(frame.folded);
    match reach {
        Reach::None => false,
        Reach::Nested => leaves_split && (inner.is_scan || !inner.folded.intersects(frame.kept)),
        Reach::Crossing | Reach::Wide => leaves_split && !frame.folded.is_empty(),
    }
}

/// One more than the depth of the reductions of other frames in a reduction's elements.
fn nesting(graph: &Graph, depths: &FxHashMap<NodeId, u32>, id: ReductionId) -> u32 {
    let beneath = graph.expression(graph.reduction(id).elements.iter().copied());
    let is_other = |node: &&NodeId| {
        graph.reduction_of(**node).is_some_and(|it| Frame::of(graph, it) != Frame::of(graph, id))
    };
    1 + beneath.iter().filter(is_other).map(|node| depths[node]).max().unwrap_or(0)
}
