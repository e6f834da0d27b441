//! Recording the nodes that keep what the user meant.

use warpfold_ir::graph::{AxisSet, Named, NamedOp, Node, Operands};
use warpfold_ir::scalar::Type;

use super::axis::numel;
use super::lists::unlisted;
use super::promotion::Domain;
use super::ragged::in_two_stages;
use super::recording::as_one_step;
use super::value::compute;
use super::{Axis, Val};

/// About the operations that a place of a top-k takes.
const PLACE_OPERATIONS: usize = 4;
/// No more places than this take a pass each.
pub(super) const UNROLLED_PLACES: usize = 32;

impl Val {
    /// A named function of this number along `axes`.
    #[track_caller]
    pub(super) fn named(self, op: NamedOp, axes: &[Axis], free: &[Val]) -> Val {
        self.named_with(op, axes, &[], free)
    }

    /// Likewise, with `further` values at each element.
    #[track_caller]
    pub(super) fn named_with(self, op: NamedOp, axes: &[Axis], further: &[Val], free: &[Val]) -> Val {
        if let Some(statistic) = self.uneven_statistic(op, axes, free) {
            return statistic;
        }
        compute(|draft| {
            let (body, axes) = (draft.settle(self, Domain::Numbers)?, draft.reduced_axes(axes)?);
            let free = further.iter().chain(free).map(|&operand| draft.settle(operand, Domain::Any));
            let mut operands = [Ok(body)].into_iter().chain(free).collect::<Result<Operands, _>>()?;
            operands.iter().try_for_each(|&operand| draft.check_stateless(operand))?;
            let span = draft.settle_row(&axes, &mut operands);
            draft.check_one_span(&axes, span)?;
            let (bound, free): (Operands, _) =
                (operands[..=further.len()].into(), operands[1 + further.len()..].into());
            let present = bound.iter().fold(AxisSet::EMPTY, |axes, &it| axes | draft.graph.axes_of(it));
            axes.iter().try_for_each(|&axis| draft.check_varies(present, axis, "reduce"))?;

            let known = draft.graph.node_count();
            let node = draft.graph.add(Node::Named(Box::new(Named {
                op,
                over: draft.leaves(&axes),
                span,
                bound,
                free,
            })));
            if let (NamedOp::Top { count, .. }, true) = (op, draft.graph.node_count() > known) {
                draft.named_operations += count.min(UNROLLED_PLACES) * PLACE_OPERATIONS / 2;
            }
            Ok(node)
        })
    }

    /// A named function of rows that no one span describes, as totals: those of a list, and ragged ones taken together.
    #[track_caller]
    fn uneven_statistic(self, op: NamedOp, axes: &[Axis], free: &[Val]) -> Option<Val> {
        let (stages, (plain, is_live)) = (in_two_stages(axes), unlisted(axes));
        if stages.is_none() && is_live.is_none() {
            return None;
        }
        as_one_step(|| {
            let x = self.to_float();
            // The mean is rounded, so the distances from it have a small mean of their own.
            let gap = || {
                let near = if self.is_float() { x } else { self.below_max(axes) };
                near - near.mean(axes)
            };
            let variance = || {
                let squares = gap().square().sum(axes) - gap().sum(axes) * gap().mean(axes);
                free[0].gt(0).select(squares.maximum(0) / free[0], f64::NAN)
            };
            let nested = |identity: f64| match &stages {
                Some([inner, outer]) => Some(x.named(op, inner, &[]).named(op, outer, &[])),
                None => Some(is_live?.select(x, identity).named(op, &plain, &[])),
            };
            Some(match op {
                NamedOp::Mean | NamedOp::Centre => x.sum(axes) / numel(axes).to_type(x.ty()),
                NamedOp::Variance => variance(),
                NamedOp::Deviation => variance().eq(0).select(0.0, variance().sqrt()),
                NamedOp::L2Norm => nested(0.0)?,
                NamedOp::LogSumExp => nested(f64::NEG_INFINITY)?,
                NamedOp::Normalised { centred } => {
                    (if centred { gap() - gap().mean(axes) } else { x })
                        * self.inverse_deviation(centred, axes, free[1])
                }
                _ => return None,
            })
        })
    }

    /// This number and `other`, in the float type that they meet in. An integer stays one here, so that its
    /// differences can be taken before it is rounded.
    #[track_caller]
    pub(super) fn meeting(self, other: Val) -> (Val, Val) {
        let ty: Type = (self.to_float() + other).ty();
        (if self.ty().is_float() { self.to_type(ty) } else { self.to_number() }, other.to_type(ty))
    }

    /// `(self - mean) / sqrt(variance + eps)`, with the mean taken to be zero unless `centred`.
    #[track_caller]
    pub(crate) fn normalised(self, centred: bool, axes: &[Axis], eps: Val) -> Val {
        let (x, eps) = self.meeting(eps);
        x.named(NamedOp::Normalised { centred }, axes, &[x, eps])
    }

    /// What [`Self::normalised`] multiplies by. It is 0 where the variance overflows.
    #[track_caller]
    pub(crate) fn inverse_deviation(self, centred: bool, axes: &[Axis], eps: Val) -> Val {
        let (x, eps) = self.meeting(eps);
        ((if centred { x.var(axes, 0) } else { x.to_type(eps.ty()).square().mean(axes) }) + eps).rsqrt()
    }

    /// Its distance below its greatest along `axes`, as a float that is not positive.
    #[track_caller]
    pub(crate) fn below_max(self, axes: &[Axis]) -> Val {
        let x = self.to_number().along(axes);
        if x.ty().is_float() {
            return x - x.max(axes);
        }
        // The difference may wrap, but as an unsigned number it is right.
        let unsigned = if x.ty().bits() == 32 { Type::U32 } else { Type::U64 };
        0.0 - (x.max(axes) - x).to_type(unsigned).to_float()
    }

    #[track_caller]
    pub(crate) fn is_float(self) -> bool {
        self.ty().is_float()
    }
}
