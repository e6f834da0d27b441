//! Takes f64 exponentials of pairs, which arithmetic binds, in a quicker form that cannot overflow. A branch mends the rest.

use warpfold_ir::kernel::{Control, Expr, Value};
use warpfold_ir::scalar::{DType, Function, MODERATE_EXPONENT, Op, Scalar, Type};

use super::Lowering;
use crate::algebra::Algebra;

/// The arguments of so many stay in registers until their branch.
const GROUP: usize = 8;

impl Lowering<'_> {
    pub fn exponentials(&mut self, arguments: &[Value]) -> Vec<Value> {
        let limit = self.code.constant(Scalar::from_bits(Type::F32, MODERATE_EXPONENT.to_bits() >> 32));
        let group = |arguments: &[Value]| {
            let quick: Vec<Value> =
                arguments.iter().map(|&it| self.code.define(Expr::ModerateExp(it))).collect();
            let are_moderate = arguments.iter().fold(None, |all, &argument| {
                let high = self.high_word(argument);
                let is_moderate = self.code.apply(Op::Lt, &[high, limit]);
                self.code.both(all, Some(is_moderate))
            });
            let is_any_beyond = self.code.apply(Op::Not, &[are_moderate.expect("a group has an argument")]);
            self.code.open();
            let current = self.code.fresh_like(&quick);
            let whole: Vec<Value> =
                arguments.iter().map(|&it| self.code.apply(Op::Math(Function::Exp), &[it])).collect();
            self.code.close_carrying(Control::If(is_any_beyond), [&quick, &current, &whole])
        };
        arguments.chunks(GROUP).flat_map(group).collect()
    }

    /// As an f32 it keeps the order and any NaN, and is compared off the f64 pipe.
    fn high_word(&mut self, double: Value) -> Value {
        let high = self.code.encode(DType::F64, &[double])[1];
        self.code.apply(Op::Bitcast(Type::F32), &[high])
    }
}
