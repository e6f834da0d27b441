//! Walking and rebuilding graphs, without recursion.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Graph, Monoid, Node, NodeId, Operands, Side, Span};

impl Graph {
    /// The nodes that `id` names directly. Those of a reduced value include its monoid's.
    pub fn operands(&self, id: NodeId) -> Operands {
        match self.node(id) {
            Node::Apply(_, operands) => operands.clone(),
            Node::Load { indices, guard, .. } => indices.iter().chain(guard).copied().collect(),
            Node::Placed { value, indices, .. } => std::iter::once(value).chain(indices).copied().collect(),
            Node::Reduced { reduction, .. } => self.reduction(*reduction).nodes().collect(),
            Node::Named(named) => named
                .bound
                .iter()
                .chain(&named.free)
                .copied()
                .chain(named.span.into_iter().flat_map(Span::nodes))
                .collect(),
            Node::Across(_, value) => Operands::from_slice(&[*value]),
            _ => Operands::new(),
        }
    }

    /// `roots` and all that they depend on, operands first.
    pub fn reachable(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        self.reachable_through(roots, |_| true)
    }

    /// As [`Self::reachable`], but looking behind only the nodes that `enter` accepts.
    pub fn reachable_through(
        &self,
        roots: impl IntoIterator<Item = NodeId>,
        enter: impl Fn(NodeId) -> bool,
    ) -> Vec<NodeId> {
        let mut pending: BTreeSet<NodeId> = roots.into_iter().collect();
        let mut found = Vec::new();
        while let Some(id) = pending.pop_last() {
            found.push(id);
            if enter(id) {
                pending.extend(self.operands(id));
            }
        }
        found.reverse();
        found
    }

    /// The nodes that make up `roots` at one point, without looking inside reductions.
    pub fn expression(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        self.reachable_through(roots, |id| self.reduction_of(id).is_none())
    }

    /// The nodes that the stores need, operands first.
    pub fn live_nodes(&self) -> Vec<NodeId> {
        self.reachable(self.stores.iter().map(|store| store.value))
    }

    /// Rebuilds `roots` from the leaves up. `replace` is given each node's old id and its id once its
    /// operands are rebuilt, and returns the node that stands for it from then on.
    pub fn rewrite(
        &mut self,
        roots: &[NodeId],
        mut replace: impl FnMut(&mut Graph, NodeId, NodeId) -> NodeId,
    ) -> Vec<NodeId> {
        let mut new: FxHashMap<NodeId, NodeId> = FxHashMap::default();
        for old in self.reachable(roots.iter().copied()) {
            let rebuilt = self.with_operands(old, |operand| new[&operand]);
            new.insert(old, replace(self, old, rebuilt));
        }
        roots.iter().map(|root| new[root]).collect()
    }

    /// Applies [`Self::rewrite`] to the stores' values.
    pub fn rewrite_stores(&mut self, replace: impl FnMut(&mut Graph, NodeId, NodeId) -> NodeId) {
        let roots: Vec<NodeId> = self.stores.iter().map(|store| store.value).collect();
        let values = self.rewrite(&roots, replace);
        for (store, value) in self.stores.iter_mut().zip(values) {
            store.value = value;
        }
    }

    /// A monoid's combination of two states, with some of the values that it captures `replaced`.
    pub fn combine(
        &mut self,
        monoid: &Monoid,
        left: &[NodeId],
        right: &[NodeId],
        replaced: &[(NodeId, NodeId)],
    ) -> Vec<NodeId> {
        let mut new: FxHashMap<NodeId, NodeId> = replaced.iter().copied().collect();
        for id in self.reachable_through(monoid.combine.iter().copied(), |id| self.bound_axes(id).is_empty())
        {
            let copy = match *self.node(id) {
                Node::State { side: Side::Left, component, .. } => left[component],
                Node::State { component, .. } => right[component],
                _ if new.contains_key(&id) || !self.bound_axes(id).is_empty() => continue,
                _ => self.with_operands(id, |operand| *new.get(&operand).unwrap_or(&operand)),
            };
            new.insert(id, copy);
        }
        monoid.combine.iter().map(|id| *new.get(id).unwrap_or(id)).collect()
    }

    /// The same arguments and axes, with no nodes and no stores.
    pub fn without_nodes(&self) -> Graph {
        let Graph { name, lengths, requirements, axes, tensors, scalars, .. } = self;
        Graph {
            name: name.clone(),
            lengths: lengths.clone(),
            requirements: requirements.clone(),
            axes: axes.clone(),
            tensors: tensors.clone(),
            scalars: scalars.clone(),
            sharding: self.sharding,
            ..Graph::default()
        }
    }

    /// Copies `roots` from a graph with the same arguments and axes. `known` says what stands here for each of its
    /// nodes, and gains the copies.
    pub fn import(
        &mut self,
        from: &Graph,
        roots: impl IntoIterator<Item = NodeId>,
        known: &mut FxHashMap<NodeId, NodeId>,
    ) {
        let mut missing = from.reachable_through(roots, |id| !known.contains_key(&id));
        missing.retain(|id| !known.contains_key(id));
        for id in missing {
            let new = |operand: NodeId| known[&operand];
            let copy = match *from.node(id) {
                Node::Reduced { reduction, component } => Node::Reduced {
                    reduction: self.intern_reduction(from.reduction(reduction).map_nodes(new)),
                    component,
                },
                ref other => other.map_operands(new),
            };
            known.insert(id, self.add(copy));
        }
    }

    fn with_operands(&mut self, id: NodeId, new: impl Fn(NodeId) -> NodeId) -> NodeId {
        if self.operands(id).into_iter().all(|operand| new(operand) == operand) {
            return id;
        }
        let node = match *self.node(id) {
            Node::Reduced { reduction, component } => {
                let reduction = self.reduction(reduction).map_nodes(new);
                Node::Reduced { reduction: self.intern_reduction(reduction), component }
            }
            ref other => other.map_operands(new),
        };
        self.add(node)
    }
}
