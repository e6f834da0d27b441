//! Takes [`NamedOp::At`] out of a graph, by putting each one's index in place of its axes in a copy of its body.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Axis, AxisId, AxisSet, Graph, Named, NamedOp, Node, NodeId, Span};
use crate::scalar::Op;

/// Positions, each with the node that replaces it.
type Replacements = Vec<(NodeId, NodeId)>;

/// What the copies may add to a graph.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// The most nodes in all.
    pub nodes: usize,
    /// The most axes in all.
    pub axes: usize,
}

/// Which part of its [`Room`] a graph outgrew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Outgrown {
    Nodes,
    Axes,
}

impl Graph {
    /// Leaves no `At` that is `wanted` in the stores' values, and gives the reduced values that are now computed in
    /// several places, by their old ids. After an error the graph is of no use.
    pub fn substitute_indices(
        &mut self,
        room: Room,
        wanted: impl Fn(&Named) -> bool,
    ) -> Result<Vec<NodeId>, Outgrown> {
        let mut substitution = Substitution {
            room,
            twins: Vec::new(),
            scopes: FxHashMap::default(),
            done: FxHashMap::default(),
            origins: FxHashMap::default(),
        };
        let mut outcome = Ok(());
        self.rewrite_stores(|graph, old, id| match graph.node(id) {
            Node::Reduced { .. } => {
                substitution.origins.insert(id, old);
                id
            }
            Node::Named(at) if at.op == NamedOp::At && wanted(at) && outcome.is_ok() => {
                let at = (**at).clone();
                let replacements = graph.replacements(&at);
                substitution.apply(graph, replacements, at.body()).unwrap_or_else(|outgrown| {
                    outcome = Err(outgrown);
                    id
                })
            }
            _ => id,
        });
        outcome?;
        let mut seen = FxHashSet::default();
        let origins = self.live_nodes().into_iter().filter_map(|id| substitution.origins.get(&id).copied());
        Ok(origins.filter(|&origin| !seen.insert(origin)).collect())
    }

    /// The whole position is listed as well as its parts, so that a read along a split axis needs no division.
    fn replacements(&mut self, at: &Named) -> Replacements {
        let (mut rest, mut replacements) = (at.free[0], vec![(at.bound[1], at.free[0])]);
        for (place, &axis) in at.over.iter().enumerate().rev().filter(|_| at.over.len() > 1) {
            let mut index = rest;
            if place > 0 {
                let run = self.add(Node::Length(self.axes[axis].length.clone()));
                (index, rest) = (self.apply(Op::Mod, &[rest, run]), self.apply(Op::Div, &[rest, run]));
            }
            replacements.push((self.add(Node::Index(axis)), index));
        }
        replacements
    }

    fn axes_of_each(&self, nodes: impl IntoIterator<Item = NodeId>) -> AxisSet {
        nodes.into_iter().fold(AxisSet::EMPTY, |axes, node| axes | self.axes_of(node))
    }
}

/// A reduction binds its axes, so different replacements hold inside it. Each such set is a scope.
struct Substitution {
    room: Room,
    /// Each axis that was made to stand for another inside a reduction, after that other.
    twins: Vec<(AxisId, AxisId)>,
    scopes: FxHashMap<Replacements, usize>,
    /// What each node became in each scope.
    done: FxHashMap<(usize, NodeId), NodeId>,
    /// The node of the old graph that each reduced value stands for.
    origins: FxHashMap<NodeId, NodeId>,
}

impl Substitution {
    fn apply(
        &mut self,
        graph: &mut Graph,
        replacements: Replacements,
        root: NodeId,
    ) -> Result<NodeId, Outgrown> {
        let (replaced, next) = (graph.axes_of_each(replacements.iter().map(|it| it.0)), self.scopes.len());
        let scope = match self.scopes.entry(replacements.clone()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                self.done.extend(replacements.iter().map(|&(old, new)| ((next, old), new)));
                *new.insert(next)
            }
        };

        let mut stack = vec![root];
        while let Some(&id) = stack.last() {
            let is_pending = |id: &NodeId| {
                graph.axes_of(*id).intersects(replaced) && !self.done.contains_key(&(scope, *id))
            };
            if !is_pending(&id) {
                stack.pop();
                continue;
            }
            let in_scope = match graph.node(id) {
                Node::Reduced { .. } => Default::default(),
                Node::Named(named) => named.free.clone(),
                _ => graph.operands(id),
            };
            let waiting = stack.len();
            stack.extend(in_scope.into_iter().rev().filter(is_pending));
            if stack.len() == waiting {
                let copy = self.copy(graph, scope, &replacements, id)?;
                self.done.insert((scope, id), copy);
            }
            if graph.node_count() > self.room.nodes {
                return Err(Outgrown::Nodes);
            }
        }
        Ok(self.result(scope, root))
    }

    fn result(&self, scope: usize, node: NodeId) -> NodeId {
        self.done.get(&(scope, node)).copied().unwrap_or(node)
    }

    fn copy(
        &mut self,
        graph: &mut Graph,
        scope: usize,
        outside: &Replacements,
        id: NodeId,
    ) -> Result<NodeId, Outgrown> {
        Ok(match graph.node(id).clone() {
            // Scans and segments are not copied. The compiler stores them, and puts a load in their place first.
            _ if graph.scan_of(id).is_some()
                || graph.span_of(id).is_some_and(|span| span.owner.is_some()) =>
            {
                id
            }
            Node::Reduced { reduction, component } => {
                let mut reduction = graph.reduction(reduction).clone();
                reduction.elements.extend(reduction.key.map(|key| key.index));
                self.enter(
                    graph,
                    outside,
                    &mut reduction.axes,
                    &mut reduction.elements,
                    &mut reduction.span,
                )?;
                if let Some(key) = &mut reduction.key {
                    key.index = reduction.elements.pop().expect("it was put last");
                }
                let copy = graph.reduce(reduction)[component];
                self.origins.extend(self.origins.get(&id).map(|&origin| (copy, origin)));
                copy
            }
            Node::Named(mut named) => {
                self.enter(graph, outside, &mut named.over, &mut named.bound, &mut named.span)?;
                named.free.iter_mut().for_each(|operand| *operand = self.result(scope, *operand));
                graph.add(Node::Named(named))
            }
            other => graph.add(other.map_operands(|operand| self.result(scope, operand))),
        })
    }

    /// Substitutes in `values`, which are evaluated along `axes`.
    fn enter(
        &mut self,
        graph: &mut Graph,
        outside: &Replacements,
        axes: &mut [AxisId],
        values: &mut [NodeId],
        span: &mut Option<Span>,
    ) -> Result<(), Outgrown> {
        let of_span = span.iter_mut().flat_map(|span| [&mut span.position, &mut span.start, &mut span.end]);
        let values: Vec<&mut NodeId> = values.iter_mut().chain(of_span).collect();
        let (bound, used): (AxisSet, _) =
            (axes.iter().copied().collect(), graph.axes_of_each(values.iter().map(|value| **value)));
        let mut inside = outside.clone();
        inside.retain(|&(old, _)| (used - bound).includes(graph.axes_of(old)));
        let incoming = graph.axes_of_each(inside.iter().map(|it| it.1));
        // An index that varies along a bound axis means the position outside.
        for axis in axes.iter_mut().filter(|axis| incoming.contains(**axis)) {
            let twin = self.twin(graph, *axis, bound | used | incoming)?;
            inside.push((graph.add(Node::Index(*axis)), graph.add(Node::Index(twin))));
            *axis = twin;
        }
        for value in values {
            *value = self.apply(graph, inside.clone(), *value)?;
        }
        Ok(())
    }

    /// An axis as long as `axis`, that no user can name and that is not among `taken`.
    fn twin(&mut self, graph: &mut Graph, axis: AxisId, taken: AxisSet) -> Result<AxisId, Outgrown> {
        if let Some(&(_, twin)) = self.twins.iter().find(|&&(of, twin)| of == axis && !taken.contains(twin)) {
            return Ok(twin);
        }
        if graph.axes.len() >= self.room.axes {
            return Err(Outgrown::Axes);
        }
        let Axis { name, length } = graph.axes[axis].clone();
        let twin = graph.axes.push(Axis { name: name + "'", length });
        self.twins.push((axis, twin));
        Ok(twin)
    }
}
