//! Simplifies an op as it is built. No rule changes a result's bits, NaN payloads aside.
//!
//! Folding constants is what makes a monoid cheap on fresh elements, whose counts and weights are
//! known. Indices are 64-bit in the language, but usually start as 32-bit values here; the narrowing
//! rules keep them so.

use smallvec::SmallVec;
use warpfold_ir::kernel::{Expr, Value, Values};
use warpfold_ir::scalar::{Function, Op, Scalar, Type};

use super::builder::Builder;

impl Builder {
    pub fn apply(&mut self, op: Op, operands: &[Value]) -> Value {
        let constants: Option<SmallVec<[Scalar; 3]>> =
            operands.iter().map(|&it| self.as_constant(it)).collect();
        if let Some(constants) = constants.filter(|_| !matches!(op, Op::Math(_))) {
            return self.constant(op.evaluate(&constants, true));
        }
        let mut operands = Values::from_slice(operands);
        if op.is_reducing() {
            operands.sort_by_key(|&operand| (self.as_constant(operand).is_some(), operand));
        }
        self.simplified(op, &operands)
            .or_else(|| self.narrowed(op, &operands))
            .unwrap_or_else(|| self.define(Expr::Apply(op, operands)))
    }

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

    pub fn is_identity(&self, op: Op, value: Value) -> bool {
        self.as_constant(value) == Some(op.identity(self.types[value]))
    }

    fn simplified(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        match (op, operands) {
            (_, &[a, b]) if op.is_reducing() && self.is_identity(op, b) => Some(a),
            (Op::Min | Op::Max | Op::And | Op::Or, &[a, b]) if a == b => Some(a),
            (Op::Shl | Op::Shr, &[a, b]) if self.is_identity(Op::Add, b) => Some(a),
            (Op::Div | Op::Math(Function::Div), &[a, b]) => {
                let reciprocal = self.constant(exact_reciprocal(self.as_constant(b)?)?);
                Some(self.apply(Op::Mul, &[a, reciprocal]))
            }

            (Op::Fma, &[a, b, c]) if self.is_identity(Op::Mul, a) => Some(self.apply(Op::Add, &[b, c])),
            (Op::Fma, &[a, b, c]) if self.is_identity(Op::Mul, b) => Some(self.apply(Op::Add, &[a, c])),
            (Op::Select, &[_, a, b]) if a == b => Some(a),
            (Op::Select, &[test, a, b]) => Some(if self.as_constant(test)?.bits() != 0 { a } else { b }),
            (Op::Cast(ty) | Op::Bitcast(ty), &[a]) if self.types[a] == ty => Some(a),
            (Op::Bitcast(_), &[a]) => match *self.definition(a)? {
                Expr::Apply(Op::Bitcast(_), ref from) => Some(self.apply(op, &[from[0]])),
                _ => None,
            },
            _ => None,
        }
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

/// The reciprocal of a float that is a power of two, if it is well within range.
fn exact_reciprocal(divisor: Scalar) -> Option<Scalar> {
    let value = divisor.as_float();
    let is_power_of_two = value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs());
    (divisor.ty().is_float() && is_power_of_two).then(|| Scalar::float(divisor.ty(), value.recip()))
}
