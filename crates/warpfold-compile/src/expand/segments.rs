//! Finds an axis's segments, and scans them by one scan of the whole axis.
//!
//! A small launch puts the offsets in order, and marks the last position of each segment that has any. The scan counts the
//! marks, and starts afresh after each.

use warpfold_ir::graph::{AxisId, MAX_LENGTH, Monoid, Named, Node, NodeId, Placing, Prefix, Reduction, Side};
use warpfold_ir::scalar::{Op, Scalar, Type};
use warpfold_size::{Facts, Size};

use super::pieces::bisect;
use super::stash::Stash;
use crate::term::{self, Term};

pub(super) struct Segments<'g, 's> {
    stash: &'s Stash,
    /// The axis of the offsets, and the positions that there are to part.
    bounds: AxisId,
    total: Size,
    /// The most offsets that there may be.
    most: i64,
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
        let count = any.look(|graph| graph.numel(named.over.iter().copied()));
        let ty = if facts.interval(&total.maximum(&count)).within(0, i32::MAX.into()) {
            Type::I32
        } else {
            Type::I64
        };
        let offset = any.sibling(named.body()).minimum(any.sibling(named.free[1])).maximum(0).cast(ty);
        let start = offset.running(Op::Max, offset.like(0), &named.over, Prefix::EXCLUSIVE);
        let most =
            facts.interval(&count).max.map_or(MAX_LENGTH, |most| most.clamp(1, MAX_LENGTH.into()) as i64);
        Segments { stash, bounds: named.over[0], most, total, start, end: start.maximum(offset) }
    }

    /// That of its positions and its counts.
    fn ty(&self) -> Type {
        self.end.ty()
    }

    pub fn boundary(&self, index: Term<'g>) -> Term<'g> {
        self.stash.whole(self.end, self.bounds).at(index).cast(Type::I64)
    }

    pub fn owner(&self, position: Term<'g>) -> Term<'g> {
        let (axes, marks) =
            (position.look(|graph| graph.axes_in_order(position.id)), self.marks(self.end - 1, position));
        let (slot, bounds) = (
            marks.running(Op::Add, marks.like(0), &axes, Prefix::EXCLUSIVE),
            position.position(&[self.bounds]),
        );
        let places = self.stash.place(
            bounds.cast(marks.ty()),
            (self.has_any(), self.slot()),
            &[self.bounds],
            &self.slots(),
            Placing::Scattered,
        );
        // Where segments are split again, `at` may ask for the owner of -1.
        places.at_where(position.like(0).le(position) & self.is_before_tail(position), slot).cast(Type::I64)
            - 1
    }

    /// The same by bisection, which is quicker for a few positions.
    pub fn search(&self, position: Term<'g>) -> Term<'g> {
        let count = position.numel(&[self.bounds]);
        let passed = bisect(count, self.most, |offset| self.boundary(offset).le(position));
        passed.lt(count).select(passed, 0) - 1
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

    /// One at the position that is `marked` of each segment that has any, and zero elsewhere.
    fn marks(&self, marked: Term<'g>, position: Term<'g>) -> Term<'g> {
        self.stash
            .place(
                position.constant(Scalar::bool(true)),
                (self.has_any(), marked),
                &[self.bounds],
                &self.total,
                Placing::Cleared,
            )
            .at(position)
            .cast(self.ty())
    }

    fn has_any(&self) -> Term<'g> {
        self.start.lt(self.end)
    }

    /// At each offset, the count of the earlier segments that have any positions.
    fn slot(&self) -> Term<'g> {
        self.has_any().cast(self.ty()).running(Op::Add, self.end.like(0), &[self.bounds], Prefix::EXCLUSIVE)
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
