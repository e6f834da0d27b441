//! What each op gives on the device, for constant folding and the simulator.

use super::{Form, Op, Scalar, Type};

impl Op {
    /// Applies the op to well-typed operands. `precise` picks the form of an f32 [`Op::Math`].
    pub fn evaluate(self, operands: &[Scalar], precise: bool) -> Scalar {
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let ty = a.ty();
        match self {
            Op::Select => operands[if a.bits() != 0 { 1 } else { 2 }],
            Op::Cast(to) if ty.is_float() => Scalar::float(to, a.as_float()),
            Op::Cast(to) => Scalar::int(to, a.as_int()),
            Op::Bitcast(to) => Scalar::from_bits(to, a.bits()),
            Op::RoundTo(dtype) => Scalar::decode(dtype, a.encode(dtype)),
            Op::Encode(dtype) => Scalar::from_bits(Type::I32, a.encode(dtype)),
            Op::Decode(dtype) => Scalar::decode(dtype, a.bits()),
            Op::Math(function) => {
                Scalar::float(ty, function.evaluate(ty.math_form(precise), a.as_float(), b.as_float()))
            }
            Op::Fma => {
                let [a, b, c] = [a, b, operands[2]].map(Scalar::as_float);
                let single = || f64::from((a as f32).mul_add(b as f32, c as f32));
                Scalar::float(ty, if ty == Type::F32 { single() } else { a.mul_add(b, c) })
            }
            _ if ty.is_float() => self.on_floats(ty, a.as_float(), b.as_float()),
            _ => self.on_integers(ty, a.as_int(), b.as_int()),
        }
    }

    /// The value of type `ty` that a reducing op leaves its other operand unchanged by.
    pub fn identity(self, ty: Type) -> Scalar {
        match self {
            Op::Add => Scalar::float(ty, -0.0),
            Op::Mul => Scalar::int(ty, 1),
            Op::Min => Scalar::float(ty, f64::INFINITY),
            Op::Max => Scalar::float(ty, f64::NEG_INFINITY),
            Op::And => Scalar::from_bits(ty, u64::MAX),
            Op::Or | Op::Xor => Scalar::int(ty, 0),
            _ => unreachable!("{self} does not reduce"),
        }
    }

    // f64 has more than twice the digits of f32, so rounding an f32 result twice does no harm.
    fn on_floats(self, ty: Type, a: f64, b: f64) -> Scalar {
        let result = match self {
            Op::Eq => return Scalar::bool(a == b),
            Op::Ne => return Scalar::bool(a != b),
            Op::Lt => return Scalar::bool(a < b),
            Op::Le => return Scalar::bool(a <= b),
            Op::Neg => -a,
            Op::Abs => a.abs(),
            Op::Floor => a.floor(),
            Op::Ceil => a.ceil(),
            Op::Trunc => a.trunc(),
            Op::RoundEven => a.round_ties_even(),
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::Min | Op::Max if a.is_nan() || b.is_nan() => f64::NAN,
            Op::Min => std::cmp::min_by(a, b, f64::total_cmp),
            Op::Max => std::cmp::max_by(a, b, f64::total_cmp),
            _ => unreachable!("{self} takes no float"),
        };
        Scalar::float(ty, result)
    }

    fn on_integers(self, ty: Type, a: i128, b: i128) -> Scalar {
        let quotient = || if b == 0 { 0 } else { (a * b.signum()).div_euclid(b.abs()) };
        let shift = b as u32 & (ty.bits() - 1);
        let result = match self {
            Op::Eq => return Scalar::bool(a == b),
            Op::Ne => return Scalar::bool(a != b),
            Op::Lt => return Scalar::bool(a < b),
            Op::Le => return Scalar::bool(a <= b),
            Op::Neg => -a,
            Op::Abs => a.abs(),
            Op::Not => !a,
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a.wrapping_mul(b),
            Op::Div => quotient(),
            Op::Mod => a - b * quotient(),
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => a << shift,
            Op::Shr => a >> shift,
            _ => unreachable!("{self} takes no integer"),
        };
        Scalar::from_bits(ty, result as u64)
    }
}

impl Type {
    /// The form of a maths function that serves this float type.
    pub const fn math_form(self, precise: bool) -> Form {
        match (self, precise) {
            (Type::F64, _) => Form::Double,
            (_, true) => Form::Precise,
            (_, false) => Form::Fast,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scalar::DType;

    fn on_ints(op: Op, a: i128, b: i128) -> i128 {
        op.evaluate(&[Scalar::int(Type::I32, a), Scalar::int(Type::I32, b)], false).as_int()
    }

    #[test]
    fn integer_division_rounds_down_and_is_total() {
        assert_eq!(on_ints(Op::Div, 7, -2), -4);
        assert_eq!(on_ints(Op::Mod, -1, 4), 3);
        assert_eq!(on_ints(Op::Mod, 7, -2), -1);
        assert_eq!((on_ints(Op::Div, 7, 0), on_ints(Op::Mod, 7, 0)), (0, 7));
        assert_eq!(on_ints(Op::Div, i32::MIN.into(), -1), i32::MIN.into());
    }

    #[test]
    fn identities_change_nothing() {
        for op in [Op::Add, Op::Mul, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor] {
            for ty in Type::ALL.into_iter().filter(|&ty| op.result_type(&[ty, ty]).is_some()) {
                for value in [-0.0, 0.0, 1.0, -3.0, 1e30].map(|value| Scalar::float(ty, value)) {
                    assert_eq!(op.evaluate(&[op.identity(ty), value], false), value, "{op} of {ty}");
                }
            }
        }
    }

    #[test]
    fn fp8_saturates() {
        let rounded = Op::RoundTo(DType::F8E4M3).evaluate(&[Scalar::float(Type::F32, 1e4)], false);
        assert_eq!(rounded.as_float(), 448.0);
    }
}
