//! Reduces and scans an axis's segments by one scan of the whole axis, so that the time is blind to their lengths.
//!
//! A small launch puts the offsets in order, and marks where each segment ends. The scan's state starts afresh after each
//! mark. A total is the state at a mark, which is put in its segment's slot.

use warpfold_ir::graph::{
    AxisId, AxisSet, Monoid, Named, NamedOp, Node, NodeId, Operands, Over, Prefix, Reduction, Side, Span,
};
use warpfold_ir::scalar::{Op, Scalar, Type};
use warpfold_size::{Facts, Size};

use super::stash::Stash;
use crate::term::{self, Term};

pub(super) struct Segments<'g, 's> {
    stash: &'s Stash,
    /// The axis of the offsets, and the positions that there are to part.
    bounds: Vec<AxisId>,
    total: Size,
    /// At each offset, made good: the one before it or else zero, and itself. They enclose the segment `number`.
    start: Term<'g>,
    end: Term<'g>,
    number: Term<'g>,
}

impl<'g, 's> Segments<'g, 's> {
    /// Those that a boundary or an owner is of.
    pub fn of(any: Term<'g>, named: &Named, facts: &Facts, stash: &'s Stash) -> Segments<'g, 's> {
        let Node::Length(total) = any.look(|graph| graph.node(named.free[1]).clone()) else {
            unreachable!("it is a length")
        };
        let bounds = named.over.clone();
        let is_narrow = |size: &Size| facts.interval(size).within(0, i32::MAX.into());
        let ty = |size: &Size| if is_narrow(size) { Type::I32 } else { Type::I64 };
        let offset =
            any.sibling(named.body()).minimum(any.sibling(named.free[1])).maximum(0).cast(ty(&total));
        let start =
            offset.running_max(offset.like(0), &bounds, Prefix { is_exclusive: true, is_reversed: false });
        let number =
            (any.position(&bounds) - 1).cast(ty(&any.look(|graph| graph.numel(bounds.iter().copied()))));
        Segments { stash, bounds, total, start, end: start.maximum(offset), number }
    }

    pub fn boundary(&self, index: Term<'g>) -> Term<'g> {
        self.stash.whole(self.end, self.bounds[0]).at(index).cast(Type::I64)
    }

    pub fn owner(&self, position: Term<'g>) -> Term<'g> {
        let (is_first, number) = self.marks(self.start, position);
        let nobody = number.constant(Scalar::int(number.ty(), -1));
        let axes = position.look(|graph| graph.axes_in_order(position.id));
        let latest = is_first.select(number, nobody).running_max(nobody, &axes, Prefix::default());
        self.is_before_tail(position).select(latest, nobody).cast(Type::I64)
    }

    pub fn covers(&self, position: Term<'g>) -> Term<'g> {
        self.boundary(position.like(0)).le(position) & self.is_before_tail(position)
    }

    pub fn reduce(&self, reduction: &Reduction, span: Span, component: usize) -> Term<'g> {
        let [position, start, end] = [span.position, span.start, span.end].map(|id| self.end.sibling(id));
        let terms = |ids: &[NodeId]| ids.iter().map(|&id| position.sibling(id)).collect::<Vec<Term>>();
        let over = Over { axes: reduction.axes.clone(), span: Some(span) };
        let (along, inner, segments) = position.look(|graph| {
            let (along, inner) = over.parts(graph);
            (
                along.to_vec(),
                inner.to_vec(),
                graph.axes_of(start.id).iter().next().expect("it counts the segments"),
            )
        });
        let (monoid, identity) = (&reduction.monoid, terms(&reduction.monoid.identity));
        let owner = position.sibling(span.owner.expect("they are segments"));
        let mut elements: Vec<Term> =
            terms(&reduction.elements).into_iter().map(|it| at(it, segments, owner)).collect();
        if !inner.is_empty() {
            let whole = Reduction::total(inner, elements.iter().map(|it| it.id).collect(), monoid.clone());
            elements = terms(&position.edit(|graph| graph.reduce(whole)));
        }

        let prefix = reduction.prefix.unwrap_or_default();
        let (is_last, number) =
            self.marks(if prefix.is_reversed { self.start } else { self.end - 1 }, position);
        let starts_afresh =
            if prefix.is_reversed { is_last | !self.is_before_tail(position) } else { is_last };
        let before = restarting_scan(monoid, &elements, starts_afresh, along.clone(), prefix.is_reversed);
        let own = if prefix.is_exclusive {
            before[component]
        } else {
            term::combined(monoid, &before, &elements)[component]
        };
        if reduction.prefix.is_some() {
            return own;
        }
        let count = position.look(|graph| graph.axes[segments].length.clone());
        let totals = self.stash.place(own, (is_last, number), along.into_iter().collect(), &count, false);
        let has_elements = start.lt(end);
        has_elements
            .select(totals.at_where(has_elements, position.position(&[segments])), identity[component])
    }

    /// Marks one position of each segment that has any. Gives whether `position` is marked, and if so by which segment.
    /// What lies before the first offset counts as the segment -1.
    fn marks(&self, marked: Term<'g>, position: Term<'g>) -> (Term<'g>, Term<'g>) {
        let bounds: AxisSet = self.bounds.iter().copied().collect();
        let place = |value, is_cleared| {
            self.stash.place(value, (self.start.lt(self.end), marked), bounds, &self.total, is_cleared)
        };
        // Every position's mark is read, so that is one byte. Only a marked one's number is.
        let is_marked = place(position.constant(Scalar::bool(true)), true).at(position);
        (is_marked, place(self.number, false).at_where(is_marked, position))
    }

    fn is_before_tail(&self, position: Term<'g>) -> Term<'g> {
        position.lt(self.boundary(position.numel(&self.bounds) - 1))
    }
}

/// A value where the position along an axis is `index`.
fn at<'g>(value: Term<'g>, axis: AxisId, index: Term<'g>) -> Term<'g> {
    if !value.look(|graph| graph.axes_of(value.id).contains(axis)) {
        return value;
    }
    let (bound, free) =
        (Operands::from_slice(&[value.id, value.position(&[axis]).id]), Operands::from_slice(&[index.id]));
    value.node(Node::Named(Box::new(Named { op: NamedOp::At, over: vec![axis], span: None, bound, free })))
}

/// The state of the elements before each one, back to the last that `starts_afresh` after itself.
fn restarting_scan<'g>(
    monoid: &Monoid,
    elements: &[Term<'g>],
    starts_afresh: Term<'g>,
    axes: Vec<AxisId>,
    is_reversed: bool,
) -> Vec<Term<'g>> {
    let (any, count) = (starts_afresh, elements.len());
    let kept = elements
        .iter()
        .zip(&monoid.identity)
        .map(|(&own, &nothing)| starts_afresh.select(any.sibling(nothing), own));
    let elements: Vec<Term> = kept.chain([starts_afresh]).collect();
    let [earlier, later] = [Side::Left, Side::Right].map(|side| term::state(side, &elements));
    let joined =
        monoid.combine.iter().zip(&later).map(|(&both, &own)| later[count].select(own, any.sibling(both)));
    let monoid = Monoid {
        identity: monoid.identity.iter().copied().chain([any.constant(Scalar::bool(false)).id]).collect(),
        combine: joined.chain([earlier[count].apply(Op::Or, &[later[count]])]).map(|it| it.id).collect(),
        commutes: false,
        fold: None,
    };
    let prefix = Some(Prefix { is_reversed, is_exclusive: true });
    let scan =
        Reduction { prefix, ..Reduction::total(axes, elements.iter().map(|it| it.id).collect(), monoid) };
    any.edit(|graph| graph.reduce(scan)).into_iter().map(|id| any.sibling(id)).collect()
}
