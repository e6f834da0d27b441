//! Beside a position along an axis that offsets part, the axis of its segments means that position's own.

use warpfold_ir::graph::{AxisId, AxisSet, Named, NamedOp, Node, NodeId, Operands};
use warpfold_ir::scalar::{Op, Scalar, Type};

use super::draft::Draft;
use super::lists::unlisted;
use super::promotion::Domain;
use super::ragged::Ragged;
use super::recording::step;
use super::value::compute;
use super::{Axis, Mistake, Val};

impl Val {
    /// This value as a reduction over `axes` sees it, with any other segments those of each position.
    #[track_caller]
    pub(crate) fn along(self, axes: &[Axis]) -> Val {
        let axes = unlisted(axes).0;
        compute(|draft| {
            let (mut value, axes) = ([draft.settle(self, Domain::Any)?], draft.reduced_axes(&axes)?);
            draft.take_positions_segments(&axes, &mut value[0]);
            draft.settle_row(&axes, &mut value);
            Ok(value[0])
        })
    }

    /// This index at each position's own segments, where it has the positions or is wanted `along` them.
    #[track_caller]
    pub(super) fn of_own_segments(self, along: &[Axis]) -> Val {
        self.index_after(|draft, index| {
            let along: Vec<AxisId> = along.iter().map(|axis| axis.id).collect();
            draft.take_own_segments(&mut [index], draft.leaf_set(&along), None);
            Ok(())
        })
    }

    /// This index after a step that may read it at its own segments, and so gives -1 where there are none.
    #[track_caller]
    pub(super) fn index_after(
        self,
        read: impl FnOnce(&mut Draft, &mut NodeId) -> Result<(), Mistake>,
    ) -> Val {
        let raised = self + 1;
        let own = step(|draft| {
            let before = draft.index(raised)?;
            let mut index = before;
            read(draft, &mut index)?;
            Ok((index != before).then(|| draft.handle(index.into())))
        });
        own.flatten().map_or(self, |own| own - 1)
    }
}

impl Draft {
    /// Wherever some nodes meet positions that belong to segments, or are wanted `along` those, reads them at each
    /// position's own segment. The segments of the ragged axis `within` are left apart.
    pub fn take_own_segments(&mut self, nodes: &mut [&mut NodeId], along: AxisSet, within: Option<AxisId>) {
        let all: Vec<_> = self.segmentations().filter(|it| Some(it.0) != within).collect();
        loop {
            let present = nodes.iter().fold(AxisSet::EMPTY, |axes, node| axes | self.graph.axes_of(**node));
            let implied = self.with_their_segments(present | along);
            let applies = |&&(_, whole, segments, _): &&(AxisId, AxisId, AxisId, usize)| {
                present.contains(segments) && implied.intersects(self.leaf_set(&[whole]))
            };
            let Some(&(_, _, segments, owner)) = all.iter().find(applies) else { return };
            for node in nodes.iter_mut() {
                **node = self.at_owner(**node, segments, self.values[owner]);
            }
        }
    }

    /// Reads an element of a reduction at the segments that a position along the reduced `axes` decides.
    pub fn take_positions_segments(&mut self, axes: &[AxisId], element: &mut NodeId) {
        let ragged = axes.first().copied().filter(|&axis| self.ragged(axis).is_some());
        self.take_own_segments(&mut [element], self.leaf_set(&axes[ragged.iter().len()..]), ragged);
    }

    pub fn at_owner(&mut self, node: NodeId, segments: AxisId, owner: NodeId) -> NodeId {
        if !self.graph.axes_of(node).contains(segments) {
            return node;
        }
        let (bound, free) =
            (Operands::from_slice(&[node, self.position(&[segments])]), Operands::from_slice(&[owner]));
        let own = self.graph.add(Node::Named(Box::new(Named {
            op: NamedOp::At,
            over: vec![segments],
            span: None,
            bound,
            free,
        })));
        let [first, nothing] =
            [Type::I64, self.graph.type_of(node)].map(|ty| self.graph.constant(Scalar::int(ty, 0)));
        let has_owner = self.graph.apply(Op::Le, &[first, owner]);
        self.last_indexing = Some(self.line);
        self.graph.apply(Op::Select, &[has_owner, own, nothing])
    }

    /// Each ragged axis that offsets mark, with its whole, its segments and the place of its owner.
    pub fn segmentations(&self) -> impl Iterator<Item = (AxisId, AxisId, AxisId, usize)> {
        self.graph.axes.keys().filter_map(|axis| {
            let Ragged { whole, segments, .. } = self.ragged(axis)?;
            segments.map(|(segments, owner)| (axis, whole, segments, owner))
        })
    }

    /// Some axes, and all that a position along them decides.
    pub fn with_their_segments(&self, axes: AxisSet) -> AxisSet {
        let decided = self.segmentations().filter(|it| axes.intersects(self.leaf_set(&[it.1])));
        let more = axes | decided.map(|it| it.2).collect();
        if more == axes { axes } else { self.with_their_segments(more) }
    }

    /// Refuses `axis` for some use where a position along `others` decides it.
    pub fn check_undecided(&self, axis: AxisId, others: AxisSet, role: &'static str) -> Result<(), Mistake> {
        match (self.with_their_segments(others) - others).contains(axis) {
            true => Err(Mistake::OwnSegment { axis: self.axis_name(axis), role }),
            false => Ok(()),
        }
    }
}
