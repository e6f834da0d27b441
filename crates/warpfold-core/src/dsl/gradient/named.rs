//! The stable derivatives of the named nodes.

use warpfold_ir::graph::{Named, NamedOp, Node, NodeId, Part};
use warpfold_ir::scalar::Op;

use super::row::Row;
use super::{Adjoint, Backward, axes_of, val};
use crate::dsl::value::compute;

impl Backward<'_> {
    pub(super) fn through_named(&mut self, id: NodeId, named: &Named, g: Adjoint) -> Option<()> {
        let (row, x, y) = (Row::of(id, None)?, val(named.body()), val(id));
        let free = |position: usize| val(named.free[position]);
        let count = || row.count().to_type(y.ty());
        let gap = || x - row.named(NamedOp::Centre, x, &[]);
        let mut to_body =
            |own: &dyn Fn(Adjoint) -> Adjoint| self.offer(named.body(), row.domain, || own(row.spread(g)));
        match named.op {
            NamedOp::Mean | NamedOp::Centre => {
                self.offer(named.body(), row.domain, || row.spread(g.over(count())))
            }
            NamedOp::Variance => {
                to_body(&|g| g.times(2.0 / free(0)).times(gap()));
                self.offer(named.free[0], axes_of(id), || g.times(-y / free(0)));
            }
            NamedOp::Deviation => {
                to_body(&|g| g.only(y.ne(0)).over(y * free(0)).times(gap()));
                self.offer(named.free[0], axes_of(id), || g.times(y * -0.5 / free(0)));
            }
            NamedOp::L2Norm => to_body(&|g| g.only(y.ne(0)).times(x / y)),
            NamedOp::LogSumExp => to_body(&|g| {
                let weight = (x - row.total(Op::Max, x)).exp();
                g.times(weight / row.total(Op::Add, weight))
            }),
            NamedOp::Normalised { centred } => {
                let spread = || {
                    if centred {
                        row.named(NamedOp::Variance, x, &[count()])
                    } else {
                        row.named(NamedOp::Mean, x * x, &[])
                    }
                };
                let (rstd, mean) = ((spread() + free(1)).rsqrt(), |it: Adjoint| {
                    it.map(|it| row.total(Op::Add, it)).over(count())
                });
                to_body(&|g| {
                    // Without a mean, this total need not wait for the row's other.
                    let along = if centred { mean(g.times(y)) } else { mean(g.times(x)).times(rstd) };
                    let level = if centred { g.minus(mean(g)) } else { g };
                    row.inside(level.minus(along.times(y)).times(rstd))
                });
                self.offer(named.free[1], row.domain, || row.spread(g).times(y).times(rstd * rstd * -0.5));
            }
            NamedOp::At => self.through_at(id, named, g)?,
            op => {
                let mut named = named.clone();
                named.op = match op {
                    NamedOp::Best { least, .. } => NamedOp::Best { least, part: Part::Index },
                    NamedOp::Top { count, is_ordered, .. } => {
                        NamedOp::Top { count, is_ordered, part: Part::Index }
                    }
                    NamedOp::Sorted { is_descending, .. } => {
                        NamedOp::Sorted { is_descending, part: Part::Index }
                    }
                    _ => NamedOp::Reach { part: Part::Index },
                };
                let (body, index) =
                    (named.body(), compute(|draft| Ok(draft.graph.add(Node::Named(Box::new(named))))));
                self.scatter(body, &row.over.axes, axes_of(id), row.position_of(index), g.only(index.ge(0)))?;
            }
        }
        Some(())
    }
}
