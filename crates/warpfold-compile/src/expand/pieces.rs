//! Reduces segments so that the time is blind to their lengths.
//!
//! The axis is cut into equal pieces, each of which serves the segment that has its last position. One scan of their states
//! gives each segment all but its tail, which is shorter than a piece, and is a row like any other that stops at a length.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{AxisId, MAX_LENGTH, Monoid, Node, NodeId, Prefix, Reduction, Side, Span};
use warpfold_ir::scalar::{Scalar, Type};

use super::kit::Kit;
use super::spans::masked;
use crate::term::{self, Term};

/// With shorter pieces the scan has more to do. With longer ones a warp's tails differ more, unless its lanes share a wide one.
const PIECE: u32 = 32;
const WIDE_PIECE: u32 = 128;

/// Rows that lie one after another along some positions.
pub(super) struct Runs<'a, 'g> {
    /// The number of the one that is wanted, and where that starts and ends.
    pub own: Term<'g>,
    pub ends: [Term<'g>; 2],
    /// The number of the one that has a position, or -1, and where that starts.
    pub at: &'a dyn Fn(Term<'g>) -> [Term<'g>; 2],
    /// A component of an element, given its run's number and its position.
    pub element: &'a dyn Fn(NodeId, Term<'g>, Term<'g>) -> Term<'g>,
}

#[derive(Clone, Copy)]
pub(super) struct Pieces {
    /// The axis that counts them. Without it, each run is all tail, and so its bits do not depend on where it lies.
    pieces: Option<AxisId>,
    within: AxisId,
    length: u32,
}

impl Pieces {
    pub fn new(kit: &Kit, any: Term<'_>, along: &[AxisId], is_wide: bool) -> Pieces {
        let (positions, length) =
            (any.look(|graph| graph.numel(along.iter().copied())), if is_wide { WIDE_PIECE } else { PIECE });
        let pieces = kit.axis(any, "pieces", positions.floor_div(i64::from(length)));
        Pieces { pieces: Some(pieces), within: kit.axis(any, "piece", i64::from(length)), length }
    }

    pub fn none(kit: &Kit, any: Term<'_>, along: &[AxisId]) -> Pieces {
        let declared =
            any.look(|graph| graph.declared_facts().interval(&graph.numel(along.iter().copied())).max);
        let most = declared.map_or(MAX_LENGTH, |most| most.min(MAX_LENGTH.into()) as i64);
        Pieces { pieces: None, within: kit.axis(any, "segment", most), length: 0 }
    }

    /// The total of a run. `inner` are the reduced axes within each position.
    pub fn reduce<'g>(
        self,
        kit: &Kit,
        runs: &Runs<'_, 'g>,
        reduction: &Reduction,
        inner: &[AxisId],
    ) -> Vec<Term<'g>> {
        let (Pieces { length, .. }, [start, end], monoid) = (self, runs.ends, &reduction.monoid);
        let (any, within) = (start, start.position(&[self.within]));
        // The elements of a run from `first` on, of which those count whose `place` is under `count`.
        let row = |owner: Term<'g>, first: Term<'g>, place: Term<'g>, count: Term<'g>| -> Vec<Term<'g>> {
            let elements =
                reduction.elements.iter().map(|&id| (runs.element)(id, owner, first + within).id).collect();
            let own = Reduction::total([&[self.within], inner].concat(), elements, monoid.clone());
            let span = Span { position: place.id, start: place.like(0).id, end: count.id, owner: None };
            any.edit(|graph| masked(graph, own, span)).into_iter().map(|id| any.sibling(id)).collect()
        };
        let Some(pieces) = self.pieces else { return row(runs.own, start, within, end - start) };

        let number = any.position(&[pieces]);
        let [owner, its_start] = (runs.at)(number * length + (length - 1));
        let reach =
            owner.lt(0).select(owner.like(0), ((number + 1) * length - its_start).minimum(length + 1));
        // A launch of their own spares each piece a chain of gathers.
        let (owner, reach) = (
            kit.stash.kept(owner, &[pieces]),
            kit.stash.kept(reach.cast(Type::I32), &[pieces]).cast(Type::I64),
        );
        let states = row(owner, number * length, within.like(length - 1) - within, reach);
        let so_far = scan_from_starts(monoid, &states, reach.le(length), pieces);

        let count = end / length;
        let (has_pieces, first) = (start.lt(count * length), start.maximum(count * length));
        let before = so_far.into_iter().zip(&monoid.identity).map(|(state, &nothing)| {
            has_pieces
                .select(kit.stash.whole(state, pieces).at_where(has_pieces, count - 1), any.sibling(nothing))
        });
        combined(monoid, &before.collect::<Vec<_>>(), &row(runs.own, first, within, end - first))
    }
}

/// How many of `count` places, which are no more than `most`, pass a test that all the first do and none after them.
pub(super) fn bisect<'g>(count: Term<'g>, most: i64, passes: impl Fn(Term<'g>) -> Term<'g>) -> Term<'g> {
    (0..=most.max(1).ilog2()).rev().fold(count.like(0), |passed, halving| {
        let further = passed + count.int(1 << halving);
        (further.le(count) & passes(further - 1)).select(further, passed)
    })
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
