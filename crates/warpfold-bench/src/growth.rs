//! Programs of any size, to see how the cost of compiling grows.

use warpfold::{Axis, Builder, F32, Val};

/// Defines a program whose size is in step with a count.
pub type Family = fn(&Builder, [Axis; 2], usize);

/// Each with its name and its usual count. Every input has both axes.
pub const FAMILIES: [(&str, usize, Family); 7] = [
    ("a chain", 30, |k, [rows, n], count| {
        let x = k.input("x", F32, [rows, n]);
        k.output("y", F32, [rows], (0..count).fold(x, |y, step| (x - y).maximum(step as f32)).sum(n));
    }),
    ("a tree", 200, |k, [rows, n], count| {
        let x = k.input("x", F32, [rows, n]);
        let terms: Vec<Val> = (0..count).map(|step| x.minimum(step as f32)).collect();
        let total = |terms: &[Val]| terms.iter().copied().reduce(|a, b| a + b).unwrap();
        k.output("y", F32, [rows], total(&terms.chunks(25).map(total).collect::<Vec<_>>()).sum(n));
    }),
    ("reductions side by side", 4, |k, [rows, n], count| {
        let x = k.input("x", F32, [rows, n]);
        k.output("y", F32, [rows], (1..count).fold(x.sum(n), |y, step| y + (x + step as f32).max(n)));
    }),
    ("dependent reductions", 3, |k, [rows, n], count| {
        k.output("y", F32, [rows, n], (0..count).fold(k.input("x", F32, [rows, n]), |y, _| y.max(n) - y));
    }),
    ("arguments", 2, |k, [rows, n], count| {
        for index in 0..count {
            let x = k.input(format!("x{index}"), F32, [rows, n]);
            k.output(format!("y{index}"), F32, [rows, n], x - x.max(n));
        }
    }),
    ("shifted reads", 4, |k, [rows, n], count| {
        let x = k.input("x", F32, [rows, n]);
        k.output(
            "y",
            F32,
            [rows],
            (1..count as i64).fold(x, |y, step| y + x.gather(n, n.index() - step, 0.0)).max(n),
        );
    }),
    ("rows and columns in turn", 5, |k, axes, count| {
        let x = k.input("x", F32, axes);
        let last =
            (0..count).fold(x.max(axes[0]), |scale, round| (x - scale).logsumexp(axes[(round + 1) % 2]));
        k.output("y", F32, axes, x - last);
    }),
];
