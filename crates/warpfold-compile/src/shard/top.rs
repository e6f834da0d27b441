//! The best elements of a sharded row are among the best of each part, so only those travel.

use warpfold_ir::graph::{AxisId, Named, NamedOp, Node, Part, Span};
use warpfold_size::Size;

use super::Localiser;
use crate::term::Term;

impl Localiser {
    pub(super) fn top<'g>(&self, any: Term<'g>, top: &Named) -> Term<'g> {
        let NamedOp::Top { count, is_ordered, part } = top.op else {
            unreachable!("the others were expanded or refused")
        };
        let (axis, each) = (self.sharding.axis, Size::from(count as i64));
        let places = self.exchanges.axis(any, "candidates", each.clone());
        let pool = self.exchanges.axis(any, "all candidates", each * Size::from(self.sharding.ranks));
        let named = |op: NamedOp, over: AxisId, span: Option<Span>, body: Term<'g>, place: Term<'g>| {
            let (bound, free) = ([body.id][..].into(), [place.id][..].into());
            any.sibling(any.edit(|graph| {
                graph.add(Node::Named(Box::new(Named { op, over: vec![over], span, bound, free })))
            }))
        };

        let span = top.span.map(|span| {
            let end = self.local(any.sibling(span.end)).maximum(0).minimum(any.numel(&[axis]));
            Span { position: any.position(&[axis]).id, end: end.id, ..span }
        });
        let [value, index] = [Part::Value, Part::Index].map(|part| {
            let op = NamedOp::Top { count, is_ordered: span.is_some(), part };
            named(op, axis, span, any.sibling(top.body()), any.position(&[places]))
        });
        // A place that a part cannot fill must lose even to the worst element of a later part.
        let nowhere = index.int(i64::MAX.into());
        let (slot, along) = (any.position(&[pool]), [self.exchanges.ranks, places]);
        let [value, index] = [value, index.lt(0).select(nowhere, self.global(index))]
            .map(|own| self.exchanges.gathered(own).at(&along, any.position(&along), slot));
        let order =
            named(NamedOp::Sorted { is_descending: false, part: Part::Index }, pool, None, index, slot);
        let [value, index] = [value, index].map(|it| it.at(&[pool], slot, order));

        let op = NamedOp::Top { count, is_ordered, part: Part::Index };
        let best = named(op, pool, None, value, any.sibling(top.free[0]));
        // Ranks may rank the pool by different means, of which some lose a zero's sign.
        if part == Part::Value {
            return value.at(&[pool], slot, best);
        }
        let index = index.at(&[pool], slot, best);
        index.eq(nowhere).select(index.int(-1), index)
    }
}
