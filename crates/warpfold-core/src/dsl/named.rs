//! Recording the nodes that keep what the user meant.

use warpfold_ir::graph::{AxisSet, Named, NamedOp, Node, Operands};
use warpfold_ir::scalar::Type;

use super::promotion::Domain;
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
        if let Some(statistic) = self.listed_statistic(op, axes, free) {
            return statistic;
        }
        compute(|draft| {
            let (body, axes) = (draft.settle(self, Domain::Numbers)?, draft.reduced_axes(axes)?);
            let free = further.iter().chain(free).map(|&operand| draft.settle(operand, Domain::Any));
            let mut operands = [Ok(body)].into_iter().chain(free).collect::<Result<Operands, _>>()?;
            operands.iter().try_for_each(|&operand| draft.check_stateless(operand))?;
            let span = draft.settle_row(&axes, &mut operands);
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
