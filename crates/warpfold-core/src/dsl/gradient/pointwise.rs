//! The derivative of each op.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2};

use warpfold_ir::graph::NodeId;
use warpfold_ir::scalar::{Function, Op};

use super::{Adjoint, Backward, axes_of, val};
use crate::dsl::recording::step;
use crate::dsl::{Mistake, Val};

impl Backward<'_> {
    pub(super) fn through_op(
        &mut self,
        id: NodeId,
        op: Op,
        operands: &[NodeId],
        adjoint: Adjoint,
    ) -> Option<()> {
        if matches!(op, Op::Bitcast(_) | Op::Decode(_)) && self.active.contains(&operands[0]) {
            return step(|draft| Err(Mistake::GradientOfBits { value: draft.describe(id) }));
        }
        let (y, all): (Val, Vec<Val>) = (val(id), operands.iter().copied().map(val).collect());
        for (side, &operand) in operands.iter().enumerate() {
            if let Some(own) = self.wants(operand).then(|| of_operand(op, side, y, &all, adjoint)).flatten() {
                self.give(operand, axes_of(id), own);
            }
        }
        Some(())
    }
}

/// `None` for a step function.
fn of_operand(op: Op, side: usize, y: Val, all: &[Val], g: Adjoint) -> Option<Adjoint> {
    let (x, other) = (all[side], all[(side ^ 1).min(all.len() - 1)]);
    Some(match (op, side) {
        (Op::Neg, _) | (Op::Sub, 1) => g.map(|g| -g),
        (Op::Add | Op::Sub | Op::RoundTo(_), _) | (Op::Fma, 2) => g,
        (Op::Cast(_), _) => g.map(|g| g.to_type(x.ty())),
        (Op::Abs, _) => g.map(|g| x.lt(0).select(-g, g)).only(x.ne(0)),
        (Op::Mul | Op::Fma, _) => g.times(other),
        (Op::Div | Op::Math(Function::Div), 0) => g.over(other),
        (Op::Div | Op::Math(Function::Div), _) => g.times(-y).over(x),
        (Op::Min | Op::Max, _) => {
            let loses = if op == Op::Max { x.lt(other) } else { x.gt(other) };
            g.map(|g| x.eq(other).select(g * 0.5, g)).only(!loses)
        }
        (Op::Select, 1) => g.only(all[0]),
        (Op::Select, _) => g.only(!all[0]),
        (Op::Math(Function::Pow), 0) => g.times(other * x.pow(other - 1.0)).only(other.ne(0)),
        (Op::Math(Function::Pow), _) => g.times(y * other.log()).only(other.ne(0) | x.lt(0)),
        (Op::Math(Function::Exp), _) => g.times(y),
        (Op::Math(Function::Exp2), _) => g.times(y * LN_2),
        (Op::Math(Function::Expm1), _) => g.times(x.exp()),
        (Op::Math(Function::Log), _) => g.over(x),
        (Op::Math(Function::Log2), _) => g.over(x * LN_2),
        (Op::Math(Function::Log1p), _) => g.over(x + 1.0),
        (Op::Math(Function::Sqrt), _) => g.over(y * 2.0),
        (Op::Math(Function::Rsqrt), _) => g.times(y * -0.5).over(x),
        (Op::Math(Function::Tanh), _) => g.times(1.0 - y * y),
        (Op::Math(Function::Sigmoid), _) => g.times(y * (1.0 - y)),
        (Op::Math(Function::Erf), _) => g.times((-(x * x)).exp() * FRAC_2_SQRT_PI),
        (Op::Math(Function::Sin), _) => g.times(x.cos()),
        (Op::Math(Function::Cos), _) => g.times(-x.sin()),
        _ => return None,
    })
}
