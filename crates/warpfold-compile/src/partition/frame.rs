//! Picks the work that the next launch must do, and the index spaces that it could be done in.

use rustc_hash::FxHashSet;
use warpfold_ir::graph::{AxisSet, Graph, NodeId, ReductionId, Role, Store};

use super::{Work, in_place, memory_order, reductions_among};
use crate::region::Setting;

/// The frames of later work that the lead is tried inside. Those further off seldom have it as their only input.
const OTHER_FRAMES: usize = 3;

/// The axes of a launch's outermost reductions. A pointwise launch keeps all its axes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Frame {
    pub kept: AxisSet,
    pub folded: AxisSet,
    pub is_split: bool,
    pub is_scan: bool,
    /// The kept axes that the launch which finishes a split reduces along with its parts.
    pub deferred: AxisSet,
}

/// Which reductions of other frames a launch takes inside its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    None,
    /// Those that leave the kept axes free to be spread over blocks.
    Nested,
    /// Also those along a kept axis, as a norm's rows are along the kept axis of its weight's gradient.
    Crossing,
    /// As crossing, and a split also starts every reduction that has its axes among others.
    Wide,
}

/// The work that every cut does.
#[derive(Clone, Copy)]
pub(super) enum Lead {
    Reduction(ReductionId),
    Store(Store),
}

/// What a launch may take in.
#[derive(Clone, Copy)]
pub(super) struct Intake {
    pub frame: Frame,
    pub reach: Reach,
    /// Whether it finishes the other reductions of the same axes, which the lead has no need of, to spare them a read.
    pub has_siblings: bool,
}

pub(super) struct Frames {
    pub lead: Lead,
    pub all: Vec<Intake>,
}

impl Frame {
    pub fn of(graph: &Graph, id: ReductionId) -> Frame {
        Frame {
            kept: graph.kept_axes(id) - graph.reduction(id).bins(),
            folded: graph.reduction(id).axis_set(),
            is_split: false,
            is_scan: graph.reduction(id).prefix.is_some(),
            deferred: AxisSet::EMPTY,
        }
    }

    fn of_store(graph: &Graph, store: &Store) -> Frame {
        Frame {
            kept: graph.store_axes(store),
            folded: AxisSet::EMPTY,
            is_split: false,
            is_scan: false,
            deferred: AxisSet::EMPTY,
        }
    }

    /// That of the reductions which it computes, or starts to.
    pub fn served(self) -> Frame {
        Frame {
            kept: self.kept - self.deferred,
            folded: self.folded | self.deferred,
            is_split: false,
            deferred: AxisSet::EMPTY,
            ..self
        }
    }

    /// Where kept axes part a reduction's elements into runs, the split that leaves each place in a run apart.
    fn across_runs(graph: &Graph, setting: &Setting, id: ReductionId) -> Option<Frame> {
        let (own, reduction) = (Frame::of(graph, id), graph.reduction(id));
        let order = memory_order(graph, setting, &graph.expression(reduction.elements.iter().copied()));
        let deferred: AxisSet = order.iter().copied().take_while(|&axis| own.folded.contains(axis)).collect();
        let is_parted =
            !deferred.is_empty() && order[deferred.len()..].iter().any(|&axis| own.folded.contains(axis));
        is_parted.then_some(Frame {
            kept: own.kept | deferred,
            folded: own.folded - deferred,
            is_split: true,
            deferred,
            ..own
        })
    }

    pub fn axes(self) -> AxisSet {
        self.kept | self.folded
    }
}

impl Frames {
    pub fn of(work: &Work, setting: &Setting, live: &[NodeId]) -> Frames {
        let graph = &work.graph;
        let (mut waiting, mut ready) = (FxHashSet::default(), Vec::new());
        for &id in live {
            let waits =
                work.must_wait(id) || graph.operands(id).iter().any(|operand| waiting.contains(operand));
            ready.extend(graph.reduction_of(id).filter(|_| !waits));
            if waits || graph.reduction_of(id).is_some() {
                waiting.insert(id);
            }
        }
        let size = |axes: AxisSet| setting.variant.hint(&graph.numel(axes.iter()));
        let rank = |&id: &ReductionId| {
            let frame = Frame::of(graph, id);
            (work.finishes(id), size(frame.axes()), frame.axes().len())
        };
        // What others wait for in scratch memory comes first, so that their own reductions can ride with them.
        let mut stores: Vec<&Store> = graph.stores.iter().collect();
        if work.finishing.is_none()
            && stores.iter().any(|store| graph.tensors[store.tensor].role == Role::Scratch)
        {
            stores.retain(|store| graph.tensors[store.tensor].role == Role::Scratch);
            let needed = reductions_among(graph, &graph.reachable(stores.iter().map(|store| store.value)));
            ready.retain(|id| needed.contains(id));
        }
        match ready.into_iter().rev().max_by_key(rank) {
            Some(lead) => Frames::around(work, setting, live, lead),
            None => {
                let ready = stores.into_iter().filter(|store| !waiting.contains(&store.value));
                let turn = |store: &&Store| {
                    (in_place::is_copy_back(graph, store), in_place::is_read_by_others(graph, store))
                };
                let store = *ready.min_by_key(turn).expect("stores do not wait for each other in a circle");
                let frame = Frame::of_store(graph, &store);
                let all =
                    [Reach::Nested, Reach::None].map(|reach| Intake { frame, reach, has_siblings: false });
                Frames { lead: Lead::Store(store), all: all.into() }
            }
        }
    }

    fn around(work: &Work, setting: &Setting, live: &[NodeId], lead: ReductionId) -> Frames {
        let (graph, own) = (&work.graph, Frame::of(&work.graph, lead));
        let mut dependent = FxHashSet::default();
        for &id in live {
            let is_own = graph.reduction_of(id).is_some_and(|it| Frame::of(graph, it) == own);
            if is_own || graph.operands(id).iter().any(|operand| dependent.contains(operand)) {
                dependent.insert(id);
            }
        }
        let is_near = |&id: &NodeId| dependent.contains(&id) || graph.domain_of(id) == own.axes();
        let near: Vec<NodeId> = live.iter().copied().filter(is_near).collect();
        let of_reductions = reductions_among(graph, &near).into_iter().map(|id| Frame::of(graph, id));
        let others: Vec<Frame> = of_reductions
            .clone()
            .filter(|&it| it != own && it.axes() == own.axes() && !it.is_scan && !own.is_scan)
            .collect();
        let consumers = graph.stores.iter().filter(|store| dependent.contains(&store.value));
        let of_stores = consumers.map(|store| Frame::of_store(graph, store));
        let mut frames = vec![own];
        for frame in of_reductions
            .chain(of_stores.filter(|frame| !frame.kept.intersects(own.folded) && frame.kept != own.kept))
        {
            frames
                .extend(Some(frame).filter(|frame| frames.len() <= OTHER_FRAMES && !frames.contains(frame)));
        }

        // The count of parts follows the batch.
        let (mut all, can_split) =
            (Vec::new(), work.parts_axes.is_some() && !setting.options.batch_invariant);
        for frame in frames {
            let split = Frame { is_split: true, ..frame };
            all.extend([(frame, Reach::Nested), (frame, Reach::Crossing)]);
            let is_unsplittable =
                frame.folded.is_empty() || frame.is_scan || (frame == own && work.finishes(lead));
            if can_split && !is_unsplittable {
                all.extend([(split, Reach::Nested), (split, Reach::Crossing)]);
                all.push((split, Reach::Wide));
                let across = Frame::across_runs(graph, setting, lead).filter(|_| frame == own);
                all.extend(across.map(|frame| (frame, Reach::None)));
            }
        }
        let mut shared: Vec<AxisSet> = others.iter().map(|it| it.folded & own.folded).collect();
        shared.retain(|&folded| !folded.is_empty() && can_split && !work.finishes(lead));
        for folded in shared.into_iter().take(OTHER_FRAMES) {
            all.push((Frame { kept: own.axes() - folded, folded, is_split: true, ..own }, Reach::Wide));
        }
        let ranks = graph.axes_of_ranks();
        all.retain(|(frame, _)| !(frame.is_split && frame.served().folded.intersects(ranks)));
        all.push((own, Reach::None));
        let intakes =
            |has_siblings| all.iter().map(move |&(frame, reach)| Intake { frame, reach, has_siblings });
        let wider = intakes(true).filter(|it| !others.is_empty() && it.reach != Reach::None);
        Frames { lead: Lead::Reduction(lead), all: intakes(false).chain(wider).collect() }
    }
}
