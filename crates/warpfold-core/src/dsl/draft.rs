//! A program while it is being written.

use rustc_hash::FxHashSet;
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, AxisSet, Graph, Node, NodeId, Requirement, TensorId};
use warpfold_ir::scalar::Op;

use super::gradient::Mark;
use super::lists::List;
use super::ragged::Ragged;
use super::recording::{Line, Owner};
use super::summary::Summary;
use super::{Axis, Mistake, Name};

/// A graph, and what is needed to go on writing it.
///
/// Until [`Draft::finish`], the graph differs from a finished one in three ways. Axis `i` has the length
/// symbol `i`, which stands for that axis's current `length`. An axis that was split stays in the list,
/// though no value uses it. And a tensor's dim names its one declared axis, split or not.
pub(super) struct Draft {
    pub owner: Owner,
    pub graph: Graph,
    /// The node behind each value handle. A split changes them.
    pub values: Vec<NodeId>,
    /// The first of those that was made for the innermost monoid whose closures are running, or 0.
    pub monoid_start: usize,
    /// Indexed like the graph's axes.
    pub origins: Vec<AxisOrigin>,
    /// The names that the user gave to axes.
    pub axis_names: FxHashSet<String>,
    /// Where each tensor was declared.
    pub tensor_lines: Vec<Line>,
    pub requirements: Vec<(Requirement, Line)>,
    /// Indexed like the graph's nodes, and filled in on demand.
    pub summaries: Vec<Summary>,
    /// How many nodes are known to be within the limits.
    pub checked_nodes: usize,
    /// The line of the latest `at`, which is blamed if their copies outgrow a limit.
    pub last_indexing: Option<Line>,
    /// The axes of bins, which need their lengths even if only an `at` reads along them.
    pub binned: AxisSet,
    /// The operations that the named nodes stand for, beyond one each.
    pub named_operations: usize,
    pub marks: Vec<Mark>,
    /// The axes that gradients have made, each after those that it stands for.
    pub twins: Vec<(Vec<AxisId>, AxisId)>,
    pub lists: Vec<List>,
    /// The sharded axis, or if that is a list's, its pages.
    pub sharded: Option<AxisId>,
    /// The line of the step being taken.
    pub line: Line,
}

/// How an axis relates to the others.
pub(super) struct AxisOrigin {
    /// Where it was declared, or where its length was last given.
    pub line: Line,
    /// Its outer and inner part, once it is split.
    pub parts: Option<[AxisId; 2]>,
    /// What it stands for, if it is ragged. No value has such an axis.
    pub ragged: Option<Ragged>,
}

impl Draft {
    pub fn new(name: String, owner: Owner, line: Line) -> Draft {
        let mut graph = Graph::default();
        graph.name = name;
        Draft {
            owner,
            graph,
            values: Vec::new(),
            monoid_start: 0,
            origins: Vec::new(),
            axis_names: FxHashSet::default(),
            tensor_lines: Vec::new(),
            requirements: Vec::new(),
            summaries: Vec::new(),
            checked_nodes: 0,
            last_indexing: None,
            binned: AxisSet::EMPTY,
            named_operations: 0,
            marks: Vec::new(),
            twins: Vec::new(),
            lists: Vec::new(),
            sharded: None,
            line,
        }
    }

    /// Refuses a handle of another program.
    pub fn check_owner(&self, owner: Owner, what: &'static str) -> Result<(), Mistake> {
        if owner == self.owner { Ok(()) } else { Err(Mistake::Foreign { what }) }
    }

    /// One that is not ragged.
    pub fn axis(&self, axis: Axis) -> Result<AxisId, Mistake> {
        let id = self.any_axis(axis)?;
        self.ragged(id).map_or(Ok(id), |it| {
            Err(Mistake::Ragged { axis: self.axis_name(id), whole: self.axis_name(it.whole) })
        })
    }

    /// One that is not a list's.
    pub fn any_axis(&self, axis: Axis) -> Result<AxisId, Mistake> {
        self.check_owner(axis.owner, "an axis")?;
        self.list_of(axis).map_or(Ok(axis.id), |_| Err(Mistake::Listed { axis: self.axis_name(axis.id) }))
    }

    /// Axes that neither repeat nor share a part. `list` says whose they are.
    pub fn distinct_axes(&self, axes: &[Axis], list: impl Fn() -> String) -> Result<Vec<AxisId>, Mistake> {
        let mut seen = AxisSet::EMPTY;
        let admit = |&axis| {
            let id = self.any_axis(axis)?;
            let leaves = self.leaf_set(&[id]);
            if let Some(repeated) = (seen & leaves).iter().next() {
                let repeated = if seen.includes(leaves) { id } else { repeated };
                return Err(Mistake::RepeatedAxis { list: list(), axis: self.axis_name(repeated) });
            }
            seen = seen | leaves;
            Ok(id)
        };
        axes.iter().map(admit).collect()
    }

    /// The unsplit axes that `axes` stand for, outermost first.
    pub fn leaves(&self, axes: &[AxisId]) -> Vec<AxisId> {
        let of_one = |&axis: &AxisId| match self.origins[axis.index()].parts {
            Some(parts) => self.leaves(&parts),
            None => self.ragged(axis).map_or(vec![axis], |it| self.leaves(&[it.whole])),
        };
        axes.iter().flat_map(of_one).collect()
    }

    pub fn leaf_set(&self, axes: &[AxisId]) -> AxisSet {
        self.leaves(axes).into_iter().collect()
    }

    /// The axes that a tensor was declared with.
    pub fn declared_axes(&self, tensor: TensorId) -> Vec<AxisId> {
        self.graph.tensors[tensor].dims.iter().map(|dim| dim.axes[0]).collect()
    }

    /// The row-major position within `axes`.
    pub fn position(&mut self, axes: &[AxisId]) -> NodeId {
        match *axes {
            [] => self.graph.flat_index(&[]),
            [axis] => match self.origins[axis.index()].parts {
                Some(parts) => self.position(&parts),
                None => self.graph.add(Node::Index(axis)),
            },
            [ref outer @ .., inner] => {
                let (outer, length) = (self.position(outer), self.numel(&[inner]));
                let (start, inner) = (self.graph.apply(Op::Mul, &[outer, length]), self.position(&[inner]));
                self.graph.apply(Op::Add, &[start, inner])
            }
        }
    }

    /// Refuses to `action` along an axis that a value of axes `present` is constant on.
    pub fn check_varies(&self, present: AxisSet, axis: AxisId, action: &'static str) -> Result<(), Mistake> {
        if present.intersects(self.leaf_set(&[axis])) {
            return Ok(());
        }
        Err(Mistake::AbsentAxis {
            action,
            axis: self.axis_name(axis),
            present: self.show_axes(present.iter()),
        })
    }

    pub fn axis_name(&self, axis: AxisId) -> Name {
        Name(self.graph.axes[axis].name.clone())
    }

    /// Axes for a message, as `[rows, columns]`.
    pub fn show_axes(&self, axes: impl IntoIterator<Item = AxisId>) -> String {
        self.graph.show_axes(axes)
    }

    /// A value for a message, by the arguments that it comes from.
    pub fn describe(&self, node: NodeId) -> String {
        let argument = |id| match self.graph.node(id) {
            Node::Load { tensor, .. } => Some(Name(self.graph.tensors[*tensor].name.clone()).to_string()),
            Node::Scalar(scalar) => Some(Name(self.graph.scalars[*scalar].name.clone()).to_string()),
            _ => None,
        };
        let ty = self.graph.type_of(node);
        if let Some(name) = argument(self.unmarked(node)) {
            return format!("{name} ({ty})");
        }
        let mut names: Vec<String> = self.graph.reachable([node]).into_iter().filter_map(argument).collect();
        names.sort();
        names.dedup();
        match self.graph.node(node) {
            Node::Constant(value) => format!("the constant {value}"),
            _ if names.is_empty() => format!("a value ({ty})"),
            _ => format!("a value ({ty}) made from {}", names.join(", ")),
        }
    }
}
