//! An op over many lanes. The common ones have a loop each, in which the op is a constant.

use warpfold_ir::scalar::{Op, Type};

use super::{Estimate, Operation};

impl Operation {
    /// An operand with one value gives it to every lane.
    pub fn apply_to_lanes(&self, operands: [&[Estimate]; 3], out: &mut Vec<Estimate>) {
        let lanes = 0..operands.iter().map(|it| it.len()).max().unwrap_or(0);
        let at = |operand: usize, lane: usize| &operands[operand][lane.min(operands[operand].len() - 1)];
        macro_rules! with_loops_for {
            ($($op:ident),*) => {
                match (self.op, self.ty) {
                    $((Op::$op, Type::F32 | Type::F64) => out.extend(lanes.map(|lane| {
                        let (a, b) = (at(0, lane).float(), at(1, lane).float());
                        Estimate::Float(Operation { op: Op::$op, ..*self }.float_result(a, b, b))
                    })),)*
                    _ => out.extend(lanes.map(|lane| self.apply(at(0, lane), at(1, lane), at(2, lane)))),
                }
            };
        }
        with_loops_for!(Add, Sub, Mul, Max, Abs);
    }
}
