//! Turns a few bits of a word into a float without the conversion unit, which is slow: the bits become the low digits of
//! a float with a fixed exponent, and a subtraction takes the leading one away.

use warpfold_ir::kernel::{Expr, Value};
use warpfold_ir::scalar::{DType, Op, Scalar, Type};

use super::builder::Builder;
use crate::algebra::Algebra;

/// The digits of an f32 that are stored.
const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const MOST_BITS: u32 = 16;

/// An integer that is some bits of a word.
#[derive(Clone, Copy)]
struct Field {
    word: Value,
    at: u32,
    bits: u32,
    is_signed: bool,
}

impl Builder {
    /// A 32-bit integer as an `F32`, if it is a short field, or a small constant away from one.
    pub fn field_as_float(&mut self, value: Value) -> Option<Value> {
        let (inner, addend) = match self.with_constant(value) {
            Some((Op::Add, inner, constant)) if self.types[value] == Type::I32 => (inner, constant),
            Some((Op::Sub, inner, constant)) if self.types[value] == Type::I32 => (inner, -constant),
            _ => (value, 0),
        };
        let Field { word, at, bits, is_signed } = self.field(inner);
        (bits <= MOST_BITS && addend.abs() <= 1 << MOST_BITS).then_some(())?;
        // The fields of a word's upper half share one shift.
        let shift = if at + bits <= FRACTION_BITS { 0 } else { at.min(MOST_BITS) };
        let (word, at) = (self.apply(Op::Bitcast(Type::U32), &[word]), at - shift);
        let (leading, sign) = (1u32 << (FRACTION_BITS - at), u32::from(is_signed) << (bits - 1));
        let shifted = self.with_int(Op::Shr, word, shift);
        let [mask, flips] = [((1u32 << bits) - 1) << at, (leading as f32).to_bits() | sign << at]
            .map(|it| self.int(Type::U32, it));
        let biased = self.define(Expr::AndXor(shifted, mask, flips));
        let biased = self.apply(Op::Bitcast(Type::F32), &[biased]);
        let bias = self.constant(Scalar::float(Type::F32, f64::from(leading + sign) - addend as f64));
        Some(self.apply(Op::Sub, &[biased, bias]))
    }

    fn field(&self, value: Value) -> Field {
        let whole = Field { word: value, at: 0, bits: 32, is_signed: self.types[value].is_signed() };
        if let Some(&Expr::Unpack(dtype @ (DType::U8 | DType::I8 | DType::U16 | DType::I16), word, element)) =
            self.definition(value)
        {
            let bits = dtype.bits();
            return Field { word, at: element * bits, bits, is_signed: dtype.limits().0 < 0 };
        }
        let Some((op @ (Op::And | Op::Shr), inner, constant @ 1..)) = self.with_constant(value) else {
            return whole;
        };
        let (it, count) = (self.field(inner), constant as u32);
        match (op, self.with_constant(inner)) {
            (Op::And, _) if count.wrapping_add(1).is_power_of_two() && count.count_ones() <= it.bits => {
                Field { bits: count.count_ones(), is_signed: false, ..it }
            }
            (Op::Shr, Some((Op::Shl, word, raised))) if (0..=constant).contains(&raised) && count < 32 => {
                Field { word, at: count - raised as u32, bits: 32 - count, ..whole }
            }
            (Op::Shr, _) if count < it.bits => Field { at: it.at + count, bits: it.bits - count, ..it },
            _ => whole,
        }
    }

    /// The op and the operands of a value whose second and last operand is a constant.
    fn with_constant(&self, value: Value) -> Option<(Op, Value, i128)> {
        let Expr::Apply(op, operands) = self.definition(value)? else { return None };
        let &[inner, constant] = &operands[..] else { return None };
        Some((*op, inner, self.as_constant(constant)?.as_int()))
    }
}
