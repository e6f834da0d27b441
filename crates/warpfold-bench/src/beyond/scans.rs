//! Scans, and compaction.

use warpfold::{Axis, BF16, BOOL, F32, I32, ops};

use crate::Fill;
use crate::programs::Sheet;

/// The first changes from call to call.
fn axes<const N: usize>(k: &Sheet, sizes: &[usize]) -> [Axis; N] {
    std::array::from_fn(
        |dim| if dim == 0 { Sheet::lead } else { Sheet::axis }(k, &format!("d{dim}"), sizes[dim], 0),
    )
}

pub fn cumsum_f32(k: &Sheet, sizes: &[usize]) {
    let [n] = axes(k, sizes);
    k.output("y", F32, [n], k.input("x", F32, [n]).cumsum(n));
}

pub fn cumsum_i32(k: &Sheet, sizes: &[usize]) {
    let [n] = axes(k, sizes);
    k.output("y", I32, [n], k.filled("x", I32, [n], Fill::Between(0.0, 16.0)).cumsum(n));
}

pub fn cumsum_rows(k: &Sheet, sizes: &[usize]) {
    let [rows, n] = axes(k, sizes);
    k.output("y", F32, [rows, n], k.input("x", F32, [rows, n]).cumsum(n));
}

pub fn cumsum_columns(k: &Sheet, sizes: &[usize]) {
    let [n, columns] = axes(k, sizes);
    k.output("y", F32, [n, columns], k.input("x", F32, [n, columns]).cumsum(n));
}

pub fn logcumsumexp(k: &Sheet, sizes: &[usize]) {
    let [rows, n] = axes(k, sizes);
    k.output("y", F32, [rows, n], k.input("x", F32, [rows, n]).logcumsumexp(n));
}

pub fn recurrence(k: &Sheet, sizes: &[usize], time: usize) {
    let all: [Axis; 3] = axes(k, sizes);
    let (a, b) = (k.filled("a", F32, all, Fill::Between(0.8, 1.0)), k.input("b", F32, all));
    k.output("y", F32, all, ops::linear_recurrence(a, b, 0.0, all[time]));
}

pub fn returns(k: &Sheet, sizes: &[usize]) {
    let all @ [time, _] = axes(k, sizes);
    let (reward, done) = (k.input("reward", F32, all), k.filled("done", BOOL, all, Fill::Chance(0.005)));
    k.output("y", F32, all, ops::linear_recurrence(done.select(0.0, 0.99), reward, 0.0, time.reversed()));
}

pub fn compact(k: &Sheet, sizes: &[usize]) {
    let [n] = axes(k, sizes);
    let x = k.input("x", F32, [n]);
    k.output("count", I32, [], k.partly_written("y", F32, [n]).compact(x, x.gt(0), n, n));
    k.uses("y", sizes[0] / 2);
}

pub fn selective_scan(k: &Sheet, sizes: &[usize]) {
    let [batch, time, channels, state] = axes(k, sizes);
    let x = k.input("x", BF16, [batch, time, channels]);
    let step = k.filled("step", BF16, [batch, time, channels], Fill::Between(0.001, 0.1));
    let decay = (step * k.filled("a", F32, [channels, state], Fill::Between(-16.0, -1.0))).exp();
    let [b, c] = ["b", "c"].map(|name| k.input(name, BF16, [batch, time, state]));
    k.output(
        "y",
        BF16,
        [batch, time, channels],
        (ops::linear_recurrence(decay, step * x * b, 0.0, time) * c).sum(state),
    );
}
