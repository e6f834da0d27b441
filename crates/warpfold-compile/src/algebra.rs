//! The rules that simplify an op with constant operands, for nodes and for a kernel's values alike. None changes a
//! result's bits, NaN payloads aside. They are what makes a monoid cheap on fresh elements, whose counts and weights
//! are known.

use smallvec::SmallVec;
use warpfold_ir::scalar::{Function, Op, Scalar};

/// Values that ops can be applied to.
pub(crate) trait Algebra {
    type Value: Copy + Ord;

    fn as_constant(&self, value: Self::Value) -> Option<Scalar>;

    fn constant(&mut self, value: Scalar) -> Self::Value;

    /// An op that none of the rules here applies to.
    fn irreducible(&mut self, op: Op, operands: &[Self::Value]) -> Self::Value;

    fn is_identity(&self, op: Op, value: Self::Value) -> bool {
        self.as_constant(value).is_some_and(|constant| constant == op.identity(constant.ty()))
    }

    fn apply(&mut self, op: Op, operands: &[Self::Value]) -> Self::Value {
        let constants: Option<SmallVec<[Scalar; 3]>> =
            operands.iter().map(|&it| self.as_constant(it)).collect();
        if let Some(constants) = constants.filter(|_| !matches!(op, Op::Math(_))) {
            return self.constant(op.evaluate(&constants, true));
        }
        let mut operands = SmallVec::<[Self::Value; 3]>::from_slice(operands);
        if op.is_reducing() {
            operands.sort_by_key(|&operand| (self.as_constant(operand).is_some(), operand));
        }
        match (op, &operands[..]) {
            (_, &[a, b]) if op.is_reducing() && self.is_identity(op, b) => a,
            (Op::Min | Op::Max | Op::And | Op::Or, &[a, b]) if a == b => a,
            (Op::Shl | Op::Shr, &[a, b]) if self.is_identity(Op::Add, b) => a,
            (Op::Div | Op::Math(Function::Div), &[a, b]) => {
                match self.as_constant(b).and_then(exact_reciprocal) {
                    Some(reciprocal) => {
                        let reciprocal = self.constant(reciprocal);
                        self.apply(Op::Mul, &[a, reciprocal])
                    }
                    None => self.irreducible(op, &operands),
                }
            }
            (Op::Fma, &[a, b, c]) if self.is_identity(Op::Mul, a) => self.apply(Op::Add, &[b, c]),
            (Op::Fma, &[a, b, c]) if self.is_identity(Op::Mul, b) => self.apply(Op::Add, &[a, c]),
            (Op::Select, &[_, a, b]) if a == b => a,
            (Op::Select, &[test, a, b]) => match self.as_constant(test) {
                Some(test) if test.bits() != 0 => a,
                Some(_) => b,
                None => self.irreducible(op, &operands),
            },
            _ => self.irreducible(op, &operands),
        }
    }
}

/// The reciprocal of a float that is a power of two, if it is well within range.
fn exact_reciprocal(divisor: Scalar) -> Option<Scalar> {
    let value = divisor.as_float();
    let is_power_of_two = value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs());
    (divisor.ty().is_float() && is_power_of_two).then(|| Scalar::float(divisor.ty(), value.recip()))
}
