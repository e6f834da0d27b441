//! Simplifies an op as it is built, past the rules of `algebra`. Indices are 64-bit in the language, but usually start as
//! 32-bit values here; the narrowing rules keep them so.

use warpfold_ir::kernel::{Expr, Value, Values};
use warpfold_ir::scalar::{Op, Scalar, Type};

use super::builder::Builder;
use crate::algebra::Algebra;

impl Algebra for Builder {
    type Value = Value;

    fn as_constant(&self, value: Value) -> Option<Scalar> {
        if let Some(Expr::Constant(constant)) = self.definition(value) { Some(*constant) } else { None }
    }

    fn constant(&mut self, value: Scalar) -> Value {
        self.define(Expr::Constant(value))
    }

    fn irreducible(&mut self, op: Op, operands: &[Value]) -> Value {
        match (op, self.definition(operands[0])) {
            (Op::Cast(ty) | Op::Bitcast(ty), _) if self.types[operands[0]] == ty => operands[0],
            (Op::Bitcast(_), Some(Expr::Apply(Op::Bitcast(_), from))) => self.apply(op, &[from[0]]),
            (Op::Cast(Type::F32), _) if matches!(self.types[operands[0]], Type::I32 | Type::U32) => self
                .field_as_float(operands[0])
                .unwrap_or_else(|| self.define(Expr::Apply(op, operands.into()))),
            _ => self.narrowed(op, operands).unwrap_or_else(|| self.define(Expr::Apply(op, operands.into()))),
        }
    }
}

impl Builder {
    /// The `I32` that an `I64` is known to equal.
    pub fn as_narrow(&mut self, value: Value) -> Option<Value> {
        match *self.definition(value)? {
            Expr::Apply(Op::Cast(Type::I64), ref from) if self.types[from[0]] == Type::I32 => Some(from[0]),
            Expr::Constant(constant) if constant.ty() == Type::I64 => {
                Some(self.int(Type::I32, i32::try_from(constant.as_int()).ok()?))
            }
            _ => None,
        }
    }

    /// The same value, with nothing known of it.
    pub fn opaque(&mut self, value: Value) -> Value {
        let always = self.int(Type::Bool, 1);
        self.define(Expr::Apply(Op::Select, [always, value, value][..].into()))
    }

    fn narrowed(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        let gives_an_operand = matches!(op, Op::Min | Op::Max | Op::Select);
        if !gives_an_operand && !matches!(op, Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Cast(_)) {
            return None;
        }
        let mut narrow = Values::from_slice(operands);
        for operand in &mut narrow[usize::from(op == Op::Select)..] {
            *operand = self.as_narrow(*operand)?;
        }
        let result = self.apply(op, &narrow);
        Some(if gives_an_operand { self.cast(result, Type::I64) } else { result })
    }
}
