//! One launch's work, and what can be proved of its operands. Nothing here knows of schedules.

mod analysis;
mod indexing;
mod operand;
mod steps;

use warpfold_ir::graph::{AxisId, AxisSet, Graph, NodeId, ReductionId, TensorId};
use warpfold_ir::target::Target;
use warpfold_size::Facts;

pub(crate) use analysis::{Analysis, Port};
pub(crate) use indexing::{Indexing, Unflatten, parts_symbol};
pub(crate) use operand::{Operand, alignment};

use crate::options::Options;
use crate::variant::Variant;

/// What stays the same through all the launches of a plan.
pub(crate) struct Setting {
    pub variant: Variant,
    pub target: Target,
    pub options: Options,
}

/// One launch's work. It is self-contained: the kernel makes the graph's stores, and computes all that they need.
#[derive(Clone)]
pub(crate) struct Region {
    pub graph: Graph,
    pub split: Option<Split>,
    /// The axis of the parts that the launch before left, which this one finishes.
    pub finished_parts: Option<AxisId>,
    /// Axes that one block, or one cluster, must cover.
    pub pinned: AxisSet,
    /// Axes that a thread must cover with no loop.
    pub held: AxisSet,
    /// The axes of reductions that another launch computes too. One thread folds them, in a fixed order.
    pub serial: AxisSet,
    /// Whether threads read what others overwrite, and so must meet between their reads and their writes.
    pub is_fenced: bool,
    /// The tensors that the launches just before touched, of which L2 may still hold some.
    pub warm: Vec<TensorId>,
}

/// The reductions that are stored along `parts` are not finished: each block folds only its own share of `folded`.
/// The schedule says how many parts that makes.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    pub parts: AxisId,
    pub folded: AxisSet,
}

/// Results with an element for each pair of some inputs' rows are stored up to this many. More would take more memory
/// than is worth computing them again for.
const FEW_PAIRS: i64 = 1 << 24;

/// Whether a reduction's results are few, or no more than one of its inputs.
pub(crate) fn is_storable(graph: &Graph, facts: &Facts, id: ReductionId) -> bool {
    let kept = graph.kept_axes(id);
    let covers = |&node: &NodeId| graph.tensor_of(node).is_some() && graph.axes_of(node).includes(kept);
    kept.len() < 2
        || facts.interval(&graph.numel(kept.iter())).within(0, FEW_PAIRS)
        || graph.reachable(graph.reduction(id).elements.iter().copied()).iter().any(covers)
}
