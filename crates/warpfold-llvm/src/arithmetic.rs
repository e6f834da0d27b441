//! The scalar ops. No instruction has a fast-math or no-wrap flag, and none can give poison.

use inkwell::values::InstructionOpcode::{
    AShr, Add, And, FAdd, FDiv, FMul, FPExt, FPTrunc, FSub, LShr, Mul, Or, SDiv, SIToFP, Shl, Sub, UDiv,
    UIToFP, Xor,
};
use inkwell::{FloatPredicate, IntPredicate};
use warpfold_ir::scalar::{Op, Scalar, Type};

use crate::code::{Built, Code, Operand};

impl<'ctx> Code<'ctx> {
    /// Any op but `Math` and those of packed dtypes, on operands of type `ty`.
    pub fn apply(&self, op: Op, ty: Type, operands: &[Operand<'ctx>]) -> Built<Operand<'ctx>> {
        match op {
            Op::Select => self.select(operands[0], operands[1], operands[2]),
            Op::Cast(to) => self.cast(operands[0], ty, to),
            Op::Bitcast(to) => self.bitcast(operands[0], to),
            _ if ty.is_float() => self.on_floats(op, ty, operands),
            _ => self.on_integers(op, ty, operands),
        }
    }

    fn on_floats(&self, op: Op, ty: Type, operands: &[Operand<'ctx>]) -> Built<Operand<'ctx>> {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let intrinsic = |name: &str| self.call(&format!("llvm.{name}.{}", suffix(ty)), ty, operands);
        let compare = |predicate| {
            Ok(self
                .builder
                .build_float_compare(predicate, a.into_float_value(), b.into_float_value(), "")?
                .into())
        };
        match op {
            Op::Neg => Ok(self.builder.build_float_neg(a.into_float_value(), "")?.into()),
            Op::Abs => intrinsic("fabs"),
            Op::Floor => intrinsic("floor"),
            Op::Ceil => intrinsic("ceil"),
            Op::Trunc => intrinsic("trunc"),
            Op::RoundEven => intrinsic("roundeven"),
            Op::Add => self.binary(FAdd, a, b),
            Op::Sub => self.binary(FSub, a, b),
            Op::Mul => self.binary(FMul, a, b),
            Op::Div => self.binary(FDiv, a, b),
            Op::Min | Op::Max if ty == Type::F64 => self.double_extremum(op, a, b),
            // These are `min.NaN` and `max.NaN` where the target has them, and LLVM expands them elsewhere.
            Op::Min => intrinsic("minimum"),
            Op::Max => intrinsic("maximum"),
            Op::Fma => intrinsic("fma"),
            Op::Eq => compare(FloatPredicate::OEQ),
            Op::Ne => compare(FloatPredicate::UNE),
            Op::Lt => compare(FloatPredicate::OLT),
            Op::Le => compare(FloatPredicate::OLE),
            _ => unreachable!("{op} takes no float"),
        }
    }

    /// LLVM's expansion takes four times the instructions. The sign of a maximum is set only if both are, and that of a
    /// minimum if either is, which settles a tie of zeros. A constant comes last, where its test for NaN folds away.
    fn double_extremum(&self, op: Op, a: Operand<'ctx>, b: Operand<'ctx>) -> Built<Operand<'ctx>> {
        let apply = |op: Op, operands: &[Operand<'ctx>]| self.on_floats(op, Type::F64, operands);
        let is_better = apply(Op::Lt, &if op == Op::Max { [a, b] } else { [b, a] })?;
        let chosen = self.select(self.binary(Or, is_better, apply(Op::Ne, &[b, b])?)?, b, a)?;
        let (own, sign) = (self.bitcast(b, Type::U64)?, 1 << 63);
        let (join, signing) = match op {
            Op::Max => (And, self.binary(Or, own, self.int(Type::U64, sign - 1)?)?),
            _ => (Or, self.binary(And, own, self.int(Type::U64, sign)?)?),
        };
        self.bitcast(self.binary(join, self.bitcast(chosen, Type::U64)?, signing)?, Type::F64)
    }

    fn on_integers(&self, op: Op, ty: Type, operands: &[Operand<'ctx>]) -> Built<Operand<'ctx>> {
        use IntPredicate::{EQ, NE, SLE, SLT, ULE, ULT};
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let signed = ty.is_signed();
        let intrinsic =
            |name: &str, operands: &[_]| self.call(&format!("llvm.{name}.{}", suffix(ty)), ty, operands);
        let shift =
            |opcode| self.binary(opcode, a, self.binary(And, b, self.int(ty, i128::from(ty.bits()) - 1)?)?);
        match op {
            Op::Neg => self.binary(Sub, self.int(ty, 0)?, a),
            // The flag says that the least integer wraps, and is not poison.
            Op::Abs => intrinsic("abs", &[a, self.constant(Scalar::bool(false))?]),
            Op::Not => self.binary(Xor, a, self.int(ty, -1)?),
            Op::Add => self.binary(Add, a, b),
            Op::Sub => self.binary(Sub, a, b),
            Op::Mul => self.binary(Mul, a, b),
            Op::Div => self.quotient(ty, a, b),
            Op::Mod => self.binary(Sub, a, self.binary(Mul, b, self.quotient(ty, a, b)?)?),
            Op::Min => intrinsic(if signed { "smin" } else { "umin" }, operands),
            Op::Max => intrinsic(if signed { "smax" } else { "umax" }, operands),
            Op::And => self.binary(And, a, b),
            Op::Or => self.binary(Or, a, b),
            Op::Xor => self.binary(Xor, a, b),
            Op::Shl => shift(Shl),
            Op::Shr => shift(if signed { AShr } else { LShr }),
            Op::Eq => self.compare(EQ, a, b),
            Op::Ne => self.compare(NE, a, b),
            Op::Lt => self.compare(if signed { SLT } else { ULT }, a, b),
            Op::Le => self.compare(if signed { SLE } else { ULE }, a, b),
            _ => unreachable!("{op} takes no integer"),
        }
    }

    /// `a / b`, rounded down.
    fn quotient(&self, ty: Type, a: Operand<'ctx>, b: Operand<'ctx>) -> Built<Operand<'ctx>> {
        use IntPredicate::{EQ, NE, SLT, ULE};
        let (zero, one) = (self.int(ty, 0)?, self.int(ty, 1)?);
        if !ty.is_signed() {
            let by_zero = self.compare(EQ, b, zero)?;
            return self.select(by_zero, zero, self.binary(UDiv, a, self.select(by_zero, one, b)?)?);
        }
        // LLVM's division is undefined by 0, and can be by -1. For both, the answer is `a * b`.
        let is_special = self.compare(ULE, self.binary(Add, b, one)?, one)?;
        let divisor = self.select(is_special, one, b)?;
        let truncated = self.binary(SDiv, a, divisor)?;
        let is_inexact = self.compare(NE, self.binary(Mul, truncated, divisor)?, a)?;
        let is_negative = self.compare(SLT, self.binary(Xor, a, b)?, zero)?;
        let excess = self.cast(self.binary(And, is_inexact, is_negative)?, Type::Bool, ty)?;
        self.select(is_special, self.binary(Mul, a, b)?, self.binary(Sub, truncated, excess)?)
    }

    pub fn cast(&self, a: Operand<'ctx>, from: Type, to: Type) -> Built<Operand<'ctx>> {
        match (from.is_float(), to.is_float()) {
            _ if from == to => Ok(a),
            _ if to == Type::Bool => self.apply(Op::Ne, from, &[a, self.int(from, 0)?]),
            (true, true) => self.convert(if to == Type::F64 { FPExt } else { FPTrunc }, a, to),
            // From f32 to 32 bits, PTX's `cvt` itself saturates and turns a NaN into 0.
            (true, false) if from == Type::F32 && to.bits() == 32 => {
                self.call(if to.is_signed() { "llvm.nvvm.f2i.rz" } else { "llvm.nvvm.f2ui.rz" }, to, &[a])
            }
            (true, false) => {
                let name = if to.is_signed() { "fptosi" } else { "fptoui" };
                self.call(&format!("llvm.{name}.sat.{}.{}", suffix(to), suffix(from)), to, &[a])
            }
            (false, true) => self.convert(if from.is_signed() { SIToFP } else { UIToFP }, a, to),
            (false, false) => {
                let (a, to) = (a.into_int_value(), self.ty(to).into_int_type());
                Ok(self.builder.build_int_cast_sign_flag(a, to, from.is_signed(), "")?.into())
            }
        }
    }

    fn int(&self, ty: Type, value: i128) -> Built<Operand<'ctx>> {
        self.constant(Scalar::int(ty, value))
    }
}

/// How the name of an overloaded intrinsic spells a type.
fn suffix(ty: Type) -> String {
    format!("{}{}", if ty.is_float() { 'f' } else { 'i' }, ty.bits())
}
