//! Random scans, ragged axes and compactions.

use warpfold::{Along, Axis, F32, I32, Val, ops};

use super::program::{Generator, Value};
use crate::harness::Data;
use crate::monoids::polynomial_hash;
use crate::scans::{ORDERS, running_hash};

impl Generator<'_> {
    /// A value, and the position of one of its axes.
    pub fn with_axis(&mut self) -> Option<(Value, usize)> {
        let value = self.operand();
        let members = self.scope.members(value.axes);
        (!members.is_empty()).then(|| (value, self.scope.source.pick(&members)))
    }

    fn scanned(&mut self, x: Val, axis: Axis) -> Val {
        let along: Along = self.scope.source.pick(&ORDERS)(axis);
        match self.below(9) {
            0 => x.cummax(along),
            1 => x.cummin_with_index(along).1,
            2 => x.logcumsumexp(along),
            3 => ops::linear_recurrence(x.gt(0).select(0.5, -1.0), x, 1.0, along),
            4 | 5 => running_hash(x, along),
            _ => x.cumsum(along),
        }
    }

    pub fn scan(&mut self) -> Value {
        let Some((Value { val: x, axes }, position)) = self.with_axis() else { return self.leaf() };
        let axis = self.scope.axes[position].0;
        if self.below(6) > 0 {
            return Value { val: self.scanned(x, axis), axes };
        }
        let count = self.scope.inout(I32, axes).compact(x.cast(I32), x.cast(I32).gt(1), axis, axis);
        Value { val: count, axes: axes & !(1 << position) }
    }

    pub fn ragged(&mut self) -> Value {
        let Some((Value { val: x, axes }, position)) = self.with_axis() else { return self.leaf() };
        let ((axis, length), k, others) = (self.scope.axes[position], self.scope.k, axes & !(1 << position));
        let name = self.scope.name("ends");
        if self.below(2) == 0 || self.scope.axes.len() >= 6 {
            let rows = others & self.below(64) as u32;
            let lengths = k.input(&name, I32, self.scope.list(rows));
            self.scope.arguments.data.insert(name, Data::Between(-2.0, length as f64 + 3.0));
            let (val, is_total) = self.over_ragged(x, axis.up_to(lengths));
            return Value { val, axes: if is_total { others } else { axes } };
        }
        let count = self.scope.source.pick(&[1, 2, 5, 9]);
        let mut offsets: Vec<usize> =
            (0..=count).map(|_| self.below(length + 5).saturating_sub(2).min(length)).collect();
        offsets.sort();
        let [segments, bounds] =
            [count, count + 1].map(|length| k.axis(self.scope.name("s")).exactly(length));
        let members = axis.split_at(segments, k.input(&name, I32, [bounds]));
        self.scope.arguments.data.insert(name, Data::by(move |at| offsets[at] as f64));
        // The segments' axis stays here, since it would change meaning beside the split one.
        let (val, is_total) = self.over_ragged(x, members);
        if !is_total {
            return Value { val: val.at(axis, axis.index()), axes };
        }
        let (plain, new) = (k.axis(self.scope.name("p")).exactly(count), 1 << self.scope.axes.len());
        self.scope.axes.push((plain, count));
        Value { val: val.at(segments, plain.index()), axes: others | new }
    }

    /// Also says whether it has one value for each row.
    fn over_ragged(&mut self, x: Val, axis: Axis) -> (Val, bool) {
        match self.below(14) {
            0 => (x.max(axis), true),
            1 => (x.mean(axis), true),
            2 => (x.var(axis, 0), true),
            3 => (x.argmax(axis), true),
            4 => (polynomial_hash(x, &[axis]), true),
            5 => ((ops::softmax(x, axis) * x.cast(F32)).sum(axis), true),
            6 => (ops::softmax(x, axis), false),
            7 => (ops::layer_norm(x, 1.0, 0.0, axis, 1.0), false),
            8 => (x - x.min(axis) + axis.index(), false),
            9 | 10 => (self.scanned(x, axis), false),
            _ => (x.sum(axis), true),
        }
    }
}
