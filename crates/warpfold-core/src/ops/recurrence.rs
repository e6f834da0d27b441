//! The first-order linear recurrence.

use crate::{Along, Monoid, Val};

/// The states of `h = a * h + b` along an axis, where `h` is `start` before the first step.
///
/// An [exclusive](crate::Axis::exclusive) scan gives the state before each step. The steps are composed in a tree, so
/// the products of neighbouring `a`s must not overflow.
///
/// ```
/// # use warpfold::{BOOL, F32, Program, ops};
/// # Program::build("returns", |k| {
/// let time = k.axis("time");
/// let (reward, done) = (k.input("reward", F32, [time]), k.input("done", BOOL, [time]));
/// k.output("returns", F32, [time], ops::linear_recurrence(done.select(0.0, 0.99), reward, 0.0, time.reversed()));
/// # }).unwrap();
/// ```
#[track_caller]
pub fn linear_recurrence(
    a: impl Into<Val>,
    b: impl Into<Val>,
    start: impl Into<Val>,
    along: impl Into<Along>,
) -> Val {
    let (a, b, start) = (a.into(), b.into(), start.into());
    let dtype = (a * start + b.to_float()).dtype();
    let steps = Monoid::new([1.0, 0.0], |[a, b], [next_a, next_b]| [a * next_a, next_a * b + next_b]);
    let [a, b] = steps.scan([a.cast(dtype), b.cast(dtype)], along);
    // A product that has overflowed leaves a start of zero alone, as the steps would one by one.
    let h = start.eq(0).select(b, a * start + b);
    if start.is_literal_within(0.0) { h.with_gradient_of(b) } else { h.with_gradient_of(a * start + b) }
}
