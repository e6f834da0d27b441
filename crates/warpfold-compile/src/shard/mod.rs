//! Turns a program over a sharded axis into the one that each rank runs on its part.
//!
//! A reduction over the axis becomes one over the part, a collective that gathers every rank's state, and a fold of those in rank
//! order. This is done once, from the declared facts, so no rank's variant or tuning can change what is sent.

mod exchange;
mod top;

use warpfold_ir::graph::{
    AxisId, Graph, Monoid, Named, NamedOp, Node, NodeId, Operands, Reduction, Sharding, Share, Side, Store,
    TensorId,
};
use warpfold_ir::scalar::{Op, Scalar, Type};
use warpfold_size::Symbol;

use self::exchange::Exchanges;
use crate::expand::expand_along;
use crate::term::{self, Term};

struct Localiser {
    sharding: Sharding,
    exchanges: Exchanges,
}

pub(crate) fn localised(mut graph: Graph, precise: bool) -> Graph {
    let Some(sharding) = graph.sharding else { return graph };
    expand_along(&mut graph, sharding.axis, precise);
    if let Some(Share { length, .. }) = sharding.part {
        graph.axes[sharding.axis].length = length.into();
    }
    let localiser = Localiser { sharding, exchanges: Exchanges::new(&mut graph, sharding.ranks) };
    graph.rewrite_stores(|graph, _, id| term::write(graph, id, |it| localiser.rewrite(it).id));
    for number in 0..graph.stores.len() {
        let Store { tensor, value } = graph.stores[number];
        if let Node::Placed { value, indices, placing } = graph.node(value).clone() {
            graph.stores[number].value = term::write(&mut graph, value, |any| {
                let indices = localiser.local_indices(any, tensor, &indices);
                any.edit(|graph| graph.add(Node::Placed { value, indices, placing }))
            });
        }
    }
    graph.stores.extend(localiser.exchanges.into_stores());
    graph
}

impl Localiser {
    /// `it` has local operands already.
    fn rewrite<'g>(&self, it: Term<'g>) -> Term<'g> {
        let axis = self.sharding.axis;
        let add = |node: Node| it.sibling(it.edit(|graph| graph.add(node)));
        match it.look(|graph| graph.node(it.id).clone()) {
            Node::Index(own) if own == axis => self.global(it),
            Node::Load { tensor, indices, guard } => {
                add(Node::Load { tensor, indices: self.local_indices(it, tensor, &indices), guard })
            }
            // A total by key is known by the position that its key is compared with.
            Node::Apply(Op::Eq, sides)
                if self.sharding.part.is_some() && sides.contains(&self.global(it.position(&[axis])).id) =>
            {
                self.local(it.sibling(sides[0])).eq(self.local(it.sibling(sides[1])))
            }
            Node::Reduced { reduction, component }
                if it.look(|graph| graph.bound_axes(it.id).contains(&axis)) =>
            {
                let reduction = it.look(|graph| graph.reduction(reduction).clone());
                if reduction.prefix.is_some() {
                    self.scan(it, reduction)[component]
                } else {
                    self.total(it, reduction)[component]
                }
            }
            Node::Named(named) if named.over == [axis] && named.op == NamedOp::At => self.element(it, &named),
            Node::Named(named) if named.over == [axis] => self.top(it, &named),
            _ => it,
        }
    }

    fn symbol<'g>(&self, any: Term<'g>, symbol: Symbol) -> Term<'g> {
        any.sibling(any.edit(|graph| graph.add(Node::Length(symbol.into()))))
    }

    fn global<'g>(&self, local: Term<'g>) -> Term<'g> {
        self.sharding.part.map_or(local, |part| local + self.symbol(local, part.offset))
    }

    fn local<'g>(&self, global: Term<'g>) -> Term<'g> {
        let own = global.position(&[self.sharding.axis]);
        match self.sharding.part {
            Some(_) if global.id == self.global(own).id => own,
            Some(part) => global - self.symbol(global, part.offset),
            None => global,
        }
    }

    fn local_indices(&self, any: Term<'_>, tensor: TensorId, indices: &[NodeId]) -> Operands {
        let is_sharded =
            |dim: usize| any.look(|graph| graph.tensors[tensor].dims[dim].axes == [self.sharding.axis]);
        (0..)
            .zip(indices)
            .map(|(dim, &index)| if is_sharded(dim) { self.local(any.sibling(index)).id } else { index })
            .collect()
    }

    /// Each rank's total, along the axis of the ranks.
    fn totals<'g>(&self, any: Term<'g>, reduction: Reduction) -> Vec<Term<'g>> {
        let own: Vec<Term> =
            any.edit(|graph| graph.reduce(reduction)).into_iter().map(|id| any.sibling(id)).collect();
        own.into_iter().map(|state| self.exchanges.gathered(state)).collect()
    }

    fn merged<'g>(&self, states: &[Term<'g>], monoid: &Monoid) -> Vec<Term<'g>> {
        let (any, monoid) = (states[0], Monoid { commutes: false, fold: None, ..monoid.clone() });
        let merge =
            Reduction::total(vec![self.exchanges.ranks], states.iter().map(|it| it.id).collect(), monoid);
        any.edit(|graph| graph.reduce(merge)).into_iter().map(|id| any.sibling(id)).collect()
    }

    fn total<'g>(&self, any: Term<'g>, reduction: Reduction) -> Vec<Term<'g>> {
        self.merged(&self.totals(any, reduction.clone()), &reduction.monoid)
    }

    /// The ranks before give the state that a part starts from.
    fn scan<'g>(&self, any: Term<'g>, scan: Reduction) -> Vec<Term<'g>> {
        let (is_reversed, mut monoid) = (scan.prefix.is_some_and(|it| it.is_reversed), scan.monoid.clone());
        if is_reversed {
            let elements: Vec<Term> = scan.elements.iter().map(|&id| any.sibling(id)).collect();
            let [left, right] = [Side::Left, Side::Right]
                .map(|side| Vec::from_iter(term::state(side, &elements).iter().map(|it| it.id)));
            monoid.combine = any.edit(|graph| graph.combine(&scan.monoid, &right, &left, &[]));
        }
        let (other, own) = (any.position(&[self.exchanges.ranks]), self.symbol(any, self.sharding.rank));
        let is_before = if is_reversed { other.gt(own) } else { other.lt(own) };
        let totals = self.totals(any, Reduction { prefix: None, monoid: monoid.clone(), ..scan.clone() });
        let masked = |(&total, &nothing): (&Term<'g>, &NodeId)| is_before.select(total, any.sibling(nothing));
        let before = self.merged(&Vec::from_iter(totals.iter().zip(&monoid.identity).map(masked)), &monoid);
        let states = any.edit(|graph| {
            let local = graph.reduce(scan.clone());
            graph.combine(&scan.monoid, &Vec::from_iter(before.iter().map(|it| it.id)), &local, &[])
        });
        states.into_iter().map(|id| any.sibling(id)).collect()
    }

    /// The rank that holds an element sends its bits, and the others send zeros.
    fn element<'g>(&self, any: Term<'g>, read: &Named) -> Term<'g> {
        let (axes, ty): (&[AxisId], _) = (&read.over, any.ty());
        let index = self.local(any.sibling(read.free[0]));
        let value = any.sibling(read.body()).at(axes, any.position(axes), index);
        let bits = if ty.is_float() {
            value.bitcast(if ty.bits() == 64 { Type::U64 } else { Type::U32 })
        } else {
            value
        };
        let nothing = any.constant(Scalar::int(bits.ty(), 0));
        let sent = (index.like(0).le(index) & index.lt(any.numel(axes))).select(bits, nothing);
        let [a, b] = [Side::Left, Side::Right].map(|side| term::state(side, &[bits])[0]);
        let monoid =
            Monoid { identity: vec![nothing.id], combine: vec![(a | b).id], commutes: true, fold: None };
        let found = self.merged(&[self.exchanges.gathered(sent)], &monoid)[0];
        if ty.is_float() { found.bitcast(ty) } else { found }
    }
}
