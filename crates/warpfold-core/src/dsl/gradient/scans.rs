//! The gradient of a scan. What later positions pass back to a state obeys a linear recurrence, which is a scan the other way.

use std::collections::BTreeSet;

use warpfold_ir::graph::{Monoid, NodeId, Prefix, Reduction, Side};
use warpfold_ir::scalar::Op;

use super::folds::{Gradient, states};
use super::row::Row;
use super::{Adjoint, Backward, look, node, val};
use crate::dsl::Val;
use crate::dsl::limits::Limit;
use crate::dsl::recording::step;

impl Backward<'_> {
    pub(super) fn through_scan(
        &mut self,
        row: &Row,
        scan: &Reduction,
        prefix: Prefix,
        gradient: &[Option<Adjoint>],
    ) -> Option<()> {
        // Past the end of a cut row a scan still has a value, as it would with identities there.
        let (uncut, back) = (row.uncut(), Prefix { is_reversed: !prefix.is_reversed, ..prefix });
        let masked = |(&x, &nothing): (&NodeId, &NodeId)| {
            row.is_inside().map_or(val(x), |test| test.select(val(x), val(nothing)))
        };
        let xs: Vec<Val> = scan.elements.iter().zip(&scan.monoid.identity).map(masked).collect();
        // An exclusive scan leaves out its last element.
        let gradient = &Vec::from_iter(
            gradient
                .iter()
                .map(|own| own.map(|g| Adjoint { is_masked: g.is_masked || prefix.is_exclusive, ..g })),
        );
        let found = match (look(|draft| draft.graph.only_op(&scan.monoid))?, gradient[0]) {
            (Some(Op::Add), Some(g)) => {
                vec![Some(Adjoint { value: uncut.scan(&[g.value], &scan.monoid, back)?[0], ..g })]
            }
            (op, _) => {
                let exclusive = Prefix { is_exclusive: true, ..prefix };
                let before = uncut.scan(&xs, &scan.monoid, exclusive)?;
                let extreme = op.filter(|op| matches!(op, Op::Min | Op::Max));
                let monoid =
                    extreme.map_or(Some(scan.monoid.clone()), |op| first_wins(op, &xs, &scan.monoid))?;
                let of_states = self.carried(&uncut, &monoid, [&before, &xs], back, gradient)?;
                let found = self.through_step(row, &monoid, [&before, &xs], &of_states)?;
                match (extreme, found[0], of_states[0]) {
                    // An infinite first element ties with the identity, which must not win.
                    (Some(_), Some(own), Some(whole)) => {
                        let zeros = [Val::from(0).to_type(xs[0].ty())];
                        let is_first = row.scan(&zeros, &scan.monoid, exclusive)?[0].ne(0);
                        vec![Some(Adjoint { value: is_first.select(whole.value, own.value), ..own })]
                    }
                    _ => found,
                }
            }
        };
        self.give_each(
            &scan.elements,
            row,
            found.into_iter().map(|own| own.map(|own| row.inside(own))).collect(),
        );
        Some(())
    }

    /// The whole gradient of the state that each element leaves.
    fn carried(
        &self,
        row: &Row,
        monoid: &Monoid,
        [before, xs]: [&[Val]; 2],
        back: Prefix,
        gradient: &[Option<Adjoint>],
    ) -> Option<Gradient> {
        // For each component that has a gradient, how much of it passes to each component of the state before.
        let (mut slopes, mut pending) =
            (vec![None; xs.len()], Vec::from_iter((0..xs.len()).filter(|&it| gradient[it].is_some())));
        while let Some(from) = pending.pop() {
            if slopes[from].is_none() {
                let unit: Gradient = (0..xs.len())
                    .map(|it| (it == from).then(|| Adjoint::whole(Val::from(1).to_type(xs[it].ty()))))
                    .collect();
                let own = self.pull(monoid, before, xs, &unit)?.left;
                pending.extend((0..xs.len()).filter(|&to| own[to].is_some()));
                slopes[from] = Some(own);
            }
        }
        let used: Vec<usize> = (0..xs.len()).filter(|&it| slopes[it].is_some()).collect();
        let slope = |from: usize, to: usize| {
            slopes[from].as_ref().and_then(|all: &Gradient| all[to]).map(|it| it.value)
        };
        let mut paths: BTreeSet<(usize, usize)> = used.iter().map(|&it| (it, it)).collect();
        for _ in &used {
            let longer = paths.iter().flat_map(|&(from, via)| {
                used.iter().filter(move |&&to| slope(via, to).is_some()).map(move |&to| (from, to))
            });
            paths.extend(longer.collect::<Vec<_>>());
        }
        let is_masked = gradient.iter().flatten().any(|it| it.is_masked);
        let maps = Affine { paths: Vec::from_iter(paths), used, is_masked };
        step(|_| Limit::StateComponents.check(maps.paths.len() + maps.used.len()))?;

        let like = maps.used.iter().map(|&it| xs[it]).max_by_key(|it| it.ty().bits())?;
        let number = |value: Option<Val>| value.unwrap_or(0.into()).to_type(like.ty());
        let own =
            if back.is_exclusive { gradient.to_vec() } else { self.pull(monoid, before, xs, gradient)?.left };
        let matrix = maps.paths.iter().map(|&(from, to)| number(slope(from, to)));
        let elements: Vec<Val> =
            matrix.chain(maps.used.iter().map(|&it| number(own[it].map(|it| it.value)))).collect();
        let later = row.scan(&elements, &maps.monoid(&elements)?, Prefix { is_exclusive: true, ..back })?;

        let mut whole: Gradient = vec![None; xs.len()];
        for (&component, &later) in maps.used.iter().zip(&later[maps.paths.len()..]) {
            let later = Adjoint { value: later.to_type(xs[component].ty()), is_masked };
            whole[component] =
                Some(gradient[component].filter(|_| !back.is_exclusive).map_or(later, |own| own.plus(later)));
        }
        Some(whole)
    }
}

/// Affine maps of some components. A state has the matrix's entry for each of the paths, and then the vector.
struct Affine {
    paths: Vec<(usize, usize)>,
    used: Vec<usize>,
    is_masked: bool,
}

impl Affine {
    fn monoid(&self, elements: &[Val]) -> Option<Monoid> {
        let [first, second] = [Side::Left, Side::Right]
            .map(|side| Some(Vec::from_iter(states(side, elements)?.into_iter().map(val))));
        let (first, second) = (first?, second?);
        let entry = |state: &[Val], path: (usize, usize)| {
            self.paths.iter().position(|&it| it == path).map(|at| state[at])
        };
        let product = |&(from, to): &(usize, usize)| {
            self.used
                .iter()
                .filter_map(|&via| Some(entry(&first, (from, via))? * entry(&second, (via, to))?))
                .reduce(|a, b| a + b)
        };
        let moved = |(&to, &added): (&usize, &Val)| {
            let term = |(&via, &value): (&usize, &Val)| {
                Some(Adjoint { value, is_masked: self.is_masked }.times(entry(&second, (via, to))?).value)
            };
            Some(
                self.used
                    .iter()
                    .zip(&first[self.paths.len()..])
                    .filter_map(term)
                    .fold(added, |sum, term| term + sum),
            )
        };
        let combine = self
            .paths
            .iter()
            .map(product)
            .chain(self.used.iter().zip(&second[self.paths.len()..]).map(moved));
        let ones =
            self.paths.iter().map(|&(from, to)| i64::from(from == to)).chain(self.used.iter().map(|_| 0));
        Some(Monoid {
            identity: ones.map(|it| node(Val::from(it).to_type(elements[0].ty()))).collect::<Option<_>>()?,
            combine: combine.map(|it| node(it?)).collect::<Option<_>>()?,
            commutes: false,
            fold: None,
        })
    }
}

/// A running extreme, whose gradient goes to the element that first reached it.
fn first_wins(op: Op, like: &[Val], monoid: &Monoid) -> Option<Monoid> {
    let [a, b] = [states(Side::Left, like)?[0], states(Side::Right, like)?[0]].map(val);
    let is_better = if op == Op::Max { b.gt(a) } else { b.lt(a) };
    Some(Monoid {
        combine: vec![node((is_better | (b.is_nan() & !a.is_nan())).select(b, a))?],
        ..monoid.clone()
    })
}
