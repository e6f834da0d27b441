//! The gradient of reading a value at an index, which is a total by that index.

use warpfold_ir::graph::{AxisId, AxisSet, Named, Node, NodeId};
use warpfold_ir::scalar::Op;

use super::row::{at, numel, position};
use super::{Adjoint, Backward, axes_of, look, node, val};
use crate::dsl::draft::Draft;
use crate::dsl::length::length_symbol;
use crate::dsl::recording::step;
use crate::dsl::{Mistake, Val};

/// An index that adds up to this many taps to a position is undone once for each, with no total by key.
const MOST_TAPS: i64 = 64;

impl Backward<'_> {
    pub(super) fn through_at(&mut self, id: NodeId, read: &Named, g: Adjoint) -> Option<()> {
        let (body, index) = (read.body(), read.free[0]);
        if look(|draft| draft.segmentations().any(|it| read.over == [it.2] && draft.values[it.3] == index))? {
            self.give(body, axes_of(id), g);
            return Some(());
        }
        self.scatter(body, &read.over, axes_of(id), val(index), g)
    }

    /// Passes a gradient, at each point of `domain`, to the element of `body` at `index` within the axes `over`.
    pub(super) fn scatter(
        &mut self,
        body: NodeId,
        over: &[AxisId],
        mut domain: AxisSet,
        mut index: Val,
        mut g: Adjoint,
    ) -> Option<()> {
        if !self.wants(body) {
            return Some(());
        }
        let own: AxisSet = over.iter().copied().collect();
        let of_segments = look(|draft| {
            draft.segmentations().fold(AxisSet::EMPTY, |all, it| all | draft.leaf_set(&[it.1, it.2]))
        })?;
        let mut kept = axes_of(body) - own;
        if domain == domain & kept {
            self.give(body, own, g.only(index.eq(position(over))));
            return Some(());
        }
        if !(domain | own).intersects(of_segments)
            && let Some((axis, from)) = undone(node(index)?, domain - kept, over)
        {
            let g = g.map(|g| at(g, &[axis], from)).only(from.ge(0) & from.lt(numel(&[axis])));
            self.give(body, (domain - AxisSet::of(axis)) | own, g);
            return Some(());
        }
        // The index names a position, and so its segment too.
        kept = kept - look(|draft| draft.with_their_segments(own))?;
        for it in look(|draft| draft.diagonals(domain))?.into_iter().filter(|it| !kept.intersects(it.decided))
        {
            (g, index, domain) = (it.flatten(g), it.own(index), domain - it.decided);
        }
        let bins = if own.intersects(domain | of_segments) {
            vec![step(|draft| draft.twin(over))?]
        } else {
            over.to_vec()
        };
        let along: AxisSet = bins.iter().copied().collect();
        step(|draft| {
            draft.binned = draft.binned | along;
            Ok(())
        });
        let totals = g.only(index.eq(position(&bins))).summed(domain | along, kept | along);
        self.give(
            body,
            own,
            if bins == over { totals } else { totals.map(|it| at(it, &bins, position(over))) },
        );
        Some(())
    }
}

/// If an index is the position along one of the `summed` axes, or its negative, plus others: that axis, and where along it each
/// element of `over` is read.
fn undone(index: NodeId, summed: AxisSet, over: &[AxisId]) -> Option<(AxisId, Val)> {
    let (terms, axis, place) = look(|draft| {
        let (graph, mut pending, mut terms) = (&draft.graph, vec![(index, false)], Vec::new());
        while let Some((id, is_negated)) = pending.pop() {
            match graph.node(id) {
                Node::Apply(op @ (Op::Add | Op::Sub), sides)
                    if terms.len() + pending.len() < AxisSet::CAPACITY =>
                {
                    pending.extend([(sides[0], is_negated), (sides[1], is_negated != (*op == Op::Sub))])
                }
                _ => terms.push((id, is_negated)),
            }
        }
        let suits = |place: usize| {
            let &Node::Index(axis) = graph.node(terms[place].0) else { return None };
            let others = (0..terms.len())
                .filter(|&it| it != place)
                .fold(AxisSet::EMPTY, |all, it| all | graph.axes_of(terms[it].0));
            let taps = summed - AxisSet::of(axis);
            let is_apart = !others.contains(axis) && over.iter().all(|&it| !(others | taps).contains(it));
            let is_few = graph.numel(taps.iter()).as_constant().is_some_and(|it| it <= MOST_TAPS);
            (summed.contains(axis) && is_apart && is_few).then_some((axis, place))
        };
        let (axis, place) = (0..terms.len()).find_map(suits)?;
        Some((terms, axis, place))
    })??;
    let others = terms.iter().enumerate().filter(|it| it.0 != place).map(|it| it.1);
    let rest = others.fold(
        position(over),
        |rest, &(id, is_negated)| if is_negated { rest + val(id) } else { rest - val(id) },
    );
    Some((axis, if terms[place].1 { -rest } else { rest }))
}

impl Draft {
    /// An axis as long as some others together, which no value of the user's has.
    fn twin(&mut self, axes: &[AxisId]) -> Result<AxisId, Mistake> {
        if let Some(known) = self.twins.iter().find(|known| known.0 == axes) {
            return Ok(known.1);
        }
        let twin = self.new_axis(format!("positions of {}", self.show_axes(axes.iter().copied())))?;
        self.twins.push((axes.into(), twin));
        self.equate(twin, axes.iter().copied().map(length_symbol).product()).map(|()| twin)
    }
}
