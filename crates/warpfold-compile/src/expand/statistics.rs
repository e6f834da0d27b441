//! Means, spreads and norms.

use warpfold_ir::graph::Over;
use warpfold_ir::scalar::{Function, Op, Scalar, Type};

use super::moments::moments;
use super::range::{Scales, mean_unless_overflowed};
use crate::rewrite::scaled_exponentials;
use crate::term::Term;

/// Up to this many halves of 64-bit integers add up in 64 bits.
const MOST_SUMMED_HALVES: i128 = 1 << 31;

/// A number along some axes.
pub(super) struct Statistic<'g, 'a> {
    pub x: Term<'g>,
    pub over: &'a Over,
    /// The float type of the result.
    pub ty: Type,
    /// What the count of elements is proved not to pass.
    pub most: Option<i128>,
    pub precise: bool,
}

/// A row's sum of squares, in a scale that suits it.
#[derive(Clone, Copy)]
struct Spread<'g> {
    squares: Term<'g>,
    /// What the elements were multiplied by, and its reciprocal.
    scale: Term<'g>,
    unit: Term<'g>,
    /// Each element's scaled distance from the mean. With no mean, a part of the scale: all of it could make a
    /// small element underflow where its normalised value does not.
    lead: Term<'g>,
    /// The rest of the scale.
    rest: Term<'g>,
}

impl<'g> Statistic<'g, '_> {
    pub fn mean(&self) -> Term<'g> {
        if !self.x.ty().is_float() {
            return (self.sum_of_integers() / self.count(Type::F64)).cast(self.ty);
        }
        let mean = |x: Term<'g>| x.total(Op::Add, self.over) / self.count(self.ty);
        let scale = Scales::of(self.ty).for_sums;
        if self.keeps_range() {
            mean_unless_overflowed(mean(self.x), mean(self.x * scale), scale)
        } else {
            mean(self.x)
        }
    }

    pub fn centre(&self) -> Term<'g> {
        let mean = |scale: f64| moments(self.x, self.over, self.ty, scale, self.precise).mean;
        let scale = Scales::of(self.ty).down;
        let mean = if self.keeps_range() {
            mean_unless_overflowed(mean(1.0), mean(scale), scale)
        } else {
            mean(1.0)
        };
        self.x.count(self.over).gt(0.0).select(mean, f64::NAN)
    }

    pub fn variance(&self, divisor: Term<'g>) -> Term<'g> {
        let Spread { squares, unit, .. } = self.spread(true, None);
        self.where_defined(squares / divisor * unit * unit, divisor)
    }

    pub fn deviation(&self, divisor: Term<'g>) -> Term<'g> {
        let Spread { squares, unit, .. } = self.spread(true, None);
        self.where_defined((squares / divisor).math(Function::Sqrt) * unit, divisor)
    }

    pub fn l2_norm(&self) -> Term<'g> {
        let Spread { squares, unit, .. } = self.spread(false, None);
        squares.math(Function::Sqrt) * unit
    }

    pub fn normalised(&self, centred: bool, eps: Term<'g>) -> Term<'g> {
        let Spread { squares, scale, lead, rest, .. } = self.spread(centred, Some(eps));
        let mut mean_square = squares / self.count(self.ty);
        if centred && !self.keeps_range() {
            // An overflow must not pass for a row of zeros.
            mean_square = mean_square.is_finite().select(mean_square, f64::NAN);
        }
        let gap = if centred { lead } else { self.x.cast(self.ty) * lead };
        gap * ((mean_square + eps * scale * scale).math(Function::Rsqrt) * rest)
    }

    pub fn log_sum_exp(&self) -> Term<'g> {
        let [greatest, sum] = scaled_exponentials(self.x, self.over);
        greatest + sum.math(Function::Log)
    }

    /// Whether a mean or a centred spread keeps its range. A norm always does, since that costs it next to
    /// nothing. The squares of 64-bit integers can overflow an f32 however the user scales them.
    fn keeps_range(&self) -> bool {
        self.precise || matches!(self.x.ty(), Type::I64 | Type::U64)
    }

    fn count(&self, ty: Type) -> Term<'g> {
        self.x.count(self.over).cast(ty)
    }

    /// Without the test of the mean, the order of the combinations would choose between NaN and infinity.
    fn where_defined(&self, value: Term<'g>, divisor: Term<'g>) -> Term<'g> {
        (divisor.gt(0.0) & self.centre().is_finite()).select(value, f64::NAN)
    }

    /// Beside an `eps` that is not tiny, what underflows does not matter.
    fn spread(&self, centred: bool, eps: Option<Term<'g>>) -> Spread<'g> {
        let scaled = |scale: f64| {
            let number = |value: f64| self.x.constant(Scalar::float(self.ty, value));
            let (squares, lead, rest) = if centred {
                let moments = moments(self.x, self.over, self.ty, scale, self.precise);
                (moments.squares, moments.gap, 1.0)
            } else {
                let x = if scale == 1.0 { self.x.cast(self.ty) } else { self.x.cast(self.ty) * scale };
                let lead = if scale < 1.0 { 2f64.powi(scale.log2() as i32 / 3) } else { scale };
                ((x * x).total(Op::Add, self.over), number(lead), scale / lead)
            };
            Spread { squares, scale: number(scale), unit: number(scale.recip()), lead, rest: number(rest) }
        };
        let (plain, scales) = (scaled(1.0), Scales::of(self.ty));
        if centred && !self.keeps_range() {
            return plain;
        }
        let spread = plain.or(scaled(scales.down), !plain.squares.is_finite());
        let is_ample = |eps: Term<'g>| eps.as_constant().is_some_and(|eps| eps.as_float() >= scales.tiny);
        if !self.x.ty().is_float() || eps.is_some_and(is_ample) {
            return spread;
        }
        let up = scaled(scales.up);
        let is_tiny = eps.map_or(plain.squares, |eps| plain.squares.maximum(eps.abs())).lt(scales.tiny);
        spread.or(up, is_tiny & up.squares.is_finite())
    }

    /// As an f64, rounded once unless the row is huge.
    fn sum_of_integers(&self) -> Term<'g> {
        let is_exact = self.most.is_some_and(|most| most <= MOST_SUMMED_HALVES);
        let sum = |half: Term<'g>| {
            half.cast(if is_exact { Type::I64 } else { Type::F64 }).total(Op::Add, self.over)
        };
        if self.x.ty().bits() == 32 {
            return sum(self.x).cast(Type::F64);
        }
        let (mut high, mut low) = (sum(self.x >> 32), sum(self.x & u32::MAX));
        if is_exact {
            (high, low) = (high + (low >> 32), low & u32::MAX);
        }
        high.cast(Type::F64) * 2f64.powi(32) + low.cast(Type::F64)
    }
}

impl<'g> Spread<'g> {
    fn or(self, other: Spread<'g>, when: Term<'g>) -> Spread<'g> {
        Spread {
            lead: when.select(other.lead, self.lead),
            rest: when.select(other.rest, self.rest),
            squares: when.select(other.squares, self.squares),
            scale: when.select(other.scale, self.scale),
            unit: when.select(other.unit, self.unit),
        }
    }
}
