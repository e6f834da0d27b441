//! Random totals by key, indexed writes, sorts, selections and random numbers.

use warpfold::{F32, I32, I64, Random, ops};

use super::program::{Generator, Value};
use crate::harness::Data;
use crate::keys::hash_by;

impl Generator<'_> {
    /// Keys along some of these axes, which pass both ends of so many bins.
    fn keys(&mut self, axes: u32, count: usize) -> Value {
        let (name, dtype) = (self.scope.name("keys"), self.scope.source.pick(&[I32, I64]));
        let val = self.scope.k.input(&name, dtype, self.scope.list(axes));
        let most = self.scope.source.pick(&[count + 2, count + 2, 3]);
        self.scope.arguments.data.insert(name, Data::Between(-2.0, most as f64));
        Value { val, axes }
    }

    pub fn by_key(&mut self) -> Value {
        let Some((Value { val: x, axes }, position)) = self.with_axis().filter(|_| self.scope.axes.len() < 6)
        else {
            return self.leaf();
        };
        let (axis, count, k) =
            (self.scope.axes[position].0, self.scope.source.pick(&[3, 33, 70]), self.scope.k);
        let key_axes = if self.below(2) == 0 { 1 << position } else { axes };
        let (key, bins) = (self.keys(key_axes, count).val, k.axis(self.scope.name("bins")).exactly(count));
        let (own, way) = (axes & !(1 << position) | 1 << self.scope.axes.len(), self.below(10));
        if way == 9 {
            return Value { val: x.sum_by(axis, key, bins).gather(bins, key, 1), axes };
        }
        self.scope.axes.push((bins, count));
        let val = match way {
            0 => x.max_by(axis, key, bins),
            1 => x.min_by(axis, key, bins),
            2 => x.mean_by(axis, key, bins),
            3 => hash_by(x, axis, key, bins),
            4 => x.cast(I32).bincount(axis, bins),
            5 | 6 => {
                let table = self.scope.inout(F32, own);
                if way == 5 {
                    table.write_at(bins, key, x)
                } else {
                    table.add_at(bins, key, x.cast(F32))
                }
                table.read()
            }
            _ => x.sum_by(axis, key, bins),
        };
        Value { val, axes: own }
    }

    pub fn ranked(&mut self) -> Value {
        let Some((Value { val: x, axes }, position)) = self.with_axis() else { return self.leaf() };
        let ((axis, length), others) = (self.scope.axes[position], axes & !(1 << position));
        match self.below(10) {
            0 => Value { val: x.sort(axis), axes },
            1 => Value { val: x.argsort_descending(axis), axes },
            2 => Value { val: x.sort_descending(axis) * x.argsort(axis), axes },
            3 => Value { val: x.quantile(axis, 0.3), axes: others },
            4 => Value { val: x.kth_largest(axis, self.keys(others, length).val), axes: others },
            5 | 6 if length >= 9 && self.scope.axes.len() < 6 => {
                let count = 9 + self.below(length.min(60) - 8);
                let (places, new) =
                    (self.scope.k.axis(self.scope.name("k")).exactly(count), 1 << self.scope.axes.len());
                self.scope.axes.push((places, count));
                let (values, indices) =
                    if self.below(2) == 0 { x.top_k(axis, places) } else { x.top_k_unordered(axis, places) };
                Value { val: self.scope.source.pick(&[indices, values]), axes: others | new }
            }
            7 => Value {
                val: ops::dropout(x, 0.5, self.scope.list(axes), Random::new(3, axis.length())),
                axes,
            },
            8 => Value { val: ops::Sampler::new(x, axis).top_p(0.7).draw(Random::new(3, 0)), axes: others },
            _ => Value { val: x.median(axis), axes: others },
        }
    }
}
