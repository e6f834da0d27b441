//! Reduces segments so that the time is blind to their lengths.
//!
//! The axis is cut into equal pieces, each of which serves the segment that has its last position. One scan of their states
//! gives each segment all but its tail, which is shorter than a piece, and is a row like any other that stops at a length.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{
    Axis, AxisId, Graph, MAX_LENGTH, Monoid, Node, Over, Prefix, Reduction, Side, Span,
};
use warpfold_ir::scalar::{Scalar, Type};
use warpfold_size::Size;

use super::segments::Segments;
use super::spans::masked;
use crate::term::{self, Term};

/// With shorter pieces the scan has more to do, and with longer ones a warp's tails differ more.
fn piece() -> u32 {
    std::env::var("PIECE").map_or(128, |it| it.parse().unwrap())
}

#[derive(Clone, Copy)]
pub(super) struct Pieces {
    /// The axis that counts them. Without it, each segment is all tail, and so its bits do not depend on where it lies.
    pieces: Option<AxisId>,
    within: AxisId,
}

impl Pieces {
    pub fn new(graph: &mut Graph, over: &Over, is_invariant: bool) -> Pieces {
        let positions = graph.numel(over.parts(graph).0.iter().copied());
        let declared = graph.declared_facts().interval(&positions).max;
        let mut axis = |name: &str, length: Size| graph.axes.push(Axis { name: name.into(), length });
        if is_invariant {
            let most = declared.map_or(MAX_LENGTH, |most| most.min(MAX_LENGTH.into()) as i64);
            return Pieces { pieces: None, within: axis("segment", most.into()) };
        }
        let length = i64::from(piece());
        Pieces {
            pieces: Some(axis("pieces", positions.floor_div(length))),
            within: axis("piece", length.into()),
        }
    }

    /// Each segment's total.
    pub fn reduce<'g>(
        self,
        of: &Segments<'g, '_>,
        any: Term<'g>,
        reduction: &Reduction,
        segments: AxisId,
    ) -> Vec<Term<'g>> {
        let over = Over { axes: reduction.axes.clone(), span: reduction.span };
        let ((along, inner), span) =
            (any.look(|graph| over.parts(graph)), over.span.expect("they are segments"));
        let (segment, within) = (any.position(&[segments]), any.position(&[self.within]));
        // The elements of a segment from `first` on, of which those count whose `place` is under `length`.
        let row = |owner: Term<'g>, first: Term<'g>, place: Term<'g>, length: Term<'g>| -> Vec<Term<'g>> {
            let element = |&id| {
                let own = any.sibling(id);
                let own = if owner.id == segment.id { own } else { own.at(&[segments], segment, owner) };
                own.at(along, any.sibling(span.position), first + within).id
            };
            let elements = reduction.elements.iter().map(element).collect();
            let own = Reduction::total([&[self.within], inner].concat(), elements, reduction.monoid.clone());
            let span = Span { position: place.id, start: place.like(0).id, end: length.id, owner: None };
            any.edit(|graph| masked(graph, own, span)).into_iter().map(|id| any.sibling(id)).collect()
        };
        let (start, end) = (of.boundary(segment), of.boundary(segment + 1));
        let Some(pieces) = self.pieces else { return row(segment, start, within, end - start) };

        let (number, last) = (any.position(&[pieces]), piece() - 1);
        let owner = of.search(number * piece() + last);
        let reach = owner.lt(0).select(owner.like(0), (number + 1) * piece() - of.boundary(owner));
        // A launch of their own spares each piece a chain of gathers.
        let [owner, reach] =
            [owner, reach].map(|it| of.stash.whole(it.cast(of.ty()), pieces).at(number).cast(Type::I64));
        let states = row(owner, number * piece(), within.like(last) - within, reach);
        let so_far = scan_from_starts(&reduction.monoid, &states, reach.le(piece()), pieces);

        let (count, monoid) = (end / piece(), &reduction.monoid);
        let (has_pieces, first) = (start.lt(count * piece()), start.maximum(count * piece()));
        let before = so_far.into_iter().zip(&monoid.identity).map(|(state, &nothing)| {
            has_pieces
                .select(of.stash.whole(state, pieces).at_where(has_pieces, count - 1), any.sibling(nothing))
        });
        combined(monoid, &before.collect::<Vec<_>>(), &row(segment, first, within, end - first))
    }
}

/// A scan that starts afresh at each element for which `starts` holds.
fn scan_from_starts<'g>(
    monoid: &Monoid,
    elements: &[Term<'g>],
    starts: Term<'g>,
    along: AxisId,
) -> Vec<Term<'g>> {
    let (flag, elements) = (elements.len(), [elements, &[starts]].concat());
    let [earlier, later] = [Side::Left, Side::Right].map(|side| term::state(side, &elements));
    let joined =
        monoid.combine.iter().zip(&later).map(|(&both, &own)| later[flag].select(own, starts.sibling(both)));
    let monoid = Monoid {
        identity: [&monoid.identity[..], &[starts.constant(Scalar::bool(false)).id]].concat(),
        combine: joined.chain([earlier[flag] | later[flag]]).map(|it| it.id).collect(),
        commutes: false,
        fold: None,
    };
    let total = Reduction::total(vec![along], elements.iter().map(|it| it.id).collect(), monoid);
    let states = starts.edit(|graph| graph.reduce(Reduction { prefix: Some(Prefix::default()), ..total }));
    states[..flag].iter().map(|&id| starts.sibling(id)).collect()
}

fn combined<'g>(monoid: &Monoid, earlier: &[Term<'g>], later: &[Term<'g>]) -> Vec<Term<'g>> {
    let any = earlier[0];
    let state = any.edit(|graph| {
        // What the monoid captures may have states of its own.
        let mut new = FxHashMap::default();
        let is_of_body = |id| matches!(graph.node(id), Node::Apply(..));
        for id in graph.reachable_through(monoid.combine.iter().copied(), is_of_body) {
            let value = match graph.node(id).clone() {
                Node::State { side, component, .. } => {
                    (if side == Side::Left { earlier } else { later })[component].id
                }
                node @ Node::Apply(..) => graph.add(node.map_operands(|operand| new[&operand])),
                _ => id,
            };
            new.insert(id, value);
        }
        monoid.combine.iter().map(|id| new[id]).collect::<Vec<_>>()
    });
    state.into_iter().map(|id| any.sibling(id)).collect()
}
