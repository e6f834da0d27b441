//! Programs with no reduction, programs that need several launches, and the edges of size.

use warpfold::{BF16, BOOL, F32, F64, I32, I64, Scenario, internals, ops};
use warpfold_compile::Compiler;
use warpfold_ir::target::Target;

use crate::harness::{Case, Data, Layout, check, check_all};

#[test]
fn pointwise() {
    check_all([([1, 1], true), ([7, 143], false), ([16, 64], true)].map(|(shape, exactly)| {
        let case = Case::declared(shape, exactly, |k, [rows, n]| {
            let y = k.input("x", BF16, [rows, n]) * k.input("w", F32, [n]) + k.input("b", F32, [rows]);
            k.output("y", BF16, [rows, n], y * k.scalar("scale", F32));
        });
        case.launches(1).sample(10)
    }));
}

#[test]
fn a_transpose() {
    let case = Case::dynamic([40, 24], |k, [a, b]| k.output("y", BF16, [b, a], k.input("x", BF16, [a, b])));
    check(case.launches(1).sample(15));
}

#[test]
fn outputs_with_no_input() {
    let case = Case::dynamic([5, 9], |k, [a, b]| {
        k.output("ramp", I32, [a, b], a.index() * b.length() + b.index());
        k.output("ones", F32, [b], 1.0);
        k.output("count", I64, [], a.length() * b.length());
    });
    check(case.gives("ones", [1.0]).gives("count", [45.0]).sample(10));
}

#[test]
fn a_whole_reduction_feeds_a_pointwise_pass() {
    let case = Case::dynamic([3000], |k, [n]| {
        let gradient = k.inout("gradient", F32, [n]);
        let norm = gradient.read().l2_norm(n);
        k.output("norm", F32, [], norm);
        gradient.write(gradient.read() * (k.input("limit", F32, []) / norm).minimum(1.0));
    });
    check(case.launches(3).sample(20));
}

#[test]
fn reductions_along_alternating_axes() {
    let case = Case::dynamic([19, 23], |k, [rows, n]| {
        let x = k.input("x", F32, [rows, n]);
        let by_rows = x - x.max(n);
        let by_columns = by_rows - by_rows.sum(rows);
        k.output("y", F32, [rows, n], by_columns - by_columns.min(n));
        k.output("total", F32, [], by_columns.max(n).sum(rows));
    });
    check(case.sample(40));
}

#[test]
fn unrelated_outputs() {
    let case = Case::dynamic([6, 50, 7], |k, [a, b, c]| {
        k.output("y", F32, [a], k.input("x", F32, [a, b]).sum(b));
        k.output("z", F32, [c, a], k.input("u", F32, [c]) * k.input("v", F32, [a]));
    });
    check(case.sample(15));
}

#[test]
fn reductions_of_nothing() {
    check_all([true, false].map(|exactly| {
        let case = Case::declared([3, 0], exactly, |k, [rows, n]| {
            let x = k.input("x", F32, [rows, n]);
            let results = [x.sum(n), x.prod(n), x.max(n), x.min(n), x.mean(n), x.var(n, 0), x.logsumexp(n)];
            for (name, value) in ["sum", "prod", "max", "min", "mean", "var", "lse"].into_iter().zip(results)
            {
                k.output(name, F32, [rows], value);
            }
            k.output("any", BOOL, [rows], x.gt(0).any(n));
            k.output("all", BOOL, [rows], x.gt(0).all(n));
            k.output("softmax", F32, [rows, n], ops::softmax(x, n));
        });
        let (inf, nan) = (f64::INFINITY, f64::NAN);
        let answers = [("sum", 0.0), ("prod", 1.0), ("max", -inf), ("min", inf), ("mean", nan), ("var", nan)];
        let answers = answers.into_iter().chain([("lse", -inf), ("any", 0.0), ("all", 1.0)]);
        answers.fold(case, |case, (name, value)| case.gives(name, [value])).sample(20)
    }));
}

#[test]
fn no_rows_launch_nothing() {
    check_all([true, false].map(|exactly| {
        let case = Case::declared([0, 64], exactly, |k, [rows, n]| {
            k.output("y", F32, [rows, n], ops::softmax(k.input("x", F32, [rows, n]), n));
        });
        case.launches(0).sample(10)
    }));
}

#[test]
fn the_columns_of_no_rows_are_still_written() {
    check_all([[0, 8], [8, 0]].into_iter().flat_map(|shape| {
        [true, false].map(|exactly| {
            let case = Case::declared(shape, exactly, |k, [rows, n]| {
                let x = k.input("x", F32, [rows, n]);
                k.output("by_row", F32, [rows], x.sum(n));
                k.output("by_column", F32, [n], x.sum(rows));
            });
            case.gives("by_row", [0.0]).gives("by_column", [0.0]).sample(20)
        })
    }));
}

#[test]
fn axes_of_one_element() {
    check_all([[1, 1, 1], [1, 9, 1], [9, 1, 1], [1, 1, 9]].map(|shape| {
        let case = Case::declared(shape, shape[1] == 1, |k, [a, b, c]| {
            let x = k.input("x", F32, [a, b, c]);
            k.output("y", F32, [a, b, c], ops::log_softmax(x, b));
            k.output("variance", F32, [a, c], x.var(b, 1));
        });
        case.layout("x", Layout::ordered(&[2, 0, 1]).pad(1, 5)).data("x", Data::Between(-2.0, 2.0)).sample(8)
    }));
}

#[test]
fn a_total_and_the_rows_own_sums_share_one_read() {
    let both = |rows: usize| {
        Case::exact([rows, 17], |k, [rows, n]| {
            let x = k.input("x", F32, [rows, n]);
            k.output("total", F32, [], x.abs().sum([rows, n]));
            k.output("each", F32, [rows], x.square().sum(n));
        })
    };
    let explained = both(4_000_000).program.explain(&Scenario::new()).unwrap();
    assert_eq!(explained.matches("XBLOCK").count(), 2, "the read, and the sum of its parts: {explained}");
    check(both(300).sample(12));
}

#[test]
fn a_store_rides_with_totals_of_rows_and_of_everything() {
    let all = |rows: usize| {
        Case::exact([rows, 1928], |k, [rows, n]| {
            let x = k.input("x", BF16, [rows, n]);
            k.output("peaks", F32, [], x.abs_max(n).sum(rows));
            k.output("total", F32, [], x.square().sum([rows, n]));
            k.output("y", BF16, [rows, n], x * x.l2_norm(n));
        })
    };
    let explained = all(40_000).program.explain(&Scenario::new()).unwrap();
    assert_eq!(explained.matches("XBLOCK").count(), 2, "the read, and the sums of its parts: {explained}");
    check(all(5).sample(12));
}

/// The bytes of each scratch buffer that a case of declared sizes takes on an H100.
fn scratch_of(case: &Case, schedules: &[&str]) -> Vec<i64> {
    let compiler = Compiler::new(internals::graph(&case.program), Target::H100, Default::default()).unwrap();
    let choices: Vec<_> = schedules.iter().map(|it| Some(it.parse().unwrap())).collect();
    let plan = compiler.plan(&Default::default(), &choices).unwrap();
    plan.scratch.iter().map(|bytes| bytes.as_constant().unwrap()).collect()
}

#[test]
fn a_split_stores_a_shared_maximum_once() {
    let case = Case::exact([2, 256, 16], |k, [b, n, e]| {
        let weights = ops::softmax(k.input("s", F32, [b, n]), n);
        k.output("o", F32, [b, e], (weights * k.input("v", F32, [b, n, e])).sum(n));
    });
    let four_parts = "a2=16x1x1:grid a1=2x1x32:grid a0=1x1x1:grid split";
    assert_eq!(scratch_of(&case, &[four_parts]), [32, 32, 32 * 16]);
    check(case.under("a2=4x1x2:loop a1=8x1x4:grid a0=1x1x1:grid split"));
}

#[test]
fn a_plan_that_arithmetic_binds_keeps_its_parts_few() {
    let case = Case::exact([2_000_000, 100_000, 3], |k, [targets, sources, d]| {
        let gap = k.input("x", F64, [targets, d]) - k.input("s", F64, [sources, d]);
        k.output("y", F64, [targets], (-gap.square().sum(d)).exp().sum(sources));
    });
    assert!(scratch_of(&case, &[]).iter().sum::<i64>() < 1 << 30);
}
