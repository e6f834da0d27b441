//! Reduces segments in two levels, so that the time is blind to their lengths.
//!
//! Each segment is cut into pieces of a bounded length, which are rows like any other that stops at a length. Their states
//! make a far shorter axis, whose own segments one scan then totals.

use warpfold_ir::graph::{Axis, AxisId, Graph, Over, Reduction, Span};
use warpfold_ir::scalar::Type;

use super::segments::Segments;
use super::spans::masked;
use crate::term::Term;

/// With shorter pieces the second level has more to do, and with longer ones a warp's rows differ more.
const PIECE: u32 = 128;

/// The axis that counts the pieces, and that within one.
#[derive(Clone, Copy)]
pub(super) struct Pieces {
    pieces: AxisId,
    within: AxisId,
}

impl Pieces {
    /// Enough for any segments of a row.
    pub fn new(graph: &mut Graph, over: &Over, segments: AxisId) -> Pieces {
        let positions = graph.numel(over.parts(graph).0.iter().copied());
        let length = positions.floor_div(i64::from(PIECE)) + &graph.axes[segments].length;
        Pieces {
            pieces: graph.axes.push(Axis { name: "pieces".into(), length }),
            within: graph.axes.push(Axis { name: "piece".into(), length: i64::from(PIECE).into() }),
        }
    }

    /// A component of each segment's total.
    pub fn reduce<'g>(
        self,
        of: &Segments<'g, '_>,
        any: Term<'g>,
        reduction: &Reduction,
        segments: AxisId,
        component: usize,
    ) -> Term<'g> {
        let over = Over { axes: reduction.axes.clone(), span: reduction.span };
        let ((along, inner), span) =
            (any.look(|graph| over.parts(graph)), over.span.expect("they are segments"));
        let (piece, within) = (any.position(&[self.pieces]), any.position(&[self.within]));
        let cut = of.in_pieces(PIECE, any.look(|graph| graph.numel([self.pieces])));
        let owner = cut.owner(piece);
        let first = of.boundary(owner) + (piece - cut.boundary(owner)) * PIECE;
        let length = cut.covers(piece).select((of.boundary(owner + 1) - first).minimum(PIECE), 0);
        // A launch of their own spares each piece a chain of gathers.
        let [owner, first, length] = [owner, first, length]
            .map(|it| of.stash.whole(it.cast(of.ty()), self.pieces).at(piece).cast(Type::I64));

        let element = |&id| {
            any.sibling(id)
                .at(&[segments], any.position(&[segments]), owner)
                .at(along, any.sibling(span.position), first + within)
                .id
        };
        let own = Reduction::total(
            [&[self.within], inner].concat(),
            reduction.elements.iter().map(element).collect(),
            reduction.monoid.clone(),
        );
        let span = Span { position: within.id, start: within.like(0).id, end: length.id, owner: None };
        let states: Vec<Term> =
            any.edit(|graph| masked(graph, own, span)).into_iter().map(|id| any.sibling(id)).collect();
        cut.total(&reduction.monoid, &states, self.pieces, segments, component)
    }
}
