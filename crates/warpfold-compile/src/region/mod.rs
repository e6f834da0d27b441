//! One launch's work, and what can be proved of its operands. Nothing here knows of schedules.

mod analysis;
mod indexing;
mod operand;
mod steps;

use warpfold_ir::graph::{AxisId, AxisSet, Graph, TensorId};
use warpfold_ir::target::Target;

pub(crate) use analysis::{Analysis, Port, varying};
pub(crate) use indexing::{Indexing, Unflatten, parts_symbol};
pub(crate) use operand::{CheckedIndex, Operand, alignment};

use crate::options::Options;
use crate::variant::Variant;

/// What stays the same through all the launches of a plan.
pub(crate) struct Setting {
    /// The whole of it, before any cut.
    pub program: Graph,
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
    /// The axes of reductions that another launch or rank computes too. One thread folds them, in a fixed order.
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
