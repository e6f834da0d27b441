//! Keeps an answer that fits its type, where a square or a sum on the way would not.
//!
//! The same reduction also runs on copies of the elements that are scaled by powers of two. That needs no second
//! pass, and the plain result, which is chosen wherever it is sound, keeps its bits.

use warpfold_ir::graph::Graph;
use warpfold_ir::scalar::{Op, Type};

use crate::rewrite::plain_reduction;
use crate::term::{self, Term};

/// Scales for a float type whose greatest value is about `2^e`, and rows of up to 2^62 elements.
pub(super) struct Scales {
    /// No sum of scaled elements overflows.
    pub for_sums: f64,
    /// No sum of their squares overflows, and one that overflowed unscaled loses nothing.
    pub down: f64,
    /// A sum of squares under this may have lost terms to underflow.
    pub tiny: f64,
    /// The least element's square is normal, and a sum that was tiny unscaled does not overflow.
    pub up: f64,
}

impl Scales {
    pub fn of(ty: Type) -> Scales {
        let e = if ty == Type::F32 { f32::MAX_EXP } else { f64::MAX_EXP };
        let [for_sums, down, tiny, up] =
            [-64, -e / 4 * 3, -e / 2, e / 4 * 3 - 2].map(|power| 2f64.powi(power));
        Scales { for_sums, down, tiny, up }
    }
}

/// `plain` where that is finite, and otherwise what `scaled` stands for.
pub(super) fn unless_overflowed<'g>(plain: Term<'g>, scaled: Term<'g>, scale: f64) -> Term<'g> {
    plain.is_finite().select(plain, scaled * scale.recip())
}

/// As [`unless_overflowed`], for a mean, which only rounding can carry past the greatest element.
pub(super) fn mean_unless_overflowed<'g>(plain: Term<'g>, scaled: Term<'g>, scale: f64) -> Term<'g> {
    let most = plain.largest() * scale;
    unless_overflowed(plain, scaled.is_finite().select(scaled.minimum(most).maximum(-most), scaled), scale)
}

pub(super) fn widen_sums(graph: &mut Graph) {
    graph.rewrite_stores(|graph, _, id| {
        let sum = plain_reduction(graph, id, Op::Add).filter(|_| graph.type_of(id).is_float());
        let Some(element) = sum.map(|it| it.elements[0]) else { return id };
        let over = graph.over(id);
        term::write(graph, id, |plain| {
            let scale = Scales::of(plain.ty()).for_sums;
            unless_overflowed(plain, (plain.sibling(element) * scale).total(Op::Add, &over), scale).id
        })
    });
}
