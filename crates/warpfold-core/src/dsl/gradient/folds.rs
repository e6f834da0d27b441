//! The gradient of a total. That of any monoid comes from its combination: an element lies between the total of those before it
//! and the total of those after.

use warpfold_ir::graph::{Monoid, Node, NodeId, Prefix, Reduction, Side};
use warpfold_ir::scalar::Op;

use super::row::Row;
use super::{Adjoint, Backward, Mark, MonoidRule, Sums, axes_of, look, node, val};
use crate::dsl::draft::Draft;
use crate::dsl::recording::step;
use crate::dsl::{Mistake, Val};

/// The gradient of each component of a state, if it has one.
pub(super) type Gradient = Vec<Option<Adjoint>>;

/// What one combination passes back.
pub(super) struct Pulled {
    pub left: Gradient,
    pub right: Gradient,
    /// To the values that the monoid captures.
    pub captured: Vec<(NodeId, Adjoint)>,
}

impl Backward<'_> {
    pub(super) fn through_fold(&mut self, components: &[NodeId], gradient: &[Option<Adjoint>]) -> Option<()> {
        let (reduction, keyed, rule, op) = look(|draft| {
            let reduction =
                draft.graph.reduction(draft.graph.reduction_of(components[0]).expect("it is one"));
            let rule = if let Some(Mark::Monoid(rule)) = draft.mark_of(reduction.monoid.combine[0]) {
                Some(rule.clone())
            } else {
                None
            };
            (reduction.clone(), draft.graph.keyed(reduction), rule, draft.graph.only_op(&reduction.monoid))
        })?;
        if !reduction.nodes().any(|id| self.active.contains(&id)) {
            return Some(());
        }
        if let Some(prefix) = reduction.prefix {
            return self.through_scan(&Row::of(components[0], None)?, &reduction, prefix, gradient);
        }
        // By its key an element goes straight to its bin, past the masked values that define the total.
        let is_masked = |id: &NodeId, bins: &[_]| {
            axes_of(*id).includes(reduction.axis_set()) && axes_of(*id).contains(bins[0])
        };
        let keyed = keyed.filter(|it| {
            (rule.is_some() || op.is_some()) && !self.wanted.iter().any(|id| is_masked(id, &it.bins))
        });
        let elements = keyed.as_ref().map_or(reduction.elements.clone(), |keyed| keyed.elements.clone());
        let row = Row::of(components[0], keyed)?;
        let (xs, totals): (Vec<Val>, Vec<Val>) =
            elements.iter().zip(components).map(|(&x, &total)| (val(x), row.at_elements(val(total)))).unzip();
        let found = match (rule, op, gradient[0]) {
            (Some(rule), ..) => self.by_rule(&rule, &row, &reduction.monoid, [&xs, &totals], gradient)?,
            (None, Some(op), Some(g)) => vec![Some(of_one_op(op, &row, xs[0], totals[0], row.spread(g)))],
            _ => self.by_combination(&row, &reduction, &xs, gradient)?,
        };
        self.give_each(&elements, &row, found);
        Some(())
    }

    pub(super) fn give_each(&mut self, elements: &[NodeId], row: &Row, gradient: Gradient) {
        elements
            .iter()
            .zip(gradient)
            .for_each(|(&x, own)| own.into_iter().for_each(|own| self.give(x, row.domain, own)));
    }

    fn by_rule(
        &self,
        rule: &MonoidRule,
        row: &Row,
        monoid: &Monoid,
        [xs, totals]: [&[Val]; 2],
        gradient: &[Option<Adjoint>],
    ) -> Option<Gradient> {
        if let Some(&captured) =
            step(|draft| Ok(draft.captured_by(monoid)))?.iter().find(|&&id| self.wants(id))
        {
            return step(|draft| Err(Mistake::CapturedByRule { value: draft.describe(captured) }));
        }
        let spread: Gradient = gradient.iter().map(|own| own.map(|own| row.spread(own))).collect();
        let given: Vec<Val> = spread
            .iter()
            .zip(xs)
            .map(|(own, x)| own.map_or(Val::from(0).to_type(x.ty()), |it| it.value))
            .collect();
        let splits = || look(|draft| draft.origins.iter().filter(|origin| origin.parts.is_some()).count());
        let (before, found) = (splits()?, rule([xs, totals, &given]));
        if splits()? != before {
            return step(|_| Err(Mistake::SplitInRule));
        }
        let is_masked = spread.iter().flatten().any(|it| it.is_masked);
        let counts =
            spread.iter().flatten().map(|it| it.value.ne(0)).reduce(|a, b| a | b).filter(|_| is_masked);
        let own = |(found, x): (Val, &Val)| {
            let (own, id) = (Adjoint::whole(found.to_type(x.ty())), node(found)?);
            if let Some(stray) = (axes_of(id) - row.domain).iter().next() {
                return step(|draft| Err(Mistake::StrayRule { axis: draft.axis_name(stray) }));
            }
            Some(Some(counts.map_or(own, |counts| own.only(counts))))
        };
        found.into_iter().zip(xs).map(own).collect()
    }

    fn by_combination(
        &mut self,
        row: &Row,
        reduction: &Reduction,
        xs: &[Val],
        gradient: &[Option<Adjoint>],
    ) -> Option<Gradient> {
        let monoid = &reduction.monoid;
        if look(|draft| {
            row.over.span.is_some_and(|it| it.owner.is_some()) && !row.over.parts(&draft.graph).1.is_empty()
        })? {
            return step(|_| Err(Mistake::MonoidOverSegments));
        }
        let states = |side| Some(states(side, xs)?.into_iter().map(val).collect::<Vec<Val>>());
        let flipped = Monoid {
            combine: combined(monoid, &states(Side::Right)?, &states(Side::Left)?, &[])?,
            ..monoid.clone()
        };
        let before = row.scan(xs, monoid, Prefix::EXCLUSIVE)?;
        let after = row.scan(xs, &flipped, Prefix { is_reversed: true, ..Prefix::EXCLUSIVE })?;
        let so_far: Vec<Val> = combined(monoid, &before, xs, &[])?.into_iter().map(val).collect();
        let spread: Gradient = gradient.iter().map(|own| own.map(|own| row.spread(own))).collect();
        let of_so_far = self.pull(monoid, &so_far, &after, &spread)?.left;
        self.through_step(row, monoid, [&before, xs], &of_so_far)
    }

    /// The gradient of each element, from that of the state which it leaves.
    pub(super) fn through_step(
        &mut self,
        row: &Row,
        monoid: &Monoid,
        [before, xs]: [&[Val]; 2],
        gradient: &[Option<Adjoint>],
    ) -> Option<Gradient> {
        let Pulled { right, captured, .. } = self.pull(monoid, before, xs, gradient)?;
        captured.into_iter().for_each(|(id, own)| self.give(id, row.domain, own));
        Some(right)
    }

    /// Differentiates one combination, point by point.
    pub(super) fn pull(
        &self,
        monoid: &Monoid,
        left: &[Val],
        right: &[Val],
        gradient: &[Option<Adjoint>],
    ) -> Option<Pulled> {
        let mut captured = step(|draft| Ok(draft.captured_by(monoid)))?;
        captured.retain(|&id| self.wants(id));
        let all = left.iter().chain(right).copied().chain(captured.iter().copied().map(val));
        let marks =
            all.map(|it| node(val(node(it)?).marked(Mark::Plain))).collect::<Option<Vec<NodeId>>>()?;
        let (sides, stand_ins) = marks.split_at(2 * left.len());
        let sides: Vec<Val> = sides.iter().copied().map(val).collect();
        let replaced: Vec<(NodeId, NodeId)> =
            captured.iter().copied().zip(stand_ins.iter().copied()).collect();
        let results = combined(monoid, &sides[..left.len()], &sides[left.len()..], &replaced)?;
        let seeds: Vec<(NodeId, Adjoint)> =
            results.into_iter().zip(gradient).filter_map(|(id, &own)| Some((id, own?))).collect();
        let mut found = Backward::run(&seeds, &marks, Sums::Left)?;
        let captured = captured
            .into_iter()
            .zip(found.split_off(2 * left.len()))
            .filter_map(|(id, own)| Some((id, own?)))
            .collect();
        let right = found.split_off(left.len());
        Some(Pulled { left: found, right, captured })
    }
}

/// Tied extremes share alike.
fn of_one_op(op: Op, row: &Row, x: Val, total: Val, g: Adjoint) -> Adjoint {
    match op {
        Op::Add => g,
        Op::Mul => {
            let (zeros, rest) = (row.count_of(x.eq(0)), row.total(Op::Mul, x.eq(0).select(1.0, x)));
            g.times(x.eq(0).select(rest, rest / x)).only(zeros.eq(x.eq(0)))
        }
        _ => {
            let wins = x.eq(total) | x.is_nan();
            g.over(row.count_of(wins).maximum(1)).only(wins)
        }
    }
}

/// The nodes of a state with the types of some values.
pub(super) fn states(side: Side, like: &[Val]) -> Option<Vec<NodeId>> {
    let state = |(component, it): (usize, &Val)| {
        let ty = it.ty();
        step(|draft| Ok(draft.graph.add(Node::State { side, component, ty })))
    };
    like.iter().enumerate().map(state).collect()
}

/// A monoid's combination of two states, with some of what it captures `replaced`.
fn combined(
    monoid: &Monoid,
    left: &[Val],
    right: &[Val],
    replaced: &[(NodeId, NodeId)],
) -> Option<Vec<NodeId>> {
    let [left, right] =
        [left, right].map(|side| side.iter().map(|&it| node(it)).collect::<Option<Vec<NodeId>>>());
    let (left, right) = (left?, right?);
    step(|draft| Ok(draft.graph.combine(monoid, &left, &right, replaced)))
}

impl Draft {
    /// The values that a combination uses beside its states.
    fn captured_by(&self, monoid: &Monoid) -> Vec<NodeId> {
        let mut nodes = self
            .graph
            .reachable_through(monoid.combine.iter().copied(), |id| self.is_known_to_read_state(id));
        nodes.retain(|&id| !self.is_known_to_read_state(id));
        nodes
    }
}
