//! What a node's whole expression holds, kept for each node so that no check has to walk the graph.

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{Graph, Named, NamedOp, Node, NodeId, Outgrown, Room, Side};

use super::Mistake;
use super::draft::Draft;
use super::limits::Limit;

#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    /// The longest chain of operations.
    depth: usize,
    /// Whether it reads the states of a `combine`.
    pub reads_pair: bool,
    /// Whether it differs from state to state of a tile.
    pub reads_each: bool,
    /// Whether it reads a total over a tile.
    pub reads_total: bool,
}

impl Summary {
    fn reads_state(&self) -> bool {
        self.reads_pair || self.reads_each || self.reads_total
    }
}

impl Draft {
    pub fn summary(&mut self, node: NodeId) -> Summary {
        while self.summaries.len() <= node.index() {
            self.summaries.push(self.summarise(NodeId::new(self.summaries.len())));
        }
        self.summaries[node.index()]
    }

    /// Refuses a value that only means something inside a monoid's closure.
    pub fn check_stateless(&mut self, node: NodeId) -> Result<(), Mistake> {
        if self.summary(node).reads_state() { Err(Mistake::StrayState) } else { Ok(()) }
    }

    /// It is known of every node that an earlier step made.
    pub fn is_known_to_read_state(&self, node: NodeId) -> bool {
        self.summaries.get(node.index()).is_some_and(Summary::reads_state)
    }

    /// Refuses a program that has grown too large.
    pub fn check_size(&mut self) -> Result<(), Mistake> {
        let count = self.graph.node_count();
        Limit::Nodes.check(count + self.named_operations - self.marks.len())?;
        let unchecked = std::mem::replace(&mut self.checked_nodes, count)..count;
        unchecked.map(NodeId::new).try_for_each(|node| {
            Limit::Depth.check(self.summary(node).depth).and_then(|()| self.check_shardable(node))
        })
    }

    fn summarise(&self, node: NodeId) -> Summary {
        let mut all = Summary::default();
        for operand in self.graph.operands(node) {
            let one = self.summaries[operand.index()];
            all.depth = all.depth.max(one.depth + links(self.graph.node(node)));
            all.reads_pair |= one.reads_pair;
            all.reads_each |= one.reads_each;
            all.reads_total |= one.reads_total;
        }
        match self.graph.node(node) {
            Node::State { side: Side::Tile, .. } => Summary { reads_each: true, ..all },
            Node::State { .. } => Summary { reads_pair: true, ..all },
            Node::Across(..) => Summary { reads_each: false, reads_total: true, ..all },
            Node::Reduced { .. } => Summary { depth: all.depth, ..Summary::default() },
            _ => all,
        }
    }
}

/// The operations in a chain that a node stands for.
fn links(node: &Node) -> usize {
    match node {
        Node::Named(named) if matches!(named.op, NamedOp::Marked(_)) => 0,
        Node::Named(named) if matches!(named.op, NamedOp::Normalised { .. }) => 5,
        Node::Named(named) if let NamedOp::Top { count, .. } = named.op => {
            count.min(super::named::UNROLLED_PLACES)
        }
        _ => 1,
    }
}

/// Gives each `At` that is `wanted` its copy of what it reads, within the limits.
pub(super) fn make_copies(graph: &mut Graph, wanted: impl Fn(&Named) -> bool) -> Result<(), Mistake> {
    let is_at = |&id: &NodeId| matches!(graph.node(id), Node::Named(named) if named.op == NamedOp::At);
    let nodes = Limit::Nodes.most() + graph.live_nodes().into_iter().filter(is_at).count();
    graph.substitute_indices(Room { nodes, axes: Limit::Axes.most() }, wanted).map_err(|outgrown| {
        Mistake::Limit(if outgrown == Outgrown::Nodes { Limit::Nodes } else { Limit::Axes })
    })?;
    let mut depths = vec![0; graph.node_count()];
    let live = graph.live_nodes();
    Limit::Nodes.check(live.iter().map(|&id| links(graph.node(id))).sum())?;
    for id in live {
        let deepest = graph.operands(id).iter().map(|operand| depths[operand.index()]).max();
        depths[id.index()] = deepest.map_or(0, |depth| depth + links(graph.node(id)));
        Limit::Depth.check(depths[id.index()])?;
    }
    Ok(())
}
