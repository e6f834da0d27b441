//! The best elements of any row, each as its value and its index.

use warpfold_ir::graph::Over;
use warpfold_ir::scalar::{Op, Scalar, Type};

use crate::term::{Commutative, Term};

pub(super) type Candidate<'g> = [Term<'g>; 2];

pub(super) fn best<'g>(x: Term<'g>, over: &Over, op: Op) -> Candidate<'g> {
    let found = winner([x, x.position(&over.axes)], over, op);
    if over.span.is_none() { found } else { in_row(found, over, found[1].like(0), op) }
}

/// A pass for each of `count` places, and then the one at `place`.
pub(super) fn top<'g>(x: Term<'g>, over: &Over, count: usize, place: Term<'g>) -> Candidate<'g> {
    let (own, nobody) = ([x, x.position(&over.axes)], [x.identity(Op::Max), x.numel(&over.axes)]);
    let choose =
        |test: Term<'g>, a: Candidate<'g>, b: Candidate<'g>| [0, 1].map(|part| test.select(a[part], b[part]));
    let (mut candidate, mut chosen) = (own, nobody);
    for rank in 0..count as u32 {
        let found = winner(candidate, over, Op::Max);
        chosen = choose(place.eq(rank), found, chosen);
        // The order is total, so what ranks below the last winner is all that has not yet won.
        candidate = choose(ranks_below(own, found), own, nobody);
    }
    chosen
}

/// Counts a ragged row's index from its start. A place past its elements has the identity of `op`, and the index -1.
pub(super) fn in_row<'g>(
    [value, index]: Candidate<'g>,
    over: &Over,
    place: Term<'g>,
    op: Op,
) -> Candidate<'g> {
    let first = over.span.map_or(index.like(0), |span| value.elements_in(value.sibling(span.start), over));
    let is_filled = place.lt(value.count(over));
    [
        is_filled.select(value, value.identity(op)),
        is_filled.select(index - first, value.constant(Scalar::int(Type::I64, -1))),
    ]
}

/// The best value under `op`, and the lowest index that has it.
fn winner<'g>(candidate: Candidate<'g>, over: &Over, op: Op) -> Candidate<'g> {
    let nowhere = candidate[0].numel(&over.axes);
    let claim = |[value, index]: Candidate<'g>, best: Term<'g>| {
        // If any value is a NaN then so is the best, which nothing equals.
        let wins = if value.ty().is_float() { value.eq(best) | value.is_nan() } else { value.eq(best) };
        wins.select(index, nowhere)
    };
    let combine = |a: Candidate<'g>, b: Candidate<'g>| {
        let best = a[0].apply(op, &[b[0]]);
        [best, claim(a, best).minimum(claim(b, best))]
    };
    let fold = |each: Candidate<'g>| {
        let best = each[0].across(op);
        [best, claim(each, best).across(Op::Min)]
    };
    Commutative { identity: [candidate[0].identity(op), nowhere], combine: &combine, fold: &fold }
        .reduce(candidate, over)
}

fn ranks_below<'g>([value, index]: Candidate<'g>, [other, other_index]: Candidate<'g>) -> Term<'g> {
    let later = index.gt(other_index);
    let below_number = value.lt(other) | (value.eq(other) & later);
    if value.ty().is_float() {
        below_number | (other.is_nan() & (!value.is_nan() | later))
    } else {
        below_number
    }
}
