//! Reverse-mode gradients. Each rule records ordinary values, so a gradient fuses, and can be differentiated, like any other.

mod adjoint;
mod folds;
mod gathers;
mod marks;
mod named;
mod pointwise;
mod row;
mod scans;
mod unbroadcast;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{AxisSet, NamedOp, Node, NodeId, ReductionId};

pub(crate) use self::adjoint::Adjoint;
pub(super) use self::marks::{Mark, MonoidRule};
use super::draft::Draft;
use super::promotion::Domain;
use super::recording::{as_one_step, step};
use super::value::{Operand, compute};
use super::{Builder, Mistake, Val};

impl Builder {
    /// The gradient of the sum of `y * dy`, over all their axes, with respect to each of some values. `dy` counts as a constant.
    ///
    /// Each result varies along no axis that its value lacks, and is 0 if `y` does not depend on that. What a `select`, a mask or
    /// an index leaves out contributes exactly 0, even where it is NaN or infinite.
    ///
    /// ```
    /// # use warpfold::{BF16, Program};
    /// # Program::build("my_norm_backward", |k| {
    /// let (tokens, hidden) = (k.axis("tokens"), k.axis("hidden"));
    /// let (x, w) = (k.input("x", BF16, [tokens, hidden]), k.input("w", BF16, [hidden]));
    /// let y = x / (x.abs().mean(hidden) + 1e-6) * w;
    /// let [dx, dw] = k.gradient(y, k.input("dy", BF16, [tokens, hidden]), [x, w]);
    /// k.output("dx", BF16, [tokens, hidden], dx);
    /// k.output("dw", BF16, [hidden], dw);
    /// # }).unwrap();
    /// ```
    #[track_caller]
    pub fn gradient<const N: usize>(&self, y: Val, dy: impl Into<Val>, values: [Val; N]) -> [Val; N] {
        let dy = dy.into();
        let found = as_one_step(|| {
            let (root, wanted) = step(|draft| {
                draft.check_owner(self.owner, "the builder")?;
                let wanted = values.iter().map(|&value| draft.differentiable(value));
                let wanted = wanted.collect::<Result<Vec<NodeId>, Mistake>>()?;
                Ok((draft.differentiable(y)?, wanted))
            })?;
            let seed = Adjoint::whole(dy.to_number().to_type(y.ty()));
            let found = Backward::run(&[(root, seed)], &wanted, Sums::Taken)?;
            Some(std::array::from_fn(|at| {
                found[at].map_or(Val::from(0).to_type(values[at].ty()), |it| it.value)
            }))
        });
        found.unwrap_or([Val::INVALID; N])
    }
}

impl Draft {
    fn differentiable(&mut self, value: Val) -> Result<NodeId, Mistake> {
        match self.operand(value)? {
            Operand::Node(node) if self.graph.type_of(node).is_float() => {
                self.check_stateless(node).map(|()| node)
            }
            other => Err(Mistake::NoGradient { value: self.describe_operand(other) }),
        }
    }
}

/// Whether what reaches a value is summed over the axes that the value lacks.
#[derive(Clone, Copy, PartialEq)]
enum Sums {
    Taken,
    Left,
}

/// One walk from some results back to the values that they are made of.
struct Backward<'a> {
    wanted: &'a [NodeId],
    sums: Sums,
    /// The nodes that depend on one that is wanted.
    active: FxHashSet<NodeId>,
    /// What has reached each node, with the axes that it is spread over.
    arrived: BTreeMap<NodeId, Vec<(AxisSet, Adjoint)>>,
}

impl Backward<'_> {
    /// The gradient of each of the `wanted` that has one.
    fn run(seeds: &[(NodeId, Adjoint)], wanted: &[NodeId], sums: Sums) -> Option<Vec<Option<Adjoint>>> {
        let active = look(|draft| draft.between(seeds.iter().map(|seed| seed.0), wanted))?;
        let (mut walk, mut found) =
            (Backward { wanted, sums, active, arrived: BTreeMap::new() }, FxHashMap::default());
        for &(root, seed) in seeds {
            walk.give(root, axes_of(node(seed.value)?), seed);
        }
        while let Some((&id, _)) = walk.arrived.last_key_value() {
            if let Some(reduction) = look(|draft| draft.graph.reduction_of(id))? {
                // The components of a state are neighbours, so all that uses any of them has been visited.
                let components = components_of(reduction)?;
                let each: Vec<Option<Adjoint>> = components.iter().map(|&it| walk.take(it)).collect();
                found.extend(components.iter().zip(&each).filter_map(|(&it, &adjoint)| Some((it, adjoint?))));
                walk.through_fold(&components, &each)?;
            } else {
                let adjoint = walk.take(id)?;
                found.insert(id, adjoint);
                walk.through(id, adjoint)?;
            }
        }
        Some(wanted.iter().map(|id| found.get(id).copied()).collect())
    }

    fn through(&mut self, id: NodeId, adjoint: Adjoint) -> Option<()> {
        match look(|draft| draft.graph.node(id).clone())? {
            Node::Apply(op, operands) => self.through_op(id, op, &operands, adjoint),
            Node::Named(named) if let NamedOp::Marked(mark) = named.op => {
                self.through_mark(id, mark, named.body(), adjoint)
            }
            Node::Named(named) => self.through_named(id, &named, adjoint),
            _ => Some(()),
        }
    }

    /// Whether a node has a gradient that matters.
    fn wants(&self, id: NodeId) -> bool {
        self.active.contains(&id) && look(|draft| draft.graph.type_of(id).is_float()).unwrap_or_default()
    }

    /// Adds to a node's gradient at each point of `domain`, and of its own axes.
    fn give(&mut self, id: NodeId, domain: AxisSet, adjoint: Adjoint) {
        if self.wants(id) {
            let (domain, arrived) = (domain | axes_of(id), self.arrived.entry(id).or_default());
            match arrived.iter_mut().find(|known| known.0 == domain) {
                Some(known) => known.1 = known.1.plus(adjoint),
                None => arrived.push((domain, adjoint)),
            }
        }
    }

    /// Likewise, if it is wanted at all.
    fn offer(&mut self, id: NodeId, domain: AxisSet, adjoint: impl FnOnce() -> Adjoint) {
        if self.wants(id) {
            self.give(id, domain, adjoint());
        }
    }

    fn take(&mut self, id: NodeId) -> Option<Adjoint> {
        let summed = |(domain, adjoint): (AxisSet, Adjoint)| match self.sums {
            Sums::Taken => adjoint.summed(domain, axes_of(id)),
            Sums::Left => adjoint,
        };
        self.arrived.remove(&id)?.into_iter().map(summed).reduce(Adjoint::plus)
    }
}

impl Draft {
    /// The nodes on the ways from `wanted` to `roots`.
    fn between(&self, roots: impl Iterator<Item = NodeId>, wanted: &[NodeId]) -> FxHashSet<NodeId> {
        let (mut pending, mut reached): (BTreeSet<NodeId>, _) = (roots.collect(), Vec::new());
        let first = wanted.iter().min();
        while let Some(id) = pending.pop_last().filter(|id| first.is_some_and(|first| id >= first)) {
            let sources = self.sources_of(id);
            pending.extend(&sources);
            reached.push((id, sources));
        }
        let mut active = FxHashSet::default();
        for (id, sources) in reached.into_iter().rev() {
            if wanted.contains(&id) || sources.iter().any(|source| active.contains(source)) {
                active.insert(id);
            }
        }
        active
    }
}

/// `None` after a mistake, as from all that follows.
fn look<T>(ask: impl FnOnce(&Draft) -> T) -> Option<T> {
    step(|draft| Ok(ask(draft)))
}

fn val(id: NodeId) -> Val {
    compute(|_| Ok(id))
}

fn node(value: Val) -> Option<NodeId> {
    step(|draft| draft.settle(value, Domain::Any))
}

fn axes_of(id: NodeId) -> AxisSet {
    look(|draft| draft.graph.axes_of(id)).unwrap_or_default()
}

fn components_of(id: ReductionId) -> Option<Vec<NodeId>> {
    step(|draft| Ok(draft.graph.reduce(draft.graph.reduction(id).clone())))
}
