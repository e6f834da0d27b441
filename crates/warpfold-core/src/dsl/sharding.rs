//! An axis of which each rank holds a part, and what cannot be done along it.

use warpfold_ir::graph::{
    AxisId, AxisSet, Condition, Graph, MAX_LENGTH, NamedOp, Node, NodeId, Requirement, Sharding, Share,
};
use warpfold_size::{Size, Symbol};

use super::draft::Draft;
use super::recording::step;
use super::{Axis, Mistake};

const MOST_RANKS: i64 = 1 << 16;

/// # Several GPUs
impl Axis {
    /// Declares that each rank of a [`Communicator`](crate::Communicator) holds one part of this new axis, in rank order.
    ///
    /// The program means what it would on one GPU with all of the axis: reductions and scans cover every part, and its
    /// [`index`](Self::index), its [`length`](Self::length) and what is declared of that are the whole's. A tensor along it holds
    /// the rank's part, and any other must be the same on all ranks. A program has at most one such axis.
    ///
    /// ```
    /// # use warpfold::{BF16, F32, I64, Program, ops};
    /// # Program::build("vocabulary_parallel_loss", |k| {
    /// let (tokens, vocab) = (k.axis("tokens"), k.axis("vocab").sharded());
    /// let (logits, labels) = (k.input("logits", BF16, [tokens, vocab]), k.input("labels", I64, [tokens]));
    /// k.output("loss", F32, [tokens], ops::cross_entropy(logits, labels, vocab));
    /// # }).unwrap();
    /// ```
    #[track_caller]
    pub fn sharded(self) -> Axis {
        step(|draft| {
            let axis = draft.axis(self)?;
            draft.check_unread(axis, "sharded")?;
            match draft.sharded.replace(axis).filter(|&first| first != axis) {
                Some(first) => Err(Mistake::TwoSharded { first: draft.axis_name(first) }),
                None => Ok(()),
            }
        });
        self
    }
}

impl Draft {
    /// Refuses to `action` along the sharded axis, if it is among `axes`.
    pub fn check_unsharded(
        &self,
        axes: AxisSet,
        action: &'static str,
        fix: &'static str,
    ) -> Result<(), Mistake> {
        let sharded = self.sharded.filter(|&axis| axes.contains(axis));
        sharded.map_or(Ok(()), |axis| Err(Mistake::Sharded { action, axis: self.axis_name(axis), fix }))
    }

    /// Refuses a node that would need more of the other ranks than their states.
    pub fn check_shardable(&self, id: NodeId) -> Result<(), Mistake> {
        let (graph, Some(sharded)) = (&self.graph, self.sharded) else { return Ok(()) };
        let (over, none) = (graph.bound_axes(id), AxisSet::EMPTY);
        let own: AxisSet = over.iter().copied().collect();
        let (axes, action, fix) = match graph.node(id) {
            Node::Reduced { reduction, .. }
                if graph.reduction(*reduction).is_ordered() && over[0] != sharded =>
            {
                (own, "combine in order over other axes before", "name the sharded axis first")
            }
            Node::Named(named) => {
                let free = named.free.first().map_or(none, |&it| graph.axes_of(it));
                match named.op {
                    NamedOp::Sorted { .. } => (own, "sort along", "use `top_k` or `kth_largest`"),
                    NamedOp::Top { .. } if over.len() > 1 && own.contains(sharded) => {
                        (own, "take a top-k over other axes along with", "take it over each in turn")
                    }
                    NamedOp::Top { .. } => (free, "list places along", "give them an axis of their own"),
                    NamedOp::At => (
                        own & free,
                        "read other positions for each position of",
                        "read one for each row, or scan",
                    ),
                    _ => return Ok(()),
                }
            }
            _ => return Ok(()),
        };
        self.check_unsharded(axes, action, fix)
    }
}

/// Gives a finished graph the lengths that tell a rank its part of an axis. The pages of a list need only the ranks.
pub(super) fn add_parts(graph: &mut Graph, axis: AxisId, name: &str, is_list: bool) {
    let length = graph.axes[axis].length.clone();
    let most = graph.declared_facts().interval(&length).max.map_or(MAX_LENGTH, |max| max as i64);
    let new = |graph: &mut Graph, name: String, [least, most]: [i64; 2]| {
        let (symbol, reason) =
            (Symbol(graph.lengths.len() as u32), format!("`{name}` must be from {least} to {most}"));
        let bounds = [Condition::AtLeast(symbol.into(), least), Condition::AtMost(symbol.into(), most)];
        graph.requirements.extend(bounds.map(|condition| Requirement { condition, reason: reason.clone() }));
        graph.lengths.push(name);
        symbol
    };
    let part = (!is_list).then(|| {
        let whole = length.as_symbol().unwrap_or_else(|| {
            let whole = new(graph, format!("all of {name}"), [0, MAX_LENGTH]);
            let reason = format!("axis `{name}` is declared with the length {}", graph.show_size(&length));
            graph
                .requirements
                .push(Requirement { condition: Condition::Exactly(Size::from(whole) - &length, 0), reason });
            whole
        });
        if graph.lengths[whole.0 as usize] == name {
            graph.lengths[whole.0 as usize] = format!("all of {name}");
        }
        let part = Share {
            length: new(graph, name.into(), [0, most]),
            offset: new(graph, format!("offset of {name}"), [0, most]),
            whole,
        };
        let dims = graph.tensors.values_mut().flat_map(|tensor| &mut tensor.dims);
        dims.filter(|dim| dim.axes == [axis]).for_each(|dim| dim.length = part.length.into());
        part
    });
    let ranks = new(graph, format!("ranks of {name}"), [1, MOST_RANKS]);
    graph.sharding = Some(Sharding {
        axis,
        ranks,
        rank: new(graph, format!("rank of {name}"), [0, MOST_RANKS - 1]),
        part,
    });
}
