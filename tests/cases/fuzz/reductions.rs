//! Random reductions, and the ops built on them.

use warpfold::{F8E4M3, F32, I8, I32, Monoid, U32, Val, ops};

use super::arguments::Axes;
use super::program::{Generator, Value, number};
use crate::monoids::polynomial_hash;

impl Generator<'_> {
    /// Some of a value's axes, if it has any.
    fn reduced_axes(&mut self, of: Axes) -> Option<Axes> {
        let wanted = match self.below(6) {
            0..4 => self.favourite,
            4 => !self.favourite,
            _ => self.below(32) as Axes,
        };
        [of & wanted, of].into_iter().find(|&axes| axes != 0)
    }

    pub fn reduction(&mut self) -> Value {
        let Value { val: x, axes } = self.operand();
        let Some(reduced) = self.reduced_axes(axes) else { return self.leaf() };
        let (over, is_empty) = (self.scope.list(reduced), self.scope.numel(reduced) == 0);
        if self.below(8) == 0 {
            return self.second_pass(Value { val: x, axes }, reduced);
        }
        let val = match self.below(23) {
            3 if self.below(2) == 0 => (x * 0.125).tanh().abs_max(over),
            3 => x.sigmoid().min(over),
            4 | 5 => x.max(over),
            6 => x.min(over),
            7 => x.mean(over),
            8 => x.var(over, self.below(2) as i64),
            9 => x.logsumexp(over),
            10 | 11 if !is_empty => x.argmax(over),
            12 if !is_empty => x.argmin(over),
            13 => x.gt(3).any(over),
            14 => (x.cast(U32) | 1).prod(over),
            15 | 16 => polynomial_hash(x, &over),
            17 => x.abs_max(over),
            19 => x.l2_norm(over),
            20 => x.std(over, 0),
            21 => x.var_mean(over, 0).1,
            22 if !is_empty => x.min_with_index(over).0,
            18 => {
                let captured =
                    self.values.iter().rfind(|value| value.axes == 0).map_or(3.into(), |value| value.val);
                let modulus = captured.cast(I32).clamp(2, 9) + 9;
                Monoid::new([0], move |[a], [b]| [(a + b) % modulus])
                    .commutative()
                    .reduce([x.cast(I32) % modulus], over)[0]
            }
            _ => x.sum(over),
        };
        Value { val, axes: axes & !reduced }
    }

    /// A sum whose terms use a statistic of the same row.
    fn second_pass(&mut self, Value { val: x, axes }: Value, reduced: Axes) -> Value {
        let (other, over) = (self.operand(), self.scope.list(reduced));
        let (x, y) = (x.cast(F32), other.val.cast(F32));
        let centred = |x: Val| x - x.mean(&over);
        let (term, axes) = match self.below(5) {
            0 => (centred(x).square(), axes),
            1 if other.axes & reduced == reduced => (centred(x) * centred(y) * centred(x), axes | other.axes),
            2 => ((x - x.max(&over)).exp() * y, axes | other.axes),
            3 => (-ops::softmax(x, &over) * (y * x), axes | other.axes),
            _ => (ops::softmax(x, &over) * y, axes | other.axes),
        };
        Value {
            val: if self.below(3) == 0 { term.mean(over) } else { term.sum(over) },
            axes: axes & !reduced,
        }
    }

    /// Ready ops, and what brings an axis of its own.
    pub fn compound(&mut self) -> Value {
        let Value { val: x, axes } = self.operand();
        let Some(reduced) = self.reduced_axes(axes) else { return self.leaf() };
        let (over, numel, k) = (self.scope.list(reduced), self.scope.numel(reduced), self.scope.k);
        let (position, new) = (reduced.ilog2() as usize, 1 << self.scope.axes.len());
        let (axis, length) = self.scope.axes[position];
        match self.below(9) {
            1 => Value { val: ops::layer_norm(x, 1.0, 0.0, over, 1.0), axes },
            7 => Value { val: ops::rms_norm(x, 1.0, over, 0.5), axes },
            8 => Value { val: ops::quantize(x, over, self.scope.source.pick(&[I8, F8E4M3])).0, axes },
            2 => Value { val: ops::log_softmax(x, over), axes },
            3 if numel >= 3 && self.scope.axes.len() < 6 => {
                let places = k.axis(self.scope.name("k")).exactly(3);
                self.scope.axes.push((places, 3));
                let (values, indices) = x.top_k(over, places);
                Value { val: self.scope.source.pick(&[indices, values]), axes: axes & !reduced | new }
            }
            4 if self.scope.axes.len() < 6 => {
                let (derived, in_call, index): (Val, usize, fn(Val) -> Val) = match self.below(3) {
                    0 => (axis.length() / 2, length / 2, |at| at * 2 + 1),
                    1 => (axis.length().minimum(8), length.min(8), |at| at),
                    _ => (axis.length() + 3, length + 3, |at| at - 2),
                };
                let part = k.axis(self.scope.name("p")).exactly(derived);
                self.scope.axes.push((part, in_call));
                Value { val: x.gather(axis, index(part.index()), 1), axes: axes & !(1 << position) | new }
            }
            5 | 6 if length > 0 && self.first_axes & 1 << position != 0 => {
                let factor = self.scope.source.pick(&[2, 3, 4, 8, 16]);
                let part =
                    k.axis(self.scope.name("g")).exactly(if length % factor == 0 { factor } else { 1 });
                let other = if self.below(2) == 0 { axis.split_by(part) } else { axis.split_into(part) };
                Value { val: x - x.sum(self.scope.source.pick(&[part, other])), axes }
            }
            _ => Value { val: ops::softmax(x, over), axes },
        }
    }

    /// A product of two tensors with an axis each of their own, reduced over what they share.
    pub fn pairwise(&mut self) -> Value {
        let members = self.scope.members(self.first_axes);
        let [own, other, _, ..] = self.scope.source.shuffled(members)[..] else { return self.reduction() };
        let (dtype, all) = (self.scope.dtype(), self.first_axes);
        let a = match self.operand() {
            Value { val, axes } if axes == all && self.below(2) == 0 => val.max(self.scope.axes[other].0),
            Value { val, axes } if axes == all & !(1 << other) => val,
            _ => number(self.scope.input(dtype, all & !(1 << other))),
        };
        let b = number(self.scope.input(dtype, all & !(1 << own)));
        let axes = 1 << own | 1 << other;
        let pairs = (a * b).sum(self.scope.list(all & !axes));
        self.push(Value { val: pairs, axes });
        self.reduction()
    }
}
