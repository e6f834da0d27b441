//! Splitting an axis in two.

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, AxisSet, Condition, Node, NodeId};

use super::draft::Draft;
use super::length::length_symbol;
use super::recording::step;
use super::{Axis, Mistake};

const OUTER: usize = 0;
pub(super) const INNER: usize = 1;

impl Axis {
    /// Cuts this axis into as many equal runs as `outer` is long, and returns the axis within a run.
    ///
    /// From then on this axis means its two parts, in values made before and after alike. So a weight over
    /// `channels` broadcasts against statistics over `groups`:
    ///
    /// ```
    /// # use warpfold::{F32, Program};
    /// # Program::build("centre_groups", |k| {
    /// let (channels, groups) = (k.axis("channels"), k.axis("groups").exactly(32));
    /// let (x, weight) = (k.input("x", F32, [channels]), k.input("weight", F32, [channels]));
    /// let members = channels.split_into(groups);
    /// k.output("y", F32, [channels], (x - x.mean(members)) * weight);
    /// # }).unwrap();
    /// ```
    #[track_caller]
    pub fn split_into(self, outer: Axis) -> Axis {
        Axis::of(self.owner, step(|draft| draft.split(draft.axis(self)?, draft.axis(outer)?, OUTER)))
    }

    /// Cuts this axis into runs as long as `inner`, and returns the axis that counts the runs. Otherwise it
    /// is like [`split_into`](Self::split_into).
    #[track_caller]
    pub fn split_by(self, inner: Axis) -> Axis {
        Axis::of(self.owner, step(|draft| draft.split(draft.axis(self)?, draft.axis(inner)?, INNER)))
    }
}

impl Draft {
    /// Makes `part` the part of `whole` at `place`, and returns the other one.
    pub fn split(&mut self, whole: AxisId, part: AxisId, place: usize) -> Result<AxisId, Mistake> {
        self.check_unsharded(
            self.leaf_set(&[whole, part]),
            "split",
            "declare its parts as axes, and shard one of those",
        )?;
        let (whole_name, part_name) = (self.axis_name(whole), self.axis_name(part));
        match self.origins[whole.index()].parts {
            Some(parts) if parts[place] == part => return Ok(parts[1 - place]),
            Some(parts) => {
                return Err(Mistake::AlreadySplit { axis: whole_name, parts: self.show_axes(parts) });
            }
            None if self
                .segmentations()
                .any(|it| it.2 == whole || self.graph.bound_axes(self.values[it.3]) == [whole]) =>
            {
                return Err(Mistake::SplitSegments { axis: whole_name });
            }
            None if self.used_together(whole, part) => {
                return Err(Mistake::EntangledSplit { whole: whole_name, part: part_name });
            }
            None => {}
        }
        let rest = self.new_axis(format!("{} / {}", whole_name.0, part_name.0))?;
        self.equate(rest, length_symbol(whole).floor_div(length_symbol(part)))?;
        let reason = format!("axis {whole_name} is split by {part_name}, whose length must divide its own");
        self.require(Condition::Exactly(length_symbol(whole).modulo(length_symbol(part)), 0), reason);

        let mut parts = [rest; 2];
        parts[place] = part;
        self.origins[whole.index()].parts = Some(parts);
        self.replace_by_parts(whole);
        Ok(rest)
    }

    /// Whether anything ranges over both. After the split it would range over only their diagonal.
    fn used_together(&self, whole: AxisId, part: AxisId) -> bool {
        let in_scope = |node: NodeId| self.graph.domain_of(node);
        let values = self.graph.reachable(self.values.iter().copied()).into_iter().map(in_scope);
        let tensors = self.graph.tensors.keys().map(|tensor| self.leaf_set(&self.declared_axes(tensor)));
        let axes = self.graph.axes.keys().map(|axis| self.leaf_set(&[axis]));
        let part = self.leaf_set(&[part]);
        values.chain(tensors).chain(axes).any(|used: AxisSet| used.contains(whole) && used.intersects(part))
    }

    fn replace_by_parts(&mut self, whole: AxisId) {
        let (position, parts) = (self.position(&[whole]), self.leaves(&[whole]));
        let stored = self.graph.stores.iter().map(|store| store.value);
        let roots: Vec<NodeId> = self.values.iter().copied().chain(stored).collect();
        let splice = |axes: &mut Vec<AxisId>| {
            if let Some(at) = axes.iter().position(|&axis| axis == whole) {
                axes.splice(at..=at, parts.iter().copied());
            }
        };
        let mut roots = self.graph.rewrite(&roots, |graph, _, node| match graph.node(node).clone() {
            Node::Index(axis) if axis == whole => position,
            Node::Reduced { reduction, component } => {
                let mut reduction = graph.reduction(reduction).clone();
                splice(&mut reduction.axes);
                graph.reduce(reduction)[component]
            }
            Node::Named(mut named) => {
                splice(&mut named.over);
                graph.add(Node::Named(named))
            }
            _ => node,
        });
        for (store, value) in self.graph.stores.iter_mut().zip(roots.split_off(self.values.len())) {
            store.value = value;
        }
        self.values = roots;
    }
}
