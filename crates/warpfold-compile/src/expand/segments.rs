//! Scans or totals an axis's segments by one scan of the whole axis.
//!
//! A small launch puts the offsets in order, and marks the last position of each segment that has any. The scan counts the
//! marks, and starts afresh after each. A total is the state at a mark, and is put in the slot that the count gives.

use warpfold_ir::graph::{AxisId, AxisSet, Monoid, Named, Node, NodeId, Prefix, Reduction, Side};
use warpfold_ir::scalar::{Op, Scalar, Type};
use warpfold_size::{Facts, Size};

use super::stash::Stash;
use crate::term::{self, Term};

const EXCLUSIVE: Prefix = Prefix { is_exclusive: true, is_reversed: false };

pub(super) struct Segments<'g, 's> {
    pub stash: &'s Stash,
    /// The axis of the offsets, and the positions that there are to part.
    bounds: AxisId,
    total: Size,
    /// At each offset, made good: the one before it or else zero, and itself. So what lies before the first offset counts
    /// as a segment too.
    start: Term<'g>,
    end: Term<'g>,
}

impl<'g, 's> Segments<'g, 's> {
    /// Those that a boundary or an owner is of.
    pub fn of(any: Term<'g>, named: &Named, facts: &Facts, stash: &'s Stash) -> Segments<'g, 's> {
        let Node::Length(total) = any.look(|graph| graph.node(named.free[1]).clone()) else {
            unreachable!("it is a length")
        };
        // A count of pieces is at most the sum of the two.
        let most = &total + any.look(|graph| graph.numel(named.over.iter().copied()));
        let ty = if facts.interval(&most).within(0, i32::MAX.into()) { Type::I32 } else { Type::I64 };
        let offset = any.sibling(named.body()).minimum(any.sibling(named.free[1])).maximum(0).cast(ty);
        let start = offset.running(Op::Max, offset.like(0), &named.over, EXCLUSIVE);
        Segments { stash, bounds: named.over[0], total, start, end: start.maximum(offset) }
    }

    /// The same segments, along an axis of `total` positions that each stand for up to `length` of these.
    pub fn in_pieces(&self, length: u32, total: Size) -> Segments<'g, 's> {
        let pieces = (self.end - self.start - 1) / length + 1;
        let count = (self.has_any() & self.end.position(&[self.bounds]).gt(0)).select(pieces, 0);
        let start = count.running(Op::Add, count.like(0), &[self.bounds], EXCLUSIVE);
        Segments { stash: self.stash, bounds: self.bounds, total, start, end: start + count }
    }

    /// That of its positions and its counts.
    pub fn ty(&self) -> Type {
        self.end.ty()
    }

    pub fn boundary(&self, index: Term<'g>) -> Term<'g> {
        self.stash.whole(self.end, self.bounds).at(index).cast(Type::I64)
    }

    pub fn owner(&self, position: Term<'g>) -> Term<'g> {
        let (axes, marks) =
            (position.look(|graph| graph.axes_in_order(position.id)), self.marks(self.end - 1, position));
        let (slot, bounds) =
            (marks.running(Op::Add, marks.like(0), &axes, EXCLUSIVE), position.position(&[self.bounds]));
        let places = self.stash.place(
            bounds.cast(marks.ty()),
            (self.has_any(), self.slot()),
            AxisSet::of(self.bounds),
            &self.slots(),
            false,
        );
        places.at_where(self.is_before_tail(position), slot).cast(Type::I64) - 1
    }

    pub fn covers(&self, position: Term<'g>) -> Term<'g> {
        self.boundary(position.like(0)).le(position) & self.is_before_tail(position)
    }

    /// A component of a scan's state. `segments` is the axis that counts them.
    pub fn scan(&self, scan: &Reduction, segments: AxisId, component: usize) -> Term<'g> {
        let (span, prefix) = scan.span.zip(scan.prefix).expect("it scans segments");
        let [position, owner] =
            [span.position, span.owner.expect("they are segments")].map(|id| self.end.sibling(id));
        let own = |&id: &NodeId| position.sibling(id).at(&[segments], position.position(&[segments]), owner);
        let elements: Vec<Term> = scan.elements.iter().map(own).collect();
        let marks = match prefix.is_reversed {
            true => self.is_before_tail(position).select(self.marks(self.start, position), 1),
            false => self.marks(self.end - 1, position),
        };
        let state = restarting_scan(&scan.monoid, &elements, marks, &scan.axes, prefix);
        let (nothing, last_mark) =
            (position.sibling(scan.monoid.identity[component]), state[elements.len() + 1]);
        if prefix.is_exclusive { last_mark.gt(0).select(nothing, state[component]) } else { state[component] }
    }

    /// A component of each one's total, of some elements along an axis.
    pub fn total(
        &self,
        monoid: &Monoid,
        elements: &[Term<'g>],
        along: AxisId,
        segments: AxisId,
        component: usize,
    ) -> Term<'g> {
        let marks = self.marks(self.end - 1, self.end.position(&[along]));
        let state = restarting_scan(monoid, elements, marks, &[along], Prefix::default());
        let totals = self.stash.place(
            state[component],
            (marks.gt(0), state[elements.len()] - 1),
            AxisSet::of(along),
            &self.slots(),
            false,
        );
        let numbered = self.has_any().select(self.slot() + 1, 0);
        let number = self.stash.whole(numbered, self.bounds).at(marks.position(&[segments]) + 1);
        number
            .gt(0)
            .select(totals.at_where(number.gt(0), number - 1), marks.sibling(monoid.identity[component]))
    }

    /// One at the position that is `marked` of each segment that has any, and zero elsewhere.
    fn marks(&self, marked: Term<'g>, position: Term<'g>) -> Term<'g> {
        let (yes, bounds) = (position.constant(Scalar::bool(true)), AxisSet::of(self.bounds));
        self.stash
            .place(yes, (self.has_any(), marked), bounds, &self.total, true)
            .at(position)
            .cast(self.ty())
    }

    fn has_any(&self) -> Term<'g> {
        self.start.lt(self.end)
    }

    /// At each offset, the count of the earlier segments that have any positions.
    fn slot(&self) -> Term<'g> {
        self.has_any().cast(self.ty()).running(Op::Add, self.end.like(0), &[self.bounds], EXCLUSIVE)
    }

    fn slots(&self) -> Size {
        self.end.look(|graph| graph.numel([self.bounds]))
    }

    fn is_before_tail(&self, position: Term<'g>) -> Term<'g> {
        position.lt(self.boundary(position.numel(&[self.bounds]) - 1))
    }
}

/// Each state is that of the elements since the last mark that has one after it, then the count of the marks, and then
/// the last element's own mark. An identity after a mark counts as an element, which no later element can tell.
fn restarting_scan<'g>(
    monoid: &Monoid,
    elements: &[Term<'g>],
    marks: Term<'g>,
    axes: &[AxisId],
    prefix: Prefix,
) -> Vec<Term<'g>> {
    let (count, last) = (elements.len(), elements.len() + 1);
    let elements = [elements, &[marks, marks]].concat();
    let [earlier, later] = [Side::Left, Side::Right].map(|side| term::state(side, &elements));
    let goes_on = (later[count] - later[last] + earlier[last]).eq(0);
    let joined =
        monoid.combine.iter().zip(&later).map(|(&both, &own)| goes_on.select(marks.sibling(both), own));
    let monoid = Monoid {
        identity: [&monoid.identity[..], &[marks.like(0).id; 2]].concat(),
        combine: joined.chain([earlier[count] + later[count], later[last]]).map(|it| it.id).collect(),
        commutes: false,
        fold: None,
    };
    let scan = Reduction {
        prefix: Some(prefix),
        ..Reduction::total(axes.into(), elements.iter().map(|it| it.id).collect(), monoid)
    };
    marks.edit(|graph| graph.reduce(scan)).into_iter().map(|id| marks.sibling(id)).collect()
}
