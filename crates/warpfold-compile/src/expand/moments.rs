//! The mean and the sum of squared distances from it, in one reduction.
//!
//! A mean that is rounded to a float can be further from the truth than the elements are from each other. So a
//! state holds it as a *pivot* and an *offset*. The pivot is the point between the least and the greatest element
//! that is nearest to zero. An element's distance from it is never larger than the element, is exact for
//! integers, and is zero where all are equal. States merge as Chan, Golub and LeVeque's do.

use warpfold_ir::graph::Over;
use warpfold_ir::scalar::{Function, Op, Scalar, Type};

use crate::term::{Commutative, Term};

/// Of elements that were multiplied by some scale.
pub(super) struct Moments<'g> {
    pub mean: Term<'g>,
    /// Each element's distance from the mean.
    pub gap: Term<'g>,
    /// The sum of the squares of those.
    pub squares: Term<'g>,
}

/// `ty` is the float type to work in.
pub(super) fn moments<'g>(x: Term<'g>, over: &Over, ty: Type, scale: f64, precise: bool) -> Moments<'g> {
    let number = |value: f64| x.constant(Scalar::float(ty, value));
    let scaled = |value: Term<'g>| if scale == 1.0 { value } else { value * scale };
    // An integer is scaled only once its distance has been taken.
    let x = if x.ty().is_float() { scaled(x) } else { x };
    let as_float = |value: Term<'g>| if value.ty().is_float() { value } else { scaled(value.cast(ty)) };
    let per = |amount: Term<'g>, count: Term<'g>| {
        amount.apply(if precise { Op::Div } else { Op::Math(Function::Div) }, &[count.maximum(1.0)])
    };

    let combine = |[a_count, a_pivot, a_offset, a_squares]: [Term<'g>; 4],
                   [b_count, b_pivot, b_offset, b_squares]: [Term<'g>; 4]| {
        let a_pivot = a_count.gt(0.0).select(a_pivot, b_pivot);
        let b_pivot = b_count.gt(0.0).select(b_pivot, a_pivot);
        let (count, pivot) =
            (a_count + b_count, nearest_zero(a_pivot.minimum(b_pivot), a_pivot.maximum(b_pivot)));
        let (a, b) = (as_float(a_pivot - pivot) + a_offset, as_float(b_pivot - pivot) + b_offset);
        // Starting from the heavier side keeps the rounding as small as the lighter side's share.
        let a_is_heavier = b_count.le(a_count);
        let (base, gap) = (a_is_heavier.select(a, b), a_is_heavier.select(b - a, a - b));
        let share = per(a_count.minimum(b_count), count);
        // An infinite mean would cancel against its own gap.
        let offset = gap.is_finite().select(base + gap * share, a + b);
        [count, pivot, offset, a_squares + b_squares + a_count.maximum(b_count) * share * gap * gap]
    };
    let fold = |[each_count, each_pivot, each_offset, each_squares]: [Term<'g>; 4]| {
        let (count, exists) = (each_count.across(Op::Add), each_count.gt(0.0));
        let [low, high] = [Op::Min, Op::Max].map(|op| exists.select(each_pivot, x.identity(op)).across(op));
        let pivot = nearest_zero(low, high);
        let each = exists.select(as_float(each_pivot - pivot) + each_offset, 0.0);
        let offset = per((each_count * each).across(Op::Add), count);
        let gap = each - offset;
        [count, pivot, offset, (each_squares + each_count * gap * gap).across(Op::Add)]
    };

    let monoid = Commutative {
        identity: [number(0.0), x.like(0.0), number(0.0), number(0.0)],
        combine: &combine,
        fold: &fold,
    };
    // Adding a negative zero changes nothing, so those additions fold away.
    let [_, pivot, offset, squares] = monoid.reduce([number(1.0), x, number(-0.0), number(-0.0)], over);
    Moments { mean: as_float(pivot) + offset, gap: as_float(x - pivot) - offset, squares }
}

/// It is finite, so that an infinite element has an infinite distance and not a NaN.
fn nearest_zero<'g>(low: Term<'g>, high: Term<'g>) -> Term<'g> {
    let pivot = low.maximum(0.0).minimum(high);
    if pivot.ty().is_float() { pivot.minimum(pivot.largest()).maximum(-pivot.largest()) } else { pivot }
}
