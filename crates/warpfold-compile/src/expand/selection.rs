//! The best elements of a long row, and the one at which a running weight reaches a target. Neither sorts the row.

use warpfold_ir::graph::{AxisId, Over, Placing, Prefix};
use warpfold_ir::scalar::{Op, Scalar, Type};

use super::keys::{Code, Field};
use super::kit::{Kit, both, is_inside};
use super::packed_keys;
use super::ranking::{self, Candidate};
use super::stash::Slots;
use crate::rewrite::HELD_ROW;
use crate::term::Term;

/// A pass for each place is quicker for so few places, in a row that stays in registers. Packed keys allow more.
const FEW_PLACES: usize = 8;
const FEW_PACKED_PLACES: usize = 32;
const SHORT_ROW: i64 = 4096;
/// Groups pay where a row has this many elements for each place.
const LEAST_SPARSENESS: i64 = 16;
/// Up to this length, each element is compared with every other.
const PAIRED_ROW: i64 = 64;

impl Kit<'_> {
    /// The element at a `place`, which is a position along some axes, among the best `count`.
    pub fn top<'g>(
        &self,
        x: Term<'g>,
        over: &Over,
        count: usize,
        is_ordered: bool,
        place: Term<'g>,
    ) -> Candidate<'g> {
        let (least, most) = self.numel(x, &over.axes);
        let is_of_segments = over.span.is_some_and(|span| span.owner.is_some());
        let is_short = is_ordered && (most <= SHORT_ROW || is_of_segments);
        let packed =
            (is_short && count <= FEW_PACKED_PLACES).then(|| packed_keys::top(self, x, over, count, place));
        let found = match packed {
            Some(Some(found)) => found,
            _ if is_short && count <= FEW_PLACES => ranking::top(x, over, count, place),
            _ if is_of_segments => self.sorted(x, over, true, place),
            _ => {
                let [value, index] = self.best_in_index_order(x, over, count as i64, place);
                let is_filled =
                    (over.span.is_some() || least < count as i64).then(|| place.lt(x.count(over)));
                let value =
                    is_filled.map_or(value(is_filled), |it| it.select(value(is_filled), x.identity(Op::Max)));
                let index = index(is_filled).cast(Type::I64);
                if is_ordered { self.in_order([value, index], place) } else { [value, index] }
            }
        };
        if over.span.is_none() && least >= count as i64 {
            found
        } else {
            ranking::in_row(found, over, place, Op::Max)
        }
    }

    fn in_order<'g>(&self, [value, index]: Candidate<'g>, place: Term<'g>) -> Candidate<'g> {
        let axes = place.look(|graph| graph.axes_in_order(place.id));
        let [value, from] = self.sorted(value, &Over { axes: axes.clone(), span: None }, true, place);
        [value, index.at(&axes, place, from)]
    }

    /// What reads the value at a place, and its index, unless it is given a test that fails.
    fn best_in_index_order<'g>(
        &self,
        x: Term<'g>,
        over: &Over,
        count: i64,
        place: Term<'g>,
    ) -> [impl Fn(Option<Term<'g>>) -> Term<'g> + use<'g>; 2] {
        let (least, most) = self.numel(x, &over.axes);
        let (typical, position) = (most.min(8 * least.max(HELD_ROW)), x.position(&over.axes));
        let row = if over.span.is_none() && most > HELD_ROW && typical >= LEAST_SPARSENESS * count {
            self.best_groups(x, &over.axes, count, 1 << (typical / count).isqrt().ilog2())
        } else {
            Row { x, index: position, is_inside: is_inside(x, over), axes: over.axes.clone() }
        };
        let index = Field::of(row.index, (most - 1).into()).term;
        self.keep_best(&row, x.count(over), count, [row.x, index]).map(|slots| {
            move |test: Option<Term<'g>>| test.map_or(slots.at(place), |test| slots.at_where(test, place))
        })
    }

    /// The best elements all lie in as many groups, those with the best maxima, or else after the last whole group.
    fn best_groups<'g>(&self, x: Term<'g>, axes: &[AxisId], count: i64, size: i64) -> Row<'g> {
        let (position, length) = (x.position(axes), x.look(|graph| graph.numel(axes.iter().copied())));
        let (groups, group) = (self.axis(x, "groups", length.floor_div(size)), self.axis(x, "group", size));
        let (number, whole, size) = (x.position(&[groups]), x.numel(&[groups]), position.int(size.into()));
        let member = x.at(axes, position, number * size + x.position(&[group]));
        let maxima =
            self.stash.kept(member.total(Op::Max, &Over { axes: vec![group], span: None }), &[groups]);
        let row = Row { x: maxima, index: number, is_inside: None, axes: vec![groups] };
        let [chosen] = self.keep_best(&row, whole, count, [self.position(x, &[groups]).term]);

        let candidates = self.axis(
            x,
            "candidates",
            size.as_constant().expect("it is a number").as_int() as i64 * (count + 1),
        );
        let (slot, within) = (x.position(&[candidates]) / size, x.position(&[candidates]) % size);
        let is_chosen = slot.lt(whole.minimum(whole.int(count.into())));
        let index = is_chosen.select(chosen.at_where(is_chosen, slot).cast(Type::I64), whole) * size + within;
        let is_inside = is_chosen | (slot.eq(slot.int(count.into())) & index.lt(x.numel(axes)));
        Row { x: x.at(axes, position, index), index, is_inside: Some(is_inside), axes: vec![candidates] }
    }

    /// Puts some values of the best `count` elements in slots, in their order. The row has at least the lesser of that and `length`.
    fn keep_best<'g, const N: usize>(
        &self,
        row: &Row<'g>,
        length: Term<'g>,
        count: i64,
        values: [Term<'g>; N],
    ) -> [Slots; N] {
        let (key, one) = (Code::of(row.x, true).key(row.x), self.one(row.x, &row.axes));
        let target = length.minimum(length.int(count.into())).cast(one.ty());
        let picked = self.pick(&[key], one, row.is_inside, target, &row.axes);
        let [is_better, is_tied] =
            [key.term.lt(picked.keys[0]), key.term.eq(picked.keys[0])].map(|it| both(row.is_inside, it));
        let [better, tied] = [is_better, is_tied]
            .map(|it| it.cast(one.ty()).running(Op::Add, one.like(0), &row.axes, Prefix::EXCLUSIVE));
        let slot = (is_better | (is_tied & tied.lt(picked.rest)), better + tied.minimum(picked.rest));
        values.map(|value| self.stash.place(value, slot, &row.axes, &count.into(), Placing::Scattered))
    }

    /// In a type that can count a row.
    fn one<'g>(&self, any: Term<'g>, axes: &[AxisId]) -> Term<'g> {
        any.constant(Scalar::int(Field::of(any.numel(axes), self.numel(any, axes).1.into()).term.ty(), 1))
    }

    /// The first element, best first, at which the running total of `weight` reaches `target`.
    pub fn reach<'g>(&self, x: Term<'g>, weight: Term<'g>, over: &Over, target: Term<'g>) -> Candidate<'g> {
        let (axes, is_inside, position) = (&over.axes[..], is_inside(x, over), self.position(x, &over.axes));
        let code = Code::of(x, true);
        let (is_reached, [value, index]) = if over.span.is_some_and(|span| span.owner.is_some()) {
            (target.le(x.count(over)), self.sorted(x, over, true, target - 1))
        } else if self.numel(x, axes).1 <= PAIRED_ROW {
            self.reach_by_pairs(x, is_inside.map_or(weight, |it| it.select(weight, 0)), axes, target)
        } else {
            let weight = if weight.as_constant().is_some() { self.one(x, axes) } else { weight };
            let most = if weight.ty() == Type::U32 { u32::MAX.into() } else { i64::MAX.into() };
            let wanted = target.maximum(0).minimum(target.int(most)).cast(weight.ty());
            // Neighbours share the first digit of their positions, so those that weigh nothing are kept from its bin.
            let is_live = x.as_constant().map_or(is_inside, |_| Some(both(is_inside, weight.ne(0))));
            let picked = self.pick(&[code.key(x), position], weight, is_live, wanted, axes);
            (
                picked.is_reached.expect("a position has digits"),
                [code.value(picked.keys[0]), picked.keys[1].cast(Type::I64)],
            )
        };
        let first = over.span.map_or(index.like(0), |span| x.elements_in(x.sibling(span.start), over));
        let (is_found, missing) =
            (is_reached & target.gt(0), target.gt(0).select(x.identity(Op::Max), x.identity(Op::Min)));
        [is_found.select(value, missing), is_found.select(index - first, index.int(-1))]
    }

    fn reach_by_pairs<'g>(
        &self,
        x: Term<'g>,
        weight: Term<'g>,
        axes: &[AxisId],
        target: Term<'g>,
    ) -> (Term<'g>, Candidate<'g>) {
        let (others, position) =
            (self.axis(x, "others", x.look(|graph| graph.numel(axes.iter().copied()))), x.position(axes));
        let (key, other) = (Code::of(x, true).key(x).term, x.position(&[others]));
        let [their_key, theirs] = [key, weight].map(|it| it.at(axes, position, other));
        let precedes = their_key.lt(key) | (their_key.eq(key) & other.lt(position));
        let before = precedes
            .select(theirs, 0)
            .total(Op::Add, &Over { axes: vec![others], span: None })
            .cast(Type::I64);
        let (is_it, over) = (
            before.lt(target) & target.le(before + weight.cast(Type::I64)),
            &Over { axes: axes.into(), span: None },
        );
        let index = is_it.select(position, position.int(-1)).total(Op::Max, over);
        (index.like(0).le(index), [is_it.select(x, x.identity(Op::Max)).total(Op::Max, over), index])
    }
}

/// Some elements to choose from.
struct Row<'g> {
    x: Term<'g>,
    /// Each one's position in the row that was asked about. It rises along the axes.
    index: Term<'g>,
    is_inside: Option<Term<'g>>,
    axes: Vec<AxisId>,
}
