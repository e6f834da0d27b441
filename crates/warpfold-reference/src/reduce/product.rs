//! The range of a float product in any order. Every combine rounds the whole of it, and some order may
//! overflow or underflow on the way to a result that is in range.

use warpfold_ir::scalar::{Op, Type};

use super::sum::lowest_bit;
use crate::estimate::{Estimate, Float, Format, Operation};

#[derive(Clone)]
pub struct Product {
    ty: Type,
    count: u64,
    running: Float,
    /// The greatest and least sizes of a partial product, leaving out sure zeros and infinities.
    largest: f64,
    smallest: f64,
    /// If the bound is to be sharp, those are of runs of neighbours, and these are of the runs that end here.
    runs: Option<(f64, f64)>,

    /// The product of the factors' odd parts, or infinity where one is not exact.
    digits: f64,
    may_have_zero: bool,
    may_have_infinity: bool,
    /// Whether the result is negative, if every factor's sign is sure.
    negative: Option<bool>,
    only_nan: bool,
}

impl Product {
    pub fn new(ty: Type, count: u64, sharp: bool) -> Product {
        Product {
            ty,
            count,
            running: Float::exact(1.0),
            largest: 1.0,
            smallest: 1.0,
            runs: sharp.then_some((1.0, 1.0)),
            digits: 1.0,
            may_have_zero: false,
            may_have_infinity: false,
            negative: Some(false),
            only_nan: false,
        }
    }

    pub fn push(&mut self, factor: &Float) {
        let [running, next] = [self.running, *factor].map(Estimate::Float);
        self.running = *Operation::plain(Op::Mul, Type::F64).apply(&running, &next, &next).float();
        self.only_nan |= !factor.has_numbers();
        let sign = factor.low.is_sign_negative();
        let is_signed = sign == factor.high.is_sign_negative();
        self.negative = self.negative.filter(|_| is_signed).map(|negative| negative != sign);
        let (least, most) =
            (if is_signed { factor.low.abs().min(factor.high.abs()) } else { 0.0 }, factor.magnitude());
        self.may_have_zero |= least == 0.0;
        self.may_have_infinity |= most.is_infinite();
        if most > 0.0 && least.is_finite() {
            if let Some((large, small)) = &mut self.runs {
                (*large, *small) = (large.max(1.0) * most, small.min(1.0) * least);
                (self.largest, self.smallest) = (self.largest.max(*large), self.smallest.min(*small));
            } else {
                (self.largest, self.smallest) =
                    (self.largest * most.max(1.0), self.smallest * least.min(1.0));
            }
            self.digits *= if factor.is_exact() { most / lowest_bit(most) } else { f64::INFINITY };
        }
    }

    pub fn finish(&self) -> Float {
        let (format, running) = (Format::of(self.ty), self.running);
        if self.only_nan {
            return running;
        }
        // The running product's own roundings count too, where it has no digits to spare.
        let roundings = self.count as f64 * if self.ty == Type::F64 { 2.0 } else { 1.0 };
        let growth = if self.digits < format.unit.recip() { 1.0 } else { 1.0 + format.after(roundings) };
        let overflows = self.largest * growth > format.largest;
        let underflows = self.smallest / growth < format.smallest_normal;
        let nan =
            running.nan || ((overflows || self.may_have_infinity) && (underflows || self.may_have_zero));
        let (mut least, mut most) =
            (running.low.abs().min(running.high.abs()) / growth, running.magnitude() * growth);
        if underflows {
            // Each rounding of a subnormal at most doubles it, and leaves it at most the least normal.
            (least, most) = (0.0, most.max(format.smallest_normal * self.largest * growth) * 2.0);
        }
        if overflows && (self.negative.is_none() || most != 0.0) {
            (least, most) = (least.min(format.largest), f64::INFINITY);
        }
        let (low, high) = match self.negative {
            _ if !running.has_numbers() && !overflows && !underflows => return running,
            Some(false) => (least, most),
            Some(true) => (-most, -least),
            None => (-most, most),
        };
        Float { value: running.value, low, high, nan }.rounded(self.ty)
    }
}
